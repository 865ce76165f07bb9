"""Each way to read an answer, against each way to fake one: a test sees the same afterwards, or the call is held."""

import runpy
import sys
import textwrap

import pytest
from support.projects import write_project

from to_responses.planning.plan import make_plan

APP = """\
from openai import OpenAI

client = OpenAI(api_key="none"{host})


def ask():
    reply = client.chat.completions.create(model="gpt-5.4", messages=[{{"role": "user", "content": "Hi"}}]{options})
{reader}
"""
TEST = """\
from types import SimpleNamespace
from unittest.mock import MagicMock, patch

import app


def chunk(text):
    return {make}(choices=[{make}(delta={make}(content=text))])


def test_ask():
    with patch("app.client") as client:
        client.chat.completions.create.return_value = {fake}
        try:
            print(repr(app.ask()))
        except Exception as error:
            print(type(error).__name__)


test_ask()
"""
TEXT = "reply.choices[0].message.content"
PIECE = "each.choices[0].delta.content"
JSON = ', response_format={"type": "json_object"}'
STREAM = ", stream=True"
HOST = ', base_url="https://llm.test/v1"'
READERS = {
    "text": (f"return {TEXT}", "", ""),
    "stripped": (f"return {TEXT}.strip()", "", ""),
    "none": (f"return 'none' if {TEXT} is None else 'text'", "", ""),
    "fallback": (f"return {TEXT} or 'empty'", "", ""),
    "caught": (f"try:\n    return {TEXT}.strip()\nexcept Exception:\n    return 'sorry'", "", ""),
    "guard": (f"return {TEXT} if reply.choices else 'no choice'", "", ""),
    "reason": (f"return {TEXT}, reply.choices[0].finish_reason", "", ""),
    "refusal": (f"return reply.choices[0].message.refusal or {TEXT}", "", ""),
    "json": (f"return {TEXT}", JSON, ""),
    "host": (f"return {TEXT}", "", HOST),
    "host-guard": (f"return {TEXT} if reply.choices else 'no choice'", "", HOST),
}
STREAM_READERS = {
    "pieces": (f"return [{PIECE} for each in reply if {PIECE}]", STREAM, ""),
    "joined": (f"return ''.join({PIECE} or '' for each in reply)", STREAM, ""),
    "not-none": (f"return [{PIECE} for each in reply if {PIECE} is not None]", STREAM, ""),
    "every": (f"return [{PIECE} for each in reply]", STREAM, ""),
    "counted": (f"return len([1 for each in reply if {PIECE} is not None])", STREAM, ""),
    "crashing": (f"return ''.join({PIECE} for each in reply)", STREAM, ""),
    "added": (f"text = ''\nfor each in reply:\n    if {PIECE}:\n        text += {PIECE}\nreturn text", STREAM, HOST),
}
ANSWER = '{{make}}(choices=[{{make}}(finish_reason="{}", message={{make}}(content={}, refusal=None))])'
FAKES = {
    "text": ANSWER.format("stop", '" Yes"'),
    "blank": ANSWER.format("stop", '""'),
    "unseen-blank": ANSWER.format("stop", '"".join([])'),
    "none": ANSWER.format("stop", "None"),
    "cut": ANSWER.format("length", '""'),
    "filtered": ANSWER.format("content_filter", "None"),
    "no-choice": "{make}(choices=[])",
}
STREAM_FAKES = {
    "text": '[chunk("Y"), chunk("es")]',
    "blanks": '[chunk(""), chunk("Y"), chunk(None)]',
    "ending": '[chunk("Y"), {make}(choices=[{make}(delta={make}(content=None))])]',
    "empty": 'iter([chunk(each) for each in ""])',
}
PAIRS = {
    f"{reader}-{fake}-{make}": (readers[reader], fakes[fake], make, fake in ("text", "blanks"))
    for readers, fakes in ((READERS, FAKES), (STREAM_READERS, STREAM_FAKES))
    for reader in readers
    for fake in fakes
    # A namespace lacks what it is not given, and a mock makes it up.
    for make in ["SimpleNamespace", *["MagicMock"] * (fake in ("text", "blank"))]
}


def output_of(folder, capsys):
    try:
        runpy.run_path(str(folder / "test_app.py"))
    finally:
        for name in ("app", "responses_helpers"):
            sys.modules.pop(name, None)
    return capsys.readouterr().out


@pytest.mark.parametrize(("reader", "fake", "make", "must_move"), PAIRS.values(), ids=PAIRS)
def test_a_test_sees_the_same(reader, fake, must_move, make, tmp_path, monkeypatch, capsys):
    body, options, host = reader
    app = APP.format(reader=textwrap.indent(body, "    "), options=options, host=host)
    test = TEST.format(fake=fake.format(make=make), make=make)
    if options != STREAM:
        test = test[: test.index("def chunk")] + test[test.index("def test_ask") :]
    write_project(tmp_path, {"app.py": app, "test_app.py": test})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    plan = make_plan([tmp_path], endpoints=["llm.test"])
    if plan.calls[0].outcome != "auto":
        assert not must_move, plan.calls[0].holds
        return
    before = output_of(tmp_path, capsys)
    write_project(tmp_path, {each.path: each.new for each in plan.patch().changes})
    monkeypatch.syspath_prepend(tmp_path)
    assert output_of(tmp_path, capsys) == before
