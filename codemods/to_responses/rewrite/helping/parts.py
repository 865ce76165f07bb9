"""Cutting a helper down to the parts that a project needs.

A line of a helper that ends in `# part: a, b` is written, with all that is indented under it, only if a or b is needed.
One that ends in `# unless: c` is written only if c is not. One that ends in `# around: d` is written only if d
is needed, and otherwise the lines under it take its place.
"""

import ast
import re
from collections.abc import Iterable
from functools import cache

from to_responses.chat.own_helpers import helpers
from to_responses.python.index.closures import closure

Parts = frozenset[str]
_TAG = re.compile(r" *# (part|unless|around): ([\w, ]+)$")
_AROUND = re.compile(r"(?m)^(( +).*# around: .*)((?:\n\2 .*)+)")
_SIGNATURE = re.compile(r"\A(.*def \w+\()\n((?: +.*,\n)+)(\).*)")
_WIDTH = 88


def _tags(line: str) -> list[str]:
    tag = _TAG.search(line)
    return re.findall(r"\w+", tag[2]) if tag else []


def _is_written(line: str, parts: Parts) -> bool:
    tag = _TAG.search(line)
    return not tag or parts.isdisjoint(_tags(line)) == (tag[1] == "unless")


@cache
def own_parts(name: str) -> Parts:
    return frozenset(tag for line in helpers()[name].source.split("\n") for tag in _tags(line))


def all_parts(name: str) -> Parts:
    """The parts of a helper, and of those that it calls."""
    reached = closure([name], lambda each: needs(each, own_parts(each)))
    return frozenset().union(*map(own_parts, reached))


def cut(name: str, parts: Parts) -> str:
    return _cut(name, parts & own_parts(name))


@cache
def _cut(name: str, parts: Parts) -> str:
    kept: list[str] = []
    skipped = None
    for line in _unwrapped(helpers()[name].source, parts).split("\n"):
        code = line.lstrip()
        depth = len(line) - len(code)
        if skipped is not None and (depth > skipped or not code or (depth == skipped and code[0] in ")]}")):
            continue
        skipped = None if _is_written(line, parts) else depth
        if skipped is None:
            kept.append(_TAG.sub("", line))
        while skipped is not None and kept and kept[-1].lstrip().startswith("#"):
            kept.pop()  # The comment above a part is about that part.
    return _SIGNATURE.sub(_in_one_line, "\n".join(kept).rstrip())


def _unwrapped(source: str, parts: Parts) -> str:
    def block(found: re.Match[str]) -> str:
        body = _unwrapped(found[3], parts)
        return found[1] + body if _is_written(found[1], parts) else re.sub(r"(?m)^    ", "", body)[1:]

    return _AROUND.sub(block, source)


def _in_one_line(signature: re.Match[str]) -> str:
    """Parameters have a line each so that they can be tagged."""
    line = signature[1] + " ".join(signature[2].split()).removesuffix(",") + signature[3]
    return line if len(line) <= _WIDTH else signature[0]


def needs(name: str, parts: Parts) -> list[str]:
    """The other helpers that a cut of one reads."""
    return [each for each in _names_in(cut(name, parts)) if each in helpers() and each != name]


@cache
def _names_in(source: str) -> list[str]:
    return [each.id for each in ast.walk(ast.parse(source)) if isinstance(each, ast.Name)]


def with_needs(names: Iterable[str], parts: Parts) -> list[str]:
    """Some helpers and all that they read, in the order in which they are written."""
    reached = closure(names, lambda each: needs(each, parts))
    return [each for each in helpers() if each in reached]
