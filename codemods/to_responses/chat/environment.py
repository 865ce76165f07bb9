"""The values that the project gives an environment variable, in its code and in its other files."""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from to_responses.chat.texts import UNSEEN, text_of
from to_responses.model import Position, Problem, ToResponsesError
from to_responses.project import env_files
from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, place
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import keyword, passed_to

_SETTERS = ("os.environ.setdefault", "os.putenv", "os.environ.__setitem__")


class Value(NamedTuple):
    """`text` is as in `text_of`. `node` is the code that gives it, if any. A `private` text may not be repeated."""

    text: str
    place: str
    node: ast.AST | None = None
    private: bool = False


@remembered
def values(module: Module, variable: str) -> list[Value]:
    """What a variable may be while a module runs.

    An assignment counts if it can run with the module. A fallback tells of the environment itself, which the scripts
    of one folder share.
    """
    program = module.program
    found: list[Value] = []
    for other in program.modules(_naming(program, variable)):
        if other is module or not other.is_test:
            found += [*_assigned(other, variable), *_fallbacks(other, variable)]
    for other in program.modules(_naming(_folder(program.whole, posixpath.dirname(module.path)), variable)):
        found += [] if other.is_test else _fallbacks(other, variable)
    for path in filter(program.is_above, _env_files(program.whole)):
        found += _in_file(program.whole, path, variable)
    return list(dict.fromkeys(found))


def _naming(program: Program, variable: str) -> list[str]:
    return program.naming(variable) if program.mentioning(variable) else []


@remembered
def _folder(whole: Program, folder: str) -> Program:
    return whole.part(frozenset(path for path in whole.files.under(folder) if posixpath.dirname(path) == folder))


@remembered
def _mentions(module: Module, variable: str) -> list[ast.AST]:
    """The expressions that are the variable's name."""
    written = [each for each in module.strings if each.value == variable]
    passed_on = (node for each in written for node in ask.uses(each).aliases)
    return list(dict.fromkeys([*written, *passed_on]))


@remembered
def _assigned(module: Module, variable: str) -> list[Value]:
    """Any dict or keyword with that name counts, since it may be merged into the environment."""
    targets = [each for name in _mentions(module, variable) for each in _stored_under(name)]
    if variable in module.whole.facts(module.path).keywords:
        calls = (each for each in ast.walk(module.tree) if isinstance(each, ast.Call))
        targets += filter(None, (keyword(call, variable) for call in calls))
    found = [Value(text, place(each), each) for each in targets for text in _texts(each, variable)]
    source = module.whole.files.contents[module.path].decode(errors="replace")
    for text in re.findall(rf"(?m)^[ \t]*%(?:set_)?env +{variable}[= ] *(\S+)", source):
        found.append(Value(text.replace("$", UNSEEN), module.path))
    return found


def _stored_under(name: ast.AST) -> Iterator[ast.AST]:
    match above := parent(name):
        case ast.Subscript(ctx=ast.Store()) if above.slice is name:
            yield above
        case ast.Dict() if name in above.keys:
            yield above.values[above.keys.index(name)]
        case ast.Call(args=[first, value]) if first is name and _is_setter(above):
            yield value


def _is_setter(call: ast.Call) -> bool:
    return ask.external_name(call.func) in _SETTERS or getattr(call.func, "attr", "") in ("setenv", "setdefault")


def _texts(value: ast.AST, variable: str) -> list[str]:
    found = ask.origins(value)
    texts = [text_of(each) for each in found.in_view if not each.is_none] + [UNSEEN] * bool(found.gaps)
    return [each for each in texts if each not in ("", f"{{{variable}}}")]


@remembered
def _fallbacks(module: Module, variable: str) -> list[Value]:
    """The visible texts in `os.getenv(variable, fallback)` and `os.getenv(variable) or fallback`."""
    found = []
    for read in filter(None, map(passed_to, _mentions(module, variable))):
        if ask.near(read).example(lambda each: each.kind == "env"):
            whole = parent(read) if isinstance(parent(read), ast.BoolOp) else read
            found += [Value(text, place(read), read) for text in _texts(whole, variable) if text[0] != "{"]
    return found


@remembered
def _env_files(whole: Program) -> list[str]:
    return list(filter(env_files.sets_variables, whole.project.others))


@remembered
def _in_file(whole: Program, path: str, variable: str) -> list[Value]:
    try:
        texts = env_files.values(whole.project, path, variable)
    except ToResponsesError as error:
        whole.problems[path] = Problem(Position(path), str(error))
        texts = [UNSEEN]
    return [Value(text, path, private=env_files.is_private(whole.project, path)) for text in texts]
