"""Dataclasses and models, whose annotated fields are their constructor's parameters."""

import ast
from collections.abc import Iterator

from to_responses.analysis import calls, classes, containers, library, origins, settings
from to_responses.analysis.module import parent
from to_responses.analysis.shapes import keyword, last_name
from to_responses.analysis.values import At, Origin, unknown


def is_record(cls: ast.ClassDef) -> bool:
    """Whether the class's constructor takes its annotated fields."""
    decorated = any(
        {"dataclass", "define", "frozen"} & set(classes.decorator_names(each)) for each in classes.lineage(cls)
    )
    return decorated or bool(classes.foreign_bases(cls) & library.MODEL_BASES)


def fields(cls: ast.ClassDef) -> dict[str, ast.Name]:
    return {
        each.target.id: each.target
        for base in reversed(classes.lineage(cls))
        for each in base.body
        if isinstance(each, ast.AnnAssign) and isinstance(each.target, ast.Name)
    }


def field_values(field: ast.AnnAssign, ask_callers: bool) -> Iterator[At | Origin]:
    """What an annotated name in a class body can hold."""
    cls, name = parent(field), last_name(field.target)
    assert isinstance(cls, ast.ClassDef)
    options = field.value if isinstance(field.value, ast.Call) else None
    options = options if options and origins.external_name(options.func) in settings.FIELDS else None
    factory = keyword(options, "default_factory") if options else None
    if options and factory and not containers.is_constructor(origins.external_name(factory)):
        yield from origins.results_of(factory, options, origins.Reach.NEAR)
    elif field.value and (not options or factory or options.args or keyword(options, "default")):
        yield At(field.value)
    is_private = name.startswith("_") and "BaseModel" in classes.foreign_bases(cls)
    if is_private or (options and getattr(keyword(options, "init"), "value", True) is False):
        # The constructor does not take it.
        return
    if declared := calls.declared(field.annotation):
        yield from declared
    elif "BaseSettings" in (bases := classes.foreign_bases(cls)):
        yield Origin("env", field, name.upper())
    elif bases - library.INERT_BASES - {"NamedTuple"}:
        yield unknown(field)
    if is_record(cls) and not ask_callers:
        yield from [] if declared else [unknown(field)]
    elif is_record(cls):
        constructions = calls.constructions(cls)
        for invocation in constructions.invocations:
            yield from calls.given(invocation, name, list(fields(cls)).index(name))[0]
        yield from (unknown(field, escape.why) for escape in constructions.gaps if not declared)
