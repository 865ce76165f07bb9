"""What can be probed: for each feature a Chat request, and what the answer must show.

HTTP 200 and an echoed field prove nothing, and neither does an answer that the prompt asked for. So each prompt is
one that a host which ignores the feature would answer differently.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from to_responses.probe.replies import Reply
from to_responses.probe.uses import Use
from to_responses.standin.meaning import Json

CUT_AT = 16
MANY_PARTS = 40
SECRET_WORD = "marmalade"
RED_SQUARE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAJ0lEQVR42u3NsQkAAAjAsP"
    "7/tF7hIASyp6lTCQQCgUAgEAgEgi/BAjLD/C5w/SM9AAAAAElFTkSuQmCC"
)


class Flaw(NamedTuple):
    """What is wrong with an answer. It is not `certain` if the model's own choice could explain it."""

    detail: str
    certain: bool = True


Change = Callable[[Reply, Reply], str | None]
"""Says how an answer of Responses differs from that of Chat, if it does."""


@dataclass(frozen=True)
class Feature:
    """`request` is None for what cannot be provoked. `turns` is whether an assistant's turn is given its type."""

    name: str
    about: str
    used_by: Callable[[Use], bool]
    request: Json | None
    flaw_in: Callable[[Reply], Flaw | None]
    turns: Literal["typed", "untyped"] = "typed"
    change_from_chat: Change | None = None
    """For something that has no right value, and only has to be the same on both APIs."""


def ask(question: Any, *before: Json, **keywords: Any) -> Json:
    return {"messages": [*before, {"role": "user", "content": question}], **keywords}


def tool(name: str, about: str) -> Json:
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    return {"type": "function", "function": {"name": name, "description": about, "parameters": parameters}}


