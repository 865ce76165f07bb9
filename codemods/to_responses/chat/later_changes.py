"""Whether a value may be changed while it waits to be sent: in a dict of options, a `partial` or a coroutine."""

import ast

from to_responses.python.flow import ask
from to_responses.python.flow.values import EACH, At
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.libraries.containers import ADDS_MANY, ADDS_ONE, REMOVES
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, ancestors, inside, parent
from to_responses.python.source.shapes import same

_LOOPS = ast.For | ast.AsyncFor | ast.While
_CHANGING = {*ADDS_ONE, *ADDS_MANY, *REMOVES, "reverse", "rotate", "sort", "setdefault"}


def may_change_while_held(value: ast.expr, holders: list[ast.AST]) -> bool:
    """`holders` make the containers that the value is put into."""
    found = ask.objects(value)
    sources = {*(each.node for each in found.in_view), *(gap.node for gap in found.gaps)}
    starts = [each for each in sources if isinstance(each, ast.expr | ast.arg) and each is not value]
    uses = (use for each in starts for path in ((), (EACH,)) for use in ask.uses(each, path).in_view)
    changes = list(filter(_changes, [*(use.node for use in uses if not use.path), *_spelled_alike(value)]))
    if not changes:
        return False
    aliases = [alias for each in holders for alias in ask.uses_until(each, _is_awaited).aliases]
    reads = [each for each in aliases if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load)]
    if any(isinstance(each, ast.Attribute) for each in aliases) or not all(map(_is_local, reads)):
        return True
    return any(
        _runs_in_between(each, value, read) or _runs_in_a_later_round(each, value, read, starts)
        for each in _with_callers(changes)
        for read in reads
    )


def _is_awaited(at: At) -> bool:
    return isinstance(at.node, ast.Await)


def _runs_in_a_later_round(node: ast.AST, value: ast.expr, read: ast.Name, sources: list[ast.expr | ast.arg]) -> bool:
    """Whether a loop puts one value away and changes it, round after round, before it is read."""
    loops = (each for each in ancestors(value) if isinstance(each, _LOOPS) and inside(node, each))
    return any(not inside(read, loop) and not all(inside(each, loop) for each in sources) for loop in loops)


def _spelled_alike(value: ast.expr) -> list[ast.AST]:
    """An attribute of an object that is not traced has no uses of its own."""
    others = module_of(value).attributes[value.attr] if isinstance(value, ast.Attribute) else []
    return [each for each in others if isinstance(each.ctx, ast.Load) and same(each, value)]


def _changes(alias: ast.AST) -> bool:
    above = parent(alias)
    if isinstance(above, ast.Subscript) and above.value is alias:
        return not isinstance(above.ctx, ast.Load) or _changes(above)
    if isinstance(above, ast.AugAssign):
        return above.target is alias
    return isinstance(above, ast.Attribute) and above.attr in _CHANGING


def _is_local(read: ast.Name) -> bool:
    return scope_of(read).frame is variable(read).scope.frame


def _with_callers(nodes: list[ast.AST]) -> list[ast.AST]:
    found = dict.fromkeys(nodes)
    for function in (work := [scope_of(each).frame.node for each in nodes]):
        calls = [each.node for each in ask.callers(function).in_view] if isinstance(function, Def) else []
        work += [scope_of(each).frame.node for each in calls if each not in found]
        found.update(dict.fromkeys(calls))
    return list(found)


def _runs_in_between(node: ast.AST, value: ast.expr, read: ast.Name) -> bool:
    """Whether a node may run after a variable has got the value, and before one read of it."""
    frame, span = scope_of(read).frame, module_of(read).text.span
    if scope_of(node).frame is not frame:
        return False
    loops = [each for each in ancestors(read) if isinstance(each, _LOOPS)]
    for put in [value] if scope_of(value).frame is frame else variable(read).bindings:
        if span(put).start < span(node).start < span(read).start and not inside(node, parent(put)):
            return True
        if any(inside(node, loop) and not inside(put, loop) for loop in loops):
            return True
    return False
