"""What takes an error on its way up: `except` clauses, context managers and decorators, with the classes of each."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.errors import attempts_around, surfaces
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import scope_of
from to_responses.python.libraries import definitions
from to_responses.python.names.narrowing import facts
from to_responses.python.source.nodes import Def, Function, ancestors, parent
from to_responses.python.source.shapes import is_argument_of, keyword, last_name, method_call, passed_to, same

Lineage = frozenset[str]
"""An error's class and its bases, each as its package and its own name: `openai.RateLimitError`."""

EVERYTHING = frozenset({"builtins.Exception"})
_RETRIES = ("tenacity.", "backoff.", "retry.", "retrying.", "stamina.")
_MAKE_FUTURES = ("submit", "create_task", "ensure_future", "run_in_executor", "run_coroutine_threadsafe")
_PACKAGES = {"pydantic_core": "pydantic"}
_ERROR_SUFFIXES = ("Error", "Exception", "Timeout", "TryAgain")
_DECORATORS = {*definitions.PLAIN_DECORATORS, "tenacity.Retrying", "tenacity.AsyncRetrying"}
_ABOUT_ERRORS = {None, "retry", "on", "exception", "exceptions", "exception_types", "giveup", "retry_on_exception"}
"""The keywords under which a retry library takes classes of errors, or code that picks among errors."""


class Handler(NamedTuple):
    """`classes` is None if they are not known. `errors` are the names and parameters that are given the error."""

    node: ast.AST
    classes: frozenset[str] | None
    errors: tuple[ast.AST, ...] = ()
    carries_on: bool = True
    """False if all that it does is to raise the same error again."""
    matches_text: bool = False
    """Whether a library searches the error's text for it."""

    def may_take(self, *errors: Lineage) -> bool:
        return self.classes is None or any(not self.classes.isdisjoint(each) for each in errors)

    def may_tell_apart(self, *errors: Lineage) -> bool:
        return self.classes is None or len({self.may_take(each) for each in errors}) > 1


def lineage(error: type[BaseException]) -> Lineage:
    return frozenset(_short(f"{each.__module__}.{each.__name__}") for each in error.__mro__)


def _short(dotted: str) -> str:
    package = dotted.partition(".")[0]
    return f"{_PACKAGES.get(package, package)}.{dotted.rpartition('.')[2]}"


@remembered
def handlers(node: ast.AST) -> Answer[Handler]:
    """Everything that an error from a node can meet, nearest first."""
    places = surfaces(node)
    return Answer(dict.fromkeys(each for place in places.in_view for each in handlers_around(place)), places.gaps)


def is_caught(node: ast.AST, error: type[Exception], instead: type[Exception] | None = None) -> bool:
    """Whether a handler in view takes `error`, and the program would act otherwise on `instead`, or on no error.

    Past a limit lies more of the project's own code, which may have such a handler.
    """
    if any(gap.why == "limit" for gap in handlers(node).gaps):
        return True
    found = [each for each in handlers(node).in_view if each.carries_on]
    old, new = lineage(error), lineage(instead) if instead else frozenset()
    return any(each.may_take(old) for each in found) and any(each.may_tell_apart(old, new) for each in found)


def is_named_around(node: ast.AST, *errors: type[Exception]) -> bool:
    """Whether a handler in a node's own function takes one of these errors, and not just any error."""
    named = [lineage(each) - lineage(Exception) for each in errors]
    return any(each.may_take(*named) for each in handlers_around(node))


@remembered
def handlers_around(node: ast.AST) -> list[Handler]:
    """The handlers of a node's own function."""
    found = [clause(each) for attempt in attempts_around(node) for each in attempt.handlers]
    function = scope_of(node).frame.node
    if isinstance(node, ast.Call) and keyword(node, "return_exceptions"):
        found.insert(0, _gathered(node))
    elif isinstance(node, ast.Call) and last_name(node.func) in _MAKE_FUTURES:
        found[:0] = _asked_for_its_error(node)
    for above in ancestors(node):
        if above is function:
            break
        for item in getattr(above, "items", ()):
            found += _wrapper(item.context_expr)
        # A retry library's `for attempt in Retrying(...): with attempt:`.
        if isinstance(above, ast.For | ast.AsyncFor) and _is_retry(above.iter):
            found += _wrapper(above.iter)
    for decorator in (*reversed(getattr(function, "decorator_list", ())), *_applied_by_a_call(function)):
        found += _wrapper(decorator)
    return found


