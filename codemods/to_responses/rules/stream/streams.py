"""Loops over a stream. Each is given strings, events or steps, by a helper that raises if the stream fails."""

import ast
from typing import NamedTuple

from to_responses.chat import chunks, resuming, stream_usage
from to_responses.chat.commentary import may_write_commentary
from to_responses.chat.results import Access, Consumer, Read, consumer_of, is_async, shows_the_text
from to_responses.chat.sites import Site
from to_responses.python.index.module import block_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import ancestors, inside, parent
from to_responses.python.source.shapes import last_name, presence_test, string
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts
from to_responses.rules.errors import early_errors
from to_responses.rules.moved import Taken
from to_responses.rules.request import tools
from to_responses.rules.result import aliases, failures
from to_responses.rules.stream import chunk_reads, event_filters, events, steps
from to_responses.rules.stream.chunk_reads import STREAM_LOOP, ChunkReads

STREAM_HELPER = Reason(
    "stream-helper", "The stream helper's events differ in Responses, {where}. Call create with stream=True and rerun."
)
UNASKED_USAGE = Reason(
    "stream-loop",
    "The loop over the stream {where} {why} that the request may not ask for. "
    "Always pass stream_options with include_usage, as a keyword of this call, and rerun.",
)
CLOSED_IN_LOOP = Reason(
    "stream-loop",
    "The loop over the stream {where} closes it and goes on, which would look like a broken answer. "
    "Leave the loop there, and rerun.",
)
_HELPERS = {"text": "text_deltas", "optional text": "chunk_texts", "events": "checked_events"}
_HELPER_EVENTS = {"content.delta": "response.output_text.delta", "refusal.delta": "response.refusal.delta"}
_TRACERS = ("langfuse", "langsmith")
"""Their clients count as the SDK's, but give streams of their own."""
_TAKES: dict[str, Taken] = {"text_deltas": "text", "chunk_texts": "pieces"}


class _Reader(NamedTuple):
    """A helper's call, and the optional `parts` that it needs."""

    helper: str
    arguments: str = ""
    parts: tuple[str, ...] = ()


def rewrite(draft: Draft, read: Read) -> None:
    consumer = consumer_of(read.node)
    assert consumer
    draft.reach("stream")
    draft.differences.add("stream-pieces")
    if _goes_on_after_closing(draft, read, consumer):
        draft.hold(CLOSED_IN_LOOP, consumer)
    if shows_the_text(consumer):
        reader = _Reader("text_deltas")
    elif read.kind == "manager":
        _rewrite_helper_loop(draft, read, consumer)
        reader = _Reader("checked_events")
    else:
        reader = _rewrite_chunk_reads(draft, read, consumer)
    if _has_commentary(read):
        reader = _Reader(reader.helper, f"{reader.arguments}, commentary=False", (*reader.parts, "streamed_commentary"))
    if any(early_errors.is_rate_limit_left_to_the_loop(site, draft.run.results.streams(site)) for site in read.sites):
        reader = reader._replace(parts=(*reader.parts, "rate_limit"))
    if "streamed_commentary" in reader.parts or not _is_the_sdks_own(draft, read):
        reader = reader._replace(parts=(*reader.parts, "wrapped"))
    draft.moved.streams.add(_TAKES.get(reader.helper, "events"))
    suffix = "_async" * is_async(consumer)
    draft.wrap(read.node, f"${reader.helper}{suffix}[{','.join(reader.parts)}](@{reader.arguments})")


def _goes_on_after_closing(draft: Draft, read: Read, consumer: Consumer) -> bool:
    reads = (each.node for site in read.sites for each in draft.run.results.by_site[site])
    closings = (parent(each) for each in reads if last_name(parent(each)) == "close" and inside(each, consumer))
    for closing in closings:
        statements = (each for each in ancestors(closing) if isinstance(each, ast.stmt) and inside(each, consumer))
        last = [block_of(each)[-1] for each in statements if each is not consumer]
        if not any(isinstance(each, ast.Break | ast.Return | ast.Raise) for each in last):
            return True
    return False


def _is_the_sdks_own(draft: Draft, read: Read) -> bool:
    """Whether a stream is the very object that the SDK made, and so has its `response`."""
    given = [read.node]
    if isinstance(read.node, ast.Name):
        given = [getattr(parent(each), "value", each) for each in variable(read.node).reaching(read.node)]
    return (
        read.kind != "manager"
        and set(given) == set(map(failures.answer_at_the_call, read.sites))
        and all(each.is_sdk for site in read.sites for each in draft.run.clients[site])
        and not any(draft.site.module.program.having("names", each, 0) for each in _TRACERS)
        and not any(early_errors.waits_for_output(site, draft.run.results.streams(site)) for site in read.sites)
    )


