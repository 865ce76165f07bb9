"""How a rule asks for changes: `changes.replace(node, code("@.output_text", response))`."""

import ast
import builtins
import re
from collections.abc import Iterator
from itertools import takewhile

from to_responses.python.index.module import Module, module_of
from to_responses.python.source.nodes import Function, parent
from to_responses.rewrite import operations as op
from to_responses.rewrite.operations import Code, Container, Operation, Part, Symbol, Verbatim

__all__ = ["Changes", "Code", "Symbol", "Verbatim", "code", "symbols"]

_PIECES = re.compile(r"(@|\$\w+(?:\[[\w, -]*\])?)")


def code(template: str, *fills: ast.AST | Code) -> Code:
    """New code. Each `@` is the next fill, and gets parentheses if it needs them.

    `$name` is a helper or a builtin. `$name[a,b]` is a helper of which only the optional parts a and b are needed.
    """
    if template == "@" and isinstance(fills[0], tuple):
        return fills[0]
    remaining = iter(fills)
    parts: list[Part] = []
    for piece in filter(None, _PIECES.split(template)):
        parts.append(next(remaining) if piece == "@" else _symbol(piece[1:]) if piece.startswith("$") else piece)
    return tuple(parts)


def _symbol(text: str) -> Symbol:
    name, bracket, parts = text.partition("[")
    if hasattr(builtins, text):
        return Symbol(name, "builtins")
    return Symbol(name, parts=frozenset(re.findall(r"[\w-]+", parts)) if bracket else None)


def _as_code(new: Code | str) -> Code:
    return code(new) if isinstance(new, str) else new


def members(container: Container) -> list[ast.AST]:
    """The node that ends each item, in source order."""
    match container:
        case ast.Dict():
            return list(container.values)
        case ast.List():
            return list(container.elts)
        case ast.ImportFrom():
            return list(container.names)
    found: list[ast.expr | ast.keyword] = [*container.args, *container.keywords]
    return [*sorted(found, key=lambda member: (member.lineno, member.col_offset))]


class Changes:
    """Collects operations, each with the file it is in. `operations.py` says what each one does."""

    def __init__(self) -> None:
        self.changes: list[tuple[Module, Operation]] = []

    def change(self, operation: Operation) -> None:
        self.changes.append((module_of(operation.node), operation))

    def replace(self, node: ast.AST, new: Code | str) -> None:
        if isinstance(node, ast.keyword):
            self.replace_item(node, new)
        else:
            self.change(op.Replace(node, _as_code(new)))

    def wrap(self, node: ast.AST, template: str | Code, *more: ast.AST | Code) -> None:
        """A template's first `@` is the node; ready code quotes it anywhere."""
        self.change(op.Wrap(node, code(template, node, *more) if isinstance(template, str) else template))

    def enclose(self, node: ast.AST, template: str | Code, *more: ast.AST | Code) -> None:
        self.change(op.Enclose(node, code(template, node, *more) if isinstance(template, str) else template))

    def rename(self, node: ast.AST, name: str) -> None:
        assert isinstance(node, ast.Attribute | ast.keyword | ast.Constant | ast.Name | ast.arg)
        self.change(op.Rename(node, name))

    def respell(self, string: ast.AST, word: str, new: Symbol) -> None:
        self.change(op.Respell(string, word, (new,)))

    def add(self, container: Container | Function, item: Code | str, first: bool = False) -> None:
        """An item goes last, but ahead of a call's final `**options`."""
        found = members(container) if isinstance(container, Container) else []
        if not first:
            found = list(takewhile(lambda each: isinstance(each, ast.keyword) and not each.arg, reversed(found)))[::-1]
        self.change(op.Add(container, _as_code(item), next(iter(found), None)))

    def replace_item(self, member: ast.AST, *items: Code | str) -> None:
        """`member` is an argument, a keyword, an element, a dict's value or an imported name."""
        assert isinstance(parent(member), Container)
        self.change(op.ReplaceItem(parent(member), member, tuple(map(_as_code, items))))

    def drop(self, member: ast.AST) -> None:
        self.replace_item(member)

    def lift(self, inner: ast.Dict) -> None:
        self.change(op.Lift(parent(inner), inner))

    def as_call(self, node: ast.AST, display: ast.Dict, callee: Code) -> None:
        self.change(op.AsCall(node, display, callee))

    def remove(self, statement: ast.stmt) -> None:
        self.change(op.Remove(statement))

    def unwrap(self, statement: ast.stmt) -> None:
        self.change(op.Unwrap(statement))

    def insert_before(self, statement: ast.stmt, new: Code | str) -> None:
        self.change(op.Insert(statement, _as_code(new)))

    def insert_after(self, statement: ast.stmt, new: Code | str) -> None:
        self.change(op.Insert(statement, _as_code(new), below=True))

    def fold(self, test: ast.AST, value: bool) -> None:
        self.change(op.Fold(test, value))

    def retire(self, alias: ast.alias, mention: ast.AST) -> None:
        self.change(op.Retire(alias, mention))


def symbols(changes: Changes) -> Iterator[Symbol]:
    """The helpers and imported names that some changes write."""
    return (part for _, operation in changes.changes for part in operation.parts if isinstance(part, Symbol))
