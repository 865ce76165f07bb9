"""Request data that changes between the place where it is written and the call, and data from unseen callers."""

import pytest
from support.projects import migrate, write_project
from support.runner import assert_same_behaviour

from to_responses.api import make_plan

HEAD = """\
import collections, functools, json, sys
import openai

client = openai.OpenAI()
LOADED = json.loads('[{"role": "user", "content": [{"type": "text", "text": "Hi"}]}]')
MORE = {"role": "user", "content": "Go on"}
SPEC = {"name": "look", "description": "Old", "parameters": {"type": "object", "properties": {}}}
TOOLS = [{"type": "function", "function": SPEC}]
"""
SEND = "print(CREATE(**options).choices[0].message.content)"
OPTIONS = 'options = {"model": "gpt-4o", "messages": turns}'
QUEUE = "collections.deque([*LOADED, MORE])"


def in_function(*lines, given="LOADED"):
    return "\n    ".join(["def run(turns):", *lines]) + f"\nrun({given})"


PROGRAMS = {
    "added to": in_function(OPTIONS, "turns.append(MORE)", SEND),
    "edited": in_function(OPTIONS, 'turns[0]["content"] = "Bye"', SEND),
    "each edited": in_function(OPTIONS, "for turn in turns:", '    turn["content"] = "Bye"', SEND),
    "shortened from the left": in_function(OPTIONS, "turns.popleft()", SEND, given=QUEUE),
    "rotated": in_function(OPTIONS, "turns.rotate()", SEND, given=QUEUE),
    "in a loop": in_function(OPTIONS, "for _ in range(2):", f"    {SEND}", "    turns.append(MORE)"),
    "by a callee": "def add(to):\n    to += [MORE]\n" + in_function(OPTIONS, "add(turns)", SEND),
    "a list of its own": in_function("own = [MORE]", OPTIONS.replace("turns", "own"), "own.extend(turns)", SEND),
    "kept in a field": """\
class Bot:
    def __init__(self):
        self.options = dict(model="gpt-4o", messages=LOADED)
    def ask(self):
        LOADED.append(MORE)
        print(CREATE(**self.options).choices[0].message.content)
Bot().ask()""",
    "tools": in_function(
        'options = {"model": "gpt-4o", "messages": [MORE], "tools": turns}',
        "turns.extend(TOOLS)",
        SEND,
        given='json.loads("[]")',
    ),
    "a key taken out of a function": """\
SPEC.pop("description")
print(CREATE(model="gpt-4o", messages=[MORE], tools=TOOLS).choices[0].message.content)""",
    "a copied reply that raises without calls": """\
turns = [MORE]
while True:
    reply = CREATE(model="gpt-4o", messages=turns, tools=TOOLS).choices[0].message
    try:
        turns.append({"role": "assistant", "content": reply.content, "tool_calls": [
            {"id": c.id, "type": "function", "function": {"name": c.function.name, "arguments": c.function.arguments}}
            for c in reply.tool_calls
        ]})
    except TypeError:
        break
    for call in reply.tool_calls:
        turns.append({"role": "tool", "tool_call_id": call.id, "content": "Done"})""",
}


def project(folder, source):
    source = f"{HEAD}{source}\n"
    return write_project(folder, {"main.py": source.replace("CREATE", "client.chat.completions.create")})


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_call_sends_what_the_data_has_by_then(name, runner, tmp_path):
    before = runner.run(project(tmp_path, PROGRAMS[name]))
    after = runner.run(migrate(tmp_path).folder)
    assert before.ending == "finished"
    assert set(after.apis) == {"responses"}
    assert_same_behaviour(before, after)


def test_a_list_that_changes_only_before_and_after_is_converted_in_its_dict(tmp_path):
    source = in_function("turns.append(MORE)", OPTIONS, SEND, "turns.append(MORE)")
    assert b'"input": to_input(turns)' in migrate(project(tmp_path, source)).changed["main.py"]


def test_a_list_on_an_object_out_of_view_is_converted_at_the_call(tmp_path):
    lines = OPTIONS.replace("turns", "turns.saved"), "turns.saved.append(MORE)", SEND
    source = "import vendor\n" + in_function(*lines, given="vendor.session()")
    assert b"**to_options(options)" in migrate(project(tmp_path, source)).changed["main.py"]


@pytest.mark.parametrize(("between", "held"), [("turns.append(MORE)", ["options"]), ("pass", [])])
def test_a_list_that_changes_after_a_partial_has_it_holds_the_call(between, held, tmp_path):
    bind = 'send = functools.partial(CREATE, model="gpt-4o", messages=turns)'
    (call,) = make_plan([project(tmp_path, in_function(bind, between, "print(send().id)"))]).calls
    assert [hold.reason for hold in call.holds] == held


@pytest.mark.parametrize(
    ("given", "main", "is_converted"),
    [("event", "pass", False), ('event["messages"]', "pass", True), ("event", "globals()[sys.argv[1]](LOADED)", True)],
)
def test_a_function_that_a_platform_or_a_name_may_call_gets_any_messages(given, main, is_converted, tmp_path):
    handler = f'def handle(event):\n    print(CREATE(model="gpt-4o", messages={given}).id)'
    source = f'{handler}\nif __name__ == "__main__":\n    {main}'
    assert (b"to_input(" in migrate(project(tmp_path, source)).changed["main.py"]) == is_converted


ASYNC_CALL = 'openai.AsyncOpenAI().chat.completions.create(model="gpt-4o", messages=turns)'
QUEUED = f"    jobs.append({ASYNC_CALL})"
GATHERED = "print([each.id for each in await asyncio.gather(*jobs)])"


@pytest.mark.parametrize(
    ("lines", "held"),
    [
        ([f"job = {ASYNC_CALL}", "turns.append(MORE)", "print((await job).id)"], ["options"]),
        ([f"job = {ASYNC_CALL}", "reply = await job", "turns.append(MORE)", "print(reply.id)"], []),
        (["for _ in range(2):", "    turns.append(MORE)", QUEUED, GATHERED], ["options"]),
        (
            [
                "for _ in range(2):",
                "    turns = [*LOADED]",
                "    turns.append(MORE)",
                QUEUED,
                GATHERED,
            ],
            [],
        ),
    ],
)
def test_a_list_that_changes_before_its_call_is_awaited_holds_it(lines, held, tmp_path):
    source = "import asyncio\nasync " + in_function("jobs = []", *lines)
    source = source.replace("run(LOADED)", "asyncio.run(run(LOADED))")
    (call,) = make_plan([project(tmp_path, source)]).calls
    assert [hold.reason for hold in call.holds] == held
