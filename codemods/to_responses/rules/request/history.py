"""A reply that goes back into the history.

A history that only its own calls see becomes native: `messages.extend(response.output)`. Any other keeps its Chat
shape: the reply goes in as a Chat dict, and the call converts the whole list.
"""

import ast
from collections.abc import Mapping

from to_responses.chat import own_helpers, sharing
from to_responses.chat.message_kinds import copied_reply, has_sign
from to_responses.chat.results import Read, access
from to_responses.chat.showing import is_only_shown
from to_responses.chat.sites import Site
from to_responses.chat.turns import Conversation, Turn, conversation
from to_responses.python.flow import ask
from to_responses.python.flow.answers import union
from to_responses.python.flow.catching import is_named_around
from to_responses.python.flow.values import EACH, At, Use
from to_responses.python.index.module import module_of
from to_responses.python.names import narrowing
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import dict_items, is_argument_of, last_name, passed_to, presence_test, string
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason, Run
from to_responses.rules.client import hosts
from to_responses.rules.request import limits, literals, tools
from to_responses.rules.request.slots import helper
from to_responses.rules.result import text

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
    if read.kind == "message" and (holder := _list_of(node)) and is_native(draft, holder):
        _add_the_output(draft, node, node)
        return
    trail = ask.uses(node, path)
    # Before 1.0 a reply was a dict already, so code out of view takes one.
    gaps = () if draft.site.old else trail.gaps
    if other := trail.example(lambda each: not _takes_a_dict(each, draft)) or next(iter(gaps), None):
        draft.hold(SHARED_HISTORY, other.node)
    draft.moved.reads.add("message" if read.kind == "message" else "call")
    chat_call = helper("chat_tool_call", tools.custom_part(draft))
    if read.kind == "message":
        draft.wrap(node, _as_chat_message(draft, read))
    elif read.kind == "legacy_call":
        draft.wrap(node, f'{chat_call}(@)["function"] if @ else None', node)
    elif read.kind == "function":
        draft.wrap(node, f'{chat_call}(@)["function"]')
    elif path:
        draft.wrap(node, f"[{chat_call}(call) for call in @ or []] or None")
    else:
        draft.wrap(node, f"{chat_call}(@)")


def _add_the_output(draft: Draft, entry: ast.AST, message: ast.AST) -> None:
    """Put the items of a message's response in place of an entry of a history."""
    draft.moved.reads.add("output")
    holder = _list_of(entry)
    if (call := passed_to(entry)) and holder and entry is not message:
        draft.replace(call, code("@.extend(@.output)", holder, message))
    elif call:
        draft.rename(call.func, "extend")
        draft.wrap(entry, "@.output")
    elif isinstance(holder, ast.List) and len(holder.elts) == 1 and isinstance(parent(holder), ast.BinOp):
        draft.replace(holder, code("@.output", message))
    else:
        draft.replace_item(entry, code("*@.output", message))


def with_rebuilt_replies(talk: Conversation, run: Run) -> Conversation:
    """A turn that only copies a reply field by field counts as that reply."""
    copied = {turn.node: message for turn in talk.unusual if (message := _copied_message(turn.node, run))}
    sites = [site for message in copied.values() for site in run.results.origins(message).sites]
    turns = [turn for turn in talk.turns if turn.node not in copied]
    return talk._replace(turns=turns, replies=list(dict.fromkeys([*talk.replies, *sites])))


def rewrite_rebuilt_replies(draft: Draft, messages: ast.expr) -> None:
    for turn in conversation(messages, draft.run.results).turns:
        if message := _copied_message(turn.node, draft.run):
            _add_the_output(draft, turn.node, message)


def _copied_message(turn: ast.AST, run: Run) -> ast.expr | None:
    message = copied_reply(turn) if _list_of(turn) else None
    read = run.results.reads.get(Use(message)) if message else None
    is_reply = message and read and read.kind == "message" and not run.results.origins(message).others.may()
    return message if is_reply and message not in run.results.converted else None


def _conversation(messages: ast.expr, run: Run) -> Conversation:
    return with_rebuilt_replies(conversation(messages, run.results), run)


def _as_chat_message(draft: Draft, read: Read) -> str:
    parts = text.reply_parts(draft, read.sites)
    return f"{helper('assistant_message', parts)}(@{', legacy=True' * tools.is_legacy(draft)})"


def _takes_a_dict(use: Use, draft: Draft) -> bool:
    """Whether a use works the same on a dict. An SDK object was never read by key, but under a `try` for that."""
    found = access(use.node)
    if draft.site.old:
        return not found or bool(use.path) or found.style in ("key", "get", "in")
    is_tried = is_named_around(use.node, TypeError, AttributeError)
    return (
        _is_sent(use, draft.run.sites_at)
        or is_only_shown(use.node)
        or (found is not None and found.style in ("key", "get") and not is_tried)
    )


def _list_of(entry: ast.AST) -> ast.expr | None:
    """The list that an entry is written in or appended to, where several items can take its place."""
    match above := parent(entry):
        case ast.Call(func=ast.Attribute(attr="append", value=holder)) if isinstance(parent(above), ast.Expr):
            return holder
    return above if isinstance(above, ast.List) else None


