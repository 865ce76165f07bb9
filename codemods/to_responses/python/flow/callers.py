"""Who calls a function or a class, and the reasons to think that there are more."""

import ast
from collections.abc import Iterator

from to_responses.python import limits
from to_responses.python.flow import ask, classes, decorators, invocations, members, receivers, signatures
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Invocation, Origin
from to_responses.python.index.memo import query
from to_responses.python.index.module import Module, module_of
from to_responses.python.libraries import definitions
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, Function, parent
from to_responses.python.source.shapes import called, passed_to

_TAKE_TYPES = ("builtins.isinstance", "builtins.issubclass", "builtins.super", "typing.", "unittest.mock.", "mock.")


@ask.callers.answered_by
@query(lambda function, cut: Answer(gaps=[Gap(cut, function)]))
def callers(function: Function) -> Answer[Invocation]:
    found = ask.invocations(function)
    name, owner = getattr(function, "name", "lambda"), parent(function)
    opaque = decorators.gaps(function)
    if isinstance(owner, ast.ClassDef) and isinstance(function, Def):
        keeps_signature = all(each.startswith("builtins.") for each in classes.decorator_names(function))
        found = found.where(lambda call: not keeps_signature or signatures.can_take(function, call))
        found = union([found, _implicit_calls(function, owner)])
        if all(gap.why == "patched" for gap in (*found.gaps, *opaque)):
            opaque += _library_calls(function, owner)
    found = union([found, Answer(gaps=opaque)])
    return found if found.may() else Answer(gaps=[Gap("no-callers", function, name)])


def _implicit_calls(method: Def, owner: ast.ClassDef) -> Answer[Invocation]:
    """The calls that do not name a method: by Python itself, or by a base class."""
    name = method.name
    if name == "__init__":
        return ask.constructions(owner).where(lambda call: method in ask.targets(call).in_view)
    if name == "__call__":
        return ask.constructions(owner).then(lambda made: ask.invocations(made.node))
    bases = {each for cls in classes.descendants(owner) for each in classes.foreign_bases(cls)}
    bases -= definitions.INERT_BASES | definitions.MODEL_BASES
    if name.startswith("__"):
        is_called = name.endswith("__")
    elif name.startswith("_"):
        is_called = not all(each.startswith(definitions.WITH_PUBLIC_HOOKS) for each in bases)
    else:
        is_called = bool(bases)
    return Answer(gaps=[Gap("referenced", method, name)] if is_called else [])


def _library_calls(method: Def, owner: ast.ClassDef) -> list[Gap]:
    """A library that is given an object may call any of its public methods."""
    found = Answer[ast.Call]() if method.name.startswith("_") else receivers.examined_by_library(owner, False)
    return [*found.gaps, *(Gap("referenced", each, method.name) for each in found.in_view[:1])]


@ask.constructions.answered_by
@query(lambda cls, cut: Answer(gaps=[Gap(cut, cls)]))
def constructions(cls: ast.ClassDef) -> Answer[Invocation]:
    if len(classes.descendants(cls)) > limits.SUBCLASSES:
        return Answer(gaps=[Gap("limit", cls, cls.name)])
    found = union(each for concrete in classes.descendants(cls) for each in _constructions(concrete))
    return found if found.may() else Answer(gaps=[Gap("no-callers", cls, cls.name)])


def _constructions(cls: ast.ClassDef) -> Iterator[Answer[Invocation]]:
    yield invocations.among(ask.uses(cls).where(lambda use: not _names_type(use.node)))
    for method in (each for base in classes.lineage(cls) for each in base.body if isinstance(each, Def)):
        if classes.is_classmethod(method) and method.args.args:
            yield Answer(ask.invocations(method.args.args[0]).in_view)
    yield Answer(gaps=(Gap("referenced", each, cls.name) for each in _reached_without_its_name(cls)))


def _reached_without_its_name(cls: ast.ClassDef) -> Iterator[ast.AST]:
    """Where code that may call a class gets it from an instance, from a base or by registering it."""
    line = classes.lineage(cls)
    yield from (each for each in cls.decorator_list if decorators.may_keep_class(each))
    for base in line:
        yield from filter(None, map(_called_as_own_class, _types_taken(module_of(base), base)))
        for maker in (each.value for each in base.keywords if each.arg == "metaclass"):
            yield from [maker] if ask.near(maker).example(_sees_new_classes) else ()
    for hook in members.own(cls, "super", "__init_subclass__") if len(line) > 1 else ():
        given = hook.args.args[:1] if isinstance(hook, Def) else []
        yield from (read for each in given for read in variable(each).reads if not _names_type(read))
    program = module_of(cls).program
    for module in program.modules(program.having("attributes", "__subclasses__")) if len(line) > 1 else ():
        listings = module.attributes.get("__subclasses__", ())
        yield from (each for each in listings if ask.near(each.value).may(lambda origin: origin.node in line[1:]))


def _types_taken(module: Module, cls: ast.ClassDef) -> Iterator[ast.expr]:
    """`type(self)` and `self.__class__`, in a class's methods."""
    yield from (each for each in module.attributes.get("__class__", ()) if classes.own_class(each.value) is cls)
    calls = filter(None, map(called, module.names.get("type", ())))
    yield from (each for each in calls if len(each.args) == 1 and classes.own_class(each.args[0]) is cls)


def _called_as_own_class(taken: ast.expr) -> ast.Call | None:
    call = ask.invocations(taken).example(lambda each: each.args or each.keywords)
    return call.node if call else None


def _sees_new_classes(metaclass: Origin) -> bool:
    return metaclass.kind == "class" and any(members.own(metaclass.node, "", name) for name in ("__new__", "__init__"))


def _names_type(node: ast.AST) -> bool:
    """Whether a class is mentioned as a base, a type or a namespace."""
    while isinstance(parent(node), ast.Subscript | ast.Tuple | ast.BinOp):
        node = parent(node)
    above, call = parent(node), passed_to(node)
    return (
        isinstance(above, ast.ClassDef | ast.Attribute | ast.arg | ast.MatchClass | ast.ExceptHandler | Def)
        or (isinstance(above, ast.AnnAssign) and above.annotation is node)
        or (call is not None and ask.external_name(call.func).startswith(_TAKE_TYPES))
    )


@ask.targets.answered_by
def targets(call: Invocation) -> Answer[ast.AST]:
    return ask.objects(call.callee).where(lambda each: not each.is_none).then(_run_by)


def _run_by(callee: Origin) -> Answer[ast.AST]:
    if callee.kind == "function":
        return Answer([callee.node])
    if callee.kind not in ("class", "instance"):
        return Answer(gaps=[Gap("third-party", callee.node, callee.name)])
    method = "__init__" if callee.kind == "class" else "__call__"
    return Answer(members.own(callee.node, callee.name or "exact", method) or [callee.node])
