"""The vocabulary of the flow analysis."""

from __future__ import annotations

import ast
from enum import Enum
from typing import Literal, NamedTuple

from to_responses.python.flow.answers import Gap


class Wild(Enum):
    EACH = "an element, as iteration gives it"
    KEY = "a dict's key, such as a future"
    SOME = "the item under a key that is not known"

    __hash__ = object.__hash__  # Enum's own is written in Python, and paths are hashed at every step.


EACH, KEY, SOME = Wild.EACH, Wild.KEY, Wild.SOME
Selector = Wild | int | str
Path = tuple[Selector, ...]
"""The way from a container to a value inside it: `(EACH, "content")` is the content of any message in a list."""


def overlaps(one: Selector, other: Selector) -> bool:
    """Whether two selectors may pick the same item. Iterating over a dict does not give its values."""
    if one is KEY or other is KEY:
        return EACH in (one, other) or one is other
    if one is SOME or other is SOME:
        return True
    if isinstance(one, str) or isinstance(other, str):
        return one == other
    return one == other or one is EACH or other is EACH


class Origin(NamedTuple):
    """Where a value is made.

    | kind | node | name |
    |---|---|---|
    | literal | a constant, a display, or an expression that makes a new container | |
    | function, class | the definition | |
    | instance | the class | `exact`, `super`, or empty if it may be a subclass |
    | module | an import | the module's key |
    | external | the last step of a third-party chain, whose earlier steps are `base` | `pathlib.Path().parent` |
    | env | the read | the environment variable |
    | builtin | an expression that gives some value of a built-in type, such as `text.split()` | |
    | stop | a node at which the caller asked to stop | |
    """

    kind: Literal["literal", "function", "class", "instance", "module", "external", "env", "builtin", "stop"]
    node: ast.AST
    name: str = ""
    base: Origin | None = None

    @property
    def is_none(self) -> bool:
        return isinstance(self.node, ast.Constant) and self.node.value is None

    @property
    def is_mock(self) -> bool:
        return self.kind == "external" and self.name.startswith(("unittest.mock.", "mock.", "asynctest."))


class At(NamedTuple):
    """The value of `node`, or what `path` picks from it."""

    node: ast.AST
    path: Path = ()


class Use(NamedTuple):
    """A place that does something with the value at `path` in `node`, other than to pass it on."""

    node: ast.AST
    path: Path = ()


Earlier = At | Origin | Gap
"""One step back: the value was somewhere else, is made here, or comes from out of view."""
Onward = At | Use | Gap
"""One step forward: the value goes on, is used, or leaves our view."""


class Reach(Enum):
    """How hard to look back. Most questions only sort out receivers, and full answers would visit the whole project."""

    NEAR = "through names, imports, annotations, returns and a class's own attributes"
    OBJECTS = "also through callers and containers, for a bounded number of steps"
    ALL = "also what outsiders may set, and guessing by name what an attribute of an unknown object may be"

    __hash__ = object.__hash__


class Entry(NamedTuple):
    """A value in a container. `site` is what puts it there: a display, a keyword, a subscript or a method call."""

    key: Selector
    value: ast.expr
    site: ast.AST


class Invocation(NamedTuple):
    """A call of `callee`: direct, through a runner such as `asyncio.to_thread`, or through a `functools.partial`.

    If `mapped`, it is called once for each element of the arguments, and `node` gives the results as a sequence.
    """

    node: ast.Call
    callee: ast.expr
    args: tuple[ast.expr, ...]
    keywords: tuple[ast.keyword, ...]
    mapped: bool = False
