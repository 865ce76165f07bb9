"""The project's source files: searched as bytes, and parsed only when a question reaches them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from to_responses.analysis.memo import Memo, remembered
from to_responses.analysis.module import Module
from to_responses.analysis.search import Search, excerpts
from to_responses.analysis.units import Units
from to_responses.model import Position, Problem
from to_responses.project.document import read_document, searchable
from to_responses.project.tree import Project
from to_responses.syntax.parsing import Unparsable

_TEST_PATH = re.compile(r"(^|/)(tests?|testing|__tests__|\w+_tests?)/|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$")


@cache
def is_test(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


class Program:
    """The whole project, or the part of it that can run together with one unit. All parts share what they learn."""

    def __init__(self, project: Project, whole: "Program | None" = None, paths: Iterable[str] = ()) -> None:
        self.project = project
        self.whole: Program = whole or self
        self.problems: dict[str, Problem] = whole.problems if whole else {}
        self.memo: Memo = whole.memo if whole else Memo()
        self.contents: dict[str, bytes] = (
            {path: whole.contents[path] for path in paths}
            if whole
            else {path: searchable(path, data) for path, data in project.sources.items()}
        )
        self._search: Search = whole._search if whole else Search(self.contents)
        self._modules: dict[str, Module | None] = whole._modules if whole else {}

    @cached_property
    def _units(self) -> Units:
        return Units(self.contents, self.project.others)

    @remembered
    def _part(self, unit: str) -> "Program":
        return Program(self.project, self, self._units.around(unit)) if unit else self

    def module(self, path: str) -> Module | None:
        """The parsed file, or None if it cannot be parsed."""
        if path not in self.project.sources:
            return None
        self.memo.need(path, len(self.whole.contents[path]))
        if path not in self._modules:
            part = self.whole._part(self.whole._units.of(path))
            try:
                self._modules[path] = Module(part, path, read_document(path, self.project.sources[path]))
            except Unparsable as error:
                self._modules[path] = None
                self.problems[path] = Problem(Position(path, line=error.line or 1), error.message)
        return self._modules[path]

    def is_above(self, path: str) -> bool:
        """Whether a file that is not Python, such as an env file, is in a folder with some of the part's sources."""
        return self is self.whole or any(each.startswith(path.rpartition("/")[0]) for each in self.contents)

    @remembered
    def mentioning(self, word: str) -> list[str]:
        """The files in which `word` may appear."""
        return self._search.files_with(word, self.contents)

    @remembered
    def matching(self, word: str, pattern: str) -> list[str]:
        """The files that match `pattern` within a line or so of `word`. In the pattern, `@` stands for the word."""
        if not word.isascii():
            return self.mentioning(word)
        search = re.compile(pattern.replace("@", re.escape(word)).encode()).search
        return [path for path, text in self._excerpts(word) if search(text)]

    @remembered
    def _excerpts(self, word: str) -> list[tuple[str, bytes]]:
        return [(path, excerpts(self.contents[path], word)) for path in self.mentioning(word)]

    def modules(self, paths: list[str]) -> Iterator[Module]:
        return filter(None, map(self.module, paths))

    def unseen(self, paths: list[str], word: str) -> str | None:
        """The first of `paths` that has `word` in code that could not be parsed."""
        for path in paths:
            module = self.module(path)
            if module is None or any(re.search(rf"\b{re.escape(word)}\b", text) for _, text in module.document.hidden):
                return path
        return None
