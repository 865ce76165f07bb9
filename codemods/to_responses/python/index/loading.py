"""How a file comes to be run: from which folders on `sys.path`.

An import of a file shows one way to load it, and not that there is no other. So a file that nothing in its own
deployment loads is an entry point, and may be started from any folder that its own imports allow.
"""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator

from to_responses.project.paths import folders_above, is_under
from to_responses.python.index.closures import closure
from to_responses.python.index.import_statements import imports_in
from to_responses.python.index.imports import module_key
from to_responses.python.index.launchers import built_folder, is_prose, launchers
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def

OUTSIDE = ".."
"""The root of a project that is itself a package."""
_RUN_A_PATH = {"streamlit", "chainlit"}
_APPLICATIONS = {"FastAPI", "Flask", "Quart", "Sanic", "Starlette", "Litestar", "FunctionApp", "Chalice", "Celery"}


def imports_of(program: Program, path: str) -> Iterator[tuple[str, str | None]]:
    """The key of each of the project's modules that a file imports, with its root; None if the import is relative."""
    for each in program.facts(path).imports:
        for dotted in each.modules:
            for key in program.imports.resolve(path, dotted, each.level):
                yield key, None if each.level else key[: -len(dotted)].rstrip("/")


def proved_roots(module: Module, statements: Iterable[ast.stmt]) -> Iterator[tuple[str, str]]:
    """Each folder above a file that these imports need on the path, with the first name that they take from it."""
    imports, above = module.whole.imports, folders_above(module.path)
    for statement in statements:
        if isinstance(statement, ast.Import):
            wanted = [(each.name, list[str]()) for each in statement.names]
        elif isinstance(statement, ast.ImportFrom) and not statement.level:
            wanted = [(statement.module or "", [each.name for each in statement.names if each.name != "*"])]
        else:
            continue
        for dotted, names in wanted:
            keys = imports.resolve(module.path, dotted, 0)
            if len(keys) == 1 and _is_meant(module.whole, keys[0], dotted, names):
                root = keys[0][: -len(dotted)].rstrip("/")
                yield from [(root, dotted.partition(".")[0])] if root in above else []


def _is_meant(program: Program, key: str, dotted: str, names: list[str]) -> bool:
    """A `celery.py`, or a folder with no `__init__.py`, may only share its name with an installed package."""
    if any(program.imports.file_of(f"{key}/{name}") for name in names):
        return True
    if not (path := program.imports.file_of(key)):
        return False
    if "." in dotted:
        return True
    facts = program.facts(path)
    wraps_it = path == f"{key}.py" and dotted in facts.packages
    return not wraps_it and (facts.names.issuperset(names) or "*" in facts.taken_words)


def roots(module: Module, is_listed: bool = False) -> set[str]:
    """Each folder that may be the one on `sys.path` through which a file is found.

    A file that `is_listed` is loaded along with the other modules of its package.
    """
    program, above = module.whole, folders_above(module.path)
    package = posixpath.join(above[0], "__init__.py")
    loaded = [module.path, *([package] if is_listed and package in program.contents else [])]
    found = set(_seen_roots(program, module.path))
    if len(loaded) == 1:
        found |= _unseen_roots(module)
    for other in program.modules(sorted(closure(loaded, lambda path: _relative_importers(program, path)))):
        if other.path != module.path:
            found |= (_seen_roots(program, other.path) | _unseen_roots(other)) & {*above[1:], OUTSIDE}
    if _runs_as_script(module):
        found.add(above[0])
    return found or set(_possible_roots(module))


@remembered
def _ways_imported(program: Program, path: str) -> list[tuple[str, str | None]]:
    """The files that import a file, or a module of its package if it is an `__init__.py`, and from which root."""
    key, is_package = module_key(path), path.endswith("__init__.py")
    return [
        (importer, root)
        for importer in program.graph.importers(path)
        for other, root in imports_of(program, importer)
        if other == key or (is_package and other.startswith(f"{key}/") and (root is None or len(root) < len(key)))
    ]


def _relative_importers(program: Program, path: str) -> list[str]:
    return [importer for importer, root in _ways_imported(program, path) if root is None]


@remembered
def _seen_roots(program: Program, path: str) -> set[str]:
    """The roots that absolute imports show, and names such as the one in `uvicorn api.main:app`."""
    imported = {root for _, root in _ways_imported(program, path) if root is not None}
    return imported | {root for _, root in _ways_named(program, path)}


@remembered
def _ways_named(program: Program, path: str) -> list[tuple[str, str]]:
    """The files that have a module's dotted name, and from which root."""
    key, names = module_key(path), program.facts(path).names
    stem = posixpath.basename(key)
    texts = {each: program.contents[each].decode(errors="replace") for each in program.graph.naming(path)}
    texts |= {each: text for each, text in launchers(program).items() if stem in text}
    usage = re.findall(rb"-m +[\w.]+", program.contents[path])  # The file's own, as in its docstring.
    texts[path] = b" ".join(usage).decode()
    found = []
    for other, text in texts.items():
        # A single word is a module only before one of its names, as in `main:app` or a handler's `app.handle`.
        separator = ":" if is_prose(other) or other in program.contents else "[:.]"
        if not names.isdisjoint(re.findall(rf"(?<![\w./-]){re.escape(stem)}{separator}(?!py\b)(\w+)", text)):
            found.append((other, posixpath.dirname(key)))
        for root in folders_above(key)[1:]:
            below = re.escape(key.removeprefix(root).strip("/"))
            # A serverless handler is named as `folder/file.function`.
            if re.search(rf"(?<![\w./])(?:{below.replace('/', '[.]')}\b|{below}\.(?!py)\w)", text):
                found.append((other, root))
    return found


