"""The module of the switch: hidden from the analysis, and deleted with its last use."""

import posixpath
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from to_responses.chat.subject import OPENAI
from to_responses.chat.switched import MODULE_NAME, imports_of_switch, is_switch_module
from to_responses.model import FileChange
from to_responses.project.tree import Project
from to_responses.project.walking import SOURCE_SUFFIXES
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.switch import importing, runtime
from to_responses.switch.placement import FILE_NAME


def copies_of_module(project: Project) -> dict[str, bytes]:
    paths = [path for path in (*project.sources, *project.others) if posixpath.basename(path) == FILE_NAME]
    return {path: project.read(path) for path in paths if is_switch_module(path, project.read(path))}


def without_switch_modules(project: Project) -> Project:
    """The module is a library to the analysis, and not the project's code."""
    copies = copies_of_module(project)
    sources = {path: data for path, data in project.sources.items() if path not in copies}
    return replace(project, sources=sources, others=sorted([*project.others, *copies])) if copies else project


def clean_up(
    project: Project, changes: Sequence[FileChange], is_named: Callable[[str], bool] = lambda path: False
) -> tuple[list[FileChange], list[str]]:
    """`changes`, without the imports of the switch that they leave unused, nor its module; and any notices.

    A copy of the module that was unused before stays, unless it `is_named`.
    """
    copies = copies_of_module(project)
    users = [each.path for each in changes if each.path in project.sources and MODULE_NAME.encode() in each.new]
    if not users and not any(map(is_named, copies)):
        return list(changes), []
    from to_responses.planning.files import rewritten  # It loads LibCST.

    found = {change.path: change for change in changes}

    def result() -> Program:
        new = {path: change.new for path, change in found.items() if path.endswith(SOURCE_SUFFIXES)}
        return Program(replace(project, sources={**project.sources, **new, **copies}), OPENAI)

    before, notices = result(), []
    for module in before.modules(users):
        found[module.path] = replace(found[module.path], new=rewritten(module, importing.unused_imports(module)).new)
    after = result()
    freed = _imported_copies(before, users, copies) | set(filter(is_named, copies))
    for path in sorted(freed - _imported_copies(after, after.mentioning(MODULE_NAME), copies)):
        if project.writable(path) and runtime.is_unedited(copies[path]):
            found[path] = FileChange(path, copies[path], b"", deletes=True)
        else:
            notices.append(f"Nothing imports {path} any more. It is edited or excluded, so delete it yourself.")
    return [found[path] for path in sorted(found)], notices


def _imported_copies(program: Program, paths: Iterable[str], copies: Mapping[str, bytes]) -> set[str]:
    """The copies that some files may import. If an import cannot be followed, that is any of them."""
    found: set[str] = set()
    for path in (path for path in paths if path not in copies):
        if not (module := program.module(path)):
            return set(copies)
        for alias in imports_of_switch(module):
            statement = parent(alias)
            names = [getattr(statement, "module", None), alias.name if alias.name.endswith(MODULE_NAME) else None]
            dotted, level = ".".join(filter(None, names)), getattr(statement, "level", 0)
            beside = posixpath.join(posixpath.dirname(path), FILE_NAME)
            if dotted == MODULE_NAME and not level and beside in copies:
                found.add(beside)
            else:
                found |= {f"{key}.py" for key in program.imports.resolve(path, dotted, level)} or set(copies)
    return found & set(copies)
