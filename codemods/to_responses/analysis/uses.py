"""Looking forward: everywhere a value goes, through names, attributes, containers, calls and files."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import count

from to_responses.analysis import (
    calls,
    classes,
    containers,
    fixtures,
    imports,
    library,
    namespaces,
    origins,
    own_helpers,
    sessions,
)
from to_responses.analysis.memo import query
from to_responses.analysis.module import Def, Function, bound_name, module_of, parent, scope_of
from to_responses.analysis.shapes import is_none, is_tested, last_name, method_call, none_test, passed_to
from to_responses.analysis.values import (
    EACH,
    MAX_PATH,
    MAX_SHAPES,
    SOME,
    At,
    Escape,
    Origin,
    Path,
    Selector,
    Trail,
    Use,
    overlaps,
)
from to_responses.analysis.variables import variable

Step = At | Use | Escape
_MAX_STEPS = 100_000
_MAX_FILES = 6
"""A list or dict that reaches more files than this is converted at the call, which is always right."""
_MAX_FILES_ONCE_LOST = 4
"""Once a value has left our view, following it much further changes nothing."""


@query(lambda node: Trail(escapes=(Escape("too-far", node),)))
def follow(node: ast.AST, path: Path = ()) -> Trail:
    return walk(node, path)


def walk(
    start: ast.AST, path: Path = (), stop: Callable[[At], bool] | None = None, max_files: int = _MAX_FILES
) -> Trail:
    """Follow the value at `path` in `start`. A place for which `stop` is true counts as a use and ends that branch."""
    uses: list[Use] = []
    escapes: list[Escape] = []
    stations: list[ast.AST] = []
    seen: set[tuple[type, Step]] = set()
    work: list[Step] = [At(start, path)]
    is_data = isinstance(start, ast.expr | ast.arg)
    files = set()
    visits: dict[ast.AST, Iterator[int]] = defaultdict(count)
    for step in work:
        if (type(step), step) in seen:
            continue
        seen.add((type(step), step))
        files.add(module_of(step.node))
        if len(seen) > _MAX_STEPS or (is_data and len(files) > (_MAX_FILES_ONCE_LOST if escapes else max_files)):
            escapes.append(Escape("too-far", start))
            break
        if isinstance(step, Use):
            uses.append(step)
        elif isinstance(step, Escape):
            escapes.append(step)
        elif len(step.path) > MAX_PATH or (step.path and next(visits[step.node]) > MAX_SHAPES):
            escapes.append(Escape("too-far", step.node))
            break
        elif stop and stop(step):
            work.append(Use(*step))
        else:
            stations.append(step.node)
            work += _next(*step)
    return Trail(tuple(uses), tuple(escapes), tuple(stations))


def _within(steps: Iterable[At | Escape], path: Path) -> Iterator[Step]:
    return (At(step.node, path) if isinstance(step, At) else step for step in steps)


def _next(node: ast.AST, path: Path) -> Iterable[Step]:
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
        case ast.Expr():
            module = module_of(node)
            as_output = module.document.is_notebook and re.search(r"(?<![\w.])(_\d*\.\w|Out\[)", module.text.code)
            return [Escape("referenced", node)] if as_output else []
    if (call := passed_to(node)) and (path or _argument(node) is node or getattr(above, "arg", None)):
        return _as_argument(node, call, path)
    return _from_container(node, path) if path else [Use(node)]


def _argument(node: ast.AST) -> ast.AST:
    """The keyword or starred expression around an argument, or the argument itself."""
    return parent(node) if isinstance(parent(node), ast.keyword | ast.Starred) else node


def _from_binding(node: ast.AST, path: Path) -> Iterator[Step]:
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
            yield from _put_in(node.value, path if isinstance(node.slice, ast.Slice) else (key, *path))
            yield from [Use(node, path)] if whole and not path else []
        case ast.Attribute():
            yield from _stored_on(node, path)
        case ast.AugAssign():
            yield At(node.target, path)
        case _:
            yield from _named(node, path)


def _named(binding: ast.AST, path: Path) -> Iterator[Step]:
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
        yield from _within(classes.loads(binding, name), path)


def _stored_on(target: ast.Attribute, path: Path) -> Iterator[Step]:
    program = module_of(target).program
    for origin in origins.objects(target.value):
        owner = origin.node
        if origin.kind == "module" and (module := program.module(imports.file_of(program, origin.name) or "")):
            yield from (
                At(read, path) for read in module.names.get(target.attr, ()) if variable(read).scope is module.scope
            )
            yield from _within(namespaces.readers(module, target.attr), path)
        elif isinstance(owner, ast.ClassDef):
            setter = any(isinstance(each, Def) for each in classes.members(owner, origin.name, target.attr))
            if setter or classes.exposes_attributes(owner):
                yield Escape("stored" if setter else "exported", target, owner.name)
        elif not origin.is_none:
            yield Escape("stored", target, target.attr)
    yield from _within(classes.loads(target, target.attr), path)


def _put_in(container: ast.expr, path: Path) -> Iterator[Step]:
    """The value is now at `path` in a container, under every alias."""
    for origin in origins.objects(container):
        if origin.kind != "literal":
            yield Escape("stored", container, last_name(container))
        elif not origin.is_none:
            yield At(origin.node, path)


def _as_default(arguments: ast.arguments, default: ast.AST, path: Path) -> Iterator[Step]:
    positional = [*arguments.posonlyargs, *arguments.args][::-1]
    pairs = zip([*arguments.kwonlyargs, *positional], [*arguments.kw_defaults, *arguments.defaults[::-1]], strict=False)
    return (At(parameter, path) for parameter, value in pairs if value is default)


def _returned(value: ast.AST, path: Path) -> Iterator[Step]:
    function = scope_of(value).frame.node
    if not isinstance(function, Function):
        yield Use(value, path)
    elif isinstance(function, Def) and fixtures.is_fixture(function):
        inner = path[1:] if isinstance(parent(value), ast.Yield) else path
        yield from (At(parameter, inner) for parameter in fixtures.requests(function))
    elif isinstance(function, Def) and classes.is_property(function):
        yield from _within(classes.loads(function, function.name), path)
    else:
        invocations, gaps = calls.callers(function)
        yield from gaps
        yield from (At(each.node, (EACH, *path) if each.mapped else path) for each in invocations)


def _merged(into: ast.AST, path: Path) -> At:
    """The items are now also in another container, at positions that are not known."""
    return At(into, (EACH if isinstance(path[0], int) else path[0], *path[1:]))


def _picked(key: Selector, into: ast.AST, path: Path) -> list[Step]:
    return [At(into, path[1:])] if overlaps(key, path[0]) else []


def _from_container(node: ast.AST, path: Path) -> Iterable[Step]:
    """What happens to a value when something is done with the container that holds it."""
    match above := parent(node):
        case ast.Subscript() if above.value is node:
            if not isinstance(above.ctx, ast.Load):
                return []
            return (
                [_merged(above, path)]
                if isinstance(above.slice, ast.Slice)
                else _picked(origins.selector(above.slice), above, path)
            )
        case ast.For() | ast.AsyncFor() | ast.comprehension():
            return _picked(EACH, above.target, path)
        case ast.BinOp(op=ast.Add() | ast.Mult() | ast.BitOr()) | ast.Dict():
            return [_merged(above, path)]
        case ast.Starred():
            return [_merged(parent(above), path)]
        case ast.YieldFrom():
            return _returned(node, path)
        case ast.AugAssign():
            target = above.target
            aliases = _put_in_target(target, _merged(above, path).path)
            return [_merged(target, path), *aliases]
        case ast.Compare(ops=[ast.In() | ast.NotIn()]) if above.left is not node and not is_none(above.left):
            return []
    if copy := containers.filtered_into(node):
        return [At(copy, path)]
    name, call = method_call(node) or ("", None)
    if call and name in library.TAKES_ONE:
        return _picked(origins.selector(call.args[0]) if call.args else EACH, call, path)
    if call and name in ("copy", "result"):
        return [At(call, path)]
    if call and name in ("values", "items"):
        return [At(call, (EACH, *((1,) if name == "items" else ()), *path[1:]))]
    if name in library.ADDS_ONE | library.ADDS_MANY or name in ("clear", "reverse", "keys"):
        return []
    return [Use(node, path)]


def _put_in_target(target: ast.expr, path: Path) -> Iterator[Step]:
    """`target += ...` changes the list that `target` was before, too."""
    return (At(each.node, path) for each in origins.objects(target) if isinstance(each.node, ast.List | ast.Dict))


def _as_argument(node: ast.expr, call: ast.Call, path: Path) -> Iterator[Step]:
    argument, invocation = _argument(node), calls.invocation(call)
    if invocation.callee is node or (argument not in invocation.args and argument not in invocation.keywords):
        yield Use(node, path)
    elif calls.passes_through(call) is node:
        yield At(call, path)
    elif (reads := sessions.readers(node, call)) is not None:
        yield from (At(read, path) for read in reads)
    elif (steps := _into_container(node, call, path)) is not None:
        yield from steps
    else:
        found = origins.objects(invocation.callee)
        targets = [each for each in calls.targets(invocation) if not own_helpers.helper_name(each)]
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
                yield from [Escape("exported", node, target.name)] if classes.exposes_attributes(target) else []
            else:
                yield Use(node, path)


def _field(cls: ast.ClassDef, call: ast.Call, argument: ast.AST) -> ast.Name | None:
    fields = classes.fields(cls) if classes.is_record(cls) else {}
    if isinstance(argument, ast.keyword):
        return fields.get(argument.arg or "")
    by_position = dict(zip(call.args, fields.values(), strict=False))
    return None if any(isinstance(each, ast.Starred) for each in call.args) else by_position.get(argument)  # type: ignore[call-overload]


def _into_container(node: ast.expr, call: ast.Call, path: Path) -> Iterable[Step] | None:
    """Where an argument goes that is given to a container's method or constructor."""
    argument = _argument(node)
    key = argument.arg if isinstance(argument, ast.keyword) else None
    if method := containers.container_method(call):
        name, receiver = method
        if name in library.ADDS_ONE and call.args[-1:] == [argument]:
            return _put_in(receiver, (EACH, *path))
        if name in library.ADDS_MANY and (key or path):
            return _put_in(receiver, (key, *path) if key else _merged(call, path).path)
        if name in library.TAKES_ONE and call.args[1:] == [node]:
            kept = _put_in(receiver, (origins.selector(call.args[0]), *path)) if name == "setdefault" else []
            return [At(call, path), *kept]
    name = origins.external_name(call.func)
    if library.is_dict_constructor(name) or any(each.node is call for each in _typed_dict(call)):
        return [At(call, (key, *path))] if key else [At(call, path)] if path else None
    if name in library.GATHERS and not key:
        starred = any(isinstance(each, ast.Starred) for each in call.args)
        return [At(call, (EACH if starred else call.args.index(node), *(path[1:] if argument is not node else path)))]
    if name in ("copy.deepcopy", "copy.copy") and not path:
        return [Use(node)]
    if name in ("builtins.next", "builtins.getattr") and node is call.args[-1] and len(call.args) > 1:
        return [At(call, path)]
    if not path or argument is not node:
        return None
    if name in library.COPIES and not (name == "builtins.sorted" and call.keywords):
        return [_merged(call, path)]
    if name in ("builtins.zip", "builtins.enumerate"):
        return [At(call, (EACH, call.args.index(node) if name == "builtins.zip" else 1, *path[1:]))]
    if name == "builtins.next":
        return _picked(EACH, call, path)
    return [] if name in ("builtins.len", "builtins.isinstance") else None


def _typed_dict(call: ast.Call) -> list[Origin]:
    is_class = any(each.kind == "class" for each in origins.near(call.func))
    return [each for each in origins.near(call) if each.kind == "literal"] if is_class else []
