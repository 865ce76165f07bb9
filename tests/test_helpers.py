"""The helpers that a patch writes into a project, called directly with the SDK's own types."""

import asyncio
import inspect
from pathlib import Path
from types import SimpleNamespace

import openai
import pytest
from openai._models import construct_type
from openai.resources.responses import Responses
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel
from support.projects import write_project

from to_responses.chat.own_helpers import helpers
from to_responses.helpers import errors, messages, options, results, streams, tools
from to_responses.standin.scenarios import STREAM_ERROR

USER = {"role": "user", "content": "Hi"}
FUNCTION = {"name": "f", "arguments": "{}"}
CHAT_CALL = {"id": "call_1", "type": "function", "function": FUNCTION}
CHAT_CUSTOM = {"id": "call_2", "type": "custom", "custom": {"name": "g", "input": "x"}}
CALL = {"type": "function_call", "call_id": "call_1", **FUNCTION}
CUSTOM = {"type": "custom_tool_call", "call_id": "call_2", "name": "g", "input": "x"}
REASONING = {"type": "reasoning", "id": "rs_1", "summary": []}
REFUSAL = {"type": "refusal", "refusal": "No."}
FLAT = {"type": "function", "name": "f", "parameters": {"type": "object", "properties": {}}, "strict": False}


def text(value, **more):
    return {"type": "output_text", "text": value, "annotations": [], **more}


def message(*parts, **more):
    return {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [*parts], **more}


def response(*output, **more):
    """Built as the SDK builds one from the wire."""
    return construct_type(type_=Response, value={"status": "completed", "output": [*output], **more})


def event(kind, **fields):
    return construct_type(type_=ResponseStreamEvent, value={"type": kind, "sequence_number": 0, **fields})


def delta(value):
    return event("response.output_text.delta", delta=value)


def added(item, index=0):
    return event("response.output_item.added", item=item, output_index=index)


COMPLETED = event("response.completed", response={"status": "completed", "output": [CALL]})
CUT = event(
    "response.incomplete",
    response={"status": "incomplete", "output": [], "incomplete_details": {"reason": "max_output_tokens"}},
)


def test_answer_text_is_the_final_answer_once():
    commentary, answer = message(text("Let me see."), phase="commentary"), message(text("a"), text("b"))
    assert results.answer_text(response(REASONING, answer, message(text("c")))) == "abc"
    assert results.answer_text(response(commentary, answer, answer)) == "ab"
    assert results.answer_text(response(commentary, CALL)) == "Let me see."


def test_answer_text_is_none_only_where_chat_gave_none():
    filtered = response(status="incomplete", incomplete_details={"reason": "content_filter"})
    refused = response(message(text("Let me see."), phase="commentary"), message(REFUSAL))
    assert [results.answer_text(each) for each in (filtered, refused, response(CALL))] == [None] * 3
    assert results.answer_text(CUT.response) == results.answer_text(response(message(text("")))) == ""
    assert results.final_text(refused) == ""


@pytest.mark.parametrize(
    ("error", "raised"),
    [
        ({"code": "rate_limit_exceeded", "message": "Slow down."}, openai.RateLimitError),
        ({"code": "invalid_prompt", "message": "No."}, openai.BadRequestError),
        (None, openai.InternalServerError),
    ],
)
def test_a_failed_response_raises_what_chat_did(error, raised):
    with pytest.raises(raised) as caught:
        errors.raise_if_failed(response(status="failed", error=error))
    assert caught.value.code == (error and error["code"])


@pytest.mark.parametrize(
    ("output", "status", "reason", "expected"),
    [
        ([], "completed", None, "stop"),
        ([REASONING, CALL], "completed", None, "tool_calls"),
        ([CUSTOM], "completed", None, "tool_calls"),
        ([CALL], "incomplete", "max_output_tokens", "length"),
        ([], "incomplete", "content_filter", "content_filter"),
        ([], "incomplete", "max_messages", None),
        ([], "incomplete", None, None),
        ([CALL], "failed", None, None),
    ],
)
def test_finish_reason(output, status, reason, expected):
    details = reason and {"reason": reason}
    assert results.finish_reason(response(*output, status=status, incomplete_details=details)) == expected


