"""Tests that replace a member without giving its name to `patch` as one plain string."""

import ast
import re
from collections.abc import Callable, Iterator

from to_responses.python.flow.answers import Gap
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, passed_to, string

_NAME_POSITIONS = {"patch": 0, "object": 1, "spy": 1, "setattr": -2}


def gaps(home: Module, name: str, may_own: Callable[[ast.expr], bool]) -> Iterator[Gap]:
    """A target that is worked out may be any name that its file spells, as in `patch(f"{MODULE}.name")`."""
    program = home.program
    for tests in program.modules(_spelling(program, name)):
        for text in (each for each in tests.strings if _ends_in(each, name)):
            is_dotted = "." in str(text.value)
            names_home = is_dotted and home.path in program.graph.named_by(tests.path, str(text.value))
            subjects = (each for each in _computed_patches(tests) if is_dotted or each)
            if names_home or any(each is None or may_own(each) for each in subjects):
                yield Gap("patched", text, name)
        for call in tests.calls_of("multiple"):
            if call.args and any(each.arg == name for each in call.keywords):
                is_named = isinstance(call.args[0], ast.Constant | ast.JoinedStr)
                yield from [Gap("patched", call, name)] if is_named or may_own(call.args[0]) else []


@remembered
def _spelling(program: Program, name: str) -> list[str]:
    """The tests in which a name ends a string, or may be a keyword of `patch.multiple`."""
    signs = (f'{name}"'.encode(), f"{name}'".encode(), b"multiple(")
    paths = (path for path in program.with_word(name) if any(map(program.files.contents[path].__contains__, signs)))
    return [path for path in paths if program.is_test(path) and _may_patch_so(program, path, name)]


def _may_patch_so(program: Program, path: str, name: str) -> bool:
    facts = program.facts(path)
    if facts.has("attributes", "multiple") and facts.has("keywords", name):
        return True
    is_dotted = any(each.endswith(f".{name}") for each in facts.naming_strings)
    seconds = (each.partition(",")[2] for word in ("object", "spy", "setattr") for each in facts.first_arguments(word))
    return is_dotted or (name in facts.naming_strings and any(each != '""' for each in seconds))


def _ends_in(text: ast.Constant, name: str) -> bool:
    """Whether a string ends in a name, and is neither a patch's plain target nor a member of the library."""
    value, call = str(text.value), passed_to(text)
    if not re.fullmatch(rf"([\w.{{}}%]*\.)?{re.escape(name)}", value):
        return False
    is_key = isinstance(above := parent(text), ast.Subscript) or text in getattr(above, "keys", ())
    is_plain = call is not None and last_name(call.func) in _NAME_POSITIONS
    return not (is_key or is_plain or module_of(text).whole.subject.names_own_member(value))


@remembered
def _computed_patches(tests: Module) -> list[ast.expr | None]:
    """The object of each patch whose target is not a plain string, or None where the target names that too."""
    found: list[ast.expr | None] = []
    for word, position in _NAME_POSITIONS.items():
        for call in tests.calls_of(word):
            if len(call.args) > max(position, -position - 1) and string(call.args[position]) is None:
                found.append(None if call.args[position] is call.args[0] else call.args[0])
    return found
