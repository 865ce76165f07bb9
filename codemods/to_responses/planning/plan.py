"""One analysis of a project, of which `migrate`, `check` and `review` are views."""

import ast
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from to_responses import audit
from to_responses.chat.sightings import find_sightings
from to_responses.chat.sites import Site
from to_responses.chat.subject import OPENAI
from to_responses.model import (
    ACCEPTABLE,
    DECISIONS,
    STAGES,
    Call,
    Explanation,
    Finding,
    Flow,
    History,
    Outcome,
    Patch,
    Position,
    Problem,
    Progress,
    Sighting,
    ToResponsesError,
    Unaudited,
    gains,
)
from to_responses.planning import deciding, explaining, locating
from to_responses.planning.deciding import Group
from to_responses.planning.groups import programs_with_calls
from to_responses.planning.unswitching import without_switch_modules
from to_responses.project.tree import open_project
from to_responses.python.index.module import Module, position
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import qualified_name
from to_responses.rules.request import search
from to_responses.switch.calls import is_switched

if TYPE_CHECKING:
    from to_responses.planning.patching import Edits

# Long chains of `+` or `elif` make deep trees.
_RECURSION_LIMIT = 20_000


def make_plan(
    paths: Sequence[Path] = (),
    *,
    accept: Collection[str] = (),
    endpoints: Collection[str] = (),
    history: History = "replay",
    search_model: str | None = None,
    force: Collection[str] = (),
    progress: Progress | None = None,
) -> "Plan":
    """Analyse the project around `paths`. `accept` and `endpoints` add to the project's settings.

    Each `PATH:LINE` in `force` names a call whose flow moves whatever holds it.
    """
    return prepare(paths, accept, endpoints, history, search_model, force).plan(progress)


class Job(NamedTuple):
    """A project, ready for analysis."""

    program: Program
    accept: set[str]
    endpoints: set[str]
    history: History
    search_model: str | None
    force: tuple[locating.Place, ...]

    def plan(self, progress: Progress | None = None) -> "Plan":
        return Plan(self, programs_with_calls(self.program), progress)


def prepare(
    paths: Sequence[Path],
    accept: Collection[str] = (),
    endpoints: Collection[str] = (),
    history: History = "replay",
    search_model: str | None = None,
    force: Collection[str] = (),
) -> Job:
    places = tuple(map(locating.parse, force))
    if search_model is not None:
        search.check_choice(search_model)
        accept = {*accept, "search-model"}
    if unknown := sorted(set(accept) - ACCEPTABLE.keys()):
        raise ToResponsesError(f"unknown decision {unknown[0]!r}; choose from {', '.join(ACCEPTABLE)}")
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    project = without_switch_modules(open_project(paths))
    program, settings = Program(project, OPENAI), project.settings
    accepted = {*accept, *settings.accept}
    accepted = set(DECISIONS) if "all" in accepted else accepted
    return Job(program, accepted, {*endpoints, *settings.endpoints}, history, search_model, places)