def test_the_finish_reason_of_an_event():
    assert [streams.event_finish_reason(each) for each in (delta("a"), COMPLETED, CUT)] == [
        None,
        "tool_calls",
        "length",
    ]
    assert streams.event_finish_reason(COMPLETED, "function_call") == "function_call"


def test_parts_are_gathered_from_every_message():
    page = {"type": "url_citation", "url": "u", "title": "t", "start_index": 0, "end_index": 1}
    file = {"type": "file_path", "file_id": "f", "index": 0}
    token = {"token": "b", "logprob": -1.0, "bytes": [98], "top_logprobs": []}
    answer = response(
        REASONING, message(text("a", annotations=[file, page]), REFUSAL), message(text("b", logprobs=[token]))
    )
    assert [part.text for part in results.text_parts(answer)] == ["a", "b"]
    assert [each.to_dict() for each in results.token_logprobs(answer)] == [token]
    assert [each.to_dict() for each in results.url_citations(answer)] == [page]
    assert results.refusal_text(answer) == "No."
    assert results.refusal_text(response(CALL, message(text("a")))) is None


def test_an_answer_becomes_a_valid_chat_message_and_converts_back_without_item_ids():
    reply = messages.assistant_message(response(REASONING, message(text("a")), {**CALL, "id": "fc_1"}, CUSTOM))
    assert reply == {"role": "assistant", "content": "a", "tool_calls": [CHAT_CALL, CHAT_CUSTOM]}
    for form in (reply, ChatCompletionMessage.model_validate(reply)):
        assert messages.to_input([form]) == [{"role": "assistant", "content": "a"}, CALL, CUSTOM]


def test_an_answer_without_text_has_no_content():
    empty = {"role": "assistant", "content": None}
    assert messages.assistant_message(CUT.response) == {**empty, "content": ""}
    assert messages.assistant_message(response(message(REFUSAL))) == {**empty, "refusal": "No."}
    assert messages.assistant_message(response(CALL), legacy=True) == {**empty, "function_call": FUNCTION}
    assert messages.chat_tool_call(response(CUSTOM).output[0]) == CHAT_CUSTOM


def test_to_input_takes_any_iterable_drops_private_keys_and_changes_nothing():
    history = [{**USER, "id": 7}, {"role": "user", "content": None}, {"role": "assistant", "refusal": "No."}]
    expected = [USER, {"role": "user", "content": ""}, {"role": "assistant", "content": "No."}]
    assert messages.to_input(iter(history)) == expected
    assert history[0] == {**USER, "id": 7}


def test_to_input_keeps_an_empty_reply_unless_it_has_calls():
    empty = {"role": "assistant", "content": ""}
    assert messages.to_input([empty, {**empty, "tool_calls": [CHAT_CALL]}]) == [empty, CALL]


def test_to_input_answers_each_call_in_its_own_kind():
    calls = ChatCompletionMessage.model_validate(
        {"role": "assistant", "tool_calls": [CHAT_CALL, CHAT_CUSTOM]}
    ).tool_calls
    history = [
        {"role": "assistant", "content": None, "tool_calls": calls},
        {"role": "tool", "tool_call_id": "call_2", "name": "g", "content": [{"type": "text", "text": "y"}]},
        {"role": "tool", "tool_call_id": "call_1", "content": ""},
    ]
    assert messages.to_input(history) == [
        CALL,
        CUSTOM,
        {"type": "custom_tool_call_output", "call_id": "call_2", "output": [{"type": "input_text", "text": "y"}]},
        {"type": "function_call_output", "call_id": "call_1", "output": ""},
    ]


def test_to_input_gives_each_legacy_call_its_own_id():
    turn = [{"role": "assistant", "function_call": FUNCTION}, {"role": "function", "name": "f", "content": "4"}]
    one, its_output, other, other_output = (item["call_id"] for item in messages.to_input(turn * 2))
    assert one == its_output != other == other_output


