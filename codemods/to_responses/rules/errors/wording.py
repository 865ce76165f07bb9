"""A handler that acts on an error's words holds the call, unless it only looks for an overflow, which has a code.

if "maximum context length" in str(error):
if "maximum context length" in str(error) or error.code == "context_length_exceeded":
"""

import ast
from itertools import takewhile

from to_responses.assumptions import Assumption
from to_responses.chat import error_uses, errors
from to_responses.python.flow import catching
from to_responses.python.flow.answers import assume
from to_responses.python.flow.catching import Handler
from to_responses.python.source.nodes import ancestors, parent
from to_responses.python.source.shapes import string
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts

ERROR_WORDS = Reason(
    "error-words",
    "The code {where} acts on the words of an error, which differ in Responses. Test the error's class or code.",
)
ERROR_TEXT = Reason(
    "error-text",
    "The code {where} passes on the words of a stream's error, which are the patch's own if the stream just stops. "
    "Rerun with --accept error-text if nothing reads them but people.",
    "error-text",
)

_OVERFLOW = "context_length_exceeded"
_CHAT_OVERFLOW = "this model's maximum context length is"
_OLD_BAD_REQUEST = frozenset({"openai.InvalidRequestError"})


def check(draft: Draft) -> None:
    site = draft.site
    in_view, gaps = errors.handlers_of_its_words(site.node, errors.BAD_REQUEST, *[_OLD_BAD_REQUEST] * site.old)
    found = [error_uses.of(each) for each in in_view]
    if gaps or not all(each.are_only_shown for each in found):
        # The words may travel further than we can follow, so any search for Chat's own counts.
        assume(Assumption.UNSEEN_HANDLERS, site.node)
        for each in error_uses.tests_for_chat_words(site.module.program):
            if isinstance(each, Handler):
                found.append(error_uses.of(each))
            elif not any(each in uses.tests for uses in found):
                draft.hold(ERROR_WORDS, each)
    for uses in found:
        for test in uses.tests:
            if not _look_for_the_code(draft, test, in_view):
                draft.hold(ERROR_WORDS, test)


def check_stream(draft: Draft) -> None:
    """A stream that stops with no final event gives no words for its error."""
    for stream in draft.run.results.streams(draft.site):
        for handler in errors.handlers_of(stream, errors.BROKEN_STREAM)[0]:
            for place in error_uses.of(handler).hands_on[:1]:
                draft.hold(ERROR_TEXT, place)


def _look_for_the_code(draft: Draft, test: ast.AST, in_view: list[Handler]) -> bool:
    """Chat's words stay in the test, for any other call that the handler serves."""
    clause = next((each for each in ancestors(test) if isinstance(each, ast.ExceptHandler)), None)
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.In | ast.NotIn) or not clause:
        return False
    words, handler = (string(test.left) or "").lower(), catching.clause(clause)
    if not clause.name or not _gets_the_sdks_error(handler, in_view):
        return False
    is_overflow = "context length" in words and words in _CHAT_OVERFLOW
    if not is_overflow or test not in error_uses.of(handler).tests or "other" in hosts.host_kinds(draft):
        return False
    if not any(string(each) == _OVERFLOW for each in ast.walk(parent(test))):
        has_code = handler.classes is not None and handler.classes <= errors.BAD_REQUEST - errors.CUT_ANSWERS[0]
        read = f"{clause.name}.code" if has_code else f'$getattr({clause.name}, "code", None)'
        more = f"or {read} ==" if isinstance(test.ops[0], ast.In) else f"and {read} !="
        draft.replace(test, code(f'@ {more} "{_OVERFLOW}"', test))
    return True


def _gets_the_sdks_error(handler: Handler, in_view: list[Handler]) -> bool:
    """An error that another handler has made from it has the words, and not the code."""
    nearer = takewhile(lambda each: each != handler, in_view)
    is_wrapped = any(errors.wrappers_raised(each) for each in nearer if parent(each.node) is not parent(handler.node))
    return handler.may_take(errors.BAD_REQUEST, _OLD_BAD_REQUEST) and not is_wrapped
