"""pytest's way of calling: a fixture's value arrives in every parameter of its name."""

import ast
import posixpath
from collections.abc import Iterable, Iterator

from to_responses.python.flow import classes, importing
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, in_test, module_of, scope_of
from to_responses.python.index.program import Program
from to_responses.python.index.test_code import is_plugin
from to_responses.python.libraries.definitions import FIXTURES
from to_responses.python.source.nodes import Def
from to_responses.python.source.shapes import called, keyword, last_name, passed_to, string

_BY_NAME = ("getfixturevalue", "lazy_fixture", "lf")
_DECORATORS = {each.rpartition(".")[2] for each in FIXTURES}


def is_fixture(function: Def) -> bool:
    return not FIXTURES.isdisjoint(classes.decorator_names(function))


def _is_run_by_pytest(function: ast.AST) -> bool:
    if not isinstance(function, Def):
        return False
    is_step = any(each.startswith("pytest_bdd.") for each in classes.decorator_names(function))
    return is_fixture(function) or ((is_step or function.name.startswith("test")) and in_test(function))


def _name(fixture: Def) -> str:
    given = (string(keyword(each, "name")) for each in fixture.decorator_list if isinstance(each, ast.Call))
    return next(filter(None, given), fixture.name)


def _is_above(fixture: Def, path: str) -> bool:
    home = module_of(fixture).path
    return home == path or (posixpath.basename(home) == "conftest.py" and path.startswith(home[: -len("conftest.py")]))


def is_computed_request(node: ast.AST) -> bool:
    """Whether a call asks for a fixture by a name that is worked out."""
    return isinstance(node, ast.Call) and last_name(node.func) in _BY_NAME and not any(map(string, node.args))


def _test_modules(program: Program, paths: Iterable[str]) -> Iterator[Module]:
    return program.modules(path for path in paths if program.is_test(path) or "fixture" in program.facts(path).names)


@remembered
def _defined(program: Program, name: str) -> list[Def]:
    paths = sorted({*program.having("defined", name), *program.having("strings", name)})
    modules = program.modules(path for path in paths if not program.facts(path).names.isdisjoint(_DECORATORS))
    owners = [owner for module in modules for owner in module.scopes]
    return [each for each in owners if isinstance(each, Def) and is_fixture(each) and _name(each) == name]


def _serves(fixture: Def, path: str) -> bool:
    """Beyond its own file or folder, a fixture serves where it is imported. A plugin's serves where no other does."""
    if _is_above(fixture, path):
        return True
    program, home = module_of(fixture).program, module_of(fixture).path
    rivals = _defined(program, _name(fixture))
    if is_plugin(home, program.facts(home)) and not any(_is_above(each, path) for each in rivals):
        return True
    return any(
        each == path or (each.endswith("conftest.py") and path.startswith(each.removesuffix("conftest.py")))
        for each in (*program.graph.importers(home), *program.graph.naming(home))
        if not home.endswith("conftest.py") or importing.imports_name(program.facts(each), fixture.name)
    )


def supplying(parameter: ast.arg) -> list[Def]:
    """The project's fixtures whose value pytest may pass for a parameter."""
    function, module = scope_of(parameter).node, module_of(parameter)
    if not _is_run_by_pytest(function):
        return []
    return [
        each for each in _defined(module.program, parameter.arg) if each is not function and _serves(each, module.path)
    ]


@remembered
def requests(fixture: Def) -> list[ast.AST]:
    """The parameters and the calls that may ask for a fixture."""
    program, name = module_of(fixture).program, _name(fixture)
    imported = (each for path in program.with_word(name) for each in program.facts(path).imports)
    names = {name, *(local for each in imported for old, local in each.names if old == name)}
    found: list[ast.AST] = [
        each
        for word in sorted(names)
        for module in _test_modules(program, program.having("names", word))
        for each in module.names.get(word, ())
        if isinstance(each, ast.arg) and _is_run_by_pytest(scope_of(each).node)
    ]
    for module in _test_modules(program, sorted({path for word in _BY_NAME for path in program.having("names", word)})):
        named = (passed_to(each) for each in module.strings if each.value == name)
        found += [each for each in named if each and last_name(each.func) in _BY_NAME]
        asking = filter(None, map(called, module.attributes.get("getfixturevalue", ())))
        parts = [str(each.value) for each in module.strings if len(str(each.value)) > 2]
        is_named = any(name.startswith(each) or name.endswith(each) for each in parts)
        found += filter(is_computed_request, asking if is_named else ())
    return [each for each in found if _serves(fixture, module_of(each).path)]
