import json
import re
from pathlib import Path

import pytest
from cli_support import SEED, STOP, call, shown

from to_responses.model import Finding, Hold, Position, Problem, Sighting
from to_responses_cli.formats import github, sarif, text
from to_responses_cli.formats import json as json_format
from to_responses_cli.report import Report

READY, HELD = call(line=3), call(line=9, function="sample", stage="tools", holds=[SEED, STOP])
CALLS = [READY, HELD, call("kept.py", outcome="kept"), call("other.py", function="", outcome="foreign")]
FINDING = Finding(Position("new.py", line=4), "choices", "A Response has no choices.")
PROBLEM = Problem(Position("broken.py", line=2), "invalid syntax")


def sarif_run(report):
    return json.loads(sarif.render(report))["runs"][0]


@pytest.mark.parametrize(
    ("report", "code"),
    [
        (Report(), 0),
        (Report(CALLS[2:]), 0),
        (Report(sightings=[Sighting(Position("raw.py"), "http")]), 0),
        (Report(CALLS), 1),
        (Report(CALLS, limit=1), 1),
        (Report(CALLS, limit=2), 0),
        (Report(CALLS, limit=None, new=[]), 0),
        (Report(CALLS, limit=None, new=[HELD]), 1),
        (Report(CALLS, limit=1, new=[]), 1),
        (Report(findings=[FINDING], limit=5), 1),
        (Report(CALLS, problems=[PROBLEM]), 2),
    ],
)
def test_the_exit_code_follows_limit_baseline_findings_and_problems(report, code):
    assert report.exit_code == code


def test_text_groups_by_file_and_reason_and_ends_with_stages():
    assert shown(text.show, Report(CALLS[:3], [FINDING])).splitlines() == [
        "app.py",
        "  auto: `to-responses migrate` moves this call to the Responses API.",
        "      app.py:3 in ask",
        "  seed: Responses has no seed.",
        "      app.py:9 in sample",
        "  stop: Responses has no stop.",
        "      app.py:9 in sample",
        "",
        "kept.py",
        "  kept: A `# to-responses: keep` comment leaves this call on Chat Completions.",
        "      kept.py:1 in ask",
        "",
        "Mistakes in code that calls Responses",
        "  new.py:4: choices: A Response has no choices.",
        "",
        "stage       auto  manual  remaining",
        "text           1       0          1",
        "tools          0       1          1",
        "total          1       1          2",
        "Not counted: 1 kept on Chat, 0 on other SDKs.",
        "",
        "Failed: 2 Chat Completions calls remaining, 1 mistake in Responses code.",
    ]


def test_text_with_a_baseline_lists_only_new_calls():
    output = shown(text.show, Report(CALLS, limit=None, new=[HELD]))
    assert "app.py:9" in output
    assert "app.py:3" not in output
    assert "1 new since the baseline" in output


def test_json_is_what_the_manual_shows():
    manual = (Path(__file__).parents[2] / "docs/commands.md").read_text()
    documented = json.loads(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    assert json.loads(json_format.render(Report([call("tickets.py", 33, "label", holds=[SEED])]))) == documented


def test_json_lists_cells_findings_sightings_and_problems():
    report = Report([call("a.ipynb", 2, cell=5)], [FINDING], [Sighting(Position("raw.py"), "http")], [PROBLEM])
    document = json.loads(json_format.render(report))
    assert (document["calls"][0]["cell"], document["calls"][0]["line"]) == (5, 2)
    assert document["findings"] == [{"path": "new.py", "line": 4, "name": "choices", "message": FINDING.message}]
    assert document["sightings"] == [{"path": "raw.py", "line": 1, "kind": "http"}]
    assert document["problems"] == [{"path": "broken.py", "line": 2, "message": "invalid syntax"}]


def test_github_annotates_new_calls_by_their_path_in_the_repository():
    report = Report(CALLS, problems=[PROBLEM], limit=None, new=[HELD], prefix="api/")
    assert github.render(report).splitlines()[:-1] == [
        "::error file=api/broken.py,line=2,title=to-responses (not checked)::invalid syntax",
        "::error file=api/app.py,line=9,title=to-responses (seed)::"
        "Chat Completions call. seed: Responses has no seed. stop: Responses has no stop.",
    ]


def test_github_only_warns_within_the_limit():
    assert github.render(Report([READY], limit=1)).startswith("::warning file=app.py,line=3,")


def test_github_gives_a_notebook_position_in_the_message():
    output = github.render(Report([call("a.ipynb", 2, cell=5)]))
    assert output.startswith("::error file=a.ipynb,title=to-responses (auto)::Cell 5, line 2: ")


def test_github_keeps_odd_names_and_messages_within_one_command():
    odd = call("a,b:c%\n\x1b\udcff.py", holds=[Hold("seed", "100%\n::warning::x")])
    command, _ = github.render(Report([odd])).splitlines()
    assert command.startswith(r"::error file=a%2Cb%3Ac%25%0A\x1b\udcff.py,line=1,")
    assert command.endswith(r"100%25\n::warning::x")


def test_sarif_has_a_described_rule_and_a_level_for_each_result():
    run = sarif_run(Report(CALLS, [FINDING], limit=None, new=[HELD], prefix="api/"))
    results = [(result["ruleId"], result["level"]) for result in run["results"]]
    assert results == [("choices", "error"), ("auto", "note"), ("seed", "error")]
    rules = run["tool"]["driver"]["rules"]
    assert [rule["id"] for rule in rules if rule["shortDescription"]["text"]] == ["auto", "choices", "seed"]
    assert run["results"][2]["locations"] == [
        {"physicalLocation": {"artifactLocation": {"uri": "api/app.py"}, "region": {"startLine": 9}}}
    ]


def test_sarif_reports_an_unchecked_file_in_a_run_that_can_be_uploaded():
    [invocation] = sarif_run(Report(problems=[PROBLEM]))["invocations"]
    assert invocation["executionSuccessful"]
    assert invocation["toolExecutionNotifications"][0]["message"] == {"text": "invalid syntax"}


def test_sarif_escapes_paths_links_and_placeholders():
    problem = Problem(Position("é #1\udcff.py"), "handlers[0](x) {0}")
    [entry] = sarif_run(Report(problems=[problem]))["invocations"][0]["toolExecutionNotifications"]
    assert entry["message"]["text"] == r"handlers\[0\](x) {{0}}"
    assert entry["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "%C3%A9%20%231%FF.py"


@pytest.mark.parametrize("name", ["::error::x.py", " ::stop-commands::x.py", "a ##[error]x.py", "##vso[task.x]x.py"])
@pytest.mark.parametrize("terminal", [False, True])
def test_a_file_name_cannot_give_commands_to_a_ci_runner(name, terminal):
    report = Report([call(name), call("a" * 70 + name.replace("::", " ::", 1))])
    for output in shown(text.show, report, force_terminal=terminal, color_system=None), json_format.render(report):
        assert "x.py" in output
        assert not re.search(r"(?m)^\s*::|##(vso)?\[", output)
    assert json.loads(json_format.render(report))["calls"][0]["path"] == name


def test_sarif_rules_have_what_code_scanning_requires():
    for rule in sarif_run(Report(CALLS))["tool"]["driver"]["rules"]:
        assert f"explain {rule['id']}" in rule["fullDescription"]["text"]
        assert rule["help"]["text"]
    assert "--accept seed" in rule["help"]["markdown"]
