"""What every rule works with: the run, a draft for each call, and the reasons to hold one."""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from to_responses.assumptions import Assumption
from to_responses.chat.clients import Client
from to_responses.chat.results import Results
from to_responses.chat.sites import Site
from to_responses.model import LEFT_OVER, STAGES, Hold, Stage
from to_responses.python.index.module import place
from to_responses.python.index.program import Program
from to_responses.rewrite.changes import Changes
from to_responses.rules import forcing
from to_responses.rules.moved import Moved

SDK_FLOOR = (1, 109, 1)


@dataclass(frozen=True)
class Reason:
    """Why a call is held. `marker` says what to do, and may have `{fields}`. `decision` waives it.

    The cause of a `shared` reason, such as a client, is common to many calls, so the marker stands there.
    """

    name: str
    marker: str
    decision: str | None = None
    shared: bool = False


@dataclass
class Run:
    """`sites` leaves out foreign calls. `moving` are those not yet known to be held."""

    program: Program
    accept: Collection[str]
    endpoints: Collection[str]
    sites: list[Site]
    sites_at: dict[ast.AST, list[Site]]
    clients: dict[Site, list[Client]]
    results: Results
    moving: set[Site]
    drafts: dict[Site, Draft] = field(default_factory=dict)
    assumed: dict[Site, set[Assumption]] = field(default_factory=lambda: defaultdict(set))
    """The assumptions that each call's verdict rests on, beside those that are always made."""
    faults: dict[Site, Exception] = field(default_factory=dict)
    """Our own failures outside the rules, by the call that each concerns."""
    search_model: str | None = None
    """The model that the user chose to take the place of search models."""
    server_history: bool = False
    forced: set[Site] = field(default_factory=set)
    """The calls that move whatever holds them."""


def by_node(sites: Iterable[Site]) -> dict[ast.AST, list[Site]]:
    found: dict[ast.AST, list[Site]] = defaultdict(list)
    for site in sites:
        found[site.node].append(site)
    return dict(found)


class Draft(Changes):
    """What moving one call takes, and what stands in the way.

    The call cannot move without its `partners`. The calls that it `shares_data_with` join its flow while
    all can move, and otherwise the rules run again and choose a conversion at the call.
    """

    def __init__(self, run: Run, site: Site, is_trial: bool = False) -> None:
        super().__init__()
        self.run = run
        self.site = site
        self.is_trial = is_trial
        self.holds: dict[Hold, None] = {}
        self.places: dict[Hold, dict[ast.AST, None]] = defaultdict(dict)
        """Everywhere that each hold was met."""
        self.causes: dict[Hold, ast.AST] = {}
        """Where to mark the holds of shared reasons."""
        self.waived: list[tuple[Reason, ast.AST]] = []
        """The places that would hold the call, but for a decision."""
        self.taken: set[str] = set()
        """The decisions that `--force` took, each with a marker."""
        self.partners: dict[Site, None] = {}
        self.shares_data_with: dict[Site, None] = {}
        self.ties: dict[Site, tuple[str, ast.AST | None]] = {}
        """Why it moves with each of those, and the code that they share."""
        self.notes: list[tuple[ast.AST, Hold]] = []
        """Markers to leave elsewhere when the call moves."""
        self.notices: list[str] = []
        """What the user must do besides, when the call moves."""
        self.differences: set[str] = set()
        self.moved = Moved()
        self.history = ""
        self.stage: Stage = "text"
        self.floor: tuple[int, ...] = SDK_FLOOR

    def hold(self, reason: Reason, at: ast.AST | None = None, **fields: str) -> None:
        """Hold the call, unless the user has waived the reason. `at` fills `{where}` in the marker."""
        is_forced = self.site in self.run.forced and forcing.can_force(reason.name, self.site)
        # A double that is left gets a marker of its own.
        if is_forced and reason.decision not in (*self.run.accept, "mocked"):
            forcing.leave_to_the_user(self, reason, at, fields)
        elif self.waives(reason):
            self.waived += [(reason, at)] if at else []
        else:
            hold = self.describe(reason, at, **fields)
            self.holds[hold] = None
            self.places[hold].update({at: None} if at else {})
            if reason.shared and at:
                self.causes.setdefault(hold, at)

    def give_up(self, reason: Reason, at: ast.AST, advice: str, **fields: str) -> None:
        """Hold the call for code that would stop working. If the user accepts that, the code gets a marker."""
        self.hold(reason, at, **fields)
        if self.waives(reason):
            self.notes.append((at, Hold(LEFT_OVER, f"{advice} Then delete this marker.")))
            self.notices.append("Code that no longer works has a left-over marker. `to-responses check` lists them.")

    @property
    def needs_exact_code(self) -> bool:
        """False where only the holds are read, so that a rule can spare the search for the right form of a rewrite.

        That is so for a trial, and for a call that is held and has no test, whose doubles would have to suit the code.
        """
        return not self.is_trial and (not self.holds or self.site.module.program.has_tests)

    def waives(self, reason: Reason) -> bool:
        return reason.decision in self.run.accept or (reason.decision is not None and self.site in self.run.forced)

    def accepts(self, decision: str | None) -> bool:
        return decision in self.run.accept or decision in self.taken

    def describe(self, reason: Reason, at: ast.AST | None = None, **fields: str) -> Hold:
        return Hold(reason.name, reason.marker.format(where=self.where(at), **fields), reason.decision)

    def where(self, node: ast.AST | None) -> str:
        """Names a place for a marker that stands at the call."""
        if node is None or place(node) == place(self.site.node):
            return "here"
        return f"in {place(node)}"

    def join(self, sites: Iterable[Site], why: str, at: ast.AST | None = None) -> None:
        for site in sites:
            self.partners[site] = None
            self.ties.setdefault(site, (why, at))

    def share(self, *consumers: list[Site] | None) -> bool:
        """Agree to rewrite data in place if every call that gets it moves. None stands for some other use."""
        sites = [site for each in consumers for site in each or ()]
        if None in consumers or not self.run.moving.issuperset(sites):
            return False
        for site in sites:
            self.shares_data_with[site] = None
            self.ties.setdefault(site, ("data that both use is rewritten in place", None))
        return True

    def reach(self, stage: Stage) -> None:
        self.stage = max(self.stage, stage, key=STAGES.index)
