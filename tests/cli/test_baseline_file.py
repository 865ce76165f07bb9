import sys
from collections import Counter
from pathlib import Path

import pytest
from cli_support import call, program, run
from support.projects import write_project

from to_responses.baseline import new_calls, read_baseline, updated, write_baseline
from to_responses.model import ToResponsesError

SAMPLE = Path(__file__).with_name("baseline-v1.json")
CALLS = [
    call("notes/café.ipynb", 2, "", cell=3),
    call("app/chat.py", 20, "Assistant.reply"),
    call("app/chat.py", 4, ""),
    call("app/chat.py", 10, "Assistant.reply"),
]


def test_a_version_1_file_still_opens():
    assert read_baseline(SAMPLE) == {
        ("app/chat.py", "<module>"): 1,
        ("app/chat.py", "Assistant.reply"): 2,
        ("notes/café.ipynb", "<module>"): 1,
    }


@pytest.mark.parametrize("calls", [CALLS, CALLS[::-1]])
def test_the_file_is_the_same_in_any_order_of_calls(tmp_path, calls):
    write_baseline(tmp_path / "baseline.json", updated(Counter(), calls, lambda path: True))
    assert (tmp_path / "baseline.json").read_text() == SAMPLE.read_text()


def test_moved_lines_are_not_new():
    assert new_calls(read_baseline(SAMPLE), [call("app/chat.py", 500, "Assistant.reply")]) == []


def test_the_last_call_of_a_function_that_gained_one_is_new():
    extra = call("app/chat.py", 30, "Assistant.reply")
    assert new_calls(read_baseline(SAMPLE), [extra, *CALLS]) == [extra]


def test_a_migrated_call_makes_no_room_in_another_function():
    other = call("app/chat.py", 10, "other")
    assert new_calls(read_baseline(SAMPLE), [other]) == [other]


def test_an_update_replaces_only_the_examined_files():
    baseline = updated(read_baseline(SAMPLE), [call("app/new.py")], lambda path: path.startswith("app/"))
    assert baseline == {("app/new.py", "ask"): 1, ("notes/café.ipynb", "<module>"): 1}


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"<<<<<<< HEAD",
        b"\xff",
        b"[]",
        b'{"calls": {}}',
        b'{"version": 1, "calls": {"a.py": 1}}',
        b'{"version": 1, "calls": {"a.py": {"f": "1"}}}',
        b'{"version": 1, "calls": {"a.py": {"f": -1}}}',
    ],
)
def test_a_damaged_file_is_an_error(tmp_path, content):
    (tmp_path / "baseline.json").write_bytes(content)
    with pytest.raises(ToResponsesError, match="not a valid baseline"):
        read_baseline(tmp_path / "baseline.json")


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    (tmp_path / "baseline.json").write_text('{"version": 2}')
    with pytest.raises(ToResponsesError, match="Upgrade"):
        read_baseline(tmp_path / "baseline.json")


def test_a_missing_file_says_how_to_create_it(tmp_path):
    with pytest.raises(ToResponsesError, match="--update-baseline"):
        read_baseline(tmp_path / "baseline.json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 1,\n}', "not JSON .*line 2"),
        ('{"version": 1, "calls": {"a.py": {"f": 1.0}}}', r"a\.py has .*1\.0"),
    ],
)
def test_the_error_says_where_the_damage_is(tmp_path, content, cause):
    (tmp_path / "baseline.json").write_text(content)
    with pytest.raises(ToResponsesError, match=cause):
        read_baseline(tmp_path / "baseline.json")


@pytest.mark.parametrize("spelling", ["cafe\u0301.py", "caf\udcc3\udca9.py"])
def test_an_accented_name_matches_however_the_system_spells_it(tmp_path, spelling):
    file = tmp_path / "baseline.json"
    for stored, found in [(spelling, "café.py"), ("café.py", spelling)]:
        write_baseline(file, Counter({(stored, "ask"): 1}))
        assert new_calls(read_baseline(file), [call(found)]) == []


def test_an_update_keeps_the_entries_under_a_folder_that_cannot_be_read(tmp_path):
    write_project(tmp_path, {"a.py": program(ask=""), "locked/b.py": program(ask="")})
    write_baseline(tmp_path / "base.json", Counter({("locked/b.py", "ask"): 1}))
    locked = "import os; scan = os.scandir; os.scandir = lambda path: scan(str(path).replace('/locked/', '/gone/'))"
    command = [sys.executable, "-c", f"{locked}\nfrom to_responses_cli.main import main; main()"]
    assert run(tmp_path, "check", "--baseline", "base.json", "--update-baseline", command=command).returncode == 2
    assert set(read_baseline(tmp_path / "base.json")) == {("a.py", "ask"), ("locked/b.py", "ask")}
