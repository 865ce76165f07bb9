"""What a list, tuple or dict can contain: what it is made with, and what is put in later through any alias."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice

from to_responses.python.flow import calls, classes, origins, uses
from to_responses.python.flow.values import EACH, KEY, SOME, At, Entry, Origin, Path, overlaps, unknown
from to_responses.python.index.memo import query
from to_responses.python.index.module import body_scope, module_of, scope_of
from to_responses.python.libraries import library
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Function, ancestors, parent
from to_responses.python.source.shapes import last_name, method_call, passed_to

_VIEWS = {"builtins.zip", "builtins.enumerate"}
_ONLY_READ = {"create", "acreate", "parse", "stream", "debug", "info", "warning", "error", "log", "extend", "update"}
_KEEPS_ARGUMENT = {"set", "put", "setdefault", "setattr", "partial", "Thread", "add_task"}


@dataclass
class Contents:
    """`merged` are containers whose items this one also has. `unseen` says where more may be added."""

    entries: list[Entry] = field(default_factory=list)
    merged: list[ast.expr] = field(default_factory=list)
    unseen: list[Origin] = field(default_factory=list)

    def add(self, key: ast.expr, value: ast.expr, site: ast.AST) -> None:
        direct = origins.selector(key)
        keys = origins.strings(key) if direct is SOME else None
        self.entries += [Entry(each, value, site) for each in keys] if keys else [Entry(direct, value, site)]

    def add_elements(self, elements: Iterable[ast.expr], site: ast.AST, ordered: bool = False) -> None:
        for index, element in enumerate(elements):
            if isinstance(element, ast.Starred):
                self.merged.append(element.value)
                ordered = False
            else:
                self.entries.append(Entry(index if ordered else EACH, element, site))

    def add_keywords(self, keywords: Iterable[ast.keyword]) -> None:
        for each in keywords:
            if each.arg:
                self.entries.append(Entry(each.arg, each.value, each))
            else:
                self.merged.append(each.value)


def filtered(node: ast.AST) -> ast.expr | None:
    """`source`, for `{key: value for key, value in source.items() if ...}` with tests of the value alone."""
    match node:
        case ast.DictComp(
            key=ast.Name() as key,
            value=ast.Name() as value,
            generators=[
                ast.comprehension(
                    target=ast.Tuple(elts=[first, second]), iter=ast.Call(func=ast.Attribute(attr="items") as items)
                )
            ],
        ) if (last_name(first), last_name(second)) == (key.id, value.id) and variable(key).reads == [key]:
            return items.value
    return None


def filtered_into(source: ast.AST) -> ast.AST | None:
    """The comprehension for which `source` is `filtered`."""
    above = list(islice(ancestors(source), 4))[-1]
    return above if filtered(above) is source else None


def is_constructor(name: str) -> bool:
    return name in library.COPIES or name in library.GATHERS or name in _VIEWS or library.is_dict_constructor(name)


def container_method(call: ast.Call) -> tuple[str, ast.expr] | None:
    """The name and receiver of a method call that may be on a built-in container."""
    func = call.func
    if not isinstance(func, ast.Attribute) or func.attr not in library.BUILTIN_METHODS:
        return None
    found = [each for each in origins.near(func.value) if not each.is_none]
    if any(each.kind in ("instance", "class", "module") for each in found):
        return None
    third_party = all(each.kind == "external" and "[]" not in each.name for each in found)
    return None if third_party and (func.attr != "copy" or call.args) else (func.attr, func.value)


def method_result(call: ast.Call) -> list[At | Origin] | None:
    name, receiver = container_method(call) or ("", call)
    if name in library.TAKES_ONE:
        key = origins.selector(call.args[0]) if call.args else EACH
        return [At(receiver, (key,)), *map(At, call.args[1:])]
    return [Origin("literal", call)] if name in ("copy", "values", "items") else None


def pick(container: ast.AST, path: Path) -> Iterator[At | Origin]:
    """The values at `path` in a container, given the node that makes it."""
    head, rest = path[0], path[1:]
    if isinstance(container, ast.Call) and (viewed := _through_view(container, rest)) is not None:
        yield from viewed
        return
    found = contents(container)
    yield from (At(entry.value, rest) for entry in found.entries if overlaps(head, entry.key))
    yield from (At(other, (EACH if isinstance(head, int) else head, *rest)) for other in found.merged)
    yield from found.unseen
    if head is EACH and any(isinstance(entry.key, str) for entry in found.entries):
        yield unknown(container, "builtin")


def _through_view(call: ast.Call, rest: Path) -> list[At | Origin] | None:
    """The values at `rest` in an element of `zip`, `enumerate`, `map` or a dict's view."""
    if (each := calls.invocation(call)).mapped:
        steps = list(origins.results_of(each.callee, call))
        return [At(step.node, step.path + rest) if isinstance(step, At) else unknown(call) for step in steps]
    name = last_name(call.func)
    if name == "values" and isinstance(call.func, ast.Attribute):
        return [At(call.func.value, (SOME, *rest))]
    columns: list[At | None]
    if name == "items" and isinstance(call.func, ast.Attribute):
        columns = [None, At(call.func.value, (SOME, *rest[1:]))]
    elif name in ("zip", "enumerate"):
        columns = [At(argument, (EACH, *rest[1:])) for argument in call.args]
        columns = [None, *columns[:1]] if name == "enumerate" else columns
    else:
        return None
    if not rest:
        return [unknown(call)]
    return [each or unknown(call, "builtin") for index, each in enumerate(columns) if overlaps(rest[0], index)]


