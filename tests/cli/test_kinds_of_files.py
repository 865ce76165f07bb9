"""Flows that reach into scripts with other suffixes and into other repositories."""

import pytest
from cli_support import run
from support.projects import migrate, write_project

LIBRARY = """from openai import OpenAI


def ask():
    return OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}])


print(ask().choices[0].message.content)
"""
READER = "#!/usr/bin/env python3\nfrom llm import ask\n\nprint(ask().choices[0].message.content)\n"


@pytest.mark.parametrize("name", ["window.pyw", "tool", "llm"])
def test_a_reader_in_a_script_moves_with_its_call(tmp_path, name):
    changed = migrate(write_project(tmp_path, {"llm.py": LIBRARY, name: READER})).changed
    assert b"ask().output_text" in changed[name]


def test_a_reader_in_a_submodule_holds_its_call(tmp_path):
    write_project(tmp_path, {".git/HEAD": "", "llm.py": LIBRARY, "sub/.git/HEAD": "", "sub/use.py": READER})
    checked, migrated = run(tmp_path, "check"), run(tmp_path, "migrate", "--write")
    assert "excluded: " in checked.stdout
    assert all("note: sub/ is another repository" in done.stderr for done in (checked, migrated))
    assert (tmp_path / "sub/use.py").read_text() == READER
    assert "responses.create" not in (tmp_path / "llm.py").read_text()


def test_a_pyw_module_moves_with_its_importer(tmp_path):
    changed = migrate(write_project(tmp_path, {"llm.pyw": LIBRARY, "use.py": READER})).changed
    assert b"ask().output_text" in changed["use.py"]
