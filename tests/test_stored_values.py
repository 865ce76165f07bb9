"""Values that pass through files and databases, on their way to a call or from it."""

import pytest
from support.projects import assert_sound, migrate, write_project

IMPORTS = "import argparse, configparser, json, sqlite3, yaml\n\nfrom openai import OpenAI\n\n"
ASK = 'OpenAI().chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]%s)'
TEXT = f"{ASK}.choices[0].message.content"
LOADED = 'config = yaml.safe_load(open("config.yaml"))'
ARGUMENTS = 'parser = argparse.ArgumentParser()\nparser.add_argument("--most-tokens", type=int, default=200)'


def migrated(folder, source, files=()):
    migration = migrate(write_project(folder, {"app.py": f"{IMPORTS}{source}\n", **dict(files)}))
    assert_sound(migration)
    return migration


@pytest.mark.parametrize(
    ("setup", "limit", "files", "is_held"),
    [
        (LOADED, 'config["label"]["limit"]', {"config.yaml": "label:\n  limit: 5\n"}, True),
        (f'{LOADED}\nmost = config.get("limit")', "most", {"config.yaml": "limit: 5\n"}, True),
        (f'{LOADED}\nprint(config["tries"])', 'config["limit"]', {"config.yaml": "tries: 5\nlimit: 500\n"}, False),
        (
            'config = configparser.ConfigParser()\nconfig.read("app.ini")',
            'config.getint("model", "tokens")',
            {"app.ini": "[model]\ntokens = 10\n"},
            True,
        ),
        ('row = json.loads(next(open("jobs.jsonl")))', 'row["max_tokens"]', {"jobs.jsonl": '{"max_tokens":5}'}, True),
        (ARGUMENTS, "parser.parse_args().most_tokens", {"run.sh": "python app.py --most-tokens 5\n"}, True),
        (ARGUMENTS, "parser.parse_args().most_tokens", {"run.sh": "python app.py --most-tokens 50 --tries 5\n"}, False),
    ],
)
def test_a_small_token_limit_in_another_file_holds_the_call(tmp_path, setup, limit, files, is_held):
    (call,) = migrated(tmp_path, f"{setup}\nprint({TEXT % f', max_tokens={limit}'})", files).plan.calls
    assert [hold.reason for hold in call.holds] == ["token-limit"] * is_held


INSERT = 'db = sqlite3.connect("a.db")\ndb.execute("insert into answers values (?)", (text,))\n'
DUMP = 'json.dump({"first": text}, open("out.json", "w"))\n'


@pytest.mark.parametrize(
    ("source", "keeps_none"),
    [
        (f'{INSERT}print(db.execute("select * from answers where text is null"))', True),
        (f'try:\n    {INSERT.replace(chr(10), "; ")}\nexcept sqlite3.IntegrityError:\n    print("none")', True),
        (INSERT, False),
        ('old = open("a.md").read()\nnew = text.strip()\nopen("a.md", "w").write(new)', True),
        ('from pathlib import Path\npage = Path("a.md")\nold = page.read_text()\npage.write_text(text)', True),
        ('old = open("a.md").read()\nnew = text.strip()\nopen("b.md", "w").write(new)', False),
        (f'{DUMP}for each in json.load(open("out.json")).values():\n    print(each is None)', True),
        (f'{DUMP}print(json.load(open("out.json")))', False),
    ],
)
def test_none_is_kept_where_storing_an_empty_text_would_differ(tmp_path, source, keeps_none):
    changed = migrated(tmp_path, f"text = {TEXT % ''}\n{source}").changed["app.py"]
    assert b"responses.create" in changed
    assert (b"answer_text(" in changed) == keeps_none


@pytest.mark.parametrize(
    ("name", "content", "is_held"),
    [
        ("shots.json", '[{"role": "system", "content": "{a}", "name": "example_user"}]', True),
        ("shots.yaml", "- role: user\n  name: Ada\n  content: Hi\n", True),
        ("shots.json", '[{"role": "tool", "tool_call_id": "1", "name": "look", "content": "a"}]', False),
        ("shots.yaml", "role: [name", False),
    ],
)
def test_a_name_on_a_message_in_a_file_holds_the_call(tmp_path, name, content, is_held):
    source = f"shots = yaml.safe_load(open({name!r}))\nprint({TEXT.replace('messages=', 'messages=shots + ') % ''})"
    project = write_project(tmp_path, {"app.py": IMPORTS + source, name: content})
    (call,) = migrate(project).plan.calls
    assert [hold.reason for hold in call.holds] == ["message-name"] * is_held


TALK = """class Talk:
    def __init__(self):
        self.turns = [{"role": "user", "content": "Hi"}]

    def go_on(self):
        tools = [{"type": "function", "function": {"name": "look"}}]
        reply = OpenAI().chat.completions.create(model="gpt-4o", messages=self.turns, tools=tools)
        self.turns.append(reply.choices[0].message)
"""


@pytest.mark.parametrize(
    ("store", "is_saved"),
    [
        ("import shelve\nstore = shelve.open('a')", True),
        ("from flask import session as store", True),
        ("store = {}", False),
    ],
)
def test_a_history_on_an_object_that_is_saved_keeps_its_shape(tmp_path, store, is_saved):
    source = f"{TALK}{store}\ntalk = store.get('a') or Talk()\ntalk.go_on()\nstore['a'] = talk"
    assert (b"input=to_input(self.turns)" in migrated(tmp_path, source).changed["app.py"]) == is_saved
