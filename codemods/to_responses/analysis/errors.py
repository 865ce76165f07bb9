"""Which errors the code around a call, and around its callers, tells apart."""

import ast
from collections.abc import Iterator

from to_responses.analysis import calls, origins, uses
from to_responses.analysis.module import Def, Function, ancestors, scope_of
from to_responses.analysis.shapes import last_name


def _handlers(node: ast.AST) -> Iterator[tuple[ast.ExceptHandler, set[str]]]:
    """The clauses of each `try` around a node in its own function, nearest first, with the errors that they name."""
    child = node
    for above in ancestors(node):
        if above is scope_of(node).frame.node:
            break
        if isinstance(above, ast.Try | ast.TryStar) and child in above.body:
            yield from ((each, set(map(last_name, ast.walk(each.type)))) for each in above.handlers if each.type)
        child = above


def handled_errors(node: ast.AST) -> set[str]:
    return {name for _, names in _handlers(node) for name in names}


def handler_of(node: ast.AST, *errors: str) -> ast.ExceptHandler | None:
    """The first clause around a node that names one of the errors."""
    return next((handler for handler, names in _handlers(node) if not names.isdisjoint(errors)), None)


def noticed_around(node: ast.AST) -> set[str]:
    """Like `handled_errors`, with the errors that the decorators and context managers around a node name."""
    function = scope_of(node).frame.node
    wrappers: list[ast.expr] = list(getattr(function, "decorator_list", ()))
    wrappers += [item.context_expr for above in ancestors(node) for item in getattr(above, "items", ())]
    code: list[ast.AST] = [*wrappers]
    for wrapper in wrappers:
        found = origins.near(wrapper.func if isinstance(wrapper, ast.Call) else wrapper)
        code += [each.node for each in found if isinstance(each.node, Def | ast.ClassDef)]
    return handled_errors(node) | {last_name(each) for part in code for each in ast.walk(part)}


def way_up(starts: list[ast.AST]) -> Iterator[ast.AST]:
    """Every place where an error raised at one of `starts` surfaces: callers, and whoever waits for their futures."""
    work = dict.fromkeys(starts)
    for node in (pending := list(work)):
        yield node
        function = scope_of(node).frame.node
        for call in calls.callers(function).invocations if isinstance(function, Function) else ():
            waits = [
                each
                for each in uses.follow(call.node).stations
                if isinstance(each, ast.Await) or last_name(getattr(each, "func", None)) == "result"
            ]
            fresh = [each for each in (call.node, *waits) if each not in work]
            work.update(dict.fromkeys(fresh))
            pending += fresh
