"""What a request asks for, in terms that belong to neither API.

A meaning is a dict with no key for anything left at its default, so two requests are alike when the dicts are equal.
"""

from typing import Any

Json = dict[str, Any]

SAME_IN_BOTH = (
    "model",
    "temperature",
    "top_p",
    "top_logprobs",
    "user",
    "metadata",
    "moderation",
    "safety_identifier",
    "service_tier",
    "prompt_cache_key",
    "prompt_cache_options",
    "prompt_cache_retention",
)


class Refused(Exception):
    """The service would answer with an error."""

    def __init__(self, code: str, param: str, status: int = 400) -> None:
        super().__init__(f"{code}: {param}")
        self.code, self.param, self.status = code, param, status


def given(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def is_search_model(model: str) -> bool:
    return "-search-" in model


class Transcript:
    """The turns of a conversation. A call is known by its position, because legacy function calls have no id."""

    def __init__(self) -> None:
        self.turns: list[Json] = []
        self.waiting: dict[str, int] = {}

    def add_message(self, role: str, parts: list[Json], speaker: str | None = None) -> None:
        if role == "assistant":
            text = "".join(part["text"] for part in parts)
            if not text:
                return
            parts = [{"text": text}]
        self.turns.append(given(role=role, parts=parts, speaker=speaker))

    def add_call(self, call_id: str, kind: str, name: str, payload: str) -> None:
        self.waiting[call_id] = len(self.turns)
        self.turns.append({"calls": name, "kind": kind, "payload": payload})

    def add_result(self, call_id: str, output: str | list[Json], where: str, kind: str | None = None) -> None:
        position = self.waiting.pop(call_id, None)
        if position is None or kind not in (None, self.turns[position]["kind"]):
            raise Refused("output_without_call", where)
        text = output if isinstance(output, str) else "".join(part["text"] for part in output)
        self.turns.append({"answers": position, "output": text})

    def require_results(self, where: str) -> None:
        if self.waiting:
            raise Refused("call_without_output", where)


def function_tool(spec: Json, strict: bool | str) -> Json:
    parameters = spec.get("parameters")
    parameters = None if parameters in ({}, {"type": "object", "properties": {}}) else parameters
    return given(
        kind="function", name=spec["name"], about=spec.get("description"), parameters=parameters, strict=strict
    )


def custom_tool(spec: Json, grammar: Json | None) -> Json:
    rules = grammar and (grammar["syntax"], grammar["definition"])
    return given(kind="custom", name=spec["name"], about=spec.get("description"), grammar=rules)


def output_format(kind: str | None, spec: Json) -> Json | str | None:
    if kind != "json_schema":
        return "json" if kind == "json_object" else None
    strict = bool(spec.get("strict"))
    return given(name=spec["name"], schema=spec.get("schema"), about=spec.get("description"), strict=strict)


def web_search(options: Json, location: Json | None, *, required: bool) -> Json:
    place = {key: value for key, value in (location or {}).items() if key != "type" and value}
    return {"context": options.get("search_context_size", "medium"), "location": place, "required": required}


def tool_use(tools: list[Json], choice: tuple[str, list[str]], parallel: bool) -> Json:
    """`choice` is a mode and the names that it is limited to, if any."""
    if not tools:
        return {}
    mode, names = choice
    if set(names) - {tool["name"] for tool in tools}:
        raise Refused("unknown_tool", "tool_choice")
    return {"tools": tools, "tool_choice": {"mode": mode, "among": names}, "parallel_tool_calls": parallel}


def mentions_json(turns: list[Json]) -> bool:
    return any("json" in part.get("text", "").lower() for turn in turns for part in turn.get("parts", ()))


def build_meaning(body: Json, transcript: Transcript, where: str, **rest: Any) -> Json:
    transcript.require_results(where)
    if not transcript.turns:
        raise Refused("empty_array", where)
    if rest["format"] == "json" and not mentions_json(transcript.turns):
        raise Refused("json_not_mentioned", where)
    shared = {key: body.get(key) for key in SAME_IN_BOTH}
    return given(turns=transcript.turns, stream=body.get("stream") or None, **shared, **rest)
