"""A Responses answer, whole or streamed, as Chat would have sent it."""

from __future__ import annotations

import functools
import json
from typing import Any

from to_responses.helpers.messages import chat_tool_call
from to_responses.helpers.results import finish_reason
from to_responses.helpers.switch.requests import _StayOnChat

_CALL_TYPES = ("function_call", "custom_tool_call")

# What data in an unforeseen shape raises.
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError)


class _Json(dict):  # type: ignore[type-arg]
    """A JSON object whose keys read as attributes, and as None if left out."""

    def __getattr__(self, key: str) -> Any:
        return self.get(key)


class _Failed(Exception):
    """Responses reported an error inside HTTP 200, where Chat answers with `status`."""

    def __init__(self, error: Any, status: int) -> None:
        self.error = error if isinstance(error, dict) else {"message": error or "The response failed."}
        kinds = f"{self.error.get('code')} {self.error.get('type')}"
        if any(kind in kinds for kind in ("rate_limit", "too_many_requests", "insufficient_quota")):
            status = 429
        elif any(kind in kinds for kind in ("context_length", "invalid_", "image_", "content_filter")):
            status = 400
        self.status = status


class _Answer:
    """Translates the answer to the request `chat`.

    `is_openai` is false for hosts other than OpenAI and Azure.
    """

    def __init__(self, chat: dict[str, Any], is_openai: bool) -> None:
        self.chat, self.is_openai = chat, is_openai
        self.calls_key = "function_call" if chat.get("functions") else "tool_calls"

    def completion(self, data: bytes) -> bytes:
        response = json.loads(data, object_hook=_Json)
        if response.status == "failed" or response.error:
            raise _Failed(response.error, 502)
        if response.status in ("queued", "in_progress", "cancelled"):
            raise _StayOnChat("the host did not finish the response")
        calls = [chat_tool_call(item) for item in response.output if item.type in _CALL_TYPES]
        parts, reason = self.parts(response), self.reason(response)
        text, refusal = ("".join(part[key] for part in parts if part.get(key)) for key in ("text", "refusal"))
        self.check_format(text)
        no_text = None if calls or refusal or reason == "content_filter" else ""
        message: dict[str, Any] = {"role": "assistant", "content": text or no_text, "refusal": refusal or None}
        message["annotations"] = [
            {"type": "url_citation", "url_citation": {key: note[key] for key in note if key != "type"}}
            for part in parts
            for note in part.annotations or ()
            if note.type == "url_citation"
        ]
        thoughts = (item.content or item.summary or () for item in response.output if item.type == "reasoning")
        message.update(self.reasoning("".join(part.text for each in thoughts for part in each)))
        if calls:
            message[self.calls_key] = calls if self.calls_key == "tool_calls" else calls[0]["function"]
        scores = [score for part in parts for score in part.logprobs or ()]
        if self.chat.get("logprobs") and text and not scores:
            raise _StayOnChat("the host's Responses gives no logprobs")
        choice = {"index": 0, "message": message, "finish_reason": reason, "logprobs": self.logprobs(scores)}
        whole = {**self.head(response, "chat.completion"), "choices": [choice], "usage": self.usage(response.usage)}
        return json.dumps(whole).encode()

    def head(self, response: Any, kind: str) -> dict[str, Any]:
        model, tier = response.model or self.chat.get("model"), response.service_tier
        head = {"id": response.id, "object": kind, "created": int(response.created_at or 0), "model": model}
        return {**head, "service_tier": tier} if tier and tier != "auto" else head

    def parts(self, response: Any) -> list[Any]:
        """The parts of the final answer, or of the commentary if there is nothing else.

        A message may come twice.
        """
        messages = {item.id or id(item): item for item in response.output if item.type == "message"}.values()
        final = [item for item in messages if item.phase != "commentary"]
        has_more = final or any(item.type in _CALL_TYPES for item in response.output)
        return [part for item in (final if has_more else messages) for part in item.content or ()]

    def reason(self, response: Any) -> str:
        reason = finish_reason(response, self.calls_key) or "length"
        limit = self.chat.get("max_completion_tokens") or self.chat.get("max_tokens")
        used_up = limit and response.usage and response.usage.output_tokens == limit
        # Local servers report a cut answer as completed.
        return "length" if reason == "stop" and used_up and not self.is_openai else reason

    def check_format(self, text: str) -> None:
        wants_json = (self.chat.get("response_format") or {}).get("type", "text") != "text"
        if wants_json and not self.is_openai and text.lstrip()[:1] not in ("", "{", "["):
            raise _StayOnChat("the host's Responses ignores the format")

    def reasoning(self, text: str) -> dict[str, str]:
        """Other hosts show a model's reasoning in Chat, under one of two names."""
        return {"reasoning": text, "reasoning_content": text} if text and not self.is_openai else {}

    def logprobs(self, scores: list[Any]) -> dict[str, Any] | None:
        if not self.chat.get("logprobs"):
            return None
        for score in scores:
            for each in (score, *score.setdefault("top_logprobs", [])):
                each.setdefault("bytes", list(each.token.encode(errors="replace")))
        return {"content": scores, "refusal": None}

    def usage(self, usage: Any) -> dict[str, Any] | None:
        if not usage:
            return None
        renamed = {key.replace("input_", "prompt_").replace("output_", "completion_"): usage[key] for key in usage}
        read, written = (renamed.get(f"{side}_tokens_details") or {} for side in ("prompt", "completion"))
        if self.is_openai:  # Its Chat always has these counters.
            read.update(audio_tokens=0)
            written.update(audio_tokens=0, accepted_prediction_tokens=0, rejected_prediction_tokens=0)
        elif not read.get("cache_write_tokens"):
            read.pop("cache_write_tokens", None)
        return renamed


