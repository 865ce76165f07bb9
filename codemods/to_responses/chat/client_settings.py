"""A client's settings: what its constructor is given, and what is assigned to it later."""

import ast

from to_responses.chat import built_clients
from to_responses.chat.clients import Client, client_from
from to_responses.chat.requests import is_absent
from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Origin, Path
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.shapes import called


def argument(client: Client, name: str) -> Answer[Origin]:
    """What the constructor, or a later `with_options`, may be given for a setting. None is among them."""
    if client.built_elsewhere:
        return Answer((), [Gap("no-callers", client.node)])
    found: list[Answer[Origin]] = []
    for call in client.calls:
        given = passed_as(call, name)
        replaces = any(each.arg == name for each in ask.invocation(call).keywords) and not given.may(is_absent)
        found = [given] if replaces else [*found, given]
    return union(found)


def passed_as(call: ast.Call, name: str, path: Path = ()) -> Answer[Origin]:
    """What a call may be given for a keyword, also through `**options` or a `functools.partial`."""
    keywords = ask.invocation(call).keywords
    if written := [each.value for each in keywords if each.arg == name]:
        is_empty = bool(path) and ask.origins(written[-1]).must(lambda each: each.is_none)
        return Answer() if is_empty else ask.origins(written[-1], path)
    return union(ask.origins(each.value, (name, *path)) for each in keywords if not each.arg)


def setting(client: Client, name: str, module: Module) -> Answer[Origin]:
    """What a setting can be, other than absent, for a call in `module`.

    A client that is built has one setting that can be assigned, `base_url`. The SDK's module has many.
    """
    later = [assigned(client, name, module)] if name == "base_url" or not client.calls else []
    return union([argument(client, name), *later]).where(lambda each: not is_absent(each))


def assigned(client: Client, name: str, module: Module) -> Answer[Origin]:
    """What code that can run with `module` assigns to an attribute of a client."""
    writes = _writes(module.program, client.calls, name)
    own = (each for each in writes if module_of(each) is module or not module_of(each).is_test)
    return union(map(ask.origins, own)).where(lambda each: not each.name.endswith(f".{name}"))


@remembered
def _writes(program: Program, calls: tuple[ast.Call, ...], name: str) -> list[ast.AST]:
    """The targets, or the values, of the assignments that may set an attribute of a client."""
    paths = sorted({*program.having("outside_written", name), *_setattr_files(program, name)})
    if not paths:
        return []
    if not calls:
        names = {"openai", *(each for path in program.naming("openai") for each in _renames(program, path))}
        paths = [path for path in paths if not names.isdisjoint(program.facts(path).names)]
    elif (aliases := built_clients.aliases(calls[-1])) is not None and len(calls) == 1:
        reached = {module_of(each).path for each in aliases}
        stores = (
            each for module in program.modules(sorted(reached.intersection(paths))) for each in _stores(module, name)
        )
        return [value for owner, value in stores if owner in aliases]
    stores = (each for module in program.modules(paths) for each in _stores(module, name))
    return [value for owner, value in stores if _may_be(owner, calls)]


def _renames(program: Program, path: str) -> list[str]:
    return program.facts(path).renames.get("openai", [])


def _setattr_files(program: Program, name: str) -> list[str]:
    facts = ((path, program.facts(path)) for path in program.having("names", "setattr"))
    return [path for path, each in facts if name in each.strings or "openai" in each.packages]


@remembered
def _stores(module: Module, name: str) -> list[tuple[ast.expr, ast.AST]]:
    """Each object that is given the attribute from outside its class, with the target or the value."""
    found: list[tuple[ast.expr, ast.AST]] = [
        (each.value, each) for each in module.attributes.get(name, ()) if isinstance(each.ctx, ast.Store)
    ]
    for call in filter(None, map(called, module.names.get("setattr", ()))):
        if len(call.args) == 3 and _may_set(call, name):
            found.append((call.args[0], call.args[2]))
    return [(owner, value) for owner, value in found if not classes.own_class(owner)]


def _may_set(call: ast.Call, name: str) -> bool:
    """A name that is worked out counts only where `setattr` is plainly given the SDK or a client."""
    names = ask.strings(call.args[1])
    return (
        name in names
        if names
        else bool(ask.objects(call.args[0]).map(client_from).example(lambda each: each and each.is_sdk))
    )


def _may_be(owner: ast.expr, calls: tuple[ast.Call, ...]) -> bool:
    """Whether an object can be a client. The SDK's module is only ever reached by its name."""
    found = ask.objects(owner)
    others = [each for each in map(client_from, found.in_view) if each]
    is_seen = any(each.is_sdk and each.calls[:1] == calls[:1] for each in others)
    return is_seen or (bool(calls) and (bool(found.gaps) or any(each.kind == "unknown" for each in others)))
