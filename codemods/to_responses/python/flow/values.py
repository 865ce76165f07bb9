"""The vocabulary of the value analysis."""

from __future__ import annotations

import ast
from enum import Enum
from typing import Literal, NamedTuple


class Wild(Enum):
    EACH = "an element, as iteration gives it"
    KEY = "a dict's key, such as a future"
    SOME = "the item under a key that is not known"


EACH, KEY, SOME = Wild.EACH, Wild.KEY, Wild.SOME
Selector = Wild | int | str
Path = tuple[Selector, ...]
"""The way from a container to a value inside it: `(EACH, "content")` is the content of any message in a list."""

MAX_PATH = 7
MAX_SHAPES = 12
"""A container that holds itself has no end of paths, so only this many are followed through one node."""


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
    | external | the last step of a third-party chain, whose earlier steps are `base` | `openai.OpenAI().chat` |
    | env | the read | the environment variable |
    | builtin | an expression that gives some value of a built-in type, such as `text.split()` | |
    | stop | a node at which the caller asked to stop | |
    | unknown | where the trail ends | why, as in `Escape` |
    """

    kind: Literal["literal", "function", "class", "instance", "module", "external", "env", "builtin", "stop", "unknown"]
    node: ast.AST
    name: str = ""
    base: Origin | None = None

    @property
    def is_none(self) -> bool:
        return isinstance(self.node, ast.Constant) and self.node.value is None

    @property
    def is_mock(self) -> bool:
        return self.kind == "external" and self.name.startswith(("unittest.mock.", "mock.", "asynctest."))


def unknown(node: ast.AST, why: str = "") -> Origin:
    return Origin("unknown", node, why)


class At(NamedTuple):
    """The value of `node`, or what `path` picks from it."""

    node: ast.AST
    path: Path = ()


class Use(NamedTuple):
    """A place that does something with the value at `path` in `node`, other than to pass it on."""

    node: ast.AST
    path: Path = ()


Why = Literal[
    "stored", "no-callers", "exported", "referenced", "decorated", "patched", "loaded", "unparsable", "too-far"
]


class Escape(NamedTuple):
    """A place where a value leaves our view. `detail` is a path or a name."""

    why: Why
    node: ast.AST
    detail: str = ""


Onward = At | Use | Escape
"""One step forward: the value goes on, is used, or leaves our view."""


class Trail(NamedTuple):
    """Everywhere a value goes. `aliases` has each node that it, or a container of it, passes through."""

    uses: tuple[Use, ...] = ()
    escapes: tuple[Escape, ...] = ()
    aliases: tuple[ast.AST, ...] = ()


class Invocation(NamedTuple):
    """A call of `callee`, direct or through a runner such as `asyncio.to_thread`.

    If `mapped`, it is called once for each element of the arguments, and `node` gives the results as a sequence.
    """

    node: ast.Call
    callee: ast.expr
    args: tuple[ast.expr, ...]
    keywords: tuple[ast.keyword, ...]
    mapped: bool = False


class Entry(NamedTuple):
    """A value in a container. `site` is what puts it there: a display, a keyword, a subscript or a method call."""

    key: Selector
    value: ast.expr
    site: ast.AST
