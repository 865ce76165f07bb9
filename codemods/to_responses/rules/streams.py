"""Loops over a stream: which events the body must see, and the helper that delivers them and raises on failure."""

import ast
from collections.abc import Mapping

from to_responses.analysis import chunks, origins, uses
from to_responses.analysis.chunks import Chunk, Pass
from to_responses.analysis.module import ancestors, inside, parent, scope_of
from to_responses.analysis.results import Access, Loop, Read, loop_over
from to_responses.analysis.shapes import integer, is_argument_of, string
from to_responses.analysis.text_uses import parses_json
from to_responses.rules import events, formats
from to_responses.rules.base import Draft, Reason
from to_responses.rules.events import END_TYPES, EVENT_TYPES, STREAM_LOOP, Delivery

STREAM_HELPER = Reason(
    "stream-helper", "The stream helper's events differ in Responses, {where}. Call create with stream=True and rerun."
)
_HELPER_EVENTS = {"content.delta": "response.output_text.delta", "refusal.delta": "response.refusal.delta"}
_CHUNKS = {"content": chunks.TEXT, "refusal": chunks.REFUSAL, "tool_calls": chunks.CALL}


def rewrite(draft: Draft, read: Read) -> None:
    loop = loop_over(read.node)
    draft.reach("stream")
    draft.differences.add("stream-pieces")
    if not loop:
        draft.wrap(read.node, f"$text_deltas(@{_commentary(draft, read)})")
        return
    suffix = "_async" if isinstance(loop, ast.AsyncFor) or getattr(loop, "is_async", False) else ""
    if _is_resumed(draft, loop):
        draft.hold(STREAM_LOOP, loop, why="is left and taken up again")
    if read.kind == "manager":
        _rewrite_helper_loop(draft, loop)
        draft.wrap(read.node, f"$checked_events{suffix}(@{_commentary(draft, read)})")
        return
    reads = events.reads_through(draft, loop)
    delivery = _plan(draft, read, loop, reads)
    if not delivery:
        return
    events.rewrite_reads(draft, loop, reads, delivery)
    if delivery.text_only:
        draft.wrap(read.node, f"$text_deltas{suffix}(@{_commentary(draft, read)})")
    else:
        types = "".join(f', "{each}"' for each in delivery.types)
        draft.wrap(read.node, f"$checked_events{suffix}(@{types}{_commentary(draft, read)})")


def _commentary(draft: Draft, read: Read) -> str:
    wants_answer = any(formats.asks_for_json(draft.run.drafts[site]) for site in read.sites) or parses_json(
        scope_of(read.node).frame
    )
    return ", commentary=False" * wants_answer


def _is_resumed(draft: Draft, loop: Loop) -> bool:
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
        repeated and isinstance(loop.iter, ast.Name) and scope_of(draft.site.node) is scope_of(loop)
    )


def _plan(draft: Draft, read: Read, loop: Loop, reads: events.ChunkReads) -> Delivery | None:
    """Deliver an event for each kind of chunk that the body acts on."""
    passes = _Passes(loop, reads.fields)
    asks = {answer for site in read.sites for answer in _asks_for_usage(draft.run.drafts[site])}
    has_usage = True in asks
    wanted = set(reads.fields.values()) | reads.elsewhere
    if "usage" in wanted and asks != {True}:
        draft.hold(STREAM_LOOP, loop, why="reads usage that the request may not ask for")
    has_calls = any(site.request.may_have("tools") or site.request.may_have("functions") for site in read.sites)
    delivered = [chunks.TEXT, *(_CHUNKS[name] for name in ("refusal", "tool_calls") if name in wanted)]
    if has_calls and chunks.CALL not in delivered and passes.acts_on(chunks.CALL):
        delivered.append(chunks.CALL)
    if chunks.REFUSAL not in delivered and passes[chunks.REFUSAL].effects.keys() - passes[chunks.TEXT].effects.keys():
        delivered.append(chunks.REFUSAL)
    types = [name for chunk in delivered for name in EVENT_TYPES[next(key for key in chunk if key != "choices")]]

    opening, blank = passes[chunks.OPENING], passes[chunks.BLANK]
    if _counts_pieces(opening):
        draft.hold(STREAM_LOOP, loop, why="passes on chunks that are later picked by position")
    if opening.may_skip or passes.acts_on(chunks.OPENING):
        if opening.effects != blank.effects or blank.leaves or blank.tests_none:
            draft.hold(STREAM_LOOP, loop, why="acts on the empty chunk that opens it")
        types.insert(0, "response.created")
        delivered.append(chunks.BLANK)

    finish = "finish_reason" in wanted or reads.escapes or passes.acts_on(chunks.FINISH)
    usage = has_usage and ("usage" in wanted or passes.acts_on(chunks.USAGE))
    end = passes.merged_end() if finish and usage else chunks.FINISH if finish else chunks.USAGE if usage else {}
    if (
        end is None
        or (usage and reads.elsewhere and wanted & {"finish_reason"})
        or (usage and "choices" in reads.elsewhere)
    ):
        draft.hold(STREAM_LOOP, loop, why="treats the last chunk and the usage chunk apart")
        return None
    if end:
        delivered.append(end)
        types += END_TYPES
    if delivered == [chunks.TEXT]:
        return Delivery([(chunks.TEXT, passes[chunks.TEXT])], (), text_only=True)
    if not passes[chunks.BLANK].effects and not reads.escapes:
        delivered, types = [*delivered, chunks.BLANK], []
    return Delivery([(chunk, passes[chunk]) for chunk in delivered], tuple(types))


