"""Flattening the nested shapes of a Chat Completions request."""

from typing import Any


def _flat(spec: Any) -> Any:
    """Move the fields under the type's name up a level, as Responses has them."""
    kind = spec["type"]
    return {"type": kind, **spec[kind]} if kind in spec else spec


def to_tools(tools: Any) -> list[Any]:
    """Convert Chat Completions tools or functions to Responses tools."""
    converted = []
    for tool in tools or []:
        if tool.get("type", "function") != "function":  # part: custom
            tool = _flat(tool)
            grammar = {"format": _flat(tool["format"])} if tool.get("format") else {}
            converted.append({**tool, **grammar})
            continue
        spec = tool.get("function", tool)
        # Without "strict", Responses would make the schema strict.
        flat = {"type": "function", "strict": bool(spec.get("strict"))}
        empty = None if flat["strict"] else {"type": "object", "properties": {}}
        flat.update({key: spec[key] for key in ("name", "description") if key in spec})
        converted.append({**flat, "parameters": spec.get("parameters", empty)})
    return converted


def to_tool_choice(choice: Any) -> Any:
    """Convert a Chat Completions `tool_choice` or `function_call` for Responses."""
    if not choice or isinstance(choice, str):
        return choice or "auto"
    choice = _flat({"type": "function", **choice})
    if "tools" in choice:
        return {**choice, "tools": [_flat(tool) for tool in choice["tools"]]}
    return choice


def to_format(response_format: Any) -> Any:
    """Convert a Chat Completions `response_format` to a Responses text format."""
    if response_format and response_format["type"] == "json_schema":
        spec = response_format.get("json_schema", response_format)
        return {"type": "json_schema", "schema": {}, **spec}
    return response_format or {"type": "text"}
