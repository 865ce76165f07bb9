"""Editing text as if its lines ended in "\\n", while keeping the endings that it has."""

import re
from bisect import bisect_left
from collections.abc import Sequence

Edit = tuple[int, int, str]
"""Start, end and new text. Offsets count characters of the normalised text."""

_ENDING = re.compile(r"\r\n?|\n")


def normalise(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """The lines with their endings. Unlike `str.splitlines`, only "\\n" ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def splice(text: str, edits: Sequence[Edit]) -> str:
    """Apply sorted edits of `normalise(text)` to `text`. New lines take the ending of the line that they start on."""
    pairs = [match.start() - count for count, match in enumerate(re.finditer("\r\n", text))]
    last_ending = _ENDING.findall("\n" + text)[-1]
    parts: list[str] = []
    done = 0
    for start, end, new in edits:
        start, end = start + bisect_left(pairs, start), end + bisect_left(pairs, end)
        if not done <= start <= end <= len(text):
            raise ValueError("edits overlap, are out of order or lie outside the text")
        if "\n" in new:
            ending = _ENDING.search(text, start)
            new = new.replace("\n", ending[0] if ending else last_ending)
        parts += text[done:start], new
        done = end
    return "".join(parts) + text[done:]
