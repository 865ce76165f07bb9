"""A source file as one piece of Python code, and the way from edits of that code back to the file's bytes."""

import ast
import codecs
import tokenize
from collections.abc import Sequence
from typing import Protocol

from to_responses.model import Position, ToResponsesError
from to_responses.project.magics import exported_magics
from to_responses.project.notebook import Notebook, notebook_code
from to_responses.project.text import Edit, normalise, splice
from to_responses.python.source.parsing import Unparsable, new_compile_errors, parse


class Document(Protocol):
    """`code` has no BOM, and its lines end in "\\n".

    `hidden` has the line and text of masked Python, and `resets` the lines at which all names are cleared.
    """

    path: str
    code: str
    is_notebook: bool
    hidden: list[tuple[int, str]]
    resets: list[int]

    def tree(self) -> ast.Module:
        """The syntax tree of `code`. Raises Unparsable."""

    def position(self, line: int) -> Position:
        """Where a line of `code` is for the user."""

    def cell_of(self, offset: int) -> int:
        """The number of the cell that holds an offset of `code`, or 0 outside a notebook."""

    def render(self, edits: Sequence[Edit]) -> bytes:
        """The whole file after sorted, non-overlapping edits of `code`, with every other byte as it was."""

    def new_errors(self, data: bytes) -> list[str]:
        """What Python's compiler says of what `render` gave, and did not say before."""


def read_document(path: str, data: bytes) -> Document:
    """Raises Unparsable if the bytes are not text, or not a notebook. Syntax is for `tree` to judge."""
    return Notebook(path, data) if path.endswith(".ipynb") else _Script(path, data)


def searchable(path: str, data: bytes) -> bytes:
    """Bytes in which to look for names without parsing: of a notebook, only its code."""
    return notebook_code(data) if path.endswith(".ipynb") else data


class _Script:
    is_notebook = False

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self._data = data
        self._text, self._encoding = _decode(data)
        self.code = normalise(self._text)
        self.hidden = exported_magics(self.code)
        self.resets: list[int] = []

    def tree(self) -> ast.Module:
        return parse(self.code)

    def position(self, line: int) -> Position:
        return Position(self.path, 0, line)

    def cell_of(self, offset: int) -> int:
        return 0

    def render(self, edits: Sequence[Edit]) -> bytes:
        if not edits:
            return self._data
        if self._text.encode(self._encoding) != self._data:
            raise ToResponsesError(f"{self.path}: saving it as {self._encoding} would change bytes outside the edits")
        return splice(self._text, edits).encode(self._encoding, "backslashreplace")

    def new_errors(self, data: bytes) -> list[str]:
        return new_compile_errors(self.code, _Script(self.path, data).code)


def _decode(data: bytes) -> tuple[str, str]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise Unparsable("saved as UTF-16, which Python cannot run; save it as UTF-8")
    try:
        encoding, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise Unparsable(f"not valid {error.encoding}; save it as UTF-8, or add a coding line", line) from None
    except (SyntaxError, LookupError, UnicodeError) as error:
        raise Unparsable(f"cannot be decoded: {error}") from None
