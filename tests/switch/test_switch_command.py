"""What `switch` writes, where its module goes, and how `--remove`, `migrate` and `check` treat the result."""

import ast
import json
import subprocess
import sys

import pytest
from support.projects import migrate, read_project, switch, write_project

from to_responses.switch.runtime import module_source

ASK = 'client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]%s)'
HEAD = "from openai import OpenAI\n\nclient = OpenAI()\n"
SCRIPT = f"{HEAD}print({ASK % ''}.choices[0].message.content)\n"
LIBRARY = f"{HEAD}\n\ndef ask():\n    print({ASK % ''}.choices[0].message.content)\n"
ON = {"OPENAI_USE_RESPONSES": "1"}


def tool(folder, *arguments):
    command = [sys.executable, "-m", "to_responses_cli", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")


def copies(folder):
    return [name for name in read_project(folder) if name.endswith("responses_switch.py")]


def run_as_script(path):
    return f"import runpy, sys\nsys.path[0] = {path.rpartition('/')[0]!r}\nrunpy.run_path({path!r})\n"


PLUGIN_LOADER = """import importlib, pkgutil
import plugins
for found in pkgutil.iter_modules(plugins.__path__):
    importlib.import_module(f"plugins.{found.name}").ask()
"""
LAYOUTS = {
    "script": ({"main.py": SCRIPT}, ["responses_switch.py"]),
    "folder without __init__": (
        {"main.py": "from tools.llm import ask\nask()\n", "tools/llm.py": LIBRARY},
        ["tools/responses_switch.py"],
    ),
    "one module for a package": (
        {
            "main.py": "from shop import a\nfrom shop.deep import b\na.ask()\nb.ask()\n",
            "shop/__init__.py": "",
            "shop/a.py": LIBRARY,
            "shop/deep/__init__.py": "",
            "shop/deep/b.py": f"from .. import a\n{LIBRARY}",
        },
        ["shop/responses_switch.py"],
    ),
    "src layout": (
        {
            "pyproject.toml": "[build-system]\n",
            "main.py": "import shop\nshop.ask()\n",
            "src/shop/__init__.py": LIBRARY,
        },
        ["src/shop/responses_switch.py"],
    ),
    "imported and run": (
        {"main.py": "import jobs.daily\n" + run_as_script("jobs/daily.py"), "jobs/daily.py": SCRIPT},
        ["jobs/responses_switch.py"],
    ),
    "named by a launcher": (
        {
            "Procfile": "web: uvicorn api.server:app\n",
            "main.py": "exec('import api' + '.server')\n",
            "api/server.py": SCRIPT,
        },
        ["api/responses_switch.py"],
    ),
    "plugins": (
        {"main.py": PLUGIN_LOADER, "plugins/__init__.py": "", "plugins/greet.py": LIBRARY},
        ["responses_switch.py"],
    ),
    "streamlit page": (
        {"main.py": "import runpy\nrunpy.run_path('pages/chat.py')\n", "pages/chat.py": f"import streamlit\n{SCRIPT}"},
        ["responses_switch.py"],
    ),
    "name is taken": ({"main.py": f"responses_switch = 1\n{SCRIPT}print(responses_switch)\n"}, ["responses_switch.py"]),
}


@pytest.mark.parametrize(("files", "expected"), LAYOUTS.values(), ids=LAYOUTS)
def test_the_module_is_found_however_a_file_is_loaded(files, expected, tmp_path, runner):
    original = read_project(write_project(tmp_path, files))
    switch(tmp_path)
    assert copies(tmp_path) == expected
    run = runner.run(tmp_path, **ON)
    assert (run.ending, set(run.apis)) == ("finished", {"responses"}), run.stderr
    switch(tmp_path, remove=True)
    assert read_project(tmp_path) == original


@pytest.mark.parametrize(
    "files",
    [
        {"main.py": SCRIPT, "Dockerfile": "COPY main.py /app/\n"},
        {"main.py": f'# /// script\n# dependencies = ["openai"]\n# ///\n{SCRIPT}'},
        {"main.py": SCRIPT, "setup.py": "from setuptools import setup\nsetup(py_modules=['main'])\n"},
        {"main.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": SCRIPT}], "nbformat": 4})},
    ],
    ids=["dockerfile", "script metadata", "py_modules", "notebook"],
)
def test_a_file_that_ships_alone_still_runs(files, tmp_path, runner):
    assert switch(write_project(tmp_path, files)).may_run_alone == [next(iter(files))]
    assert runner.run(tmp_path, **ON).apis == ["responses"]
    (tmp_path / "responses_switch.py").unlink()
    run = runner.run(tmp_path, **ON)
    assert (run.ending, run.apis) == ("finished", ["chat"])


def test_a_file_that_a_test_loads_by_its_path_still_loads(tmp_path, runner):
    files = {
        "app.py": "from tools.llm import ask\n",
        "tools/llm.py": LIBRARY,
        "main.py": "import runpy\nrunpy.run_path('tools/llm.py')['ask']()\n",
    }
    switch(write_project(tmp_path, files))
    assert runner.run(tmp_path).ending == "finished"


