"""`**options`: keys are renamed where they are written if nothing else depends on them, or converted at the call.

options["max_tokens"] = 50
options["max_output_tokens"] = 50
"""

import ast

from to_responses.chat import sharing
from to_responses.chat.later_changes import may_change_while_held
from to_responses.chat.requests import Request
from to_responses.chat.sites import Site
from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS, NESTED_OPTIONS, RENAMED_OPTIONS
from to_responses.python.flow import ask
from to_responses.python.flow.purity import is_pure
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.moved import ALL_OPTIONS
from to_responses.rules.request import keywords, limits, option_converter
from to_responses.rules.request.slots import Slot
from to_responses.rules.result import failures

OPTIONS = Reason(
    "options", "Some keys of **{name} are out of view. Spell them out, or rerun with --accept options.", "options"
)
OLD_OPTIONS = Reason("options", "The keys of **{name} cannot be converted for the old SDK. Spell them out on the call.")
BOUND_EARLY = Reason(
    "options", "The {name} bound {where} may change before the call, after they are converted. Pass them in the call."
)

# Keywords that become one, so that a call and its options cannot each have their own.
MERGING = (
    {*limits.NAMES},
    {"response_format", "verbosity"},
    {"tools", "functions"},
    {"tool_choice", "function_call"},
)
AWAITED_LATE = Reason(
    "options", "The {name} given {where} may change before the call is awaited. Await it at once, or pass it a copy."
)
_COPIED = ("messages", "tools", "functions", "tool_choice", "function_call", "response_format")
_NEW_NAMES = {*RENAMED_OPTIONS.values(), *(outer for outer, _ in NESTED_OPTIONS.values()), "include", "text_format"}


def rewrite(draft: Draft) -> None:
    request = draft.site.request
    if request.unseen:
        draft.hold(OPTIONS, name=_name(request))
    checked = {name for name in request.entries if keywords.is_checked_when_sent(request, name)}
    too_early = _converted_too_early(draft)
    for slot in too_early:
        if failures.is_awaited_later(draft.site):
            draft.hold(AWAITED_LATE, slot.value, name=slot.name)
        elif slot.entry == request.written.get(slot.name):
            draft.hold(BOUND_EARLY, slot.value, name=slot.name)
    if not (request.unseen or checked or too_early or _dropped_with_work(draft.site)) and _can_rename(draft):
        for entries in request.entries.values():
            for entry in entries:
                keywords.convert(Slot(draft, entry))
        keywords.add_store(draft)
    else:
        _convert_at_call(draft, checked)


def _converted_too_early(draft: Draft) -> list[Slot]:
    """A helper makes a copy, which lacks what is added between the place where a keyword is written and the call."""
    site, request, found = draft.site, draft.site.request, []
    coroutines: list[ast.AST] = [site.node] if failures.is_awaited_later(site) else []
    for name in _COPIED:
        for entry in request.entries.get(name, ()):
            slot = Slot(Draft(draft.run, site, is_trial=True), entry)
            holders = [parent(entry.site)] if entry == request.written.get(name) else request.sources
            holders = [*coroutines, *(each for each in holders if each is not site.node)]
            if holders and may_change_while_held(slot.value, holders):
                keywords.convert(slot)
                found += [slot] * (name in slot.draft.moved.converted)
    return found


def _name(request: Request) -> str:
    """The options that have keys out of view, in the user's words."""
    unseen = [each.value for each in request.splats if ask.contents(each.value).complete() is None]
    match unseen[0] if unseen else request.splats[0].value if request.splats else None:
        case ast.Name() | ast.Attribute() as value:
            return ast.unparse(value)
        case ast.Call(func=ast.Name() | ast.Attribute() as callee):
            return f"{last_name(callee)}(...)"
    return "{...}"


