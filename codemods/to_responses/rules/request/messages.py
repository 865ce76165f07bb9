"""Messages: proved plain, rewritten where they are written, or converted at the call.

messages=history
input=history, or input=to_input(history)
"""

import ast
from collections.abc import Iterable

from to_responses.assumptions import Assumption
from to_responses.chat import sharing
from to_responses.chat.content import non_text
from to_responses.chat.message_kinds import ANY_MESSAGE, is_never_given, kinds_in, may_be_assistants, may_have_name
from to_responses.chat.turns import Conversation, Turn, conversation
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.purity import is_pure
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Comprehension, Def, ancestors, inside, parent, statement_of
from to_responses.python.source.shapes import dict_items, last_name, passed_to
from to_responses.rewrite.changes import Changes
from to_responses.rewrite.statements import neighbours
from to_responses.rules.base import Draft
from to_responses.rules.client import hosts
from to_responses.rules.request import history, literals, pairing, parts, tools
from to_responses.rules.request.slots import Slot, helper

_NOT_A_LIST = {"Iterable", "Sequence", "Collection", "tuple", "Tuple"}


def convert(slot: Slot) -> None:
    draft = slot.draft
    if draft.holds:
        return
    talk = conversation(slot.value, draft.run.results)
    native = history.is_native(draft, slot.value)
    unseen = talk.unseen
    is_unused = bool(unseen) and is_never_given(talk)
    if native:
        talk = history.with_rebuilt_replies(talk, draft.run)
    elif talk.unseen and passed_to(slot.value) is draft.site.node and (fresh := _as_just_written(slot.value, talk)):
        talk = fresh
    elif is_unused:
        talk = talk._replace(unseen=[])
    turns = [turn for turn in talk.turns if not (native and history.is_tool_result(turn))]
    unusual = [turn for turn in turns if not turn.is_plain_text]
    visible = not talk.unseen and (native or not talk.replies) and all(_is_plain(draft, turn) for turn in unusual)
    is_ready = visible and _fill_missing_text(slot, turns) and parts.rewrite_all(slot, unusual, talk.lists)
    if is_ready and native:
        history.rewrite_tool_results(draft, talk)
        history.rewrite_rebuilt_replies(draft, slot.value)
        draft.differences.add("native-history")
    elif native:  # The converter takes no Responses items.
        draft.hold(history.SHARED_HISTORY, slot.value)

    helpers = [] if is_ready else [helper("to_input", converter_parts(draft, talk))]
    if drops_names(draft, talk) and not (is_ready and _edit_turns(slot, filter(may_have_name, turns), _drop_name)):
        helpers.insert(0, helper("without_names", converter_parts(draft, talk) & {"objects"}))
    if not is_ready and pairing.completes_pairs(draft, talk):
        helpers.insert(0, helper("in_pairs", converter_parts(draft, talk) & {"objects"}))
    if needs_types(draft, talk) and not (is_ready and _edit_turns(slot, filter(may_be_assistants, turns), _add_type)):
        helpers.append("$with_types")
    made = ask.origins(slot.value).assuming(Assumption.PACKAGE_API, lambda gap: is_unused and gap in unseen)
    if not helpers and not (made.must(_is_list) and all(map(_is_declared_as_list, talk.lists))):
        helpers.append("$list")
    if helpers:
        draft.moved.converted.add(slot.name)
        draft.wrap(slot.value, "".join(f"{each}(" for each in reversed(helpers)) + "@" + ")" * len(helpers))


def _as_just_written(messages: ast.expr, talk: Conversation) -> Conversation | None:
    """A function's own list that is sent before anything else sees it has only the turns that are written in it."""
    name = variable(messages) if isinstance(messages, ast.Name) else None
    if not isinstance(messages, ast.Name) or not name or len(name.bindings) != 1:
        return None
    made, frame = parent(name.bindings[0]), scope_of(messages).frame
    written = made.value if isinstance(made, ast.Assign) and len(made.targets) == 1 else None
    if not isinstance(written, ast.List) or not isinstance(frame.node, Def) or name.scope.frame is not frame:
        return None
    after = neighbours(statement_of(written), 1)
    call = statement_of(messages)
    later = [each for each in after if each.lineno > call.lineno]
    others = (each for each in name.reads if each is not messages)
    if call not in after or not all(any(inside(read, each) for each in later) for read in others):
        return None
    if any(isinstance(each, ast.Lambda | Comprehension | ast.While) for each in _way_up(messages, call)):
        return None
    shown = [turn for turn in talk.turns if turn.node in written.elts and isinstance(turn.node, ast.Dict)]
    turns = [Turn(turn.node, {k: [v] for k, v in (dict_items(turn.node) or {}).items()}, False) for turn in shown]
    is_text = all(turn.is_bare and not non_text(turn.fields["content"][0]).may() for turn in turns)
    return Conversation([written], turns, [], []) if is_text and len(turns) == len(written.elts) else None