@pytest.mark.parametrize(
    ("role", "part", "expected"),
    [
        ("assistant", {"type": "text", "text": "a"}, {"type": "output_text", "text": "a"}),
        ("assistant", REFUSAL, REFUSAL),
        (
            "system",
            {"type": "text", "text": "a", "prompt_cache_breakpoint": {}, "private": 1},
            {"type": "input_text", "text": "a", "prompt_cache_breakpoint": {}},
        ),
        ("user", {"type": "image_url", "image_url": "u"}, {"type": "input_image", "image_url": "u", "detail": "auto"}),
        (
            "user",
            {"type": "image_url", "image_url": {"url": "u", "detail": "low"}},
            {"type": "input_image", "image_url": "u", "detail": "low"},
        ),
        ("user", {"type": "file", "file": {"file_id": "f"}}, {"type": "input_file", "file_id": "f"}),
    ],
)
def test_to_input_converts_a_part(role, part, expected):
    assert messages.to_input([{"role": role, "content": [part]}]) == [{"role": role, "content": [expected]}]


@pytest.mark.parametrize(
    ("turn", "complaint"),
    [
        ({**USER, "name": "Ada"}, "no name or audio"),
        ({"role": "assistant", "audio": {"id": "a"}}, "no name or audio"),
    ],
)
def test_to_input_raises_on_what_responses_cannot_express(turn, complaint):
    with pytest.raises(ValueError, match=complaint):
        messages.to_input([turn])


def test_tools_are_flat_and_strict_only_if_they_were():
    class Place(BaseModel):
        name: str

    nested = {"type": "function", "function": {"name": "f", "private": 1}}
    assert tools.to_tools([nested, {"name": "f", "strict": None}, FLAT]) == [FLAT] * 3
    assert tools.to_tools(None) == []
    generated = openai.pydantic_function_tool(Place)
    assert tools.to_tools([generated]) == [{"type": "function", **generated["function"], "strict": True}]


def test_a_custom_tool_and_its_grammar_are_flat():
    grammar = {"syntax": "regex", "definition": "a+"}
    tool = {"type": "custom", "custom": {"name": "g", "format": {"type": "grammar", "grammar": grammar}}}
    assert tools.to_tools([tool]) == [{"type": "custom", "name": "g", "format": {"type": "grammar", **grammar}}]


