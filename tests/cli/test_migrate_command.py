import shutil
import subprocess
from pathlib import Path

import pytest
from cli_support import MARKER, program, run, run_on_terminal
from support.projects import read_project, write_project
from support.runner import assert_same_behaviour

EXAMPLE = Path(__file__).parents[2] / "examples/helpdesk"


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path / "project", {"a.py": program(ask=""), "b.py": program(sample=", seed=1")})


def test_the_patch_is_printed_and_no_file_changes(project):
    before = read_project(project)
    done = run(project, "migrate", FORCE_COLOR="1")
    assert done.returncode == 0
    assert done.stdout.startswith("diff --git a/a.py b/a.py\n")
    assert "\x1b" not in done.stdout
    assert read_project(project) == before


def test_the_summary_says_what_a_decision_would_move(project):
    summary = run(project, "migrate").stderr
    assert "2 calls: 1 to move, 1 held." in summary
    assert "--accept seed moves 1 more call" in summary


def test_write_does_what_the_patch_does(project, tmp_path):
    copy = shutil.copytree(project, tmp_path / "copy")
    subprocess.run(["git", "apply"], cwd=copy, input=run(copy, "migrate").stdout.encode(), check=True)
    assert run(project, "migrate", "--write").stdout == ""
    assert read_project(project) == read_project(copy)
    assert run(project, "migrate").stdout == ""


def test_a_patch_saved_while_writing_rolls_back_every_byte(project, tmp_path):
    write_project(
        project, {"a.py": ("# coding: latin-1\n# é\n" + program(ask="")).replace("\n", "\r\n").encode("latin-1")}
    )
    before = read_project(project)
    run(project, "migrate", "--write", "-o", tmp_path / "saved.patch")
    assert "keeps the earlier patch" in run(project, "migrate", "--write", "-o", tmp_path / "saved.patch").stderr
    assert read_project(project)["a.py"] != before["a.py"]
    subprocess.run(["git", "apply", "-R", tmp_path / "saved.patch"], cwd=project, check=True)
    assert read_project(project) == before


def test_nothing_is_written_when_the_patch_cannot_be_saved(project):
    before = read_project(project)
    done = run(project, "migrate", "--write", "-o", "missing/saved.patch")
    assert done.returncode == 2
    assert "missing/saved.patch" in done.stderr
    assert read_project(project) == before


def test_accept_moves_a_held_call(project):
    assert MARKER in run(project, "migrate").stdout
    assert MARKER not in run(project, "migrate", "--accept", "seed,stop").stdout


def test_endpoint_vouches_for_a_host(tmp_path):
    write_project(tmp_path, {"a.py": program(ask="").replace("OpenAI()", 'OpenAI(base_url="https://llm.example/v1")')})
    assert "responses.create" not in run(tmp_path, "migrate").stdout
    assert "responses.create" in run(tmp_path, "migrate", "--endpoint", "llm.example").stdout


def test_only_leaves_other_stages_for_later(project):
    done = run(project, "migrate", "--only", "tools,stream")
    assert done.stdout == ""
    assert "2 left for later" in done.stderr


def test_paths_select_flows_and_edits_outside_them_are_named(project):
    write_project(project, {"requirements.txt": "openai>=1.0\n"})
    done = run(project, "migrate", "a.py")
    assert "b.py" not in done.stdout
    assert "Edits outside the paths you named\n  requirements.txt" in done.stderr


def test_a_broken_file_is_named_and_the_rest_is_still_patched(project):
    write_project(project, {"broken.py": "client.chat.completions.create(\n"})
    done = run(project, "migrate")
    assert done.returncode == 2
    assert "error: broken.py" in done.stderr
    assert "1 file not checked." in done.stderr
    assert "responses.create" in done.stdout


def test_a_terminal_gets_colour_unless_it_is_turned_off(project):
    assert "\x1b[32m+" in run_on_terminal(project, "migrate")
    assert "\x1b[32m" not in run_on_terminal(project, "migrate", NO_COLOR="1")


def test_the_bundled_example_behaves_the_same_after_migration(tmp_path, runner):
    copy = shutil.copytree(EXAMPLE, tmp_path / "helpdesk")
    assert "4 calls: 3 moved, 1 held." in run(copy, "migrate", "--write").stderr
    before = runner.run(EXAMPLE)
    assert before.ending == "finished", before.stderr
    assert_same_behaviour(before, runner.run(copy))


def test_the_user_chooses_the_model_that_searches(tmp_path):
    project = write_project(tmp_path, {"a.py": program(look="").replace("gpt-4o", "gpt-4o-search-preview")})
    assert 'model="gpt-5.5"' in run(project, "migrate", "--search-model", "gpt-5.5").stdout
    refused = run(project, "migrate", "--search-model", "gpt-5-search-api")
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "name an ordinary model" in refused.stderr
