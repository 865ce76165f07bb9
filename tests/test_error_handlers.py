"""The ways in which a program can wait for an error, and what each does to the call."""

import pytest
from support.projects import write_project

from to_responses.api import make_plan

HEAD = """\
import asyncio, re, traceback
import backoff, openai, pydantic, tenacity

class Town(pydantic.BaseModel):
    name: str

class Failed(Exception):
    pass

"""
CREATE = 'openai.OpenAI().chat.completions.create(model="gpt-4o", messages=[]{})'
TEXT = CREATE.format("") + ".choices[0].message.content"
PARSED = CREATE.format(", response_format=Town").replace("create", "parse") + ".choices[0].message.parsed"


def caught(classes, *body):
    return "\n    ".join([f"try:\n    print({TEXT})\nexcept {classes} as error:", *body])


def decorated(decorator, value=TEXT):
    return f"@{decorator}\ndef ask():\n    return {value}\nanswer = ask()"


def plan_of(folder, source):
    return make_plan([write_project(folder, {"main.py": f"{HEAD}{source}\n"})])


SEARCHES = {
    "pattern": caught("openai.BadRequestError", r'print(re.search(r"(\d+) tokens", error.message))'),
    "body": caught("openai.APIError", 'print(error.response.json()["error"].get("param") == "messages")'),
    "longer text": caught("Exception", 'text = f"failed: {error}"', 'print("temperature" in text)'),
    "traceback": caught("Exception", 'print("temperature" in traceback.format_exc())'),
    "kept for later": caught("Exception", "last = error") + '\nprint("Unsupported" in f"{last}")',
    "tenacity": decorated('tenacity.retry(retry=tenacity.retry_if_exception_message(match=".*value.*"))'),
    "backoff": decorated('backoff.on_exception(backoff.expo, openai.APIError, giveup=lambda e: "large" in str(e))'),
    "own error": f"""\
def ask():
    try:
        return {TEXT}
    except openai.OpenAIError as error:
        raise Failed(str(error))
try:
    print(ask())
except Failed as failure:
    print("max_tokens" in str(failure))""",
    "gathered": """\
async def ask():
    reply = await openai.AsyncOpenAI().chat.completions.create(model="gpt-4o", messages=[])
    return reply.choices[0].message.content
async def main():
    for each in await asyncio.gather(ask(), return_exceptions=True):
        print(isinstance(each, Exception) and "large" in str(each))
asyncio.run(main())""",
}
HARMLESS = {
    "same words": caught("Exception", 'print("rate limit" in str(error).lower() or "429" in str(error))'),
    "another error": caught("openai.RateLimitError", 'print("tokens per min" in error.message)'),
    "only passed on": caught("Exception", 'answer = f"failed: {error}"') + '\nprint("yes" in answer)',
}


@pytest.mark.parametrize("name", [*SEARCHES, *HARMLESS])
def test_a_search_of_an_errors_words_holds_the_call_if_they_may_differ(name, tmp_path):
    (call,) = plan_of(tmp_path, (SEARCHES | HARMLESS)[name]).calls
    assert {hold.reason for hold in call.holds} == ({"error-words"} if name in SEARCHES else set())


ON_RATE_LIMIT = "tenacity.retry(retry=tenacity.retry_if_exception_type(openai.RateLimitError))"
ON_INVALID = "retry=tenacity.retry_if_exception_type(pydantic.ValidationError)"
LOOP = "\nfor chunk in answer:\n    print(chunk.choices[0].delta.content)"


@pytest.mark.parametrize(
    ("source", "helper"),
    [
        (decorated(ON_RATE_LIMIT, CREATE.format(", stream=True")) + LOOP, "raise_early_error"),
        (decorated("tenacity.retry(wait=tenacity.wait_fixed(1))", PARSED), "raise_if_cut"),
        (f"for attempt in tenacity.Retrying({ON_INVALID}):\n    with attempt:\n        {PARSED}", "parse_unless_cut"),
    ],
)
def test_a_retry_library_gets_the_error_that_it_got(source, helper, tmp_path):
    (main,) = [each.new for each in plan_of(tmp_path, source).patch().changes if each.path.endswith("main.py")]
    assert f"return {helper}(".encode() in main or f"    {helper}(".encode() in main
