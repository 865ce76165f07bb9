"""The meaning of a Chat Completions request."""

from . import shapes
from .meaning import (
    Json,
    Refused,
    Transcript,
    build_meaning,
    custom_tool,
    function_tool,
    is_search_model,
    output_format,
    tool_use,
    web_search,
)

# Keywords that only Chat has, each with the value that asks for nothing.
NO_EQUIVALENT: Json = {
    "n": 1,
    "stop": [],
    "seed": None,
    "frequency_penalty": 0,
    "presence_penalty": 0,
    "logit_bias": {},
    "prediction": None,
    "modalities": ["text"],
    "audio": None,
}


def read_chat(body: Json) -> Json:
    validate(body)
    wanted = body.get("response_format") or {}
    return build_meaning(
        body,
        read_messages(body["messages"]),
        "messages",
        token_limit=body.get("max_completion_tokens") or body.get("max_tokens"),
        format=output_format(wanted.get("type"), wanted.get("json_schema", {})),
        effort=body.get("reasoning_effort"),
        verbosity=body.get("verbosity"),
        logprobs=body.get("logprobs") or None,
        store=body.get("store") or None,
        search=read_search(body),
        extra_body=shapes.vendor_keys(body) or None,
        **read_tools(body),
        **{key: body[key] for key, idle in NO_EQUIVALENT.items() if body.get(key, idle) != idle},
    )


def validate(body: Json) -> None:
    if misplaced := body.keys() & shapes.keywords("responses") - shapes.keywords("chat"):
        raise Refused("unknown_parameter", min(misplaced))
    shapes.check(body | {"stream": True}, {"$ref": "chat"}, lenient=True)
    if body.get("stream_options") and not body.get("stream"):
        raise Refused("invalid_value", "stream_options")
    if body.get("web_search_options") is not None and not is_search_model(body["model"]):
        raise Refused("unsupported_parameter", "web_search_options")


def read_messages(messages: list[Json]) -> Transcript:
    transcript = Transcript()
    for index, message in enumerate(messages):
        where = f"messages[{index}]"
        if message["role"] != "assistant" and message["content"] is None:
            raise Refused("invalid_type", f"{where}.content")
        # Chat takes a legacy call or its result alone. That means what it would with the other one left empty.
        if message["role"] == "function" and not transcript.waiting:
            transcript.add_call(message["name"], "function", message["name"], "{}")
        if message["role"] in ("tool", "function"):
            transcript.add_result(message.get("tool_call_id") or message["name"], message["content"], where)
            continue
        transcript.require_results(where)
        content = message.get("content") or message.get("refusal") or ""
        parts = [{"text": content}] if isinstance(content, str) else [read_part(part) for part in content]
        transcript.add_message(message["role"], parts, message.get("name"))
        for call in message.get("tool_calls") or ():
            kind = call["type"]
            payload = call[kind]["arguments" if kind == "function" else "input"]
            transcript.add_call(call["id"], kind, call[kind]["name"], payload)
        if legacy := message.get("function_call"):
            transcript.add_call(legacy["name"], "function", legacy["name"], legacy["arguments"])
            if [each["role"] for each in messages[index + 1 : index + 2]] != ["function"]:
                transcript.add_result(legacy["name"], "", where)
    return transcript


def read_part(part: Json) -> Json:
    kind = part["type"]
    if kind == "image_url":
        return {"image": part[kind]["url"], "detail": part[kind].get("detail", "auto")}
    return {"text" if kind == "refusal" else kind: part[kind]}


def read_tools(body: Json) -> Json:
    legacy = [{"type": "function", "function": spec} for spec in body.get("functions") or ()]
    tools = [read_tool(tool) for tool in body.get("tools") or legacy]
    choice = read_choice(body.get("tool_choice") or body.get("function_call") or "auto")
    return tool_use(tools, choice, parallel=not legacy and body.get("parallel_tool_calls") is not False)


def read_tool(tool: Json) -> Json:
    spec = tool[tool["type"]]
    if tool["type"] == "custom":
        return custom_tool(spec, spec.get("format", {}).get("grammar"))
    return function_tool(spec, strict=bool(spec.get("strict")))


def read_choice(choice: str | Json) -> tuple[str, list[str]]:
    if isinstance(choice, str):
        return choice, []
    if allowed := choice.get("allowed_tools"):
        return allowed["mode"], [tool[tool["type"]]["name"] for tool in allowed["tools"]]
    return "required", [choice[choice["type"]]["name"] if "type" in choice else choice["name"]]


def read_search(body: Json) -> Json | None:
    if not is_search_model(body["model"]):
        return None
    options = body.get("web_search_options") or {}
    return web_search(options, (options.get("user_location") or {}).get("approximate"), required=True)
