"""What a parameter, or a record's field, can be given."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, calls, classes, constructs, fixtures, members, records, settings, signatures
from to_responses.python.flow.answers import Gap, split
from to_responses.python.flow.edges import Edge
from to_responses.python.flow.values import At, Earlier, Invocation, Origin, Reach
from to_responses.python.index.module import scope_of
from to_responses.python.libraries import containers, definitions
from to_responses.python.source.nodes import Def, Function, parent
from to_responses.python.source.shapes import alternatives, keyword, last_name


def received(parameter: ast.arg, reach: Reach, instance_of: ast.ClassDef | None = None) -> Iterator[Earlier]:
    """With `instance_of`, only the calls of a constructor that can make such an instance count."""
    function = scope_of(parameter).node
    assert isinstance(function, Function)
    if (owner := classes.owner_of_self(parameter)) and isinstance(function, Def):
        yield from _selves(function, owner)
    elif parameter in (function.args.vararg, function.args.kwarg):
        yield Origin("literal", parameter)
    elif getattr(function, "name", "") in ("__init__", "__new__") and classes.is_enum(parent(function)):
        yield from _from_members(parameter, function)
    elif promised := declared(parameter.annotation):
        yield from promised
    elif supplied := fixtures.supplying(parameter):
        yield from (step for each in supplied for step in calls.returned(each))
    elif reach is not Reach.ALL and is_builtin(parameter.annotation, containers_too=reach is Reach.NEAR):
        yield Origin("builtin", parameter)
    elif reach is Reach.NEAR:
        yield Gap("unknown", parameter)
    else:
        yield from _passed(function, parameter, instance_of)


def _from_members(parameter: ast.arg, constructor: Function) -> Iterator[Earlier]:
    """An Enum calls its constructor with each member's value, and spreads a tuple."""
    given = constructor.args.args[1:]
    for member in (each.value for each in getattr(parent(constructor), "body", ()) if isinstance(each, ast.Assign)):
        values = member.elts if isinstance(member, ast.Tuple) else [member]
        yield from (At(value) for each, value in zip(given, values, strict=False) if each is parameter)
    yield from (At(each.source) for each in constructs.edges_into(parameter))
    yield Gap("unknown", parameter)


def _selves(method: Def, owner: ast.ClassDef) -> list[Origin]:
    if classes.is_classmethod(method):
        return [Origin("class", owner)]
    only = members.running(method, owner)
    return [Origin("instance", owner)] if only is None else [Origin("instance", each, "exact") for each in only]


def is_builtin(annotation: ast.expr | None, containers_too: bool) -> bool:
    names = [
        ask.external_name(each.value if isinstance(each, ast.Subscript) else each) for each in alternatives(annotation)
    ]
    return bool(names) and all(
        name in containers.SCALAR_TYPES or (containers_too and name in containers.CONTAINER_TYPES) for name in names
    )


def _passed(function: Function, parameter: ast.arg, instance_of: ast.ClassDef | None) -> Iterator[Earlier]:
    found = ask.callers(function)
    if instance_of and getattr(function, "name", "") == "__init__":
        found = found.where(lambda call: _may_construct(call, instance_of))
    yield from (Gap(gap.why, parameter, gap.detail) for gap in found.gaps)
    needs_default = bool(found.gaps)
    for call in found.in_view:
        edges = [each for each in signatures.bind(function, call) if each.target is parameter]
        needs_default = needs_default or not any(_is_sure(each, call) for each in edges)
        yield from (At(each.source, each.take) for each in edges)
    if needs_default:
        yield from (At(each.source) for each in constructs.edges_into(parameter))


def _is_sure(edge: Edge, call: Invocation) -> bool:
    """Whether an argument is there for certain, and not only if `*` or `**` brings it."""
    is_named = isinstance(parent(edge.source), ast.keyword) and not edge.take
    return is_named or (edge.source in call.args and not any(isinstance(each, ast.Starred) for each in call.args))


def _may_construct(call: Invocation, cls: ast.ClassDef) -> bool:
    if last_name(call.callee) == "__init__":
        around = classes.class_around(call.node)
        return around is None or around in classes.family(cls)
    is_own_class = classes.own_class(call.callee) is not None
    return is_own_class or ask.objects(call.callee).may(lambda each: each.node in classes.descendants(cls))


def declared(annotation: ast.expr | None) -> list[Origin]:
    """The instances that an annotation promises, if it names only the project's own classes."""
    found: list[Origin] = []
    for option in alternatives(annotation):
        named = ask.near(option) if isinstance(option, ast.Name | ast.Attribute) else None
        if named is None or not named.must(lambda each: each.kind == "class" and _is_nominal(each.node)):
            return []
        found += [Origin("instance", each.node) for each in named.in_view]
    return found


def _is_nominal(cls: ast.AST) -> bool:
    """Whether only instances of a class satisfy it, and they say all that is needed."""
    loose = definitions.PROTOCOLS | definitions.TYPED_DICTS
    return isinstance(cls, ast.ClassDef) and loose.isdisjoint(classes.foreign_bases(cls))


def field_values(field: ast.AnnAssign, reach: Reach) -> Iterator[Earlier]:
    """What an annotated name in a class body can hold."""
    cls, name, options = parent(field), last_name(field.target), records.options(field)
    assert isinstance(cls, ast.ClassDef)
    if options and (factory := keyword(options, "default_factory")):
        is_empty = ask.external_name(factory) in containers.MAKERS
        yield from [Origin("literal", options)] if is_empty else calls.results_of(factory, options, Reach.NEAR)
    elif field.value and (not options or options.args or keyword(options, "default")):
        yield At(field.value)
    if not records.is_parameter(field):
        return
    promised = declared(field.annotation)
    if reach is not Reach.ALL and is_builtin(field.annotation, containers_too=False):
        promised = [Origin("builtin", field.target)]
    if promised:
        yield from promised
        return
    bases = {each for concrete in classes.descendants(cls) for each in classes.foreign_bases(concrete)}
    if bases & definitions.SETTINGS_BASES:
        yield from settings.variable_of(field, classes.family(cls))
    elif bases - definitions.INERT_BASES - definitions.NAMED_TUPLES:
        yield Gap("unknown", field)
    if not any(map(records.is_record, classes.descendants(cls))):
        return
    if reach is Reach.NEAR:
        yield Gap("unknown", field)
        return
    found = ask.constructions(cls)
    yield from (Gap(gap.why, field, gap.detail) for gap in found.gaps)
    edges = [
        edge
        for call in found.in_view
        for made in ask.objects(call.callee).in_view or [Origin("class", cls)]
        for edge in records.constructed(made.node if isinstance(made.node, ast.ClassDef) else cls, call)
    ]
    copies = split(records.copied(cls, name))
    yield from (At(each.source, each.take) for each in (*edges, *copies.in_view) if each.target is field.target)
    yield from copies.gaps
