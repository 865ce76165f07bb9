"""A call that is the Chat half of a choice between the APIs waits for a decision."""

import pytest
from support.projects import migrate, write_project

from to_responses.api import make_plan

HEAD = "import os\nfrom openai import OpenAI\n\nclient = OpenAI()\nspare = OpenAI()\n\n"
CHAT = 'client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}])'
OLD = f"print({CHAT}.choices[0].message.content)"
NEW = 'print(client.responses.create(model="gpt-4o", input="Hi").output_text)'


def branches(test):
    return f"def ask(options, responses):\n    if {test}:\n        {NEW}\n    else:\n        {OLD}\n"


def functions(old, new):
    return f"def {old}():\n    {OLD}\n\ndef {new}():\n    {NEW}\n"


def classes(old, new):
    return f"class {old}:\n    def run(self):\n        {OLD}\n\nclass {new}:\n    def run(self):\n        {NEW}\n"


CHOICES = {
    "a flag": branches("options.use_responses"),
    "a setting": branches('os.getenv("USE_RESPONSES_API")'),
    "a word": branches('options.api == "responses"'),
    "a test of the SDK": branches('hasattr(client, "responses")'),
    "an early return": f"def ask(use_responses):\n    if use_responses:\n        return {NEW}\n    {OLD}\n",
    "a fallback": f"try:\n    {NEW}\nexcept Exception:\n    {OLD}\n",
    "twin functions": functions("ask_chat", "ask_responses"),
    "twin classes": classes("OpenAIChat", "OpenAIResponses"),
    "one of several Chat classes": classes("FastChatCompletionModel", "ResponsesModel"),
}
HALF_MIGRATED = {
    "a test of something else": branches("options.verbose"),
    "some answers": branches("responses"),
    "both under one flag": f"def ask(use_responses):\n    if use_responses:\n        {NEW}\n        {OLD}\n",
    "a fallback to another client": f"try:\n    {NEW.replace('client', 'spare')}\nexcept Exception:\n    {OLD}\n",
    "one after the other": f"{NEW}\n{OLD}\n",
    "a name without the API": functions("rank", "rank_responses"),
    "unlike names": functions("summarise_chat", "rank_responses"),
}


def reasons(folder, source, **options):
    (call,) = make_plan([write_project(folder, {"main.py": HEAD + source})], **options).calls
    return {hold.reason for hold in call.holds}


@pytest.mark.parametrize("name", CHOICES)
def test_the_chat_half_waits_for_a_decision(tmp_path, name):
    assert reasons(tmp_path, CHOICES[name]) == {"both-apis"}
    assert reasons(tmp_path, CHOICES[name], accept=["both-apis"]) == set()


@pytest.mark.parametrize("name", HALF_MIGRATED)
def test_a_call_beside_a_migrated_one_moves(tmp_path, name):
    assert reasons(tmp_path, HALF_MIGRATED[name]) == set()


def test_it_gets_no_advice_on_its_other_reasons(tmp_path):
    source = CHOICES["a flag"].replace('"Hi"}]', '"Hi"}], seed=1')
    assert reasons(tmp_path, source) == {"both-apis", "seed"}
    marked = migrate(tmp_path).changed["main.py"].decode()
    assert marked.count("TODO(to-responses)") == 1
    assert "both-apis: This looks like Chat by choice" in marked
