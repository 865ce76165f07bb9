"""Keeping a history in Chat shape while the calls use Responses."""

from collections.abc import Iterable
from typing import Any

from openai.types.responses import Response

from to_responses.helpers.results import answer_text, refusal_text


def to_input(messages: Iterable[Any]) -> list[Any]:
    """Convert Chat Completions messages to Responses input, leaving out keys that Chat ignored."""
    items: list[Any] = []
    calls: dict[str, str] = {}
    legacy_id = ""
    for message in messages:
        if hasattr(message, "model_dump"):
            message = message.model_dump(mode="json", exclude_none=True)
        role, content = message["role"], message.get("content") or message.get("refusal") or ""
        if not isinstance(content, str):
            content = [_input_part(part, role) for part in content]
        if role in ("tool", "function"):
            call_id = message["tool_call_id"] if role == "tool" else legacy_id
            if call_id not in calls:
                raise ValueError("Responses takes a tool's result only after the call that it answers")
            items.append({"type": f"{calls[call_id]}_output", "call_id": call_id, "output": content})
            continue
        if message.get("name") or message.get("audio"):
            raise ValueError("Responses has no name or audio on a message")
        if content or role != "assistant":
            items.append({"role": role, "content": content})
        made = [each.model_dump() if hasattr(each, "model_dump") else each for each in message.get("tool_calls") or []]
        if message.get("function_call"):
            legacy_id = f"call_{len(items)}"
            made.append({"id": legacy_id, "function": message["function_call"]})
        for call in made:
            kind, key = ("custom_tool_call", "input") if call.get("custom") else ("function_call", "arguments")
            fields = dict(call.get("custom") or call["function"])
            calls[call["id"]] = kind
            items.append({"type": kind, "call_id": call["id"], "name": fields["name"], key: fields[key]})
    return items


def _input_part(part: Any, role: str) -> Any:
    """Convert one part of a Chat Completions message to its Responses form."""
    part = part.model_dump(exclude_none=True) if hasattr(part, "model_dump") else part
    part = {"type": "text", "text": part} if isinstance(part, str) else {"type": None, **part}
    kept = {key: part[key] for key in ("prompt_cache_breakpoint",) if key in part}
    if part["type"] == "text":
        return {"type": "output_text" if role == "assistant" else "input_text", "text": part["text"], **kept}
    if part["type"] == "image_url":
        image = {"url": part["image_url"]} if isinstance(part["image_url"], str) else part["image_url"]
        return {"type": "input_image", "image_url": image["url"], "detail": image.get("detail") or "auto", **kept}
    if part["type"] == "file":
        return {"type": "input_file", **part["file"], **kept}
    if part["type"] in ("refusal", "input_text", "output_text", "input_image", "input_file"):
        return part
    raise ValueError(f"Responses has no message part of type {part['type']!r}")


def assistant_message(response: Response, legacy: bool = False) -> Any:
    """A Responses answer as a Chat Completions message. With `legacy`, a call goes under `function_call`."""
    calls = [chat_tool_call(item) for item in response.output if item.type in ("function_call", "custom_tool_call")]
    message: dict[str, Any] = {"role": "assistant", "content": answer_text(response)}
    if calls:
        message.update({"function_call": calls[0]["function"]} if legacy else {"tool_calls": calls})
    if refusal_text(response):
        message["refusal"] = refusal_text(response)
    return message


def chat_tool_call(item: Any) -> Any:
    """A Responses tool call in the shape that a Chat Completions message holds."""
    if item.type == "custom_tool_call":
        return {"id": item.call_id, "custom": {"input": item.input, "name": item.name}, "type": "custom"}
    return {"id": item.call_id, "function": {"arguments": item.arguments, "name": item.name}, "type": "function"}
