"""The members that a class's family defines or assigns itself, and the attribute writes elsewhere."""

import ast

from to_responses.python import limits
from to_responses.python.flow import classes
from to_responses.python.flow.answers import Answer, Gap
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, body_scope, module_of
from to_responses.python.libraries import containers
from to_responses.python.names.variables import bindings_in
from to_responses.python.source.nodes import Def
from to_responses.python.source.shapes import last_name


@remembered
def own(cls: ast.AST, which: str, name: str) -> list[ast.AST]:
    """The bindings in the class's family that `x.name` can read. `which` is the `name` of x's Origin."""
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
        found += [each for each in writes_in(module, name) if classes.own_class(each.value) in family]
    return list(dict.fromkeys(found))


def writes_in(module: Module, name: str) -> list[ast.Attribute]:
    return [each for each in module.attributes.get(name, ()) if isinstance(each.ctx, ast.Store)]


@remembered
def outside_writes(module: Module, name: str) -> Answer[ast.Attribute]:
    """Every `x.name = ...` that can run with a module, in which `x` is not a method's own `self`."""
    program = module.program
    paths = program.having("outside_written", name)
    own_code = [path for path in paths if not program.is_test(path)]
    if program.is_too_much(own_code, limits.WRITER_FILES):
        return Answer(gaps=[Gap("limit", module.tree, name)])
    # A test's write lasts only for that test, so where very many do it, they are left to the rules for test doubles.
    paths = paths if len(paths) <= limits.WRITER_FILES else own_code
    found = (each for other in program.modules(paths) for each in writes_in(other, name))
    unseen = program.unseen(paths, name)
    gaps = [Gap("unparsable", module.tree, unseen)] if unseen else []
    return Answer((each for each in found if not classes.own_class(each.value)), gaps)


@remembered
def namesakes(module: Module, name: str) -> list[ast.AST]:
    """A guess at what `x.name` is when nothing is known of `x`. It comes on top of a gap, and never in place of one."""
    program = module.program
    if name in containers.METHODS:
        return []
    most = 4 * limits.GUESSED_FILES
    paths = sorted({*program.having("defined", name, most), *program.having("written", name, most)})
    own_code = [path for path in paths if not program.is_test(path)]
    is_common = program.is_too_much(own_code, limits.GUESSED_FILES) or program.is_too_much(paths, most)
    found: list[ast.AST] = []
    for each in [module] if is_common else program.modules(own_code):
        found += writes_in(each, name)
        found += [binding for cls in each.classes for binding in bindings_in(body_scope(cls), name)]
    return found


@remembered
def running(method: Def, owner: ast.ClassDef) -> list[ast.ClassDef] | None:
    """The classes on whose instances a method can run, if a subclass replaces it and never calls it."""
    every = classes.descendants(owner)
    found = [each for each in every if method in own(each, "exact", method.name) or _may_call_up(each, method, owner)]
    return found if len(found) < len(every) else None


def _may_call_up(cls: ast.ClassDef, method: Def, owner: ast.ClassDef) -> bool:
    """Whether the files of a subclass or of its other bases reach a method in any way but through `self`."""
    modules = {module_of(each) for each in classes.lineage(cls)}
    loads = (each for module in modules for each in module.attributes.get(method.name, ()))
    return method.name.startswith("__") or any(
        last_name(getattr(each.value, "func", None)) == "super" or _is_named_base(each.value, cls) for each in loads
    )


def _is_named_base(receiver: ast.expr, cls: ast.ClassDef) -> bool:
    return last_name(receiver) in {last_name(base) for each in classes.lineage(cls) for base in each.bases}
