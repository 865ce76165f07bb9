import os
import subprocess
import sys
from importlib.metadata import version

import pytest
from cli_support import COMMAND, environment, program, run
from support.projects import write_project

FAULTY = """
from to_responses_cli import main, options
options.load_job = lambda *args: {}["key"]
main.main()
"""


def imported(folder, *args):
    done = run(folder, *args, PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


@pytest.mark.parametrize("module", ["to_responses", "to_responses_cli"])
def test_python_m_prints_the_version(tmp_path, module):
    done = run(tmp_path, "--version", command=[sys.executable, "-m", module])
    assert done.stdout == f"to-responses {version('to-responses')}\n"


@pytest.mark.parametrize("args", ["--help", "migrate --help", "migrate", "check", "check --format sarif", "review"])
def test_help_and_a_project_with_no_calls_never_import_libcst(tmp_path, args):
    modules = imported(write_project(tmp_path, {"a.py": "print('hello')\n"}), *args.split())
    assert "typer" in modules
    assert "libcst" not in modules


def test_a_usual_run_leaves_the_heavy_parts_of_rich_alone(tmp_path):
    modules = imported(write_project(tmp_path, {"a.py": program(ask="")}), "migrate")
    assert not modules & {"rich.syntax", "rich.markdown", "rich.progress", "rich.traceback", "pygments"}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("migrate missing", "missing"),
        ("migrate --accept sed", "Did you mean 'seed'?"),
        ("migrate --only text,tool", "Did you mean 'tools'?"),
        ("check --update-baseline", "needs --baseline"),
        ("check --baseline none.json", "no baseline at none.json"),
        ("check --format xml", "sarif"),
        ("check --max -1", "--max"),
    ],
)
def test_a_wrong_argument_exits_2_and_says_why(tmp_path, args, message):
    done = run(tmp_path, *args.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_bug_exits_2_and_shows_a_traceback_only_on_request(tmp_path):
    command = [sys.executable, "-c", FAULTY]
    done = run(tmp_path, "check", command=command)
    assert done.returncode == 2
    assert "KeyError('key')" in done.stderr
    assert "Traceback" not in done.stderr
    assert "Traceback" in run(tmp_path, "check", command=command, TO_RESPONSES_DEBUG="1").stderr


@pytest.mark.parametrize("args", ["--version", "migrate", "check", "check --format json", "review"])
def test_a_closed_pipe_ends_the_run_quietly(tmp_path, args):
    write_project(tmp_path, {"a.py": program(ask="")})
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, *args.split()], cwd=tmp_path, input=b"", stdout=writer, stderr=subprocess.PIPE, env=environment()
    )
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_stream_that_cannot_encode_a_name_escapes_it(tmp_path):
    done = run(write_project(tmp_path, {"é.py": program(ask="")}), "check", PYTHONIOENCODING="ascii")
    assert r"\xe9.py:7" in done.stdout


@pytest.mark.parametrize(("words", "offer"), [("mi", "migrate"), ("migrate --accept to", "token-limit")])
def test_the_shell_completes_commands_and_values(tmp_path, words, offer):
    shell = {"COMP_WORDS": f"to-responses {words}", "COMP_CWORD": str(len(words.split()))}
    assert run(tmp_path, _TO_RESPONSES_COMPLETE="complete_bash", **shell).stdout.split() == [offer]


@pytest.mark.parametrize("module", ["to_responses", "to_responses_cli"])
def test_python_m_imports_nothing_from_the_project(tmp_path, module):
    shadows = {f"{name}.py": "open('imported', 'w')\n" for name in ("typer", "dataclasses", "csv", "pathspec")}
    done = run(write_project(tmp_path, shadows), "check", command=[sys.executable, "-m", module])
    assert done.returncode == 0, done.stderr
    assert not (tmp_path / "imported").exists()
