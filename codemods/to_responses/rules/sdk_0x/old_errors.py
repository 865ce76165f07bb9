"""The errors of the SDK from before 1.0, and the code that catches them."""

import ast

from to_responses.chat.results import access
from to_responses.chat.sites import Site
from to_responses.python.flow import ask, errors
from to_responses.python.source.nodes import ancestors, parent
from to_responses.python.source.shapes import last_name
from to_responses.rules.base import Draft, Reason
from to_responses.rules.sdk_0x.old_sdk import OLD_SDK

MISSING_KEY = Reason(
    "old-sdk",
    "AuthenticationError is caught {where}, and a missing key no longer raises it. Move this code by hand.",
)

ERRORS = {
    "InvalidRequestError": "BadRequestError", "PermissionError": "PermissionDeniedError", "Timeout": "APITimeoutError",
    "ServiceUnavailableError": "InternalServerError", "RateLimitError": "RateLimitError", "OpenAIError": "OpenAIError",
    "AuthenticationError": "AuthenticationError", "APIConnectionError": "APIConnectionError",
    "APIError": "InternalServerError",
}  # fmt: skip
_NOW_CAUGHT_BY = {
    "Timeout": "APIConnectionError",
    "ServiceUnavailableError": "APIError",
    "APIError": "ServiceUnavailableError",
}
_ERROR_FIELDS = ("http_status", "json_body", "http_body", "user_message", "error", "_message", "headers")


def _is_shadowed(handler: ast.ExceptHandler, name: str) -> bool:
    """Whether an earlier clause now catches an error that used to reach this one."""
    clauses = getattr(parent(handler), "handlers", [])
    earlier = {last_name(node) for each in clauses[: clauses.index(handler)] for node in ast.walk(each.type)}
    return _NOW_CAUGHT_BY.get(name) in earlier


def check_mention(draft: Draft, error: ast.expr) -> None:
    """Errors are now built in another way and have other fields, so they may only be caught."""
    if isinstance(above := parent(error), ast.Raise) or (isinstance(above, ast.Call) and above.func is error):
        draft.hold(OLD_SDK, error, name="An SDK error that the program raises")
    handler = next((each for each in ancestors(error) if isinstance(each, ast.ExceptHandler)), None)
    if handler and _is_shadowed(handler, last_name(error)):
        draft.hold(OLD_SDK, error, name=f"A separate handler for {last_name(error)}")
    if handler:
        _check_fields(draft, handler)
    if last_name(error) == "AuthenticationError":
        draft.hold(MISSING_KEY, error)


def check_handlers(draft: Draft, calls: list[Site]) -> None:
    """Whatever catches a call's error, under any class, must not read the fields that are gone."""
    for attempt in dict.fromkeys(errors.attempts_on_way_up([site.node for site in calls])):
        for handler in attempt.handlers:
            _check_fields(draft, handler)


def _check_fields(draft: Draft, handler: ast.ExceptHandler) -> None:
    if not handler.name:
        return
    reads = ask.uses(handler).where(lambda use: not use.path).map(lambda use: access(use.node))
    if found := reads.example(lambda each: each and each.name in _ERROR_FIELDS):
        draft.hold(OLD_SDK, found.node, name=f"The error's {found.name}")
    elif reads.gaps:
        draft.hold(OLD_SDK, reads.gaps[0].node, name="An error that leaves view")
