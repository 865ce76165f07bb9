"""Dropping, adding and lifting the comma-separated items of a container, in the layout that they are written in."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import libcst as cst

from to_responses.rewrite.transform import precedence

Gap = cst.BaseParenthesizableWhitespace
Break = cst.ParenthesizedWhitespace
_NONE, _SPACE = cst.SimpleWhitespace(""), cst.SimpleWhitespace(" ")
_NO_COMMA = cst.MaybeSentinel.DEFAULT


@dataclass
class Item:
    """`gap` is the space before the item, and `member` the `ast` node that ends it, if it is not new."""

    node: Any
    gap: Gap
    member: ast.AST | None = None
    before_comma: Gap = _NONE


class Items:
    """The items of a call, a dict, a list or an import. The last gap, `closing`, is before the bracket."""

    def __init__(self, container: Any, members: Sequence[ast.AST] = ()) -> None:
        self.container = container
        nodes, gap, closing = _parts(container)
        self.items: list[Item] = []
        self.trailing_comma = bool(nodes) and isinstance(nodes[-1].comma, cst.Comma)
        for index, node in enumerate(nodes):
            item = Item(node, gap, members[index] if members else None)
            self.items.append(item)
            gap = getattr(node, "whitespace_after_arg", _NONE)
            if isinstance(node.comma, cst.Comma):
                item.before_comma, gap = node.comma.whitespace_before, node.comma.whitespace_after
        self.closing: Gap = gap if closing.empty else closing

    def index(self, member: ast.AST | None) -> int:
        return next((index for index, item in enumerate(self.items) if item.member is member), len(self.items))

    def _gap_at(self, index: int) -> Gap:
        return self.items[index].gap if index < len(self.items) else self.closing

    def _set_gap(self, index: int, gap: Gap) -> None:
        if index < len(self.items):
            self.items[index].gap = gap
        else:
            self.closing = gap

    def add(self, node: Any, before: ast.AST | None = None) -> None:
        """Add an item on a line of its own if its neighbour has one. Comments stay by the items that they were by."""
        index = self.index(before) if before else len(self.items)
        if not self.items:
            self.items.append(Item(node, _NONE))
            return
        neighbour = self.items[min(index, len(self.items) - 1)]
        gap, following = _like(neighbour.gap), self._gap_at(index)
        if isinstance(gap, Break) and isinstance(following, Break):
            gap = gap.with_changes(first_line=following.first_line)
            following = following.with_changes(first_line=cst.TrailingWhitespace())
        elif index < len(self.items):
            gap, following = following, gap
        self._set_gap(index, following)
        self.items.insert(index, Item(node, gap))

    def replace(self, member: ast.AST, nodes: Sequence[Any]) -> None:
        index = self.index(member)
        old = self.items.pop(index)
        if nodes:
            self.items[index:index] = [Item(nodes[0], old.gap), *(Item(each, _like(old.gap)) for each in nodes[1:])]
            return
        before, after = old.gap, self._gap_at(index)
        if isinstance(before, Break) and isinstance(after, Break):
            lines = [*before.empty_lines, *after.empty_lines]
            self._set_gap(index, after.with_changes(first_line=before.first_line, empty_lines=lines))
        elif index < len(self.items) and (not index or isinstance(before, Break)):
            self._set_gap(index, before)
        if not self.items:
            self.closing = _NONE

    def lift(self, member: ast.AST) -> None:
        index = self.index(member)
        old = self.items[index]
        inner = Items(old.node.value)
        first = inner.items[0].gap
        if isinstance(first, Break) and isinstance(old.gap, Break):
            inner = Items(dedented(old.node.value, len(first.last_line.value) - len(old.gap.last_line.value)))
            lines = [*old.gap.empty_lines, *cst.ensure_type(inner.items[0].gap, Break).empty_lines]
            inner.items[0].gap = old.gap.with_changes(empty_lines=lines)
        elif not isinstance(first, Break):
            inner.items[0].gap = old.gap
        following = self._gap_at(index + 1)
        if isinstance(following, Break) and isinstance(inner.closing, Break) and not following.first_line.comment:
            self._set_gap(index + 1, following.with_changes(first_line=inner.closing.first_line))
        self.items[index : index + 1] = inner.items

    def as_call(self, callee: cst.BaseExpression) -> cst.Call:
        """The call that has a dict's items as its keywords."""
        equal = cst.AssignEqual(_NONE, _NONE)
        for item in self.items:
            item.node = cst.Arg(item.node.value, cst.Name(item.node.key.evaluated_value), equal)
        self.container = cst.Call(callee)
        return cst.ensure_type(self.built(), cst.Call)

    def built(self) -> Any:
        container, nodes = self.container, []
        opening = self.items[0].gap if self.items else _NONE
        for index, item in enumerate(self.items, 1):
            is_last = index == len(self.items)
            comma = cst.Comma(item.before_comma, _NONE if is_last else self.items[index].gap)
            node = item.node.with_changes(comma=_NO_COMMA if is_last and not self.trailing_comma else comma)
            if isinstance(node, cst.Arg):
                node = node.with_changes(whitespace_after_arg=self.closing if is_last else _NONE)
                if isinstance(node.value, cst.GeneratorExp) and len(self.items) > 1:
                    node = node.with_changes(value=precedence.parenthesised(node.value))
            nodes.append(node)
        match container:
            case cst.Call():
                return container.with_changes(args=nodes, whitespace_before_args=opening)
            case cst.Dict():
                return container.with_changes(
                    elements=nodes, lbrace=cst.LeftCurlyBrace(opening), rbrace=cst.RightCurlyBrace(self.closing)
                )
            case cst.List():
                left, right = cst.LeftSquareBracket(opening), cst.RightSquareBracket(self.closing)
                return container.with_changes(elements=nodes, lbracket=left, rbracket=right)
        if not container.lpar:
            return container.with_changes(names=nodes)
        return container.with_changes(names=nodes, lpar=cst.LeftParen(opening), rpar=cst.RightParen(self.closing))


