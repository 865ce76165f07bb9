"""Where helpers go in projects of many shapes."""

import re

import pytest
from support.projects import assert_sound, migrate, write_project

from to_responses.model import ToResponsesError

CALL = 'OpenAI().chat.completions.create(model="gpt-4o", messages={}).choices[0]'
ASK = "from openai import OpenAI\n\n\ndef ask({}):\n    return {}.message.{}\n"
LONG = "import json\n\n" + ASK.format("saved", CALL.format("json.loads(saved)"), "content")
SHORT = ASK.format("", CALL.format("[]"), "refusal")
MAIN = '\n\nif __name__ == "__main__":\n    ask("[]")\n'
BUILDS = "[build-system]\nrequires = []\n"
LISTS = """import importlib, pkgutil
import app.jobs

for each in pkgutil.iter_modules(app.jobs.__path__):
    importlib.import_module(f"app.jobs.{each.name}")
"""
LISTS_ITS_OWN = """import ast, importlib, os

HERE = os.path.dirname(__file__)
for each in os.listdir(HERE):
    print("app", importlib.import_module(f"jobs.{each[:-3]}"), *ast.walk(ast.parse(each)))
"""
INLINE = None

PROJECTS = {
    "short, in one script": ({"a.py": SHORT}, INLINE, {}),
    "short, in two scripts": ({"a.py": SHORT, "b.py": SHORT}, "", {"a.py": "", "b.py": ""}),
    "long, in one script": ({"tools/a.py": LONG + MAIN}, "tools", {"tools/a.py": ""}),
    "loaded by nothing in view": ({"tools/a.py": LONG}, "tools", {"tools/a.py": ". "}),
    "a library that only its tests import": (
        {"pyproject.toml": BUILDS, "lib/__init__.py": "", "lib/a.py": LONG, "tests/test_a.py": "import lib.a"},
        "lib",
        {"lib/a.py": "lib."},
    ),
    "in need of a module at the top of its package": (
        {"app/config.py": "", "app/x/a.py": "import app.config\n" + LONG, "main.py": "import app.x.a"},
        "app",
        {"app/x/a.py": "app."},
    ),
    "a package": (
        {
            "app/__init__.py": "",
            "app/x/__init__.py": "",
            "app/x/a.py": LONG,
            "app/b.py": LONG,
            "main.py": "import app.x.a, app.b",
        },
        "app",
        {"app/x/a.py": "app.", "app/b.py": "app."},
    ),
    "a package with relative imports": (
        {
            "app/__init__.py": "",
            "app/x/__init__.py": "",
            "app/x/a.py": "from . import b\n" + LONG,
            "app/x/b.py": "",
            "main.py": "import app.x.a",
        },
        "app/x",
        {"app/x/a.py": "."},
    ),
    "a package that tests import through a plain folder": (
        {
            "src/web/__init__.py": "from . import a, b\n",
            "src/web/a.py": "from . import b\n" + LONG,
            "src/web/b.py": LONG,
            "tests/test_web.py": "from src import web",
        },
        "src/web",
        {"src/web/a.py": ".", "src/web/b.py": "."},
    ),
    "a package that is run from inside": (
        {"app/__init__.py": "", "app/a.py": LONG, "app/main.py": "import a"},
        "app",
        {"app/a.py": ""},
    ),
    "named by a server": ({"api/a.py": LONG + MAIN, "Procfile": "web: uvicorn api.a:app"}, "api", {"api/a.py": ". "}),
    "run and imported": ({"lib/a.py": LONG + MAIN, "main.py": "from lib import a"}, "lib", {"lib/a.py": ". "}),
    "a page": ({"home.py": "import streamlit", "pages/a.py": "import streamlit\n" + LONG}, "", {"pages/a.py": ""}),
    "listed modules": (
        {"app/__init__.py": "", "app/jobs/__init__.py": "", "app/jobs/a.py": LONG, "main.py": LISTS},
        "app",
        {"app/jobs/a.py": ".."},
    ),
    "another folder listed": (
        {"app/__init__.py": "", "app/a.py": LONG, "jobs/__init__.py": LISTS_ITS_OWN, "main.py": "import app.a, jobs"},
        "app",
        {"app/a.py": "app."},
    ),
    "a serverless handler": ({"api/a.py": LONG, "serverless.yml": "handler: api/a.ask"}, "api", {"api/a.py": ". "}),
    "a function on Vercel": ({"api/a.py": LONG, "vercel.json": "{}"}, INLINE, {}),
    "script metadata": ({"a.py": "# /// script\n# ///\n" + LONG}, INLINE, {}),
    "copied by name": ({"a.py": LONG, "Dockerfile": "COPY requirements.txt a.py ./"}, INLINE, {}),
    "copied with the rest": ({"a.py": LONG, "Dockerfile": "COPY a.py .\nCOPY . /app"}, "", {"a.py": ""}),
    "loaded by its path": ({"x/a.py": LONG, "main.py": "import runpy\nrunpy.run_path('x/a.py')"}, INLINE, {}),
    "installed as one module": ({"a.py": LONG, "pyproject.toml": BUILDS}, INLINE, {}),
}


