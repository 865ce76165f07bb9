"""Functions and their callers: which arguments reach which parameters."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from to_responses.python.flow import attributes, classes, decorators, fixtures, origins, uses
from to_responses.python.flow.values import EACH, SOME, At, Escape, Invocation, Origin, Path, Trail, unknown
from to_responses.python.index.memo import query
from to_responses.python.index.module import body_scope, module_of, scope_of
from to_responses.python.libraries import library
from to_responses.python.source.nodes import Def, Function, parent
from to_responses.python.source.shapes import (
    alternatives,
    called,
    is_argument_of,
    is_tested,
    last_name,
    none_test,
    passed_to,
)


class Callers(NamedTuple):
    """The calls of a function that are in view, and the reasons to think there are more."""

    invocations: tuple[Invocation, ...] = ()
    gaps: tuple[Escape, ...] = ()


def is_generator(function: Function) -> bool:
    yields = any(not isinstance(each, ast.Return) for each in body_scope(function).exits)
    return yields and not (isinstance(function, Def) and fixtures.is_fixture(function))


def opaque_decorators(function: Function) -> list[str]:
    """The decorators that may change what a function is given or returns."""
    found = function.decorator_list if isinstance(function, Def) else []
    return [decorators.name_of(each) for each in found if not decorators.is_transparent(each)]


def invocation(call: ast.Call) -> Invocation:
    """What a call really calls."""
    name, args, keywords = last_name(call.func), call.args, tuple(call.keywords)
    if name == "partial" and args and _is_run_at_once(call):
        return Invocation(call, args[0], tuple(args[1:]), keywords)
    index = library.RUNNERS.get(name, 0 if name in library.MAPPERS else len(args))
    if index < len(args) and not any(each.kind == "function" for each in origins.near(call.func)):
        mapped = name in library.MAPPERS
        return Invocation(call, args[index], tuple(args[index + 1 :]), () if mapped else keywords, mapped)
    return Invocation(call, call.func, tuple(args), keywords)


def _is_run_at_once(partial: ast.Call) -> bool:
    """Whether a `functools.partial` is all that a runner is given, so that it stands for the call."""
    runner = parent(partial)
    return (
        isinstance(runner, ast.Call)
        and runner.args[library.RUNNERS.get(last_name(runner.func), len(runner.args)) :] == [partial]
        and not runner.keywords
        and origins.external_name(partial.func) == "functools.partial"
        and not any(each.kind == "function" for each in origins.near(runner.func))
    )


def passes_through(call: ast.Call) -> ast.expr | None:
    """The expression whose value a call hands back unchanged."""
    if known := module_of(call).program.subject.passes_through(call):
        return known
    func, last = call.func, call.args[-1] if call.args else None
    if isinstance(last, ast.Call) and last_name(last.func) == "partial" and _is_run_at_once(last):
        return last
    if isinstance(func, ast.Attribute) and func.attr == "result" and not call.args:
        return None if any(each.kind == "function" for each in origins.near(func)) else func.value
    if isinstance(func, ast.Call) and len(call.args) == 1 and decorators.is_transparent(func):
        return call.args[0]
    index = library.PASS_THROUGH.get(origins.external_name(func), len(call.args)) if call.args else 0
    return call.args[index] if index < len(call.args) else None


def invocations_on(trail: Trail) -> Callers:
    """Sort the uses of a callable into calls and the rest."""
    found, gaps = [], list(trail.escapes)
    for node, path in trail.uses:
        call = called(node) or passed_to(node)
        if call and not path and (each := invocation(call)).callee is node:
            found.append(each)
        elif not (is_tested(node) or none_test(node) or last_name(parent(node)) in ("__name__", "__doc__")):
            gaps.append(Escape("referenced", node))
    return Callers(tuple(found), tuple(gaps))


@query(lambda cls, cut: Callers(gaps=(Escape("too-far", cls),)))
def constructions(cls: ast.ClassDef) -> Callers:
    """The calls that make an instance of a class or of a subclass."""
    found: list[Invocation] = []
    gaps: list[Escape] = []
    for each in classes.descendants(cls):
        trail = uses.follow(each)
        made = invocations_on(trail._replace(uses=tuple(use for use in trail.uses if not _names_type(use.node))))
        found += made.invocations
        gaps += made.gaps
        for method in each.body:
            if isinstance(method, Def) and "classmethod" in classes.decorator_names(method) and method.args.args:
                found += invocations_on(uses.follow(method.args.args[0])).invocations
    return Callers(tuple(found), tuple(gaps) if found or gaps else (Escape("no-callers", cls, cls.name),))


def _names_type(node: ast.AST) -> bool:
    """Whether a class is mentioned as a base, a type or a namespace."""
    while isinstance(parent(node), ast.Subscript | ast.Tuple | ast.BinOp):
        node = parent(node)
    above = parent(node)
    return (
        isinstance(above, ast.ClassDef | ast.Attribute | ast.arg | Def)
        or (isinstance(above, ast.AnnAssign) and above.annotation is node)
        or is_argument_of(node, "isinstance", "issubclass", "super", "cast", "Mock", "MagicMock", "AsyncMock")
    )


@query(lambda function, cut: Callers(gaps=(Escape("too-far", function),)))
def callers(function: Function) -> Callers:
    found, gaps = invocations_on(uses.follow(function))
    name, owner = getattr(function, "name", "lambda"), parent(function)
    if isinstance(owner, ast.ClassDef):
        if name in ("__init__", "__call__"):
            made = constructions(owner)
            if name == "__call__":
                instances = [invocations_on(uses.follow(each.node)) for each in made.invocations]
                made = Callers(tuple(each for calls in instances for each in calls.invocations), made.gaps)
            found += tuple(each for each in made.invocations if name == "__call__" or function in targets(each))
            gaps += made.gaps
        elif not name.startswith("_") and classes.foreign_bases(owner) - library.INERT_BASES - library.MODEL_BASES:
            gaps += (Escape("referenced", function, name),)
    gaps += tuple(Escape("decorated", function, each) for each in opaque_decorators(function))
    return Callers(found, gaps if found or gaps else (Escape("no-callers", function, name),))


def targets(call: Invocation) -> list[ast.AST]:
    """The project's functions that a call may run; for a record with no `__init__`, its class."""
    found: list[ast.AST] = []
    for origin in origins.objects(call.callee):
        if origin.kind == "function":
            found.append(origin.node)
        elif origin.kind in ("class", "instance"):
            method = "__init__" if origin.kind == "class" else "__call__"
            found += attributes.own_members(origin.node, origin.name or "exact", method) or [origin.node]
    return found


