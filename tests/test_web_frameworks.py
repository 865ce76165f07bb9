"""What a web framework does out of view: it holds settings, fills parameters, serialises results and takes errors."""

import textwrap

import pytest
from support.projects import write_project

from to_responses.api import make_plan, unified_diff

HEAD = """\
import fastapi, flask, openai, pydantic
from django.conf import settings
from pydantic_settings import BaseSettings

client = openai.OpenAI()
api, site = fastapi.FastAPI(), flask.Flask(__name__)
HELLO = [{"role": "user", "content": "Hello"}]
"""


def plan_for(folder, source, others=()):
    return make_plan([write_project(folder, {"main.py": HEAD + textwrap.dedent(source), **dict(others)})])


def reasons(plan):
    (call,) = plan.calls
    return {hold.reason for hold in call.holds}


def patch_text(plan):
    return unified_diff(plan.patch().changes).decode()


def limited(limit, setup="", parameters=""):
    call = f'client.chat.completions.create(model="gpt-4o", messages=HELLO, max_tokens={limit})'
    return f'{setup}\n@api.get("/")\ndef title({parameters}):\n    return {call}.choices[0].message.content\n'


SETTINGS_CLASS = "class Options(BaseSettings):\n    {}\n    size: int = {}"
LIMITS = {
    "Django": (limited("settings.SIZE"), {"conf.py": "SIZE = NUMBER"}),
    "Django, in a dict": (limited('settings.LLM["size"]'), {"conf.py": 'LLM = {"size": NUMBER}'}),
    "Django, with a default": (limited('getattr(settings, "SIZE", 99)'), {"conf.py": "SIZE = NUMBER"}),
    "Flask, in a class": (limited('flask.current_app.config["SIZE"]'), {"conf.py": "class Live:\n    SIZE = NUMBER"}),
    "Flask, by key": (limited('site.config.get("SIZE")', 'site.config["SIZE"] = NUMBER'), {}),
    "Flask, by keyword": (limited('site.config["SIZE"]', "site.config.update(SIZE=NUMBER)"), {}),
    "a route's default": (limited("size", parameters="size: int = fastapi.Query(NUMBER, ge=1)"), {}),
    "a task's keyword": (limited("size", parameters="size=99") + "title.delay(size=NUMBER)", {}),
    "a prefix": (
        limited("Options().size", SETTINGS_CLASS.format('model_config = dict(env_prefix="app_")', 99)),
        {".env.example": "APP_SIZE=NUMBER"},
    ),
    "an alias": (
        limited("Options().size", SETTINGS_CLASS.format("", 'pydantic.Field(99, alias="LENGTH")')),
        {".env.example": "LENGTH=NUMBER"},
    ),
}


@pytest.mark.parametrize("name", LIMITS)
@pytest.mark.parametrize(("number", "held"), [("8", {"token-limit"}), ("80", set())])
def test_a_token_limit_is_found_in_settings(tmp_path, name, number, held):
    source, others = LIMITS[name]
    others = {path: text.replace("NUMBER", number) for path, text in others.items()}
    assert reasons(plan_for(tmp_path, source.replace("NUMBER", number), others)) == held


@pytest.mark.parametrize(("prompt", "converts"), [('[{"type": "text", "text": "Be brief."}]', True), ('"Hi"', False)])
def test_content_parts_are_found_in_settings(tmp_path, prompt, converts):
    source = """
        messages = [{"role": "user", "content": settings.PROMPT}]
        print(client.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content)
        """
    assert ("input_text" in patch_text(plan_for(tmp_path, source, {"conf.py": f"PROMPT = {prompt}"}))) == converts


