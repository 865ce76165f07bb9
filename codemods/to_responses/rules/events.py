"""Reads of a stream's chunks, rewritten for the events that the loop is given."""

import ast
from dataclasses import dataclass, field
from typing import NamedTuple

from to_responses.analysis import chunks
from to_responses.analysis.chunks import Chunk, Pass
from to_responses.analysis.module import inside, module_of, parent, statement_of
from to_responses.analysis.results import Access, Loop, Read, access
from to_responses.analysis.shapes import integer, is_tested, none_test, or_empty_text, presence_test, same, string
from to_responses.analysis.variables import variable
from to_responses.editing.changes import code
from to_responses.editing.statements import lines_above
from to_responses.rules import aliases, answers
from to_responses.rules.accesses import receiver, rewrite_access
from to_responses.rules.base import Draft, Reason
from to_responses.rules.fields import CHUNK_KINDS, FIELDS

STREAM_LOOP = Reason("stream-loop", "The loop over the stream {where} {why}. Rewrite it by event type.")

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


@dataclass
class ChunkReads:
    """`fields` is what the loop's own body reads, by node. `elsewhere` names what other code reads."""

    accesses: list[tuple[Read, Access]] = field(default_factory=list)
    always_there: list[ast.AST] = field(default_factory=list)
    fields: dict[ast.AST, str] = field(default_factory=dict)
    elsewhere: set[str] = field(default_factory=set)
    escapes: bool = False


class Delivery(NamedTuple):
    """The chunks that events stand for. No `types` means all events. With `text_only`, the loop gets strings."""

    passes: list[tuple[Chunk, Pass]]
    types: tuple[str, ...]
    text_only: bool = False


def _is_own(read: Read, loop: Loop) -> bool:
    return len(read.loops) == 1 and inside(read.node, parent(loop) if isinstance(loop, ast.comprehension) else loop)


def reads_through(draft: Draft, loop: Loop) -> ChunkReads:
    found = ChunkReads()
    for read in draft.run.results.by_site[draft.site]:
        if loop not in read.loops or read.kind not in CHUNK_KINDS:
            continue
        each, own = None if read.use.path else access(read.node), _is_own(read, loop)
        found.escapes |= not own
        if each and each.name in FIELDS[read.kind]:
            found.accesses.append((read, each))
            name = "" if each.is_probe and not draft.site.old else each.name
            name = "" if name in ("delta", "index") else name
            if own:
                found.fields[each.node] = name
            elif name != "choices" or presence_test(each.node):
                found.elsewhere.add(name)
        elif presence_test(read.node):
            found.always_there.append(read.node)
        if own and not read.use.path:
            found.fields.setdefault(read.node, "")
    return found


def rewrite_reads(draft: Draft, loop: Loop, reads: ChunkReads, delivery: Delivery) -> None:
    if draft.site.old:
        _check_old_reads(draft, reads, delivery)
    for node in reads.always_there:
        if (test := presence_test(node)) and not draft.run.results.sources(node)[1]:
            draft.fold(*test)
    for read, found in reads.accesses:
        seen = [chunk for chunk, each in delivery.passes if found.node in each.evaluated]
        if not _is_own(read, loop):
            seen = [chunks.TEXT, chunks.BLANK]
        if FIELDS[read.kind][found.name].to is not None:
            continue
        if found.is_probe and not draft.site.old:
            draft.fold(found.node, True)
        elif found.name == "choices":
            _choices(draft, found, seen)
        elif found.name == "finish_reason":
            rewrite_access(draft, found, f"$event_finish_reason(@{answers.legacy_argument(draft, read)})")
        elif found.name == "tool_calls":
            _fragments(draft, loop, found, _is_own(read, loop))
        elif delivery.text_only:
            _text(draft, loop, found, sum(each.name == "content" for _, each in reads.accesses) == 1)
        else:
            _by_type(draft, found, seen)


def _check_old_reads(draft: Draft, reads: ChunkReads, delivery: Delivery) -> None:
    """Before SDK 1.0 a delta was a dict, empty in the last chunk, and reading a key that it lacked raised."""
    for node in reads.always_there:
        draft.hold(STREAM_LOOP, node, why="tests for an empty delta")
    for _, found in reads.accesses:
        lacking = any(found.name not in chunk and found.node in each.evaluated for chunk, each in delivery.passes)
        if found.name == "content" and found.style in ("key", "attribute") and lacking:
            draft.hold(STREAM_LOOP, found.node, why="relies on an error for a chunk with no content")


