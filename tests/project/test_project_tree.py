import os
import subprocess
from pathlib import Path

import pytest

from to_responses.model import ToResponsesError
from to_responses.project.settings import Settings
from to_responses.project.tree import open_project

GIT = {".git/HEAD": ""}


def selected(project):
    return list(filter(project.selected, project.sources))


def empty(*names):
    return dict.fromkeys(names, "")


def test_the_whole_project_is_read_whatever_is_selected(make):
    make({"b/x.py": "x = 1", **empty("a.py", "bb/y.ipynb", "README.md")})
    project = open_project([Path("b")])
    assert list(project.sources.items()) == [("a.py", b""), ("b/x.py", b"x = 1"), ("bb/y.ipynb", b"")]
    assert project.others == ["README.md"]
    assert project.read("README.md") == b""
    assert [path for path in project.sources if project.selected(path)] == ["b/x.py"]


@pytest.mark.parametrize(("name", "message"), [("nope", "No such file"), ("notes.txt", "not a Python file")])
def test_a_wrong_path_is_an_error(make, name, message):
    make(empty("notes.txt"))
    with pytest.raises(ToResponsesError, match=f"{name}: {message}"):
        open_project([Path(name)])


def test_settings_mark_the_root_inside_a_repository(make):
    settings = '[tool.to-responses]\naccept = ["seed"]\nendpoints = ["llm.example"]'
    root = make(
        {**GIT, ".gitignore": "gen/", "svc/pyproject.toml": settings, **empty("a.py", "svc/b.py", "svc/gen/c.py")}
    )
    project = open_project([Path("svc/b.py")])
    assert (project.root, project.patch_prefix, list(project.sources)) == (root / "svc", "svc/", ["b.py"])
    assert project.settings == Settings((), frozenset({"seed"}), frozenset({"llm.example"}))


def test_the_git_top_level_is_the_root_from_a_subfolder(make, monkeypatch):
    root = make({**GIT, **empty("a.py", "svc/b.py", "svc/pyproject.toml")})
    monkeypatch.chdir("svc")
    project = open_project([])
    assert (project.root, project.patch_prefix) == (root, "")
    assert (project.selected("a.py"), project.selected("svc/b.py")) == (False, True)


def test_paths_elsewhere_find_their_package_or_common_folder(make, monkeypatch):
    root = make(empty("here/a.py", "lib/setup.cfg", "lib/src/b.py", "loose/x/c.py", "loose/y/d.py"))
    monkeypatch.chdir("here")
    assert open_project([Path("../lib/src/b.py")]).root == root / "lib"
    assert open_project([root / "loose/x", root / "loose/y/d.py"]).root == root / "loose"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("exlude = []", "unknown setting 'exlude'"),
        ('accept = ["sed"]', "unknown decision 'sed'"),
        ('exclude = "a"', "list of strings"),
        ("endpoints = [1]", "list of strings"),
        ('exclude = ["!"]', "malformed pattern"),
        ("accept = [", "not valid TOML"),
    ],
)
def test_a_wrong_setting_is_an_error(make, line, message):
    make({"pyproject.toml": f"[tool.to-responses]\n{line}"})
    with pytest.raises(ToResponsesError, match=message):
        open_project([])


def test_excluded_files_are_read_but_never_selected_or_written(make):
    make({"pyproject.toml": '[tool.to-responses]\nexclude = ["./old", "*_pb2.py"]', **empty("old/a.py", "x/b_pb2.py")})
    project = open_project([Path("old/a.py"), Path("x")])
    assert list(project.sources) == ["old/a.py", "x/b_pb2.py"]
    for path in project.sources:
        assert (project.excluded(path), project.selected(path), project.writable(path)) == (True, False, False)
    assert project.writable("x/new.py")


@pytest.mark.parametrize(
    "rules",
    [
        {".gitignore": "build/\n/a.py\n*_gen.py\n!keep_gen.py"},
        {".gitignore": "*\n!*/\n!a.py"},
        {".gitignore": "src/*\n!src/a.py"},
        {".gitignore": "src/**\n!src/a.py"},
        {".gitignore": "src/\n!src/a.py"},
        {".gitignore": "*_gen.py\n!src/"},
        {".gitignore": "**/build/a.py\nsrc/**/b.py\n[xy]_gen.py\n[z-a].py\n!\nbad\\"},
        {".gitignore": "a.py", "src/.gitignore": "!a.py\n/b.py"},
        {".gitignore": "build", "src/.gitignore": "!build"},
        {".gitignore": "/src/build\n*_gen.py", "src/.gitignore": "!build/"},
        {".gitignore": "src/**/\na.py/\n/"},
        {".gitignore": "*.py\n!src\n!**/build/*"},
        {".gitignore": "*\n!*/\n!b*"},
        {".gitignore": "\ufeffa.py\r\nb.py  \r\n", ".git/info/exclude": "x_gen.py"},
    ],
)
def test_ignore_rules_agree_with_git(make, rules):
    subprocess.run(["git", "init", "-q"], cwd=make({}), check=True)
    names = ["a.py", "b.py", "x_gen.py", "keep_gen.py"]
    make({**rules, **empty(*(folder + name for folder in ("", "build/", "src/", "src/build/") for name in names))})
    command = ["git", "-c", f"core.excludesFile={os.devnull}", "ls-files", "--others", "--exclude-standard", "*.py"]
    assert selected(open_project([])) == sorted(subprocess.check_output(command, text=True).split())


