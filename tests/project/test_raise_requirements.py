import json
import re

import pytest

from to_responses.project.requirements import raise_requirements
from to_responses.project.tree import open_project


@pytest.fixture
def run(make):
    def run(files, migrated=("app.py",), floor="1.109.1", current=None, users=()):
        make({**dict.fromkeys(migrated, ""), **files})
        changed, notices = raise_requirements(open_project([]), migrated, floor, current or {}, importers=lambda: users)
        make(changed)
        assert raise_requirements(open_project([]), migrated, floor, {})[0] == {}
        return changed, notices

    return run


@pytest.mark.parametrize(
    "line",
    [
        "openai",
        "openai>=1.109.1",
        "openai==2.1.0",
        "openai>2",
        "openai-whisper==1.0",
        "langchain_openai==0.1",
        "# openai==1.0",
        "tqdm==4.0  # via openai==1.0",
    ],
)
def test_a_line_that_needs_no_change_stays(run, line):
    assert run({"requirements.txt": line}) == ({}, [])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("==0.28", "==1.109.1"),
        (" >= 1.2 , < 3", " >= 1.109.1 , < 3"),
        ("~=1.52.0", "~=1.109.1"),
        (">1.0", ">=1.109.1"),
        ("==1.*", ">=1.109.1,<2"),
        ("~=1.52", ">=1.109.1,<2"),
        ("==1.52.*", "~=1.109.1"),
        ("<2", ">=1.109.1,<2"),
        ("<1.0", ">=1.109.1,<2"),
        (">=1.58.1,<=1.67.0,!=1.60", ">=1.109.1,<2,!=1.60"),
        ("[datalib] (>=1.0.0b1) ; python_version >= '3.8'", "[datalib] (>=1.109.1) ; python_version >= '3.8'"),
    ],
)
def test_the_operator_stays_and_a_low_cap_is_lifted(run, old, new):
    changed, _ = run({"requirements.txt": f"a==1\r\nOpenAI{old}  # SDK\r\n"})
    assert changed == {"requirements.txt": f"a==1\r\nOpenAI{new}  # SDK\r\n".encode()}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("pyproject.toml", "[project]\nkeywords = ['openai>=1']\ndependencies = [ # it's\n 'openai>=VERSION']"),
        ("pyproject.toml", '[project.optional-dependencies]\nopenai = ["openai==VERSION; os_name == \\"nt\\""]'),
        ("pyproject.toml", '[dependency-groups]\ndev = [{include-group = "a"}, "openai>=VERSION"]'),
        ("pyproject.toml", '[tool.uv]\ndev-dependencies = ["openai>=VERSION"]'),
        ("pyproject.toml", '[tool.pdm.dev-dependencies]\ntest = ["openai>=VERSION"]'),
        ("pyproject.toml", '[tool.poetry]\nversion = "1.2.0"\n[tool.poetry.dependencies]\nopenai="^VERSION"'),
        ("pyproject.toml", '[tool.poetry.group.ai.dependencies]\n"openai" = {version = "~VERSION", optional = true}'),
        ("pyproject.toml", '[tool.poetry.dependencies.openai]\nversion = "VERSION"'),
        ("pyproject.toml", '[tool.poetry.dependencies]\nopenai = [{version = "^VERSION || ^2", python = "^3.9"}]'),
        ("Pipfile", '[packages]\nopenai = "==VERSION"\nflask = "*"\n[dev-packages]\nopenai = {version = ">=VERSION"}'),
        ("setup.py", '# "openai>=1"\nsetup(keywords=["openai"], install_requires=["openai>=VERSION"])'),
        (
            "setup.cfg",
            "[options]\ninstall_requires =\n    openai>=VERSION\n[options.extras_require]\na = openai==VERSION",
        ),
        ("setup.cfg", "[options.extras_require]\nopenai = numpy; openai>=VERSION"),
        ("environment.yml", "dependencies:\n  - conda-forge::openai=VERSION\n  - pip:\n    - openai==VERSION"),
        ("Dockerfile", 'RUN pip install -U \\\n  flask "openai >= VERSION" && true'),
        ("requirements/base.in", "openai>=VERSION"),
        ("dev-requirements.txt", "openai>=VERSION"),
        ("app.py", '# /// script\n# dependencies = [\n#   "openai>=VERSION",\n# ]\n# ///\nx = "openai>=1"'),
    ],
)
def test_each_format_keeps_its_layout(run, path, text):
    assert run({path: text.replace("VERSION", "1.2.0")}) == ({path: text.replace("VERSION", "1.109.1").encode()}, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_and_its_encoding_stay(run, encoding):
    changed, _ = run({"requirements.txt": "\ufeffopenai==1.2\r\n# é\r\n".encode(encoding)})
    assert changed == {"requirements.txt": "\ufeffopenai==1.109.1\r\n# é\r\n".encode(encoding)}


def test_a_notebook_pin_is_raised_on_top_of_its_migration(run):
    def notebook(version, code):
        source = [f"%pip install -q openai=={version} 'openai>={version}'\n", "# !pip install openai==1\n", code]
        return json.dumps({"cells": [{"cell_type": "code", "source": source}]}, indent=1).encode()

    changed, _ = run({"n.ipynb": notebook("1.2", "old")}, ["n.ipynb"], current={"n.ipynb": notebook("1.2", "new")})
    assert changed == {"n.ipynb": notebook("1.109.1", "new")}


def test_only_the_nearest_files_that_declare_the_sdk_govern(run):
    files = dict.fromkeys(["requirements.txt", "a/requirements.txt", "b/requirements.txt"], "openai==1.2")
    files |= {"a/src/requirements.txt": "flask", "b/app.py": ""}
    assert list(run(files, ["a/src/app.py"])[0]) == ["a/requirements.txt"]


def test_a_package_is_also_governed_from_above(run):
    files = {"requirements.txt": "openai==1.2", "pkg/requirements.txt": "openai==1.2", "pkg/__init__.py": ""}
    assert list(run(files, ["pkg/app.py"])[0]) == ["pkg/requirements.txt", "requirements.txt"]


def test_included_files_govern(run):
    files = {"a/requirements.txt": "-r ../base.txt", "base.txt": "-r a/requirements.txt\nopenai==1.2"}
    assert list(run(files, ["a/app.py"])[0]) == ["base.txt"]


def test_a_script_that_imports_migrated_code_is_governed(run):
    script = '# /// script\n# dependencies = ["openai==1.2"]\n# ///\n'
    changed, _ = run({"user.py": script + "from app import ask", "other.py": script}, users=["user.py"])
    assert list(changed) == ["user.py"]


def test_a_pin_that_other_code_needs_below_1_is_kept(run):
    changed, [notice] = run({"requirements.txt": "openai==0.28", "old.py": "openai.ChatCompletion.create()"})
    assert not changed
    assert "old.py" in notice


def test_a_pin_below_1_is_raised_with_the_code_written_for_it(run):
    assert run({"requirements.txt": "openai==0.28", "app.py": "openai.ChatCompletion.create()"})[0]


@pytest.mark.parametrize(
    ("files", "remedy"),
    [
        ({"uv.lock": '[[package]]\nname = "openai"\nversion = "1.2.0"'}, "uv lock --upgrade-package openai"),
        ({"poetry.lock": 'name = "openai"\r\nversion = "1.2.0"'}, "poetry update openai"),
        ({"Pipfile.lock": '{"openai": {\n"hashes": [],\n"version": "==1.2.0"}}'}, "pipenv update openai"),
        ({"requirements.txt": "openai==1.2 \\\n  --hash=sha256:00"}, "pip-compile --generate-hashes"),
        ({"requirements.txt": "openai @ https://example.com/o.whl"}, "exact source"),
        ({"requirements.txt": "openai==1.2".encode("utf-16-le")}, "UTF-16"),
        ({"requirements.txt": "openai==1.x"}, "cannot be read"),
        ({"requirements.txt": "-r missing.txt"}, "missing.txt cannot be read"),
        ({"pyproject.toml": "[project"}, "pyproject.toml cannot be read"),
        ({"pyproject.toml": '[tool.poetry.dependencies]\nopenai = {git = "x"}'}, "exact source"),
        ({"pyproject.toml": '[tool.to-responses]\nexclude = ["*.txt"]', "requirements.txt": "openai==1.2"}, "excluded"),
    ],
)
def test_what_is_not_edited_gets_a_notice_with_its_remedy(run, files, remedy):
    changed, [notice] = run(files)
    assert not changed
    assert remedy in notice


def test_a_new_lock_is_stale_only_if_its_source_changes(run):
    lock = {"uv.lock": 'name = "openai"\nversion = "2.0.0"'}
    assert run(lock) == ({}, [])
    assert "no longer matches" in run({**lock, "pyproject.toml": '[project]\ndependencies = ["openai>=1"]'})[1][0]


def test_a_compiled_file_is_raised_and_named(run):
    changed, [notice] = run({"requirements.txt": "#    uv pip compile pyproject.toml -o requirements.txt\nopenai==1.2"})
    assert changed
    assert "`uv pip compile --upgrade-package openai --output-file requirements.txt pyproject.toml`" in notice


@pytest.mark.parametrize(("python", "with_helpers", "count"), [("3.8", True, 1), ("3.8", False, 0), ("3.10", True, 0)])
def test_a_python_too_old_for_the_helpers_is_named(make, python, with_helpers, count):
    make({"app.py": "", "pyproject.toml": f'[project]\nrequires-python = ">={python}"'})
    notices = raise_requirements(open_project([]), ["app.py"], "1.109.1", {}, with_helpers)[1]
    assert notices == [f"pyproject.toml allows Python {python}, and the helpers need 3.9 or later. Raise it."] * count


@pytest.mark.parametrize(
    ("path", "old", "floor", "new"),
    [
        ("requirements.txt", "openai~=2.1", "2.8.0", "openai~=2.8"),
        ("requirements.txt", "openai~=2.1.0", "2.8.0", "openai~=2.8.0"),
        ("Pipfile", '[packages]\nopenai = "==2.*"', "2.8.0", '[packages]\nopenai = "~=2.8"'),
        ("Dockerfile", "RUN pip install openai~=1.3", "1.109.1", "RUN pip install openai~=1.109,!=1.109.0"),
    ],
)
def test_a_range_keeps_its_upper_bound(run, path, old, floor, new):
    assert run({path: old}, floor=floor) == ({path: new.encode()}, [])


OLD_APP = "import openai, json\nimport os, requests, urllib3\nfrom tqdm import tqdm\nopenai.ChatCompletion.create()"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("requirements.txt", "flask\r\n«requests\r\n»openai==VERSION  # SDK\r\n"),
        ("requirements.txt", "\ufeff«requests\n»openai[datalib]==VERSION"),
        ("pyproject.toml", '[project]\ndependencies = [\n  «"requests",\n  »"openai==VERSION"\n]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\n«requests = "*"\n»openai = {version = "^VERSION"}'),
        ("Pipfile", '[packages]\n«requests = "*"\n»openai = "==VERSION"'),
        ("setup.py", "setup(install_requires=['a', «'requests', »'openai==VERSION'])"),
        ("setup.cfg", "[options]\ninstall_requires =\n    «requests\n    »openai==VERSION"),
        ("environment.yml", "dependencies:\n  - «requests\n  - »openai=VERSION"),
        ("Dockerfile", 'RUN pip install «requests »"openai==VERSION"'),
    ],
)
def test_a_package_that_came_with_the_old_sdk_is_declared(run, path, text):
    before = re.sub("(?s)«.*»", "", text).replace("VERSION", "0.28.1")
    after = re.sub("[«»]", "", text).replace("VERSION", "1.109.1")
    assert run({"app.py": OLD_APP, path: before}) == ({path: after.encode()}, [])


