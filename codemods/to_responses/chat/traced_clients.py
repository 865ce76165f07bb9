"""The clients that a call's receiver can be."""

import ast

from to_responses.chat import built_clients
from to_responses.chat.clients import Client, Kind, client_from, kinds_named, lacks_the_method
from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import Answer, Gap
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import in_test, module_of
from to_responses.python.names import narrowing
from to_responses.python.names.branches import never_reaches
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import alternatives

_KEEPERS = (
    "streamlit.", "chainlit.", "flask.", "quart.", "fastapi.", "starlette.", "django.", "contextvars.", "threading.",
    "queue.", "asyncio.", "itertools.", "random.", "argparse.", "click.", "typer.", "discord.", "telegram.", "aiohttp.",
    "gradio.", "tornado.", "sanic.",
)  # fmt: skip
"""These only give back what the project put there, as `flask.g.client` and `queue.get()` do."""


class _Stops:
    """Each `with_options()`, and each `x.name = ...` whose `x` is not traced, nor seen to own the receiver."""

    def __init__(self, receiver: ast.expr) -> None:
        self.cls = classes.class_around(receiver)

    def __contains__(self, node: object) -> bool:
        if isinstance(node, ast.Call):
            return isinstance(node.func, ast.Attribute) and node.func.attr == "with_options"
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
    stand_ins = _stand_ins(receiver, traced, gaps)
    if stand_ins is None:
        return [*traced, Client("unknown", gaps[0].node if gaps else receiver)]
    fresh = [each for each in stand_ins if each not in traced]
    return [each._replace(assumed=True) for each in (*traced, *fresh)]


def _trace(receiver: ast.expr) -> tuple[list[Origin], list[Gap]]:
    found = ask.origins(receiver)
    if found.may(lambda each: (client := client_from(each)) and client.kind == "unknown"):
        found = _trace_in_steps(receiver, _Stops(receiver), set())
    kept = [each for each in found.in_view if each.kind == "external" and each.name.startswith(_KEEPERS)]
    gaps = [*found.gaps, *(Gap("third-party", each.node, each.name) for each in kept)]
    own = [gap for gap in gaps if _is_cut(gap) or not in_test(gap.node) or in_test(receiver)]
    return [each for each in found.in_view if each not in kept], own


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


def _is_cut(gap: Gap) -> bool:
    return gap.why in ("limit", "cycle")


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


def _stand_ins(receiver: ast.expr, traced: list[Client], gaps: list[Gap]) -> list[Client] | None:
    """What the values that are not traced are taken to be; None if they may be anything."""
    program = module_of(receiver).program
    promises = {gap.node: _promised(gap.node) for gap in gaps}
    others = [gap for gap in gaps if not promises[gap.node]]
    if not gaps or any(map(_is_cut, others)):
        return None
    built = built_clients.sdk_clients(program)
    look_alikes = built_clients.look_alike_files(program)
    if traced and look_alikes:
        return _among_vendors(receiver, traced, gaps, promises)
    if others and look_alikes:
        return None
    is_cut = any(map(_is_cut, gaps))
    elsewhere = [
        Client(kind, node, built_elsewhere=True)
        for node, kinds in promises.items()
        for kind in sorted(kinds)
        if is_cut or not built or (kind == "azure" and all(each.kind != "azure" for each in built))
    ]
    if not (built or elsewhere or traced) and "openai" in program.facts(module_of(receiver).path).packages:
        return [Client("openai", gaps[0].node, built_elsewhere=True)] if all(map(_leads_outside, gaps)) else None
    return [*built, *elsewhere] or ([] if traced else None)


def _leads_outside(gap: Gap) -> bool:
    return built_clients.is_outside(gap.why)


def _among_vendors(
    receiver: ast.expr, traced: list[Client], gaps: list[Gap], promises: dict[ast.AST, set[Kind]]
) -> list[Client] | None:
    """In code for several vendors, a value that replaces a traced client is of its kind, at a host that is not known.

    That is only taken on trust while no other kind of client is loose in the project.
    """
    program = module_of(receiver).program
    inside = [gap for gap in gaps if not _leads_outside(gap)]
    asks_an_object = not all(map(_is_at_the_holder, inside))

    def is_loose(value: ast.AST) -> bool:
        is_kept = not asks_an_object and built_clients.stays_in_its_object(value)
        return (
            bool(inside) and not is_kept and (isinstance(value, ast.ClassDef) or built_clients.aliases(value) is None)
        )

    kinds = {each.kind for each in traced if each.is_sdk}.union(*promises.values())
    if kinds and any(not promises[gap.node] for gap in inside):
        modules = [program.module(path) for path in built_clients.look_alike_files(program)]
        if any(not module or any(map(is_loose, built_clients.look_alikes_in(module))) for module in modules):
            return None
    loose = [each for each in built_clients.sdk_clients(program) if each.calls and is_loose(each.built_at)]
    if not kinds:
        return None if loose and not all(map(_is_at_the_holder, inside)) else []
    return [*loose, *(Client(kind, gaps[0].node, built_elsewhere=True) for kind in sorted(kinds))]


def _is_at_the_holder(gap: Gap) -> bool:
    """Whether the gap is a parameter or a field that unseen code may fill, and not a value that is fetched."""
    node = gap.node
    if isinstance(node, ast.Attribute):
        return isinstance(node.ctx, ast.Store) or classes.own_class(node.value) is not None
    return isinstance(node, ast.arg | ast.AnnAssign | ast.ClassDef) or isinstance(parent(node), ast.AnnAssign)


def _promised(node: ast.AST) -> set[Kind]:
    """The kinds of client that the annotation of a parameter or a field allows, if it names only the SDK's."""
    holder = parent(node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) else node
    return kinds_named(alternatives(getattr(holder, "annotation", None)))
