"""The text of `responses_switch.py`: the parts under `helpers/switch`, and the helpers that they share."""

import ast
import re
from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from to_responses.python.source.parsing import Unparsable, parse

_PACKAGE = "to_responses.helpers"
_PARTS = ("marking", "transport", "requests", "answers")
_SHARED = "The mappings between the two APIs."
_STORED = "READS_STORED_COMPLETIONS"
_DOCSTRING = '''"""A run-time switch between OpenAI's Chat Completions and Responses APIs.

    responses_switch.switched(client).chat.completions.create(...)

OPENAI_USE_RESPONSES picks the API: unset or 0 is Chat, 1 is Responses, and 25% is that
share of calls. Either way the program sends and gets Chat's own types and errors. What
Responses cannot serve goes to Chat; `counts()` says how often, and why.

Written by to-responses, and yours to change. `to-responses migrate` or
`to-responses switch --remove` takes it away with its last use.
"""'''


class _Definition(NamedTuple):
    """A top-level statement, with the comment above it."""

    file: str
    node: ast.stmt
    text: str


def module_source(reads_stored_completions: bool = False) -> str:
    source = _bundle()
    return source.replace(f"{_STORED} = False", f"{_STORED} = True") if reads_stored_completions else source


def is_unedited(data: bytes) -> bool:
    """Whether a project's copy has just the code that this version writes, however it is laid out."""
    try:
        text = data.decode("utf-8-sig")
        return any(text == each or _code(text) == _code(each) for each in (module_source(False), module_source(True)))
    except (Unparsable, SyntaxError, UnicodeError):
        return False


def _code(source: str) -> list[str]:
    return [ast.dump(each) for each in parse(source).body[1:] if not isinstance(each, ast.Import | ast.ImportFrom)]


@cache
def _bundle() -> str:
    own = {f"{_PACKAGE}.switch.{part}": None for part in _PARTS}
    shared: dict[_Definition, None] = {}
    imported: dict[tuple[str, str], None] = {}

    def add_needs(definition: _Definition) -> None:
        for name in (each.id for each in ast.walk(definition.node) if isinstance(each, ast.Name)):
            source = _imports(definition.file).get(name, definition.file)
            if not source.startswith(_PACKAGE):
                imported[source, name] = None
            for each in _definitions(source) if source.startswith(_PACKAGE) and source not in own else ():
                if _defines(each.node, name) and each not in shared:
                    shared[each] = None
                    add_needs(each)

    for file in own:
        for definition in _definitions(file):
            add_needs(definition)
    in_order = sorted(shared, key=lambda each: (each.file, each.node.lineno))
    # Constants come first, since other constants are made from them.
    constants = [each for each in in_order if not isinstance(each.node, ast.FunctionDef | ast.ClassDef)]
    sections = [_section("What becomes of each Chat Completions keyword.", constants)]
    sections += [_section(ast.get_docstring(_tree(file)) or "", _definitions(file)) for file in own]
    sections.append(_section(_SHARED, [each for each in in_order if each not in constants]))
    return f"{_DOCSTRING}\n\n{_import_block(list(imported))}\n\n" + "\n\n\n".join(sections) + "\n"


def _section(title: str, definitions: list[_Definition]) -> str:
    text, was_block = f"# --- {title}", False
    for each in definitions:
        is_block = isinstance(each.node, ast.FunctionDef | ast.ClassDef)
        text += "\n" * (3 if is_block or was_block else 2) + each.text
        was_block = is_block
    return text


def _import_block(imported: list[tuple[str, str]]) -> str:
    """The SDK is imported for type checkers only, so that the module loads wherever the program did."""
    names: dict[str, list[str]] = defaultdict(list)
    for source, name in imported:
        names[source].append(name)
    sdk = sorted(source for source in names if source.startswith("openai"))
    names["typing"] += ["TYPE_CHECKING"] if sdk else []

    def line(source: str) -> str:
        ordered = sorted(names[source], key=lambda name: (not name.isupper(), not name[0].isupper(), name))
        return f"from {source} import {', '.join(ordered)}"

    lines = ["from __future__ import annotations", "", *(f"import {name}" for name in sorted(names.pop("")))]
    lines += [line(source) for source in sorted(names) if source not in sdk]
    lines += ["", "if TYPE_CHECKING:", *(f"    {line(source)}" for source in sdk)] if sdk else []
    return "\n".join(lines)


@cache
def _text(file: str) -> str:
    package, _, name = file.rpartition(".")
    text = files(package).joinpath(f"{name}.py").read_text(encoding="utf-8")
    return re.sub(r"  # part: .*", "", text)  # The switch needs every part of a helper.


@cache
def _tree(file: str) -> ast.Module:
    return ast.parse(_text(file))


@cache
def _imports(file: str) -> dict[str, str]:
    """The source of each imported name, which is empty for `import name`."""
    statements = [each for each in _tree(file).body if isinstance(each, ast.Import | ast.ImportFrom)]
    return {alias.name: getattr(each, "module", "") for each in statements for alias in each.names}


@cache
def _definitions(file: str) -> list[_Definition]:
    lines, found, end = _text(file).splitlines(), [], 0
    for node in _tree(file).body:
        if not isinstance(node, ast.Import | ast.ImportFrom | ast.Expr):
            found.append(_Definition(file, node, "\n".join(lines[end : node.end_lineno]).lstrip("\n")))
        end = node.end_lineno or end
    return found


def _defines(node: ast.stmt, name: str) -> bool:
    targets = getattr(node, "targets", None) or [getattr(node, "target", node)]
    return any(getattr(each, "id", getattr(each, "name", "")) == name for each in targets)