def _parts(container: Any) -> tuple[Sequence[Any], Gap, Gap]:
    """A container's items, and the space that its two brackets own."""
    match container:
        case cst.Call():
            return container.args, container.whitespace_before_args, _NONE
        case cst.Dict():
            return container.elements, container.lbrace.whitespace_after, container.rbrace.whitespace_before
        case cst.List():
            return container.elements, container.lbracket.whitespace_after, container.rbracket.whitespace_before
    if not container.lpar:
        return container.names, _NONE, _NONE
    return container.names, container.lpar.whitespace_after, container.rpar.whitespace_before


def _like(gap: Gap) -> Gap:
    """The gap for a new item beside one that has `gap`."""
    return Break(indent=gap.indent, last_line=gap.last_line) if isinstance(gap, Break) else _SPACE


def with_star_parameter(function: Any, name: str) -> Any:
    """A function or lambda that takes `**name` after its other parameters."""
    parameters = function.params
    last = [*parameters.posonly_params, *parameters.params, parameters.star_arg, *parameters.kwonly_params]
    last = [each for each in last if isinstance(each, cst.Param)][-1:]
    new = cst.Param(cst.Name(name), star="**")
    if last and last[0].comma is _NO_COMMA:
        new = new.with_changes(whitespace_after_param=last[0].whitespace_after_param)
        parameters = parameters.with_deep_changes(last[0], whitespace_after_param=_NONE)
    elif last:
        new = new.with_changes(comma=last[0].comma)
        parameters = parameters.with_deep_changes(last[0], comma=_NO_COMMA)
    return function.with_changes(params=parameters.with_changes(star_kwarg=new))


def dedented(node: Any, width: int) -> Any:
    """An expression with less indentation on every line but its first."""
    return node.visit(_Dedenting(width)) if width > 0 else node


class _Dedenting(cst.CSTTransformer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self._width = width

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        if not isinstance(updated_node, Break | cst.EmptyLine):
            return updated_node
        field = "last_line" if isinstance(updated_node, Break) else "whitespace"
        space = cst.SimpleWhitespace(getattr(updated_node, field).value[self._width :])
        return updated_node.with_changes(**{field: space})
