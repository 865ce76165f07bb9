"""Looking forward: everywhere a value goes, through names, attributes, containers, calls and files."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator

from to_responses.python import limits
from to_responses.python.flow import (
    ask,
    attributes,
    classes,
    constructs,
    containers,
    decorators,
    fixtures,
    invocations,
    members,
    namespaces,
    records,
    sessions,
    signatures,
    syntax,
)
from to_responses.python.flow.answers import Answer, Gap
from to_responses.python.flow.edges import Edge
from to_responses.python.flow.values import EACH, At, Invocation, Onward, Path, Use
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, Function, bound_name, parent
from to_responses.python.source.shapes import argument_around, is_tested, none_test, passed_to


@ask.uses.answered_by
def uses(node: ast.AST, path: Path = ()) -> ask.Trail:
    return _uses(node, path)


@query(lambda node, cut: ask.Trail(gaps=[Gap(cut, node)]), is_search=True)
def _uses(node: ast.AST, path: Path) -> ask.Trail:
    return uses_until(node, None, path)


@ask.uses_until.answered_by
def uses_until(
    node: ast.AST, stop: Callable[[At], bool] | None, path: Path = (), max_files: int | None = None
) -> ask.Trail:
    found: dict[Use, None] = {}
    gaps: list[Gap] = []
    aliases: list[ast.AST] = []
    seen: set[At] = set()
    files: set[Module] = set()
    paths: dict[ast.AST, int] = {}
    most_files = max_files or (limits.DATA_FILES if isinstance(node, ast.expr | ast.arg) else limits.IMPORTER_FILES)
    work: list[Onward] = [At(node, path)]
    for step in work:
        if isinstance(step, Use):
            found[step] = None
        elif isinstance(step, Gap):
            gaps.append(step)
            if step.why == "limit":
                gaps += (each for each in work if isinstance(each, Gap))
                break
        elif step not in seen:
            seen.add(step)
            here, inside = step
            files.add(module_of(here))
            if inside:
                paths[here] = paths.get(here, 0) + 1
            too_deep = inside and (len(inside) > limits.PATH_LENGTH or paths[here] > limits.PATHS_PER_NODE)
            if too_deep or len(files) > most_files:
                gaps += [*(each for each in work if isinstance(each, Gap)), Gap("limit", node)]
                break
            if stop and stop(step):
                work.append(Use(here, inside))
            else:
                aliases.append(here)
                work += _steps_after(here, inside)
    return ask.Trail(found, gaps, aliases)


def _at(found: Answer[ast.AST], path: Path) -> list[Onward]:
    return [*found.gaps, *(At(each, path) for each in found.in_view)]


@remembered
def _steps_after(node: ast.AST, path: Path) -> tuple[Onward, ...]:
    """Many values take the same way, as the messages of one history do."""
    return tuple(next_steps(node, path))


def next_steps(node: ast.AST, path: Path) -> Iterable[Onward]:
    if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
        return _from_binding(node, path)
    above, call = parent(node), passed_to(node)
    if is_tested(node) or none_test(node):
        return [] if path else [Use(node)]
    if call and (reads := sessions.readers(node, call)) is not None:
        return [At(read, path) for read in reads]
    is_key = isinstance(above, ast.Subscript | ast.DictComp) and node in (
        getattr(above, f, None) for f in ("slice", "key")
    )
    if is_key and not _is_future(node):
        return [Use(node, path)]
    if edges := constructs.edges_from(node):
        return _along(edges, node, path)
    if isinstance(above, ast.Expr):
        return [Gap("referenced", node)] if _is_kept_as_output(node) else []
    if is_key or (isinstance(above, ast.DictComp) and syntax.filtered(above)):
        return []
    if path and containers.leaves_items_alone(Use(node, path)):
        return []
    if call and (path or argument_around(node) is node or getattr(above, "arg", None)):
        return _as_argument(node, call, path)
    return [Use(node, path)]


def _along(edges: Iterable[Edge], node: ast.AST, path: Path) -> Iterator[Onward]:
    for edge in edges:
        is_container_test = bool(path) and isinstance(edge.target, ast.BoolOp)
        if edge.opens(path) or (edge.reads and not is_container_test):
            yield Use(node, path)
        if (inner := edge.forward(path)) is None:
            continue
        if edge.mutates:
            yield from containers.put_in(edge.target, inner)
        elif isinstance(edge.target, Function):
            yield from _returned(edge.target, inner)
        elif isinstance(edge.target, ast.Module | ast.ClassDef):
            yield Use(node, path)
        else:
            yield At(edge.target, inner)


def _is_future(node: ast.expr) -> bool:
    """A future stands for its value, and can be a key where the value could not. It takes a file that makes some."""
    return "submit" in module_of(node).attributes or "create_task" in module_of(node).attributes


def _is_kept_as_output(node: ast.AST) -> bool:
    """Whether a notebook reads back what its cells displayed, as `_` or `Out[...]`."""
    module = module_of(node)
    if not module.document.is_notebook:
        return False
    names = [name for name in module.names if name == "Out" or re.fullmatch(r"_\d*", name)]
    reads = (each for name in names for each in module.names[name])
    return any(isinstance(parent(each), ast.Attribute | ast.Subscript) for each in reads)


def _from_binding(node: ast.AST, path: Path) -> Iterator[Onward]:
    if isinstance(node, ast.expr) and isinstance(parent(node), ast.AugAssign) and not path:
        yield Use(node)
    match node:
        case ast.Attribute() | ast.Subscript() if (reads := sessions.readers(node, node)) is not None:
            yield from (At(read, path) for read in reads)
        case ast.Tuple() | ast.List() if not path:
            yield Use(node)
        case ast.Tuple() | ast.List() | ast.Subscript() | ast.AugAssign():
            yield from _along(constructs.edges_from(node), node, path)
        case ast.Attribute():
            yield from _stored_on(node, path)
        case _:
            yield from _named(node, path)


def _named(binding: ast.AST, path: Path) -> Iterator[Onward]:
    found, name = variable(binding), bound_name(binding) or ""
    yield from (At(read, path) for read in found.reached(binding))
    module = found.scope.module
    if "locals" in module.names and any(re.search(rf"(\{{|%\(){name}\b", str(each.value)) for each in module.strings):
        yield Gap("referenced", binding, name)
    if found.scope is module.scope:
        yield from _at(namespaces.readers(module, name), path)
        if module.document.hidden and module.program.unseen([module.path], name):
            yield Gap("unparsable", binding, module.path)
    elif isinstance(owner := found.scope.node, ast.ClassDef):
        yield from _at(attributes.reads(binding, name), path)
        if name == "__call__" and isinstance(binding, ast.Name):
            yield Gap("referenced", binding, name)
        is_field = isinstance(parent(binding), ast.AnnAssign) and records.is_record(owner)
        yield from [Gap("exported", binding, owner.name)] if is_field and _is_exposed(owner, name) else ()


def _is_exposed(cls: ast.ClassDef, field: str) -> bool:
    """A public field of an exported class has its gap already, so its instances need not be followed."""
    return (field.startswith("_") or not classes.is_exported(cls)) and attributes.is_exposed(cls)


def _stored_on(target: ast.Attribute, path: Path) -> Iterator[Onward]:
    program, name, found = module_of(target).program, target.attr, ask.objects(target.value)
    yield from (gap if gap.why in ("limit", "cycle") else Gap("stored", target, name) for gap in found.gaps)
    for origin in found.in_view:
        owner = origin.node
        if origin.kind == "module" and (module := program.module(program.imports.file_of(origin.name) or "")):
            yield from (At(read, path) for read in module.names.get(name, ()) if variable(read).scope is module.scope)
            yield from _at(namespaces.readers(module, name), path)
        elif isinstance(owner, ast.ClassDef):
            setters = [*members.own(owner, origin.name, name), *members.own(owner, origin.name, "__setattr__")]
            if any(map(_runs_on_assignment, setters)):
                yield Gap("stored", target, owner.name)
            elif _is_exposed(owner, name):
                yield Gap("exported", target, owner.name)
        elif not origin.is_none:
            yield Gap("stored", target, name)
    yield from _at(attributes.reads(target, name), path)


def _runs_on_assignment(member: ast.AST) -> bool:
    """Whether a member is a method, or a descriptor that is given what is assigned."""
    if not isinstance(member, ast.Name) or not isinstance(getattr(parent(member), "value", None), ast.Call):
        return isinstance(member, Def)
    return bool(
        ask.near(member).example(
            lambda each: (
                members.own(each.node, each.name, "__set__")
                if each.kind == "instance"
                else each.name == "builtins.property()"
            )
        )
    )


def _returned(function: Function, path: Path) -> Iterable[Onward]:
    if isinstance(function, Def) and fixtures.is_fixture(function):
        yields = any(isinstance(each, ast.Yield) for each in module_of(function).scopes[function].exits)
        return [At(each, path[yields:]) for each in fixtures.requests(function)]
    if isinstance(function, Def) and classes.is_property(function):
        return _at(attributes.reads(function, function.name), path)
    found = ask.callers(function)
    return [*found.gaps, *(At(each.node, (EACH, *path) if each.mapped else path) for each in found.in_view)]


def _as_argument(node: ast.expr, call: ast.Call, path: Path) -> Iterator[Onward]:
    if (partial := invocations.partial_of(node)) and node is not partial.args[0]:
        found = invocations.calls_of_partial(partial)
        yield from found.gaps
        yield from (step for each in found.in_view for step in _into_callee(node, each, path))
    else:
        yield from _into_callee(node, invocations.invocation(call), path)


def _into_callee(node: ast.expr, call: Invocation, path: Path) -> Iterator[Onward]:
    if argument_around(node) not in (*call.args, *call.keywords):
        yield Use(node, path)
        return
    found, is_helper = ask.targets(call), module_of(node).whole.subject.is_helper
    if not found.in_view or not found.must(lambda each: not is_helper(each)):
        yield Use(node, path)
    for target in (each for each in found.in_view if not is_helper(each)):
        if isinstance(target, Function):
            edges = signatures.bind(target, call)
            yield from decorators.gaps(target)
        else:
            edges = records.constructed(target, call) if isinstance(target, ast.ClassDef) else []
        own = [each for each in edges if each.source is node]
        if isinstance(target, Def) and any(_is_for_subclasses(each.target, target) for each in own):
            yield Gap("exported", target, target.name)
        is_lost = not own and not isinstance(target, Function)
        yield from [Use(node, path)] if is_lost else _along(own, node, path)


def _is_for_subclasses(parameter: ast.AST, method: Def) -> bool:
    """Whether a public method ignores a parameter, as a hook does that a package's users override."""
    owner = parent(method)
    is_ignored = isinstance(parameter, ast.arg) and not variable(parameter).reads and not method.name.startswith("_")
    return is_ignored and isinstance(owner, ast.ClassDef) and classes.is_exported(owner)
