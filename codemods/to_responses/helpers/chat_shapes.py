"""Giving a Response, or a part of it, the classes of Chat Completions, for code that still needs those."""

from typing import Any, Optional

from openai.types import CompletionUsage
from openai.types.chat import ChatCompletion, ChatCompletionChunk, ChatCompletionMessage, ChatCompletionTokenLogprob
from openai.types.responses import Response, ResponseUsage

from to_responses.helpers.messages import assistant_message, chat_tool_call
from to_responses.helpers.results import finish_reason, token_logprobs, tool_calls_of
from to_responses.helpers.streams import StreamStep


def chat_completion(response: Response) -> ChatCompletion:
    """A Responses answer as a Chat completion."""
    choice = {
        "index": 0,
        "message": chat_message(response),
        "finish_reason": finish_reason(response) or "stop",
        "logprobs": None,
    }
    fields: dict[str, Any] = {
        "id": response.id,
        "object": "chat.completion",
        "created": int(response.created_at),
        "model": response.model,
        "choices": [choice],
        "usage": chat_usage(response.usage),
    }
    if response.service_tier:
        fields["service_tier"] = response.service_tier
    return ChatCompletion.construct(**fields)


def chat_chunk(step: StreamStep) -> ChatCompletionChunk:
    """A step of a Responses stream as a chunk of a Chat completion."""
    calls: list[dict[str, Any]] = []
    for piece in step.tool_calls or []:
        function = {"arguments": piece.arguments}
        calls.append({"index": piece.index, "function": function})
        if piece.name:
            function["name"] = piece.name
            calls[-1].update(id=piece.call_id, type="function")
    sent = {"role": step.role, "content": step.text, "refusal": step.refusal}
    delta = {key: value for key, value in sent.items() if value is not None}
    choice = {
        "index": 0,
        "delta": {**delta, "tool_calls": calls} if calls else delta,
        "finish_reason": step.finish_reason,
    }
    return ChatCompletionChunk.construct(
        id=step.response.id,
        object="chat.completion.chunk",
        created=int(step.response.created_at),
        model=step.response.model,
        choices=[] if step.usage else [choice],
        usage=chat_usage(step.usage),
    )


def chat_message(response: Response) -> ChatCompletionMessage:
    """A Responses answer as the message of a Chat completion."""
    fields = {"refusal": None, "annotations": [], **assistant_message(response)}
    return ChatCompletionMessage.construct(**fields)


def chat_tool_calls(response: Response) -> Any:
    """The tool calls in a Responses answer, in the classes of Chat Completions."""
    calls = [chat_tool_call(item) for item in tool_calls_of(response) or []]
    return ChatCompletionMessage.construct(tool_calls=calls or None).tool_calls


def chat_usage(usage: Optional[ResponseUsage]) -> Optional[CompletionUsage]:
    """The token counts of a Responses answer, under the names of Chat Completions."""
    if usage is None:
        return None
    counts: dict[str, Any] = {}
    for key, value in usage.to_dict().items():
        # Chat leaves out a count of no cache writes.
        if isinstance(value, dict):
            value = {k: v for k, v in value.items() if v or k != "cache_write_tokens"}
        name = key.replace("input_tokens", "prompt_tokens")
        counts[name.replace("output_tokens", "completion_tokens")] = value
    return CompletionUsage.construct(**counts)


def chat_logprobs(response: Response) -> list[ChatCompletionTokenLogprob]:
    """The log probabilities of a Responses answer, in Chat Completions' classes."""
    entries = token_logprobs(response)
    return [ChatCompletionTokenLogprob.construct(**each.to_dict()) for each in entries]
