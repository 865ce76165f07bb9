"""Syntax that the running Python refuses, read with LibCST.

LibCST says where each newer construct is. It is overwritten with older syntax of the same size in bytes, so that `ast`
gives true positions for everything else. A newer expression becomes an empty list display, and a node built for it
takes that list's place in the tree. Type parameters are left out, and a `type` statement becomes an assignment.
"""

import ast
import re
import sys
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

import libcst as cst
from libcst.metadata import CodePosition, MetadataWrapper, PositionProvider

from to_responses.python.source.parsing import MAX_BRACKETS, MAX_CHAIN, TOO_DEEP, Unparsable

_Span = tuple[int, int]
_Place = tuple[int, int, int | None, int | None]
_Expression = TypeVar("_Expression", bound=ast.expr)
_Content = cst.BaseFormattedStringContent | cst.BaseTemplatedStringContent
_Field = cst.FormattedStringExpression | cst.TemplatedStringExpression
_Interpolated = cst.FormattedString | cst.TemplatedString

_TOKEN = re.compile(
    r"""(?xsm) \#[^\n]* | \\\n
    | (?P<prefix>\b[rR]?[fFtT][rR]?)?
      (?: (?P<long>'''|\"\"\") (?:\\.|[^\\])*? (?P=long) | (?P<short>['"]) (?:\\.|[^\\\n])*? (?P=short) )
    | ^(?P<branch>[ \t]*(?:el)?if)\b
    | (?P<mark> \b(?:not|and|or|if|for|lambda|await)\b | [-+*/%@&|^~.<>,\n()\[\]{}] )"""
)


def parse_newer(code: str) -> ast.Module:
    """Raises SyntaxError for code that no Python 3 takes."""
    _check_depth(code)
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 8 * MAX_CHAIN)  # LibCST recurses along a chain.
    try:
        masker = _Masker(code, cst.parse_module(_TOKEN.sub(_as_f_string, code)))
    except cst.ParserSyntaxError as error:
        raise SyntaxError("invalid syntax", ("", error.raw_line, 0, "")) from None
    except (cst.CSTValidationError, cst.CSTLogicError):
        raise SyntaxError("invalid syntax") from None
    except KeyError:  # What LibCST makes of a RecursionError, which early Python 3.12 raises whatever the limit.
        raise Unparsable(TOO_DEEP) from None
    finally:
        sys.setrecursionlimit(limit)
    return masker.tree()


def _as_f_string(token: re.Match[str]) -> str:
    """LibCST refuses t-strings that stand side by side, and takes f-strings."""
    prefix = token["prefix"] or ""
    return prefix.lower().replace("t", "f") + token[0][len(prefix) :]


def _check_depth(code: str) -> None:
    """LibCST's parser has no limits of its own: it overflows the stack, which ends the process."""
    chains = [0]
    branches: Counter[int] = Counter()
    for mark in _marks(code):
        if mark in "([{":
            chains[-1] += 1
            chains.append(chains[-1])
        elif mark in ")]}":
            del chains[max(len(chains) - 1, 1) :]
        elif mark == "," or (mark == "\n" and len(chains) == 1):
            chains[-1] = chains[-2] if len(chains) > 1 else 0
        elif mark.endswith("elif"):
            branches[len(mark) - 2] += 1
            chains[-1] = branches[len(mark) - 2]
        elif mark != "\n":
            branches[len(mark)] *= not mark.endswith("if")
            chains[-1] += 1
        if len(chains) > MAX_BRACKETS + 1 or chains[-1] > MAX_CHAIN:
            raise Unparsable(TOO_DEEP)


def _marks(code: str) -> Iterator[str]:
    """The brackets, operators and separators of the code, with those in f-strings."""
    for token in _TOKEN.finditer(code):
        if mark := token["mark"] or token["branch"]:
            yield mark
        elif token["prefix"]:
            yield from _marks(token[0][token[0].find("{") : token[0].rfind("}") + 1])


