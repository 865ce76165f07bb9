"""A set of files that can run together. They are searched by their facts, and parsed only when a question needs it."""

import gc
import os
import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property

from to_responses.model import Position, Problem, ToResponsesError
from to_responses.project.document import Document, read_document
from to_responses.project.paths import folders_above
from to_responses.project.tree import Project
from to_responses.python import limits
from to_responses.python.index.facts import Column, Facts
from to_responses.python.index.files import Files
from to_responses.python.index.graph import Graph
from to_responses.python.index.imports import Imports
from to_responses.python.index.memo import Memo, remembered
from to_responses.python.index.module import Module
from to_responses.python.index.subject import Subject
from to_responses.python.source.parsing import Unparsable


class Program:
    """The whole project, or a part of it. All parts share what they learn.

    A module's own `program` is the part that can run with it, so a search from there meets no unrelated code.
    """

    def __init__(self, project: Project, subject: Subject, whole: "Program | None" = None) -> None:
        self.project = project
        self.subject = subject
        self.whole: Program = whole or self
        self.files: Files = whole.files if whole else Files(project)
        self.imports: Imports = whole.imports if whole else Imports(self.files, subject.package)
        self.graph: Graph = whole.graph if whole else Graph(self.files, self.imports)
        self.memo: Memo = whole.memo if whole else Memo()
        self.problems: dict[str, Problem] = whole.problems if whole else {}
        self.paths: frozenset[str] = whole.paths if whole else frozenset(self.files.contents)
        self._modules: dict[str, Module | None] = whole._modules if whole else {}
        self._parts: dict[frozenset[str], Program] = whole._parts if whole else {self.paths: self}

    def part(self, paths: frozenset[str]) -> "Program":
        if paths not in self._parts:
            self._parts[paths] = Program(self.project, self.subject, self.whole)
            self._parts[paths].paths = paths
        return self._parts[paths]

    def around(self, path: str) -> "Program":
        """The part that can run with a file."""
        return self.part(self.graph.together(path))

    @cached_property
    def contents(self) -> dict[str, bytes]:
        return {path: self.files.contents[path] for path in sorted(self.paths)}

    @cached_property
    def size(self) -> int:
        return sum(len(self.files.contents[path]) for path in self.paths)

    def facts(self, path: str) -> Facts:
        return self.files.facts[path]

    def is_test(self, path: str) -> bool:
        return path in self.files.contents and self.graph.is_test(path)

    @cached_property
    def has_tests(self) -> bool:
        return any(map(self.is_test, self.paths))

    def module(self, path: str) -> Module | None:
        """The parsed file, or None if it cannot be parsed."""
        if path not in self.project.sources:
            return None
        if path not in self._modules:
            try:
                self._modules[path] = Module(self.whole, path, read_document(path, self.project.sources[path]))
            except Unparsable as error:
                self._modules[path] = None
                self.problems[path] = Problem(Position(path, line=error.line or 1), error.message)
            except Exception as error:
                self._modules[path] = None
                self.report_fault(Position(path), error)
        return self._modules[path]

    def document(self, path: str) -> Document:
        """A file's text, without parsing it if it is a script. Raises Unparsable."""
        module = self._modules.get(path)
        return module.document if module else read_document(path, self.project.sources[path])

    def parsed(self) -> set[str]:
        """The files of the whole project that some question has needed so far."""
        return set(self._modules)

    def forget_trees(self, beyond: int) -> None:
        """Free the syntax trees, and all that was learnt from them, if there are more than so many."""
        if len(self._modules) > beyond:
            self._modules.clear()
            self.memo.clear()
            gc.collect()
            gc.freeze()  # What is left is kept to the end, so the next collection need not look at it.

    def modules(self, paths: Iterable[str]) -> Iterator[Module]:
        return filter(None, map(self.module, paths))

    def unseen(self, paths: Iterable[str], word: str) -> str | None:
        """The first of `paths` that has `word` in code that could not be parsed."""
        for path in paths:
            module = self.module(path)
            if module is None or any(re.search(rf"\b{re.escape(word)}\b", text) for _, text in module.document.hidden):
                return path
        return None

    def report_fault(self, where: Position, error: Exception) -> None:
        """Turn a fault of ours into a problem with one file."""
        if os.environ.get("TO_RESPONSES_DEBUG"):
            raise error
        cause = str(error) if isinstance(error, ToResponsesError) else f"internal error: {type(error).__name__}"
        self.problems.setdefault(where.path, Problem(where, cause))

    @cached_property
    def _folders(self) -> set[str]:
        return {folder for path in self.paths for folder in folders_above(path)}

    def is_above(self, path: str) -> bool:
        """Whether a file that is not Python, such as an env file, is in a sub-project at or above some of the part."""
        return self.files.subproject(path) in self._folders

    @remembered
    def having(self, column: Column, word: str, enough: int | None = None) -> list[str]:
        """The files with a word in one column of their facts. The search stops once they are too much for `enough`."""
        found = (path for path in self.with_word(word) if self.files.facts[path].has(column, word))
        paths: list[str] = []
        for path in found:
            paths.append(path)
            if enough is not None and self.is_too_much(paths, enough):
                break
        return paths

    def is_too_much(self, paths: Collection[str], most: int) -> bool:
        """Whether one search would have to parse more files than `most`, or several that are very large."""
        size = sum(len(self.files.contents[path]) for path in paths)
        return len(paths) > most or (len(paths) > 2 and size > limits.SEARCH_BYTES)

    def sweep(self, paths: Iterable[str]) -> list[str] | None:
        """All of `paths`; or None, without drawing the rest, once they are too much to parse."""
        found, size = [], 0
        for path in paths:
            found.append(path)
            if (size := size + len(self.files.contents[path])) > limits.SWEEP_BYTES:
                return None
        return found

    @remembered
    def with_word(self, word: str) -> list[str]:
        """The files that may have a word, if only in a comment."""
        return self.files.with_word(word, self.paths)

    @remembered
    def naming(self, word: str) -> list[str]:
        """The files with a word in their code, or in a string that may be a name."""
        return sorted({*self.having("names", word), *self.having("strings", word)})

    @remembered
    def mentioning(self, text: str) -> list[str]:
        """The files that have `text` anywhere, comments included."""
        return self.files.with_text(text, self.contents)
