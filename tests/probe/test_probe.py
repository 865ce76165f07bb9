"""`probe` against the stand-in, against hosts that fail, and against what real servers replied."""

import json
import re
import socket

import pytest
from cli.cli_support import program, run
from real_servers.recordings import GAPS, load_recording, probe_everything, support_table
from real_servers.relay import Relay
from support.projects import write_project

from to_responses.model import ToResponsesError
from to_responses.probe.host import open_host
from to_responses.probe.probing import Probe
from to_responses.probe.uses import find_uses

KEY = "sk-never/shown"
JSON_MODE = ', response_format={"type": "json_object"}'
STREAM = """\
from openai import OpenAI

for chunk in OpenAI().chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}], stream=True):
    print(chunk.choices[0].delta.content or "", end="")
    if chunk.choices[0].finish_reason == "length":
        print("...")
"""
HISTORY = """\
from openai import OpenAI

turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
print(OpenAI(%s).chat.completions.create(model="m", messages=turns).choices[0].message.content)
"""
TOOL = ', tools=[{"type": "function", "function": {"name": "look", "parameters": {}}}]'
STREAMED_CALLS = ["stream", "stream-tools", "call-pieces"]
CALLS = f"""\
from openai import OpenAI

text = ""
prompt = [{{"role": "user", "content": "Hi"}}]
for chunk in OpenAI().chat.completions.create(model="m", messages=prompt, stream=True{TOOL}):
    for call in chunk.choices[0].delta.tool_calls or []:
        %s
"""
TEXT = '{"type": "text", "text": "Hi"}'


def asking(content='"Hi"', keywords="", read="choices[0].message.content"):
    call = f'OpenAI().chat.completions.create(model="m", messages=[{{"role": "user", "content": {content}}}]{keywords})'
    return f"import json\nfrom openai import OpenAI\n\nreply = {call}\nprint(json.dumps(reply.{read}))\n"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


@pytest.fixture(scope="module")
def relay():
    with Relay() as server:
        yield server


@pytest.fixture
def answering(relay, monkeypatch):
    """The URL of a host that has one reply for Responses and one for Chat."""

    def host(responses, chat=None):
        replies = {True: responses, False: chat or responses}
        relay.take_over()

        def reply_to(path, body):
            status, reply = replies[path.endswith("/responses")]
            return status, "application/json", json.dumps(reply).replace("/", "\\/")

        monkeypatch.setattr(relay, "reply_to", reply_to)
        return relay.url

    return host


def probing(url, uses=(), api_version=None, everything=False):
    return Probe(open_host(url, "m", None, api_version, 5), uses, everything=everything, token_limit=64)


def error(status, message):
    return status, {"error": {"message": message}}


def test_every_request_is_one_that_the_service_takes_and_is_counted_first(standin):
    traffic = standin.play("plain")
    probe = probing(standin.url, everything=True)
    results = list(probe.results())
    assert ([each.feature.name for each in results if each.is_lost], traffic.refused) == ([], [])
    assert sum(api == "responses" for api, _ in traffic.accepted) + 8 == probe.cost()[0], (
        "eight requests are always compared with Chat"
    )
    assert sum("store" in meaning for _, meaning in traffic.accepted) == 1, "only the feature of that name stores"


