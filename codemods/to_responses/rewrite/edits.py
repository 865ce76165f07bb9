"""Edits that nest: new text may quote old text, and the edits inside a quoted span still apply."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from to_responses.python.source.text import Span, Text, dedent


@dataclass(frozen=True)
class Symbol:
    """A name that the new text needs: `name` from `module`, or one of our helpers if `module` is empty."""

    name: str
    module: str = ""


@dataclass(frozen=True)
class Dedented:
    span: Span
    width: int


@dataclass(frozen=True)
class Verbatim:
    """Text whose quotes are not adapted to the file's."""

    text: str


Part = str | Span | Symbol | Dedented | Verbatim
Replacement = tuple[int, int, str]


@dataclass(frozen=True)
class Edit:
    """Puts `parts` in place of `span`. Of two edits with one span, the higher `layer` is the outer one."""

    span: Span
    parts: tuple[Part, ...] = ()
    layer: int = 0


class Conflict(Exception):
    """Two edits overlap, and neither holds the other."""


def insertion(offset: int, *parts: Part, layer: int = 0) -> Edit:
    return Edit(Span(offset, offset), parts, layer)


class Renderer:
    """Turns nested edits into flat replacements."""

    def __init__(self, text: Text, edits: Iterable[Edit], name: Callable[[Symbol], str]) -> None:
        self.text = text
        self.name = name
        self.edits = sorted(dict.fromkeys(edits), key=_outermost_first)
        self.starts = [edit.span.start for edit in self.edits]
        self.open: list[Edit] = []

    def replacements(self) -> list[Replacement]:
        return [(*edit.span, self._render(edit)) for edit in self._outermost(Span(-1, len(self.text.code) + 1))]

    def _outermost(self, within: Span) -> list[Edit]:
        found: list[Edit] = []
        for edit in self.edits[bisect_left(self.starts, within.start) : bisect_left(self.starts, within.end)]:
            start, end = edit.span
            if end > within.end or end == within.start or edit in self.open:
                continue
            if not found or start >= found[-1].span.end:
                found.append(edit)
            elif end > found[-1].span.end or (edit.span, edit.layer) == (found[-1].span, found[-1].layer):
                raise Conflict(f"two edits overlap at line {self.text.line_of(start)}")
        return found

    def _render(self, edit: Edit) -> str:
        self.open.append(edit)
        rendered = "".join(self._part(part, edit.span.start) for part in edit.parts)
        self.open.pop()
        return rendered

    def _part(self, part: Part, at: int) -> str:
        match part:
            case Span():
                return self._quoted(part)
            case Dedented():
                return dedent(self._quoted(part.span), part.width).lstrip()
            case Symbol():
                return self.name(part)
            case Verbatim():
                return part.text
        if '"' not in part:
            return part
        # Before Python 3.12, an f-string cannot hold its own kind of quote.
        return part.replace('"', {'"': "'", "'": '"', "": self.text.quote}[self.text.quotes_around(at)])

    def _quoted(self, span: Span) -> str:
        pieces, position = [], span.start
        for edit in self._outermost(span):
            pieces += [self.text.code[position : edit.span.start], self._render(edit)]
            position = edit.span.end
        return "".join([*pieces, self.text.code[position : span.end]])


def _outermost_first(edit: Edit) -> tuple[int, bool, int, int]:
    start, end = edit.span
    return start, end > start, -end, -edit.layer
