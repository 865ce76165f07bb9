"""What can be in a list of messages."""

import ast
import re
from collections import defaultdict
from typing import NamedTuple

from to_responses.chat.requests import given
from to_responses.chat.results import Results
from to_responses.chat.sites import Site
from to_responses.python.flow import containers, origins, records
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, string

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
    replies, others = results.sources(messages, (EACH,))
    turns = [_turn(each.node) for each in others if each.kind == "literal" and not each.is_none]
    unseen = [each for each in others if each.kind != "literal"]
    return Conversation(containers.flattened(messages)[0], turns, replies, unseen)


@remembered
def _turn(node: ast.AST) -> Turn:
    found = containers.flattened(node)[1]
    fields = defaultdict(list)
    for entry in found.entries:
        fields[entry.key].append(entry.value)
    named = {key: values for key, values in fields.items() if isinstance(key, str)}
    return Turn(node, named, bool(found.unseen) or len(named) < len(fields))


def field_of_record(message: Origin, name: str) -> list[ast.AST]:
    """The visible values of a field, where a message is a model or a dataclass of the project's, or a dump of one."""
    node, found = message.node, [message]
    if isinstance(node, ast.Call) and last_name(node.func) in ("model_dump", "dict", "asdict"):
        found = [
            each for subject in (*node.args[:1], getattr(node.func, "value", node)) for each in origins.objects(subject)
        ]
    made = [each.node for each in found if each.kind == "instance" and isinstance(each.node, ast.ClassDef)]
    fields = [records.fields(each) for each in made if records.is_record(each)]
    # A tool's result has a name too, which is dropped.
    values = [
        origin.node for each in fields if name in each and "tool_call_id" not in each for origin in given(each[name])
    ]
    return [each for each in values if string(each)]


def is_text(content: Origin) -> bool:
    """Content counts as text unless a list, a part, None or an outsider's untyped value can be it."""
    if content.kind == "literal":
        return not content.is_none and not _is_structured(content.node)
    if content.kind == "external":
        return not content.name.startswith(_COLLECTIONS) and content.name not in ("json.loads()", "json.load()")
    annotation = getattr(content.node, "annotation", None)
    if content.name == "exported":
        return annotation is not None and not re.search(r"Any|object", ast.unparse(annotation))
    return (
        content.kind != "unknown"
        or annotation is not None
        or not (content.name in ("unparsable", "too-far") or _has_own_decorator(content))
    )


def _has_own_decorator(parameter: Origin) -> bool:
    """A framework's decorator passes text, but one of the project's own may put parts in its place."""
    decorators = getattr(scope_of(parameter.node).node, "decorator_list", ()) if parameter.name == "decorated" else ()
    return any(origin.kind == "function" for each in decorators for origin in origins.near(getattr(each, "func", each)))


class _Telling:
    """The places that tell what content is: names that are declared `str` or used as lists, and unseen messages."""

    def __contains__(self, node: object) -> bool:
        return isinstance(node, ast.AST) and (_declared(node) == "str" or _may_be_list(node))


def _declared(node: ast.AST) -> str:
    is_binding = isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
    annotation = (
        getattr(node if isinstance(node, ast.arg) else parent(node), "annotation", None) if is_binding else None
    )
    return ast.unparse(annotation) if annotation else ""


def _may_be_list(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript | ast.Call):
        return _is_content_of_unseen_message(node)
    if not isinstance(node, ast.Name | ast.arg) or isinstance(getattr(node, "ctx", None), ast.Load):
        return False
    appended = (last_name(parent(read)) in ("append", "extend", "insert") for read in variable(node).reached(node))
    return bool(re.search(r"(?i)list|sequence|iterable|part", _declared(node))) or any(appended)


def _is_content_of_unseen_message(node: ast.Subscript | ast.Call) -> bool:
    if isinstance(node, ast.Subscript):
        message, key = node.value, node.slice
    elif isinstance(node.func, ast.Attribute) and node.func.attr == "get" and node.args:
        message, key = node.func.value, node.args[0]
    else:
        return False
    is_reply = (string(getattr(message, "slice", None)) or getattr(message, "attr", "")) in ("message", "delta")
    return (
        string(key) == "content" and not is_reply and any(each.kind != "literal" for each in origins.origins(message))
    )


@remembered
def hides_a_list(content: ast.expr) -> bool:
    """Whether content that comes from out of view is handled as a list on its way."""
    if all(each.kind == "literal" for each in origins.origins(content)):
        return False
    return any(
        each.kind == "stop" and _may_be_list(each.node) for each in origins.trace(content, (), _Telling(), whole=True)
    )


@query(lambda node, cut: False)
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
