"""Tool definitions and `tool_choice`: Responses has them flat, and makes a schema strict unless told not to.

{"type": "function", "function": {"name": "f", "parameters": SCHEMA}}
{"type": "function", "name": "f", "parameters": SCHEMA, "strict": False}
"""

import ast

from to_responses.assumptions import Assumption
from to_responses.chat.requests import constant_in_view, given, given_items
from to_responses.chat.results import access
from to_responses.chat.sites import Site
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.purity import is_pure
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.source.shapes import alternatives, dict_items, is_none, last_name, string
from to_responses.rewrite.changes import Changes, code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request import literals
from to_responses.rules.request.slots import Slot

PARSED_ARGUMENTS = Reason(
    "no-equivalent",
    "parsed_arguments needs the tools written out in view. List them on the call, or parse arguments yourself.",
)
_FUNCTION_KEYS = {"name", "description", "parameters", "strict"}


def is_used(site: Site) -> bool:
    return site.request.may_be_true("tools") or site.request.may_be_true("functions")


def is_legacy(draft: Draft) -> bool:
    return draft.site.request.may_be_true("functions")


def may_name_a_tool(site: Site) -> bool:
    """Whether a call may demand one tool by its name."""
    request = site.request
    keywords = ("tool_choice", "function_call")
    is_unseen = bool(request.unseen) and request.written.keys().isdisjoint(keywords)
    return is_unseen or any(request.values(each).may(lambda it: string(it.node) is None) for each in keywords)


def has_custom_tools(draft: Draft) -> bool:
    """Whether anything shows that it has. A program that answers such a tool reads `.custom`."""
    entries = draft.site.request.entries.get("tools", ())
    reads = (access(read.node) for read in draft.run.results.by_site[draft.site])
    is_written = any(constant_in_view(each.value, (EACH, "type"), {"custom"}) for each in entries)
    return is_written or any(each and each.name == "custom" for each in reads)


def custom_part(draft: Draft) -> set[str]:
    """The part of a helper that handles other tools than functions, unless the call surely has none."""
    request = draft.site.request
    kinds = union(ask.origins(each.value, (EACH, "type")) for each in request.entries.get("tools", ()))
    is_unseen = bool(request.unseen) and "tools" not in request.written
    return (
        {"custom"}
        if is_unseen or kinds.may(lambda each: string(each.node) != "function" and not each.name.startswith("openai."))
        else set()
    )


def convert_tools(slot: Slot) -> None:
    draft = slot.draft
    if not given(slot.value).may():
        return
    if slot.name == "functions" and not slot.beside("parallel_tool_calls"):
        slot.add_beside("parallel_tool_calls", "False")
    found = given_items(slot.value)
    lists = found.containers
    tools = found.then(lambda entry: ask.origins(entry.value)).where(lambda each: not _parse_flattens(draft, each))
    visible = all(isinstance(each, ast.List | ast.ListComp | ast.BinOp | ast.AugAssign) for each in lists)
    rewriter = _flatten_legacy if slot.name == "functions" else flatten_tool
    if not (visible and literals.in_place(slot, tools, rewriter, lists)):
        slot.convert_with("to_tools", custom_part(draft))
        check_parsed_arguments(draft)


def check_parsed_arguments(draft: Draft) -> None:
    """A converted tool no longer has the model class that `parse` reads its arguments into."""
    reads = (access(read.node) for read in draft.run.results.by_site[draft.site])
    if any(each and each.name == "parsed_arguments" for each in reads):
        draft.hold(PARSED_ARGUMENTS)


def _parse_flattens(draft: Draft, tool: Origin) -> bool:
    return draft.site.name != "create" and tool.name == "openai.pydantic_function_tool()"


def flatten_tool(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    if string(items.get("type")) == "custom":
        return literals.flatten(changes, display, "custom", {"name", "description"}) is not None
    inner = literals.flatten(changes, display, "function", _FUNCTION_KEYS)
    return _complete(changes, display, inner) if inner is not None else _spread(changes, display, items)


def _spread(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    """A function that is written out elsewhere stays as it is, and its keys are spread into the tool."""
    if items.keys() != {"type", "function"} or isinstance(function := items["function"], ast.Dict):
        return False
    specs = [_written_keys(each.node) for each in ask.origins(function).complete() or ()]
    if not specs or not all({"name", "parameters"} <= each.keys() <= _FUNCTION_KEYS for each in specs):
        return False
    strict = [each["strict"] for each in specs if "strict" in each]
    default = [] if len(strict) == len(specs) else ['"strict": False']
    changes.replace_item(function, *default, code("**@", function))
    return all(isinstance(each, ast.Constant) and not is_none(each) for each in strict)


def _written_keys(spec: ast.AST) -> literals.Items:
    """Empty unless the dict has just the items that it is written with."""
    return (dict_items(spec) or {}) if isinstance(spec, ast.Dict) and ask.is_as_written(spec) else {}


def _flatten_legacy(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    if "name" not in items or not items.keys() <= _FUNCTION_KEYS:
        return False
    changes.add(display, '"type": "function"', first=True)
    return _complete(changes, display, items)


def _complete(changes: Changes, display: ast.Dict, fields: literals.Items) -> bool:
    """Add the keys that Responses requires. Says whether `strict`, if given, is surely not None."""
    if "parameters" not in fields:
        # Some hosts refuse None, and a strict schema has more rules to follow.
        is_strict = getattr(fields.get("strict"), "value", False)
        changes.add(display, '"parameters": ' + ("None" if is_strict else '{"type": "object", "properties": {}}'))
    if "strict" not in fields:
        changes.add(display, '"strict": False')
    return "strict" not in fields or (isinstance(fields["strict"], ast.Constant) and not is_none(fields["strict"]))


def convert_choice(slot: Slot) -> None:
    found = given(slot.value).assuming(Assumption.ANNOTATIONS, _is_declared_text)
    named = found.where(lambda each: string(each.node) is None)
    rewriter = _name_legacy_choice if slot.name == "function_call" else flatten_choice
    if literals.has_chat_type(slot.value) or not literals.in_place(slot, named, rewriter):
        slot.convert_with("to_tool_choice")
    elif ask.origins(slot.value).example(lambda each: each.is_none):
        _replace_none(slot, found)


def _replace_none(slot: Slot, choices: Answer[Origin]) -> None:
    """Chat takes None for its default. The types of Responses do not."""
    if choices.must(lambda each: string(each.node) == "auto") and is_pure(slot.value):
        slot.drop()
    else:
        slot.draft.wrap(slot.value, '@ or "auto"')


def _is_declared_text(gap: Gap) -> bool:
    return [last_name(each) for each in alternatives(getattr(gap.node, "annotation", None))] == ["str"]


def flatten_choice(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    return literals.flatten(changes, display, string(items.get("type")) or "", {"name"}) is not None


def _name_legacy_choice(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    changes.add(display, '"type": "function"', first=True)
    return items.keys() == {"name"}
