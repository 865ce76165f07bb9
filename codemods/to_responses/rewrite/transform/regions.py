"""The runs of lines that LibCST parses: the changed statements alone, so that no other byte can change."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Any, NamedTuple

import libcst as cst
from libcst.metadata import CodePosition, MetadataWrapper, PositionProvider

from to_responses.project.text import Edit, split_lines
from to_responses.python.index.module import Module, block_of, index_in_block, module_of
from to_responses.python.source.nodes import ancestors, parent
from to_responses.python.source.text import Span
from to_responses.rewrite.alignment import realigned
from to_responses.rewrite.operations import Add, Comment, Insert, Operation, Rename, ReplaceItem, Uncomment
from to_responses.rewrite.statements import comments_start, in_one_cell, is_elif, line_leader, owns_lines, start_of
from to_responses.rewrite.transform.precedence import source


class Extent(NamedTuple):
    """Whole lines of one block: statements, with the comments and blank lines around them."""

    start: int
    end: int
    indent: str


def extents(module: Module, operations: Iterable[Operation]) -> list[Extent]:
    """The lines that some operations change or quote, in order and apart from each other."""
    wanted = dict.fromkeys(extent for each in operations for extent in _needed(module, each))
    merged: list[Extent] = []
    for extent in sorted(wanted, key=lambda each: (each.start, -each.end, not each.indent)):
        last = merged[-1] if merged else None
        if last and (extent.start < last.end or (extent.start == last.end and extent.indent == last.indent)):
            merged[-1] = last._replace(end=max(last.end, extent.end))
        else:
            merged.append(extent)
    return merged


def _needed(module: Module, operation: Operation) -> Iterator[Extent]:
    text = module.text
    if isinstance(operation, Uncomment):
        start = text.offset(operation.line, 0)
        yield Extent(start, text.next_line(start), "")
    elif isinstance(operation, Comment):
        leader = line_leader(operation.node)
        yield Extent(comments_start(leader), text.line_start(start_of(leader)), text.indent(start_of(leader)))
    else:
        quoted = [part for part in operation.parts if isinstance(part, ast.AST)]
        yield from map(_around, [operation.node, *quoted])


def _around(node: ast.AST) -> Extent:
    """The logical line or compound statement that has a node, up to the next statement of its block."""
    first, text = line_leader(node), module_of(node).text
    while is_elif(first):
        first = line_leader(parent(first))
    block, index = block_of(first), index_in_block(first) + 1
    while index < len(block) and not text.starts_line(start_of(block[index])):
        index += 1
    if index < len(block) and in_one_cell(first, block[index]):
        end = text.line_start(start_of(block[index]))
    else:
        end = text.next_line(text.span(block[index - 1]).end)
    return Extent(comments_start(first), end, text.indent(start_of(first)))


class Region:
    """An extent as a LibCST module, between a first line that opens its block and a `pass` for what follows it."""

    def __init__(self, module: Module, extent: Extent) -> None:
        self.extent = extent
        self._text = module.text
        self._source = module.text.code[extent.start : extent.end]
        self._head, self._tail = "if True:\n" if extent.indent else "pass\n", f"{extent.indent}pass\n"
        self._lines = split_lines(self._source.removesuffix("\n") + "\n" if self._source else "")
        self.tree = cst.parse_module(self._head + "".join(self._lines) + self._tail)
        self._parsed = self._inside(self.tree.code)
        """The lines as LibCST writes them, which loses a form feed, and the space in `except E :`."""
        self._first_line = module.text.line_of(extent.start)
        self.spans: dict[cst.CSTNode, Span] = {}
        for node, place in MetadataWrapper(self.tree, unsafe_skip_copy=True).resolve(PositionProvider).items():
            if place.start.line > 1 and not isinstance(node, cst.BaseParenthesizableWhitespace):
                self.spans[node] = Span(self._offset(place.start), self._offset(place.end))

    def _inside(self, code: str) -> list[str]:
        return split_lines(code.removeprefix(self._head).removesuffix(self._tail))

    def _offset(self, position: CodePosition) -> int:
        index, column = position.line - 2, position.column
        if index >= len(self._lines):
            return self.extent.end + column
        written, parsed = self._lines[index], self._parsed[index]
        if written != parsed and column >= _shared(written, parsed) + bool(parsed.lstrip().startswith("except")):
            column += len(written) - len(parsed)
        return self._text.offset(self._first_line + index, 0) + column

    def edits(self, changed: str) -> Iterator[Edit]:
        """The smallest edits of the file that give the code of a changed tree."""
        old, new = self._parsed, self._inside(changed)
        if old == new:
            return
        new = realigned(old, new)
        if not self._source.endswith("\n") and self._source:
            old, new = (split_lines("".join(each).removesuffix("\n")) for each in (old, new))
        written = split_lines(self._source)
        for tag, first, last, new_first, new_last in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            start = self.extent.start + sum(map(len, written[:first]))
            if tag == "replace" and last - first == new_last - new_first:
                for before, after in zip(written[first:last], new[new_first:new_last], strict=True):
                    yield _trimmed(start, before, after)
                    start += len(before)
            elif tag != "equal":
                yield _trimmed(start, "".join(written[first:last]), "".join(new[new_first:new_last]))


def _shared(one: str, other: str) -> int:
    """How many characters two texts start with alike."""
    return next(
        (at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]), min(len(one), len(other))
    )


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"


def _trimmed(start: int, old: str, new: str) -> Edit:
    """An edit without what its two texts start and end with, such as a line ending or a notebook's magic."""
    head = _shared(old, new) if old.count("\n") == new.count("\n") else 0
    tail = _shared(old[head:][::-1], new[head:][::-1]) if old and new else 0
    return start + head, start + len(old) - tail, new[head : len(new) - tail]


