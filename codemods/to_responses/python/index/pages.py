"""Streamlit's pages, which run by their paths with only the main script's folder on `sys.path`."""

import posixpath

from to_responses.project.paths import is_under
from to_responses.python.index.closures import closure
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.shapes import string


def is_pages_folder(program: Program, folder: str) -> bool:
    above, name = posixpath.split(folder)
    if name != "pages":
        return False
    near = (each for each in program.files.under(above) if is_under(each, folder) or posixpath.dirname(each) == above)
    return any("streamlit" in program.facts(path).packages for path in near)


def page_roots(module: Module) -> set[str]:
    """The folders of the scripts that may run a file as a page. Its own is among them if it may be no page at all."""
    program, (folder, name) = module.whole, posixpath.split(module.path)
    found: set[str] = set()
    for menu in _menus(program):
        is_named = name in menu.text.code and menu is not module
        may_be_listed = _has_computed_pages(menu) and not _importers(program, module.path)
        homes = {each for each in _main_folders(menu) if is_under(module.path, each)}
        if is_named or (may_be_listed and posixpath.basename(folder) in program.facts(menu.path).strings):
            found |= homes
        elif may_be_listed and homes - {folder}:
            found |= {*homes, folder}
    if not found and is_pages_folder(program, folder):
        is_library = _importers(program, module.path) and "streamlit" not in program.facts(module.path).packages
        return set() if is_library else {posixpath.dirname(folder)}
    return found


@remembered
def _menus(program: Program) -> list[Module]:
    """The files that say which pages an application has."""
    paths = {path for word in ("navigation", "Page") for path in program.having("names", word)}
    return list(program.modules(sorted(each for each in paths if "streamlit" in program.facts(each).packages)))


def _has_computed_pages(menu: Module) -> bool:
    calls = menu.calls_of("Page")
    return not calls or any(not call.args or string(call.args[0]) is None for call in calls)


def _importers(program: Program, path: str) -> list[str]:
    return [each for each in program.graph.importers(path) if not program.is_test(each)]


def _main_folders(menu: Module) -> set[str]:
    program = menu.whole
    users = closure([menu.path], lambda path: _importers(program, path))
    scripts = [path for path in users if not _importers(program, path)]
    return set(map(posixpath.dirname, scripts or users))