def _is_entry(program: Program, path: str) -> bool:
    """Tests, prose, and the code around a folder that is deployed by itself, do not show how that is started."""
    home = built_folder(program, path)
    # A server loads an application by name, whatever else imports it.
    is_application = not program.facts(path).names.isdisjoint(_APPLICATIONS)
    loaders = [] if is_application else [each for each, _ in _ways_imported(program, path)]
    loaders = [each for each in loaders if not _imports_for_types(program, each, path)]
    if path.endswith("__init__.py"):  # Its own modules reach it by whatever name they were loaded under.
        loaders = [each for each in loaders if not is_under(each, posixpath.dirname(path))]
    stem = re.escape(posixpath.basename(module_key(path)))
    starts = re.compile(rf"""\b{stem}:\w|-m["', ]+(\w+\.)+{stem}\b""")
    for other in {each for each, _ in _ways_named(program, path)} - {path}:
        if other in program.contents or (not is_prose(other) and starts.search(launchers(program)[other])):
            loaders.append(other)
    return not any(
        is_under(each, home) and not (each in program.contents and program.is_test(each)) for each in loaders
    )


def _imports_for_types(program: Program, importer: str, path: str) -> bool:
    """Whether a file imports another under `if TYPE_CHECKING:`, which loads nothing."""
    module = program.module(importer) if "TYPE_CHECKING" in program.facts(importer).names else None
    tests = (each for each in (module.tree.body if module else ()) if isinstance(each, ast.If))
    blocks = (ast.unparse(each) for each in tests if ast.unparse(each.test).endswith("TYPE_CHECKING"))
    return any(
        module_key(path) in program.imports.resolve(importer, dotted, each.level)
        for block in blocks
        for each in imports_in(block)
        for dotted in each.modules
    )


def _unseen_roots(module: Module) -> set[str]:
    """The roots from which something out of view may load a file."""
    program, files, above = module.whole, module.whole.files, folders_above(module.path)
    if module.is_test:
        return set() if _ways_imported(program, module.path) else {files.import_root(module.path)}
    if not _is_entry(program, module.path):
        return set()
    possible, packages = _possible_roots(module), files.packages_above(module.path)
    proved = {root for root, top in proved_roots(module, module.tree.body) if posixpath.join(root, top) in above}
    if proved and above[0] not in possible:
        return proved
    if _is_served(module):
        return set(possible)
    if packages and files.is_installable(packages[-1]) and built_folder(program, module.path) not in packages:
        return {files.import_root(module.path)}
    return {above[0]} if not packages and _is_only_a_script(module) else set(possible)


def _possible_roots(module: Module) -> list[str]:
    """The folders above the packages that a file's relative imports need, as far up as those can be named."""
    levels = [each.level for each in module.tree.body if isinstance(each, ast.ImportFrom)]
    depth = max([int(module.path.endswith("__init__.py")), *levels])
    found = []
    for folder in folders_above(module.path)[depth:]:
        found.append(folder)
        if not posixpath.basename(folder).isidentifier():
            break
    return found if found and not ("" in found and module.whole.files.is_package("")) else [*found, OUTSIDE]


def _is_served(module: Module) -> bool:
    """Whether a file registers functions with an object of its own, as in `@app.get`, for a server to import."""
    nodes = list(ast.walk(module.tree))
    own = {each.id for each in nodes if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)}
    decorators = (decorator for each in nodes for decorator in getattr(each, "decorator_list", ()))
    return any(ast.unparse(each).partition(".")[0] in own for each in decorators)


def _is_only_a_script(module: Module) -> bool:
    """A function that the file never calls may be a handler, and a call beside it may only set up logging."""
    functions = (each for each in module.tree.body if isinstance(each, Def) and not each.decorator_list)
    called = {each.id for each in ast.walk(module.tree) if isinstance(each, ast.Name)}
    has_handler = any(each.name not in called for each in functions)
    if module.path.endswith("/__main__.py"):  # It runs both by its folder's path and under `-m`.
        return False
    return _runs_as_script(module) and (_is_started_by_path(module) or not has_handler)


def _runs_as_script(module: Module) -> bool:
    """Whether a file is started by its path, or does more than define things and nothing else would load it."""
    program = module.whole
    if _possible_roots(module)[0] != posixpath.dirname(module.path):
        return False
    acts = not program.facts(module.path).packages.isdisjoint(_RUN_A_PATH) or any(
        isinstance(each, ast.For | ast.While | ast.With)
        or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Call))
        for each in module.tree.body
    )
    is_entry = not _ways_imported(program, module.path) if module.is_test else _is_entry(program, module.path)
    return _is_started_by_path(module) or (acts and is_entry)


def _is_started_by_path(module: Module) -> bool:
    has_guard = any(isinstance(each, ast.If) and "__main__" in ast.unparse(each.test) for each in module.tree.body)
    return has_guard or any(f"/{module.path}".endswith(f"/{each}") for each in _run_by_path(module.whole))


@remembered
def _run_by_path(program: Program) -> set[str]:
    command = re.compile(r"""\b(?:python[\d.]*|run)["', ]+(?:-\w+["', ]+)*(?:\./)?([\w./-]+\.py)\b""")
    return {path for text in launchers(program).values() for path in command.findall(text)}


def has_false_package(module: Module) -> bool:
    """Chainlit runs `app.py` as a module of that name, which makes its `__package__` "app"."""
    return "chainlit" in module.whole.facts(module.path).packages and _runs_as_script(module)
