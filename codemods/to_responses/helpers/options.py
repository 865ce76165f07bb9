"""Converting Chat Completions keywords that are only known at run time."""

from collections.abc import Iterable, Mapping
from typing import Any

from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS, NESTED_OPTIONS, RENAMED_OPTIONS
from to_responses.helpers.messages import to_input
from to_responses.helpers.tools import to_format, to_tool_choice, to_tools


def to_options(options: Mapping[str, Any], drop: Iterable[str] = (), raise_limit: bool = False) -> dict[str, Any]:
    """Convert Chat Completions keywords to Responses keywords, and raise on a value that has no equivalent."""
    converters = {"input": to_input, "tools": to_tools, "tool_choice": to_tool_choice, "response_format": to_format}
    result: dict[str, Any] = {"store": False}
    for key, value in options.items():
        if value is None or type(value).__name__ in ("NotGiven", "Omit") or key in drop or key == "stream_options":
            result.update({key: value} if key == "timeout" else {})
            continue
        if key != "input" and RENAMED_OPTIONS.get(key, key) in converters:
            value = converters[RENAMED_OPTIONS.get(key, key)](value)
        if key in CHAT_ONLY_DEFAULTS:
            if value != CHAT_ONLY_DEFAULTS[key]:
                raise ValueError(f"Responses has no equivalent of {key}={value!r}")
        elif key in NESTED_OPTIONS:
            outer, inner = NESTED_OPTIONS[key]
            result[outer] = {**result.get(outer, {}), inner: value}
        elif key == "logprobs":
            result.update({"include": ["message.output_text.logprobs"]} if value else {})
        else:
            result[RENAMED_OPTIONS.get(key, key)] = value
    if options.get("functions"):
        result["parallel_tool_calls"] = False
    if raise_limit and "max_output_tokens" in result:
        result["max_output_tokens"] = to_limit(result["max_output_tokens"])
    return result


def to_limit(tokens: Any) -> Any:
    """A token limit, raised to the least that Responses takes."""
    return tokens and max(tokens, 16)
