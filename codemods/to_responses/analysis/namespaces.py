"""Globals across files: what an import gives, and who else reads a module's global."""

import ast
import builtins
import re
from collections.abc import Iterator

from to_responses.analysis import classes, imports, origins
from to_responses.analysis.memo import query
from to_responses.analysis.module import Module, module_of, parent
from to_responses.analysis.values import At, Escape, Origin, unknown
from to_responses.analysis.variables import bindings_in, variables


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
    return _lookup(namespace, name, set()) or [unknown(namespace.node)]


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
        found += [At(store) for store in classes.outside_stores(module.tree, name) if _is_on(store, module)]
        found = found or _starred(module, name, seen)
    if not found and (child := imports.submodule(program, key, name)):
        return [Origin("module", namespace.node, child)]
    return found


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
    taken = re.compile(rb"\*|\b%b\b" % re.escape(name.encode()) if name.isascii() else b"")
    named = set(program.mentioning(name))
    dotted = set(program.matching(name, classes.AS_MEMBER))
    paths = [
        path
        for path in imports.possible_importers(module)
        if (lines := imports.import_lines(program, path)) is not None
        if path in dotted or (path in named and taken.search(lines)) or b"*" in lines
    ]
    if path := program.unseen([path for path in paths if path in named], name):
        found.append(Escape("unparsable", module.tree, path))
    for other in program.modules(paths):
        for statement in other.imports:
            if isinstance(statement, ast.ImportFrom) and key in imports.imported_from(other, statement):
                found += _taken_by(other, statement, name)
    # A module object can itself be passed around, so `x.name` anywhere may be this global.
    for other in program.modules([path for path in _module_users(module) if path in dotted]):
        loads = [each for each in other.attributes.get(name, ()) if isinstance(each.ctx, ast.Load)]
        found += [At(load) for load in loads if _is_on(load, module)]
    return [*found, *classes.dynamic_lookups(module.tree, name)]


def _module_users(module: Module) -> list[str]:
    stem = imports.module_key(module.path).rpartition("/")[2]
    if not stem:
        return []
    lines = b"\n".join(imports.import_lines(module.program, path) for path in imports.possible_importers(module))
    aliases = re.findall(rb"\b%b +as +(\w+)" % re.escape(stem.encode()), lines)
    users = [path for word in {stem, *map(bytes.decode, aliases)} for path in module.program.matching(word, r"@\s*\.")]
    return sorted({*users, *imports.possible_importers(module)})


def _taken_by(importer: Module, statement: ast.ImportFrom, name: str) -> Iterator[At | Escape]:
    for alias in statement.names:
        if alias.name == name:
            yield At(alias)
        elif alias.name == "*":
            if found := variables(importer, name).get(importer.scope):
                yield from map(At, found.reads)
            yield from (each for each in readers(importer, name) if each != Escape("too-far", importer.tree))
