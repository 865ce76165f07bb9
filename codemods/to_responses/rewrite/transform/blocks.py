"""A block as a flat list of statements, comment lines and blank lines, which is easy to cut and join."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

import libcst as cst

Line = cst.BaseStatement | cst.EmptyLine


def lines_of(statements: Iterable[Any], footer: Iterable[cst.EmptyLine] = ()) -> list[Line]:
    lines = (line for each in statements for line in (*each.leading_lines, each.with_changes(leading_lines=())))
    return [*lines, *footer]


def assembled(lines: Iterable[Any]) -> tuple[list[cst.BaseStatement], list[cst.EmptyLine]]:
    """The statements, each with the lines above it, and the lines that are left below the last."""
    statements, pending = [], []
    for line in lines:
        if isinstance(line, cst.EmptyLine):
            pending.append(line)
        else:
            statements.append(line.with_changes(leading_lines=pending))
            pending = []
    return statements, pending


def comment(text: str) -> cst.EmptyLine:
    return cst.EmptyLine(comment=cst.Comment(text))


def blanks(lines: Iterable[Line]) -> int:
    """How many blank lines come first."""
    return len(list(takewhile(_is_blank, lines)))


def _is_blank(line: Line) -> bool:
    return isinstance(line, cst.EmptyLine) and not line.comment and "\f" not in line.whitespace.value


def extend(lines: list[Line], more: Sequence[Line]) -> None:
    """Add lines. Where two runs of blank lines meet, the longer one stays."""
    lines += more[min(blanks(reversed(lines)), blanks(more)) :]


def unwrapped(statement: Any, body: bool) -> list[Line]:
    """The lines of a statement's body, or else of its `elif` or `else` branch."""
    branch = statement if body else statement.orelse
    if not body and isinstance(branch, cst.If):
        return lines_of([branch])
    above = [line for line in branch.leading_lines if line.comment]
    if isinstance(block := branch.body, cst.SimpleStatementSuite):
        return [*above, cst.SimpleStatementLine(block.body, trailing_whitespace=block.trailing_whitespace)]
    lines = lines_of(block.body, block.footer)
    return [*above, *lines[blanks(lines) :]]
