"""Classes: their bases, subclasses and decorators, and what a method's `self` is."""

import ast
import posixpath
from collections.abc import Iterator

from to_responses.project.paths import folders_above
from to_responses.python.flow import ask, importing
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.libraries import definitions
from to_responses.python.names import exports
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, ancestors, parent
from to_responses.python.source.shapes import last_name


def class_around(node: ast.AST) -> ast.ClassDef | None:
    return next((above for above in ancestors(node) if isinstance(above, ast.ClassDef)), None)


def decorator_name(decorator: ast.expr) -> str:
    """The resolved name of a library's decorator, with or without arguments; "" for any other."""
    return ask.external_name(decorator.func if isinstance(decorator, ast.Call) else decorator).removesuffix("()")


def decorator_names(definition: Def | ast.ClassDef) -> list[str]:
    return [decorator_name(each) for each in definition.decorator_list]


def is_property(function: Def) -> bool:
    return not definitions.PROPERTIES.isdisjoint(decorator_names(function))


def is_classmethod(function: Def) -> bool:
    return function.name == "__init_subclass__" or "builtins.classmethod" in decorator_names(function)


def _bases(cls: ast.ClassDef) -> Iterator[ast.ClassDef | str]:
    """Each is a class of the project's, a library's by its resolved name, or `?Name` for one that is not known."""
    for base in (*cls.bases, *(each.value for each in cls.keywords if each.arg == "metaclass")):
        plain = base.value if isinstance(base, ast.Subscript) else base
        found = ask.near(plain)
        yield from [f"?{last_name(plain)}"] if found.gaps else ()
        for origin in found.in_view:
            if origin.kind == "class" and isinstance(origin.node, ast.ClassDef):
                yield from [origin.node] if base in cls.bases else ()
            else:
                yield origin.name if origin.kind == "external" else f"?{last_name(plain)}"


@query(lambda cls, cut: [cls])
def lineage(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """A class and its bases in the project, in the order Python searches them."""
    every = [cls, *(each for base in _bases(cls) if not isinstance(base, str) for each in lineage(base))]
    return list(dict.fromkeys(reversed(every)))[::-1]


@remembered
def foreign_bases(cls: ast.ClassDef) -> set[str]:
    return {base for each in lineage(cls) for base in _bases(each) if isinstance(base, str)}


def is_enum(node: ast.AST) -> bool:
    return isinstance(node, ast.ClassDef) and bool(node.bases) and not definitions.ENUMS.isdisjoint(foreign_bases(node))


@remembered
def descendants(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """A class and all its subclasses."""
    found = [cls]
    for each in found:
        module = module_of(each)
        names = importing.spellings(module, each.name)
        paths = sorted({path for name in names for path in module.program.having("bases", name)})
        for other in (other for one in module.program.modules(paths) for other in one.classes):
            named = any(last_name(node) in names for base in other.bases for node in ast.walk(base))
            if named and other not in found and each in _bases(other):
                found.append(other)
    return found


@remembered
def family(cls: ast.ClassDef) -> list[ast.ClassDef]:
    """Every class whose methods may run on an instance of this one."""
    return list(dict.fromkeys(each for concrete in descendants(cls) for each in lineage(concrete)))


def owner_of_self(parameter: ast.arg) -> ast.ClassDef | None:
    """The class, if a parameter is a method's `self` or `cls`."""
    function = scope_of(parameter).node
    owner = parent(function)
    if not isinstance(function, Def) or not isinstance(owner, ast.ClassDef):
        return None
    is_first = [*function.args.posonlyargs, *function.args.args][:1] == [parameter]
    return owner if is_first and "builtins.staticmethod" not in decorator_names(function) else None


def own_class(receiver: ast.expr) -> ast.ClassDef | None:
    """The class, if `receiver` is a method's `self` or `cls`."""
    bindings = variable(receiver).bindings if isinstance(receiver, ast.Name) else []
    return owner_of_self(bindings[0]) if len(bindings) == 1 and isinstance(bindings[0], ast.arg) else None


def is_shipped(cls: ast.ClassDef) -> bool:
    """Whether a class is public, and in a package that is installed elsewhere."""
    module = module_of(cls)
    files = module.whole.files
    is_public = not cls.name.startswith("_") and not module.is_test
    return is_public and files.is_installable(posixpath.dirname(module.path))


@remembered
def is_exported(cls: ast.ClassDef) -> bool:
    """Judged from the facts of the files that could offer it, which spares parsing every file that uses it."""
    module = module_of(cls)
    if exports.offers(module, cls.name):
        return True
    if not is_shipped(cls):
        return False
    program = module.program
    packages = {posixpath.join(folder, "__init__.py") for folder in folders_above(module.path)} & program.paths
    starred = (path for path in program.graph.importers(module.path) if path in packages)
    return (
        any(cls.name in program.facts(path).names | program.facts(path).strings for path in packages)
        or any("*" in program.facts(path).taken_names for path in starred)
        or any("__all__" in program.facts(path).names for path in program.having("strings", cls.name))
    )
