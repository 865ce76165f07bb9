"""Libraries that turn a module's or a class's members into commands, and call them with what the user types."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, receivers
from to_responses.python.flow.answers import Gap
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.shapes import keyword, last_name

_MAKERS = {"fire.Fire", "fire.core.Fire", "jsonargparse.CLI", "jsonargparse.auto_cli"}


def gaps(home: Module, owners: list[ast.ClassDef] | None, name: str) -> Iterator[Gap]:
    """Where a member may become a command. It is a module's own if `owners` is None."""
    for call in () if name.startswith("_") else _makers(home.program):
        offered = _offered(call)
        if offered is None:
            here = module_of(call)
            taken = here.whole.facts(here.path).taken_names
            names = [name] if owners is None else [each.name for each in owners]
            is_command = here is home or not taken.isdisjoint(["*", *names])
        else:
            is_command = any(_has_member(each, home, owners) for each in offered)
        yield from [Gap("referenced", call, name)] if is_command else []


@remembered
def _makers(program: Program) -> list[ast.Call]:
    found: list[ast.Call] = []
    for package, word in sorted({(each.partition(".")[0], each.rpartition(".")[2]) for each in _MAKERS}):
        paths = [path for path in program.with_word(package) if package in program.facts(path).packages]
        for module in program.modules(paths):
            found += [each for each in module.calls_of(word) if ask.external_name(each.func) in _MAKERS]
    return found


def _offered(call: ast.Call) -> list[ast.expr] | None:
    """The objects that a command line is made of, or None if it is made of all the file's globals."""
    given = next(iter(call.args), None) or keyword(call, "component") or keyword(call, "components")
    parts = [each for each in ast.walk(given) if isinstance(each, ast.Name | ast.Attribute)] if given else []
    return None if not given or {"globals", "locals"} & set(map(last_name, parts)) else [*parts]


def _has_member(offered: ast.expr, home: Module, owners: list[ast.ClassDef] | None) -> bool:
    found = ask.near(offered)
    if owners is None:
        return found.example(lambda each: each.kind == "module" and each.name == module_key(home.path)) is not None
    return found.example(lambda each: any(receivers.is_related(each, owner) for owner in owners)) is not None
