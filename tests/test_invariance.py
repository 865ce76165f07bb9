"""A verdict does not depend on layout, comments, the names and order of files, or unrelated code."""

import ast
import re

import pytest
from support.cases import CASES
from support.projects import read_project, write_project

from to_responses.api import make_plan

CHATTER = "# import openai; c.base_url = setattr(x, 'choices', r.choices) OPENAI_BASE_URL ChatCompletion("
UNRELATED = {
    "zz_other/crawl.py": "def visit(site, name):\n    site.base_url = site.client = name\n    setattr(site, name, 1)\n",
    "zz_other/meter.py": "def watch(c, r):\n    c.chat.completions.create = id\n    r.ask().choices[0].delta\n",
}


def reformatted(files):
    """Every bracket is wrapped, and every line has a comment above it."""

    def again(source):
        lines = ast.unparse(ast.parse(source)).split("\n")
        wrapped = (line if re.search("['\"]", line) else re.sub(r"([(\[])", "\\1\n", line) for line in lines)
        return f"{CHATTER}\n" + "\n".join(wrapped) + f"\n{CHATTER}\n"

    return {name: again(content) if name.endswith(".py") else content for name, content in files.items()}


def renamed(files):
    """The modules that only imports name get names that sort the other way round."""
    code = b"\n".join(files.values())
    stems = [name[:-3] for name in sorted(files) if re.fullmatch(r"(?!test|conftest|setup)\w+\.py", name)]
    free = [each for each in stems if not re.search(rf"(?<!from )\b{each}\b|from {each}\.".encode(), code)]
    for index, stem in enumerate(reversed(free)):
        new = f"m{index}_script"
        files = {
            f"{new}.py" if name == f"{stem}.py" else name: content.replace(
                f"from {stem} import".encode(), f"from {new} import".encode()
            )
            for name, content in files.items()
        }
    return files


def verdicts(folder, case, files):
    plan = make_plan([write_project(folder, files)], accept=case.accept, endpoints=case.endpoints)
    calls = (call for call in plan.calls if not call.position.path.startswith("zz_other"))
    return sorted((call.function, call.outcome, sorted(hold.reason for hold in call.holds)) for call in calls)


def can_be_reformatted(files):
    """Keep comments would be lost, and a broken file has no tree."""
    try:
        sources = [ast.parse(content) for name, content in files.items() if name.endswith(".py")]
    except SyntaxError:
        return False
    return bool(sources) and not any(b"to-responses" in content for content in files.values())


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_verdict_stays(case, tmp_path):
    files = read_project(case.before)
    changed = renamed(files)
    if can_be_reformatted(changed):
        changed = {
            name: each.encode() if isinstance(each, str) else each for name, each in reformatted(changed).items()
        }
    # A loader of computed names may load any file, and code from before SDK 1.0 shares its SDK with all.
    if not re.search(rb"import_module|__import__|spec_from|runpy|pkgutil|ChatCompletion\b", b"".join(files.values())):
        changed |= UNRELATED
    assert verdicts(tmp_path / "changed", case, changed) == verdicts(tmp_path / "original", case, files)
