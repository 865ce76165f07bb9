"""A marker in a test stands only on what imitates Chat, and names all that is left to do."""

import pytest
from support.projects import write_project

from to_responses.api import make_plan

APP = """\
from openai import OpenAI


class Bot:
    def __init__(self):
        self.client = OpenAI()

    def send(self, turns):
        return self.client.chat.completions.create(model="gpt-4o", messages=turns)

    def ask(self, turns):
        message = self.send(turns).choices[0].message
        return {"choices": [{"message": message.refusal or message.content}]}


class Store:
    def __init__(self, client):
        self.index = client
"""
HEAD = """\
import json
from unittest.mock import MagicMock, patch

import openai
import pytest
import vectordb

from app import Bot, Store
"""
PATCHING_FIXTURE = """

@pytest.fixture
def client():
    with patch("app.{}") as built:
        built.return_value = made = MagicMock()
        yield made


def test_with_fixture(client):
    client.chat.completions.create.return_value = MagicMock(choices=[MagicMock(message="Hi")])
    Bot().ask([])
    assert json.dumps(client.chat.completions.create.call_args[1])"""
STORE = "Store(client=MagicMock(spec={}))\n    Bot().ask([])"
ASSERTS = """bot = Bot()
    bot.client = MagicMock()
    bot.client.chat.completions.create.side_effect = ValueError
    bot.ask([])
    assert json.dumps(bot.client.chat.completions.create.call_args[1])"""


def markers(folder, body, app=APP):
    files = {"app.py": app, "test_app.py": f"{HEAD}\n\ndef test_it():\n    {body}\n"}
    changes = make_plan([write_project(folder, files)], accept=["mocked", "azure"]).patch().changes
    lines = [line.strip() for each in changes if each.path == "test_app.py" for line in each.new.decode().split("\n")]
    return " ".join(line.lstrip("# ") for line in lines if line.startswith("#"))


@pytest.mark.parametrize(("spec", "is_marked"), [("vectordb.Client", False), ("openai.OpenAI", True)])
def test_a_mock_of_another_librarys_client_is_left_alone(tmp_path, spec, is_marked):
    assert ("bare mock" in markers(tmp_path, STORE.format(spec))) == is_marked


@pytest.mark.parametrize(("owner", "is_marked"), [("Store(None)", False), ("bot", True), ("vectordb.find()", True)])
def test_an_attribute_of_another_class_is_left_alone(tmp_path, owner, is_marked):
    body = f'bot = Bot()\n    with patch.object({owner}, "client"):\n        bot.ask([])'
    assert ("bare mock" in markers(tmp_path, body)) == is_marked


@pytest.mark.parametrize(("patched", "is_marked"), [("Groq", False), ("OpenAI", True)])
def test_a_fixture_for_another_vendor_is_left_alone(tmp_path, patched, is_marked):
    found = markers(tmp_path, "pass\n" + PATCHING_FIXTURE.format(patched), "from groq import Groq\n" + APP)
    assert bool(found) == is_marked


def test_an_expected_value_is_not_a_fake(tmp_path):
    assert not markers(tmp_path, 'assert Bot().ask([]) == {"choices": [{"message": "Hi"}]}')


def test_the_marker_on_a_double_names_its_assertions_too(tmp_path):
    assert "what it asserts about the request" in markers(tmp_path, ASSERTS)


def test_an_async_loop_is_offered_the_async_builder(tmp_path):
    app = (
        APP.replace("OpenAI", "AsyncOpenAI").partition("    def send")[0]
        + """\
    async def ask(self, turns):
        async for chunk in await self.client.chat.completions.create(model="gpt-4o", messages=turns, stream=True):
            print(chunk.choices[0].delta.content or "")
"""
    )
    assert "async_stream(...)" in markers(tmp_path, ASSERTS.replace("ValueError", "vectordb.find()"), app)


def test_a_mock_of_azures_http_is_told_the_new_path(tmp_path):
    body = 'httpserver.expect_request("/openai/deployments/main/chat/completions")\n    Bot().ask([])'
    assert "/openai/responses" in markers(tmp_path, body, APP.replace("OpenAI", "AzureOpenAI"))


@pytest.mark.parametrize(("kept", "is_marked"), [("locals()", True), ("model=model", False)])
def test_a_fake_that_keeps_its_parameters_by_their_names_is_left_to_the_user(tmp_path, kept, is_marked):
    body = f"""bot, seen = Bot(), {{}}
    def create(model, messages):
        seen.update({kept})
        raise ValueError
    with patch.object(bot.client.chat.completions, "create", create), pytest.raises(ValueError):
        bot.ask([])
    assert "messages" in seen or "model" in seen"""
    assert bool(markers(tmp_path, body)) == is_marked