class _StreamedAnswer(_Answer):
    """Takes a Responses stream in pieces, and gives Chat's chunks.

    It gives nothing before the first output.
    """

    def __init__(self, chat: dict[str, Any], is_openai: bool) -> None:
        super().__init__(chat, is_openai)
        self.started = self.has_output = self.ended = self.hidden = False
        self.response: Any = None
        self.rest, self.data = b"", b""
        self.message_ids: set[str] = set()
        self.call_indexes: dict[str, int] = {}
        self.arguments: list[str] = []

    def feed(self, piece: bytes) -> bytes:
        # Split as bytes: as text, U+2028 inside a JSON string would end a line too.
        *lines, self.rest = (self.rest + piece).split(b"\n")
        chunks = b""
        for line in lines:
            if line.startswith(b"data:"):
                self.data += line[5:]
            elif self.data and line in (b"", b"\r"):
                data, self.data = self.data.strip(), b""
                chunks += self.read(data) if data and data != b"[DONE]" and not self.ended else b""
        return chunks

    def read(self, data: bytes) -> bytes:
        try:
            event = json.loads(text := data.decode())
            is_plain_text = event.get("type") == "response.output_text.delta" and not event.get("logprobs")
            if is_plain_text and self.has_output and not self.hidden:  # Nearly every event, so worth a short cut.
                return json.dumps(event["delta"]).encode().join(self.around_text)
            return self.encode(self.translate(json.loads(text, object_hook=_Json)))
        except _MALFORMED:
            if not self.started:
                raise _StayOnChat("the host's answer is not a Responses stream") from None
            return self.encode(self.fail("The stream has an event that cannot be read."))

    @functools.cached_property
    def around_text(self) -> list[bytes]:
        return self.encode(self.chunks({"content": "..."})).rsplit(b'"..."', 1)

    def finish(self) -> bytes:
        last = self.feed(b"\n\n")
        if not self.ended:
            if not self.started and self.response is None:
                raise _StayOnChat("the host's answer is not a Responses stream")
            last += self.encode(self.fail("The stream ended before the response was complete."))
        return last + b"data: [DONE]\n\n"

    def encode(self, chunks: list[dict[str, Any]]) -> bytes:
        return b"".join(b"data: %b\n\n" % json.dumps(chunk).encode() for chunk in chunks)

    def translate(self, event: Any) -> list[dict[str, Any]]:
        self.response = event.response or self.response
        kind, item = event.type or "", event.item or _Json()
        if kind == "error" or event.error:
            flat = {key: event[key] for key in ("code", "message", "param") if event.get(key)}
            return self.fail(event.error or flat)
        if kind == "response.failed":  # Azure may give the cause in the next event.
            return self.fail(event.response.error) if event.response.error else []
        if kind in ("response.completed", "response.incomplete"):
            return self.end(event.response)
        if kind == "response.output_item.added" and item.type == "message":
            self.hidden = item.phase == "commentary" or item.id in self.message_ids
            self.message_ids.update([item.id] if item.id else [])
        elif kind == "response.output_text.delta" and not self.hidden:
            return self.chunks({"content": event.delta}, scores=event.logprobs)
        elif kind == "response.refusal.delta" and not self.hidden:
            return self.chunks({"refusal": event.delta})
        elif kind in ("response.reasoning_text.delta", "response.reasoning_summary_text.delta"):
            return self.chunks(self.reasoning(event.delta)) if self.reasoning(event.delta) else []
        elif kind in ("response.output_item.added", "response.output_item.done") and item.type in _CALL_TYPES:
            return self.call(item, is_whole=kind.endswith("done"))
        elif kind in ("response.function_call_arguments.delta", "response.custom_tool_call_input.delta"):
            # Local servers give every call the same output_index, and some an item_id
            # that names no item.
            index = self.call_indexes.get(event.item_id, len(self.arguments) - 1)
            return self.call_piece(index, "custom" in kind, event.delta) if index >= 0 else []
        return []

    def call(self, item: Any, is_whole: bool) -> list[dict[str, Any]]:
        """Start a call if it is new. Of a whole one, send what no delta has brought."""
        chunks, is_custom = [], item.type == "custom_tool_call"
        if item.call_id not in self.call_indexes:
            index = self.call_indexes[item.call_id] = self.call_indexes[item.id or item.call_id] = len(self.arguments)
            self.arguments.append("")
            chunks += self.call_chunks(index, chat_tool_call(_Json(item, arguments="", input="")))
        index = self.call_indexes[item.call_id]
        missing = ((item.input if is_custom else item.arguments) or "")[len(self.arguments[index]) :]
        return chunks + self.call_piece(index, is_custom, missing) if is_whole and missing else chunks

    def call_piece(self, index: int, is_custom: bool, text: str) -> list[dict[str, Any]]:
        self.arguments[index] += text
        return self.call_chunks(index, {"custom": {"input": text}} if is_custom else {"function": {"arguments": text}})

    def call_chunks(self, index: int, call: dict[str, Any]) -> list[dict[str, Any]]:
        if self.calls_key == "tool_calls":
            return self.chunks({"tool_calls": [{"index": index, **call}]})
        return [] if index else self.chunks({"function_call": call["function"]})

    def end(self, response: Any) -> list[dict[str, Any]]:
        chunks = []
        response["output"] = response.output or []
        for part in () if self.has_output else self.parts(response):
            chunks += self.chunks({"refusal": part.refusal} if part.refusal else {"content": part.text})
        for item in response.output:
            chunks += self.call(item, is_whole=True) if item.type in _CALL_TYPES else []
        reason = self.reason(response)
        lacks_its_calls = self.arguments and not any(item.type in _CALL_TYPES for item in response.output)
        chunks += self.chunks({}, self.calls_key if lacks_its_calls and reason == "stop" else reason)
        if response.usage and (self.chat.get("stream_options") or {}).get("include_usage"):
            chunks.append({**self.start, "choices": [], "usage": self.usage(response.usage)})
        self.ended = True
        return chunks

    def fail(self, error: Any) -> list[dict[str, Any]]:
        failure = _Failed(error, 500)
        if not self.started:
            raise failure
        self.ended = True
        return [{"error": failure.error}]

    def chunks(self, delta: dict[str, Any], reason: str | None = None, scores: Any = None) -> list[dict[str, Any]]:
        """One chunk.

        The role comes with the first call, or else in a chunk of its own before the
        first text.
        """
        choices = [{"index": 0, "delta": delta, "finish_reason": reason}]
        if scores:
            choices[0]["logprobs"] = self.logprobs(scores)
        if not self.started:
            self.check_format(delta.get("content") or "")
            self.started, self.start = True, self.head(self.response or _Json(), "chat.completion.chunk")
            if self.calls_key in delta:
                choices[0]["delta"] = {"role": "assistant", "content": None, **delta}
            else:
                is_text = "content" in delta or (self.is_openai and "refusal" not in delta)
                role = {"role": "assistant", "content": "" if is_text else None}
                choices.insert(0, {"index": 0, "delta": role, "finish_reason": None})
        self.has_output = self.has_output or "reasoning" not in delta
        return [{**self.start, "choices": [choice]} for choice in choices]
