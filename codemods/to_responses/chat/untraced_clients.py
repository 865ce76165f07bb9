"""What a client that is not traced is taken to be. All of this rests on the assumption `untraced-client`."""

import ast

from to_responses.chat import built_clients
from to_responses.chat.built_clients import is_outside
from to_responses.chat.clients import Client, Kind, kinds_named
from to_responses.python.flow import classes
from to_responses.python.flow.answers import Gap
from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import alternatives


def is_cut(gap: Gap) -> bool:
    return gap.why in ("limit", "cycle")


def assumed_clients(receiver: ast.expr, traced: list[Client], gaps: list[Gap]) -> list[Client] | None:
    """The clients that a receiver may be beside those that are traced; None if it may be anything."""
    module = module_of(receiver)
    untyped = [gap for gap in gaps if not _annotated(gap)]
    if not gaps or any(map(is_cut, untyped)) or (built := built_clients.sdk_clients(module.program)) is None:
        return None
    look_alikes = built_clients.look_alike_files(module.program)
    has_other_hosts = any(each not in traced and each.is_given("base_url") for each in built)
    if (traced and look_alikes) or ((traced or not untyped) and has_other_hosts):
        return _among_vendors(receiver, traced, gaps, built)
    if untyped and look_alikes:
        return None
    built_kinds = {each.kind for each in built}
    elsewhere = [
        Client(kind, gap.node, built_elsewhere=True)
        for gap in gaps
        for kind in sorted(_annotated(gap))
        if is_cut(gap) or not built or (kind == "azure" and kind not in built_kinds)
    ]
    if built or elsewhere or traced:
        return [*built, *elsewhere]
    is_for_openai = "openai" in module.whole.facts(module.path).packages and all(is_outside(gap.why) for gap in gaps)
    return [Client("openai", gaps[0].node, built_elsewhere=True)] if is_for_openai else None


def _among_vendors(
    receiver: ast.expr, traced: list[Client], gaps: list[Gap], built: list[Client]
) -> list[Client] | None:
    """In code for several vendors, a client is of the kind that it replaces or is annotated as, at an unknown host.

    That is only taken on trust while no other SDK's client is loose in the project.
    """
    program = module_of(receiver).program
    inside = [gap for gap in gaps if not is_outside(gap.why)]
    is_fetched = not all(map(_is_at_the_holder, inside))

    def is_loose(value: ast.AST) -> bool:
        if not inside or (not is_fetched and built_clients.stays_in_its_object(value)):
            return False
        aliases = None if isinstance(value, ast.ClassDef) else built_clients.aliases(value)
        return aliases is None or receiver in aliases

    loose = [each for each in built if each.calls and is_loose(each.built_at)]
    kinds: set[Kind] = {each.kind for each in traced if each.is_sdk}.union(*map(_annotated, gaps))
    if not kinds:
        return None if loose and is_fetched else []
    if not all(map(_annotated, inside)):
        modules = map(program.module, built_clients.look_alike_files(program))
        if any(not module or any(map(is_loose, built_clients.look_alikes_in(module))) for module in modules):
            return None
    if len(inside) < len(gaps):
        # Outsiders may pass any client that they get from the project, and an Azure client is an OpenAI client too.
        kinds |= {each.kind for each in built}
    return [*loose, *(Client(kind, gaps[0].node, built_elsewhere=True) for kind in sorted(kinds))]


def _is_at_the_holder(gap: Gap) -> bool:
    """Whether the gap is a parameter or a field that unseen code may fill, and not a value that is fetched."""
    node = gap.node
    if isinstance(node, ast.Attribute):
        return isinstance(node.ctx, ast.Store) or classes.own_class(node.value) is not None
    return isinstance(node, ast.arg | ast.AnnAssign | ast.ClassDef) or isinstance(parent(node), ast.AnnAssign)


def _annotated(gap: Gap) -> set[Kind]:
    """The kinds of client that the annotation of a parameter or a field allows, if it names only the SDK's."""
    node = gap.node
    holder = parent(node) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store) else node
    return kinds_named(alternatives(getattr(holder, "annotation", None)))
