"""Whether a program carries on after a built-in error, such as the one that comes of using None."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask
from to_responses.python.flow.errors import attempts_around, way_up
from to_responses.python.flow.values import EACH
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import scope_of
from to_responses.python.source.nodes import Def, ancestors
from to_responses.python.source.shapes import last_name

Caught = frozenset[str]
"""The names of the classes that one handler takes."""

_EVERYTHING = frozenset({"Exception"})
_RETRIES = ("tenacity.", "backoff.", "retry.", "retrying.", "stamina.")
_NAME_THE_ERRORS = ("contextlib.suppress", "pytest.raises")


def is_caught(node: ast.AST, error: type[Exception], instead: type[Exception] | None = None) -> bool:
    """Whether a handler takes `error` from a node, and the program would act otherwise on `instead`, or on no error."""
    is_taken = is_told_apart = False
    for names in (names for place in way_up([node]) for names in _handlers_around(place)):
        takes = _takes(names, error)
        is_taken |= takes
        is_told_apart |= takes != (instead is not None and _takes(names, instead))
        if is_taken and is_told_apart:
            return True
    return False


def _takes(names: Caught, error: type[Exception]) -> bool:
    return any(each.__name__ in names for each in error.__mro__)


@remembered
def _handlers_around(node: ast.AST) -> list[Caught]:
    found = [each for attempt in attempts_around(node) for each in _clauses(attempt)]
    for above in ancestors(node):
        for item in getattr(above, "items", ()):
            if isinstance(call := item.context_expr, ast.Call) and _names_errors(call):
                found += map(_classes, call.args[:1] if last_name(call.func) != "suppress" else call.args)
            else:
                found += _wrapper(item.context_expr)
    for decorator in getattr(scope_of(node).frame.node, "decorator_list", ()):
        found += _wrapper(decorator)
    return found


def _names_errors(call: ast.Call) -> bool:
    return last_name(call.func) == "assertRaises" or ask.external_name(call.func) in _NAME_THE_ERRORS


def _clauses(attempt: ast.Try | ast.TryStar) -> Iterator[Caught]:
    for clause in attempt.handlers:
        last = clause.body[-1]
        passes_it_on = isinstance(last, ast.Raise) and (last.exc is None or last_name(last.exc) == clause.name)
        if not passes_it_on or any(
            isinstance(each, ast.Return | ast.Continue | ast.Break) for each in ast.walk(clause)
        ):
            yield _classes(clause.type) if clause.type else _EVERYTHING


def _classes(caught: ast.expr) -> Caught:
    if isinstance(caught, ast.Tuple):
        return frozenset().union(*map(_classes, caught.elts))
    found = ask.origins(caught).then(lambda each: ask.origins(each.node, (EACH,) * isinstance(each.node, ast.Tuple)))
    classes = found.complete()
    return _EVERYTHING if classes is None else frozenset(each.name.rpartition(".")[2] for each in classes)


def _wrapper(wrapper: ast.expr) -> Iterator[Caught]:
    """What a decorator or a context manager takes: a library's retry, or one of the project's own."""
    callee = wrapper.func if isinstance(wrapper, ast.Call) else wrapper
    for origin in ask.near(callee).in_view:
        if origin.name.startswith(_RETRIES):
            named = {name for each in ast.walk(wrapper) if (name := last_name(each)).endswith(("Error", "Exception"))}
            yield (
                _EVERYTHING
                if not named or "retry_if_not_exception_type" in map(last_name, ast.walk(wrapper))
                else frozenset(named)
            )
        elif isinstance(origin.node, Def):
            attempts = (each for each in ast.walk(origin.node) if isinstance(each, ast.Try | ast.TryStar))
            yield from (names for attempt in attempts for names in _clauses(attempt))
