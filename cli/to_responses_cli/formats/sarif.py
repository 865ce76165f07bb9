"""SARIF 2.1.0, for code scanning."""

import json
import os
from collections.abc import Collection
from urllib.parse import quote

from to_responses_cli.formats.alerts import Alert, problem_alerts, result_alerts
from to_responses_cli.report import Report
from to_responses_cli.version import installed_version

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

_STRICT = {
    "unaudited": "A call of Responses whose request or result is partly out of view.",
    "sighting": "Chat Completions, reached through HTTP or a framework.",
}
_PLAIN_CALL = ("A call to Chat Completions.", "`to-responses migrate` moves the call, or marks it with what to do.")

_BRACES = str.maketrans({"{": "{{", "}": "}}"})
_BRACKETS = str.maketrans({"[": r"\[", "]": r"\]", "\\": r"\\"})


def render(report: Report) -> str:
    results = list(result_alerts(report))
    rules = _rules({alert.rule for alert in results}) if results else []
    invocation = {
        # GitHub refuses the whole run if this is false. The exit code and the notifications tell of unchecked files.
        "executionSuccessful": True,
        "toolExecutionNotifications": [_entry(alert) for alert in problem_alerts(report)],
    }
    run = {
        "tool": {"driver": {"name": "to-responses", "version": installed_version(), "rules": rules}},
        "invocations": [invocation],
        "results": [{"ruleId": alert.rule, **_entry(alert)} for alert in results],
    }
    return json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rules(names: Collection[str]) -> list[dict[str, object]]:
    from to_responses.catalog import topics

    pages = {name: (topic.summary, topic.markdown) for name, topic in topics().items()}
    pages |= {name: (summary, f"{summary} It fails `check --strict`.") for name, summary in _STRICT.items()}
    return [_rule(name, *pages.get(name, _PLAIN_CALL)) for name in sorted(names)]


def _rule(name: str, summary: str, page: str) -> dict[str, object]:
    return {
        "id": name,
        "shortDescription": _message(summary),
        "fullDescription": _message(f"{summary} `to-responses explain {name}` says what to do."),
        "help": {"text": page, "markdown": page},
    }


def _entry(alert: Alert) -> dict[str, object]:
    # Code scanning wants a region even where the line is unknown.
    location = {"artifactLocation": {"uri": quote(os.fsencode(alert.path))}, "region": {"startLine": alert.line or 1}}
    return {"level": alert.level, "message": _message(alert.message), "locations": [{"physicalLocation": location}]}


def _message(text: str) -> dict[str, str]:
    """SARIF reads {0} as a placeholder and [text](target) as a link."""
    return {"text": (text.translate(_BRACKETS) if "](" in text else text).translate(_BRACES)}
