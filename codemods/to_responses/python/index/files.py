"""The project's source files: the facts of each, and which files have a word."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cache, cached_property

from to_responses.project.document import searchable
from to_responses.project.paths import folders_above
from to_responses.project.tree import Project
from to_responses.python.index.clues import has_word
from to_responses.python.index.facts import Facts

_ONLY_WORDS = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "Pipfile", "requirements.txt", ".gitignore")
_WORTH_INDEXING = 30
_SEARCHES_PER_INDEX = 15
"""Indexing a file takes about as long as this many searches of its bytes."""


class Files:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.contents = {path: searchable(path, data) for path, data in project.sources.items()}
        self.facts = {path: Facts(data) for path, data in self.contents.items()}
        self._by_word: dict[bytes, list[str]] = defaultdict(list)
        self._indexed: set[str] = set()
        self._indexed_parts: set[frozenset[str]] = set()
        self._searched = 0
        self._installable: dict[str, bool] = {}
        self.subproject = cache(self._subproject)

    def with_text(self, text: str, among: Collection[str]) -> list[str]:
        """The files that have `text` anywhere. Outside ASCII, encodings differ, so its longest ASCII run will do."""
        needle = text.encode(errors="surrogateescape")
        needle = needle if needle.isascii() else max(re.findall(rb"[\0-\x7f]*", needle), key=len)
        return [path for path in among if needle in self.contents[path]]

    def with_word(self, word: str, among: frozenset[str]) -> list[str]:
        """The files that may have a word, if only in a comment."""
        if len(among) < _WORTH_INDEXING or not word.isascii():
            return sorted(self.with_text(word, among))
        if among not in self._indexed_parts:
            self._searched += len(among)
            if self._searched < _SEARCHES_PER_INDEX * len(among):
                return sorted(path for path in among if has_word(self.contents[path], word.encode()))
            self._index(among)
        return sorted(among.intersection(self._by_word.get(word.encode(), ())))

    def _index(self, part: frozenset[str]) -> None:
        self._indexed_parts.add(part)
        for path in part - self._indexed:
            self._indexed.add(path)
            for each in set(self.contents[path].translate(_ONLY_WORDS).split()):
                self._by_word[each].append(path)

    @cached_property
    def _below(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.contents:
            for folder in folders_above(path):
                found[folder].append(path)
        return found

    def under(self, folder: str) -> list[str]:
        return self._below.get(folder, [])

    def is_package(self, folder: str) -> bool:
        return (f"{folder}/__init__.py" if folder else "__init__.py") in self.contents

    def packages_above(self, path: str) -> list[str]:
        """The unbroken line of packages that a file is in, nearest first."""
        above = folders_above(path)
        return above[: next((index for index, each in enumerate(above) if not self.is_package(each)), len(above))]

    def import_root(self, path: str) -> str:
        """The folder that must be on `sys.path` for a file to be imported by its full name."""
        return posixpath.dirname((self.packages_above(path) or [path])[-1])

    @cached_property
    def _subprojects(self) -> set[str]:
        manifests = (path for path in (*self.contents, *self.project.others) if path.endswith(_MANIFESTS))
        folders = {folder for folder, name in map(posixpath.split, manifests) if name in _MANIFESTS}
        return {"", *(folder for folder in folders if not self.is_package(folder))}

    def _subproject(self, path: str) -> str:
        """The nearest folder with a package file, a requirements file or an ignore file of its own."""
        return next(folder for folder in folders_above(path) if folder in self._subprojects)

    def is_installable(self, folder: str) -> bool:
        """Whether a folder, or one above it, builds a distribution."""
        if folder not in self._installable:
            builds = self._builds(folder)
            inherits = builds is None and bool(folder) and self.is_installable(posixpath.dirname(folder))
            self._installable[folder] = bool(builds) or inherits
        return self._installable[folder]

    def _builds(self, folder: str) -> bool | None:
        if posixpath.join(folder, "setup.py") in self.contents:
            return True
        if (name := posixpath.join(folder, "pyproject.toml")) in self._others:
            text = self.project.read(name)
            if re.search(rb"\[(build-system|tool\.setuptools)", text):
                return not re.search(rb"(?m)^package(-mode)? *= *false", text)
        return None

    @cached_property
    def _others(self) -> set[str]:
        return set(self.project.others)
