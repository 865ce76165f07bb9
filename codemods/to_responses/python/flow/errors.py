"""Where an error goes: from the node that raises it, through each caller and whoever waits for its result."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, attributes, classes, members
from to_responses.python.flow.answers import Answer, Gap
from to_responses.python.flow.values import Invocation
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import body_scope, in_test, scope_of
from to_responses.python.source.nodes import Def, Function, ancestors, parent
from to_responses.python.source.shapes import last_name, passed_to


def attempts_around(node: ast.AST) -> Iterator[ast.Try | ast.TryStar]:
    """Each `try` whose body has a node, in its own function, nearest first."""
    child = node
    for above in ancestors(node):
        if above is scope_of(node).frame.node:
            break
        if isinstance(above, ast.Try | ast.TryStar) and child in above.body:
            yield above
        child = above


def attempts_on_way_up(nodes: list[ast.AST]) -> Iterator[ast.Try | ast.TryStar]:
    """Each `try` in view that an error from these nodes can reach, in their own functions and in their callers."""
    return (attempt for each in way_up(nodes) for attempt in attempts_around(each))


def way_up(starts: list[ast.AST]) -> Iterator[ast.AST]:
    """The places in view where an error from one of `starts` surfaces."""
    return iter(dict.fromkeys(place for each in starts for place in surfaces(each).in_view))


@remembered
def surfaces(start: ast.AST) -> Answer[ast.AST]:
    """Every place where an error raised at a node surfaces, nearest first. Callers out of view are gaps."""
    places, left = [start, *_where_it_ends(start)], set[ast.AST]()
    gaps: list[Gap] = []
    for node in places:
        function = scope_of(node).frame.node
        lazy = next((each for each in ancestors(node) if isinstance(each, ast.GeneratorExp)), None)
        if lazy and lazy not in left:
            left.add(lazy)
            places += (use.node for use in ask.uses(lazy).in_view)
        if isinstance(function, Function) and function not in left:
            left.add(function)
            above = _outside(function)
            places += above.in_view
            gaps += above.gaps
    return Answer(dict.fromkeys(places), gaps)


def _where_it_ends(start: ast.AST) -> list[ast.AST]:
    """Where the coroutine, task or future that a library's call makes is waited for."""
    if not isinstance(start, ast.Call) or isinstance(parent(start), ast.Await):
        return []
    call = ask.invocation(start)
    is_put_off = call.callee is not start.func or any(map(_waits, ask.uses(start).aliases))
    return list(_where_it_is_read(call, is_generator=False).in_view) if is_put_off else []


@remembered
def _outside(function: Function) -> Answer[ast.AST]:
    found = ask.callers(function).then(lambda call: _where_it_runs(function, call))
    if isinstance(function, Def) and classes.is_property(function):
        return attributes.reads(function, function.name)
    beyond = (place for gap in found.gaps for place in _past(gap, function))
    return Answer([*found.in_view, *beyond], found.gaps)


def _past(gap: Gap, function: Function) -> Iterator[ast.AST]:
    """Where an error may come back into view from a caller that is not: where that was given the function or object."""
    if gap.why not in ("referenced", "decorated"):
        return
    if isinstance(gap.node, ast.expr):
        given = passed_to(gap.node) or gap.node
        yield from (gap.node, *(each.node for each in ask.uses(given).in_view))
        return
    for parameter in _taken_by_own_decorators(function) if gap.why == "decorated" else ():
        yield from (each.node for each in ask.uses(parameter).in_view)
    if isinstance(owner := parent(function), ast.ClassDef) and not classes.is_exported(owner):
        for made in (each.node for each in ask.constructions(owner).in_view if not in_test(each.node)):
            yield made
            yield from (each.node for each in ask.uses(made).in_view if _may_run(each.node, function))


def _taken_by_own_decorators(function: Function) -> Iterator[ast.arg]:
    for decorator in getattr(function, "decorator_list", ()):
        for origin in ask.near(decorator).in_view:
            if isinstance(origin.node, Def):
                yield from [each for each in origin.node.args.args if not classes.owner_of_self(each)][:1]
            elif isinstance(origin.node, ast.ClassDef):
                methods = members.own(origin.node, "exact", "__init__" if origin.kind == "class" else "__call__")
                yield from (first for each in methods if isinstance(each, Def) for first in each.args.args[1:2])


def _may_run(instance: ast.AST, method: Function) -> bool:
    """Whether a use of an object is anything but that of a member which the project defines."""
    member, owner = parent(instance), classes.class_around(method)
    return not (isinstance(member, ast.Attribute) and owner and members.own(owner, "", member.attr))


def _where_it_runs(function: Function, call: Invocation) -> Answer[ast.AST]:
    """A generator runs where it is read, and a coroutine or a task raises where it is waited for."""
    is_generator = any(not isinstance(each, ast.Return) for each in body_scope(function).exits)
    is_waited = not isinstance(function, ast.AsyncFunctionDef) or isinstance(parent(call.node), ast.Await)
    if is_waited and not is_generator and call.callee is call.node.func:
        return Answer([call.node])
    return _where_it_is_read(call, is_generator)


def _where_it_is_read(call: Invocation, is_generator: bool) -> Answer[ast.AST]:
    trail = ask.uses_until(call.node, lambda at: not is_generator and _waits(at.node))
    later = [use.node for use in trail.in_view if is_generator or call.mapped or _waits(use.node)]
    later += (each for use in trail.in_view for each in _once_done(use.node))
    return Answer([call.node, *later, *(each for each in trail.aliases if isinstance(each, ast.Call))], trail.gaps)


def _once_done(tasks: ast.AST) -> list[ast.AST]:
    """Tasks are not followed through `wait`, so any that its function takes the result of may be one of them."""
    call = passed_to(tasks)
    if not call or ask.external_name(call.func) not in ("asyncio.wait", "concurrent.futures.wait"):
        return []
    waits = (each for each in ast.walk(scope_of(call).frame.node) if _waits(each))
    return [each for each in waits if not isinstance(getattr(each, "value", None), ast.Call)]


def _waits(node: ast.AST) -> bool:
    return isinstance(node, ast.Await) or last_name(getattr(node, "func", None)) == "result"
