"""The two ways on from a held call: seeing all that holds it, and moving it anyway."""

import json

import pytest
from cli_support import MARKER, run
from support.cases import CASES
from support.projects import read_project, write_project

from to_responses.api import ToResponsesError, make_plan, write_changes

LLM = """\
from openai import OpenAI

client = OpenAI(api_key="sk-private")
TURNS = [{"role": "user", "name": "ann", "content": "Hi"}]


def ask():
    return client.chat.completions.create(
        model="gpt-4o", messages=TURNS, seed=4
    )


def ask_again():
    return client.chat.completions.create(model="gpt-4o", messages=[])
"""
APP = """\
import tracekit
from llm import ask, ask_again


def show(reply):
    tracekit.record(reply)
    print(reply.choices[0].message.content, reply.system_fingerprint)


first = ask()
show(first)
show(ask_again())
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_project(tmp_path, {"llm.py": LLM, "app.py": APP})


def migrate(folder, **options):
    plan = make_plan([folder], **options)
    changes = plan.patch().changes
    write_changes(plan.project.root, changes)
    return changes


def findings(folder):
    return sorted(each.name for each in make_plan([folder]).findings() if each.name.startswith("forced"))


def test_check_lists_every_reason(folder):
    calls = json.loads(run(folder, "check", "--format", "json").stdout)["calls"]
    assert set(calls[0]["reasons"]) == {"seed", "message-name", "escapes", "no-equivalent"}


def test_each_blocker_has_its_trail_and_each_tie_its_cause(folder):
    (found,) = make_plan([folder]).explain("llm.py:9")
    trails = {each.hold.reason: [(str(step.position), step.name) for step in each.trail] for each in found.blockers}
    assert trails["escapes"][1:] == [
        ("app.py:10", "ask()"),
        ("app.py:11", "first"),
        ("app.py:5", "reply"),
        ("app.py:6", "reply"),
    ]
    assert (trails["message-name"][0][0], trails["seed"]) == ("llm.py:4", [("llm.py:9", "seed=")])
    assert [(str(tie.call.position), tie.at.position.path) for tie in found.ties] == [("llm.py:14", "app.py")]
    assert any(each.startswith("plain-client") for each in found.assumptions)


def test_explain_gives_the_commands_and_no_source_text(folder):
    said = run(folder, "explain", "llm.py:8").stdout
    assert "to-responses migrate --write --accept message-name,seed --force llm.py:8 llm.py" in said
    assert "sk-private" not in said


@pytest.mark.parametrize(
    ("place", "cause"),
    [("llm.py:2", "are at llm.py:8, llm.py:14"), ("gone.py:1", "no such file"), ("llm.py", "not PATH:LINE")],
)
def test_a_place_with_no_call_is_an_error(folder, place, cause):
    with pytest.raises(ToResponsesError, match=cause):
        make_plan([folder], force=[place])


def test_a_forced_flow_moves_whole_and_what_is_left_is_marked(folder):
    done = run(folder, "migrate", "--write", "--force", "llm.py:14", "--accept", "seed")
    llm, app = ((folder / name).read_text() for name in ("llm.py", "app.py"))
    assert llm.count("responses.create") == 2
    assert (
        app.index("forced-use:")
        < app.index("    tracekit.record")
        < app.index("forced:")
        < app.index("reply.output_text")
    )
    assert "decision message-name" in llm
    assert "decision message-name" in done.stderr
    assert "decision seed" not in llm
    assert (migrate(folder), findings(folder)) == ((), ["forced", "forced", "forced-use"])


def test_the_marker_on_a_use_goes_once_it_is_mended(folder):
    migrate(folder, force=["llm.py:8"], accept=["all"])
    app = folder / "app.py"
    app.write_text(app.read_text().replace("record(reply)", "record(reply.output_text)"))
    assert findings(folder) == ["forced"]
    migrate(folder)
    assert app.read_text().count(MARKER) == 1


STREAMING = """\
import sys

import tracekit
from openai import OpenAI

options = {{"include_usage": len(sys.argv) > 1}}
stream = OpenAI().chat.completions.create(model="gpt-4o", messages=[], stream=True, stream_options=options)
{}
"""


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ("tracekit.record(stream)", "stream of Responses events"),
        ("for chunk in stream:\n    tracekit.record(chunk)", "StreamStep of the helpers"),
        ("for chunk in stream:\n    print(chunk.id, chunk.usage and chunk.usage.total_tokens)", "usage=True"),
    ],
    ids=["stream", "chunk", "usage"],
)
def test_a_forced_stream_is_told_and_given_what_it_reads(tmp_path, monkeypatch, use, expected):
    monkeypatch.chdir(write_project(tmp_path, {"app.py": STREAMING.format(use)}))
    migrate(tmp_path, force=["app.py:7"])
    written = (tmp_path / "app.py").read_text().replace("\n", " ").replace("#", "")
    assert expected in " ".join(written.split())
    assert "It is a Response" not in written


def test_accepting_everything_forces_nothing(folder):
    assert {call.outcome for call in make_plan([folder], accept=["all"]).calls} == {"manual"}


def test_a_flow_with_a_kept_call_is_not_forced(folder):
    (folder / "llm.py").write_text(LLM.replace("messages=[])", "messages=[])  # to-responses: keep"))
    assert not make_plan([folder]).explain("llm.py:8")[0].can_force
    with pytest.raises(ToResponsesError, match=r"cannot be forced. .*kept-neighbour"):
        make_plan([folder], force=["llm.py:8"])


@pytest.mark.parametrize("case", [case for case in CASES if case.held], ids=str)
def test_every_held_fixture_is_explained_and_can_be_forced_as_offered(case, tmp_path, monkeypatch):
    monkeypatch.chdir(write_project(tmp_path, read_project(case.before)))
    plan = make_plan([tmp_path])
    places = [str(call.position) for call in plan.calls if call.outcome == "manual"]
    if offered := [place for place in places if all(each.can_force for each in plan.explain(place))]:
        forced = make_plan([tmp_path], force=offered)
        write_changes(forced.project.root, forced.patch().changes)
        again = make_plan([tmp_path])
        assert len(again.calls) <= len(plan.calls) - len(offered)
        assert (forced.problems, again.patch().changes) == (plan.problems, ())