def test_a_range_that_reaches_3_also_declares_tqdm(run):
    changed, _ = run({"app.py": OLD_APP, "requirements.txt": "requests\nopenai>=0.27\n"})
    assert changed == {"requirements.txt": b"requests\ntqdm\nopenai>=1.109.1\n"}


@pytest.mark.parametrize(("others", "added"), [("", "attrs\n"), ("aiohttp\n", "")])
def test_a_package_that_came_with_one_of_those_is_declared_by_its_own_name(run, others, added):
    app = "import attr, openai\nopenai.ChatCompletion.create()"
    changed, _ = run({"app.py": app, "requirements.txt": f"{others}openai==0.28\n"})
    assert changed == {"requirements.txt": f"{others}{added}openai==1.109.1\n".encode()}


def test_a_package_that_cannot_be_declared_is_named(run):
    notices = run({"app.py": OLD_APP, "setup.cfg": "[options]\ninstall_requires = openai==0.28"})[1]
    assert notices == ["The code imports requests, which came with the old openai. Add it to setup.cfg."]


def test_a_requirement_with_no_version_does_not_hide_the_pin_above(run):
    files = {"app/requirements.txt": "openai", "requirements.txt": "openai==1.30.0"}
    assert run(files, migrated=["app/llm.py"])[0] == {"requirements.txt": b"openai==1.109.1"}


