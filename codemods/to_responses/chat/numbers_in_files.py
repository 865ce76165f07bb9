"""The numbers that the project's settings files and commands give to a value that the code reads by name."""

import ast
import re
from collections.abc import Iterator

from to_responses.chat import data_files
from to_responses.python.flow import ask
from to_responses.python.index.launchers import launchers
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, passed_to

_SETTING = re.compile(r"""\b([\w-]++)["']?\s*[:=]\s*(\d{1,9})\b""")
_FLAG = re.compile(r"""--([\w-]+)["', =]+(\d{1,9})\b""")


def given_to(value: ast.AST, source: ast.AST, usual_key: str) -> Iterator[tuple[int, str]]:
    """Each number, with its file. `source` is where the way back from `value` leaves view."""
    module = module_of(source)
    name = last_name(source) if isinstance(source, ast.Attribute) else usual_key
    for path in data_files.named_in(module):
        for key, numbers in _settings_in(module.whole, path).items():
            if key == name or any(_is_read_into(value, key, each) for each in {module, module_of(value)}):
                yield from ((each, path) for each in sorted(numbers))
    if isinstance(source, ast.Attribute | ast.arg):
        flag = source.arg if isinstance(source, ast.arg) else name
        commands = _flags(module.whole).get(flag, ())
        yield from ((number, path) for number, path in commands if module.program.is_above(path))


def _is_read_into(value: ast.AST, key: str, module: Module) -> bool:
    texts = (each for each in module.strings if each.value == key)
    reads = (passed_to(each) or parent(each) for each in texts)
    return any(value in ask.uses(each).aliases for each in reads if isinstance(each, ast.Call | ast.Subscript))


@remembered
def _settings_in(whole: Program, path: str) -> dict[str, set[int]]:
    found: dict[str, set[int]] = {}
    for key, number in set(_SETTING.findall(whole.project.read(path).decode(errors="replace"))):
        found.setdefault(key, set()).add(int(number))
    return dict(sorted(found.items()))


@remembered
def _flags(whole: Program) -> dict[str, list[tuple[int, str]]]:
    found: dict[str, list[tuple[int, str]]] = {}
    for path, text in launchers(whole).items():
        for flag, number in _FLAG.findall(text):
            found.setdefault(flag.replace("-", "_"), []).append((int(number), path))
    return found
