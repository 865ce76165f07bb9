"""Flattening the nested shapes of a Chat Completions request."""

from typing import Any


def _flat(spec: Any) -> Any:
    """Move the fields that Chat Completions nests under the type's name up a level, as Responses has them."""
    kind = spec["type"]
    return {"type": kind, **spec[kind]} if kind in spec else spec


def to_tools(tools: Any) -> list[Any]:
    """Convert Chat Completions tools, or legacy functions, to Responses tools."""
    converted = []
    for tool in tools or []:
        tool = _flat({"type": "function", **tool})
        if tool["type"] == "function":
            known = {key: tool[key] for key in ("type", "name", "description", "parameters") if key in tool}
            # Without "strict", Responses would make the schema strict.
            tool = {"parameters": None, **known, "strict": bool(tool.get("strict"))}
        elif tool.get("format"):
            tool = {**tool, "format": _flat(tool["format"])}
        converted.append(tool)
    return converted


def to_tool_choice(choice: Any) -> Any:
    """Convert a Chat Completions `tool_choice`, or a legacy `function_call`, to a Responses `tool_choice`."""
    if not choice or isinstance(choice, str):
        return choice or "auto"
    choice = _flat({"type": "function", **choice})
    return {**choice, "tools": [_flat(tool) for tool in choice["tools"]]} if "tools" in choice else choice


def to_format(response_format: Any) -> Any:
    """Convert a Chat Completions `response_format` to the `format` of a Responses `text`."""
    flat = _flat(response_format or {"type": "text"})
    return {"schema": {}, **flat} if flat["type"] == "json_schema" else flat
