"""Odd, broken and extreme projects, each taken through the whole of `migrate`."""

import ast
import json
import re
import subprocess
from codecs import BOM_UTF8
from itertools import cycle

import pytest
from cli_support import MARKER, program, run
from support.projects import assert_sound, migrate, read_project, write_project
from support.runner import assert_same_behaviour

from to_responses.api import unified_diff

OPENING = "from openai import OpenAI\n\nclient = OpenAI()\n"
CALL = 'client.chat.completions.create(model="gpt-5.4", messages=[{"role": "user", "content": "Hi"}])'
READ = "print(response.choices[0].message.content)\n"
RETURNS_RESULT = f"{OPENING}\n\ndef ask():\n    return {CALL}\n"

# It gains a helper, an import, a keyword on a line of its own and a marker, and its last line changes.
SAMPLE = """\
from openai import OpenAI

client = OpenAI()


def ask(café):
    réponse = client.chat.completions.create(
        model="gpt-5.4",
        messages=[{"role": "user", "content": café}],  # Déjà vu.
        max_tokens=50,
    )
    print("été", réponse.choices[0].finish_reason)
    return réponse


def sample():
    client.chat.completions.create(model="gpt-5.4", messages=[{"role": "user", "content": "Hi"}], seed=1)


sample()
print("é", ask("thé").choices[0].message.content)
"""


def with_endings(text, *endings):
    return "".join(line + ending for line, ending in zip(text.splitlines(), cycle(endings)))


SAVED_AS = {
    "crlf": with_endings(SAMPLE, "\r\n").encode(),
    "cr": with_endings(SAMPLE, "\r").encode(),
    "mixed": with_endings(SAMPLE, "\n", "\r\n", "\r\n").encode(),
    "bom": SAMPLE.encode("utf-8-sig"),
    "latin-1": f"#!/usr/bin/env python\n# -*- coding: latin-1 -*-\n{SAMPLE}".encode("latin-1"),
    "gbk": f"# coding: gbk\n{SAMPLE}".encode("gbk"),
    "tabs": SAMPLE.replace("    ", "\t").encode(),
    "form-feeds": SAMPLE.replace("\ndef ", "\f\n\fdef ").encode(),
    "unicode-line-separators": SAMPLE.replace("Déjà vu", "Déjà\u2028vu\x85").encode(),
    "no-final-newline": SAMPLE.rstrip().encode(),
    "space-before-colon": SAMPLE.replace("\nsample()", "\ntry :\n    sample()\nexcept OSError :\n    raise").encode(),
}


def outcomes(migration):
    return {call.position.path: [hold.reason for hold in call.holds] for call in migration.plan.calls}


def assert_patch_reverts(migration, patch):
    subprocess.run(["git", "apply", "-R"], cwd=migration.folder, input=patch, check=True)
    assert read_project(migration.folder) == migration.original


def assert_moves_and_behaves(files, tmp_path, runner):
    before = runner.run(write_project(tmp_path / "before", files))
    assert before.ending == "finished", before.stderr
    migration = migrate(write_project(tmp_path / "after", files))
    assert_sound(migration)
    after = runner.run(migration.folder)
    assert_same_behaviour(before, after)
    assert "responses" in after.apis
    return migration


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_file_keeps_the_form_it_was_saved_in(form, tmp_path, runner):
    old = SAVED_AS[form]
    migration = assert_moves_and_behaves({"main.py": old}, tmp_path, runner)
    new = migration.changed["main.py"]
    assert [call.outcome for call in migration.plan.calls] == ["auto", "manual"]
    assert MARKER.encode() in new

    old_lines, new_lines = (each.removeprefix(BOM_UTF8).splitlines(keepends=True) for each in (old, new))
    untouched = [line for line in old_lines if not re.search(rb"= client\.|choices|^\s+m[ea]", line)]
    remaining = iter(new_lines)
    assert [line for line in untouched if line not in remaining] == []
    assert set(re.findall(rb"\r\n|\r|\n", new)) == set(re.findall(rb"\r\n|\r|\n", old))
    assert (new.startswith(BOM_UTF8), new[-2:]) == (old.startswith(BOM_UTF8), old[-2:])
    assert_patch_reverts(migration, unified_diff(migration.plan.patch().changes))


def test_new_lines_are_indented_with_the_files_tabs(tmp_path):
    new = migrate(write_project(tmp_path, {"main.py": SAVED_AS["tabs"]})).changed["main.py"].decode()
    assert "\n\t\tstore=False,\n" in new
    assert f"\n\t# {MARKER}" in new
    assert not re.search(r"^ ", new, re.MULTILINE)


