"""Looking back: where the value of an expression can have been made."""

import ast
import sys
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from to_responses.python import limits
from to_responses.python.flow import (
    ask,
    attributes,
    calls,
    classes,
    constructs,
    containers,
    context_managers,
    dumps,
    invocations,
    library_calls,
    members,
    namespaces,
    parameters,
    receivers,
    sessions,
    settings,
)
from to_responses.python.flow.answers import Answer, Gap
from to_responses.python.flow.values import At, Earlier, Origin, Path, Reach
from to_responses.python.index.memo import Cut, query, remembered
from to_responses.python.index.module import Module, module_of, scope_of
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Comprehension, Def, Function, parent
from to_responses.python.source.shapes import last_name, passed_to

_LITERALS = (
    ast.Constant | ast.JoinedStr | ast.List | ast.Tuple | ast.Set | ast.Dict | Comprehension | ast.BinOp | ast.Subscript
) | ast.AugAssign


class _Member(NamedTuple):
    """A binding, read through an instance of a class."""

    node: ast.AST
    instance_of: ast.ClassDef


_State = tuple[Earlier, Path, bool, ast.ClassDef | None]
"""A step; the path that we want from it; whether that is known not to be None; the class that it is read through."""


def _cut(node: ast.AST, cut: Cut) -> Answer[Origin]:
    return Answer(gaps=[Gap(cut, node)])


@ask.origins.answered_by
def origins(node: ast.AST, path: Path = ()) -> Answer[Origin]:
    return _or_nothing(_origins(node, path), node, path)


@query(_cut)
def _origins(node: ast.AST, path: Path) -> Answer[Origin]:
    return _trace(node, path, Reach.ALL)


@ask.origins_until.answered_by
def origins_until(node: ast.AST, stop: Container[ast.AST], path: Path = (), whole: bool = False) -> Answer[Origin]:
    return _or_nothing(_trace(node, path, Reach.ALL, stop, whole), node, path)


def _or_nothing(found: Answer[Origin], node: ast.AST, path: Path) -> Answer[Origin]:
    return found if path or found.may() else Answer(gaps=[Gap("nothing", node)])


@ask.objects.answered_by
def objects(node: ast.AST) -> Answer[Origin]:
    found = near(node)
    return _objects(node) if found.may(lambda each: each.kind == "builtin" and _may_be_container(each.node)) else found


def _may_be_container(node: ast.AST) -> bool:
    return isinstance(node, ast.arg) and not parameters.is_builtin(node.annotation, containers_too=False)


@query(_cut, first_guess=Answer(), is_search=True)
def _objects(node: ast.AST) -> Answer[Origin]:
    return _trace(node, (), Reach.OBJECTS)


@ask.near.answered_by
@query(_cut, first_guess=Answer())
def near(node: ast.AST) -> Answer[Origin]:
    return _trace(node, (), Reach.NEAR)


def _trace(
    start: ast.AST, path: Path, reach: Reach, stop: Container[ast.AST] = (), whole: bool = False
) -> Answer[Origin]:
    found: dict[Origin, None] = {}
    gaps: list[Gap] = []
    seen: set[_State] = set()
    files: set[Module] = set()
    paths: dict[ast.AST, int] = {}
    most_files = limits.RESULT_FILES if stop and not whole else limits.SOURCE_FILES
    most_steps = sys.maxsize if reach is Reach.ALL else limits.RECEIVER_STEPS
    work: list[_State] = [(At(start), path, False, None)]
    while work:
        state = work.pop()
        if state in seen:
            continue
        seen.add(state)
        step, rest, present, instance_of = state
        node = step.node
        files.add(module_of(node))
        if len(files) > most_files or len(seen) > most_steps:
            gaps.append(Gap("limit", start))
            break
        if isinstance(step, At):
            if node in stop and not (whole and (step.path or rest)):
                found[Origin("stop", node)] = None
                continue
            if rest := step.path + rest:
                paths[node] = paths.get(node, 0) + 1
                if len(rest) > limits.PATH_LENGTH or paths[node] > limits.PATHS_PER_NODE:
                    gaps.append(Gap("limit", node))
                    break
            work += _states_before(node, rest, present, instance_of, reach)
        elif isinstance(step, Gap):
            gaps.append(step)
            if step.why == "limit":
                break
        elif rest or (reach is Reach.ALL and step.kind == "instance" and classes.is_enum(node)):
            work += _up_to_a_limit((each, (), present, None) for each in _pick(step, rest, reach))
        elif not (step.is_none and (present or (step.name == calls.IMPLICIT and not stop))):
            found[step] = None
    return Answer(found, gaps)


