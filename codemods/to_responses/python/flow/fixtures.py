"""pytest's way of calling: a fixture's value arrives in every parameter of its name."""

import ast
import posixpath
from collections.abc import Iterator

from to_responses.python.flow import classes, origins
from to_responses.python.flow.values import At, Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, in_test, module_of, scope_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def
from to_responses.python.source.shapes import called, keyword, last_name, passed_to, string

_BY_NAME = ("getfixturevalue", "lazy_fixture", "lf")


def is_fixture(function: Def) -> bool:
    return "fixture" in classes.decorator_names(function)


def _is_run_by_pytest(function: ast.AST) -> bool:
    if not isinstance(function, Def):
        return False
    is_step = not {"given", "when", "then"}.isdisjoint(classes.decorator_names(function))
    return is_fixture(function) or ((is_step or function.name.startswith("test")) and in_test(function))


def _name(fixture: Def) -> str:
    given = (string(keyword(each, "name")) for each in fixture.decorator_list if isinstance(each, ast.Call))
    return next(filter(None, given), fixture.name)


def _modules(program: Program, name: str, pattern: str) -> Iterator[Module]:
    paths = program.using(name, pattern)
    return program.modules([path for path in paths if program.is_test(path) or b".fixture" in program.contents[path]])


@remembered
def _defined(program: Program, name: str) -> list[Def]:
    modules = _modules(program, name, r"""def @\(|name=["']@["']""")
    owners = [owner for module in modules for owner in module.scopes]
    return [each for each in owners if isinstance(each, Def) and is_fixture(each) and _name(each) == name]


def _is_above(fixture: Def, path: str) -> bool:
    home = module_of(fixture).path
    return home == path or (posixpath.basename(home) == "conftest.py" and path.startswith(home[: -len("conftest.py")]))


def _serves(fixture: Def, path: str) -> bool:
    """Beyond its own file or folder, a fixture serves where it is imported. A plugin's serves where no other does."""
    if _is_above(fixture, path):
        return True
    program, home = module_of(fixture).program, module_of(fixture).path
    folder, stem = posixpath.split(home.removesuffix(".py"))
    is_plugin = stem != "conftest" and not stem.startswith("test_") and not stem.endswith("_test")
    if is_plugin and not any(_is_above(each, path) for each in _defined(program, _name(fixture))):
        return True
    word = posixpath.basename(folder) if stem == "__init__" else stem
    pattern = r"""from [\w.]*@ import|["'.]@["']"""
    importers = [each for each in program.using(word, pattern) if each == path or each.endswith("conftest.py")]
    return any(
        path.startswith(each.removesuffix("conftest.py"))
        and (stem != "conftest" or each in program.naming(fixture.name))
        for each in importers
    )


def supplied(parameter: ast.arg) -> list[At | Origin]:
    """What pytest passes for a parameter, if the project has a fixture of its name."""
    function, module = scope_of(parameter).node, module_of(parameter)
    if not _is_run_by_pytest(function):
        return []
    found = [each for each in _defined(module.program, parameter.arg) if each is not function]
    return [step for each in found if _serves(each, module.path) for step in origins.returned(each)]


def is_computed_request(node: ast.AST) -> bool:
    """Whether a call asks for a fixture by a name that is worked out."""
    return isinstance(node, ast.Call) and last_name(node.func) in _BY_NAME and not any(map(string, node.args))


def requests(fixture: Def) -> list[ast.AST]:
    """The parameters and the calls that may ask for a fixture."""
    program, name = module_of(fixture).program, _name(fixture)
    imported = (each for module in _modules(program, name, "@ +as ") for each in module.imports)
    aliases = [each.asname for line in imported for each in line.names if each.name == name and each.asname]
    found: list[ast.AST] = [
        each
        for word in (name, *aliases)
        for module in _modules(program, word, r"(?:[(,]|\n)\s*@\s*[,:)]")
        for each in module.names.get(word, ())
        if isinstance(each, ast.arg) and _is_run_by_pytest(scope_of(each).node)
    ]
    askers = {*program.naming("getfixturevalue"), *program.naming("lazy_fixture"), *program.naming("lf")}
    for module in program.modules([path for path in program.using(name, r"""["']@["']""") if path in askers]):
        named = (passed_to(each) for each in module.strings if each.value == name)
        found += [each for each in named if each and last_name(each.func) in _BY_NAME]
    for module in _modules(program, "getfixturevalue", r"""@\(\s*[^"'\s]"""):
        asking = [each for each in map(called, module.attributes.get("getfixturevalue", ())) if each]
        parts = [str(each.value) for each in module.strings if len(str(each.value)) > 2]
        is_named = any(name.startswith(each) or name.endswith(each) for each in parts)
        found += filter(is_computed_request, asking if is_named else ())
    return [each for each in found if _serves(fixture, module_of(each).path)]