class _Masker:
    """Spans are offsets into the UTF-8 bytes of the code, as `ast` counts its columns."""

    def __init__(self, code: str, module: cst.Module) -> None:
        self._source = code.encode()
        self._masked = bytearray(self._source)
        self._starts = _line_starts(self._source)
        self._ranges = MetadataWrapper(module, unsafe_skip_copy=True).resolve(PositionProvider)
        self._grafts: dict[_Place, ast.expr] = {}
        self._aliases: set[tuple[int, int]] = set()

        # LibCST's positions are those of the code as it prints it, which may lack some whitespace. So a position is
        # carried over by counting the visible bytes before it.
        printed = module.code.encode()
        self._printed_lines = module.code.split("\n")
        self._printed_starts = _line_starts(printed)
        self._printed_visible = [match.start() for match in re.finditer(rb"[^\s\\]", printed)]
        self._visible = [match.start() for match in re.finditer(rb"[^\s\\]", self._source)]
        if len(self._visible) != len(self._printed_visible):
            raise SyntaxError("invalid syntax")

    def tree(self) -> ast.Module:
        nodes = list(self._ranges)  # A node comes after its children.
        pieces = {
            piece for node in nodes if isinstance(node, cst.ConcatenatedString) for piece in (node.left, node.right)
        }
        for node in nodes:
            if node not in pieces:
                self._mask(node)
        tree = ast.parse(self._masked.decode())
        pending: list[ast.AST] = [tree]
        for parent in pending:
            self._restore(parent)
            pending += ast.iter_child_nodes(parent)
        return tree

    def _mask(self, node: cst.CSTNode) -> None:
        match node:
            case cst.FormattedString() | cst.TemplatedString() | cst.ConcatenatedString():
                self._mask_string(node)
            case cst.FunctionDef(type_parameters=cst.TypeParameters() as parameters):
                self._mask_parameters(parameters, has_brackets=True)
            case cst.ClassDef(type_parameters=cst.TypeParameters() as parameters):
                self._mask_parameters(parameters, has_brackets=isinstance(node.lpar, cst.LeftParen))
            case cst.TypeAlias():
                start = self._span(node)[0]
                self._masked[start : start + 4] = b"_=  "
                self._aliases.add(self._point(start))
                if node.type_parameters:
                    self._blank(self._span(node.type_parameters), b"[0", b"]")
            case (
                cst.ExceptHandler(type=cst.Tuple(lpar=()) as kinds)
                | cst.ExceptStarHandler(type=cst.Tuple(lpar=()) as kinds)
            ):
                self._graft(self._span(kinds), self._expression(kinds))
            case cst.LazyImport() | cst.LazyImportFrom():
                start, end = self._span(node)
                self._masked[start:end] = re.sub(rb"^lazy([ \t]+)(\w+)", rb"\2\1    ", self._masked[start:end])
            case cst.BaseSimpleComp(elt=cst.StarredElement(value=value) as starred):
                self._mask_unpacking(self._source.index(b"*", self._span(starred)[0]), value)
            case cst.StarredDictComp():
                self._mask_unpacking(self._source.index(b"**", self._span(node.lbrace)[0]), node.value)
            case cst.MatchValue(value=cst.UnaryOperation(operator=cst.Plus()) as number):
                self._masked[self._span(number)[0]] = ord(" ")

    def _mask_parameters(self, parameters: cst.TypeParameters, has_brackets: bool) -> None:
        """Open the round bracket where the square one was, since the parameters may take several lines."""
        start, end = self._span(parameters)
        if has_brackets:
            self._blank((start, self._source.index(b"(", end) + 1), b"(", b"")
        else:
            self._blank((start, end), b"(", b")")

    def _mask_unpacking(self, start: int, value: cst.BaseExpression) -> None:
        self._graft((start, self._bracketed_span(value)[1]), ast.Starred(self._expression(value), ast.Load()))

    def _mask_string(self, string: cst.BaseString) -> None:
        pieces: list[cst.BaseString] = []
        rest = string
        while isinstance(rest, cst.ConcatenatedString):
            pieces.append(rest.left)
            rest = rest.right
        pieces.append(rest)
        if any(isinstance(piece, _Interpolated) for piece in pieces):
            values = [value for piece in pieces for value in self._piece(piece)]
            self._graft(self._span(string), ast.JoinedStr(_merged(values)))

    def _piece(self, piece: cst.BaseString) -> Iterator[ast.expr]:
        if isinstance(piece, _Interpolated):
            yield from self._contents(piece.parts, piece)
        else:
            yield self._expression(piece)

    def _contents(self, parts: Sequence[_Content], string: _Interpolated) -> Iterator[ast.expr]:
        for part in parts:
            if isinstance(part, _Field):
                yield from self._field(part, string)
            elif isinstance(part, cst.FormattedStringText | cst.TemplatedStringText):
                # The added space keeps a final quote or backslash away from the closing quote.
                literal = f"{'r' if 'r' in string.prefix else ''}{string.quote}{part.value} {string.quote}"
                text = ast.literal_eval(re.sub(r"(\\N\{.*?\})|([{}])\2", r"\1\2", literal))
                yield self._placed(ast.Constant(text[:-1]), self._span(string))

    def _field(self, field: _Field, string: _Interpolated) -> Iterator[ast.expr]:
        span = self._span(field)
        conversion = ord(field.conversion) if field.conversion else -1
        if field.equal:
            shown = re.compile(rb".{%d}[^=]*=\s*" % (self._bracketed_span(field.expression)[1] - span[0]), re.S)
            label = shown.findall(self._source, *span)[0][1:].decode()
            yield self._placed(ast.Constant(label), span)
            if not field.conversion and field.format_spec is None:
                conversion = ord("r")
        spec = None
        if field.format_spec is not None:
            spec = self._placed(ast.JoinedStr(_merged(list(self._contents(field.format_spec, string)))), span)
        yield self._placed(ast.FormattedValue(self._expression(field.expression), conversion, spec), span)

    def _expression(self, node: cst.BaseExpression) -> ast.expr:
        """Parse one expression by itself, and move it to where it stands."""
        start, end = span = self._bracketed_span(node)
        line, column = self._point(start)
        expression = ast.parse(f"(\n{self._masked[start:end].decode()})", mode="eval").body
        for inner in ast.walk(expression):
            if isinstance(inner, ast.expr | ast.keyword | ast.arg) and inner.end_lineno and inner.end_col_offset:
                inner.col_offset += column if inner.lineno == 2 else 0
                inner.end_col_offset += column if inner.end_lineno == 2 else 0
                inner.lineno += line - 2
                inner.end_lineno += line - 2
        if expression.lineno < line:  # A bare tuple took the added brackets for its own.
            self._placed(expression, span)
        return self._grafted(expression)

    def _graft(self, span: _Span, node: ast.expr) -> None:
        self._grafts[(*self._point(span[0]), *self._point(span[1]))] = self._placed(node, span)
        self._blank(span, b"[", b"]")

    def _grafted(self, node: ast.expr) -> ast.expr:
        if not isinstance(node, ast.List):
            return node
        return self._grafts.get((node.lineno, node.col_offset, node.end_lineno, node.end_col_offset), node)

    def _restore(self, node: ast.AST) -> None:
        """Put the real nodes in place of the masks among a node's children."""
        if isinstance(node, ast.Assign) and (node.lineno, node.col_offset) in self._aliases:
            name = node.targets[1].value if isinstance(node.targets[1], ast.Subscript) else node.targets[1]
            if isinstance(name, ast.Name):
                name.ctx = ast.Store()
            node.targets = [name]
        for field, value in ast.iter_fields(node):
            if isinstance(value, ast.List):
                setattr(node, field, self._grafted(value))
            elif isinstance(value, list):
                value[:] = map(self._grafted, value)

    def _blank(self, span: _Span, opening: bytes, closing: bytes) -> None:
        start, end = span
        blank = re.sub(rb"[^\n]", b" ", self._source[start + 1 : end - len(closing)])
        self._masked[start:end] = opening[:1] + blank.replace(b" ", opening[1:] or b" ", 1) + closing

    def _placed(self, node: _Expression, span: _Span) -> _Expression:
        node.lineno, node.col_offset = self._point(span[0])
        node.end_lineno, node.end_col_offset = self._point(span[1])
        return node

    def _point(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1]

    def _span(self, node: cst.CSTNode) -> _Span:
        found = self._ranges[node]
        return self._visible[self._visible_before(found.start)], self._visible[self._visible_before(found.end) - 1] + 1

    def _bracketed_span(self, node: cst.BaseExpression) -> _Span:
        return (self._span(node.lpar[0])[0], self._span(node.rpar[-1])[1]) if node.lpar else self._span(node)

    def _visible_before(self, position: CodePosition) -> int:
        column = len(self._printed_lines[position.line - 1][: position.column].encode())
        return bisect_left(self._printed_visible, self._printed_starts[position.line - 1] + column)


def _line_starts(source: bytes) -> list[int]:
    return [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]


def _merged(values: list[ast.expr]) -> list[ast.expr]:
    """Join neighbouring texts and drop empty ones, as Python does."""
    merged: list[ast.expr] = []
    for value in values:
        last = merged[-1] if merged else None
        if isinstance(value, ast.Constant) and isinstance(last, ast.Constant):
            last.value = f"{last.value!s}{value.value!s}"
            last.end_lineno, last.end_col_offset = value.end_lineno, value.end_col_offset
        elif not isinstance(value, ast.Constant) or value.value:
            merged.append(value)
    return merged
