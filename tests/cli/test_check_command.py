import json

import pytest
from cli_support import program, run
from support.projects import read_project, write_project

BASELINE = ("--baseline", "baseline.json")
BROKEN = "client.chat.completions.create(\n"


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path, {"a.py": program(ask=""), "b.py": program(sample=", seed=1")})


def test_remaining_calls_fail_and_nothing_is_written(project):
    before = read_project(project)
    done = run(project, "check", "--format", "json")
    calls = [
        (call["path"], call["line"], call["outcome"], call["reasons"]) for call in json.loads(done.stdout)["calls"]
    ]
    assert calls == [("a.py", 7, "auto", []), ("b.py", 7, "manual", ["seed"])]
    assert done.returncode == 1
    assert read_project(project) == before


def test_max_allows_that_many(project):
    assert [run(project, "check", "--max", limit).returncode for limit in "12"] == [1, 0]


def test_a_baseline_passes_moved_lines_and_fails_a_new_call(project):
    assert run(project, "check", *BASELINE, "--update-baseline").returncode == 0
    write_project(project, {"a.py": "\n\n" + program(ask="")})
    assert run(project, "check", *BASELINE).returncode == 0
    write_project(project, {"a.py": program(extra="", ask="")})
    done = run(project, "check", *BASELINE)
    assert done.returncode == 1
    assert "a.py:7 in extra" in done.stdout
    assert "in ask" not in done.stdout


def test_an_update_forgets_deleted_files_but_not_unexamined_ones(project):
    def recorded(*paths):
        run(project, "check", *paths, *BASELINE, "--update-baseline")
        return list(json.loads((project / "baseline.json").read_text())["calls"])

    assert recorded() == recorded("a.py") == ["a.py", "b.py"]
    write_project(project, {"b.py": BROKEN})
    assert recorded() == ["a.py", "b.py"]
    (project / "b.py").unlink()
    assert recorded() == ["a.py"]


def test_an_update_never_overwrites_another_kind_of_file(project):
    before = read_project(project)
    assert run(project, "check", "--baseline", "a.py", "--update-baseline").returncode == 2
    assert read_project(project) == before


def test_a_broken_file_exits_2_with_the_rest_reported(project):
    write_project(project, {"broken.py": BROKEN})
    done = run(project, "check", "--format", "json", "--max", "9")
    assert done.returncode == 2
    assert json.loads(done.stdout)["remaining"] == 2
    assert "error: broken.py" in done.stderr


def test_a_mistake_in_responses_code_fails(tmp_path):
    source = program(ask="").replace("chat.completions", "responses").replace("messages=", "input=")
    done = run(write_project(tmp_path, {"a.py": source}), "check", "--format", "json")
    assert done.returncode == 1
    assert [(found["path"], found["line"]) for found in json.loads(done.stdout)["findings"]] == [("a.py", 8)]


def test_code_hosts_get_paths_from_the_top_of_the_repository(tmp_path):
    write_project(
        tmp_path, {".git/HEAD": "", "api/pyproject.toml": "[tool.to-responses]\n", "api/a.py": program(ask="")}
    )
    assert "::error file=api/a.py,line=7," in run(tmp_path / "api", "check", "--format", "github").stdout
    assert '"uri": "api/a.py"' in run(tmp_path / "api", "check", "--format", "sarif").stdout
