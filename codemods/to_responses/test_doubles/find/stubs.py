"""Stubs of the whole SDK, put into `sys.modules` directly or through a function. Their clients are other doubles."""

import ast

from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def, ancestors, parent
from to_responses.python.source.shapes import called, is_none, last_name, method_call, passed_to, string
from to_responses.test_doubles.find import words
from to_responses.test_doubles.find.mocks import built, is_blank_mock


@remembered
def touching_modules(program: Program) -> list[str]:
    return program.part(frozenset(program.mentioning("sys.modules"))).naming("modules")


def suspects(among: Program, program: Program) -> list[str]:
    """The files that name the SDK, and `sys.modules` or a function of the program that fills it."""
    return [
        path
        for path in (among.having("strings", "openai") if among.paths and touching_modules(program) else ())
        if path in touching_modules(program) or not program.facts(path).names.isdisjoint(_installers(program))
    ]


def is_key(text: ast.Constant) -> bool:
    if str(text.value).partition(".")[0] != "openai":
        return False
    return any(map(_is_table, _code_around(text))) or _installer_of(text) is not None


def _installer_of(key: ast.AST) -> Def | None:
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


def is_harmless(key: ast.AST, is_old: bool) -> bool:
    """Whether a stub serves the migrated code as it is, if that imports nothing new from the SDK."""
    if installer := _installer_of(key):
        is_plain = any(each.endswith(("ModuleType", "Mock")) for each in words.in_file(installer))
        return is_plain and not _is_dynamic(installer, key) and not is_old
    match above := parent(key):
        case ast.Dict() if key in above.keys:
            stub = above.values[above.keys.index(key)]
        case ast.Subscript() if isinstance(statement := parent(above), ast.Assign):
            stub = statement.value
        case ast.Call(args=[*_, stub]):
            pass
        case _:
            return False
    found = ask.origins(stub).complete() or ()
    made = [each.node for each in found if not each.is_none] or [stub]
    filled = all(built(each) is not None or last_name(getattr(each, "func", None)) == "ModuleType" for each in made)
    # Contents may hide a client that answers to any name, or lack what the old SDK's names become.
    in_view = filled and not _is_dynamic(key) and not is_old
    return is_none(stub) or in_view or all(map(is_blank_mock, made))


def _is_dynamic(*near: ast.AST) -> bool:
    return any(words.in_file(each) & {"__getattr__", "__getattribute__"} for each in near)
