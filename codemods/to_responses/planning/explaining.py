"""All that is known of one call: what holds it and by what way, what it moves with, and what is assumed."""

import ast
from collections.abc import Iterator

from to_responses.assumptions import ALWAYS_MADE, Assumption
from to_responses.model import Blocker, Call, Explanation, Step, Tie
from to_responses.planning.deciding import Group
from to_responses.python.flow.ways import shortest_way
from to_responses.python.index.module import position
from to_responses.python.source.nodes import inside, qualified_name
from to_responses.rules import forcing
from to_responses.rules.base import Draft
from to_responses.rules.result import untraced
from to_responses.rules.result.escapes import spelling

_MOST_PLACES = 5


def explain(call: Call, draft: Draft, group: Group) -> Explanation:
    others = [each for each in group.drafts if each.site.node is not draft.site.node]
    own = [each for each in group.drafts if each not in others and not each.site.kept]
    for each in own:
        if any(hold.reason == untraced.UNTRACED.name for hold in each.holds):
            untraced.check(each, exhaustive=True)
    blocking = [(each.site, hold) for each in group.drafts for hold in group.holds[each.site] + tuple(each.holds)]
    assumed = ALWAYS_MADE.union(*(draft.run.assumed[each.site] for each in own))
    return Explanation(
        call,
        blockers=tuple(dict.fromkeys(blocker for each in own for blocker in _blockers(each))),
        ties=tuple(_tie(draft, other) for other in {each.site.node: each for each in others}.values()),
        assumptions=tuple(f"{each.label}: {each.value}" for each in Assumption if each in assumed),
        decisions=tuple(sorted({hold.decision for _, hold in blocking if hold.decision})),
        needs_work=any(not hold.decision for _, hold in blocking),
        can_force=not any(each.site.kept for each in group.drafts)
        and all(forcing.can_force(hold.reason, each.site) for each in group.drafts for hold in each.holds),
    )


def _blockers(draft: Draft) -> Iterator[Blocker]:
    for hold in draft.holds:
        for place in list(draft.places[hold])[:_MOST_PLACES] or [draft.site.node]:
            yield Blocker(hold, _trail(draft, place))


def _trail(draft: Draft, place: ast.AST) -> tuple[Step, ...]:
    """The way of the result to a place, or of what is made there to the call. One step a line."""
    call = draft.site.node
    way = [] if inside(place, call) else shortest_way(call, lambda node: node is place, draft.run.results.parts_read)
    if not way and isinstance(place, ast.expr | ast.arg):
        way = shortest_way(place, lambda node: inside(node, call))
    steps: dict[object, Step] = {}
    for step in map(_step, way or [place]):
        steps.setdefault(step.position, step)
    return tuple(steps.values())


def _step(node: ast.AST) -> Step:
    name = f"{node.arg}=" if isinstance(node, ast.keyword) and node.arg else spelling(node)
    return Step(position(node), "" if isinstance(node, ast.Module) else name, qualified_name(node))


def _tie(draft: Draft, other: Draft) -> Tie:
    found = draft.ties.get(other.site) or other.ties.get(draft.site)
    why, node = found or ("it is tied to another of these calls", None)
    reasons = () if other.site.kept else tuple(dict.fromkeys(hold.reason for hold in other.holds))
    return Tie(_step(other.site.node), why, _step(node) if node else None, ("kept",) if other.site.kept else reasons)