def _way_up(node: ast.AST, statement: ast.stmt) -> Iterable[ast.AST]:
    return (each for each in ancestors(node) if inside(each, statement))


def _is_plain(draft: Draft, turn: Turn) -> bool:
    """Whether Responses takes a turn as it is, but for its parts and a name."""
    drops_name = may_have_name(turn) and draft.accepts("message-name")
    keys = turn.fields.keys() - {"name"} if drops_name else turn.fields.keys()
    has_chat_type = isinstance(turn.node, ast.Call) and ask.external_name(turn.node.func).startswith("openai.")
    return keys == {"role", "content"} and not (turn.open or has_chat_type or turn.roles & {"tool", "function"})


def is_all_text(draft: Draft, talk: Conversation) -> bool:
    """Whether every message is in view and has just a role and a text, which is never None."""
    contents = (content for turn in talk.turns for content in turn.fields.get("content", ()))
    return not (talk.unseen or talk.replies or talk.unusual) and draft.run.results.optional_texts.isdisjoint(contents)


def converter_parts(draft: Draft, talk: Conversation) -> set[str]:
    """The parts of `to_input` that a conversation needs."""
    found = kinds_in(talk, draft.site.module.program)
    if found >= ANY_MESSAGE and (draft.site.request.may_have("functions") or draft.accepts("message-name")):
        found.add("legacy")  # Otherwise the name on a function's result is taken not to come, and raises if it does.
    for reply in (draft.run.drafts[each] for each in talk.replies):
        found.add("refusal")
        found |= set() if reply is draft else {"objects"}  # That call may stay on Chat, and its reply an object.
        found |= {"legacy"} if reply.site.request.may_have("functions") else set()
        found |= {"calls"} if reply.site.request.may_have("tools") else set()
    senders = (draft, *(draft.run.drafts[each] for each in talk.replies))
    return found | {"custom_calls"} if "calls" in found and any(map(tools.custom_part, senders)) else found


def drops_names(draft: Draft, talk: Conversation) -> bool:
    may_have_one = bool(talk.unseen) or any(turn.open or turn.has("name") for turn in talk.unusual if _is_spoken(turn))
    return may_have_one and draft.accepts("message-name")


def _is_spoken(turn: Turn) -> bool:
    return not turn.roles or not turn.roles <= {"tool", "function"}


def needs_types(draft: Draft, talk: Conversation) -> bool:
    """Some hosts refuse an assistant turn that does not say `"type": "message"`."""
    may_have_one = bool(talk.unseen or talk.replies) or any(turn.open or may_be_assistants(turn) for turn in talk.turns)
    return may_have_one and "other" in hosts.host_kinds(draft)


def _edit_turns(slot: Slot, turns: Iterable[Turn], rewriter: literals.Rewriter) -> bool:
    return literals.in_place(slot, Answer(Origin("literal", turn.node) for turn in turns), rewriter)


def _fill_missing_text(slot: Slot, turns: list[Turn]) -> bool:
    """A reply's text may be None, which Responses does not take as content. In a prompt, Chat did not either."""
    optional = slot.draft.run.results.optional_texts
    lacking = [turn for turn in turns if not optional.isdisjoint(turn.fields["content"])]
    replies = [turn for turn in lacking if turn.roles - {"system", "developer", "user"}]
    return _edit_turns(slot, replies, _default_to_empty)


def _default_to_empty(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    changes.enclose(items["content"], '@ or ""')
    return True


def _drop_name(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    if "name" not in items or not is_pure(items["name"]):
        return False
    changes.drop(items["name"])
    return True


def _add_type(changes: Changes, display: ast.Dict, items: literals.Items) -> bool:
    changes.add(display, '"type": "message"', first=True)
    return True


def _is_declared_as_list(made: ast.AST) -> bool:
    """Whether the annotations on a list's way, which Chat took, still pass where a list of any turn is wanted."""
    for annotation in sharing.annotations(made):
        names = {last_name(each) for each in ast.walk(annotation)}
        chat_types = {each for each in names if each.startswith("ChatCompletion")}
        if chat_types - {"ChatCompletionMessageParam"} or (chat_types and names & _NOT_A_LIST):
            return False
    return True


def _is_list(origin: Origin) -> bool:
    """Chat takes any iterable, and Responses only a list or a tuple."""
    node = origin.node
    if not isinstance(node, ast.Call):
        return not isinstance(node, ast.GeneratorExp | ast.FunctionDef | ast.Set | ast.SetComp)
    if ask.external_name(node.func) in ("builtins.list", "builtins.tuple", "builtins.sorted"):
        return True
    copied = (each for each in ask.contents(node).containers if each is not node)
    return last_name(node.func) in ("copy", "deepcopy") and all(isinstance(each, ast.List) for each in copied)
