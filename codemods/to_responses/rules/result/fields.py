"""Every field of a Chat result, by the kind of value that has it, and what Responses has in its place.

A completion, its choice and its message are all the Response itself, and a tool call and its function are both the
output item. In a stream, a chunk, its choice and its delta are all the event, or the step.
"""

from typing import NamedTuple

from to_responses.chat.results import Gives
from to_responses.rules.moved import Part


class Field(NamedTuple):
    """`to` is the new code, with `@` for the receiver. It is None where a rule in another module decides."""

    to: str | None
    gives: Gives | None = None
    reads: tuple[Part, ...] = ()


def _same(*names: str) -> dict[str, Field]:
    return {name: Field(f"@.{name}") for name in names}


def _is(kind: str) -> Field:
    return Field("@", Gives(kind))


FIELDS: dict[str, dict[str, Field]] = {
    "completion": {
        **_same("id", "model", "service_tier", "metadata", "_request_id", "close", "response"),
        "created": Field("$int(@.created_at)"),
        "object": Field('"chat.completion"'),
        "choices": Field(None, Gives("choice", each=True)),
        "usage": Field("@.usage", Gives("usage")),
    },
    "choice": {
        "message": _is("message"),
        "index": Field("0"),
        "finish_reason": Field(None),
        "logprobs": _is("logprobs"),
    },
    "message": {
        "content": Field(None),
        "role": Field('"assistant"'),
        "refusal": Field("$refusal_text(@)", reads=("output", "content")),
        "parsed": Field("@.output_parsed"),
        "tool_calls": Field(None, Gives("tool_call", each=True)),
        "function_call": Field(None, Gives("legacy_call")),
        "annotations": Field("$url_citations(@)", Gives("annotation", each=True)),
    },
    "logprobs": {"content": Field(None)},
    "usage": {
        **_same("total_tokens"),
        "prompt_tokens": Field("@.input_tokens"),
        "completion_tokens": Field("@.output_tokens"),
        "prompt_tokens_details": Field("@.input_tokens_details", Gives("input_details"), ("details",)),
        "completion_tokens_details": Field("@.output_tokens_details", Gives("output_details"), ("details",)),
    },
    "input_details": _same("cached_tokens", "cache_write_tokens"),
    "output_details": _same("reasoning_tokens"),
    "tool_call": {
        "id": Field("@.call_id"),
        "type": Field(None),
        "function": _is("function"),
        "custom": _is("function"),
    },
    "function": _same("name", "arguments", "parsed_arguments", "input"),
    "legacy_call": _same("name", "arguments"),
    "annotation": {**_same("type"), "url_citation": _is("citation")},
    "citation": {**_same("url", "title", "start_index"), "end_index": Field(None)},
    "raw": {
        **_same("headers", "status_code", "request_id", "elapsed", "retries_taken", "close"),
        "parse": Field("@.parse", Gives("completion", call=True)),
    },
    "manager": {
        **_same("close"),
        "until_done": Field("@.until_done", Gives("manager", call=True)),
        "get_final_completion": Field("@.get_final_response", Gives("completion", call=True)),
    },
    "event": {**_same("delta"), "type": Field(None)},
    "chunk": {
        **dict.fromkeys(("id", "model", "created", "service_tier"), Field(None)),
        "object": Field('"chat.completion.chunk"'),
        "choices": Field(None, Gives("chunk_choice", each=True)),
        "usage": Field(None, Gives("usage")),
    },
    "chunk_choice": {"delta": _is("delta"), "index": Field("0"), "finish_reason": Field(None)},
    "delta": {
        **dict.fromkeys(("role", "content", "refusal"), Field(None)),
        "tool_calls": Field(None, Gives("fragment", each=True)),
        "function_call": Field(None, Gives("fragment_function")),
    },
    "fragment": {**_same("index"), "id": Field(None), "type": Field(None), "function": _is("fragment_function")},
    "fragment_function": {**_same("arguments"), "name": Field(None)},
}

ON_STEP = {
    **{name: f"@.{name}" for name in ("role", "refusal", "tool_calls", "function_call", "finish_reason", "usage")},
    "content": "@.text",
    "id": "@.response.id",
    "model": "@.response.model",
    "service_tier": "@.response.service_tier",
    "created": "$int(@.response.created_at)",
}
"""A chunk's fields, where the loop is given steps."""

ON_FRAGMENT = {"id": "@.call_id", "name": "@.name", "type": '("function" if @.call_id else None)'}
"""The fields that only the first piece of a call has."""

NO_EQUIVALENT = {
    "completion": {"system_fingerprint", "moderation"},
    "message": {"audio"},
    "logprobs": {"refusal"},
    "input_details": {"audio_tokens", "image_tokens", "text_tokens"},
    "output_details": {"accepted_prediction_tokens", "audio_tokens", "rejected_prediction_tokens", "text_tokens"},
    "chunk": {"moderation", "obfuscation", "system_fingerprint"},
    "chunk_choice": {"logprobs"},
    "delta": {"audio"},
}

GIVES = {(kind, name): field.gives for kind, fields in FIELDS.items() for name, field in fields.items() if field.gives}
FRAGMENT_KINDS = ("fragment", "fragment_function")
STEP_KINDS = ("chunk", "chunk_choice", "delta")
CHUNK_KINDS = (*STEP_KINDS, *FRAGMENT_KINDS)
"""Where a field of these has no `to`, the rule for the loop decides."""
