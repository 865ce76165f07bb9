"""Globals across files: what an import gives, and who else reads a module's global."""

import ast
import builtins
import posixpath
from collections.abc import Iterator

from to_responses.python import limits
from to_responses.python.flow import ask, importing, members, reflection
from to_responses.python.flow.answers import Answer, Gap, split
from to_responses.python.flow.values import At, Earlier, Origin, Reach
from to_responses.python.index.facts import Column
from to_responses.python.index.imports import module_key
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import Module, Scope, in_test, module_of
from to_responses.python.libraries import definitions
from to_responses.python.names import exports
from to_responses.python.names.variables import bindings_in, variables
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import last_name


def imported(alias: ast.alias, reach: Reach) -> list[Earlier]:
    module, statement = module_of(alias), parent(alias)
    if isinstance(statement, ast.ImportFrom):
        found = [
            step
            for key in importing.imported_from(module, statement)
            for step in _lookup(Origin("module", alias, key), alias.name, reach, set())
            if step != At(alias)
        ]
        external = Origin("external", alias, f"{statement.module}.{alias.name}")
        return found or [Gap("unknown", alias) if statement.level else external]
    dotted = alias.name if alias.asname else alias.name.partition(".")[0]
    keys = module.whole.imports.resolve(module.path, dotted)
    return [Origin("module", alias, key) for key in keys] or [Origin("external", alias, dotted)]


def member(namespace: Origin, name: str, reach: Reach = Reach.OBJECTS) -> list[Earlier]:
    found = _lookup(namespace, name, reach, set())
    if found or module_of(namespace.node).whole.imports.file_of(namespace.name):
        return found or [Gap("unknown", namespace.node)]
    # The folder only shares its name with an installed package.
    return [Origin("external", namespace.node, f"{namespace.name.rpartition('/')[2]}.{name}")]


def _lookup(namespace: Origin, name: str, reach: Reach, seen: set[str]) -> list[Earlier]:
    whole, key = module_of(namespace.node).whole, namespace.name
    if key in seen:
        return []
    seen.add(key)
    found: list[Earlier] = []
    if path := whole.imports.file_of(key):
        if not (module := whole.module(path)):
            return [Gap("unparsable", namespace.node, path)]
        # `from . import name` in a package's own __init__.py names the submodule.
        found = [At(binding) for binding in bindings_in(module.scope, name) if binding is not namespace.node]
        if found:
            found += overriding(module.scope, name, reach, seen)
        else:
            found = [*_set_from_outside(module, name), *_starred(module, name, reach, seen)]
        # Other checkouts have their own copy of an ignored file.
        found += [Gap("unknown", namespace.node)] if found and path in whole.project.ignored else []
    if not found and (child := whole.imports.submodule(key, name)):
        return [Origin("module", namespace.node, child)]
    return found


@remembered
def _stars(module: Module) -> list[ast.ImportFrom]:
    return [each for each in module.imports if isinstance(each, ast.ImportFrom) and each.names[0].name == "*"]


def _through_star(star: ast.ImportFrom, name: str, reach: Reach, seen: set[str]) -> Iterator[Earlier]:
    """What one `import *` gives for a name. A plain module that cannot have it is not parsed."""
    module = module_of(star)
    for key in importing.imported_from(module, star):
        facts = module.whole.files.facts.get(f"{key}.py")
        if not facts or not name.isascii() or name in facts.names or importing.imports_name(facts, name):
            yield from _lookup(Origin("module", star, key), name, reach, seen)


def _starred(module: Module, name: str, reach: Reach, seen: set[str]) -> list[Earlier]:
    found: list[Earlier] = []
    subject = module.whole.subject
    for star in _stars(module):
        found += _through_star(star, name, reach, seen)
        is_mock = star.module in ("unittest.mock", "mock") and name in definitions.MOCK_NAMES
        if is_mock or (star.module == subject.package and subject.has_name(name)):
            found.append(Origin("external", star, f"{star.module}.{name}"))
    return found


def overriding(scope: Scope, name: str, reach: Reach, seen: set[str] | None = None) -> list[Earlier]:
    """What else a global can be: set from another file or by outsiders, by a later `import *` or by `globals()`."""
    module = scope.module
    bindings = bindings_in(scope, name) if scope is module.scope else []
    assigned = [each for each in bindings if isinstance(each, ast.Name)]
    if not assigned:
        return _replacements(module, name) if any(isinstance(each, Def) for each in bindings) else []
    found: list[Earlier] = [*_set_from_outside(module, name)]
    for star in _stars(module):
        if star.lineno > assigned[0].lineno:
            found += _through_star(star, name, reach, seen or set())
            # An optional settings file that is not in the repository.
            found += [Gap("unknown", star)] if isinstance(parent(star), ast.Try) else []
    found += [Gap("unknown", each) for each in _wholesale_writes(module)]
    if reach is Reach.ALL and exports.offers(module, name):
        found.append(Gap("exported", assigned[0], name))
    return found


