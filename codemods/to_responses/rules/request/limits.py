"""The token limit, which Responses refuses below 16."""

import ast
import operator

from to_responses.chat.requests import given
from to_responses.chat.results import access
from to_responses.python.flow import origins
from to_responses.python.index.memo import query
from to_responses.python.source.shapes import integer, last_name, presence_test
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request.slots import Slot

TOKEN_LIMIT = Reason(
    "token-limit",
    "The limit can be {limit} {where}, and Responses needs 16 or more. Raise it, or rerun with --accept token-limit.",
    "token-limit",
)
LIMIT_IN_OPTIONS = Reason("token-limit", "The limit can be {limit}, and Responses needs 16 or more. Raise it {where}.")
TWO_LIMITS = Reason("chat-keyword", "Both token limits are given, and Responses has one. Pass only one.")

NAMES = ("max_tokens", "max_completion_tokens")
MINIMUM = 16
_ARITHMETIC = {ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.FloorDiv: operator.floordiv}
_SAME_AT_ANY_LIMIT = {"model", "id", "created", "_request_id", "choices", "message", "headers", "parse"}


def convert(slot: Slot) -> None:
    twin = slot.beside(NAMES[slot.name == NAMES[0]])
    if twin and not given(slot.value) and (given(twin.value) or slot.name == NAMES[0]):
        slot.drop()
        return
    if twin and given(twin.value):
        slot.draft.hold(TWO_LIMITS)
    slot.rename("max_output_tokens")
    if (smallest := _too_small(slot)) is None:
        return
    draft = slot.draft
    if _answer_is_read(draft):
        source = next((each for each in origins.constants(slot.value) if each.value == smallest), None)
        draft.hold(TOKEN_LIMIT, source, limit=str(smallest))
    draft.differences.add("token-limit")
    if integer(slot.value) is not None:
        draft.replace(slot.value, str(MINIMUM))
    elif all(integer(each.node) is not None for each in origins.origins(slot.value)):
        draft.wrap(slot.value, f"$max(@, {MINIMUM})")
    elif isinstance(slot.value, ast.Name | ast.Attribute):
        draft.wrap(slot.value, f"@ and $max(@, {MINIMUM})", slot.value)
    else:
        draft.hold(LIMIT_IN_OPTIONS, slot.value, limit=str(smallest))


def raise_in_options(slot: Slot) -> None:
    """Options that are converted at the call keep their values, so a small limit there is for the user to raise."""
    if (smallest := _too_small(slot)) is not None:
        slot.draft.hold(LIMIT_IN_OPTIONS, slot.value, limit=str(smallest))


def _too_small(slot: Slot) -> int | None:
    """A limit of 0 is refused by Chat too, so the program cannot be sending it."""
    return min((limit for limit in _visible_limits(slot.value) if 0 < limit < MINIMUM), default=None)


@query(lambda node, cut: set())
def _visible_limits(value: ast.AST) -> set[int]:
    found: set[int] = set()
    for node in (each.node for each in origins.origins(value)):
        if isinstance(node, ast.Constant) and type(node.value) in (int, str) and str(node.value).isdecimal():
            found.add(int(str(node.value)))
        elif isinstance(node, ast.Call) and last_name(node.func) == "min":
            found.update(*map(_visible_limits, node.args))
        elif isinstance(node, ast.Call) and last_name(node.func) == "max":
            found.add(max((_least(each) for each in node.args), default=0))
        elif isinstance(node, ast.BinOp) and (apply := _ARITHMETIC.get(type(node.op))):
            found.update(
                apply(left, right)
                for left in _visible_limits(node.left)
                for right in _visible_limits(node.right)
                if right
            )
    return found


def _least(operand: ast.expr) -> int:
    """The least that an operand of `max` can be; 0 unless it is made of constants."""
    parts = [
        each for each in ast.walk(operand) if isinstance(each, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    ]
    fixed = all(integer(origin.node) is not None for each in parts for origin in origins.origins(each))
    return min(_visible_limits(operand), default=0) if fixed else 0


def _answer_is_read(draft: Draft) -> bool:
    for read in draft.run.results.by_site[draft.site]:
        found = access(read.node)
        if not (found.name in _SAME_AT_ANY_LIMIT if found else presence_test(read.node)):
            return True
    return False
