"""Running the rules, and grouping the calls into flows."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from to_responses.analysis import clients
from to_responses.analysis.program import Program
from to_responses.analysis.results import Results
from to_responses.analysis.sites import Site, candidate_files, find_sites
from to_responses.model import Hold, Position, Problem, Progress
from to_responses.rules import history, pipeline
from to_responses.rules.base import Draft, Reason, Run, by_node
from to_responses.rules.fields import GIVES

KEPT_NEIGHBOUR = Reason(
    "kept-neighbour", "This call must move with the one {where}, which is kept. Keep both, or neither."
)


@dataclass(eq=False)
class Group:
    """The drafts of one flow, and what holds each of its calls."""

    drafts: list[Draft]
    holds: dict[Site, tuple[Hold, ...]]

    @property
    def moves(self) -> bool:
        return not any(self.holds.values()) and not any(each.site.kept for each in self.drafts)


def start(
    program: Program, accept: Collection[str], endpoints: Collection[str], progress: Progress
) -> tuple[Run, list[Site]]:
    """Find the calls and follow their results. Also gives the calls that belong to other SDKs."""
    paths = candidate_files(program)
    traced: dict[Site, list[clients.Client]] = {}
    foreign: list[Site] = []
    for done, path in enumerate(paths):
        progress("Finding calls", done, len(paths))
        try:
            module = program.module(path)
            found = {site: clients.clients_of(site.client) for site in find_sites(module)} if module else {}
        except Exception as error:
            pipeline.report_fault(program, Position(path), error)
            continue
        for site, each in found.items():
            if any(client.kind != "foreign" for client in each):
                traced[site] = each
            elif each:
                foreign.append(site)
        for line, text in module.document.hidden if module else ():
            if ".completions." in text or "ChatCompletion." in text:
                assert module
                program.problems[path] = Problem(
                    module.document.position(line), "a cell with a call is not valid Python"
                )
    sites = list(traced)
    sites_at = by_node(sites)
    results = Results(GIVES, lambda kind, at: history.joins_history(kind, at, sites_at))
    run = Run(program, accept, endpoints, sites, sites_at, traced, results, {site for site in sites if not site.kept})
    for done, site in enumerate(sites):
        progress("Following results", done, len(sites))
        try:
            results.trace(site)
        except Exception as error:
            run.faults[site] = error
    return run, foreign


def decide(run: Run) -> list[Group]:
    """Run the rules until no moving call relies on data that it shares with a held one."""
    while True:
        pipeline.draft_all(run)
        groups = _groups(run, lambda draft: draft.partners)
        run.moving = {draft.site for group in groups if group.moves for draft in group.drafts}
        if all(run.moving.issuperset(run.drafts[site].sharers) for site in run.moving):
            return _groups(run, lambda draft: [*draft.partners, *(draft.sharers if draft.site in run.moving else ())])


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
    """One hold per reason for each call: its own, or else a pointer to the call that has it."""
    kept = next((each.site for each in drafts if each.site.kept), None)
    causes: dict[tuple[str, str | None], tuple[Site, Hold]] = {}
    for draft in drafts:
        for hold in () if draft.site.kept else draft.holds:
            causes.setdefault((hold.reason, hold.decision), (draft.site, hold))
    found = {}
    for draft in drafts:
        own: dict[str, Hold] = {}
        # What cannot be waived comes first, so that no marker promises too much.
        for hold in sorted(draft.holds, key=lambda each: each.decision is not None):
            own.setdefault(hold.reason, hold)
        for site, hold in causes.values():
            if hold.reason not in own or (own[hold.reason].decision and not hold.decision):
                advice = (
                    f"Rerun with --accept {hold.decision}, or see its marker." if hold.decision else "See its marker."
                )
                message = f"This call must move with another {draft.where(site.node)}. {advice}"
                own[hold.reason] = Hold(hold.reason, message, hold.decision)
        if kept:
            own[KEPT_NEIGHBOUR.name] = draft.describe(KEPT_NEIGHBOUR, kept.node)
        found[draft.site] = () if draft.site.kept else tuple(own.values())
    return found
