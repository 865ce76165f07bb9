"""Finding the keys under which tests put a stub of the SDK into `sys.modules`, directly or through a function."""

import ast
from collections.abc import Collection

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def, ancestors, parent
from to_responses.python.source.shapes import called, last_name, method_call, passed_to, string


@remembered
def touching_modules(program: Program) -> list[str]:
    return program.part(frozenset(program.mentioning("sys.modules"))).naming("modules")


def suspects(program: Program, among: Collection[str]) -> list[str]:
    if not (touching := touching_modules(program)):
        return []
    naming = program.part(frozenset(among)).having("strings", "openai")
    return [
        path for path in naming if path in touching or not program.facts(path).names.isdisjoint(_installers(program))
    ]


def is_key(text: ast.Constant) -> bool:
    if str(text.value).partition(".")[0] != "openai":
        return False
    return any(map(_is_table, _code_around(text))) or installer_of(text) is not None


def installer_of(key: ast.AST) -> Def | None:
    """The function that installs a stub under `key`."""
    names = [last_name(each.func) for each in _code_around(key) if isinstance(each, ast.Call)]
    known = _installers(module_of(key).program) if names else {}
    return next((known[name] for name in names if name in known), None)


def _is_table(node: ast.AST) -> bool:
    is_attribute = isinstance(node, ast.Attribute) and node.attr == "modules" and last_name(node.value).endswith("sys")
    return is_attribute or string(node) == "sys.modules"


@remembered
def _installers(program: Program) -> dict[str, Def]:
    return {each.name: each for module in program.modules(touching_modules(program)) for each in _installers_in(module)}


@remembered
def _installers_in(module: Module) -> list[Def]:
    """The functions that put a module into the table under a name that they get, and those that call one."""
    found: list[Def] = []
    tables = filter(_is_table, [*module.attributes.get("modules", ()), *module.strings])
    for node in (work := [each for each in tables if _gains_computed_key(each)]):
        for function in (each for each in ancestors(node) if isinstance(each, Def) and each not in found):
            if not function.name.startswith(("test", "__")) and any(ast.iter_child_nodes(function.args)):
                found.append(function)
                work += filter(called, [*module.names[function.name], *module.attributes.get(function.name, ())])
    return found


def _gains_computed_key(table: ast.AST) -> bool:
    above, method, call = parent(table), method_call(table), passed_to(table)
    if isinstance(above, ast.Subscript):
        return isinstance(above.ctx, ast.Store) and not string(above.slice)
    given = method[1].args[:1] if method and method[0] in ("setdefault", "update") else call.args[1:2] if call else []
    return any(not string(key) for each in given for key in getattr(each, "keys", [each]))


def _code_around(node: ast.AST) -> list[ast.AST]:
    """The nodes of the statement around one, without any block under it but a loop's."""
    while not isinstance(above := parent(node), ast.stmt):
        node = above
    if isinstance(above, ast.If | ast.Assert):
        return []
    roots = [above if isinstance(above, ast.For) or not hasattr(above, "body") else node]
    if isinstance(above, ast.Assign) and isinstance(name := above.targets[0], ast.Name):
        # A table of stubs that a later statement installs.
        readers = map(parent, module_of(name).names[name.id])
        roots += [each for each in readers if isinstance(each, ast.For | ast.Call)]
    return [each for root in roots for each in ast.walk(root)]
