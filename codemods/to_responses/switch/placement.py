"""Where `responses_switch.py` goes: where helpers would, and for a file that would get them inline, beside it."""

import posixpath
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from to_responses.chat.switched import MODULE_NAME, is_switch_module
from to_responses.project.paths import folders_above
from to_responses.python.flow.enumeration import is_listed
from to_responses.python.index import loading, shipping
from to_responses.python.index.module import Module
from to_responses.python.index.pages import page_roots
from to_responses.python.index.program import Program
from to_responses.rewrite.helping.placement import Home, importable, most_useful

FILE_NAME = f"{MODULE_NAME}.py"


class Place(NamedTuple):
    """`packages` are what the file may have to import the module from, where "" is `import responses_switch`.

    With two, the first is for when the file is loaded as part of a package. Unless the place `is_sure`, the file
    may also run where the module is out of reach.
    """

    folder: str
    packages: tuple[str, ...]
    is_sure: bool

    @property
    def path(self) -> str:
        return posixpath.join(self.folder, FILE_NAME)


def places_for(first_uses: Mapping[Module, int]) -> dict[Module, Place]:
    """The fewest copies that serve the files, each of which first needs one at the given offset."""
    options = {module: _homes(module, before) for module, before in first_uses.items()}
    program = next(iter(options)).whole
    chosen: dict[Module, Place] = {}
    while path := most_useful(options, chosen, lambda each: _exists(program, posixpath.dirname(each))):
        users = [module for module, homes in options.items() if module not in chosen and path in homes]
        chosen.update({module: _place(module, options[module][path]) for module in users})
    for module in (each for each in options if each not in chosen):
        if place := next((each for each in _guesses(module) if _is_usable(program, each.folder)), None):
            chosen[module] = place
    return chosen


def _homes(module: Module, before: int) -> dict[str, Home]:
    if module.document.is_notebook:
        return {}
    homes = importable(module, before, lambda home: _is_usable(module.whole, posixpath.dirname(home.path)))
    return {home.path: home for home in reversed(homes)}


def _place(module: Module, home: Home) -> Place:
    folder, graph = posixpath.dirname(home.path), module.whole.graph
    package, dot, _ = home.source.rpartition(".")
    package += dot * (not package.strip("."))
    # With no import to or from it, nothing shows that a script is not started with `python -m folder.script`.
    is_alone = not (graph.importers(module.path) or graph.imported(module.path) or loading.has_false_package(module))
    may_be_either = is_alone and folder == posixpath.dirname(module.path) and posixpath.basename(folder).isidentifier()
    packages = (".", "") if home.as_script or may_be_either else (package,)
    return Place(folder, packages, not shipping.ships_alone(module))


def _guesses(module: Module) -> Iterator[Place]:
    """The file's own folder, or failing that one above it."""
    is_run_by_path = module.document.is_notebook or page_roots(module) or loading.has_false_package(module)
    for depth, folder in enumerate(folders_above(module.path), 1):
        in_package = bool(folder) and not is_run_by_path
        yield Place(folder, ("." * depth, "") if in_package else ("",), False)


def _exists(program: Program, folder: str) -> bool:
    return (program.project.root / folder / FILE_NAME).exists()


def _is_usable(program: Program, folder: str) -> bool:
    project, path = program.project, posixpath.join(folder, FILE_NAME)
    if path in project.sources or path in project.others:
        return is_switch_module(path, project.read(path))
    return project.writable(path) and project.can_create(path) and not is_listed(program, folder)
