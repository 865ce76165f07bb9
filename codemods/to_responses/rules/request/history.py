"""A reply that goes back into the history.

A history that only its own calls see becomes native: `messages.extend(response.output)`. Any other keeps its Chat
shape: the reply goes in as a Chat dict, and the call converts the whole list.
"""

import ast
from collections.abc import Mapping

from to_responses.chat import own_helpers, sharing
from to_responses.chat.results import Read, access
from to_responses.chat.showing import is_only_shown
from to_responses.chat.sites import Site
from to_responses.chat.turns import Conversation, Turn, conversation
from to_responses.python.flow import ask
from to_responses.python.flow.values import EACH, At, Use
from to_responses.python.source.nodes import ancestors, parent
from to_responses.python.source.shapes import dict_items, is_argument_of, last_name, passed_to, string
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts
from to_responses.rules.request import limits, literals, tools
from to_responses.rules.request.slots import helper

SHARED_HISTORY = Reason(
    "shared-history",
    "The reply object goes into a history that is also used {where}. Append a dict with its role and content instead.",
)


def joins_history(kind: str, at: At, sites: Mapping[ast.AST, list[Site]]) -> bool:
    """Whether a message or tool call is put, here, into something that is sent as messages."""
    node, above = at.node, parent(at.node)
    if (kind, at.path) not in (
        ("message", ()),
        ("tool_call", ()),
        ("tool_call", (EACH,)),
        ("legacy_call", ()),
        ("function", ()),
    ):
        return False
    if not isinstance(node, ast.expr) or isinstance(getattr(node, "ctx", None), ast.Store):
        return False
    placed = isinstance(above, ast.Dict | ast.ListComp) or is_argument_of(node, "append", "insert")
    placed = placed or (isinstance(above, ast.List) and not at.path)
    if not placed and (at.path or not passed_to(node)):
        return False
    found = ask.uses(node, at.path)
    # `rewrite_entry` answers for the gaps.
    is_sent = found.example(lambda each: _is_sent(each, sites)) is not None
    return is_sent and (placed or not found.example(lambda each: not each.path))


def _is_sent(use: Use, sites: Mapping[ast.AST, list[Site]]) -> bool:
    if sent := sharing.sent_as(use, sites):
        return sent[0] == "messages"
    call = passed_to(use.node)
    return call is not None and ask.near(call.func).must(
        lambda each: each.kind == "function" and own_helpers.helper_name(each.node)
    )


def rewrite_entry(draft: Draft, read: Read) -> None:
    """Convert a message or tool call at the place where it joins a history."""
    node, path = read.use
    call = passed_to(node)
    if read.kind == "message" and call and (receiver := _appended_to(node)) and is_native(draft, receiver):
        assert isinstance(call.func, ast.Attribute)
        draft.moved.reads.add("output")
        draft.rename(call.func, "extend")
        draft.wrap(node, "@.output")
        return
    trail = ask.uses(node, path)
    # Before 1.0 a reply was a dict already, so code out of view takes one.
    gaps = () if draft.site.old else trail.gaps
    if other := trail.example(lambda each: not _takes_a_dict(each, draft)) or next(iter(gaps), None):
        draft.hold(SHARED_HISTORY, other.node)
    draft.moved.reads.add("message" if read.kind == "message" else "call")
    chat_call = helper("chat_tool_call", tools.custom_part(draft))
    if read.kind == "message":
        draft.wrap(node, _as_chat_message(draft))
    elif read.kind == "legacy_call":
        draft.wrap(node, f'{chat_call}(@)["function"] if @ else None', node)
    elif read.kind == "function":
        draft.wrap(node, f'{chat_call}(@)["function"]')
    elif path:
        draft.wrap(node, f"[{chat_call}(call) for call in @ or []] or None")
    else:
        draft.wrap(node, f"{chat_call}(@)")


def _as_chat_message(draft: Draft) -> str:
    return f"{helper('assistant_message', tools.custom_part(draft))}(@{', legacy=True' * tools.is_legacy(draft)})"


