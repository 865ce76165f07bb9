"""A report as a flat list of remarks on lines, which is what code hosts take."""

from collections.abc import Iterator
from dataclasses import dataclass

from to_responses.model import Position
from to_responses_cli.report import Report
from to_responses_cli.terminal import printable
from to_responses_cli.wording import verdicts


@dataclass(frozen=True)
class Alert:
    """`line` is None in a notebook, where a line of a cell is not a line of the file; the message gives it."""

    rule: str
    level: str
    path: str
    line: int | None
    message: str


def result_alerts(report: Report) -> Iterator[Alert]:
    """One for each finding and each remaining call, and for all else that fails a strict check."""
    for unseen in report.unaudited if report.strict else ():
        yield _alert(report, unseen.position, "unaudited", "error", f"This call was not audited. {unseen.message}")
    for seen in report.sightings if report.strict else ():
        yield _alert(report, seen.position, "sighting", "error", f"Chat Completions is reached through {seen.kind}.")
    for finding in report.findings:
        yield _alert(report, finding.position, finding.name, "error", f"{finding.name}: {finding.message}")
    for call in report.remaining:
        said = verdicts(call)
        message = " ".join(f"{verdict.reason}: {verdict.message}" for verdict in said)
        yield _alert(report, call.position, said[0].reason, report.level(call), f"Chat Completions call. {message}")


def problem_alerts(report: Report) -> Iterator[Alert]:
    for problem in report.problems:
        yield _alert(report, problem.position, "not checked", "error", problem.message)


def _alert(report: Report, position: Position, rule: str, level: str, message: str) -> Alert:
    if position.cell:
        message = f"Cell {position.cell}, line {position.line}: {message}"
    line = None if position.cell else position.line
    return Alert(rule, level, report.repository_path(position), line, printable(message))
