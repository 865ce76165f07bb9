"""The edges that start or end at a node, from whichever construct it is part of."""

import ast
from collections import defaultdict

from to_responses.python.flow import library_calls, syntax
from to_responses.python.flow.edges import Edge
from to_responses.python.index.memo import remembered
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import method_call


class Construct:
    def __init__(self, node: ast.AST) -> None:
        self.leaving: dict[ast.AST, list[Edge]] = defaultdict(list)
        self.arriving: dict[ast.AST, list[Edge]] = defaultdict(list)
        for edge in library_calls.edges(node) if isinstance(node, ast.Call) else syntax.edges(node):
            self.leaving[edge.source].append(edge)
            self.arriving[edge.target].append(edge)


construct = remembered(Construct)


def _around(node: ast.AST) -> ast.AST:
    """The construct that a node is an operand of. A receiver belongs to its method's call."""
    above = parent(node)
    if isinstance(above, ast.keyword | ast.Starred):
        return parent(above)
    return method[1] if (method := method_call(node)) else above


def edges_from(node: ast.AST) -> list[Edge]:
    """Where a value goes on from an expression, or from a target that is not a plain name."""
    if isinstance(node, ast.AugAssign) or isinstance(getattr(node, "ctx", None), ast.Store):
        return construct(node).leaving.get(node, [])
    owners = filter(None, (_around(node), syntax.filtered_into(node)))
    return [edge for owner in owners for edge in construct(owner).leaving.get(node, ())]


def edges_into(node: ast.AST) -> list[Edge]:
    """What an expression is made of, or what a target is given."""
    is_target = isinstance(getattr(node, "ctx", None), ast.Store) or isinstance(node, ast.arg)
    return [edge for edge in construct(_around(node) if is_target else node).arriving.get(node, ()) if not edge.mutates]


def mutations(alias: ast.AST) -> list[Edge]:
    """What is put into a container at one of its uses."""
    return [edge for edge in construct(_around(alias)).arriving.get(alias, ()) if edge.mutates]