@remembered
def _replacements(module: Module, name: str) -> list[Earlier]:
    """What other files put in a function's place. A test that does so makes a double, which has rules of its own."""
    if not module.program.graph.importers(module.path):
        return []
    writes = members.outside_writes(module, name).in_view
    return [At(each) for each in writes if not in_test(each) and _is_on(each, module)]


def _is_exec_in_globals(call: ast.AST) -> bool:
    if not isinstance(call, ast.Call) or last_name(call.func) != "exec":
        return False
    own = call.args[2] if len(call.args) > 2 else None
    return own is None or not ask.near(own).must(lambda each: isinstance(each.node, ast.Dict))


@remembered
def _wholesale_writes(module: Module) -> list[ast.AST]:
    """`globals()[name] = ...`, `globals().update(...)`, `setattr` on the module itself, and `exec` at its top."""
    uses = [parent(parent(each)) for each in module.names.get("globals", ())]
    writes = [each for each in uses if isinstance(getattr(each, "ctx", None), ast.Store)]
    writes += [each for each in uses if last_name(getattr(each, "func", each)) == "update"]
    # With locals of its own, `exec` assigns to those.
    writes += [each for each in uses if _is_exec_in_globals(each)]
    itself = [each for each in module.names.get("__name__", ()) if reflection.picks_from_modules(each)]
    writes += [parent(each) for each in itself if "setattr" in module.names]
    runs = [parent(each) for each in module.names.get("exec", ()) if module.scope is getattr(each, "scope")]  # noqa: B009
    return writes + [each for each in runs if isinstance(each, ast.Call) and len(each.args) == 1]


@remembered
def _set_from_outside(module: Module, name: str) -> list[Earlier]:
    """`module.name = ...` and `setattr(module, ...)` in other files."""
    program = module.program
    if hasattr(builtins, name) or not program.graph.importers(module.path):
        return []
    if (paths := _naming(module, "outside_written", name)) is None:
        return [Gap("limit", module.tree, name)]
    writes = (each for other in program.modules(paths) for each in members.writes_in(other, name))
    found = [each for each in writes if _is_on(each, module)]
    untraced = [each for each in members.outside_writes(module, name).in_view if ask.near(each.value).gaps]
    found += untraced if untraced and _is_passed_around(module) else []
    return [*map(At, found), *reflection.writes_to_module(module, name, lambda: _is_passed_around(module))]


def unbound(read: ast.Name) -> list[Earlier]:
    """What a name means that its file never binds."""
    is_builtin = hasattr(builtins, read.id)
    fallback = Origin("external", read, f"builtins.{read.id}") if is_builtin else Gap("unknown", read)
    return _starred(module_of(read), read.id, Reach.OBJECTS, set()) or [fallback]


def _is_on(attribute: ast.Attribute, module: Module) -> bool:
    key = module_key(module.path)
    return ask.near(attribute.value).example(lambda each: each.kind == "module" and each.name == key) is not None


def _spellings(module: Module) -> list[str]:
    return importing.spellings(module, posixpath.basename(module_key(module.path)) or module.whole.project.root.name)


def _naming(module: Module, column: Column, word: str) -> list[str] | None:
    """The files with a word that may also have the module itself under some name; None if they are too many."""
    if _has_too_many_users(module):
        return None
    program, spellings = module.program, _spellings(module)
    paths = _mentioning(module).intersection(program.with_word(word))
    if len(paths) > limits.IMPORTER_FILES:
        return None
    having = (path for path in paths if program.facts(path).has(column, word))
    return sorted(path for path in having if any(map(program.facts(path).uses_as_qualifier, spellings)))


@remembered
def _has_too_many_users(module: Module) -> bool:
    program, name = module.program, posixpath.basename(module_key(module.path))
    importers = program.graph.importers(module.path)
    return sum(name in program.facts(path).bound_by_import for path in importers) > limits.MODULE_USERS


@remembered
def _mentioning(module: Module) -> set[str]:
    """A file gets a module by importing it under one of its names, or as an attribute of a package above it."""
    program, spellings = module.program, _spellings(module)
    names = {"*", *spellings, *module.path.split("/")[:-1]}
    paths = {path for each in spellings for path in program.with_word(each)}
    return {path for path in paths if not names.isdisjoint(program.facts(path).taken_words)}