def owner_of_self(parameter: ast.arg) -> ast.ClassDef | None:
    function = scope_of(parameter).node
    owner = parent(function)
    if isinstance(function, Def) and isinstance(owner, ast.ClassDef) and _positional(function)[:1] == [parameter]:
        return None if "staticmethod" in classes.decorator_names(function) else owner
    return None


def _positional(function: Function) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def _open_positions(function: Function, call: Invocation) -> list[ast.arg]:
    """The positional parameters that a call's arguments fill: all but a bound `self`."""
    positional = _positional(function)
    if not positional or not owner_of_self(positional[0]) or not isinstance(function, Def):
        return positional
    callee = call.callee
    if isinstance(callee, ast.Attribute) and callee.attr == function.name:
        on_class = all(each.kind == "class" for each in origins.near(callee.value))
        if on_class and "classmethod" not in classes.decorator_names(function):
            return positional
    return positional[1:]


def given(call: Invocation, name: str, index: int | None) -> tuple[list[At], bool]:
    """What a call may pass for a parameter, and whether it surely passes something."""
    found = []
    for position, argument in enumerate(call.args if index is not None else ()):
        if isinstance(argument, ast.Starred):
            found.append(At(argument.value, (EACH,)))
        elif position == index or found:
            found.append(At(argument, (EACH,) * call.mapped))
        if position == index:
            if not any(isinstance(each, ast.Starred) for each in call.args[: position + 1]):
                return found, True
            break
    for each in call.keywords:
        if each.arg == name:
            return [At(each.value)], True
        if each.arg is None:
            found.append(At(each.value, (name,)))
    return found, False


