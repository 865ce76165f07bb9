"""`probe` against hosts whose Responses answers with HTTP 200, and differs from their Chat in one way."""

import contextlib
import json
import socket
import threading
import time
from email.message import Message

import pytest
from real_servers.relay import Relay
from support.projects import write_project

from to_responses.model import ToResponsesError
from to_responses.probe.host import open_host
from to_responses.probe.probing import Probe
from to_responses.probe.prompts import SECRET_WORD
from to_responses.probe.uses import find_uses
from to_responses.standin.scenarios import SCENARIOS
from to_responses.standin.server import frame
from to_responses.standin.service import Service

TOOL = ', tools=[{"type": "function", "function": {"name": "look"}}]'
CALL_ID = "choices[0].message.tool_calls[0].id"
IMAGE = '[{"type": "image_url", "image_url": {"url": input()}}]'
HELPER = """\
import openai

with openai.chat.completions.stream(model="m", messages=[{"role": "user", "content": "Hi"}]) as stream:
    for event in stream:
        if event.type == "content.delta":
            print(event.delta)
"""


def asking(keywords="", read='choices[0].message.content or ""', role="user", content='"Hi"'):
    messages = f'[{{"role": "{role}", "content": {content}}}]'
    return f'import openai\n\nprint(openai.chat.completions.create(model="m", messages={messages}{keywords}).{read})\n'


def changed(value, change):
    return json.loads(json.dumps(value), object_hook=change)


def without(key):
    return lambda it: {name: value for name, value in it.items() if name != key}


def saying(text):
    return lambda it: it | {key: text for key in ("text", "content") if isinstance(it.get(key), str)}


def dropping(role):
    return lambda it: it | {"content": "."} if it.get("role") == role else it


def refusing(keyword):
    return lambda it: it | {"model": None} if keyword in it else it


def renaming(kind):
    return lambda it: it | {"type": "other"} if it.get("type") == kind else it


@pytest.fixture(scope="module")
def relay():
    with Relay() as server:
        server.take_over()
        yield server


@pytest.fixture
def losses(relay, monkeypatch, tmp_path):
    """The features that a program loses on a host that changes each object in a request or an answer."""

    def probe(source, request=dict, answer=dict, apis=("responses",)):
        def reply_to(path, content):
            is_changed = path.endswith(apis)
            sent = json.dumps(changed(json.loads(content), request if is_changed else dict))
            reply = Service(SCENARIOS["plain"], "", int).reply_to(path, Message(), sent.encode())
            known = SECRET_WORD if SECRET_WORD in sent.lower() else "Red." if "image" in sent else None
            body = changed(changed(reply.body, saying(known) if known else dict), answer if is_changed else dict)
            return reply.status, "text/plain", "".join(map(frame, body)) if isinstance(body, list) else json.dumps(body)

        monkeypatch.setattr(relay, "reply_to", reply_to)
        uses = find_uses([write_project(tmp_path, {"app.py": source})])
        results = Probe(open_host(relay.url, "m", None, None, 5), uses, everything=False, token_limit=64).results()
        return [each.feature.name for each in results if each.is_lost]

    return probe


@pytest.mark.parametrize(
    ("feature", "source", "change"),
    [
        ("system", asking(role="system"), {"request": dropping("system")}),
        ("developer", asking(role="developer"), {"request": dropping("developer")}),
        ("temperature", asking(", temperature=0"), {"request": refusing("temperature")}),
        ("top-p", asking(", top_p=0.9"), {"request": refusing("top_p")}),
        ("metadata", asking(', metadata={"a": "b"}'), {"request": refusing("metadata")}),
        ("tool-none", asking(f'{TOOL}, tool_choice="none"'), {"request": without("tool_choice")}),
        ("tool-required", asking(f'{TOOL}, tool_choice="required"'), {"request": refusing("tool_choice")}),
        ("single-call", asking(f"{TOOL}, parallel_tool_calls=False"), {"request": refusing("parallel_tool_calls")}),
        ("tools", asking(TOOL, CALL_ID), {"answer": without("call_id")}),
        ("tools", asking(TOOL, CALL_ID), {"answer": lambda it: it | {"arguments": "{}"} if "arguments" in it else it}),
        ("stream", HELPER, {"answer": lambda it: it | {"delta": it["delta"] * 2} if "delta" in it else it}),
        ("usage", asking(read="usage.total_tokens"), {"answer": without("total_tokens")}),
        ("labels", asking(read="id"), {"answer": without("id")}),
        ("top-logprobs", asking(", logprobs=True, top_logprobs=2"), {"answer": without("top_logprobs")}),
        ("image", asking(content=IMAGE), {"answer": saying("No image was shared.")}),
        ("text", asking(), {"answer": saying("<think>A greeting.</think>Hello")}),
        ("stream-parts", HELPER, {"answer": renaming("response.content_part.added")}),
    ],
)
def test_what_only_responses_lacks_is_lost(losses, feature, source, change):
    assert losses(source) == []
    assert feature in losses(source, **change)


def test_what_the_program_cannot_notice_is_not_lost(losses):
    assert losses(asking(TOOL, CALL_ID), answer=without("id")) == []
    assert losses(asking(f"{TOOL}, parallel_tool_calls=True"), request=refusing("parallel_tool_calls")) == []


def test_reasoning_in_the_text_of_both_apis_is_no_loss(losses):
    assert losses(asking(), answer=saying("<think>A greeting.</think>Hello"), apis=("responses", "completions")) == []


def test_a_reply_that_never_ends_is_given_up():
    def keep_the_line_open(server):
        with server.accept()[0] as line, contextlib.suppress(ConnectionError):
            line.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                line.sendall(b": working\n")
                time.sleep(0.05)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=keep_the_line_open, args=[server], daemon=True).start()
        host = open_host(f"http://127.0.0.1:{server.getsockname()[1]}/v1", "m", None, None, 0.5)
        with pytest.raises(ToResponsesError, match="gave no answer: timed out"):
            host.post("responses", {})
