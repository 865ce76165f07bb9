"""The helpers that a file already has, and whether each is still as some version wrote it."""

import ast
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache
from itertools import combinations
from typing import NamedTuple

from to_responses.chat.own_helpers import defined_name, helper_name, helpers, mark, released
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def
from to_responses.rewrite.helping.parts import Parts, all_parts, cut, own_parts


class Copy(NamedTuple):
    """`shape` is its code without what a formatter or a linter may change. `parts` is None if it has been edited."""

    name: str
    local: str
    node: ast.stmt
    shape: str
    parts: Parts | None

    @property
    def is_current(self) -> bool:
        return self.name in helpers() and self.parts is not None and self.shape == shape(cut(self.name, self.parts))

    def serves(self, parts: Parts) -> bool:
        """Whether an edited copy can stand in for today's helper: it has its parameters, and the code of the parts."""
        if self.name not in helpers() or self.has_old_faults:
            return False
        wanted, least = shape(cut(self.name, parts)), shape(cut(self.name, frozenset()))
        return _parameters(wanted) <= _parameters(self.shape) and _lines(wanted) - _lines(least) <= _lines(self.shape)

    @property
    def has_old_faults(self) -> bool:
        """Whether it is an edited copy from 0.2.0, with none of the lines that the helper has gained since."""
        if self.parts is not None or self.name not in released() or self.name not in helpers():
            return False
        own, old = _lines(self.shape), _lines(shape(released()[self.name].source))
        new = _lines(shape(cut(self.name, own_parts(self.name))))
        is_marked = mark(self.node) == mark(released()[self.name].node)
        return is_marked and bool(new - old) and own.isdisjoint(new - old) and bool(own & old - new)


@remembered
def copies(module: Module) -> list[Copy]:
    found = {node: name for node in module.tree.body if (name := helper_name(node))}
    if not found:
        return []
    imported = (alias for statement in module.imports for alias in statement.names if alias.asname)
    originals = {alias.asname or "": alias.name for alias in imported}
    originals.update({defined_name(node) or "": name for node, name in found.items()})
    shapes = {node: _shape(ast.unparse(node), originals) for node in found}
    return [
        Copy(name, defined_name(node) or "", node, shapes[node], _parts_of(name, shapes[node]))
        for node, name in found.items()
    ]


def files_with_old_copies(program: Program) -> list[Module]:
    """The selected files that may have a helper from 0.2.0."""
    paths = filter(program.project.selected, program.mentioning("Responses"))
    return list(program.modules(path for path in paths if any(each in program.contents[path] for each in _old_marks())))


@cache
def _old_marks() -> list[bytes]:
    return [mark(each.node).encode() for each in released().values()]


def _parts_of(name: str, written: str) -> Parts | None:
    """The parts that an unedited copy has. One from 0.2.0 served every use, so it counts as having all."""
    if name in released() and written == shape(released()[name].source):
        return all_parts(name) if name in helpers() else frozenset()
    if name not in helpers():
        return None
    words = _words(written)
    likely = sorted(part for part in own_parts(name) if _words_of_part(name, part) <= words)
    choices = (frozenset(each) for size in range(len(likely), -1, -1) for each in combinations(likely, size))
    return next((each for each in choices if shape(cut(name, each)) == written), None)


def _words_of_part(name: str, part: str) -> Counter[str]:
    """What a part adds to a helper, less the words that some other part takes away again."""
    least, alone, whole = (_words(shape(cut(name, frozenset(each)))) for each in ((), [part], own_parts(name)))
    return (alone & whole) - least


@cache
def shape(source: str) -> str:
    return _shape(source, {})


def _shape(source: str, originals: Mapping[str, str]) -> str:
    """A definition with its names as we spell them, and with no docstrings, annotations or imports."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = originals.get(node.id, node.id).lstrip("_")
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, Def | ast.ClassDef):
            node.name = originals.get(node.name, node.name) if node is tree.body[0] else node.name
            node.body = node.body[ast.get_docstring(node) is not None :] or [ast.Pass()]
            vars(node).update(returns=None, type_params=[])
        for block in (getattr(node, field, None) for field in ("body", "orelse", "finalbody")):
            if isinstance(block, list):
                block[:] = [_unannotated(each) for each in block if not isinstance(each, ast.ImportFrom)]
    return re.sub(r"\(Protocol\[.*?\]", "(Protocol", ast.unparse(tree))


def _unannotated(statement: ast.stmt) -> ast.stmt:
    if not isinstance(statement, ast.AnnAssign):
        return statement
    return ast.Assign([statement.target], statement.value or ast.Constant(...), lineno=0)


def _parameters(code: str) -> set[str]:
    return {each.arg for each in ast.walk(ast.parse(code)) if isinstance(each, ast.arg)}


def _words(code: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", code))


def _lines(code: str) -> set[str]:
    return {line.strip() for line in code.split("\n")[1:]}
