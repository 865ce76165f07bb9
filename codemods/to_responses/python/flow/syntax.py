"""The edges of Python's own expressions and statements."""

import ast
from collections.abc import Iterable, Iterator
from itertools import islice

from to_responses.python.flow import context_managers
from to_responses.python.flow.edges import Edge, elements, keys_of, selector
from to_responses.python.flow.values import EACH, KEY, SOME
from to_responses.python.index.module import scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import ancestors, parent
from to_responses.python.source.shapes import last_name


def edges(node: ast.AST) -> Iterable[Edge]:
    """An edge into a function is one to its callers: the function returns or yields the value."""
    match node:
        case ast.Assign():
            return [Edge(node.value, target) for target in node.targets]
        case ast.AnnAssign(value=ast.expr() as value):
            return [Edge(value, node.target)]
        case ast.NamedExpr():
            return [Edge(node.value, node.target), Edge(node.value, node)]
        case ast.AugAssign():
            return [
                Edge(node.value, node, merges=True),
                Edge(node.value, node.target, merges=True, mutates=True),
                Edge(node, node.target),
            ]
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return [Edge(node.iter, node.target, take=(EACH,))]
        case ast.withitem(optional_vars=ast.expr() as target):
            return context_managers.edges(node.context_expr, target)
        case ast.arguments():
            return _defaults(node)
        case ast.Await():
            return [Edge(node.value, node)]
        case ast.IfExp():
            return [Edge(node.body, node), Edge(node.orelse, node)]
        case ast.BoolOp():
            *tested, last = node.values
            is_and = isinstance(node.op, ast.And)
            return [*(Edge(each, node, reads=True, if_false=is_and) for each in tested), Edge(last, node)]
        case ast.Return(value=ast.expr() as value) | ast.Lambda(body=value):
            return [Edge(value, scope_of(value).frame.node)]
        case ast.Yield(value=ast.expr() as value):
            return [Edge(value, scope_of(value).frame.node, put=(EACH,), site=node)]
        case ast.YieldFrom():
            return [Edge(node.value, scope_of(node).frame.node, merges=True)]
        case ast.Subscript():
            return _subscript(node)
    return _display(node)


def _defaults(node: ast.arguments) -> list[Edge]:
    positional = [*node.posonlyargs, *node.args][::-1]
    pairs = zip([*node.kwonlyargs, *positional], [*node.kw_defaults, *node.defaults[::-1]], strict=False)
    return [Edge(value, parameter) for parameter, value in pairs if value]


def _subscript(node: ast.Subscript) -> Iterator[Edge]:
    """A subscript that is assigned stands for the value that it is given, which goes on into the container."""
    is_slice = isinstance(node.slice, ast.Slice)
    if isinstance(node.ctx, ast.Load):
        yield Edge(node.value, node, merges=True) if is_slice else Edge(node.value, node, take=(selector(node.slice),))
    elif isinstance(node.ctx, ast.Store) and is_slice:
        yield Edge(node, node.value, merges=True, mutates=True)
    elif isinstance(node.ctx, ast.Store):
        keys = keys_of(node.slice)
        yield from (Edge(node, node.value, put=(key,), site=node, mutates=True) for key in keys)
        if SOME in keys:
            yield Edge(node.slice, node.value, put=(KEY,), site=node, mutates=True)


def _display(node: ast.AST) -> Iterator[Edge]:
    match node:
        case ast.List(ctx=ast.Store()) | ast.Tuple(ctx=ast.Store()):
            starred = any(isinstance(each, ast.Starred) for each in node.elts)
            for index, each in enumerate(node.elts):
                if isinstance(each, ast.Starred):
                    yield Edge(node, each.value)
                else:
                    yield Edge(node, each, take=(EACH if starred else index,))
        case ast.List() | ast.Set() | ast.Tuple():
            yield from elements(node.elts, node, node, ordered=isinstance(node, ast.Tuple))
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            yield from elements([node.elt], node, node)
        case ast.Dict():
            for key, value in zip(node.keys, node.values, strict=True):
                yield from [Edge(value, node, put=(each,), site=node) for each in keys_of(key)] if key else ()
                yield from () if key else [Edge(value, node, merges=True)]
        case ast.DictComp() if source := filtered(node):
            yield Edge(source, node, merges=True)
        case ast.DictComp():
            yield Edge(node.value, node, put=(SOME,), site=node)
            yield Edge(node.key, node, put=(KEY,), site=node)
        case ast.BinOp(op=ast.Add() | ast.Mult() | ast.BitOr()):
            yield Edge(node.left, node, merges=True)
            yield Edge(node.right, node, merges=True)


def filtered(node: ast.AST) -> ast.expr | None:
    """`source`, for `{key: value for key, value in source.items() if ...}` with tests of the value alone."""
    match node:
        case ast.DictComp(
            key=ast.Name() as key,
            value=ast.Name() as value,
            generators=[
                ast.comprehension(
                    target=ast.Tuple(elts=[first, second]), iter=ast.Call(func=ast.Attribute(attr="items") as items)
                )
            ],
        ) if (last_name(first), last_name(second)) == (key.id, value.id) and variable(key).reads == [key]:
            return items.value
    return None


def filtered_into(source: ast.AST) -> ast.AST | None:
    """The comprehension for which `source` is `filtered`."""
    if last_name(parent(source)) != "items":
        return None
    above = list(islice(ancestors(source), 4))[-1]
    return above if filtered(above) is source else None
