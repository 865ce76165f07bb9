"""The project's source files: searched as bytes, and parsed only when a question reaches them."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import accumulate, islice

from to_responses.analysis.memo import Memo, remembered
from to_responses.analysis.module import Module
from to_responses.analysis.search import Index, Mentions, containing, is_word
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
        self._index: Index = whole._index if whole else Index(self.contents)
        self._modules: dict[str, Module | None] = whole._modules if whole else {}

    @cached_property
    def _folders(self) -> set[str]:
        leaves = {path.rpartition("/")[0] for path in self.contents}
        return {"", *(folder for leaf in leaves for folder in accumulate(leaf.split("/"), "{}/{}".format))}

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
        return self is self.whole or path.rpartition("/")[0] in self._folders

    @remembered
    def mentioning(self, text: str) -> list[str]:
        """The files that have `text` anywhere."""
        return containing(text, self.contents)

    @remembered
    def naming(self, name: str) -> list[str]:
        """The files that have `name` as a whole word."""
        return [path for path in self._index[name] if path in self.contents]

    @remembered
    def matching(self, text: str, pattern: str) -> list[str]:
        """The files that match `pattern` within a line or so of `text`, for which the pattern has `@`."""
        mentions = Mentions(text, False, self.contents)
        return [path for path in self.mentioning(text) if mentions.match(path, pattern)]

    @remembered
    def using(self, name: str, pattern: str, enough: int | None = None) -> list[str]:
        """Like `matching`, for a whole word. The search may stop once it has found more than `enough`."""
        if not is_word(name):
            return self.naming(name)
        mentions = self.whole._mentions(name)
        return list(
            islice((path for path in self.naming(name) if mentions.match(path, pattern)), enough and enough + 1)
        )

    @remembered
    def _mentions(self, name: str) -> Mentions:
        return Mentions(name, True, self.contents)

    def modules(self, paths: list[str]) -> Iterator[Module]:
        return filter(None, map(self.module, paths))

    def unseen(self, paths: list[str], word: str) -> str | None:
        """The first of `paths` that has `word` in code that could not be parsed."""
        for path in paths:
            module = self.module(path)
            if module is None or any(re.search(rf"\b{re.escape(word)}\b", text) for _, text in module.document.hidden):
                return path
        return None
