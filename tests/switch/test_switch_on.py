"""With the switch on, a program sends the same and gets the same, on the oldest and the newest SDK."""

from pathlib import Path

import pytest
from support.projects import switch, write_project
from support.runner import assert_same_behaviour

from to_responses.standin.scenarios import SCENARIOS

ON = {"OPENAI_USE_RESPONSES": "1"}
HEAD = """
import openai, responses_switch
ASK = {"model": "gpt-5.4", "messages": [{"role": "user", "content": "card 4111"}]}
"""
# In these a refused request is put to Chat, for its own words.
ASKS_AGAIN = ("http-400", "context-overflow")


@pytest.fixture(scope="module")
def every_form(tmp_path_factory):
    files = {"main.py": Path(__file__).with_name("every_form.py").read_bytes()}
    before, after = (write_project(tmp_path_factory.mktemp("forms"), files) for _ in range(2))
    switch(after)
    return before, after


@pytest.fixture
def run(each_runner, tmp_path):
    def run_switched(source, scenario="plain", **environment):
        switch(write_project(tmp_path, {"main.py": HEAD + source}))
        result = each_runner.run(tmp_path, scenario, **{**ON, **environment})
        assert result.ending == "finished", result.stderr
        return result

    return run_switched


def compare(runner, every_form, scenario):
    before, after = (
        runner.run(each, scenario, OPENAI_BASE_URL="https://api.openai.com/v1", **ON) for each in every_form
    )
    assert after.ending == "finished", after.stderr
    assert after.stdout.splitlines() == before.stdout.splitlines()
    if scenario not in (*ASKS_AGAIN, "no-responses"):
        assert_same_behaviour(before, after, ["query"])
        assert set(after.apis) == {"responses"}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_form_in_every_scenario(scenario, every_form, runner):
    compare(runner, every_form, scenario)


@pytest.mark.parametrize("scenario", ["plain", "rate-limit", "stream-failed", "no-responses"])
def test_every_form_on_the_oldest_sdk(scenario, every_form, floor_runner):
    compare(floor_runner, every_form, scenario)


@pytest.mark.parametrize("value", ["", "0", "0%", "half", "150%"])
def test_off_it_hands_back_the_client(value, run):
    source = "assert responses_switch.switched(openai) is openai\nopenai.chat.completions.create(**ASK)"
    result = run(source, OPENAI_USE_RESPONSES=value)
    assert result.apis == ["chat"]
    assert result.stderr.count("is not 0, 1 or a percentage") == (value in ("half", "150%"))


def test_a_share_leaves_seeded_numbers_alone(run):
    source = """
import random
random.seed(1)
state = random.getstate()
for _ in range(60):
    openai.chat.completions.create(**ASK)
assert random.getstate() == state
print(responses_switch.counts()["responses"], responses_switch.counts()["chat: outside the share"])
"""
    result = run(source, OPENAI_USE_RESPONSES="50%")
    assert result.stdout.split() == [str(result.apis.count(api)) for api in ("responses", "chat")]


def test_each_cause_is_counted_and_logged_once_without_values(run):
    source = """
for _ in range(2):
    openai.chat.completions.create(**ASK, stop=["4111"])
    openai.chat.completions.create(**ASK, max_tokens=5)
    openai.chat.completions.create(**ASK, n=1, seed=None, frequency_penalty=0.0)
print(responses_switch.counts())
"""
    result = run(source)
    causes = ["the request sets stop", "the token limit is under 16"]
    assert result.stdout == f"{ {**{f'chat: {cause}': 2 for cause in causes}, 'responses': 2} }\n"
    assert result.stderr.splitlines() == [f"Using Chat Completions, not Responses: {cause}" for cause in causes]


def test_kept_calls_stay_on_chat_across_threads_and_tasks(run):
    source = """
import asyncio, concurrent.futures
client, async_client = openai.OpenAI(), openai.AsyncOpenAI()

def both(_):
    for _ in client.chat.completions.create(**ASK, user="responses", stream=True):
        client.chat.completions.create(**ASK, user="chat")  # to-responses: keep
        break

async def main():
    moved = [async_client.chat.completions.create(**ASK, user="responses") for _ in range(6)]
    kept = [async_client.chat.completions.create(**ASK, user="chat") for _ in range(6)]  # to-responses: keep
    await asyncio.gather(*(each for pair in zip(moved, kept) for each in pair))

list(concurrent.futures.ThreadPoolExecutor(4).map(both, range(6)))
asyncio.run(main())
"""
    result = run(source)
    assert len(result.apis) == 24
    assert [request["user"] for request in result.requests] == result.apis


def test_hooks_and_tracers_see_chat_and_masking_holds(run):
    source = """
import sys
httpx = sys.modules.get("httpx2") or sys.modules["httpx"]

def mask(request):
    request.stream = httpx.ByteStream(request.content.replace(b"4111", b"****"))

def meter(response):
    response.read()
    print(response.request.url.path, response.json()["object"])

client = openai.OpenAI(http_client=httpx.Client(event_hooks={"request": [mask], "response": [meter]}))
resource = client.chat.completions
untraced = type(resource).create
type(resource).create = lambda self, **options: print(sorted(options)) or untraced(self, **options)
client.chat.completions.create(**ASK)
"""
    result = run(source)
    assert result.stdout == "['messages', 'model']\n/v1/chat/completions chat.completion\n"
    assert result.apis == ["responses"]
    assert "card ****" in str(result.requests)


@pytest.mark.parametrize(
    "setup",
    [
        "class Own(httpx.HTTPTransport):\n    def handle_request(self, request):\n        return real(self, request)",
        "Own = httpx.HTTPTransport\nOwn.handle_request = functools.wraps(real)(lambda *both: real(*both))",
    ],
    ids=["subclass", "patched"],
)
def test_it_stays_on_chat_above_another_transport(setup, run):
    source = f"""
import functools, sys
httpx = sys.modules.get("httpx2") or sys.modules["httpx"]
real = httpx.HTTPTransport.handle_request
{setup}
openai.OpenAI(http_client=httpx.Client(transport=Own())).chat.completions.create(**ASK)
"""
    result = run(source)
    assert (result.apis, "its own transport" in result.stderr) == (["chat"], True)


def test_mocks_still_intercept(run):
    source = """
from unittest import mock
client = openai.OpenAI()
with mock.patch.object(client.chat.completions, "create", return_value="fake") as create:
    assert client.chat.completions.create(**ASK) == "fake"
create.assert_called_once_with(**ASK)
double = mock.Mock(spec=openai.OpenAI)
assert responses_switch.switched(double) is double
"""
    assert run(source).apis == []


def test_a_dropped_client_is_freed(run):
    source = """
import gc, weakref
client = openai.OpenAI()
client.chat.completions.create(**ASK)
gone = weakref.ref(client._client)
del client
gc.collect()
assert gone() is None
"""
    assert run(source).apis == ["responses"]
