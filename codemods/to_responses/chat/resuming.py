"""Whether a program may leave a stream half read, and go on with it in another loop or at another time."""

import ast

from to_responses.chat.results import Consumer, consumer_of
from to_responses.chat.sites import Site
from to_responses.python.flow import ask
from to_responses.python.index.module import scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Function, ancestors, inside, parent
from to_responses.python.source.shapes import is_argument_of, passed_to


def may_resume(site: Site, consumers: list[Consumer]) -> bool:
    if not any(map(_may_stop_early, consumers)):
        return False
    return bool(site.wrapper) or any(map(_may_be_read_again, ask.uses(site.node).aliases))


def _may_stop_early(consumer: Consumer) -> bool:
    if isinstance(consumer, ast.comprehension):
        whole = parent(consumer)
        return isinstance(whole, ast.GeneratorExp) and not is_argument_of(whole, "join", "list", "tuple")
    if isinstance(consumer, ast.Call):
        return ask.external_name(consumer.func) not in ("builtins.list", "builtins.tuple")
    return any(isinstance(each, ast.Break | ast.Return | ast.Yield | ast.YieldFrom) for each in ast.walk(consumer))


def _may_be_read_again(alias: ast.AST) -> bool:
    """Whether a place that holds the stream may give it out more than once."""
    if not isinstance(getattr(alias, "ctx", None), ast.Load):
        return False
    if not isinstance(alias, ast.Name):
        return isinstance(alias, ast.Attribute | ast.Subscript)
    name, function = variable(alias), scope_of(alias).frame.node
    bindings = name.reaching(alias)
    if not _hands_out(alias):
        return False
    if _is_repeated(alias, bindings):
        return True
    if isinstance(function, Function) and scope_of(alias).frame is not name.scope.frame:
        calls = ask.callers(function)
        return len(calls.in_view) > 1 or any(_is_repeated(each.node, bindings) for each in calls.in_view)
    later = [read for each in bindings for read in name.reached(each) if _hands_out(read) and read is not alias]
    return any(not _are_alternatives(alias, read) for read in later)


def _hands_out(read: ast.Name) -> bool:
    call = passed_to(read)
    is_looked_at = call is not None and ask.external_name(call.func).startswith(("builtins.", "logging."))
    return consumer_of(read) is not None or (call is not None and not is_looked_at)


def _is_repeated(node: ast.AST, bindings: list[ast.AST]) -> bool:
    """Whether a node is in a loop that makes no new stream."""
    loops = (each for each in ancestors(node) if isinstance(each, ast.For | ast.AsyncFor | ast.While))
    around = (loop for loop in loops if isinstance(loop, ast.While) or not inside(node, loop.iter))
    return any(not any(inside(each, loop) for each in bindings) for loop in around)


def _are_alternatives(one: ast.AST, other: ast.AST) -> bool:
    """Whether two nodes are in different branches of one `if`."""

    def is_in(node: ast.AST, block: list[ast.stmt]) -> bool:
        return any(inside(node, each) for each in block)

    tests = (each for each in ancestors(one) if isinstance(each, ast.If))
    pairs = ((one, other), (other, one))
    return any(is_in(first, each.body) and is_in(second, each.orelse) for each in tests for first, second in pairs)