def _applied_by_a_call(function: ast.AST) -> Iterator[ast.expr]:
    """The decorators in `retry(...)(function)`, and a retry library's functions that are given it."""
    for alias in ask.uses(function).aliases if isinstance(function, Function) else ():
        if (call := passed_to(alias)) and call.args[:1] == [alias]:
            if isinstance(call.func, ast.Call):
                yield call.func
            elif _is_retry(call):
                yield call


def _gathered(call: ast.Call) -> Handler:
    """`asyncio.gather` may give errors among its results. Those made text, or tested to be errors, count."""
    items = (use.node for use in ask.uses(call, (EACH,)).in_view if not use.path)
    return Handler(call, EVERYTHING, tuple(filter(_is_taken_for_an_error, items)))


def _is_taken_for_an_error(item: ast.AST) -> bool:
    passed = [test for test, outcome in facts(item) if outcome] if isinstance(item, ast.expr) else []
    return (
        is_argument_of(item, "str", "repr")
        or _is_class_test(parent(item), item, ("Error",))
        or any(_is_class_test(test, item, _ERROR_SUFFIXES) for test in passed)
    )


def _is_class_test(test: ast.AST, value: ast.AST, suffixes: tuple[str, ...]) -> bool:
    match test:
        case ast.Call(func=ast.Name("isinstance"), args=[subject, kinds]) if same(subject, value):
            return any(last_name(each).endswith(suffixes) for each in ast.walk(kinds))
    return False


def _asked_for_its_error(future: ast.Call) -> list[Handler]:
    """`future.exception()` gives the error without raising it, also in a callback that is given the future."""
    found = []
    for start in (work := list[ast.AST]([future])):
        for name, call in filter(None, (method_call(use.node) for use in ask.uses(start).in_view if not use.path)):
            if name == "exception":
                found.append(Handler(call, EVERYTHING, (call,)))
            elif name == "add_done_callback" and call.args:
                work += [each for each in _first_parameters(call.args[0]) if each not in work]
    return found


def _first_parameters(callback: ast.expr) -> Iterator[ast.arg]:
    for origin in ask.objects(callback).in_view:
        if isinstance(origin.node, Function):
            yield from [each for each in origin.node.args.args if not classes.owner_of_self(each)][:1]


@remembered
def clause(node: ast.ExceptHandler) -> Handler:
    first = node.body[0]
    passes_it_on = isinstance(first, ast.Raise) and (first.exc is None or last_name(first.exc) == node.name)
    taken = classes_in(node.type) if node.type else EVERYTHING
    return Handler(node, taken, (node,) * bool(node.name), not passes_it_on)


def spelled_in(handler: Handler, name: str) -> list[ast.expr]:
    """The expressions in an `except` clause that stand for just one class."""
    caught = handler.node.type if isinstance(handler.node, ast.ExceptHandler) else None
    named = caught.elts if isinstance(caught, ast.Tuple) else [caught] if caught else []
    return [each for each in named if ask.external_name(each) and classes_in(each) == frozenset([name])]


def classes_in(caught: ast.expr) -> frozenset[str] | None:
    """The built-in and third-party classes that an expression is or holds. None if they are not all known."""
    found = ask.origins(caught).then(_members).complete()
    if found is None or any(each.kind not in ("class", "external") and not each.is_none for each in found):
        return None
    return frozenset(_short(each.name) for each in found if each.kind == "external")


def _members(origin: Origin) -> Answer[Origin]:
    return ask.origins(origin.node, (EACH,)) if origin.kind == "literal" and not origin.is_none else Answer([origin])