@remembered
def _states_before(
    node: ast.AST, path: Path, present: bool, instance_of: ast.ClassDef | None, reach: Reach
) -> list[_State]:
    """Last to be taken first."""
    states = _up_to_a_limit(_earlier(node, path, present, instance_of, reach))
    return states if len(states) < 2 or _is_limit(states[-1][0]) else states[::-1]


def _up_to_a_limit(states: Iterable[_State]) -> list[_State]:
    """Nothing makes up for the gap of a limit, so the search ends at the first."""
    found = []
    for state in states:
        found.append(state)
        if _is_limit(state[0]):
            break
    return found


def _is_limit(step: Earlier) -> bool:
    return isinstance(step, Gap) and step.why == "limit"


def _earlier(
    node: ast.AST, path: Path, present: bool, instance_of: ast.ClassDef | None, reach: Reach
) -> Iterator[_State]:
    present = present or (reach is Reach.ALL and not path and _is_narrowed(node))
    for step in _back(node, reach, instance_of):
        if isinstance(step, _Member):
            yield At(step.node), path, present, step.instance_of
            continue
        # `a or b` is never None through `a`.
        is_replaced = isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or) and step.node is not node.values[-1]
        keeps = instance_of is not None and _builds_same_object(node, step.node)
        yield step, path, present or is_replaced, instance_of if keeps else None


def _builds_same_object(node: ast.AST, earlier: ast.AST) -> bool:
    """Whether a step stays within one constructor, or goes to the `super().__init__(...)` that called it."""
    if isinstance(node, ast.arg):
        call = passed_to(earlier)
        return call is not None and last_name(call.func) == "__init__"
    return scope_of(node).frame is scope_of(earlier).frame


def _is_narrowed(node: ast.AST) -> bool:
    return isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load) and is_guarded(node)


def _pick(origin: Origin, path: Path, reach: Reach) -> Iterable[Earlier]:
    node = origin.node
    if isinstance(node, ast.ClassDef) and classes.is_enum(node):
        values = [each.targets[0] for each in node.body if isinstance(each, ast.Assign)]
        return [At(each, path[1:] if origin.kind == "class" else path) for each in values] or [Gap("unknown", node)]
    if reach is Reach.NEAR:
        return [Gap("unknown", node)]
    if origin.kind == "literal":
        return containers.pick(node, path)
    if origin.name == "os.environ":
        return [Origin("env", node, str(path[0]))]
    if origin.kind == "external":
        configured = settings.configured(origin, path[0], path[1:]) if reach is Reach.ALL else []
        return [calls.extend(origin, "[]", node), *configured]
    is_text = origin.kind == "env" or (origin.kind == "builtin" and isinstance(node, ast.Call | ast.Dict))
    return [
        Origin("builtin", node)
        if is_text and last_name(getattr(node, "func", None)) != "popitem"
        else Gap("unknown", node)
    ]


def _back(node: ast.AST, reach: Reach, instance_of: ast.ClassDef | None) -> Iterable[Earlier | _Member]:
    if isinstance(node, ast.Attribute | ast.Subscript | ast.Call) and (stored := sessions.values(node)) is not None:
        return stored
    match node:
        case ast.Name(ctx=ast.Load()):
            found = [At(binding) for binding in variable(node).reaching(node)]
            others = namespaces.overriding(variable(node).scope, node.id, reach)
            return [*found, *others] if found else namespaces.unbound(node)
        case ast.Attribute(ctx=ast.Load()):
            return _attribute(node.value, node.attr, node, reach)
        case ast.expr() if isinstance(getattr(node, "ctx", None), ast.Store):
            return _assigned(node, reach)
        case ast.arg():
            return parameters.received(node, reach, instance_of)
        case ast.alias():
            return namespaces.imported(node, reach)
        case ast.FunctionDef() | ast.AsyncFunctionDef() if classes.is_property(node):
            return calls.returned(node)
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            return [Origin("function", node)]
        case ast.ClassDef():
            return [Origin("class", node)]
        case ast.Call():
            return _result(node, reach)
        case ast.UnaryOp() | ast.Compare():
            return [Origin("builtin", node)]
    return _along_edges(node) or [Origin("literal", node) if isinstance(node, _LITERALS) else Gap("unknown", node)]


