"""`noqa` comments for what a project's strict ruff rules say of our own code: markers and helpers, never the user's."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from to_responses.chat.own_helpers import defined_name
from to_responses.python.source.parsing import parse
from to_responses.rewrite.markers import is_marker_line


class Complaint(NamedTuple):
    code: str
    line: int


def silenced(new: str, old: str | None, complaints: Iterable[Complaint], is_ours: bool) -> str:
    """A file that `is_ours` gets one comment at its top. Another gets one on each of our lines that needs it."""
    if is_ours:
        return f"# ruff: noqa: {', '.join(sorted({each.code for each in complaints}))}\n{new}"
    lines, added = new.split("\n"), _added_definitions(new, old or "")
    codes = defaultdict(set)
    for code, number in complaints:
        if is_marker_line(lines[number - 1]) or any(each.lineno <= number <= (each.end_lineno or 0) for each in added):
            codes[number - 1].add(code)
    for index, found in codes.items():
        text = lines[index].removesuffix("\r")
        lines[index] = f"{text}  # noqa: {', '.join(sorted(found))}{lines[index][len(text) :]}"
    return "\n".join(lines)


def _added_definitions(new: str, old: str) -> list[ast.stmt]:
    before = {defined_name(each) for each in parse(old).body}
    return [each for each in parse(new).body if hasattr(each, "name") and defined_name(each) not in before]
