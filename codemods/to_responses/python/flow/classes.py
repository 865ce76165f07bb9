"""Classes: their bases and subclasses, and whether a receiver can be one of their instances."""

import ast
import posixpath
import re
from collections.abc import Iterator

from to_responses.python.flow import calls, importing, origins
from to_responses.python.flow.values import Origin
from to_responses.python.index.files import folders_above
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries import library
from to_responses.python.names import exports
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, ancestors
from to_responses.python.source.shapes import last_name

_BASES = re.compile(rb"class +\w[^(:]*(?:\[[^\n]*\])?\(((?:[^:#]|#[^\n]*)*+):")


def class_around(node: ast.AST) -> ast.ClassDef | None:
    return next((above for above in ancestors(node) if isinstance(above, ast.ClassDef)), None)


def decorator_names(definition: Def | ast.ClassDef) -> list[str]:
    return [last_name(each.func if isinstance(each, ast.Call) else each) for each in definition.decorator_list]


def is_property(function: Def) -> bool:
    return bool({"property", "cached_property"} & set(decorator_names(function)))


def _base_origins(cls: ast.ClassDef) -> Iterator[tuple[ast.expr, ast.ClassDef | None]]:
    for base in cls.bases:
        plain = base.value if isinstance(base, ast.Subscript) else base
        for origin in origins.near(plain):
            yield plain, origin.node if origin.kind == "class" and isinstance(origin.node, ast.ClassDef) else None


@query(lambda cls, cut: [cls])
def lineage(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """A class and its bases in the project, in the order Python searches them."""
    every = [cls, *(each for _, base in _base_origins(cls) if base and base is not cls for each in lineage(base))]
    return list(dict.fromkeys(reversed(every)))[::-1]


def foreign_bases(cls: ast.ClassDef) -> set[str]:
    return {last_name(name) for each in lineage(cls) for name, base in _base_origins(each) if not base}


@query(lambda cls, cut: [cls])
def descendants(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """A class and all its subclasses."""
    found = [cls]
    for each in found:
        program = module_of(each).program
        names = importing.spellings(module_of(each), each.name)
        paths = {
            path for name in names for path in program.naming(name) if name.encode() in _bases_in(program.whole, path)
        }
        for other in (other for module in program.modules(sorted(paths)) for other in module.classes):
            named = any(last_name(node) in names for base in other.bases for node in ast.walk(base))
            if named and other not in found and any(base is each for _, base in _base_origins(other)):
                found.append(other)
    return found


@remembered
def _bases_in(program: Program, path: str) -> bytes:
    """The text of a file's lists of base classes, found without parsing."""
    return b" ".join(_BASES.findall(program.contents[path]))


def own_class(receiver: ast.expr) -> ast.ClassDef | None:
    """The class, if `receiver` is a method's `self` or `cls`."""
    bindings = variable(receiver).bindings if isinstance(receiver, ast.Name) else []
    return calls.owner_of_self(bindings[0]) if len(bindings) == 1 and isinstance(bindings[0], ast.arg) else None


def is_untyped(origin: Origin) -> bool:
    """Whether nothing shows what kind of object this is."""
    if origin.kind == "unknown":
        return origin.name != "builtin"
    return origin.kind == "external" and library.may_hold_anything(origin.name)


def may_be(receiver: ast.expr, cls: ast.ClassDef, which: str) -> bool:
    """Whether a receiver can be the class or one of its instances; unless `which` is "exact", or a subclass's."""
    found = origins.near(receiver)
    others = [each.node for each in found if isinstance(each.node, ast.ClassDef)]
    related = any(each in lineage(cls) or (which != "exact" and cls in lineage(each)) for each in others)
    return related or any(map(is_untyped, found))


def is_exported(cls: ast.ClassDef) -> bool:
    """Judged from the text of the files that could offer it, which spares parsing every file that uses it."""
    module = module_of(cls)
    if exports.offers(module, cls.name):
        return True
    program, home = module.program, posixpath.dirname(module.path)
    if cls.name.startswith("_") or not program.files.is_installable(home):
        return False
    packages = [posixpath.join(folder, "__init__.py") for folder in folders_above(module.path)]
    naming = [
        *program.using(cls.name, r"\b@\b"),
        *(path for path in importing.possible_importers(module) if b"*" in importing.import_lines(program, path)),
    ]
    return any(path in packages for path in naming) or any(
        b"__all__" in program.contents[path] for path in program.using(cls.name, """["']@["']""")
    )
