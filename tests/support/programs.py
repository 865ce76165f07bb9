"""Hypothesis strategies that compose a program from a client, a request, a way to carry the result and a reader.

Pieces meet at fixed names: a client piece sets `client`, a request piece `messages`, and a reader reads `result`.
Each table ends with pieces that a careless rewrite would break, whether the tool holds them or handles them.
"""

from dataclasses import dataclass
from textwrap import indent

from hypothesis import strategies as st

CLIENTS = [
    "client = openai.OpenAI()",
    "client = openai",
    "from openai import OpenAI as Sdk\nclient = Sdk(timeout=9).with_options(max_retries=0)",
    "def connect():\n    return openai.OpenAI(api_key='k')\nclient = connect()",
    "class Services:\n    def __init__(self):\n        self.llm = openai.OpenAI()\nclient = Services().llm",
    "client = openai.AzureOpenAI(azure_endpoint='https://a.example', api_key='k', api_version='2025-04-01-preview')",
    "client = openai.OpenAI(base_url='https://api.agtcloud.cn/v1')",
    "client = openai.AzureOpenAI(azure_endpoint='https://a.example', api_key='k', api_version='2024-06-01')",
]

ASK = "{'role': 'user', 'content': 'Answer in JSON'}"
MESSAGES = [
    f"messages = [{ASK}]",
    f"messages = [{{'role': 'system', 'content': 'Be brief'}}]\nmessages.append({ASK})",
    "messages = [dict(role='user', content=f'JSON {n}') for n in range(2)]",
    f"def opening():\n    return [{ASK}]\nmessages = [] + opening()",
    f"messages = json.loads(json.dumps([{ASK}]))",
    f"messages = [{ASK}]\nmessages[0]['seen'] = True",
    "messages = [{'role': 'user', 'content': [{'type': 'text', 'text': 'JSON'}]}]",
    f"picture = {{'type': 'image_url', 'image_url': {{'url': 'data:,'}}}}\nprint(picture['type'])\n"
    f"messages = [{ASK}, {{'role': 'user', 'content': [picture]}}]",
    "messages = [{'role': 'user', 'name': 'ann', 'content': 'JSON'}]",
]

KEYWORDS = [
    {},
    {"max_tokens": "64", "temperature": "0"},
    {"max_completion_tokens": "None", "n": "1", "stop": "None"},
    {"reasoning_effort": "'low'", "verbosity": "'high'"},
    {"response_format": "{'type': 'json_object'}"},
    {"store": "True", "user": "'u1'", "timeout": "30"},
    {"presence_penalty": "0.0", "seed": "openai.NOT_GIVEN"},
    {"seed": "0"},
    {"max_tokens": "8"},
]

# `CALL` is the call, and `READ` the statements that read `result`.
CARRIERS = [
    "result = CALL\nREAD",
    "first = CALL\nresult = first\nREAD",
    "def fetch():\n    return CALL\nresult = fetch()\nREAD",
    "def show(result):\n    READ\nshow(CALL)",
    "def fetch():\n    return 'tag', CALL\n_, result = fetch()\nREAD",
    "def produce():\n    yield CALL\nfor result in produce():\n    READ",
    "class Job:\n    def run(self):\n        self.outcome = CALL\njob = Job()\njob.run()\nresult = job.outcome\nREAD",
    "results = []\nresults.append(CALL)\nfor result in results:\n    READ",
    "box = {'value': CALL}\nresult = box['value']\nREAD",
    "import asyncio\nasync def go():\n    result = await asyncio.to_thread(lambda: CALL)\n    READ\nasyncio.run(go())",
    "def fetch():\n    return CALL\nresult = globals()['fet' + 'ch']()\nREAD",
    "import queue\nline = queue.Queue()\nline.put(CALL)\nresult = line.get()\nREAD",
]

TEXT_READERS = [
    "print(result.choices[0].message.content or '')",
    "text = result.choices[0].message.content\nprint('nothing' if text is None else text.strip())",
    "choice = result.choices[0]\nprint(choice.finish_reason, choice.message.refusal)",
    "if result.choices and result.choices[0].message.content:\n    print(result.choices[0].message.content.upper())",
    "for choice in result.choices:\n    print(choice.message.role, choice.message.content or '-')",
    "usage = result.usage\nprint(usage.prompt_tokens, getattr(usage, 'completion_tokens', 0), result.created)",
    "print(result.usage.prompt_tokens_details.cached_tokens, result.model)",
    "print(sorted(result.model_dump(exclude_none=True)))",
    "print(result.system_fingerprint)",
]

