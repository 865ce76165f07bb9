"""Reads of a chunk's text, rewritten for a loop that is given the text itself.

for chunk in stream: piece = chunk.choices[0].delta.content or ""
for piece in text_deltas(stream):
"""

import ast

from to_responses.chat import chunks
from to_responses.chat.results import Loop, access, is_async
from to_responses.python.index.module import block_of, index_in_block, module_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import inside, parent, statement_of
from to_responses.python.source.shapes import none_test, or_empty_text, presence_test
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft
from to_responses.rules.result import aliases
from to_responses.rules.result.accesses import receiver
from to_responses.rules.stream.chunk_reads import ChunkReads


def rewrite(draft: Draft, loop: Loop, reads: ChunkReads, optional: bool) -> None:
    """Unless it is `optional`, the text is never None."""
    values = {}
    for found in (each for _, each in reads.accesses if each.name == "content"):
        if found.is_probe:
            if reads.body.old and found.name in chunks.DELTA_KEYS:
                draft.fold(found.node, found.when_there)
        elif not optional and (test := none_test(found.node)):
            draft.fold(*test)
        else:
            values[found.node if optional else or_empty_text(found.node) or found.node] = found
    target = next(filter(None, map(_name_given, values)), None)
    pieces = [*values, *(variable(target).reached(target) if target else ())]
    if (not optional or _takes_every_piece(loop)) and _only_passes_on(loop, reads, pieces):
        _replace_loop(draft, loop)
    if not target or not _can_be_the_target(draft, loop, reads, target, len(values) == 1):
        for node, found in values.items():
            draft.replace(node, receiver(found))
        return
    draft.rename(loop.target, target.id)
    for node in values:
        draft.replace(node, code(target.id))
    if isinstance(assignment := parent(target), ast.Assign):
        draft.remove(assignment)
    else:
        draft.replace(assignment, target.id)
    if not optional:
        _drop_guards(draft, target)


def _takes_every_piece(loop: Loop) -> bool:
    return not loop.ifs if isinstance(loop, ast.comprehension) else [type(each) for each in loop.body] == [ast.Expr]


def _only_passes_on(loop: Loop, reads: ChunkReads, pieces: list[ast.expr]) -> bool:
    """Whether all that a loop does is to yield or collect each piece as it is."""
    text, whole = module_of(loop).text, parent(loop) if isinstance(loop, ast.comprehension) else loop
    effects = reads.body[chunks.TEXT].effects
    if is_async(loop) or getattr(loop, "orelse", None) or text.comments(text.span(whole)):
        return False
    if list(effects.values()) != [True] or reads.body[chunks.OPENING].effects != effects:
        return False
    match next(iter(effects)):
        case ast.Expr(ast.Yield(piece)):
            return piece in pieces and not any(isinstance(each, ast.Try | ast.With) for each in ast.walk(loop))
        case ast.comprehension():
            return (
                isinstance(whole, ast.ListComp | ast.GeneratorExp)
                and whole.generators == [loop]
                and whole.elt in pieces
            )
    return False


def _replace_loop(draft: Draft, loop: Loop) -> None:
    if isinstance(loop, ast.stmt):
        draft.replace(loop, code("yield from @", loop.iter))
    else:
        draft.replace(parent(loop), code("$list(@)" if isinstance(parent(loop), ast.ListComp) else "@", loop.iter))


def _drop_guards(draft: Draft, target: ast.Name) -> None:
    """The piece is never None."""
    name = variable(target)
    for read in (each for each in name.reached(target) if name.reaching(each) == [target]):
        if test := none_test(read):
            draft.fold(*test)
        elif fallback := or_empty_text(read):
            draft.replace(fallback, code("@", read))


def _name_given(value: ast.expr) -> ast.Name | None:
    match parent(value):
        case ast.Assign(targets=[ast.Name() as target]) | ast.NamedExpr(target=target):
            return target
    return None


def _can_be_the_target(draft: Draft, loop: Loop, reads: ChunkReads, target: ast.Name, read_once: bool) -> bool:
    """Whether `for chunk in ...: text = chunk` can be `for text in ...`."""
    name = variable(target)
    if not isinstance(loop, ast.stmt) or not isinstance(loop.target, ast.Name):
        return False
    if not read_once and any(each is not target and inside(each, loop) for each in name.bindings):
        return False
    is_own = all(_follows(each, target) if inside(each, loop) else _is_apart(each, loop, target) for each in name.reads)
    return is_own and not _chunk_is_still_named(draft, loop, reads)


def _follows(read: ast.Name, target: ast.Name) -> bool:
    statement = statement_of(target)
    is_later = (read.lineno, read.col_offset) > (target.lineno, target.col_offset)
    return is_later and any(inside(read, each) for each in block_of(statement)[index_in_block(statement) :])


def _is_apart(read: ast.Name, loop: ast.stmt, target: ast.Name) -> bool:
    """Whether a read outside the loop never has a value that the loop would now overwrite."""
    bindings = variable(target).reaching(read)
    is_set_afterwards = all(getattr(each, "lineno", 0) > (loop.end_lineno or 0) for each in bindings)
    return target not in bindings and (read.lineno < loop.lineno or is_set_afterwards)


def _chunk_is_still_named(draft: Draft, loop: Loop, reads: ChunkReads) -> bool:
    results = draft.run.results
    uses = [each.node for each in results.by_site[draft.site] if loop in each.loops]
    if not all(access(each) or presence_test(each) for each in uses):
        return True
    if not all(aliases.picks_the_choice(each) or presence_test(each) for each in reads.named("choices")):
        return True
    named = (parent(each) for each in reads.body.chunk_aliases if isinstance(getattr(each, "ctx", None), ast.Store))
    return not all(each is loop or (isinstance(each, ast.Assign) and aliases.can_go(each, results)) for each in named)
