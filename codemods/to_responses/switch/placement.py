"""Where a file's `responses_switch.py` goes, and an import of it that works however the file is loaded."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from to_responses.chat.switched import MODULE_NAME, is_switch_module
from to_responses.python.index.files import folders_above
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.rewrite.helping.placement import Home
from to_responses.rewrite.imports import leading_imports

FILE_NAME = f"{MODULE_NAME}.py"
_LOADS_BY_NAME = (
    "import_module", "__import__", "spec_from_file_location", "SourceFileLoader", "run_path", "load_extension",
    "walk_packages", "iter_modules", "exec",
)  # fmt: skip
_LISTS_A_FOLDER = rb"iter_modules|walk_packages|listdir|scandir|iterdir|glob\(|os\.walk"
_NAMES_ENTRY_POINTS = re.compile(r"(Dockerfile|Procfile|Makefile)[^/]*$|\.(toml|cfg|ini|ya?ml|sh|md|tf)$")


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


def place_for(module: Module, first_use: int) -> Place | None:
    """The best place where the module is, or can be written."""
    place = next((place for place in _places(module, first_use) if _is_usable(module.program.whole, place)), None)
    return place._replace(is_sure=False) if place and _is_loaded_by_path(module) else place


def _is_loaded_by_path(module: Module) -> bool:
    """Tests often load one file so, with stubs in place of its package."""
    program, name = module.program.whole, posixpath.basename(module.path)
    strings = (each for path in _loaders(program) for each in program.facts(path).naming_strings)
    return any(posixpath.basename(each) == name for each in strings)


def _places(module: Module, first_use: int) -> Iterator[Place]:
    program, folder = module.program.whole, posixpath.dirname(module.path)
    if module.document.is_notebook:  # One that is opened on a hosted service has no files beside it.
        yield Place(folder, ("",), False)
        return
    if "# /// script" not in module.text.code:
        shown = _shown_by_imports(module, first_use)
        yield from _in_top_package(module, shown)
        yield from sorted(shown, key=lambda place: place.path.count("/"))
        yield from _beside(module, first_use)
    if posixpath.basename(folder) == "pages" and "streamlit" in module.text.code:
        yield Place(posixpath.dirname(folder), ("",), False)  # Streamlit searches the main script's folder.
    in_package = program.files.is_package(folder) or _is_named_with_its_folder(module)
    yield Place(folder, (".", "") if in_package else ("",), False)
    for depth, above in enumerate(folders_above(module.path)[1:], 2):
        yield Place(above, ("." * depth, "") if program.files.is_package(above) else ("",), False)


def _shown_by_imports(module: Module, first_use: int) -> list[Place]:
    homes = (home for each in leading_imports(module, first_use) for home in reached_by(module, each, MODULE_NAME))
    return [Place(posixpath.dirname(home.path), (_package(home.source),), True) for home in homes]


def reached_by(module: Module, statement: ast.stmt, name: str = MODULE_NAME) -> Iterable[Home]:
    """Where a module called `name` can be imported from, if the import `statement` works."""
    above = folders_above(module.path)
    if isinstance(statement, ast.ImportFrom) and statement.level:
        for folder in above[statement.level - 1 : statement.level]:
            yield Home(posixpath.join(folder, f"{name}.py"), "." * statement.level + name)
        return
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    for dotted in (
        [statement.module or ""] if isinstance(statement, ast.ImportFrom) else [each.name for each in statement.names]
    ):
        top = dotted.partition(".")[0]
        keys = module.program.imports.resolve(module.path, dotted, 0)
        # A folder with no __init__.py may only share its name with an installed package.
        if len(keys) != 1 or not module.program.imports.file_of(keys[0]):
            continue
        root = keys[0][: -len(dotted)].rstrip("/")
        key = posixpath.join(root, top)
        if root not in above:
            continue
        if f"{key}.py" not in module.program.project.sources:
            if key in above or root == above[0]:
                yield Home(f"{key}/{name}.py", f"{top}.{name}")
        elif takes_top_level_module(module.program, root):
            yield Home(posixpath.join(root, f"{name}.py"), name)


@remembered
def takes_top_level_module(program: Program, folder: str) -> bool:
    """Whether a new module there is sure to be shipped, and cannot shadow one of the same name."""
    if program.files.is_package(folder) or program.files.is_installable(folder):
        return False
    outer = set(folders_above(folder)) if folder else set()
    shadows = any(posixpath.dirname(path) in outer and path.endswith(".py") for path in program.project.sources)
    copies_by_name = any(
        re.search(rb"(?mi)^\s*(COPY|ADD) [^\n]*\w\.py\b", program.project.read(path))
        for path in program.project.others
        if posixpath.basename(path).startswith("Dockerfile")
    )
    return not copies_by_name and not (folder and (shadows or program.mentioning("sys.path")))


def _package(source: str) -> str:
    package = source.removesuffix(MODULE_NAME)
    return package.rstrip(".") or package


def _in_top_package(module: Module, shown: list[Place]) -> Iterator[Place]:
    """One module serves a whole package that the project imports by name, or installs."""
    program, above = module.program.whole, folders_above(module.path)
    is_relative = any(place.packages[0].startswith(".") for place in shown)
    if not is_relative and (shown or _runs_on_its_own(module) or "" in _ways_imported(module)):
        return
    for depth, folder in enumerate(above[:-1]):
        name, is_package = posixpath.basename(folder), program.files.is_package(folder)
        is_top = is_package and not program.files.is_package(above[depth + 1])
        if _is_imported_by_name(program, folder) or (is_top and program.files.is_installable(folder)):
            if is_relative or _ways_imported(module) or (is_package and program.files.is_installable(folder)):
                yield Place(folder, ("." * (depth + 1) if is_relative else name,), True)
            return


def _beside(module: Module, first_use: int) -> Iterator[Place]:
    """The file's own folder, if imports show how that is reached."""
    program, folder, ways = module.program.whole, posixpath.dirname(module.path), _ways_imported(module)
    if "." in ways:
        yield Place(folder, (".", "") if "" in ways or _runs_on_its_own(module) else (".",), True)
    elif takes_top_level_module(program, "") and not program.files.is_installable(folder):
        is_main = not folder and not _loaders(program)
        if ways or is_main or any(_imports_a_neighbour(module, each) for each in leading_imports(module, first_use)):
            yield Place(folder, ("",), True)


