"""The audit of code that already calls Responses. In each program, `# ! name` marks a line that has a finding."""

import re
from textwrap import dedent

import pytest
from support.projects import write_project

from to_responses.audit import calls, reads
from to_responses.planning.plan import make_plan

PRELUDE = """\
import openai
from openai import OpenAI
client = OpenAI()
NESTED = {"type": "function", "function": {"name": "f", "parameters": {}}}
FLAT = {"type": "function", "name": "f", "parameters": {}}
"""
ASK = 'client.responses.create(model="m", input="Hi")'
CHAT = 'client.chat.completions.create(model="m", messages=[])'

MISTAKES = {
    "choices": "print(ASK.choices[0].message.content)  # ! chat-field",
    "usage in a broad try": """
        try:
            usage = ASK.usage
            if usage:
                print(usage.prompt_tokens)  # ! chat-field
        except Exception:
            pass
    """,
    "a silent default": 'print(getattr(ASK.usage, "completion_tokens", 0))  # ! chat-field',
    "through a wrapper": """
        class Bot:
            def __init__(self):
                self.client = openai.AsyncOpenAI()
            async def ask(self):
                return await self.client.responses.create(model="m", input="Hi")
        async def main():
            print((await Bot().ask()).choices)  # ! chat-field
    """,
    "a reader that one caller has outgrown": """
        def text(result):
            return result.choices[0].message.content  # ! chat-field
        print(text(CHAT), text(ASK))
    """,
    "in the branch for Responses": """
        def ask(use_responses):
            if use_responses:
                return ASK.choices  # ! chat-field
    """,
    "events": """
        for event in client.responses.create(model="m", input="Hi", stream=True):
            print(event.choices[0].delta.content)  # ! chat-field
        with client.responses.stream(model="m", input="Hi") as stream:
            print(stream.get_final_response().usage.prompt_tokens)  # ! chat-field
    """,
    "a raw response": """
        raw = client.responses.with_raw_response.create(model="m", input="Hi")
        print(raw.parse().choices)  # ! chat-field
    """,
    "a call's function": """
        for item in ASK.output:
            if item.type == "function_call":
                print(item.function.name)  # ! chat-field
    """,
    "keywords": """
        client.responses.create(
            model="m",
            messages=[],  # ! chat-request
            max_tokens=50,  # ! chat-request
        )
    """,
    "options": """
        def ask(**options):
            client.responses.create(model="m", input="Hi", **options)  # ! chat-request
        ask(seed=1)
    """,
    "an untraced client": """
        def ask(other):
            other.responses.create(model="m", input="Hi", n=2)  # ! chat-request
    """,
    "a part": """
        message = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "u"}}]}
        client.responses.create(model="m", input=[message])  # ! chat-request
    """,
    "a schema": """
        schema = {"type": "json_schema", "json_schema": {"name": "n", "schema": {}}}
        client.responses.create(model="m", input="Hi", text={"format": schema})  # ! chat-request
    """,
    "tools shared with Chat": """
        tools = [FLAT, NESTED]
        client.chat.completions.create(model="m", messages=[], tools=tools)
        client.responses.create(model="m", input="Hi", tools=tools)  # ! nested-tool
    """,
    "a tool choice": 'client.responses.create(model="m", input="Hi", tool_choice=NESTED)  # ! nested-tool',
    "a model's tool": """
        client.responses.create(model="m", input="Hi", tools=[openai.pydantic_function_tool(int)])  # ! nested-tool
    """,
    "a tool message": """
        history = [{"role": "user", "content": "Hi"}]
        while True:
            response = client.responses.create(model="m", input=history)  # ! tool-role
            history += response.output
            for item in response.output:
                if item.type == "function_call":
                    history.append({"role": "tool", "tool_call_id": item.call_id, "content": "4"})
    """,
    "tool calls on a message": """
        client.responses.create(model="m", input=[{"role": "assistant", "tool_calls": [{}]}])  # ! tool-role
    """,
    "the first item": "print(ASK.output[0].content[0].text)  # ! first-output",
    "the first item by name": """
        items = ASK.output
        if items:
            first = items[0]  # ! first-output
            print(first.content[0].text)
    """,
    "an item's id": """
        response = ASK
        calls = [item for item in response.output if item.type == "function_call"]
        outputs = [{"type": "function_call_output", "call_id": call.id, "output": "4"} for call in calls]  # ! item-id
        client.responses.create(model="m", input=outputs, previous_response_id=response.id)
    """,
    "a history in a loop": """
        history, last = [], None
        while True:
            history.append({"role": "user", "content": input()})
            response = client.responses.create(input=history, previous_response_id=last)  # ! replayed-history
            last = response.id
    """,
    "a history on an object": """
        class Bot:
            def __init__(self):
                self.turns = []
                self.last = None
            def say(self, text):
                self.turns.append({"role": "user", "content": text})
                reply = client.responses.create(input=self.turns, previous_response_id=self.last)  # ! replayed-history
                self.last = reply.id
    """,
    "a second turn": """
        def talk():
            turns = [{"role": "user", "content": "Hi"}]
            one = client.responses.create(model="m", input=turns)
            more = [{"role": "user", "content": "More"}]
            client.responses.create(model="m", input=turns + more, previous_response_id=one.id)  # ! replayed-history
            client.responses.create(input=[*one.output, *more], previous_response_id=one.id)  # ! replayed-history
    """,
    "instructions on the first call": """
        one = client.responses.create(model="m", input="Hi", instructions="Be brief.")
        client.responses.create(model="m", input="More", previous_response_id=one.id)  # ! dropped-instructions
    """,
    "instructions on the first pass": """
        def say(last):
            options = {}
            if last:
                options["previous_response_id"] = last
            else:
                options["instructions"] = "Be brief."
            client.responses.create(model="m", input="Hi", **options)  # ! dropped-instructions
            client.responses.create(  # ! dropped-instructions
                model="m", input="Hi", previous_response_id=last, instructions="Be brief." if last is None else None
            )
    """,
}

