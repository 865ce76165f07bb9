"""What `migrate` and `review` say about a patch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from rich.console import Console

from to_responses.model import DECISIONS, ON_THE_SERVER, STAGES, Call, Flow, Patch, Problem, Sighting, gains
from to_responses_cli import sections
from to_responses_cli.terminal import heading, say
from to_responses_cli.wording import counted, files_changed, place

if TYPE_CHECKING:
    from to_responses.planning.migration import Migration

MOST_PLACES = 3
MOST_FILES = 10
MOST_REASONS = 10
MOST_COMBINATIONS = 3


@dataclass(frozen=True)
class Summary:
    """`flows` are those in the patch, and `others` every call that is not in them."""

    patch: Patch
    written: bool = False
    flows: Sequence[Flow] = ()
    others: Sequence[Call] = ()
    gains: Mapping[frozenset[str], int] = field(default_factory=dict)
    outside: Sequence[str] = ()
    sightings: Sequence[Sighting] = ()
    notes: Sequence[str] = ()
    problems: Sequence[Problem] = ()

    @property
    def moved(self) -> list[Call]:
        return [call for flow in self.flows if flow.moves for call in flow.calls]

    @property
    def held(self) -> list[Call]:
        return [call for flow in self.flows if not flow.moves for call in flow.calls]


def summarize(done: "Migration", *, written: bool) -> Summary:
    included = {call for flow in done.flows for call in flow.calls}
    return Summary(
        patch=done.patch,
        written=written,
        flows=done.flows,
        others=[call for call in done.calls if call not in included],
        gains=gains(done.calls),
        outside=[change.path for change in done.patch.changes if not done.project.selected(change.path)],
        sightings=done.sightings,
        notes=list(done.project.notes()),
        problems=done.problems,
    )


def show_summary(console: Console, summary: Summary) -> None:
    with console:
        _show_notices(console, summary.patch.notices)
        _show_moved(console, summary)
        _show_histories(console, summary.moved)
        _show_held(console, summary.held)
        _show_gains(console, summary)
        sections.show_differences(console, summary.flows, MOST_FILES)
        _show_outside(console, summary.outside)
        sections.show_sightings(console, summary.sightings, MOST_PLACES)
        sections.show_notes(console, summary.notes)
        sections.show_problems(console, summary.problems)
        heading(console, _totals(summary))


def _show_notices(console: Console, notices: Sequence[str]) -> None:
    if notices:
        heading(console, "Before you run the migrated code", "yellow")
        sections.show_list(console, [f"- {notice}" for notice in notices], indent=2)
        console.line()


def _show_moved(console: Console, summary: Summary) -> None:
    if not (moved := summary.moved):
        return
    stages = Counter(call.stage for call in moved)
    by_stage = ", ".join(f"{stages[stage]} {stage}" for stage in STAGES if stages[stage])
    verb = "Moved" if summary.written else "The patch moves"
    say(console, (f"{verb} {counted(len(moved), 'call')} to Responses", "bold green"), f" ({by_stage})")
    files = Counter(sorted(call.position.path for call in moved))
    lines = [f"{path}: {counted(count, 'call')}" for path, count in files.items()]
    sections.show_list(console, lines, indent=2, most=MOST_FILES)
    if summary.patch.helpers:
        say(console, "Helpers, now yours to keep: ", ", ".join(summary.patch.helpers), indent=2, hang=2)
    if summary.patch.sdk:
        say(console, f"They need openai {summary.patch.sdk} or later installed.", indent=2)
    console.line()


def _show_histories(console: Console, moved: Sequence[Call]) -> None:
    places: dict[str, list[str]] = {}
    for call in moved:
        places.setdefault(call.history, []).append(place(call))
    places.pop("", None)
    if stored := places.pop(ON_THE_SERVER, None):
        heading(console, f"The service now keeps the conversations of {counted(len(stored), 'call')}", "yellow")
        sections.show_list(console, stored, indent=2)
        say(
            console,
            "They are sent with store=True, so OpenAI or Azure keeps them for 30 days or more.",
            indent=2,
            hang=2,
        )
        console.line()
    if places:
        heading(console, "These send all their messages, as before")
        for why, calls in places.items():
            say(console, why, indent=2, hang=2)
            sections.show_list(console, calls, indent=6, most=MOST_PLACES)
        console.line()


def _show_held(console: Console, held: Sequence[Call]) -> None:
    if not held:
        return
    heading(console, f"Held {counted(len(held), 'call')} on Chat Completions, under TODO(to-responses)", "yellow")
    groups = sorted(sections.group_by_verdict(held).items(), key=lambda group: -len(group[1]))
    for verdict, calls in groups[:MOST_REASONS]:
        sections.show_verdict(console, verdict, calls, MOST_PLACES)
    if rest := groups[MOST_REASONS:]:
        names = ", ".join(dict.fromkeys(verdict.reason for verdict, _ in rest))
        say(console, f"More for {names}; `to-responses check` lists them all.", indent=2, hang=2)
    say(console, ("`to-responses explain PATH:LINE` shows all that holds a call, and how to move it.", "dim"), indent=2)
    if not all(call.switched for call in held):
        say(
            console,
            ("`to-responses switch` leaves the code as it is, and picks the API at run time.", "dim"),
            indent=2,
            hang=2,
        )
    console.line()


def _show_gains(console: Console, summary: Summary) -> None:
    if not summary.held:
        return
    # Accepting a set of decisions also frees the calls that wait for just a part of it.
    totals = {
        names: sum(count for part, count in summary.gains.items() if part <= names) for names in summary.gains if names
    }
    ranked = sorted(totals, key=lambda names: (-totals[names], sorted(names)))
    singles = [names for names in ranked if len(names) == 1]
    combinations = [names for names in ranked if len(names) > 1][:MOST_COMBINATIONS]
    if not ranked:
        return
    partial = any(call.outcome == "manual" for call in summary.others)
    heading(console, "Yours to decide (counting calls outside this patch too)" if partial else "Yours to decide")
    for names in singles + combinations:
        flags = " ".join(f"--accept {name}" for name in sorted(names))
        meaning = "; ".join(DECISIONS[name] for name in sorted(names))
        gain = f" moves {counted(totals[names], 'more call')}"
        say(console, (flags, "cyan"), gain, (f": {meaning}", "dim"), indent=2, hang=2)
    console.line()


def _show_outside(console: Console, paths: Sequence[str]) -> None:
    if paths:
        heading(console, "Edits outside the paths you named")
        sections.show_list(console, paths, indent=2)
        console.line()


def _totals(summary: Summary) -> str:
    others = Counter(call.outcome for call in summary.others)
    counts = {
        "moved" if summary.written else "to move": len(summary.moved),
        "held": len(summary.held),
        "left for later": others["auto"] + others["manual"],
        "kept on Chat": others["kept"],
        "on other SDKs": others["foreign"],
    }
    parts = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
    calls = f"{counted(sum(counts.values()), 'call')}: {parts}." if parts else "No Chat Completions calls found."
    if unchecked := {problem.position.path for problem in summary.problems}:
        calls += f" {counted(len(unchecked), 'file')} not checked."
    return f"{calls} {files_changed(len(summary.patch.changes), summary.written)}"