def test_a_rye_lock_is_named(run):
    (notice,) = run({"requirements.lock": "openai==1.30.0\n"})[1]
    assert "locks openai 1.30.0" in notice


PIN = "openai==1.55.3\n"
MEMBER = '[project]\ndependencies = ["openai==1.55.3"]\n'
WORKSPACE = '[tool.uv.workspace]\nmembers = ["apps/*"]\nexclude = ["apps/old"]\n'
BOT, WEB, OLD = (f"apps/{name}/" for name in ("bot", "web", "old"))
BOTH = {f"{BOT}requirements.txt": PIN, f"{WEB}requirements.txt": PIN}


@pytest.mark.parametrize(
    ("files", "raised"),
    [
        (
            {"pyproject.toml": WORKSPACE} | {f"{each}pyproject.toml": MEMBER for each in (BOT, WEB, OLD)},
            {f"{BOT}pyproject.toml", f"{WEB}pyproject.toml"},
        ),
        (
            {
                "pyproject.toml": f'[tool.uv]\nconstraint-dependencies = ["openai<1.60"]\n{WORKSPACE}',
                f"{BOT}pyproject.toml": MEMBER,
            },
            {"pyproject.toml", f"{BOT}pyproject.toml"},
        ),
        ({**BOTH, "requirements.txt": f"-r {BOT}requirements.txt\n-r {WEB}requirements.txt\n"}, set(BOTH)),
        (
            {
                "constraints.txt": PIN,
                f"{BOT}requirements.txt": "-c ../../constraints.txt\nopenai\n",
                f"{WEB}requirements.txt": f"-c ../../constraints.txt\n{PIN}",
            },
            {"constraints.txt", f"{WEB}requirements.txt"},
        ),
        (
            {
                **BOTH,
                "constraints.txt": PIN,
                "Dockerfile": f"RUN pip install -r {BOT}requirements.txt \\\n  -c constraints.txt\n"
                f"FROM other\nRUN pip install -r {WEB}requirements.txt\n",
            },
            {"constraints.txt", f"{BOT}requirements.txt"},
        ),
        (
            {"base.txt": "rich\n"} | dict.fromkeys(BOTH, f"-r ../../base.txt\n{PIN}"),
            {f"{BOT}requirements.txt"},
        ),
    ],
)
def test_files_that_are_installed_together_are_raised_together(run, files, raised):
    changed, _ = run({f"{WEB}main.py": "", f"{OLD}main.py": "", **files}, migrated=[f"{BOT}main.py"])
    assert changed.keys() == raised


