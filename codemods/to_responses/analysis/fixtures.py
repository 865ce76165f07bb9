"""pytest's way of calling: a fixture's value arrives in every parameter of its name."""

import ast
import posixpath
from collections.abc import Iterator

from to_responses.analysis import classes, origins
from to_responses.analysis.module import Def, module_of, scope_of
from to_responses.analysis.units import is_test
from to_responses.analysis.values import At, Origin


def is_fixture(function: Def) -> bool:
    return "fixture" in classes.decorator_names(function)


def _is_run_by_pytest(function: ast.AST) -> bool:
    return isinstance(function, Def) and (function.name.startswith("test") or is_fixture(function))


def _serves(fixture: Def, path: str) -> bool:
    home = module_of(fixture).path
    return home == path or (posixpath.basename(home) == "conftest.py" and path.startswith(home[: -len("conftest.py")]))


def _named(anywhere: ast.AST, name: str, pattern: str) -> Iterator[ast.AST]:
    program = module_of(anywhere).program
    for module in program.modules([path for path in program.using(name, pattern) if is_test(path)]):
        yield from module.names.get(name, ())


def supplied(parameter: ast.arg) -> list[At | Origin]:
    """What pytest passes for a parameter, if the project has a fixture of its name."""
    function, path = scope_of(parameter).node, module_of(parameter).path
    if not is_test(path) or not _is_run_by_pytest(function):
        return []
    found = [
        each for each in _named(parameter, parameter.arg, r"def @\(") if isinstance(each, Def) and each is not function
    ]
    return [step for each in found if is_fixture(each) and _serves(each, path) for step in origins.returned(each)]


def requests(fixture: Def) -> list[ast.arg]:
    """The parameters that ask for a fixture."""
    return [
        each
        for each in _named(fixture, fixture.name, r"[(,]\s*@\s*[,:)]")
        if isinstance(each, ast.arg)
        and _is_run_by_pytest(scope_of(each).node)
        and _serves(fixture, module_of(each).path)
    ]
