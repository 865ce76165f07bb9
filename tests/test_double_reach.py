"""A double counts for the calls that it can meet: by what it patches, and by what its test builds and runs."""

import pytest
from support.projects import write_project

from to_responses.api import make_plan

BOT = """\
from openai import OpenAI

from retries import retried


class Bot:
    def __init__(self):
        self.client = OpenAI()

    @retried
    def ask(self, question):
        turns = [{"role": "user", "content": question}]
        message = self.client.chat.completions.create(model="gpt-4o", messages=turns).choices[0].message
        return "Refused" if message.refusal else message.content
"""
RETRIES = """\
import tracing

JOBS = {"idle": None}


def retried(function):
    JOBS["ask"] = function
    return tracing.wrap(function)


def run_all(owner):
    return [job(owner, "Why?") for job in JOBS.values() if job]


def run_named(owner, name):
    return getattr(owner, name)("Why?")
"""
SEARCH = """\
from openai import OpenAI


def connect():
    return OpenAI()
"""
HEAD = """\
from unittest.mock import Mock, patch

import webkit

import retries
import search
from bot import Bot
"""
FAKE = 'Mock(choices=[Mock(message=Mock(content="Yes", refusal=None))])'


def patched(folder, body, accept=(), parameters="", **files):
    """The new text of each file that changes."""
    test = f"{HEAD}\n\ndef test_it({parameters}):\n    {body}\n"
    files = {"bot": BOT, "retries": RETRIES, "search": SEARCH, "test_bot": test} | files
    project = write_project(folder, {f"{name}.py": text for name, text in files.items()})
    return {each.path: each.new.decode() for each in make_plan([project], accept=accept).patch().changes}


def moves(folder, body, **more):
    text = patched(folder, body, **more)["bot.py"]
    assert ("responses.create" in text) != ("): mocked:" in text)
    return "responses.create" in text


@pytest.mark.parametrize(
    ("target", "client", "is_moved"),
    [
        ("search.OpenAI", "OpenAI()", True),
        ("bot.OpenAI", "OpenAI()", False),
        ("openai.OpenAI", "OpenAI()", False),
        ("search.OpenAI", "search.connect()", False),
        ("search.OpenAI", "search.OpenAI()", False),
    ],
)
def test_a_patch_of_one_modules_name_counts_for_the_clients_built_with_it(tmp_path, target, client, is_moved):
    bot = "import search\n" + BOT.replace("OpenAI()", client)
    assert moves(tmp_path, f'with patch("{target}"):\n        Bot().ask("Why?")', bot=bot) == is_moved


@pytest.mark.parametrize(("more", "is_rewritten"), [("pass", False), ("bot.client = client", True)])
def test_a_mock_that_a_patch_returns_serves_that_module_unless_it_is_handed_on(tmp_path, more, is_rewritten):
    body = f"""bot, client = Bot(), Mock()
    client.chat.completions.create.return_value = {FAKE}
    {more}
    with patch("search.OpenAI") as built:
        built.return_value = client
        search.connect()"""
    assert ("client.responses.create" in patched(tmp_path, body).get("test_bot.py", "")) == is_rewritten


@pytest.mark.parametrize(
    ("action", "parameters", "is_moved"),
    [
        ("assert Bot().client", "", True),
        ("assert Bot().client", "monkeypatch", True),
        ("Bot().ask('Why?')", "", False),
        ("retries.run_all(Bot())", "", False),
        ("retries.run_named(Bot(), input())", "", False),
        ("webkit.serve(Bot())", "", False),
        ("browser.visit(Bot())", "browser", False),
        ("exec(input())", "", False),
    ],
)
def test_a_test_that_only_builds_an_object_does_not_run_its_call(tmp_path, action, parameters, is_moved):
    assert moves(tmp_path, f'with patch("bot.OpenAI"):\n        {action}', parameters=parameters) == is_moved


@pytest.mark.parametrize(("action", "is_moved"), [("pass", True), ("search.summary()", False)])
def test_a_framework_counts_if_the_test_can_run_it(tmp_path, action, is_moved):
    body = f"""with patch("openai.resources.chat.Completions.create", return_value={FAKE}):
        Bot().ask("Why?")
        {action}"""
    search = "from langchain_openai import ChatOpenAI\n\n\ndef summary():\n    return ChatOpenAI().invoke('Why?')\n"
    bot = BOT.replace("    @retried\n", "")
    assert moves(tmp_path, body, search=search, bot=bot) == is_moved


