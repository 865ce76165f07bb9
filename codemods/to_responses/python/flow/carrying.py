"""How containers carry a value forward: into one, out of one, and from one to another."""

import ast
from collections.abc import Iterable, Iterator

from to_responses.python.flow import containers, origins
from to_responses.python.flow.values import EACH, SOME, At, Escape, Onward, Origin, Path, Selector, Use, overlaps
from to_responses.python.libraries import library
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import argument_around, is_none, last_name, method_call


def put_in(container: ast.expr, path: Path) -> Iterator[Onward]:
    """The value is now at `path` in a container, under every alias."""
    for origin in origins.objects(container):
        if origin.kind != "literal":
            yield Escape("stored", container, last_name(container))
        elif not origin.is_none:
            yield At(origin.node, path)


def _merged(into: ast.AST, path: Path) -> At:
    """The items are now also in another container, at positions that are not known."""
    return At(into, (EACH if isinstance(path[0], int) else path[0], *path[1:]))


def _picked(key: Selector, into: ast.AST, path: Path) -> list[Onward]:
    return [At(into, path[1:])] if overlaps(key, path[0]) else []


def from_container(node: ast.AST, path: Path) -> Iterable[Onward]:
    """What happens to a value when something is done with the container that holds it."""
    match above := parent(node):
        case ast.Subscript() if above.value is node:
            if not isinstance(above.ctx, ast.Load):
                return []
            return (
                [_merged(above, path)]
                if isinstance(above.slice, ast.Slice)
                else _picked(origins.selector(above.slice), above, path)
            )
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return _picked(EACH, above.target, path)
        case ast.BinOp(op=ast.Add() | ast.Mult() | ast.BitOr()) | ast.Dict():
            return [_merged(above, path)]
        case ast.Starred():
            return [_merged(parent(above), path)]
        case ast.AugAssign():
            target = above.target
            aliases = _put_in_target(target, _merged(above, path).path)
            return [_merged(target, path), *aliases]
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if above.left is not node and not is_none(above.left):
            return []
    if copy := containers.filtered_into(node):
        assert isinstance(copy, ast.DictComp)
        tested = [each for each in variable(copy.value).reads if each is not copy.value]
        return [At(copy, path), *(step for each in tested for step in _picked(SOME, each, path))]
    name, call = method_call(node) or ("", None)
    if call and name in library.TAKES_ONE:
        return _picked(origins.selector(call.args[0]) if call.args else EACH, call, path)
    if call and name in ("copy", "result"):
        return [At(call, path)]
    if call and name in ("values", "items"):
        return [At(call, (EACH, *((1,) if name == "items" else ()), *path[1:]))]
    if name in library.ADDS_ONE | library.ADDS_MANY or name in ("clear", "reverse", "keys"):
        return []
    return [Use(node, path)]


def _put_in_target(target: ast.expr, path: Path) -> Iterator[Onward]:
    """`target += ...` changes the list that `target` was before, too."""
    return (At(each.node, path) for each in origins.objects(target) if isinstance(each.node, ast.List | ast.Dict))


def into_container(node: ast.expr, call: ast.Call, path: Path) -> Iterable[Onward] | None:
    """Where an argument goes that is given to a container's method or constructor."""
    argument = argument_around(node)
    key = argument.arg if isinstance(argument, ast.keyword) else None
    if method := containers.container_method(call):
        name, receiver = method
        if name in library.ADDS_ONE and call.args[-1:] == [argument]:
            return put_in(receiver, (EACH, *path))
        if name in library.ADDS_MANY and (key or path):
            return put_in(receiver, (key, *path) if key else _merged(call, path).path)
        if name in library.TAKES_ONE and call.args[1:] == [node]:
            kept = put_in(receiver, (origins.selector(call.args[0]), *path)) if name == "setdefault" else []
            return [At(call, path), *kept]
    name = origins.external_name(call.func)
    if library.is_dict_constructor(name) or any(each.node is call for each in _typed_dict(call)):
        return [At(call, (key, *path))] if key else [At(call, path)] if path else None
    if name in library.GATHERS and not key:
        starred = any(isinstance(each, ast.Starred) for each in call.args)
        return [At(call, (EACH if starred else call.args.index(node), *(path[1:] if argument is not node else path)))]
    if name in ("copy.deepcopy", "copy.copy") and not path:
        return [Use(node)]
    if name in ("builtins.next", "builtins.getattr") and node is call.args[-1] and len(call.args) > 1:
        return [At(call, path)]
    if not path or argument is not node:
        return None
    if name in library.COPIES and not (name == "builtins.sorted" and call.keywords):
        return [_merged(call, path)]
    if name in ("builtins.zip", "builtins.enumerate"):
        return [At(call, (EACH, call.args.index(node) if name == "builtins.zip" else 1, *path[1:]))]
    if name == "builtins.next":
        return _picked(EACH, call, path)
    return [] if name in ("builtins.len", "builtins.isinstance") else None


def _typed_dict(call: ast.Call) -> list[Origin]:
    is_class = any(each.kind == "class" for each in origins.near(call.func))
    return [each for each in origins.near(call) if each.kind == "literal"] if is_class else []
