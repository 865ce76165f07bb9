"""Globals across files: what an import gives, and who else reads a module's global."""

import ast
import builtins
import posixpath
import re
from collections.abc import Iterator

from to_responses.analysis import attributes, imports, origins, reflection
from to_responses.analysis.memo import query, remembered
from to_responses.analysis.module import Module, Scope, module_of, parent
from to_responses.analysis.shapes import last_name
from to_responses.analysis.values import At, Escape, Origin, unknown
from to_responses.analysis.variables import bindings_in, variables

_MAX_USERS = 200
_MAX_CLASS_USERS = 15
"""With more importers than this, a global counts as out of view."""


def imported(alias: ast.alias) -> list[At | Origin]:
    module, statement = module_of(alias), parent(alias)
    if isinstance(statement, ast.ImportFrom):
        found = [
            step
            for key in imports.imported_from(module, statement)
            for step in _lookup(Origin("module", alias, key), alias.name, set())
            if step != At(alias)
        ]
        return found or [unknown(alias) if statement.level else _external(alias, f"{statement.module}.{alias.name}")]
    dotted = alias.name if alias.asname else alias.name.partition(".")[0]
    keys = imports.resolve(module.program, module.path, dotted, 0)
    return [Origin("module", alias, key) for key in keys] or [_external(alias, dotted)]


def _external(node: ast.AST, name: str) -> Origin:
    return Origin("external", node, name)


def member(namespace: Origin, name: str) -> list[At | Origin]:
    found = _lookup(namespace, name, set())
    if found or imports.file_of(module_of(namespace.node).program, namespace.name):
        return found or [unknown(namespace.node)]
    # The folder only shares its name with an installed package.
    return [_external(namespace.node, f"{namespace.name.rpartition('/')[2]}.{name}")]


def _lookup(namespace: Origin, name: str, seen: set[str]) -> list[At | Origin]:
    program, key = module_of(namespace.node).program, namespace.name
    if key in seen:
        return []
    seen.add(key)
    found: list[At | Origin] = []
    if path := imports.file_of(program, key):
        if not (module := program.module(path)):
            return [unknown(namespace.node, "unparsable")]
        # `from . import name` in a package's own __init__.py names the submodule.
        found = [At(binding) for binding in bindings_in(module.scope, name) if binding is not namespace.node]
        stores = attributes.outside_stores(module.tree, name) if not hasattr(builtins, name) else []
        found += [At(store) for store in stores if _is_on(store, module)]
        found = [*found, *overriding(module.scope, name, seen)] if found else _starred(module, name, seen)
    if not found and (child := imports.submodule(program, key, name)):
        return [Origin("module", namespace.node, child)]
    return found


@remembered
def _stars(module: Module) -> list[ast.ImportFrom]:
    return [each for each in module.imports if isinstance(each, ast.ImportFrom) and each.names[0].name == "*"]


def _starred(module: Module, name: str, seen: set[str]) -> list[At | Origin]:
    found: list[At | Origin] = []
    for star in _stars(module):
        for key in imports.imported_from(module, star):
            found += _lookup(Origin("module", star, key), name, seen)
        if star.module == "openai" and "OpenAI" in name:
            found.append(_external(star, f"openai.{name}"))
    return found


def overriding(scope: Scope, name: str, seen: set[str] | None = None) -> list[At | Origin]:
    """What else a global that has a binding can be: by a later `import *`, or through `globals()`."""
    module = scope.module
    if scope is not module.scope or not (_stars(module) or "globals" in module.names):
        return []
    assigned = [each for each in bindings_in(scope, name) if isinstance(each, ast.Name)]
    found: list[At | Origin] = []
    for star in _stars(module) if assigned else ():
        keys = imports.imported_from(module, star) if star.lineno > assigned[0].lineno else None
        found += [step for key in keys or () for step in _lookup(Origin("module", star, key), name, seen or set())]
        # An optional settings file that is not in the repository.
        found += [unknown(star)] if keys is not None and isinstance(parent(star), ast.Try) else []
    writes = [parent(parent(each)) for each in module.names.get("globals", ())] if assigned else []
    return found + [
        unknown(each)
        for each in writes
        if last_name(each) == "update" or isinstance(getattr(each, "ctx", None), ast.Store)
    ]


def unbound(read: ast.Name) -> list[At | Origin]:
    """What a name means that its file never binds."""
    fallback = _external(read, f"builtins.{read.id}") if hasattr(builtins, read.id) else unknown(read)
    return _starred(module_of(read), read.id, set()) or [fallback]


