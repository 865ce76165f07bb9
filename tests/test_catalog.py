"""The pages behind `explain` and the docs: they are complete, current, and their examples do what they say."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.projects import notebook_of, write_project

import to_responses
from to_responses.catalog import DIFFERENCES, reference, topics
from to_responses.planning import pipeline
from to_responses.planning.plan import make_plan
from to_responses.python import limits

DOCS = Path(__file__).parents[1] / "docs"
LIBRARY = Path(to_responses.__file__).parent
PAGES = {path.stem: path for path in sorted((LIBRARY / "pages").glob("*.md"))}


def in_source(pattern):
    return {name for path in LIBRARY.rglob("*.py") for name in re.findall(pattern, path.read_text("utf-8"))}


def test_every_reason_and_finding_has_a_page_and_no_page_is_orphaned():
    reasons, findings = in_source(r'\bReason\(\s*"([\w-]+)"'), in_source(r'\bMistake\(\s*"([\w-]+)"')
    assert reasons | findings == PAGES.keys()
    assert reasons & findings == set()
    kinds = dict.fromkeys(reasons, "reason") | dict.fromkeys(findings, "finding")
    assert {name: topic.kind for name, topic in topics().items()} == kinds


def test_the_reference_is_current(request):
    path = DOCS / "reasons.md"
    if request.config.getoption("--update-fixtures"):
        path.write_text(reference(), "utf-8")
    assert path.read_text("utf-8") == reference(), "run pytest tests/test_catalog.py --update-fixtures"


def test_every_difference_that_a_rule_names_is_described():
    headings = set(re.findall(r"(?m)^### (.+)", (DOCS / "differences.md").read_text("utf-8")))
    assert in_source(r'differences\.add\("([\w-]+)"') == DIFFERENCES.keys() == headings


def test_importing_the_catalog_loads_no_rule():
    code = "import sys, to_responses.catalog; print(*(name for name in sys.modules if '.rules.' in name))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []


def plan_of(folder, markdown):
    """Each code block is a file: `app.py`, unless its first line names another."""
    files = {}
    for code in re.findall(r"(?s)```\w+\n(.*?)```", markdown):
        named = re.match(r"# (\S+\.\w+)\n", code)
        name = named[1] if named else "app.py"
        if "client." in code and "client = " not in code:
            code = f"client = OpenAI()\n{code}"
        files[name] = f"from openai import OpenAI\n{code}" if re.search(r"\bOpenAI\(", code) else code
        if name.endswith(".ipynb"):
            files[name] = notebook_of(files[name])
    assert files
    return make_plan([write_project(folder, files)])


def names(plan):
    return {hold.reason for call in plan.calls for hold in call.holds} | {each.name for each in plan.findings()}


@pytest.mark.parametrize("name", PAGES)
def test_the_example_has_the_problem_before_and_none_after(name, tmp_path, monkeypatch):
    before, after = topics()[name].markdown.partition("\nBefore:\n")[2].split("\nAfter:\n")
    if name == "internal-error":
        monkeypatch.delenv("TO_RESPONSES_DEBUG", raising=False)
        monkeypatch.setattr(pipeline, "EVERY_CALL", [lambda draft: 1 / 0])
    if name == "too-far":
        monkeypatch.setattr(limits, "RESULT_FILES", 1)
    assert name in names(plan_of(tmp_path / "before", before))
    fixed = plan_of(tmp_path / "after", after)
    assert names(fixed) == set()
    assert fixed.problems == []
