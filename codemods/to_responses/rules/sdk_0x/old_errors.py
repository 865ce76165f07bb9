"""The errors of the SDK from before 1.0. Each class becomes those that are now raised in its place.

except openai.error.InvalidRequestError:
except (openai.BadRequestError, openai.NotFoundError):
"""

import ast
from collections.abc import Callable, Sequence

from to_responses.chat import error_uses, errors
from to_responses.chat.results import access
from to_responses.chat.sites import Site
from to_responses.python.flow import ask, catching
from to_responses.python.flow.catching import Handler, Lineage
from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import ancestors, parent
from to_responses.python.source.shapes import called, last_name, passed_to, string
from to_responses.rewrite.changes import Code, code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.sdk_0x.old_sdk import OLD_SDK
from to_responses.rules.sdk_upgrade import may_install

MISSING_KEY = Reason(
    "old-sdk",
    "AuthenticationError is named {where}, and a missing key no longer raises it. Name it in the except clause.",
)
SHARED_CLASS = Reason(
    "old-sdk",
    "The current SDK has one class for {one} and {other}, which the code {where} tells apart. Catch both together.",
)
BROKEN_STREAM = Reason(
    "old-sdk",
    "APIError is caught {where} for a stream that breaks off, and is now the base of every error. Catch OpenAIError.",
)
OTHER_STATUS = Reason(
    "old-sdk",
    "APIError also stood for statuses such as 413, which would now pass the handler {where}. Name it in that clause.",
)

ERRORS = {
    "InvalidRequestError": ("BadRequestError", "NotFoundError"),
    "AuthenticationError": ("AuthenticationError",),
    "PermissionError": ("PermissionDeniedError",),
    "TryAgain": ("ConflictError",),
    "RateLimitError": ("RateLimitError",),
    "APIError": ("InternalServerError",),
    "ServiceUnavailableError": ("InternalServerError",),
    "Timeout": ("APITimeoutError",),
    "APIConnectionError": ("APIConnectionError",),
    "OpenAIError": ("OpenAIError",),
}
_ALSO_TAKES = {
    "APIConnectionError": "Timeout",
    "APIError": "ServiceUnavailableError",
    "ServiceUnavailableError": "APIError",
}
"""A handler for the first of these now gets the second too."""
_ERROR_FIELDS = ("http_status", "json_body", "http_body", "user_message", "error", "_message", "headers")


def _old(name: str) -> Lineage:
    return catching.lineage(Exception) | {"openai.OpenAIError", f"openai.{name}"}


def rewrite_mention(draft: Draft, error: ast.expr, name: str, spell: Callable[[str], Code]) -> None:
    """`spell` gives the code for a current class."""
    _check_mention(draft, error, name)
    first, *more = map(spell, ERRORS[name])
    above, call = parent(error), passed_to(error)
    if name == "APIError" and _is_caught_by_name(error):
        draft.replace(error, code("$old_api_error()"))
    elif name == "AuthenticationError" and _is_caught_by_name(error):
        draft.replace(error, code("$or_missing_key(@)", first))
    elif not more:
        draft.replace(error, first)
    elif isinstance(above, ast.List):
        draft.replace_item(error, first, *more)
    elif isinstance(above, ast.Tuple) and not module_of(above).text.comments(module_of(above).text.span(above)):
        draft.replace(error, first)
        end = above.elts.index(error) + 1
        items: list[ast.AST | Code] = [*above.elts[:end], *more, *above.elts[end:]]
        lines = "(\n" + "    @,\n" * len(items) + ")"
        draft.replace(above, code(lines if above.end_lineno != above.lineno else _tuple(len(items)), *items))
    elif isinstance(above, ast.ExceptHandler | ast.Assign) or (call and ask.external_name(call.func)):
        draft.replace(error, code(_tuple(len(more) + 1), first, *more))
    else:
        draft.hold(OLD_SDK, error, name=f"{name}, which is now two classes")


def _is_caught_by_name(error: ast.AST) -> bool:
    """A clause looks at its classes when the error is there, so it alone can pick by status."""
    above = parent(error)
    return isinstance(parent(above) if isinstance(above, ast.Tuple) else above, ast.ExceptHandler)


def _tuple(length: int) -> str:
    return f"({', '.join('@' * length)})"


