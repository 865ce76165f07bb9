"""The token limit, which Responses refuses below 16.

max_tokens=5
max_output_tokens=16
"""

import ast
import math

from to_responses.assumptions import Assumption
from to_responses.chat.requests import given
from to_responses.chat.results import access
from to_responses.chat.token_limits import Limit, limits
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer
from to_responses.python.source.shapes import integer, presence_test
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request.slots import Slot

TOKEN_LIMIT = Reason(
    "token-limit",
    "The limit can be {limit} {place}, and Responses needs 16 or more. Raise it, or rerun with --accept token-limit.",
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
_SAME_AT_ANY_LIMIT = {"model", "id", "created", "_request_id", "choices", "message", "headers", "parse"}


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


def _hold(slot: Slot, small: Answer[Limit]) -> None:
    if limit := small.example():
        place = f"in {limit.path}" if limit.path else slot.draft.where(limit.node)
        slot.draft.hold(TOKEN_LIMIT, limit.node, limit=str(math.ceil(limit.value)), place=place)
    else:
        slot.draft.hold(UNTRACED_LIMIT, name=slot.name)


def _too_small(slot: Slot) -> Answer[Limit]:
    """A limit of 0 is refused by Chat too, so the program cannot be sending it."""
    found = limits(slot.value).where(lambda each: 0 < each.value < MINIMUM)
    return found.assuming(Assumption.TOKEN_LIMIT, lambda gap: gap.why != "unparsable")


def _answer_is_read(draft: Draft) -> bool:
    for read in draft.run.results.by_site[draft.site]:
        found = access(read.node)
        if not (found.name in _SAME_AT_ANY_LIMIT if found else presence_test(read.node)):
            return True
    return False
