"""Converting Chat Completions keywords that are only known at run time."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS
from to_responses.helpers.messages import to_input
from to_responses.helpers.tools import to_format, to_tool_choice, to_tools

DROPPED_OPTIONS = ("seed", "stop", "frequency_penalty", "presence_penalty")


def to_options(
    options: Mapping[str, Any],
    drop: Iterable[str] = (),  # part: drop
) -> dict[str, Any]:
    """Convert Chat Completions keywords to Responses keywords."""
    result: dict[str, Any] = {"store": False}
    for key, value in options.items():
        if key in drop:  # part: drop
            continue
        is_unset = value is None and key != "timeout"
        if is_unset or type(value).__name__ in ("NotGiven", "Omit"):
            continue
        if key in ("max_tokens", "max_completion_tokens"):
            result["max_output_tokens"] = value
        elif key == "messages":  # part: messages
            result["input"] = list(value)  # unless: converted
            result["input"] = to_input(value)  # part: converted
        elif key in ("tools", "functions"):  # part: tools
            result["tools"] = to_tools(value)
        elif key in ("tool_choice", "function_call"):  # part: tool_choice
            result["tool_choice"] = to_tool_choice(value)
        elif key == "response_format" and isinstance(value, type):  # part: text_format
            result["text_format"] = value
        elif key == "response_format":  # part: format
            result.setdefault("text", {})["format"] = to_format(value)
        elif key == "verbosity":  # part: verbosity
            result.setdefault("text", {})["verbosity"] = value
        elif key == "reasoning_effort":  # part: effort
            result["reasoning"] = {"effort": value}
        elif key == "logprobs":  # part: logprobs
            if value:
                result["include"] = ["message.output_text.logprobs"]
        elif key in CHAT_ONLY_DEFAULTS or key == "stream_options":  # part: any_key
            if value != CHAT_ONLY_DEFAULTS.get(key, value):
                raise ValueError(f"Responses has no equivalent of {key}={value!r}")
        else:
            result[key] = value
    if options.get("functions"):  # part: functions
        result["parallel_tool_calls"] = False
    return result


def convert_option(options: Any, key: str, change: Callable[[Any], Any]) -> Any:
    """Keywords for Responses with one value changed, if it is there."""
    return {**options, key: change(options[key])} if options.get(key) else options


def to_limit(tokens: Any) -> Any:
    """A token limit, raised to the least that Responses takes."""
    return tokens and max(tokens, 16)
