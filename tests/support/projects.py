"""Projects as folders and as bytes, and the tool run on a copy of one."""

from dataclasses import dataclass
from pathlib import Path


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
    plan: object
    changed: dict[str, bytes]
    rerun: object


def migrate(folder, accept=(), endpoints=()):
    """Migrate a folder in place."""
    from to_responses.planning.plan import make_plan
    from to_responses.project.writing import write_changes

    original = read_project(folder)
    plan = make_plan([folder], accept=list(accept), endpoints=list(endpoints))
    assert plan.project.root.resolve() == folder.resolve(), "the temporary folder lies inside another project"
    write_changes(plan.project.root, plan.patch().changes)
    changed = {name: content for name, content in read_project(folder).items() if content != original.get(name)}
    return Migration(folder, plan, changed, make_plan([folder], accept=list(accept), endpoints=list(endpoints)))
