"""Listing a project's files and reading its sources, each once."""

import os
from collections.abc import Iterable
from pathlib import Path

from to_responses.model import Position, Problem
from to_responses.project.ignoring import Rules, is_ignored, slashed, with_rules

SOURCE_SUFFIXES = (".py", ".ipynb")

_NEVER_ENTERED = frozenset(
    {".git", ".hg", ".svn", ".ipynb_checkpoints", ".tox", ".nox", ".eggs", ".mypy_cache", ".pytest_cache"}
    | {".ruff_cache", "__pycache__", "__pypackages__", "node_modules", "site-packages", "dist-packages"}
)
_ENVIRONMENT_SIGNS = frozenset({"pyvenv.cfg", "conda-meta"})


class Walk:
    """What has been found under `root`, by relative posix path. A link inside the project goes by its target's name."""

    def __init__(self, root: Path) -> None:
        self.sources: dict[str, bytes] = {}
        self.others: set[str] = set()
        self.ignored: set[str] = set()
        """The single files that ignore rules passed over. They are not read until they are added."""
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
        """Take in the files that git has although they are ignored, unless they are installed code."""
        for path in paths:
            signs = (self._root / folder / sign for folder in Path(path).parents[:-1] for sign in _ENVIRONMENT_SIGNS)
            is_own = _NEVER_ENTERED.isdisjoint(path.split("/")) and not any(map(os.path.exists, signs))
            if is_own and os.path.isfile(self._base + path):
                self.add(path)

    def add_ignored(self) -> frozenset[str]:
        """Take in the ignored files that nothing else has, and give them."""
        rest = frozenset(self.ignored - self.sources.keys() - self.others)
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
            self._seen.add(real)
            folder = self._base + path
            if ".gitignore" in entries:
                rules = with_rules(rules, folder)
            for name, entry in entries.items():
                is_folder = entry.is_dir(follow_symlinks=False)
                if name in _NEVER_ENTERED:
                    continue
                if rules and is_ignored(rules, folder, name, is_folder):
                    self.ignored.update([path + name] if entry.is_file(follow_symlinks=False) else [])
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
        if not path.endswith(SOURCE_SUFFIXES):
            self.others.add(path)
        elif real not in self._seen:
            self._seen.add(real)
            try:
                with open(real, "rb", buffering=0) as file:
                    self.sources[path] = file.readall()
            except OSError as error:
                self._report(path, error)

    def _report(self, path: str, error: OSError) -> None:
        self.problems.append(Problem(Position(path), f"cannot be read: {error.strerror}"))
