"""Mistakes in reading a Response."""

import ast
from collections.abc import Callable, Iterator

from to_responses.audit import guards
from to_responses.audit.mistakes import CHAT_FIELD, FIRST_OUTPUT
from to_responses.chat.results import Access, Gives, Read, Results, access
from to_responses.chat.sites import Site
from to_responses.model import Finding
from to_responses.python.flow import ask
from to_responses.python.flow.values import At
from to_responses.python.index.module import in_test, module_of, scope_of
from to_responses.python.source.nodes import inside, parent
from to_responses.python.source.shapes import integer, is_argument_of, last_name, passed_to

# `Results` calls a Response a completion, and a raw stream's event a chunk.
GIVES = {
    ("raw", "parse"): Gives("completion", call=True),
    ("manager", "get_final_response"): Gives("completion", call=True),
    ("completion", "usage"): Gives("usage"),
    ("completion", "output"): Gives("item", each=True),
    ("chunk", "response"): Gives("completion"),
    ("event", "response"): Gives("completion"),
    ("chunk", "item"): Gives("item"),
    ("event", "item"): Gives("item"),
}

_ON_EVENTS: dict[str, tuple[str, ...]] = {"choices": ("delta", "type"), "usage": ("response",)}
CHAT_FIELDS: dict[str, dict[str, tuple[str, ...]]] = {
    "completion": {"choices": ("output_text", "output"), "created": ("created_at",)},
    "usage": {
        "prompt_tokens": ("input_tokens",),
        "completion_tokens": ("output_tokens",),
        "prompt_tokens_details": ("input_tokens_details",),
        "completion_tokens_details": ("output_tokens_details",),
    },
    "item": {"function": ("name", "arguments")},
    "manager": {"get_final_completion": ("get_final_response",)},
    "chunk": _ON_EVENTS,
    "event": _ON_EVENTS,
}
"""By kind of value: the Chat fields that it lacks, and those that it has instead."""


def fields(site: Site, results: Results) -> Iterator[tuple[Read, Access]]:
    """Every field that is read from a call's result or its parts."""
    for read in results.by_site[site]:
        if not read.use.path and len(read.kinds) == 1 and (found := access(read.node)):
            yield read, found


def readers(results: Results, kind: str, name: str) -> dict[ast.AST, list[Site]]:
    """The expressions that read one field from nothing but Responses, and the calls behind each."""
    return {
        found.node: list(read.sites)
        for read in results.reads.values()
        if kind in read.kinds and not read.use.path and (found := access(read.node)) and found.name == name
        if only_responses(read.node, results)
    }


def only_responses(node: ast.AST, results: Results) -> bool:
    """What tests put in a result's place does not count: the program fails all the same when it really runs."""
    others = results.origins(node).others
    is_in_view = all(gap.why == "patched" or in_test(gap.node) for gap in others.gaps)
    return is_in_view and all(isinstance(each.node, ast.Constant) or in_test(each.node) for each in others.in_view)


def chat_fields(site: Site, results: Results) -> Iterator[Finding]:
    for read, found in fields(site, results):
        instead = CHAT_FIELDS.get(read.kind, {}).get(found.name)
        if instead and not found.is_probe and not _is_one_of_two(site, found, instead):
            alone = only_responses(read.node, results)
            if (alone or not found.default) and _reaches(site, read, _is_guarded if alone else _may_part_ways):
                yield CHAT_FIELD.at(found.node, field=found.name, instead=" or ".join(instead))


def _is_one_of_two(site: Site, found: Access, instead: tuple[str, ...]) -> bool:
    """Whether a read may be skipped or fail harmlessly, in a function that reads the Responses field too."""
    if not (found.default or guards.between(site.node, found.node) or any(guards.caught(found.node))):
        return False
    module, function = module_of(found.node), scope_of(found.node).frame.node
    mentions: list[ast.AST] = [each for name in instead for each in module.attributes.get(name, ())]
    mentions += [each for each in module.strings if each.value in instead and passed_to(each)]
    # `call.function.name` is no read of the `name` that Responses has.
    return any(inside(each, function) and found.name not in map(last_name, ast.walk(each)) for each in mentions)


def _reaches(site: Site, read: Read, stops: Callable[[Site, At], bool]) -> bool:
    """Whether the call's result gets to a read without passing a place for which `stops` is true."""
    narrowed = Results(GIVES, lambda kind, at: stops(site, at))
    narrowed.trace(site)
    return read.use in narrowed.reads and not stops(site, At(read.node))


def _is_guarded(site: Site, at: At) -> bool:
    return guards.may_be_for_chat(site.node, at.node)


def _may_part_ways(site: Site, at: At) -> bool:
    """Where other values reach a reader too, any test, return, container or override may keep them apart."""
    node, call = at.node, passed_to(at.node)
    return bool(
        at.path
        or guards.between(site.node, node)
        or guards.expects_wrong_shape(node)
        or isinstance(parent(node), ast.Return | ast.Yield | ast.Lambda)
        or (isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store))
        or (call and ask.origins(call.func).only() is None)
    )


def first_output(site: Site, results: Results) -> Iterator[Finding]:
    picks = [
        above
        for read, found in fields(site, results)
        if (read.kind, found.name) == ("completion", "output") and only_responses(read.node, results)
        for use in ask.uses(found.node).in_view
        if not use.path and isinstance(above := parent(use.node), ast.Subscript) and above.value is use.node
        if ask.origins_until(use.node, {found.node}).only()
    ]
    firsts = {each: ask.uses(each).in_view for each in picks if integer(each.slice) == 0}
    if any(_tests_type(use.node) for found in firsts.values() for use in found):
        return
    for first, found_uses in firsts.items():
        for use in found_uses:
            found = None if use.path else access(use.node)
            if found and found.name in ("content", "text") and not guards.expects_wrong_shape(use.node):
                yield FIRST_OUTPUT.at(first)


def _tests_type(item: ast.AST) -> bool:
    if found := access(item):
        return found.name in ("type", "__class__") or found.is_probe or found.default is not None
    return is_argument_of(item, "isinstance", "type") or isinstance(parent(item), ast.Match)