@pytest.mark.parametrize(("files", "folder", "packages"), PROJECTS.values(), ids=PROJECTS)
def test_helpers_go_where_every_user_can_import_them(tmp_path, files, folder, packages):
    migration = migrate(write_project(tmp_path, files))
    assert {call.outcome for call in migration.plan.calls} == {"auto"}
    expected = set() if folder is INLINE else {f"{folder}/responses_helpers.py".lstrip("/")}
    assert migration.changed.keys() - files.keys() == expected
    imported = {
        path: re.findall(r"from (\S*)responses_helpers import", data.decode())
        for path, data in migration.changed.items()
    }
    assert {path: " ".join(found) for path, found in imported.items() if found} == packages
    assert_sound(migration)


def test_two_modules_of_one_name_that_can_meet_serve_each_others_users(tmp_path):
    main = "import sys\n\nsys.path.append('lib')\nimport b\n" + LONG
    changed = migrate(
        write_project(tmp_path, {"main.py": main, "lib/b.py": LONG.replace("content\n", "refusal\n")})
    ).changed
    assert changed["responses_helpers.py"] == changed["lib/responses_helpers.py"]


@pytest.mark.parametrize("head", ["", "# /// script\n# ///\n"], ids=["in a module", "shipped alone"])
def test_a_module_whose_members_are_listed_gains_no_function(tmp_path, runner, head):
    listing = "[(name, each()) for name, each in inspect.getmembers(tools, inspect.isfunction)]"
    main = f"import inspect\n\nimport tools\n\nprint({listing})\n"
    ask = SHORT.replace("[]", '[{"role": "user", "content": "Hi"}]')
    migration = migrate(write_project(tmp_path, {"main.py": main, "tools.py": head + ask}))
    assert b"refusal_text" in migration.changed["tools.py"]
    assert runner.run(tmp_path).stdout == "[('ask', None)]\n"
    assert_sound(migration)


@pytest.mark.parametrize("existing", [{}, {"app/llm.py": "import os\n\nKEY = os.sep\n"}], ids=["new", "existing"])
def test_the_setting_chooses_the_module(tmp_path, existing):
    files = {
        "pyproject.toml": '[tool.to-responses]\nhelpers-module = "app.llm"\n',
        "app/__init__.py": "",
        "bin/a.py": SHORT,
    }
    migration = migrate(write_project(tmp_path, files | existing))
    assert b"from app.llm import refusal_text" in migration.changed["bin/a.py"]
    assert b"def refusal_text(" in migration.changed["app/llm.py"]
    assert (b"KEY = os.sep" in migration.changed["app/llm.py"]) == bool(existing)
    assert_sound(migration)


@pytest.mark.parametrize(
    ("value", "message"),
    [('"app/llm.py"', "name of a module"), ("[]", "name of a module"), ('"nowhere.llm"', "no package nowhere")],
)
def test_a_bad_setting_is_named(tmp_path, value, message):
    write_project(tmp_path, {"pyproject.toml": f"[tool.to-responses]\nhelpers-module = {value}\n", "a.py": SHORT})
    with pytest.raises(ToResponsesError, match=message):
        migrate(tmp_path)
