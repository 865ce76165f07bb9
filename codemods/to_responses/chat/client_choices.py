"""Whether a client is one that a setting picks, so that a user can know that it is never built."""

import ast

from to_responses.python.flow import classes
from to_responses.python.names.narrowing import facts
from to_responses.python.source.nodes import ancestors
from to_responses.python.source.shapes import last_name

_REPEATS_OR_RESCUES = (ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler)


def is_a_choice(node: ast.AST) -> bool:
    """Whether code runs only on one outcome of a test, or in one subclass. A fallback or a round of all is none."""
    around = list(ancestors(node))
    if not isinstance(node, ast.expr) or any(isinstance(each, _REPEATS_OR_RESCUES) for each in around):
        return False
    if any(last_name(getattr(test, "left", None)) != "__name__" for test, _ in facts(node)):
        return True
    cls = classes.class_around(node)
    return any(isinstance(each, ast.match_case) for each in around) or bool(cls and len(classes.lineage(cls)) > 1)
