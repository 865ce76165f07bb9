"""The operations that add a file's new imports where isort would have them, and take out those that are unused."""

import ast
import sys
from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import groupby, takewhile

from to_responses.python.index.module import Module
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import string
from to_responses.rewrite.imports import Imports, leading_imports, sorted_as
from to_responses.rewrite.operations import Add, Insert, Operation, Remove, Replace, ReplaceItem, Verbatim
from to_responses.rewrite.statements import neighbours, start_of


class Section(IntEnum):
    FUTURE = 0
    STANDARD = 1
    THIRD_PARTY = 2
    PROJECT = 3
    RELATIVE = 4


def section(source: str) -> Section:
    """The section of one of our own imports."""
    top = source.partition(".")[0]
    if top in sys.stdlib_module_names:
        return Section.FUTURE if top == "__future__" else Section.STANDARD
    return Section.RELATIVE if source.startswith(".") else Section.THIRD_PARTY if top == "openai" else Section.PROJECT


def head(
    module: Module, names: Imports, retired: Sequence[ast.AST], definitions: str = "", early: bool = False
) -> Iterator[Operation]:
    """Import what `names` wants, drop the aliases that are leaving, and put `definitions` below the imports.

    With `early`, helpers at the top level need the new imports too.
    """
    sources = []
    for source in names.sources:
        if aliases := [each for each in names.existing(source) if source and each.name != "*"]:
            yield from (_added(aliases, name) for name in names.spelled(source))
        else:
            sources.append(source)

    # New imports of the SDK's types stand where the old ones did, which may be under TYPE_CHECKING or in a function.
    old = list(dict.fromkeys(map(parent, retired)))
    topmost = [each for each in old if parent(each) is module.tree]
    is_too_late = (early or definitions) and not (topmost and module.text.span(topmost[0]).end <= names.before)
    hosts = [] if is_too_late else topmost[:1] or list({parent(each): each for each in old}.values())
    hosted = [source for source in sources if hosts and source.startswith("openai")]
    for statement in old:
        assert isinstance(statement, ast.ImportFrom)
        yield from _without_leaving(statement, names, "\n".join(map(names.line, hosted if statement in hosts else ())))

    sources = sorted((each for each in sources if each not in hosted), key=lambda each: (section(each), _order(each)))
    if leading := leading_imports(module, names.before):
        for own, group in groupby(sources, section):
            yield from _placed(module, leading, own, {source: names.line(source) for source in group})
        if definitions:
            yield below(_before_definitions(module, leading[-1], names.first_use), definitions)
    elif sources or definitions:
        yield at_top(module, block(names, sources), definitions)


def _before_definitions(module: Module, last_import: ast.stmt, first_use: int) -> ast.stmt:
    """The end of a file's opening constants and set-up, if functions follow and no helper is needed there."""
    rest = neighbours(last_import, 1)
    opening = list(takewhile(lambda each: not hasattr(each, "decorator_list"), rest))
    is_in_time = opening and len(opening) < len(rest) and module.text.span(opening[-1]).end <= first_use
    return opening[-1] if is_in_time else last_import


def block(names: Imports, sources: Sequence[str]) -> str:
    """Imports that stand by themselves, with a blank line between sections."""
    groups = ([names.line(source) for source in sources if section(source) is each] for each in Section)
    return "\n\n".join("\n".join(group) for group in groups if group)


def below(statement: ast.stmt, definitions: str) -> Operation:
    gap = "\n\n" if neighbours(statement, 1) else ""
    return Insert(statement, (Verbatim(f"\n\n{definitions}{gap}"),), below=True)


def at_top(module: Module, imports: str, definitions: str = "") -> Operation:
    """Code goes below a file's docstring and opening comments."""
    first, *rest = module.tree.body
    if isinstance(first, ast.Expr) and string(first.value) is not None and rest:
        first = rest[0]
    is_wide = definitions or hasattr(first, "decorator_list")
    return Insert(
        first, (Verbatim("\n\n\n".join(filter(None, [imports, definitions])) + "\n" * (2 if is_wide else 1)),)
    )


def _added(aliases: list[ast.alias], name: str) -> Operation:
    later = next((each for each in aliases if sorted_as(each.name) > sorted_as(name)), None)
    return Add(parent(later or aliases[-1]), (name,), later)


def _without_leaving(statement: ast.ImportFrom, names: Imports, successors: str) -> Iterator[Operation]:
    leaving = [each for each in statement.names if each in names.leaving]
    if len(leaving) == len(statement.names):
        yield Replace(statement, (successors,)) if successors else Remove(statement)
        return
    yield from (ReplaceItem(statement, each, ()) for each in leaving)
    if successors:
        yield Insert(statement, (successors,), below=True)


def _placed(module: Module, leading: list[ast.stmt], own: Section, lines: dict[str, str]) -> Iterator[Operation]:
    """Put imports in order among those of their section, or start that section."""
    sections = {each: _section_of(module, each) for each in leading}
    peers = [each for each in leading if sections[each] is own]
    for source, line in lines.items() if peers else ():
        allowed = _late_enough(peers, source)
        earlier = [each for each in allowed if _key(each) < _key(ast.parse(line).body[0])]
        yield Insert(earlier[-1], (line,), below=True) if earlier else Insert(allowed[0], (line,))
    if not peers:
        gap, new = "\n" if _parts_sections(module, sections) else "", "\n".join(lines.values())
        before = [each for each in leading if sections[each] < own]
        yield Insert(before[-1], (gap + new,), below=True) if before else Insert(leading[0], (new + gap,))


def _late_enough(peers: list[ast.stmt], source: str) -> list[ast.stmt]:
    """A new import must not load a package sooner than the file did, or come before a change of `sys.path`."""
    top = source.partition(".")[0]
    same = [each for each in peers if top and _source(each).partition(".")[0] == top]
    set_up = [each for each in peers if any(map(_changes_path, neighbours(each, -1)))]
    return peers[peers.index((same or set_up or peers)[0]) :]


def _changes_path(statement: ast.stmt) -> bool:
    return any(isinstance(each, ast.Attribute) and ast.unparse(each) == "sys.path" for each in ast.walk(statement))


def _key(statement: ast.stmt) -> tuple[bool, tuple[int, str]]:
    return isinstance(statement, ast.ImportFrom), _order(_source(statement))


def _parts_sections(module: Module, sections: dict[ast.stmt, Section]) -> bool:
    """Whether the file has blank lines between its sections, or has only one."""
    first, *_, last = *sections, *sections
    lines = module.text.code[start_of(first) : start_of(last)]
    return "\n\n" in lines or len(set(sections.values())) == 1


def _source(statement: ast.stmt) -> str:
    if isinstance(statement, ast.ImportFrom):
        return "." * statement.level + (statement.module or "")
    assert isinstance(statement, ast.Import)
    return statement.names[0].name


def _section_of(module: Module, statement: ast.stmt) -> Section:
    source = _source(statement)
    if (found := section(source)) is not Section.PROJECT:
        return found
    is_own = module.program.imports.resolve(module.path, source.partition(".")[0])
    return Section.PROJECT if is_own else Section.THIRD_PARTY


def _order(source: str) -> tuple[int, str]:
    name = source.lstrip(".")
    return len(name) - len(source), name.lower()