def _is_retry(wrapper: ast.expr) -> bool:
    return ask.external_name(getattr(wrapper, "func", wrapper)).startswith(_RETRIES)


def _wrapper(wrapper: ast.expr) -> Iterator[Handler]:
    """What a decorator or a context manager takes."""
    callee = wrapper.func if isinstance(wrapper, ast.Call) else wrapper
    for origin in ask.near(callee).in_view or ask.objects(callee).in_view:
        if origin.kind == "external":
            yield from _library_wrapper(wrapper if isinstance(wrapper, ast.Call) else origin.node, origin.name)
        elif isinstance(origin.node, Def | ast.ClassDef):
            yield from _own_wrapper(origin.node)
    if isinstance(wrapper, ast.Call) and last_name(wrapper.func).startswith("assertRaises") and wrapper.args:
        yield Handler(wrapper, classes_in(wrapper.args[0]))


def _own_wrapper(definition: Def | ast.ClassDef) -> Iterator[Handler]:
    for node in ast.walk(definition):
        if isinstance(node, ast.Try | ast.TryStar):
            yield from map(clause, node.handlers)
        elif isinstance(node, ast.Call) and _is_retry(node) and ask.external_name(node.func) in _DECORATORS:
            yield from _wrapper(node)
        elif isinstance(node, Def) and node.name in ("__exit__", "__aexit__"):
            swallows = any(isinstance(each, ast.Return) and each.value for each in ast.walk(node))
            yield Handler(node, EVERYTHING, tuple(node.args.args[1:3]), swallows)


def _library_wrapper(wrapper: ast.AST, name: str) -> Iterator[Handler]:
    """A library takes the classes that it is given. A retry that is given none takes all, and asks our predicates."""
    is_retry = name.startswith(_RETRIES)
    if not is_retry and name not in ("contextlib.suppress", "pytest.raises"):
        return
    settings = list(_settings(wrapper, set()))
    given = [each for each in settings if isinstance(each, Origin)]
    named = {_short(each.name) for each in given if each.kind == "external" and each.name.endswith(_ERROR_SUFFIXES)}
    functions = [each.node for each in given if isinstance(each.node, Function)]
    names_own = any(isinstance(each.node, ast.ClassDef) and classes.foreign_bases(each.node) for each in given)
    excludes = any("not_exception" in each.name or "unless_exception" in each.name for each in given)
    if None in settings:
        yield Handler(wrapper, None)
    elif named:
        yield Handler(wrapper, frozenset(named))
    if is_retry and (excludes or not (named or names_own)):
        yield Handler(wrapper, EVERYTHING)
    if any("exception_message" in each.name for each in given):
        yield Handler(wrapper, EVERYTHING, matches_text=True)
    if functions:
        errors = tuple(each for function in functions for each in function.args.args[:1])
        yield Handler(wrapper, frozenset(named) or EVERYTHING, errors)


def _settings(node: ast.AST, seen: set[ast.AST]) -> Iterator[Origin | None]:
    """What a library's wrapper is given to pick errors by, at any depth. None stands for something out of view."""
    if node in seen:
        return
    seen.add(node)
    match node:
        case ast.Call() if ask.external_name(node.func):
            yield from ask.near(node.func).in_view
            values = [*node.args, *(each.value for each in node.keywords if each.arg in _ABOUT_ERRORS)]
            yield from (each for value in values for each in _settings(value, seen))
        case ast.Starred(value=inner):
            yield from _settings(inner, seen)
        case ast.BinOp(left=left, right=right):
            yield from (*_settings(left, seen), *_settings(right, seen))
        case ast.Tuple(elts=items) | ast.List(elts=items):
            yield from (each for item in items for each in _settings(item, seen))
        case ast.expr():
            found = ask.origins(node)
            yield from (*found.in_view, *[None] * bool(found.gaps))
            yield from (each for origin in found.in_view for each in _settings(origin.node, seen))
