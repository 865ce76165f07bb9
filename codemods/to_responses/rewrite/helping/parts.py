"""Cutting a helper down to the parts that a project needs.

A line of a helper that ends in `# part: a, b` is written, with all that is indented under it, only if a or b is needed.
"""

import ast
import re
from collections.abc import Iterable
from functools import cache

from to_responses.chat.own_helpers import helpers
from to_responses.python.index.graph import closure

Parts = frozenset[str]
_TAG = re.compile(r" *# part: ([\w, -]+)$")


def _tags(line: str) -> list[str]:
    tag = _TAG.search(line)
    return re.findall(r"[\w-]+", tag[1]) if tag else []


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
    for line in helpers()[name].source.split("\n"):
        code = line.lstrip()
        depth = len(line) - len(code)
        if skipped is not None and (depth > skipped or not code or (depth == skipped and code[0] in ")]}")):
            continue
        skipped = depth if (tags := _tags(line)) and parts.isdisjoint(tags) else None
        if skipped is None:
            kept.append(_TAG.sub("", line))
        while skipped is not None and kept and kept[-1].lstrip().startswith("#"):
            kept.pop()  # The comment above a part is about that part.
    return "\n".join(kept).rstrip()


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