@query(lambda module, cut: Answer(gaps=[Gap(cut, module.tree)]), first_guess=Answer())
def readers(module: Module, name: str) -> Answer[ast.AST]:
    """The places in other files that take a module's global."""
    found: list[ast.AST | Gap] = [Gap("exported", module.tree, name)] if exports.offers(module, name) else []
    program, key = module.program, module_key(module.path)
    found += [Gap("loaded", module.tree, path) for path in _loaders(module) if _may_take(module, path, name)]
    found += reflection.lookups(module, None, name)
    importers = program.graph.importers(module.path)
    if not importers:
        return split(found)
    taking = [path for path in importers if name in (words := program.facts(path).taken_names) or "*" in words]
    if (dotted := _naming(module, "outside_attributes", name)) is None:
        return split([*found, Gap("limit", module.tree, name)])
    is_class = any(isinstance(each, ast.ClassDef) for each in bindings_in(module.scope, name))
    if program.is_too_much({*taking, *dotted}, limits.CLASS_IMPORTER_FILES if is_class else limits.IMPORTER_FILES):
        return split([*found, Gap("limit", module.tree, name)])
    if path := program.unseen([path for path in (*taking, *dotted) if path in program.with_word(name)], name):
        found.append(Gap("unparsable", module.tree, path))
    for other in program.modules(taking):
        for statement in other.imports:
            if isinstance(statement, ast.ImportFrom) and key in importing.imported_from(other, statement):
                found += _taken_by(other, statement, name)
    for other in program.modules(dotted):
        found += [each for each in _loads_in(other, name) if _is_on(each, module)]
    return split(dict.fromkeys([*found, *_through_values(module, name)]))


def _loads_in(module: Module, name: str) -> list[ast.Attribute]:
    return [each for each in module.attributes.get(name, ()) if isinstance(each.ctx, ast.Load)]


def _taken_by(importer: Module, statement: ast.ImportFrom, name: str) -> Iterator[ast.AST | Gap]:
    for alias in statement.names:
        if alias.name == name:
            yield alias
        elif alias.name == "*":
            if found := variables(importer, name).get(importer.scope):
                yield from found.reads
            further = readers(importer, name)
            yield from further.in_view
            yield from further.gaps


@remembered
def _loaders(module: Module) -> list[str]:
    """The files that load a module by its name in a string, or with a notebook's `%run`."""
    graph = module.whole.graph
    return [path for path in graph.naming(module.path) if graph.loads_by_name(path)]


def _may_take(module: Module, loader: str, name: str) -> bool:
    """A bare name that a loader imports is not the loaded module's, unless `%run` has put that in its place."""
    facts = module.program.facts(loader)
    is_own = name in facts.taken_names and not loader.endswith(".ipynb")
    return name in facts.names and (not is_own or name in facts.attributes or name in facts.strings)


def _through_values(module: Module, name: str) -> Iterator[ast.AST | Gap]:
    """`x.name` in any file, if an importer passes the module itself around, as in `run(llm)`."""
    program, key = module.program, module_key(module.path)
    if not _is_passed_around(module):
        return
    yield from reflection.wrappings(module, name)
    paths = program.having("attributes", name, limits.READER_FILES)
    if program.is_too_much(paths, limits.READER_FILES):
        yield Gap("limit", module.tree, name)
        return
    for read in (each for other in program.modules(paths) for each in _loads_in(other, name)):
        if ask.objects(read.value).may(lambda each: each.kind == "module" and each.name == key):
            yield read


@query(lambda module, cut: True)
def _is_passed_around(module: Module) -> bool:
    program, key = module.program, module_key(module.path)
    for spelling in _spellings(module):
        paths = [
            path for path in program.graph.importers(module.path) if spelling in program.facts(path).bound_by_import
        ]
        paths = [path for path in paths if program.facts(path).uses_as_value(spelling)]
        if program.is_too_much(paths, limits.IMPORTER_FILES):
            return True
        for other in program.modules(paths):
            mentions = (*other.names.get(spelling, ()), *other.attributes.get(spelling, ()))
            values = [each for each in mentions if isinstance(each, ast.expr) and _is_handed_on(each)]
            if any(ask.near(each).example(lambda it: it.kind == "module" and it.name == key) for each in values):
                return True
    return False


def _is_handed_on(mention: ast.expr) -> bool:
    """Whether a module goes anywhere but to one of its attributes, or to a function that is given one's name."""
    above = parent(mention)
    by_name = isinstance(above, ast.Call) and last_name(above.func) in ("setattr", "getattr", "hasattr", "object")
    return not isinstance(above, ast.Attribute) and not by_name
