"""A value that fits a JSON schema, so that a program gets past its own validation."""

import math
from typing import Any

from .meaning import Json

WORDS = ("amber", "birch", "café", "dune", "ember", "fjord", "grove", "heron", "iris", "juniper", "kelp")
FORMATS = {
    "date": "2027-03-14",
    "date-time": "2027-03-14T09:30:00Z",
    "time": "09:30:00Z",
    "duration": "PT1H",
    "email": "ann@mail.example",
    "hostname": "news.example",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "uri": "https://news.example/story",
    "uuid": "00000000-0000-4000-8000-000000000001",
}
DEEPEST = 8  # From here on a recursive schema gets its shortest value.


def word(seed: int) -> str:
    return WORDS[seed % len(WORDS)]


def instance(schema: Any, document: Json, seed: int, depth: int = 0) -> Any:
    def inner(schema: Any, offset: int = 0) -> Any:
        return instance(schema, document, seed + offset, depth + 1)

    deep = depth > DEEPEST
    match schema:
        case _ if depth > 4 * DEEPEST:
            return None
        case {"$ref": pointer}:
            target: Any = document
            for key in pointer.split("/")[1:]:
                target = target.get(key, {})
            return inner(target)
        case {"const": value}:
            return value
        case {"enum": [*values]} if values:
            return values[seed % len(values)]
        case {"anyOf": [*members]} | {"oneOf": [*members]} | {"allOf": [*members]} if members:
            return inner(members[-1 if deep else 0])
        case {"type": [*kinds]} if kinds:
            return inner(schema | {"type": kinds[-1 if deep else 0]})
        case {"type": "object"} | {"properties": dict()}:
            properties = enumerate(schema.get("properties", {}).items())
            return {name: inner(each, offset) for offset, (name, each) in properties}
        case {"prefixItems": [*members]}:
            return [inner(each, offset) for offset, each in enumerate(members)]
        case {"type": "array"}:
            count = min(max(0 if deep else 2, schema.get("minItems", 0)), schema.get("maxItems", math.inf))
            return [inner(schema.get("items", {}), offset) for offset in range(count)]
        case {"type": "integer" | "number"}:
            return number(schema, seed)
        case {"type": "boolean"}:
            return seed % 2 == 0
        case {"type": "null"}:
            return None
        case {"format": name} if name in FORMATS:
            return FORMATS[name]
        case {"type": "string"}:
            return word(seed).ljust(schema.get("minLength", 0), "s")[: schema.get("maxLength")]
    return word(seed)


def number(schema: Json, seed: int) -> float:
    step = 1 if schema["type"] == "integer" else 0.125
    lowest: float = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf) + step)
    highest: float = schema.get("maximum", schema.get("exclusiveMaximum", math.inf) - step)
    return min(max(1 + seed % 9, lowest), highest)