STREAMING_ROUTE = """
@api.get("/")
def chat():
    stream = client.chat.completions.create(model="gpt-4o", messages=HELLO, stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream if chunk.choices)
"""
HANDLERS = {
    "FastAPI": "@api.exception_handler(openai.APIError)\ndef failed(request, error):\n    return ANSWER\n",
    "Flask": "@site.errorhandler(Exception)\ndef failed(error):\n    return ANSWER\n",
    "added": "def failed(request, error):\n    return ANSWER\napi.add_exception_handler(Exception, failed)\n",
    "Django": "class Errors:\n    def process_exception(self, request, error):\n        return ANSWER\n",
    "middleware": """
@api.middleware("http")
async def guard(request, call_next):
    try:
        return await call_next(request)
    except Exception as error:
        return ANSWER
""",
}


@pytest.mark.parametrize("name", HANDLERS)
@pytest.mark.parametrize(("answer", "keeps_status"), [('getattr(error, "status_code", 500)', True), ("500", False)])
def test_a_frameworks_handler_gets_the_status_that_it_reads(tmp_path, name, answer, keeps_status):
    plan = plan_for(tmp_path, HANDLERS[name].replace("ANSWER", answer) + STREAMING_ROUTE)
    assert reasons(plan) == set()
    assert ("429" in patch_text(plan)) == keeps_status


@pytest.mark.parametrize("name", HANDLERS)
def test_a_frameworks_handler_that_searches_an_error_holds_the_call(tmp_path, name):
    source = HANDLERS[name].replace("ANSWER", '400 if "temperature" in str(error) else 500') + limited(99)
    assert reasons(plan_for(tmp_path, source)) == {"error-words"}


def test_a_handler_for_another_class_holds_nothing(tmp_path):
    handler = '@site.errorhandler(KeyError)\ndef failed(error):\n    return "temperature" in str(error)\n'
    assert reasons(plan_for(tmp_path, handler + limited(99))) == set()


@pytest.mark.parametrize(("returned", "is_whole"), [("result", True), ("result.usage.prompt_tokens", False)])
def test_an_object_that_a_route_returns_keeps_chats_fields(tmp_path, returned, is_whole):
    source = f"""
        class Result:
            def __init__(self, usage):
                self.usage = usage

        @api.get("/")
        def count():
            result = Result(client.chat.completions.create(model="gpt-4o", messages=HELLO).usage)
            return {returned}
        """
    assert ("chat_usage" in patch_text(plan_for(tmp_path, source))) == is_whole


@pytest.mark.parametrize(("field", "held"), [("name", {"message-name"}), ("sent_at", set())])
def test_a_request_model_with_a_name_holds_the_call(tmp_path, field, held):
    source = f"""
        class Turn(pydantic.BaseModel):
            role: str
            content: str
            {field}: str | None = None

        @api.post("/")
        def chat(turns: list[Turn]):
            messages = [turn.model_dump(exclude_none=True) for turn in turns]
            return client.chat.completions.create(model="gpt-4o", messages=messages).choices[0].message.content
        """
    assert reasons(plan_for(tmp_path, source)) == held


OFFLINE = """
from types import SimpleNamespace

class Offline:
    def __init__(self):
        self.chat = SimpleNamespace(completions=SimpleNamespace(create=print))
"""
ASK = 'chat.completions.create(model="gpt-4o", messages=HELLO).choices[0].message.content'


def test_a_client_that_the_framework_keeps_may_be_the_projects_imitation(tmp_path):
    source = f"""
site.extensions["llm"] = Offline() if site.debug else client

def ask():
    return flask.current_app.extensions["llm"].{ASK}
"""
    assert reasons(plan_for(tmp_path, OFFLINE + source)) == {"unknown-client"}


@pytest.mark.parametrize(("imitation", "held"), [(OFFLINE, {"unknown-client"}), ("", set())])
def test_an_injected_client_may_be_the_projects_imitation(tmp_path, imitation, held):
    source = f"""
def connect():
    return client

@api.get("/")
def ask(llm: openai.OpenAI = fastapi.Depends(connect)):
    return llm.{ASK}
"""
    assert reasons(plan_for(tmp_path, imitation + source)) == held
