from cli_support import SEED, STOP, call, flow, shown

from to_responses.model import FileChange, Hold, Patch, Position, Problem, Sighting
from to_responses_cli import progress
from to_responses_cli.diff_view import show_diff
from to_responses_cli.summary import Summary, show_summary

CHANGES = (FileChange("app.py", b"a", b"b"), FileChange("lib.py", b"a", b"b"))
COLOUR = {"force_terminal": True, "color_system": "standard", "no_color": False}


def test_the_summary_leads_with_notices_and_ends_with_totals():
    summary = Summary(
        Patch(CHANGES, ("Run `uv lock`.",), ("to_input",)),
        flows=[flow(call(), call(stage="tools")), flow(call(line=7, holds=[SEED]))],
        others=[call(stage="stream"), call(outcome="kept"), call(outcome="foreign")],
        gains={frozenset({"seed"}): 1},
        outside=["lib.py"],
        sightings=[Sighting(Position("raw.py"), "http")],
        problems=[Problem(Position("old.py"), "invalid syntax")],
    )
    assert [line for line in shown(show_summary, summary).splitlines() if line] == [
        "Before you run the migrated code",
        "  - Run `uv lock`.",
        "The patch moves 2 calls to Responses (1 text, 1 tools)",
        "  app.py: 2 calls",
        "  Helpers, now yours to keep: to_input",
        "Held 1 call on Chat Completions, under TODO(to-responses)",
        "  seed: Responses has no seed.",
        "      app.py:7 in ask",
        "  `to-responses explain PATH:LINE` shows all that holds a call, and how to move it.",
        "  `to-responses switch` leaves the code as it is, and picks the API at run time.",
        "Yours to decide",
        "  --accept seed moves 1 more call: seed is dropped",
        "Edits outside the paths you named",
        "  lib.py",
        "Chat Completions without the openai SDK (not counted, not migrated)",
        "  raw.py:1 (http)",
        "error: old.py:1: invalid syntax",
        "6 calls: 2 to move, 1 held, 1 left for later, 1 kept on Chat, 1 on other SDKs. "
        "1 file not checked. --write would change 2 files.",
    ]


def test_a_project_with_no_calls_gets_one_line():
    assert shown(show_summary, Summary(Patch())) == "No Chat Completions calls found. Nothing to change.\n"


def test_a_combination_of_decisions_counts_what_each_part_frees():
    gains = {frozenset({"seed"}): 2, frozenset({"seed", "stop"}): 3, frozenset({"mocked"}): 1}
    output = shown(show_summary, Summary(Patch(), flows=[flow(call(holds=[SEED, STOP]))], gains=gains))
    assert "--accept seed moves 2 more calls" in output
    assert "--accept seed --accept stop moves 5 more calls" in output


def test_the_differences_of_moved_flows_are_spelled_out():
    from to_responses.catalog import DIFFERENCES

    moved, held = list(DIFFERENCES)[:2]
    flows = [flow(call("birds.py", 7), differences=(moved,)), flow(call(holds=[SEED]), differences=(held,))]
    output = shown(show_summary, Summary(Patch(), flows=flows))
    assert "birds.py:7" in output.partition(DIFFERENCES[moved])[2]
    assert DIFFERENCES[held] not in output


def test_long_lists_are_cut_short():
    flows = [flow(call(f"{number}.py", holds=[SEED])) for number in range(50)]
    assert "and 47 more" in shown(show_summary, Summary(Patch(), flows=flows))


def test_markup_emoji_and_control_characters_stay_text():
    odd = call("[red]:smile:\x1b[2J\n\udcff.py", holds=[Hold("seed", "x[/bold] \u202e")])
    output = shown(show_summary, Summary(Patch(), flows=[flow(odd)]))
    assert r"[red]:smile:\x1b[2J\n\udcff.py" in output
    assert r"x[/bold] \u202e" in output


def test_a_terminal_wraps_long_lines_and_a_log_does_not():
    notice = "word " * 40 + "end"
    summary = Summary(Patch(notices=(notice,)))
    assert notice in shown(show_summary, summary)
    wrapped = shown(show_summary, summary, force_terminal=True, color_system=None)
    assert max(map(len, wrapped.splitlines())) <= 80
    assert wrapped.count("word") == 40


def test_a_diff_is_coloured_by_its_structure():
    diff = b"--- a/x.py\n+++ b/x.py\n@@ -1 +1 @@\n--- old\r\n+[red]\x1b\xe9\n"
    assert shown(show_diff, diff, **COLOUR).splitlines() == [
        "\x1b[1m--- a/x.py\x1b[0m",
        "\x1b[1m+++ b/x.py\x1b[0m",
        "\x1b[36m@@ -1 +1 @@\x1b[0m",
        "\x1b[31m--- old\x1b[0m",
        "\x1b[32m+[red]\\x1b\\xe9\x1b[0m",
    ]


def test_progress_shows_only_on_a_terminal_and_after_a_while(monkeypatch):
    def work(console, seconds):
        monkeypatch.setattr(progress, "monotonic", lambda: 0)
        with progress.progress_bar(console) as report:
            monkeypatch.setattr(progress, "monotonic", lambda: seconds)
            if report:
                report("Reading", 3, 9)

    terminal = {"force_terminal": True, "force_interactive": True, "_environ": {"TERM": "xterm"}}
    assert "3/9" in shown(work, 60, **terminal)
    assert shown(work, 0, **terminal) == ""
    assert shown(work, 60) == ""
