"""What a verified command can and cannot reach. Every address here is a listener of the test's own, on loopback."""

import os
import socket
import sys
import venv

import pytest
from support.projects import read_project, write_project

from to_responses.verify.copies import Copy, Tree, Version
from to_responses.verify.guest.fence import needs_no_resolver

CONNECT = "import socket; socket.create_connection({!r}.split(':'))"
CLIENTS = """\
import asyncio, openai, os, time
ask = dict(model="m", messages=[{"role": "user", "content": "Hi"}])
openai.OpenAI(base_url="https://HOST/v1").chat.completions.create(**ask)
azure = openai.AzureOpenAI(azure_endpoint="https://HOST", azure_deployment="d", api_version="2024-10-21", api_key="k")
azure.chat.completions.create(**ask)
async def main():
    client = openai.AsyncOpenAI(base_url="http://HOST/v1")
    await asyncio.gather(
        client.chat.completions.create(**ask),
    )
asyncio.run(main())
vectors = openai.embeddings.create(model="e", input="Hi", dimensions=8)
print(len(vectors.data[0].embedding), os.environ["OPENAI_API_KEY"])
"""


@pytest.fixture(params=["newest", "floor"])
def python(request):
    chosen = sys.executable if request.param == "newest" else os.environ.get("TO_RESPONSES_FLOOR_PYTHON")
    return chosen or pytest.skip("TO_RESPONSES_FLOOR_PYTHON is not set")


def test_every_client_reaches_the_standin_without_the_real_key(confined, listener, python, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "real-key")
    run = confined(CLIENTS.replace("HOST", listener), python=python)
    assert run.outputs["stdout"] == "8 sk-stand-in-openai_api_key\n", run.outputs["stderr"]
    assert [(each.meaning.get("host"), each.meaning["model"], each.lines[0][1]) for each in run.exchanges] == [
        (listener, "m", 3),
        (listener, "d", 5),
        (listener, "m", 9),
        (None, "e", 12),
    ]


def test_a_timeout_and_the_wait_after_it_take_no_time(confined, python):
    source = """\
import openai, time
for attempt in range(2):
    try:
        print(openai.responses.create(model="m", input="Hi").status)
    except openai.APITimeoutError:
        print("timed out")
        time.sleep(600)
"""
    assert confined(source, python=python, scenario="timeout").outputs["stdout"] == "timed out\ncompleted\n"


@pytest.mark.parametrize(
    "source",
    [
        "{connect}",
        "import urllib.request; urllib.request.urlopen('http://{listener}/')",
        "import asyncio; asyncio.run(asyncio.open_connection(*'{listener}'.split(':')))",
        "import subprocess, sys; subprocess.run([sys.executable, '-c', {connect!r}], env={{}}, check=True)",
        # An isolated interpreter has no hook, like a program in another language, and meets the proxy.
        "import os, sys; code = 'import urllib.request as r; r.urlopen(\"https://{listener}/\")'\n"
        "os.execv(sys.executable, [sys.executable, '-I', '-c', code])",
    ],
    ids=["socket", "urllib", "asyncio", "child", "no-hook"],
)
def test_another_connection_fails_and_is_named(confined, listener, source):
    run = confined(source.format(listener=listener, connect=CONNECT.format(listener)))
    assert (run.status, run.blocked) == (1, {listener})


def test_a_datagram_is_refused_too(confined):
    with socket.socket(type=socket.SOCK_DGRAM) as receiver:
        receiver.bind(("127.0.0.1", 0))
        address = receiver.getsockname()
        run = confined(f"import socket; socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', {address})")
    assert run.blocked == {f"127.0.0.1:{address[1]}"}


def test_only_local_names_are_looked_up():
    names = {None: True, b"127.0.0.2": True, "localhost": True, "some-name": False}
    assert {name: needs_no_resolver("socket.getaddrinfo", name) for name in names} == names


def test_the_command_may_use_its_own_servers(confined):
    run = confined(
        "import socket; s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"
    )
    assert (run.status, run.blocked, len(run.listens)) == (0, set(), 1)


