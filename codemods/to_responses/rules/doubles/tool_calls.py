"""Fake tool calls. Each becomes an output item where it is made, and their list becomes `output`."""

import ast

from to_responses.analysis import origins
from to_responses.analysis.shapes import last_name
from to_responses.editing.changes import Code, code
from to_responses.rules.doubles import answers, fields
from to_responses.rules.doubles.base import NAMESPACE, RESULT, Rewrite, Unsupported, items, makers
from to_responses.rules.doubles.fields import Field
from to_responses.rules.doubles.targets import MOCKS


def are_given(calls: ast.expr | None) -> set[bool]:
    """Whether a message has calls: both answers, if that varies."""
    found = origins.origins(calls) if calls else ()
    return {bool(getattr(each.node, "elts", not each.is_none)) for each in found} or {False}


def output(rewrite: Rewrite, calls: ast.expr, otherwise: Code) -> ast.expr | Code:
    """The `output` of a message that has `calls`, or `otherwise` if they are empty."""
    if (given := are_given(calls)) == {False}:
        return otherwise
    rewrite.installed.add(calls)
    for display in makers(calls):
        if not isinstance(display, ast.List | ast.ListComp):
            raise Unsupported(display, RESULT)
        rewrite.tool_calls += items(calls, display)
    return calls if given == {True} else code("@ or @" if isinstance(calls, ast.Name) else "(@) or @", calls, otherwise)


def rewrite_call(rewrite: Rewrite, start: ast.AST) -> None:
    given: set[str] = set()
    for field in fields.of(rewrite, start):
        value = fields.value_of(field.node) if field.name != "function" else None
        if field.name == "function":
            given |= _function(rewrite, start, field)
        elif field.name == "id":
            fields.rename(rewrite, field, "call_id")
        elif field.name == "type" and value and origins.strings(value) == ["function"]:
            fields.write(rewrite, field, field.node, {})
        else:
            raise Unsupported(field.node, RESULT)
        given.add(field.name)
    in_history = {"id"} if rewrite.helpers & {"assistant_message", "chat_tool_call"} else set()
    if not given >= {"name", "arguments"} | in_history | rewrite.reads(kinds=("tool_call", "function")) - {""}:
        raise Unsupported(start, RESULT)


def _function(rewrite: Rewrite, call: ast.AST, field: Field) -> set[str]:
    """Move the name and the arguments up to the call, and give the names of those that are set."""
    target, answer = answers.take(rewrite, field, ("function",))
    if not answer or not answer.fields.keys() <= {("function", "name"), ("function", "arguments")}:
        raise Unsupported(target, RESULT)
    new: fields.New = {str(route[-1]): value for route, value in answer.fields.items()}
    if "name" in new:
        new = {"type": code('"function_call"'), **new}
        # A mock takes the keyword `name` for itself.
        if isinstance(call, ast.Call) and isinstance(field.node, ast.keyword) and last_name(call.func) in MOCKS:
            rewrite.replace(call.func, NAMESPACE)
            rewrite.retire(call.func)
    fields.write(rewrite, field, target, new)
    return set(new) - {"type"}