def _takes_a_dict(use: Use, draft: Draft) -> bool:
    """Whether a use works the same on a dict. One that reads by key was never given an SDK object."""
    found = access(use.node)
    if draft.site.old:
        return not found or bool(use.path) or found.style in ("key", "get", "in")
    return (
        _is_sent(use, draft.run.sites_at)
        or is_only_shown(use.node)
        or (found is not None and found.style in ("key", "get"))
    )


def _appended_to(node: ast.AST) -> ast.expr | None:
    call = parent(node)
    if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute) and isinstance(parent(call), ast.Expr):
        return call.func.value if call.func.attr == "append" else None
    return None


def is_native(draft: Draft, messages: ast.expr) -> bool:
    """Whether a history with replies in it can hold Responses items. Every call that sends it gets the same answer."""
    run = draft.run
    talk = conversation(messages, run.results)
    if not talk.replies or talk.unseen or len(talk.lists) != 1 or not isinstance(talk.lists[0], ast.List):
        return False
    senders = sharing.only_sent(talk.lists[0], "messages", run.sites_at)
    if not senders or not all(_sends_only(each, talk, draft) for each in senders):
        return False
    if not all(is_tool_result(turn) or (turn.is_bare and _has_text(turn)) for turn in talk.turns):
        return False
    items = ask.contents(talk.lists[0]).complete() or ()
    entries = [each.value for each in items if run.results.origins(each.value).sites]
    if not entries or not all(_appended_to(each) and run.results.reads.get(Use(each)) for each in entries):
        return False
    everyone = [run.drafts[each] for each in (*senders, *talk.replies)]
    if not all(
        each.site.name == "create" and hosts.is_openai_itself(each) and not tools.is_legacy(each) for each in everyone
    ):
        return False
    # An answer cut while the model was reasoning cannot be replayed, and has no calls.
    may_be_cut = any(name in each.request.entries for each in talk.replies for name in limits.NAMES)
    if (may_be_cut and not all(map(_follows_test_for_calls, entries))) or any(map(tools.has_custom_tools, everyone)):
        return False
    results = [sharing.only_sent(turn.node, "messages", run.sites_at) for turn in talk.turns if is_tool_result(turn)]
    return draft.share(senders, talk.replies, *results)


def _sends_only(site: Site, talk: Conversation, draft: Draft) -> bool:
    written = site.request.written.get("messages")
    return written is not None and conversation(written.value, draft.run.results).lists == talk.lists


def _has_text(turn: Turn) -> bool:
    return not turn.non_text().may()


def _follows_test_for_calls(entry: ast.expr) -> bool:
    for above in ancestors(entry):
        earlier = [
            each for each in getattr(above, "body", ()) if isinstance(each, ast.If) and each.lineno <= entry.lineno
        ]
        if any("tool_calls" in (last_name(node), string(node)) for each in earlier for node in ast.walk(each.test)):
            return True
    return False


def is_tool_result(turn: Turn) -> bool:
    items = dict_items(turn.node) or {}
    written = items.keys() == turn.fields.keys() and items.keys() - {"name"} == {"role", "tool_call_id", "content"}
    return written and string(items["role"]) == "tool" and not turn.open and _has_text(turn)


def rewrite_tool_results(draft: Draft, talk: Conversation) -> None:
    for turn in filter(is_tool_result, talk.turns):
        assert isinstance(turn.node, ast.Dict)
        items = dict_items(turn.node) or {}
        for old, new in (("role", "type"), ("tool_call_id", "call_id"), ("content", "output")):
            draft.rename(literals.key_node(turn.node, old), new)
        literals.set_string(draft, items["role"], "function_call_output")
        if "name" in items:
            draft.drop(items["name"])


def dump(draft: Draft, read: Read, call: ast.Call) -> bool:
    """Rewrite `message.model_dump()` if it only goes back to the model, which does not see the keys that differ."""
    if read.kind != "message" or any(each.arg in ("include", "exclude", None) for each in call.keywords):
        return False
    if not draft.site.old and not ask.uses(call).must(lambda each: _is_sent(each, draft.run.sites_at)):
        return False
    draft.moved.reads.add("message")
    draft.replace(call, code(_as_chat_message(draft), read.node))
    return True
