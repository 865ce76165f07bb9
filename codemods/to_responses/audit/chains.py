"""Mistakes in calls that `previous_response_id` chains together."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from to_responses.audit import guards, reads, sent
from to_responses.audit.mistakes import DROPPED_INSTRUCTIONS, REPLAYED_HISTORY
from to_responses.chat.requests import given, is_absent
from to_responses.chat.results import Results
from to_responses.chat.sites import Site
from to_responses.chat.turns import conversation
from to_responses.model import Finding
from to_responses.python.flow import ask
from to_responses.python.flow.values import Entry
from to_responses.python.index.module import scope_of
from to_responses.python.source.nodes import Def, ancestors, inside, parent
from to_responses.python.source.shapes import same


def _link(site: Site) -> Entry | None:
    return next((each for each in sent.keyword(site, "previous_response_id") if given(each.value).may()), None)


def _predecessors(link: Entry, results: Results) -> list[Site]:
    """The calls whose id the link can be."""
    ids = reads.readers(results, "completion", "id")
    found = ask.origins_until(link.value, ids).in_view
    return list(dict.fromkeys(site for each in found if each.kind == "stop" for site in ids[each.node]))


def _input(site: Site) -> ast.expr | None:
    entries = site.request.entries.get("input", [])
    return entries[0].value if len(entries) == 1 else None


def replayed_history(site: Site, results: Results) -> Iterator[Finding]:
    link, value = _link(site), _input(site)
    if not link or not value:
        return
    parts = _parts(value)
    earlier = _predecessors(link, results)
    if any(_is_output_of(part, link.value) for part in parts) or any(
        _was_sent(made, each, site) for part in parts if (made := _the_list(part)) for each in earlier
    ):
        yield REPLAYED_HISTORY.at(site.node)


def _parts(value: ast.expr) -> list[ast.expr]:
    """A list, and the lists that it is written as the sum of."""
    parts = [value]
    for part in parts:
        found = given(part).only()
        match found and found.node:
            case ast.BinOp(left=left, op=ast.Add(), right=right) if left not in parts:
                parts += [left, right]
            case ast.List(elts=elements):
                parts += [each.value for each in elements if isinstance(each, ast.Starred) and each.value not in parts]
    return parts


def _is_output_of(part: ast.expr, link: ast.expr) -> bool:
    match part, link:
        case ast.Attribute(value=response, attr="output"), ast.Attribute(value=previous, attr="id"):
            return same(response, previous) and scope_of(part) is scope_of(link)
    return False


def _the_list(value: ast.expr | None) -> ast.List | None:
    """The one list that a value always is, if nothing is ever taken out of it."""
    found = (
        [each.node for each in given(value).complete() or () if not isinstance(each.node, ast.AugAssign)]
        if value
        else []
    )
    return found[0] if len(found) == 1 and isinstance(found[0], ast.List) and not sent.is_pruned(found[0]) else None


def _was_sent(made: ast.List, earlier: Site, site: Site) -> bool:
    """Whether the earlier call sent this very list, as its history."""
    value = _input(earlier)
    if not value or made not in map(_the_list, _parts(value)):
        return False
    grows = sent.is_added_to(made)
    local = scope_of(made).frame is scope_of(site.node).frame is scope_of(earlier.node).frame
    if earlier is not site:
        return (local or _lasts(made)) and (grows or _the_list(value) is made)
    loops = [each for each in ancestors(site.node) if isinstance(each, ast.For | ast.AsyncFor | ast.While)]
    return grows and (any(not inside(made, loop) for loop in loops) if local else _lasts(made))


def _lasts(made: ast.List) -> bool:
    """Whether a list is made once for all turns: by a module's own statement, or by a constructor."""
    statement = parent(made)
    owner = parent(statement)
    once = isinstance(owner, ast.Module) or (isinstance(owner, Def) and owner.name == "__init__")
    return once and isinstance(statement, ast.Assign | ast.AnnAssign)


def dropped_instructions(site: Site, results: Results) -> Iterator[Finding]:
    request, link = site.request, _link(site)
    if not link or request.unseen or "prompt" in request.entries or _instructs_in_input(site, results):
        return
    own = [each for each in request.entries.get("instructions", ()) if given(each.value).may()]
    if own:
        causes = [each.site for each in own] if all(_is_instead_of(each, link) for each in own) else []
    else:
        causes = [each.node for each in _predecessors(link, results) if _always_instructs(each)]
    if causes:
        yield DROPPED_INSTRUCTIONS.at(site.node, causes[0])


def _instructs_in_input(site: Site, results: Results) -> bool:
    talks = (conversation(each.value, results) for each in site.request.entries.get("input", ()))
    return any(turn.roles & {"system", "developer"} for talk in talks for turn in talk.turns)


def _always_instructs(site: Site) -> bool:
    entries = sent.keyword(site, "instructions")
    unconditional = any(not guards.between(site.node, each.site) for each in entries)
    return unconditional and not any(ask.origins(each.value).example(is_absent) for each in entries)


def _is_instead_of(instructions: Entry, link: Entry) -> bool:
    """Whether one call is given its instructions only when there is no previous response."""
    node: ast.AST = instructions.site
    if isinstance(choice := instructions.value, ast.IfExp) and not (
        given(choice.body).may() and given(choice.orelse).may()
    ):
        node = choice.body if given(choice.body).may() else choice.orelse
    chain = [node, *ancestors(node)]
    for child, above in pairwise(chain):
        if isinstance(above, ast.If | ast.IfExp):
            taken = child in above.body if isinstance(above, ast.If) else child is above.body
            if _shows_absent(above.test, taken, link.value):
                return True
    return False


def _shows_absent(test: ast.expr, outcome: bool, value: ast.expr) -> bool:
    match test:
        case ast.UnaryOp(op=ast.Not()):
            return _shows_absent(test.operand, not outcome, value)
        case ast.Compare(ops=[ast.Is() | ast.IsNot() as operator], comparators=[ast.Constant(value=None)]):
            return same(test.left, value) and isinstance(operator, ast.Is) == outcome
    return not outcome and same(test, value)
