"""A recorded Chat body, whole or streamed, as the body that Responses gives for the same answer."""

import json
import re
from typing import Any

from to_responses.helpers import fakes

Json = dict[str, Any]


class Unconvertible(Exception):
    """The message says why."""


def convert(body: str) -> str:
    """JSON stays JSON, and server-sent events stay events. A JSON list is of whole answers, or of a stream's chunks."""
    try:
        if not body.lstrip().startswith(("{", "[")):
            data = (each.strip() for each in re.findall(r"(?m)^data:(.*)", body))
            pieces, options = _answer([json.loads(each) for each in data if each != "[DONE]"])
            return fakes.sse(*pieces, **options)
        return json.dumps(_converted(json.loads(body)), indent=2, ensure_ascii=False) + "\n"
    except json.JSONDecodeError as error:
        raise Unconvertible(f"it is not valid JSON ({error})") from error
    except (AttributeError, KeyError, TypeError, RecursionError) as error:
        raise Unconvertible("it is not the body of a Chat answer") from error


def _converted(body: Any) -> Any:
    if isinstance(body, list) and body and all("message" in choice for each in body for choice in each["choices"]):
        return list(map(_converted, body))
    pieces, options = _answer(body if isinstance(body, list) else [body])
    if isinstance(body, list):
        return fakes.events_json(*pieces, **options)
    return fakes.response_json("".join(pieces), **options)


def _answer(chunks: list[Json]) -> tuple[list[str], Json]:
    """The pieces of text, and the builders' other arguments. A whole answer counts as one chunk."""
    if any(each.get("error") for each in chunks):
        raise Unconvertible("it records an error")
    choices = [choice for each in chunks for choice in each["choices"]]
    if not choices:
        raise Unconvertible("it is not the body of a Chat answer")
    if any(choice.get("index") for choice in choices) or any(each["choices"][1:] for each in chunks):
        raise Unconvertible("it has several choices, and a Response has one")
    messages = [choice["message"] if "message" in choice else choice.get("delta") or {} for choice in choices]
    if not any(messages):
        raise Unconvertible("it is not the body of a Chat answer")
    found = {
        "audio": any(each.get("audio") for each in messages),
        "annotations": any(each.get("annotations") for each in messages),
        "logprobs": any(each.get("logprobs") for each in choices),
    }
    if lost := [name for name, is_there in found.items() if is_there]:
        raise Unconvertible(f"its {lost[0]} would be lost; record it again")
    last = {key: value for each in (*chunks, *choices) for key, value in each.items() if value}
    options = {
        "calls": _calls(messages),
        "refusal": "".join(each.get("refusal") or "" for each in messages),
        "finish_reason": last.get("finish_reason"),
        "usage": _usage(last["usage"]) if "usage" in last else None,
    }
    kept = {"id": "id", "model": "model", "created": "created_at", "service_tier": "service_tier"}
    options.update({new: last[old] for old, new in kept.items() if old in last})
    return [each["content"] for each in messages if each.get("content")], options


def _calls(messages: list[Json]) -> list[Json]:
    """A stream gives each call in fragments, which share an index."""
    calls: dict[int, Json] = {}
    for message in messages:
        legacy = [{"function": message["function_call"]}] if message.get("function_call") else []
        for position, fragment in enumerate(message.get("tool_calls") or legacy):
            if fragment.get("type") not in (None, "function"):
                raise Unconvertible("it calls a custom tool; record it again")
            index, function = fragment.get("index", position), fragment.get("function") or {}
            call = calls.setdefault(index, {"call_id": fragment.get("id") or f"call_{index + 1}"})
            call.update({key: call.get(key, "") + (function.get(key) or "") for key in ("name", "arguments")})
    return [fakes.call(**each) for each in calls.values()]


def _usage(usage: Json) -> Json:
    read, written = (usage.get(f"{side}_tokens_details") or {} for side in ("prompt", "completion"))
    return {
        "input_tokens": usage.get("prompt_tokens", 0),
        "input_tokens_details": {key: read.get(key) or 0 for key in ("cached_tokens", "cache_write_tokens")},
        "output_tokens": usage.get("completion_tokens", 0),
        "output_tokens_details": {"reasoning_tokens": written.get("reasoning_tokens") or 0},
        "total_tokens": usage.get("total_tokens", 0),
    }
