"""Looking back: where the value of an expression can have been made."""

import ast
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from enum import Enum
from itertools import count

from to_responses.python.flow import (
    attributes,
    calls,
    classes,
    containers,
    namespaces,
    records,
    reflection,
    sessions,
    settings,
)
from to_responses.python.flow.values import EACH, MAX_PATH, MAX_SHAPES, SOME, At, Origin, Path, Selector, unknown
from to_responses.python.index.memo import query
from to_responses.python.index.module import body_scope, implicit_none, module_of
from to_responses.python.libraries import library
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Comprehension, Function, parent
from to_responses.python.source.shapes import can_end, integer, string

Step = At | Origin
_IMPLICIT = "implicit"
"""Marks the None of a function that ends without a value. Only the readers of results need to know of it."""
_MAX_CHAIN = 12
_MAX_OBJECT_STEPS = 150
_MAX_FILES = 12
"""A value with sources in more files than this counts as out of view."""


class Reach(Enum):
    """How hard to look. Most questions only sort out receivers, and full answers would visit the whole project."""

    NEAR = "through names, imports, annotations, returns and a class's own attributes"
    OBJECTS = "also through callers and containers, for a bounded number of steps"
    ALL = "also guessing by name what an attribute of an unknown object may be"


@query(lambda node, cut: (unknown(node, "too-far"),))
def origins(node: ast.AST, path: Path = ()) -> tuple[Origin, ...]:
    return trace(node, path)


@query(lambda node, cut: (unknown(node, "too-far"),))
def objects(node: ast.AST) -> tuple[Origin, ...]:
    """What a receiver or a callee can be."""
    found = near(node)
    return (
        trace(node, reach=Reach.OBJECTS)
        if any(each.kind == "unknown" and each.name != "builtin" for each in found) or isinstance(node, ast.Attribute)
        else found
    )


@query(lambda node, cut: (unknown(node, "too-far"),))
def near(node: ast.AST) -> tuple[Origin, ...]:
    """What an expression plainly is."""
    return trace(node, reach=Reach.NEAR)


def trace(
    start: ast.AST, path: Path = (), stop: Container[ast.AST] = (), reach: Reach = Reach.ALL, whole: bool = False
) -> tuple[Origin, ...]:
    """Every origin of the value at `path` in `start`, going no further back than the nodes in `stop`.

    With `whole`, only the value itself stops there, and not a container that it is taken from.
    """
    found: dict[Origin, None] = {}
    seen, files = set(), set()
    visits: dict[ast.AST, Iterator[int]] = defaultdict(count)
    work: list[tuple[Step, Path, bool]] = [(At(start), path, False)]
    while work:
        state = step, rest, present = work.pop()
        if state in seen:
            continue
        seen.add(state)
        files.add(module_of(step.node))
        if (reach is not Reach.ALL and len(seen) > _MAX_OBJECT_STEPS) or (
            len(files) > _MAX_FILES and (whole or not stop)
        ):
            return (*found, unknown(start, "too-far"))
        if isinstance(step, Origin):
            if rest and reach is Reach.NEAR:
                found[unknown(step.node)] = None
            elif rest:
                work += [(each, (), present) for each in _pick(step, rest)]
            elif not (step.is_none and (present or (step.name == _IMPLICIT and not stop))):
                found[step] = None
            continue
        node, rest = step.node, step.path + rest
        stops = node in stop and not (whole and rest)
        if stops or len(rest) > MAX_PATH or (rest and next(visits[node]) > MAX_SHAPES):
            found[Origin("stop", node) if stops else unknown(node, "too-far")] = None
            continue
        steps = list(_back(node, reach))
        narrowed = reach is Reach.ALL and not (present or rest) and _narrowed(node)
        for each in reversed(steps):
            # `a or b` is never None through `a`.
            fallback = isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or) and each is not steps[-1]
            work.append((each, rest, present or fallback or narrowed))
    return tuple(found)


def external_name(node: ast.AST) -> str:
    """The dotted name of the third-party or built-in thing that `node` always is, or else ""."""
    names = {origin.name if origin.kind == "external" else "" for origin in near(node) if not origin.is_none}
    return names.pop() if len(names) == 1 else ""


