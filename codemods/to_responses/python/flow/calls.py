"""What a call gives: a function's returns, an instance, or a library's value."""

import ast
from collections.abc import Iterator

from to_responses.python import limits
from to_responses.python.flow import ask, attributes, classes, decorators, fixtures, members, receivers, settings
from to_responses.python.flow.answers import Answer, Gap
from to_responses.python.flow.values import At, Earlier, Origin, Path, Reach
from to_responses.python.index.module import body_scope, implicit_none, module_of
from to_responses.python.source.nodes import Def, Function
from to_responses.python.source.shapes import can_end, string

IMPLICIT = "implicit"
"""Marks the None of a function that ends without a value. Only the readers of results need to know of it."""


def is_generator(function: Function) -> bool:
    yields = any(not isinstance(each, ast.Return) for each in body_scope(function).exits)
    return yields and not (isinstance(function, Def) and fixtures.is_fixture(function))


def returned(function: Function) -> Iterator[Earlier]:
    if isinstance(function, ast.Lambda):
        yield At(function.body)
        return
    exits = body_scope(function).exits
    if is_generator(function):
        yield Origin("literal", function)
    else:
        yield from (At(each.value) for each in exits if each.value)
        if any(not each.value for each in exits) or (exits and can_end(function.body)):
            yield Origin("literal", implicit_none(function), IMPLICIT)
    yield from map(At, decorators.fallbacks(function))
    yield from decorators.gaps(function, caches=False)


def within(step: At | Origin, path: Path) -> Earlier:
    """The value at `path` in what a step leads to."""
    if isinstance(step, At):
        return At(step.node, step.path + path)
    return Gap("unknown", step.node) if path else step


def extend(base: Origin, suffix: str, node: ast.AST) -> Origin | Gap:
    """A third-party value, one step further."""
    if base.name.count(".") >= limits.NAME_LENGTH:
        return Gap("limit", node)
    return Origin("external", node, base.name + suffix, base)


def results_of(callee: ast.expr, call: ast.Call, reach: Reach = Reach.OBJECTS) -> Iterator[Earlier]:
    found = ask.near(callee) if reach is Reach.NEAR else ask.objects(callee)
    yield from (Gap(gap.why, call, gap.detail) for gap in found.gaps)
    if reach is Reach.ALL and isinstance(callee, ast.Attribute):
        yield from _from_others(callee, call, found)
    for origin in found.in_view:
        node = origin.node
        if origin.kind == "function" and isinstance(node, Function):
            yield from returned(node)
        elif origin.kind == "class" and isinstance(node, ast.ClassDef):
            is_own_class = isinstance(callee, ast.Name) and classes.own_class(callee) is not None
            yield Origin("instance", node, "" if is_own_class else "exact")
            yield from [Gap("unknown", call)] if _may_make_another(node) else ()
        elif origin.kind == "instance" and (methods := members.own(node, origin.name, "__call__")):
            yield from (step for method in methods if isinstance(method, Function) for step in returned(method))
        elif origin.kind == "external":
            yield from _library_result(origin, call)
            if reach is Reach.ALL and origin.base and origin.name.endswith(".get") and call.args:
                yield from settings.configured(origin.base, string(call.args[0]))
        elif origin.kind == "builtin":
            yield Origin("builtin", call)
        elif not origin.is_none:
            yield Gap("unknown", call)


def _may_make_another(cls: ast.ClassDef) -> bool:
    """Whether `__new__` is a factory for other classes, and not just a singleton's."""
    made = (each for new in members.own(cls, "exact", "__new__") if isinstance(new, Def) for each in ast.walk(new))
    callees = (ask.near(each.func) for each in made if isinstance(each, ast.Call) and isinstance(each.func, ast.Name))
    return any(each.example(lambda origin: origin.kind == "class" and origin.node is not cls) for each in callees)


def _from_others(callee: ast.Attribute, call: ast.Call, found: Answer[Origin]) -> Iterator[Earlier]:
    """What a method of this name may give on an object that is not known, or in a subclass outside the project."""
    if found.may(lambda each: each.kind == "external" and receivers.may_stand_for(each, [])):
        guesses = members.namesakes(module_of(callee), callee.attr)
        yield from (step for each in guesses if isinstance(each, Function) for step in returned(each))
    elif owner := classes.own_class(callee.value):
        steps = attributes.of_object(Origin("instance", owner), callee.attr, call, Reach.ALL)
        yield from (each for each in steps if isinstance(each, Gap) and each.why == "exported")


def _library_result(callee: Origin, call: ast.Call) -> Iterator[Earlier]:
    name = callee.name
    if name == "builtins.super" and (owner := classes.class_around(call)):
        yield Origin("instance", owner, "super")
        return
    yield from map(At, call.args[1:2] if name.endswith(".get") and name != "os.environ.get" else ())
    values = settings.setting_values(name, call)
    yield from (*values, *settings.parameter_default(name, call))
    yield from () if values else [extend(callee, "()", call)]
