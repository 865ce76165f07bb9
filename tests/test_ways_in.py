"""Code that reaches a call or its result without importing or calling it in plain words."""

import pytest
from support.projects import assert_sound, migrate, notebook_of, write_project

CLIENT = "from openai import OpenAI\n\nclient = OpenAI()\n"
CREATE = 'client.chat.completions.create(model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]%s)'
STREAM = f"for chunk in {CREATE % ', stream=True'}:\n    print(chunk.choices[0].delta.content or '')\n"


def migrated(folder, files):
    migration = migrate(write_project(folder, files))
    assert_sound(migration)
    return migration


def reasons(migration):
    return {hold.reason for call in migration.plan.calls for hold in call.holds}


@pytest.mark.parametrize(
    ("pages", "name"),
    [
        ('[st.Page("./views/ask.py"), st.Page("./views/cost.py")]', "cost"),
        ('[st.Page(f"views/{name}.py") for name in ("ask", "cost")]', "cost"),
        ('["views/ask.py", "views/2 💰 Cost.py"]', "2 💰 Cost"),
    ],
)
def test_the_pages_of_a_navigation_share_the_session(tmp_path, pages, name):
    files = {
        "app.py": f"import streamlit as st\n\nst.navigation({pages}).run()\n",
        "views/ask.py": f"import streamlit as st\n{CLIENT}st.session_state.reply = {CREATE % ''}\n",
        f"views/{name}.py": "import streamlit as st\n\nst.write(st.session_state.reply.usage.prompt_tokens)\n",
    }
    assert b"usage.input_tokens" in migrated(tmp_path, files).changed[f"views/{name}.py"]


WRAPPER = f"""{CLIENT}
def fetch():
    return {CREATE % ""}.choices[0].message

def greet():
    return fetch().content
"""


@pytest.mark.parametrize(
    ("setup", "is_faked"),
    [
        ('patch(f"{bot.__name__}.fetch", fake)', True),
        ('patch(bot.__name__ + ".fetch", fake)', True),
        ('patch("%s.fetch" % "bot", fake)', True),
        ('target = "bot.fetch"\n    patch(target, fake)', True),
        ('for name in ["fetch"]:\n        patch.object(bot, name, fake)', True),
        ('monkeypatch.setattr(f"{bot.__name__}.fetch", fake)', True),
        ('patch.multiple("bot", fetch=fake)', True),
        ("patch.multiple(bot, fetch=fake)", True),
        ('patch(f"{bot.__name__}.other", fake)', False),
        ("patch.multiple(os, fetch=fake)", False),
        ('print("git.fetch", "fetch")', False),
    ],
)
def test_a_wrapper_that_is_patched_by_a_computed_target_is_faked(tmp_path, setup, is_faked):
    test = f"import os\nfrom unittest.mock import patch\nimport bot\n\ndef test_it(fake, monkeypatch):\n    {setup}\n"
    changed = migrated(tmp_path, {"bot.py": WRAPPER, "test_bot.py": test}).changed
    assert (b"fetch().content" in changed["bot.py"]) == is_faked


COMMANDS = f"""import fire
{CLIENT}
def ask(**options):
    print({CREATE % ", **options"}.choices[0].message.content)

def demo():
    ask(temperature=0)
"""
AS_CLASS = COMMANDS.replace("\ndef ask(", "\nclass Bot:\n  def ask(self, ").replace(
    "\ndef demo():", "\n  def demo(self):"
)
AS_CLASS = AS_CLASS.replace("    ask(", "    self.ask(")


@pytest.mark.parametrize(
    ("source", "held"),
    [
        (f"{COMMANDS}fire.Fire()", {"options"}),
        (f"{COMMANDS}fire.Fire(globals())", {"options"}),
        (f"{COMMANDS}fire.Fire(demo)", set()),
        (f"{AS_CLASS}fire.Fire()", {"options"}),
        (f"{AS_CLASS}fire.Fire(Bot)", {"options"}),
        (f"{AS_CLASS}fire.Fire({{'bot': Bot}})", {"options"}),
        (f"{AS_CLASS}fire.Fire(lambda: 1)\nBot().demo()", set()),
    ],
)
def test_a_command_line_may_give_any_keyword(tmp_path, source, held):
    assert reasons(migrated(tmp_path, {"main.py": f"{source}\n"})) == held


