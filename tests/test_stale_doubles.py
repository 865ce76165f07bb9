"""`check` reports the doubles of Chat that intercept nothing any more, and only those."""

import pytest
from support.projects import write_project

from to_responses.planning.plan import make_plan

MOVED = """\
from openai import OpenAI

client = OpenAI()


def ask():
    return client.responses.create(model="gpt-4o", input="Hi", store=False).output_text
"""
KEPT = """

def draw():
    client.chat.completions.create(model="gpt-4o", messages=[])  # to-responses: keep
"""
HEAD = "from unittest.mock import patch\n\nimport app\n"
MARKER = "    # TODO(to-responses): mocked: The code has left Chat Completions for Responses. Update this double.\n"
CASSETTE = "interactions:\n- request:\n    uri: https://api.openai.com/v1/chat/completions\n"


def mocking(function, target="chat.completions", marker=""):
    return (
        f'\n\ndef test_{function}():\n{marker}    with patch("app.client.{target}.create"):\n        app.{function}()\n'
    )


ROUTE = """

def test_{0}(respx_mock):
    respx_mock.post("https://llm.test/v1/chat/completions")
    app.{0}()
"""
FRAMEWORK = f"import langchain_openai\n{MOVED}\n\ndef chain():\n    langchain_openai.ChatOpenAI().invoke('Hi')\n"
BOTH = "\n\ndef both():\n    ask()\n    draw()\n"
CASES = {
    "HTTP, with a kept call too": (MOVED + KEPT + BOTH, ROUTE.format("both"), [7]),
    "HTTP, with both routes": (MOVED + KEPT + BOTH, ROUTE.format("both") + 'URL = "/v1/responses"\n', []),
    "HTTP, for a kept call alone": (MOVED + KEPT, ROUTE.format("draw"), []),
    "HTTP, beside a framework": (FRAMEWORK, ROUTE.format("ask"), [7]),
    "HTTP, for a framework": (FRAMEWORK, ROUTE.format("chain"), []),
    "a patch": (MOVED, mocking("ask"), [7]),
    "beside the double of a kept call": (MOVED + KEPT, mocking("draw") + mocking("ask"), [12]),
    "a marker and its double, once": (MOVED, mocking("ask", marker=MARKER), [8]),
    "a marker on a mended double": (MOVED, mocking("ask", "responses", MARKER), [8]),
    "a mock of HTTP": (MOVED, 'import respx\nrespx.post("https://llm.test/v1/chat/completions")\n', [5]),
    "a mended double": (MOVED, mocking("ask", "responses"), []),
    "the double of a kept call": (MOVED + KEPT, mocking("draw"), []),
    "a test whose call is not seen": (MOVED + KEPT, mocking("other"), []),
    "a framework may call Chat": ("import langchain_openai\n" + MOVED, mocking("ask"), []),
    "Chat over HTTP": (MOVED + 'URL = "/chat/completions"\n', mocking("ask"), []),
    "no code has moved": ("", mocking("ask"), []),
    "a test of both": (MOVED, mocking("ask") + "    assert app.client.responses\n", []),
}


@pytest.mark.parametrize(("app", "tests", "lines"), CASES.values(), ids=CASES)
def test_doubles(tmp_path, app, tests, lines):
    found = make_plan([write_project(tmp_path, {"app.py": app, "test_app.py": HEAD + tests})]).findings()
    assert [(each.name, each.position.line) for each in found] == [("stale-double", line) for line in lines]


@pytest.mark.parametrize(("app", "is_stale"), [(MOVED, True), (MOVED + KEPT, False)], ids=["moved", "kept"])
def test_a_cassette(tmp_path, app, is_stale):
    files = {"app.py": app, "tests/test_app.py": "import app\nimport vcr\n", "tests/cassettes/ask.yaml": CASSETTE}
    found = make_plan([write_project(tmp_path, files)]).findings()
    assert [each.position.path for each in found] == ["tests/cassettes/ask.yaml"] * is_stale