TOOL = "{'name': 'look', 'parameters': {'type': 'object', 'properties': {'at': {'type': 'string'}}}}"
TOOLS = [
    f"tools = [{{'type': 'function', 'function': {TOOL}}}]",
    "tools = [{'type': 'function', 'function': {'name': name}} for name in ('left', 'right')]",
    f"spec = {TOOL}\ntools = [{{'type': 'function', 'function': spec}}]\nprint(tools[0]['function']['name'])",
    "import pydantic\nclass Look(pydantic.BaseModel):\n    at: str\ntools = [openai.pydantic_function_tool(Look)]",
]

ANSWER_CALLS = """
for call in message.tool_calls or []:
    messages.append({'role': 'tool', 'tool_call_id': call.id, 'content': call.function.name})
final = client.chat.completions.create(model='gpt-5.4', messages=messages)
print(final.choices[0].message.content or '')"""
TOOL_READERS = [
    "for call in result.choices[0].message.tool_calls or []:\n    print(call.id, call.type, call.function.arguments)",
    "calls = result.choices[0].message.tool_calls\nprint(calls is None or [c.function.name for c in calls])",
    "if result.choices[0].finish_reason == 'tool_calls':\n"
    "    print(result.choices[0].message.tool_calls[0].function.name)",
    "message = result.choices[0].message\nmessages.append(message)" + ANSWER_CALLS,
    "message = result.choices[0].message\nmessages.append(message)" + ANSWER_CALLS + "\nprint(len(messages))",
    "message = result.choices[0].message\nmessages.append(message.model_dump(exclude_none=True))" + ANSWER_CALLS,
]

STREAM_READERS = [
    "for chunk in result:\n    print(chunk.choices[0].delta.content or '', end='')",
    "print(''.join(chunk.choices[0].delta.content or '' for chunk in result))",
    "print([c.choices[0].delta.content for c in result if c.choices[0].delta.content])",
    "text = ''\nfor chunk in result:\n    delta = chunk.choices[0].delta\n"
    "    if delta.content is not None:\n        text += delta.content\nprint(text)",
    "for chunk in result:\n    if chunk.choices[0].finish_reason:\n        print(chunk.choices[0].finish_reason)",
    "with result as opened:\n    for chunk in opened:\n        if piece := chunk.choices[0].delta.content:\n"
    "            print(piece)\n            break",
    "for chunk in result:\n    if chunk.choices[0].delta.content is None:\n        break\n"
    "    print(chunk.choices[0].delta.content, end='')",
    "print(next(result).choices[0].delta.role)",
]

ANSWERS = ["plain", "reasoning", "length", "refusal", "http-429"]
FAILURES = ["stream-failed", "stream-error", "stream-unfinished"]


@dataclass(frozen=True)
class Program:
    source: str
    scenario: str

    def __repr__(self):
        return f"# scenario: {self.scenario}\n{self.source}"


def splat(keywords):
    return "options = {" + ", ".join(f"{name!r}: {value}" for name, value in keywords.items()) + "}", "**options"


def spelled(keywords):
    return "", ", ".join(f"{name}={value}" for name, value in keywords.items())


def with_reader(carrier, reader):
    lines = [indent(reader, line[:-4]) if line.endswith("READ") else line for line in carrier.splitlines()]
    return "\n".join(lines)


@st.composite
def programs(draw, readers, scenarios, setups=("",), **fixed):
    def pick(table):
        return draw(st.sampled_from(table))

    keywords = {"model": "'gpt-5.4'", "messages": "messages"} | pick(KEYWORDS) | fixed
    options, arguments = pick([spelled, spelled, splat])(keywords)
    carrier = pick(CARRIERS).replace("CALL", f"client.chat.completions.create({arguments})")
    pieces = ["import json\nimport openai", pick(CLIENTS), pick(MESSAGES), pick(setups), options]
    pieces.append(with_reader(carrier, pick(readers)))
    return Program("\n".join(filter(None, pieces)) + "\n", pick(scenarios))


PROGRAMS = {
    "text": programs(TEXT_READERS, [*ANSWERS, "content-filter"]),
    "tools": programs(TOOL_READERS, ["plain", "reasoning", "no-tool-call"], TOOLS, tools="tools"),
    "stream": programs(STREAM_READERS, ANSWERS + FAILURES, stream="True"),
}
