"""The dict of a record's fields, as `model_dump()` and `dataclasses.asdict()` make it."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, attributes, classes, records
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.edges import Edge
from to_responses.python.flow.values import Origin, Reach
from to_responses.python.source.shapes import keyword, last_name, string

_METHODS = ("model_dump", "dict", "_asdict")
_FUNCTIONS = ("dataclasses.asdict", "attrs.asdict", "attr.asdict")
_KEEP_KEYS = {"mode", "include", "exclude", "exclude_none", "exclude_unset", "exclude_defaults"}
_CHANGE_KEYS = {"allow", "computed_field", "model_serializer", "field_serializer", "serialize_by_alias", "RootModel"}


def dumped(call: ast.Call) -> tuple[Origin, ...]:
    """The records whose fields a call gives; none, unless it surely gives those and no other keys."""
    if isinstance(call.func, ast.Attribute) and call.func.attr in _METHODS and not call.args:
        subject = call.func.value
    elif len(call.args) == 1 and ask.external_name(call.func) in _FUNCTIONS:
        subject = call.args[0]
    else:
        return ()
    if not _KEEP_KEYS.issuperset(each.arg for each in call.keywords):
        return ()
    found = ask.objects(subject).where(lambda each: not each.is_none)
    return found.in_view if found.must(_is_plain_record) else ()


def _is_plain_record(origin: Origin) -> bool:
    if origin.kind != "instance":
        return False
    return all(
        records.is_record(cls) and not classes.is_exported(cls) and not any(map(_has_own_keys, classes.lineage(cls)))
        for cls in _concrete(origin)
    )


def _concrete(instance: Origin) -> list[ast.ClassDef]:
    assert isinstance(instance.node, ast.ClassDef)
    return [instance.node] if instance.name == "exact" else classes.descendants(instance.node)


def _has_own_keys(cls: ast.ClassDef) -> bool:
    """Whether a class takes extra fields, or has a say in how it is dumped."""
    headers: list[ast.AST] = [*cls.bases, *cls.keywords]
    for each in cls.body:
        if isinstance(each, ast.FunctionDef) and each.name in _METHODS:
            return True
        headers += each.decorator_list if isinstance(each, ast.FunctionDef) else [each]
    words = {
        getattr(node, "arg", None) or string(node) or last_name(node) for each in headers for node in ast.walk(each)
    }
    return not words.isdisjoint(_CHANGE_KEYS)


def edges(call: ast.Call) -> Iterator[Edge | Gap]:
    """From each binding of a field to its item in the dump."""
    included, excluded = _names(keyword(call, "include")), _names(keyword(call, "exclude")) or set()
    for instance in dumped(call):
        declared = {name: each for cls in _concrete(instance) for name, each in records.fields(cls).items()}
        for name in declared:
            if name not in excluded and (included is None or name in included):
                for step in attributes.of_object(instance, name, call, Reach.ALL):
                    yield step if isinstance(step, Gap) else Edge(step, call, put=(name,), site=call)


def _names(chosen: ast.expr | None) -> set[str] | None:
    """The fields that `include` or `exclude` names, if they are written out."""
    names = {string(each) or "" for each in getattr(chosen, "elts", [chosen])}
    return None if "" in names else names
