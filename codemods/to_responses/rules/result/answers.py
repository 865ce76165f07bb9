"""The answer in a result: its one choice, its text, and why it ended."""

import ast

from to_responses.chat.results import Access, Read, access, loop_over
from to_responses.chat.text_uses import is_parsed, none_matters
from to_responses.python.flow.values import Use
from to_responses.python.index.module import body_scope, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import inside, parent
from to_responses.python.source.shapes import is_argument_of, or_empty_text, presence_test, same
from to_responses.rewrite.changes import code
from to_responses.rewrite.statements import is_pure, unwrapped
from to_responses.rules.base import Draft
from to_responses.rules.request import formats, tools
from to_responses.rules.result import aliases
from to_responses.rules.result.accesses import receiver, rewrite_access


def text(draft: Draft, read: Read, found: Access) -> None:
    wants_answer = any(formats.asks_for_json(draft.run.drafts[site]) for site in read.sites) or is_parsed(found.node)
    template = "$final_text(@)" if wants_answer else "@.output_text"
    if not found.is_probe and none_matters(found.node):
        rewrite_access(draft, found, f"{template} or None", loose=True)
    else:
        draft.differences.add("empty-text")
        rewrite_access(draft, found, template)
        if (fallback := or_empty_text(found.node)) and found.style == "attribute":
            draft.replace_tightly(fallback, code("@", found.node))
    if wants_answer:
        draft.moved.reads.add("output")
    else:
        draft.differences.add("commentary")


def finish_reason(draft: Draft, read: Read, found: Access) -> None:
    draft.moved.reads.add("output")
    rewrite_access(draft, found, f"$finish_reason(@{legacy_argument(draft, read)})")


def legacy_argument(draft: Draft, read: Read) -> str:
    """Legacy `functions` have their own finish reason."""
    return ', "function_call"' if any(tools.is_legacy(draft.run.drafts[site]) for site in read.sites) else ""


def end_index(draft: Draft, read: Read, found: Access) -> None:
    draft.differences.add("citations")
    rewrite_access(draft, found, "@.end_index")


def choices(draft: Draft, read: Read, found: Access) -> None:
    node = found.node
    if found.is_probe or found.style == "getattr":
        draft.moved.reads.add("output")
        rewrite_access(draft, found, "@.output" if found.is_probe or presence_test(node) else "[@]")
    elif chosen := aliases.picks_the_choice(node):
        draft.replace(chosen, receiver(found))
        aliases.inline(draft, chosen, draft.run.results)
    elif presence_test(node):
        guard(draft, read, node)
    elif (
        isinstance(above := parent(node), ast.BoolOp) and isinstance(above.op, ast.And) and node is not above.values[-1]
    ):
        draft.differences.add("empty-output")
        draft.moved.reads.add("output")
        draft.moved.guards_choices = True
        rewrite_access(draft, found, "@.output")
    elif is_argument_of(node, "len") and isinstance(found.receiver, ast.Name):
        draft.replace(parent(node), "1")
    elif not _unroll(draft, found):
        rewrite_access(draft, found, "[@]")


def guard(draft: Draft, read: Read, node: ast.AST) -> None:
    """A test that there is a choice or a message becomes a test that there is output."""
    tested = presence_test(node)
    if not tested:
        return
    test, when_present = tested
    draft.moved.reads.add("output")
    draft.moved.guards_choices = True
    draft.differences.add("empty-output")
    if is_pure(node) and _repeats_a_guard(draft, node):
        draft.fold(test, when_present)
        return
    found = _choices_access(draft, node)
    subject = receiver(found) if found else code("@", node)
    if test is node or isinstance(parent(node), ast.Call):
        draft.replace(node, code("@.output", subject), layer=1)
    elif when_present:
        draft.replace(test, code("@.output" if presence_test(test) else "$bool(@.output)", subject))
    else:
        draft.replace(test, code("not @.output", subject))


def _choices_access(draft: Draft, node: ast.AST) -> Access | None:
    """The read of `choices` that `node` is."""
    inner = getattr(node, "value", None) or getattr(getattr(node, "func", None), "value", None)
    found = access(inner) if isinstance(inner, ast.AST) and Use(inner) in draft.run.results.reads else None
    return found if found and found.node is node and found.name == "choices" else None


def _guarded_response(draft: Draft, node: ast.AST) -> ast.AST | None:
    results = draft.run.results
    if found := _choices_access(draft, node):
        return aliases.root(found.receiver, results)
    read = results.reads.get(Use(node))
    return aliases.root(node, results) if read and read.kind in ("choice", "message", "logprobs") else None


def _repeats_a_guard(draft: Draft, node: ast.AST) -> ast.AST | None:
    """An earlier operand of the same `and` or `or` that has already shown there is output."""
    operand = node
    while not isinstance(chain := parent(operand), ast.BoolOp):
        if not isinstance(chain, ast.UnaryOp | ast.Compare | ast.Call):
            return None
        operand = chain
    response = _guarded_response(draft, node)
    for earlier in chain.values[: chain.values.index(operand)]:  # type: ignore[arg-type]
        for each in ast.walk(earlier):
            tested = presence_test(each) if isinstance(each, ast.expr) else None
            other = _guarded_response(draft, each) if tested else None
            if tested and response and other and same(other, response):
                negated = isinstance(earlier, ast.UnaryOp) and earlier.operand is tested[0]
                if (negated or tested[0] is earlier) and (tested[1] != negated) == isinstance(chain.op, ast.And):
                    return earlier
    return None


def _unroll(draft: Draft, found: Access) -> bool:
    """A loop over the one choice becomes its body."""
    loop, source = loop_over(found.node), found.receiver
    if not loop or not isinstance(source, ast.Name) or not isinstance(loop.target, ast.Name):
        return False
    each, above = variable(loop.target), parent(loop)
    reads = each.reached(loop.target)
    if isinstance(loop, ast.For):
        jumps = any(inside(jump, loop) for jump in scope_of(loop).jumps)
        rebound = any(inside(binding, loop) for binding in variable(source).bindings)
        local = all(
            inside(read, loop) and each.reaching(read) == [loop.target] and scope_of(read) is scope_of(loop)
            for read in reads
        )
        if jumps or rebound or loop.orelse or not local:
            return False
        draft.change(loop, unwrapped(loop, loop.body))
    elif isinstance(above, ast.ListComp) and len(above.generators) == 1 and not above.generators[0].ifs:
        if any(scope_of(read) is not body_scope(above) for read in reads):
            return False
        draft.replace(above, code("[@]", above.elt))
    else:
        return False
    for read in reads:
        draft.replace(read, source.id, layer=-1)
    return True