@pytest.mark.parametrize(
    ("name", "magic"),
    [
        ("setup", '%run "./setup.ipynb"'),
        ("1 Set up", "%run '1 Set up.ipynb'"),
        ("1 Set up", r"%run 1\ Set\ up.ipynb"),
        ("setup", "%run ./setup"),
    ],
)
def test_a_notebook_reads_the_result_of_one_that_it_runs(tmp_path, name, magic):
    files = {
        f"{name}.ipynb": notebook_of(CLIENT, f"reply = {CREATE % ''}"),
        "use.ipynb": notebook_of(magic, "print(reply.choices[0].message.content)"),
    }
    assert reasons(migrated(tmp_path, files)) == {"unknown-callers"}


def test_a_helper_keeps_clear_of_the_names_of_a_notebook_that_runs_it(tmp_path):
    files = {
        "setup.ipynb": notebook_of(CLIENT, STREAM),
        "use.ipynb": notebook_of("%run setup.ipynb", "text_deltas = 1"),
    }
    changed = migrated(tmp_path, files).changed["setup.ipynb"]
    assert b"responses.create" in changed
    assert b"def text_deltas(" not in changed


@pytest.mark.parametrize(
    ("cells", "held"),
    [
        ([CLIENT, "%reset -f", CLIENT, STREAM], {"reset"}),
        (["%reset -f", CLIENT, STREAM, "%reset"], set()),
        ([CLIENT, "%reset -f out", STREAM], set()),
        ([CLIENT, "%reset", CLIENT, f"print({CREATE % ''}.choices[0].message.content)"], set()),
    ],
)
def test_a_reset_holds_a_call_that_needs_a_helper(tmp_path, cells, held):
    assert reasons(migrated(tmp_path, {"chat.ipynb": notebook_of(*cells)})) == held


@pytest.mark.parametrize(
    ("magic", "is_held"),
    [
        (r"run_cell_magic('time', '', 'print(1)\nreply.choices\n')", True),
        ("run_line_magic('pip', 'install reply')", False),
    ],
)
def test_a_magic_in_an_exported_notebook_may_read_the_result(tmp_path, magic, is_held):
    source = f"{CLIENT}reply = {CREATE % ''}\nget_ipython().{magic}\n"
    assert bool(reasons(migrated(tmp_path, {"chat.py": source}))) == is_held


@pytest.mark.parametrize(
    ("setup", "is_faked"),
    [
        ("gateway.fetch = MagicMock(return_value=fake)", True),
        ('with patch("bot.gateway") as stub:\n        stub.fetch.return_value = fake', True),
        ('sys.modules["gateway"] = SimpleNamespace(fetch=lambda: fake)', True),
        ('monkeypatch.setattr(bot, "gateway", MagicMock(**{"fetch.return_value": fake}))', True),
        ("gateway.other = MagicMock(return_value=fake)", False),
        ("assert gateway.fetch", False),
    ],
)
def test_a_function_that_is_replaced_with_its_module_or_by_assignment_is_faked(tmp_path, setup, is_faked):
    imports = "import sys\nfrom types import SimpleNamespace\nfrom unittest.mock import MagicMock, patch\n"
    files = {
        "gateway.py": WRAPPER.partition("def greet")[0],
        "bot.py": "import gateway\n\ndef greet():\n    return gateway.fetch().content\n",
        "test_bot.py": f"{imports}import bot, gateway\n\ndef test_it(fake, monkeypatch):\n    {setup}\n",
    }
    assert (b"fetch().content" in migrated(tmp_path, files).changed.get("bot.py", b"fetch().content")) == is_faked


@pytest.mark.parametrize(("example", "held"), [("fetch().choices", {"unknown-callers"}), ("greet()", set())])
def test_a_doctest_may_read_the_result(tmp_path, example, held):
    source = f'""">>> {example}"""\n{CLIENT}def fetch():\n    return {CREATE % ""}\n'
    source += "def greet():\n    return fetch().choices[0].message.content\n"
    assert reasons(migrated(tmp_path, {"bot.py": source})) == held


def test_a_helper_keeps_clear_of_names_that_come_by_a_star(tmp_path):
    files = {"tools.py": "def text_deltas(): ...\n", "main.py": f"{CLIENT}from tools import *\n{STREAM}"}
    changed = migrated(tmp_path, files).changed["main.py"]
    assert b"responses.create" in changed
    assert b" text_deltas(" not in changed


@pytest.mark.parametrize(("then", "held"), [("print('stopped')", {"stream-loop"}), ("break", set())])
def test_a_loop_that_closes_its_stream_must_leave(tmp_path, then, held):
    loop = STREAM.replace(CREATE % ", stream=True", "stream")
    stop = f"    if input():\n        stream.close()\n        {then}\n"
    source = f"{CLIENT}stream = {CREATE % ', stream=True'}\n{loop}{stop}"
    assert reasons(migrated(tmp_path, {"chat.py": source})) == held
