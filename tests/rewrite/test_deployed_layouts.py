"""A patched file still loads in each way that it did, from the files that are deployed."""

import shutil
import subprocess
import sys
from typing import NamedTuple

import pytest
from support.projects import migrate, switch, write_project

from to_responses.api import make_plan, write_changes

ASK = """import json

from openai import OpenAI


def ask(saved):
    return OpenAI().chat.completions.create(model="gpt-4o", messages=json.loads(saved)).choices[0].message.content
"""
GUARD = '\n\nif __name__ == "__main__":\n    print(ask)\n'
ROUTE = "\n\napp = property()\n\n\n@app.getter\ndef route(): ...\n"
BUILDS = "[build-system]\nrequires = []\n"
TESTED = {"tests/test_main.py": "from backend.main import ask\n"}
AS_CHAINLIT_DOES = """import importlib.util as util
spec = util.spec_from_file_location("main.py", "main.py")
spec.loader.exec_module(util.module_from_spec(spec))
assert "main" not in sys.modules"""


class Start(NamedTuple):
    """`code` runs with `root` on the path, and only the `shipped` files and folders in place."""

    root: str
    code: str
    shipped: tuple[str, ...] = ()


INSIDE, ABOVE = Start("backend", "import main"), Start("", "import backend.main")

LAYOUTS = {
    "only a test imports it": ({"backend/main.py": ASK, **TESTED}, INSIDE, ABOVE),
    "only a test names it": (
        {"backend/main.py": ASK, "tests/test_main.py": "import pytest\n\nTARGET = 'backend.main.json'\n"},
        INSIDE,
        ABOVE,
    ),
    "only an __init__.py is beside it": ({"backend/__init__.py": "", "backend/main.py": ASK}, INSIDE, ABOVE),
    "only a README names it": ({"backend/main.py": ASK, "README.md": "uvicorn backend.main:ask"}, INSIDE, ABOVE),
    "a handler that sets up logging": ({"backend/main.py": ASK + "\n\nprint()\n"}, INSIDE, ABOVE),
    "a server that can also be run": ({"backend/main.py": ASK + ROUTE + GUARD}, INSIDE, ABOVE),
    "it imports a package beside it": (
        {"backend/__init__.py": "", "backend/core/config.py": "", "backend/main.py": "import core.config\n" + ASK}
        | TESTED,
        INSIDE,
    ),
    "it imports a neighbour late": (
        {"backend/config.py": "", "backend/main.py": ASK + "\n\nimport config\n", **TESTED},
        INSIDE,
    ),
    "it changes the path first": (
        {"config.py": "", "backend/main.py": f"import sys\n\nsys.path.append('..')\nimport config\n{ASK}{GUARD}"},
        INSIDE,
    ),
    "a tool imports it from outside its deployment": (
        {"backend/requirements.txt": "", "backend/main.py": ASK, "seed.py": "import backend.main\n"},
        INSIDE,
        ABOVE,
    ),
    "a tool imports the application": (
        {
            "backend/main.py": ASK + "\n\nif not ...:\n    from flask import Flask\n",
            "schema.py": "import backend.main\n",
        },
        INSIDE,
        ABOVE,
    ),
    "it is imported only for its types": (
        {"backend/main.py": ASK, "models.py": "if TYPE_CHECKING:\n    from backend.main import ask\n"},
        INSIDE,
    ),
    "it imports a package above it, which does not make it part of one": (
        {"shared/util.py": "", "backend/__init__.py": "", "backend/main.py": "import shared.util\n" + ASK},
        Start("backend", "import shutil; shutil.move('../shared', '.'); import main"),
    ),
    "it imports a neighbour and then changes the path": (
        {
            "app/config.py": "",
            "app/tools/zeta.py": "",
            "app/tools/main.py": "import sys\n\nfrom openai import OpenAI\n\nfrom zeta import *\n\n"
            f"sys.path.append('../..')\nfrom app.config import *\n{ASK}",
            "app/other.py": "import app.config\n" + ASK,
        },
        Start("app/tools", "import main"),
    ),
    "a command names what a tool imports": (
        {"run.sh": "gunicorn --chdir backend main:ask", "backend/main.py": ASK, "seed.py": "import backend.main\n"},
        INSIDE,
        ABOVE,
    ),
    "a handler in a project that can be built": (
        {
            "pyproject.toml": BUILDS,
            "template.yaml": "Handler: main.ask",
            "backend/__init__.py": "",
            "backend/main.py": ASK,
        },
        INSIDE,
        ABOVE,
    ),
    "an entry point imports it relatively": (
        {
            "backend/__init__.py": "",
            "backend/api/__init__.py": "",
            "backend/api/main.py": "from . import llm\n",
            "backend/api/llm.py": ASK,
            "backend/jobs.py": ASK,
            "tests/test_main.py": "import backend.api.main, backend.jobs\n",
        },
        Start("backend", "import api.main, jobs"),
        Start("", "import backend.api.main, backend.jobs"),
    ),
    "a framework finds it below a folder on the path": (
        {f"apps/{each}__init__.py": "" for each in ("", "chat/", "chat/management/", "chat/management/commands/")}
        | {"apps/chat/management/commands/ask.py": ASK},
        Start("apps", "import chat.management.commands.ask"),
    ),
    "a neighbour has the name of a library": (
        {
            "app/__init__.py": "",
            "app/pytest.py": "from pytest import fail\n",
            "app/tasks.py": "from pytest import fail\n" + ASK,
        },
        Start("", "import app.tasks"),
    ),
    "the project is itself a package": (
        {"__init__.py": "from . import nodes\n", "nodes.py": ASK},
        Start("..", "import deployed"),
    ),
    "a loader that sets a false package": (
        {"backend/main.py": "if not ...:\n    import chainlit\n" + ASK, **TESTED},
        Start("backend", AS_CHAINLIT_DOES),
    ),
    "each service is copied without its parent": (
        {
            "compose.yaml": "volumes:\n  - ./services/a:/app/services/a\n",
            "services/b/Dockerfile": "",
            "services/__init__.py": "",
            **{f"services/{each}/llm.py": ASK for each in "ab"},
            **{f"services/{each}/main.py": f"import services.{each}.llm\n" for each in "ab"},
        },
        Start("", "import services.a.main", ("services/a",)),
        Start("", "import services.b.main", ("services/b",)),
    ),
    "one service is copied in some way out of view": (
        {"services/__init__.py": "", "services/a/llm.py": ASK, "services/a/main.py": "import services.a.llm\n"},
        Start("", "import services.a.main", ("services/a",)),
    ),
    "packages share a namespace": (
        {"pyproject.toml": BUILDS}
        | {f"src/acme/{each}/llm.py": ASK for each in "ab"}
        | {f"src/acme/{each}/__init__.py": f"import acme.{each}.llm\n" for each in "ab"},
        Start("src", "import acme.a", ("src/acme/a",)),
    ),
    "an ignore file lists what ships": (
        {".dockerignore": "*\n!main.py\n", "main.py": ASK},
        Start("", "import main", ("main.py",)),
    ),
    "an ignore file drops the folder above": (
        {
            ".dockerignore": "app\n!app/a\n",
            "app/__init__.py": "",
            "app/a/llm.py": ASK,
            "app/b.py": ASK,
            "app/a/main.py": "import app.a.llm\n",
            "main.py": "import app.b\n",
        },
        Start("", "import app.a.main", ("app/a",)),
    ),
    "a template lists what ships": (
        {"serverless.yml": "patterns:\n  - '!**'\n  - main.py\n", "main.py": ASK},
        Start("", "import main", ("main.py",)),
    ),
    "a volume has the one file": (
        {"compose.yaml": "volumes:\n  - ./main.py:/app/main.py\n", "main.py": ASK},
        Start("", "import main", ("main.py",)),
    ),
    "one file lists the plugins and another loads them": (
        {
            "cogs/chat.py": ASK,
            "loader.py": "from importlib import import_module\n\ndef load(name):\n    return import_module(name).ask\n",
            "bot.py": "import os\nfrom loader import load\n\nfor each in os.listdir('cogs'):\n"
            "    if each.endswith('.py'):\n        load('cogs.' + each[:-3])\n",
        },
        Start("", "import bot"),
    ),
    "a folder is run as a module": (
        {"tool/__main__.py": ASK + GUARD},
        Start("", "import runpy; runpy.run_module('tool')"),
        Start("tool", "import runpy; runpy.run_path('__main__.py')"),
    ),
    "tests load it by its path with a shared helper": (
        {
            "scripts/ask.py": ASK + GUARD,
            "tests/loading.py": "from runpy import run_path\n\ndef load(name):\n    run_path(f'scripts/{name}.py')\n",
            "tests/test_ask.py": "from loading import load\n\ndef test_it():\n    load('ask')\n",
        },
        Start("", "from tests.loading import load; load('ask')"),
    ),
}

