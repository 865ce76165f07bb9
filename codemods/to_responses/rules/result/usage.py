"""Token counts that are dumped, leave view, or share a reader with another library's, keep Chat's shape.

reply.usage.model_dump()
chat_usage(reply.usage).model_dump()
"""

from collections.abc import Callable

from to_responses.chat.results import Read, Usage
from to_responses.rules.base import Draft
from to_responses.rules.result import escapes

_MENDED_BY_CONVERTING = {"serialised", "escapes", "unknown-callers", "mixed-results", "unknown-use", "too-far"}


def settle(draft: Draft, rewrite: Callable[[Draft, Read], None]) -> None:
    """Convert each usage whose reads cannot all be renamed, unless they need a count that Responses lacks."""
    results = draft.run.results
    for usage in [each for each in results.usages.values() if draft.site in each.sites]:
        if not usage.is_converted and _reasons(draft, usage, rewrite) & _MENDED_BY_CONVERTING:
            sharing = results.sharing_a_reader(usage)
            if all(each.can_convert and "no-equivalent" not in _reasons(draft, each, rewrite) for each in sharing):
                results.convert(sharing)


def _reasons(draft: Draft, usage: Usage, rewrite: Callable[[Draft, Read], None]) -> set[str]:
    trial = Draft(draft.run, draft.site)
    for _, gap in usage.gaps:
        escapes.hold_gap(trial, gap)
    for read in usage.reads:
        rewrite(trial, read)
    return {hold.reason for hold in trial.holds}
