"""Loops over a stream. Each is given strings, events or steps, by a helper that raises if the stream fails."""

import ast

from to_responses.chat import chunks, stream_usage
from to_responses.chat.results import Access, Loop, Read, loop_over
from to_responses.chat.text_uses import parses_json
from to_responses.python.index.module import scope_of
from to_responses.python.source.nodes import ancestors, inside, parent
from to_responses.python.source.shapes import is_argument_of, presence_test, string
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts
from to_responses.rules.request import formats
from to_responses.rules.result import aliases
from to_responses.rules.stream import chunk_reads, event_filters, events, steps
from to_responses.rules.stream.chunk_reads import STREAM_LOOP, ChunkReads

STREAM_HELPER = Reason(
    "stream-helper", "The stream helper's events differ in Responses, {where}. Call create with stream=True and rerun."
)
_HELPER_EVENTS = {"content.delta": "response.output_text.delta", "refusal.delta": "response.refusal.delta"}


def rewrite(draft: Draft, read: Read) -> None:
    loop = loop_over(read.node)
    draft.reach("stream")
    draft.differences.add("stream-pieces")
    if not loop:
        draft.moved.streams.add("text")
        draft.wrap(read.node, f"$text_deltas(@{_commentary(draft, read)})")
        return
    if _is_resumed(draft, read.node, loop):
        draft.hold(STREAM_LOOP, loop, why="is left and taken up again")
    if read.kind == "manager":
        _rewrite_helper_loop(draft, read.node, loop)
        helper, arguments = "checked_events", ""
    else:
        helper, arguments = _rewrite_chunk_loop(draft, read, loop)
    draft.moved.streams.add("text" if helper == "text_deltas" else "events")
    suffix = "_async" if isinstance(loop, ast.AsyncFor) or getattr(loop, "is_async", False) else ""
    draft.wrap(read.node, f"${helper}{suffix}(@{arguments}{_commentary(draft, read)})")


def _rewrite_chunk_loop(draft: Draft, read: Read, loop: Loop) -> tuple[str, str]:
    """Rewrite the reads for the plainest form that keeps what the loop does. Gives its helper and the arguments."""
    reads = chunk_reads.through(draft, loop)
    with_usage = _ends_with_usage(draft, read, reads)
    steps.rewrite_fragments(draft, reads)
    wanted = event_filters.plan(draft, read, reads, with_usage)
    if not wanted:
        return "checked_steps", steps.rewrite(draft, read, reads, with_usage)
    events.rewrite_reads(draft, reads, wanted)
    return "text_deltas" if wanted.text_only else "checked_events", "".join(f', "{each}"' for each in wanted.types)


def _ends_with_usage(draft: Draft, read: Read, reads: ChunkReads) -> bool:
    """Whether the body needs the chunk that has usage and no choice. If Chat may not send one, it must not matter."""
    asks = {answer for site in read.sites for answer in stream_usage.is_asked_for(site)}
    body, last = reads.body, reads.body[chunks.USAGE]
    # Other hosts may send usage unasked, and before SDK 1.0 the key was then missing.
    is_none = (
        asks == {False} and not body.old and all(hosts.is_openai_itself(draft.run.drafts[each]) for each in read.sites)
    )
    if "usage" in reads.names and asks != {True} and not is_none:
        draft.hold(STREAM_LOOP, body.loop, why="reads usage that the request may not ask for")
    elif len(asks) > 1 and not last.raises and last.effects.keys() - body[chunks.BLANK].effects.keys():
        draft.hold(STREAM_LOOP, body.loop, why="acts on a usage chunk that the request may not ask for")
    elif asks == {True} and last.raises and not (last.effects or last.stands_out or reads.escapes):
        return False
    elif asks == {True} and (last.raises or _may_miss_the_choice_elsewhere(reads)):
        draft.hold(STREAM_LOOP, body.loop, why="may take the first choice of the usage chunk, which has none")
    return asks == {True}


def _may_miss_the_choice_elsewhere(reads: ChunkReads) -> bool:
    """Whether code outside the body takes the first choice, and catches the error or has no way to avoid it."""
    choices = reads.named("choices")
    picks = [each for each in choices if each not in reads.body.fields and aliases.picks_the_choice(each)]
    can_tell = "usage" in reads.names or any(map(presence_test, choices))
    return any(not can_tell or chunk_reads.is_attempted(each, "IndexError") for each in picks)


def _commentary(draft: Draft, read: Read) -> str:
    wants_answer = any(formats.asks_for_json(draft.run.drafts[site]) for site in read.sites) or parses_json(
        scope_of(read.node).frame
    )
    return ", commentary=False" * wants_answer


def _is_resumed(draft: Draft, stream: ast.AST, loop: Loop) -> bool:
    """Leaving a loop closes the stream, so nothing may go on reading it."""
    lazy = isinstance(parent(loop), ast.GeneratorExp) and not is_argument_of(parent(loop), "join", "list", "tuple")
    if not lazy and not any(isinstance(each, ast.Break | ast.Return) for each in ast.walk(loop)):
        return False
    reads = draft.run.results.by_site[draft.site]
    others = [read for read in reads if read.kind in ("completion", "manager") and loop_over(read.node)]
    repeated = any(
        isinstance(each, ast.For | ast.While) and not inside(draft.site.node, each) for each in ancestors(loop)
    )
    return len(others) > 1 or (
        repeated and isinstance(stream, ast.Name) and scope_of(draft.site.node) is scope_of(loop)
    )


def _rewrite_helper_loop(draft: Draft, stream: ast.AST, loop: Loop) -> None:
    """A loop over the SDK's own events moves if all that it does is under a test for a delta's type."""
    tests = list(loop.ifs) if isinstance(loop, ast.comprehension) else []
    for statement in getattr(loop, "body", ()):
        while isinstance(statement, ast.If):
            tests.append(statement.test)
            statement = statement.orelse[0] if len(statement.orelse) == 1 else statement.orelse or None
        if statement:
            draft.hold(STREAM_HELPER, loop)
    if loop.iter is not stream or not tests or not all(map(_is_delta_test, tests)):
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
