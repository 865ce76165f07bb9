"""Looking forward: everywhere a value goes, through names, attributes, containers, calls and files."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from to_responses.python.flow import (
    attributes,
    calls,
    carrying,
    classes,
    fixtures,
    namespaces,
    origins,
    records,
    reflection,
    sessions,
)
from to_responses.python.flow.values import (
    EACH,
    KEY,
    MAX_PATH,
    MAX_SHAPES,
    SOME,
    At,
    Escape,
    Onward,
    Path,
    Trail,
    Use,
    overlaps,
)
from to_responses.python.index.memo import query
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, Function, bound_name, parent
from to_responses.python.source.shapes import argument_around, called, is_tested, none_test, passed_to

_MAX_STEPS = 100_000
_MAX_FILES = 6
"""A list or dict that reaches more files than this is converted at the call, which is always right."""
_MAX_FILES_ONCE_LOST = 4
"""Once a value has left our view, following it much further changes nothing."""


@query(lambda node, cut: Trail(escapes=(Escape("too-far", node),)))
def follow(node: ast.AST, path: Path = ()) -> Trail:
    return walk(node, path)


def walk(
    start: ast.AST, path: Path = (), stop: Callable[[At], bool] | None = None, max_files: int = _MAX_FILES
) -> Trail:
    """Follow the value at `path` in `start`. A place for which `stop` is true counts as a use and ends that branch."""
    uses: list[Use] = []
    escapes: list[Escape] = []
    aliases: list[ast.AST] = []
    seen: set[tuple[type, Onward]] = set()
    work: list[Onward] = [At(start, path)]
    is_data = isinstance(start, ast.expr | ast.arg)
    files = set()
    visits: dict[ast.AST, Iterator[int]] = defaultdict(count)
    for step in work:
        if (type(step), step) in seen:
            continue
        seen.add((type(step), step))
        files.add(module_of(step.node))
        if len(seen) > _MAX_STEPS or (is_data and len(files) > max_files):
            escapes.append(Escape("too-far", start))
            break
        if isinstance(step, Use):
            uses.append(step)
        elif isinstance(step, Escape):
            escapes.append(step)
            # A test's patch is the user's to waive, and then the rest matters.
            max_files = max_files if step.why == "patched" else min(max_files, _MAX_FILES_ONCE_LOST)
        elif len(step.path) > MAX_PATH or (step.path and next(visits[step.node]) > MAX_SHAPES):
            escapes.append(Escape("too-far", step.node))
            break
        elif stop and stop(step):
            work.append(Use(*step))
        else:
            aliases.append(step.node)
            work += _next(*step)
    return Trail(tuple(uses), tuple(escapes), tuple(aliases))


def _within(steps: Iterable[At | Escape], path: Path) -> Iterator[Onward]:
    return (At(step.node, path) if isinstance(step, At) else step for step in steps)


def _next(node: ast.AST, path: Path) -> Iterable[Onward]:
    if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
        return _from_binding(node, path)
    if is_tested(node) or none_test(node):
        return [] if path else [Use(node)]
    match above := parent(node):
        case ast.Await() | ast.IfExp():
            return [At(above, path)]
        case ast.BoolOp():
            tested = [] if path or node is above.values[-1] else [Use(node)]
            return (
                tested if isinstance(above.op, ast.And) and node is not above.values[-1] else [*tested, At(above, path)]
            )
        case ast.Assign():
            return [At(target, path) for target in above.targets]
        case ast.AnnAssign() if node is above.value:
            return [At(above.target, path)]
        case ast.NamedExpr():
            return [At(above.target, path), At(above, path)]
        case ast.withitem() if above.optional_vars:
            return [At(above.optional_vars, path)]
        case ast.arguments():
            return _as_default(above, node, path)
        case ast.Return() | ast.Lambda() | ast.Yield():
            return _returned(node, (EACH, *path) if isinstance(above, ast.Yield) else path)
        case ast.List() | ast.Set() | ast.Tuple():
            ordered = isinstance(above, ast.Tuple) and not any(isinstance(each, ast.Starred) for each in above.elts)
            return [At(above, (above.elts.index(node) if ordered else EACH, *path))]
        case ast.Dict() if node in above.values and (key := above.keys[above.values.index(node)]):
            return [At(above, (origins.selector(key), *path))]
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            return [At(above, (EACH, *path))]
        case ast.DictComp() if node is above.value:
            return [At(above, (SOME, *path))]
        case ast.DictComp() if node is above.key and _is_future(node):
            return [At(above, (KEY, *path))]
        case ast.Subscript() if node is above.slice and not path and _is_future(node):
            return carrying.put_in(above.value, (KEY,)) if isinstance(above.ctx, ast.Store) else []
        case ast.Attribute(attr="result") if (waiting := called(above)) and calls.passes_through(waiting) is node:
            return [At(waiting, path)]
        case ast.Expr():
            module = module_of(node)
            as_output = module.document.is_notebook and re.search(r"(?<![\w.])(_\d*\.\w|Out\[)", module.text.code)
            return [Escape("referenced", node)] if as_output else []
    if (call := passed_to(node)) and (path or argument_around(node) is node or getattr(above, "arg", None)):
        return as_argument(node, call, path)
    if path and isinstance(above, ast.YieldFrom):
        return _returned(node, path)
    return carrying.from_container(node, path) if path else [Use(node)]


def _is_future(node: ast.expr) -> bool:
    """A result cannot be hashed, so one that is a key is a future, in a file that has some."""
    return "submit" in module_of(node).attributes or "create_task" in module_of(node).attributes


def _from_binding(node: ast.AST, path: Path) -> Iterator[Onward]:
    if isinstance(node, ast.Name | ast.Attribute | ast.Subscript) and isinstance(parent(node), ast.AugAssign):
        yield from [] if path else [Use(node)]
    match node:
        case ast.Attribute() | ast.Subscript() if (reads := sessions.readers(node, node)) is not None:
            yield from (At(read, path) for read in reads)
        case ast.Tuple() | ast.List() if path:
            starred = any(isinstance(element, ast.Starred) for element in node.elts)
            for index, element in enumerate(node.elts):
                if isinstance(element, ast.Starred):
                    yield At(element.value, (EACH, *path[1:]))
                elif overlaps(path[0], EACH if starred else index):
                    yield At(element, path[1:])
        case ast.Tuple() | ast.List():
            yield Use(node)
        case ast.Subscript():
            key = origins.selector(node.slice)
            whole = isinstance(node.slice, ast.Slice) or isinstance(parent(node), ast.AugAssign)
            yield from carrying.put_in(node.value, path if isinstance(node.slice, ast.Slice) else (key, *path))
            yield from [Use(node, path)] if whole and not path else []
        case ast.Attribute():
            yield from _stored_on(node, path)
        case ast.AugAssign():
            yield At(node.target, path)
        case _:
            yield from _named(node, path)


def _named(binding: ast.AST, path: Path) -> Iterator[Onward]:
    found, name = variable(binding), bound_name(binding) or ""
    yield from (At(read, path) for read in found.reached(binding))
    module = found.scope.module
    if "locals" in module.names and any(f"{{{name}." in str(each.value) for each in module.strings):
        yield Escape("referenced", binding, name)
    if found.scope is module.scope:
        yield from _within(namespaces.readers(module, name), path)
        if module.document.hidden and module.program.unseen([module.path], name):
            yield Escape("unparsable", binding, module.path)
    elif isinstance(found.scope.node, ast.ClassDef):
        yield from _within(attributes.loads(binding, name), path)


def _stored_on(target: ast.Attribute, path: Path) -> Iterator[Onward]:
    program = module_of(target).program
    for origin in origins.objects(target.value):
        owner = origin.node
        if origin.kind == "module" and (module := program.module(program.imports.file_of(origin.name) or "")):
            yield from (
                At(read, path) for read in module.names.get(target.attr, ()) if variable(read).scope is module.scope
            )
            yield from _within(namespaces.readers(module, target.attr), path)
        elif isinstance(owner, ast.ClassDef):
            setter = any(isinstance(each, Def) for each in attributes.members(owner, origin.name, target.attr))
            if setter or reflection.exposes_attributes(owner):
                yield Escape("stored" if setter else "exported", target, owner.name)
        elif not origin.is_none:
            yield Escape("stored", target, target.attr)
    yield from _within(attributes.loads(target, target.attr), path)


def _as_default(arguments: ast.arguments, default: ast.AST, path: Path) -> Iterator[Onward]:
    positional = [*arguments.posonlyargs, *arguments.args][::-1]
    pairs = zip([*arguments.kwonlyargs, *positional], [*arguments.kw_defaults, *arguments.defaults[::-1]], strict=False)
    return (At(parameter, path) for parameter, value in pairs if value is default)


def _returned(value: ast.AST, path: Path) -> Iterator[Onward]:
    function = scope_of(value).frame.node
    if not isinstance(function, Function):
        yield Use(value, path)
    elif isinstance(function, Def) and fixtures.is_fixture(function):
        inner = path[1:] if isinstance(parent(value), ast.Yield) else path
        yield from (At(parameter, inner) for parameter in fixtures.requests(function))
    elif isinstance(function, Def) and classes.is_property(function):
        yield from _within(attributes.loads(function, function.name), path)
    else:
        invocations, gaps = calls.callers(function)
        yield from gaps
        yield from (At(each.node, (EACH, *path) if each.mapped else path) for each in invocations)


def as_argument(node: ast.expr, call: ast.Call, path: Path) -> Iterator[Onward]:
    argument, invocation = argument_around(node), calls.invocation(call)
    if calls.passes_through(call) is node:
        yield At(call, path)
    elif invocation.callee is node or (argument not in invocation.args and argument not in invocation.keywords):
        yield Use(node, path)
    elif (reads := sessions.readers(node, call)) is not None:
        yield from (At(read, path) for read in reads)
    elif (steps := carrying.into_container(node, call, path)) is not None:
        yield from steps
    else:
        found = origins.objects(invocation.callee)
        targets = [each for each in calls.targets(invocation) if not module_of(each).program.subject.is_helper(each)]
        if not targets or any(
            each.kind not in ("function", "class", "instance") and not each.is_none for each in found
        ):
            yield Use(node, path)
        for target in targets:
            if isinstance(target, Function) and (path or not invocation.mapped):
                yield from calls.parameters(target, invocation, argument, path)
                yield from (Escape("decorated", target, name) for name in calls.opaque_decorators(target))
            elif isinstance(target, ast.ClassDef) and (field := _field(target, call, argument)):
                yield At(field, path)
                yield from [Escape("exported", node, target.name)] if reflection.exposes_attributes(target) else []
            else:
                yield Use(node, path)


def _field(cls: ast.ClassDef, call: ast.Call, argument: ast.AST) -> ast.Name | None:
    fields = records.fields(cls) if records.is_record(cls) else {}
    if isinstance(argument, ast.keyword):
        return fields.get(argument.arg or "")
    by_position = dict(zip(call.args, (fields and records.positional(cls)) or (), strict=False))
    return None if any(isinstance(each, ast.Starred) for each in call.args) else by_position.get(argument)  # type: ignore[call-overload]
