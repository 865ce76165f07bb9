"""Scratch copies of a project."""

import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from to_responses.model import ToResponsesError
from to_responses.verify.guest.setup import in_copy

LEFT_OUT = frozenset({".git", ".hg", ".svn", "__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"})
INSTALLED = frozenset({"node_modules", ".tox", ".nox", ".pixi", "__pypackages__"})
ENVIRONMENT_SIGNS = ("pyvenv.cfg", "conda-meta")


@dataclass(frozen=True)
class Version:
    """The working tree with some files replaced, or removed where the value is None, and variables to run it with."""

    files: Mapping[str, bytes | None] = field(default_factory=dict)
    variables: Mapping[str, str] = field(default_factory=dict)


class Tree:
    """What the user's project holds, ignored files included. `shared` are installed packages, which are only linked."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.folders: list[str] = []
        self.files: list[str] = []
        self.shared: list[str] = []
        for path, entry in _walk(root, enter_environments=False):
            if entry.is_dir() and _is_environment(entry):
                self.shared.append(entry.path)
                self.files.append(path)
            elif entry.is_dir(follow_symlinks=False):
                self.folders.append(path)
            elif entry.is_symlink() or (entry.is_file() and os.access(entry, os.R_OK)):
                self.files.append(path)


class Copy:
    """One folder that holds a version at a time. Between runs, only what differs is copied again."""

    def __init__(self, tree: Tree, scratch: Path) -> None:
        self.tree, self.scratch = tree, scratch
        self.root = scratch / "copy" / tree.root.name
        self._stamps: dict[str, tuple[int, int, int]] = {}
        self._replaced: set[str] = set()

    def relocated(self, text: str) -> str:
        return in_copy(text, str(self.tree.root), str(self.root), self.tree.shared)

    def hold(self, version: Version) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        self._clear({*self._replaced, *version.files})
        for folder in self.tree.folders:
            (self.root / folder).mkdir(exist_ok=True)
        for path in self.tree.files:
            if path not in self._stamps and path not in version.files:
                self._copy(path)
        for path, content in version.files.items():
            if content is not None:
                self._write(path, content)
        self._replaced = set(version.files)

    def held(self) -> list[str]:
        """The files that `hold` put there."""
        return list(self._stamps)

    def written(self) -> list[str]:
        """The files that have been made or changed since `hold`."""
        files = [(path, entry) for path, entry in _walk(self.root) if entry.is_file(follow_symlinks=False)]
        return sorted(path for path, entry in files if self._stamps.get(path) != _stamp(entry.path))

    def deleted(self) -> list[str]:
        """The files that are gone since `hold`."""
        return sorted(path for path in self._stamps if not os.path.lexists(self.root / path))

    def _clear(self, stale: set[str]) -> None:
        kept, folders = {}, set(self.tree.folders)
        for path, entry in _walk(self.root, left_out=frozenset()):
            if entry.is_dir(follow_symlinks=False):
                if path not in folders:
                    shutil.rmtree(entry.path)
            elif path not in stale and self._stamps.get(path) == _stamp(entry.path):
                kept[path] = self._stamps[path]
            else:
                os.unlink(entry.path)
        self._stamps = kept

    def _copy(self, path: str) -> None:
        source, target = self.tree.root / path, self.root / path
        if str(source) in self.tree.shared:
            target.symlink_to(source)
        elif source.is_symlink():
            target.symlink_to(self.relocated(os.path.realpath(source)))
        else:
            shutil.copy2(source, target)
        self._stamps[path] = _stamp(target)

    def _write(self, path: str, content: bytes) -> None:
        source, target = self.tree.root / path, self.root / path
        if not target.resolve().is_relative_to(self.root):
            raise ToResponsesError(f"{path} lies behind a link that leaves the project, so it cannot be replaced.")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content)
        if source.is_file():
            shutil.copymode(source, target)
        self._stamps[path] = _stamp(target)


def _stamp(path: str | Path) -> tuple[int, int, int]:
    status = os.lstat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _is_environment(folder: os.DirEntry[str]) -> bool:
    return folder.name in INSTALLED or any(os.path.exists(os.path.join(folder, sign)) for sign in ENVIRONMENT_SIGNS)


def _walk(
    folder: str | Path, prefix: str = "", *, enter_environments: bool = True, left_out: frozenset[str] = LEFT_OUT
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Every entry, with its relative path, each folder before its content. The caller may delete what it is given."""
    try:
        entries = [entry for entry in os.scandir(folder) if entry.name not in left_out]
    except (FileNotFoundError, PermissionError):
        return
    for entry in entries:
        enters = entry.is_dir(follow_symlinks=False) and (enter_environments or not _is_environment(entry))
        yield prefix + entry.name, entry
        if enters:
            yield from _walk(
                entry.path, f"{prefix}{entry.name}/", enter_environments=enter_environments, left_out=left_out
            )
