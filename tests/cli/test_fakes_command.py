"""The builders that `fakes` writes, and the recordings that it converts."""

import gzip
import json
import os
import subprocess
import sys

import pytest
import yaml
from cli_support import program, run
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from to_responses.fakes import bodies, builders, recordings
from to_responses.helpers import fakes

USAGE = {"prompt_tokens": 7, "completion_tokens": 2, "total_tokens": 9, "prompt_tokens_details": {"cached_tokens": 3}}
CALL = {"id": "call_9", "type": "function", "function": {"name": "add", "arguments": '{"a": 1}'}}
USES_BUILDERS = """
import asyncio
import pydantic
from responses_fakes import async_stream, call, response, stream

class City(pydantic.BaseModel):
    name: str

async def read():
    async with async_stream("a", "b") as events:
        return [event.delta async for event in events if event.type == "response.output_text.delta"]

assert response("Yes").output_text == "Yes"
assert response(calls=[call("add", {"a": 1})]).output[0].arguments == '{"a": 1}'
assert response("Ye", finish_reason="length").incomplete_details.reason == "max_output_tokens"
assert response(parsed=City(name="Oslo")).output_parsed.name == "Oslo"
with stream("Y", "es", refusal="No", calls=[call("add")], tokens=(1, 2)) as events:
    *_, last = events
assert (last.response.output_text, last.response.usage.total_tokens, events.closed) == ("Yes", 3, True)
assert asyncio.run(read()) == ["a", "b"]
"""


def chat(finish_reason="stop", **message):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", **message}}
    return {"id": "x", "model": "gpt-4.1", "created": 5, "choices": [choice], "usage": USAGE}


def chat_stream(*deltas):
    chunks = [{"model": "gpt-4.1", "choices": [{"index": 0, "delta": delta}]} for delta in deltas]
    return "".join(f"data: {json.dumps(each)}\r\n\r\n" for each in [*chunks, {"choices": [], "usage": USAGE}])


def events_in(text):
    return [json.loads(line[6:]) for line in text.splitlines() if line.startswith("data: ")]


@pytest.mark.parametrize("python", [sys.executable, os.environ.get("TO_RESPONSES_FLOOR_PYTHON")], ids=["new", "floor"])
def test_the_builders_give_the_sdks_objects(tmp_path, python):
    if not python:
        pytest.skip("TO_RESPONSES_FLOOR_PYTHON is not set")
    (tmp_path / "responses_fakes.py").write_bytes(builders())
    done = subprocess.run([python, "-c", USES_BUILDERS], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_every_event_is_valid_for_the_sdk():
    events = fakes.events_json("a", "b", refusal="No", calls=[fakes.call("add")], finish_reason="content_filter")
    assert TypeAdapter(list[ResponseStreamEvent]).validate_python(events)[-1].type == "response.incomplete"


def test_the_module_goes_to_the_tests_holds_no_call_and_is_never_replaced(tmp_path):
    (tmp_path / "tests").mkdir()
    (tmp_path / "app.py").write_text(program(ask=""))
    (tmp_path / "tests" / "test_app.py").write_text("import app\nimport responses_fakes\n")
    assert run(tmp_path, "fakes").returncode == 0
    module = tmp_path / "tests" / "responses_fakes.py"
    assert module.read_bytes() == builders()
    report = json.loads(run(tmp_path, "check", "--format", "json").stdout)
    assert ([each["outcome"] for each in report["calls"]], report["findings"]) == (["auto"], [])
    module.write_text("mine = 1\n")
    done = run(tmp_path, "fakes")
    assert (done.returncode, module.read_text()) == (2, "mine = 1\n")
    assert "would be lost" in done.stderr


def test_a_body_keeps_its_answer():
    body = chat("length", content="Zoë", tool_calls=[CALL])
    new = Response.model_validate_json(recordings.convert(b"\xef\xbb\xbf" + json.dumps(body).encode()))
    assert (new.output_text, new.model, new.incomplete_details.reason) == ("Zoë", "gpt-4.1", "max_output_tokens")
    assert (new.output[1].call_id, new.output[1].arguments) == ("call_9", '{"a": 1}')
    assert (new.usage.input_tokens, new.usage.input_tokens_details.cached_tokens) == (7, 3)


def test_a_stream_keeps_its_pieces_and_joins_its_calls():
    start = {"tool_calls": [{"index": 0, "id": "c", "function": {"name": "add", "arguments": "{"}}]}
    end = {"tool_calls": [{"index": 0, "function": {"arguments": "}"}}]}
    text = chat_stream({"role": "assistant"}, {"content": "Y"}, {"content": "es"}, start, end) + "data: [DONE]\r\n"
    events = events_in(bodies.convert(text))
    assert [each["delta"] for each in events if "delta" in each] == ["Y", "es", "{}"]
    assert events[-1]["response"]["usage"]["total_tokens"] == 9


def test_a_cassette_is_converted_in_place_and_other_requests_are_left(tmp_path):
    def interaction(path, body, code=200):
        headers = {"Content-Encoding": ["gzip"], "Server": ["x"]}
        response = {"body": {"string": body}, "headers": headers, "status": {"code": code}}
        return {"request": {"uri": f"https://llm.test/v1/{path}"}, "response": response}

    packed = gzip.compress(json.dumps(chat(content="Yes")).encode())
    old = [
        interaction("chat/completions", packed),
        interaction("chat/completions", "busy", 429),
        interaction("files", ""),
    ]
    (tmp_path / "ask.yaml").write_text(yaml.safe_dump({"interactions": old, "version": 1}))
    assert run(tmp_path, "fakes", "--convert", "ask.yaml", "-o", "ask.yaml").returncode == 0
    answer, *rest = yaml.safe_load((tmp_path / "ask.yaml").read_text())["interactions"]
    assert (answer["request"]["uri"], answer["response"]["headers"]) == (
        "https://llm.test/v1/responses",
        {"Server": ["x"]},
    )
    assert Response.model_validate_json(answer["response"]["body"]["string"]).output_text == "Yes"
    assert rest == [interaction("responses", "busy", 429), old[2]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("", "not the body"),
        ("{", "not valid JSON"),
        ("[1]", "not the body"),
        (json.dumps(fakes.response_json("Yes")), "not the body"),
        (json.dumps({"choices": [{"text": "a"}]}), "not the body"),
        (json.dumps({"choices": chat(content="a")["choices"] * 2}), "several choices"),
        (json.dumps(chat(audio={"id": "a"})), "audio would be lost"),
        (json.dumps({"error": {"message": "no"}}), "records an error"),
        ("interactions: [", "not a cassette"),
        ("interactions: []", "no Chat request"),
    ],
)
def test_what_cannot_be_converted_is_refused_with_its_cause(data, cause):
    with pytest.raises(bodies.Unconvertible, match=cause):
        recordings.convert(data.encode())
