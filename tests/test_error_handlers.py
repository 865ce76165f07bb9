"""The ways in which a program can wait for an error, and what each does to the call."""

import pytest
from support.projects import migrate, write_project

from to_responses.api import make_plan
from to_responses.standin.scenarios import SCENARIOS, Failure, Scenario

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
    "key that goes": caught("openai.BadRequestError", 'print(error.body["innererror"])'),
    "longer text": caught("Exception", 'text = f"failed: {error}"', 'print("temperature" in text)'),
    "traceback": caught("Exception", 'print("temperature" in traceback.format_exc())'),
    "any model error": caught("Exception", 'print("model" in str(error) or "does not exist" in str(error))'),
    "sentence for a missing model": caught("Exception", 'print("The model `o1` does not exist" in str(error))'),
    "retired keyword": caught("Exception", 'print("functions is deprecated" in str(error))'),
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
    "no such model": caught("Exception", 'print("model" in str(error) and "does not exist" in str(error))'),
    "retired model": caught("Exception", 'print("has been deprecated" in str(error))'),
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
        (decorated(ON_RATE_LIMIT, CREATE.format(", stream=True")) + LOOP, "wait_for_output"),
        (decorated("tenacity.retry(wait=tenacity.wait_fixed(1))", PARSED), "unless_cut"),
        (f"for attempt in tenacity.Retrying({ON_INVALID}):\n    with attempt:\n        {PARSED}", "parse_unless_cut"),
    ],
)
def test_a_retry_library_gets_the_error_that_it_got(source, helper, tmp_path):
    (main,) = [each.new for each in plan_of(tmp_path, source).patch().changes if each.path.endswith("main.py")]
    assert f"return {helper}(".encode() in main or f"    {helper}(".encode() in main


def streamed(between, handler="Exception as error:\n    print(error)", before=""):
    call = CREATE.format(", stream=True")
    loop = LOOP.replace("\n", "\n    ")
    return f"{before}\ntry:\n    answer = {call}\n    {between}{loop}\nexcept {handler}"


@pytest.mark.parametrize(
    ("source", "helper", "raises_rate_limit"),
    [
        (streamed("seen = []"), None, False),
        (streamed('print("Answer:")'), "wait_for_output", False),
        (streamed('print("Answer:")', "openai.RateLimitError:\n    pass"), "wait_for_output", True),
        (streamed('logging.info("Opened")', before="import logging"), None, False),
        (streamed("seen = []", "openai.RateLimitError:\n    pass"), None, True),
        (streamed("seen = []", "openai.BadRequestError:\n    pass"), "wait_for_output", True),
        (streamed("seen = []", "Exception as error:\n    print(error.status_code == 429)"), "wait_for_output", True),
        (
            "turn = 0\nfor _ in range(2):" + streamed("turn = turn + 1").replace("\n", "\n    "),
            "wait_for_output",
            False,
        ),
        (streamed("seen = []", "Exception as error:\n    print(error.status_code)"), "wait_for_output", True),
        (streamed("seen = []", "Exception as error:\n    print(error.__class__.__name__)"), "wait_for_output", True),
        (streamed('open("begun", "w")'), "wait_for_output", False),
        (streamed("seen = []", before="seen = None") + "\nprint(seen)", "wait_for_output", False),
        (streamed("print(answer.response.status_code); open('begun', 'w')"), "raise_early_error", False),
    ],
)
def test_a_call_waits_for_output_only_if_a_later_error_would_show(source, helper, raises_rate_limit, tmp_path):
    changes = plan_of(tmp_path, source).patch().changes
    (main,) = [each.new.decode() for each in changes if each.path.endswith("main.py")]
    assert [each for each in ("wait_for_output", "raise_early_error") if f"{each}(" in main] == [helper] * bool(helper)
    assert any(b"429" in each.new for each in changes) == raises_rate_limit


SDK_STREAM = 'with openai.OpenAI().chat.completions.stream(model="gpt-4o", messages=[]{}) as stream:\n    {}'
DELTAS = 'print([event.delta for event in stream if event.type == "content.delta"])'
FINAL = "\n    print(stream.get_final_completion().choices[0].message.content)"
STRICT_TOOL = ', tools=[{"type": "function", "function": {"name": "f", "strict": True, "parameters": {}}}]'


@pytest.mark.parametrize(
    ("options", "body", "is_held"),
    [
        (", response_format=Town", DELTAS, True),
        (STRICT_TOOL, DELTAS, True),
        ("", "stream.until_done()", True),
        (", response_format=Town", DELTAS + FINAL, False),
        ("", f"stream.until_done(){FINAL}", False),
        (', response_format={"type": "json_object"}', DELTAS, False),
    ],
)
def test_a_stream_that_raised_and_would_end_in_silence_is_held(options, body, is_held, tmp_path):
    (call,) = plan_of(tmp_path, SDK_STREAM.format(options, body)).calls
    assert [hold.reason for hold in call.holds] == ["finish-error"] * is_held


