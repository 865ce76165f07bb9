"""The stand-in and the runner judge every other test, so they are tested against the SDK and the API's contract."""

import contextlib
import json
import socket

import openai
import pydantic
import pytest
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent
from support.projects import write_project
from support.request_shapes import shapes_of_the_sdk
from support.runner import assert_same_behaviour

from to_responses.standin import shapes
from to_responses.standin.scenarios import SCENARIOS

HELLO = [{"role": "user", "content": "Hello, in JSON"}]
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}, "days": {"type": "integer"}}}
FORECAST = {"name": "forecast", "parameters": SCHEMA}
CHAT_TOOLS = [{"type": "function", "function": FORECAST}]
TOOLS = [{"type": "function", "strict": False, **FORECAST}]
GRAMMAR = {"syntax": "regex", "definition": "[a-z]+"}
CALL = {"type": "function_call", "call_id": "c1", "name": "forecast", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "rain"}
CHAT_CALL = {"name": "forecast", "arguments": "{}"}
ANSWERING = [name for name, it in SCENARIOS.items() if it.serves_responses and not (it.failure or it.stream_failure)]


def user(*parts):
    return [{"role": "user", "content": list(parts)}]


# The keywords of a Chat request, and of the Responses request that means the same.
ALIKE = {
    "text": ({"max_tokens": 20, "n": 1, "stop": None}, {"max_output_tokens": 20}),
    "private key": ({"messages": [HELLO[0] | {"sent": 1}]}, {"input": HELLO[0]["content"]}),
    "image": (
        {"messages": user({"type": "image_url", "image_url": {"url": "data:,"}})},
        {"input": user({"type": "input_image", "image_url": "data:,", "detail": "auto"})},
    ),
    "assistant parts": (
        {"messages": [{"role": "assistant", "content": [{"type": "text", "text": "Hi"}]}]},
        {"input": [{"role": "assistant", "content": [{"type": "output_text", "text": "Hi"}]}]},
    ),
    "json": ({"response_format": {"type": "json_object"}}, {"text": {"format": {"type": "json_object"}}}),
    "schema": (
        {"response_format": {"type": "json_schema", "json_schema": {"name": "trip", "schema": SCHEMA}}},
        {"text": {"format": {"type": "json_schema", "name": "trip", "schema": SCHEMA}}},
    ),
    "logprobs": ({"logprobs": True}, {"include": ["message.output_text.logprobs"]}),
    "tools": ({"tools": CHAT_TOOLS}, {"tools": TOOLS}),
    "custom tool": (
        {"tools": [{"type": "custom", "custom": {"name": "sh", "format": {"type": "grammar", "grammar": GRAMMAR}}}]},
        {"tools": [{"type": "custom", "name": "sh", "format": {"type": "grammar", **GRAMMAR}}]},
    ),
    "legacy functions": (
        {"functions": [FORECAST], "function_call": {"name": "forecast"}},
        {"tools": TOOLS, "tool_choice": {"type": "function", "name": "forecast"}, "parallel_tool_calls": False},
    ),
    "legacy result": (
        {
            "messages": [
                {"role": "assistant", "content": None, "function_call": CHAT_CALL},
                {"role": "function", "name": "forecast", "content": "rain"},
            ]
        },
        {"input": [CALL, OUTPUT]},
    ),
}

REFUSED = [
    ({"extra_body": {"seed": 1}}, "unknown_parameter: seed"),
    ({"stream": True, "stream_options": {"include_usage": True}}, "unknown_parameter: stream_options.include_usage"),
    ({"max_output_tokens": 15}, "integer_below_min_value: max_output_tokens"),
    ({"model": "gpt-5-search-api"}, "model_not_supported: model"),
    ({"input": [HELLO[0] | {"name": "ann"}]}, "unknown_parameter: input[0].name"),
    ({"input": [HELLO[0] | {"id": "7"}]}, "unknown_parameter: input[0].id"),
    ({"input": [{"role": "assistant", "content": None}]}, "invalid_type: input[0].content"),
    ({"input": [{"role": "assistant", "content": "", "tool_calls": []}]}, "unknown_parameter: input[0].tool_calls"),
    ({"input": [{"role": "tool", "content": "rain"}]}, "invalid_value: input[0].role"),
    ({"input": user({"type": "text", "text": "Hi"})}, "invalid_value: input[0].content[0].type"),
    ({"input": [{"role": "assistant", "content": [{"type": "input_text", "text": "Hi"}]}]}, "input[0]"),
    ({"input": user({"type": "input_image", "image_url": {"url": "data:,"}, "detail": "low"})}, "[0].image_url"),
    ({"input": [CALL]}, "call_without_output: input"),
    ({"input": [OUTPUT]}, "output_without_call: input[0]"),
    ({"input": [CALL, OUTPUT | {"type": "custom_tool_call_output"}]}, "output_without_call: input[1]"),
    ({"input": [CALL | {"id": "call_1"}, OUTPUT]}, "invalid_value: input[0].id"),
    ({"input": [CALL | {"call_id": "c" * 65}]}, "string_above_max_length: input[0].call_id"),
    ({"tools": CHAT_TOOLS}, "missing_required_parameter: tools[0].name"),
    ({"tools": TOOLS, "tool_choice": CHAT_TOOLS[0]}, "missing_required_parameter: tool_choice.name"),
    ({"text": {"format": {"type": "json_schema", "json_schema": {}}}}, "missing_required_parameter: text.format.name"),
    ({"input": "Hi", "instructions": "JSON", "text": {"format": {"type": "json_object"}}}, "json_not_mentioned"),
]