class Plan:
    """`calls` are those inside the chosen paths, and `flows` those with such a call that is not kept."""

    def __init__(self, job: Job, programs: list[Program], progress: Progress | None = None) -> None:
        self.project = job.program.project
        self.calls: list[Call] = []
        self.flows: list[Flow] = []
        self._program = job.program
        started = [
            deciding.start(program, job.accept, job.endpoints, progress or (lambda *_: None)) for program in programs
        ]
        self._runs = [run for run, _ in started]
        for run in self._runs:
            run.server_history = job.history == "server"
            run.search_model = job.search_model
        self._foreign = [site for _, foreign in started for site in foreign]
        self._sites: dict[Flow, Site] = {}
        self._every_group: list[Group] = []
        self._groups: dict[Site, Group] = {}
        self._calls: dict[ast.AST, Call] = {}
        self._forced = {site: place for place in job.force for site in self._sites_at(place)}
        for run in self._runs:
            run.forced = self._forced.keys() & set(run.sites)
        self._decide()

    def _sites_at(self, place: locating.Place) -> list[Site]:
        sites = [*(site for run in self._runs for site in run.sites), *self._foreign]
        chosen = (site for site in sites if self.project.selected(site.module.path))
        return locating.sites_at(place, self.project.root, chosen)

    def _check_forced(self) -> None:
        for site, place in self._forced.items():
            call = self._calls[site.node]
            causes = " ".join(f"{hold.reason}: {hold.message}" for hold in call.holds)
            if call.outcome != "auto":
                cause = {"kept": "It has a keep comment.", "foreign": "It is on another SDK."}.get(call.outcome, causes)
                raise ToResponsesError(f"{place.text} cannot be forced. {cause}")

    def explain(self, place: str) -> list[Explanation]:
        """All that is known of each call at `PATH:LINE`."""
        found = []
        for site in {each.node: each for each in self._sites_at(locating.parse(place))}.values():
            call, group = self._calls[site.node], self._groups.get(site)
            draft = group and next(each for each in group.drafts if each.site is site)
            found.append(explaining.explain(call, draft, group) if group and draft else Explanation(call))
        return found

    def _decide(self) -> None:
        groups = [group for run in self._runs for group in deciding.decide(run)]
        self._every_group = groups
        self._groups = {draft.site: group for group in groups for draft in group.drafts}
        calls = [Call(position(site.node), qualified_name(site.node), "foreign", "text") for site in self._foreign]
        self._calls = {site.node: call for site, call in zip(self._foreign, calls, strict=True)}
        self.flows = []
        for group in groups:
            stage = max((draft.stage for draft in group.drafts), key=STAGES.index)
            sites = {draft.site.node: draft.site for draft in group.drafts}.values()
            histories = {draft.site: draft.history for draft in group.drafts}
            members = [
                Call(
                    position(site.node),
                    qualified_name(site.node),
                    _outcome(site, group),
                    stage,
                    group.holds[site],
                    is_switched(site),
                    histories[site] if group.moves else "",
                    _differences(site, group),
                )
                for site in sites
            ]
            calls += members
            self._calls.update(zip((site.node for site in sites), members, strict=True))
            if any(call.outcome != "kept" and self.project.selected(call.position.path) for call in members):
                differences = sorted({name for call in members for name in call.differences})
                self.flows.append(Flow(tuple(members), stage, tuple(differences)))
                self._sites[self.flows[-1]] = group.drafts[0].site
        self.calls = sorted(
            (call for call in calls if self.project.selected(call.position.path)), key=lambda call: call.position
        )
        self._check_forced()

    @property
    def problems(self) -> list[Problem]:
        """The files that matter and could not be read, parsed or rewritten."""
        found = [*self.project.problems, *self._program.problems.values()]
        return sorted(each for each in found if not self.project.excluded(each.position.path))

    def findings(self) -> list[Finding]:
        """Mistakes in code that already calls Responses."""
        return self._audit.findings

    def unaudited(self) -> list[Unaudited]:
        """The calls of Responses in which a mistake could go unseen."""
        return self._audit.unaudited

    @cached_property
    def _audit(self) -> audit.Audit:
        return audit.audit(self._program)

    def sightings(self) -> list[Sighting]:
        """Ways to reach Chat Completions other than the openai SDK, which are neither moved nor counted."""
        return sorted(find_sightings(self._program))

    def flows_in(self, stages: Collection[str]) -> list[Flow]:
        return [flow for flow in self.flows if flow.stage in stages]

    def gains(self) -> dict[frozenset[str], int]:
        """How many calls wait for exactly each set of decisions, and for nothing else."""
        return gains(self.calls)

    def patch(self, flows: Iterable[Flow] | None = None, *, keep: Iterable[Flow] = ()) -> Patch:
        """Migrate or mark `flows`, which are all by default, and put a keep comment on the calls of `keep`.

        If a file cannot be rewritten, the flows that change it are held from then on, so read `calls` and `flows`
        afterwards.
        """
        from to_responses.planning import patching  # It loads LibCST, which `check` has no need of.

        return patching.finish(self._program, [self.edits(self._program, self.flows if flows is None else flows, keep)])

    def preview(self, flow: Flow) -> Patch:
        """One flow's own changes, to show and not to write."""
        from to_responses.planning import patching

        return patching.finish(self._program, [self.edits(self._program, [flow], is_preview=True)], is_preview=True)

    def edits(
        self, part: Program, flows: Iterable[Flow], keep: Iterable[Flow] = (), is_preview: bool = False
    ) -> "Edits":
        """The changes to code for some flows, and to the stale markers and helpers in a part of the project."""
        from to_responses.planning import files, patching

        wanted, kept = ([self._sites[flow] for flow in each] for each in (flows, keep))
        members = [draft.site for site in wanted for draft in self._groups[site].drafts]
        while True:
            chosen, keeping = (dict.fromkeys(self._groups[site] for site in each) for each in (members, kept))
            try:
                return patching.edit(part, self._every_group, chosen, keeping, is_preview)
            except files.Unrenderable as failure:
                self._hold(failure.path, failure.modules, failure.cause, chosen)

    def _hold(self, path: str, modules: Sequence[Module], cause: Exception, chosen: Iterable[Group]) -> None:
        self._program.report_fault(Position(path), cause)
        drafts = [draft for group in chosen if group.moves for draft in group.drafts]
        culprits = [draft for draft in drafts if any(module in modules for module, _ in draft.changes)]
        if not culprits:
            raise ToResponsesError(f"{path}: its markers cannot be written: {cause}")
        for draft in culprits:
            draft.run.faults[draft.site] = cause
        self._decide()


def _outcome(site: Site, group: Group) -> Outcome:
    return "kept" if site.kept else "auto" if group.moves else "manual"


def _differences(site: Site, group: Group) -> tuple[str, ...]:
    return tuple(sorted({name for each in group.drafts if each.site.node is site.node for name in each.differences}))
