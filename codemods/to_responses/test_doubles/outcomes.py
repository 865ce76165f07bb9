"""What stands in the method's place, and what it returns or raises."""

import ast

from to_responses.python.flow import ask
from to_responses.python.flow.values import EACH
from to_responses.python.index.module import body_scope
from to_responses.python.source.nodes import Function
from to_responses.python.source.shapes import is_none, last_name
from to_responses.test_doubles import assertions, streams
from to_responses.test_doubles.base import RESULT, SET_UP, Rewrite, Unsupported, built, constants, items, makers


def method(rewrite: Rewrite, value: ast.expr) -> None:
    rewrite.installed.add(value)
    for maker in makers(value, SET_UP):
        if isinstance(maker, Function):
            function(rewrite, maker)
            rewrite.methods.append(maker)
            continue
        if (fields := built(maker)) is None or fields.keys() - {"return_value", "side_effect", "name"}:
            raise Unsupported(maker, SET_UP)
        for name in ("return_value", "side_effect"):
            if name in fields:
                outcome(rewrite, name, fields[name].value)
        rewrite.methods.append(maker)


def function(rewrite: Rewrite, node: Function) -> None:
    """A function or a class's method in the method's place."""
    exits = body_scope(node).exits
    decorators = set(map(last_name, getattr(node, "decorator_list", ())))
    if decorators - {"staticmethod"} or not all(isinstance(each, ast.Return) for each in exits):
        raise Unsupported(node, RESULT)
    assertions.parameters(rewrite, node)
    for value in [node.body] if isinstance(node, ast.Lambda) else [each.value for each in exits if each.value]:
        outcome(rewrite, "return_value", value)


def outcome(rewrite: Rewrite, name: str, value: ast.expr) -> None:
    rewrite.installed.add(value)
    if _gives_none(rewrite, name, value):
        raise Unsupported(value, RESULT)
    if name == "return_value" and streams.install(rewrite, value):
        return
    found = ask.origins(value)
    # An error is known by its name, also if its class is out of view.
    unseen = [each.node for each in found.gaps]
    for maker in [each.node for each in found.in_view if not each.is_none] + unseen:
        if _is_error(maker):
            rewrite.outcomes.append(value)
        elif maker in unseen:
            raise Unsupported(maker, RESULT)
        elif name == "return_value":
            rewrite.results.append(maker)
        elif isinstance(maker, Function):
            function(rewrite, maker)
            rewrite.methods.append(maker)
        elif isinstance(maker, ast.List | ast.Tuple | ast.ListComp):
            for each in items(value, maker):
                (rewrite.outcomes if _is_error(each) else rewrite.results).append(each)
        else:
            raise Unsupported(maker, RESULT)


def _gives_none(rewrite: Rewrite, name: str, value: ast.expr) -> bool:
    """Whether a result is None, on which code that took a key or iterated would now raise another error."""
    if rewrite.is_old:
        return any(map(is_none, constants(value, () if name == "return_value" else (EACH,))))
    return rewrite.has_streams and any(map(is_none, [value] if name == "return_value" else getattr(value, "elts", ())))


def _is_error(node: ast.AST) -> bool:
    name = getattr(node, "name", None) or last_name(getattr(node, "func", node))
    return not isinstance(node, Function) and name.endswith(("Error", "Exception", "Timeout", "Interrupt"))
