"""Our helpers' source, and recognising the copies that an earlier run left in the project."""

import ast
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.source.nodes import Def, bound_name

MODULE_NAME = "responses_helpers"
_GETTERS = {
    "finish_reason", "answer_text", "final_text", "refusal_text", "text_parts", "token_logprobs", "chat_usage",
    "assistant_message", "chat_message", "chat_completion",
}  # fmt: skip
_FILES = (
    "results.py",
    "messages.py",
    "tools.py",
    "keywords.py",
    "options.py",
    "streams.py",
    "chat_shapes.py",
    "errors.py",
    "azure.py",
    "chains.py",
    "doubles.py",
)


class Helper(NamedTuple):
    """A top-level definition in `to_responses.helpers`. `imports` maps each name its file imports to the module."""

    name: str
    source: str
    node: ast.stmt
    imports: dict[str, str]
    file: str


@cache
def helpers() -> dict[str, Helper]:
    return {each.name: each for file in _FILES for each in _read(file)}


@cache
def released() -> dict[str, Helper]:
    """The helpers of version 0.2.0."""
    return {each.name: each for each in _read("released-0.2.0.txt")}


def _read(file: str) -> Iterator[Helper]:
    source = files("to_responses.helpers").joinpath(file).read_text(encoding="utf-8")
    lines, imported = source.splitlines(), {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom) and node.module and not node.module.startswith("to_responses"):
            imported.update(dict.fromkeys((alias.name for alias in node.names), node.module))
        elif name := defined_name(node):
            first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
            yield Helper(name, "\n".join(lines[first - 1 : node.end_lineno]), node, imported, file)


def defined_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return bound_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return node.name if isinstance(node, Def | ast.ClassDef) else None


def spellings(name: str) -> list[str]:
    """What a helper is called: its own name, or another where the file already uses that."""
    plain = name.lstrip("_")
    prefix = "RESPONSES_" if plain.isupper() else "Responses" if plain[0].isupper() else "responses_"
    return [name, *[f"get_{name}"] * (name in _GETTERS), name.removesuffix(plain) + prefix + plain]


@cache
def _by_spelling() -> dict[str, str]:
    return {each: name for name in (*released(), *helpers()) for each in spellings(name)}


@remembered
def _may_have_helpers(module: Module) -> bool:
    return "Responses" in module.text.code


def helper_name(node: ast.AST) -> str | None:
    """The helper that a definition is a copy of. A copy may have been edited, or renamed by us."""
    local = defined_name(node)
    if not local or not _may_have_helpers(module_of(node)) or not (name := _by_spelling().get(local.rstrip("_"))):
        return None
    marks = (mark(version[name].node) for version in (helpers(), released()) if name in version)
    return name if module_of(node).path.rpartition("/")[2].startswith(MODULE_NAME) or mark(node) in marks else None


def mark(node: ast.AST) -> str:
    """What tells a copy from a namesake: the first line of its docstring, or a constant's value."""
    if isinstance(node, Def | ast.ClassDef):
        return (ast.get_docstring(node) or "").partition("\n")[0]
    return ast.dump(getattr(node, "value", node))