def _choices(draft: Draft, found: Access, seen: list[Chunk]) -> None:
    if chosen := aliases.picks_the_choice(found.node):
        draft.replace(chosen, receiver(found))
        aliases.inline(draft, chosen, draft.run.results)
    elif not (test := presence_test(found.node)):
        if any(chunk["choices"] is not chunks.Value.FULL for chunk in seen):
            draft.hold(STREAM_LOOP, found.node, why="goes through the choices of the usage chunk")
        rewrite_access(draft, found, "[@]")
    elif all(chunk["choices"] is chunks.Value.FULL for chunk in seen):
        draft.fold(*test)
    else:
        node, when_present = test
        if isinstance(above := parent(node), ast.UnaryOp):
            node, when_present = above, not when_present
        draft.replace(
            node, code(_IS_END.replace(" in ", " not in ") if when_present else _IS_END, receiver(found)), layer=1
        )


def _text(draft: Draft, loop: Loop, found: Access, read_once: bool) -> None:
    """The loop is given the text itself, which is never None."""
    if test := (found.node, True) if found.is_probe else none_test(found.node):
        draft.fold(*test)
        return
    node = or_empty_text(found.node) or found.node
    draft.replace(node, receiver(found))
    match assignment := parent(node):
        case ast.Assign(targets=[ast.Name() as target]) | ast.NamedExpr(target=target) if (
            read_once and _can_be_the_target(draft, loop, target, assignment)
        ):
            draft.replace(loop.target, target.id)
            if isinstance(assignment, ast.Assign):
                draft.remove(assignment)
            else:
                draft.replace(assignment, target.id)


def _can_be_the_target(draft: Draft, loop: Loop, target: ast.Name, assignment: ast.stmt | ast.expr) -> bool:
    """Whether `for chunk in ...: text = chunk` can be `for text in ...`."""
    if statement_of(assignment) not in getattr(loop, "body", ()):
        return False
    end = assignment.end_lineno or 0
    own = all(inside(read, loop) and read.lineno > end for read in variable(target).reached(target))
    earlier = any(inside(read, loop) and read.lineno <= end for read in variable(target).reads)
    reads = [each.node for each in draft.run.results.by_site[draft.site] if loop in each.loops]
    only_fields = all(access(each) or presence_test(each) for each in reads)
    return (
        own
        and not earlier
        and only_fields
        and all(inside(each, loop) and getattr(each, "lineno", 0) <= end for each in reads)
    )


def _by_type(draft: Draft, found: Access, seen: list[Chunk]) -> None:
    condition, value = _ON_EVENT[found.name]
    node, subject = found.node, receiver(found)
    test, above = none_test(node), parent(node)
    if all(found.name in chunk for chunk in seen) and not found.is_probe:
        rewrite_access(draft, found, value)
    elif found.is_probe:
        draft.replace(node, code(condition, subject))
    elif test and found.name != "usage":
        draft.replace(test[0], code(condition if test[1] else condition.replace("==", "!="), subject), layer=1)
    elif is_tested(node) or (test and test[1] and is_tested(test[0])):
        whole = test[0] if test else node
        tight = isinstance(parent(whole), ast.UnaryOp)
        template = f"{condition} and {value}"
        draft.replace(whole, code(f"({template})" if tight else template, subject, subject), layer=1)
    elif (
        isinstance(above, ast.Compare)
        and isinstance(above.ops[0], ast.Eq)
        and string(above.comparators[0])
        and isinstance(parent(above), ast.If)
    ):
        rewrite_access(draft, found, f"{condition} and {value}")
    elif fallback := or_empty_text(node):
        draft.replace_loosely(fallback, code(f'{value} if {condition} else ""', subject, subject))
    else:
        default = found.default if found.style == "get" and found.default else code("None")
        draft.replace_loosely(node, code(f"{value} if {condition} else @", subject, subject, default))


def _fragments(draft: Draft, loop: Loop, found: Access, own: bool) -> None:
    text = module_of(loop).text
    if not own or isinstance(loop, ast.comprehension) or not text.starts_line(text.span(loop).start):
        draft.hold(STREAM_LOOP, loop, why="leaves the pieces of tool calls to other code")
        return
    name = "fragments"
    while name in module_of(loop).names:
        name = f"call_{name}"
    draft.change(loop, lines_above(loop, code(f"{name} = $CallFragments()")))
    rewrite_access(draft, found, f"{name}.of(@)")
    match parent(found.node):
        case ast.BoolOp(op=ast.And(), values=[first, ast.Subscript() as pick]) as chain if (
            first is found.node and same(first, pick.value) and integer(pick.slice) == 0
        ):
            draft.replace(chain, code("(@ or [None])[0]", first))
