"""Content parts, rewritten where they are written.

{"type": "image_url", "image_url": {"url": url}}
{"type": "input_image", "image_url": url, "detail": "auto"}
"""

import ast
from collections.abc import Iterable

from to_responses.chat.requests import is_absent
from to_responses.chat.turns import Turn
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.source.shapes import dict_items, string
from to_responses.rewrite.changes import Changes
from to_responses.rules.request import literals
from to_responses.rules.request.slots import Slot


def rewrite_all(slot: Slot, turns: Iterable[Turn], lists: list[ast.AST]) -> bool:
    """Rewrite every part of some turns, or none. Says whether their content is then right for Responses."""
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
