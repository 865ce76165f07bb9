"""What counts as a difference between two runs."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from to_responses.standin.scenarios import TOO_LONG
from to_responses.standin.traffic import Exchange
from to_responses.verify.comparing import Comparison
from to_responses.verify.copies import Version
from to_responses.verify.places import Places
from to_responses.verify.running import Run
from to_responses.verify.subjects import Subject

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line {0}, in f\n    call({0})\nKeyError: {0}\n'
TOO_LONG_ON_RESPONSES = repr(Exception(TOO_LONG.responses_wording[0]))
WRONG_FIELD = "AttributeError: 'Response' object has no attribute 'choices'"


def request(api="chat", text="Hi", line=1, **meaning):
    turns = [{"role": "user", "parts": [{"text": text}]}]
    return Exchange(api, {"turns": turns, "model": "m"} | meaning, lines=(("app.py", line),))


def ran(*exchanges, status=0, raised=None, **outputs):
    return Run(status, raised, {"stdout": "", "stderr": ""} | outputs, list(exchanges))


def differences(before, after, again=None, accepted=()):
    places = Places(Subject(Path(), Version(), Version(), (), frozenset(accepted)))
    found = Comparison(before, again or before, after, places).differences()
    return [(each.subject, each.before, each.after, each.position and each.position.line) for each in found]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("id chatcmpl-1f, 3 passed in 0.51s", "id resp_1f, 3 passed in 1.02s"),
        ("POST https://host/v1/chat/completions", "POST https://host/v1/responses"),
        ("got ChatCompletion(id='a', choices=[])", "got Response(id='resp_b', output=[])"),
        ("answer: None", "answer: "),
        (f"failed\n{TRACEBACK.format(1)}next", f"failed\n{TRACEBACK.format(2)}next"),
        ("Error code: 429 - {'error': {'message': 'Too many requests.', 'param': None}}", "Too many requests."),
        (f"{TOO_LONG.message} in messages", f"{TOO_LONG.responses_wording[0]} in input"),
        (repr(Exception(f"Error code: 400 - {{'error': {{'message': {TOO_LONG.message!r}}}}}")), TOO_LONG_ON_RESPONSES),
        (f"Error code: 400 - {TOO_LONG.message[:30]}", f"Error code: 400 - {TOO_LONG.responses_wording[0][:30]}"),
        (
            "Error code: 400 - {'error': {'message': \"The messages a",
            "Error code: 400 - {'error': {'message': 'The input ex",
        ),
        ('{"elapsed": 0.0, "latency_ms": 9} took 1.5', '{"elapsed": 0.1, "latency_ms": 80} took 2.25'),
        ("[gw0] [ 50%] PASSED t.py::test_it", "[gw1] [100%] PASSED t.py::test_it"),
        tuple(json.dumps({"error": TRACEBACK.format(line).replace(f": {line}", "")}) for line in (1, 2)),
        tuple(f"  ╭── Traceback ──╮\n  │ {line} call() │\n  ╰──╯\n  KeyError: {line}\nnext" for line in (1, 2)),
        ("INFO     | __main__:ask:9 - done", "INFO     | __main__:ask:22 - done"),
        ("FAILED t.py::test_it - KeyError: 1", "FAILED t.py::test_it - KeyError: 2"),
    ],
)
def test_ids_times_and_wording_are_no_difference(before, after):
    assert differences(ran(stdout=before), ran(stdout=after)) == []


@pytest.mark.parametrize("printed", ["Response(text='{}')", "ResponseModel(label='{}')", "[Choice(option='{}')]"])
def test_a_programs_own_objects_are_compared(printed):
    assert differences(ran(stdout=printed.format("yes")), ran(stdout=printed.format("no")))


def test_only_what_varies_between_two_runs_of_the_original_is_noise():
    before, again = ran(stdout="pid 10 label spam\n7\n"), ran(stdout="pid 11 label spam\n7\n")
    assert differences(before, ran(stdout="pid 12 label spam\n7\n"), again) == []
    assert differences(before, ran(stdout="pid 12 label ham\n7\n"), again) == [
        ("stdout", "pid 10 label spam", "pid 12 label ham", None)
    ]
    assert differences(before, ran(stdout="pid 12 label spam\n8\n"), again) == [("stdout", "7", "8", None)]


def test_an_output_is_blamed_on_the_call_before_it():
    sent = [request(line=3), replace(request(text="More", line=8), time=4), replace(request(line=9), time=8)]
    found = differences(ran(*sent, stdout="one\ntwo\nend\n"), ran(*sent, stdout="one\n2\nend\n"))
    assert found == [("stdout", "two", "2", 8)]


def test_a_file_that_is_written_is_an_output():
    before, after = ran(**{"file log-20270102.csv": "a"}), ran(**{"file log-20270103.csv": "b"})
    assert differences(before, after) == [("file log-*.csv", "a", "b", None)]


def test_a_change_to_a_request_needs_its_decision():
    before, after = ran(request(seed=7)), ran(request("responses", store=True))
    assert differences(before, after) == [("seed", "7", None, 1), ("store", None, "true", 1)]
    assert differences(before, after, accepted=["all"]) == [("store", None, "true", 1)]


def test_a_key_that_changes_is_not_shown():
    [(subject, before, after, _)] = differences(ran(request(key="sesame")), ran(request(key="barley")))
    assert subject == "API key"
    assert "sesame" not in before
    assert "barley" not in after


def test_order_matters_unless_the_calls_are_concurrent():
    first, second = request(text="a"), request(text="b")
    assert differences(ran(first, second), ran(second, first)) == [("messages[0].parts[0].text", '"a"', '"b"', 1)]
    second = replace(second, runner="another task")
    assert differences(ran(first, second, stdout="a\nb\n"), ran(second, first, stdout="b\na\n")) == []


def test_a_failure_may_end_concurrent_calls_at_any_point():
    sent = [replace(request(text=name), runner=name, failed=True) for name in "abc"]
    assert differences(ran(*sent, status=1), ran(*sent[1:], status=1)) == []


def test_a_request_that_falls_back_to_chat_counts_once():
    failed = replace(request(), failed=True)
    assert differences(ran(failed), ran(replace(failed, api="responses"), failed)) == []
    assert differences(ran(failed), ran(failed, request())) == [("count", "1", "2 with a retry", 1)]


def test_a_crash_on_none_need_not_be_kept_but_any_other_must():
    crash = ran(request(), status=1, raised="AttributeError", stderr="'NoneType' object has no attribute 'strip'")
    assert differences(crash, ran(request(), stdout="done")) == []
    assert differences(ran(request(), status=1, raised="APIError"), ran(request())) == [("", "APIError", "exit 0", 1)]


def test_the_words_of_an_error_that_ends_both_runs_are_not_compared():
    before = ran(status=1, raised="KeyError", stderr=f"working\n{TRACEBACK.format(1)}")
    after = ran(status=1, raised="ValidationError", stderr=f"working\n{TRACEBACK.format(2)}title\n  Field required\n")
    assert differences(before, after) == []


def test_a_run_that_hangs_only_after_the_migration_differs():
    assert differences(ran(status="looped", stdout="a"), ran(status="hung", stdout="b")) == []
    assert differences(ran(), ran(status="hung")) == [("", "exit 0", "hung", None)]


def test_what_is_printed_after_an_object_is_compared():
    before, after = "CompletionUsage(a=Details(b=')')) cost 7", "ResponseUsage(c=1) cost {}"
    assert differences(ran(stdout=before), ran(stdout=after.format(7))) == []
    assert differences(ran(stdout=before), ran(stdout=after.format(0)))


def test_an_object_in_a_prompt_is_compared():
    assert differences(ran(request(text="CompletionUsage(a=1)")), ran(request(text="ResponseUsage(b=1)")))


def test_a_none_that_the_original_handled_is_behaviour():
    handled = ran(status=3, stdout="failed: 'NoneType' object has no attribute 'strip'")
    assert differences(handled, ran())
    assert differences(replace(handled, raised="AttributeError"), ran()) == []


def test_a_fault_in_place_of_the_sdks_error_is_a_difference():
    before = ran(status=1, raised="RateLimitError")
    assert differences(before, ran(status=1, raised="KeyError")) == [("", "RateLimitError", "KeyError", None)]
    assert differences(before, ran(status=1, raised="APIError")) == []


def died(cause, stdout=""):
    stderr = f'Traceback (most recent call last):\n  File "a.py", line 1\n{cause}\n'
    return ran(request(), status=1, raised=cause.partition(":")[0], stderr=stderr, stdout=stdout)


@pytest.mark.parametrize(
    "before",
    [
        "ConnectionRefusedError: no database",
        "AttributeError: 'Settings' object has no attribute 'path'",
        "AttributeError: 'NoneType' object has no attribute 'strip'",
    ],
)
def test_an_original_that_dies_later_does_not_excuse_a_new_mistake(before):
    [(_, _, after, _)] = differences(died(before), died("AttributeError: 'Response' object has no attribute 'choices'"))
    assert after.startswith("AttributeError")
    assert differences(died(before), died(before)) == []


def test_the_sdks_own_runtime_error_is_no_new_fault():
    before = died("APIError: The answer broke off.")
    assert differences(before, died("RuntimeError: Didn't receive a `response.completed` event.")) == []
    assert differences(before, died("RuntimeError: generator raised StopIteration"))


def test_what_was_printed_before_a_crash_on_none_is_compared():
    crash = died("TypeError: 'NoneType' object is not subscriptable", stdout="7 tokens\nanswer: ")
    assert differences(crash, died("IndexError: string index out of range", stdout="7 tokens\n")) == []
    assert differences(crash, ran(request(), stdout="7 tokens\nanswer: ''\ndone\n")) == []
    assert differences(crash, ran(request(), stdout="0 tokens\ndone\n")) == [("stdout", "7 tokens", "0 tokens", 1)]


def test_files_with_random_names_are_compared():
    before, again = ran(**{"file out/kq.txt": "spam"}), ran(**{"file out/zw.txt": "spam"})
    assert differences(before, ran(**{"file out/ab.txt": "spam"}), again) == []
    assert differences(before, ran(**{"file out/ab.txt": "ham"}), again) == [("file out/*.txt", "spam", "ham", None)]


def test_every_numbered_file_is_compared():
    before, after = ({"file 10001.txt": first, "file 10002.txt": "z"} for first in "ab")
    assert differences(ran(**before), ran(**after)) == [("file *.txt", "a", "b", None)]


@pytest.mark.parametrize(("before", "after"), [("a\nb\n", "None\na\nb\nNone\n"), ('{"text": ""}', '{"text": null}')])
def test_a_none_that_the_original_did_not_print_is_a_difference(before, after):
    assert differences(ran(stdout=before), ran(stdout=after))


def test_an_empty_file_is_not_a_missing_one():
    assert differences(ran(**{"file DONE": ""}), ran()) == [("file DONE", "(written)", "(not written)", None)]
    assert differences(ran(**{"file answer": "None"}), ran(**{"file answer": ""})) == []


@pytest.mark.parametrize(
    "report", ["FAILED t.py::test_it - {}\n", "Traceback (most recent call last):\n  call()\n{}\n"]
)
def test_a_mistake_is_found_behind_a_failure_that_the_original_reports_too(report):
    before, after = (ran(status=1, stdout=report.format(cause)) for cause in ("AssertionError: no Paris", WRONG_FIELD))
    assert differences(before, after) == [("", "no such error", WRONG_FIELD, None)]
    assert differences(after, after) == []


def test_a_test_that_fails_on_none_does_not_excuse_another():
    before = ran(status=1, stdout="FAILED t.py::test_a - AttributeError: 'NoneType' object has no attribute 'strip'\n")
    after = ran(status=1, stdout="FAILED t.py::test_b - assert ''\n")
    assert differences(before, after) == [("the list of failing tests", None, "t.py::test_b", None)]
    assert differences(before, ran(status=1, stdout="FAILED t.py::test_a - assert ''\n")) == []


def test_a_crash_is_not_the_exit_that_the_original_chose():
    assert differences(ran(request(), status=1), died(WRONG_FIELD)) == [("", "exit 1", "AttributeError", 1)]
