"""Errors that surface away from the call, and code whose only effect is that it can fail or yield."""

import pytest
from support.projects import migrate, write_project
from support.runner import assert_same_behaviour

from to_responses.api import make_plan

HEAD = """\
import asyncio, concurrent.futures
import openai, pydantic

class Town(pydantic.BaseModel):
    name: str

class Towns(pydantic.BaseModel):
    names: list[str]
    def __len__(self):
        return len(self.names)

client, later = openai.OpenAI(), openai.AsyncOpenAI()
TOOLS = [{"type": "function", "function": {"name": "look", "parameters": {"type": "object", "properties": {}}}}]
"""
ASK = 'model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]'
CALL, COROUTINE = (f"{each}.chat.completions.create({ASK})" for each in ("client", "later"))
STREAM = COROUTINE.removesuffix(")") + ", stream=True)"
PARSE = f"later.chat.completions.parse({ASK}, response_format=Town)"
GATEWAY = COROUTINE.replace("later", 'openai.AsyncOpenAI(base_url="https://openrouter.ai/api/v1")')
TEXT, PARSED = "print(reply.choices[0].message.content)", "print(reply.choices[0].message.parsed)"
LOOP = "async for chunk in reply:\n    print(chunk.choices[0].delta.content)"
SEARCH = 'openai.BadRequestError as error:\n    return error.param == "messages"'


def in_main(*lines):
    return "\n".join(["async def main():", *lines]).replace("\n", "\n    ") + "\nasyncio.run(main())"


def waited(made, handler, read, wait="await pending"):
    return in_main(f"pending = {made}", f"try:\n    reply = {wait}\nexcept {handler}", read)


def gathered(made, read, error="Exception"):
    results = f"await asyncio.gather(*[{made} for _ in range(2)], return_exceptions=True)"
    body = f"if isinstance(reply, {error}):\n    continue\n{read}".replace("\n", "\n    ")
    return in_main(f"for reply in {results}:\n    {body}")


def optional(tried):
    ask = f"def ask():\n    try:\n        return {CALL}\n    except openai.APIError:\n        return None"
    return f"{ask}\nreply = ask()\ntry:\n    {tried}\nexcept AttributeError:\n    print('No answer')"


SUBMIT = f"concurrent.futures.ThreadPoolExecutor().submit(client.chat.completions.create, {ASK})"
WAIT = "(await asyncio.wait([pending]))[0].pop().result()"
OWN = f"async def ask():\n    return (await {COROUTINE}).choices[0].message.content\n"
HOLDS = {
    "a task that is done": (OWN + waited("asyncio.create_task(ask())", SEARCH, "print(reply)", WAIT), "error-words"),
    "a field of a gathered error": (
        OWN + gathered("ask()", "print(reply)").replace("continue", 'print(reply.param == "messages")'),
        "error-words",
    ),
    "a callback that asks for the error": (
        OWN
        + in_main(
            "task = asyncio.create_task(ask())",
            'task.add_done_callback(lambda done: print(done.exception().param == "messages"))',
            "await asyncio.sleep(1)",
        ),
        "error-words",
    ),
    "a dump with parsed arguments": (
        in_main(
            f"reply = await {PARSE.replace('response_format=Town', 'tools=[openai.pydantic_function_tool(Town)]')}",
            'print(reply.choices[0].message.tool_calls[0].model_dump()["function"]["parsed_arguments"])',
        ),
        "serialised",
    ),
    "a coroutine": (waited(COROUTINE, SEARCH, TEXT), "error-words"),
    "a task": (waited(f"asyncio.create_task({COROUTINE})", SEARCH, TEXT), "error-words"),
    "a future": (waited(SUBMIT, SEARCH, TEXT, "pending.result()"), "error-words"),
    "a task with a plain handler": (waited(COROUTINE, "openai.APIError:\n    return", TEXT), None),
    "a stream": (waited(STREAM, "openai.RateLimitError:\n    return", LOOP), "stream-loop"),
    "a cut answer": (waited(PARSE, "openai.LengthFinishReasonError:\n    return", PARSED), "finish-error"),
    "gathered texts": (gathered(COROUTINE, TEXT), None),
    "gathered streams": (gathered(STREAM, LOOP), "stream-loop"),
    "gathered models": (gathered(PARSE, PARSED), "finish-error"),
    "gathered from a gateway": (gathered(GATEWAY, TEXT), "unknown-use"),
    "a count that fails on None": (optional("assert len(reply.choices) == 1"), "unknown-use"),
    "a message that fails on None": (optional("message = reply.choices[0].message"), "unknown-use"),
    "a text that still fails on None": (optional(TEXT), None),
    "a model that may be false": (in_main(f"reply = await {PARSE.replace('Town', 'Towns')}", PARSED), "chat-keyword"),
}


def project(folder, source):
    return write_project(folder, {"main.py": f"{HEAD}{source}\n"})


@pytest.mark.parametrize("name", HOLDS)
def test_a_call_is_held_if_a_handler_would_miss_its_error(name, tmp_path):
    source, reason = HOLDS[name]
    (call,) = make_plan([project(tmp_path, source)], accept=["all"] * ("gateway" in name)).calls
    assert {hold.reason for hold in call.holds} == ({reason} if reason else set())


WITH_TOOLS = 'client.chat.completions.create(model="gpt-4o", messages=turns, tools=TOOLS).choices[0].message'
TURNS = 'turns = [{"role": "user", "content": "Hi"}]'
PROGRAMS = {
    "a class among gathered errors": f"async def ask():\n    reply = await {PARSE}\n    {PARSED}\n"
    + gathered("ask()", "print('Not cut')", "openai.LengthFinishReasonError"),
    "the only yield": f"""\
def others(reply):
    if len(reply.choices) > 1:
        yield "More"
print(list(others({CALL})))""",
    "a global that gets another answer": f"""\
{TURNS}
def answer():
    global message
    turns.append(message)
    turns.extend([{{"role": "tool", "tool_call_id": call.id, "content": "Done"}} for call in message.tool_calls])
    message = {WITH_TOOLS}
message = {WITH_TOOLS}
if message.tool_calls:
    answer()
    print(bool(message.tool_calls))""",
    "a result that is merged into": f"""\
{TURNS}
message = {WITH_TOOLS}
turns.append(message)
for call in message.tool_calls or []:
    result = {{"role": "tool", "tool_call_id": call.id, "content": ""}}
    turns.append(result)
    result |= {{"content": "Done"}}
print({WITH_TOOLS}.content)""",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_program_does_what_it_did(name, runner, tmp_path):
    scenario = "length" if "errors" in name else "plain"
    before = runner.run(project(tmp_path, PROGRAMS[name]), scenario)
    after = runner.run(migrate(tmp_path).folder, scenario)
    assert before.ending == "finished"
    assert set(after.apis) == {"responses"}
    assert_same_behaviour(before, after)
