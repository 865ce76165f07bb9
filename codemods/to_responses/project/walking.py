"""Listing a project's files and reading its sources, each once."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from to_responses.model import Position, Problem
from to_responses.project.git import find_repository
from to_responses.project.ignoring import Rules, is_ignored, slashed, with_rules

MODULE_SUFFIXES = (".py", ".pyw")
"""What an import can name; `.pyw` only on Windows."""
SOURCE_SUFFIXES = (*MODULE_SUFFIXES, ".ipynb")

_PYTHON_SHEBANG = re.compile(rb"#!.*\b(python[\d.]*|pypy[\d.]*|uv run .*--script)(\s|$)")
# The lock files of Emacs, and the metadata that macOS puts beside a file in archives and on foreign disks.
_SIDECAR_PREFIXES = (".#", "._")
_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".tox", ".nox", ".eggs", ".mypy_cache", ".pytest_cache"}
    | {".ruff_cache", "__pycache__", "__pypackages__", "node_modules", "site-packages", "dist-packages"}
)
_ENVIRONMENT_SIGNS = frozenset({"pyvenv.cfg", "conda-meta"})


def is_source(file: str) -> bool:
    """Whether a file is Python or a notebook, by its suffix or, if it has none, by its `#!` line."""
    name = os.path.basename(file)
    if "." in name or not os.path.isfile(file):
        return name.endswith(SOURCE_SUFFIXES)
    try:
        with open(file, "rb", buffering=0) as script:
            return bool(_PYTHON_SHEBANG.match(script.read(256)))
    except OSError:
        return False


class Walk:
    """What has been found under `root`, by relative posix path. A link inside the project goes by its target's name."""

    def __init__(self, root: Path) -> None:
        self.sources: dict[str, bytes] = {}
        self.others: set[str] = set()
        self.ignored: set[str] = set()
        """The single files that ignore rules passed over. They are not read until they are added."""
        self.ignored_folders: set[str] = set()
        """The folders that they passed over, each with a final slash."""
        self.repositories: set[str] = set()
        """The folders, each with a final slash, that are the top of a repository inside another."""
        self.problems: list[Problem] = []
        self._root = root
        self._base = slashed(root)
        self._seen: set[str] = set()

    def add(self, path: str, rules: Rules = ()) -> None:
        """Take in a file or a folder that no earlier call has reached, and then whatever its links lead to."""
        links = [(path, rules)]
        for name, in_force in links:
            real = Path(os.path.realpath(self._base + name))
            if real.is_relative_to(self._root) and os.path.exists(real):
                name = real.relative_to(self._root).as_posix()
            elif self._root.is_relative_to(real):
                continue
            if os.path.isdir(real):
                links += self._add_folder("" if name == "." else name + "/", slashed(real), in_force, name == path)
            elif os.path.isfile(real) or not os.path.exists(real):  # Reading a pipe or a device may never end.
                self._add_file(name, real.as_posix())

    def add_tracked(self, paths: Iterable[str]) -> None:
        """Of the files that git has, take in those that were ignored, unless they are installed code."""
        folders = tuple(self.ignored_folders)
        for path in [path for path in paths if path in self.ignored or path.startswith(folders)]:
            signs = (self._root / folder / sign for folder in Path(path).parents[:-1] for sign in _ENVIRONMENT_SIGNS)
            is_own = _NEVER_ENTERED.isdisjoint(path.split("/")) and not any(map(os.path.exists, signs))
            if is_own and os.path.isfile(self._base + path):
                self.add(path)

    def ignored_sources(self) -> Iterator[str]:
        """The source files that ignore rules passed over, found as they are asked for."""
        yield from (path for path in sorted(self.ignored) if is_source(self._base + path))
        for ignored in sorted(self.ignored_folders):
            for folder, folders, files in os.walk(self._base + ignored):
                is_own = _ENVIRONMENT_SIGNS.isdisjoint([*folders, *files])
                folders[:] = sorted(set(folders) - _NEVER_ENTERED) if is_own else []
                found = (Path(folder, name).as_posix() for name in sorted(files) if is_own)
                yield from (file.removeprefix(self._base) for file in found if is_source(file))

    def add_ignored(self) -> frozenset[str]:
        """Take in the ignored files that nothing else has, and give them."""
        untaken = self.ignored - self.sources.keys() - self.others
        rest = frozenset(path for path in untaken if not os.path.islink(self._base + path))
        for path in rest:
            self._add_file(path, self._base + path)
        return rest

    def _add_folder(self, path: str, real: str, rules: Rules, named: bool) -> list[tuple[str, Rules]]:
        """Walk a folder and return the links in it. One that is `named` is entered even if it is a virtualenv."""
        links = []
        pending = [(path, real, rules, named)]
        while pending:
            path, real, rules, named = pending.pop()
            entries = self._list(path, real)
            if not named and not _ENVIRONMENT_SIGNS.isdisjoint(entries):
                continue
            folder = self._base + path
            if path and ".git" in entries and (outer := find_repository(Path(folder).parent)):
                inner = find_repository(Path(folder))
                if not named and inner and inner != outer and inner.common_dir == outer.common_dir:
                    continue  # Another work tree of the same repository is a second copy of the project.
                self.repositories.add(path)
            self._seen.add(real)
            if ".gitignore" in entries:
                rules = with_rules(rules, folder)
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if name in _NEVER_ENTERED or (name.startswith(_SIDECAR_PREFIXES) and not is_folder):
                    continue
                if rules and is_ignored(rules, folder, name, is_folder):
                    if is_folder:
                        self.ignored_folders.add(f"{path}{name}/")
                    elif entry.is_file():
                        self.ignored.add(path + name)
                elif is_folder:
                    pending.append((f"{path}{name}/", f"{real}{name}/", rules, False))
                elif entry.is_symlink():
                    links.append((path + name, rules))
                elif entry.is_file():
                    self._add_file(path + name, real + name)
        return sorted(links, key=lambda link: link[0])

    def _list(self, path: str, real: str) -> dict[str, os.DirEntry[str]]:
        if real in self._seen:
            return {}
        try:
            with os.scandir(real) as entries:
                return {entry.name: entry for entry in entries}
        except OSError as error:
            self._report(path.rstrip("/") or ".", error)
            return {}

    def _add_file(self, path: str, real: str) -> None:
        if not is_source(self._base + path):
            self.others.add(path)
        elif real not in self._seen:
            self._seen.add(real)
            try:
                with open(real, "rb", buffering=0) as file:
                    self.sources[path] = file.readall()
            except OSError as error:
                self._report(path, error)

    def _report(self, path: str, error: OSError) -> None:
        is_broken_link = isinstance(error, FileNotFoundError) and os.path.islink(self._base + path)
        cause = "it is a link to a file that does not exist" if is_broken_link else error.strerror
        self.problems.append(Problem(Position(path), f"cannot be read: {cause}"))
