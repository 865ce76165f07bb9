"""Which errors the code around a call, and around its callers, tells apart."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask
from to_responses.python.index.module import scope_of
from to_responses.python.source.nodes import Def, Function, ancestors
from to_responses.python.source.shapes import last_name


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
    """Each `try` that an error from these nodes can reach, in their own functions and in their callers."""
    return (attempt for each in way_up(nodes) for attempt in attempts_around(each))


def _handlers(node: ast.AST) -> list[set[str]]:
    """The errors that each clause around a node names."""
    clauses = (each for attempt in attempts_around(node) for each in attempt.handlers)
    return [set(map(last_name, ast.walk(each.type))) for each in clauses if each.type]


def handled_errors(node: ast.AST) -> set[str]:
    return {name for names in _handlers(node) for name in names}


def noticed_around(node: ast.AST) -> set[str]:
    """Like `handled_errors`, with the errors that the decorators and context managers around a node name."""
    function = scope_of(node).frame.node
    wrappers: list[ast.expr] = list(getattr(function, "decorator_list", ()))
    wrappers += [item.context_expr for above in ancestors(node) for item in getattr(above, "items", ())]
    code: list[ast.AST] = [*wrappers]
    for wrapper in wrappers:
        found = ask.near(wrapper.func if isinstance(wrapper, ast.Call) else wrapper).in_view
        code += [each.node for each in found if isinstance(each.node, Def | ast.ClassDef)]
    return handled_errors(node) | {last_name(each) for part in code for each in ast.walk(part)}


def way_up(starts: list[ast.AST]) -> Iterator[ast.AST]:
    """Every place where an error raised at one of `starts` surfaces: callers, and whoever waits for their futures."""
    work = dict.fromkeys(starts)
    for node in (pending := list(work)):
        yield node
        function = scope_of(node).frame.node
        for call in ask.callers(function).in_view if isinstance(function, Function) else ():
            waits = [
                each
                for each in ask.uses(call.node).aliases
                if isinstance(each, ast.Await) or last_name(getattr(each, "func", None)) == "result"
            ]
            fresh = [each for each in (call.node, *waits) if each not in work]
            work.update(dict.fromkeys(fresh))
            pending += fresh
