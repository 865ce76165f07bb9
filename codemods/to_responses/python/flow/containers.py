"""What a list, tuple or dict can contain: what it is made with, and what is put in later through any alias."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import (
    ask,
    calls,
    classes,
    constructs,
    decorators,
    dumps,
    invocations,
    library_calls,
    signatures,
)
from to_responses.python.flow.answers import Answer, Gap, split, union
from to_responses.python.flow.edges import Edge
from to_responses.python.flow.values import EACH, SOME, At, Earlier, Entry, Onward, Origin, Path, Use
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import body_scope, module_of, scope_of
from to_responses.python.libraries import containers, functions
from to_responses.python.source.nodes import Def, Function, parent
from to_responses.python.source.shapes import argument_around, called, last_name, passed_to

_CANNOT_CHANGE = ast.Tuple | ast.GeneratorExp | Function | ast.AugAssign | ast.Constant | ast.JoinedStr
_ONLY_HAND_OUT = ("no-callers", "decorated", "patched")
"""At these gaps a container is returned to a framework, or was already in doubt where it came in."""
_SEQUENCES = ast.List | ast.Tuple | ast.ListComp | ast.GeneratorExp


@query(lambda container, cut: Answer(gaps=[Gap(cut, container)]))
def fillings(container: ast.AST) -> Answer[Edge]:
    """Every edge that puts something into the container that a node makes."""
    return split([*_made_with(container), *(() if isinstance(container, _CANNOT_CHANGE) else _changes(container))])


def _made_with(node: ast.AST) -> Iterator[Edge | Gap]:
    if isinstance(node, Def):
        yield from (edge for each in body_scope(node).exits for edge in constructs.edges(each) if edge.target is node)
    elif isinstance(node, ast.arg):
        function = scope_of(node).node
        assert isinstance(function, Function)
        found = ask.callers(function)
        yield from (Gap(gap.why, node, gap.detail) for gap in found.gaps)
        yield from (each for call in found.in_view for each in signatures.bind(function, call) if each.target is node)
    elif isinstance(node, ast.Call) and dumps.dumped(node):
        yield from dumps.edges(node)
    else:
        found_edges = constructs.edges_into(node)
        yield from found_edges
        if isinstance(node, ast.Call) and not found_edges and any(isinstance(each, ast.Starred) for each in node.args):
            yield Gap("unknown", node)


def _changes(container: ast.AST) -> Iterator[Edge | Gap]:
    trail = _uses_past_libraries(container)
    for gap in trail.gaps:
        if gap.why not in _ONLY_HAND_OUT or (gap.why == "decorated" and decorators.has_own_wrapper(gap.node)):
            yield gap
    for alias, path in trail.in_view:
        above, call = parent(alias), passed_to(alias)
        if call and (path or argument_around(alias) is alias or getattr(above, "arg", None)):
            yield from () if _only_reads(call) else [Gap("passed", call, last_name(call.func))]
        elif not path and isinstance(above, ast.Attribute) and _may_change_unseen(above):
            yield Gap("referenced", above, above.attr)
        elif not path:
            yield from constructs.mutations(alias)


def _uses_past_libraries(container: ast.AST) -> Answer[Use]:
    """Its uses, also once a function such as `max` or `filter` has picked it out of another container."""
    trails, starts = list[Answer[Use]](), [At(container)]
    for start in starts:
        trails.append(ask.uses(*start))
        for alias, path in trails[-1].in_view:
            if path and (call := _picking_from(alias)):
                picked = path[1:] if ask.external_name(call.func) in containers.PICKS_ONE else (EACH, *path[1:])
                if At(call, picked) not in starts:
                    starts.append(At(call, picked))
    return union(trails)


@remembered
def _picking_from(container: ast.AST) -> ast.Call | None:
    call = passed_to(container)
    return call if call and ask.external_name(call.func) in containers.PICKS_ONE | containers.PICKS_SOME else None


def _may_change_unseen(method: ast.Attribute) -> bool:
    adds = method.attr in containers.ADDS_ONE | containers.ADDS_MANY | {"setdefault"}
    return (adds and not called(method)) or method.attr in ("__setitem__", "__iadd__", "__ior__")


@remembered
def _only_reads(call: ast.Call) -> bool:
    """Whether a call that is not followed leaves the containers among its arguments as they are."""
    subject = module_of(call).whole.subject
    is_partial = ask.external_name(call.func) == "functools.partial" and bool(call.args)
    callee = call.args[0] if is_partial else invocations.invocation(call).callee
    if subject.only_reads(callee) or library_calls.container_method(call) or library_calls.makes_dict(call):
        return True

    def only_reads(origin: Origin) -> bool:
        if origin.kind == "external":
            return functions.changes_no_argument(origin.name) or origin.name.partition(".")[0] == subject.package
        if origin.kind == "class" and isinstance(origin.node, ast.ClassDef):
            return classes.foreign_bases(origin.node).isdisjoint(containers.KEEPING_BASES)
        return origin.kind == "builtin" or origin.is_none or subject.is_helper(origin.node)

    return (
        ask.objects(callee).where(lambda each: each.kind != "function" or subject.is_helper(each.node)).must(only_reads)
    )


def pick(container: ast.AST, path: Path) -> Iterator[Earlier]:
    """The values at `path` in a container, given the node that makes it."""
    if isinstance(container, ast.Call) and (call := invocations.invocation(container)).mapped:
        for step in calls.results_of(call.callee, container):
            yield step if isinstance(step, Gap) else calls.within(step, path[1:])
        return
    found, head = fillings(container), path[0]
    yield from found.gaps
    for edge in found.in_view:
        yield from edge.backward(path)
        if len(path) < len(edge.put):
            yield Gap("unknown", container)
    if isinstance(head, str) and (isinstance(container, _SEQUENCES) or _is_pairs(found)):
        # Only `dict(pairs)` asks a sequence for a key.
        yield At(container, (EACH, 1, *path[1:]))
    elif _has_plain_items(container, path, found):
        yield Origin("builtin", container)


def _is_pairs(found: Answer[Edge]) -> bool:
    return found.example(lambda edge: len(edge.put) == 2) is not None


def _has_plain_items(container: ast.AST, path: Path, found: Answer[Edge]) -> bool:
    """Whether `path` picks what no edge puts there: a dict's key, a count from `enumerate`, a string's character."""
    if isinstance(container, ast.Constant | ast.JoinedStr):
        return False
    has_keys = path[0] is EACH and found.example(lambda edge: edge.put[:1] and isinstance(edge.put[0], str))
    counts = path[1:2] in ((0,), (EACH,), (SOME,)) and _is_pairs(found) and not found.example(lambda e: 0 in e.put)
    return bool(has_keys or counts)


def put_in(container: ast.AST, path: Path) -> Iterator[Onward]:
    """The value is now at `path` in a container, under every alias."""
    found = ask.objects(container)
    in_place = isinstance(parent(container), ast.AugAssign)
    yield from (gap if gap.why in ("limit", "cycle") else _stored(container) for gap in found.gaps)
    for origin in found.in_view:
        if origin.kind != "literal":
            yield _stored(container)
        elif not origin.is_none and not (in_place and isinstance(origin.node, _CANNOT_CHANGE)):
            yield At(origin.node, path)


def _stored(container: ast.AST) -> Gap:
    return Gap("stored", container, last_name(container))


def leaves_items_alone(use: Use) -> bool:
    """Whether something that is done with a container neither reads its items nor hands them on."""
    node, call = use.node, passed_to(use.node)
    match above := parent(node):
        case ast.Subscript():
            return above.value is node and not isinstance(above.ctx, ast.Load)
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            return above.left is not node and getattr(above.left, "value", "") is not None
        case ast.Attribute():
            fills = above.attr in containers.ADDS_ONE | containers.ADDS_MANY
            return called(above) is not None and (fills or above.attr in containers.LEAVES_ITEMS)
    return (
        call is not None and above is call and ask.external_name(call.func) in ("builtins.len", "builtins.isinstance")
    )


@ask.contents.answered_by
def contents(node: ast.AST) -> ask.Contents:
    made: dict[ast.AST, None] = {}
    entries: list[Entry] = []
    gaps: list[Gap] = []
    for expression in (work := [node]):
        found = ask.values(expression)
        gaps += found.gaps
        for origin in found.in_view:
            if origin.kind != "literal":
                gaps.append(Gap("unknown", origin.node))
            elif origin.node not in made and not origin.is_none:
                made[origin.node] = None
                own = _own_contents(origin.node)
                gaps += own.gaps
                entries += filter(None, map(_entry, own.in_view))
                work += [edge.source for edge in own.in_view if edge.merges]
    return ask.Contents(entries, gaps, made)


def _own_contents(container: ast.AST) -> Answer[Edge]:
    """Its fillings, with a gap for each that is neither an entry nor a merge, as those of `zip` are."""
    if isinstance(container, ast.Call) and invocations.invocation(container).mapped:
        return Answer(gaps=[Gap("unknown", container)])
    found = fillings(container)
    odd = [Gap("unknown", edge.source) for edge in found.in_view if not edge.merges and not _entry(edge)]
    return Answer(found.in_view, [*found.gaps, *odd])


def _entry(edge: Edge) -> Entry | None:
    value = edge.source
    is_field = edge.site is edge.target and isinstance(edge.site, ast.Call)
    if isinstance(getattr(value, "ctx", None), ast.Store) and not is_field:
        statement = parent(value)
        assigned = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign | ast.AugAssign) else None
        if not assigned:
            return None
        value = assigned
    is_entry = len(edge.put) == 1 and not edge.take
    return Entry(edge.put[0], value, edge.site) if is_entry and edge.site and isinstance(value, ast.expr) else None


@ask.is_as_written.answered_by
def is_as_written(display: ast.List | ast.Tuple | ast.Set | ast.Dict) -> bool:
    is_never_filled = fillings(display).must(lambda edge: not edge.merges and not edge.mutates)
    return is_never_filled and not ask.uses(display).example(_takes_out)


def _takes_out(use: Use) -> bool:
    above = parent(use.node)
    is_deleted = isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Del)
    return not use.path and (is_deleted or getattr(above, "attr", "") in containers.REMOVES)