def _is_on(attribute: ast.Attribute, module: Module) -> bool:
    key = imports.module_key(module.path)
    return any(origin.kind == "module" and origin.name == key for origin in origins.near(attribute.value))


@query(lambda module: [Escape("too-far", module.tree)])
def readers(module: Module, name: str) -> list[At | Escape]:
    """The places in other files that take a module's global."""
    program, key = module.program, imports.module_key(module.path)
    found: list[At | Escape] = [Escape("exported", module.tree, name)] if imports.offers(module, name) else []
    star = b"%b import *" % key.rpartition("/")[2].encode()
    taken = name.encode() if name.isascii() else b""
    runners = [
        path
        for path in program.mentioning("%run")
        if posixpath.splitext(posixpath.basename(module.path))[0].encode() in program.contents[path]
    ]
    found += [Escape("unparsable", module.tree, path) for path in runners if path in program.naming(name)]
    if not imports.possible_importers(module):
        return [*found, *reflection.dynamic_lookups(module.tree, name)]
    named = set(program.naming(name))
    dotted = set(program.using(name, _after_module(module)))
    paths = [
        path
        for path in imports.possible_importers(module)
        if (lines := imports.import_lines(program, path)) is not None
        if path in dotted or (path in named and taken in lines) or star in lines
    ]
    is_class = any(isinstance(each, ast.ClassDef) for each in bindings_in(module.scope, name))
    if len(paths) > (_MAX_CLASS_USERS if is_class else _MAX_USERS):
        return [*found, Escape("too-far", module.tree, name)]
    if path := program.unseen([path for path in paths if path in named], name):
        found.append(Escape("unparsable", module.tree, path))
    for other in program.modules(paths):
        for statement in other.imports:
            if isinstance(statement, ast.ImportFrom) and key in imports.imported_from(other, statement):
                found += _taken_by(other, statement, name)
    for other in program.modules(sorted(dotted)):
        loads = [each for each in other.attributes.get(name, ()) if isinstance(each.ctx, ast.Load)]
        found += [At(load) for load in loads if _is_on(load, module)]
    return [*found, *_handed_on(module, name), *reflection.dynamic_lookups(module.tree, name)]


def _handed_on(module: Module, name: str) -> Iterator[At]:
    """`x.name` in an importer that passes the module itself around, as in `backend = llm`."""
    program, stem = module.program, imports.module_key(module.path).rpartition("/")[2]
    as_value = program.using(stem, r"[=(\[{:,] *@ *[,)\]}\r\n]|return +@ *\r?\n") if stem.isidentifier() else []
    binds = rb"import[^\n]*\b%b\b" % re.escape(stem.encode())
    passing = [
        path
        for path in imports.possible_importers(module)
        if path in as_value and re.search(binds, imports.import_lines(program, path))
    ]
    paths = program.using(name, attributes.AS_MEMBER) if passing else []
    for other in program.modules(
        paths if len(paths) <= _MAX_CLASS_USERS else [path for path in passing if path in paths]
    ):
        for load in other.attributes.get(name, ()):
            if isinstance(load.ctx, ast.Load) and any(
                each.name == imports.module_key(module.path) for each in origins.objects(load.value)
            ):
                yield At(load)


@remembered
def _after_module(module: Module) -> str:
    """A pattern for `x.@`, where `x` is a name under which some file has imported the module."""
    program = module.program
    stem = imports.module_key(module.path).rpartition("/")[2]
    if not stem.isascii() or not stem:
        return attributes.AS_MEMBER
    lines = b"\n".join(imports.import_lines(program, path) for path in imports.possible_importers(module))
    aliases = re.findall(rb"\b%b +as +(\w+)" % re.escape(stem.encode()), lines)
    return rf"\b(?:{'|'.join(sorted({re.escape(stem), *map(bytes.decode, aliases)}))})[\s\\]*{attributes.AS_MEMBER}"


def _taken_by(importer: Module, statement: ast.ImportFrom, name: str) -> Iterator[At | Escape]:
    for alias in statement.names:
        if alias.name == name:
            yield At(alias)
        elif alias.name == "*":
            if found := variables(importer, name).get(importer.scope):
                yield from map(At, found.reads)
            yield from (each for each in readers(importer, name) if each != Escape("too-far", importer.tree))
