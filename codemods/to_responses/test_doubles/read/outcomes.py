"""What stands in the method's place, and what it returns or raises."""

import ast

from to_responses.python.flow import ask
from to_responses.python.flow.values import EACH
from to_responses.python.index.module import body_scope, module_of
from to_responses.python.source.nodes import Def, Function, inside, parent
from to_responses.python.source.shapes import is_none, last_name
from to_responses.test_doubles.find.mocks import built
from to_responses.test_doubles.read.reading import (
    RESULT,
    SET_UP,
    STREAM,
    Reading,
    Unsupported,
    constants,
    items,
    known,
    makers,
)


def method(reading: Reading, value: ast.expr) -> None:
    reading.installed.add(value)
    for maker in makers(value, SET_UP):
        if isinstance(maker, Function):
            function(reading, maker)
            reading.methods.append(maker)
            continue
        if (fields := built(maker)) is None or fields.keys() - {"return_value", "side_effect", "name"}:
            raise Unsupported(maker, SET_UP)
        for name in ("return_value", "side_effect"):
            if name in fields:
                outcome(reading, name, fields[name])
        reading.methods.append(maker)


def function(reading: Reading, node: Function) -> None:
    """A function or a class's method in the method's place."""
    exits = body_scope(node).exits
    decorators = set(map(last_name, getattr(node, "decorator_list", ())))
    if decorators - {"staticmethod"} or not all(isinstance(each, ast.Return) for each in exits):
        raise Unsupported(node, RESULT)
    # Its parameters get other names.
    if any(inside(each, node) for each in module_of(node).names.get("locals", ())):
        raise Unsupported(node, SET_UP)
    reading.functions.append(node)
    if isinstance(node, Def) and not exits and isinstance(node.body[-1], ast.Raise):
        reading.outcomes.append(node.body[-1])
    for value in [node.body] if isinstance(node, ast.Lambda) else [each.value for each in exits if each.value]:
        outcome(reading, "return_value", value)


def outcome(reading: Reading, name: str, value: ast.expr) -> None:
    reading.installed.add(value)
    if _gives_none(reading, name, value):
        raise Unsupported(value, RESULT)
    if name == "return_value" and _stream(reading, value):
        return
    found = ask.origins(value)
    # An error is known by its name, also if its class is out of view.
    unseen = [each.node for each in found.gaps]
    for maker in [each.node for each in found.in_view if not each.is_none] + unseen:
        if _is_error(maker):
            reading.outcomes.append(value)
        elif maker in unseen:
            raise Unsupported(maker, RESULT)
        elif name == "return_value":
            reading.results.append(maker)
        elif isinstance(maker, Function):
            function(reading, maker)
            reading.methods.append(maker)
        elif isinstance(maker, ast.List | ast.Tuple | ast.ListComp):
            for each in items(value, maker):
                (reading.outcomes if _is_error(each) else reading.results).append(each)
        else:
            raise Unsupported(maker, RESULT)


def _gives_none(reading: Reading, name: str, value: ast.expr) -> bool:
    """Whether a result is None, on which code that took a key or iterated would now raise another error."""
    if reading.is_old:
        return any(map(is_none, constants(value, () if name == "return_value" else (EACH,))))
    return reading.has_streams and any(map(is_none, [value] if name == "return_value" else getattr(value, "elts", ())))


def _is_error(node: ast.AST) -> bool:
    name = getattr(node, "name", None) or last_name(getattr(node, "func", node))
    return not isinstance(node, Function) and name.endswith(("Error", "Exception", "Timeout", "Interrupt"))


def _stream(reading: Reading, value: ast.expr) -> bool:
    """Take the chunks of a result, if it is a list, `iter` of one, or the call of a generator."""
    inner = value.args[0] if isinstance(value, ast.Call) and last_name(value.func) == "iter" and value.args else value
    if generator := _generator(value):
        exits = body_scope(generator).exits
        yielded = [each.value for each in exits if isinstance(each, ast.Yield) and each.value]
        if len(yielded) < len(exits) or generator.decorator_list:
            raise Unsupported(generator, STREAM)
        reading.installed.update(yielded)
        reading.chunks += [each.node for chunk in yielded for each in known(ask.origins(chunk), STREAM)]
    elif ask.origins(inner).example(lambda each: isinstance(each.node, ast.List | ast.ListComp)):
        reading.installed.add(inner)
        reading.chunks += [each for display in makers(inner) for each in items(inner, display)]
    else:
        return False
    if not reading.moved.streams or "events" in reading.moved.streams:
        raise Unsupported(value, STREAM)
    reading.streams[value] = generator
    reading.outcomes.append(value)
    return True


def _generator(value: ast.expr) -> Def | None:
    found = ask.origins(value.func).only() if isinstance(value, ast.Call) else None
    function = found.node if found else None
    if isinstance(function, Def) and any(isinstance(each, ast.Yield) for each in body_scope(function).exits):
        return function
    return None


def check_generators(reading: Reading) -> None:
    """A generator that now yields events must serve the rewritten doubles alone."""
    for function in filter(None, reading.streams.values()):
        for node, _ in reading.uses(function, STREAM):
            if parent(node) not in reading.outcomes:
                raise Unsupported(node, STREAM)
