"""What can be probed: for each feature the calls that use it, a Chat request, and what the answer must show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from to_responses.probe import flaws, prompts
from to_responses.probe.flaws import Change, Flaw, change_in, has_text, has_whole_calls, names_the_secret
from to_responses.probe.prompts import COUNT, HELLO, LOGPROBS, STREAM, TWO_CITIES
from to_responses.probe.replies import Reply
from to_responses.probe.uses import Use
from to_responses.standin.meaning import Json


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


def reads_the_ending(use: Use) -> bool:
    return use.method != "create" or use.mentions("finish_reason")


def sends_results(use: Use) -> bool:
    return use.has_history and (use.has_tools or use.mentions("tool_call_id"))


def sends_a_schema(use: Use) -> bool:
    return use.sends("response_format") and (
        use.mentions("json_schema", "BaseModel") or not use.mentions("json_object")
    )


def chooses(mode: str) -> Callable[[Use], bool]:
    return lambda use: use.sends("tool_choice", "function_call") and use.has_string(mode)


def instructing(role: str) -> Feature:
    return Feature(
        role, f"a {role} message", lambda use: use.has_string(role), prompts.named_by(role), names_the_secret
    )


def accepted(keyword: str, value: Any, used_by: Callable[[Use, str], bool] = Use.sends) -> Feature:
    """A keyword that no answer shows, so that all a program can notice is a refusal."""
    name, request = keyword.replace("_", "-"), HELLO | {keyword: value}
    return Feature(name, f"{keyword} is accepted", lambda use: used_by(use, keyword), request, has_text)


# The first is the one that the others need.
FEATURES = (
    Feature("text", "a plain answer", lambda use: True, HELLO, flaws.has_only_the_answer),
    instructing("system"),
    instructing("developer"),
    Feature(
        "labels",
        "an answer's id, model and time",
        lambda use: not use.streams and use.reads_labels,
        HELLO,
        flaws.has_labels,
    ),
    Feature("usage", "token counts", lambda use: not use.streams and use.mentions("usage"), HELLO, flaws.has_usage),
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
        change_from_chat=lambda now, was: flaws.only_on_chat(was.own_fields),
    ),
    Feature(
        "text-parts",
        "a message in several parts makes the same prompt",
        lambda use: use.has_text_parts,
        prompts.ask(prompts.WORD_BY_WORD, max_tokens=prompts.CUT_AT),
        lambda reply: None if reply.read else Flaw("the prompt's tokens are not counted", False),
        change_from_chat=flaws.joins_otherwise,
    ),
    Feature("history", "an assistant's turn", lambda use: use.has_history, prompts.HISTORY, names_the_secret),
    Feature(
        "untyped-history",
        "the same, as it is written where the source shows no other host",
        lambda use: use.has_history and not use.names_its_host,
        prompts.HISTORY,
        names_the_secret,
        turns="untyped",
    ),
    Feature(
        "refusal-part",
        "a refusal as a part of an assistant's turn",
        lambda use: use.has_history and use.has_string("refusal"),
        prompts.REFUSED,
        has_text,
    ),
    Feature(
        "token-limit",
        "the token limit is kept",
        lambda use: use.sends("max_tokens", "max_completion_tokens"),
        COUNT,
        flaws.keeps_the_limit,
    ),
    Feature(
        "cut",
        "an answer that was cut says so",
        lambda use: not use.streams and reads_the_ending(use),
        COUNT,
        flaws.reports_the_cut,
    ),
    Feature(
        "json-object",
        "JSON mode",
        lambda use: use.sends("response_format") and use.mentions("json_object"),
        prompts.ABOUT_JSON,
        flaws.is_a_json_object,
    ),
    Feature(
        "json-schema",
        "a strict schema",
        sends_a_schema,
        HELLO | prompts.STRICT,
        flaws.fits_the_schema,
    ),
    Feature("tools", "function calls", lambda use: use.has_tools and not use.streams, TWO_CITIES, has_whole_calls),
    Feature(
        "tool-text",
        "the text beside a call is the same, for code that tells None from an empty string",
        lambda use: use.has_tools and not use.streams and use.notices_none,
        TWO_CITIES,
        flaws.has_only_calls,
        change_from_chat=change_in(lambda reply: f"the text is {'None' if reply.lacks_text else 'a string'}"),
    ),
    Feature(
        "call-fields",
        "Chat adds no field of its own to a call, for code that saves it whole",
        lambda use: use.has_tools and not use.streams and use.dumps_calls,
        TWO_CITIES,
        has_whole_calls,
        change_from_chat=lambda now, was: flaws.only_on_chat(was.own_call_fields),
    ),
    Feature(
        "bare-tool",
        "a function that leaves out its parameters is called alike",
        lambda use: use.has_a_bare_tool,
        prompts.BARE_TOOL,
        lambda reply: None if reply.calls else Flaw("the model called no tool", False),
        change_from_chat=change_in(flaws.whether_it_has_arguments),
    ),
    Feature(
        "tool-results",
        "a call and its result in the history",
        sends_results,
        prompts.with_result(f"The password is {prompts.SECRET_WORD}."),
        names_the_secret,
    ),
    Feature(
        "result-parts",
        "a tool's result as a list of parts",
        lambda use: sends_results(use) and use.has_string("text"),
        prompts.with_result(prompts.TWO_PARTS),
        names_the_secret,
    ),
    Feature(
        "tool-choice",
        "a tool that is demanded by name",
        lambda use: use.sends("tool_choice", "function_call"),
        prompts.NEEDS_NO_TOOL | {"tool_choice": {"type": "function", "function": {"name": "book_room"}}},
        flaws.obeys_the_choice,
    ),
    Feature(
        "tool-required",
        "a call of any tool is demanded",
        chooses("required"),
        prompts.NEEDS_NO_TOOL | {"tool_choice": "required"},
        flaws.has_a_call,
    ),
    Feature(
        "tool-none", "calls are forbidden", chooses("none"), TWO_CITIES | {"tool_choice": "none"}, flaws.has_no_call
    ),
    Feature(
        "single-call",
        "one call at a time, as with the legacy functions",
        lambda use: use.wants_one_call,
        TWO_CITIES | {"parallel_tool_calls": False},
        flaws.has_one_call,
    ),
    Feature("stream", "streamed text", lambda use: use.streams, HELLO | STREAM, flaws.streams_the_answer),
    Feature(
        "stream-parts",
        "a stream announces each item and part before its text, as .stream() needs",
        lambda use: use.method == "stream",
        HELLO | STREAM,
        flaws.announces_its_parts,
    ),
    Feature(
        "stream-start",
        "a stream's first event is complete, as .stream() and chunk.model need",
        lambda use: use.method == "stream" or (use.streams and use.reads("model", "created")),
        HELLO | STREAM,
        flaws.starts_in_full,
    ),
    Feature(
        "empty-pieces",
        "a stream opens and closes with the same pieces, for code that counts them or acts on empty ones",
        lambda use: use.streams and use.notices_empty_pieces,
        HELLO | STREAM,
        has_text,
        change_from_chat=change_in(flaws.first_and_last_piece),
    ),
    Feature(
        "stream-usage",
        "token counts in a stream",
        lambda use: use.streams and use.mentions("usage"),
        HELLO | STREAM,
        flaws.has_usage,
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
        flaws.reports_the_cut,
    ),
    Feature(
        "stream-tools",
        "two streamed calls, rebuilt by the patch's helper",
        lambda use: use.streams and use.has_tools,
        TWO_CITIES | STREAM,
        flaws.has_two_whole_calls,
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
        flaws.numbers_its_calls,
    ),
    Feature("logprobs", "log probabilities", lambda use: use.sends("logprobs"), HELLO | LOGPROBS, flaws.has_logprobs),
    Feature(
        "top-logprobs",
        "the same, with alternatives",
        lambda use: use.sends("top_logprobs"),
        HELLO | LOGPROBS | {"top_logprobs": 1},
        flaws.has_logprobs,
        change_from_chat=flaws.lacks_alternatives,
    ),
    Feature(
        "image",
        "an image in a message",
        lambda use: use.mentions("image_url"),
        prompts.COLOUR,
        flaws.sees_the_image,
    ),
    Feature(
        "reasoning-effort",
        "reasoning effort",
        lambda use: use.sends("reasoning_effort"),
        prompts.ask("What is 17 times 23?", reasoning_effort="low"),
        lambda reply: None if reply.reasoned else Flaw("it is accepted, but no reasoning is counted", False),
    ),
    Feature(
        "web-search",
        "a web search that is required",
        lambda use: use.stage == "search" or use.sends("web_search_options"),
        HELLO | {"web_search_options": {}},
        lambda reply: None if reply.searched else Flaw("nothing is searched"),
    ),
    accepted("temperature", 0, Use.sets),
    accepted("top_p", 0.5, Use.sets),
    accepted("metadata", {"from": "probe"}),
    accepted("store", True),
    accepted("user", "probe"),
    accepted("safety_identifier", "probe"),
    accepted("prompt_cache_key", "probe"),
    accepted("service_tier", "auto"),
    Feature("refusal", "a refusal", lambda use: use.reads("refusal"), None, has_text),
    Feature("verbosity", "verbosity", lambda use: use.sends("verbosity"), None, has_text),
)
