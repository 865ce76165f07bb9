"""Which markers a patch writes, and which it takes away."""

import ast
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from to_responses import audit
from to_responses.model import FORCED_USE, Hold
from to_responses.planning.deciding import Group
from to_responses.project.conventions import Conventions
from to_responses.python.index.module import Module, module_of, place
from to_responses.python.index.program import Program
from to_responses.rewrite import markers
from to_responses.rewrite.operations import Operation
from to_responses.rewrite.statements import line_leader
from to_responses.rules.base import Draft
from to_responses.rules.client.both_apis import BOTH_APIS
from to_responses.rules.result.reads import ABOUT_THE_RESULT

Mark = tuple[ast.stmt, str, str]
"""The statement that a marker stands above, its reason and its message."""
_SHORT = 40
_MOST_AT_A_CALL = 2


def comments(
    program: Program,
    conventions: Conventions,
    every: list[Group],
    chosen: Collection[Group],
    keep: Collection[Group],
    tidy: bool,
) -> Iterator[Operation]:
    """The markers of the `chosen` flows are written anew. With `tidy`, all that no longer hold are taken away."""
    project = program.project
    every = [group for group in every if not group.moves or group in chosen or group in keep]
    causes = Counter(
        cause
        for group in every
        if group not in keep
        for each in group.drafts
        for cause in _causes(each, group).values()
    )
    wanted: dict[ast.stmt, dict[Mark, None]] = defaultdict(dict)
    renewed: dict[ast.stmt, None] = {}
    for group in every:
        for draft in group.drafts:
            site = draft.site
            is_chosen = group in chosen and (group.moves or project.selected(site.module.path))
            marks = [] if group in keep else list(_marks(draft, group, causes))
            if is_chosen and group.moves:
                marks += [(line_leader(node), hold.reason, hold.message) for node, hold in draft.notes]
            for mark in marks:
                wanted[mark[0]][mark] = None
            if (is_chosen or group in keep) and project.writable(site.module.path):
                renewed.update(dict.fromkeys([line_leader(site.node), *(mark[0] for mark in marks)]))
                yield from [markers.keep(site.node)] if group in keep and not site.kept else []

    held = {line_leader(draft.site.node) for group in every if not group.moves for draft in group.drafts}
    held |= {statement for statement, _, _ in causes}
    _said_once(wanted, {each for each in held if not module_of(each).document.is_notebook})
    by_module: dict[Module, list[ast.stmt]] = defaultdict(list)
    for statement in renewed:
        if project.writable(path := module_of(statement).path):
            by_module[module_of(statement)].append(statement)
            yield from (markers.mark(*mark, conventions.line_length(path)) for mark in wanted.get(statement, ()))
    staying = defaultdict(list)
    for statement in wanted:
        staying[module_of(statement)].append(statement)
    tidied = {
        path
        for path in program.mentioning(markers.PREFIX)
        if tidy and project.selected(path) and project.writable(path)
    }
    for module in dict.fromkeys([*by_module, *program.modules(sorted(tidied))]):
        yield from markers.stale(module, by_module[module], staying[module] if module.path in tidied else None)
    for statement in audit.mended_uses(program) if tidy else ():
        if project.writable(module_of(statement).path):
            yield from markers.removal(statement, FORCED_USE)


def _worth_marking(draft: Draft, group: Group) -> Sequence[Hold]:
    """A call that is on Chat by choice gets no advice on how to move it."""
    holds = group.holds[draft.site]
    return [hold for hold in holds if hold.reason == BOTH_APIS.name] or holds


def _causes(draft: Draft, group: Group) -> dict[Hold, Mark]:
    """The marker that each of a call's holds could share with other calls, at a cause such as their client."""
    project = draft.run.program.project
    found = {hold: draft.causes[hold] for hold in _worth_marking(draft, group) if hold in draft.causes}
    return {
        hold: (line_leader(node), hold.reason, hold.message)
        for hold, node in found.items()
        if project.writable(path := module_of(node).path) and project.selected(path)
    }


def _marks(draft: Draft, group: Group, counts: Counter[Mark]) -> Iterator[Mark]:
    """The call's own holds get markers, those that no decision waives first. The rest share a pointer, or are named."""
    call, causes = line_leader(draft.site.node), _causes(draft, group)
    shared = {hold: cause for hold, cause in causes.items() if counts[cause] > 1 and cause[0] is not call}
    yield from shared.values()
    holds = _worth_marking(draft, group)
    further = [hold for hold in holds if hold.reason in ABOUT_THE_RESULT][1:]
    own = [hold for hold in holds if hold in draft.holds and hold not in shared and hold not in further]
    own = sorted(own, key=lambda hold: hold.decision is not None)[:_MOST_AT_A_CALL]
    marked = [*own, *list(shared)[:1]] or holds[:1]
    others = ", ".join(dict.fromkeys(hold.reason for hold in holds if hold not in marked))
    for hold in marked:
        message = _pointer(shared[hold][0], call) if hold in shared else hold.message
        yield call, hold.reason, f"{message} Other reasons: {others}." if others and hold is marked[-1] else message


def _said_once(wanted: dict[ast.stmt, dict[Mark, None]], holding: Collection[ast.stmt]) -> None:
    """A hold's marker that only repeats the last one of its reason in the same function points there."""
    last: dict[tuple[str, str], str] = {}
    for statement in sorted(wanted, key=lambda each: each.lineno):
        for _, reason, message in list(wanted[statement]):
            key = place(statement), reason
            if last.get(key) == message and statement in holding and len(message) > _SHORT:
                del wanted[statement][statement, reason, message]
                wanted[statement][statement, reason, "As above."] = None
            last[key] = message


def _pointer(cause: ast.stmt, call: ast.stmt) -> str:
    targets = getattr(cause, "targets", None) or [getattr(cause, "target", None)]
    name = ast.unparse(targets[0]) if isinstance(targets[0], ast.Name | ast.Attribute) else ""
    if module_of(cause) is not module_of(call):
        return f"See the marker at {name} in {module_of(cause).path}." if name else f"See {place(cause)}."
    function = place(cause).partition("::")[2]
    return f"See the marker at {name or function or 'its client'}."