def test_a_flow_crosses_files_with_odd_names_and_its_patch_applies(tmp_path, runner):
    files = {
        "main.py": 'import runpy\n\nrunpy.run_path("mes scripts/l\'été 2.py")\n',
        "模型.py": RETURNS_RESULT,
        "mes scripts/l'été 2.py": "from 模型 import ask\n\nprint(ask().choices[0].finish_reason)\n",
    }
    project = write_project(tmp_path / "mon projet é", files)
    before = runner.run(project)
    patch = run(project, "migrate").stdout
    subprocess.run(["git", "apply"], cwd=project, input=patch.encode(), check=True)
    after = runner.run(project)
    assert (after.ending, after.apis) == ("finished", ["responses"])
    assert_same_behaviour(before, after)


@pytest.mark.parametrize(
    "line",
    [
        "type Pair[T] = tuple[T, T]; print(READ)",
        "def show[T = str](extra: T): print(READ)",
        'print(f"é {"quoted"} {READ!r:>{10}}")',
        'print(t"é {READ}")',
        "try: print(READ)\nexcept KeyError, OSError: pass",
        "lazy import json\nprint(READ)",
        "print([*part for part in ([READ], [])])",
    ],
)
def test_a_read_in_the_newest_syntax_is_rewritten(line, tmp_path):
    def source(call, read):
        return f"{OPENING}response = {call}\n{line.replace('READ', read)}\n"

    migration = migrate(write_project(tmp_path, {"main.py": source(CALL, "response.usage.prompt_tokens")}))
    moved = 'client.responses.create(model="gpt-5.4", input=[{"role": "user", "content": "Hi"}], store=False)'
    assert migration.changed["main.py"].decode() == source(moved, "response.usage.input_tokens")
    assert not migration.plan.problems


READER = "from llm import ask\n\nresponse = ask()\n" + READ
BROKEN_READERS = {
    "syntax-error": ("reader.py", READER + "def (:\n"),
    "python-2": ("reader.py", READER + 'print "done"\n'),
    "wrong-encoding": ("reader.py", (READER + "print('é')\n").encode("latin-1")),
    "unknown-encoding": ("reader.py", "# coding: klingon\n" + READER),
    "null-byte": ("reader.py", READER + "\0"),
    "3000-brackets": ("reader.py", READER + "deep = " + "[" * 3000 + "]" * 3000 + "\n"),
    "cut-notebook": ("reader.ipynb", json.dumps({"cells": [{"cell_type": "code", "source": READER}]})[:-3]),
}


