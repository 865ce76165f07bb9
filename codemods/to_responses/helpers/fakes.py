"""Fake answers of the Responses API, for tests. Written by to-responses; yours to edit.

client.responses.create.return_value = response("Yes")
client.responses.create.return_value = response(calls=[call("add", {"a": 1})])
client.responses.create.return_value = stream("Y", "es")
httpx.Response(200, json=response_json("Yes"))
httpx.Response(200, text=sse("Y", "es"), headers=SSE_HEADERS)
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from typing import Any

SSE_HEADERS = {"content-type": "text/event-stream"}
_CUT = {"length": "max_output_tokens", "content_filter": "content_filter"}


def call(name: str, arguments: Any = "{}", call_id: str = "call_1") -> dict[str, Any]:
    """A function call. The arguments are JSON text, or a value to write as JSON."""
    text = arguments if isinstance(arguments, str) else json.dumps(arguments)
    item = {"type": "function_call", "id": f"fc_{call_id}", "status": "completed"}
    return {**item, "call_id": call_id, "name": name, "arguments": text}


def response_json(
    text: str | None = None,
    *,
    calls: Iterable[dict[str, Any]] = (),
    refusal: str | None = None,
    finish_reason: str | None = None,
    tokens: tuple[int, int] = (10, 5),
    **fields: Any,
) -> dict[str, Any]:
    """The body of an answer. `tokens` are those of the input and of the output.

    A `finish_reason` of "length" or "content_filter" makes it incomplete. Any other
    keyword, such as `model`, sets that field.
    """
    cut = _CUT.get(finish_reason or "")
    status = "incomplete" if cut else "completed"
    parts: list[dict[str, Any]] = []
    if text:
        parts.append({"type": "output_text", "text": text, "annotations": []})
    if refusal:
        parts.append({"type": "refusal", "refusal": refusal})
    message = {"type": "message", "id": "msg_1", "role": "assistant", "status": status}
    return {
        "id": "resp_1",
        "object": "response",
        "created_at": 1700000000,
        "model": "gpt-4o",
        "status": status,
        "error": None,
        "incomplete_details": {"reason": cut} if cut else None,
        "output": [*([{**message, "content": parts}] if parts else []), *calls],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": tokens[0],
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": tokens[1],
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": sum(tokens),
        },
        **fields,
    }


def response(text: str | None = None, *, parsed: Any = None, **options: Any) -> Any:
    """What `responses.create` returns; with `parsed`, what `responses.parse` does."""
    from openai.types.responses import ParsedResponse, Response

    if parsed is None:
        return Response.construct(**response_json(text, **options))
    body = response_json(text or parsed.model_dump_json(), **options)
    answer: Any = ParsedResponse.construct(**body)
    answer.output[0].content[0].parsed = parsed
    return answer


def events_json(*pieces: str, **options: Any) -> list[dict[str, Any]]:
    """The events of a stream whose text comes in these pieces."""
    body = response_json("".join(pieces), **options)
    start = {**body, "status": "in_progress", "incomplete_details": None}
    start.update(output=[], usage=None)
    events: list[dict[str, Any]] = [{"type": "response.created", "response": start}]
    for index, item in enumerate(body["output"]):
        events += [{**event, "output_index": index} for event in _events(item, pieces)]
    events.append({"type": f"response.{body['status']}", "response": body})
    return [{**event, "sequence_number": n} for n, event in enumerate(events)]


def _events(item: dict[str, Any], pieces: Iterable[str]) -> Iterator[dict[str, Any]]:
    def event(kind: str, **fields: Any) -> dict[str, Any]:
        return {"type": f"response.{kind}", "item_id": item["id"], **fields}

    blank: Any = {"content": []} if "content" in item else {"arguments": ""}
    yield {"type": "response.output_item.added", "item": {**item, **blank}}
    if "arguments" in item:
        done = {"name": item["name"], "arguments": item["arguments"]}
        yield event("function_call_arguments.delta", delta=item["arguments"])
        yield event("function_call_arguments.done", **done)
    for index, part in enumerate(item.get("content", ())):
        kind, key = part["type"], "text" if "text" in part else "refusal"
        at: dict[str, Any] = {"content_index": index}
        more = {**at, "logprobs": []} if key == "text" else at
        yield event("content_part.added", part={**part, key: ""}, **at)
        for piece in filter(None, pieces if key == "text" else [part[key]]):
            yield event(f"{kind}.delta", delta=piece, **more)
        yield event(f"{kind}.done", **{key: part[key]}, **more)
        yield event("content_part.done", part=part, **at)
    yield {"type": "response.output_item.done", "item": item}


def sse(*pieces: str, **options: Any) -> str:
    """The body of a stream, as it comes over HTTP."""
    events = events_json(*pieces, **options)
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


def stream(*pieces: str, **options: Any) -> FakeStream:
    """What `responses.create(stream=True)` returns. It can be read once."""
    return FakeStream(events_json(*pieces, **options))


def async_stream(*pieces: str, **options: Any) -> FakeAsyncStream:
    """The same, for `AsyncOpenAI`."""
    return FakeAsyncStream(events_json(*pieces, **options))


def _typed(event: dict[str, Any]) -> Any:
    from openai.types import responses

    words = event["type"].replace("output_text", "text").replace(".", "_").split("_")
    name = "".join(word.title() for word in words)
    return getattr(responses, f"{name}Event").construct(**event)


class FakeStream:
    def __init__(self, events: Iterable[dict[str, Any]]) -> None:
        self._events = map(_typed, events)
        self.closed = False

    def __iter__(self) -> FakeStream:
        return self

    def __next__(self) -> Any:
        return next(self._events)

    def __enter__(self) -> FakeStream:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.closed = True


class FakeAsyncStream:
    def __init__(self, events: Iterable[dict[str, Any]]) -> None:
        self._events = map(_typed, events)
        self.closed = False

    def __aiter__(self) -> FakeAsyncStream:
        return self

    async def __anext__(self) -> Any:
        for event in self._events:
            return event
        raise StopAsyncIteration

    async def __aenter__(self) -> FakeAsyncStream:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self.closed = True
