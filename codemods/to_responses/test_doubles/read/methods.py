"""Following a double from `completions` to its method, and to what a test does with that."""

import ast

from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import called, is_argument_of, passed_to, string
from to_responses.test_doubles.find import mocks
from to_responses.test_doubles.find.mocks import METHODS, sources
from to_responses.test_doubles.read import classes, fakes, outcomes
from to_responses.test_doubles.read.fakes import members
from to_responses.test_doubles.read.reading import SET_UP, Reading, Unsupported, makers

_UNAFFECTED = {
    "called", "call_count", "await_count", "reset_mock", "assert_called", "assert_called_once", "assert_not_called",
    "assert_awaited", "assert_awaited_once", "assert_not_awaited", "stop", "__name__",
}  # fmt: skip


def follow_resources(reading: Reading) -> None:
    """The objects that stand for `completions`."""
    reading.installed.update(reading.resources)
    for maker in dict.fromkeys(maker for value in reading.resources for maker in makers(value, SET_UP)):
        if isinstance(maker, ast.ClassDef):
            reading.classes.add(maker)
            for method in classes.methods(maker):
                outcomes.function(reading, method)
            for construction in classes.constructions(reading, maker):
                resource(reading, construction)
            continue
        if (fields := members(maker)) is None or fields.keys() - METHODS:
            raise Unsupported(maker, SET_UP)
        for field in fields.values():
            outcomes.method(reading, field)
        resource(reading, maker)


def resource(reading: Reading, start: ast.AST) -> None:
    for node, path in reading.uses(start, SET_UP):
        above, call = parent(node), passed_to(node)
        if not path and isinstance(above, ast.Attribute) and above.attr in METHODS:
            if isinstance(above.ctx, ast.Store):
                outcomes.method(reading, reading.install(above))
            else:
                reading.methods.append(above)
        elif not path and call and mocks.patch_of(node) and call.args[1:] and string(call.args[1]) in METHODS:
            reading.understood.add(call.args[1])
            follow_patch(reading, call)
        elif not path and isinstance(above, ast.Attribute) and _is_own_member(node, above.attr):
            continue
        elif not ends_patch(node):
            raise Unsupported(node, SET_UP)


def _is_own_member(resource: ast.AST, name: str) -> bool:
    """Whether a name is something that a hand-written class adds, such as its record of calls."""
    owners = [*module_of(resource).classes, *(each for each in sources(resource) if isinstance(each, ast.ClassDef))]
    return any(fakes.has_member(each, name) and any(fakes.has_member(each, m) for m in METHODS) for each in owners)


def ends_patch(node: ast.AST) -> bool:
    """Whether a patch is used as a decorator, or in `with` and given no name."""
    return isinstance(parent(node), ast.withitem) or node in getattr(parent(node), "decorator_list", ())


def follow_methods(reading: Reading) -> None:
    seen: set[ast.AST] = set()
    for start in reading.methods:
        if start not in seen:
            seen.add(start)
            for node, path in reading.uses(start, SET_UP):
                if path:
                    raise Unsupported(node, SET_UP)
                _method_use(reading, node)


def _method_use(reading: Reading, node: ast.AST) -> None:
    above = parent(node)
    name = above.attr if isinstance(above, ast.Attribute) else ""
    stored = isinstance(getattr(above, "ctx", None), ast.Store)
    if name in ("return_value", "side_effect") and stored:
        outcomes.outcome(reading, name, reading.install(above))
    elif name == "return_value":
        reading.attributes.add(above)
        reading.results.append(above)
    elif name == "start" and (started := called(above)):
        reading.methods.append(started)
    elif is_argument_of(node, "enter_context", "enterContext"):
        reading.methods.append(above)
    elif name not in _UNAFFECTED and not ends_patch(node):
        reading.inspections.append(above)


def follow_patch(reading: Reading, patch: ast.Call) -> None:
    for each in mocks.options(patch):
        if each.arg in ("return_value", "side_effect"):
            outcomes.outcome(reading, each.arg, each.value)
        elif each.arg != "autospec" and mocks.mock_name(each.value) not in mocks.MOCKS:
            raise Unsupported(each, SET_UP)
    if new := mocks.replacement(patch):
        outcomes.method(reading, new)
    reading.methods += handles(patch)


def handles(patch: ast.Call) -> list[ast.AST]:
    """Where a test gets hold of the mock that a patch makes."""
    test = parent(patch)
    if not isinstance(test, Def | ast.ClassDef):
        return [patch]
    if mocks.replacement(patch):
        return []
    if not isinstance(test, Def) or patch not in (given := mocks.given_by_patches(test)):
        raise Unsupported(patch, SET_UP)
    return [given[patch]]
