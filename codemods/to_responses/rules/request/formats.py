"""Structured output: `response_format` and `verbosity` become `text`, and a model class becomes `text_format`.

response_format={"type": "json_object"}
text={"format": {"type": "json_object"}}
"""

import ast
import re

from to_responses.chat.requests import given
from to_responses.chat.results import access
from to_responses.python.flow import ask, members
from to_responses.python.flow.values import Origin
from to_responses.python.source.nodes import bound_name
from to_responses.python.source.shapes import dict_items, is_none, string
from to_responses.rewrite.changes import Changes, code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request import literals
from to_responses.rules.request.slots import Slot

UNKNOWN_FORMAT = Reason(
    "chat-keyword", "response_format may be a class or a dict, which go in different keywords. Pass one kind."
)
FALSY_MODEL = Reason(
    "chat-keyword",
    "The model defines {name} {where}, and Responses gives None for an answer that is false. Use a named method.",
)

_WRITES_COMMENTARY = re.compile(r"gpt-(5\.([4-9]|\d\d)|[6-9])")
_FIRST_SDK_TO_SKIP_COMMENTARY = (3, 14, 1)


def asks_for_json(draft: Draft) -> bool:
    return not draft.site.request.values("response_format").must(_is_plain_text)


def _is_plain_text(response_format: Origin) -> bool:
    kind = ask.values(response_format.node, ("type",)).only()
    return kind is not None and string(kind.node) == "text"


def _truth_method(model: Origin) -> ast.AST | None:
    """The method by which a model's instances can be false."""
    names = ("__bool__", "__len__") if model.kind == "class" else ()
    return next((method for name in names for method in members.own(model.node, "exact", name)), None)


def _is_class(slot: Slot) -> bool:
    return slot.draft.site.name != "create" and not given(slot.value).must(lambda each: each.kind == "literal")


def _says_nothing(value: ast.expr) -> bool:
    items = dict_items(value) or {}
    return is_none(value) or (items.keys() == {"type"} and string(items["type"]) == "text")


def convert_format(slot: Slot) -> None:
    draft, values = slot.draft, given(slot.value)
    if _says_nothing(slot.value):
        slot.drop()
        return
    if _is_class(slot):
        reads = (access(read.node) for read in draft.run.results.by_site[draft.site])
        is_model = values.must(lambda each: each.kind == "class") or any(
            each and each.name == "parsed" for each in reads
        )
        if not is_model or values.example(lambda each: each.kind == "literal"):
            draft.hold(UNKNOWN_FORMAT)
        if (model := values.example(_truth_method)) and (method := _truth_method(model)):
            draft.hold(FALSY_MODEL, method, name=str(bound_name(method)))
        slot.rename("text_format")
        return
    always_given = not ask.origins(slot.value).may(lambda each: each.is_none)
    unchanged = values.must(lambda each: isinstance(each.node, ast.Dict) and ask.is_as_written(each.node))
    flat = always_given and unchanged and literals.in_place(slot, values, flatten_format)
    if not flat:
        draft.moved.converted.add(slot.name)
    template = '{"format": @' if flat else '{"format": $to_format(@)'
    verbosity = slot.beside("verbosity")
    slot.rename("text")
    if verbosity and given(verbosity.value).may():
        draft.wrap(slot.value, template + ', "verbosity": @}', code("@", verbosity.value))
    else:
        draft.wrap(slot.value, template + "}")


def convert_verbosity(slot: Slot) -> None:
    beside = slot.beside("response_format")
    if not given(slot.value).may():
        slot.discard()
    elif beside and not _says_nothing(beside.value) and not _is_class(beside):
        slot.drop()
    else:
        slot.rename("text")
        slot.draft.wrap(slot.value, '{"verbosity": @}')


def flatten_format(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    kinds = ask.strings(items["type"]) if "type" in items else None
    if kinds and {"text", "json_object"}.issuperset(kinds):
        return len(items) == 1
    inner = literals.flatten(changes, display, "json_schema", {"name", "schema", "strict", "description"})
    return inner is not None and "schema" in inner


def require_skipped_commentary(draft: Draft) -> None:
    """An older SDK tries to parse the commentary that comes before an answer."""
    site = draft.site
    if site.name in ("parse", "stream") and asks_for_json(draft):
        models = site.request.values("model")
        if models.example(lambda each: _WRITES_COMMENTARY.match(string(each.node) or "")):
            draft.floor = max(draft.floor, _FIRST_SDK_TO_SKIP_COMMENTARY)
