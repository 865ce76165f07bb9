"""Finding the call that `PATH:LINE` names."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from to_responses.chat.sites import Site
from to_responses.model import Position, ToResponsesError
from to_responses.python.index.module import position
from to_responses.python.source.nodes import statement_of

_PLACE = re.compile(r"(?s)(.+?)(?::cell ?(\d{1,9}))?:(\d{1,9})")


class Place(NamedTuple):
    """A line of a file, as the user wrote it in `text`."""

    text: str
    file: Path
    cell: int
    line: int


def parse(text: str) -> Place:
    """The path starts at the current folder, or else at one above it, as the paths in a report do."""
    if not (found := _PLACE.fullmatch(text)):
        raise ToResponsesError(f"'{text}' is not PATH:LINE, such as app.py:12 or 'notes.ipynb:cell 3:2'.")
    here = Path.cwd()
    file = next((each for folder in (here, *here.parents) if (each := folder / found[1]).is_file()), None)
    if not file:
        raise ToResponsesError(f"{text}: there is no such file.")
    return Place(text, file.resolve(), int(found[2] or 0), int(found[3]))


def sites_at(place: Place, root: Path, sites: Iterable[Site]) -> list[Site]:
    """The calls that start on a line, or else those whose statement has it."""
    in_file = [site for site in sites if (root / site.module.path).resolve() == place.file]
    found = [site for site in in_file if _is_at(position(site.node), place)]
    found = found or [site for site in in_file if any(_is_at(each, place) for each in _lines_of(site))]
    if not found:
        others = ", ".join(dict.fromkeys(str(position(site.node)) for site in in_file))
        hint = f"The calls in that file are at {others}." if others else "`to-responses check` lists the calls."
        raise ToResponsesError(f"{place.text}: there is no Chat Completions call on that line. {hint}")
    return found


def _is_at(where: Position, place: Place) -> bool:
    return (where.cell, where.line) == (place.cell, place.line)


def _lines_of(site: Site) -> Iterable[Position]:
    lines = range(statement_of(site.node).lineno, (site.node.end_lineno or 0) + 1)
    return map(site.module.document.position, lines)
