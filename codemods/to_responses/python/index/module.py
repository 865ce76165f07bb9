"""One parsed file, indexed in a single walk: parents, scopes, and nodes by name."""

from __future__ import annotations

import ast
from collections import defaultdict
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, get_args

from to_responses.model import Position
from to_responses.project.document import Document
from to_responses.python.index.memo import remembered
from to_responses.python.source.nodes import Comprehension, Function, bound_name, inside, parent, qualified_name
from to_responses.python.source.shapes import called
from to_responses.python.source.text import Text

if TYPE_CHECKING:
    from to_responses.python.index.program import Program


class Scope:
    """A module, class, function or comprehension."""

    def __init__(self, node: ast.AST, outer: Scope | None, module: Module) -> None:
        self.node = node
        self.outer = outer
        self.module = module
        self.memo = module.memo
        self.bound: set[str] = set()
        self.declared: dict[str, ast.Global | ast.Nonlocal] = {}
        self.exits: list[ast.Return | ast.Yield | ast.YieldFrom] = []
        self.jumps: list[ast.Break | ast.Continue] = []
        self.frame: Scope = outer.frame if outer and isinstance(node, Comprehension) else self
        """The scope whose statements run this code."""


class Module:
    def __init__(self, whole: Program, path: str, document: Document) -> None:
        self.whole = whole
        self.memo = whole.memo
        self.path = path
        self.document = document
        self.text = Text(document.code)
        self.tree = document.tree()
        self.scope = Scope(self.tree, None, self)
        self.scopes: dict[ast.AST, Scope] = {self.tree: self.scope}
        self.names: dict[str, list[ast.AST]] = defaultdict(list)
        """Every read and binding of a name: names, parameters, definitions, imports and captures."""
        self.attributes: dict[str, list[ast.Attribute]] = defaultdict(list)
        self.strings: list[ast.Constant] = []
        self.imports: list[ast.Import | ast.ImportFrom] = []
        self.classes: list[ast.ClassDef] = []
        self._index()
        # A helper that an earlier run wrote names nothing of the project's, whatever words it has.
        if helpers := [each for each in self.tree.body if whole.subject.is_helper(each)]:
            self.strings = [each for each in self.strings if not any(inside(each, helper) for helper in helpers)]

    @cached_property
    def program(self) -> Program:
        """The files that can run with this one."""
        return self.whole.around(self.path)

    @cached_property
    def is_test(self) -> bool:
        return self.whole.is_test(self.path)

    def calls_of(self, word: str) -> list[ast.Call]:
        """The calls of a name, and of any attribute of that name."""
        return list(filter(None, map(called, (*self.names.get(word, ()), *self.attributes.get(word, ())))))

    def _index(self) -> None:
        """The hottest loop of a run, and so written flat."""
        root: Any = self.tree
        root.parent, root.scope = None, self.scope
        stack: list[Any] = [root]
        names, attributes, push = self.names, self.attributes, stack.append
        while stack:
            node = stack.pop()
            kind: Any = type(node)
            scope = node.scope
            if kind is ast.Name:
                names[node.id].append(node)
                if type(node.ctx) is not ast.Load:
                    if type(node.parent) is ast.NamedExpr:
                        node.scope = scope = scope.frame
                    scope.bound.add(node.id)
                continue
            if kind is ast.Constant:
                if type(node.value) is str:
                    self.strings.append(node)
                continue
            if kind is ast.Attribute:
                attributes[node.attr].append(node)
            elif kind in _NOTABLE:
                scope = self._note(node, scope)
            for name in _child_fields(kind):
                value = getattr(node, name)
                if type(value) is list:
                    for child in reversed(value):
                        if child:
                            child.parent, child.scope = node, scope
                            push(child)
                elif value:
                    value.parent, value.scope = node, scope
                    push(value)
            if kind in _SPLIT:
                for child, outer in _evaluated_outside(node, scope):
                    child.scope = outer

    def _note(self, node: Any, scope: Scope) -> Scope:
        """Record a node, and give the scope of its children."""
        kind = type(node)
        if kind in (ast.Return, ast.Yield, ast.YieldFrom):
            scope.frame.exits.append(node)
        elif kind in (ast.Import, ast.ImportFrom):
            self.imports.append(node)
        elif kind in (ast.Break, ast.Continue):
            scope.jumps.append(node)
        elif kind in (ast.Global, ast.Nonlocal):
            scope.declared.update(dict.fromkeys(node.names, node))
        elif name := bound_name(node):
            self.names[name].append(node)
            scope.bound.add(name)
        if kind is ast.ClassDef:
            self.classes.append(node)
        if kind in _SCOPES:
            scope = self.scopes[node] = Scope(node, scope, self)
        return scope


