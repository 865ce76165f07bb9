"""As much of a string's text as the source shows."""

import ast

from to_responses.python.flow import ask
from to_responses.python.flow.values import Origin
from to_responses.python.source.shapes import string

UNSEEN = "{}"


def text_of(origin: Origin) -> str:
    """The text, with `{NAME}` for an environment variable and `{}` for any other part that is not a constant."""
    return _text(origin, frozenset())


def _text(origin: Origin, around: frozenset[ast.AST]) -> str:
    if origin.kind == "env":
        return f"{{{origin.name}}}"
    if origin.node in around:
        return UNSEEN
    around |= {origin.node}
    match node := origin.node:
        case ast.JoinedStr():
            return "".join(_part(each, around) for each in node.values)
        case ast.BinOp(op=ast.Add()):
            return _part(node.left, around) + _part(node.right, around)
    return UNSEEN if (text := string(node)) is None else text


def _part(node: ast.expr, around: frozenset[ast.AST]) -> str:
    match node:
        case ast.FormattedValue():
            return _part(node.value, around)
        case ast.Call(func=ast.Attribute(attr="rstrip" | "strip", value=inner)):
            return _part(inner, around).rstrip("/")
    only = ask.origins(node).only()
    return _text(only, around) if only else UNSEEN
