"""Helpers are cut and styled for a project, and known again afterwards, as are those that 0.2.0 left."""

import ast
import subprocess
import sys

import pytest
from support.cases import FIXTURES
from support.projects import assert_sound, migrate, read_project, write_project

from to_responses.chat.own_helpers import helpers
from to_responses.project.tree import open_project
from to_responses.python.index.program import Program
from to_responses.python.index.subject import Subject
from to_responses.rewrite.helping.copies import copies
from to_responses.rewrite.helping.definitions import Definitions
from to_responses.rewrite.helping.parts import cut, own_parts
from to_responses.rewrite.helping.styling import Style
from to_responses.rewrite.imports import Imports
from to_responses.rewrite.operations import Symbol

LEFT = read_project(FIXTURES / "left-by-0.2.0")
"""What that version's `migrate --write` and `check --update-baseline` made of a project."""


@pytest.mark.parametrize("name", [name for name in helpers() if own_parts(name)])
def test_a_helper_is_valid_with_any_one_part_or_without_it(name):
    every = own_parts(name)
    for parts in (frozenset(), *(frozenset([each]) for each in every), *(every - {each} for each in every)):
        assert "# part" not in cut(name, parts)
        ast.parse(cut(name, parts))


@pytest.mark.parametrize("parts", [None, frozenset()], ids=["whole", "least"])
@pytest.mark.parametrize(
    "style",
    [
        Style(),
        Style(annotated=False, quote="'"),
        Style(imports_sdk=False, optional="quoted union"),
        Style(optional="union", type_parameters=True),
    ],
    ids=["typed", "plain", "without-sdk", "newest"],
)
def test_a_helper_in_any_style_is_whole_and_counts_as_unedited(tmp_path, style, parts):
    names = Imports(None)
    definitions = Definitions(names, style, [Symbol(name, parts=parts) for name in helpers() if name[0].islower()])
    write_project(tmp_path, {"responses_helpers.py": "\n".join([*map(names.line, names.sources), definitions.code()])})
    found = copies(Program(open_project([tmp_path]), Subject()).module("responses_helpers.py"))
    assert {each.name: each.is_current for each in found} == dict.fromkeys(definitions.sources, True)
    command = [
        sys.executable,
        "-m",
        "ruff",
        "check",
        "--isolated",
        "--no-cache",
        "--select=F401,F821",
        "--target-version=py312",
        "-q",
        tmp_path,
    ]
    assert subprocess.run(command, capture_output=True, text=True).stdout == ""


def check(folder):
    command = [sys.executable, "-m", "to_responses_cli", "check", "--baseline", "baseline.json"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_a_project_that_the_last_release_left_carries_on(tmp_path, runner):
    before = runner.run(write_project(tmp_path, LEFT))
    assert before.ending == "finished"
    assert check(tmp_path).returncode == 0

    upgraded = migrate(tmp_path)
    assert_sound(upgraded)
    assert "desk/responses_helpers.py" in upgraded.changed
    program = Program(open_project([tmp_path]), Subject())
    for path in ("ticker.py", "desk/responses_helpers.py"):
        assert all(each.is_current or each.name not in helpers() for each in copies(program.module(path)))
    answers = (tmp_path / "desk/answers.py").read_text()
    assert answers.count("TODO(to-responses)") == 2
    assert max(len(line) for line in answers.splitlines() if line.lstrip().startswith("#")) <= 88
    assert runner.run(tmp_path).stdout == before.stdout

    further = migrate(tmp_path, accept=["seed"])
    assert_sound(further)
    assert further.changed.keys() == {"desk/answers.py", "desk/responses_helpers.py"}
    assert [hold.reason for call in further.rerun.calls for hold in call.holds] == ["n"]
    assert runner.run(tmp_path).ending == "finished"
    assert check(tmp_path).returncode == 0


def test_an_edited_helper_of_the_last_release_is_named_and_kept_with_what_it_calls(tmp_path, runner):
    path = "desk/responses_helpers.py"
    edited = LEFT[path].replace(b'    legacy_id = ""\n', b"    legacy_id = \"\"\n    print('sending')\n")
    done = check(write_project(tmp_path, {**LEFT, path: edited}))
    assert done.returncode == 1
    assert "to_input is from to-responses 0.2.0" in " ".join((done.stdout + done.stderr).split())

    migration = migrate(tmp_path, accept=["seed"])
    assert_sound(migration)
    for kept in edited[edited.index(b"def to_input") :].split(b"\n\n\n"):
        assert kept in migration.changed[path]
    assert b"responses_to_input(" in migration.changed["desk/answers.py"]
    assert runner.run(tmp_path).stdout.count("sending") == 1


def test_a_line_gives_way_to_a_part_and_parameters_close_up():
    plain, whole = cut("answer_text", frozenset()), cut("answer_text", own_parts("answer_text"))
    assert (".output_text" in plain, "final_text" in plain) == (True, False)
    assert (".output_text" in whole, "final_text" in whole) == (False, True)
    assert cut("text_deltas", frozenset()).startswith("def text_deltas(stream: Any) -> Iterator[str]:\n")
