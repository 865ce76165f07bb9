"""Where the migrated calls send the value that they sent under a Chat keyword."""

import ast
from typing import NamedTuple

from to_responses.chat.message_kinds import may_be_assistants
from to_responses.chat.requests import is_absent
from to_responses.chat.turns import conversation
from to_responses.helpers.keywords import NESTED_OPTIONS
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, union
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import scope_of
from to_responses.python.source.nodes import ancestors, inside
from to_responses.python.source.shapes import string
from to_responses.rules.base import Draft
from to_responses.rules.moved import ALL_OPTIONS
from to_responses.rules.request import limits
from to_responses.rules.request.keywords import LANGFUSE, SAME
from to_responses.rules.request.messages import needs_types
from to_responses.rules.request.options import MERGING
from to_responses.test_doubles.find import running
from to_responses.test_doubles.read.reading import ASSERTION, Unsupported, constants
from to_responses.test_doubles.write.base import Rewrite
from to_responses.test_doubles.write.nested import PARTS, SHAPES, Shape


class Place(NamedTuple):
    """The value goes under the keyword `name`, in a dict if there is a `key`. `shape` says what changes inside it."""

    name: str
    key: str = ""
    shape: Shape | None = None


def place(rewrite: Rewrite, name: str, at: ast.AST) -> Place:
    """The one place that is used by every call that an assertion may see."""
    drafts = running.sharing_a_test(at, rewrite.drafts)
    differences = {difference for each in drafts for difference in each.differences}
    senders = [each for each in drafts if name in each.site.request.entries or each.site.request.unseen]
    found = {_place(rewrite, each, name) for each in senders or drafts}
    rivals = {key for each in drafts for key in each.site.request.entries} & _rivals(name)
    if {Place("input"), Place("input", shape=PARTS)} == found:
        found.remove(Place("input"))
    only = found.pop()
    if not only or found or rivals or may_vanish(rewrite, name) or "search-model" in differences:
        raise Unsupported(at, ASSERTION)
    return only


def _rivals(name: str) -> set[str]:
    """The other keywords that end up under the same name."""
    return {each for group in MERGING if name in group for each in group} - {name}


def may_vanish(rewrite: Rewrite, name: str) -> bool:
    """The helper for options leaves out a keyword that is None."""
    return ALL_OPTIONS in rewrite.moved.converted and any(
        _values(each, name).example(is_absent) for each in rewrite.drafts
    )


def _values(draft: Draft, name: str) -> Answer[Origin]:
    return union(ask.origins(entry.value) for entry in draft.site.request.entries.get(name, ()))


def _place(rewrite: Rewrite, draft: Draft, name: str) -> Place | None:
    request, values = draft.site.request, _values(draft, name)
    if rewrite.is_bound and name in draft.moved.set_for_azure:
        return None
    if name in SAME | LANGFUSE:
        is_added = name == "store" and not all(each.site.request.values(name).may() for each in rewrite.drafts)
        return None if is_added else Place(name)
    if name == "messages":
        return _messages(rewrite, draft) if values.may() else None
    if request.unseen:
        return None
    if name in limits.NAMES:
        return None if "token-limit" in draft.differences else Place("max_output_tokens")
    shape = SHAPES.get(name)
    # A helper turns None into an empty value, and a nested keyword may be dropped for it.
    if values.example(is_absent) and (name in NESTED_OPTIONS or (shape and name in rewrite.moved.converted)):
        return None
    if shape and draft.site.name != "create":
        is_model = name == "response_format" and values.must(lambda each: each.kind == "class")
        return Place("text_format") if is_model else None
    if name == "response_format":
        kinds = (kind for each in values.in_view for kind in constants(each.node, ("type",)))
        return None if "text" in map(string, kinds) else Place(*NESTED_OPTIONS[name], shape)
    if name in NESTED_OPTIONS:
        return Place(*NESTED_OPTIONS[name])
    return Place(name, shape=shape) if shape else None


def _messages(rewrite: Rewrite, draft: Draft) -> Place | None:
    """Each message must stay one item, with its role and its content."""
    copied = not rewrite.moved.converted.isdisjoint(("messages", ALL_OPTIONS))
    has_parts = False
    for entry in draft.site.request.entries["messages"]:
        talk = conversation(entry.value, draft.run.results)
        if talk.replies or (talk.unseen and not talk.turns) or not all(turn.is_bare for turn in talk.turns):
            return None
        if needs_types(draft, talk) and any(map(may_be_assistants, talk.turns)):
            return None
        # A mock records the list itself, so it shows a reply that is added later. The helper's copy would not.
        if copied and any("assistant" in turn.roles for turn in talk.turns) and _may_grow(draft, entry.value):
            return None
        for turn in talk.turns:
            others = turn.non_text()
            if "assistant" in turn.roles and others.example():
                return None
            has_parts |= others.may()
    return Place("input", shape=PARTS if has_parts else None)


def _may_grow(draft: Draft, messages: ast.expr) -> bool:
    """Whether a list may be added to after it is sent: anywhere but earlier in the function that makes it."""
    sends = [each for each in running.leading_to(draft.site.node) if isinstance(each, ast.Call)]
    for made in (each.node for each in ask.origins(messages).in_view if each.kind == "literal"):
        found, frame = ask.contents(made), scope_of(made).frame
        later = [each.value for each in found.in_view if not inside(each.site, made)]
        nearby = [each for each in sends if scope_of(each).frame is frame]
        for added in later:
            loops = [each for each in ancestors(added) if isinstance(each, ast.For | ast.AsyncFor | ast.While)]
            if scope_of(added).frame is not frame or any(
                (each.lineno, each.col_offset) < (added.lineno, added.col_offset)
                or any(inside(each, loop) for loop in loops)
                for each in nearby
            ):
                return True
    return False