@pytest.mark.parametrize("path", [".github/workflows/daily.yml", "Makefile", "scripts/setup.sh"])
def test_a_pin_in_a_workflow_or_a_script_is_raised(run, path):
    changed, notices = run({path: "  - run: pip install openai==0.28 requests\n", "other.sh": b"\xff"})
    assert (changed, notices) == ({path: b"  - run: pip install openai==1.109.1 requests\n"}, [])


def test_a_pin_in_a_script_does_not_hide_the_requirements_above(run):
    changed, _ = run({"bot/run.sh": f"pip install {PIN}", "requirements.txt": PIN}, migrated=["bot/main.py"])
    assert changed.keys() == {"bot/run.sh", "requirements.txt"}


@pytest.mark.parametrize(
    "code",
    [
        'image = modal.Image.debian_slim().pip_install("tiktoken==0.7", "openai==1.30.1")',
        'image = base.uv_pip_install(\n    "rich",  # for "logs"\n    "openai==1.30.1",\n)',
        'image = base.run_commands("apt-get update", "pip install rich openai==1.30.1")',
        "os.system('pip install -q openai==1.30.1')",
        'subprocess.run(\n    [sys.executable, "-m", "pip", "install", "-q", "openai==1.30.1"]\n)',
        'ray.init(runtime_env={"pip": ["openai==1.30.1"]})',
        '@dsl.component(packages_to_install=["openai==1.30.1"])\ndef step(): ...',
    ],
)
def test_a_pin_that_the_code_installs_is_raised_with_the_requirements_above(run, code):
    changed, notices = run({"bot/deploy.py": code, "requirements.txt": PIN}, migrated=["bot/main.py"])
    assert changed["bot/deploy.py"] == code.replace("1.30.1", "1.109.1").encode()
    assert "requirements.txt" in changed
    assert notices == []


@pytest.mark.parametrize(
    "code",
    [
        'assert parse("openai==1.30.1").name == "openai"',
        'print("Run pip install openai==1.30.1")',
        '# image.pip_install("openai==1.30.1")',
        'image.pip_install("rich").env({"NOTE": "openai==1.30.1"})',
        'image.pip_install("langchain-openai==0.1")',
        'image.pip_install("openai==1.%d" % minor)',
        'image.pip_install("openai==1.{}".format(minor))',
        'image.pip_install("openai==1." "30")',
        """assert pins_in('image.pip_install("openai==1.30")') == ["1.30"]""",
    ],
)
def test_other_text_that_looks_like_a_pin_stays(run, code):
    assert run({"deploy.py": code}) == ({}, [])


def test_a_script_keeps_its_inline_metadata_and_its_own_install_in_step(run):
    code = '# /// script\n# dependencies = ["openai==1.30.1"]\n# ///\nimage.pip_install("openai==1.30.1")\n'
    changed, _ = run({"app.py": code})
    assert changed == {"app.py": code.replace("1.30.1", "1.109.1").encode()}