def _along_edges(node: ast.AST) -> list[Earlier]:
    if isinstance(node, ast.List | ast.Dict | ast.Tuple) and not isinstance(getattr(node, "ctx", None), ast.Store):
        return []
    return [At(edge.source, edge.take) for edge in constructs.edges_into(node) if not edge.fills]


def _assigned(target: ast.expr, reach: Reach) -> Iterable[Earlier]:
    above = parent(target)
    owner = parent(above) if isinstance(above, ast.Assign | ast.AnnAssign) else None
    if owner and reach is not Reach.ALL and classes.is_enum(owner):
        return [Origin("instance", owner, "exact")]
    if isinstance(above, ast.AnnAssign) and isinstance(owner, ast.ClassDef) and not classes.is_enum(owner):
        return parameters.field_values(above, reach)
    found = _along_edges(target)
    if isinstance(above, ast.AugAssign) and isinstance(target, ast.Name):
        return [*map(At, variable(target).reaching(target)), *found]
    if isinstance(above, ast.withitem) and found == [At(above.context_expr)]:
        return _entered(above.context_expr, reach)
    return found if found or isinstance(above, ast.AnnAssign) else [Gap("unknown", target)]


def _entered(manager: ast.expr, reach: Reach) -> Iterator[Earlier]:
    found = ask.near(manager) if reach is Reach.NEAR else ask.objects(manager)
    if not found.example(lambda each: isinstance(each.node, ast.ClassDef | Def)):
        yield At(manager)
        return
    yield from found.gaps
    for step in (step for origin in found.in_view for step in context_managers.entered(origin)):
        if isinstance(step, ast.AST):
            yield from calls.returned(step) if isinstance(step, Function) else [Gap("unknown", step)]
        else:
            yield step


def _attribute(receiver: ast.expr, name: str, read: ast.AST, reach: Reach) -> Iterator[Earlier | _Member]:
    found = ask.near(receiver) if reach is Reach.NEAR else ask.objects(receiver)
    yield from (Gap(gap.why if gap.why in ("limit", "cycle") else "unknown", read) for gap in found.gaps)
    if reach is Reach.ALL and found.may(lambda each: each.kind == "external" and receivers.may_stand_for(each, [])):
        yield from map(At, members.namesakes(module_of(read), name))
    for origin in found.in_view:
        node = origin.node
        if origin.kind == "module":
            yield from namespaces.member(origin, name, reach)
        elif origin.kind == "instance" and name == "value" and classes.is_enum(node):
            yield At(receiver) if reach is Reach.ALL else Gap("unknown", read)
        elif isinstance(node, ast.ClassDef):
            steps = attributes.of_object(origin, name, read, reach)
            yield from (each if isinstance(each, Gap) else _Member(each, node) for each in steps)
        elif origin.kind == "external":
            yield calls.extend(origin, f".{name}", read)
            yield from settings.option_default(origin, name)
            yield from settings.configured(origin, name) if reach is Reach.ALL else ()
        elif origin.kind == "function" or receivers.may_stand_for(origin, []):
            yield Gap("unknown", read)
        elif not origin.is_none:
            yield Origin("builtin", read)


def _result(call: ast.Call, reach: Reach) -> Iterable[Earlier | _Member]:
    invocation = invocations.invocation(call)
    if invocation.mapped or library_calls.makes_container(call) or dumps.dumped(call):
        return [Origin("literal", call)]
    if steps := _along_edges(call):
        return steps
    args = call.args
    if len(args) > 1 and ask.external_name(call.func) == "builtins.getattr" and (names := ask.strings(args[1])):
        return [*(step for name in names for step in _attribute(args[0], name, call, reach)), *map(At, args[2:])]
    return calls.results_of(invocation.callee, call, reach)
