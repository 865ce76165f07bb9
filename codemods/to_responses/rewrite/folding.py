"""Simplifying the code around conditions whose outcome is now fixed."""

import ast
from collections.abc import Mapping

from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_tested
from to_responses.python.source.text import Span
from to_responses.rewrite.changes import Code, code, span
from to_responses.rewrite.edits import Edit
from to_responses.rewrite.statements import is_pure, start_of, unwrapped

_LAYER = 6


class Folding:
    """Gives `edits` to make and `removed` statements."""

    def __init__(self, known: Mapping[ast.AST, bool]) -> None:
        self.known = known
        self.edits: list[Edit] = []
        self.removed: list[ast.stmt] = []
        for test in dict.fromkeys(map(_whole_condition, known)):
            if (value := self._simplify(test)) is not None:
                self._decide(test, value)

    def _simplify(self, node: ast.AST) -> bool | None:
        if node in self.known:
            return self.known[node]
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return None if (value := self._simplify(node.operand)) is None else not value
        if not isinstance(node, ast.BoolOp):
            return None
        neutral = isinstance(node.op, ast.And)
        kept: list[Code] = []
        for operand in node.values:
            value = self._simplify(operand)
            if value is None:
                kept.append(_operand(operand))
            elif value != neutral:
                if not kept or (is_tested(node) and is_pure(node)):
                    return value
                kept.append((str(value),))
                break
            elif operand is node.values[-1] and kept and not is_tested(node):
                kept.append((str(value),))
        if not kept:
            return neutral
        if len(kept) < len(node.values) or (str(not neutral),) in kept or (str(neutral),) in kept:
            text, last = module_of(node).text, span(node.values[-1]).start
            gap = f"\n{text.indent(last)}" if _is_bracketed_over_lines(node) else " "
            separator = f"{gap}{'and' if neutral else 'or'} "
            self.edits.append(Edit(span(node), code(separator.join("@" * len(kept)), *kept), _LAYER))
        return None

    def _decide(self, test: ast.AST, value: bool) -> None:
        match above := parent(test):
            case ast.If() if above.test is test:
                self._decide_branch(above, value)
            case ast.IfExp() if above.test is test:
                self.edits.append(Edit(span(above), _operand(above.body if value else above.orelse), _LAYER))
            case ast.comprehension() if value and test in above.ifs:
                text, before = module_of(test).text, [above.iter, *above.ifs][above.ifs.index(test)]
                start = text.past_parentheses(span(before).end, span(test).start)
                end = text.past_parentheses(span(test).end, span(parent(above)).end - 1)
                self.edits.append(Edit(Span(start, end), layer=_LAYER))
            case _:
                self.edits.append(Edit(span(test), (str(value),), _LAYER))

    def _decide_branch(self, node: ast.If, value: bool) -> None:
        text, whole = module_of(node).text, span(node)
        is_elif = text.code.startswith("elif", whole.start)
        if not value and not node.orelse:
            self.removed.append(node)
        elif not value and text.code.startswith("elif", following := start_of(node.orelse[0])):
            self.edits.append(Edit(Span(whole.start, following), layer=_LAYER))
            self.edits += [] if is_elif else [Edit(Span(following, following + 2), layer=_LAYER)]
        elif not is_elif:
            self.edits.append(unwrapped(node, node.body if value else node.orelse))
        elif value:
            colon = text.skip(text.past_parentheses(span(node.test).end, whole.end))
            self.edits.append(Edit(whole, ("else", Span(colon, span(node.body[-1]).end)), _LAYER))
        else:
            self.edits.append(Edit(Span(whole.start, text.skip(span(node.body[-1]).end)), layer=_LAYER))


def _whole_condition(node: ast.AST) -> ast.AST:
    while isinstance(above := parent(node), ast.BoolOp) or isinstance(getattr(above, "op", None), ast.Not):
        node = above
    return node


def _operand(node: ast.expr) -> Code:
    text, (start, end) = module_of(node).text, span(node)
    has_own = text.code[:start].rstrip().endswith("(") and text.code.startswith(")", text.skip(end))
    return code("(@)" if has_own else "@", node)


def _is_bracketed_over_lines(node: ast.BoolOp) -> bool:
    text = module_of(node).text
    between = text.code[span(node.values[-2]).end : span(node.values[-1]).start]
    return "\n" in between and "\\" not in between and "(" not in between
