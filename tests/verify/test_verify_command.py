"""The command, end to end. Each run imports the SDK anew, so the tests name their scenarios."""

import json
import shutil
import subprocess
import sys
import zipfile

import pytest
from cli.cli_support import run
from support.projects import read_project, write_project

CHAT = """\
import time

import openai


def ask(question):
    for attempt in range(2):
        try:
            messages = [{"role": "user", "content": question}]
            stream = openai.chat.completions.create(model="gpt-4o", messages=messages, stream=True)
            return "".join(chunk.choices[0].delta.content or "" for chunk in stream)
        except openai.RateLimitError:
            time.sleep(60)


print(ask(input()))
"""
BY_HAND = (
    CHAT.replace("chat.completions", "responses")
    .replace("messages=", "store=False, input=")
    .replace('chunk.choices[0].delta.content or ""', 'chunk.delta if chunk.type.endswith("text.delta") else ""')
)
THREE_CALLS = """\
import os
import time

from openai import OpenAI

client = OpenAI()


def used(question):
    reply = client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": question}], seed=1)
    return reply.choices[0].message.content


def unused(question):
    reply = client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": question}])
    return reply.choices[0].message.content


print(used(f"It is {time.time_ns()}."), os.getpid())
open("log.txt", "a").write("ran")
"""
MOCKED = """\
from unittest import mock

import openai


def ask():
    reply = openai.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}])
    return reply.choices[0].message.content


with mock.patch("openai.chat.completions.create") as create:
    create.return_value.choices[0].message.content = "Hello"
    print(ask())
"""


@pytest.fixture(autouse=True)
def default_host(monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def verify(project, *options, **variables):
    return run(project, "verify", *options, "--", sys.executable, "main.py", **variables)


def commit(project):
    for arguments in ("init",), ("add", "."), ("-c", "user.name=t", "-c", "user.email=t@test", "commit", "-m", "t"):
        subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True)


def test_a_right_patch_passes_and_says_which_calls_ran(project):
    before = read_project(write_project(project, {"main.py": THREE_CALLS}))
    done = verify(project, "--accept", "seed", "--scenario", "plain", "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["scenarios"][0]["differences"]) == (0, True, [])
    assert [(call["line"], call["reach"]) for call in report["calls"]] == [(10, "reached"), (15, "never-ran")]
    assert read_project(project) == before


def test_a_retry_that_was_lost_by_hand_is_shown_at_its_call(project):
    commit(write_project(project, {"main.py": CHAT, "question.txt": "Hi\n", ".gitignore": "local.py"}))
    write_project(project, {"local.py": ""})
    write_project(project, {"main.py": f"# Moved by hand.\n{BY_HAND}"})
    done = verify(project, "--against", "HEAD", "--scenario", "rate-limit", "--input", "question.txt")
    assert done.returncode == 1
    assert "Reached the stand-in: 1 call of HEAD\n  main.py:10\n" in done.stdout
    assert "\nrate-limit (" in done.stdout
    assert "  main.py:11: retried before, APIError after\n" in done.stdout


@pytest.mark.parametrize(
    ("question", "ending", "scenario", "verdict"),
    [
        ("Hi", "int(answer)", "plain", "Failed: the original dies of ValueError"),
        ("Give it a score.", "int(answer)", "number", "Passed"),
        ("Hi", "input()", "plain", "Passed"),
    ],
)
def test_an_original_that_always_dies_shows_too_little(project, question, ending, scenario, verdict):
    write_project(project, {"main.py": CHAT.replace("print(ask(input()))", f"answer = ask({question!r})\n{ending}")})
    done = verify(project, "--scenario", scenario)
    assert (verdict in done.stdout, done.returncode) == (True, verdict != "Passed"), done.stdout


def test_a_branch_on_a_bare_yes_is_taken(project):
    source = CHAT.replace("print(ask(input()))", "if ask('Spam? Say yes or no.') == 'yes':\n    print('spam')")
    commit(write_project(project, {"main.py": source}))
    write_project(project, {"main.py": source.replace("'spam'", "'ham'")})
    report = json.loads(verify(project, "--against", "HEAD", "--scenario", "yes,no", "--format", "json").stdout)
    assert [bool(each["differences"]) for each in report["scenarios"]] == [True, False]


def test_no_key_is_quoted_from_the_output(project):
    keys = ["from-a-dotenv-file", "from-the-environment", "sk-proj-never-used-here"]
    setup = f"import os\nopenai.api_key = {keys[0]!r}\nSHOWN = openai.api_key, os.environ['HF_TOKEN'], {keys[2]!r}\n"
    source = CHAT.replace("print(ask(input()))", f"{setup}print(SHOWN, ask('Hi'))\nraise SystemExit(str(SHOWN))")
    commit(write_project(project, {"main.py": source}))
    write_project(project, {"main.py": source.replace("print(SHOWN", "print(1, SHOWN")})
    done = verify(project, "--against", "HEAD", "--scenario", "plain", HF_TOKEN=keys[1])
    assert done.stdout.count("('[key]', '[key]', '[key]')") == 3, done.stdout


def test_a_named_scenario_that_no_request_calls_for_is_noted(project):
    done = verify(write_project(project, {"main.py": THREE_CALLS}), "--accept", "seed", "--scenario", "stream-failed")
    assert "No request of the original calls for stream-failed" in done.stdout


def test_the_switch_is_compared_off_against_on(project):
    write_project(project, {"main.py": THREE_CALLS + 'print(unused("Hi"))\n'})
    report = json.loads(verify(project, "--switch", "--scenario", "plain", "--format", "json").stdout)
    assert report["passed"]
    assert [(call["line"], call["reach"]) for call in report["calls"]] == [(10, "fell-back"), (15, "reached")]


def test_a_call_under_a_mock_is_no_evidence(project):
    commit(write_project(project, {"main.py": MOCKED}))
    moved = MOCKED.replace("chat.completions", "responses").replace("choices[0].message.content", "output_text")
    done = verify(write_project(project, {"main.py": moved.replace("messages=", "input=")}), "--against", "HEAD")
    assert done.returncode == 1
    assert "Ran under a mock: 1 call of HEAD\n  main.py:7\n" in done.stdout
    assert "no moved call reached the stand-in" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Name the command to run after --"),
        (["--", "no-such-program"], "Cannot run no-such-program"),
        (["--", "DEBUG=1", "true"], "No shell reads the command"),
        (["--against", "", "--", "true"], "--against takes a commit"),
        (["--scenario", "refusals", "--", "true"], "Did you mean 'refusal'?"),
        (["--against", "nothing", "--", "true"], "--against nothing: git cannot read that commit"),
        (["--input", "gone.txt", "--", "true"], "--input gone.txt: No such file"),
        (["--timeout", "1", "--", "sleep", "600"], "did not end within 1 s"),
    ],
)
def test_bad_input_is_named(project, arguments, message):
    done = run(project, "verify", *arguments)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


@pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")
def test_requirements_that_no_longer_resolve_are_named(project, tmp_path):
    with zipfile.ZipFile(tmp_path / "openai-1.40.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("openai-1.40.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: openai\nVersion: 1.40.0\n")
    options = f'no-index = true\nno-cache = true\nfind-links = ["{tmp_path}"]\n'
    write_project(project, {"main.py": THREE_CALLS, "requirements.txt": "openai==1.40.0\n", "uv.toml": options})
    done = run(project, "verify", "--resolve", "--", "true", UV_OFFLINE="1")
    assert "requirements.txt no longer resolves: " in done.stdout
