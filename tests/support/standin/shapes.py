"""Checks a JSON body against the SDK's request types."""

import collections.abc
import functools
import types
import typing

import typing_extensions

from .meaning import Refused

SCALARS = {str: str, bool: bool, int: int, float: (int, float), type(None): type(None)}
WRAPPERS = (typing.Annotated, typing_extensions.Required, typing_extensions.NotRequired)


def check(value, shape, where="", *, lenient=False):
    """Refuse a value that doesn't fit. With `lenient`, unknown keys and nulls in objects are ignored."""
    origin, arguments = typing.get_origin(shape), typing.get_args(shape)
    if origin in WRAPPERS:
        check(value, arguments[0], where, lenient=lenient)
    elif origin in (typing.Union, types.UnionType):
        check_union(value, arguments, where, lenient)
    elif origin in (typing.Literal, typing_extensions.Literal):
        if value not in arguments:
            raise Refused("invalid_value", where)
    elif typing_extensions.is_typeddict(shape):
        check_object(value, shape, where, lenient)
    elif origin in (dict, collections.abc.Mapping):
        for key, entry in expect(value, dict, where).items():
            check(entry, arguments[1], f"{where}.{key}", lenient=lenient)
    elif origin is not None:
        for index, entry in enumerate(expect(value, list, where)):
            check(entry, arguments[0], f"{where}[{index}]", lenient=lenient)
    elif shape in SCALARS:
        expect(value, SCALARS[shape], where)


def expect(value, kind, where):
    if not isinstance(value, kind):
        raise Refused("invalid_type", where)
    return value


@functools.cache
def fields(shape):
    return typing_extensions.get_type_hints(shape, include_extras=True)


def check_object(value, shape, where, lenient):
    known, prefix = fields(shape), f"{where}." if where else ""
    expect(value, dict, where)
    for key, field in known.items():
        if typing.get_origin(field) is typing_extensions.Required and key not in value:
            raise Refused("missing_required_parameter", prefix + key)
    for key, entry in value.items():
        if lenient and (key not in known or entry is None):
            continue
        if key not in known:
            raise Refused("unknown_parameter", prefix + key)
        check(entry, known[key], prefix + key, lenient=lenient)


def check_union(value, members, where, lenient):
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


def is_tagged_as(value, shape):
    if not (isinstance(value, dict) and typing_extensions.is_typeddict(shape)):
        return False
    tag = "type" if "type" in value else "role"
    return tag in value and repr(value[tag]) in repr(fields(shape).get(tag))