def constants(node: ast.AST, path: Path = ()) -> list[ast.Constant]:
    """The visible constants among the origins."""
    return [origin.node for origin in origins(node, path) if isinstance(origin.node, ast.Constant)]


def strings(node: ast.AST) -> list[str] | None:
    """Every string that `node` can be, or None if it can be anything else."""
    found = [string(origin.node) for origin in near(node)]
    return [each for each in found if each is not None] if found and None not in found else None


def selector(index: ast.expr) -> Selector:
    """What a subscript picks."""
    number, text = integer(index), string(index)
    return text if text is not None else SOME if number is None else number if number >= 0 else EACH


def _narrowed(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load) and is_guarded(node)


def _pick(origin: Origin, path: Path) -> Iterable[Step]:
    if origin.kind == "literal":
        return containers.pick(origin.node, path)
    if origin.name == "os.environ":
        return [Origin("env", origin.node, str(path[0]))]
    if origin.kind == "external":
        return [_extend(origin, "[]", origin.node)]
    return [origin if origin.kind == "unknown" else unknown(origin.node)]


def _extend(base: Origin, suffix: str, node: ast.AST) -> Origin:
    return unknown(node) if base.name.count(".") > _MAX_CHAIN else Origin("external", node, base.name + suffix, base)


def _back(node: ast.AST, reach: Reach) -> Iterable[Step]:
    if isinstance(node, ast.Attribute | ast.Subscript | ast.Call) and (stored := sessions.values(node)) is not None:
        return stored
    match node:
        case ast.Name(ctx=ast.Load()):
            found = [At(binding) for binding in variable(node).reaching(node)]
            return (
                [*found, *namespaces.overriding(variable(node).scope, node.id)] if found else namespaces.unbound(node)
            )
        case ast.Attribute(ctx=ast.Load()):
            return attribute(node.value, node.attr, node, reach)
        case ast.Subscript(ctx=ast.Load()) if not isinstance(node.slice, ast.Slice):
            return [At(node.value, (selector(node.slice),))]
        case ast.Name() | ast.Attribute() | ast.Subscript() if isinstance(node.ctx, ast.Store):
            return _assigned(node, reach)
        case ast.arg():
            return calls.received(node, reach is not Reach.NEAR)
        case ast.alias():
            return namespaces.imported(node)
        case ast.FunctionDef() | ast.AsyncFunctionDef() if classes.is_property(node):
            return returned(node)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            return [Origin("function", node)]
        case ast.ClassDef():
            return [Origin("class", node)]
        case ast.Call():
            return _result(node, reach)
        case ast.Await() | ast.NamedExpr():
            return [At(node.value)]
        case ast.IfExp():
            return [At(node.body), At(node.orelse)]
        case ast.BoolOp():
            return [At(value) for value in node.values]
    return [Origin("literal", node) if isinstance(node, _LITERALS) else unknown(node)]


_LITERALS = (
    ast.Constant | ast.JoinedStr | ast.List | ast.Tuple | ast.Set | ast.Dict | Comprehension | ast.BinOp | ast.Subscript
)


def _assigned(target: ast.expr, reach: Reach, path: Path = ()) -> Iterable[Step]:
    match above := parent(target):
        case ast.Assign() | ast.NamedExpr():
            return [At(above.value, path)]
        case ast.AnnAssign() if isinstance(parent(above), ast.ClassDef):
            return records.field_values(above, reach is not Reach.NEAR)
        case ast.AnnAssign():
            return [At(above.value, path)] if above.value else []
        case ast.AugAssign():
            earlier = variable(target).reaching(target) if isinstance(target, ast.Name) else []
            return [*map(At, earlier), Origin("literal", above)]
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return [At(above.iter, (EACH, *path))]
        case ast.withitem():
            return [At(above.context_expr, path)]
        case ast.Tuple() | ast.List():
            starred = any(isinstance(element, ast.Starred) for element in above.elts)
            return _assigned(above, reach, (EACH if starred else above.elts.index(target), *path))
    return [unknown(target)]