@pytest.fixture(scope="module")
def client(standin):
    with openai.OpenAI(base_url=standin.url, api_key="k", http_client=openai.DefaultHttpxClient(trust_env=False)) as it:
        yield it


def chat(client, **keywords):
    return client.chat.completions.create(**{"model": "m", "messages": HELLO} | keywords)


def respond(client, **keywords):
    return client.responses.create(**{"model": "m", "input": HELLO, "store": False} | keywords)


@pytest.mark.parametrize("name", ALIKE)
def test_like_requests_have_one_meaning_and_one_answer(standin, client, name):
    traffic = standin.play("reasoning")
    completion, response = chat(client, **ALIKE[name][0]), respond(client, **ALIKE[name][1])
    assert traffic.accepted[0][1] == traffic.accepted[1][1]
    assert ChatCompletion.model_validate(completion.to_dict()).choices[0].message.content == response.output_text
    assert Response.model_validate(response.to_dict()).usage.input_tokens == completion.usage.prompt_tokens


@pytest.mark.parametrize("change", [{"store": None}, {"tools": [{"type": "function", **FORECAST}]}], ids=str)
def test_a_default_that_differs_changes_the_meaning(standin, client, change):
    traffic = standin.play("plain")
    chat(client, tools=CHAT_TOOLS)
    respond(client, **{"tools": TOOLS} | change)
    assert traffic.accepted[0][1] != traffic.accepted[1][1]


@pytest.mark.parametrize(("keywords", "reason"), REFUSED, ids=[reason for _, reason in REFUSED])
def test_responses_refuses(standin, client, keywords, reason):
    traffic = standin.play("plain")
    with pytest.raises(openai.BadRequestError):
        respond(client, **keywords)
    assert reason in traffic.refused[0]


@pytest.mark.parametrize(
    ("replay", "refused"),
    [
        (lambda items: items, []),
        (lambda items: [{key: items[-1][key] for key in CALL}], []),
        (lambda items: items[1:], ["item_without_reasoning: input[0]"]),
        (lambda items: [items[0], {key: items[-1][key] for key in CALL}], ["reasoning_without_item: input[0]"]),
        (lambda items: [items[0] | {"encrypted_content": None}, *items[1:]], ["item_not_found: input[0]"]),
        (lambda items: [items[0] | {"status": None}, *items[1:]], ["invalid_value: input[0].status"]),
    ],
)
def test_reasoning_is_replayed_whole_or_not_at_all(standin, client, replay, refused):
    traffic = standin.play("reasoning")
    items = respond(client, tools=TOOLS).to_dict()["output"]
    with pytest.raises(openai.APIStatusError) if refused else contextlib.nullcontext():
        respond(client, input=[*replay(items), OUTPUT | {"call_id": items[-1]["call_id"]}])
    assert traffic.refused == refused


@pytest.mark.parametrize(
    ("scenario", "finish_reason", "cut", "items"),
    [
        ("plain", "tool_calls", None, ["function_call"]),
        ("reasoning", "tool_calls", None, ["reasoning", "message", "function_call"]),
        ("commentary", "tool_calls", None, ["function_call"]),
        ("commentary-always", "tool_calls", None, ["message", "function_call"]),
        ("no-tool-call", "stop", None, ["message"]),
        ("refusal", "stop", None, ["message"]),
        ("length", "length", "max_output_tokens", ["message"]),
        ("length-no-text", "length", "max_output_tokens", ["reasoning"]),
        ("content-filter", "content_filter", "content_filter", ["message"]),
    ],
)
def test_scenarios_end_alike(standin, client, scenario, finish_reason, cut, items):
    standin.play(scenario)
    response = respond(client, tools=TOOLS)
    assert chat(client, tools=CHAT_TOOLS).choices[0].finish_reason == finish_reason
    assert getattr(response.incomplete_details, "reason", None) == cut
    assert [item.type for item in response.output] == items


