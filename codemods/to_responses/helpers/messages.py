"""Keeping a history in Chat shape while the calls use Responses."""

from collections.abc import Iterable
from typing import Any

from openai.types.responses import Response

from to_responses.helpers.results import answer_text


def to_input(messages: Iterable[Any]) -> list[Any]:
    """Convert Chat Completions messages to Responses input."""
    items: list[Any] = []
    custom_calls = set()  # part: custom_calls
    legacy_id = ""  # part: legacy
    # Some messages come from elsewhere, so they may be more than a role and a text.  # part: any_message
    for message in messages:
        if hasattr(message, "model_dump"):  # part: objects
            message = message.model_dump(mode="json", exclude_none=True)
        role = message["role"]
        content = message.get("content") or ""  # unless: refusal
        content = message.get("content") or message.get("refusal") or ""  # part: refusal
        if isinstance(content, Iterable) and not isinstance(content, (str, dict)):  # part: parts
            content = [_input_part(part, role) for part in content]
        if role == "function":  # part: legacy
            role, message = "tool", {"tool_call_id": legacy_id}
        if role == "tool":  # part: calls, legacy
            result = {"call_id": message["tool_call_id"], "output": content}
            items.append({"type": "function_call_output", **result})
            if result["call_id"] in custom_calls:  # part: custom_calls
                items[-1]["type"] = "custom_tool_call_output"
            continue
        if message.get("name") or message.get("audio"):  # part: any_message
            raise ValueError("Responses has no name or audio on a message")
        calls = message.get("tool_calls") or []  # part: calls, legacy
        if message.get("function_call"):  # part: legacy
            legacy_id = f"call_{len(items)}"
            calls = [*calls, {"id": legacy_id, "function": message["function_call"]}]
        if content or not calls:  # around: calls, legacy
            # Responses refuses any other key, and None as content.
            items.append({"role": role, "content": content})
        for call in calls:  # part: calls, legacy
            call = dict(call)  # part: objects, call_objects
            if call.get("custom"):  # part: custom_calls
                custom_calls.add(call["id"])
                item = {"type": "custom_tool_call", "call_id": call["id"]}
                items.append({**item, **dict(call["custom"])})
                continue
            fields = {key: dict(call["function"])[key] for key in ("name", "arguments")}
            items.append({"type": "function_call", "call_id": call["id"], **fields})
    return items


def _as_dict(value: Any) -> Any:
    """The fields of a model on its way to Responses. Any other value stays as it is."""
    is_model = hasattr(value, "model_dump")
    return value.model_dump(mode="json", exclude_none=True) if is_model else value


def _input_part(part: Any, role: str) -> Any:
    """Convert one part of a Chat Completions message to its Responses form."""
    if hasattr(part, "model_dump"):  # part: objects
        part = part.model_dump(mode="json", exclude_none=True)
    if "prompt_cache_breakpoint" in part:  # part: breakpoints
        part = dict(part)
        mark = part.pop("prompt_cache_breakpoint")
        return {**_input_part(part, role), "prompt_cache_breakpoint": mark}
    if part.get("type") == "text":
        kind = "output_text" if role == "assistant" else "input_text"
        return {"type": kind, "text": part["text"]}
    if part.get("type") == "image_url":  # part: images
        image = part["image_url"]
        if isinstance(image, str):  # part: bare_url
            image = {"url": image}
        detail = image.get("detail") or "auto"
        return {"type": "input_image", "image_url": image["url"], "detail": detail}
    if part.get("type") == "file":  # part: files
        return {"type": "input_file", **part["file"]}
    return part


def tool_output(content: Any) -> Any:
    """A tool's result as Responses takes it: text, or a list of text parts."""
    if isinstance(content, Iterable) and not isinstance(content, (str, dict)):
        return [{"type": "input_text", "text": dict(p).get("text")} for p in content]
    return content or ""


def without_names(messages: Iterable[Any]) -> list[Any]:
    """The messages without the participants' names, which Responses does not take."""
    messages = map(_as_dict, messages)  # part: objects
    return [{key: each[key] for key in each if key != "name"} for each in messages]


def in_pairs(messages: Iterable[Any]) -> list[Any]:
    """The messages with a result for each function call and a call for each result."""
    paired: list[Any] = []
    blank = {"role": "function", "content": ""}
    for message in messages:
        message = _as_dict(message)  # part: objects
        if message["role"] == "function" and paired and paired[-1] is blank:
            paired.pop()
        elif message["role"] == "function":
            call = {"name": message["name"], "arguments": "{}"}
            paired.append({"role": "assistant", "function_call": call})
        paired += [message, blank] if message.get("function_call") else [message]
    return paired


def with_types(items: Iterable[Any]) -> list[Any]:
    """Responses input with a type on each assistant turn, which some hosts require."""
    kind = {"type": "message"}
    return [{**kind, **i} if i.get("role") == "assistant" else i for i in items]


def assistant_message(
    response: Response,
    legacy: bool = False,  # part: function_call
) -> Any:
    """A Responses answer as a Chat Completions message."""
    message: dict[str, Any] = {"role": "assistant", "content": answer_text(response)}
    for item in response.output:
        if item.type == "function_call" and legacy:  # part: function_call
            return {**message, "function_call": chat_tool_call(item)["function"]}
        if item.type == "function_call":  # part: called
            function = {"arguments": item.arguments, "name": item.name}
            call = {"id": item.call_id, "function": function, "type": "function"}
            message.setdefault("tool_calls", []).append(call)
        if item.type == "custom_tool_call":  # part: custom
            message.setdefault("tool_calls", []).append(chat_tool_call(item))
        for part in item.content if item.type == "message" else []:
            if part.type == "refusal":
                message["refusal"] = message.get("refusal", "") + part.refusal
    return message


def chat_tool_call(item: Any) -> Any:
    """A Responses tool call in the shape that a Chat Completions message holds."""
    if item.type == "custom_tool_call":  # part: custom
        custom = {"input": item.input, "name": item.name}
        return {"id": item.call_id, "custom": custom, "type": "custom"}
    function = {"arguments": item.arguments, "name": item.name}
    return {"id": item.call_id, "function": function, "type": "function"}
