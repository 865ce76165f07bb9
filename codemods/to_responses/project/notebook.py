"""A notebook as one module: its code cells in order, with magics masked."""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from to_responses.model import Position, ToResponsesError
from to_responses.project.magics import RESET, Masked, mask_cell
from to_responses.project.notebook_json import read_cells, replace_cells
from to_responses.project.text import Edit, normalise, splice
from to_responses.python.source.parsing import Unparsable, new_compile_errors


def notebook_code(data: bytes) -> bytes:
    """The source of the code cells, or each string of a notebook that cannot be read on a line of its own."""
    try:
        return "\n".join(read_cells(data).values()).encode(errors="replace")
    except Unparsable:
        return data.replace(b"\\n", b"").replace(b'"', b"\n")


@dataclass(frozen=True)
class _Cell:
    """`text` is `source` with "\\n" at the end of every line. It starts at `offset` and `line` of the module."""

    number: int
    offset: int
    line: int
    source: str
    text: str
    masked: Masked


class Notebook:
    """A blank line that is not in the file follows each cell, so a cell's end and the next one's start differ."""

    is_notebook = True

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.hidden: list[tuple[int, str]] = []
        self.resets: list[int] = []
        self._data = data
        self._cells: list[_Cell] = []
        offset, line = 0, 1
        for number, source in read_cells(data).items():
            if not source.strip():
                continue
            text = _as_text(source)
            masked = mask_cell(text, line)
            self._cells.append(_Cell(number, offset, line, source, text, masked))
            self.hidden += [(line + text.count("\n", 0, start), text[start:end]) for start, end in masked.hidden]
            self.resets += [line + text.count("\n", 0, each.start()) for each in RESET.finditer(text)]
            offset += len(text) + 1
            line += text.count("\n") + 1
        self.code = "".join(cell.masked.code + "\n" for cell in self._cells)

    def tree(self) -> ast.Module:
        return ast.Module([statement for cell in self._cells for statement in cell.masked.statements], [])

    def position(self, line: int) -> Position:
        if not self._cells:
            return Position(self.path)
        cell = self._cells[bisect_right(self._cells, line, lo=1, key=lambda cell: cell.line) - 1]
        return Position(self.path, cell.number, min(line - cell.line + 1, cell.text.count("\n")))

    def cell_of(self, offset: int) -> int:
        return self._cells[self._index(offset)].number if self._cells else 0

    def render(self, edits: Sequence[Edit]) -> bytes:
        by_cell: dict[int, list[Edit]] = defaultdict(list)
        for edit in edits:
            index, local = self._localise(edit)
            by_cell[index].append(local)
        sources = {self._cells[index].number: _edited(self._cells[index], found) for index, found in by_cell.items()}
        return replace_cells(self._data, sources) if sources else self._data

    def new_errors(self, data: bytes) -> list[str]:
        """Each cell is compiled alone, as it is run."""
        sources, found = read_cells(data), []
        for cell in (each for each in self._cells if sources[each.number] != each.source):
            masked = mask_cell(_as_text(sources[cell.number]))
            is_lost = len(masked.hidden) > len(cell.masked.hidden)
            found += ["a cell no longer parses"] if is_lost else new_compile_errors(cell.masked.code, masked.code)
        return found

    def _index(self, offset: int) -> int:
        return bisect_right(self._cells, offset, lo=1, key=lambda cell: cell.offset) - 1

    def _localise(self, edit: Edit) -> tuple[int, Edit]:
        """The index of the cell that takes the edit, and the edit in terms of that cell's unmasked text."""
        index = self._index(edit[0])
        cell = self._cells[index]
        start, end, new = edit[0] - cell.offset, edit[1] - cell.offset, edit[2]
        if end > len(cell.text) + 1:
            raise self._refusal(cell, "reach into the next cell")
        if start == end and cell.masked.opening is None:
            return self._first_opening(index, new)
        start, end = min(start, len(cell.text)), min(end, len(cell.text))
        if start == end < (cell.masked.opening or 0):
            return self._first_opening(index, new)
        if "\n" in new and any(first < start <= last for first, last in cell.masked.timed):
            raise self._refusal(cell, "split the line of a %time magic")
        return index, (start, end, self._unmasked(cell, start, end, new))

    def _first_opening(self, index: int, new: str) -> tuple[int, Edit]:
        """Insert at the next place that takes Python: not above `%%time`, and not in a `%%bash` cell."""
        for later, cell in enumerate(self._cells[index:], index):
            if cell.masked.opening is not None:
                return later, (cell.masked.opening, cell.masked.opening, new)
        raise self._refusal(self._cells[index], "put Python in a cell that takes none")

    def _unmasked(self, cell: _Cell, start: int, end: int, new: str) -> str:
        """Put back the magics whose masks an edit carries along, as when it indents a block."""
        done = ""
        for first, last in cell.masked.masks:
            if first < end and start < last:
                before, mask, new = new.partition(cell.masked.code[first:last])
                if not mask or first < start or end < last:
                    raise self._refusal(cell, "change a magic")
                done += before + cell.text[first:last]
        return done + new

    def _refusal(self, cell: _Cell, harm: str) -> ToResponsesError:
        return ToResponsesError(f"{self.path}: an edit of cell {cell.number} would {harm}")


def _as_text(source: str) -> str:
    return normalise(source).removesuffix("\n") + "\n"


def _edited(cell: _Cell, edits: list[Edit]) -> str:
    if cell.source.endswith(("\n", "\r")):
        return splice(cell.source, edits)
    ending = "\r\n" if "\r\n" in cell.source else "\n"
    return splice(cell.source + ending, edits).removesuffix("\n").removesuffix("\r")
