"""Messages: proved plain, rewritten where they are written, or converted at the call."""

import ast
from collections.abc import Iterable

from to_responses.chat.requests import constant_in_view, is_absent
from to_responses.chat.turns import Turn, conversation, field_of_record
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.source.shapes import dict_items, last_name, string
from to_responses.rewrite.changes import Changes
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request import history, literals, pairing
from to_responses.rules.request.slots import Slot

MESSAGE_NAME = Reason("message-name", "Responses has no name on a message. Put the name given {where} in the content.")
MESSAGE_PART = Reason(
    "message-part", "Responses takes no {part} in a message, as given {where}. Remove it, or keep this call."
)

# Any other type that the converter does not know is refused by Chat too, which does take some parts with no type.
CHAT_ONLY_PARTS = {"input_audio", "audio_url", "video_url", "video"}


def check(draft: Draft) -> None:
    for entry in draft.site.request.entries.get("messages", ()):
        talk = conversation(entry.value, draft.run.results)
        for turn in talk.turns:
            if turn.has("name") and not turn.roles & {"tool", "function"} and "tool_call_id" not in turn.fields:
                draft.hold(MESSAGE_NAME, turn.node)
            if turn.has("audio"):
                draft.hold(MESSAGE_PART, turn.node, part="audio")
            if turn.non_text().may(lambda each: not each.is_none):
                for content in turn.fields["content"]:
                    _check_parts(draft, content)
        for value in (each for origin in talk.unseen for each in field_of_record(origin, "name")):
            draft.hold(MESSAGE_NAME, value)
        pairing.check(draft, talk)


def _check_parts(draft: Draft, content: ast.expr) -> None:
    if kind := constant_in_view(content, (EACH, "type"), CHAT_ONLY_PARTS):
        draft.hold(MESSAGE_PART, kind, part=f"{kind.value!s} part")
    if part := ask.origins(content, (EACH,)).example(_has_no_type):
        draft.hold(MESSAGE_PART, part.node, part="part without a type")


def _has_no_type(part: Origin) -> bool:
    return bool(dict_items(part.node)) and not ask.origins(part.node, ("type",)).may()


def convert(slot: Slot) -> None:
    draft = slot.draft
    if draft.holds:
        return
    talk = conversation(slot.value, draft.run.results)
    native = history.is_native(draft, slot.value)
    turns = [turn for turn in talk.turns if not (native and history.is_tool_result(turn))]
    visible = not talk.unseen and (native or not talk.replies) and all(turn.is_bare for turn in turns)
    visible = visible and draft.run.results.optional_texts.isdisjoint(
        content for turn in turns for content in turn.fields["content"]
    )
    if not (visible and _rewrite_parts(slot, turns, talk.lists)):
        draft.moved.converted.add(slot.name)
        draft.wrap(slot.value, "$to_input(@)")
        if talk.unseen:
            draft.differences.add("converted-messages")
        return
    if native:
        history.rewrite_tool_results(draft, talk)
    if not ask.origins(slot.value).must(_is_list):
        draft.moved.converted.add(slot.name)
        draft.wrap(slot.value, "$list(@)")


def _is_list(origin: Origin) -> bool:
    """Chat takes any iterable, and Responses only a list or a tuple."""
    node = origin.node
    if not isinstance(node, ast.Call):
        return not isinstance(node, ast.GeneratorExp | ast.FunctionDef | ast.Set | ast.SetComp)
    if ask.external_name(node.func) in ("builtins.list", "builtins.tuple", "builtins.sorted"):
        return True
    copied = (each for each in ask.contents(node).containers if each is not node)
    return last_name(node.func) in ("copy", "deepcopy") and all(isinstance(each, ast.List) for each in copied)


def _rewrite_parts(slot: Slot, turns: Iterable[Turn], lists: list[ast.AST]) -> bool:
    parts: dict[Origin, bool] = {}
    for turn in turns:
        contents = turn.non_text().complete()
        if contents is None:
            return False
        one_side = turn.roles == {"assistant"} or turn.roles <= {"user", "system", "developer"}
        for origin in contents:
            found = ask.origins(origin.node, (EACH,)).complete()
            if not isinstance(origin.node, ast.List | ast.ListComp) or not one_side or found is None:
                return False
            for part in found:
                if parts.setdefault(part, "assistant" in turn.roles) != ("assistant" in turn.roles):
                    return False
    from_assistant = {origin.node for origin, is_assistant in parts.items() if is_assistant}

    def rewriter(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
        return rewrite_part(changes, display, items, display in from_assistant)

    return literals.in_place(slot, Answer(parts), rewriter, lists)


def rewrite_part(changes: Changes, display: ast.Dict, items: literals.Items, from_assistant: bool) -> bool:
    kind = string(items.get("type"))
    if items.keys() != {"type", kind}:
        return False
    if kind == "text":
        literals.set_string(changes, items["type"], "output_text" if from_assistant else "input_text")
        return True
    if kind == "file":
        literals.set_string(changes, items["type"], "input_file")
        return literals.flatten(changes, display, "file", {"file_id", "file_data", "filename"}) is not None
    if kind != "image_url":
        return False
    literals.set_string(changes, items["type"], "input_image")
    image = items["image_url"]
    inner = literals.flatten(changes, display, "image_url", {"url", "detail"})
    if isinstance(image, ast.Dict) and "url" in (inner or ()):
        changes.rename(literals.key_node(image, "url"), "image_url")
    elif not ask.values(image).must(lambda each: isinstance(each.node, ast.JoinedStr) or string(each.node)):
        return False
    if "detail" not in (dict_items(image) or ()):
        changes.add(display, '"detail": "auto"')
    detail = (inner or {}).get("detail")
    return not detail or not ask.origins(detail).example(is_absent)