def is_native(draft: Draft, messages: ast.expr) -> bool:
    """Whether a history with replies in it can hold Responses items. Every call that sends it gets the same answer."""
    run = draft.run
    start = _conversation(messages, run)
    senders = _senders(start, run) if start.replies else None
    if not senders:
        return False
    replies = list(dict.fromkeys(each for talk in senders.values() for each in talk.replies))
    everyone = [run.drafts[each] for each in (*senders, *replies)]
    if not all(hosts.is_openai_itself(each) and not tools.is_legacy(each) for each in everyone):
        return False
    # The items of a parsed answer have fields that the service refuses.
    if any(each.name != "create" for each in replies) or any(map(tools.has_custom_tools, everyone)):
        return False
    # An answer cut while the model was reasoning cannot be replayed, and has no calls.
    may_be_cut = any(name in each.request.entries for each in replies for name in limits.NAMES)
    entries = (each for talk in senders.values() for each in _reply_entries(talk, run))
    return (not may_be_cut or all(map(_is_only_reached_with_calls, entries))) and draft.share(list(senders), replies)


def _senders(start: Conversation, run: Run) -> dict[Site, Conversation] | None:
    """The calls that send any part of a history, with all that each sends. None unless all of it can be native."""
    found: dict[Site, Conversation] = {}
    work = [start]
    for talk in work:
        if not _can_be_native(talk, run):
            return None
        holders = filter(None, map(_list_of, _reply_entries(talk, run)))
        linked = [_conversation(each, run) for each in holders]
        edited = (turn.node for turn in talk.turns if _may_be_edited(turn))
        for made in (*talk.lists, *edited):
            sites = sharing.only_sent(made, "messages", run.sites_at)
            if not sites or literals.keeps_chat_type(made):
                return None
            for site in sites:
                if not (written := site.request.written.get("messages")):
                    return None
                found[site] = sent = _conversation(written.value, run)
                if made not in (*sent.lists, *(turn.node for turn in sent.turns)):
                    return None
                linked.append(sent)
        for each in linked:
            work += [each] * (each not in work)
    return found


def _can_be_native(talk: Conversation, run: Run) -> bool:
    if talk.unseen or not all(map(_is_plain_list, talk.lists)):
        return False
    if not all(bool(talk.replies) if is_tool_result(each) else _needs_no_change(each) for each in talk.turns):
        return False
    entries = _reply_entries(talk, run)
    is_placed = all(
        _list_of(each) and (Use(each) in run.results.reads or _copied_message(each, run)) for each in entries
    )
    return is_placed and bool(entries) == bool(talk.replies)


def _is_plain_list(made: ast.AST) -> bool:
    is_gathered = sharing.gathers(parent(parent(made)) if isinstance(parent(made), ast.Starred) else made)
    return is_gathered or isinstance(made, ast.List | ast.ListComp | ast.BinOp | ast.AugAssign)


def _needs_no_change(turn: Turn) -> bool:
    has_chat_type = isinstance(turn.node, ast.Call) and ask.external_name(turn.node.func).startswith("openai.")
    return turn.is_bare and _has_text(turn) and not has_chat_type


def _may_be_edited(turn: Turn) -> bool:
    """A result gets other keys, and the text of a reply gets a default for None."""
    contents = union(map(ask.origins, turn.fields["content"]))
    return is_tool_result(turn) or contents.example(lambda each: each.name.startswith("openai.")) is not None


def _reply_entries(talk: Conversation, run: Run) -> list[ast.expr]:
    """Empty if the lists have gaps, so that a history with replies is then not native."""
    values = dict.fromkeys(entry.value for entry in union(map(ask.contents, talk.lists)).complete() or ())
    return [each for each in values if run.results.origins(each).sites or _copied_message(each, run)]


def _has_text(turn: Turn) -> bool:
    return not turn.non_text().may()


def _is_only_reached_with_calls(entry: ast.expr) -> bool:
    return any(_shows_calls(test, outcome) for test, outcome in narrowing.facts(entry))


def _shows_calls(test: ast.expr, outcome: bool) -> bool:
    match test:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as operator], comparators=[ast.Constant("tool_calls")]):
            return outcome == isinstance(operator, ast.Eq)
        case ast.NamedExpr(value=value):
            return outcome and last_name(value) == "tool_calls"
    return any(presence_test(each) == (test, outcome) for each in ast.walk(test) if last_name(each) == "tool_calls")


def is_tool_result(turn: Turn) -> bool:
    items = dict_items(turn.node) or {}
    written = items.keys() == turn.fields.keys() and items.keys() - {"name"} == {"role", "tool_call_id", "content"}
    if not written or string(items["role"]) != "tool" or turn.open:
        return False
    # Parts in view may still be changed once they are in the history, and `tool_output` copies them.
    has_parts = turn.non_text().example(lambda each: not each.is_none)
    return _has_text(turn) or not (has_parts or has_sign(module_of(turn.node).program, "breakpoints"))


def rewrite_tool_results(draft: Draft, talk: Conversation) -> None:
    for turn in filter(is_tool_result, talk.turns):
        assert isinstance(turn.node, ast.Dict)
        items = dict_items(turn.node) or {}
        for old, new in (("role", "type"), ("tool_call_id", "call_id"), ("content", "output")):
            draft.rename(literals.key_node(turn.node, old), new)
        literals.set_string(draft, items["role"], "function_call_output")
        if "name" in items:
            draft.drop(items["name"])
        if not _has_text(turn):
            draft.enclose(items["content"], "$tool_output(@)")


def dump(draft: Draft, read: Read, call: ast.Call) -> bool:
    """Rewrite `message.model_dump()` if it only goes back to the model, which does not see the keys that differ."""
    if read.kind != "message" or any(each.arg in ("include", "exclude", None) for each in call.keywords):
        return False
    if not draft.site.old and not ask.uses(call).must(lambda each: _is_sent(each, draft.run.sites_at)):
        return False
    draft.moved.reads.add("message")
    draft.replace(call, code(_as_chat_message(draft, read), read.node))
    return True