def attribute(receiver: ast.expr, name: str, read: ast.AST, reach: Reach) -> Iterator[Step]:
    for origin in near(receiver) if reach is Reach.NEAR else objects(receiver):
        if origin.kind == "module":
            yield from namespaces.member(origin, name)
        elif origin.kind in ("instance", "class"):
            bindings = (attributes.own_members if reach is Reach.NEAR else attributes.members)(
                origin.node, origin.name, name
            )
            yield from map(At, bindings)
            if not bindings or reflection.is_set_unseen(origin.node, name):
                yield unknown(read)
        elif origin.kind == "external":
            yield _extend(origin, f".{name}", read)
            yield from settings.option_default(origin, name, read)
            if reach is Reach.ALL and library.may_hold_anything(origin.name):
                yield from map(At, attributes.by_name(read, name))
        elif origin.kind == "unknown":
            yield unknown(read, "builtin" if origin.name == "builtin" else "")
            yield from map(At, attributes.by_name(read, name) if reach is Reach.ALL else ())
        elif not origin.is_none:
            yield unknown(read, "builtin")


def returned(function: Function) -> Iterator[Step]:
    if isinstance(function, ast.Lambda):
        yield At(function.body)
        return
    exits = body_scope(function).exits
    if calls.is_generator(function):
        yield Origin("literal", function)
        return
    yield from (At(each.value) for each in exits if each.value)
    if any(not each.value for each in exits) or (exits and can_end(function.body)):
        yield Origin("literal", implicit_none(function), _IMPLICIT)
    if any(name not in library.CACHES for name in calls.opaque_decorators(function)):
        yield unknown(function, "decorated")


def _result(call: ast.Call, reach: Reach) -> Iterator[Step]:
    invocation = calls.invocation(call)
    if invocation.mapped:
        yield Origin("literal", call)
    elif (carried := calls.passes_through(call)) is not None:
        yield At(carried)
    elif (steps := containers.method_result(call)) is not None:
        yield from steps
    else:
        yield from results_of(invocation.callee, call, reach)


def results_of(callee: ast.expr, call: ast.Call, reach: Reach = Reach.OBJECTS) -> Iterator[Step]:
    for origin in {Reach.NEAR: near, Reach.OBJECTS: objects, Reach.ALL: _callees}[reach](callee):
        node = origin.node
        if origin.kind == "function" and isinstance(node, Function):
            yield from returned(node)
        elif origin.kind == "class" and isinstance(node, ast.ClassDef):
            typed_dict = "TypedDict" in classes.foreign_bases(node)
            exact = "" if isinstance(callee, ast.Name) and callee.id == "cls" else "exact"
            yield Origin("literal", call) if typed_dict else Origin("instance", node, exact)
        elif origin.kind == "instance" and (methods := attributes.members(node, origin.name, "__call__")):
            yield from (step for method in methods if isinstance(method, Function) for step in returned(method))
        elif origin.kind == "external":
            yield from _external_result(origin, call, reach)
        elif not origin.is_none:
            yield unknown(call, origin.name if origin.kind == "unknown" else "")


def _callees(callee: ast.expr) -> tuple[Origin, ...]:
    found = objects(callee)
    if isinstance(callee, ast.Attribute) and any(map(classes.is_untyped, found)):
        guesses = [each for each in attributes.by_name(callee, callee.attr) if isinstance(each, Function)]
        return (*found, *(Origin("function", each) for each in guesses))
    return found


def _external_result(callee: Origin, call: ast.Call, reach: Reach) -> Iterator[Step]:
    name, args = callee.name, call.args
    if name in ("copy.copy", "copy.deepcopy") and args and any(each.kind == "instance" for each in near(args[0])):
        yield At(args[0])
    elif containers.is_constructor(name):
        yield Origin("literal", call)
    elif name == "builtins.super" and (owner := classes.class_around(call)):
        yield Origin("instance", owner, "super")
    elif name == "builtins.getattr" and len(args) > 1 and (names := strings(args[1])):
        for each in names:
            yield from attribute(args[0], each, call, reach)
        yield from map(At, args[2:])
    elif name == "builtins.next" and args:
        yield At(args[0], (EACH,))
        yield from map(At, args[1:])
    elif name in ("builtins.int", "builtins.float") and len(args) == 1:
        yield At(args[0])
    else:
        yield from map(At, args[1:2] if name.endswith(".get") and name != "os.environ.get" else ())
        yield from settings.setting_values(name, call) or [_extend(callee, "()", call)]
