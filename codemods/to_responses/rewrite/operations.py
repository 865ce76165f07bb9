"""What can be done to a node of a file's `ast` tree.

Operations are plain data, so two flows that ask for the same one get it once. Those on one node apply in this order:
changes to its parts, `Replace`, a `Replace` that quotes the node itself, `Wrap`, `Enclose`.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Symbol:
    """A name that new code needs: `name` from `module`, or one of our helpers if `module` is empty.

    `parts` are the optional parts of the helper that this use needs, or None for all.
    """

    name: str
    module: str = ""
    parts: frozenset[str] | None = None


@dataclass(frozen=True)
class Verbatim:
    """Text whose quotes are not adapted to the file's."""

    text: str


Code = tuple["Part", ...]
Part = str | Verbatim | Symbol | ast.AST | Code
"""A node stands for its own source, with every change made to it. A new line's indentation is relative."""

Container = ast.Call | ast.Dict | ast.List | ast.ImportFrom


def flattened(code: Code) -> Iterator[Part]:
    for part in code:
        yield from flattened(part) if isinstance(part, tuple) else (part,)


class Conflict(Exception):
    """The operations on one node contradict each other."""


@dataclass(frozen=True)
class Operation:
    node: ast.AST

    @property
    def parts(self) -> list[Part]:
        """The pieces of the new code."""
        return list(flattened(getattr(self, "code", ())))


@dataclass(frozen=True)
class Replace(Operation):
    """Put code in place of an expression or a statement."""

    code: Code


@dataclass(frozen=True)
class Overrule(Replace):
    """A replacement that wins over another of the same node."""


@dataclass(frozen=True)
class Wrap(Operation):
    """Put code around an expression, and around its replacement."""

    code: Code


@dataclass(frozen=True)
class Enclose(Operation):
    """Put code around all that. Several stack up, in the order given."""

    code: Code


@dataclass(frozen=True)
class Rename(Operation):
    """Give a name, an attribute, a keyword, a parameter or a string another text."""

    name: str


@dataclass(frozen=True)
class Respell(Operation):
    """Replace one word of a string, such as a type in a quoted annotation."""

    word: str
    code: Code
    overrules: bool = False


@dataclass(frozen=True)
class Add(Operation):
    """Put an item in a container, at its end or `before` a member; or give a function its `**` parameter."""

    code: Code
    before: ast.AST | None = None


@dataclass(frozen=True)
class ReplaceItem(Operation):
    """Put items, or none, in place of the item of a container that ends in `member`."""

    member: ast.AST
    code: tuple[Code, ...]


@dataclass(frozen=True)
class Lift(Operation):
    """Put the items of the dict `member` in place of the item that has it as its value."""

    member: ast.Dict


@dataclass(frozen=True)
class AsCall(Operation):
    """Replace an expression by a call of `code`, with the items of `display` as its keywords."""

    display: ast.Dict
    code: Code


@dataclass(frozen=True)
class Remove(Operation):
    """Take out a statement, unless it is replaced; or a condition of a comprehension."""


@dataclass(frozen=True)
class Erase(Remove):
    """Take out a statement that we wrote, with its comments, and the blank lines below (1) or above (-1) it."""

    side: int


@dataclass(frozen=True)
class Unwrap(Operation):
    """Put a statement's body, or else its `else` branch, in its place."""

    body: bool = True


@dataclass(frozen=True)
class Insert(Operation):
    """Put statements above or below a statement. In a body on its header's line, they join that line."""

    code: Code
    below: bool = False


@dataclass(frozen=True)
class Fold(Operation):
    """A condition is now always `value`; simplify the code around it."""

    value: bool


@dataclass(frozen=True)
class Retire(Operation):
    """`mention` no longer uses an import, which goes if nothing else does."""

    mention: ast.AST


@dataclass(frozen=True)
class Comment(Operation):
    """Put comment lines right above a statement that starts its line."""

    lines: tuple[str, ...]


@dataclass(frozen=True)
class Uncomment(Operation):
    """Take out the line of a module that has only a comment."""

    line: int


def overruling(operation: Operation) -> Operation:
    """The same change, made to win over another of its kind."""
    if isinstance(operation, Respell):
        return replace(operation, overrules=True)
    return Overrule(operation.node, operation.code) if isinstance(operation, Replace) else operation