class Regions:
    """The parsed regions of one file, and the LibCST node that stands for each `ast` node in them."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._parsed: dict[Extent, Region] = {}
        self._spans: dict[cst.CSTNode, Span] = {}
        self._starting: dict[int, list[cst.CSTNode]] = {}

    def cover(self, operations: Sequence[Operation]) -> list[Region]:
        """Parse what some operations need. From then on, nodes are looked up there."""
        wanted = extents(self.module, operations)
        self._parsed = {each: self._parsed.get(each) or Region(self.module, each) for each in wanted}
        self._spans, self._starting = {}, defaultdict(list)
        # The `pass` that closes a region stands for the next statement, unless the next region starts with that.
        for region in reversed(self._parsed.values()):
            self._spans.update(region.spans)
            for node, span in region.spans.items():
                self._starting[span.start].append(node)
        return list(self._parsed.values())

    def target(self, operation: Operation) -> cst.CSTNode:
        """The node at which an operation is applied."""
        text, node = self.module.text, operation.node
        if isinstance(operation, Uncomment):
            start = text.offset(operation.line, 0)
            return self._only(each for at in range(start, text.line_end(start)) for each in self._at(at, cst.EmptyLine))
        if isinstance(operation, Insert) and line_leader(node) in ancestors(node):
            return self.find(node)
        if isinstance(operation, Comment | Insert):
            return self._line(line_leader(node))
        start, end = text.span(node)
        if isinstance(operation, Rename) and not isinstance(node, ast.Constant):
            return self._only(self._at(end - len(node.attr) if isinstance(node, ast.Attribute) else start, cst.Name))
        if isinstance(node, ast.ImportFrom) and isinstance(operation, Add | ReplaceItem):
            return self._only(self._at(start, cst.ImportFrom))
        return self.find(node)

    def find(self, node: ast.AST) -> cst.CSTNode:
        text = self.module.text
        start, end = text.span(node)
        if isinstance(node, ast.stmt):
            is_small = not owns_lines(node) and not hasattr(node, "body")
            return self._only(self._at(start, cst.BaseSmallStatement)) if is_small else self._line(node)
        if isinstance(node, ast.Tuple | ast.GeneratorExp):
            # Only `ast` counts their parentheses in.
            kind = cst.Tuple if isinstance(node, ast.Tuple) else cst.GeneratorExp
            inside = [each for at in range(start, end) for each in self._at(at, kind) if self._spans[each].end <= end]
            return self._only(
                [max(inside, key=lambda each: (self._spans[each].end - self._spans[each].start, len(each.lpar)))]
            )
        return self._only(each for each in self._at(start, cst.BaseExpression) if self._spans[each].end == end)

    def _line(self, statement: ast.stmt) -> cst.CSTNode:
        starts = (self.module.text.span(statement).start, start_of(statement))
        return self._only(each for start in starts for each in self._at(start, cst.BaseStatement))

    def _at(self, offset: int, kind: type) -> list[Any]:
        return [each for each in self._starting.get(offset, ()) if isinstance(each, kind)]

    def _only(self, found: Iterable[cst.CSTNode]) -> cst.CSTNode:
        for node in found:
            return node
        raise LookupError("LibCST and ast disagree on where a node is")

    def has_comment(self, statement: cst.CSTNode) -> bool:
        text, span = self.module.text, self._spans.get(statement)
        if not span or span.start >= len(text.code):
            return False
        return "#" in text.code[span.start : text.skip(min(span.end, len(text.code)))]

    def would_join_words(self, old: cst.BaseExpression, new: cst.BaseExpression) -> bool:
        """Whether only a bracket or a quote of `old` parts it from a keyword, as in `return(x).y`."""
        code = self.module.text.code
        start = self._spans[old.lpar[0] if old.lpar else old].start
        end = self._spans[old.rpar[-1] if old.rpar else old].end
        before, after = _is_word(code[start - 1 : start]), _is_word(code[end : end + 1])
        return (before and _is_word(source(new)[0])) or (after and _is_word(source(new)[-1]))

    def span(self, node: cst.CSTNode) -> Span:
        """Where a node is in the file; nowhere for one in the line that opens a region."""
        return self._spans.get(node, Span(0, 0))