AS_A_MODULE = "python -m scripts.report\n"
for name, files in {
    "a justfile": {"justfile": f"report:\n    {AS_A_MODULE}"},
    "reStructuredText": {"README.rst": AS_A_MODULE},
    "an editor's settings": {".vscode/launch.json": '{"module": "scripts.report"}'},
    "its docstring": {"scripts/report.py": f'"""Usage: {AS_A_MODULE}"""\n{ASK}{GUARD}'},
}.items():
    LAYOUTS[f"{name} runs a script as a module"] = (
        {"scripts/report.py": ASK + GUARD} | files,
        Start("", "import scripts.report"),
        Start("scripts", "import report"),
    )

for name, files in {
    "a later stage": {"Dockerfile": "FROM a AS one\nCOPY . .\nFROM b\nCOPY --from=one /app/main.py .\n"},
    "an instruction in lower case": {"Dockerfile": "from a\ncopy main.py .\n"},
    "rsync": {"deploy.sh": "rsync -a main.py host:/srv\n"},
    "install": {"Makefile": "put:\n\tinstall -m 755 main.py /usr/local/bin/ask\n"},
    "a variable": {"Makefile": "SRC := main.py\nput:\n\tcp $(SRC) out\n"},
    "a config map": {"kustomization.yaml": "configMapGenerator:\n- name: job\n  files:\n  - a.txt\n  - main.py\n"},
    "a build script": {"build.py": "import zipfile\n\nzipfile.ZipFile('out.zip', 'w').write('main.py')\n"},
    "setup.py": {"setup.py": "setup(packages=['lib'], scripts=['./main.py'])\n", "lib/__init__.py": ""},
    "a list of included files": {"pyproject.toml": '[tool.hatch.build]\ninclude = [\n  "/main.py",\n]\n'},
    "setuptools' discovery": {"pyproject.toml": '[project]\nname = "main"\n', "README.md": "pip install -e .\n"},
    "a loop": {"deploy.sh": "for each in main other; do\n  zip $each.zip $each.py\ndone\n"},
    "a variable without the suffix": {"Makefile": "NAME = main\nput:\n\tzip out.zip $(NAME).py\n"},
    "a pattern": {"Dockerfile": "FROM a\nCOPY ma*.py ./\n"},
    "a playbook": {"site.yml": "- copy:\n    src: '{{ item }}'\n  loop:\n    - main.py\n"},
    "Modal": {"main.py": f"if not ...:\n    import modal\n{ASK}"},
    "isolated mode": {"run.sh": "python3 -I main.py\n"},
    "standard input": {"run.sh": "ssh host python3 - < main.py\n"},
}.items():
    LAYOUTS[f"{name} takes the one file"] = ({"main.py": ASK} | files, Start("", "import main", ("main.py",)))

