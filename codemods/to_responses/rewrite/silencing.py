"""`noqa` comments for what a project's strict ruff rules say of our own code: markers and helpers, never the user's."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from to_responses.chat.own_helpers import defined_name
from to_responses.python.source.parsing import parse
from to_responses.rewrite.markers import is_marker_line

_FEW = 2


class Complaint(NamedTuple):
    code: str
    line: int


def silenced(new: str, old: str | None, complaints: Iterable[Complaint], is_ours: bool) -> str:
    """Each of our lines that needs a comment gets one. A file that `is_ours` gets one at its top instead of many."""
    complaints, lines = list(complaints), new.split("\n")
    places = {each.line for each in complaints}
    are_few = len(places) <= _FEW and all(lines[each - 1].startswith(("def ", "async def ")) for each in places)
    if is_ours and not are_few:
        return f"# ruff: noqa: {', '.join(sorted({each.code for each in complaints}))}\n{new}"
    added = _added_definitions(new, "" if is_ours else old or "")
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