def _can_rename(draft: Draft) -> bool:
    request, sites = draft.site.request, draft.run.sites_at
    slots = [
        Slot(draft, entry)
        for name, entries in request.entries.items()
        for entry in entries
        if name in keywords.CONVERSIONS
    ]
    away = [slot for slot in slots if request.written.get(slot.name) != slot.entry]
    if not away or not request.splats:
        return True
    keys = {slot.name for slot in away} | _NEW_NAMES
    if not all(slot.editable for slot in away) or "store" in keys or _would_collide(slots, away):
        return False
    holders = dict.fromkeys(request.sources)
    for slot in away:
        site = slot.entry.site
        call = parent(site) if isinstance(site, ast.keyword) else None
        if isinstance(call, ast.Call) and call not in request.sources and not _is_update(call):
            if not (receiving := sharing.kwargs_of(call, keys)):
                return False
            holders |= dict.fromkeys(receiving)
    consumers = [sharing.only_splatted(holder, keys, sites) for holder in holders]
    same_method = all(site.name == draft.site.name for each in consumers for site in each or ())
    annotations = (each for source in request.sources for each in sharing.annotations(source))
    typed_dict = any(ask.near(each).example(lambda origin: origin.kind == "class") for each in annotations)
    return (same_method or "response_format" not in keys) and not typed_dict and draft.share(*consumers)


def _is_update(call: ast.Call) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr == "update"


def _would_collide(slots: list[Slot], away: list[Slot]) -> bool:
    names = {slot.name for slot in slots}
    if {"response_format", "verbosity"} <= names:
        pairs = [slot for slot in slots if slot.name in ("response_format", "verbosity")]
        if len(pairs) > 2 or not pairs[0].beside(pairs[1].name):
            return True
    for group in MERGING:
        if group <= names and "verbosity" not in group and any(slot.name in group and slot.container for slot in slots):
            return True
    return any(slot.name == "functions" and not slot.container for slot in away)


def _convert_at_call(draft: Draft, checked: set[str]) -> None:
    """`checked` are the keywords that must be at their default when the call is made."""
    site, request = draft.site, draft.site.request
    if site.old:
        draft.hold(OLD_OPTIONS, name=_name(request))
    gathered = _gathered(site, _merging(site) | checked | _dropped_with_work(site) | {"store"})
    items = [code(f'"{each.arg}": @' if each.arg else "**@", each.value) for each in gathered]
    names = _in_splats(request) | {each.arg for each in gathered if each.arg}
    for entry in request.written.values():
        if entry.site in gathered:
            draft.drop(entry.site)
        else:
            keywords.convert(Slot(draft, entry))
    is_one_dict = len(items) == len(request.splats) == 1
    display = code("{" + ", ".join("@" * len(items)) + "}", *items)
    converted = code(
        option_converter.template(draft, names, checked), code("@", request.splats[0].value) if is_one_dict else display
    )
    draft.moved.converted.add(ALL_OPTIONS)
    if request.splats:
        draft.wrap(request.splats[0].value, converted)
    elif site.invocation:
        draft.add(site.invocation.node, code("**@", converted))
    for splat in request.splats[1:]:
        draft.drop(splat)


def _dropped_with_work(site: Site) -> set[str]:
    """The keywords to drop whose values must still be evaluated, as in `stop=options.pop("stop", None)`."""
    names = () if site.old else (*CHAT_ONLY_DEFAULTS, "stream_options")
    return {name for name in names for each in site.request.entries.get(name, ()) if not is_pure(each.value)}


def _gathered(site: Site, names: set[str]) -> list[ast.keyword]:
    """The arguments that go into the one dict. If one has an effect, so do those between, which keeps their order."""
    every = list(site.invocation.keywords if site.invocation else ())
    chosen = [each for each in every if each.arg is None or each.arg in names]
    if all(is_pure(each.value) for each in chosen):
        return chosen
    return every[every.index(chosen[0]) : every.index(chosen[-1]) + 1]


def _merging(site: Site) -> set[str]:
    """The keywords that go to the helper too, since the options may have a twin that becomes the same keyword."""
    visible = _in_splats(site.request)
    found = {name for group in MERGING if site.request.unseen or group & visible for name in group}
    # Options out of view rarely have the older twin of these.
    return found if found & visible else found - {"tools", "tool_choice", *limits.NAMES}


def _in_splats(request: Request) -> set[str]:
    return {name for name, entries in request.entries.items() if entries != [request.written.get(name)]}
