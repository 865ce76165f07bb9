"""A Chat Completions request as a Responses request."""

from __future__ import annotations

import re
from typing import Any
from urllib.parse import unquote

from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS, NESTED_OPTIONS, RENAMED_OPTIONS
from to_responses.helpers.options import to_options

# `chat.completions.retrieve` and `.list` find only what Chat stored. If True, requests
# with `store=True` stay there.
READS_STORED_COMPLETIONS = False

_AZURE_VERSION = "2025-04-01-preview"

_CHAT_ONLY_MODELS = re.compile(r"audio|-search-(preview|api)|^o1-(mini|preview)")

# A request with any other key stays on Chat.
_KNOWN_KEYS = {
    *RENAMED_OPTIONS,
    *NESTED_OPTIONS,
    *CHAT_ONLY_DEFAULTS,
    *("model", "temperature", "top_p", "stream", "stream_options", "logprobs", "top_logprobs"),
    *("tools", "tool_choice", "parallel_tool_calls", "store", "metadata", "user", "safety_identifier"),
    *("service_tier", "prompt_cache_key", "prompt_cache_retention", "prompt_cache_options"),
}

# OpenAI ignores a message's unknown keys, but other hosts act on these.
_VENDOR_KEYS = {"cache_control", "extra_content", "partial", "prefix", "reasoning_content", "reasoning_details"}


class _StayOnChat(Exception):
    """Responses cannot serve this request.

    The message is logged, so it must hold no value from the request.
    """


def _responses_request(url: Any, chat: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The URL and body that ask Responses for the same as a Chat request."""
    chat = {key: value for key, value in chat.items() if value is not None}
    path = url.raw_path.decode().partition("?")[0][: -len("/chat/completions")]
    root, is_azure, deployment = path.partition("/openai/deployments/")
    if is_azure:
        path, chat["model"] = f"{root}/openai", unquote(deployment)
    url = url.copy_with(path=f"{path}/responses")
    if is_azure and url.params.get("api-version", "") < "2025-03":
        url = url.copy_set_param("api-version", _AZURE_VERSION)

    _check_options(chat)
    _check_messages(chat)
    body = to_options(chat)
    for item in body["input"]:
        if item.get("role") == "assistant":
            item["type"] = "message"  # Some local servers insist.
    if "include_obfuscation" in chat.get("stream_options", ()):
        body["stream_options"] = {"include_obfuscation": chat["stream_options"]["include_obfuscation"]}
    return url, body


def _check_options(chat: dict[str, Any]) -> None:
    for key, value in chat.items():
        if key not in _KNOWN_KEYS or value != CHAT_ONLY_DEFAULTS.get(key, value):
            raise _StayOnChat(f"the request sets {key}")
    if len({RENAMED_OPTIONS.get(key, key) for key in chat}) < len(chat):
        raise _StayOnChat("the request sets an option in both its old and its new form")
    if chat.get("max_completion_tokens", chat.get("max_tokens", 16)) < 16:
        raise _StayOnChat("the token limit is under 16")
    if _CHAT_ONLY_MODELS.search(chat["model"]):
        raise _StayOnChat("only Chat has the model")
    if chat.get("store") and READS_STORED_COMPLETIONS:
        raise _StayOnChat("the completion is stored for later")
    if any(tool["type"] not in ("function", "custom") or tool["type"] not in tool for tool in chat.get("tools", ())):
        raise _StayOnChat("a tool is of the host's own kind")
    wanted = chat.get("response_format", {"type": "text"})
    if wanted["type"] not in ("text", "json_object", "json_schema") or wanted.keys() - {"type", "json_schema"}:
        raise _StayOnChat("the format is of the host's own kind")


def _check_messages(chat: dict[str, Any]) -> None:
    pieces = list(chat.get("tools", ()))
    calls = [bool(message.get("function_call")) for message in chat["messages"]]
    results = [message["role"] == "function" for message in chat["messages"]]
    if [False, *calls] != [*results, False]:
        raise _StayOnChat("a function call and its result do not stand together")
    for message in chat["messages"]:
        role, content = message["role"], message.get("content")
        if not isinstance(content, (str, list)) and (content is not None or role not in ("assistant", "function")):
            raise _StayOnChat("a message's content is neither text nor a list")
        if message.get("name") and role not in ("tool", "function"):
            raise _StayOnChat("a message has a name")
        pieces += [message, *(content if isinstance(content, list) else ()), *(message.get("tool_calls") or ())]
    for piece in pieces:
        if piece.get("audio") or piece.get("input_audio"):
            raise _StayOnChat("a message has audio")
        for key in _VENDOR_KEYS.intersection(piece):
            if piece[key]:
                raise _StayOnChat(f"a message or tool has {key}")