@pytest.mark.parametrize("kind", BROKEN_READERS)
def test_a_broken_reader_is_named_and_holds_only_its_call(kind, tmp_path):
    name, content = BROKEN_READERS[kind]
    write_project(tmp_path, {"llm.py": RETURNS_RESULT, name: content, "other.py": program(greet="")})
    before = read_project(tmp_path)
    done = run(tmp_path, "migrate", "--write")
    after = read_project(tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert f"error: {name}" in done.stderr
    assert after[name] == before[name]
    assert f"{MARKER}: unparsable: {name}" in after["llm.py"].decode()
    assert CALL in after["llm.py"].decode()
    assert b"responses.create" in after["other.py"]


def test_an_unreadable_module_is_named_and_holds_only_what_it_is_given(tmp_path):
    caller = f"from display import show\n{OPENING}show({CALL})\n"
    write_project(tmp_path, {"main.py": caller, "other.py": program(greet="")})
    (tmp_path / "display.py").symlink_to("gone.py")
    done = run(tmp_path, "migrate", "--write")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "error: display.py" in done.stderr
    assert MARKER in (tmp_path / "main.py").read_text()
    assert CALL in (tmp_path / "main.py").read_text()
    assert "responses.create" in (tmp_path / "other.py").read_text()


@pytest.mark.parametrize("name", ["llm.py", "reader.py"])
def test_a_fault_of_our_own_is_named_and_holds_only_its_flow(name, tmp_path, monkeypatch):
    def parse_and_damage(source, *arguments, parse=ast.parse, **options):
        tree = parse(source, *arguments, **options)
        if "# Damaged." in str(source):
            for node in ast.walk(tree):
                if isinstance(node, ast.Constant):
                    del node.value
        return tree

    monkeypatch.delenv("TO_RESPONSES_DEBUG", raising=False)
    monkeypatch.setattr(ast, "parse", parse_and_damage)
    files = {"llm.py": RETURNS_RESULT, "reader.py": READER, "other.py": program(greet="")}
    files[name] += "# Damaged.\n"
    migration = migrate(write_project(tmp_path, files))
    assert name in [problem.position.path for problem in migration.plan.problems]
    assert CALL in (tmp_path / "llm.py").read_text()
    assert (tmp_path / "reader.py").read_text() == files["reader.py"]
    assert b"responses.create" in migration.changed["other.py"]


@pytest.mark.parametrize("opening, closing", ["()", "[]", ("str(", ")")])
def test_3000_brackets_inside_a_call_are_refused(opening, closing, tmp_path):
    deep = program(ask=f", user={opening * 3000}1{closing * 3000}")
    done = run(write_project(tmp_path, {"deep.py": deep, "other.py": program(greet="")}), "migrate")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert re.search(r"error: deep\.py.*nest", done.stderr)
    assert re.findall(r"^\+\+\+ b/(.*)", done.stdout, re.MULTILINE) == ["other.py"]


def branches(body):
    return "number = 999\nif number < 0:\n    pass\n" + "".join(
        f"elif number == {n}:\n    {body}\n" for n in range(999)
    )


CHAINS = {
    "plus-in-content": "response = " + CALL.replace('"Hi"', " + ".join(['"a"'] * 1000)) + "\n" + READ,
    "plus-in-messages": "none = []\nresponse = " + CALL.replace("}]", "}]" + " + none" * 1000) + "\n" + READ,
    "plus-in-limit": "response = " + CALL[:-1] + ", max_tokens=" + " + ".join(["1"] * 1000) + ")\n" + READ,
    "plus-after-call": f"print({CALL}.choices[0].message.content" + ' + "a"' * 1000 + ")\n",
    "plus-of-reads": f"response = {CALL}\nprint(" + " + ".join(["response.usage.prompt_tokens"] * 1000) + ")\n",
    "elif-around-call": branches("pass") + f"else:\n    response = {CALL}\n    {READ}",
    "elif-of-reads": f"response = {CALL}\n" + branches("print(response.usage.prompt_tokens)") + READ,
    "elif-of-contents": 'text = "Hi"\n' + branches('text = "Ho"') + "response = " + CALL.replace('"Hi"', "text") + "\n",
}


@pytest.mark.parametrize("chain", CHAINS)
def test_a_chain_of_1000_is_migrated(chain, tmp_path, runner):
    project = write_project(tmp_path, {"main.py": OPENING + CHAINS[chain]})
    before = runner.run(project)
    done = run(project, "migrate", "--write")
    assert done.returncode == 0, done.stderr
    after = runner.run(project)
    assert (after.ending, after.apis) == ("finished", ["responses"]), done.stderr
    assert_same_behaviour(before, after)


CYCLES = {
    "recursion": {
        "main.py": f"{OPENING}def ask(n):\n    return ask(n - 1) if n else {CALL}\nresponse = ask(3)\n{READ}"
    },
    "mutual-recursion": {
        "main.py": f"{OPENING}def even(value, n):\n    return odd(value, n - 1) if n else value\n"
        f"def odd(value, n):\n    return even(value, n - 1)\nresponse = even({CALL}, 4)\n{READ}"
    },
    "growing-history": {
        "main.py": f"{OPENING}def talk(history):\n"
        '    response = client.chat.completions.create(model="gpt-5.4", messages=history)\n'
        '    turn = {"role": "user", "content": response.choices[0].message.content}\n'
        "    return talk([*history, turn]) if len(history) < 3 else history\n"
        'print(talk([{"role": "user", "content": "Hi"}]))\n'
    },
    "import-cycle": {
        "main.py": "import first\nfirst.start()\n",
        "first.py": f"import second\n{RETURNS_RESULT}def start():\n    second.show()\n",
        "second.py": f"import first\ndef show():\n    response = first.ask()\n    {READ}",
    },
    "star-import-cycle": {
        "main.py": f"from second import *\nresponse = ask()\n{READ}",
        "first.py": f"from second import *\n{RETURNS_RESULT}",
        "second.py": "from first import *\n",
    },
}


@pytest.mark.parametrize("kind", CYCLES)
def test_a_flow_through_a_cycle_moves(kind, tmp_path, runner):
    migration = assert_moves_and_behaves(CYCLES[kind], tmp_path, runner)
    assert [call.outcome for call in migration.plan.calls] == ["auto"]


@pytest.mark.parametrize(
    "source",
    [
        f"from main import client\nresponse = {CALL}\n{READ}",
        f"class A(B): pass\nclass B(A): pass\nclient = A().client\nresponse = {CALL}\n{READ}",
        f"{OPENING}def wrap(value):\n    return wrap([value])\nprint(wrap({CALL}))\n",
        f"{OPENING}box = {CALL}\nwhile input():\n    box = {{'inner': box}}\nprint(box)\n",
    ],
    ids=["imports-itself", "inherits-itself", "wraps-for-ever", "nests-in-a-loop"],
)
def test_a_cycle_with_no_end_gets_an_outcome(source, tmp_path):
    migration = migrate(write_project(tmp_path, {"main.py": source}))
    assert len(migration.plan.calls) == 1
    assert_sound(migration)


@pytest.mark.parametrize(
    "name", ["a\nprint(1)\n.py", "a\rprint(1)\r.py", "{path} %s \\1.py", "模型.py", "coding=utf-16 .py", "\udce9.py"]
)
def test_a_file_name_in_a_marker_stays_a_comment(name, tmp_path):
    source = f"# coding: latin-1\n{RETURNS_RESULT}"
    migration = migrate(write_project(tmp_path, {"llm.py": source, name: READER + "def (:\n"}))
    marked = migration.changed["llm.py"]
    assert outcomes(migration) == {"llm.py": ["unparsable"]}
    assert MARKER.encode() in marked
    assert ast.dump(ast.parse(marked)) == ast.dump(ast.parse(source))
    assert_sound(migration)


def test_a_function_moves_in_a_file_whose_name_is_not_utf_8(tmp_path):
    migration = migrate(write_project(tmp_path, {"men\udcfa.py": f"{RETURNS_RESULT}\n\nresponse = ask()\n{READ}"}))
    assert [call.outcome for call in migration.plan.calls] == ["auto"]


SECRET = "hunter2"
CLIENTS_WITH_SECRETS = [
    f'OpenAI(api_key="{SECRET}", base_url="https://llm.example/v1")',
    f'OpenAI(base_url="https://ann:{SECRET}@llm.example/v1")',
    f'OpenAI(base_url="https://{SECRET}@llm.example/v1")',
    f'OpenAI(base_url="https://ann:a@{SECRET}@llm.example/v1")',
    f'OpenAI(base_url="https://{SECRET}:a/b@llm.example/v1")',
    f'OpenAI(base_url="ann:{SECRET}@llm.example/v1")',
    f'OpenAI(base_url="https://llm.example/{SECRET}/v1?key={SECRET}#{SECRET}")',
    f'OpenAI(base_url="https://llm.example?key={SECRET}")',
    f'OpenAI(base_url="https://[{SECRET}@llm.example/v1")',
    f"OpenAI(base_url=f\"https://{SECRET}:{{os.environ['PASSWORD']}}@llm.example/v1\")",
    f'OpenAI(base_url="https://{SECRET}" + os.environ["REST"])',
    f'OpenAI(base_url=os.getenv("URL", "https://ann:{SECRET}@llm.example/v1"))',
    f'OpenAI(base_url=sign("{SECRET}"), default_headers={{"Authorization": "{SECRET}"}})',
    f'AzureOpenAI(azure_endpoint="https://ann:{SECRET}@a.example", api_key="{SECRET}", api_version="2024-06-01")',
    f'connect("{SECRET}")',
    "OpenAI()",
]


@pytest.mark.parametrize(
    "command", ["migrate", "review", "check", "check --format json", "check --format github", "check --format sarif"]
)
def test_no_output_shows_a_credential(command, tmp_path):
    # The padding keeps each client out of the context lines of the diff.
    files = {
        f"app{number}.py": f"import os\nfrom openai import AzureOpenAI, OpenAI\nclient = {client}\n\n\n\n{CALL}\n"
        for number, client in enumerate(CLIENTS_WITH_SECRETS)
    }
    files[".env.example"] = f"OPENAI_API_KEY={SECRET}\nOPENAI_BASE_URL=https://ann:{SECRET}@llm.example/v1\n"
    files["raw.py"] = f'import requests\nrequests.post("https://ann:{SECRET}@llm.example/v1/chat/completions")\n'
    done = run(write_project(tmp_path, files), *command.split(), answers="y\n" * len(files))
    shown = done.stdout + done.stderr
    assert done.returncode in (0, 1), done.stderr
    assert "llm.example" in shown
    assert [line for line in shown.splitlines() if SECRET in line.lower()] == []


def test_a_file_name_in_a_marker_on_the_first_line_is_not_a_coding_line(tmp_path):
    source = f'def ask(): import openai as client; return {CALL}, "é"\n'
    reader = READER.replace("= ask()", "= ask()[0]") + "def (:\n"
    migration = migrate(write_project(tmp_path, {"llm.py": source, "coding=latin-1 .py": reader}))
    assert ast.dump(ast.parse(migration.changed["llm.py"])) == ast.dump(ast.parse(source))


def test_a_requirement_is_raised_whatever_ends_its_line(tmp_path):
    files = {"main.py": program(ask=""), "requirements.txt": "# Ours.\rflask\ropenai>=1.40\r"}
    changed = migrate(write_project(tmp_path, files)).changed
    assert changed.get("requirements.txt") == b"# Ours.\rflask\ropenai>=1.109.1\r"