GATEWAY = """\
import litellm


class Completions:
    def create(self, **request):
        return litellm.completion(**request)


class Chat:
    def __init__(self):
        self.completions = Completions()


class Gateway:
    def __init__(self):
        self.chat = Chat()
"""


@pytest.mark.parametrize(
    ("action", "is_marked"), [("assert isinstance(Gateway(), Gateway)", False), ('patch("bot.OpenAI", Gateway)', True)]
)
def test_a_client_of_the_projects_own_is_no_double_unless_a_test_puts_it_in_place(tmp_path, action, is_marked):
    body = f"from gateway import Chat, Gateway\n    assert Chat().completions\n    {action}"
    assert ("gateway.py" in patched(tmp_path, body, ["mocked"], gateway=GATEWAY)) == is_marked


@pytest.mark.parametrize(("ending", "is_moved"), [("", True), ("            return None\n", False)])
def test_a_fake_may_leave_out_tool_calls_that_are_only_looped_over(tmp_path, ending, is_moved):
    bot = BOT.replace("    @retried\n", "").replace("messages=turns", "messages=turns, tools=[]")
    bot = bot.partition('        return "Refused"')[0] + (
        "        if message.tool_calls:\n"
        "            for call in message.tool_calls:\n"
        "                print(call.function.name)\n"
        f"{ending}        return message.content\n"
    )
    body = """bot = Bot()
    with patch.object(bot.client.chat.completions, "create") as create:
        create.return_value = MagicMock(choices=[MagicMock(message=MagicMock(content="Yes"))])
        bot.ask("Why?")"""
    assert moves(tmp_path, "from unittest.mock import MagicMock\n    " + body, bot=bot) == is_moved


@pytest.mark.parametrize(("statement", "is_moved"), [("raise ValueError", True), ("return Mock()", False)])
def test_a_function_that_only_raises_is_not_a_bare_mock(tmp_path, statement, is_moved):
    body = f"""def create(**request):
        {statement}

    with patch("openai.resources.chat.Completions.create", create):
        Bot().ask("Why?")"""
    assert moves(tmp_path, body) == is_moved


@pytest.mark.parametrize(("setting", "is_moved"), [("sdk.types = openai.types", True), ("pass", False)])
def test_a_mock_of_the_module_cannot_make_messages_that_are_converted(tmp_path, setting, is_moved):
    bot = """\
import openai


class Bot:
    def ask(self, earlier, question):
        turns = [*earlier, openai.types.chat.ChatCompletionUserMessageParam(role="user", content=question)]
        return openai.OpenAI().chat.completions.create(model="gpt-4o", messages=turns).choices[0].message.content
"""
    body = f"""import json, openai
    sdk = Mock()
    {setting}
    sdk.OpenAI.return_value.chat.completions.create.return_value = {FAKE}
    with patch("bot.openai", sdk):
        Bot().ask(json.loads(input()), "Why?")"""
    assert moves(tmp_path, body, bot=bot) == is_moved


@pytest.mark.parametrize(("target", "is_rewritten"), [("search.OpenAI", False), ("bot.OpenAI", True)])
def test_a_patchs_result_is_followed_through_a_variable(tmp_path, target, is_rewritten):
    body = f"""pass


@patch("{target}")
def test_other(built):
    client = built.return_value
    client.chat.completions.create.return_value = {FAKE}
    Bot().ask("Why?")"""
    assert ("client.responses.create" in patched(tmp_path, body).get("test_bot.py", "")) == is_rewritten


@pytest.mark.parametrize(("client", "is_moved"), [("search.client", True), ("bot.client", False)])
def test_a_double_on_one_real_client_counts_for_that_client_alone(tmp_path, client, is_moved):
    body = f"""bot = Bot()
    with patch.object({client}.chat.completions, "create", wraps=print):
        bot.ask("Why?")"""
    assert moves(tmp_path, body, search=SEARCH + "\n\nclient = connect()\n") == is_moved


@pytest.mark.parametrize(("imported", "is_parsed"), [("import bot", True), ("import litellm, retries", False)])
def test_a_test_file_that_cannot_load_a_call_is_not_parsed(tmp_path, imported, is_parsed):
    test = f"import pytest\n{imported}\n\n\ndef test_it(client)\n    client.chat = print\n"
    project = write_project(tmp_path, {"bot.py": BOT, "retries.py": RETRIES, "test_bot.py": test})
    assert bool(make_plan([project]).problems) == is_parsed
