"""What a message can have in Chat only: a participant's name, audio, and some kinds of part."""

import ast

from to_responses.assumptions import Assumption
from to_responses.chat import data_files
from to_responses.chat.message_kinds import may_have_name
from to_responses.chat.requests import constant_in_view
from to_responses.chat.turns import Conversation, Turn, conversation, field_of_record, turns_beside
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Gap, assume
from to_responses.python.flow.values import EACH, Origin
from to_responses.python.index.module import module_of
from to_responses.python.source.shapes import dict_items
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request import pairing

MESSAGE_NAME = Reason(
    "message-name",
    "Responses has no name on a message. Put the one given {where} in the content, "
    "or rerun with --accept message-name.",
    "message-name",
)
NAME_IN_A_FILE = Reason(
    "message-name",
    "Responses has no name on a message. Put the one in {path} in the content, or rerun with --accept message-name.",
    "message-name",
)
MESSAGE_PART = Reason(
    "message-part", "Responses takes no {part} in a message, as given {where}. Remove it, or keep this call."
)

# Any other type that the converter does not know is refused by Chat too, which does take some parts with no type.
CHAT_ONLY_PARTS = {"input_audio", "audio_url", "video_url", "video"}


def check(draft: Draft) -> None:
    for entry in draft.site.request.entries.get("messages", ()):
        talk = conversation(entry.value, draft.run.results)
        for turn in talk.unusual:
            _check_turn(draft, turn)
        _check_past_limits(draft, talk)
        _check_files(draft, talk)
        for value in (each for origin in talk.unseen for each in field_of_record(origin, "name")):
            draft.hold(MESSAGE_NAME, value)
        if talk.unseen or any(turn.open for turn in talk.unusual):
            assume(Assumption.PLAIN_MESSAGES, entry.value)
            draft.differences.add("converted-messages")
        pairing.check(draft, talk)


def _check_past_limits(draft: Draft, talk: Conversation) -> None:
    """Where the search for messages was cut short, any that the program writes may be among them."""
    if any(isinstance(each, Gap) and each.why in ("limit", "cycle") for each in talk.unseen):
        for turn in turns_beside(draft.site.module.program, "name"):
            if may_have_name(turn):
                draft.hold(MESSAGE_NAME, turn.node)
                return


def _check_files(draft: Draft, talk: Conversation) -> None:
    """Messages that come from out of view may come from a file that the code there names."""
    for module in dict.fromkeys(module_of(each.node) for each in talk.unseen):
        for path in data_files.named_in(module):
            if data_files.has_a_named_message(module.whole, path):
                draft.hold(NAME_IN_A_FILE, path=path)


def _check_turn(draft: Draft, turn: Turn) -> None:
    if may_have_name(turn) and turn.shows("name"):
        draft.hold(MESSAGE_NAME, turn.node)
    if turn.shows("audio"):
        draft.hold(MESSAGE_PART, turn.node, part="audio")
    if turn.non_text().may(lambda each: not each.is_none):
        for content in turn.fields["content"]:
            _check_parts(draft, content)


def _check_parts(draft: Draft, content: ast.expr) -> None:
    if kind := constant_in_view(content, (EACH, "type"), CHAT_ONLY_PARTS):
        draft.hold(MESSAGE_PART, kind, part=f"{kind.value!s} part")
    if part := ask.origins(content, (EACH,)).example(_has_no_type):
        draft.hold(MESSAGE_PART, part.node, part="part without a type")


def _has_no_type(part: Origin) -> bool:
    return bool(dict_items(part.node)) and not ask.origins(part.node, ("type",)).may()