@pytest.mark.parametrize("call", [chat, respond])
@pytest.mark.parametrize("status", [400, 429, 500])
def test_http_errors_are_not_retried(standin, client, call, status):
    traffic = standin.play(f"http-{status}")
    with pytest.raises(openai.APIStatusError) as caught:
        call(client)
    assert (caught.value.status_code, len(traffic.accepted)) == (status, 1)


def test_a_search_happens_only_where_it_is_required(standin, client):
    standin.play("plain")
    tools = [{"type": "web_search"}]
    cited = chat(client, model="gpt-5-search-api").choices[0].message.annotations[0].url_citation
    assert respond(client, tools=tools, tool_choice="required").output[1].content[0].annotations[0].url == cited.url
    assert respond(client, tools=tools).output[0].content[0].annotations == []


@pytest.mark.parametrize("scenario", ANSWERING)
def test_streams_fit_the_sdk_types_and_add_up_to_the_whole_answer(standin, client, scenario):
    standin.play(scenario)
    typed = pydantic.TypeAdapter(ResponseStreamEvent)
    events = [typed.validate_python(event.to_dict()) for event in respond(client, tools=TOOLS, stream=True)]
    chunks = [ChatCompletionChunk.model_validate(it.to_dict()) for it in chat(client, tools=CHAT_TOOLS, stream=True)]
    response, message = respond(client, tools=TOOLS), chat(client, tools=CHAT_TOOLS).choices[0].message
    assert events[-1].response.to_dict() == response.to_dict()
    assert (
        "".join(event.delta for event in events if event.type == "response.output_text.delta") == response.output_text
    )
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == (message.content or "")


@pytest.mark.parametrize(
    ("scenario", "last"),
    [
        ("stream-failed", "response.failed"),
        ("stream-error", "error"),
        ("stream-unfinished", "response.output_text.delta"),
    ],
)
def test_a_broken_stream_raises_only_on_chat(standin, client, scenario, last):
    standin.play(scenario)
    assert list(respond(client, stream=True))[-1].type == last
    with pytest.raises(openai.APIError):
        list(chat(client, stream=True))


def run(runner, folder, source):
    return runner.run(write_project(folder, {"main.py": source}))


@pytest.mark.parametrize(
    ("statement", "ending"),
    [("pass", "finished"), ("raise SystemExit(3)", "exit 3"), ("1 / 0", "raised"), ("import to_responses", "raised")],
)
def test_the_runner_reports_output_and_ending(each_runner, tmp_path, statement, ending):
    result = run(each_runner, tmp_path, f"print('café')\n{statement}")
    assert (result.stdout, result.ending) == ("café\n", ending)


def test_runs_share_no_state(runner, tmp_path):
    source = "import openai, os\nprint(openai.organization, os.listdir())\nopenai.organization = 'x'\nos.mkdir('made')"
    assert [run(runner, tmp_path, source).stdout for _ in range(2)] == ["None ['main.py']\n"] * 2


