"""Dataclasses and models, whose annotated fields are their constructor's parameters."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, classes, receivers, signatures
from to_responses.python.flow.answers import Answer, Gap
from to_responses.python.flow.edges import Edge
from to_responses.python.flow.signatures import Signature
from to_responses.python.flow.values import Invocation
from to_responses.python.index.facts import Facts
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.libraries import definitions, functions
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import keyword, last_name

_COPIERS = {"dataclasses.replace", "copy.replace", "attr.evolve", "attrs.evolve"}


@remembered
def is_record(cls: ast.ClassDef) -> bool:
    """Whether the class's constructor takes its annotated fields."""
    decorators = {name for each in classes.lineage(cls) for name in classes.decorator_names(each)}
    return bool(decorators & definitions.RECORD_DECORATORS or classes.foreign_bases(cls) & definitions.MODEL_BASES)


def _declarations(cls: ast.ClassDef) -> list[ast.AnnAssign]:
    line = reversed(classes.lineage(cls))
    return [each for base in line for each in base.body if isinstance(each, ast.AnnAssign)]


def fields(cls: ast.ClassDef) -> dict[str, ast.Name]:
    return {each.target.id: each.target for each in _declarations(cls) if isinstance(each.target, ast.Name)}


@remembered
def signature(cls: ast.ClassDef) -> Signature:
    line, declared = classes.lineage(cls), _declarations(cls)
    parts = (*declared, *(each for base in line for each in base.decorator_list))
    words = {getattr(node, "arg", None) or last_name(node) for each in parts for node in ast.walk(each)}
    plain_bases = all(len(base.bases) < 2 and (is_record(base) or not fields(base)) for base in line)
    in_order = plain_bases and len(declared) == len(fields(cls)) and words.isdisjoint(("kw_only", "KW_ONLY"))
    positional = [each.target for each in declared if is_parameter(each)]
    return Signature(positional if in_order else None, fields(cls))


def options(field: ast.AnnAssign) -> ast.Call | None:
    """The call of `field(...)` or `Field(...)` that declares it."""
    value = field.value
    return value if isinstance(value, ast.Call) and ask.external_name(value.func) in functions.FIELDS else None


def is_parameter(field: ast.AnnAssign) -> bool:
    cls, declared = parent(field), options(field)
    assert isinstance(cls, ast.ClassDef)
    is_model = any(each.startswith("pydantic") for each in classes.foreign_bases(cls))
    is_private = is_model and last_name(field.target).startswith("_")
    is_computed = declared is not None and getattr(keyword(declared, "init"), "value", True) is False
    return not (is_private or is_computed or "ClassVar" in map(last_name, ast.walk(field.annotation)))


def constructed(cls: ast.ClassDef, call: Invocation) -> list[Edge]:
    """The edges from a constructor's arguments to the fields."""
    return list(signatures.edges(signature(cls), call)) if is_record(cls) else []


def copied(cls: ast.ClassDef, name: str) -> Iterator[Edge | Gap]:
    """The edges to a field from the calls that copy a record with another value, as `dataclasses.replace` does."""
    only = Signature([], {name: fields(cls)[name]})
    copies = _copies(module_of(cls), name)
    yield from copies.gaps
    for subject, call in copies.in_view:
        if receivers.may_be(ask.near(subject), cls):
            yield from signatures.edges(only, Invocation(call, call.func, (), tuple(call.keywords)))
            if update := keyword(call, "update"):
                yield Edge(update, only.named[name], (name,))


@remembered
def _copies(home: Module, field: str) -> Answer[tuple[ast.expr, ast.Call]]:
    program, found = home.program, []
    for name in ("replace", "evolve", "_replace", "model_copy"):
        is_method = name in ("_replace", "model_copy")
        paths = program.sweep(
            path
            for path in program.with_word(name)
            if is_method or not program.facts(path).packages.isdisjoint(each.partition(".")[0] for each in _COPIERS)
            if _may_copy_with(program.facts(path), name, field)
        )
        if paths is None:
            return Answer(gaps=[Gap("limit", home.tree, name)])
        for module in program.modules(paths):
            for call in module.calls_of(name):
                subject = getattr(call.func, "value", None) if is_method else next(iter(call.args), None)
                if subject and call.keywords and (is_method or ask.external_name(call.func) in _COPIERS):
                    found.append((subject, call))
    return Answer(found)


def _may_copy_with(facts: Facts, copier: str, field: str) -> bool:
    """Whether a file calls a copier with a field's name, or with keys that it does not spell out."""
    calls = facts.arguments(copier)
    if copier == "model_copy":
        return any(
            "update" in each and ("update{" not in each or "**" in each or field in facts.strings) for each in calls
        )
    return any(f",{field}" in f",{each}" or "**" in each for each in calls)
