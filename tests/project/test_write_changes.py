import errno
import os
import signal

import pytest

from to_responses.model import FileChange, ToResponsesError
from to_responses.project.writing import save_file, write_changes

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


@pytest.fixture(params=[signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def stop_signal(request):
    inherited = signal.signal(request.param, signal.SIG_DFL)
    yield request.param
    signal.signal(request.param, inherited)


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_signal_leaves_the_tree_as_it_was(root, monkeypatch, step, stop_signal):
    on_third_call(monkeypatch, step, lambda: signal.raise_signal(stop_signal))
    refused(root, KeyboardInterrupt)
    assert signal.getsignal(stop_signal) is signal.SIG_DFL


def test_an_ignored_signal_stays_ignored(root, monkeypatch, stop_signal):
    signal.signal(stop_signal, signal.SIG_IGN)
    on_third_call(monkeypatch, "replace", lambda: signal.raise_signal(stop_signal))
    write_changes(root, CHANGES)
    assert (root / "b.py").read_bytes() == b"B"


def test_a_file_that_cannot_be_saved_keeps_what_it_held(root, monkeypatch):
    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = snapshot(root)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(ToResponsesError, match=r"a\.py: No space left"):
        save_file(root / "a.py", b"new")
    assert snapshot(root) == before


def test_saving_goes_through_a_pipe_and_leaves_it_one(root):
    os.mkfifo(root / "pipe")
    with open(os.open(root / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        save_file(root / "pipe", b"new")
        assert (reader.read(), (root / "pipe").is_fifo()) == (b"new", True)


def test_saving_creates_nothing_behind_a_broken_link(root):
    (root / "report").symlink_to("../elsewhere")
    with pytest.raises(ToResponsesError, match="report"):
        save_file(root / "report", b"new")
    assert not (root.parent / "elsewhere").exists()
