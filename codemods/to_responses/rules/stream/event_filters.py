"""Which events a stream loop must be given, where it does nothing with Chat's empty chunks."""

import ast

from to_responses.chat import chunks
from to_responses.chat.chunks import Pass
from to_responses.chat.passes import Body
from to_responses.chat.results import Read
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, union
from to_responses.python.flow.values import Use
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import is_argument_of, last_name, passed_to, presence_test, string
from to_responses.rules.base import Draft
from to_responses.rules.request import tools
from to_responses.rules.result import aliases
from to_responses.rules.result.accesses import may_be_none
from to_responses.rules.stream.chunk_reads import ChunkReads
from to_responses.rules.stream.events import END_TYPES, EVENT_TYPES, EventFilter

_PIECES = {"content": chunks.TEXT, "refusal": chunks.REFUSAL, "tool_calls": chunks.CALL}
_ON_EVENTS = {*_PIECES, "choices", "finish_reason", "usage"}
_BY_POSITION = ("next", "anext", "islice", "enumerate", "zip", "len")


def plan(draft: Draft, read: Read, reads: ChunkReads, with_usage: bool) -> EventFilter | None:
    """An event for each kind of chunk that the body acts on, or None if only a step for every chunk will do."""
    body, names = reads.body, reads.names
    if body.loop.iter is not read.node or not _can_read_events(draft, read, reads) or _needs_empty_chunks(body):
        return None
    pieces = [name for name in _PIECES if name == "content" or name in names]
    finish, usage = "finish_reason" in names, with_usage and ("usage" in names or body.acts_on(chunks.USAGE))
    if (finish and usage) or ("usage" in names and not usage):
        return None
    end = chunks.FINISH if finish else chunks.USAGE if usage else {}
    delivered = [*(_PIECES[name] for name in pieces), *filter(None, [end])]
    if delivered == [chunks.TEXT]:
        return EventFilter(delivered, (), text_only=True)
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


def _needs_empty_chunks(body: Body) -> bool:
    return body[chunks.OPENING].may_skip or any(
        body.acts_on(each) or _collected(body[each]).example(_is_by_position) for each in (chunks.OPENING, chunks.BLANK)
    )


def _collected(empty: Pass) -> Answer[ast.AST]:
    """The uses of the lists and generators to which a pass adds a piece."""
    trails: list[Answer[Use]] = []
    for effect in empty.effects:
        match effect:
            case ast.Expr(value=ast.Call(func=ast.Attribute(attr="append", value=pieces))):
                trails.append(ask.objects(pieces).then(lambda each: ask.uses(each.node)))
            case ast.comprehension():
                trails.append(ask.uses(parent(effect)))
            case ast.Expr(value=ast.Yield()) if isinstance(function := scope_of(effect).frame.node, Def):
                trails.append(ask.callers(function).then(lambda each: ask.uses(each.node)))
    return union(trails).where(lambda use: not use.path).map(lambda use: use.node)


def _is_by_position(pieces: ast.AST) -> bool:
    """Whether an empty piece more or less shows: pieces are picked, counted, or joined with something between."""
    above, call = parent(pieces), passed_to(pieces)
    if call and last_name(call.func) == "join":
        return string(getattr(call.func, "value", None)) != ""
    picked = isinstance(above, ast.Subscript) and above.value is pieces
    return picked or last_name(above) == "pop" or is_argument_of(pieces, *_BY_POSITION)
