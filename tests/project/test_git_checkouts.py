"""Checkouts that are someone else's, that hold other repositories, or that git cannot read."""

import os
import subprocess
from pathlib import Path

import pytest

from to_responses.model import ToResponsesError
from to_responses.project.tree import open_project


def git(*args):
    command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false", *args]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def selected(*paths):
    project = open_project([Path(path) for path in paths])
    return list(filter(project.selected, project.sources))


@pytest.fixture
def checkout(make):
    make({".gitignore": "lib/\n", "app.py": "", "lib/tracked.py": ""})
    git("init", "-q")
    git("add", "-f", ".")
    git("commit", "-qm", "Start")
    return make({"lib/untracked.py": ""})


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_another_users_checkout_keeps_its_tracked_files(checkout):
    for path in [checkout, *checkout.rglob("*")]:
        os.chown(path, 12345, 12345)
    assert selected() == ["app.py", "lib/tracked.py"]


def test_a_file_system_monitor_is_not_started(checkout):
    git("config", "core.fsmonitor", f"touch {checkout}/started #")
    assert selected() == ["app.py", "lib/tracked.py"]
    assert not (checkout / "started").exists()


@pytest.mark.parametrize("missing", ["HEAD:.gitignore", "HEAD:away"])
def test_a_missing_object_is_not_fetched(checkout, make, missing):
    make({"away/a.txt": ""})
    git("add", "away")
    git("commit", "-qm", "Add a folder")
    git("sparse-checkout", "set", "--cone", "--sparse-index", "lib")
    git("update-index", "--skip-worktree", ".gitignore")
    (checkout / ".gitignore").rename(checkout / ".git/info/exclude")
    name = git("rev-parse", missing)
    git("config", "remote.origin.url", str(checkout))
    git("config", "remote.origin.uploadpack", f"touch {checkout}/started #")
    git("config", "remote.origin.promisor", "true")
    git("config", "protocol.file.allow", "always")
    (checkout / ".git/objects" / name[:2] / name[2:]).unlink()
    assert "app.py" in selected()
    assert not (checkout / "started").exists()


def test_a_git_in_the_checkout_is_not_run(checkout, make, monkeypatch):
    make({"git": "#!/bin/sh\ntouch started\n"})
    (checkout / "git").chmod(0o755)
    monkeypatch.setenv("PATH", ".", prepend=os.pathsep)
    assert selected() == ["app.py", "lib/tracked.py"]
    assert not (checkout / "started").exists()


def test_the_variables_of_a_git_hook_do_not_mislead(checkout, monkeypatch):
    monkeypatch.setenv("GIT_INDEX_FILE", "elsewhere")
    assert selected() == ["app.py", "lib/tracked.py"]


def test_a_damaged_index_is_an_error(checkout, make):
    make({".git/index": "damaged"})
    with pytest.raises(ToResponsesError, match=r"whether git tracks lib/tracked\.py.*ls-files failed"):
        selected()


def test_git_is_needed_only_while_ignored_code_is_in_doubt(checkout, make, monkeypatch):
    monkeypatch.setenv("PATH", str(checkout / "nowhere"))
    make({".gitignore": "lib/\nenv/\nlogs/", "env/pyvenv.cfg": "", "env/bin/a.py": "", "logs/a.txt": ""})
    with pytest.raises(ToResponsesError, match="git is not installed"):
        selected()
    make({"pyproject.toml": '[tool.to-responses]\nexclude = ["lib/"]'})
    assert selected() == ["app.py"]


@pytest.mark.parametrize("sign", [{"vendor/x/.git": "gitdir: ../../.git/modules/x\n"}, {"vendor/x/.git/HEAD": ""}])
def test_a_repository_inside_is_read_and_named_but_not_changed(checkout, make, sign):
    make({**sign, "vendor/x/a.py": "", "vendor/xy.py": ""})
    project = open_project([])
    assert "vendor/x/a.py" in project.sources
    assert selected() == ["app.py", "lib/tracked.py", "vendor/xy.py"]
    assert not any(map(project.writable, ["vendor/x/a.py", "vendor/x/requirements.txt"]))
    assert [note.split()[0] for note in project.notes()] == ["vendor/x/"]
    assert list(open_project([Path("app.py")]).notes()) == []
    assert selected("app.py", "vendor/x") == ["app.py", "vendor/x/a.py"]


def test_a_plain_folder_of_repositories_is_checked_whole(make):
    make(dict.fromkeys(["a/.git/HEAD", "a/a.py", "a/sub/.git/HEAD", "a/sub/c.py", "b/.git/HEAD", "b/b.py"], ""))
    assert selected() == ["a/a.py", "b/b.py"]


def test_a_work_tree_inside_is_not_read(checkout):
    git("worktree", "add", "-q", "trees/fix")
    assert list(open_project([]).sources) == ["app.py", "lib/tracked.py"]


def test_a_linked_work_tree_has_the_excludes_of_its_repository(checkout, make, monkeypatch):
    git("worktree", "add", "-q", "../linked")
    make({".git/info/exclude": "scratch.py\n", "../linked/scratch.py": ""})
    monkeypatch.chdir("../linked")
    assert selected() == ["app.py", "lib/tracked.py"]
