"""Where helpers go: in one module for all the files that can import it, or else in the file itself."""

import ast
import posixpath
from collections import Counter
from collections.abc import Callable, Container, Iterator, Mapping
from keyword import iskeyword
from typing import NamedTuple

from to_responses.chat.own_helpers import MODULE_NAME, helpers
from to_responses.model import ToResponsesError
from to_responses.project.paths import folders_above, is_under
from to_responses.python.flow.enumeration import has_listed_members, is_listed
from to_responses.python.index import loading, shipping
from to_responses.python.index.module import Module
from to_responses.python.index.pages import page_roots
from to_responses.python.index.program import Program
from to_responses.rewrite.helping.copies import copies
from to_responses.rewrite.helping.definitions import parts_for
from to_responses.rewrite.helping.parts import cut, with_needs
from to_responses.rewrite.imports import leading_imports
from to_responses.rewrite.operations import Symbol

INLINE_LINES = 15
"""Helpers that are shorter than this, and that only one file needs, stand in that file."""


class Home(NamedTuple):
    """A shared module's path, and what a file writes after `from` to import it.

    A file that is both imported and run as a script needs two imports; `as_script` is then the second.
    """

    path: str
    source: str
    as_script: str = ""


class Need(NamedTuple):
    """The helpers that a file calls, first at the offset `before`."""

    symbols: list[Symbol]
    before: int


def options_for(needs: Mapping[Module, Need]) -> dict[Module, dict[str, Home]]:
    """The modules that each file could import its helpers from, by their paths."""
    return {
        module: {home.path: home for home in reversed(_homes(module, need.before))}
        for module, need in needs.items()
        if not _is_for_tests(need)
    }


def assign(needs: Mapping[Module, Need], offered: Mapping[Module, Mapping[str, Home]]) -> dict[Module, Home]:
    """The fewest modules that serve the files. A file that is left out gets its helpers inline."""
    options = dict(offered)
    chosen: dict[Module, Home] = {}
    while path := most_useful(options, chosen, lambda each: each in next(iter(options)).whole.project.sources):
        project = next(iter(options)).whole.project
        users = [module for module, homes in options.items() if module not in chosen and path in homes]
        first = users[0]
        is_needless = len(users) == 1 and path not in project.sources and not project.settings.helpers_module
        if is_needless and _length(needs[first].symbols) < INLINE_LINES and not has_listed_members(first):
            del options[first]
        else:
            chosen.update({module: options[module][path] for module in users})
    return chosen


def _is_for_tests(need: Need) -> bool:
    """A short fake stays in its test, out of the application's module."""
    return (
        all(helpers()[each.name].file == "doubles.py" for each in need.symbols)
        and _length(need.symbols) <= INLINE_LINES
    )


def most_useful(
    options: Mapping[Module, Mapping[str, Home]], served: Container[Module], exists: Callable[[str], bool]
) -> str | None:
    """The module to choose next for the files that are not yet `served`."""
    counts = Counter(path for module, homes in options.items() if module not in served for path in homes)
    return min(counts, key=lambda each: (not exists(each), -counts[each], _rank(each, options), each), default=None)


def _rank(path: str, options: Mapping[Module, Mapping[str, Home]]) -> tuple[int, bool, int]:
    """A package that the files are in comes before one that they only import.

    Then comes the highest folder that they cannot run without, and failing that the nearest.
    """
    folder = posixpath.dirname(path)
    users = [module for module, homes in options.items() if path in homes]
    outsiders = sum(not is_under(module.path, folder) for module in users)
    is_loose = "." not in options[users[0]][path].source and any(
        posixpath.dirname(each.path) != folder for each in users
    )
    is_sure = all(shipping.surely_ships_with(each, folder) for each in users)
    return 2 * is_loose + bool(outsiders), not is_sure, path.count("/") * (1 if is_sure else -1)


def _length(symbols: list[Symbol]) -> int:
    parts = parts_for(symbols)
    return sum(cut(name, parts).count("\n") + 1 for name in with_needs((each.name for each in symbols), parts))


def _homes(module: Module, before: int) -> list[Home]:
    program = module.whole
    if chosen := program.project.settings.helpers_module:
        path = _chosen_path(program, chosen)
        return [] if path == module.path else [Home(path, chosen)]
    if module.document.is_notebook or copies(module):
        return []
    return importable(module, before, lambda home: _is_usable(module, home))


