"""A project that moves in several runs ends as it does in one."""

import ast
import subprocess
from collections import Counter
from itertools import permutations

import pytest
from cli_support import run
from support.projects import migrate, read_project, write_project
from support.runner import assert_same_behaviour

from to_responses.api import make_plan, write_changes

TEXT = """

def greet():
    response = client.chat.completions.create(model="gpt-5.4", messages=HISTORY)
    print(response.choices[0].finish_reason, response.choices[0].message.content or "")
"""
STRUCTURED = """

def extract():
    response = client.chat.completions.create(model="gpt-5.4", messages=HISTORY, response_format=FORMAT)
    print(response.choices[0].finish_reason, response.choices[0].message.content or "")
"""
TOOLS = """

def act():
    response = client.chat.completions.create(model="gpt-5.4", messages=HISTORY, tools=TOOLS)
    print(response.choices[0].finish_reason)
    for call in response.choices[0].message.tool_calls or []:
        print(call.id, call.function.name)
"""
STREAM = """

def narrate():
    for chunk in client.chat.completions.create(model="gpt-5.4", messages=HISTORY, stream=True):
        print(chunk.choices[0].delta.content or "", end="")
"""
# A history that is loaded stays as it is, so its calls can move apart, and each needs the same helper.
SHARED = """\
import json

from openai import OpenAI

client = OpenAI()
HISTORY = json.loads('[{"role": "user", "content": [{"type": "text", "text": "Answer in JSON"}]}]')
FORMAT = {"type": "json_object"}
TOOLS = [{"type": "function", "function": {"name": "clock"}}]
"""
START = "\n\ngreet()\nextract()\nact()\nnarrate()\n"
IMPORT = "from app.shared import FORMAT, HISTORY, TOOLS, client\n"

LAYOUTS = {
    "script": {"main.py": SHARED + TEXT + STRUCTURED + TOOLS + STREAM + START, "requirements.txt": "openai>=1.40\n"},
    "package": {
        "main.py": "from app.tasks import act, narrate\nfrom app.data import extract\nfrom app.talk import greet\n"
        + START,
        "app/__init__.py": "",
        "app/shared.py": SHARED,
        "app/talk.py": IMPORT + TEXT,
        "app/data.py": (IMPORT + STRUCTURED).replace("\n", "\r\n"),
        "app/tasks.py": (IMPORT + TOOLS + STREAM).rstrip(),
        "requirements.txt": "openai>=1.40\n",
    },
}
each_layout = pytest.mark.parametrize("layout", LAYOUTS)


def move(project, path=".", stage=None):
    plan = make_plan([project / path])
    patch = plan.patch([flow for flow in plan.flows if stage in (None, flow.stage)])
    assert patch.changes
    write_changes(plan.project.root, patch.changes)


def functions(project):
    trees = [ast.parse(content) for name, content in read_project(project).items() if name.endswith(".py")]
    return Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.FunctionDef))


@pytest.fixture
def project(layout, tmp_path):
    return write_project(tmp_path / "project", LAYOUTS[layout] | {"pyproject.toml": "[tool.to-responses]\n"})


@pytest.fixture
def assert_like_one_run(layout, tmp_path, runner):
    """Checks a project that has been through every stage."""
    whole = migrate(write_project(tmp_path / "whole", LAYOUTS[layout])).folder

    def check(project):
        staged = runner.run(project)
        assert (staged.ending, set(staged.apis)) == ("finished", {"responses"}), staged.stderr
        assert_same_behaviour(runner.run(whole), staged)
        assert set(functions(project).values()) == {1}
        assert (project / "requirements.txt").read_text() == (whole / "requirements.txt").read_text()
        assert make_plan([project]).patch().changes == ()

    return check


@each_layout
@pytest.mark.parametrize("stages", list(permutations(["text", "structured", "tools", "stream"])), ids="-".join)
def test_stages_in_any_order_end_like_one_run(stages, project, assert_like_one_run, runner):
    before = runner.run(project)
    for stage in stages:
        move(project, stage=stage)
        assert_same_behaviour(before, runner.run(project))
    assert_like_one_run(project)


@pytest.mark.parametrize("layout", ["package"])
@pytest.mark.parametrize("modules", list(permutations(["talk", "data", "tasks"])), ids="-".join)
def test_paths_in_any_order_end_like_one_run(modules, project, assert_like_one_run, runner):
    before = runner.run(project)
    for module in modules:
        move(project, f"app/{module}.py")
        assert_same_behaviour(before, runner.run(project))
    assert_like_one_run(project)


@each_layout
def test_an_edited_helper_is_reused_and_never_overwritten(project, runner):
    move(project, stage="text")
    [(name, source)] = [item for item in read_project(project).items() if b"def finish_reason(" in item[1]]
    [helper] = [node for node in ast.parse(source).body if getattr(node, "name", "") == "finish_reason"]
    lines = source.decode().splitlines(keepends=True)
    lines[helper.body[1].lineno - 1 : helper.end_lineno] = ['    return "edited"  # Ours.\n']
    edited = "".join(lines[helper.lineno - 1 : helper.body[1].lineno])
    write_project(project, {name: "".join(lines)})

    move(project)
    assert edited in (project / name).read_text()
    assert set(functions(project).values()) == {1}
    assert runner.run(project).stdout.count("edited") == 3


@each_layout
def test_each_stage_of_the_command_rolls_back_to_the_byte(project, assert_like_one_run, tmp_path):
    first_path = "app/tasks.py" if (project / "app").exists() else "main.py"
    history = []
    for number, arguments in enumerate([["--only", "stream", first_path], ["--only", "text,tools"], []]):
        patch, before = tmp_path / f"{number}.patch", read_project(project)
        assert run(project, "migrate", "--write", "-o", patch, *arguments).returncode == 0
        history.append((patch, before))
    assert_like_one_run(project)
    for patch, before in reversed(history):
        subprocess.run(["git", "apply", "-R", patch], cwd=project, check=True)
        assert read_project(project) == before