def test_a_program_can_connect_to_nothing_but_the_standin(each_runner, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        result = run(each_runner, tmp_path, f"import socket\nsocket.create_connection({listener.getsockname()})")
    assert "may connect only to the stand-in" in result.stderr


def test_the_host_that_a_client_names_is_recorded_and_not_contacted(each_runner, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        host = f"127.0.0.1:{listener.getsockname()[1]}"
        source = f"import openai\nopenai.OpenAI(base_url='https://{host}/v1').responses.create(model='m', input='Hi')"
        result = run(each_runner, tmp_path, source)
    assert (result.ending, result.apis, result.requests[0]["host"]) == ("finished", ["responses"], host)


def test_only_the_named_keys_may_differ(runner, tmp_path):
    source = f"import openai\nopenai.chat.completions.create(model='m', messages={HELLO}, seed=%s)"
    before, after = run(runner, tmp_path, source % 1), run(runner, tmp_path, source % None)
    assert_same_behaviour(before, after, differs=["seed"])
    with pytest.raises(AssertionError):
        assert_same_behaviour(before, after)


def test_the_request_shapes_are_those_of_the_sdk():
    assert shapes.definitions() == shapes_of_the_sdk(), "run python tests/support/request_shapes.py"


def test_instructions_mean_a_first_system_turn(standin, client):
    traffic = standin.play("plain")
    respond(client, input=[{"role": "system", "content": "Be brief."}, CALL, OUTPUT])
    respond(client, input=[CALL, OUTPUT], instructions="Be brief.")
    assert traffic.accepted[0] == traffic.accepted[1]


def test_a_vendors_keys_are_part_of_the_meaning(standin, client):
    traffic = standin.play("plain")
    chat(client, extra_body={"top_k": 4}), respond(client, extra_body={"top_k": 4})
    assert [meaning["extra_body"] for _, meaning in traffic.accepted] == [{"top_k": 4}] * 2


@pytest.mark.parametrize(
    ("keywords", "messages"),
    [({}, 1), ({"text": {"format": {"type": "json_object"}}}, 2), ({"tools": TOOLS, "tool_choice": "none"}, 2)],
)
@pytest.mark.parametrize("scenario", ["commentary", "repeated-message"])
def test_a_second_message_needs_a_new_model_and_tools_or_a_format(standin, client, scenario, keywords, messages):
    standin.play(scenario)
    assert len(respond(client, model="gpt-5.4", **keywords).output) == messages
    assert [len(respond(client, model=old, **keywords).output) for old in ("gpt-4o", "gpt-5-mini", "o3")] == [1] * 3


@pytest.mark.parametrize(
    ("scenario", "rounds"), [("plain", [1]), ("several-tool-calls", [2]), ("second-tool-round", [1, 1])]
)
def test_a_tool_loop_comes_to_an_end(standin, client, scenario, rounds):
    standin.play(scenario)
    history, seen = list(HELLO), []
    while calls := [item for item in respond(client, input=history, tools=TOOLS).output if item.type != "message"]:
        seen.append(len(calls))
        history += [*calls, *(OUTPUT | {"call_id": call.call_id} for call in calls)]
    assert seen == rounds


def test_malformed_arguments_are_not_json(standin, client):
    standin.play("malformed-tool-call")
    with pytest.raises(json.JSONDecodeError):
        json.loads(respond(client, tools=TOOLS).output[0].arguments)


@pytest.mark.parametrize("scenario", ["rate-limit", "rate-limit-late"])
def test_a_rate_limit_is_a_status_on_chat_and_an_event_on_responses(standin, client, scenario):
    standin.play(scenario)
    with pytest.raises(openai.RateLimitError):
        chat(client, stream=True)
    assert list(chat(client, stream=True))
    stream, seen = respond(client, input="Another question", stream=True), []
    with pytest.raises(openai.APIError) as caught:
        seen.extend(event.type for event in stream)
    assert (type(caught.value), caught.value.code) == (openai.APIError, "rate_limit_exceeded")
    assert ("response.failed" in seen) == (scenario == "rate-limit-late")


@pytest.mark.parametrize(("call", "param"), [(chat, "messages"), (respond, "input")])
def test_each_api_words_an_overflow_in_its_own_way(standin, client, call, param):
    standin.play("context-overflow")
    call(client, **{param: HELLO * 4})
    with pytest.raises(openai.BadRequestError) as caught:
        call(client, **{param: HELLO * 5})
    assert (caught.value.code, caught.value.param) == ("context_length_exceeded", param)


def test_a_gateways_failure_raises_only_on_chat(standin, client):
    standin.play("failed-status")
    assert respond(client).status == "failed"
    with pytest.raises(openai.InternalServerError):
        chat(client)


def test_a_local_server_needs_typed_turns_and_numbers_no_item(standin, client):
    standin.play("local-server")
    turn = {"role": "assistant", "content": "Hi"}
    with pytest.raises(openai.BadRequestError):
        respond(client, input=[turn])
    events = respond(client, input=[turn | {"type": "message"}], tools=TOOLS * 2, stream=True)
    assert [event.output_index for event in events if event.type == "response.output_item.added"] == [0, 0]


def test_a_host_may_lack_responses(standin, client):
    standin.play("no-responses")
    assert chat(client).choices
    with pytest.raises(openai.NotFoundError):
        respond(client)


def test_a_stored_response_stands_for_its_history_until_it_expires(standin, client):
    traffic = standin.play("plain")
    first = respond(client, store=True)
    respond(client, previous_response_id=first.id)
    respond(client, input=[*HELLO, *first.output, *HELLO])
    assert traffic.accepted[1] == traffic.accepted[2]
    standin.play("expired-id")
    with pytest.raises(openai.BadRequestError, match="expired"):
        respond(client, previous_response_id=respond(client, store=True).id)
