"""For programs. docs/commands.md describes the fields; the version rises when one is removed or changes meaning."""

import json
from dataclasses import asdict

from to_responses.model import Call, Position
from to_responses_cli.report import Report
from to_responses_cli.terminal import without_log_commands

VERSION = 1


def render(report: Report) -> str:
    document = {
        "version": VERSION,
        "passed": not report.exit_code,
        "remaining": len(report.remaining),
        "switched": report.switched,
        "max": report.limit,
        "new": None if report.new is None else len(report.new),
        "stages": report.by_stage(),
        "calls": [_call(call, report) for call in report.calls],
        "findings": [at(found.position, name=found.name, message=found.message) for found in report.findings],
        "unaudited": [at(each.position, message=each.message) for each in report.unaudited],
        "sightings": [at(seen.position, kind=seen.kind) for seen in report.sightings],
        "problems": [at(problem.position, message=problem.message) for problem in report.problems],
    }
    return without_log_commands(json.dumps(document, indent=2)) + "\n"


def _call(call: Call, report: Report) -> dict[str, object]:
    return at(
        call.position,
        function=call.function,
        outcome=call.outcome,
        stage=call.stage,
        switched=call.switched,
        reasons=list(dict.fromkeys(hold.reason for hold in call.holds)),
        holds=[asdict(hold) for hold in call.holds],
        new=None if report.new is None else call in report.new,
    )


def at(position: Position, **fields: object) -> dict[str, object]:
    cell = {"cell": position.cell} if position.cell else {}
    return {"path": position.path, **cell, "line": position.line, **fields}
