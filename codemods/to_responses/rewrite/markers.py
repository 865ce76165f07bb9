"""The comments that say why a call is held, and the one that keeps it on Chat."""

import ast
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from to_responses.model import FORCED, FORCED_USE, LEFT_OVER
from to_responses.python.index.module import Module, module_of
from to_responses.python.source.text import Span
from to_responses.rewrite.operations import Comment, Operation, Uncomment
from to_responses.rewrite.statements import line_leader, start_of

PREFIX = "TODO(to-responses)"
KEEP = "# to-responses: keep"
_MARKER = re.compile(r"#\s*TODO\(to-responses\): ([\w-]+):")
_MORE = "#   "
"""Starts each further line of a marker. Only a marker's last line ends with a full stop."""
_NARROWEST = 40
_PLACE = re.compile(r"(\S+)::([\w.]*\w)")
"""One that is too long for a line is written as several words."""
_PATH = re.compile(r"(?:[^\s/]+/)+[^\s/]+\.(?:py|ipynb)\b")
_DOTTED = re.compile(r"(?<![\w./:-])(?=[\w.]*[A-Z_])(?:\w+\.){2,}\w+(?![\w-])")
"""A name in the code, and not a host."""


class Marker(NamedTuple):
    """One that is in a file: its lines, and the offset of the code below it."""

    reason: str
    lines: list[int]
    below: int


def mark(node: ast.AST, reason: str, message: str, line_length: int) -> Operation:
    statement, text = line_leader(node), module_of(node).text
    width = max(line_length - len(text.indent(start_of(statement)).expandtabs(4)), _NARROWEST)
    lines = [f"# {PREFIX}: {reason}:"]
    message = message.replace(f" {module_of(node).path}::", " ")  # A function of this file needs no path.
    message = _PLACE.sub(lambda at: at[0] if len(f"{_MORE}{at[0]}.") <= width else f"{at[2]} of {at[1]}", message)
    # A word stays with the one after it if it ends a sentence, or is an option that has a value.
    for words in re.findall(r"(?:(?:\S*\.|--[\w-]+) +)*\S+", _escaped(node, message.removesuffix(".") + ".")):
        if len(lines[-1]) + 1 + len(words) <= width:
            lines[-1] += f" {words}"
        else:
            lines.append(_MORE + _fitted(words, width - len(_MORE)))
    return Comment(statement, tuple(lines))


def _fitted(words: str, width: int) -> str:
    """Words that stay together, with as few first steps of a path or a dotted name left out as make them fit."""
    found = _PATH.search(words) or _DOTTED.search(words)
    if not found or len(words) <= width:
        return words
    separator = "/" if "/" in found[0] else "."
    steps = found[0].split(separator)
    ends = (".../" * (separator == "/") + separator.join(steps[start:]) for start in range(1, len(steps)))
    shorter = [words.replace(found[0], end) for end in ends]
    return next((each for each in shorter if len(each) <= width), shorter[-1])


def keep(node: ast.AST) -> Operation:
    return Comment(line_leader(node), (KEEP,))


def _escaped(node: ast.AST, message: str) -> str:
    """Names come from the user's project. Escaped, they cannot end the comment, or misread or set the encoding."""
    declares_encoding = "coding" in "".join(module_of(node).text.code.split("\n", 2)[:2])
    safe = (
        each if each.isprintable() and (each.isascii() or not declares_encoding) else ascii(each)[1:-1]
        for each in message
    )
    return re.sub(r"coding(?=[:=])", "coding ", "".join(safe))


def is_marker_line(line: str) -> bool:
    return _MARKER.match(line.lstrip()) is not None


def _markers(module: Module) -> list[Marker]:
    text = module.text
    found: list[Marker] = []
    goes_on = False
    for comment in text.comments(Span(0, len(text.code))) if PREFIX in text.code else ():
        written, line = text[comment].partition("  # noqa")[0].rstrip(), text.line_of(comment.start)
        if not text.starts_line(comment.start):
            continue
        if first := _MARKER.match(written):
            found.append(Marker(first[1], [line], text.skip(comment.end)))
        elif goes_on and written.startswith(_MORE) and found[-1].lines[-1] == line - 1:
            found[-1].lines.append(line)
        goes_on = bool(found) and found[-1].lines[-1] == line and not written.endswith(".")
    return found


def stale(module: Module, rewritten: Collection[ast.AST], staying: Collection[ast.AST] | None) -> Iterator[Operation]:
    """Remove the markers above `rewritten` nodes and, unless `staying` is None, all that are not above those."""
    going, kept = ({start_of(line_leader(node)) for node in nodes} for nodes in (rewritten, staying or ()))
    for marker in (each for each in _markers(module) if each.reason not in (FORCED, FORCED_USE, LEFT_OVER)):
        # A double that was left behind keeps its marker until it no longer imitates Chat.
        on_double = marker.reason == "mocked" and re.search(r"ompletion|choices", module.text.code)
        if marker.below in going or (staying is not None and marker.below not in kept and not on_double):
            yield from (Uncomment(module.tree, line) for line in marker.lines)


def removal(statement: ast.stmt, reason: str) -> Iterator[Operation]:
    module = module_of(statement)
    for marker in _markers(module):
        if (marker.reason, marker.below) == (reason, start_of(statement)):
            yield from (Uncomment(module.tree, line) for line in marker.lines)


def marked(module: Module, reason: str) -> list[ast.stmt]:
    """The statements that have a marker of one reason."""
    below = {each.below for each in _markers(module) if each.reason == reason}
    return [each for each in ast.walk(module.tree) if isinstance(each, ast.stmt) and start_of(each) in below]
