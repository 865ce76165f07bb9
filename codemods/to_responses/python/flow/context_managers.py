"""What `with manager as name` binds."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, classes, members
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.edges import Edge
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.libraries.definitions import CONTEXT_MANAGERS
from to_responses.python.source.nodes import Def


def edges(manager: ast.expr, target: ast.expr) -> list[Edge]:
    """A generator gives what it yields. Anything else is taken for itself, until `entered` has a look at it."""
    return [Edge(manager, target, take=(EACH,) * ask.near(manager).must(_is_generator))]


def _is_generator(origin: Origin) -> bool:
    return isinstance(origin.node, Def) and not CONTEXT_MANAGERS.isdisjoint(classes.decorator_names(origin.node))


def entered(manager: Origin) -> Iterator[ast.AST | Origin | Gap]:
    """What entering an object gives: the result of its `__enter__` method if it is the project's, or itself."""
    if manager.kind == "instance":
        found = [each for name in ("__enter__", "__aenter__") for each in members.own(manager.node, manager.name, name)]
        yield from found
        yield from () if found else [Gap("unknown", manager.node)]
    else:
        yield Gap("unknown", manager.node) if isinstance(manager.node, Def) else manager
