"""What `verify` prints. docs/verify.md describes the JSON; its version rises when a field goes or changes meaning."""

import json
from dataclasses import asdict
from itertools import takewhile

from rich.console import Console

from to_responses.model import Position
from to_responses.verify.report import Difference, Reach, Verification
from to_responses_cli import sections
from to_responses_cli.formats.json import at
from to_responses_cli.terminal import heading, say
from to_responses_cli.wording import counted

VERSION = 1
WIDEST_VALUE = 160
MOST_PLACES = 20
REACHES: dict[Reach, tuple[str, str]] = {
    "reached": ("Reached the stand-in", "green"),
    "fell-back": ("Reached the stand-in, but on Chat both times", "yellow"),
    "mocked": ("Ran under a mock", "yellow"),
    "untraced": ("May have run; requests came from a place that cannot be traced", "yellow"),
    "never-ran": ("Never ran", "yellow"),
}


def show(console: Console, found: Verification, against: str | None) -> None:
    _show_calls(console, found, against)
    _show_differences(console, found)
    if same := [each.name for each in found.scenarios if not each.differences]:
        say(console, ("The same in: ", "bold green"), ", ".join(same), hang=2)
        console.line()
    if found.blocked:
        heading(console, "Connections that were refused", "yellow")
        sections.show_list(console, found.blocked, indent=2, most=MOST_PLACES)
        console.line()
    for each in found.requirements:
        verdict = "no longer resolves" if each.broken else "resolves" if each.after else "does not resolve, as before"
        say(console, (f"{each.path} {verdict}", "bold"), f": {each.message}" if each.message else ".", hang=2)
    sections.show_notes(console, found.notes)
    heading(console, _verdict(found), "green" if found.passed else "red")


def _show_calls(console: Console, found: Verification, against: str | None) -> None:
    for reach, (title, style) in REACHES.items():
        if places := [str(position) for position, each in found.calls if each == reach]:
            heading(console, f"{title}: {counted(len(places), 'call')}{f' of {against}' if against else ''}", style)
            sections.show_list(console, places, indent=2, most=MOST_PLACES if reach == "reached" else None)
            console.line()


def _show_differences(console: Console, found: Verification) -> None:
    """A difference that several scenarios share stands once."""
    scenarios: dict[Difference, list[str]] = {}
    for result in found.scenarios:
        for difference in result.differences:
            scenarios.setdefault(difference, []).append(result.name)
    groups: dict[tuple[str, ...], list[Difference]] = {}
    for difference, names in scenarios.items():
        groups.setdefault(tuple(names), []).append(difference)
    about = {result.name: result.about for result in found.scenarios}
    for group, differences in groups.items():
        if len(group) == 1:
            say(console, (group[0], "bold red"), (f" ({about[group[0]]})", "dim"), hang=2)
        else:
            say(console, ("every scenario" if len(group) == len(about) else ", ".join(group), "bold red"), hang=2)
        for difference in differences:
            _show_difference(console, difference)
        console.line()


def _show_difference(console: Console, difference: Difference) -> None:
    place = (f"{difference.position}: " if difference.position else "", "cyan")
    before, after = _clipped(difference.before, difference.after)
    if difference.kind == "output":
        say(console, place, f"{difference.subject} differs", indent=2)
        for label, text in (("before", before), ("after", after)):
            for number, line in enumerate((text or "(nothing)").split("\n")):
                say(console, (f"{'' if number else label:8}", "dim"), line, indent=4, hang=8)
    else:
        subject = f"request {difference.subject}: " if difference.kind == "request" else ""
        say(console, place, f"{subject}{before or 'absent'} before, {after or 'absent'} after", indent=2, hang=2)


def _clipped(before: str | None, after: str | None) -> list[str | None]:
    """Long values, cut to the stretch where they part."""
    if max(len(before or ""), len(after or "")) <= WIDEST_VALUE:
        return [before, after]
    shared = sum(takewhile(bool, map(str.__eq__, before or "", after or "")))
    start = max(shared - WIDEST_VALUE // 4, 0)
    end = start + WIDEST_VALUE
    return [text and f"{'...' * bool(start)}{text[start:end]}{'...' * (len(text) > end)}" for text in (before, after)]


def _verdict(found: Verification) -> str:
    played = counted(len(found.scenarios), "scenario")
    if not found.same:
        return (
            f"Failed: it behaves differently in {sum(bool(each.differences) for each in found.scenarios)} of {played}."
        )
    if not found.calls and not found.reached_responses:
        return "Failed: no call moves, so there is nothing to compare. See --accept, --against and --switch."
    if not found.reached_responses:
        return "Failed: no moved call reached the stand-in. Name a command that makes one, with no mock in the way."
    if found.dies_of:
        return f"Failed: the original dies of {found.dies_of} on the stand-in's answers, so the rest was not compared."
    if not found.passed:
        return "Failed: the requirements no longer resolve."
    reached = sum(reach == "reached" for _, reach in found.calls)
    return f"Passed: the same in {played}, with {reached} of {counted(len(found.calls), 'moved call')} reached."


def as_json(found: Verification) -> str:
    document = {
        "version": VERSION,
        "passed": found.passed,
        "same": found.same,
        "calls": [_at(position) | {"reach": reach} for position, reach in found.calls],
        "scenarios": [
            {"name": each.name, "about": each.about, "differences": list(map(_difference, each.differences))}
            for each in found.scenarios
        ],
        "blocked": found.blocked,
        "requirements": list(map(asdict, found.requirements)),
        "notes": found.notes,
    }
    return json.dumps(document, indent=2) + "\n"


def _difference(it: Difference) -> dict[str, object]:
    return _at(it.position) | {"kind": it.kind, "subject": it.subject, "before": it.before, "after": it.after}


def _at(position: Position | None) -> dict[str, object]:
    return at(position) if position else {"path": None, "line": None}
