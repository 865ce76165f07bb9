"""The project's source files: searched as bytes, and parsed only when a question reaches them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property

from to_responses.analysis.memo import Memo, remembered
from to_responses.analysis.module import Module
from to_responses.analysis.search import Search, containing, excerpts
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
    def mentioning(self, text: str) -> list[str]:
        """The files that have `text` anywhere."""
        return containing(text, self.contents)

    @remembered
    def naming(self, name: str) -> list[str]:
        """The files that have `name` as a whole word."""
        return self._search.naming(name, self.contents)

    def matching(self, text: str, pattern: str) -> list[str]:
        """The files that match `pattern` within a line or so of `text`, for which the pattern has `@`."""
        return self._matching(text, pattern, False)

    def using(self, name: str, pattern: str) -> list[str]:
        """Like `matching`, for a whole word."""
        return self._matching(name, pattern, True)

    @remembered
    def _matching(self, text: str, pattern: str, whole_word: bool) -> list[str]:
        if not text.isascii() or not text:
            return self.mentioning(text)
        found = self._excerpts(text, whole_word)
        search = re.compile(pattern.replace("@", re.escape(text)).encode()).search if found else bool
        return [path for path, lines in found if search(lines)]

    @remembered
    def _excerpts(self, text: str, whole_word: bool) -> list[tuple[str, bytes]]:
        paths = self.naming(text) if whole_word else self.mentioning(text)
        return [(path, b"\n".join(excerpts(self.contents[path], text, whole_word))) for path in paths]

    def modules(self, paths: list[str]) -> Iterator[Module]:
        return filter(None, map(self.module, paths))

    def unseen(self, paths: list[str], word: str) -> str | None:
        """The first of `paths` that has `word` in code that could not be parsed."""
        for path in paths:
            module = self.module(path)
            if module is None or any(re.search(rf"\b{re.escape(word)}\b", text) for _, text in module.document.hidden):
                return path
        return None