def test_the_module_stands_alone(tmp_path):
    source = module_source()
    imports = [each for each in ast.parse(source, feature_version=(3, 9)).body if isinstance(each, ast.ImportFrom)]
    assert {each.module.partition(".")[0] for each in imports} <= sys.stdlib_module_names
    lint = [sys.executable, "-m", "ruff", "check", "--isolated", "--select", "F,I", "-"]
    assert subprocess.run(lint, input=source, text=True, cwd=tmp_path).returncode == 0


def test_mypy_gets_past_the_import_in_a_plain_folder(tmp_path):
    source = "import typing\n\ndef ask(client: typing.Any) -> None:\n    client.chat.completions.create()\n"
    switch(write_project(tmp_path, {"jobs/daily.py": source}))
    assert "if __package__" in (tmp_path / "jobs/daily.py").read_text()
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--no-site-packages",
        "--follow-imports=silent",
        "jobs/daily.py",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def test_old_kept_and_foreign_calls_are_left(tmp_path):
    files = {
        "old.py": "import openai\nopenai.ChatCompletion.create(model='m', messages=[])\n",
        "kept.py": f"{HEAD}{ASK % ''}  # to-responses: keep\n",
        "other.py": f"from groq import Groq\nclient = Groq()\n{ASK % ''}\n",
    }
    result = tool(write_project(tmp_path, files), "switch")
    assert (result.returncode, result.stdout) == (0, "")
    assert "before 1.0" in result.stderr
    assert "old.py:2" in result.stderr
    assert "3 calls: 1 left, 1 kept on Chat, 1 on other SDKs" in result.stderr


def test_a_call_that_is_kept_later_loses_its_switch(tmp_path):
    switch(write_project(tmp_path, {"main.py": SCRIPT}))
    main = tmp_path / "main.py"
    main.write_text(main.read_text().rstrip() + "  # to-responses: keep\n")
    switch(tmp_path)
    assert read_project(tmp_path) == {"main.py": f"{SCRIPT.rstrip()}  # to-responses: keep\n".encode()}


def test_a_kept_call_through_a_patched_method_stays_on_chat(tmp_path, runner):
    source = f"""{HEAD}real = client.chat.completions.create
client.chat.completions.create = lambda **options: real(**options)
{ASK % ""}  # to-responses: keep
{ASK % ""}
"""
    switch(write_project(tmp_path, {"main.py": source}))
    assert runner.run(tmp_path, **ON).apis == ["chat", "responses"]


def test_stored_completions_stay_where_they_can_be_read_back(tmp_path, runner):
    source = f"{HEAD}{ASK % ', store=True'}\n{ASK % ''}\n\ndef audit():\n    return client.chat.completions.list()\n"
    switch(write_project(tmp_path, {"main.py": source}))
    assert runner.run(tmp_path, **ON).apis == ["chat", "responses"]


def test_check_counts_switched_calls_and_migrate_takes_the_module_with_the_last(tmp_path):
    write_project(tmp_path, {"main.py": SCRIPT, "seeded.py": f"{HEAD}{ASK % ', seed=1'}\n"})
    assert tool(tmp_path, "switch", "--write").returncode == 0
    report = json.loads(tool(tmp_path, "check", "--format", "json").stdout)
    assert (report["remaining"], report["switched"]) == (2, 2)

    migrate(tmp_path)
    assert [name for name, data in read_project(tmp_path).items() if b"switched(client)" in data] == [
        "responses_switch.py",
        "seeded.py",
    ]
    assert "1 Chat Completions call remaining, 1 of them switched" in tool(tmp_path, "check").stdout

    before = read_project(tmp_path)
    patch = tool(tmp_path, "migrate", "--accept", "seed").stdout
    subprocess.run(["git", "apply"], cwd=tmp_path, input=patch, encoding="utf-8", check=True)
    assert not any(b"responses_switch" in data for data in read_project(tmp_path).values())
    subprocess.run(["git", "apply", "-R"], cwd=tmp_path, input=patch, encoding="utf-8", check=True)
    assert read_project(tmp_path) == before


def test_the_module_stays_while_the_program_reads_its_counts(tmp_path):
    switch(write_project(tmp_path, {"main.py": SCRIPT, "stats.py": "from responses_switch import counts\ncounts()\n"}))
    switch(tmp_path, remove=True)
    assert copies(tmp_path) == ["responses_switch.py"]
    assert (tmp_path / "main.py").read_text() == SCRIPT


def test_an_edited_module_is_neither_replaced_nor_deleted(tmp_path):
    switch(write_project(tmp_path, {"main.py": SCRIPT}))
    module = tmp_path / "responses_switch.py"
    module.write_text(edited := module.read_text() + "\nOURS = 1\n")
    assert [change.path for change in switch(write_project(tmp_path, {"more.py": SCRIPT})).changes] == ["more.py"]
    assert "delete it yourself" in switch(tmp_path, remove=True).notices[0]
    assert module.read_text() == edited


def test_a_namesake_is_not_replaced(tmp_path):
    patch = switch(write_project(tmp_path, {"main.py": SCRIPT, "responses_switch.py": "ENABLED = True\n"}))
    assert (patch.changes, [str(each) for places in patch.left.values() for each in places]) == ([], ["main.py:4"])
