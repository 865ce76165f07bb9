"""Workflow commands, which GitHub Actions shows as annotations."""

from to_responses_cli.formats.alerts import Alert, problem_alerts, result_alerts
from to_responses_cli.report import Report
from to_responses_cli.terminal import printable

_MESSAGE_ESCAPES = str.maketrans({"%": "%25"})
_PROPERTY_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A", ":": "%3A", ",": "%2C"})


def render(report: Report) -> str:
    # GitHub shows only a few annotations a step, so none is spent on a call in the baseline.
    alerts = [alert for alert in (*problem_alerts(report), *result_alerts(report)) if alert.level != "note"]
    return "".join(f"{line}\n" for line in (*map(_command, alerts), report.conclusion()))


def _command(alert: Alert) -> str:
    properties = {"file": alert.path, "line": alert.line, "title": f"to-responses ({alert.rule})"}
    listed = ",".join(
        f"{name}={str(value).translate(_PROPERTY_ESCAPES)}" for name, value in properties.items() if value
    )
    return f"::{alert.level} {printable(listed)}::{alert.message.translate(_MESSAGE_ESCAPES)}"
