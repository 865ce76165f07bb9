"""Where nodes, comments and brackets lie in a file's text."""

import ast
import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

STRING_OR_COMMENT = re.compile(
    r'''"""(?:[^"\\]+|\\.|"(?!""))*+"""|\'\'\'(?:[^'\\]+|\\.|'(?!\'\'))*+\'\'\''''
    r"""|"(?:[^"\\\n]+|\\.)*+"|'(?:[^'\\\n]+|\\.)*+'|\#[^\n]*""",
    re.DOTALL,
)
_TRIVIA = re.compile(r"(?:[\s\\]+|#[^\n]*)*+")
_FIRST_BLOCK = re.compile(r"(?m)^(?:async |def |class |if |for |while |with |try)[^\n]*:\n+([ \t]+)\S")
_INDENT = re.compile(r"[ \t\f]*")


class Span(NamedTuple):
    """Character offsets into the text."""

    start: int
    end: int


class Text:
    """Source code with "\\n" line ends."""

    def __init__(self, code: str) -> None:
        self.code = code

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.code.split("\n")), initial=0))

    @cached_property
    def _tokens(self) -> list[Span]:
        return [Span(*match.span()) for match in STRING_OR_COMMENT.finditer(self.code)]

    @cached_property
    def quote(self) -> str:
        """The quote that most one-line strings use."""
        first = [self.code[start] for start, _ in self._tokens if not self.code.startswith(('"""', "'''"), start)]
        return "'" if first.count("'") > first.count('"') else '"'

    def quote_at(self, offset: int) -> str:
        """The quote for a new string: that of the others on its line if they agree, or else the file's."""
        line = (bisect_left(self._tokens, (each,)) for each in (self.line_start(offset), self.line_end(offset)))
        tokens = (self[each] for each in self._tokens[slice(*line)])
        # A string that holds a quote had no choice of its own.
        used = {each[0] for each in tokens if each[0] != "#" and each.count('"') + each.count("'") == 2}
        return used.pop() if len(used) == 1 else self.quote

    @cached_property
    def indent_unit(self) -> str:
        """One step of indentation."""
        first = _FIRST_BLOCK.search(self.code)
        return first[1] if first else "    "

    def __getitem__(self, span: Span) -> str:
        return self.code[span.start : span.end]

    def offset(self, line: int, column: int) -> int:
        """The offset of a position from `ast`, whose columns count UTF-8 bytes."""
        start = self._starts[line - 1]
        head = self.code[start : start + column]
        return start + (column if head.isascii() else len(head.encode()[:column].decode()))

    def span(self, node: ast.AST) -> Span:
        placed: Any = node
        return Span(
            self.offset(placed.lineno, placed.col_offset), self.offset(placed.end_lineno, placed.end_col_offset)
        )

    def of(self, node: ast.AST) -> str:
        return self[self.span(node)]

    def line_of(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def line_start(self, offset: int) -> int:
        return self._starts[self.line_of(offset) - 1]

    def line_end(self, offset: int) -> int:
        """The offset of the line's newline, or the end of the text."""
        return self._starts[self.line_of(offset)] - 1

    def next_line(self, offset: int) -> int:
        return min(self.line_end(offset) + 1, len(self.code))

    def indent(self, offset: int) -> str:
        match = _INDENT.match(self.code, self.line_start(offset))
        return match.group().lstrip("\f") if match else ""

    def starts_line(self, offset: int) -> bool:
        return not self.code[self.line_start(offset) : offset].strip()

    def ends_line(self, offset: int) -> bool:
        """Whether only space or a comment follows."""
        return self.code[offset : self.line_end(offset)].lstrip()[:1] in ("", "#")

    def skip(self, offset: int) -> int:
        """The next offset that is not space or a comment."""
        match = _TRIVIA.match(self.code, offset)
        return match.end() if match else offset

    def comments(self, within: Span) -> list[Span]:
        if "#" not in self[within]:
            return []
        tokens = self._tokens[bisect_left(self._tokens, (within.start,)) : bisect_left(self._tokens, (within.end,))]
        return [token for token in tokens if self.code[token.start] == "#"]

    def quotes_around(self, offset: int) -> str:
        """The quote of the string that holds `offset`, such as an f-string; empty outside strings."""
        index = bisect_left(self._tokens, (offset,)) - 1
        if index < 0 or offset >= self._tokens[index].end or self.code[self._tokens[index].start] == "#":
            return ""
        return self.code[self._tokens[index].start]
