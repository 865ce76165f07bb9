from collections import Counter
from pathlib import Path

import pytest
from cli_support import call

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