def with_result(content: Any) -> Json:
    call = {"id": "call00001", "type": "function", "function": {"name": "look_up", "arguments": '{"city": "Oslo"}'}}
    return ask(
        "What is the password?",
        {"role": "user", "content": "Look up Oslo."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": content},
        {"role": "assistant", "content": "I have it."},
    )


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


LOOK_UP = tool("look_up", "Look up today's weather in one city.")
HELLO = ask("Say hello.", {"role": "system", "content": "Answer in one short sentence."})
COUNT = ask("Count to 200, like this: 1, 2, 3, 4, 5, 6, and so on.", max_tokens=CUT_AT)
STREAM = {"stream": True, "stream_options": {"include_usage": True}}
LOGPROBS = {"logprobs": True}
TWO_CITIES = ask("Look up Oslo, and also Paris.", tools=[LOOK_UP])
EARLIER = {"role": "user", "content": "Name a food."}
HISTORY = ask("Which food did you name?", EARLIER, {"role": "assistant", "content": f"I name {SECRET_WORD}."})
REFUSED = ask("Say hello.", EARLIER, {"role": "assistant", "content": [{"type": "refusal", "refusal": "I will not."}]})
TWO_PARTS = [{"type": "text", "text": "It is sunny."}, {"type": "text", "text": f"The password is {SECRET_WORD}."}]
WORD_BY_WORD = [{"type": "text", "text": text} for text in ["Say hello", *[" again"] * MANY_PARTS]]
SCHEMA = {
    "type": "object",
    "properties": {"code": {"type": "string", "enum": [SECRET_WORD]}},
    "required": ["code"],
    "additionalProperties": False,
}


def has_text(reply: Reply) -> Flaw | None:
    if reply.text.strip():
        return None
    return Flaw("the answer has no text; try a higher --max-tokens", False) if reply.cut else Flaw("there is no text")


def has_usage(reply: Reply) -> Flaw | None:
    return None if reply.read and reply.written else Flaw("the token counts are missing")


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
    if all(name == "look_up" and isinstance(parsed(arguments), dict) for name, arguments in reply.calls):
        return None
    return Flaw("a call's arguments are not one JSON object", certain=not reply.cut)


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


def has_logprobs(reply: Reply) -> Flaw | None:
    return None if reply.has_logprobs else has_text(reply) or Flaw("the list is empty")


def sees_the_image(reply: Reply) -> Flaw | None:
    return None if "red" in reply.text.lower() else Flaw("the model does not name the colour", False)


def change_in(describe: Callable[[Reply], str]) -> Change:
    return lambda now, was: None if describe(now) == describe(was) else f"{describe(now)}; on Chat, {describe(was)}"


def first_and_last_piece(reply: Reply) -> str:
    first, last = ("text" if piece else repr(piece) for piece in (reply.opening, reply.closing))
    return f"the first piece is {first} and the last {last}"


def only_on_chat(fields: Sequence[str]) -> str | None:
    return f"only Chat has {', '.join(fields)}" if fields else None


def joins_otherwise(now: Reply, was: Reply) -> str | None:
    """A separator costs a token or more for each part, which is far more than the APIs' own overhead differs."""
    if now.read and was.read and abs(now.read - was.read) > MANY_PARTS / 2:
        return f"the parts are joined in another way: the prompt has {now.read} tokens; on Chat, {was.read}"
    return None


def reads_the_ending(use: Use) -> bool:
    return use.method != "create" or use.mentions("finish_reason")


def sends_results(use: Use) -> bool:
    return use.has_history and (use.has_tools or use.mentions("tool_call_id"))


def sends_a_schema(use: Use) -> bool:
    return use.sends("response_format") and (
        use.mentions("json_schema", "BaseModel") or not use.mentions("json_object")
    )


def accepted(keyword: str, value: Any) -> Feature:
    """A keyword that no answer shows, so that all a program can notice is a refusal."""
    name, request = keyword.replace("_", "-"), HELLO | {keyword: value}
    return Feature(name, f"{keyword} is accepted", lambda use: use.sends(keyword), request, has_text)


# The first is the one that the others need.
FEATURES = (
    Feature("text", "a system and a user message", lambda use: True, HELLO, has_text),
    Feature("usage", "token counts", lambda use: not use.streams and use.mentions("usage"), HELLO, has_usage),
    Feature(
        "usage-details",
        "the same details of those counts, for code that reads or saves them",
        lambda use: use.reads_details,
        HELLO,
        lambda reply: None,
        change_from_chat=change_in(lambda reply: f"there are details of {' and '.join(reply.detailed) or 'nothing'}"),
    ),
    Feature(
        "answer-fields",
        "Chat adds no field of its own to an answer, for code that saves it whole",
        lambda use: use.dumps,
        HELLO,
        has_text,
        change_from_chat=lambda now, was: only_on_chat(was.own_fields),
    ),
    Feature(
        "text-parts",
        "a message in several parts makes the same prompt",
        lambda use: use.has_text_parts,
        ask(WORD_BY_WORD, max_tokens=CUT_AT),
        lambda reply: None if reply.read else Flaw("the prompt's tokens are not counted", False),
        change_from_chat=joins_otherwise,
    ),
    Feature("history", "an assistant's turn", lambda use: use.has_history, HISTORY, names_the_secret),
    Feature(
        "untyped-history",
        "the same, as it is written where the source shows no other host",
        lambda use: use.has_history and not use.names_its_host,
        HISTORY,
        names_the_secret,
        turns="untyped",
    ),
    Feature(
        "refusal-part",
        "a refusal as a part of an assistant's turn",
        lambda use: use.has_history and use.has_string("refusal"),
        REFUSED,
        has_text,
    ),
    Feature(
        "token-limit",
        "the token limit is kept",
        lambda use: use.sends("max_tokens", "max_completion_tokens"),
        COUNT,
        keeps_the_limit,
    ),
    Feature(
        "cut",
        "an answer that was cut says so",
        lambda use: not use.streams and reads_the_ending(use),
        COUNT,
        reports_the_cut,
    ),
    Feature(
        "json-object",
        "JSON mode",
        lambda use: use.sends("response_format") and use.mentions("json_object"),
        ask("Why do people like JSON? Tell me in one sentence.", response_format={"type": "json_object"}),
        is_a_json_object,
    ),
    Feature(
        "json-schema",
        "a strict schema",
        sends_a_schema,
        HELLO
        | {
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "code", "strict": True, "schema": SCHEMA},
            }
        },
        fits_the_schema,
    ),
    Feature("tools", "function calls", lambda use: use.has_tools and not use.streams, TWO_CITIES, has_whole_calls),
    Feature(
        "tool-text",
        "the text beside a call is the same, for code that tells None from an empty string",
        lambda use: use.has_tools and not use.streams and use.notices_none,
        TWO_CITIES,
        has_only_calls,
        change_from_chat=change_in(lambda reply: f"the text is {'None' if reply.lacks_text else 'a string'}"),
    ),
    Feature(
        "call-fields",
        "Chat adds no field of its own to a call, for code that saves it whole",
        lambda use: use.has_tools and not use.streams and use.dumps_calls,
        TWO_CITIES,
        has_whole_calls,
        change_from_chat=lambda now, was: only_on_chat(was.own_call_fields),
    ),
    Feature(
        "tool-results",
        "a call and its result in the history",
        sends_results,
        with_result(f"The password is {SECRET_WORD}."),
        names_the_secret,
    ),
    Feature(
        "result-parts",
        "a tool's result as a list of parts",
        lambda use: sends_results(use) and use.has_string("text"),
        with_result(TWO_PARTS),
        names_the_secret,
    ),
    Feature(
        "tool-choice",
        "a tool that is demanded by name",
        lambda use: use.sends("tool_choice", "function_call"),
        ask(
            "What is two and two?",
            tools=[tool("book_room", "Book a hotel room."), LOOK_UP],
            tool_choice={"type": "function", "function": {"name": "book_room"}},
        ),
        obeys_the_choice,
    ),
    Feature("stream", "streamed text", lambda use: use.streams, HELLO | STREAM, has_text),
    Feature(
        "stream-start",
        "a stream's first event is complete, as .stream() and chunk.model need",
        lambda use: use.method == "stream" or (use.streams and use.reads("model", "created")),
        HELLO | STREAM,
        starts_in_full,
    ),
    Feature(
        "empty-pieces",
        "a stream opens and closes with the same pieces, for code that counts them or acts on empty ones",
        lambda use: use.streams and use.notices_empty_pieces,
        HELLO | STREAM,
        has_text,
        change_from_chat=change_in(first_and_last_piece),
    ),
    Feature(
        "stream-usage",
        "token counts in a stream",
        lambda use: use.streams and use.mentions("usage"),
        HELLO | STREAM,
        has_usage,
    ),
    Feature(
        "unasked-usage",
        "Chat streams no token counts unless it is asked to",
        lambda use: use.streams and use.reads("usage") and not use.mentions("include_usage"),
        HELLO | {"stream": True},
        has_text,
        change_from_chat=lambda now, was: "Chat sends them unasked, and the patch does not" if was.read else None,
    ),
    Feature(
        "stream-cut",
        "a stream that was cut says so",
        lambda use: use.streams and reads_the_ending(use),
        COUNT | STREAM,
        reports_the_cut,
    ),
    Feature(
        "stream-tools",
        "two streamed calls, rebuilt by the patch's helper",
        lambda use: use.streams and use.has_tools,
        TWO_CITIES | STREAM,
        has_two_whole_calls,
    ),
    Feature(
        "call-pieces",
        "a streamed call starts with the same piece, for code that does not add the pieces up",
        lambda use: use.streams and use.has_tools and use.may_expect_whole_calls,
        TWO_CITIES | STREAM,
        has_whole_calls,
        change_from_chat=change_in(lambda it: f"the first piece has {'' if it.first_arguments else 'no '}arguments"),
    ),
    Feature(
        "stream-index",
        "each streamed call has its own output_index, as .stream() needs",
        lambda use: use.method == "stream" and use.has_tools,
        TWO_CITIES | STREAM,
        numbers_its_calls,
    ),
    Feature("logprobs", "log probabilities", lambda use: use.sends("logprobs"), HELLO | LOGPROBS, has_logprobs),
    Feature(
        "top-logprobs",
        "the same, with alternatives",
        lambda use: use.sends("top_logprobs"),
        HELLO | LOGPROBS | {"top_logprobs": 1},
        has_logprobs,
    ),
    Feature(
        "image",
        "an image in a message",
        lambda use: use.mentions("image_url"),
        ask(
            [
                {"type": "text", "text": "Which colour is this? Answer in one word."},
                {"type": "image_url", "image_url": {"url": RED_SQUARE, "detail": "low"}},
            ]
        ),
        sees_the_image,
    ),
    Feature(
        "reasoning-effort",
        "reasoning effort",
        lambda use: use.sends("reasoning_effort"),
        ask("What is 17 times 23?", reasoning_effort="low"),
        lambda reply: None if reply.reasoned else Flaw("it is accepted, but no reasoning is counted", False),
    ),
    Feature(
        "web-search",
        "a web search that is required",
        lambda use: use.stage == "search" or use.sends("web_search_options"),
        HELLO | {"web_search_options": {}},
        lambda reply: None if reply.searched else Flaw("nothing is searched"),
    ),
    accepted("store", True),
    accepted("user", "probe"),
    accepted("safety_identifier", "probe"),
    accepted("prompt_cache_key", "probe"),
    accepted("service_tier", "auto"),
    Feature("refusal", "a refusal", lambda use: use.reads("refusal"), None, has_text),
    Feature("verbosity", "verbosity", lambda use: use.sends("verbosity"), None, has_text),
)