def _asks_for_usage(draft: Draft) -> set[bool]:
    """Whether the request asks for usage: both answers, if that depends on the run."""
    request = draft.site.request
    entries = request.entries.get("stream_options", ())
    values = [each.node for entry in entries for each in origins.origins(entry.value, ("include_usage",))]
    known = {bool(each.value) for each in values if isinstance(each, ast.Constant)}
    return (
        known or {False}
        if not request.unseen and all(isinstance(each, ast.Constant) for each in values)
        else {True, False}
    )


def _counts_pieces(opening: Pass) -> bool:
    """Whether the body passes on even the empty chunks, to code that picks them by position."""
    calls = [
        each.value.func for each in opening.effects if isinstance(each, ast.Expr) and isinstance(each.value, ast.Call)
    ]
    lists = [each.value for each in calls if isinstance(each, ast.Attribute) and each.attr == "append"]
    made = [origin.node for each in lists for origin in origins.objects(each)]
    picks = [
        above for each in made for use in uses.follow(each).uses if isinstance(above := parent(use.node), ast.Subscript)
    ]
    yields = [
        each.value for each in opening.effects if isinstance(each, ast.Expr) and isinstance(each.value, ast.Yield)
    ]
    consumers = [station for each in yields if each.value for station in uses.follow(each.value).stations]
    primed = any(is_argument_of(each, "next", "anext", "islice") for each in consumers if isinstance(each, ast.expr))
    return primed or any(integer(each.slice) != -1 for each in picks)


class _Passes:
    def __init__(self, loop: Loop, fields: Mapping[ast.AST, str]) -> None:
        self.loop = loop
        self.fields = fields

    def __getitem__(self, chunk: Chunk) -> Pass:
        return chunks.run(self.loop, self.fields, chunk)

    def acts_on(self, chunk: Chunk) -> bool:
        """Whether the body does more with a chunk than repeat, for no text, what it does with every piece of text."""
        this, text = self[chunk], self[chunks.TEXT].effects
        special = any(each not in text or (surely and not text[each]) for each, surely in this.effects.items())
        return special or this.counts or (this.uses_none and bool(this.effects))

    def merged_end(self) -> Chunk | None:
        """One chunk that does the work of the finish chunk and the usage chunk, if there is one."""
        finish, usage = self[chunks.FINISH], self[chunks.USAGE]
        for merged in ({**chunks.USAGE, **chunks.FINISH}, {**chunks.FINISH, **chunks.USAGE}):
            same = self[merged].effects.keys() == finish.effects.keys() | usage.effects.keys()
            if (
                same
                and _keeps_order(self[merged], finish, usage)
                and not finish.leaves
                and not (finish.counts and usage.counts)
            ):
                return merged
        return None


def _keeps_order(merged: Pass, finish: Pass, usage: Pass) -> bool:
    """Chat sent the usage last. Handling it first is the same only if that just fills names the rest does not touch."""
    order = list(merged.effects)
    last = max((order.index(each) for each in finish.effects if each not in usage.effects), default=0)
    early = [each for each in order[:last] if each not in finish.effects]
    if not all(isinstance(each, ast.Assign | ast.AugAssign) for each in early):
        return False
    mine, theirs = (
        [node for each in part for node in ast.walk(each) if isinstance(node, ast.Name)]
        for part in (early, finish.effects)
    )
    return not any(
        one.id == other.id and ast.Store in (type(one.ctx), type(other.ctx)) for one in mine for other in theirs
    )


def _rewrite_helper_loop(draft: Draft, loop: Loop) -> None:
    """A loop over the SDK's own events moves if all that it does is under a test for a delta's type."""
    tests = list(loop.ifs) if isinstance(loop, ast.comprehension) else []
    for statement in getattr(loop, "body", ()):
        while isinstance(statement, ast.If):
            tests.append(statement.test)
            statement = statement.orelse[0] if len(statement.orelse) == 1 else statement.orelse or None
        if statement:
            draft.hold(STREAM_HELPER, loop)
    if not tests or not all(map(_is_delta_test, tests)):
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
