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
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.index.module import module_of
from to_responses.python.source.shapes import dict_items, string
from to_responses.rewrite.changes import Changes, code
from to_responses.rules.request import literals
from to_responses.rules.request.slots import Slot


def rewrite_all(slot: Slot, turns: Iterable[Turn], lists: list[ast.AST]) -> bool:
    """Rewrite every part of some turns, or none. Says whether their content is then right for Responses."""
    rewriters: dict[ast.AST, literals.Rewriter] = {}
    for turn in turns:
        contents = turn.non_text()
        if not contents.must(lambda each: isinstance(each.node, ast.List | ast.ListComp)):
            return False
        if turn.roles == {"assistant"} and _only_text(turn.node) and len(turn.fields["content"]) == 1:
            rewriters[turn.node] = _unwrap_text
            continue
        parts = contents.then(lambda each: ask.origins(each.node, (EACH,))).complete()
        rewriter = _rewriter_for(turn) if parts else rewrite_part
        if parts is None or rewriter is None:
            return False
        if any(rewriters.setdefault(part.node, rewriter) is not rewriter for part in parts):
            return False

    def rewrite(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
        return rewriters[display](changes, display, items)

    return literals.in_place(slot, Answer(Origin("literal", each) for each in rewriters), rewrite, lists)


def _rewriter_for(turn: Turn) -> literals.Rewriter | None:
    """The SDK's types refuse the parts that the service wants from the assistant, so typed code converts them."""
    if not may_be_assistants(turn):
        return rewrite_part
    is_typed = any(getattr(each, "returns", None) for each in ast.walk(module_of(turn.node).tree))
    return _rewrite_assistants_part if turn.roles == {"assistant"} and not is_typed else None


def _only_text(turn: ast.AST) -> ast.expr | None:
    """The text of a turn whose content is written as a list of one text part."""
    match (dict_items(turn) or {}).get("content"):
        case ast.List(elts=[part]) if (items := dict_items(part)) and items.keys() == {"type", "text"}:
            return items["text"]
    return None


def _unwrap_text(changes: Changes, turn: ast.Dict, items: literals.Items) -> bool:
    text = _only_text(turn)
    assert text
    changes.replace(items["content"], code("@", text))
    return True


def _rewrite_assistants_part(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    if items.keys() != {"type", "text"} or string(items["type"]) != "text":
        return rewrite_part(changes, display, items)
    literals.set_string(changes, items["type"], "output_text")
    return True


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
