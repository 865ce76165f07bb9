"""How a file comes to be run: from which folders on `sys.path`, and whether other files come along with it."""

import ast
import posixpath
import re
from collections.abc import Iterator

from to_responses.project.paths import folders_above
from to_responses.python.index.closures import closure
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program

_LAUNCHER = re.compile(
    r"(Dockerfile|Containerfile|Procfile|Makefile)[^/]*$|\.(toml|cfg|ini|ya?ml|sh|md|tf|dockerfile)$"
)
_COPIES_FILES = re.compile(r"(?m)^[^#\n]*?(?:\b(?:COPY|ADD|zip|scp|cp|source_file|curl|wget)\s).*")
_COPIES_ALL = re.compile(r"(?m)^\s*(?:COPY|ADD) +(?:--\S+ +)*\./? ")
_LOADS_A_PATH = {"spec_from_file_location", "SourceFileLoader", "run_path", "exec"}


def imports_of(program: Program, path: str) -> Iterator[tuple[str, str | None]]:
    """The key of each of the project's modules that a file imports, with its root; None if the import is relative."""
    for each in program.facts(path).imports:
        for dotted in each.modules:
            for key in program.imports.resolve(path, dotted, each.level):
                yield key, None if each.level else key[: -len(dotted)].rstrip("/")


def roots(module: Module) -> set[str]:
    """Each folder that may be the one on `sys.path` through which a file is found."""
    program = module.whole
    relatives = closure([module.path], lambda path: _relative_importers(program, path))
    found = {root for path in relatives for root in _own_roots(program, path)}
    if runs_as_script(module):
        found.add(posixpath.dirname(module.path))
    return found or {program.files.import_root(module.path)}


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
def _own_roots(program: Program, path: str) -> set[str]:
    """The roots that absolute imports show, and dotted names such as the one in `uvicorn api.main:app`."""
    found = {root for _, root in _ways_imported(program, path) if root is not None}
    key, naming = module_key(path), b"".join(program.contents[each] for each in program.graph.naming(path))
    texts = naming.decode(errors="replace") + "".join(_launchers(program).values())
    for root in folders_above(key)[1:]:
        below = re.escape(key.removeprefix(root).strip("/"))
        # A serverless handler is named as `folder/file.function`.
        if re.search(rf"(?<![\w./])(?:{below.replace('/', '[.]')}\b|{below}\.(?!py)\w)", texts):
            found.add(root)
    return found


def runs_as_script(module: Module) -> bool:
    """Whether a file may be started by its path: it does more than define things, or nothing else would load it."""
    program, folder = module.whole, posixpath.dirname(module.path)
    if any(each.level for each in program.facts(module.path).imports) or module.path.endswith("__init__.py"):
        return False
    if any(isinstance(each, ast.If) and "__main__" in ast.unparse(each.test) for each in module.tree.body):
        return True
    if _ways_imported(program, module.path):
        return False
    acts = any(
        isinstance(each, ast.For | ast.While | ast.With)
        or (isinstance(each, ast.Expr) and isinstance(each.value, ast.Call))
        for each in module.tree.body
    )
    return acts or not program.files.is_package(folder)


@remembered
def _launchers(program: Program) -> dict[str, str]:
    """The files that may say how the project is built and started."""
    texts = {}
    for path in filter(_LAUNCHER.search, program.project.others):
        try:
            texts[path] = program.project.read(path).decode(errors="replace").replace("\\\n", " ")
        except OSError:
            continue
    return texts


@remembered
def _copied_by_name(program: Program) -> set[str]:
    """The names of the Python files that a build picks out, where it does not take the whole folder as well."""
    texts = (text for text in _launchers(program).values() if not _COPIES_ALL.search(text))
    lines = (line for text in texts for line in _COPIES_FILES.findall(text))
    return {name for line in lines for name in re.findall(r"[\w.-]+\.py\b", line)}


def ships_alone(module: Module) -> bool:
    """Whether a file may be run with none of the files that lie beside it."""
    program, (folder, name) = module.whole, posixpath.split(module.path)
    return (
        module.document.is_notebook
        or not name.endswith((".py", ".pyw"))
        or re.search(r"(?m)^# /// script$", module.text.code) is not None
        or _is_loaded_from_elsewhere(module)
        or (name in _copied_by_name(program) and name != "__init__.py")
        or any(program.facts(path).names & _LOADS_A_PATH for path in program.graph.naming(module.path))
        or (not program.files.is_package(folder) and _is_installed_as_a_module(program, module.path))
    )


def _is_loaded_from_elsewhere(module: Module) -> bool:
    """Vercel's functions, and tests under pytest's `importlib` mode, do not have their own folder on the path."""
    program, folder = module.whole, posixpath.dirname(module.path)
    if module.is_test:
        return any(re.search(r"import-mode\W+importlib", text) for text in _launchers(program).values())
    settings = posixpath.join(posixpath.dirname(folder), "vercel.json")
    return posixpath.basename(folder) == "api" and settings in program.project.others


def _is_installed_as_a_module(program: Program, path: str) -> bool:
    """Whether a distribution is made of single modules, as this one may be, so that a new one would be left out."""
    files, folder = program.files, posixpath.dirname(path)
    top = files.subproject(path)
    if not files.is_installable(folder) or folder not in (top, posixpath.join(top, "src")):
        return False
    manifests = (posixpath.join(top, name) for name in ("setup.py", "setup.cfg", "pyproject.toml"))
    text = "".join(
        _launchers(program).get(each) or program.contents.get(each, b"").decode(errors="replace") for each in manifests
    )
    stem = re.escape(posixpath.basename(module_key(path)))
    packages = (each for each in files.under(top) if each.endswith("__init__.py") and not program.is_test(each))
    return folder != top or not any(packages) or re.search(rf"""py[-_]modules|["' ]{stem}(:|\.py)""", text) is not None
