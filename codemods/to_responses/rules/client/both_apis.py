"""Where a project lets its users choose between the APIs, moving the Chat half would take that choice away.

reply = client.responses.create(...) if use_responses else client.chat.completions.create(...)
It is held, and moves with --accept both-apis.
"""

from to_responses.chat.both_apis import responses_half
from to_responses.rules.base import Draft, Reason

BOTH_APIS = Reason(
    "both-apis",
    "This looks like Chat by choice, as there is a Responses version {where}. "
    "Keep this call, remove it, or rerun with --accept both-apis.",
    "both-apis",
)


def check(draft: Draft) -> None:
    if other := responses_half(draft.site):
        draft.hold(BOTH_APIS, other)
