"""Which arguments of a call reach which parameters of a function, or which fields of a record."""

import ast
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from to_responses.python.flow import ask, classes
from to_responses.python.flow.edges import Edge
from to_responses.python.flow.values import EACH, Invocation
from to_responses.python.index.memo import query
from to_responses.python.source.nodes import Def, Function
from to_responses.python.source.shapes import called


class Signature(NamedTuple):
    """`positional` is None if the order of the parameters is not known."""

    positional: Sequence[ast.AST] | None
    named: Mapping[str, ast.AST]
    vararg: ast.arg | None = None
    kwarg: ast.arg | None = None


def of(function: Function, call: Invocation) -> Signature:
    """The parameters that a call's arguments fill: all but a bound `self`."""
    arguments = function.args
    positional = [*arguments.posonlyargs, *arguments.args]
    bound = positional[:1] if positional and _is_bound(function, positional[0], call.callee) else []
    named = {each.arg: each for each in (*arguments.args, *arguments.kwonlyargs) if each not in bound}
    return Signature(positional[len(bound) :], named, arguments.vararg, arguments.kwarg)


def _is_bound(function: Function, first: ast.arg, callee: ast.expr) -> bool:
    if not isinstance(function, Def) or not classes.owner_of_self(first):
        return False
    if classes.is_classmethod(function):
        return True
    if isinstance(callee, ast.Attribute) and callee.attr == function.name:
        return not _is_class(callee.value)
    # The method may have been taken from its class, and kept under another name.
    taken = _taken_from_class(function) if not function.name.startswith("__") else ()
    return not any(use.node is callee for each in taken for use in ask.uses(each).in_view)


def _is_class(receiver: ast.expr) -> bool:
    return ask.near(receiver).must(lambda each: each.kind == "class")


@query(lambda method, cut: [])
def _taken_from_class(method: Def) -> list[ast.AST]:
    reads = ask.uses(method).aliases
    return [each for each in reads if _is_taken_from_class(each, method.name)]


def _is_taken_from_class(read: ast.AST, name: str) -> bool:
    return isinstance(read, ast.Attribute) and read.attr == name and not called(read) and _is_class(read.value)


def bind(function: Function, call: Invocation) -> list[Edge]:
    return list(edges(of(function, call), call))


def edges(signature: Signature, call: Invocation) -> Iterator[Edge]:
    positional, named, vararg, kwarg = signature
    first_starred = next((index for index, each in enumerate(call.args) if isinstance(each, ast.Starred)), None)
    for index, argument in enumerate(call.args):
        value = argument.value if isinstance(argument, ast.Starred) else argument
        take = (EACH,) * (call.mapped or value is not argument)
        is_placed = first_starred is None or index < first_starred
        if positional is None:
            targets: Sequence[ast.AST] = list(named.values())
        else:
            targets = positional[index : index + 1] if is_placed else positional[first_starred:]
        yield from (Edge(value, each, take) for each in targets)
        if vararg and not (is_placed and targets):
            yield Edge(value, vararg, merges=True) if take else Edge(value, vararg, put=(EACH,), site=call.node)
    for keyword in call.keywords:
        if keyword.arg and keyword.arg in named:
            yield Edge(keyword.value, named[keyword.arg])
        elif not keyword.arg:
            yield from (Edge(keyword.value, each, (name,)) for name, each in named.items())
            yield from [Edge(keyword.value, kwarg, merges=True, skips=frozenset(named))] if kwarg else ()
        elif kwarg:
            yield Edge(keyword.value, kwarg, put=(keyword.arg,), site=keyword)


def can_take(function: Function, call: Invocation) -> bool:
    """False if the call would be a TypeError, and so is the call of some other function of that name."""
    positional, named, vararg, kwarg = of(function, call)
    plain = [each for each in call.args if not isinstance(each, ast.Starred)]
    too_many = not vararg and len(plain) > len(positional or ())
    return not too_many and (kwarg is not None or all(each.arg in named for each in call.keywords if each.arg))
