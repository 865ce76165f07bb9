"""Writes the stand-in's `request_shapes.json` from the installed SDK: `python tests/support/request_shapes.py`."""

import collections.abc
import json
import types
import typing
from pathlib import Path

import typing_extensions
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming

TARGET = Path(__file__).parents[2] / "codemods/to_responses/standin/request_shapes.json"
REQUESTS = {CompletionCreateParamsStreaming: "chat", ResponseCreateParamsStreaming: "responses"}
SCALARS = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
WRAPPERS = (typing.Annotated, typing_extensions.Required, typing_extensions.NotRequired)


def schema(hint, table):
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in WRAPPERS:
        return schema(arguments[0], table)
    if origin in (typing.Union, types.UnionType):
        return {"anyOf": [schema(member, table) for member in arguments]}
    if origin in (typing.Literal, typing_extensions.Literal):
        return {"enum": list(arguments)}
    if typing_extensions.is_typeddict(hint):
        return {"$ref": define(hint, table)}
    if origin in (dict, collections.abc.Mapping):
        return {"type": "object", "additionalProperties": schema(arguments[1], table)}
    if origin is not None:
        return {"type": "array", "items": schema(arguments[0], table)}
    return {"type": SCALARS[hint]} if hint in SCALARS else {}


def define(typed_dict, table):
    name = REQUESTS.get(typed_dict) or f"{typed_dict.__module__.removeprefix('openai.types.')}.{typed_dict.__name__}"
    if name not in table:
        fields = typing_extensions.get_type_hints(typed_dict, include_extras=True)
        required = [key for key, hint in fields.items() if typing.get_origin(hint) is typing_extensions.Required]
        table[name] = {"type": "object", "required": required}
        table[name]["properties"] = {key: schema(hint, table) for key, hint in fields.items()}
    return name


def shapes_of_the_sdk():
    table = {}
    for request in REQUESTS:
        define(request, table)
    return table


if __name__ == "__main__":
    lines = [f"{json.dumps(name)}: {json.dumps(shape)}" for name, shape in sorted(shapes_of_the_sdk().items())]
    TARGET.write_text("{\n" + ",\n".join(lines) + "\n}\n")