@pytest.mark.parametrize(
    ("source", "features"),
    [
        (program(ask=""), []),
        (program(ask=f"{JSON_MODE}, max_tokens=50, logprobs=False"), ["token-limit", "json-object"]),
        (STREAM, ["stream", "stream-cut"]),
        (STREAM.replace(', end=""', ""), ["stream", "empty-pieces", "stream-cut"]),
        (
            STREAM.replace(', end=""', "").replace("I()", "I(base_url=URL)"),
            ["stream", "empty-pieces", "stream-cut"],
        ),
        (STREAM.replace('"..."', "chunk.usage"), ["stream", "stream-usage", "unasked-usage", "stream-cut"]),
        (CALLS % "print(call.function.arguments)", STREAMED_CALLS),
        (CALLS % "text += call.function.arguments", ["stream", "stream-tools"]),
        (CALLS % "text += '' if call.function.name else call.function.arguments", STREAMED_CALLS),
        (CALLS % "first.function.arguments += call.function.arguments", STREAMED_CALLS),
        (asking(keywords=TOOL, read="choices[0].message.tool_calls[0].model_dump()"), ["tools", "call-fields"]),
        (asking(keywords=TOOL), ["tools", "tool-text"]),
        (asking(keywords=TOOL.replace(', "parameters": {}', "")), ["tools", "tool-text", "bare-tool"]),
        (asking(keywords=TOOL, read='choices[0].message.content or ""'), ["tools"]),
        (asking(f"[{TEXT}, {TEXT}]"), ["text-parts"]),
        (asking(f"[{TEXT}]"), []),
        (asking(read="usage.total_tokens"), ["usage"]),
        (asking(read="usage.prompt_tokens_details.cached_tokens"), ["usage", "usage-details"]),
        (asking(keywords=', store=True, user="me"'), ["store", "user"]),
        (asking(keywords=", store=False"), []),
        (HISTORY % "", ["history", "untyped-history"]),
        (HISTORY % "base_url=input()", ["history"]),
    ],
)
def test_only_what_the_project_uses_is_probed(standin, tmp_path, source, features):
    uses = find_uses([write_project(tmp_path, {"app.py": source})])
    assert [each.name for each in probing(standin.url, uses).features] == ["text", *features]


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (error(401, f"Incorrect key {KEY}"), "refuses the key in OPENAI_API_KEY"),
        (error(400, f"Incorrect API key: {KEY}"), "refuses the key in OPENAI_API_KEY"),
        (error(402, "No balance"), "wants payment"),
        (error(400, "This model takes no system role"), "refuses the simplest request on both APIs"),
        (error(400, "Invalid model name"), "does not serve the model m"),
        (error(404, "model 'm' not found"), "does not serve the model m"),
        (error(429, "Slow down"), "limits your rate"),
        (error(503, "Loading"), "is not working"),
        (error(404, "No such path"), "serves neither API at this URL"),
        (error(307, "Moved"), "redirects"),
    ],
)
def test_trouble_on_both_apis_is_not_a_missing_feature(answering, reply, message):
    with pytest.raises(ToResponsesError, match=message) as caught:
        list(probing(answering(reply)).results())
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(
    ("reply", "verdict"),
    [
        ((200, {"status": "failed", "error": {"message": "No provider"}}), "lost by migrating"),
        ((200, {"status": "completed", "output": []}), "lost by migrating"),
        ((200, "Welcome"), "lost by migrating"),
    ],
)
def test_a_bad_answer_is_judged_against_chat(answering, reply, verdict):
    url = answering(reply, chat=(200, {"choices": [{"message": {"content": "Hello"}}]}))
    assert [each.verdict for each in probing(url).results()] == [verdict]


def test_a_host_whose_responses_is_down_does_not_pass(answering):
    url = answering(error(503, "Busy"), chat=(200, {"choices": [{"message": {"content": "Hello"}}]}))
    with pytest.raises(ToResponsesError, match="its Responses is not working"):
        list(probing(url).results())


def test_a_keyword_that_only_chat_takes_is_lost(relay, monkeypatch, tmp_path):
    relay.take_over(replies=load_recording("ollama", relay.url))
    replay, refusal = relay.reply_to, (400, "application/json", '{"error": "This host stores nothing."}')
    hello = json.dumps({"choices": [{"message": {"content": "Hello"}}]})

    def reply_to(path, body):
        if not path.endswith("/responses"):
            return 200, "application/json", hello
        return refusal if json.loads(body)["store"] else replay(path, body)

    monkeypatch.setattr(relay, "reply_to", reply_to)
    uses = find_uses([write_project(tmp_path, {"app.py": asking(keywords=", store=True")})])
    results = [(each.feature.name, each.verdict, each.refused) for each in probing(relay.url, uses).results()]
    assert results == [("text", "works", False), ("store", "lost by migrating", True)]


def test_a_host_that_shows_no_text_on_either_api_does_not_pass(answering, tmp_path):
    url = answering((200, {"output": []}), chat=(200, {"choices": [{"message": {"content": ""}}]}))
    write_project(tmp_path, {"app.py": asking()})
    done = run(tmp_path, "probe", "--base-url", url, "--model", "m", "--format", "json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["safe_stages"]) == (1, False, [])


def test_a_dead_host_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ToResponsesError, match=r"127\.0\.0\.1 gave no answer"):
            list(probing(f"http://127.0.0.1:{closed.getsockname()[1]}/v1").results())


