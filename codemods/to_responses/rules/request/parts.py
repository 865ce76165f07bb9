"""Content parts, rewritten where they are written.

{"type": "image_url", "image_url": {"url": url}}
{"type": "input_image", "image_url": url, "detail": "auto"}
"""

import ast
from collections.abc import Iterable

from to_responses.chat.message_kinds import may_be_assistants
from to_responses.chat.requests import is_absent
from to_responses.chat.turns import Turn
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, union
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.source.shapes import dict_items, string
from to_responses.rewrite.changes import Changes
from to_responses.rules.request import literals
from to_responses.rules.request.slots import Slot


def rewrite_all(slot: Slot, turns: Iterable[Turn], lists: list[ast.AST]) -> bool:
    """Rewrite every part of some turns, or none. Says whether their content is then right for Responses."""
    found: list[Answer[Origin]] = []
    for turn in turns:
        contents = turn.non_text()
        # The SDK's types have no place for the parts that the service wants from the assistant.
        if may_be_assistants(turn) and contents.may():
            return False
        if not contents.must(lambda each: isinstance(each.node, ast.List | ast.ListComp)):
            return False
        found.append(contents.then(lambda each: ask.origins(each.node, (EACH,))))
    parts = union(found).complete()
    return parts is not None and literals.in_place(slot, Answer(dict.fromkeys(parts)), rewrite_part, lists)


def rewrite_part(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    kind = string(items.get("type"))
    if items.keys() != {"type", kind}:
        return False
    if kind == "text":
        literals.set_string(changes, items["type"], "input_text")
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
