"""Reads of a stream's chunks, rewritten for the events that the loop is given."""

import ast
from typing import Literal, NamedTuple

from to_responses.chat import chunks
from to_responses.chat.chunks import Chunk
from to_responses.chat.results import Access, Loop
from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import inside, parent
from to_responses.python.source.shapes import integer, is_none, is_tested, none_test, or_empty_text, same, string
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft
from to_responses.rules.result import answers
from to_responses.rules.result.accesses import receiver, rewrite_access
from to_responses.rules.stream import text_reads
from to_responses.rules.stream.chunk_reads import ChunkReads, fold_presence, rewrite_choices

END_TYPES = ("response.completed", "response.incomplete")
EVENT_TYPES = {
    "content": ("response.output_text.delta",),
    "refusal": ("response.refusal.delta",),
    "tool_calls": ("response.output_item.added", "response.function_call_arguments.delta"),
    "usage": END_TYPES,
}
_IS_END = '@.type in ("response.completed", "response.incomplete")'
_ON_EVENT = {
    "content": ('@.type == "response.output_text.delta"', "@.delta"),
    "refusal": ('@.type == "response.refusal.delta"', "@.delta"),
    "usage": (_IS_END, "@.response.usage"),
}


class EventFilter(NamedTuple):
    """The chunks that events stand for. No `types` means all events. The loop `gets` them, or only their text."""

    chunks: list[Chunk]
    types: tuple[str, ...]
    gets: Literal["events", "text", "optional text"] = "events"


def rewrite_reads(draft: Draft, reads: ChunkReads, wanted: EventFilter) -> None:
    loop = reads.body.loop
    assert isinstance(loop, Loop)
    if wanted.gets != "events":
        text_reads.rewrite(draft, loop, reads, optional=wanted.gets == "optional text")
    for read in reads.tested:
        fold_presence(draft, read.node)
    for read, found in reads.accesses:
        seen = [chunk for chunk in wanted.chunks if found.node in reads.body[chunk].evaluated]
        if found.is_probe and not (reads.body.old and found.name in chunks.DELTA_KEYS):
            draft.fold(found.node, found.when_there)
        elif found.name == "choices":
            _choices(draft, found, seen)
        elif found.name == "finish_reason":
            rewrite_access(draft, found, answers.ending(draft, read, "event_finish_reason"))
        elif found.name == "tool_calls":
            _fragments(draft, loop, found, reads.named("tool_calls"))
        elif wanted.gets == "events":
            _by_type(draft, found, seen)


def _choices(draft: Draft, found: Access, seen: list[Chunk]) -> None:
    always = all(chunk["choices"] is chunks.Value.FULL for chunk in seen)
    rewrite_choices(draft, found, None if always else (_IS_END.replace(" in ", " not in "), _IS_END))


def _by_type(draft: Draft, found: Access, seen: list[Chunk]) -> None:
    condition, value = _ON_EVENT[found.name]
    node, subject = found.node, receiver(found)
    test, above = none_test(node), parent(node)
    # Only before SDK 1.0 could a field be missing, so that a default was used.
    default = found.default if draft.site.old and found.name != "usage" and not is_none(found.default) else None
    if all(found.name in chunk for chunk in seen) and not found.is_probe:
        rewrite_access(draft, found, value)
    elif found.is_probe:
        draft.replace(node, code(condition if found.when_there else condition.replace("==", "!="), subject))
    elif default and (test or string(default) != ""):
        draft.replace(node, code(f"{value} if {condition} else @", subject, subject, default))
    elif test and found.name != "usage":
        draft.replace(test[0], code(condition if test[1] else condition.replace("==", "!="), subject))
    elif is_tested(node) or (test and test[1] and is_tested(test[0])):
        whole = test[0] if test else node
        draft.replace(whole, code(f"{condition} and {value}", subject, subject))
    elif (
        isinstance(above, ast.Compare)
        and isinstance(above.ops[0], ast.Eq)
        and string(above.comparators[0])
        and isinstance(parent(above), ast.If)
    ):
        rewrite_access(draft, found, value)
        draft.replace(above, code(f"{condition} and @", subject, above))
    elif fallback := or_empty_text(node):
        draft.replace(fallback, code(f'{value} if {condition} else ""', subject, subject))
    else:
        draft.replace(node, code(f"{value} if {condition} else @", subject, subject, default or code("None")))


def _unused(name: str, near: ast.AST) -> str:
    while name in module_of(near).names:
        name = f"new_{name}"
    return name


def _fragments(draft: Draft, loop: Loop, found: Access, every: list[ast.expr]) -> None:
    assert isinstance(loop, ast.stmt)
    name, pieces = _unused("fragments", loop), _unused("call_pieces", loop)
    draft.insert_before(loop, code(f"{name} = $CallFragments()"))
    if len(every) > 1 and isinstance(loop.target, ast.Name) and loop.body[0].lineno > (loop.iter.end_lineno or 0):
        reader = next(each for each in loop.body if any(inside(read, each) for read in every))
        draft.insert_before(reader, code(f"{pieces} = {name}.of({loop.target.id})"))
        draft.replace(found.node, pieces)
    else:
        rewrite_access(draft, found, f"{name}.of(@)")
    match parent(found.node):
        case ast.BoolOp(op=ast.And(), values=[first, ast.Subscript() as pick]) as chain if (
            first is found.node and same(first, pick.value) and integer(pick.slice) == 0
        ):
            draft.replace(chain, code("(@ or [None])[0]", first))
