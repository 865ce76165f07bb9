"""The edges of calls that only hand a value on, or that make, fill or open a built-in container."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, classes, invocations
from to_responses.python.flow.edges import Edge, elements, items, keys_of, selector
from to_responses.python.flow.values import EACH, SOME, Origin
from to_responses.python.index.module import module_of
from to_responses.python.libraries import containers
from to_responses.python.libraries.definitions import TYPED_DICTS

_COPIERS = ("copy.copy", "copy.deepcopy")


def edges(call: ast.Call) -> Iterator[Edge]:
    if carried := invocations.passes_through(call):
        yield Edge(carried, call)
    elif method := container_method(call):
        yield from _method(call, *method)
    elif makes_dict(call):
        yield from (Edge(each, call, merges=True, from_pairs=True) for each in call.args[:1])
        yield from items(call.keywords, call)
    else:
        yield from _function(call, ask.external_name(call.func))


def container_method(call: ast.Call) -> tuple[str, ast.expr] | None:
    """The name and receiver of a method call that may be on a built-in container."""
    func = call.func
    if not isinstance(func, ast.Attribute) or func.attr not in containers.METHODS:
        return None
    found = ask.near(func.value).where(lambda each: not each.is_none)
    if found.example(lambda each: each.kind in ("instance", "class", "module")):
        return None
    third_party = found.must(lambda each: each.kind == "external" and "[]" not in each.name)
    return None if third_party and (func.attr != "copy" or call.args) else (func.attr, func.value)


def makes_dict(call: ast.Call) -> bool:
    """Whether a call is `dict(...)`, or that of a `TypedDict`."""
    is_dict_type = module_of(call).whole.subject.is_dict_type

    def is_dict(callee: Origin) -> bool:
        if isinstance(callee.node, ast.ClassDef):
            return callee.kind == "class" and not TYPED_DICTS.isdisjoint(classes.foreign_bases(callee.node))
        return callee.kind == "external" and (callee.name in containers.DICTS or is_dict_type(callee.name))

    callees = ask.near(call.func)
    return bool(callees.in_view) and callees.must(is_dict)


def makes_container(call: ast.Call) -> bool:
    if method := container_method(call):
        return method[0] in ("copy", "values", "items")
    return makes_dict(call) or (ask.external_name(call.func) in containers.MAKERS and not _copies_object(call))


def _copies_object(call: ast.Call) -> bool:
    is_copy = bool(call.args) and ask.external_name(call.func) in _COPIERS
    return is_copy and ask.near(call.args[0]).example(lambda each: each.kind in ("instance", "external")) is not None


def _method(call: ast.Call, name: str, receiver: ast.expr) -> Iterator[Edge]:
    args, changes = call.args, list[Edge]()
    if name in containers.ADDS_ONE:
        changes += elements(args[1:] if name == "insert" else args[:1], receiver, call)
    elif name in containers.ADDS_MANY:
        changes += [Edge(each, receiver, merges=True, from_pairs=name == "update") for each in args]
        changes += items(call.keywords, receiver)
    elif name in containers.TAKES_ONE:
        yield Edge(receiver, call, take=(selector(args[0]) if args else EACH,))
        yield from (Edge(default, call) for default in args[1:2])
        if name == "setdefault" and len(args) == 2:
            changes += [Edge(args[1], receiver, put=(key,), site=call) for key in keys_of(args[0])]
    elif name == "copy":
        yield Edge(receiver, call, merges=True)
    elif name in ("values", "items"):
        yield Edge(receiver, call, take=(SOME,), put=(EACH, 1) if name == "items" else (EACH,))
    yield from (each._replace(mutates=True) for each in changes)


def _function(call: ast.Call, name: str) -> Iterator[Edge]:
    args = call.args
    if name in containers.GATHERS:
        yield from elements(args, call, call, ordered=True)
    elif not args or any(isinstance(each, ast.Starred) for each in args):
        return
    elif _copies_object(call):
        yield Edge(args[0], call, reads=True)
    elif name in containers.COPIES:
        yield Edge(args[0], call, merges=True, reads=name == "builtins.sorted" and bool(call.keywords))
    elif name == "builtins.zip":
        yield from (Edge(each, call, take=(EACH,), put=(EACH, index)) for index, each in enumerate(args))
    elif name == "builtins.enumerate":
        yield Edge(args[0], call, take=(EACH,), put=(EACH, 1))
    elif name == "builtins.next":
        yield Edge(args[0], call, take=(EACH,))
        yield from (Edge(default, call) for default in args[1:])
    elif name in ("builtins.int", "builtins.float") and len(args) == 1:
        yield Edge(args[0], call, reads=True, if_false=True)
