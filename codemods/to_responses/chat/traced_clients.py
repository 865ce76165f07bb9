"""The clients that a call's receiver can be."""

import ast

from to_responses.chat.clients import Client, client_from, kinds_named, lacks_the_method
from to_responses.chat.untraced_clients import assumed_clients, is_cut
from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import in_test, module_of
from to_responses.python.names import narrowing
from to_responses.python.names.branches import never_reaches
from to_responses.python.source.shapes import alternatives, keyword

_KEEPERS = (
    "streamlit.", "chainlit.", "flask.", "quart.", "fastapi.", "starlette.", "django.", "contextvars.", "threading.",
    "queue.", "asyncio.", "itertools.", "random.", "argparse.", "click.", "typer.", "discord.", "telegram.", "aiohttp.",
    "gradio.", "tornado.", "sanic.", "homeassistant.",
)  # fmt: skip
"""These only give back what the project put there, as `flask.g.client` and `queue.get()` do."""


class _Stops:
    """Each `with_options()`, and each `x.name = ...` whose `x` is not traced, nor seen to own the receiver."""

    def __init__(self, receiver: ast.expr) -> None:
        self.cls = classes.class_around(receiver)

    def __contains__(self, node: object) -> bool:
        if isinstance(node, ast.Call):
            method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
            return method == "with_options" or (method == "copy" and bool(node.keywords) and not keyword(node, "deep"))
        if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Store) or classes.own_class(node.value):
            return False
        owners = ask.objects(node.value)
        is_traced = owners.must(lambda each: each.kind != "external")
        return not is_traced and not owners.example(self._is_related)

    def _is_related(self, owner: Origin) -> bool:
        cls = owner.node
        if not self.cls or not isinstance(cls, ast.ClassDef):
            return owner.kind in ("instance", "class", "module")
        return cls in classes.lineage(self.cls) or self.cls in classes.lineage(cls)


def clients_of(receiver: ast.expr) -> list[Client]:
    """What a receiver can be, leaving out test doubles."""
    origins, every_gap = _trace(receiver)
    gaps = [gap for gap in every_gap if not (origins and _is_public_field(gap))]
    # One name often holds any vendor's client, and a call on one that lacks the method fails before and after.
    able = [each for each in origins if not lacks_the_method(each)]
    traced = _clients(able, receiver) or ([] if gaps else _clients(origins, receiver))
    traced = [each for each in traced if _can_reach(each, receiver)] or traced
    if in_test(receiver) and not traced and all(in_test(gap.node) for gap in gaps):
        return []
    if traced and not gaps:
        return [each._replace(assumed=bool(every_gap)) for each in traced]
    others = assumed_clients(receiver, traced, gaps)
    if others is None:
        return [*traced, Client("unknown", gaps[0].node if gaps else receiver)]
    fresh = [each for each in others if each not in traced]
    return [each._replace(assumed=True) for each in (*traced, *fresh)]


def _trace(receiver: ast.expr) -> tuple[list[Origin], list[Gap]]:
    found = ask.origins(receiver)
    if found.may(lambda each: (client := client_from(each)) and client.kind == "unknown"):
        found = _trace_in_steps(receiver, _Stops(receiver), set())
    found = found.then(_behind_a_library)
    own = [gap for gap in found.gaps if is_cut(gap) or not in_test(gap.node) or in_test(receiver)]
    return list(found.in_view), own


def _behind_a_library(origin: Origin) -> Answer[Origin]:
    """A library's value may only be what the project put there: in a framework, or in an attribute of its object."""
    client = client_from(origin) if origin.kind == "external" else None
    stores = _stores_of(origin) if client and client.kind == "unknown" else []
    if not stores and not (origin.kind == "external" and origin.name.startswith(_KEEPERS)):
        return Answer([origin])
    return union([Answer((), [Gap("third-party", origin.node, origin.name)]), *map(ask.origins, stores)])


def _stores_of(origin: Origin) -> list[ast.Attribute]:
    read, owner = origin.node, origin.base
    if not isinstance(read, ast.Attribute) or not owner:
        return []
    program = module_of(read).program
    modules = program.modules(
        path for path in program.having("outside_written", read.attr) if not program.is_test(path)
    )
    stores = (
        each for module in modules for each in module.attributes.get(read.attr, ()) if isinstance(each.ctx, ast.Store)
    )
    return [each for each in stores if ask.objects(each.value).example(lambda it: it.name == owner.name)]


def _trace_in_steps(node: ast.AST, stops: _Stops, seen: set[ast.AST]) -> Answer[Origin]:
    """A second, wider search, which a client that is copied onto itself does not lead in a circle."""

    def go_on(origin: Origin) -> Answer[Origin]:
        stop = origin.node
        if origin.kind != "stop":
            return Answer([origin])
        if stop in seen:
            return Answer()
        seen.add(stop)
        if isinstance(stop, ast.Call) and isinstance(stop.func, ast.Attribute):
            return _trace_in_steps(stop.func.value, stops, seen).map(lambda each: _copied(each, stop))
        # Of what is put in an object that may not even be this one, only a client in view counts.
        put = (each for each in ask.origins(stop).in_view if (client := client_from(each)) and client.kind != "unknown")
        return Answer(put, [Gap("stored", stop)])

    return ask.origins_until(node, stops).then(go_on)


def _copied(origin: Origin, call: ast.AST) -> Origin:
    client = client_from(origin)
    return Origin("external", call, f"{origin.name}.with_options()", origin) if client and client.is_sdk else origin


def _is_public_field(gap: Gap) -> bool:
    """Whether a package's users could put a client of their own in the place of the one that it builds."""
    return gap.why == "exported" and isinstance(gap.node, ast.Attribute | ast.Name | ast.Call)


def _clients(origins: list[Origin], receiver: ast.expr) -> list[Client]:
    found = dict.fromkeys(filter(None, map(client_from, origins)))
    return [each for each in found if each.kind != "unknown" or in_test(receiver) or not in_test(each.node)]


def _can_reach(client: Client, receiver: ast.expr) -> bool:
    """Whether the tests around the call allow this client."""
    if client.kind == "foreign" and _is_tested_for_the_sdk(receiver):
        return False
    made = client.calls[-1] if client.calls else client.node
    return not (isinstance(made, ast.Call) and never_reaches(made, receiver))


def _is_tested_for_the_sdk(receiver: ast.expr) -> bool:
    for test, outcome in narrowing.facts(receiver):
        match test:
            case ast.Call(args=[subject, types]) if outcome and narrowing.is_about(receiver, subject, test):
                named = [each for part in getattr(types, "elts", [types]) for each in alternatives(part)]
                if ask.external_name(test.func) == "builtins.isinstance" and kinds_named(named):
                    return True
    return False