def _rewrite_chunk_reads(draft: Draft, read: Read, consumer: Consumer) -> _Reader:
    """Rewrite the reads for the plainest helper that keeps what the loop does."""
    reads = chunk_reads.through(draft, consumer)
    resumed = _is_resumed(draft, read)
    with_usage = _ends_with_usage(draft, read, reads, resumed)
    steps.rewrite_fragments(draft, reads)
    wanted = event_filters.plan(draft, read, reads, with_usage)
    if not wanted or resumed:  # A reader that is kept with the stream knows whether it has ended.
        arguments = steps.rewrite(draft, read, reads, with_usage) + ", resume=True" * resumed
        has_calls = any(map(tools.is_used, read.sites)) or bool(reads.names & {"tool_calls", "function_call"})
        return _Reader("checked_steps", arguments, ("calls",) * has_calls + ("resume",) * resumed)
    events.rewrite_reads(draft, reads, wanted)
    return _Reader(
        _HELPERS[wanted.gets], "".join(f', "{each}"' for each in wanted.types), ("types",) * bool(wanted.types)
    )


def _consumers(draft: Draft, site: Site) -> list[Consumer]:
    return list(filter(None, map(consumer_of, draft.run.results.streams(site))))


def _is_resumed(draft: Draft, read: Read) -> bool:
    return any(resuming.may_resume(site, _consumers(draft, site)) for site in read.sites)


def _has_commentary(read: Read) -> bool:
    return any(map(may_write_commentary, read.sites))


def _ends_with_usage(draft: Draft, read: Read, reads: ChunkReads, resumed: bool) -> bool:
    """Whether the body needs the chunk that has usage and no choice. If Chat may not send one, it must not matter."""
    asks = {answer for site in read.sites for answer in stream_usage.is_asked_for(site)}
    body, last = reads.body, reads.body[chunks.USAGE]
    # Other hosts may send usage unasked, and before SDK 1.0 the key was then missing.
    is_none = (
        asks == {False} and not body.old and all(hosts.is_openai_itself(draft.run.drafts[each]) for each in read.sites)
    )
    if "usage" in reads.names and asks != {True} and not is_none:
        draft.hold(UNASKED_USAGE, body.loop, why="reads usage")
        return True  # A loop that is forced to move must still get what it reads.
    if len(asks) > 1 and not last.raises and last.effects.keys() - body[chunks.BLANK].effects.keys():
        draft.hold(UNASKED_USAGE, body.loop, why="acts on a usage chunk")
    elif asks == {True} and last.raises and not (last.effects or last.stands_out or reads.escapes or resumed):
        return False
    elif asks == {True} and (last.raises or _may_miss_the_choice_elsewhere(reads)):
        draft.hold(STREAM_LOOP, body.loop, why="may take the first choice of the usage chunk, which has none")
    return asks == {True}


def _may_miss_the_choice_elsewhere(reads: ChunkReads) -> bool:
    """Whether code outside the body takes the first choice, and catches the error or has no way to avoid it."""
    choices = reads.named("choices")
    picks = [each for each in choices if each not in reads.body.fields and aliases.picks_the_choice(each)]
    can_tell = "usage" in reads.names or any(map(presence_test, choices))
    return any(not can_tell or chunk_reads.is_attempted(each, IndexError) for each in picks)


def _rewrite_helper_loop(draft: Draft, read: Read, loop: Consumer) -> None:
    """A loop over the SDK's own events moves if all that it does is under a test for a delta's type."""
    tests = list(loop.ifs) if isinstance(loop, ast.comprehension) else []
    for statement in getattr(loop, "body", ()):
        while isinstance(statement, ast.If):
            tests.append(statement.test)
            statement = statement.orelse[0] if len(statement.orelse) == 1 else statement.orelse or None
        if statement:
            draft.hold(STREAM_HELPER, loop)
    only_deltas = getattr(loop, "iter", None) is read.node and tests and all(map(_is_delta_test, tests))
    if not only_deltas or (_has_commentary(read) and _is_resumed(draft, read)):
        draft.hold(STREAM_HELPER, loop)


def _is_delta_test(test: ast.AST) -> bool:
    return (
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.Eq)
        and string(test.comparators[0]) in _HELPER_EVENTS
    )


def helper_event_type(draft: Draft, read: Read, found: Access) -> None:
    test = parent(found.node)
    if (
        isinstance(test, ast.Compare)
        and _is_delta_test(test)
        and isinstance(literal := test.comparators[0], ast.Constant)
    ):
        draft.rename(literal, _HELPER_EVENTS[str(literal.value)])
    else:
        draft.hold(STREAM_HELPER, found.node)
