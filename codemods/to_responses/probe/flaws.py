"""What an answer must show. HTTP 200 and an echoed field prove nothing."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from to_responses.probe.prompts import CUT_AT, MANY_PARTS, SECRET_WORD
from to_responses.probe.replies import Reply


class Flaw(NamedTuple):
    """What is wrong with an answer. It is not `certain` if the model's own choice could explain it.

    A `habit` is no fault where Chat has it too.
    """

    detail: str
    certain: bool = True
    habit: bool = False


Change = Callable[[Reply, Reply], str | None]
"""Says how an answer of Responses differs from that of Chat, if it does."""


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def has_text(reply: Reply) -> Flaw | None:
    if reply.text.strip():
        return None
    return Flaw("the answer has no text; try a higher --max-tokens", False) if reply.cut else Flaw("there is no text")


def has_only_the_answer(reply: Reply) -> Flaw | None:
    return Flaw("the model's reasoning is in the text", habit=True) if "</think>" in reply.text else has_text(reply)


def streams_the_answer(reply: Reply) -> Flaw | None:
    if reply.text_at_the_end.strip() not in ("", reply.text.strip()):
        return Flaw("the pieces do not add up to the text of the last event")
    return has_only_the_answer(reply)


def has_usage(reply: Reply) -> Flaw | None:
    if not (reply.read and reply.written):
        return Flaw("the token counts are missing")
    return None if reply.total else Flaw("total_tokens is missing", habit=True)


def has_labels(reply: Reply) -> Flaw | None:
    return Flaw(f"the answer has no {', '.join(reply.missing_labels)}") if reply.missing_labels else None


def names_the_secret(reply: Reply) -> Flaw | None:
    return None if SECRET_WORD in reply.text.lower() else Flaw("the model does not show that it saw the turn", False)


def keeps_the_limit(reply: Reply) -> Flaw | None:
    if (reply.written or 0) > 2 * CUT_AT or len(reply.text) > 12 * CUT_AT:
        return Flaw(f"a limit of {CUT_AT} tokens is ignored")
    return None if reply.cut or (reply.written or 0) >= CUT_AT else Flaw("the model stopped before the limit", False)


def reports_the_cut(reply: Reply) -> Flaw | None:
    if reply.cut:
        return None
    flaw = keeps_the_limit(reply)
    return Flaw(flaw.detail, False) if flaw else Flaw("an answer that was cut is reported as complete")


def is_a_json_object(reply: Reply) -> Flaw | None:
    return has_text(reply) or (None if reply.text.lstrip().startswith("{") else Flaw("the answer is prose"))


def fits_the_schema(reply: Reply) -> Flaw | None:
    return has_text(reply) or (None if parsed(reply.text) == {"code": SECRET_WORD} else Flaw("the schema is ignored"))


def has_whole_calls(reply: Reply) -> Flaw | None:
    if not reply.calls:
        return Flaw("the model called no tool", False)
    if not all(name == "look_up" and isinstance(parsed(arguments), dict) for name, arguments in reply.calls):
        return Flaw("a call's arguments are not one JSON object", certain=not reply.cut)
    if len(set(filter(None, reply.call_ids))) < len(reply.calls):
        return Flaw("a call has no id of its own", habit=True)
    if not all(parsed(arguments) for _, arguments in reply.calls):
        return Flaw("a call lacks its required argument", certain=False, habit=True)
    return None


def whether_it_has_arguments(reply: Reply) -> str:
    return f"the call has {'' if any(parsed(arguments) for _, arguments in reply.calls) else 'no '}arguments"


def has_a_call(reply: Reply) -> Flaw | None:
    return None if reply.calls else Flaw("no tool is called", certain=bool(reply.text or not reply.cut))


def has_no_call(reply: Reply) -> Flaw | None:
    return Flaw("a tool is called") if reply.calls else has_text(reply)


def has_one_call(reply: Reply) -> Flaw | None:
    return Flaw("there are several calls") if len(reply.calls) > 1 else has_whole_calls(reply)


def has_only_calls(reply: Reply) -> Flaw | None:
    return Flaw("the model did not answer with calls alone", False) if reply.text or not reply.calls else None


def has_two_whole_calls(reply: Reply) -> Flaw | None:
    if len(reply.calls) < len(reply.numbers):
        return Flaw("two calls are merged into one")
    return has_whole_calls(reply) or (None if len(reply.calls) > 1 else Flaw("the model made only one call", False))


def numbers_its_calls(reply: Reply) -> Flaw | None:
    if None in reply.numbers:
        return Flaw("output_index is missing")
    if len(set(reply.numbers)) < len(reply.numbers):
        return Flaw("two calls have the same output_index")
    return None if len(reply.numbers) > 1 else Flaw("the model did not make two calls", False)


def obeys_the_choice(reply: Reply) -> Flaw | None:
    if [name for name, _ in reply.calls][:1] == ["book_room"]:
        return None
    return Flaw("the named tool is not called", certain=bool(reply.text or reply.calls or not reply.cut))


def starts_in_full(reply: Reply) -> Flaw | None:
    return Flaw(f"the first event has no {', '.join(reply.missing_at_start)}") if reply.missing_at_start else None


def announces_its_parts(reply: Reply) -> Flaw | None:
    return Flaw("text comes for an item or a part that was not announced") if reply.unannounced else has_text(reply)


def has_logprobs(reply: Reply) -> Flaw | None:
    return None if reply.has_logprobs else has_text(reply) or Flaw("the list is empty")


def sees_the_image(reply: Reply) -> Flaw | None:
    return None if re.search(r"(?i)\bred\b", reply.text) else Flaw("the model does not name the colour", False)


def change_in(describe: Callable[[Reply], str]) -> Change:
    return lambda now, was: None if describe(now) == describe(was) else f"{describe(now)}; on Chat, {describe(was)}"


def first_and_last_piece(reply: Reply) -> str:
    first, last = ("text" if piece else repr(piece) for piece in (reply.opening, reply.closing))
    return f"the first piece is {first} and the last {last}"


def only_on_chat(fields: Sequence[str]) -> str | None:
    return f"only Chat has {', '.join(fields)}" if fields else None


def lacks_alternatives(now: Reply, was: Reply) -> str | None:
    return only_on_chat(["alternatives"]) if was.has_alternatives and not now.has_alternatives else None


def joins_otherwise(now: Reply, was: Reply) -> str | None:
    """A separator costs a token or more for each part, which is far more than the APIs' own overhead differs."""
    if now.read and was.read and abs(now.read - was.read) > MANY_PARTS / 2:
        return f"the parts are joined in another way: the prompt has {now.read} tokens; on Chat, {was.read}"
    return None
