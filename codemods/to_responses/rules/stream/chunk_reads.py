"""What a program reads from the chunks of one stream loop, and the rewrites that events and steps share."""

import ast
from dataclasses import dataclass, field
from itertools import takewhile

from to_responses.chat import chunks
from to_responses.chat.passes import Body
from to_responses.chat.results import Access, Consumer, Loop, Read, access, key_probe
from to_responses.chat.showing import is_only_shown
from to_responses.python.flow.catching import is_named_around
from to_responses.python.source.nodes import Function, ancestors, inside, parent
from to_responses.python.source.shapes import presence_test
from to_responses.rewrite.changes import Code, code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.result import aliases
from to_responses.rules.result.accesses import receiver, rewrite_access
from to_responses.rules.result.fields import CHUNK_KINDS, FIELDS, FRAGMENT_KINDS, STEP_KINDS

STREAM_LOOP = Reason("stream-loop", "The loop over the stream {where} {why}. Rewrite it by event type.")


@dataclass
class ChunkReads:
    """`accesses` and `fragments` are the reads of fields whose rewrite depends on the loop."""

    body: Body
    accesses: list[tuple[Read, Access]] = field(default_factory=list)
    fragments: list[Access] = field(default_factory=list)
    tested: list[Read] = field(default_factory=list)
    """The tests that there is a chunk, a choice or a delta."""
    escapes: bool = False
    """Whether chunks are used outside the body, or other than for their fields."""

    @property
    def names(self) -> set[str]:
        return {found.name for _, found in self.accesses}

    def named(self, name: str) -> list[ast.expr]:
        return [found.node for _, found in self.accesses if found.name == name and not found.is_probe]


def through(draft: Draft, loop: Consumer) -> ChunkReads:
    chunk_aliases = {each for each, kind in draft.run.results.aliases_by_loop[loop].items() if kind in STEP_KINDS}
    reads = ChunkReads(Body(loop, draft.site.old, chunk_aliases=chunk_aliases))
    reads.escapes = any(isinstance(parent(each), ast.Yield) for each in chunk_aliases)
    for read in draft.run.results.by_site[draft.site]:
        if loop not in read.loops or read.kind not in CHUNK_KINDS:
            continue
        found = None if read.use.path else access(read.node) or _missing_key_probe(draft, read)
        rule = FIELDS[read.kind].get(found.name) if found else None
        if read.kind in FRAGMENT_KINDS:
            reads.fragments += [found] if found and rule and rule.to is None else []
            continue
        body = parent(loop) if isinstance(loop, ast.comprehension) else loop
        own = isinstance(loop, Loop) and len(read.loops) == 1 and inside(read.node, body)
        if found and rule:
            reads.accesses += [(read, found)] if rule.to is None else []
            reads.body.fields |= {found.node: found} if own else {}
        elif not read.use.path and (presence_test(read.node) or _is_dict_test(draft, read)):
            reads.tested.append(read)
        elif not is_only_shown(read.node):
            reads.escapes = True
        reads.escapes |= not own or (found is not None and found.node in draft.run.results.converted)
        if own and not read.use.path:
            reads.body.parts[read.node] = read.kind
    return reads


def is_dict_read(draft: Draft, read: Read) -> bool:
    """Whether this is `"name" not in delta` or `delta == {}`, from before SDK 1.0. The loop's rule rewrites these."""
    return bool(_missing_key_probe(draft, read)) or _is_dict_test(draft, read)


def _missing_key_probe(draft: Draft, read: Read) -> Access | None:
    found = key_probe(read.node) if draft.site.old and isinstance(read.node, ast.expr) else None
    rule = FIELDS[read.kind].get(found.name) if found and read.kind in CHUNK_KINDS else None
    return found if found and not found.when_there and rule and rule.to is None else None


def _is_dict_test(draft: Draft, read: Read) -> bool:
    return draft.site.old and read.kind == "delta" and bool(chunks.dict_test(read.node))


def is_attempted(node: ast.AST, *errors: type[Exception]) -> bool:
    """Whether a handler may be there for this read: one that names its error, or any within the same pass."""
    within = takewhile(lambda each: not isinstance(each, ast.For | ast.AsyncFor | Function), ancestors(node))
    tried = any(
        inside(node, each)
        for above in within
        if getattr(above, "handlers", None)
        for each in getattr(above, "body", ())
    )
    return tried or is_named_around(node, *errors)


def fold_presence(draft: Draft, node: ast.AST) -> None:
    if (test := presence_test(node) or chunks.dict_test(node)) and not draft.run.results.origins(node).others.may():
        draft.fold(*test)


def rewrite_choices(draft: Draft, found: Access, conditions: tuple[str, str] | None) -> None:
    """`conditions` say that there is a choice, and that there is none. Without them, there always is."""
    if chosen := aliases.picks_the_choice(found.node):
        draft.replace(chosen, receiver(found))
        aliases.inline(draft, chosen, draft.run.results)
    elif not (test := presence_test(found.node)):
        rewrite_access(draft, found, f"[@] if {conditions[0]} else []" if conditions else "[@]")
    elif conditions:
        replace_test(draft, test, conditions, receiver(found))
    else:
        draft.fold(*test)


def replace_test(draft: Draft, test: tuple[ast.AST, bool], conditions: tuple[str, str], subject: Code) -> None:
    """Put one of two opposite conditions in place of a test that something is present."""
    node, when_present = test
    if isinstance(above := parent(node), ast.UnaryOp):
        node, when_present = above, not when_present
    draft.replace(node, code(conditions[not when_present], subject))
