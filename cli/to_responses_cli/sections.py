"""Parts of a report that several commands print. Each prints nothing when it has nothing to say."""

from collections.abc import Iterable, Sequence

from rich.console import Console

from to_responses.model import Call, Flow, Hold, Problem, Sighting
from to_responses_cli.terminal import heading, say
from to_responses_cli.wording import place, verdicts

_STYLES = {"auto": "green", "manual": "yellow", "kept": "blue", "foreign": "blue"}


def show_list(console: Console, items: Sequence[str], *, indent: int, most: int | None = None) -> None:
    """One item a line, cut short after `most`."""
    shown = items if most is None or len(items) <= most + 1 else items[:most]
    for item in shown:
        say(console, item, indent=indent, hang=2)
    if len(shown) < len(items):
        say(console, (f"and {len(items) - len(shown)} more", "dim"), indent=indent)


def group_by_verdict(calls: Iterable[Call]) -> dict[Hold, list[Call]]:
    groups: dict[Hold, list[Call]] = {}
    for call in calls:
        for verdict in verdicts(call):
            groups.setdefault(verdict, []).append(call)
    return groups


def show_verdict(console: Console, verdict: Hold, calls: Sequence[Call], most: int | None = None) -> None:
    say(console, (verdict.reason, _STYLES[calls[0].outcome]), f": {verdict.message}", indent=2, hang=2)
    show_list(console, [place(call) for call in calls], indent=6, most=most)


def show_differences(console: Console, flows: Iterable[Flow], most: int | None = None) -> None:
    places: dict[str, list[str]] = {}
    for call in (call for flow in flows if flow.moves for call in flow.calls):
        for name in call.differences:
            places.setdefault(name, []).append(place(call))
    if not places:
        return
    from to_responses.catalog import DIFFERENCES

    heading(console, "What will differ")
    for name in sorted(places):
        say(console, (name, "cyan"), f": {DIFFERENCES[name]}", indent=2, hang=2)
        show_list(console, places[name], indent=6, most=most)
    console.line()


def show_sightings(console: Console, sightings: Sequence[Sighting], most: int | None = None) -> None:
    if sightings:
        heading(console, "Chat Completions without the openai SDK (not counted, not migrated)")
        show_list(console, [f"{seen.position} ({seen.kind})" for seen in sightings], indent=2, most=most)
        console.line()


def show_notes(console: Console, notes: Iterable[str]) -> None:
    for note in notes:
        say(console, ("note: ", "bold yellow"), note, hang=2)


def show_problems(console: Console, problems: Iterable[Problem]) -> None:
    for problem in problems:
        say(console, ("error: ", "bold red"), f"{problem.position}: {problem.message}", hang=2)