def test_installed_code_and_checkpoints_are_skipped(make):
    make(empty("a.py", "e/pyvenv.cfg", "e/b.py", "c/conda-meta/h", "c/b.py", "site-packages/b.py", "node_modules/b.py"))
    make(empty(".ipynb_checkpoints/a.ipynb", "venv/mine.py", "pyvenv.cfg"))
    assert list(open_project([]).sources) == ["a.py", "venv/mine.py"]


def test_ignored_paths_are_read_when_named(make):
    make({".gitignore": "gen*\nout/", **empty("gen1.py", "gen2.py", "out/a.py")})
    assert selected(open_project([Path("gen1.py"), Path("out")])) == ["gen1.py", "out/a.py"]


def test_ignored_files_are_read_but_never_selected_or_written(make):
    make({".gitignore": "*env*\nlocal_*\nout/", **empty(".env.example", "local_test.py", "out/a.py")})
    project = open_project([])
    assert (list(project.sources), project.others) == (["local_test.py"], [".env.example", ".gitignore"])
    assert not project.selected("local_test.py")
    assert not project.writable("local_test.py")


def test_ignored_files_that_git_tracks_belong_to_the_project(make):
    tracked = [
        "a_test.py",
        "lib/b.py",
        "requirements.txt",
        "gone_test.py",
        "e/pyvenv.cfg",
        "e/c.py",
        "node_modules/d.py",
    ]
    root = make({".gitignore": "*_test.py\nlib/\n*.txt\ne/\nnode_modules/", **empty(*tracked, "lib/new.py")})
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-f", *tracked], check=True)
    (root / "gone_test.py").unlink()
    project = open_project([])
    assert selected(project) == list(project.sources) == ["a_test.py", "lib/b.py"]
    assert project.writable("requirements.txt")
    assert project.problems == []


def test_a_linked_file_is_read_once_under_its_real_name(make):
    root = make(empty("src/real.py"))
    for link, target in {"a.py": "src/real.py", "alias": "src", "src/loop": "..", "src/up": "../.."}.items():
        (root / link).symlink_to(target)
    project = open_project([Path("a.py")])
    assert list(project.sources) == ["src/real.py"]
    assert project.selected("src/real.py")


def test_code_behind_a_link_out_of_the_project_is_read_only(make):
    root = make(empty("../shared/util.py"))
    (root / "shared").symlink_to("../shared")
    project = open_project([Path("shared/util.py")])
    assert list(project.sources) == ["shared/util.py"]
    assert not project.writable("shared/util.py")
    assert not project.writable("shared/new.py")


def test_unreadable_files_are_named_and_the_rest_is_read(make):
    root = make(empty("a.py"))
    (root / "gone.py").symlink_to("missing.py")
    (root / "loop.py").symlink_to("loop.py")
    os.mkfifo(root / "pipe.py")
    (root / "tap.py").symlink_to("pipe.py")
    project = open_project([])
    assert list(project.sources) == ["a.py"]
    assert [problem.position.path for problem in project.problems] == ["gone.py", "loop.py"]


def test_an_unreadable_folder_is_named(make, monkeypatch):
    make(empty("a.py", "locked/b.py"))
    scandir = os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: scandir(path.replace("/locked/", "/missing/")))
    project = open_project([])
    assert (list(project.sources), [problem.position.path for problem in project.problems]) == (["a.py"], ["locked"])


def test_windows_scripts_and_scripts_with_no_suffix_are_sources(make):
    scripts = {"bin/ask": "#!/usr/bin/env python3\n", "bin/uv": "#!/usr/bin/env -S uv run --script\n", "gui.pyw": ""}
    make({**scripts, "bin/shell": "#!/bin/sh\npython x.py\n", "LICENSE": "python"})
    assert selected(open_project([])) == selected(open_project([*map(Path, scripts)])) == list(scripts)


def test_editor_locks_and_macos_metadata_are_passed_over(make):
    root = make({"a.py": "", "._a.py": b"\0\5\26\7", "._a.ipynb": b"\0\5\26\7"})
    (root / ".#a.py").symlink_to("me@laptop.4242")
    project = open_project([])
    assert (list(project.sources), project.problems) == (["a.py"], [])


@pytest.mark.parametrize("name", ["tool.to_responses", "tool.To-Responses", "tools.to-responses", "to-responses"])
def test_a_misspelt_table_is_an_error(make, name):
    make({"pyproject.toml": f'[{name}]\nexclude = ["old/"]'})
    with pytest.raises(ToResponsesError, match=rf"\[{name}\] must be spelt \[tool.to-responses\]"):
        open_project([])


def test_settings_in_utf_16_are_an_error(make):
    make({"pyproject.toml": "[tool.to-responses]".encode("utf-16")})
    with pytest.raises(ToResponsesError, match="save it as UTF-8"):
        open_project([])


def test_settings_below_the_root_are_pointed_out(make):
    make({"svc/pyproject.toml": "[tool.to-responses]", "web/pyproject.toml": 'dependencies = ["to-responses"]'})
    [note] = open_project([]).notes()
    assert "svc/pyproject.toml" in note
