"""Items that were lined up under the first one of their bracket stay so when the bracket moves."""

import re
from dataclasses import dataclass, field

from to_responses.python.source.text import STRING_OR_COMMENT

_TOKEN = re.compile(rf"{STRING_OR_COMMENT.pattern}|\n[ \t]*|[()\[\]{{}}]", re.DOTALL)
_ENDS_LINE = re.compile(r"[ \t]*[#\n]")


@dataclass
class _Bracket:
    """Columns count from the start of the statement. `indent` is that of the first item that starts a line."""

    line: int
    column: int
    has_item: bool
    indent: int | None = None
    lines: list[int] = field(default_factory=list)


def realigned(old: list[str], new: list[str]) -> list[str]:
    before = {(each.column, each.indent) for each in _brackets("".join(old))}
    slack = {indent: indent - column for column, indent in before if indent and abs(indent - column) <= 1}
    shifts = [0] * len(new)
    for bracket in _brackets("".join(new)) if slack else ():
        if bracket.indent in slack and (bracket.column, bracket.indent) not in before:
            wanted = bracket.column + shifts[bracket.line] + slack[bracket.indent]
            shift = wanted - bracket.indent - shifts[bracket.lines[0]]
            for line in bracket.lines:
                shifts[line] += shift
    return [_shifted(line, shift) for line, shift in zip(new, shifts, strict=True)]


def _shifted(line: str, shift: int) -> str:
    code = line.lstrip(" ")
    return " " * (len(line) - len(code) + shift) + code if shift and code.strip() and code[0] != "\t" else line


def _brackets(code: str) -> list[_Bracket]:
    """The brackets whose first item is on their own line, outermost first."""
    found: list[_Bracket] = []
    stack: list[_Bracket] = []
    code, line, margin = f"\n{code}", -1, 0
    for match in _TOKEN.finditer(code):
        token = match[0]
        line += token.count("\n")
        if token in "([{":
            column = match.end() - code.rindex("\n", 0, match.end()) - 1 - margin
            stack.append(_Bracket(line, column, not _ENDS_LINE.match(code, match.end())))
            found.append(stack[-1])
        elif token in ")]}":
            del stack[-1:]
        elif token[0] == "\n" and not stack:
            margin = len(token) - 1
        elif token[0] == "\n":
            for bracket in stack:
                bracket.lines.append(line)
            if stack[-1].indent is None and code[match.end() : match.end() + 1] not in "\n)]}":
                stack[-1].indent = len(token) - 1 - margin
    return [each for each in found if each.has_item]
