"""Globals across files: what an import gives, and who else reads a module's global."""

import ast
import builtins
import posixpath
import re
from collections.abc import Iterator

from to_responses.python.flow import attributes, importing, origins, reflection
from to_responses.python.flow.values import At, Escape, Origin, unknown
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import Module, Scope, module_of
from to_responses.python.names import exports
from to_responses.python.names.variables import bindings_in, variables
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name

_MAX_USERS = 200
_MAX_CLASS_USERS = 15
"""With more importers than this, a global counts as out of view."""


def imported(alias: ast.alias) -> list[At | Origin]:
    module, statement = module_of(alias), parent(alias)
    if isinstance(statement, ast.ImportFrom):
        found = [
            step
            for key in importing.imported_from(module, statement)
            for step in _lookup(Origin("module", alias, key), alias.name, set())
            if step != At(alias)
        ]
        return found or [unknown(alias) if statement.level else _external(alias, f"{statement.module}.{alias.name}")]
    dotted = alias.name if alias.asname else alias.name.partition(".")[0]
    keys = module.program.imports.resolve(module.path, dotted, 0)
    return [Origin("module", alias, key) for key in keys] or [_external(alias, dotted)]


def _external(node: ast.AST, name: str) -> Origin:
    return Origin("external", node, name)


def member(namespace: Origin, name: str) -> list[At | Origin]:
    found = _lookup(namespace, name, set())
    if found or module_of(namespace.node).program.imports.file_of(namespace.name):
        return found or [unknown(namespace.node)]
    # The folder only shares its name with an installed package.
    return [_external(namespace.node, f"{namespace.name.rpartition('/')[2]}.{name}")]


def _lookup(namespace: Origin, name: str, seen: set[str]) -> list[At | Origin]:
    program, key = module_of(namespace.node).program, namespace.name
    if key in seen:
        return []
    seen.add(key)
    found: list[At | Origin] = []
    if path := program.imports.file_of(key):
        if not (module := program.module(path)):
            return [unknown(namespace.node, "unparsable")]
        # `from . import name` in a package's own __init__.py names the submodule.
        found = [At(binding) for binding in bindings_in(module.scope, name) if binding is not namespace.node]
        found = (
            [*found, *overriding(module.scope, name, seen)]
            if found
            else [*_set_from_outside(module, name), *_starred(module, name, seen)]
        )
        # Other checkouts have their own copy of an ignored file.
        found += [unknown(namespace.node)] if found and path in program.project.ignored else []
    if not found and (child := program.imports.submodule(key, name)):
        return [Origin("module", namespace.node, child)]
    return found


@remembered
def _stars(module: Module) -> list[ast.ImportFrom]:
    return [each for each in module.imports if isinstance(each, ast.ImportFrom) and each.names[0].name == "*"]


def _through_star(module: Module, star: ast.ImportFrom, name: str, seen: set[str]) -> Iterator[At | Origin]:
    """What one `import *` gives for a name. A plain module that cannot have it is not parsed."""
    program = module.program
    for key in importing.imported_from(module, star):
        path = f"{key}.py"
        if path not in program.contents or path in program.naming(name) or importing.imports_name(program, path, name):
            yield from _lookup(Origin("module", star, key), name, seen)


def _starred(module: Module, name: str, seen: set[str]) -> list[At | Origin]:
    found: list[At | Origin] = []
    for star in _stars(module):
        found += _through_star(module, star, name, seen)
        if star.module == "openai" and "OpenAI" in name:
            found.append(_external(star, f"openai.{name}"))
    return found


def overriding(scope: Scope, name: str, seen: set[str] | None = None) -> list[At | Origin]:
    """What else a global that has a binding can be: set from another file, by a later `import *` or by `globals()`."""
    module = scope.module
    assigned = (
        [each for each in bindings_in(scope, name) if isinstance(each, ast.Name)] if scope is module.scope else []
    )
    if not assigned:
        return []
    found: list[At | Origin] = [*_set_from_outside(module, name)]
    for star in _stars(module):
        if star.lineno > assigned[0].lineno:
            found += _through_star(module, star, name, seen or set())
            # An optional settings file that is not in the repository.
            found += [unknown(star)] if isinstance(parent(star), ast.Try) else []
    writes = [parent(parent(each)) for each in module.names.get("globals", ())]
    return found + [
        unknown(each)
        for each in writes
        if last_name(each) == "update" or isinstance(getattr(each, "ctx", None), ast.Store)
    ]


def _set_from_outside(module: Module, name: str) -> list[At]:
    """`module.name = ...` in other files."""
    program = module.program
    if hasattr(builtins, name) or not importing.possible_importers(module):
        return []
    paths = [path for path in program.using(name, attributes.AS_MEMBER + attributes.ASSIGNED) if path in _users(module)]
    stores = (each for other in program.modules(paths) for each in other.attributes.get(name, ()))
    return [At(each) for each in stores if isinstance(each.ctx, ast.Store) and _is_on(each, module)]


def unbound(read: ast.Name) -> list[At | Origin]:
    """What a name means that its file never binds."""
    fallback = _external(read, f"builtins.{read.id}") if hasattr(builtins, read.id) else unknown(read)
    return _starred(module_of(read), read.id, set()) or [fallback]


