"""Our helpers' source, and recognising the copies that an earlier run left in the project."""

import ast
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import Def, bound_name

MODULE_NAME = "responses_helpers"
_FILES = (
    "results.py",
    "messages.py",
    "tools.py",
    "keywords.py",
    "options.py",
    "streams.py",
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


@cache
def helpers() -> dict[str, Helper]:
    found = {}
    for file in _FILES:
        source = files("to_responses.helpers").joinpath(file).read_text(encoding="utf-8")
        lines, imported = source.splitlines(), {}
        for node in ast.parse(source).body:
            if isinstance(node, ast.ImportFrom) and node.module and not node.module.startswith("to_responses"):
                imported.update(dict.fromkeys((alias.name for alias in node.names), node.module))
            elif name := defined_name(node):
                first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
                found[name] = Helper(name, "\n".join(lines[first - 1 : node.end_lineno]), node, imported)
    return found


def defined_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return bound_name(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    return node.name if isinstance(node, Def | ast.ClassDef) else None


def helper_name(node: ast.AST) -> str | None:
    """The helper that a definition is a copy of. A copy may have been edited, or renamed with a trailing `_`."""
    name = (defined_name(node) or "").rstrip("_")
    path = module_of(node).path
    if not name or name not in helpers() or "Responses" not in module_of(node).text.code:
        return None
    return (
        name if path.rpartition("/")[2].startswith(MODULE_NAME) or _mark(node) == _mark(helpers()[name].node) else None
    )


def _mark(node: ast.AST) -> str:
    """What tells a copy from a namesake: the first line of its docstring, or a constant's value."""
    if isinstance(node, Def | ast.ClassDef):
        return (ast.get_docstring(node) or "").partition("\n")[0]
    return ast.dump(getattr(node, "value", node))
