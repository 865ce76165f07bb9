"""The call of `to_options`, with only the parts that the options of one call can need.

**options
**to_options(options, drop=["seed"])
"""

import json

from to_responses.chat.turns import Conversation, conversation
from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS
from to_responses.rules.base import Draft
from to_responses.rules.request import keywords, limits, messages, pairing, tools
from to_responses.rules.request.slots import Slot, helper

_PARTS = {
    "messages": {"messages"},
    "tools": {"tools"},
    "functions": {"tools", "functions"},
    "tool_choice": {"tool_choice"},
    "function_call": {"tool_choice"},
    "response_format": {"format"},
    "verbosity": {"verbosity"},
    "reasoning_effort": {"effort"},
    "logprobs": {"logprobs"},
}


def template(draft: Draft, in_view: set[str], checked: set[str]) -> str:
    """What converts the options at `@`, which have the keys `in_view` and any others that are out of view."""
    request = draft.site.request
    names = in_view | (_PARTS.keys() - request.written.keys() if request.unseen else set())
    names -= {name for name in ("tools", "functions") if not request.may_have(name)}
    parts = {part for name in names for part in _PARTS.get(name, ())} | (
        {"any_key"} if request.unseen or checked else set()
    )
    if "response_format" in names and draft.site.name != "create":
        parts.add("text_format")
    if "tools" in names:
        parts |= tools.custom_part(draft)
        tools.check_parsed_arguments(draft)
    talks = _conversations(draft) if "messages" in names else []
    parts = parts.union(*(messages.converter_parts(draft, each) for each in talks))
    parts |= {"converted" for each in talks if not messages.is_all_text(draft, each)}

    options = "@"
    if any(pairing.completes_pairs(draft, each) for each in talks):
        options = f'$convert_option({options}, "messages", {helper("in_pairs", parts & {"objects"})})'
    if any(messages.drops_names(draft, each) for each in talks):
        options = f'$convert_option({options}, "messages", {helper("without_names", parts & {"objects"})})'
    dropped = _dropped(draft, in_view - checked)
    drop = "$DROPPED_OPTIONS" if dropped == list(keywords.WAIVABLE) else json.dumps(dropped)
    options = (
        f"{helper('to_options', [*parts, *['drop'] * bool(dropped)])}({options}{f', drop={drop}' * bool(dropped)})"
    )
    if any(messages.needs_types(draft, each) for each in talks):
        options = f'$convert_option({options}, "input", $with_types)'
    given_limits = (each for name in limits.NAMES if name in in_view for each in request.entries[name])
    if [each for each in given_limits if limits.raise_in_options(Slot(draft, each))]:
        options = f'$convert_option({options}, "max_output_tokens", $to_limit)'
    return options


def _conversations(draft: Draft) -> list[Conversation]:
    request = draft.site.request
    found = [conversation(each.value, draft.run.results) for each in request.entries.get("messages", ())]
    return [*found, Conversation([], [], [], list(request.unseen))] if request.unseen else found


def _dropped(draft: Draft, in_view: set[str]) -> list[str]:
    """The keys to leave out unchecked. One in view is at its default or waived, or else the call is held."""
    if draft.site.request.unseen:
        return [name for name, reason in keywords.WAIVABLE.items() if draft.accepts(reason.decision)]
    return [name for name in (*CHAT_ONLY_DEFAULTS, "stream_options") if name in in_view]