def test_azure_gets_its_own_paths_and_key(standin, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    traffic = standin.play("plain")
    [result] = probing(f"http://{standin.host}", api_version="2024-10-21").results()
    assert (result.verdict, traffic.refused) == ("lost by migrating", ["unsupported_api_version: api-version"])
    [result] = probing(f"http://{standin.host}", api_version="2025-04-01-preview").results()
    assert result.verdict == "works"
    sent = [(api, meaning["base"], meaning["key"], meaning["model"]) for api, meaning in traffic.accepted]
    assert sent == [("chat", "/openai", "azure-key", "m"), ("responses", "/openai", "azure-key", "m")]


@pytest.mark.parametrize("url", ["127.0.0.1:1/v1", "http://user:secret@127.0.0.1:1", "http://127.0.0.1:port"])
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(ToResponsesError, match="--base-url takes a URL") as caught:
        probing(url)
    assert url not in str(caught.value)


def test_a_host_that_loses_nothing_is_vouched_for(standin, tmp_path):
    standin.play("plain")
    done = run(write_project(tmp_path, {"app.py": program(ask="")}), "probe", "--base-url", standin.url, "--model", "m")
    assert done.returncode == 0
    assert done.stdout.startswith("Sending 1 request to 127.0.0.1 for m, with the key in OPENAI_API_KEY.\n")
    assert "Next: to-responses migrate --endpoint 127.0.0.1\n" in done.stdout


def test_a_host_without_responses_gets_two_requests_and_the_switch(standin, tmp_path):
    traffic = standin.play("no-responses")
    done = run(write_project(tmp_path, {"app.py": STREAM}), "probe", "--base-url", standin.url, "--model", "m")
    assert (done.returncode, len(traffic.accepted)) == (1, 1)
    assert "HTTP 404" in done.stdout
    assert "to-responses switch" in done.stdout


@pytest.fixture(scope="module")
def recorded_verdicts(relay):
    def replay(server):
        relay.take_over(replies=load_recording(server, relay.url))
        return probe_everything(relay.url)

    return {server: replay(server) for server in GAPS}


@pytest.mark.parametrize("server", GAPS)
def test_the_gaps_of_a_real_server_are_found(recorded_verdicts, server):
    verdicts = recorded_verdicts[server]
    assert {name: verdicts[name] for name in GAPS[server]} == GAPS[server]
    assert {verdicts[name] for name in ("text", "usage", "stream", "tools", "token-limit")} == {"works"}


def test_the_table_of_real_servers_is_current(recorded_verdicts, pytestconfig):
    page = pytestconfig.rootpath / "docs/probe.md"
    current = re.sub(r"\| Feature .*\n(\|.*\n)*", lambda _: support_table(recorded_verdicts), page.read_text("utf-8"))
    if pytestconfig.getoption("--update-fixtures"):
        page.write_text(current, "utf-8")
    assert page.read_text("utf-8") == current, "run pytest tests/probe --update-fixtures"


def test_the_stages_that_lose_nothing_are_offered(relay, tmp_path):
    relay.take_over(replies=load_recording("ollama", relay.url))
    write_project(tmp_path, {"plain.py": program(ask=""), "streaming.py": STREAM})
    done = run(tmp_path, "probe", "--base-url", relay.url, "--model", "m", "--max-tokens", "64", "--format", "json")
    report = json.loads(done.stdout)
    lost = {each["name"]: each["calls"] for each in report["features"] if each["verdict"] == "lost by migrating"}
    assert (done.returncode, lost) == (1, {"stream-cut": [{"path": "streaming.py", "line": 3}]})
    assert report["next"][0] == "Safe here: to-responses migrate --only text --endpoint 127.0.0.1"


@pytest.mark.parametrize("refusal", [error(401, "Missing scopes: api.responses.write"), error(403, "No permission")])
def test_a_key_with_no_right_to_responses_is_no_missing_feature(answering, refusal):
    url = answering(refusal, (200, {"choices": [{"message": {"content": "Hello"}}]}))
    with pytest.raises(ToResponsesError, match="refuses the key in OPENAI_API_KEY for Responses"):
        list(probing(url).results())


def test_a_key_that_expires_on_the_way_ends_the_probe(answering):
    hello = {"output": [{"type": "message", "content": [{"type": "output_text", "text": "Hello"}]}]}
    results = probing(answering((200, hello)), everything=True).results()
    assert next(results).verdict == "works"
    answering(error(401, "The token has expired"))
    with pytest.raises(ToResponsesError, match="refuses the key in OPENAI_API_KEY from here on"):
        list(results)
