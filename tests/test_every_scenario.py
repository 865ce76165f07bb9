"""Every fixture whose calls move is run in each scenario that applies to it, beyond those that its case lists.

`make checklist` runs this file. Only what `docs/differences.md` describes may differ: the words of an error that is
shown, and `empty-text`, `empty-calls` and `native-history` in a project for which the plan lists them.
"""

import json
import re
from dataclasses import replace

import pytest
from support.cases import MOVING_CASES
from support.projects import read_project, write_project
from support.runner import assert_same_behaviour, meanings

from to_responses.api import make_plan, write_changes
from to_responses.standin.scenarios import SCENARIOS, STREAM_ERROR, TOO_LONG, streams

pytestmark = pytest.mark.checklist

SEES_ERRORS = re.compile(rb"except|retry|retries|backoff|suppress|raises|__a?exit__", re.IGNORECASE)
CRASH_ON_NONE = re.compile(r"^(AttributeError|TypeError): .*\bNoneType\b.*\n\Z", re.MULTILINE)
NONE_OR_EMPTY = {"None": "(None|''|)", "null": '(null|"")'}
CHAT_WORDING = {
    TOO_LONG.responses_wording[0]: TOO_LONG.message,
    "The stream ended before the answer did.": STREAM_ERROR["message"],
}
STATUS_PREFIX = re.compile(r"Error code: \d+ - ")


def unlisted_scenarios(case, runner):
    requests = [each for each in runner.run(case.baseline, case.scenarios[0]).requests if "turns" in each]
    skipped = set(case.scenarios)
    if not any(SEES_ERRORS.search(content) for content in read_project(case.baseline).values()):
        # The SDK raises these alike for both APIs, and with no handler each ends the program as http-400 does.
        skipped |= {"http-429", "http-500", "timeout"}
        if not any(map(streams, requests)):
            skipped.add("rate-limit")
    return [name for name, scenario in SCENARIOS.items() if name not in skipped and scenario.applies_to(requests)]


def or_empty(text):
    """A pattern for a text in which each None may be empty."""
    return re.compile(re.sub("None|null", lambda word: NONE_OR_EMPTY[word[0]], re.escape(text)))


def went_on_past_none(before, after, output, differs):
    """Whether `before` ended in a traceback on None, and `after` did the same up to there."""
    crashed = before.ending == "raised" and CRASH_ON_NONE.search(before.stderr)
    sent = all(each in meanings(after, differs) for each in meanings(before, differs))
    return crashed and sent and after.ending != "died" and output.match(after.stdout)


def is_refused_for_cut_reasoning(run):
    """Whether a history was refused, loudly, for a reply that no limit of the program's own had cut."""
    is_refused = run.ending == "raised" and "reasoning_without_item" in "".join(run.refused)
    return is_refused and not any("token_limit" in each for each in run.requests)


def without_documented_differences(before, after, scenario, differences, differs):
    if scenario == "length-no-text" and "native-history" in differences and is_refused_for_cut_reasoning(after):
        return before
    for words, chat_words in CHAT_WORDING.items():
        after = replace(after, stdout=after.stdout.replace(words, chat_words))
    if "stream-pieces" in differences and after.stdout == STATUS_PREFIX.sub("", before.stdout):
        after = replace(after, stdout=before.stdout)
    has_empty_text = SCENARIOS[scenario].refuses and "empty-text" in differences
    has_empty_calls = "empty-calls" in differences and before.stderr.endswith("'NoneType' object is not iterable\n")
    output = or_empty(before.stdout) if has_empty_text else re.compile(re.escape(before.stdout))
    if has_empty_text and or_empty(json.dumps(before.requests)).fullmatch(json.dumps(after.requests)):
        after = replace(after, requests=before.requests)
    if (has_empty_text or has_empty_calls) and went_on_past_none(before, after, output, differs):
        return replace(before, refused=after.refused)
    return replace(after, stdout=before.stdout) if output.fullmatch(after.stdout) else after


@pytest.mark.parametrize("case", MOVING_CASES, ids=str)
def test_behaviour_is_kept_in_every_scenario(case, runner, tmp_path):
    if missing := [module for module in case.needs if not runner.has(module)]:
        pytest.skip(f"this interpreter lacks {', '.join(missing)}")
    folder = write_project(tmp_path, read_project(case.before))
    plan = make_plan([folder], accept=case.accept, endpoints=case.endpoints)
    write_changes(folder, plan.patch().changes)
    differences = {name for flow in plan.flows for name in flow.differences}

    differing = set()
    for scenario in unlisted_scenarios(case, runner):
        before, after = runner.run(case.baseline, scenario), runner.run(folder, scenario)
        after = without_documented_differences(before, after, scenario, differences, case.differs)
        try:
            assert_same_behaviour(before, after, case.differs)
        except AssertionError as difference:
            print(f"{scenario}: {difference}")
            differing.add(scenario)
    assert not differing
