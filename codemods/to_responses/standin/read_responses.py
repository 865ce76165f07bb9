"""The meaning of a Responses request."""

from typing import Any

from . import shapes
from .meaning import (
    Json,
    Refused,
    Transcript,
    build_meaning,
    custom_tool,
    function_tool,
    given,
    is_search_model,
    output_format,
    tool_use,
    web_search,
)
from .write_responses import reasoning_behind

ID_PREFIXES = {"message": "msg", "function_call": "fc", "custom_tool_call": "ctc", "reasoning": "rs"}


def read_responses(body: Json, history: list[Json]) -> Json:
    """`history` has the items that `previous_response_id` stands for."""
    body = with_defaults(body)
    validate(body)
    text = body.get("text") or {}
    wanted = text.get("format") or {}
    meaning = build_meaning(
        body,
        read_items([*history, *body["input"]]),
        "input",
        token_limit=body.get("max_output_tokens"),
        format=output_format(wanted.get("type"), wanted),
        effort=(body.get("reasoning") or {}).get("effort"),
        verbosity=text.get("verbosity"),
        logprobs="message.output_text.logprobs" in (body.get("include") or ()) or None,
        store=body.get("store") is not False or None,
        extra_body=shapes.vendor_keys(body) or None,
        **read_tools(body),
    )
    if instructions := body.get("instructions"):  # Added last, since the check for the word "json" skips them.
        meaning["turns"] = with_instructions(instructions, meaning["turns"])
    return meaning | given(truncates=body.get("truncation") == "auto" or None)


def with_instructions(instructions: str, turns: list[Json]) -> list[Json]:
    shifted = [turn | {"answers": turn["answers"] + 1} if "answers" in turn else turn for turn in turns]
    return [{"role": "system", "parts": [{"text": instructions}]}, *shifted]


def input_items(body: Json) -> list[Json]:
    items = body.get("input") or []
    return [{"role": "user", "content": items}] if isinstance(items, str) else items


def require_typed_turns(body: Json) -> None:
    for index, item in enumerate(input_items(body)):
        if item.get("role") == "assistant" and "type" not in item:
            raise Refused("missing_required_parameter", f"input[{index}].type")


def with_defaults(body: Json) -> Json:
    """Fill in what the SDK's types demand and the service does not."""
    tools = [
        {"strict": None, "parameters": None} | tool if tool.get("type") == "function" else tool
        for tool in body.get("tools") or ()
    ]
    return body | {"input": [as_output_message(item) for item in input_items(body)], "tools": tools}


def as_output_message(item: Any) -> Any:
    """An assistant's parts must be output parts, although the types also allow input parts."""
    if not (isinstance(item, dict) and item.get("role") == "assistant" and isinstance(item.get("content"), list)):
        return item
    parts = [{"annotations": []} | part if part.get("type") == "output_text" else part for part in item["content"]]
    return {"type": "message", "id": "msg", "status": "completed"} | item | {"content": parts}


def validate(body: Json) -> None:
    standard = {key: value for key, value in body.items() if key not in shapes.vendor_keys(body)}
    shapes.check(standard | {"stream": True}, {"$ref": "responses"})
    if "model" not in body:
        raise Refused("missing_required_parameter", "model")
    if is_search_model(body["model"]) or "audio" in body["model"]:
        raise Refused("model_not_supported", "model")
    if body.get("max_output_tokens") is not None and body["max_output_tokens"] < 16:
        raise Refused("integer_below_min_value", "max_output_tokens")
    validate_ids(body["input"])


def validate_ids(items: list[Json]) -> None:
    """Nothing is stored, so a reasoning item must carry its content and stay with the items that it led to."""
    ids = [item.get("id") or "" for item in items]
    for index, (item, item_id) in enumerate(zip(items, ids, strict=True)):
        where, kind = f"input[{index}]", item.get("type", "message")
        if item_id and not item_id.startswith(ID_PREFIXES.get(kind, "")):
            raise Refused("invalid_value", f"{where}.id")
        if len(item.get("call_id") or "") > 64:
            raise Refused("string_above_max_length", f"{where}.call_id")
        if reasoning_behind(item_id) not in (None, *ids[:index]):
            raise Refused("item_without_reasoning", where)
        if kind == "reasoning" and not item.get("encrypted_content"):
            raise Refused("item_not_found", where, status=404)
        if kind == "reasoning" and item_id not in map(reasoning_behind, ids[index + 1 : index + 2]):
            raise Refused("reasoning_without_item", where)


def read_items(items: list[Json]) -> Transcript:
    transcript = Transcript()
    for index, item in enumerate(items):
        where = f"input[{index}]"
        match item.get("type", "message"):
            case "message" if "role" in item:
                parts = read_parts(item, where)
                repeated = index and item.get("id", "msg") != "msg" and item == items[index - 1]
                if item.get("phase") != "commentary" and not repeated:
                    transcript.add_message(item["role"], parts)
            case "function_call":
                transcript.add_call(item["call_id"], "function", item["name"], item["arguments"])
            case "custom_tool_call":
                transcript.add_call(item["call_id"], "custom", item["name"], item["input"])
            case "function_call_output":
                transcript.add_result(item.get("call_id", ""), item["output"], where, "function")
            case "custom_tool_call_output":
                transcript.add_result(item["call_id"], item["output"], where, "custom")
            case "reasoning" | "web_search_call":
                pass
            case _:
                raise Refused("invalid_value", f"{where}.type")
    return transcript


def read_parts(message: Json, where: str) -> list[Json]:
    if isinstance(message["content"], str):
        return [{"text": message["content"]}]
    return [read_part(part, f"{where}.content[{index}]") for index, part in enumerate(message["content"])]


def read_part(part: Json, where: str) -> Json:
    match part["type"]:
        case "input_text" | "output_text":
            return {"text": part["text"]}
        case "refusal":
            return {"text": part["refusal"]}
        case "input_image":
            return {"image": part.get("image_url"), "detail": part["detail"]}
        case "input_file":
            return {"file": {key: value for key, value in part.items() if key != "type"}}
    raise Refused("invalid_value", f"{where}.type")


def read_tools(body: Json) -> Json:
    choice = body.get("tool_choice") or "auto"
    tools: list[Json] = []
    search, hosted = None, []
    for tool in body["tools"]:
        match tool["type"]:
            case "function":
                tools.append(function_tool(tool, "if possible" if tool["strict"] is None else tool["strict"]))
            case "custom":
                grammar = tool.get("format", {})
                tools.append(custom_tool(tool, grammar if grammar.get("type") == "grammar" else None))
            case "web_search":
                search = web_search(tool, tool.get("user_location"), required=choice == "required")
            case _:
                hosted.append(tool)
    return {"search": search, "hosted_tools": hosted or None} | tool_use(
        tools, read_choice(choice), body.get("parallel_tool_calls") is not False
    )


def read_choice(choice: str | Json) -> tuple[str, list[str]]:
    if isinstance(choice, str):
        return choice, []
    mode, named = (choice["mode"], choice["tools"]) if choice["type"] == "allowed_tools" else ("required", [choice])
    if not all("name" in tool for tool in named):
        raise Refused("missing_required_parameter", "tool_choice.name")
    return mode, [tool["name"] for tool in named]
