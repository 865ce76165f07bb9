"""The switch against answers that the stand-in does not give. A script takes the place of the connection pool."""

import asyncio
import gzip
import json
import warnings
from types import ModuleType, SimpleNamespace

import openai
import pytest

from to_responses.switch.runtime import module_source

CODE = compile(module_source(), "responses_switch.py", "exec")
ASK = {"model": "m", "messages": [{"role": "user", "content": "Hi"}]}
CHAT = {"choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "from Chat"}}]}


def said(text, **fields):
    return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}], **fields}


def response(*output, **fields):
    return {"id": "resp_1", "status": "completed", "output": list(output), **fields}


def events(*each, end="\n"):
    return "".join(f"data: {json.dumps(event, ensure_ascii=False)}{end}{end}" for event in each).encode()


def completed(*output):
    return {"type": "response.completed", "response": response(*output)}


def delta(text):
    return {"type": "response.output_text.delta", "delta": text}


class Host:
    """Answers Responses with `body`, a byte at a time, and Chat with `CHAT`."""

    def __init__(self, switch, body, status=200, headers=(), url="http://127.0.0.1:9/v1"):
        self.body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.status, self.headers = status, list(headers)
        self.paths, self.read, self.closed = [], 0, False
        client = openai.OpenAI(base_url=url, api_key="k", http_client=openai.DefaultHttpxClient(verify=False))
        client._client._transport._pool.handle_request = self.handle_request
        client._client._mounts.clear()
        self.completions = switch.switched(client.with_options(max_retries=0)).chat.completions

    def handle_request(self, request):
        self.paths.append(request.url.target.decode())
        headers = [(b"content-type", b"application/json")]
        if b"/responses" in request.url.target:
            self.sent = json.loads(b"".join(request.stream))
            return SimpleNamespace(status=self.status, headers=headers + self.headers, stream=self, extensions={})
        return SimpleNamespace(status=200, headers=headers, stream=[json.dumps(CHAT).encode()], extensions={})

    def __iter__(self):
        for count, byte in enumerate(self.body, 1):
            self.read = count
            yield bytes([byte])

    def close(self):
        self.closed = True

    def text(self, **options):
        return self.completions.create(**{**ASK, **options}).choices[0].message.content

    def deltas(self, **options):
        return [chunk.choices[0].delta for chunk in self.completions.create(**ASK, stream=True, **options)]


@pytest.fixture
def switch(monkeypatch):
    monkeypatch.setenv("OPENAI_USE_RESPONSES", "1")
    module = ModuleType("responses_switch")
    exec(CODE, vars(module))
    return module


def test_a_compressed_answer(switch):
    body = gzip.compress(json.dumps(response(said("Hello"))).encode())
    assert Host(switch, body, headers=[(b"content-encoding", b"gzip")]).text() == "Hello"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_stream_is_split_only_at_its_own_line_ends(switch, end):
    host = Host(switch, b": keep-alive\n\n" + events(delta("a\u2028b"), delta("\u00e9"), completed(), end=end))
    assert [each.content for each in host.deltas()] == ["", "a\u2028b", "\u00e9", None]
    assert (host.read, host.closed) == (len(host.body), True)


def test_a_stream_is_read_as_it_is_used_and_closed_when_left(switch):
    host = Host(switch, events(delta("a"), delta("b"), completed()))
    with host.completions.create(**ASK, stream=True):
        assert host.read == len(events(delta("a")))
    assert host.closed


def test_calls_from_a_server_that_gives_no_item_ids_or_deltas(switch):
    first, second = ({"type": "function_call", "call_id": name, "name": name, "arguments": "{}"} for name in "ab")
    added = {"type": "response.output_item.added", "item": {**first, "arguments": ""}}
    piece = {"type": "response.function_call_arguments.delta", "item_id": "a", "delta": "{"}
    calls = [each.tool_calls[0] for each in Host(switch, events(added, piece, completed(first, second))).deltas()[:-1]]
    assert [(call.index, call.id, call.function.arguments) for call in calls] == [
        (0, "a", ""),
        (0, None, "{"),
        (0, None, "}"),
        (1, "b", ""),
        (1, None, "{}"),
    ]


