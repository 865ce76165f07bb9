"""Writing to disk: all of a patch or a file, or none of it."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from to_responses.model import FileChange, ToResponsesError

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK")]


def write_changes(root: Path, changes: Iterable[FileChange]) -> None:
    """Every new text is on disk before the first file is replaced, and a replacement is undone by a rename.

    So a failure or Ctrl-C leaves the tree as it was, even when the disk is full.
    """
    root = root.resolve()
    targets = {change: Path(os.path.realpath(root / change.path)) for change in changes if change.old != change.new}
    _write_all(targets, root)


def save_file(file: Path, data: bytes) -> None:
    """Create or replace one file, such as a report. A failure leaves what it held."""
    target = Path(os.path.realpath(file))
    try:
        if file.exists() and not file.is_file():  # A pipe or a device must not be renamed over.
            file.write_bytes(data)
            return
        # A link must lead to a file that exists, so that a checkout cannot choose where a new one appears.
        old = file.read_bytes() if os.path.lexists(file) else None
        target.parent.stat()
    except OSError as error:
        raise _refusal(os.fspath(file), error.strerror or str(error)) from error
    change = FileChange(os.fspath(file), old, data)
    _write_all({change: target} if old != data else {}, target.parent)


def _write_all(targets: dict[FileChange, Path], root: Path) -> None:
    with _interrupts_deferred() as interrupts, ExitStack() as scratch, ExitStack() as undo:
        staged = {}
        for change, target in targets.items():
            with _named(change):
                _check(change, target, root)
                staged[change] = _stage(change, target, scratch)
        for change, target in targets.items():
            with _named(change):
                _check(change, target, root)
                _replace(change, target, staged[change], undo)
        if interrupts:
            raise KeyboardInterrupt
        undo.pop_all()


def _check(change: FileChange, target: Path, root: Path) -> None:
    if not target.is_relative_to(root):
        raise _refusal(change.path, "it lies outside the project, behind a link")
    if (target.read_bytes() if os.path.lexists(target) else None) != change.old:
        raise _refusal(change.path, "it changed since it was read")
    if change.old is not None and not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
        raise _refusal(change.path, "it is read-only")


def _stage(change: FileChange, target: Path, scratch: ExitStack) -> Path:
    """Make a folder on the target's file system that holds its `new` content, and its `old` if it has one."""
    parent = next(folder for folder in target.parents if folder.exists())
    folder = Path(tempfile.mkdtemp(prefix=".to-responses-", dir=parent))
    scratch.callback(shutil.rmtree, folder, ignore_errors=True)
    with open(folder / "new", "wb") as file:
        file.write(change.new)
        file.flush()
        os.fsync(file.fileno())
    if change.old is not None:
        shutil.copy2(target, folder / "old")
        for copy in (folder / "old", folder / "new"):
            _keep_owner(target, copy)
            shutil.copymode(target, copy)
    return folder


def _keep_owner(target: Path, copy: Path) -> None:
    """Root, as in a container, must not take over the user's files. Others cannot give a file away."""
    status = target.stat()
    with suppress(PermissionError):
        if hasattr(os, "chown"):
            os.chown(copy, status.st_uid, status.st_gid)


def _replace(change: FileChange, target: Path, folder: Path, undo: ExitStack) -> None:
    for missing in [parent for parent in reversed(target.parents) if not parent.exists()]:
        missing.mkdir()
        undo.callback(missing.rmdir)
    if change.deletes:
        target.unlink()
    else:
        os.replace(folder / "new", target)
    if change.old is None:
        undo.callback(target.unlink)
    else:
        undo.callback(os.replace, folder / "old", target)


@contextmanager
def _named(change: FileChange) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise _refusal(change.path, error.strerror or str(error)) from error


def _refusal(path: str, cause: str) -> ToResponsesError:
    return ToResponsesError(f"cannot write {path}: {cause}. No file was changed.")


@contextmanager
def _interrupts_deferred() -> Iterator[list[int]]:
    """Collect the signals that ask us to stop, which must not fall between a rename and the note of how to undo it."""
    interrupts: list[int] = []
    with ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in _STOP_SIGNALS:
                if signal.getsignal(number) in (signal.SIG_IGN, None):  # As under nohup, or not Python's to handle.
                    continue
                previous = signal.signal(number, lambda received, _: interrupts.append(received))
                handlers.callback(signal.signal, number, previous)
        yield interrupts