NEAR_MISSES = {
    "a probe": """
        def text(result):
            if hasattr(result, "choices"):
                return result.choices[0].message.content
            return str(result)
        text(ASK)
    """,
    "an early return": """
        def text(result, new):
            if new:
                return result.output_text
            return result.choices[0].message.content
        text(ASK, True)
    """,
    "a flag that picks the call and the reader": """
        def old(result):
            return result.choices
        def ask(flag):
            result = ASK if flag else CHAT
            return str(result) if flag else old(result)
    """,
    "a flag that the caller sets": """
        def ask(flag):
            return ASK if flag else CHAT
        print(ask(False).choices)
    """,
    "overrides in pairs": """
        class Old:
            def run(self):
                return self.read(self.ask())
            def ask(self):
                return CHAT
            def read(self, result):
                return result.choices
        class New(Old):
            def ask(self):
                return ASK
            def read(self, result):
                return result.output_text
        Old().run(), New().run()
    """,
    "fallbacks": """
        def count(usage):
            return getattr(usage, "prompt_tokens", None) or getattr(usage, "input_tokens", 0)
        count(ASK.usage)
        try:
            print(ASK.choices)
        except AttributeError:
            pass
    """,
    "a name used again": "result = ASK\nresult = CHAT\nprint(result.choices)",
    "an ORM": "def vote(survey):\n    return survey.responses.create(n=1).choices",
    "another SDK": 'import groq\ngroq.Groq().responses.create(model="m", messages=[])',
    "either method": """
        def ask(flag):
            create = client.responses.create if flag else client.chat.completions.create
            create(model="m", seed=1)
    """,
    "options that are renamed": """
        def ask(**options):
            if "max_tokens" in options:
                options["max_output_tokens"] = options.pop("max_tokens")
            client.responses.create(model="m", input="Hi", **options)
        ask(max_tokens=50)
    """,
    "options that a parameter takes": """
        def ask(max_tokens=None, **options):
            client.responses.create(model="m", input="Hi", max_output_tokens=max_tokens, **options)
        ask(**{"max_tokens": 50})
    """,
    "options for either API": """
        def ask(flag):
            options = {"model": "m"}
            if flag:
                options["input"] = "Hi"
            else:
                options["messages"] = []
            return client.responses.create(**options) if flag else client.chat.completions.create(**options)
    """,
    "tools that are converted": """
        def flatten(tools):
            flat = []
            for tool in tools:
                if "function" in tool:
                    flat.append({"type": "function", **tool["function"]})
                else:
                    flat.append(tool)
            return flat
        client.responses.create(model="m", input="Hi", tools=flatten([NESTED]))
    """,
    "tools that are changed in place": """
        NESTED.update(NESTED.pop("function"))
        client.responses.create(model="m", input="Hi", tools=[NESTED])
    """,
    "tools for either API": """
        def ask(flag):
            tools = [FLAT] if flag else [NESTED]
            if flag:
                client.responses.create(model="m", input="Hi", tools=tools)
    """,
    "a model's tool in parse": 'client.responses.parse(input="Hi", tools=[openai.pydantic_function_tool(int)])',
    "a tool message that is filtered": """
        history = [{"role": "tool", "content": "4"}]
        client.responses.create(model="m", input=[each for each in history if each["role"] != "tool"])
    """,
    "a result for either API": """
        def answer(history, flag):
            if flag:
                history.append({"type": "function_call_output", "call_id": "c", "output": "4"})
            else:
                history.append({"role": "tool", "tool_call_id": "c", "content": "4"})
        history = []
        answer(history, True)
        client.responses.create(model="m", input=history)
    """,
    "the first item after a test": """
        response = ASK
        if response.output[0].type == "message":
            print(response.output[0].content[0].text)
    """,
    "the first message": 'print([item for item in ASK.output if item.type == "message"][0].content[0].text)',
    "the last item": "print(ASK.output[-1].content[0].text)",
    "an id as a fallback": """
        for item in ASK.output:
            output = {"type": "function_call_output", "call_id": item.call_id or item.id, "output": "4"}
            client.responses.create(model="m", input=[output])
    """,
    "an id on both items": """
        for item in ASK.output:
            call = {"type": "function_call", "call_id": item.id, "name": item.name, "arguments": item.arguments}
            output = {"type": "function_call_output", "call_id": item.id, "output": "4"}
            client.responses.create(model="m", input=[call, output])
    """,
    "only the new turns": """
        history, pending, last = [], [], None
        while True:
            fresh = []
            for turns in (history, pending, fresh):
                turns.append({"role": "user", "content": input()})
            last = client.responses.create(model="m", input=history[-1:], previous_response_id=last).id
            last = client.responses.create(model="m", input=fresh, previous_response_id=last).id
            last = client.responses.create(model="m", input=pending, previous_response_id=last).id
            pending.clear()
    """,
    "the history until there is an id": """
        history, last = [], None
        while True:
            turn = {"role": "user", "content": input()}
            history.append(turn)
            last = client.responses.create(model="m", input=[turn] if last else history, previous_response_id=last).id
    """,
    "a list that is built for each turn": """
        def turns(text):
            return [{"role": "user", "content": text}]
        one = client.responses.create(model="m", input=turns("Hi"))
        client.responses.create(model="m", input=turns("More"), previous_response_id=one.id)
    """,
    "instructions on every turn": """
        one = client.responses.create(model="m", input="Hi", instructions="Be brief.")
        client.responses.create(model="m", input="More", instructions="Be long.", previous_response_id=one.id)
        client.responses.create(input=[{"role": "developer", "content": "Be long."}], previous_response_id=one.id)
        def more(**options):
            client.responses.create(model="m", input="More", previous_response_id=one.id, **options)
    """,
}


