"""What can be in a list of messages."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from to_responses.assumptions import Assumption
from to_responses.chat.content import non_text
from to_responses.chat.requests import given
from to_responses.chat.results import Results
from to_responses.chat.sites import Site
from to_responses.python.flow import ask, records
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test, module_of, scope_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import dict_items, last_name, string


class Turn(NamedTuple):
    """A message dict, with every value that each key can get. It is `open` if it may have more keys."""

    node: ast.AST
    fields: dict[str, list[ast.expr]]
    open: bool
    is_plain_text: bool = False
    """Whether it is known to be just a role and a text, which both APIs take alike."""

    @property
    def roles(self) -> set[str]:
        """The roles it can have, with "" for one that is not visible."""
        return _roles(self.node)

    @property
    def is_bare(self) -> bool:
        return not self.open and self.fields.keys() == {"role", "content"} and not self.roles & {"tool", "function"}

    def has(self, key: str) -> bool:
        return key in self.fields and any(given(value).may() for value in self.fields[key])

    @property
    def is_dump(self) -> bool:
        """Whether it is made from the fields of a record."""
        return any(isinstance(getattr(each, "ctx", None), ast.Store) for each in self.fields.get("role", ()))

    def shows(self, key: str) -> bool:
        """Like `has`. But a record has each of its fields, so only a value in view shows that one is used."""
        if not self.is_dump:
            return self.has(key)
        found = union(map(given, self.fields.get(key, ())))
        return found.assuming(Assumption.PLAIN_MESSAGES, lambda gap: gap.why != "unparsable").may()

    def non_text(self) -> Answer[Origin]:
        """What its content can be other than text. Chat too takes None from the assistant only."""
        return _non_text(self.node)


class Conversation(NamedTuple):
    """`replies` are the calls whose message objects are in it. `unseen` is whatever else may be."""

    lists: list[ast.AST]
    turns: list[Turn]
    replies: list[Site]
    unseen: list[Origin | Gap]

    @property
    def unusual(self) -> list[Turn]:
        """The turns that are not plain text. A history that hundreds of calls send has few of them."""
        return [each for each in self.turns if not each.is_plain_text]


@remembered
def conversation(messages: ast.expr, results: Results) -> Conversation:
    """All the names of one list get the same object."""
    sites, others = results.origins(messages)
    only = None if sites else others.only()
    if only and isinstance(only.node, ast.List) and only.node is not messages:
        return conversation(only.node, results)
    replies, others = results.origins(messages, (EACH,))
    turns = [_sent_turn(each.node) for each in others.in_view if each.kind == "literal" and not each.is_none]
    unseen: list[Origin | Gap] = [*(each for each in others.in_view if each.kind != "literal"), *others.gaps]
    return Conversation(list(ask.contents(messages).containers), turns, replies, unseen)


@remembered
def _sent_turn(node: ast.AST) -> Turn:
    turn = _turn(node)
    return turn._replace(is_plain_text=isinstance(node, ast.Dict) and turn.is_bare and not turn.non_text().may())


@remembered
def _turn(node: ast.AST) -> Turn:
    found = ask.contents(node)
    fields = defaultdict(list)
    for entry in found.in_view:
        fields[entry.key].append(entry.value)
    named = {key: values for key, values in fields.items() if isinstance(key, str)}
    return Turn(node, named, bool(found.gaps) or len(named) < len(fields))


@remembered
def _roles(node: ast.AST) -> set[str]:
    found = union(map(ask.origins, _turn(node).fields.get("role", ())))
    return {string(each.node) or "" for each in found.in_view} | ({""} if found.gaps else set())


@remembered
def _non_text(node: ast.AST) -> Answer[Origin]:
    roles = _roles(node)
    found = union(non_text(each, bool(roles & {"tool", "function"})) for each in _turn(node).fields.get("content", ()))
    return found if roles & {"assistant", ""} else found.where(lambda each: not each.is_none)


def turns_beside(program: Program, key: str) -> Iterator[Turn]:
    """Every message that is written in a function which also mentions a key, outside tests."""
    paths = set(program.having("strings", "role")) & set(program.having("strings", key))
    for module in program.modules(sorted(each for each in paths if not program.is_test(each))):
        frames = {scope_of(each).frame for each in module.strings if each.value == key}
        for role in (each for each in module.strings if each.value == "role"):
            if "content" in (dict_items(parent(role)) or ()) and scope_of(role).frame in frames:
                yield _turn(parent(role))


def field_of_record(message: Origin | Gap, name: str) -> list[ast.AST]:
    """The visible values of a field, where a message is a model or a dataclass of the project's, or a dump of one.

    If only a framework or a parser makes such records, the field is there for outsiders to fill, and is given itself.
    """
    node = message.node
    found = [message] if isinstance(message, Origin) else []
    classes = [each.node for each in found if each.kind == "instance"]
    if isinstance(node, ast.Call) and last_name(node.func) in ("model_dump", "dict", "asdict"):
        dumped = union(map(ask.objects, (*node.args[:1], getattr(node.func, "value", node))))
        classes = [each.node for each in dumped.in_view if each.kind == "instance"]
        if dumped.gaps:
            classes += [each for each in _message_classes(module_of(node).program) if _is_made_out_of_view(each)]
    fields = {each: records.fields(each) for each in classes if isinstance(each, ast.ClassDef)}
    # A tool's result has a name too, which is dropped.
    having = [
        cls for cls, own in fields.items() if name in own and "tool_call_id" not in own and records.is_record(cls)
    ]
    values = union(given(fields[each][name]) for each in having).where(lambda each: string(each.node))
    return [
        *(each.node for each in values.in_view),
        *(fields[each][name] for each in filter(_is_made_out_of_view, having)),
    ]


@remembered
def _message_classes(program: Program) -> list[ast.ClassDef]:
    paths = sorted(path for path in program.having("defined", "role") if not program.is_test(path))
    found = (each for module in program.modules(paths) for each in module.classes)
    return [each for each in found if records.fields(each).keys() >= {"role", "content"}]


def _is_made_out_of_view(cls: ast.ClassDef) -> bool:
    return not ask.constructions(cls).example(lambda each: not in_test(each.node))
