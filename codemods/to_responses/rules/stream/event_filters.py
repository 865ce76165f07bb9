"""Which events a stream loop must be given, where it does nothing with Chat's empty chunks."""

import ast

from to_responses.chat import chunks
from to_responses.chat.empty_pieces import leaves_a_trace
from to_responses.chat.passes import Body
from to_responses.chat.results import Loop, Read
from to_responses.python.index.module import module_of
from to_responses.python.source.shapes import presence_test
from to_responses.rules.base import Draft
from to_responses.rules.request import tools
from to_responses.rules.result import aliases
from to_responses.rules.result.accesses import may_be_none
from to_responses.rules.stream.chunk_reads import ChunkReads
from to_responses.rules.stream.events import END_TYPES, EVENT_TYPES, EventFilter

_PIECES = {"content": chunks.TEXT, "refusal": chunks.REFUSAL, "tool_calls": chunks.CALL}
_ON_EVENTS = {*_PIECES, "choices", "finish_reason", "usage"}


def plan(draft: Draft, read: Read, reads: ChunkReads, with_usage: bool) -> EventFilter | None:
    """An event for each kind of chunk that the body acts on, or None if only a step for every chunk will do."""
    body, names = reads.body, reads.names
    if not isinstance(body.loop, Loop) or not _can_read_events(draft, read, reads):
        return None
    if body.loop.iter is not read.node or needs_empty_chunks(body):
        return _gets_every_text(read, reads, with_usage)
    pieces = [name for name in _PIECES if name == "content" or name in names]
    finish, usage = "finish_reason" in names, with_usage and ("usage" in names or body.acts_on(chunks.USAGE))
    if (finish and usage) or ("usage" in names and not usage):
        return None
    end = chunks.FINISH if finish else chunks.USAGE if usage else {}
    delivered = [*(_PIECES[name] for name in pieces), *filter(None, [end])]
    if delivered == [chunks.TEXT]:
        return EventFilter(delivered, (), "text")
    if body.old and (reads.tested or "tool_calls" in names or any(body[each].raises for each in delivered)):
        return None
    if usage and not all(map(_only_picks_or_tests, reads.named("choices"))):
        return None
    blank = body[chunks.BLANK]
    if not blank.effects and not blank.raises:
        return EventFilter([*delivered, chunks.BLANK], ())
    types = [*(each for name in pieces for each in EVENT_TYPES[name]), *(END_TYPES if end else ())]
    # The event that opens a call also opens every other item.
    return EventFilter([*delivered, *[chunks.BLANK] * ("tool_calls" in names)], tuple(types))


def _can_read_events(draft: Draft, read: Read, reads: ChunkReads) -> bool:
    """Whether the loop's own body does all the reading, and only of what single events have."""
    loop, text = reads.body.loop, module_of(read.node).text
    if reads.escapes or not reads.names <= _ON_EVENTS:
        return False
    if any(each.style in ("getattr", "hasattr") and may_be_none(draft, each.receiver) for _, each in reads.accesses):
        return False
    return "tool_calls" not in reads.names or (
        isinstance(loop, ast.stmt)
        and text.starts_line(text.span(loop).start)
        and not any(tools.is_legacy(draft.run.drafts[site]) for site in read.sites)
    )


def _only_picks_or_tests(choices: ast.AST) -> bool:
    return bool(aliases.picks_the_choice(choices) or presence_test(choices))


def needs_empty_chunks(body: Body) -> bool:
    return body[chunks.OPENING].may_skip or any(
        body.acts_on(each) or leaves_a_trace(body[each]) for each in (chunks.OPENING, chunks.BLANK)
    )


def _gets_every_text(read: Read, reads: ChunkReads, with_usage: bool) -> EventFilter | None:
    """A loop that reads only text can be given the text of every chunk, unless some chunks are for calls or usage."""
    body, usage = reads.body, reads.body[chunks.USAGE]
    if body.old or not reads.names <= {"content", "choices"} or any(map(tools.is_used, read.sites)):
        return None
    if with_usage and (usage.effects or usage.stands_out):
        return None
    return EventFilter([chunks.OPENING, chunks.TEXT, chunks.BLANK], (), "optional text")