@query(lambda container, cut: Contents(unseen=[unknown(container, "too-far")]))
def contents(container: ast.AST) -> Contents:
    found = Contents()
    if isinstance(container, ast.Constant | ast.JoinedStr):
        return found
    _made_with(container, found)
    if not isinstance(container, ast.Tuple | ast.GeneratorExp | Function | ast.AugAssign):
        trail = uses.follow(container)
        found.unseen += [unknown(each.node, each.why) for each in trail.escapes if each.why in _MAY_CHANGE]
        for use in trail.uses:
            if not use.path:
                _changed_at(use.node, found)
    return found


_MAY_CHANGE = ("stored", "unparsable", "too-far", "referenced", "loaded")


def _made_with(node: ast.AST, found: Contents) -> None:
    match node:
        case ast.List() | ast.Set() | ast.Tuple():
            found.add_elements(node.elts, node, ordered=isinstance(node, ast.Tuple))
        case ast.Dict():
            for key, value in zip(node.keys, node.values, strict=True):
                if key:
                    found.add(key, value, node)
                else:
                    found.merged.append(value)
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
            found.add_elements([node.elt], node)
        case ast.DictComp() if source := filtered(node):
            found.merged.append(source)
        case ast.DictComp():
            found.entries += [Entry(SOME, node.value, node), Entry(KEY, node.key, node)]
        case ast.BinOp():
            found.merged += [node.left, node.right]
        case ast.Subscript() | ast.AugAssign():
            found.merged.append(node.value)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            for each in body_scope(node).exits:
                if isinstance(each, ast.YieldFrom):
                    found.merged.append(each.value)
                elif isinstance(each, ast.Yield) and each.value:
                    found.add_elements([each.value], each)
        case ast.arg():
            _passed_extra(node, found)
        case ast.Call() if origins.external_name(node.func) in library.GATHERS:
            found.add_elements(node.args, node, ordered=True)
        case ast.Call():
            copied = isinstance(node.func, ast.Attribute) and node.func.attr == "copy" and not node.args
            found.merged += [node.func.value] if copied and isinstance(node.func, ast.Attribute) else node.args[:1]
            if origins.external_name(node.func) not in library.COPIES:
                found.add_keywords(node.keywords)


def _passed_extra(parameter: ast.arg, found: Contents) -> None:
    function = scope_of(parameter).node
    assert isinstance(function, Function)
    invocations, gaps = calls.callers(function)
    found.unseen += [unknown(parameter, gap.why) for gap in gaps]
    for call in invocations:
        if parameter is function.args.kwarg:
            found.add_keywords(calls.extra_keywords(function, call))
        else:
            found.add_elements(calls.extra_arguments(function, call), call.node)


def _changed_at(alias: ast.AST, found: Contents) -> None:
    above = parent(alias)
    if method := method_call(alias):
        name, call = method
        if name in library.ADDS_ONE:
            found.add_elements(call.args[-1:], call)
        elif name in library.ADDS_MANY:
            found.merged += call.args
            found.add_keywords(call.keywords)
        elif name == "setdefault" and len(call.args) == 2:
            found.add(call.args[0], call.args[1], call)
    elif isinstance(above, ast.Attribute) and above.attr in library.ADDS_ONE | library.ADDS_MANY:
        found.unseen.append(unknown(above))
    elif isinstance(above, ast.AugAssign) and above.target is alias:
        found.merged.append(above.value)
    elif isinstance(above, ast.Subscript) and above.value is alias and isinstance(above.ctx, ast.Store):
        statement = parent(above)
        if not isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) or not statement.value:
            found.unseen.append(unknown(above))
        elif isinstance(above.slice, ast.Slice):
            found.merged.append(statement.value)
        else:
            found.add(above.slice, statement.value, above)
            found.entries += [Entry(KEY, above.slice, above)] if found.entries[-1].key is SOME else []
    elif (receiver := passed_to(alias)) and not _is_splat(above) and _may_keep(receiver):
        found.unseen.append(unknown(receiver, "stored"))


def _is_splat(node: ast.AST) -> bool:
    return isinstance(node, ast.Starred) or (isinstance(node, ast.keyword) and node.arg is None)


def _may_keep(call: ast.Call) -> bool:
    """Whether a call out of view may change its argument, or hand it to code that does."""
    callee = calls.invocation(call).callee
    name, program = last_name(callee), module_of(call).program
    if name in _KEEPS_ARGUMENT:
        return True
    if not any(map(classes.is_untyped, origins.objects(callee))):
        return False
    return not isinstance(callee, ast.Attribute) or (name not in _ONLY_READ and bool(program.using(name, r"def +@\(")))


def flattened(node: ast.AST) -> tuple[list[ast.AST], Contents]:
    """Every container whose items `node` can have, and their contents together."""
    made: dict[ast.AST, None] = {}
    whole = Contents()
    work = [node]
    for expression in work:
        for origin in origins.origins(expression):
            if origin.kind != "literal":
                whole.unseen.append(origin)
            elif origin.node not in made and not origin.is_none:
                made[origin.node] = None
                found = contents(origin.node)
                whole.entries += found.entries
                whole.unseen += found.unseen
                work += found.merged
    return list(made), whole
