"""The token limit, which Responses refuses below 16."""

import ast
import operator
from typing import NamedTuple

from to_responses.assumptions import Assumption
from to_responses.chat.requests import given
from to_responses.chat.results import access
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import query
from to_responses.python.source.shapes import integer, presence_test
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request.slots import Slot

TOKEN_LIMIT = Reason(
    "token-limit",
    "The limit can be {limit} {where}, and Responses needs 16 or more. Raise it, or rerun with --accept token-limit.",
    "token-limit",
)
UNTRACED_LIMIT = Reason(
    "token-limit",
    "{name} comes from too many places to check, and Responses needs 16 or more. Rerun with --accept token-limit.",
    "token-limit",
)
TWO_LIMITS = Reason("chat-keyword", "Both token limits are given, and Responses has one. Pass only one.")

NAMES = ("max_tokens", "max_completion_tokens")
MINIMUM = 16
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Div: operator.truediv,
}
_SAME_AT_ANY_LIMIT = {"model", "id", "created", "_request_id", "choices", "message", "headers", "parse"}


class _Limit(NamedTuple):
    value: float
    node: ast.AST


def convert(slot: Slot) -> None:
    twin = slot.beside(NAMES[slot.name == NAMES[0]])
    twin_is_given = twin is not None and given(twin.value).may()
    if twin and not given(slot.value).may() and (twin_is_given or slot.name == NAMES[0]):
        slot.discard()
        return
    draft = slot.draft
    if twin_is_given:
        draft.hold(TWO_LIMITS)
    slot.rename("max_output_tokens")
    small = _too_small(slot)
    if not small.may():
        return
    if _answer_is_read(draft):
        _hold(slot, small)
    draft.differences.add("token-limit")
    if integer(slot.value) is not None:
        draft.replace(slot.value, str(MINIMUM))
    elif ask.values(slot.value).must(lambda each: integer(each.node) is not None):
        draft.wrap(slot.value, f"$max(@, {MINIMUM})")
    elif isinstance(slot.value, ast.Name | ast.Attribute):
        draft.wrap(slot.value, f"@ and $max(@, {MINIMUM})", slot.value)
    else:
        draft.wrap(slot.value, "$to_limit(@)")


def raise_in_options(slot: Slot) -> bool:
    """Whether a limit among options that are converted at the call needs raising there."""
    small = _too_small(slot)
    if small.may():
        slot.draft.differences.add("token-limit")
        if _answer_is_read(slot.draft):
            _hold(slot, small)
    return small.may()


def _hold(slot: Slot, small: Answer[_Limit]) -> None:
    if limit := small.example():
        slot.draft.hold(TOKEN_LIMIT, limit.node, limit=str(int(limit.value)))
    else:
        slot.draft.hold(UNTRACED_LIMIT, name=slot.name)


def _too_small(slot: Slot) -> Answer[_Limit]:
    """A limit of 0 is refused by Chat too, so the program cannot be sending it."""
    found = _limits(slot.value).where(lambda each: 0 < each.value < MINIMUM)
    return found.assuming(Assumption.TOKEN_LIMIT, lambda gap: gap.why != "unparsable")


@query(lambda value, cut: Answer((), [Gap(cut, value)] * (cut == "limit")))
def _limits(value: ast.AST) -> Answer[_Limit]:
    """The numbers that a value can be. One that is computed from itself counts with its first value."""
    return given(value).then(_limits_from)


def _limits_from(origin: Origin) -> Answer[_Limit]:
    node = origin.node
    if isinstance(node, ast.Constant):
        is_number = type(node.value) in (int, float) or str(node.value).isdecimal()
        return Answer([_Limit(float(str(node.value)), node)] if is_number else [])
    if isinstance(node, ast.BinOp) and (apply := _ARITHMETIC.get(type(node.op))):
        right = _limits(node.right).where(lambda each: each.value)
        found = _limits(node.left).then(
            lambda left: right.map(lambda each: _Limit(apply(left.value, each.value), node))
        )
        return union([found, Answer((), right.gaps)])
    if isinstance(node, ast.Call) and node.args:
        match origin.name:
            case "builtins.min()":
                return union(map(_limits, node.args))
            case "builtins.max()":
                floor = max(map(_least, node.args))
                return Answer([_Limit(floor, node)]) if floor else union(map(_limits, node.args))
            case "builtins.round()" | "math.ceil()" | "math.floor()":
                return _limits(node.args[0])
    return Answer((), [Gap("third-party", node, origin.name)])


def _least(operand: ast.expr) -> float:
    """The least that an operand of `max` can be; 0 unless that is in view."""
    return min((each.value for each in _limits(operand).complete() or ()), default=0)


def _answer_is_read(draft: Draft) -> bool:
    for read in draft.run.results.by_site[draft.site]:
        found = access(read.node)
        if not (found.name in _SAME_AT_ANY_LIMIT if found else presence_test(read.node)):
            return True
    return False
