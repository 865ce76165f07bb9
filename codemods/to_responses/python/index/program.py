"""The project's source files: searched as bytes, and parsed only when a question reaches them."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, islice

from to_responses.model import Position, Problem, ToResponsesError
from to_responses.project.document import read_document, searchable
from to_responses.project.tree import Project
from to_responses.python.index.memo import Memo, remembered
from to_responses.python.index.module import Module
from to_responses.python.index.search import Index, Mentions, containing, is_word
from to_responses.python.index.subject import Subject
from to_responses.python.index.units import Units
from to_responses.python.source.parsing import Unparsable


class Program:
    """The whole project, or the part of it that can run together with one unit. All parts share what they learn."""

    def __init__(
        self, project: Project, subject: Subject, whole: "Program | None" = None, paths: Iterable[str] = ()
    ) -> None:
        self.project = project
        self.subject = subject
        self.whole: Program = whole or self
        self.problems: dict[str, Problem] = whole.problems if whole else {}
        self.memo: Memo = whole.memo if whole else Memo()
        self.contents: dict[str, bytes] = (
            {path: whole.contents[path] for path in paths}
            if whole
            else {path: searchable(path, data) for path, data in project.sources.items()}
        )
        self._modules: dict[str, Module | None] = whole._modules if whole else {}

    @cached_property
    def _unit_folders(self) -> set[str]:
        units = set(map(self.whole.units.of, self.contents))
        return {"", *(folder for unit in units for folder in accumulate(unit.split("/"), "{}/{}".format))}

    @cached_property
    def _indexes(self) -> dict[str, Index]:
        """One for each unit, so that only the units that are searched are indexed."""
        if self is self.whole:
            return {
                unit: Index({path: self.contents[path] for path in paths}) for unit, paths in self.units.members.items()
            }
        return {unit: self.whole._indexes[unit] for unit in map(self.whole.units.of, self.contents)}

    @cached_property
    def units(self) -> Units:
        return Units(self.contents, self.project.others)

    @remembered
    def _part(self, unit: str) -> "Program":
        paths = self.units.around(unit)
        return Program(self.project, self.subject, self, paths) if len(paths) < len(self.contents) else self

    def around(self, paths: list[str]) -> "Program":
        """The part that has everything that can run with some files."""
        parts = {self._part(self.units.of(path)) for path in paths}
        if len(parts) == 1 or self in parts:
            return self if self in parts else parts.pop()
        return Program(self.project, self.subject, self, sorted({path for part in parts for path in part.contents}))

    def module(self, path: str) -> Module | None:
        """The parsed file, or None if it cannot be parsed."""
        if path not in self.project.sources:
            return None
        self._need([path])
        if path not in self._modules:
            part = self.whole._part(self.whole.units.of(path))
            try:
                self._modules[path] = Module(part, path, read_document(path, self.project.sources[path]))
            except Unparsable as error:
                self._modules[path] = None
                self.problems[path] = Problem(Position(path, line=error.line or 1), error.message)
            except Exception as error:
                self._modules[path] = None
                self.report_fault(Position(path), error)
        return self._modules[path]

    def report_fault(self, where: Position, error: Exception) -> None:
        """Turn a fault of ours into a problem with one file."""
        if os.environ.get("TO_RESPONSES_DEBUG"):
            raise error
        cause = str(error) if isinstance(error, ToResponsesError) else f"internal error: {type(error).__name__}"
        self.problems.setdefault(where.path, Problem(where, cause))

    def is_above(self, path: str) -> bool:
        """Whether a file that is not Python, such as an env file, is in or above one of the part's units."""
        return self is self.whole or self.whole.units.of(path) in self._unit_folders

    @remembered
    def mentioning(self, text: str) -> list[str]:
        """The files that have `text` anywhere."""
        return containing(text, self.contents)

    @remembered
    def naming(self, name: str) -> list[str]:
        """The files that have `name` as a whole word."""
        return sorted(path for index in self._indexes.values() for path in index[name])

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
        self._need(paths)
        return filter(None, map(self.module, paths))

    def _need(self, paths: list[str]) -> None:
        """Charge for files before parsing any, so that a step that would go too far stops at once."""
        for path in paths:
            if path in self.project.sources:
                self.memo.need(path, len(self.whole.contents[path]))

    def unseen(self, paths: list[str], word: str) -> str | None:
        """The first of `paths` that has `word` in code that could not be parsed."""
        self._need(paths)
        for path in paths:
            module = self.module(path)
            if module is None or any(re.search(rf"\b{re.escape(word)}\b", text) for _, text in module.document.hidden):
                return path
        return None