def _imports_a_neighbour(module: Module, statement: ast.stmt) -> bool:
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    name = getattr(statement, "module", None) or statement.names[0].name
    neighbour = posixpath.join(posixpath.dirname(module.path), name)
    is_file = f"{neighbour}.py" in module.program.project.sources and not getattr(statement, "level", 0)
    return is_file and module.program.imports.resolve(module.path, name, 0) == [neighbour]


@remembered
def _ways_imported(module: Module) -> set[str]:
    """Has "." if the project imports the file as part of a package, and "" if by its bare name."""
    key, ways = module_key(module.path), set()
    for importer in module.program.modules(module.program.graph.importers(module.path)):
        for dotted, level in _imported_names(importer):
            if key in importer.program.imports.resolve(importer.path, dotted, level):
                ways.add("." if level or "." in dotted or module.path.endswith("__init__.py") else "")
    return ways


def _imported_names(module: Module) -> Iterator[tuple[str, int]]:
    for statement in module.imports:
        source, level = getattr(statement, "module", None) or "", getattr(statement, "level", 0)
        yield from [(source, level)] if source else []
        yield from ((f"{source}.{each.name}".lstrip("."), level) for each in statement.names)


@remembered
def _is_imported_by_name(program: Program, folder: str) -> bool:
    name = posixpath.basename(folder)
    importers = [path for path in program.having("names", name) if name in program.facts(path).packages]
    return any(program.imports.resolve(path, name, 0) == [folder] for path in importers)


def _runs_on_its_own(module: Module) -> bool:
    """Whether a file does more than define things, so that it may be run as a script."""
    return any(
        isinstance(each, ast.For | ast.While | ast.With)
        or (isinstance(each, ast.Expr) and not isinstance(each.value, ast.Constant))
        or (isinstance(each, ast.If) and "TYPE_CHECKING" not in ast.unparse(each.test))
        for each in module.tree.body
    )


def _is_named_with_its_folder(module: Module) -> bool:
    """Whether something may load the file as `folder.file`, as `uvicorn api.main:app` or a plugin loader does."""
    program, folder = module.program.whole, posixpath.basename(posixpath.dirname(module.path))
    dotted = f"{folder}.{posixpath.basename(module.path).removesuffix('.py')}"
    loaded = any(folder.encode() in program.contents[path] for path in _loaders(program))
    return bool(folder) and (
        loaded
        or "." in _ways_imported(module)
        or bool(program.mentioning(dotted))
        or dotted.encode() in _launchers(program.whole)
    )


@remembered
def _launchers(program: Program) -> bytes:
    texts = []
    for path in filter(_NAMES_ENTRY_POINTS.search, program.project.others):
        try:
            texts.append(program.project.read(path))
        except OSError:
            continue
    return b"\n".join(texts)


@remembered
def _loaders(program: Program) -> list[str]:
    return sorted({path for word in _LOADS_BY_NAME for path in program.having("names", word)})


def _is_usable(program: Program, place: Place) -> bool:
    project = program.project
    if place.path in project.sources or place.path in project.others:
        return is_switch_module(place.path, project.read(place.path))
    return project.writable(place.path) and project.can_create(place.path) and not _is_listed(program, place.folder)


@remembered
def _is_listed(program: Program, folder: str) -> bool:
    """Whether the program may import every file of a folder, as it does with plugins."""
    return bool(folder) and any(folder in _listed_by(program, path) for path in _loaders(program))


@remembered
def _listed_by(program: Program, path: str) -> set[str]:
    """The folders that a file's listings name, or else the file's own if it refers to that."""
    data = program.contents[path]
    if not re.search(_LISTS_A_FOLDER, data):
        return set()
    words = re.findall(rb"""["'/](\w+)(?=["'/])|["'.](\w+)(?=\.\{|\.?["'])|\b(\w+)\.__(?:path|file)__""", data)
    names = {word.decode() for groups in words for word in groups if word}
    own = posixpath.dirname(path)
    named = {each for each in map(posixpath.dirname, program.contents) if posixpath.basename(each) in names}
    below = {each for each in named if each.startswith(f"{own}/")}
    if re.search(rb"(?<!\.)__path__", data):
        return {own, *below}
    return below or {*named, *([own] if b"__file__" in data else [])}
