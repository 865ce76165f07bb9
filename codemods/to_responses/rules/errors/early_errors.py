"""Chat refused a request at the call. Responses may open the stream, and report the same error inside it.

Where the call and its loop have the same handlers, the loop raises it. Elsewhere the call waits for the first output:
stream = wait_for_output(client.responses.create(..., stream=True))
"""

import ast
from collections.abc import Sequence
from itertools import takewhile

from to_responses.chat import error_uses, errors, resuming, sharing
from to_responses.chat.results import consumer_of, is_async
from to_responses.chat.sites import Site
from to_responses.python.flow import ask, catching
from to_responses.python.flow.purity import is_pure
from to_responses.python.index.module import scope_of
from to_responses.python.libraries import output
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import inside, parent, statement_of
from to_responses.python.source.shapes import last_name, passed_to
from to_responses.rewrite.changes import code
from to_responses.rewrite.statements import neighbours
from to_responses.rules.base import Draft, Reason
from to_responses.rules.result import failures

LATE_ERROR = Reason(
    "stream-loop",
    "Responses may report a rate limit inside the stream, past the handler {where}. "
    "Keep the stream that the call returns in a variable, with no wrapper or task between.",
)

_OTHER_NAMES = ("BadRequestError", "InternalServerError", "APIStatusError", "InvalidRequestError")
_NAMES = ("RateLimitError", *_OTHER_NAMES)
_ON_ANY_ERROR = {"message", "args", "code", "body", "param"}
_CLOCKS = ("time.time", "time.monotonic", "time.perf_counter")
_OLD_REFUSALS = frozenset({"openai.InvalidRequestError", "openai.ServiceUnavailableError"})


def check(draft: Draft) -> None:
    site, results = draft.site, draft.run.results
    streams = results.streams(site) or [read.node for read in results.by_site[site] if read.kind == "manager"]
    if not waits_for_output(site, streams):
        return
    consumers = filter(None, map(consumer_of, streams))
    entered = parent(parent(site.node)) if isinstance(parent(site.node), ast.withitem) else None
    waits = any(map(is_async, consumers)) or isinstance(entered, ast.AsyncWith)
    helper = "wait_for_output" if _is_only_iterated(site, streams) else "raise_early_error"
    parts = [] if _any_class_will_do(site, errors.REFUSALS, _NAMES) else ["status"]
    template = f"{'await ' * waits}{failures.raising(helper + '_async' * waits, [site], *parts)}(@)"
    name = getattr(parent(site.node), "optional_vars", None)
    answer = failures.answer_at_the_call(site) if site.name != "stream" else None
    if answer and (consumer_of(answer) or helper == "wait_for_output"):
        draft.replace(answer, code(template, answer))  # Inside the helper that reads it, which hides the stream.
    elif answer:
        failures.check_beside_the_call(draft, answer, template)
    elif not site.wrapper and isinstance(entered, ast.With | ast.AsyncWith) and isinstance(name, ast.Name):
        draft.insert_before(entered.body[0], code(template, code(name.id)))
    else:
        _check_where_it_is_read(draft, streams, template)


def waits_for_output(site: Site, streams: list[ast.AST]) -> bool:
    return site.may_stream and bool(streams) and _would_show(site, streams) and not _may_come_late(site, streams)


def _would_show(site: Site, streams: list[ast.AST]) -> bool:
    """Whether anything takes the error. If nothing does, it ends the program from the loop as it did from the call."""
    kinds = (*errors.REFUSALS, _OLD_REFUSALS)
    if any(errors.handlers_of_a_call(each, *kinds)[0] for each in (site.node, *streams)):
        return True
    # A web framework answers with an error page until the function that reads the stream has been handed to it.
    is_read_apart = any(scope_of(each).frame is not scope_of(site.node).frame for each in streams)
    has_unseen_callers = bool(catching.handlers(site.node).gaps)
    return (is_read_apart and has_unseen_callers) or errors.may_be_caught_out_of_view(site.node, *_NAMES)


def is_rate_limit_left_to_the_loop(site: Site, streams: list[ast.AST]) -> bool:
    """Whether the helper that reads a stream must raise a rate limit in its own class."""
    return _may_come_late(site, streams) and _tells_apart(site, [errors.RATE_LIMIT], ["RateLimitError"])


