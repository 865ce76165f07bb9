"""Dropping, adding and merging the comma-separated items of a call or a dict, in the style they are written in."""

import ast
from collections.abc import Collection, Iterator, Sequence

from to_responses.python.source.text import Span, Text
from to_responses.rewrite.edits import Dedented, Edit, Part, insertion

Bracketed = ast.Call | ast.Dict


def members(node: Bracketed) -> list[ast.expr | ast.keyword]:
    """The node that ends each item, in source order."""
    if isinstance(node, ast.Dict):
        return list(node.values)
    found: list[ast.expr | ast.keyword] = [*node.args, *node.keywords]
    return sorted(found, key=lambda member: (member.lineno, member.col_offset))


def item_spans(text: Text, node: Bracketed) -> list[Span]:
    """Each item with its key and parentheses, and without its comma."""
    whole = text.span(node)
    separator = whole.start
    if isinstance(node, ast.Call):
        separator = text.skip(text.past_parentheses(text.span(node.func).end, whole.end))
    spans = []
    for member in members(node):
        end = text.past_parentheses(text.span(member).end, whole.end - 1)
        spans.append(Span(text.skip(separator + 1), end))
        separator = text.skip(end)
    return spans


def change_items(
    text: Text, node: Bracketed, dropped: Collection[ast.AST], added: Sequence[tuple[Part, ...]]
) -> Iterator[Edit]:
    """Drop the items that end in the given nodes, and add items at the end."""
    spans = item_spans(text, node)
    gone = [member in dropped for member in members(node)]
    if not spans:
        yield insertion(text.span(node).end - 1, *_joined(added, ", "))
        return
    own_lines = text.starts_line(spans[-1].start) and text.line_of(spans[-1].start) > node.lineno
    gap = f"\n{text.indent(spans[-1].start)}" if own_lines else " "
    if added and gone[-1]:
        gone[-1] = False
        yield Edit(spans[-1], _joined(added, f",{gap}"), layer=9)
    elif added:
        yield from _append(text, spans[-1].end, added, gap)

    kept = max((index + 1 for index, drop in enumerate(gone) if not drop), default=0)
    if kept < len(spans) and not all(_fills_lines(text, span) for span in spans[kept:]):
        end = spans[-1].end if kept else _past_comma(text, spans[-1].end)
        yield Edit(Span(spans[kept - 1].end if kept else spans[0].start, end), layer=9)
        spans = spans[:kept]
    for index, span in enumerate(spans):
        if gone[index] and _fills_lines(text, span):
            yield Edit(Span(text.line_start(span.start), text.next_line(span.end)), layer=9)
        elif gone[index]:
            yield Edit(Span(span.start, spans[index + 1].start), layer=9)


def lift(text: Text, outer: ast.Dict, inner: ast.Dict) -> Edit:
    """Replace the item of `outer` whose value is `inner` by the items of `inner`, which must have some."""
    item = item_spans(text, outer)[outer.values.index(inner)]
    spans = item_spans(text, inner)
    body = Span(spans[0].start, spans[-1].end)
    for comment in text.comments(Span(text.span(inner).start, body.start))[::-1]:
        body = Span(comment.start, body.end) if text.starts_line(comment.start) else body
    if not text.starts_line(body.start):
        return Edit(item, (body,))
    if text.starts_line(item.start):
        return Edit(item, (Dedented(body, len(text.indent(body.start)) - len(text.indent(item.start))),))
    start = len(text.code[: item.start].rstrip(" "))
    return Edit(Span(start, item.end), (f"\n{text.indent(body.start)}", body))


def realigned(text: Text, call: ast.Call, cut: int, width: int) -> Iterator[Edit]:
    """Keep arguments lined up under the first, where `width` characters go at the offset `cut`."""
    spans, end = item_spans(text, call), text.span(call).end
    if not spans or text.line_of(spans[0].start) != text.line_of(cut):
        return
    column = spans[0].start - text.line_start(cut)
    _, *lines = text.code[spans[0].start : end].split("\n")
    if lines and all(line.startswith(" " * (column - 1)) for line in lines):
        rest = Span(spans[0].start - 1, end)
        yield Edit(rest, (Dedented(rest, width),), layer=11)


def _joined(items: Sequence[tuple[Part, ...]], separator: str) -> tuple[Part, ...]:
    return tuple(part for item in items for part in (separator, *item))[1:]


def _past_comma(text: Text, offset: int) -> int:
    ahead = text.skip(offset)
    return ahead + 1 if text.code[ahead] == "," else offset


def _fills_lines(text: Text, item: Span) -> bool:
    end = _past_comma(text, item.end)
    on_one_line = text.line_of(end) == text.line_of(item.end)
    return text.starts_line(item.start) and end > item.end and on_one_line and text.ends_line(end)


def _append(text: Text, last: int, added: Sequence[tuple[Part, ...]], gap: str) -> Iterator[Edit]:
    end = _past_comma(text, last)
    trailing_comma = end > last
    if not trailing_comma:
        yield insertion(last, ",", layer=1)
    if gap != " " and text.ends_line(end):
        end = text.line_end(end)
    yield insertion(end, gap, *_joined(added, f",{gap}"), "," * trailing_comma)
