"""Attributes: what `x.name` can be, and who reads one that is stored."""

import ast

from to_responses.python.flow import classes, origins, reflection
from to_responses.python.flow.values import At, Escape
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import body_scope, module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries import library
from to_responses.python.names.variables import bindings_in
from to_responses.python.source.nodes import Def, parent

AS_MEMBER = r"\.[\s\\]*@\b"
_OUTSIDE = r"\.(?<!\bself\.)[\s\\]*@\b"
ASSIGNED = r"[ \t]*(?:[-+|]?=(?!=)|[:,][^\n=(]*=(?!=))"
# A name that more files than this have is too common to look for. What depends on it counts as out of view.
_MAX_GUESSED_FILES = 4
_MAX_WRITER_FILES = 12
_MAX_READER_FILES = 16
_MAX_CALLER_FILES = 40


@query(lambda cls, cut: [])
def members(cls: ast.AST, which: str, name: str) -> list[ast.AST]:
    """The bindings that `x.name` can read. `which` is the `name` of x's Origin."""
    assert isinstance(cls, ast.ClassDef)
    return [
        *own_members(cls, which, name),
        *(each for each in outside_stores(cls, name) if classes.may_be(each.value, cls, which)),
    ]


@query(lambda cls, cut: [])
def own_members(cls: ast.AST, which: str, name: str) -> list[ast.AST]:
    """Those that the class's family makes itself."""
    assert isinstance(cls, ast.ClassDef)
    concrete = [cls] if which == "exact" else classes.descendants(cls)
    lines = [classes.lineage(each) for each in concrete]
    if which == "super":
        lines = [line[line.index(cls) + 1 :] for line in lines if cls in line]
    found: list[ast.AST] = []
    for line in lines:
        found += next(filter(None, (bindings_in(body_scope(each), name) for each in line)), [])
    family = dict.fromkeys(each for line in lines for each in line)
    for module in dict.fromkeys(map(module_of, family)):
        found += [each for each in _stores(module.tree, name) if classes.own_class(each.value) in family]
    return list(dict.fromkeys(found))


def _stores(tree: ast.AST, name: str) -> list[ast.Attribute]:
    return [each for each in module_of(tree).attributes.get(name, ()) if isinstance(each.ctx, ast.Store)]


def outside_stores(anywhere: ast.AST, name: str) -> list[ast.Attribute]:
    return _outside_stores(module_of(anywhere).program, name)


@remembered
def _outside_stores(program: Program, name: str) -> list[ast.Attribute]:
    """Every `x.name = ...` in the project in which `x` is not a method's own `self`."""
    modules = program.modules([] if is_set_everywhere(program, name) else program.using(name, _OUTSIDE + ASSIGNED))
    return [each for module in modules for each in _stores(module.tree, name) if not classes.own_class(each.value)]


def is_set_everywhere(program: Program, name: str) -> bool:
    paths = program.using(name, _OUTSIDE + ASSIGNED)
    return name != "base_url" and sum(not program.is_test(path) for path in paths) > _MAX_WRITER_FILES


def by_name(anywhere: ast.AST, name: str) -> list[ast.AST]:
    """What `x.name` may be when nothing is known of `x`: any member of that name, unless the name is common."""
    program = module_of(anywhere).program
    if name in library.BUILTIN_METHODS:
        return []
    paths = program.using(name, rf"def +@\b|[. \t]@{ASSIGNED}|\n[ \t]+@: [^\n]*[^\s,]\r?\n", 4 * _MAX_GUESSED_FILES)
    own = [path for path in paths if not program.is_test(path)]
    is_common = len(own) > _MAX_GUESSED_FILES or len(paths) > 4 * _MAX_GUESSED_FILES
    modules = [module_of(anywhere)] if is_common else program.modules(own)
    found: list[ast.AST] = []
    for module in modules:
        found += _stores(module.tree, name)
        found += [each for cls in module.classes for each in bindings_in(body_scope(cls), name)]
    return found


@query(lambda binding, cut: [Escape("too-far", binding)])
def loads(binding: ast.AST, name: str) -> list[At | Escape]:
    """Every `x.name` that may read a class's member or an attribute that was stored."""
    program = module_of(binding).program
    owners = owners_of(binding)
    family = {each for owner in owners for concrete in classes.descendants(owner) for each in classes.lineage(concrete)}
    limit = _MAX_CALLER_FILES if isinstance(binding, Def) else _MAX_READER_FILES
    paths = [] if name == "__init__" else program.using(name, _OUTSIDE if owners else AS_MEMBER, limit)
    found: list[At | Escape] = []
    if len(paths) > limit:
        paths, found = [], [Escape("too-far", binding, name)]
    elif name != "__init__":
        found += reflection.dynamic_lookups(binding, name)
    paths = sorted({*paths, *(module_of(each).path for each in family)})
    patterns = [path for each in owners for path in program.using(each.name, r"case [^\n]*@\(\s*[^)\s]")]
    found += [Escape("referenced", binding, name)] if patterns else []
    if path := program.unseen(paths, name):
        found.append(Escape("unparsable", binding, path))
    if not name.startswith("_") or name == "__init__":
        found += [
            Escape("exported", each, each.name) for each in sorted(family, key=_by_name) if classes.is_exported(each)
        ]
    for module in program.modules(paths):
        for load in module.attributes.get(name, ()):
            if not isinstance(load.ctx, ast.Store) or isinstance(parent(load), ast.AugAssign):
                found += [At(load)] if _may_read(load, binding, name) else []
    return found


def _by_name(cls: ast.ClassDef) -> str:
    return cls.name


def owners_of(binding: ast.AST) -> list[ast.ClassDef]:
    """The classes whose member a binding sets; none if some are not known."""
    if not isinstance(binding, ast.Attribute):
        return list(filter(None, [classes.class_around(binding)]))
    nodes = [origin.node for origin in origins.objects(binding.value) if not origin.is_none]
    owners = [node for node in nodes if isinstance(node, ast.ClassDef)]
    return owners if len(owners) == len(nodes) else []


def _may_read(load: ast.Attribute, binding: ast.AST, name: str) -> bool:
    return any(
        binding in members(origin.node, origin.name, name)
        if origin.kind in ("instance", "class")
        else classes.is_untyped(origin) and name != "__init__"
        for origin in origins.near(load.value)
    )
