"""Rewriting request data where it is written, when the program does nothing with it but send it."""

import ast
from collections.abc import Callable, Iterable

from to_responses.chat import sharing
from to_responses.chat.requests import is_absent
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import module_of
from to_responses.python.names.variables import variable
from to_responses.python.source.shapes import dict_items, string
from to_responses.rewrite.changes import Changes
from to_responses.rules.request.slots import Slot
from to_responses.rules.result import annotations

Items = dict[str, ast.expr]
Rewriter = Callable[[Changes, ast.Dict, Items], bool]
"""Records the changes for one dict display, and says whether it understood it."""


def in_place(slot: Slot, found: Answer[Origin], rewriter: Rewriter, holders: Iterable[ast.AST] = ()) -> bool:
    """Rewrite all of the dicts, or none. `holders` are the containers that they are in."""
    draft, trial = slot.draft, Changes()
    changed: list[ast.AST] = []
    unchanged: list[ast.AST] = []
    origins = found.complete()
    if origins is None:
        return False
    for origin in origins:
        if is_absent(origin):
            continue
        items, before = dict_items(origin.node), len(trial.changes)
        if not isinstance(origin.node, ast.Dict) or items is None or not rewriter(trial, origin.node, items):
            return False
        (changed if len(trial.changes) > before else unchanged).append(origin.node)
    if any(map(keeps_chat_type, (*changed, *unchanged, *holders))):
        return False
    typed = [each for each in (*changed, *unchanged, *holders) if annotations.of_request(trial, each)]
    consumers = [sharing.only_sent(each, slot.name, draft.run.sites_at) for each in (*changed, *typed)]
    if not draft.share(*consumers):
        return False
    draft.changes += trial.changes
    return True


def has_chat_type(value: ast.expr) -> bool:
    """Whether a value is declared with a Chat type that has no counterpart, so that a type checker would refuse it."""
    bindings = variable(value).bindings if isinstance(value, ast.Name) else []
    return any(map(_has_no_counterpart, filter(None, map(sharing.annotation_at, bindings))))


def keeps_chat_type(made: ast.AST) -> bool:
    """Whether a literal meets such a type anywhere on its way."""
    may_name_one = module_of(made).program.having("names", "types", 0)
    return bool(may_name_one) and any(map(_has_no_counterpart, sharing.annotations(made)))


def _has_no_counterpart(annotation: ast.expr) -> bool:
    names = (ask.external_name(each) for each in ast.walk(annotation) if isinstance(each, ast.Name | ast.Attribute))
    types = (each.rpartition(".")[2] for each in names if each.startswith("openai.types."))
    return any(each[0].isupper() and each not in annotations.REQUEST_TYPES for each in types)


def flatten(changes: Changes, outer: ast.Dict, key: str, allowed: set[str]) -> Items | None:
    """Move the items under `key` up a level, and give them. They must be written there, with known keys."""
    inner = (dict_items(outer) or {}).get(key)
    items = dict_items(inner)
    if not items or not isinstance(inner, ast.Dict) or not items.keys() <= allowed or len(outer.keys) != 2:
        return None
    changes.lift(inner)
    return items


def key_node(display: ast.Dict, name: str) -> ast.Constant:
    return next(key for key in display.keys if isinstance(key, ast.Constant) and string(key) == name)


def set_string(changes: Changes, node: ast.expr, value: str) -> None:
    assert isinstance(node, ast.Constant)
    changes.rename(node, value)
