"""An answer as a Chat completion, or as its chunks."""

from collections.abc import Iterator

from .answers import CITATION, CREATED, Answer, ToolCall, fragments, logprobs
from .meaning import Json
from .scenarios import STREAM_ERROR, Scenario


def write_completion(answer: Answer, meaning: Json, scenario: Scenario, body: Json) -> Json:
    message: Json = {"role": "assistant", "content": answer.text, "refusal": answer.refusal, "annotations": []}
    finish = answer.cut or "stop"
    if answer.searched and answer.text:
        message["annotations"] = [{"type": "url_citation", "url_citation": CITATION}]
    if answer.calls:
        calls = [write_call(call) for call in answer.calls]
        key = "function_call" if body.get("functions") else "tool_calls"
        message[key] = calls[0]["function"] if key == "function_call" else calls
        choice = body.get("tool_choice") or body.get("function_call")
        finish = "stop" if isinstance(choice, dict) and choice.get("type") != "allowed_tools" else key
    scores = {"content": logprobs(answer.text, meaning), "refusal": None} if "logprobs" in meaning else None
    choice = {"message": message, "finish_reason": finish, "logprobs": scores}
    return {
        "id": f"chatcmpl-{answer.seed:x}",
        "object": "chat.completion",
        "created": CREATED,
        "model": meaning["model"],
        "service_tier": "default",
        "system_fingerprint": "fp_standin",
        "choices": [{"index": index} | choice for index in range(meaning.get("n", 1))],
        "usage": write_usage(answer) if scenario.reports_usage else None,
    }


def write_usage(answer: Answer) -> Json:
    read, cached, written, reasoned = answer.tokens
    return {
        "prompt_tokens": read,
        "prompt_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 1},
        "completion_tokens": written,
        "completion_tokens_details": {"reasoning_tokens": reasoned},
        "total_tokens": read + written,
    }


def write_call(call: ToolCall) -> Json:
    field = "arguments" if call.kind == "function" else "input"
    return {"id": call.id, "type": call.kind, call.kind: {"name": call.name, field: call.payload}}


def write_chunks(completion: Json, scenario: Scenario, *, with_usage: bool) -> Iterator[Json | str]:
    choice = completion["choices"][0]
    base = completion | {"object": "chat.completion.chunk", "usage": None}
    for delta in deltas(choice["message"]):
        yield base | {"choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    if scenario.stream_failure:
        # Also for an unfinished stream: migrated code raises there on purpose, so this is the Chat run that it matches.
        yield {"error": STREAM_ERROR}
        return
    yield base | {"choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}
    if with_usage:
        yield base | {"choices": [], "usage": completion["usage"]}
    yield "[DONE]"


def deltas(message: Json) -> list[Json]:
    """An answer that starts with a call has the call's first piece in the chunk that gives the role."""
    opening, rest = {"role": "assistant", "content": None if message["content"] is None else ""}, pieces(message)
    if message["content"] is None and message["refusal"] is None:
        opening |= next(rest, {})
    return [opening, *rest]


def pieces(message: Json) -> Iterator[Json]:
    yield from ({"content": piece} for piece in fragments(message["content"]))
    yield from ({"refusal": piece} for piece in fragments(message["refusal"]))
    if legacy := message.get("function_call"):
        yield from ({"function_call": piece} for piece in call_fragments(legacy, "arguments"))
    for index, call in enumerate(message.get("tool_calls", ())):
        kind = call["type"]
        first, *rest = call_fragments(call[kind], "arguments" if kind == "function" else "input")
        yield {"tool_calls": [call | {"index": index, kind: first}]}
        yield from ({"tool_calls": [{"index": index, kind: piece}]} for piece in rest)


def call_fragments(call: Json, field: str) -> list[Json]:
    return [call | {field: ""}, *({field: piece} for piece in fragments(call[field]))]
