"""Projects as folders and as bytes, and the tool run on a copy of one."""

import ast
import json
from dataclasses import dataclass
from pathlib import Path

from to_responses.api import make_plan, write_changes
from to_responses.planning.switching import add_switch, remove_switch


def read_project(folder):
    paths = [path for path in sorted(folder.rglob("*")) if path.is_file() and "__pycache__" not in path.parts]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def write_project(folder, files):
    """`files` maps relative paths to text or bytes."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@dataclass(frozen=True)
class Migration:
    """A migrated folder. `changed` is read back from disk, and `rerun` is the plan for the result."""

    folder: Path
    original: dict[str, bytes]
    plan: object
    changed: dict[str, bytes]
    rerun: object


def migrate(folder, accept=(), endpoints=()):
    """Migrate a folder in place."""
    original = read_project(folder)
    plan = make_plan([folder], accept=list(accept), endpoints=list(endpoints))
    assert plan.project.root.resolve() == folder.resolve(), "the temporary folder lies inside another project"
    write_changes(plan.project.root, plan.patch().changes)
    changed = {name: content for name, content in read_project(folder).items() if content != original.get(name)}
    return Migration(
        folder, original, plan, changed, make_plan([folder], accept=list(accept), endpoints=list(endpoints))
    )


def switch(folder, remove=False):
    """Put a folder's calls behind the switch in place, or take it out again."""
    patch = remove_switch([folder]) if remove else add_switch([folder])
    write_changes(folder, patch.changes)
    return patch


def parses(name, content):
    parse = {".py": ast.parse, ".ipynb": json.loads}.get(Path(name).suffix, bytes)
    try:
        parse(content)
    except (SyntaxError, ValueError):
        return False
    return True


def assert_sound(migration):
    """What holds for any project: only a broken file is a problem, no file gets broken, and a rerun does nothing."""
    broken = {name for name, content in migration.original.items() if not parses(name, content)}
    problems = [*migration.plan.problems, *migration.rerun.problems]
    assert [problem for problem in problems if problem.position.path not in broken] == []
    assert [
        name for name, content in migration.changed.items() if name not in broken and not parses(name, content)
    ] == []
    assert list(migration.rerun.patch().changes) == []


def notebook_of(*sources):
    cells = [{"cell_type": "code", "metadata": {}, "outputs": [], "source": each} for each in sources]
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})