def received(parameter: ast.arg, ask_callers: bool) -> Iterator[At | Origin]:
    """What a parameter can be."""
    function = scope_of(parameter).node
    assert isinstance(function, Function)
    if (owner := owner_of_self(parameter)) and isinstance(function, Def):
        yield Origin("class" if "classmethod" in classes.decorator_names(function) else "instance", owner)
    elif parameter in (function.args.vararg, function.args.kwarg):
        yield Origin("literal", parameter)
    elif supplied := declared(parameter.annotation) or fixtures.supplied(parameter):
        yield from supplied
    elif not ask_callers:
        yield unknown(
            parameter,
            "builtin"
            if last_name(getattr(parameter.annotation, "value", parameter.annotation)) in library.BUILTIN_TYPES
            else "",
        )
    else:
        found, gaps = callers(function)
        needs_default = bool(gaps)
        for call in found:
            positions = _open_positions(function, call)
            values, surely = given(call, parameter.arg, positions.index(parameter) if parameter in positions else None)
            needs_default = needs_default or not surely
            yield from values
        if needs_default and (default := _default(function, parameter)):
            yield At(default)
        yield from (unknown(parameter, gap.why) for gap in gaps)


def _default(function: Function, parameter: ast.arg) -> ast.expr | None:
    arguments = function.args
    pairs = zip(reversed(_positional(function)), reversed(arguments.defaults), strict=False)
    return {**dict(pairs), **dict(zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True))}.get(parameter)


def declared(annotation: ast.expr | None) -> list[Origin]:
    """The instances that an annotation promises, if it names only the project's own classes."""
    found: list[Origin] = []
    for option in alternatives(annotation):
        named = origins.near(option) if isinstance(option, ast.Name | ast.Attribute) else ()
        if not named or not all(each.kind == "class" and _is_nominal(each.node) for each in named):
            return []
        found += [Origin("instance", each.node) for each in named]
    return found


def _is_nominal(cls: ast.AST) -> bool:
    return isinstance(cls, ast.ClassDef) and not classes.foreign_bases(cls) & {"Protocol", "TypedDict"}


def extra_keywords(function: Function, call: Invocation) -> Iterable[ast.keyword]:
    """The keywords of a call that land in the function's `**kwargs`."""
    named = {each.arg for each in (*function.args.args, *function.args.kwonlyargs)}
    return [each for each in call.keywords if each.arg not in named]


def extra_arguments(function: Function, call: Invocation) -> Iterable[ast.expr]:
    """The arguments of a call that may land in the function's `*args`."""
    starred = any(isinstance(each, ast.Starred) for each in call.args)
    return call.args if starred else call.args[len(_open_positions(function, call)) :]


def parameters(function: Function, call: Invocation, argument: ast.AST, path: Path) -> Iterator[At]:
    """The parameters in which an argument, a keyword or a starred argument arrives."""
    arguments = function.args
    if isinstance(argument, ast.keyword):
        key, rest = (argument.arg, path) if argument.arg else (path[0], path[1:])
        named = [each for each in (*arguments.args, *arguments.kwonlyargs) if key in (each.arg, SOME)]
        yield from (At(each, rest) for each in named)
        if arguments.kwarg and (key is SOME or not named):
            yield At(arguments.kwarg, (key, *rest))
        return
    positions, index = _open_positions(function, call), call.args.index(argument)
    starred = [position for position, each in enumerate(call.args[: index + 1]) if isinstance(each, ast.Starred)]
    rest = path[1:] if isinstance(argument, ast.Starred) or call.mapped else path
    yield from (At(each, rest) for each in (positions[starred[0] :] if starred else positions[index : index + 1]))
    if arguments.vararg and (starred or index >= len(positions)):
        yield At(arguments.vararg, (EACH, *rest))
