"""Whether a client is one that a setting picks, so that a user can know that it is never built."""

import ast
from collections.abc import Iterable

from to_responses.python.flow import classes
from to_responses.python.names.narrowing import facts
from to_responses.python.source.nodes import ancestors, inside, statement_of
from to_responses.python.source.shapes import last_name

_REPEATS_OR_RESCUES = (ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler)


def is_a_choice(node: ast.AST, others: Iterable[ast.AST]) -> bool:
    """Whether code runs only on an outcome of a test that `others` do not need, or in one subclass.

    A fallback or a round of all is no choice.
    """
    around = list(ancestors(node))
    if not isinstance(node, ast.expr) or any(isinstance(each, _REPEATS_OR_RESCUES) for each in around):
        return False
    needs = [set(facts(each)) for each in others if isinstance(each, ast.expr)]
    shared = set.intersection(*needs) if needs else set()
    if any(_picks(test, node) for test, _ in set(facts(node)) - shared):
        return True
    cls = classes.class_around(node)
    return any(isinstance(each, ast.match_case) for each in around) or bool(cls and len(classes.lineage(cls)) > 1)


def _picks(test: ast.expr, node: ast.expr) -> bool:
    """False for a test that every run passes: of `__name__`, or one whose other outcome raises."""
    branch = statement_of(test)
    is_guard = isinstance(branch, ast.If) and not inside(node, branch) and isinstance(branch.body[-1], ast.Raise)
    return not is_guard and last_name(getattr(test, "left", None)) != "__name__"
