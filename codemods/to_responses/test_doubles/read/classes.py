"""Hand-written clients: the class that has `create`, and what else may rely on it."""

import ast

from to_responses.python.flow import ask, classes, receivers
from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import Def, inside, parent
from to_responses.python.source.shapes import called, is_annotation
from to_responses.test_doubles.find.mocks import METHODS
from to_responses.test_doubles.read import fakes
from to_responses.test_doubles.read.reading import SET_UP, Reading, Unsupported


def constructions(reading: Reading, cls: ast.ClassDef) -> list[ast.Call]:
    """Every call of a class, which may otherwise be named only in annotations."""
    found = []
    for node, path in reading.uses(cls, SET_UP):
        if not path and (call := called(node)):
            found.append(call)
        elif not is_annotation(node):
            raise Unsupported(node, SET_UP)
    return found


def methods(cls: ast.ClassDef) -> list[Def]:
    """The `create` and `parse` of a class that stands for `completions`, which it must keep to itself."""
    found = [each for each in cls.body if isinstance(each, Def) and each.name in METHODS]
    private = all(isinstance(each, ast.Attribute) and each.attr not in METHODS for each in fakes.own_mentions(cls))
    complete = all(fakes.has_member(cls, name) == any(each.name == name for each in found) for name in METHODS)
    if not (found and private and complete and fakes.is_plain(cls)) or len(classes.descendants(cls)) > 1:
        raise Unsupported(cls, SET_UP)
    return found


def check_clients(reading: Reading) -> None:
    """Once a client has lost its `chat`, nothing may ask for it."""
    for chain in reading.chains:
        for origin in ask.origins(chain).in_view:
            if origin.kind in ("instance", "class") and origin.node not in reading.classes:
                raise Unsupported(origin.node, SET_UP)
    for module in dict.fromkeys(map(module_of, reading.classes)):
        for node in module.attributes.get("chat", ()):
            if reading.understood.isdisjoint((node, parent(node))) and not called(node) and not reading.ignores(node):
                raise Unsupported(node, SET_UP)
    # On an object that is not traced, a record such as `calls` could be that of another fake.
    for read in reading.visited if reading.classes else ():
        if isinstance(read, ast.Attribute) and _is_guessed(reading, read) and parent(read) not in reading.understood:
            others = [each for each in module_of(read).classes if each not in reading.classes]
            if any(fakes.has_member(each, read.attr) and not inside(read, each) for each in others):
                raise Unsupported(read, SET_UP)


def _is_guessed(reading: Reading, read: ast.Attribute) -> bool:
    if read in reading.starts:
        return read in reading.hidden_reads
    return ask.near(read.value).may(lambda each: receivers.may_stand_for(each, []))
