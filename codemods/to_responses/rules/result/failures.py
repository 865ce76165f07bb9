"""A gateway may report a failure inside HTTP 200, where Chat Completions got an error status.

reply = client.chat.completions.create(...)
reply = client.responses.create(...)
raise_if_failed(reply)
"""

import ast
from collections.abc import Iterable

from to_responses.chat import error_uses, errors
from to_responses.chat.results import Read
from to_responses.chat.sites import Site
from to_responses.python.flow import ask
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent
from to_responses.rewrite.changes import code
from to_responses.rewrite.statements import owns_lines
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts
from to_responses.rules.request.slots import helper

LATE_FAILURE = Reason(
    "unknown-use",
    "This host may report a failure inside its answer, past the handler {where}. "
    "Await the call in a function of your own, and make the task of that.",
)


def check(draft: Draft) -> None:
    """Raise next to the call, so that the error meets the same handlers."""
    if not _may_fail_quietly(draft):
        return
    draft.moved.reads.add("status")
    if answer := answer_at_the_call(draft.site):
        check_beside_the_call(draft, answer, f"{raising('raise_if_failed', [draft.site])}(@)")


def raising(name: str, sites: Iterable[Site], *parts: str) -> str:
    """A helper that raises Chat's error. It needs the installed SDK's own words only if a handler searches them."""
    handlers = (each for site in sites for each in errors.handlers_of_its_words(site.node, *errors.REFUSALS)[0])
    is_searched = any(uses.searches or uses.tests for uses in map(error_uses.of, handlers))
    return helper(name, [*parts, *["searched"] * is_searched])


def check_beside_the_call(draft: Draft, answer: ast.expr, template: str, alone: str = "") -> None:
    """Give an answer to a helper that raises or returns it. Where that is the same, it or `alone` gets its own line."""
    match statement := parent(answer):
        # A variable that outlives the error would keep the failed Response.
        case ast.Assign(targets=[ast.Name() as name]) | ast.AnnAssign(target=ast.Name() as name) if owns_lines(
            statement
        ) and all(variable(name).reaching(each) == [name] for each in variable(name).reached(name)):
            draft.insert_after(statement, code(alone or template, code(name.id)))
        case _:
            draft.enclose(answer, template)


def is_checked_at_the_read(draft: Draft, read: Read) -> bool:
    """Whether an answer arrives later than its call, as through a task, and may have failed.

    That holds the call if the error would then miss one of its handlers.
    """
    late = [site for site in read.sites if _may_fail_quietly(draft.run.drafts[site]) and not answer_at_the_call(site)]
    for site in late:
        if not site.wrapper and (missed := errors.handler_missed(site.node, read.node, *errors.REFUSALS)):
            draft.hold(LATE_FAILURE, missed.node)
    return bool(late)


def _may_fail_quietly(draft: Draft) -> bool:
    site = draft.site
    flag = site.request.written.get("stream")
    surely_streams = site.name == "stream" or (flag is not None and getattr(flag.value, "value", None) is True)
    return site in draft.run.results.followed and not surely_streams and "other" in hosts.host_kinds(draft)


def answer_at_the_call(site: Site) -> ast.expr | None:
    call = site.invocation
    if not call or call.mapped or site.wrapper:
        return None
    if isinstance(waited := parent(call.node), ast.Await):
        return waited
    return call.node if call.callee is call.node.func and not _is_async(site) else None


def is_awaited_later(site: Site) -> bool:
    """Whether a call only makes a coroutine, which reads the request when it is run."""
    return not isinstance(parent(site.node), ast.Await) and _is_async(site)


def _is_async(site: Site) -> bool:
    return site.name == "acreate" or bool(ask.objects(site.client).example(lambda each: "Async" in each.name))
