"""`migrate --history server`: which histories move to the service, and that the model still sees the same."""

import subprocess
import sys
from types import SimpleNamespace

import pytest
from support.projects import write_project
from support.runner import assert_same_behaviour

from to_responses.api import make_plan, write_changes
from to_responses.helpers.chains import chained

CHAT = """
import openai

client = openai.OpenAI()
history = [{"role": "system", "content": "Be brief."}]
for question in ("One", "Two", "Three"):
    history.append({"role": "user", "content": question})
    answer = client.chat.completions.create(model="gpt-4o", messages=history, temperature=0).choices[0].message.content
    history.append({"role": "assistant", "content": answer})
    print(answer)
"""
STREAMED = """
import asyncio
import openai

class Bot:
    def __init__(self):
        self.client, self.turns = openai.AsyncOpenAI(), []

    async def say(self, text):
        self.turns.append({"role": "user", "content": text})
        opening = [{"role": "system", "content": "Be brief."}]
        stream = await self.client.chat.completions.create(model="gpt-4o", messages=opening + self.turns, stream=True)
        answer = ""
        async for chunk in stream:
            answer += chunk.choices[0].delta.content or ""
        self.turns.append({"role": "assistant", "content": answer})
        print(answer)

async def main():
    first, second = Bot(), Bot()
    for bot, text in ((first, "One"), (second, "Other"), (first, "Two"), (second, "More")):
        await bot.say(text)

asyncio.run(main())
"""
TOOLS = """
import openai

client = openai.OpenAI()
tools = [{"type": "function", "function": {"name": "clock"}}]
messages = [{"role": "user", "content": "Time?"}]
for _ in range(2):
    message = client.chat.completions.create(model="gpt-4o", messages=messages, tools=tools).choices[0].message
    messages.append(message)
    for call in message.tool_calls or []:
        messages.append({"role": "tool", "tool_call_id": call.id, "content": "noon"})
    print(message.content or "")
"""
SYNC_STREAM = STREAMED.replace("async ", "").replace("await ", "").replace("Async", "").replace("asyncio.run", "")
AZURE = "azure_endpoint='https://a.openai.azure.com', api_key='k', api_version='2024-06-01', azure_deployment=str(1)"
CHAINED = {
    "chat": (CHAT, [2, 1, 1]),
    "async stream": (STREAMED, [2, 2, 1, 1]),
    "stream": (SYNC_STREAM, [2, 2, 1, 1]),
    "azure": (CHAT.replace("OpenAI()", f"AzureOpenAI({AZURE})"), [2, 1, 1]),
    "tools": (TOOLS, [1, 1]),
    "tools in Chat's shape": (TOOLS + "print(len(messages))\n", [1, 1]),
    "a reply that is changed": (CHAT.replace('"content": answer', '"content": f"{answer}!"'), [2, 4, 6]),
}
SPY = """import json, sys, openai._base_client as sdk
build = sdk.BaseClient._build_request
def spy(self, options, **rest):
    print("SENT", len(options.json_data["input"]), file=sys.stderr)
    return build(self, options, **rest)
sdk.BaseClient._build_request = spy
import program
"""


def migrated(folder, files, **options):
    plan = make_plan([write_project(folder, files)], history="server", **options)
    write_changes(folder, plan.patch().changes)
    return plan


@pytest.mark.parametrize(("source", "sizes"), CHAINED.values(), ids=CHAINED)
def test_only_new_items_are_sent(source, sizes, each_runner, tmp_path):
    before, after = write_project(tmp_path / "before", {"main.py": source}), tmp_path / "after"
    assert [call.history for call in migrated(after, {"program.py": source}, accept=["azure"]).calls] == ["server"]
    rerun = make_plan([after], history="server")
    assert (rerun.patch().changes, rerun.findings()) == ((), [])
    write_project(after, {"main.py": SPY})
    for scenario in ("expired-id", "reasoning", "plain"):
        run = each_runner.run(after, scenario)
        assert_same_behaviour(each_runner.run(before, scenario), run, ["store", "query"])
    assert [int(line[5:]) for line in run.stderr.splitlines()] == sizes


REPLAYED = {
    "deleted": (CHAT + "    del history[1:-2]\n", "trimmed"),
    "sliced": (CHAT + "    history = history[-4:]\n", "trimmed"),
    "window": (CHAT.replace("messages=history", "messages=history[-4:]"), "trimmed"),
    "filtered": (CHAT + "    history = [each for each in history if each['content']]\n", "trimmed"),
    "popped": (CHAT + "    history.pop(1)\n", "trimmed"),
    "edited": (CHAT + "    history[0]['content'] = answer\n", "trimmed"),
    "one turn": (CHAT.replace('    history.append({"role": "assistant", "content": answer})\n', ""), "no reply"),
    "another host": (CHAT.replace("OpenAI()", "OpenAI(base_url='https://llm.example.com/v1')"), "host"),
    "not stored": (CHAT.replace("temperature=0", "store=False"), "sets store"),
}


@pytest.mark.parametrize(("source", "why"), REPLAYED.values(), ids=REPLAYED)
def test_other_histories_are_replayed(source, why, tmp_path):
    (call,) = migrated(tmp_path, {"main.py": source}, accept=["endpoint"]).calls
    assert why in call.history
    assert "store=False" in (tmp_path / "main.py").read_text()


def test_it_is_opt_in_and_the_summary_says_who_keeps_what(tmp_path):
    write_project(tmp_path, {"chat.py": CHAT, "short.py": REPLAYED["popped"][0]})

    def run(*flags):
        command = [sys.executable, "-m", "to_responses_cli", "migrate", *flags]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)

    assert "store=True" not in run("--accept", "all").stdout
    summary = run("--history", "server").stderr
    assert "The service now keeps the conversations of 1 call\n  chat.py:8" in summary
    assert "the history is trimmed, filtered or edited\n      short.py:8" in summary


@pytest.mark.parametrize("says_so", [True, False])
def test_an_organisation_that_keeps_no_data_gets_the_whole_history(says_so):
    sent = []

    def create(**request):
        sent.append(len(request["input"]))
        if "previous_response_id" in request:
            raise type("Refused", (Exception,), {"code": "unsupported_parameter", "param": "previous_response_id"})
        return SimpleNamespace(id="resp_1", status="completed", store=not says_so, output=[reply])

    reply = {"role": "assistant", "content": "Yes."}
    history = [{"role": "user", "content": f"Is it {says_so}?"}]
    chained(create)(input=history)
    chained(create)(input=[*history, reply, {"role": "user", "content": "Why?"}])
    assert sent == ([1, 3] if says_so else [1, 1, 3])