def _may_come_late(site: Site, streams: list[ast.AST]) -> bool:
    """Whether the program does the same if the loop raises the error, in its own class only for a rate limit."""
    others = [each for each in errors.REFUSALS if each != errors.RATE_LIMIT]
    return (
        len(streams) == 1
        and site.name == "create"
        and _is_read_at_once(site, streams[0])
        and _any_class_will_do(site, others, _OTHER_NAMES)
    )


def _any_class_will_do(site: Site, kinds: Sequence[catching.Lineage], names: Sequence[str]) -> bool:
    """Whether the handlers only show an error, and take a plain `APIError` as they take these kinds."""
    found = map(error_uses.of, errors.handlers_of_a_call(site.node, *errors.REFUSALS)[0])
    is_shown = all(uses.are_only_shown and uses.fields <= _ON_ANY_ERROR for uses in found)
    return is_shown and not _tells_apart(site, kinds, names)


def _tells_apart(site: Site, kinds: Sequence[catching.Lineage], names: Sequence[str]) -> bool:
    handlers, gaps = errors.handlers_of(site.node, *kinds)
    is_in_view = any(each.may_tell_apart(errors.BROKEN_STREAM, *kinds) for each in handlers)
    return is_in_view or (site.old and bool(handlers or gaps)) or errors.may_be_caught_out_of_view(site.node, *names)


def _is_read_at_once(site: Site, stream: ast.AST) -> bool:
    """Whether the loop follows the call in its block, and nothing that is done up to there outlasts an error."""
    call, loop = statement_of(site.node), consumer_of(stream)
    if not isinstance(loop, ast.For | ast.AsyncFor) or not failures.answer_at_the_call(site):
        return False
    if loop is call:
        return True
    later = neighbours(call, 1)
    between = list(takewhile(lambda each: each is not loop, later))
    return loop in later and _names_only_for(later, call) and all(_is_quiet(each, later) for each in between)


def _is_quiet(statement: ast.stmt, block: list[ast.stmt]) -> bool:
    match statement:
        case ast.Expr(ast.Call(func=callee, args=given)):
            return output.is_log_method(ask.external_name(callee)) and all(map(is_pure, given))
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            is_clock = isinstance(value, ast.Call) and ask.external_name(value.func) in _CLOCKS
            return _names_only_for(block, statement) and (is_clock or is_pure(value))
    return False


def _names_only_for(block: list[ast.stmt], statement: ast.stmt) -> bool:
    """Whether a statement only gives a value to names that nothing but the rest of `block` reads it from."""
    rest = [each for each in neighbours(statement, 1) if each in block]
    targets = getattr(statement, "targets", None) or [getattr(statement, "target", None)]
    return all(
        isinstance(name, ast.Name)
        and scope_of(name).frame is variable(name).scope.frame
        and all(any(inside(read, each) for each in rest) for read in variable(name).reached(name))
        for name in targets
    )


def _is_only_iterated(site: Site, streams: list[ast.AST]) -> bool:
    """Whether any iterator can take the stream's place: nothing closes, resumes, declares or fakes it."""
    trail, program = ask.uses(site.node), site.module.program
    flag = site.request.written.get("stream")
    handlers = (each for stream in streams for each in errors.handlers_of(stream, errors.BROKEN_STREAM)[0])
    return (
        bool(failures.answer_at_the_call(site))
        and flag is not None
        and getattr(flag.value, "value", None) is True
        and trail.must(lambda use: use.node in streams)
        and not any(map(_may_need_the_class, set(trail.aliases) - set(streams)))
        and not resuming.may_resume(site, list(filter(None, map(consumer_of, streams))))
        and not any(last_name(read) == "request" for each in handlers for read in ast.walk(each.node))
        and not any(map(program.is_test, program.mentioning("completions")))
    )


def _may_need_the_class(alias: ast.AST) -> bool:
    call = passed_to(alias)
    is_given_away = call is not None and not ask.targets(ask.invocation(call)).complete()
    return is_given_away or isinstance(parent(alias), ast.withitem) or sharing.annotation_at(alias) is not None


def _check_where_it_is_read(draft: Draft, streams: list[ast.AST], template: str) -> None:
    """The stream is not at hand after the call, so each handler of the call has to be one of the loop too."""
    for stream in streams:
        if missed := errors.handler_missed(draft.site.node, stream, *errors.REFUSALS):
            draft.hold(LATE_ERROR, missed.node)
        elif consumer_of(stream):
            draft.replace(stream, code(template, stream))
