"""What can be in a list of messages."""

import ast
import re
from collections import defaultdict
from typing import NamedTuple

from to_responses.analysis import containers, origins
from to_responses.analysis.memo import TooFar, query, remembered
from to_responses.analysis.module import module_of, parent
from to_responses.analysis.requests import given
from to_responses.analysis.results import Results
from to_responses.analysis.shapes import last_name, string
from to_responses.analysis.sites import Site
from to_responses.analysis.values import EACH, Origin, unknown
from to_responses.analysis.variables import variable

_COLLECTIONS = (
    "collections.",
    "queue.",
    "itertools.",
    "builtins.sum(",
    "builtins.filter(",
    "dataclasses.field(",
    "pydantic.Field(",
)


class Turn(NamedTuple):
    """A message dict, with every value that each key can get. It is `open` if it may have more keys."""

    node: ast.AST
    fields: dict[str, list[ast.expr]]
    open: bool

    @property
    def roles(self) -> set[str]:
        """The roles it can have, with "" for one that is not visible."""
        return {string(each.node) or "" for value in self.fields.get("role", ()) for each in origins.origins(value)}

    @property
    def is_bare(self) -> bool:
        return not self.open and self.fields.keys() == {"role", "content"} and not self.roles & {"tool", "function"}

    def has(self, key: str) -> bool:
        return any(given(value) for value in self.fields.get(key, ()))


class Conversation(NamedTuple):
    """`replies` are the calls whose message objects are in it. `unseen` is whatever else may be."""

    lists: list[ast.AST]
    turns: list[Turn]
    replies: list[Site]
    unseen: list[Origin]


@remembered
def conversation(messages: ast.expr, results: Results) -> Conversation:
    try:
        with module_of(messages).program.memo.apart():
            replies, others = results.sources(messages, (EACH,))
            turns = [_turn(each.node) for each in others if each.kind == "literal" and not each.is_none]
            unseen = [each for each in others if each.kind != "literal"]
            return Conversation(containers.flattened(messages)[0], turns, replies, unseen)
    except TooFar:
        return Conversation([], [], [], [unknown(messages, "too-far")])


@remembered
def _turn(node: ast.AST) -> Turn:
    found = containers.flattened(node)[1]
    fields = defaultdict(list)
    for entry in found.entries:
        fields[entry.key].append(entry.value)
    named = {key: values for key, values in fields.items() if isinstance(key, str)}
    return Turn(node, named, bool(found.unseen) or len(named) < len(fields))


def is_text(content: Origin) -> bool:
    """Content counts as text unless a list, a part, None or an outsider's untyped value can be it."""
    if content.kind == "literal":
        return not content.is_none and not _is_structured(content.node)
    if content.kind == "external":
        return not content.name.startswith(_COLLECTIONS)
    annotation = getattr(content.node, "annotation", None)
    if content.name == "exported":
        return annotation is not None and not re.search(r"Any|object", ast.unparse(annotation))
    return (
        content.kind != "unknown"
        or content.name not in ("unparsable", "too-far", "decorated")
        or annotation is not None
    )


class _Lists:
    """The names that the program declares to be lists, or appends to."""

    def __contains__(self, node: object) -> bool:
        if not isinstance(node, ast.Name | ast.arg) or isinstance(getattr(node, "ctx", None), ast.Load):
            return False
        annotation = getattr(node if isinstance(node, ast.arg) else parent(node), "annotation", None)
        if annotation and re.search(r"(?i)list|sequence|iterable|part", ast.unparse(annotation)):
            return True
        return any(last_name(parent(read)) in ("append", "extend", "insert") for read in variable(node).reached(node))


@remembered
def hides_a_list(content: ast.expr) -> bool:
    """Whether content that comes from out of view is handled as a list on its way."""
    if all(each.kind == "literal" for each in origins.origins(content)):
        return False
    return any(each.kind == "stop" for each in origins.trace(content, (), _Lists(), whole=True))


@query(lambda node: False)
def _is_structured(node: ast.AST) -> bool:
    match node:
        case ast.Constant() | ast.JoinedStr():
            return False
        case ast.BinOp(op=ast.Add() | ast.Mult()):
            return _has_structured(_operands(node))
        case ast.Subscript() | ast.AugAssign():
            return _has_structured([node.value])
    return not isinstance(node, ast.BinOp)


def _operands(node: ast.expr) -> list[ast.expr]:
    found = []
    while isinstance(node, ast.BinOp):
        found.append(node.right)
        node = node.left
    return [*found, node]


def _has_structured(operands: list[ast.expr]) -> bool:
    if any(isinstance(each, ast.JoinedStr) or string(each) is not None for each in operands):
        return False
    return any(
        each.kind == "literal" and _is_structured(each.node) for part in operands for each in origins.origins(part)
    )
