"""Simplifying the code around fixed conditions and removed statements, as further operations."""

import ast
from collections.abc import Iterable, Iterator, Mapping

from to_responses.python.flow.purity import is_pure
from to_responses.python.index.module import block_of, module_of, scope_of
from to_responses.python.source.nodes import inside, parent, statement_of
from to_responses.python.source.shapes import is_tested
from to_responses.rewrite.changes import code
from to_responses.rewrite.operations import Code, Fold, Operation, Overrule, Remove, Replace, Unwrap
from to_responses.rewrite.statements import is_elif, owns_lines, start_of


def simplified(operations: Iterable[Operation]) -> list[Operation]:
    """The same operations with no `Fold`, and with no block left empty."""
    every = list(dict.fromkeys(operations))
    every += _Folding({each.node: each.value for each in every if isinstance(each, Fold)}).operations
    replaced = {each.node for each in every if isinstance(each, Replace)}
    removed = dict.fromkeys(each.node for each in every if type(each) is Remove and isinstance(each.node, ast.stmt))
    others = [
        each for each in every if not isinstance(each, Fold) and not (type(each) is Remove and each.node in removed)
    ]
    return [*others, *_removals(each for each in removed if each not in replaced)]


def _removals(statements: Iterable[ast.stmt]) -> Iterator[Operation]:
    """Remove statements, and an `if` that they leave empty; any other block keeps a `pass`."""
    gone = dict.fromkeys(statements)
    for statement in (pending := list(gone)):
        above = parent(statement)
        emptied = isinstance(above, ast.If) and not above.orelse and all(each in gone for each in above.body)
        if emptied and isinstance(above, ast.If) and above not in gone and is_pure(above.test):
            gone[above] = None
            pending.append(above)
    for statement in gone:
        block = block_of(statement)
        is_last = statement is block[0] and all(each in gone for each in block) and not is_elif(statement)
        yield Replace(statement, ("pass",)) if is_last or not owns_lines(statement) else Remove(statement)


class _Folding:
    def __init__(self, known: Mapping[ast.AST, bool]) -> None:
        self.known = known
        self.operations: list[Operation] = []
        for test in dict.fromkeys(map(_whole_condition, known)):
            if (value := self._simplify(test)) is not None:
                self.operations.append(_decided(test, value))

    def _simplify(self, node: ast.AST) -> bool | None:
        """The value of a condition if it is fixed. Otherwise its fixed operands are taken out."""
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
            separator = f"{_gap(node)}{'and' if neutral else 'or'} "
            self.operations.append(Overrule(node, code(separator.join("@" * len(kept)), *kept)))
        return None


def _decided(test: ast.AST, value: bool) -> Operation:
    match above := parent(test):
        case ast.If() if above.test is test and not _has_every_yield(above.orelse if value else above.body):
            return Unwrap(above, value) if value or above.orelse else Remove(above)
        case ast.IfExp() if above.test is test:
            return Overrule(above, (above.body if value else above.orelse,))
        case ast.comprehension() if value and test in above.ifs:
            return Remove(test)
    return Overrule(test, (str(value),))


def _has_every_yield(block: list[ast.stmt]) -> bool:
    """Whether a function would be no generator without a block."""
    exits = scope_of(block[0]).frame.exits if block else ()
    yields = [each for each in exits if not isinstance(each, ast.Return)]
    return bool(yields) and all(any(inside(each, statement) for statement in block) for each in yields)


def _whole_condition(node: ast.AST) -> ast.AST:
    while isinstance(above := parent(node), ast.BoolOp) or isinstance(getattr(above, "op", None), ast.Not):
        node = above
    return node


def _operand(node: ast.expr) -> Code:
    """An operand, with the parentheses that its author gave it for clarity."""
    text = module_of(node).text
    start, end = text.span(node)
    has_own = text.code[:start].rstrip().endswith("(") and text.code.startswith(")", text.skip(end))
    return code("(@)" if has_own else "@", node)


def _gap(node: ast.BoolOp) -> str:
    """What stands before each operator: a line break if the operands have a line each."""
    text = module_of(node).text
    last = text.span(node.values[-1]).start
    between = text.code[text.span(node.values[-2]).end : last]
    if "\n" not in between or "\\" in between or "(" in between:
        return " "
    return "\n" + text.indent(last).removeprefix(text.indent(start_of(statement_of(node))))
