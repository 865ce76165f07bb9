"""Checks a JSON body against the SDK's request types.

`request_shapes.json` holds those types as JSON Schema, so that the stand-in needs no `openai` of its own.
"""

import functools
import json
from importlib.resources import files
from typing import Any

from .meaning import Json, Refused

TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "boolean": bool,
    "integer": int,
    "number": (int, float),
    "null": type(None),
    "array": list,
    "object": dict,
}


@functools.cache
def definitions() -> dict[str, Json]:
    table: dict[str, Json] = json.loads(files(__package__).joinpath("request_shapes.json").read_bytes())
    return table


def keywords(request: str) -> set[str]:
    return set(definitions()[request]["properties"])


def vendor_keys(body: Json) -> Json:
    """What a request has beyond the keywords of both APIs. Only the host knows whether it takes them."""
    known = keywords("chat") | keywords("responses")
    return {key: value for key, value in body.items() if key not in known}


def check(value: Any, shape: Json, where: str = "", *, lenient: bool = False) -> None:
    """Refuse a value that doesn't fit. With `lenient`, unknown keys and nulls in objects are ignored."""
    if "type" in shape and not isinstance(value, TYPES[shape["type"]]):
        raise Refused("invalid_type", where)
    match shape:
        case {"$ref": name}:
            check(value, definitions()[name], where, lenient=lenient)
        case {"anyOf": members}:
            check_union(value, members, where, lenient)
        case {"enum": allowed} if value not in allowed:
            raise Refused("invalid_value", where)
        case {"properties": _}:
            check_object(value, shape, where, lenient)
        case {"additionalProperties": inner}:
            for key, entry in value.items():
                check(entry, inner, f"{where}.{key}", lenient=lenient)
        case {"items": inner}:
            for index, entry in enumerate(value):
                check(entry, inner, f"{where}[{index}]", lenient=lenient)


def check_object(value: Json, shape: Json, where: str, lenient: bool) -> None:
    known, prefix = shape["properties"], f"{where}." if where else ""
    for key in shape["required"]:
        if key not in value:
            raise Refused("missing_required_parameter", prefix + key)
    for key, entry in value.items():
        if lenient and (key not in known or entry is None):
            continue
        if key not in known:
            raise Refused("unknown_parameter", prefix + key)
        check(entry, known[key], prefix + key, lenient=lenient)


def check_union(value: Any, members: list[Json], where: str, lenient: bool) -> None:
    """When no member fits, report the one that the value was most likely meant to be."""
    refusals = []
    for member in members:
        try:
            check(value, member, where, lenient=lenient)
        except Refused as refusal:
            refusals.append((is_tagged_as(value, member), refusal.param != where, refusal))
        else:
            return
    raise max(refusals, key=lambda entry: entry[:2])[2]


def is_tagged_as(value: Any, shape: Json) -> bool:
    if not (isinstance(value, dict) and "$ref" in shape):
        return False
    tag = "type" if "type" in value else "role"
    return tag in value and repr(value[tag]) in repr(definitions()[shape["$ref"]]["properties"].get(tag))
