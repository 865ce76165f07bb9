"""A program for the tests: each form of call, with all that it gives printed. `switched` is put in by the tool."""

import asyncio
import functools
import re

import openai
import pydantic

client, async_client = openai.OpenAI(), openai.AsyncOpenAI()
azure = openai.AzureOpenAI(
    azure_endpoint="https://shop.openai.azure.com", azure_deployment="main", api_key="k", api_version="2024-02-01"
)
ASK = {"model": "gpt-5.4", "messages": [{"role": "user", "content": "Hello"}]}
TOOLS = [{"type": "function", "function": {"name": name}} for name in ("left", "right")]
ONLY_CHAT_HAS = {"id", "system_fingerprint", "obfuscation", "usage"}


class Verdict(pydantic.BaseModel):
    word: str


def show(result):
    usage = result.usage and (result.usage.prompt_tokens, result.usage.completion_tokens_details.reasoning_tokens)
    print(type(result).__name__, usage, result.model_dump(exclude=ONLY_CHAT_HAS, warnings=False))


def attempt(form):
    try:
        result = form()
        if asyncio.iscoroutine(result):
            loop.run_until_complete(result)
    except (openai.OpenAIError, pydantic.ValidationError) as error:
        print(form.__name__, type(error).__name__, getattr(error, "status_code", ""), re.sub(r"\W.*", "", str(error)))


loop = asyncio.new_event_loop()


@attempt
def with_tools():
    messages = list(ASK["messages"])
    first = client.chat.completions.create(model="gpt-5.4", messages=messages, tools=TOOLS)
    show(first)
    messages.append(first.choices[0].message)
    for call in first.choices[0].message.tool_calls or ():
        messages.append({"role": "tool", "tool_call_id": call.id, "content": "done"})
    show(client.chat.completions.create(model="gpt-5.4", messages=messages, tools=TOOLS))


@attempt
def streamed():
    for chunk in client.chat.completions.create(
        **ASK, tools=TOOLS, stream=True, stream_options={"include_usage": True}
    ):
        show(chunk)


@attempt
def parsed():
    show(client.chat.completions.parse(**ASK, response_format=Verdict))


@attempt
def stream_helper():
    with client.chat.completions.stream(**ASK) as stream:
        print([event.type for event in stream])
        show(stream.get_final_completion())


@attempt
def raw():
    response = client.with_raw_response.chat.completions.create(**ASK, logprobs=True, top_logprobs=2)
    print(response.headers["x-request-id"], response.http_request.url.path, response.elapsed.days)
    show(response.parse())


@attempt
def streaming_response():
    with client.chat.completions.with_streaming_response.create(**ASK) as response:
        show(response.parse())


@attempt
def module_level_by_reference():
    show(functools.partial(openai.chat.completions.create, functions=[{"name": "old"}])(**ASK))


@attempt
def on_azure():
    print(azure.chat.completions.create(**ASK).choices[0].message.content)


@attempt
async def awaited():
    show((await asyncio.gather(async_client.chat.completions.create(**ASK)))[0])
    show(await async_client.chat.completions.parse(**ASK, response_format=Verdict))


@attempt
async def streamed_asynchronously():
    async with async_client.chat.completions.stream(**ASK) as stream:
        async for event in stream:
            print(event.type, getattr(event, "delta", ""))
