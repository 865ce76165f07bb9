"""The changes that a rule can ask for. They are plain data, so two flows that ask for the same one get it once."""

import ast
import builtins
import re
from dataclasses import dataclass

from to_responses.python.index.module import Module, module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.text import Span
from to_responses.rewrite.edits import Edit, Part, Symbol, Verbatim
from to_responses.rewrite.items import Bracketed

Code = tuple[Part, ...]


@dataclass(frozen=True)
class Drop:
    """Take the item that ends in `member` out of a call or dict."""

    container: Bracketed
    member: ast.AST


@dataclass(frozen=True)
class Add:
    """Put an item at the end of a call or dict."""

    container: Bracketed
    item: Code


@dataclass(frozen=True)
class Remove:
    statement: ast.stmt


@dataclass(frozen=True)
class Retain:
    """The statement's place has a new use, so it stays although another rule removes it."""

    statement: ast.stmt


@dataclass(frozen=True)
class Fold:
    """A condition is now always `value`; simplify the code around it."""

    test: ast.AST
    value: bool


@dataclass(frozen=True)
class Retire:
    """`mention` no longer uses the import `alias`, which goes if nothing else does."""

    alias: ast.alias
    mention: ast.AST


Change = Edit | Drop | Add | Remove | Retain | Fold | Retire


def span(node: ast.AST) -> Span:
    return module_of(node).text.span(node)


def code(template: str, *fills: ast.AST | Code) -> Code:
    """New code. Each `@` is the next fill, where a node stands for its own source; `$name` is a helper or a builtin."""
    remaining = iter(fills)
    parts: list[Part] = []
    for piece in filter(None, re.split(r"(@|\$\w+)", template)):
        if piece == "@":
            fill = next(remaining)
            parts += (span(fill),) if isinstance(fill, ast.AST) else fill
        else:
            parts.append(
                Symbol(piece[1:], "builtins" * hasattr(builtins, piece[1:])) if piece.startswith("$") else piece
            )
    return tuple(parts)


def stands_alone(node: ast.AST) -> bool:
    """Whether any expression can stand where `node` does, without parentheses."""
    above = parent(node)
    if isinstance(above, ast.Call):
        return node is not above.func
    if isinstance(above, ast.Dict):
        return node in above.values and above.keys[above.values.index(node)] is not None
    if isinstance(above, ast.keyword):
        return above.arg is not None
    return isinstance(above, ast.stmt | ast.List | ast.Tuple | ast.Yield | ast.NamedExpr | ast.FormattedValue) or (
        getattr(above, "elt", None) is node
    )


class Changes:
    """Collects changes, each with the file it is in."""

    def __init__(self) -> None:
        self.changes: list[tuple[Module, Change]] = []

    def change(self, near: ast.AST, change: Change) -> None:
        self.changes.append((module_of(near), change))

    def replace(self, node: ast.AST, new: Code | str, layer: int = 0) -> None:
        self.change(node, Edit(span(node), code(new) if isinstance(new, str) else new, layer))

    def replace_loosely(self, node: ast.AST, new: Code, layer: int = 0) -> None:
        """Replace a node by an expression that binds less tightly, such as `a or b`."""
        self.replace(node, new if stands_alone(node) else code("(@)", new), layer)

    def replace_tightly(self, node: ast.AST, new: Code) -> None:
        """Replace a node by one that an attribute can follow, so that the parentheses before one can go."""
        above, text = parent(node), module_of(node).text
        whole = span(node)
        # In `return(x).y`, the parenthesis also parts two words.
        if (
            isinstance(above, ast.Attribute)
            and above.lineno == above.end_lineno
            and not text.code[span(above).start - 1].isalpha()
        ):
            whole = Span(span(above).start, text.past_parentheses(whole.end, span(above).end))
        self.change(node, Edit(whole, new))

    def wrap(self, node: ast.AST, template: str, *more: ast.AST | Code) -> None:
        """Put code around a node, and around any other change to it."""
        self.replace(node, code(template, node, *more), layer=5)

    def rename(self, node: ast.Attribute | ast.keyword | ast.Constant, name: str) -> None:
        """Give an attribute, a keyword or a string another name."""
        start, end = span(node)
        if isinstance(node, ast.Attribute):
            start = end - len(node.attr)
        elif isinstance(node, ast.keyword):
            end = start + len(node.arg or "")
        else:
            name = f"{(quote := module_of(node).text.code[end - 1])}{name}{quote}"
        self.change(node, Edit(Span(start, end), (Verbatim(name),)))

    def drop(self, member: ast.AST) -> None:
        container = parent(member)
        assert isinstance(container, Bracketed)
        self.change(member, Drop(container, member))

    def add(self, container: Bracketed, item: Code | str) -> None:
        self.change(container, Add(container, code(item) if isinstance(item, str) else item))

    def remove(self, statement: ast.stmt) -> None:
        self.change(statement, Remove(statement))

    def fold(self, test: ast.AST, value: bool) -> None:
        self.change(test, Fold(test, value))
