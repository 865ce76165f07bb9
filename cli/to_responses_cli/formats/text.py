"""For people: calls by file and reason, then totals by stage."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from rich.console import Console

from to_responses.model import Call, Finding, Unaudited
from to_responses_cli import sections
from to_responses_cli.exits import Exit
from to_responses_cli.report import Report
from to_responses_cli.terminal import heading, say


def show(console: Console, report: Report) -> None:
    listed = report.calls
    if report.new is not None:
        listed = [call for call in report.remaining if report.level(call) == "error"]
    with console:
        _show_calls(console, listed)
        _show_findings(console, report.findings)
        _show_unaudited(console, report.unaudited)
        sections.show_sightings(console, report.sightings)
        _show_totals(console, report)
        heading(console, report.conclusion(), "green" if report.exit_code == Exit.OK else "red")


def _show_calls(console: Console, calls: Sequence[Call]) -> None:
    for path, in_file in groupby(calls, key=lambda call: call.position.path):
        heading(console, path)
        for verdict, group in sections.group_by_verdict(in_file).items():
            sections.show_verdict(console, verdict, group)
        console.line()


def _show_findings(console: Console, findings: Sequence[Finding]) -> None:
    if findings:
        heading(console, "Mistakes in code that calls Responses")
        for finding in findings:
            say(console, f"{finding.position}: ", (finding.name, "red"), f": {finding.message}", indent=2, hang=2)
        console.line()


def _show_unaudited(console: Console, calls: Sequence[Unaudited]) -> None:
    if calls:
        heading(console, "Calls of Responses that could not be audited")
        for call in calls:
            say(console, f"{call.position}: {call.message}", indent=2, hang=2)
        console.line()


def _show_totals(console: Console, report: Report) -> None:
    if not report.calls:
        return
    outcomes = Counter(call.outcome for call in report.calls)
    if report.remaining:
        heading(console, _row("stage", "auto", "manual", "remaining"))
        for stage, counts in report.by_stage().items():
            if total := sum(counts.values()):
                say(console, _row(stage, counts["auto"], counts["manual"], total))
        heading(console, _row("total", outcomes["auto"], outcomes["manual"], len(report.remaining)))
    if outcomes["kept"] or outcomes["foreign"]:
        say(console, f"Not counted: {outcomes['kept']} kept on Chat, {outcomes['foreign']} on other SDKs.")
    console.line()


def _row(stage: str, auto: int | str, manual: int | str, remaining: int | str) -> str:
    return f"{stage:<10}{auto:>6}{manual:>8}{remaining:>11}"
