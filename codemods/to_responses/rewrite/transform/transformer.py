"""The transformer that applies a file's operations, from the leaves up."""

import ast
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import libcst as cst

from to_responses.python.index.module import Module
from to_responses.python.source.text import STRING_OR_COMMENT
from to_responses.rewrite import operations as op
from to_responses.rewrite.changes import members
from to_responses.rewrite.operations import Code, Conflict, Operation, Symbol
from to_responses.rewrite.statements import neighbours
from to_responses.rewrite.transform import blocks, items, precedence
from to_responses.rewrite.transform.blocks import Line
from to_responses.rewrite.transform.items import Items
from to_responses.rewrite.transform.regions import Regions
from to_responses.rewrite.transform.templates import Template

_Kind = TypeVar("_Kind", bound=Operation)
_BRACKETS: dict[type, tuple[str, str]] = {cst.Call: ("_(", ")"), cst.Dict: ("{", "}"), cst.List: ("[", "]")}


class Transformer(precedence.Placing):
    """`targets` has the operations of each node, and `name` says how a symbol is written."""

    def __init__(
        self, regions: Regions, targets: Mapping[cst.CSTNode, list[Operation]], name: Callable[[Symbol], str]
    ) -> None:
        super().__init__()
        self._regions = regions
        self._module: Module = regions.module
        self._name = name
        self._operations = targets
        self._starts = sorted(regions.span(node).start for node in targets)
        self._removed = {each.node for found in targets.values() for each in found if isinstance(each, op.Remove)}
        self._stale = {
            line.comment.value for line in self._operations if isinstance(line, cst.EmptyLine) and line.comment
        }

    def _all(self, node: cst.CSTNode, kind: type[_Kind]) -> list[_Kind]:
        return [each for each in self._operations.get(node, ()) if isinstance(each, kind)]

    def _one(self, found: Sequence[_Kind]) -> _Kind | None:
        if len(found) > 1:
            raise Conflict(f"two rules change line {getattr(found[0].node, 'lineno', '?')} differently")
        return found[0] if found else None

    def _replacement(self, node: cst.CSTNode) -> op.Replace | None:
        """The replacement that does not quote the node itself."""
        found = [each for each in self._all(node, op.Replace) if each.node not in each.parts]
        return self._one([each for each in found if isinstance(each, op.Overrule)] or found)

    def on_visit(self, node: cst.CSTNode) -> bool:
        """What a replacement quotes is visited when it is quoted, and the rest of the old node never."""
        if isinstance(node, cst.BaseExpression) and node in self._operations:
            return not self._replacement(node)
        if isinstance(node, cst.BaseExpression) and not node.lpar:
            start, end = self._regions.span(node)
            return bisect_left(self._starts, start) < bisect_left(self._starts, end)
        return not isinstance(node, cst.SimpleWhitespace)

    def on_leave(self, original_node: Any, updated_node: Any) -> Any:
        old, new = original_node, updated_node
        match old:
            case cst.Module() | cst.IndentedBlock():
                return self._block(old, new)
            case cst.CompIf() if self._all(old.test, op.Remove):
                return cst.RemoveFromParent()
            case cst.FormattedStringExpression(equal=cst.AssignEqual()) if not old.deep_equals(new):
                return _with_label(old, new)
        if old not in self._operations:
            return new
        match old:
            case cst.EmptyLine():
                return cst.RemoveFromParent()
            case cst.BaseExpression():
                return self._expression(old, new)
            case cst.BaseSmallStatement():
                return self._small_statement(old, new)
            case cst.If() if (slot := self.slots[-1]) and slot[1] == "orelse":
                return self._elif(old, new)
        return self._with_items(old, new)

    def _template(self, operation: Operation, itself: cst.CSTNode | None = None) -> Template:
        def quoted(node: ast.AST) -> cst.CSTNode:
            return itself if itself and node is operation.node else self._rewritten(node)

        text = self._module.text
        start = text.span(operation.node).start
        # Before Python 3.12, an f-string cannot hold its own kind of quote.
        quote = {'"': "'", "'": '"', "": text.quote_at(start)}[text.quotes_around(start)]
        return Template(quoted, self._name, quote, text.indent_unit)

    def _rewritten(self, node: ast.AST) -> cst.CSTNode:
        self.slots.append(None)
        new: Any = self._regions.find(node).visit(self)
        self.slots.pop()
        return precedence.for_moving(new) if isinstance(new, cst.BaseExpression) else new.with_changes(leading_lines=())

    def _expression(self, old: cst.BaseExpression, updated: cst.BaseExpression) -> cst.BaseExpression:
        if replacement := self._replacement(old):
            new = self._template(replacement).expression(replacement.code)
        else:
            new = self._with_parts_changed(old, precedence.bare(updated))
        adjustments = [each for each in self._all(old, op.Replace) if each.node in each.parts]
        around = [self._one(adjustments), self._one(self._all(old, op.Wrap)), *self._all(old, op.Enclose)]
        for operation in filter(None, around):
            new = self._template(operation, new).expression(operation.code)
        new = precedence.in_place_of(old, new, self.slots[-1])
        return precedence.parenthesised(new) if self.slots[-1] and self._regions.would_join_words(old, new) else new

    def _with_parts_changed(self, old: cst.BaseExpression, new: Any) -> Any:
        if rename := self._one(self._all(old, op.Rename)):
            quote = precedence.source(new)[-1]
            new = cst.Name(rename.name) if isinstance(new, cst.Name) else cst.SimpleString(quote + rename.name + quote)
        for respell in sorted(self._all(old, op.Respell), key=lambda each: not each.overrules):
            word = self._template(respell).text(respell.code)
            new = cst.parse_expression(re.sub(rf"(?<![\w.]){respell.word}\b", word, precedence.source(new)))
        new = self._with_items(old, new)
        if call := self._one(self._all(old, op.AsCall)):
            text = self._module.text
            depth = [len(text.indent(text.span(each).start)) for each in (call.node, call.display)]
            display = new if call.display is call.node else self._rewritten(call.display)
            callee = self._template(call).expression(call.code)
            return Items(items.dedented(display, depth[1] - depth[0])).as_call(callee)
        return new

    def _with_items(self, old: cst.CSTNode, new: Any) -> Any:
        added, lifted, replaced = self._all(old, op.Add), self._all(old, op.Lift), self._all(old, op.ReplaceItem)
        if not (every := [*added, *lifted, *replaced]):
            return new
        if not isinstance(container := every[0].node, op.Container):
            return items.with_star_parameter(new, self._template(added[0]).text(added[0].code).lstrip("*"))
        if len({each.member for each in lifted} | {each.member for each in replaced}) < len(lifted) + len(replaced):
            self._one([*lifted, *replaced])
        found = Items(new, members(container))
        for add in added:
            found.add(self._item(add, add.code, new), add.before)
        for lift in lifted:
            found.lift(lift.member)
        for replace in replaced:
            found.replace(replace.member, [self._item(replace, each, new) for each in replace.code])
        return found.built()

    def _item(self, operation: Operation, code: Code, container: cst.CSTNode) -> Any:
        parsed: Any
        if isinstance(container, cst.ImportFrom):
            parsed = self._template(operation).lines(("from _ import ", *code))[0]
            parsed = parsed.body[0]
        else:
            opening, closing = _BRACKETS[type(container)]
            parsed = self._template(operation).expression((opening, *code, closing))
        (item,) = Items(parsed).items
        return item.node

    def _small_statement(self, old: cst.BaseSmallStatement, new: Any) -> Any:
        """A statement that shares its line. One that has a line of its own is left to `_block`."""
        replacement = self._replacement(old)
        if not replacement and not self._all(old, op.Insert):
            return self._with_items(old, new)
        statements = self._in_one_line(replacement) if replacement else [self._with_items(old, new)]
        for insert in self._all(old, op.Insert):
            added = self._in_one_line(insert)
            statements = [*statements, *added] if insert.below else [*added, *statements]
        return cst.FlattenSentinel([*statements[:-1], statements[-1].with_changes(semicolon=new.semicolon)])

    def _in_one_line(self, operation: op.Replace | op.Insert) -> list[Any]:
        lines = self._template(operation).lines(operation.code)
        return [each for line in lines for each in cst.ensure_type(line, cst.SimpleStatementLine).body]

    def _elif(self, old: cst.If, new: cst.If) -> Any:
        if any(isinstance(each, op.Insert | op.Replace) for each in self._operations.get(old, ())):
            raise Conflict("no statement can stand above or in place of an elif")
        above = [*new.leading_lines, *self._comments(old)]
        unwrap = self._one(self._all(old, op.Unwrap))
        if unwrap and unwrap.body:
            return cst.Else(new.body, leading_lines=above)
        if unwrap and new.orelse:
            return new.orelse.with_changes(leading_lines=[*above, *new.orelse.leading_lines])
        if unwrap or self._all(old, op.Remove):
            return cst.RemoveFromParent()
        return new.with_changes(leading_lines=above)

    def _comments(self, statement: cst.CSTNode) -> list[cst.EmptyLine]:
        return [blocks.comment(line) for each in self._all(statement, op.Comment) for line in each.lines]

    def _block(self, old: Any, new: Any) -> Any:
        lines: list[Line] = []
        opens_block = False
        for before, after in zip(old.body, new.body, strict=True):
            more = self._lines(before, after)
            blocks.extend(lines, more[blocks.blanks(more) if opens_block else 0 :])
            opens_block = self._is_at_edge(before, -1) and (
                blocks.blanks(more) == len(more) or bool(self._all(before, op.Erase))
            )
            if self._is_at_edge(before, 1):
                del lines[len(lines) - blocks.blanks(reversed(lines)) :]
        body, footer = blocks.assembled([*lines, *new.footer])
        return new.with_changes(body=body, footer=footer)

    def _is_at_edge(self, statement: cst.CSTNode, side: int) -> bool:
        """Whether a statement is removed, with all those after (1) or before (-1) it."""
        if erased := self._all(statement, op.Erase):
            return erased[0].side == -side
        removals = (each.node for each in self._all(statement, op.Remove) if isinstance(each.node, ast.stmt))
        return any(self._removed.issuperset(neighbours(each, side)) for each in removals)

    def _lines(self, old: Any, new: Any) -> list[Line]:
        """What a statement of a block, and the lines above it, become."""
        own = self._own_lines(old, new.with_changes(leading_lines=()))
        inserted: dict[bool, list[Line]] = {False: [], True: []}
        for insert in self._all(old, op.Insert):
            blocks.extend(inserted[insert.below], self._template(insert).lines(insert.code))
        lines: list[Line] = [*new.leading_lines, *self._lost_comments(old, [*own, *inserted[False], *inserted[True]])]
        for more in (inserted[False], self._comments(old), own, inserted[True]):
            blocks.extend(lines, more)
        return lines

    def _own_lines(self, old: Any, new: Any) -> list[Line]:
        if replacement := self._one(self._all(old, op.Replace)):
            first, *rest = self._template(replacement, new).lines(replacement.code)
            if isinstance(first, cst.SimpleStatementLine) and isinstance(new, cst.SimpleStatementLine):
                first = first.with_changes(trailing_whitespace=new.trailing_whitespace)
            return [first, *rest]
        if self._all(old, op.Remove):
            return []
        unwrap = self._one(self._all(old, op.Unwrap))
        return blocks.unwrapped(new, unwrap.body) if unwrap and (unwrap.body or new.orelse) else [] if unwrap else [new]

    def _lost_comments(self, old: Any, new: list[Line]) -> list[cst.EmptyLine]:
        """A comment in code that is gone moves above its statement."""
        if not self._regions.has_comment(old) or self._all(old, op.Erase):
            return []
        lost = Counter(_comments_in([old.with_changes(leading_lines=())])) - Counter(_comments_in(new))
        return [blocks.comment(each.rstrip()) for each in lost.elements() if each not in self._stale]


def _comments_in(nodes: Iterable[cst.CSTNode]) -> list[str]:
    tokens = STRING_OR_COMMENT.findall("".join(map(precedence.source, nodes)))
    return [each for each in tokens if each.startswith("#")]


def _with_label(old: cst.FormattedStringExpression, new: cst.FormattedStringExpression) -> Any:
    """`f"{value=}"` prints its own source, so one that is changed gets its old label written out."""
    written = (old.whitespace_before_expression, old.expression, old.whitespace_after_expression, old.equal)
    label = "".join(precedence.source(each) for each in written if each).replace("{", "{{").replace("}", "}}")
    conversion = new.conversion or ("r" if new.format_spec is None else None)
    return cst.FlattenSentinel([cst.FormattedStringText(label), new.with_changes(equal=None, conversion=conversion)])
