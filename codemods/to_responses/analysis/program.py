"""The project's source files: searched as bytes, and parsed only when a question reaches them."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from to_responses.analysis.memo import remembered
from to_responses.analysis.module import Module
from to_responses.model import Position, Problem
from to_responses.project.document import read_document, searchable
from to_responses.project.tree import Project
from to_responses.syntax.parsing import Unparsable

_TEST_PATH = re.compile(r"(^|/)(tests?|testing|__tests__|\w+_tests?)/|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$")


def is_test(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


class Program:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.problems: dict[str, Problem] = {}
        self.answers: dict[Any, Any] = {}
        self.depth = 0
        self._modules: dict[str, Module | None] = {}

    @cached_property
    def contents(self) -> dict[str, bytes]:
        return {path: searchable(path, data) for path, data in self.project.sources.items()}

    def module(self, path: str) -> Module | None:
        """The parsed file, or None if it cannot be parsed."""
        if path not in self._modules and path in self.project.sources:
            try:
                self._modules[path] = Module(self, path, read_document(path, self.project.sources[path]))
            except Unparsable as error:
                self._modules[path] = None
                self.problems[path] = Problem(Position(path, line=error.line or 1), error.message)
        return self._modules.get(path)

    @remembered
    def mentioning(self, word: str) -> list[str]:
        """The files in which `word` may appear."""
        # A name outside ASCII has other bytes in other encodings, so look for its longest ASCII run.
        needle = max(re.findall(rb"[\0-\x7f]*", word.encode()), key=len)
        return [path for path, data in self.contents.items() if needle in data]

    @remembered
    def matching(self, word: str, pattern: str) -> list[str]:
        """Those files with `word` that match `pattern`, in which `@` stands for the word."""
        if not word.isascii():
            return self.mentioning(word)
        search = re.compile(pattern.replace("@", re.escape(word)).encode()).search
        return [path for path in self.mentioning(word) if search(self.contents[path])]

    def modules(self, paths: list[str]) -> Iterator[Module]:
        return filter(None, map(self.module, paths))

    def unseen(self, paths: list[str], word: str) -> str | None:
        """The first of `paths` that has `word` in code that could not be parsed."""
        for path in paths:
            module = self.module(path)
            if module is None or any(re.search(rf"\b{re.escape(word)}\b", text) for _, text in module.document.hidden):
                return path
        return None
