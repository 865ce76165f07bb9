"""The edges that start or end at a node, from whichever construct it is part of."""

import ast
from collections import defaultdict

from to_responses.python.flow import library_calls, syntax
from to_responses.python.flow.edges import Edge
from to_responses.python.index.memo import remembered
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import method_call

_FEW = 8


@remembered
def edges(construct: ast.AST) -> list[Edge]:
    return list(library_calls.edges(construct) if isinstance(construct, ast.Call) else syntax.edges(construct))


@remembered
def _by_source(construct: ast.AST) -> dict[ast.AST, list[Edge]]:
    found = defaultdict(list)
    for edge in edges(construct):
        found[edge.source].append(edge)
    return found


def _leaving(construct: ast.AST, node: ast.AST) -> list[Edge]:
    """A display may have thousands of edges, and be asked for each."""
    every = edges(construct)
    return _by_source(construct).get(node, []) if len(every) > _FEW else [each for each in every if each.source is node]


def _around(node: ast.AST) -> ast.AST:
    """The construct that a node is an operand of. A receiver belongs to its method's call."""
    above = parent(node)
    if isinstance(above, ast.keyword | ast.Starred):
        return parent(above)
    return method[1] if (method := method_call(node)) else above


def edges_from(node: ast.AST) -> list[Edge]:
    """Where a value goes on from an expression, or from a target that is not a plain name."""
    if isinstance(node, ast.AugAssign) or isinstance(getattr(node, "ctx", None), ast.Store):
        return _leaving(node, node)
    found, comprehension = _leaving(_around(node), node), syntax.filtered_into(node)
    return [*found, *_leaving(comprehension, node)] if comprehension else found


def edges_into(node: ast.AST) -> list[Edge]:
    """What an expression is made of, or what a target is given."""
    is_target = isinstance(getattr(node, "ctx", None), ast.Store) or isinstance(node, ast.arg)
    return [edge for edge in edges(_around(node) if is_target else node) if edge.target is node and not edge.mutates]


def mutations(alias: ast.AST) -> list[Edge]:
    """What is put into a container at one of its uses."""
    return [edge for edge in edges(_around(alias)) if edge.target is alias and edge.mutates]
