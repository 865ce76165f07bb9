import errno
import os
import signal

import pytest

from to_responses.model import FileChange, ToResponsesError
from to_responses.project.writing import write_changes

CHANGES = [FileChange("a.py", b"a", b"A"), FileChange("new/deep/h.py", None, b"H"), FileChange("b.py", b"b", b"B")]


@pytest.fixture
def root(make):
    return make({"a.py": "a", "b.py": "b"})


def snapshot(root):
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mode, path.stat().st_mtime_ns)
        for path in root.parent.rglob("*")
    }


def refused(root, error=ToResponsesError, match=None):
    before = snapshot(root)
    with pytest.raises(error, match=match):
        write_changes(root, CHANGES)
    assert snapshot(root) == before


def on_third_call(monkeypatch, name, action):
    original, calls = getattr(os, name), []

    def wrapper(*arguments):
        calls.append(arguments)
        if len(calls) == 3:
            action()
        return original(*arguments)

    monkeypatch.setattr(os, name, wrapper)


def test_files_are_written_with_their_modes_and_nothing_else_is_left(root):
    (root / "a.py").chmod(0o751)
    write_changes(root, CHANGES)
    assert [(root / change.path).read_bytes() for change in CHANGES] == [b"A", b"H", b"B"]
    assert (root / "a.py").stat().st_mode & 0o777 == 0o751
    assert (root / "new/deep/h.py").stat().st_mode == (root / "b.py").stat().st_mode
    assert sorted(os.listdir(root)) == ["a.py", "b.py", "new"]


def test_a_link_inside_the_project_stays_a_link(root):
    (root / "b.py").rename(root / "real.py")
    (root / "b.py").symlink_to("real.py")
    write_changes(root, CHANGES)
    assert ((root / "b.py").is_symlink(), (root / "real.py").read_bytes()) == (True, b"B")


def test_a_link_out_of_the_project_is_refused(root):
    (root.parent / "outside").mkdir()
    (root / "new").symlink_to("../outside")
    refused(root, match="outside the project")


@pytest.mark.parametrize("path", ["b.py", "new/deep/h.py"])
def test_a_file_that_changed_or_appeared_is_refused(root, make, path):
    make({path: "the user's edit"})
    refused(root, match=f"{path}: it changed since it was read")


def test_a_read_only_file_is_refused(root):
    (root / "b.py").chmod(0o444)
    refused(root, match="read-only")


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_full_disk_leaves_the_tree_as_it_was(root, monkeypatch, step):
    def fail():
        raise OSError(errno.ENOSPC, "No space left on device")

    on_third_call(monkeypatch, step, fail)
    refused(root, match=r"b\.py: No space left")


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_ctrl_c_leaves_the_tree_as_it_was(root, monkeypatch, step):
    handler = signal.getsignal(signal.SIGINT)
    on_third_call(monkeypatch, step, lambda: signal.raise_signal(signal.SIGINT))
    refused(root, KeyboardInterrupt)
    assert signal.getsignal(signal.SIGINT) is handler
