"""Running the rules, and grouping the calls into flows."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

from to_responses.assumptions import Assumption
from to_responses.chat import clients, traced_clients
from to_responses.chat.results import Results
from to_responses.chat.sites import Site, candidate_files, find_sites
from to_responses.model import Hold, Position, Problem, Progress
from to_responses.planning import pipeline
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.shapes import without_arguments
from to_responses.rules.base import Draft, Run, by_node
from to_responses.rules.request import history
from to_responses.rules.result.fields import GIVES


@dataclass(eq=False)
class Group:
    """The drafts of one flow, and what holds each of its calls."""

    drafts: list[Draft]
    holds: dict[Site, tuple[Hold, ...]]

    @cached_property
    def moves(self) -> bool:
        return not any(self.holds.values()) and not any(each.site.kept for each in self.drafts)


def start(
    program: Program, accept: Collection[str], endpoints: Collection[str], progress: Progress
) -> tuple[Run, list[Site]]:
    """Find the calls of a program and follow their results. Also gives the calls that belong to other SDKs."""
    traced: dict[Site, list[clients.Client]] = {}
    foreign: list[Site] = []
    faults: dict[Site, Exception] = {}
    assumed: dict[Site, set[Assumption]] = defaultdict(set)
    paths = candidate_files(program)
    for done, path in enumerate(paths):
        progress("Finding calls", done, len(paths))
        try:
            module = program.module(path)
            found = {}
            for site in find_sites(module) if module else ():
                found[site] = program.memo.recording(assumed[site], _clients, site, faults)
        except Exception as error:
            program.report_fault(Position(path), error)
            continue
        for site, each in found.items():
            if site in faults or any(client.kind != "foreign" for client in each):
                traced[site] = each
            elif each:
                foreign.append(site)
        if module:
            report_hidden_calls(module)
    sites = list(traced)
    sites_at = by_node(sites)
    results = Results(GIVES, lambda kind, at: history.joins_history(kind, at, sites_at))
    run = Run(
        program,
        accept,
        endpoints,
        sites,
        sites_at,
        traced,
        results,
        {site for site in sites if not site.kept},
        assumed=assumed,
        faults=faults,
    )
    for done, site in enumerate(sites):
        progress("Following results", done, len(sites))
        results.register(site)
        try:
            if not (site.kept or site in faults):
                program.memo.recording(run.assumed[site], results.trace, site)
        except Exception as error:
            run.faults[site] = error
    return run, foreign


def report_hidden_calls(module: Module) -> None:
    for line, text in module.document.hidden:
        if ".completions." in text or "ChatCompletion." in text:
            module.program.problems[module.path] = Problem(
                module.document.position(line),
                "a call is not analysed: its cell has a cell magic, or is not valid Python",
            )


def may_be_on_sdk(site: Site) -> bool:
    """False for a call on another SDK or on a test double."""
    faults: dict[Site, Exception] = {}
    return any(client.kind != "foreign" for client in _clients(site, faults)) or bool(faults)


def _clients(site: Site, faults: dict[Site, Exception]) -> list[clients.Client]:
    if site.invocation and any(each.arg == "response_model" for each in site.invocation.keywords):
        # Only instructor takes this keyword, whether it wraps the client or patches the SDK.
        return [clients.Client("foreign", site.node)]
    try:
        return traced_clients.clients_of(site.client)
    except Exception as error:
        faults[site] = error
        return []


def decide(run: Run) -> list[Group]:
    """Run the rules until no moving call relies on data that it shares with a held one."""
    while True:
        pipeline.draft_all(run)
        groups = _groups(run, lambda draft: draft.partners)
        with_forced = {each.site for group in groups if _is_forced(run, group) for each in group.drafts}
        if with_forced - run.forced:
            run.forced |= with_forced
            continue
        run.moving = {draft.site for group in groups if group.moves for draft in group.drafts}
        if all(run.moving.issuperset(run.drafts[site].shares_data_with) for site in run.moving):
            return _groups(
                run, lambda draft: [*draft.partners, *(draft.shares_data_with if draft.site in run.moving else ())]
            )


def _is_forced(run: Run, group: Group) -> bool:
    return any(each.site in run.forced for each in group.drafts)


def _groups(run: Run, neighbours: Callable[[Draft], Iterable[Site]]) -> list[Group]:
    leader = {site: site for site in run.sites}

    def find(site: Site) -> Site:
        while leader[site] is not site:
            leader[site] = leader[leader[site]]
            site = leader[site]
        return site

    for draft in run.drafts.values():
        for other in neighbours(draft):
            leader[find(other)] = find(draft.site)
    members: dict[Site, list[Draft]] = {}
    for site in run.sites:
        members.setdefault(find(site), []).append(run.drafts[site])
    return [Group(drafts, _holds(drafts)) for drafts in members.values()]


def _holds(drafts: list[Draft]) -> dict[Site, tuple[Hold, ...]]:
    """Each call's own holds, and a pointer to another call for each decision or manual fix that only it needs."""
    kept = next((each.site for each in drafts if each.site.kept), None)
    own = {draft.site: _one_per_reason(draft.holds) for draft in drafts if not draft.site.kept}
    causes: dict[str | None, tuple[Site, Hold]] = {}
    for site, holds in own.items():
        for hold in holds.values():
            causes.setdefault(hold.decision, (site, hold))
    found = {}
    for draft in drafts:
        holds = dict(own.get(draft.site, {}))
        for decision, (site, hold) in causes.items():
            if all(each.decision != decision for each in holds.values()) and not (decision and hold.reason in holds):
                holds[hold.reason] = Hold(hold.reason, _pointer(draft, site, decision), decision)
        if kept:
            holds[pipeline.KEPT_NEIGHBOUR.name] = draft.describe(pipeline.KEPT_NEIGHBOUR, kept.node)
        found[draft.site] = () if draft.site.kept else tuple(holds.values())
    return found


def _pointer(draft: Draft, held: Site, decision: str | None) -> str:
    client = without_arguments(held.client)
    other = "another" if client == without_arguments(draft.site.client) else f"the one on {client}"
    advice = f"Rerun with --accept {decision}, or see its marker." if decision else "See its marker."
    return f"This call must move with {other} {draft.where(held.node)}. {advice}"


def _one_per_reason(holds: Iterable[Hold]) -> dict[str, Hold]:
    found: dict[str, Hold] = {}
    # What cannot be waived comes first, so that no marker promises too much.
    for hold in sorted(holds, key=lambda each: each.decision is not None):
        found.setdefault(hold.reason, hold)
    return found