def program(body):
    return PRELUDE + dedent(body).replace("ASK", ASK).replace("CHAT", CHAT) + "\n"


def found(folder, files, *paths):
    write_project(folder, files)
    plan = make_plan([folder / each for each in paths] or [folder])
    findings = [(each.position.path, each.position.line, each.name) for each in plan.findings()]
    assert plan.problems == []
    return findings


@pytest.mark.parametrize("case", MISTAKES)
def test_a_mistake_is_found_on_its_line(tmp_path, case):
    source = program(MISTAKES[case])
    marks = ((number, re.search(r"# ! ([\w-]+)", line)) for number, line in enumerate(source.splitlines(), 1))
    assert found(tmp_path, {"app.py": source}) == [("app.py", number, mark[1]) for number, mark in marks if mark]


@pytest.mark.parametrize("case", NEAR_MISSES)
def test_correct_code_has_no_finding(tmp_path, case):
    assert found(tmp_path, {"app.py": program(NEAR_MISSES[case])}) == []


def test_a_finding_counts_where_its_own_file_is_selected(tmp_path):
    files = {
        "pyproject.toml": "",
        "llm.py": program("def ask():\n    return ASK"),
        "app.py": "from llm import ask\nprint(ask().choices)\n",
    }
    assert found(tmp_path, files, "app.py") == [("app.py", 2, "chat-field")]
    assert found(tmp_path, files, "llm.py") == []


def test_tests_are_not_audited(tmp_path):
    assert found(tmp_path, {"tests/test_app.py": program(MISTAKES["choices"])}) == []


def test_a_file_without_a_responses_call_is_not_parsed(tmp_path):
    assert found(tmp_path, {"app.py": "import responses\nresponses.add(\n"}) == []


@pytest.mark.parametrize(("module", "step"), [(calls, "find_sites"), (reads, "fields")])
def test_a_fault_in_one_file_is_a_problem_and_the_rest_is_audited(tmp_path, monkeypatch, module, step):
    real = getattr(module, step)

    def faulty(subject, *rest):
        if getattr(subject, "module", subject).path == "a.py":
            raise KeyError
        return real(subject, *rest)

    monkeypatch.delenv("TO_RESPONSES_DEBUG", raising=False)
    monkeypatch.setattr(module, step, faulty)
    plan = make_plan([write_project(tmp_path, dict.fromkeys(["a.py", "b.py"], program(MISTAKES["choices"])))])
    assert [each.position.path for each in plan.findings()] == ["b.py"]
    assert [(each.position.path, each.message) for each in plan.problems] == [("a.py", "internal error: KeyError")]
