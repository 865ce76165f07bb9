"""What the tests around an expression show about its value."""

import ast
from collections.abc import Iterator

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import block_of, index_in_block
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import ancestors, inside, parent, statement_of
from to_responses.python.source.shapes import LEAVES_BLOCK, none_test, same

Fact = tuple[ast.expr, bool]
"""A test, and how it came out."""

_LOOK_BACK = 30


def facts(node: ast.expr) -> Iterator[Fact]:
    """The tests that must have come out a certain way for `node` to be evaluated."""
    child: ast.AST = node
    for above in ancestors(node):
        if isinstance(above, ast.IfExp) and child is not above.test:
            yield from _split(above.test, child is above.body)
        elif isinstance(above, ast.BoolOp):
            for earlier in above.values[: above.values.index(child)]:  # type: ignore[arg-type]
                yield from _split(earlier, isinstance(above.op, ast.And))
        elif isinstance(above, ast.ListComp | ast.GeneratorExp) and child is above.elt:
            yield from (fact for test in above.generators[-1].ifs for fact in _split(test, True))
        if isinstance(child, ast.stmt):
            for test, outcome, fallback in _facts_in_block(child):
                if fallback is None or same(fallback, node):
                    yield test, outcome
        if isinstance(above, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            return
        child = above


@remembered
def _facts_in_block(statement: ast.stmt) -> list[tuple[ast.expr, bool, ast.expr | None]]:
    """Facts from the `if` around a statement and those before it. One that ends in `x = ...` only speaks of `x`."""
    above, block, index = parent(statement), block_of(statement), index_in_block(statement)
    found: list[tuple[ast.expr, bool, ast.expr | None]] = []
    if isinstance(above, ast.If):
        found += [(*fact, None) for fact in _split(above.test, block is above.body)]
    for earlier in block[max(index - _LOOK_BACK, 0) : index]:
        if isinstance(earlier, ast.If) and isinstance(last := earlier.body[-1], LEAVES_BLOCK | ast.Assign):
            target = last.targets[0] if isinstance(last, ast.Assign) else None
            found += [(*fact, target) for fact in _split(earlier.test, False) if not target or _tests(fact[0], target)]
    return found


def _tests(test: ast.expr, value: ast.expr) -> bool:
    """Whether a test is of a value itself. A branch that gives it a new one shows nothing of any other."""
    operands = [test.left, *test.comparators] if isinstance(test, ast.Compare) else [test]
    return any(same(each, value) for each in operands)


def _split(test: ast.expr, outcome: bool) -> Iterator[Fact]:
    if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not):
        yield from _split(test.operand, not outcome)
    elif isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) == outcome:
        yield from (fact for value in test.values for fact in _split(value, outcome))
    else:
        yield test, outcome


def is_about(node: ast.expr, subject: ast.expr, test: ast.expr) -> bool:
    """Whether a test was of the same value: the same expression, and no assignment to its name since."""
    if not same(subject, node):
        return False
    if not isinstance(node, ast.Name):
        return True
    tested = variable(subject).reaching(subject)
    statement = statement_of(test)
    return all(
        each in tested or (inside(each, statement) and not inside(node, statement))
        for each in variable(node).reaching(node)
    )


@remembered
def is_guarded(node: ast.expr) -> bool:
    """Whether the code around `node` has ruled out that it is None."""
    for test, outcome in facts(node):
        subject, when_present = test, True
        if isinstance(test, ast.Compare) and (found := none_test(test.left)):
            subject, when_present = test.left, found[1]
        if outcome == when_present and is_about(node, subject, test):
            return True
    return False
