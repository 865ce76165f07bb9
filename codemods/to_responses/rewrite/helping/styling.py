"""A helper's source as the file that gets it would have it: its names, annotations, quotes and Python version."""

import ast
import builtins
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from to_responses.chat.own_helpers import Helper, defined_name, helpers
from to_responses.project.text import Edit, splice
from to_responses.python.names.variables import bindings_in
from to_responses.python.source.nodes import Def
from to_responses.python.source.text import STRING_OR_COMMENT, Text
from to_responses.rewrite.imports import Imports


@dataclass(frozen=True)
class Style:
    """`optional` is how a type or None is written. Without `imports_sdk`, the file must load with no real SDK."""

    annotated: bool = True
    imports_sdk: bool = True
    optional: Literal["Optional", "union", "quoted union"] = "Optional"
    quote: str = '"'
    postponed: bool = False
    """Whether unions need `from __future__ import annotations`."""
    type_parameters: bool = False


def styled(helper: Helper, source: str, style: Style, names: Imports, local: Callable[[str], str]) -> str:
    """`source` is a cut of the helper. What it needs is imported through `names`; `local` names other helpers."""
    steps = [*[_unannotated] * (not style.annotated), _without_sdk(helper, style), _unions(style)]
    for step in steps:
        source = splice(source, sorted(step(Text(source), ast.parse(source))))

    variables: dict[str, None] = {}

    def spelled(word: str) -> str:
        if style.type_parameters and word in helpers() and "= TypeVar(" in helpers()[word].source:
            variables[word.lstrip("_")] = None
            return word.lstrip("_")
        if word in helpers():
            return local(word)
        if hasattr(builtins, word) and names.module and bindings_in(names.module.scope, word):
            return names.name("builtins", word)
        if word == "Any" or word in helper.imports:
            origin = helper.imports.get(word, "typing")
            return names.name(origin, word) if style.imports_sdk or not origin.startswith("openai") else word
        return word

    source = splice(source, sorted(_renamed(Text(source), ast.parse(source), spelled)))
    if variables:
        source = re.sub(r"\(Protocol\[.*?\]", "(Protocol", source).replace("(", f"[{', '.join(variables)}](", 1)
    if style.quote == "'":
        source = STRING_OR_COMMENT.sub(lambda match: re.sub(r'^"([^"\']*)"$', r"'\1'", match.group()), source)
    return source


Step = Callable[[Text, ast.Module], Iterator[Edit]]


def _annotations(tree: ast.AST) -> Iterator[ast.expr]:
    found = (getattr(node, field, None) for node in ast.walk(tree) for field in ("annotation", "returns"))
    return filter(None, found)


def _unannotated(text: Text, tree: ast.Module) -> Iterator[Edit]:
    fields = {each for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for each in node.body}
    for node in ast.walk(tree):
        if isinstance(node, ast.arg) and node.annotation:
            end = text.span(node).end
            has_default = text.code.startswith(" = ", end)
            yield text.span(node).start + len(node.arg), end + 3 * has_default, "=" * has_default
        elif isinstance(node, Def) and node.returns:
            start, end = text.span(node.returns)
            yield text.code.rindex(" ->", 0, start), end, ""
        elif isinstance(node, ast.AnnAssign) and node.value and node not in fields:
            yield text.span(node.target).end, text.span(node.annotation).end, ""


def _unions(style: Style) -> Step:
    def edits(text: Text, tree: ast.Module) -> Iterator[Edit]:
        in_functions = (each for node in ast.walk(tree) if isinstance(node, Def) for each in ast.walk(node))
        never_run = {each.annotation for each in in_functions if isinstance(each, ast.AnnAssign)}
        for annotation in _annotations(tree) if style.optional != "Optional" else ():
            if "Optional[" in text.of(annotation):
                new = ast.unparse(_Unions().visit(ast.parse(text.of(annotation))))
                is_quoted = style.optional == "quoted union" and annotation not in never_run
                yield *text.span(annotation), f'"{new}"' if is_quoted else new

    return edits


class _Unions(ast.NodeTransformer):
    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        is_optional = isinstance(node.value, ast.Name) and node.value.id == "Optional"
        return ast.BinOp(node.slice, ast.BitOr(), ast.Constant(None)) if is_optional else node


def _without_sdk(helper: Helper, style: Style) -> Step:
    """The SDK's types become `Any`, and what a function needs of it at run time is imported there."""

    def edits(text: Text, tree: ast.Module) -> Iterator[Edit]:
        if style.imports_sdk:
            return
        sdk = {name: source for name, source in helper.imports.items() if source.startswith("openai")}
        types = {each for top in _annotations(tree) for each in ast.walk(top)}
        yield from ((*text.span(each), "Any") for each in types if isinstance(each, ast.Name) and each.id in sdk)
        (top,) = tree.body
        for function in (
            each for each in (top.body if isinstance(top, ast.ClassDef) else [top]) if isinstance(each, Def)
        ):
            uses = {each for each in ast.walk(function) if isinstance(each, ast.Name) and each.id in sdk} - types
            if not uses:
                continue
            needed, start = {each.id for each in uses}, text.span(_first_to_need(function.body, uses)).start
            by_source = groupby(sorted(needed, key=lambda name: (sdk[name], name)), sdk.get)
            lines = [f"{text.indent(start)}from {source} import {', '.join(names)}\n" for source, names in by_source]
            yield text.line_start(start), text.line_start(start), "".join(lines) + "\n"

    return edits


def _first_to_need(block: list[ast.stmt], uses: set[ast.Name]) -> ast.stmt:
    """The last place to import some names. A test's stub of the SDK may lack those that only a failure needs."""
    first = next(each for each in block if not uses.isdisjoint(ast.walk(each)))
    if isinstance(first, ast.If) and uses <= {node for each in first.body for node in ast.walk(each)}:
        return _first_to_need(first.body, uses)
    return first


def _renamed(text: Text, tree: ast.Module, spelled: Callable[[str], str]) -> Iterator[Edit]:
    """The definition and the globals that it reads, but no field, keyword or local that is spelled the same."""
    (definition,) = tree.body
    name = defined_name(definition) or ""
    start = text.code.index(name, text.span(definition).start)
    yield start, start + len(name), spelled(name)
    own = {each.arg for each in ast.walk(tree) if isinstance(each, ast.arg)}
    quoted = {each for each in _annotations(tree) if isinstance(each, ast.Constant) and isinstance(each.value, str)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in own:
            yield *text.span(node), spelled(node.id)
        elif node in quoted:
            yield *text.span(node), re.sub(r"\w+", lambda word: spelled(word[0]), text.of(node))