def importable(module: Module, before: int, is_usable: Callable[[Home], bool]) -> list[Home]:
    """The modules that a file can import however it is loaded, each with its best spelling first."""
    program = module.whole
    shown = [each for each in _shown_by_imports(module, before) if _is_shipped(module, each)]
    if shipping.ships_alone(module):
        own = posixpath.dirname(module.path)
        return [each for each in shown if posixpath.dirname(each.path) != own and is_usable(each)]
    reached = [each for each in _shown_by_roots(module) if _is_shipped(module, each)]
    found = [each for each in (*shown, *reached) if is_usable(each)]
    if program.files.packages_above(module.path):  # A package does not lean on a module that lies outside it.
        dotted = [each for each in found if "." in each.source]
        found = dotted if any(is_under(module.path, posixpath.dirname(each.path)) for each in dotted) else found
    is_unknown = not shown and not program.graph.importers(module.path)
    prefers_relative = is_unknown or any(each.level for each in program.facts(module.path).imports)
    found.sort(key=lambda home: home.source.startswith(".") != prefers_relative)
    beside = _home(posixpath.dirname(module.path), ".")._replace(as_script=MODULE_NAME)
    if found or not is_usable(beside) or page_roots(module) or loading.has_false_package(module):
        return found
    return [beside]


def _is_shipped(module: Module, home: Home) -> bool:
    return shipping.ships_with(module, posixpath.dirname(home.path))


def _chosen_path(program: Program, dotted: str) -> str:
    """The file of the `helpers-module` setting."""
    package, _, name = dotted.rpartition(".")
    tail = package.replace(".", "/")
    named = (key for key in program.imports.named(posixpath.basename(tail)) if f"/{key}".endswith(f"/{tail}"))
    folders = sorted(filter(program.files.under, named), key=lambda key: key.count("/")) if package else [""]
    if not folders:
        raise ToResponsesError(f"helpers-module: the project has no package {package}")
    key = posixpath.join(folders[0], name)
    path = program.imports.file_of(key) or f"{key}.py"
    project = program.project
    if not project.writable(path) or not (
        program.module(path) if path in project.sources else project.can_create(path)
    ):
        raise ToResponsesError(f"helpers-module: {path} is excluded, ignored or not valid Python")
    return path


def _home(folder: str, package: str) -> Home:
    separator = "." if package.strip(".") else ""
    return Home(posixpath.join(folder, f"{MODULE_NAME}.py"), f"{package}{separator}{MODULE_NAME}")


def _below(root: str, folder: str) -> Iterator[Home]:
    """The folders from `root` down to `folder`, as they are imported with `root` on the path."""
    steps = folder.removeprefix(root).strip("/").split("/") if folder != root else []
    for depth in range(len(steps) + 1):
        if depth and (not steps[depth - 1].isidentifier() or iskeyword(steps[depth - 1])):
            return
        yield _home("/".join(filter(None, [root, *steps[:depth]])), ".".join(steps[:depth]))


def _shown_by_imports(module: Module, before: int) -> Iterator[Home]:
    """What must be in reach if the file's own imports work."""
    program, above = module.whole, folders_above(module.path)
    leading = leading_imports(module, before)
    level = max((each.level for each in leading if isinstance(each, ast.ImportFrom)), default=0)
    yield from (_home(folder, "." * depth) for depth, folder in enumerate(above[:level], 1))
    for root, name in loading.proved_roots(module, leading):
        at_root, *packages = _below(root, above[0])
        top = posixpath.join(root, name)
        if top in above:
            yield from packages
        elif neighbour := program.module(f"{top}.py"):
            yield from [] if shipping.ships_alone(neighbour) else [at_root]
        elif root == above[0]:
            yield from [at_root] if program.files.is_installable(root) else [at_root, _home(top, name)]


def _shown_by_roots(module: Module) -> Iterator[Home]:
    """What is in reach from every root that the file may be loaded through."""
    program, above = module.whole, [*folders_above(module.path), loading.OUTSIDE]
    if roots := page_roots(module):
        yield from [_home(roots.pop(), "")] if len(roots) == 1 else []
        return
    roots = loading.roots(module, is_listed(program, above[0]))
    if not roots <= set(above):
        return
    usual = program.files.import_root(module.path)
    if program.files.is_package(above[0]) and all(above.index(each) > above.index(usual) for each in roots):
        roots = {*roots, usual} if usual else roots  # Code may import `src.api`, where a server is started in `src`.
    if len(roots) == 1 and loading.OUTSIDE not in roots:
        (root,) = roots
        at_root, *packages = _below(root, above[0])
        yield from packages
        if root == above[0] or _is_started_from(module, root):
            yield at_root
    inside = above[: min(map(above.index, roots))]
    yield from (_home(folder, "." * depth) for depth, folder in enumerate(inside, 1))


def _is_started_from(module: Module, root: str) -> bool:
    """Whether the scripts in a folder use a file, and a new module beside them is shipped as they are."""
    program = module.whole
    scripts = [path for path in program.graph.users(module.path) if posixpath.dirname(path) == root]
    scripts = [path for path in scripts if not program.is_test(path)]
    return (
        bool(scripts)
        and not program.files.is_installable(root)
        and not any(map(shipping.ships_alone, program.modules(scripts)))
    )


def _is_usable(user: Module, home: Home) -> bool:
    program, project = user.whole, user.whole.project
    if home.path == user.path or not project.writable(home.path):
        return False
    if home.path in project.sources:
        module = program.module(home.path)
        return bool(module and copies(module))
    return project.can_create(home.path) and not is_listed(program, posixpath.dirname(home.path))