def test_commentary_is_the_answer_only_if_there_is_no_other(switch):
    remark = said("Hm.", phase="commentary")
    assert Host(switch, response(remark)).text() == "Hm."
    assert Host(switch, response(remark, said("Yes."))).text() == "Yes."
    stream = events({"type": "response.output_item.added", "item": remark}, delta("Hm."), completed(remark))
    assert [each.content for each in Host(switch, stream).deltas()] == ["", "Hm.", None]


def test_a_cut_that_a_local_server_calls_completed(switch):
    host = Host(switch, response(said("One, two"), usage={"input_tokens": 1, "output_tokens": 16}))
    assert host.completions.create(**ASK, max_tokens=16).choices[0].finish_reason == "length"


def test_another_hosts_reasoning_and_cost_are_passed_on(switch):
    thought = {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Well"}]}
    result = Host(switch, response(thought, said("Yes"), usage={"cost": 2})).completions.create(**ASK)
    assert (result.choices[0].message.reasoning_content, result.usage.cost) == ("Well", 2)


@pytest.mark.parametrize(
    ("body", "status", "options", "is_remembered"),
    [
        (b"<html>Welcome</html>", 200, {}, True),
        ({"detail": "Not Found"}, 404, {}, True),
        (b"", 302, {}, True),
        ({"error": {"message": "No."}}, 400, {}, False),
        (response(status="failed", error={"code": "invalid_prompt"}), 200, {}, False),
        (response(said("In prose")), 200, {"response_format": {"type": "json_object"}}, False),
        (response(said("No scores")), 200, {"logprobs": True}, False),
    ],
)
def test_what_responses_does_not_serve_goes_to_chat(switch, body, status, options, is_remembered):
    host = Host(switch, body, status)
    assert [host.text(**options) for _ in range(2)] == ["from Chat"] * 2
    assert host.paths.count("/v1/responses") == (1 if is_remembered else 2)
    assert list(switch.counts().values()) == [2]


@pytest.mark.parametrize("body", [b"data: <html>\n\n", b"data: [1]\n\n", json.dumps(response()).encode()])
def test_a_stream_that_is_none_goes_to_chat(switch, body):
    host = Host(switch, body)
    host.completions.create(**ASK, stream=True)
    assert (host.paths, host.closed) == (["/v1/responses", "/v1/chat/completions"], True)


def test_a_stream_that_turns_to_nonsense_raises_the_sdks_error(switch):
    with pytest.raises(openai.APIError):
        Host(switch, events(delta("a")) + b"data: {\n\n").deltas()


@pytest.mark.parametrize("status", [408, 409, 429, 500, 503])
def test_passing_errors_are_left_to_the_sdks_retries(switch, status):
    host = Host(switch, {"error": {"message": "Later."}}, status)
    with pytest.raises(openai.APIStatusError) as caught:
        host.text()
    assert (caught.value.status_code, caught.value.body, len(host.paths)) == (status, {"message": "Later."}, 1)


@pytest.mark.parametrize(
    "options",
    [
        {"extra_body": {"top_k": 4}},
        {"tools": [{"type": "web_search"}]},
        {"response_format": {"type": "json_object", "schema": {}}},
        {"messages": [{"role": "user", "content": {"text": "Hi"}}]},
        {"messages": [{"role": "user", "content": [{"type": "text", "text": "Hi", "cache_control": {"ttl": 1}}]}]},
        {"max_tokens": 20, "max_completion_tokens": 30},
    ],
    ids=str,
)
def test_a_request_with_no_equivalent_is_sent_once(switch, options):
    host = Host(switch, response())
    assert (host.text(**options), host.paths) == ("from Chat", ["/v1/chat/completions"])


def test_a_deployment_in_the_base_url_becomes_the_model(switch):
    host = Host(switch, response(), url="https://a.openai.azure.com/openai/deployments/my%20model")
    host.text(extra_query={"api-version": "2024-06-01"})
    assert (host.paths, host.sent["model"]) == (["/openai/responses?api-version=2025-04-01-preview"], "my model")


def test_a_task_that_is_cancelled_before_it_starts_does_not_warn(switch):
    async def cancel():
        client = openai.AsyncOpenAI(api_key="k", http_client=openai.DefaultAsyncHttpxClient(verify=False))
        task = asyncio.ensure_future(switch.switched(client).chat.completions.create(**ASK))
        task.cancel()
        await asyncio.wait([task])

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        asyncio.run(cancel())
    assert caught == []
