"""An answer of either API, in terms that belong to neither. It is read from the JSON, where a missing field shows."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from to_responses.probe.helpers import stream_steps
from to_responses.standin.meaning import Json

CHAT_FIELDS = {
    *("id", "object", "created", "model", "choices", "usage", "service_tier", "system_fingerprint", "metadata"),
    *("moderation", "message", "finish_reason", "logprobs", "role", "content", "refusal", "annotations", "audio"),
    *("tool_calls", "function_call", "index"),
}
CALL_FIELDS = {"id", "type", "function"}


@dataclass(frozen=True)
class Reply:
    """`error` says why there is no answer, and `status` is then the HTTP status."""

    status: int = 200
    error: str = ""
    text: str = ""
    calls: list[tuple[str, str]] = field(default_factory=list)  # Each name, with its arguments.
    call_ids: list[str | None] = field(default_factory=list)
    missing_labels: tuple[str, ...] = ()  # Which of its id, model and time an answer lacks.
    own_fields: tuple[str, ...] = ()  # Those that a host adds to Chat's, and that the patch cannot give back.
    own_call_fields: tuple[str, ...] = ()
    cut: bool = False
    read: int | None = None  # Tokens, as are the next three.
    written: int | None = None
    total: int | None = None
    reasoned: int = 0
    detailed: tuple[str, ...] = ()  # Which of the input and the output have details to their counts.
    has_logprobs: bool = False
    has_alternatives: bool = False
    searched: bool = False
    missing_at_start: tuple[str, ...] = ()  # What Chat has on a stream's first chunk, and this stream does not.
    unannounced: bool = False  # Whether a stream has text for a place that it has not opened.
    lacks_text: bool = False  # Whether the program gets None for the text.
    opening: str | None = None  # The text of a stream's first piece, and of the one that says why it ended.
    closing: str | None = None
    text_at_the_end: str = ""  # The whole text, as a stream's last event has it.
    first_arguments: str = ""  # Those in the first piece of a streamed call.
    numbers: list[int | None] = field(default_factory=list)  # The index of each streamed call, as it was sent.


def read_reply(api: str, status: int, content: str, *, streamed: bool) -> Reply:
    if status != 200:
        return Reply(status, f"HTTP {status}: {error_message(content)}")
    try:
        if streamed:
            return (_read_chunks if api == "chat" else _read_events)(_events(content))
        return (_read_completion if api == "chat" else _read_response)(json.loads(content))
    except Exception as error:  # Whatever the host sent would do the same to the program.
        return Reply(error=f"the answer cannot be read: {type(error).__name__}: {error}")


def error_message(content: str) -> str:
    try:
        body = json.loads(content)
        error = body.get("error") or body.get("detail") or body
        message = error.get("message", error) if isinstance(error, dict) else error
    except (ValueError, AttributeError):
        message = content
    return " ".join(str(message).split())[:200] or "no message"


def _events(content: str) -> list[Json]:
    payloads = (line.removeprefix("data:").strip() for line in content.split("\n") if line.startswith("data:"))
    events = [json.loads(payload) for payload in payloads if payload != "[DONE]"]
    if not events:
        raise ValueError("it is not a stream")
    for event in events:
        if event.get("error"):  # The SDK raises on this.
            raise ValueError(error_message(json.dumps(event)))
    return events


def _tokens(usage: Json | None, read: str, written: str) -> dict[str, Any]:
    usage = usage or {}
    reasoned = (usage.get(f"{written}_details") or {}).get("reasoning_tokens") or 0
    detailed = tuple(side for side, key in (("input", read), ("output", written)) if usage.get(f"{key}_details"))
    counts = {"read": usage.get(read), "written": usage.get(written), "total": usage.get("total_tokens")}
    return counts | {"reasoned": reasoned, "detailed": detailed}


def _logprobs(tokens: list[Json]) -> dict[str, Any]:
    return {"has_logprobs": bool(tokens), "has_alternatives": any(each.get("top_logprobs") for each in tokens)}


def _missing(answer: Json, *names: str) -> tuple[str, ...]:
    return tuple(name for name in names if not answer.get(name))


def _read_completion(completion: Json) -> Reply:
    choice = completion["choices"][0]
    message = choice["message"]
    tokens = _tokens(completion.get("usage"), "prompt_tokens", "completion_tokens")
    return Reply(
        text=message.get("content") or "",
        lacks_text=message.get("content") is None,
        calls=[(call["function"]["name"], call["function"]["arguments"]) for call in message.get("tool_calls") or ()],
        call_ids=[call.get("id") for call in message.get("tool_calls") or ()],
        missing_labels=_missing(completion, "id", "model", "created"),
        own_fields=tuple(sorted({*completion, *choice, *message} - CHAT_FIELDS)),
        own_call_fields=tuple(sorted({key for call in message.get("tool_calls") or () for key in call} - CALL_FIELDS)),
        cut=choice.get("finish_reason") == "length",
        searched=bool(message.get("annotations")),
        **_logprobs((choice.get("logprobs") or {}).get("content") or []),
        **tokens,
    )


def _text_parts(output: list[Json]) -> list[Json]:
    messages = [item for item in output if item["type"] == "message" and item.get("phase") != "commentary"]
    return [part for item in messages for part in item["content"] or () if part["type"] == "output_text"]


def _read_response(response: Json) -> Reply:
    if response.get("status") == "failed":
        return Reply(error=f"HTTP 200, but the status is failed: {error_message(json.dumps(response))}")
    output = response["output"]
    parts = _text_parts(output)
    reason = (response.get("incomplete_details") or {}).get("reason")
    text = "".join(part["text"] or "" for part in parts)
    calls = [(item["name"], item["arguments"]) for item in output if item["type"] == "function_call"]
    return Reply(
        text=text,
        lacks_text=bool(calls) and not text,
        calls=calls,
        call_ids=[item.get("call_id") for item in output if item["type"] == "function_call"],
        missing_labels=_missing(response, "id", "model", "created_at"),
        cut=response.get("status") == "incomplete" and reason == "max_output_tokens",
        searched=any(item["type"] == "web_search_call" for item in output),
        **_logprobs([token for part in parts for token in part.get("logprobs") or ()]),
        **_tokens(response.get("usage"), "input_tokens", "output_tokens"),
    )


def _rebuilt(fragments: list[tuple[int, str | None, str | None]]) -> list[tuple[str, str]]:
    """Calls from their pieces, as a Chat loop puts them together: by index."""
    calls: dict[int, tuple[str, str]] = {}
    for index, name, piece in fragments:
        known_name, arguments = calls.get(index, ("", ""))
        calls[index] = name or known_name, arguments + (piece or "")
    return list(calls.values())


def _read_chunks(chunks: list[Json]) -> Reply:
    choices = [choice for chunk in chunks for choice in chunk.get("choices") or ()]
    deltas = [choice.get("delta") or {} for choice in choices]
    pieces = [piece for delta in deltas for piece in delta.get("tool_calls") or ()]
    first = next(chunk for chunk in chunks if chunk.get("choices"))
    return Reply(
        text="".join(delta.get("content") or "" for delta in deltas),
        calls=_rebuilt([(it["index"], it["function"].get("name"), it["function"].get("arguments")) for it in pieces]),
        call_ids=[it.get("id") for it in pieces],
        first_arguments=next((it["function"].get("arguments") or "" for it in pieces), ""),
        opening=deltas[0].get("content"),
        closing=next(((it.get("delta") or {}).get("content") for it in choices if it.get("finish_reason")), None),
        cut=any(choice.get("finish_reason") == "length" for choice in choices),
        missing_at_start=_missing(first, "model", "created"),
        numbers=[piece["index"] for piece in pieces if piece["function"].get("name")],
        **_tokens(chunks[-1].get("usage"), "prompt_tokens", "completion_tokens"),
    )


def _has_unannounced_text(events: list[Json]) -> bool:
    """The SDK's `.stream()` looks up each piece's item and part by their indexes."""
    items, parts = 0, set()
    for event in events:
        item = event.get("output_index")
        items += event["type"] == "response.output_item.added"
        if event["type"] == "response.content_part.added" and item in range(items):
            parts.add((item, event.get("content_index") or 0))
        if event["type"] == "response.output_text.delta" and (item, event.get("content_index")) not in parts:
            return True
    return False


def _read_events(events: list[Json]) -> Reply:
    first, last = events[0].get("response") or {}, events[-1].get("response") or {}
    added = [event for event in events if event["type"] == "response.output_item.added"]
    seen = Reply(
        missing_at_start=tuple(name for name in ("model", "created_at", "output") if first.get(name) is None),
        unannounced=_has_unannounced_text(events),
        numbers=[event.get("output_index") for event in added if event["item"]["type"] == "function_call"],
        **_tokens(last.get("usage"), "input_tokens", "output_tokens"),
    )
    steps = stream_steps(events)
    return replace(
        seen,
        text="".join(step.text or "" for step in steps),
        calls=_rebuilt([(it.index, it.name, it.arguments) for step in steps for it in step.tool_calls or ()]),
        call_ids=[it.call_id for step in steps for it in step.tool_calls or ()],
        first_arguments=next((it.arguments or "" for step in steps for it in step.tool_calls or ()), ""),
        opening=steps[0].text,
        text_at_the_end="".join(part.get("text") or "" for part in _text_parts(last.get("output") or [])),
        cut=any(step.finish_reason == "length" for step in steps),
    )
