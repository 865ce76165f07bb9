"""Dataclasses and models, whose annotated fields are their constructor's parameters."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import calls, classes, containers, origins, settings
from to_responses.python.flow.values import At, Origin, unknown
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries import library
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, keyword, last_name

_COPIERS = {"replace": r"(?:[^\w.]|\b(?:dataclasses|dc|copy)\.)@\(", "_replace": r"\.@\(", "evolve": r"@\("}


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


def positional(cls: ast.ClassDef) -> list[ast.expr] | None:
    """The fields in the order of the constructor's parameters; None if some are keywords only, or that is not plain."""
    line = classes.lineage(cls)
    declared = [each for base in line for each in base.body if isinstance(each, ast.AnnAssign)]
    source = " ".join(
        ast.unparse(each) for each in (*declared, *(each for base in line for each in base.decorator_list))
    )
    plain_bases = all(len(base.bases) < 2 and (is_record(base) or not fields(base)) for base in line)
    if "kw_only" in source.lower() or not plain_bases or len(declared) > len(fields(cls)):
        return None
    return [each.target for each in sorted(declared, key=lambda each: -line.index(_owner(each))) if _is_parameter(each)]


def _owner(field: ast.AnnAssign) -> ast.ClassDef:
    cls = parent(field)
    assert isinstance(cls, ast.ClassDef)
    return cls


def _options(field: ast.AnnAssign) -> ast.Call | None:
    """The call of `field(...)` or `Field(...)` that declares it."""
    value = field.value
    return value if isinstance(value, ast.Call) and origins.external_name(value.func) in settings.FIELDS else None


def _is_parameter(field: ast.AnnAssign) -> bool:
    options = _options(field)
    is_private = last_name(field.target).startswith("_") and "BaseModel" in classes.foreign_bases(_owner(field))
    is_computed = options is not None and getattr(keyword(options, "init"), "value", True) is False
    return not (is_private or is_computed or "ClassVar" in ast.unparse(field.annotation))


@remembered
def _copies(program: Program, field: str) -> list[tuple[ast.expr, ast.Call]]:
    """Each record that may be copied with another value for a field, as by `dataclasses.replace`, and the call."""
    found = []
    for name, pattern in _COPIERS.items():
        paths = [
            path
            for path in program.using(name, pattern)
            if {field, "**"} & {*program.facts(path).keywords, *["**"] * (b"**" in program.contents[path])}
        ]
        for module in program.modules(paths):
            for call in filter(None, map(called, (*module.names.get(name, ()), *module.attributes.get(name, ())))):
                subject = getattr(call.func, "value", None) if name == "_replace" else next(iter(call.args), None)
                found += [(subject, call)] if subject and call.keywords else []
    return found


def field_values(field: ast.AnnAssign, ask_callers: bool) -> Iterator[At | Origin]:
    """What an annotated name in a class body can hold."""
    cls, name, options = _owner(field), last_name(field.target), _options(field)
    factory = keyword(options, "default_factory") if options else None
    if options and factory and not containers.is_constructor(origins.external_name(factory)):
        yield from origins.results_of(factory, options, origins.Reach.NEAR)
    elif field.value and (not options or factory or options.args or keyword(options, "default")):
        yield At(field.value)
    if not _is_parameter(field):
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
            order = positional(cls)
            for index in range(len(invocation.args) or 1) if order is None else [order.index(field.target)]:
                yield from calls.given(invocation, name, index)[0]
        for subject, copy in _copies(module_of(cls).program, name):
            given = calls.given(calls.invocation(copy), name, None)[0]
            yield from given if given and classes.may_be(subject, cls, "") else ()
        yield from (unknown(field, escape.why) for escape in constructions.gaps if not declared)
