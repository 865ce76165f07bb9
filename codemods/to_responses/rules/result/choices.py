"""The list of choices. A Response is its own one choice.

reply.choices[0]      if not reply.choices:
reply                 if reply.status == "failed":
"""

import ast
from operator import eq, ge, gt, le, lt, ne

from to_responses.chat.results import Access, Read, Results, access, loop_over
from to_responses.chat.sharing import gathers
from to_responses.python.flow.catching import clause, handlers, lineage
from to_responses.python.flow.errors import attempts_around
from to_responses.python.flow.purity import is_pure
from to_responses.python.flow.values import Use
from to_responses.python.index.module import body_scope, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import inside, parent
from to_responses.python.source.shapes import integer, is_argument_of, is_tested, presence_test
from to_responses.rewrite.changes import Code, code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.result import aliases
from to_responses.rules.result.accesses import may_be_none, receiver, rewrite_access

FAILS_ON_NONE = Reason(
    "unknown-use", "The handler {where} counts on choices being missing from a failed call. Test for a result first."
)

_LEAVE_NO_READ = ("choices", "message", "index", "role")
_COMPARISONS = {ast.Eq: eq, ast.NotEq: ne, ast.Lt: lt, ast.LtE: le, ast.Gt: gt, ast.GtE: ge}


def rewrite(draft: Draft, read: Read, found: Access) -> None:
    node, above = found.node, parent(found.node)
    if found.style == "attribute" and _is_the_test_for_a_result(draft, read, found):
        draft.hold(FAILS_ON_NONE, node)
    if found.is_probe:
        draft.moved.reads.add("output")
        rewrite_access(draft, found, "@.output")
    elif found.style == "getattr" and (may_be_none(draft, found.receiver) or _may_stream(read)):
        if presence_test(node):
            _test_status(draft, node, code('$getattr(@, "status", "failed")', found.receiver))
        else:
            rewrite_access(draft, found, "[@]")
    elif chosen := aliases.picks_the_choice(node):
        draft.replace(chosen, receiver(found))
        aliases.inline(draft, chosen, draft.run.results)
    elif presence_test(node):
        guard(draft, node, receiver(found))
    elif isinstance(above, ast.BoolOp) and isinstance(above.op, ast.And) and node is not above.values[-1]:
        draft.moved.guards_choices = True
        rewrite_access(draft, found, '@.status != "failed"')
    elif is_argument_of(node, "len") and isinstance(found.receiver, ast.Name):
        _count(draft, above)
    elif not _unroll(draft, found) and not _inline(draft, found):
        rewrite_access(draft, found, "[@]")


def _is_the_test_for_a_result(draft: Draft, read: Read, found: Access) -> bool:
    """Whether a `try` counts on this read to fail where there is no result, and has no other that still would."""
    attempt, results = next(attempts_around(found.node), None), draft.run.results
    if not attempt or not any(clause(each).may_take(lineage(AttributeError)) for each in attempt.handlers):
        return False
    is_gathered = handlers(read.site.node).example(lambda each: gathers(each.node))
    if presence_test(found.node) or not (is_gathered or may_be_none(draft, found.receiver)):
        return False
    tried = (each for each in results.by_frame[scope_of(found.node).frame] if attempt in attempts_around(each.node))
    return all(field.name in _LEAVE_NO_READ for each in tried if (field := access(each.node)))


def _count(draft: Draft, length: ast.AST) -> None:
    """There is one choice, which also settles a comparison of their number with a constant."""
    match test := parent(length):
        case ast.Compare(ops=[op], comparators=[limit]) if (number := integer(limit)) and type(op) in _COMPARISONS:
            draft.fold(test, _COMPARISONS[type(op)](1, number))
        case _:
            draft.replace(length, "1")


def _may_stream(read: Read) -> bool:
    return any(site.may_stream for site in read.sites)


def guard(draft: Draft, node: ast.AST, response: Code) -> None:
    """Chat has a choice and a message unless the request failed."""
    draft.moved.guards_choices = True
    tested = presence_test(node)
    if tested and is_pure(node) and _is_implied(draft.run.results, node):
        draft.fold(*tested)
    elif tested:
        _test_status(draft, node, code("@.status", response))


def _test_status(draft: Draft, node: ast.AST, status: Code) -> None:
    draft.moved.guards_choices = True
    test, when_present = presence_test(node) or (node, True)
    if isinstance(negation := parent(test), ast.UnaryOp) and isinstance(negation.op, ast.Not):
        test, when_present = negation, not when_present
    draft.replace(test, code('@ != "failed"' if when_present else '@ == "failed"', status))


def _is_implied(results: Results, node: ast.AST) -> bool:
    """Whether the same `and` or `or` has an earlier guard, or a test of what the message holds."""
    operand, subject = node, _guarded(results, node)
    while not isinstance(chain := parent(operand), ast.BoolOp):
        if not isinstance(chain, ast.UnaryOp | ast.Compare | ast.Call):
            return False
        operand = chain
    is_earlier = True
    for other in chain.values:
        is_earlier &= other is not operand
        for each in _present_if(other, outcome=isinstance(chain.op, ast.And)):
            found = _guarded(results, each) if is_earlier else None
            found = found or (_holder_of_content(results, each) if is_tested(chain) else None)
            if subject and found and aliases.is_same_response(subject, found, results):
                return True
    return False


def _present_if(operand: ast.expr, outcome: bool) -> list[ast.AST]:
    """The values that are there if a test comes out a certain way."""
    if isinstance(operand, ast.UnaryOp) and isinstance(operand.op, ast.Not):
        return _present_if(operand.operand, not outcome)
    candidates = (each for each in ast.walk(operand) if isinstance(each, ast.expr))
    return [each for each in candidates if presence_test(each) == (operand, outcome)]


def _field(results: Results, node: ast.AST) -> Access | None:
    """The read of a result's field that a node is."""
    reads = (access(each) for each in ast.walk(node) if each is not node and Use(each) in results.reads)
    return next((each for each in reads if each and each.node is node and not each.is_probe), None)


def _guarded(results: Results, node: ast.AST) -> ast.AST | None:
    """What stands for the Response in a test of its choices, its choice or its message."""
    if (found := _field(results, node) or aliases.choices_behind(node, results)) and found.name == "choices":
        return found.receiver
    read = results.reads.get(Use(node))
    return node if read and read.kind in ("choice", "message") else None


def _holder_of_content(results: Results, node: ast.AST) -> ast.AST | None:
    found = _field(results, node)
    return found.receiver if found and found.name in ("content", "tool_calls", "parsed") else None


def _inline(draft: Draft, found: Access) -> bool:
    """A name for the list goes, if the list is only tested and its choice taken."""
    results = draft.run.results
    statement = aliases.choices_alias(found, results)
    if not statement:
        return False
    response = aliases.root(found.receiver, results)
    assert isinstance(response, ast.Name)
    draft.remove(statement)
    for read in variable(statement.targets[0]).reached(statement.targets[0]):
        if chosen := aliases.picks_the_choice(read):
            draft.replace(chosen, response.id)
            aliases.inline(draft, chosen, results)
        else:
            guard(draft, read, code(response.id))
    return True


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
        draft.unwrap(loop)
    elif isinstance(above, ast.ListComp) and len(above.generators) == 1 and not above.generators[0].ifs:
        if any(scope_of(read) is not body_scope(above) for read in reads):
            return False
        draft.replace(above, code("[@]", above.elt))
    else:
        return False
    for read in reads:
        draft.rename(read, source.id)
    return True