def test_tool_choice():
    nested, flat = {"type": "function", "function": {"name": "f"}}, {"type": "function", "name": "f"}
    given = [None, openai.NOT_GIVEN, "required", nested, {"name": "f"}]
    assert list(map(tools.to_tool_choice, given)) == ["auto", "auto", "required", flat, flat]
    allowed = {"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [nested]}}
    assert tools.to_tool_choice(allowed) == {"type": "allowed_tools", "mode": "auto", "tools": [flat]}


def test_format():
    assert tools.to_format(None) == tools.to_format(openai.omit) == {"type": "text"}
    assert tools.to_format({"type": "json_object"}) == {"type": "json_object"}
    nested = {"type": "json_schema", "json_schema": {"name": "n", "strict": True}}
    assert tools.to_format(nested) == {"type": "json_schema", "name": "n", "strict": True, "schema": {}}


def test_options_become_keywords_that_responses_takes():
    converted = options.to_options(
        {
            "messages": [{**USER, "id": 7}],
            "max_tokens": 50,
            "functions": [{"name": "f"}],
            "function_call": {"name": "f"},
            "response_format": {"type": "json_object"},
            "verbosity": "low",
            "reasoning_effort": "high",
            "logprobs": True,
            "temperature": 0,
            "store": True,
        }
    )
    assert converted == {
        "input": [USER],
        "max_output_tokens": 50,
        "tools": [FLAT],
        "tool_choice": {"type": "function", "name": "f"},
        "parallel_tool_calls": False,
        "text": {"format": {"type": "json_object"}, "verbosity": "low"},
        "reasoning": {"effort": "high"},
        "include": ["message.output_text.logprobs"],
        "temperature": 0,
        "store": True,
    }
    assert converted.keys() <= inspect.signature(Responses.create).parameters.keys()


def test_options_that_do_nothing_are_dropped_but_no_timeout_is_kept():
    idle = {"n": 1, "stop": [], "presence_penalty": 0.0, "logprobs": False, "store": None, "tools": openai.NOT_GIVEN}
    given = {**idle, "top_p": openai.omit, "stream_options": {"include_usage": True}, "seed": 7, "timeout": None}
    assert options.to_options(given, drop=["seed"]) == {"store": False, "timeout": None}


@pytest.mark.parametrize(("key", "value"), [("seed", 0), ("n", 2), ("stop", "END"), ("web_search_options", {})])
def test_options_raise_on_a_value_with_no_equivalent(key, value):
    with pytest.raises(ValueError, match=f"no equivalent of {key}="):
        options.to_options({key: value})


REQUEST = SimpleNamespace(headers={})


class Stream(list):
    response = SimpleNamespace(request=REQUEST)


class AsyncStream(Stream):
    async def __aiter__(self):
        for each in self:
            yield each


@pytest.fixture(params=["", "_async"], ids=["sync", "async"])
def read(request):
    """Reads events through a helper or its async twin."""

    async def gathered(pieces):
        return [each async for each in pieces]

    def through(name, events, *args, **keywords):
        stream = (AsyncStream if request.param else Stream)(events)
        pieces = getattr(streams, name + request.param)(stream, *args, **keywords)
        return asyncio.run(gathered(pieces)) if request.param else list(pieces)

    return through


def test_a_stream_gives_the_events_asked_for_and_may_end_cut(read):
    events = [added(REASONING), delta("a"), CUT]
    assert read("checked_events", events) == events
    assert read("checked_events", events, "response.output_text.delta") == [events[1]]


def test_text_deltas_are_text_only_with_or_without_commentary(read):
    opening = [added(message(phase="commentary", id="msg_0")), delta("So."), added(message(phase="final_answer"))]
    events = [*opening, event("response.refusal.delta", delta="No."), delta("a"), COMPLETED]
    assert read("text_deltas", events) == ["So.", "a"]
    assert read("text_deltas", events, commentary=False) == ["a"]


@pytest.mark.parametrize("helper", ["checked_events", "text_deltas"])
@pytest.mark.parametrize(
    ("ending", "code", "complaint"),
    [
        ([event("error", code="server_error", message="Broke.")], "server_error", "Broke."),
        (
            [event("response.failed", response={"error": {"code": "invalid_prompt", "message": "Bad."}})],
            "invalid_prompt",
            "Bad.",
        ),
        ([event("response.failed", response={"error": None})], None, "ended before"),
        ([event("response.failed", response={"error": None}), event("error", code="x", message="Late.")], "x", "Late."),
        ([], None, "ended before"),
    ],
)
def test_a_stream_that_fails_or_breaks_off_raises(read, helper, ending, code, complaint):
    with pytest.raises(openai.APIError, match=complaint) as raised:
        read(helper, [delta("a"), *ending])
    assert (raised.value.code, raised.value.request) == (code, REQUEST)


def test_commentary_is_given_if_nothing_else_is_said_and_a_repeated_message_is_not(read):
    remark = [added(message(phase="commentary")), delta("So.")]
    assert read("text_deltas", [*remark, COMPLETED], commentary=False) == ["So."]
    assert read("checked_events", [*remark, added(CALL), COMPLETED], commentary=False)[1:3] == [remark[1], added(CALL)]
    assert read("text_deltas", [*[added(message()), delta("a")] * 2, COMPLETED], commentary=False) == ["a"]


def test_a_loop_that_is_left_goes_on_where_it_stopped_and_may_find_nothing():
    stream = iter([delta("a"), delta("b"), COMPLETED])
    assert [next(streams.text_deltas(stream), None) for _ in range(4)] == ["a", "b", None, None]


@pytest.mark.parametrize("index", [0, None])
@pytest.mark.parametrize("owners", [("call_1", "call_2"), (None, None)])
def test_calls_are_told_apart_with_no_usable_output_index(index, owners):
    events = []
    for call, owner in zip(("call_1", "call_2"), owners, strict=True):
        piece = event("response.function_call_arguments.delta", output_index=index, item_id=owner, delta="{}")
        events += [added({**CALL, "call_id": call}, index), piece]
    assert [each[0].index for each in map(streams.CallFragments().of, events)] == [0, 0, 1, 1]


@pytest.mark.parametrize(
    ("code", "raised"),
    [
        ("insufficient_quota", openai.RateLimitError),
        ("context_length_exceeded", openai.BadRequestError),
        ("server_error", openai.InternalServerError),
    ],
)
def test_an_error_before_any_output_is_raised_in_chats_class(code, raised):
    def opened(*events):
        return SimpleNamespace(_iterator=(each for each in events))

    failure = event("error", code=code, message="No.")
    with pytest.raises(raised, match=r"No\.") as caught:
        errors.raise_early_error(opened(added(REASONING), event("response.failed", response={}), failure))
    assert caught.value.code == code
    assert list(errors.raise_early_error(opened(delta("a"), failure))._iterator) == [delta("a"), failure]


def test_call_fragments_are_numbered_from_zero_and_may_interleave():
    def piece(index, value):
        return event("response.function_call_arguments.delta", output_index=index, delta=value)

    opened = {**CALL, "arguments": ""}
    events = [
        added(REASONING),
        added(opened, 1),
        added({**opened, "call_id": "call_2"}, 3),
        piece(1, "{"),
        piece(3, "["),
    ]
    assert list(map(streams.CallFragments().of, events)) == [
        None,
        [streams.CallFragment(index=0, arguments="", call_id="call_1", name="f")],
        [streams.CallFragment(index=1, arguments="", call_id="call_2", name="f")],
        [streams.CallFragment(index=0, arguments="{")],
        [streams.CallFragment(index=1, arguments="[")],
    ]


EVERY_HELPER = """
import asyncio, sys
from openai import AsyncOpenAI, AuthenticationError, OpenAI

ran = set()
sys.setprofile(lambda frame, *_: ran.add(frame.f_code.co_name))
from copied.azure import *
from copied.chains import chained
from copied.doubles import *
from copied.chat_shapes import *
from copied.errors import *
from copied.messages import *
from copied.options import *
from copied.results import *
from copied.streams import *

create = OpenAI().responses.create
history = [{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]
tools = [{"type": "function", "function": {"name": "f", "parameters": {"type": "object", "properties": {}}}}]
calling = to_options({"model": "m", "messages": history, "tools": tools, "tool_choice": "required"})
plain = to_options({"model": "m", "messages": history, "response_format": {"type": "text"}, "logprobs": True})
assert convert_option({"max_output_tokens": 1}, "max_output_tokens", to_limit) == {"max_output_tokens": 16}
assert to_tool_choice({"name": "f"}) == {"type": "function", "name": "f"}
assert tool_output([{"type": "text", "text": "4"}]) == [{"type": "input_text", "text": "4"}]
assert with_types(without_names([{"role": "assistant", "name": "a"}])) == [{"type": "message", "role": "assistant"}]
asked, told = {"role": "assistant", "function_call": {"name": "f"}}, {"role": "function", "name": "f", "content": "4"}
assert in_pairs([history[0], asked, told]) == [history[0], asked, told]
assert [each["role"] for each in in_pairs([told, asked])] == ["assistant", "function"] * 2

async def one_event():
    yield SimpleNamespace(type="response.output_text.delta", delta="a")

async def read_fake():
    return [each async for each in FakeAsyncEvents(one_event())]

assert [each.type for each in FakeEvents([])] == [asyncio.run(read_fake())[-1].type] == ["response.completed"]

called = create(**calling)
history.append(assistant_message(called))
history += [{"role": "tool", "tool_call_id": call["id"], "content": "4"} for call in history[-1]["tool_calls"]]
assert finish_reason(called) == "tool_calls"
assert final_text(create(model="m", input=to_input(history), tools=to_tools(tools), store=False))

answer = create(**plain)
assert raise_if_failed(unless_cut(answer)) is answer
assert chat_usage(answer.usage).prompt_tokens == answer.usage.input_tokens
assert chat_completion(called).choices[0].message.tool_calls == chat_tool_calls(called)
assert tool_calls_of(called) == [function_call_of(called)] and chat_logprobs(answer)[0].token
assert has_logprobs(answer) and not refusal_text(answer) and url_citations(answer) == []
assert "".join(text_deltas(create(**plain, stream=True))) == final_text(answer)
events = list(checked_events(create(**calling, stream=True)))
assert next(filter(None, map(CallFragments().of, events)))[0].name == "f"
assert event_finish_reason(events[-1]) == "tool_calls"
step = next(checked_steps(create(**calling, stream=True)))
assert step.tool_calls[0].name == chat_chunk(step).choices[0].delta.tool_calls[0].function.name == "f"

assert list(chunk_texts(raise_early_error(create(**plain, stream=True)), commentary=False))[0] == ""
assert parse_unless_cut(OpenAI().responses.with_raw_response.parse(model="m", input="Hi")).output_text
try:
    raise_if_failed(SimpleNamespace(status="failed"))
except APIStatusError as error:
    assert error.status_code == 502 and isinstance(error, old_api_error())
    assert not isinstance(error, or_missing_key(AuthenticationError))

async def streamed():
    async with AsyncOpenAI() as client:
        opened = await raise_early_error_async(await client.responses.create(**plain, stream=True))
        assert [piece async for piece in chunk_texts_async(opened)][-1] is None
        steps = checked_steps_async(await client.responses.create(**plain, stream=True), usage=True)
        assert [step async for step in steps][-1].usage.total_tokens
        return [piece async for piece in text_deltas_async(await client.responses.create(**plain, stream=True))]

assert "".join(asyncio.run(streamed())) == final_text(answer)
assert for_azure(print) is print

def forgetful(**request):
    if "previous_response_id" in request:
        raise type("Gone", (Exception,), {"code": "previous_response_not_found"})
    return create(**request)

turns = [{"role": "user", "content": "Hi"}]
turns += [*chained(create)(model="m", input=turns, store=True).output, {"role": "user", "content": "More"}]
assert chained(forgetful)(model="m", input=turns, store=True).output_text
sys.setprofile(None)
print(*ran)
"""


def with_helpers(folder, main):
    files = {
        f"copied/{path.name}": path.read_text("utf-8").replace("to_responses.helpers", "copied")
        for path in Path(results.__file__).parent.glob("*.py")
    }
    return write_project(folder, {**files, "main.py": main})


def test_every_helper_runs_on_the_newest_and_the_oldest_sdk(each_runner, tmp_path):
    run = each_runner.run(with_helpers(tmp_path, EVERY_HELPER))
    assert (run.ending, run.refused) == ("finished", []), run.stderr
    functions = {name for name, each in helpers().items() if hasattr(each.node, "body")}
    assert functions - set(run.stdout.split()) == set()


FAILING_STREAM = """
from openai import APIError, OpenAI
from copied.streams import checked_events

try:
    with OpenAI().responses.%s as stream:
        list(checked_events(stream))
except APIError as error:
    print(error.message)
"""


@pytest.mark.parametrize("call", ['create(model="m", input="Hi", stream=True)', 'stream(model="m", input="Hi")'])
def test_a_real_stream_that_fails_raises_an_api_error(each_runner, tmp_path, call):
    run = each_runner.run(with_helpers(tmp_path, FAILING_STREAM % call), "stream-failed")
    assert run.stdout == STREAM_ERROR["message"] + "\n", run.stderr