def _check_mention(draft: Draft, error: ast.expr, name: str) -> None:
    """Errors are now built in another way and have other fields, so they may only be caught."""
    if isinstance(parent(error), ast.Raise | ast.ClassDef) or called(error):
        draft.hold(OLD_SDK, error, name="An SDK error that the program raises")
    if clause := next((each for each in ancestors(error) if isinstance(each, ast.ExceptHandler)), None):
        _check_order(draft, [catching.clause(each) for each in getattr(parent(clause), "handlers", ())])
        _check_uses(draft, catching.clause(clause))
    if name == "AuthenticationError" and not _is_caught_by_name(error):
        draft.hold(MISSING_KEY, error)


def check_handlers(draft: Draft, calls: list[Site]) -> None:
    """Each error of a call must meet the handler that it met, and that must not read the fields that are gone."""
    for site in calls:
        streams = draft.run.results.streams(site)
        for place in (site.node, *streams):
            handlers, _ = errors.handlers_of(place, *map(_old, ERRORS))
            _check_order(draft, handlers)
            if place is site.node and not _always_has_a_key(site) and may_install(site.module, "3"):
                _keep_a_missing_key(draft, handlers)
            for handler in handlers:
                _check_uses(draft, handler)
                if place in streams and handler.may_tell_apart(_old("APIError"), _old("OpenAIError")):
                    draft.hold(BROKEN_STREAM, handler.node)


def _always_has_a_key(site: Site) -> bool:
    """Whether the call's file sets the key at its top, to a literal or to a variable that must exist."""
    stores = (parent(each) for each in site.module.attributes.get("api_key", ()) if isinstance(each.ctx, ast.Store))
    keys = [getattr(each, "value", None) if each in site.module.tree.body else None for each in stores]
    return bool(keys) and all(string(each) or isinstance(each, ast.Subscript) for each in keys)


def _keep_a_missing_key(draft: Draft, handlers: Sequence[Handler]) -> None:
    """From 3.0 a missing key raises TypeError, which a clause for OpenAIError would let pass."""
    served = set()
    for handler in handlers:
        if parent(handler.node) not in served and not handler.may_take(catching.lineage(TypeError)):
            for each in catching.spelled_in(handler, "openai.OpenAIError"):
                draft.enclose(each, "$or_missing_key(@)")
        if handler.may_take(_old("AuthenticationError")):
            served.add(parent(handler.node))


def _check_order(draft: Draft, handlers: Sequence[Handler]) -> None:
    """No handler may now take an error that used to pass it and reach another."""
    for index, handler in enumerate(handlers):
        earlier = [each for each in handlers[:index] if parent(each.node) is parent(handler.node)]
        for name, other in _ALSO_TAKES.items():
            is_new = handler.may_take(_old(name)) and handler.may_tell_apart(_old(name), _old(other))
            is_shielded = any(each.may_take(_old(other)) for each in earlier)
            if is_new and not is_shielded and any(each.may_take(_old(other)) for each in handlers[index + 1 :]):
                draft.hold(SHARED_CLASS, handler.node, one=name, other=other)
        if _misses_other_statuses(handler) and any(each.may_take(_old("APIError")) for each in handlers[index + 1 :]):
            draft.hold(OTHER_STATUS, handler.node)


def _misses_other_statuses(handler: Handler) -> bool:
    """Whether a clause has APIError from a constant, where it becomes InternalServerError."""
    caught = handler.node.type if isinstance(handler.node, ast.ExceptHandler) else None
    if not caught or not handler.classes or not handler.may_tell_apart(_old("APIError"), _old("OpenAIError")):
        return False
    return not any(last_name(each) == "APIError" for each in getattr(caught, "elts", [caught]))


def _check_uses(draft: Draft, handler: Handler) -> None:
    for error in handler.errors:
        reads = ask.uses(error).where(lambda use: not use.path).map(lambda use: access(use.node))
        if found := reads.example(lambda each: each and each.name in _ERROR_FIELDS):
            draft.hold(OLD_SDK, found.node, name=f"The error's {found.name}")
        elif reads.gaps:
            draft.hold(OLD_SDK, reads.gaps[0].node, name="An error that leaves view")
    # An error's text now starts with its status.
    for test in error_uses.of(handler).anchored:
        draft.hold(OLD_SDK, test, name="The exact text of an error")