OLD_CALL = 'print(openai.ChatCompletion.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]).id)'
OLD_CLAUSES = f"""\
import openai
PASSING = (openai.error.APIError, openai.error.ServiceUnavailableError)
try:
    {OLD_CALL}
except %s:
    print("again")
except openai.error.OpenAIError:
    print("give up")
"""


@pytest.mark.parametrize(
    ("status", "branch"), [(500, "again"), (413, "again"), (422, "again"), (400, "give up"), (429, "give up")]
)
def test_the_old_api_error_takes_the_statuses_that_it_took(status, branch, each_runner, tmp_path, monkeypatch):
    monkeypatch.setitem(SCENARIOS, "status", Scenario("every request fails", failure=Failure(status, "no", "No.")))
    source = OLD_CLAUSES % "(openai.error.APIError, openai.error.ServiceUnavailableError)"
    folder = migrate(write_project(tmp_path, {"main.py": source})).folder
    assert each_runner.run(folder, "status").stdout == f"{branch}\n"


@pytest.mark.parametrize(("name", "branch"), [("AuthenticationError", "again"), ("RateLimitError", "give up")])
def test_a_missing_key_meets_the_old_clause_that_it_met(name, branch, each_runner, tmp_path):
    source = f'import os\nos.environ.pop("OPENAI_API_KEY")\n{OLD_CLAUSES % f"openai.error.{name}"}'
    folder = migrate(write_project(tmp_path, {"main.py": source})).folder
    assert each_runner.run(folder, "plain").stdout == f"{branch}\n"


def test_an_old_clause_needs_no_helper_where_the_key_is_always_set(tmp_path):
    source = OLD_CLAUSES.replace("try:", 'openai.api_key = "sk-1"\ntry:') % "openai.error.RateLimitError"
    assert b"except openai.OpenAIError:" in migrate(write_project(tmp_path, {"main.py": source})).changed["main.py"]


def test_the_old_api_error_in_a_constant_holds_if_another_handler_would_take_a_status(tmp_path):
    (call,) = make_plan([write_project(tmp_path, {"main.py": OLD_CLAUSES % "PASSING"})]).calls
    assert ["such as 413" in hold.message for hold in call.holds] == [True]


@pytest.mark.parametrize("outer", ["Failed", "Exception"])
def test_an_overflow_that_is_wrapped_has_no_code_to_test_for(tmp_path, outer):
    inner = caught("Exception", "raise Failed(str(error))").replace("\n", "\n    ")
    source = f'try:\n    {inner}\nexcept {outer} as failure:\n    print("maximum context length" in str(failure))'
    assert [hold.reason for hold in plan_of(tmp_path, source).calls[0].holds] == ["error-words"]


def test_an_overflow_that_is_sought_in_a_traceback_has_no_code_to_test_for(tmp_path):
    source = caught("Exception", 'print("maximum context length" in traceback.format_exc())').replace(" as error", "")
    assert [hold.reason for hold in plan_of(tmp_path, source).calls[0].holds] == ["error-words"]


@pytest.mark.parametrize(
    ("wrapped", "read", "keeps_none"),
    [
        ("tenacity.retry(reraise=True)(ask)", ".strip()", True),
        ("backoff.on_predicate(backoff.expo, lambda text: text is None)(ask)", "", True),
        ("ask", ".strip()", False),
    ],
)
def test_a_retry_that_is_applied_by_a_call_still_gets_none(tmp_path, wrapped, read, keeps_none):
    plan = plan_of(tmp_path, f"def ask():\n    return {TEXT}{read}\nprint({wrapped}())")
    assert ("answer_text" in plan.patch().helpers) == keeps_none


@pytest.mark.parametrize(
    ("pin", "needs_helper"), [("==0.28", False), (">=0.27,<1", False), (">=0.27", True), ("", True)]
)
def test_a_missing_key_needs_a_helper_only_if_openai_3_can_be_installed(tmp_path, pin, needs_helper):
    source = """\
import openai

try:
    print(openai.ChatCompletion.create(model="gpt-4o", messages=[])["choices"][0]["message"]["content"])
except openai.error.OpenAIError:
    print("No answer.")
"""
    changed = migrate(write_project(tmp_path, {"main.py": source, "requirements.txt": f"openai{pin}\n"})).changed
    assert b"responses.create" in changed["main.py"]
    assert (b"or_missing_key" in changed["main.py"]) == needs_helper
