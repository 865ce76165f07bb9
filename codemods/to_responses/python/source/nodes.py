"""Getting about in a tree whose nodes know their parents."""

import ast
from collections.abc import Iterator
from typing import Any

Def = ast.FunctionDef | ast.AsyncFunctionDef
Function = Def | ast.Lambda
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


def parent(node: ast.AST) -> ast.AST:
    return node.parent  # type: ignore[attr-defined,no-any-return]


def ancestors(node: Any) -> Iterator[ast.AST]:
    while node := node.parent:
        yield node


def inside(node: ast.AST, outer: ast.AST) -> bool:
    return node is outer or outer in ancestors(node)


def statement_of(node: ast.AST) -> ast.stmt:
    while not isinstance(node, ast.stmt):
        node = parent(node)
    return node


def bound_name(node: ast.AST) -> str | None:
    """The name that a node reads or binds."""
    match node:
        case ast.Name():
            return node.id
        case ast.arg():
            return node.arg
        case ast.alias():
            return node.asname or node.name.partition(".")[0]
        case ast.MatchMapping():
            return node.rest
    return getattr(node, "name", None)


def qualified_name(node: ast.AST) -> str:
    """The dotted name of the functions and classes at or around a node."""
    around = [each.name for each in (node, *ancestors(node)) if isinstance(each, Def | ast.ClassDef)]
    return ".".join(reversed(around))