_NOT_NODES = {
    "ctx", "op", "ops", "id", "attr", "arg", "name", "kind", "type_comment", "is_async", "conversion", "asname",
    "module", "level", "simple", "rest", "kwd_attrs", "type_ignores", "str", "is_lazy",
}  # fmt: skip


@cache
def _child_fields(kind: Any) -> tuple[str, ...]:
    """The fields that hold nodes, last first."""
    if kind in (ast.Global, ast.Nonlocal, ast.MatchSingleton):
        return ()
    return tuple(name for name in reversed(kind._fields) if name not in _NOT_NODES)


_SCOPES = {*get_args(Function), *get_args(Comprehension), ast.ClassDef}
_SPLIT = {ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.arguments, ast.arg, ast.comprehension}
_NOTABLE = {
    ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, ast.ListComp, ast.SetComp, ast.DictComp,
    ast.GeneratorExp, ast.arg, ast.alias, ast.Import, ast.ImportFrom, ast.Return, ast.Yield, ast.YieldFrom, ast.Break,
    ast.Continue, ast.Global, ast.Nonlocal, ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping,
}  # fmt: skip


def _evaluated_outside(node: Any, scope: Scope) -> list[tuple[Any, Scope | None]]:
    """The children that Python evaluates in the enclosing scope, such as decorators and defaults."""
    children: list[Any]
    match node:
        case ast.ClassDef():
            children = [*node.decorator_list, *node.bases, *node.keywords]
        case ast.arguments():
            children = [*node.defaults, *node.kw_defaults]
        case ast.arg():
            children = [node.annotation]
        case ast.comprehension():
            children = [node.iter] if node is getattr(parent(node), "generators")[0] else []  # noqa: B009
        case _:
            children = [*node.decorator_list, node.returns]
    return [(child, scope.outer) for child in children if child]


def scope_of(node: ast.AST) -> Scope:
    return node.scope  # type: ignore[attr-defined,no-any-return]


def module_of(node: ast.AST) -> Module:
    return node.scope.module  # type: ignore[attr-defined,no-any-return]


def in_test(node: ast.AST) -> bool:
    return module_of(node).is_test


def body_scope(node: ast.AST) -> Scope:
    return module_of(node).scopes[node]


def block_of(statement: ast.stmt) -> list[ast.stmt]:
    return _seats(parent(statement))[statement][0]


def index_in_block(statement: ast.stmt) -> int:
    return _seats(parent(statement))[statement][1]


@remembered
def _seats(owner: ast.AST) -> dict[ast.stmt, tuple[list[ast.stmt], int]]:
    blocks = (getattr(owner, name, []) for name in ("body", "orelse", "finalbody"))
    return {each: (block, index) for block in blocks for index, each in enumerate(block)}


def position(node: ast.AST) -> Position:
    return module_of(node).document.position(getattr(node, "lineno", 1))


def place(node: ast.AST) -> str:
    """`path::function`, which stays true when lines move."""
    return "::".join(filter(None, (module_of(node).path, qualified_name(node))))


@remembered
def implicit_none(function: ast.AST) -> ast.Constant:
    """A node for the None that a function returns without saying so."""
    node: Any = ast.copy_location(ast.Constant(None), function)
    node.parent, node.scope = function, body_scope(function)
    return node  # type: ignore[no-any-return]
