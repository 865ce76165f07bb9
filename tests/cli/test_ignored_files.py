"""Files that git ignores are not in other checkouts, so nothing may rest on them."""

import subprocess

from support.projects import migrate, write_project

CALL = 'OpenAI().chat.completions.create(model="gpt-5.4", messages=[{"role": "user", "content": "Hi"}]'


def test_a_value_in_an_ignored_file_proves_nothing(tmp_path):
    app = f"from config import SEED\nfrom openai import OpenAI\n\n{CALL}, seed=SEED)\n"
    write_project(tmp_path, {".gitignore": "config.py", "config.py": "SEED = None\n", "app.py": app})
    assert [hold.reason for call in migrate(tmp_path).plan.calls for hold in call.holds] == ["seed"]


def test_a_mock_in_an_ignored_file_holds_its_call(tmp_path):
    app = f"from openai import OpenAI\n\n\ndef ask():\n    return {CALL}).choices[0].message.content\n"
    test = (
        "from unittest.mock import patch\n\nimport app\n\n\ndef test_ask():\n"
        '    with patch("openai.resources.chat.Completions.create"):\n        app.ask()\n'
    )
    migration = migrate(write_project(tmp_path, {".gitignore": "test_*", "test_app.py": test, "app.py": app}))
    assert [hold.reason for call in migration.plan.calls for hold in call.holds] == ["mocked"]
    assert list(migration.changed) == ["app.py"]


def test_no_helper_module_is_made_in_an_ignored_folder(tmp_path):
    app = f"from openai import OpenAI\n\nfrom . import names\n\nprint({CALL}).choices[0].finish_reason)\n"
    write_project(tmp_path, {".gitignore": "lib/", "lib/names.py": "", "lib/app.py": app})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run(["git", "add", "-f", "lib"], cwd=tmp_path, check=True)
    changed = migrate(tmp_path).changed
    assert list(changed) == ["lib/app.py"]
    assert b"def finish_reason(" in changed["lib/app.py"]
