"""Subclasses whose members are worked out at run time: `type(name, bases, members)`, or `locals()` in a class body."""

import ast

from to_responses.python.flow import ask, classes
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.index.program import Program
from to_responses.python.source.shapes import called, dict_items

_MAKERS = ("type", "new_class")


def setting(cls: ast.ClassDef, name: str) -> list[ast.AST]:
    """The places where a class, or a subclass of it, may get a member that is not written out."""
    every = classes.descendants(cls)
    found = [read for each in every for read in _own_namespace(each)]
    for call in _making_calls(module_of(cls).program):
        members = dict_items(call.args[-1])
        bases = getattr(call.args[1], "elts", [call.args[1]])
        if (members is None or name in members) and any(_is_one_of(base, every) for base in bases):
            found.append(call)
    return found


def _is_one_of(base: ast.expr, every: list[ast.ClassDef]) -> bool:
    return ask.objects(base).example(lambda origin: origin.node in every) is not None


def _own_namespace(cls: ast.ClassDef) -> list[ast.AST]:
    reads = (each for word in ("locals", "vars") for each in module_of(cls).names.get(word, ()))
    return [each for each in reads if scope_of(each).node is cls and (call := called(each)) and not call.args]


@remembered
def _making_calls(program: Program) -> list[ast.Call]:
    paths = {
        path
        for word in _MAKERS
        for path in program.with_word(word)
        if program.facts(path).calls_with_several(word) and not program.is_test(path)
    }
    modules = program.modules(sorted(paths))
    callees = (
        each
        for module in modules
        for word in _MAKERS
        for each in (*module.names.get(word, ()), *module.attributes.get(word, ()))
    )
    return [call for call in filter(None, map(called, callees)) if len(call.args) > 1]
