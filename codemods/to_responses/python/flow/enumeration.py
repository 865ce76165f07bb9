"""Code that goes through all the modules of a folder, or all the members of a module, and would meet a new one."""

import ast
import posixpath
import re
from collections.abc import Iterator

from to_responses.project.paths import folders_above
from to_responses.python.flow import ask
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, scope_of
from to_responses.python.index.pages import is_pages_folder
from to_responses.python.index.program import Program
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_argument_of, last_name, string

_PACKAGE_WALKS = ("iter_modules", "walk_packages")
_LISTINGS = ("listdir", "scandir", "iterdir", "glob", "rglob", "iglob", "walk", *_PACKAGE_WALKS)
_RECURSIVE = ("walk_packages", "rglob", "walk")
_LOADERS = (
    "import_module",
    "__import__",
    "spec_from_file_location",
    "load_extension",
    "run_path",
    "exec",
    *_PACKAGE_WALKS,
)
_BY_FRAMEWORK = re.compile(r"(^|/)(migrations|management/commands|alembic/versions|dags)$")


def is_listed(program: Program, folder: str) -> bool:
    """Whether the program, or its framework, may load every module of a folder."""
    listed = _listed(program.whole)
    deep = any(listed.get(each) for each in folders_above(f"{folder}/"))
    return is_pages_folder(program, folder) or bool(_BY_FRAMEWORK.search(folder)) or folder in listed or deep


@remembered
def _listed(program: Program) -> dict[str, bool]:
    """Each folder that is listed by a file that can load modules, and whether its subfolders are too."""
    found: dict[str, bool] = {}
    loaders = {path for word in _LOADERS for path in program.having("names", word)}
    importers = {path for each in loaders for path in program.graph.importers(each)}
    loaders.update(path for path in importers if _picks_modules(program, path))
    for module in program.modules(
        sorted(each for each in loaders if not program.facts(each).names.isdisjoint(_LISTINGS))
    ):
        for word in _LISTINGS:
            for call in module.calls_of(word):
                if _may_list_modules(call):
                    for folder in _folders_meant(module, call, word in _PACKAGE_WALKS):
                        found[folder] = found.get(folder, False) or word in _RECURSIVE
    return found


def _picks_modules(program: Program, path: str) -> bool:
    return not program.facts(path).naming_strings.isdisjoint((".py", "*.py"))


def _may_list_modules(call: ast.Call) -> bool:
    patterns = (string(each) or "" for each in ast.walk(call))
    is_for_others = any(re.search(r"\*[\w.-]*\.(?!py)\w+$", each) for each in patterns)
    return not is_for_others and ask.external_name(call.func) != "ast.walk"


def _spelled_out(call: ast.Call) -> list[ast.AST]:
    """The nodes of a listing, with those of the values that its names are given, if that says all about its folder."""
    found = list(ast.walk(call))
    for name in (each for each in found if isinstance(each, ast.Name)):
        for given in map(parent, variable(name).reaching(name)):
            if isinstance(given, ast.Assign):
                found += [] if given.value in found else ast.walk(given.value)
            elif not isinstance(given, ast.Import | ast.ImportFrom):
                return list(ast.walk(call))
    steps_up = sum(last_name(each) in ("parent", "dirname") or ".." in (string(each) or "") for each in found)
    return found if steps_up < 2 and "parents" not in map(last_name, found) else list(ast.walk(call))


def _folders_meant(module: Module, call: ast.Call, is_walk: bool) -> set[str]:
    """The folders that a listing names, or that the file names, or else the file's own."""
    program, own = module.whole, posixpath.dirname(module.path)
    nodes = _spelled_out(call)
    paths = [each for each in nodes if last_name(each) in ("__path__", "__file__")]
    packages = [ask.near(each.value).only() if isinstance(each, ast.Attribute) else None for each in paths]
    if named := {each.name for each in packages if each and each.kind == "module"}:
        return named
    if any(isinstance(each, ast.Name) and each.id == "__path__" for each in paths):
        return {own}
    for scope in (nodes, ast.walk(module.tree)):
        words = {word for each in scope for word in re.split(r"[./\\]", string(each) or "") if word}
        folders = {key for word in words for key in program.imports.named(word) if program.files.under(key)}
        if near := {each for each in folders if each.startswith(f"{own}/")} or folders:
            return near
        if paths:
            return {own}
    if is_walk:  # It is given a package by its callers.
        return {
            module_key(path)
            for user in program.graph.importers(module.path)
            for path in _packages_handed(program, user)
        } | {own}
    return {own} if "__file__" in module.names else set()


def _packages_handed(program: Program, path: str) -> Iterator[str]:
    """The packages that a file imports as objects, or names in a string."""
    facts = program.facts(path)
    taken = {name.rpartition(".")[2] for each in facts.imports for name, _ in each.names} | facts.strings
    files = program.graph.imported(path) | program.graph.named(path)
    return (each for each in files if each.endswith("__init__.py") and posixpath.basename(module_key(each)) in taken)


def has_listed_members(module: Module) -> bool:
    """Whether code may go through all the globals of a module."""
    program, graph = module.whole, module.whole.graph
    if any(
        _is_iterated(call)
        for word in ("globals", "vars", "dir", "locals")
        for call in module.calls_of(word)
        if not call.args
    ):
        return True
    in_listed_folder = is_listed(program, posixpath.dirname(module.path))
    loaders = [path for path in module.program.having("names", "getmembers") if in_listed_folder]
    if loaders or (
        in_listed_folder
        and any(_names_a_listing(program, each) for each in graph.users(module.path) if graph.loads_by_name(each))
    ):
        return True
    near = dict.fromkeys([module.path, *graph.importers(module.path), *graph.naming(module.path)])
    subjects = (
        each
        for other in program.modules(path for path in near if _names_a_listing(program, path))
        for each in _listed_objects(other)
    )
    return any(
        ask.near(each).may(lambda origin: _may_be(origin.kind, origin.name, module))
        for each in subjects
        if last_name(each) not in ("self", "cls")
    )


def _may_be(kind: str, name: str, module: Module) -> bool:
    return (
        name == module_key(module.path)
        if kind == "module"
        else name.startswith(("sys.modules", "importlib.", "builtins.__import__"))
    )


def _names_a_listing(program: Program, path: str) -> bool:
    return not program.facts(path).names.isdisjoint(("getmembers", "dir", "vars", "__dict__"))


def _listed_objects(module: Module) -> list[ast.expr]:
    """The objects whose members a file lists. One of unknown class counts only if it is given to `getmembers`."""
    others = [call.args[0] for word in ("dir", "vars") for call in module.calls_of(word) if call.args]
    others += [each.value for each in module.attributes.get("__dict__", ())]
    known = [each for each in others if ask.near(each).complete()]
    return [*(call.args[0] for call in module.calls_of("getmembers") if call.args), *known]


def _is_iterated(namespace: ast.Call) -> bool:
    """Whether a dict of globals is used other than to look one name up."""
    above = parent(namespace)
    if last_name(namespace.func) != "globals" and scope_of(namespace).frame.outer:
        return False
    is_lookup = isinstance(above, ast.Subscript | ast.Compare | ast.keyword) or last_name(above) in ("get", "update")
    return not is_lookup and not is_argument_of(namespace, "exec", "eval", "format_map")
