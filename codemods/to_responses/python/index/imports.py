"""Which file an import names, and which files may import a given one."""

import ast
import posixpath
import re
import sys
from collections import defaultdict

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.names.variables import bindings_in
from to_responses.python.source.shapes import string

_IMPORT = re.compile(rb"import[ \t(\\](?:[^\n(\\#]+|\\\r?\n|\((?:[^)#]|#[^\n]*)*+\))*+")
_RENAME = re.compile(rb"\n[ \t]*+(\w++) *+= *+(?:\w++\.)*+(\w++)[ \t]*+(?=[#\r\n])")


def module_key(path: str) -> str:
    """`a/b` for both `a/b.py` and `a/b/__init__.py`."""
    return posixpath.dirname(path) if posixpath.basename(path) == "__init__.py" else path.removesuffix(".py")


def file_of(program: Program, key: str) -> str | None:
    """The file with a module's code. A namespace package has none."""
    candidates = (posixpath.join(key, "__init__.py"), f"{key}.py")
    return next((path for path in candidates if path in program.project.sources), None)


def is_package(program: Program, folder: str) -> bool:
    return posixpath.join(folder, "__init__.py") in program.project.sources


def folders_above(path: str) -> list[str]:
    """Nearest first, ending with the root."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) - 1, -1, -1)]


@remembered
def _keys_by_name(program: Program) -> dict[str, list[str]]:
    keys = {
        key for path in program.project.sources if path.endswith(".py") for key in (path[:-3], *folders_above(path))
    }
    found = defaultdict(list)
    for key in sorted(keys):
        found[posixpath.basename(key)].append(key)
    return found


def submodule(program: Program, key: str, name: str) -> str | None:
    child = posixpath.join(key, name)
    return child if child in _keys_by_name(program.whole).get(name, ()) else None


@remembered
def resolve(program: Program, importer: str, dotted: str, level: int) -> list[str]:
    """The keys of the project's modules that an import may name; none for a third-party one."""
    tail = dotted.replace(".", "/")
    above = folders_above(importer)
    if level:
        return [posixpath.join(above[level - 1], tail).rstrip("/")] if level <= len(above) else []
    top, name = dotted.partition(".")[0], dotted.rpartition(".")[2]
    keys = [key for key in _keys_by_name(program.whole).get(name, ()) if f"/{key}".endswith(f"/{tail}")]
    roots = {key[: -len(tail)].rstrip("/"): key for key in keys if f"{key}.py" != importer}
    if top in sys.stdlib_module_names or top == "openai":
        return [key for root, key in roots.items() if not root and file_of(program, key) and top == "openai"]
    near = [root for folder in above for root in (folder, posixpath.join(folder, "src")) if root in roots]
    outside_packages = [root for root in near if not is_package(program, root)]
    if near:
        # A folder with no __init__.py yields to a real module of the same name.
        return [roots[min(outside_packages or near, key=lambda root: file_of(program, roots[root]) is None)]]
    # Anything else is on the path by other means: an editable install, or sys.path.
    roots = {
        root: key
        for root, key in roots.items()
        if file_of(program, key) in program.contents or b"sys.path" in program.whole.contents[importer]
    }
    elsewhere = [key for root, key in roots.items() if file_of(program, key) and not is_package(program, root)]
    if not elsewhere and b"sys.path" in program.whole.contents[importer]:
        elsewhere = [key for key in roots.values() if file_of(program, key)]
    shared = {key: len(set(folders_above(key)) & set(above)) for key in elsewhere}
    return [key for key in elsewhere if shared[key] == max(shared.values())]


def imported_from(module: Module, node: ast.ImportFrom) -> list[str]:
    return resolve(module.program, module.path, node.module or "", node.level)


def import_lines(program: Program, path: str) -> bytes:
    """The text of a file's import statements, found without parsing."""
    return _import_lines(program.whole, path)


@remembered
def _import_lines(program: Program, path: str) -> bytes:
    data = program.contents[path]
    return b"\n".join(data[data.rfind(b"\n", 0, match.start()) + 1 : match.end()] for match in _IMPORT.finditer(data))


@remembered
def _imported_words(program: Program, path: str) -> set[bytes]:
    return set(re.findall(rb"\w+", import_lines(program, path)))


@remembered
def possible_importers(module: Module) -> list[str]:
    program, key = module.program, module_key(module.path)
    if not module.path.endswith(".py"):
        return []
    stem = posixpath.basename(key) or program.project.root.name
    found = [
        path
        for path in (program.naming(stem) if stem.isidentifier() else ())
        if not stem.isascii() or stem.encode() in _imported_words(program.whole, path)
    ]
    if module.path.endswith("__init__.py"):
        found += [path for path in program.contents if path.startswith(f"{key}/" if key else "")]
    return [path for path in dict.fromkeys(found) if path != module.path]


@remembered
def spellings(module: Module, name: str) -> list[str]:
    """The names that a module, or one of its classes, may go by: its own, and by `name as other` or `other = name`."""
    program, found = module.program, {name: [module.path]}
    for each in (pending := [name] if name.isidentifier() else []):
        for path in [path for path in program.naming(each) if path in found[each] or imports_name(program, path, each)]:
            renames = _renames(program.whole, path).get(each.encode(), ())
            for other in map(bytes.decode, renames):
                pending += [] if other in found else [other]
                found.setdefault(other, []).append(path)
    return list(found)


def imports_name(program: Program, path: str, name: str) -> bool:
    """Whether a name is anywhere in a file's imports, or may come with `import *`."""
    return name.encode() in _imported_words(program.whole, path) or b"*" in import_lines(program, path)


@remembered
def _renames(program: Program, path: str) -> dict[bytes, list[bytes]]:
    found = defaultdict(list)
    for old, new in re.findall(rb"(\w+) +as +(\w+)", import_lines(program, path)):
        found[old].append(new)
    for new, old in _RENAME.findall(program.contents[path]):
        found[old].append(new)
    return found


@remembered
def is_installable(program: Program, folder: str) -> bool:
    """Whether a folder, or one above it, builds a distribution."""
    project = program.project
    if posixpath.join(folder, "setup.py") in project.sources:
        return True
    if (name := posixpath.join(folder, "pyproject.toml")) in project.others:
        text = project.read(name)
        if re.search(rb"\[(build-system|tool\.setuptools)", text):
            return not re.search(rb"(?m)^package(-mode)? *= *false", text)
    return bool(folder) and is_installable(program, posixpath.dirname(folder))


def offers(module: Module, name: str) -> bool:
    """Whether an installable package offers a module's global to outsiders."""
    if not is_installable(module.program, posixpath.dirname(module.path)):
        return False
    listings = [getattr(binding, "parent", binding) for binding in bindings_in(module.scope, "__all__")]
    if any(string(node) == name for listing in listings for node in ast.walk(listing)):
        return True
    return module.path.endswith("__init__.py") and not name.startswith("_")
