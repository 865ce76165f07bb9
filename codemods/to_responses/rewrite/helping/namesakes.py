"""Top-level modules of helpers in several folders. To a process that has two of them on its path, they are one."""

import posixpath
import sys
from collections import defaultdict
from collections.abc import Mapping

from to_responses.chat.own_helpers import MODULE_NAME, helpers
from to_responses.project.paths import folders_above
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.rewrite.helping.copies import copies
from to_responses.rewrite.helping.placement import Home
from to_responses.rewrite.operations import Symbol

_FILE_NAME = f"{MODULE_NAME}.py"
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


class Namesakes:
    """`users` has the files that each module of helpers must serve, whichever of the namesakes they import."""

    def __init__(self, whole: Program, homes: Mapping[Module, Home]) -> None:
        self.users: dict[str, list[Module]] = defaultdict(list)
        self.inherited: dict[str, list[Symbol]] = defaultdict(list)
        """The helpers of an earlier run's modules that a module may hide."""
        for module, home in homes.items():
            self.users[home.path].append(module)
        bare = {module: home.path for module, home in homes.items() if MODULE_NAME in (home.source, home.as_script)}
        earlier = {module: module.path for module in whole.modules(_from_earlier_runs(whole))} if bare else {}
        every = bare | earlier
        self.places = {place for module, path in bare.items() for place in _places(module, path)}
        for module, path in bare.items():
            met = [(other, its) for other, its in every.items() if its != path and _meet(module, path, other, its)]
            for its in filter(whole.project.writable, sorted({its for _, its in met})):
                self.users[its].append(module)
            self.inherited[path] += (symbol for other, _ in met if other in earlier for symbol in _offered(other))


def _meet(one: Module, its_home: str, other: Module, others_home: str) -> bool:
    """Whether one process may load two files, or one of them with the other's helpers on its path."""
    return (
        others_home in _on_the_path(one.program)
        or its_home in _on_the_path(other.program)
        or other.path in one.program.paths
        or one.path in other.program.paths
        or not _test_runs(one, its_home).isdisjoint(_test_runs(other, others_home))
    )


def _places(module: Module, home: str) -> set[str]:
    """Two files that meet have one of these in common, or are in one program."""
    return {home, *_on_the_path(module.program), *_test_runs(module, home)}


@remembered
def _on_the_path(program: Program) -> set[str]:
    """Each folder of a program may be on the path, and so may one with a module that it imports by unseen means."""
    paths = {*program.paths, *(key for path in program.paths for key in _unresolved(program.whole, path))}
    folders = (each for each in set(map(posixpath.dirname, paths)) if not program.files.is_package(each))
    return {posixpath.join(each, _FILE_NAME) for each in folders}


@remembered
def _unresolved(whole: Program, path: str) -> list[str]:
    names = (each for each in whole.facts(path).packages - sys.stdlib_module_names if whole.imports.has(each))
    keys = (key for name in names if not whole.imports.resolve(path, name) for key in whole.imports.named(name))
    return [key for key in keys if f"{key}.py" in whole.files.contents]


@remembered
def _test_runs(module: Module, home: str) -> set[str]:
    """The runs of pytest, each known by its folder, that load a file or have the folder of its helpers on the path."""
    whole, folder = module.whole, posixpath.dirname(home)
    beside = (each for each in whole.files.under(folder) if posixpath.dirname(each) == folder)
    tests = filter(whole.is_test, {*whole.graph.users(module.path), *beside})
    return {next(filter(_configured(whole).__contains__, folders_above(each)), "") + "/" for each in tests}


@remembered
def _configured(whole: Program) -> set[str]:
    return {folder for folder, name in map(posixpath.split, whole.project.others) if name in _PYTEST_SETTINGS}


@remembered
def _from_earlier_runs(whole: Program) -> list[str]:
    named = (path for path in whole.contents if posixpath.basename(path) == _FILE_NAME)
    return [path for path in named if not whole.files.packages_above(path)]


def _offered(module: Module) -> list[Symbol]:
    offered = (each for each in copies(module) if each.name in helpers() and not each.name.startswith("_"))
    return [Symbol(each.name, parts=each.parts) for each in offered]