def _is_on(attribute: ast.Attribute, module: Module) -> bool:
    key = module_key(module.path)
    return any(origin.kind == "module" and origin.name == key for origin in origins.near(attribute.value))


@query(lambda module, cut: [Escape("too-far", module.tree)])
def readers(module: Module, name: str) -> list[At | Escape]:
    """The places in other files that take a module's global."""
    program, key = module.program, module_key(module.path)
    found: list[At | Escape] = [Escape("exported", module.tree, name)] if exports.offers(module, name) else []
    star = b"%b import *" % key.rpartition("/")[2].encode()
    taken = name.encode() if name.isascii() else b""
    found += [Escape("loaded", module.tree, path) for path in _loaders(module) if path in program.naming(name)]
    if not importing.possible_importers(module):
        return [*found, *reflection.dynamic_lookups(module.tree, name)]
    named = set(program.naming(name))
    dotted = _users(module).intersection(program.using(name, attributes.AS_MEMBER))
    paths = [
        path
        for path in importing.possible_importers(module)
        if (lines := importing.import_lines(program, path)) is not None
        if path in dotted or (path in named and taken in lines) or star in lines
    ]
    is_class = any(isinstance(each, ast.ClassDef) for each in bindings_in(module.scope, name))
    if len(paths) > (_MAX_CLASS_USERS if is_class else _MAX_USERS):
        return [*found, Escape("too-far", module.tree, name)]
    if path := program.unseen([path for path in paths if path in named], name):
        found.append(Escape("unparsable", module.tree, path))
    for other in program.modules(paths):
        for statement in other.imports:
            if isinstance(statement, ast.ImportFrom) and key in importing.imported_from(other, statement):
                found += _taken_by(other, statement, name)
    for other in program.modules(sorted(dotted)):
        loads = [each for each in other.attributes.get(name, ()) if isinstance(each.ctx, ast.Load)]
        found += [At(load) for load in loads if _is_on(load, module)]
    return [*found, *_handed_on(module, name), *reflection.dynamic_lookups(module.tree, name)]


@remembered
def _loaders(module: Module) -> list[str]:
    """The files that load a module by its name in a string, or with a notebook's `%run`."""
    program, stem = module.program, posixpath.splitext(posixpath.basename(module.path))[0].encode()
    running = [path for path in program.mentioning("%run") if stem in program.contents[path]]
    loading = (
        path for word in ("import_module", "__import__", "spec_from_file_location") for path in program.naming(word)
    )
    return running + [
        path for path in loading if re.search(rb"""["'./]%b(\.py)?["']""" % re.escape(stem), program.contents[path])
    ]


def _handed_on(module: Module, name: str) -> Iterator[At | Escape]:
    """`x.name` in any file, if an importer passes the module itself around, as in `run(llm)`."""
    program, key = module.program, module_key(module.path)
    paths = program.using(name, attributes.AS_MEMBER, _MAX_CLASS_USERS) if _is_passed_around(module) else []
    if len(paths) > _MAX_CLASS_USERS:
        yield Escape("too-far", module.tree, name)
        return
    for other in program.modules(paths):
        for load in other.attributes.get(name, ()):
            if isinstance(load.ctx, ast.Load) and any(each.name == key for each in origins.objects(load.value)):
                yield At(load)


@query(lambda module, cut: True)
def _is_passed_around(module: Module) -> bool:
    program, key = module.program, module_key(module.path)
    for spelling in _spellings(module) if importing.possible_importers(module) else ():
        paths = program.using(spelling, r"(?:[=(\[{:,]\s*|return +)(?:\w+\.)*@[ \t]*[,)\]}#\r\n]")
        imported = rb"(?<!from )\b%b\b(?![\w.]* +import)" % spelling.encode()
        for other in program.modules(
            [path for path in paths if re.search(imported, importing.import_lines(program, path))]
        ):
            mentions = (*other.names.get(spelling, ()), *other.attributes.get(spelling, ()))
            values = [
                each for each in mentions if isinstance(each, ast.expr) and not isinstance(parent(each), ast.Attribute)
            ]
            if any(origin.kind == "module" and origin.name == key for each in values for origin in origins.near(each)):
                return True
    return False


def _spellings(module: Module) -> list[str]:
    stem = module_key(module.path).rpartition("/")[2] or module.program.project.root.name
    return importing.spellings(module, stem) if stem.isidentifier() else []


@remembered
def _users(module: Module) -> set[str]:
    """The files that may write `module.name`."""
    return {path for spelling in _spellings(module) for path in module.program.using(spelling, r"@[\s\\]*\.\s*\w")}


def _taken_by(importer: Module, statement: ast.ImportFrom, name: str) -> Iterator[At | Escape]:
    for alias in statement.names:
        if alias.name == name:
            yield At(alias)
        elif alias.name == "*":
            if found := variables(importer, name).get(importer.scope):
                yield from map(At, found.reads)
            yield from (each for each in readers(importer, name) if each != Escape("too-far", importer.tree))
