"""Fake tool calls. Each becomes an output item where it is made, and their list becomes `output`."""

import ast

from to_responses.chat.absence import none_matters
from to_responses.chat.results import Access
from to_responses.python.flow import ask
from to_responses.rewrite.changes import Code, code
from to_responses.test_doubles.find.mocks import is_mock
from to_responses.test_doubles.read.fields import Field, value_of
from to_responses.test_doubles.read.reading import RESULT, Unsupported, items, makers
from to_responses.test_doubles.write import fields
from to_responses.test_doubles.write.base import NAMESPACE, Rewrite


def are_given(calls: ast.expr | None) -> set[bool]:
    """Whether a message has calls: both answers, if that may vary."""
    if not calls or not (displays := makers(calls)) or not any(items(calls, each) for each in displays):
        return {False}
    is_sure = ask.origins(calls).must(lambda each: isinstance(each.node, ast.List) and each.node.elts)
    return {True} if is_sure else {True, False}


def output(rewrite: Rewrite, calls: ast.expr, otherwise: Code, reads: list[Access]) -> ast.expr | Code:
    """The `output` of a message that has `calls`, or `otherwise` if they are empty."""
    # The migrated code takes an empty list of calls for None.
    may_be_empty = not all(getattr(each, "elts", None) for each in makers(calls))
    if may_be_empty and any(none_matters(each.node) for each in reads):
        raise Unsupported(calls, RESULT)
    rewrite.installed.add(calls)
    for display in makers(calls):
        if not isinstance(display, ast.List | ast.ListComp):
            raise Unsupported(display, RESULT)
        rewrite.tool_calls += items(calls, display)
    if len(given := are_given(calls)) == 1:
        return calls if True in given else otherwise
    return code("@ or @", calls, otherwise)


def rewrite_call(rewrite: Rewrite, start: ast.AST) -> None:
    given: set[str] = set()
    for field in fields.of(rewrite, start):
        value = value_of(field.node) if field.name != "function" else None
        if field.name == "function":
            given |= _function(rewrite, start, field)
        elif field.name == "id":
            rewrite.rename(field.node, "call_id")
        elif field.name == "type" and value and ask.strings(value) == ["function"]:
            fields.write(rewrite, field, field.node, {})
        else:
            raise Unsupported(field.node, RESULT)
        given.add(field.name)
    in_history = {"id", "arguments"} if rewrite.moved.reads & {"message", "call"} else set()
    if not given >= in_history | rewrite.reads(kinds=("tool_call", "function")).keys() - {""} or "name" not in given:
        raise Unsupported(start, RESULT)


def _function(rewrite: Rewrite, call: ast.AST, field: Field) -> set[str]:
    """Move the name and the arguments up to the call, and give the names of those that are set."""
    target, answer = fields.take(rewrite, field, ("function",))
    if not answer or not answer.fields.keys() <= {("function", "name"), ("function", "arguments")}:
        raise Unsupported(target, RESULT)
    new: fields.New = {str(route[-1]): value for route, value in answer.fields.items()}
    if "name" in new:
        new = {"type": code('"function_call"'), **new}
        # A mock takes the keyword `name` for itself.
        if isinstance(call, ast.Call) and is_mock(call) and isinstance(field.node, ast.keyword):
            rewrite.replace(call.func, NAMESPACE)
            rewrite.retire_name(call.func)
    fields.write(rewrite, field, target, new)
    return set(new) - {"type"}