MENU = "import streamlit as st\n\nst.navigation(%s).run()\n"
for name, (page, files) in {
    "by its path": ("views/chat.py", {"app.py": MENU % "[st.Page('views/chat.py')]"}),
    "two folders down": ("src/pages/chat.py", {"app.py": MENU % "[st.Page('src/pages/chat.py')]"}),
    "by a pattern": ("views/chat.py", {"app.py": MENU % "[st.Page(each) for each in glob('views/*.py')]"}),
    "in settings": ("views/chat.py", {"app.py": MENU % "load_pages()"}),
    "in a module": ("ui/chat.py", {"app.py": "import ui.menu\n", "ui/menu.py": MENU % "['ui/chat.py']"}),
    "by its folder alone": ("pages/1_chat.py", {"app.py": "import streamlit\n"}),
}.items():
    LAYOUTS[f"a page that is listed {name}"] = (
        {page: f"{ASK}\n\nprint(ask)\n"} | files,
        Start("", f"import runpy; runpy.run_path({page!r})"),
    )


def start(folder, code):
    # Loading the SDK would take most of this test's time.
    stub = "import sys, unittest.mock as mock\nfor each in 'openai', 'openai.types.responses':\n"
    command = [sys.executable, "-B", "-c", f"{stub}    sys.modules[each] = mock.MagicMock()\n{code}"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr


def deploy(project, target, shipped):
    shutil.rmtree(target, ignore_errors=True)
    for path in shipped or [""]:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if (project / path).is_dir() else shutil.copy)(project / path, target / path)


@pytest.mark.parametrize(("patch", "sign"), [(migrate, "to_input"), (switch, "switched")], ids=["migrate", "switch"])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_it_still_starts(tmp_path, layout, patch, sign):
    files, *starts = layout
    project, target = write_project(tmp_path / "project", files), tmp_path / "deployed"
    patch(project)
    assert all(sign in (project / path).read_text() for path, text in files.items() if ASK in text)
    for each in starts:
        deploy(project, target, each.shipped)
        start(target / each.root, each.code)


ENDING = """from openai import OpenAI


def ending():
    choice = OpenAI().chat.completions.create(model="gpt-4o", messages=[]).choices[0]
    return choice.finish_reason, choice.message.content is None
"""
PATHS = "sys.path[:0] = %r\nimport chat, summary"
NAMESAKES = {
    "a script beside one imports the other": {"a/batch.py": "import sys\nsys.path.append('../b')\nimport summary\n"},
    "one run of pytest loads both": {
        "a/test_chat.py": "import chat\n\ndef test_it(): ...\n",
        "b/test_summary.py": "import summary\n\ndef test_it(): ...\n",
    },
    "one is in a layer": {"a/chat.py": f"import summary\n{ASK}{GUARD}", "a/Pipfile": "", "b/Pipfile": ""},
}


@pytest.mark.parametrize("runs", [[""], ["a", "b"], ["b", "a"]], ids=["at once", "a first", "b first"])
@pytest.mark.parametrize("files", NAMESAKES.values(), ids=NAMESAKES)
def test_either_of_two_modules_of_helpers_will_do(tmp_path, files, runs):
    write_project(tmp_path, {".git/HEAD": "", "a/chat.py": ASK + GUARD, "b/summary.py": ENDING + GUARD} | files)
    for folder in runs:
        write_changes(tmp_path, make_plan([tmp_path / folder]).patch().changes)
    assert len(list(tmp_path.glob("*/responses_helpers.py"))) == 2
    for order in (["a", "b"], ["b", "a"]):
        start(tmp_path, PATHS % order)
