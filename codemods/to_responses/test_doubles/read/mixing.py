"""Test code that is rewritten for a double must serve that double alone."""

import ast
from collections.abc import Iterable

from to_responses.python.flow import ask, classes, fixtures
from to_responses.python.flow.values import Entry
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Function, parent
from to_responses.python.source.shapes import integer, string
from to_responses.test_doubles.read.reading import Reading, Unsupported, known

_SHARED = "test code that other values reach too"


def check(reading: Reading) -> None:
    """Wherever ways meet, a method or a recorded request must come by each of them."""
    for node in reading.merge_points:
        strangers = [each for each in _sources(node) if each not in reading.visited and not _is_blank(each)]
        if strangers or fixtures.is_computed_request(node):
            raise Unsupported(node, _SHARED)


def _sources(node: ast.AST) -> Iterable[ast.AST]:
    match node:
        case ast.arg() if isinstance(function := scope_of(node).node, Function) and node is not function.args.kwarg:
            return [each.node for each in known(ask.origins_until(node, _AllBut(node)), _SHARED) if each.kind == "stop"]
        case ast.Name(ctx=ast.Load()):
            return variable(node).reaching(node)
        case ast.IfExp():
            return [node.body, node.orelse]
        case ast.BoolOp():
            return node.values
        case ast.BinOp():
            return [node.left, node.right]
        case ast.List(ctx=ast.Load()):
            return [each.value for each in _entries(node)]
        case ast.Subscript(ctx=ast.Load(), value=holder) if string(node.slice) is None and integer(node.slice) is None:
            return _values_of(holder)
        case ast.Call(func=ast.Attribute(attr="values" | "items", value=holder)):
            return _values_of(holder)
        case ast.Attribute(ctx=ast.Load(), value=ast.Name(id="self")):
            stores = [each for each in module_of(node).attributes[node.attr] if isinstance(each.ctx, ast.Store)]
            return [each for each in stores if classes.own_class(each.value) is classes.own_class(node.value)]
        case ast.Tuple(ctx=ast.Load()) if isinstance(parent(node), ast.For | ast.comprehension):
            return node.elts
    return []


class _AllBut:
    """Stops a trace after its first step."""

    def __init__(self, start: ast.AST) -> None:
        self.start = start

    def __contains__(self, node: object) -> bool:
        return node is not self.start


def _entries(container: ast.AST) -> tuple[Entry, ...]:
    """What tests put in a container. One that goes out of view has a use that is refused for itself."""
    return ask.contents(container).in_view


def _values_of(holder: ast.expr) -> list[ast.expr]:
    """The values of a dict that is read under any key."""
    return [each.value for each in _entries(holder) if isinstance(each.key, str)]


def _is_blank(node: ast.AST) -> bool:
    """A constant or an empty container, or a name that is given one."""
    above = parent(node)
    if isinstance(above, ast.Assign | ast.AnnAssign) and node is not above.value:
        return not above.value or _is_blank(above.value)
    return isinstance(node, ast.Constant) or ast.unparse(node) in ("[]", "{}", "()", "dict()", "list()")
