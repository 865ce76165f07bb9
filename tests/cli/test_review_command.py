import json
import signal
import subprocess

import pytest
from cli_support import COMMAND, MARKER, environment, program, run
from support.projects import read_project, write_project


@pytest.fixture
def project(tmp_path):
    return write_project(tmp_path, {f"{name}.py": program(**{name: ""}) for name in ("a", "b", "c")})


def outcomes(project):
    return {
        call["path"]: call["outcome"] for call in json.loads(run(project, "check", "--format=json").stdout)["calls"]
    }


@pytest.mark.parametrize(
    ("answers", "left"),
    [
        ("y\nn\nk\n", {"b.py": "auto", "c.py": "kept"}),
        ("n\na\n", {"a.py": "auto"}),
        ("y\nq\ny\n", {"b.py": "auto", "c.py": "auto"}),
        ("Yes\n", {"b.py": "auto", "c.py": "auto"}),
    ],
)
def test_answers_come_from_a_pipe(project, answers, left):
    assert run(project, "review", answers=answers).returncode == 0
    assert outcomes(project) == left


def test_each_question_follows_the_diff_of_just_that_flow(project):
    first, second, _ = run(project, "review", answers="n\nq\n").stdout.split("Move to Responses?")
    assert "+++ b/a.py" in first
    assert "b.py" not in first
    assert "+++ b/b.py" in second


def test_the_summary_counts_each_choice(project):
    assert "3 calls: 1 moved, 1 left for later, 1 kept on Chat." in run(project, "review", answers="y\nn\nk\n").stderr


def test_an_unknown_answer_gets_help_and_changes_nothing(project):
    before = read_project(project)
    assert "skip it for now" in run(project, "review", answers="?\n\nq\n").stdout
    assert read_project(project) == before


def test_a_held_flow_is_offered_its_marker_once(tmp_path):
    write_project(tmp_path, {"a.py": program(sample=", seed=1")})
    assert "Add the marker?" in run(tmp_path, "review", answers="y\n").stdout
    assert MARKER in (tmp_path / "a.py").read_text()
    assert "Add the marker?" not in run(tmp_path, "review").stdout


def test_ctrl_c_writes_nothing(project):
    before = read_project(project)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(
        [*COMMAND, "review"],
        cwd=project,
        env=environment(),
        text=True,
        # A test run started in the background ignores SIGINT, and a child would inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **pipes,
    ) as process:
        print("y", file=process.stdin, flush=True)
        assert any(line.startswith("(2/3)") for line in process.stdout)
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert process.stderr.read().strip() == "Interrupted. Nothing was written."
    assert read_project(project) == before
