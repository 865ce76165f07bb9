"""Recognising what `switch` wrote: `responses_switch.switched(client)`, its imports and its module."""

import ast
import posixpath

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.source.nodes import parent

MODULE_NAME = "responses_switch"


def is_switch_module(path: str, data: bytes) -> bool:
    return posixpath.basename(path) == f"{MODULE_NAME}.py" and b"def switched(" in data


@remembered
def imports_of_switch(module: Module) -> list[ast.alias]:
    """Every alias that imports the module, or something from it."""
    found: list[ast.alias] = []
    for statement in module.imports if MODULE_NAME in module.text.code else ():
        is_source = (getattr(statement, "module", None) or "").rpartition(".")[2] == MODULE_NAME
        found += [each for each in statement.names if is_source or each.name.rpartition(".")[2] == MODULE_NAME]
    return found


def switched_value(node: ast.AST) -> ast.expr | None:
    """`client`, if the node is `responses_switch.switched(client)`."""
    if not isinstance(node, ast.Call) or len(node.args) != 1 or node.keywords or isinstance(node.args[0], ast.Starred):
        return None
    if not isinstance(node.func, ast.Name) and getattr(node.func, "attr", "") != "switched":
        return None
    for alias in imports_of_switch(module_of(node)):
        name = alias.asname or alias.name
        if ast.unparse(node.func) == (name if alias.name == "switched" else f"{name}.switched"):
            return node.args[0]
    return None


def switches_in(module: Module) -> list[ast.Call]:
    names = [each.asname or each.name for each in imports_of_switch(module) if each.name == "switched"]
    mentions = [*module.attributes.get("switched", ()), *(each for name in names for each in module.names[name])]
    return [call for each in mentions if isinstance(call := parent(each), ast.Call) and switched_value(call)]