def test_the_users_tree_never_changes(confined, project):
    write_project(project, {"data.txt": "old"})
    (project / "link.txt").symlink_to(project / "data.txt")
    run = confined(f"open('link.txt', 'w').write('new')\nopen({str(project / 'log.txt')!r}, 'w')")
    assert (run.raised, run.wrote, run.outputs["file data.txt"]) == ("PermissionError", {"log.txt"}, "new")
    assert read_project(project).keys() == {"data.txt", "link.txt", "main.py"}
    assert (project / "data.txt").read_text() == "old"


def test_a_database_in_the_users_tree_is_not_made_through_a_uri(confined, project):
    run = confined(f"import sqlite3; sqlite3.connect('file:{project}/chat.db?mode=rwc', uri=True)")
    assert (run.wrote, (project / "chat.db").exists()) == ({"chat.db"}, False)


def test_a_file_in_the_users_tree_is_not_touched(confined, project):
    assert confined(f"import pathlib; pathlib.Path({str(project / 'main.py')!r}).touch()").wrote == {"main.py"}


def test_a_variable_that_says_where_a_key_is_keeps_its_value(confined, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY_FILE", "key.txt")
    assert confined("import os; print(os.environ['OPENAI_API_KEY_FILE'])").outputs["stdout"] == "key.txt\n"


def test_each_run_starts_from_a_clean_copy(project, tmp_path):
    original = {"a.py": b"a", "data/b.txt": b"b", "gone.txt": b"c"}
    copy = Copy(Tree(write_project(project, original)), tmp_path / "scratch")
    copy.hold(Version({"a.py": b"patched", "new/helper.py": b"h", "gone.txt": None}))
    assert read_project(copy.root) == {"a.py": b"patched", "data/b.txt": b"b", "new/helper.py": b"h"}
    write_project(copy.root, {"data/b.txt": "changed", "out/made.txt": "x"})
    assert copy.written() == ["data/b.txt", "out/made.txt"]
    copy.hold(Version())
    assert read_project(copy.root) == original


def test_an_editable_install_is_pointed_at_the_copy_or_noticed(confined, project):
    venv.create(project / ".venv", symlinks=True)
    [packages] = project.glob(".venv/lib/*/site-packages")
    write_project(project, {"src/by_path.py": "", "lib/by_finder.py": ""})
    write_project(packages, {"editable.pth": str(project / "src"), "sitecustomize.py": "print('the old hook')"})
    source = f"import by_path, runpy\nprint(by_path.__file__)\nrunpy.run_path({str(project / 'lib/by_finder.py')!r})"
    run = confined(source, ".venv/bin/python", "main.py")
    assert run.outputs["stdout"].startswith("the old hook\n")
    assert run.outputs["stdout"].endswith("/scratch/copy/project/src/by_path.py\n")
    assert run.imported == {str(project / "lib/by_finder.py")}


def test_a_command_that_hangs_is_ended_with_its_children(confined, tmp_path):
    """Each child holds a pipe open for as long as it lives."""
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    source = f"""\
import subprocess, sys, time
pipe = open({str(pipe)!r}, "w")
subprocess.Popen(["sleep", "600"], stdout=pipe)
subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], stdout=pipe, start_new_session=True)
print("started", file=pipe, flush=True)
time.sleep(600)
"""
    assert confined(source, seconds=2).status == "hung"
    os.set_blocking(reader, True)
    with open(reader) as lines:
        assert lines.read() == "started\n"


def test_the_rows_of_a_database_are_among_the_outputs(confined):
    run = confined('import sqlite3\nsqlite3.connect("a.db").executescript("create table t as select 41")')
    assert "VALUES(41)" in run.outputs["file a.db"]


def test_pages_code_and_the_outputs_of_notebooks_are_read_but_not_what_quotes_the_source(confined):
    source = """\
import json, os, shutil
from pathlib import Path

Path("answer.html").write_text("<p>Yes</p>")
Path("generated.py").write_text("x = 1")
Path("junit.xml").write_text("<testsuites></testsuites>")
cell = {"source": "ask()", "outputs": [{"output_type": "stream", "text": ["Y", "es"]}]}
Path("done.ipynb").write_text(json.dumps({"cells": [cell]}))
os.mkdir("build")
shutil.copy("main.py", "build")
"""
    files = {name: text for name, text in confined(source).outputs.items() if name.startswith("file ")}
    assert files == {"file answer.html": "<p>Yes</p>", "file generated.py": "x = 1", "file done.ipynb": "Yes"}
