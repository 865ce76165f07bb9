"""Reads of a stream's chunks, rewritten for a loop that is given one step for each chunk that Chat sent."""

from to_responses.chat import chunks, sharing
from to_responses.chat.results import Read
from to_responses.python.source.shapes import is_argument_of, none_test, passed_to
from to_responses.rewrite.changes import Changes, Symbol
from to_responses.rewrite.operations import overruling
from to_responses.rules.base import Draft
from to_responses.rules.request import tools
from to_responses.rules.result import annotations
from to_responses.rules.result.accesses import rewrite_access
from to_responses.rules.result.fields import FRAGMENT_KINDS, ON_FRAGMENT, ON_STEP, STEP_KINDS
from to_responses.rules.sdk_0x import old_deltas
from to_responses.rules.stream.chunk_reads import STREAM_LOOP, ChunkReads, fold_presence, rewrite_choices

_STEP_TYPES = dict.fromkeys(("ChatCompletionChunk", "Choice", "ChoiceDelta"), Symbol("StreamStep"))
_FRAGMENT_TYPES = dict.fromkeys(
    ("ChoiceDeltaToolCall", "ChoiceDeltaToolCallFunction", "ChoiceDeltaFunctionCall"), Symbol("CallFragment")
)


def rewrite(draft: Draft, read: Read, reads: ChunkReads, with_usage: bool) -> str:
    """Gives the helper's arguments."""
    loop, old = reads.body.loop, reads.body.old
    legacy = any(tools.is_legacy(draft.run.drafts[site]) for site in read.sites)
    if legacy and any(site.request.may_be_true("tools") for site in read.sites):
        draft.hold(STREAM_LOOP, loop, why="gets calls both to tools and to functions")
    if old:
        old_deltas.check_missing_keys(draft, reads, any(tools.is_used(site) for site in read.sites), legacy)
    for each in reads.tested:
        if old and each.kind == "delta" and not none_test(each.node):
            old_deltas.rewrite_empty_delta(draft, each.node)
        else:
            fold_presence(draft, each.node)
    for each, found in reads.accesses:
        if old and found.name in chunks.DELTA_KEYS:
            old_deltas.rewrite_optional_key(draft, found, ON_STEP[found.name])
        elif found.node in draft.run.results.converted:
            continue
        elif not found.when_there:
            draft.fold(found.node, False)
        elif found.is_probe:
            rewrite_access(draft, found, "@")
        elif found.name == "choices":
            # A reader that several loops share gets the form that is right for all.
            may_be_usage = with_usage or len(each.loops) > 1
            rewrite_choices(draft, found, ("@.usage is None", "@.usage is not None") if may_be_usage else None)
        else:
            rewrite_access(draft, found, ON_STEP[found.name])
    if "id" in reads.names:
        draft.differences.add("ids")
    _retype(draft, reads, _STEP_TYPES, STEP_KINDS)
    return ", usage=True" * with_usage + ', for_calls="function_call"' * legacy


def rewrite_fragments(draft: Draft, reads: ChunkReads) -> None:
    """The pieces of calls are the same whether the loop is given events or steps."""
    for found in reads.fragments:
        if reads.body.old:
            old_deltas.rewrite_fragment_key(draft, found, ON_FRAGMENT[found.name])
        else:
            rewrite_access(draft, found, ON_FRAGMENT[found.name])
    _retype(draft, reads, _FRAGMENT_TYPES, FRAGMENT_KINDS)


def _retype(draft: Draft, reads: ChunkReads, types: dict[str, Symbol], kinds: tuple[str, ...]) -> None:
    """These types go over those that are put in for events."""
    new = Changes()
    for alias, kind in draft.run.results.aliases_by_loop[reads.body.loop].items():
        if kind not in kinds:
            continue
        if annotation := sharing.annotation_at(alias):
            annotations.retype(new, annotation, types)
        test = passed_to(alias) if is_argument_of(alias, "isinstance") else None
        if test and annotations.retype(Changes(), test.args[-1], types):
            draft.hold(STREAM_LOOP, alias, why="tests the class of a chunk")
    for _, each in new.changes:
        draft.change(overruling(each))
