"""Chat refused a request at the call. Responses may open the stream, and report the same error inside it.

stream = client.responses.create(..., stream=True)
raise_early_error(stream)
"""

import ast

from to_responses.chat import errors
from to_responses.chat.results import consumer_of, is_async
from to_responses.chat.sites import Site
from to_responses.python.flow import catching
from to_responses.python.index.module import scope_of
from to_responses.python.source.nodes import parent
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.result import failures

LATE_ERROR = Reason(
    "stream-loop",
    "Responses may report a rate limit inside the stream, past the handler {where}. "
    "Keep the stream that the call returns in a variable, with no wrapper or task between.",
)

_NAMES = ("RateLimitError", "BadRequestError", "InternalServerError", "APIStatusError", "InvalidRequestError")
_OLD_REFUSALS = frozenset({"openai.InvalidRequestError", "openai.ServiceUnavailableError"})


def check(draft: Draft) -> None:
    site, results = draft.site, draft.run.results
    streams = results.streams(site) or [read.node for read in results.by_site[site] if read.kind == "manager"]
    if not site.may_stream or not streams or not _would_show(site, streams):
        return
    consumers = filter(None, map(consumer_of, streams))
    entered = parent(parent(site.node)) if isinstance(parent(site.node), ast.withitem) else None
    waits = any(map(is_async, consumers)) or isinstance(entered, ast.AsyncWith)
    template = "await $raise_early_error_async(@)" if waits else "$raise_early_error(@)"
    name = getattr(parent(site.node), "optional_vars", None)
    answer = failures.answer_at_the_call(site) if site.name != "stream" else None
    if answer and consumer_of(answer):
        draft.replace(answer, code(template, answer))  # Inside the helper that reads it, which hides the stream.
    elif answer:
        failures.check_beside_the_call(draft, answer, template)
    elif not site.wrapper and isinstance(entered, ast.With | ast.AsyncWith) and isinstance(name, ast.Name):
        draft.insert_before(entered.body[0], code(template, code(name.id)))
    else:
        _check_where_it_is_read(draft, streams, template)


def _would_show(site: Site, streams: list[ast.AST]) -> bool:
    """Whether anything takes the error. If nothing does, it ends the program from the loop as it did from the call."""
    kinds = (*errors.REFUSALS, _OLD_REFUSALS)
    if any(errors.handlers_of(each, *kinds)[0] for each in (site.node, *streams)):
        return True
    # A web framework answers with an error page until the function that reads the stream has been handed to it.
    is_read_apart = any(scope_of(each).frame is not scope_of(site.node).frame for each in streams)
    has_unseen_callers = bool(catching.handlers(site.node).gaps)
    return (is_read_apart and has_unseen_callers) or errors.may_be_caught_out_of_view(site.node, *_NAMES)


def _check_where_it_is_read(draft: Draft, streams: list[ast.AST], template: str) -> None:
    """The stream is not at hand after the call, so each handler of the call has to be one of the loop too."""
    at_the_call, _ = errors.handlers_of(draft.site.node, *errors.REFUSALS)
    for stream in streams:
        at_the_loop, _ = errors.handlers_of(stream, *errors.REFUSALS)
        if missed := next((each for each in at_the_call if each not in at_the_loop), None):
            draft.hold(LATE_ERROR, missed.node)
        elif consumer_of(stream):
            draft.replace(stream, code(template, stream))
