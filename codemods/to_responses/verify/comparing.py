"""The differences between a run of the original and a run of the migrated program."""

import builtins
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from to_responses.model import Position
from to_responses.standin.traffic import Exchange
from to_responses.verify import noise, requests
from to_responses.verify.places import Places
from to_responses.verify.report import Difference
from to_responses.verify.running import Run

MOST_FIELDS = 4
MOST_LINES = 4
MISTAKES = ("AttributeError", "TypeError", "NameError", "UnboundLocalError", "ImportError", "ModuleNotFoundError")
"""Errors that no answer excuses, not even an empty one."""
_UNHANDLED = re.compile(r"(?m)Traceback |^(FAILED|ERROR) \S+::")
"""What a test runner or a framework prints for an error that the program let through."""
_MISTAKE = re.compile(rf"(?m)^(?:(?:FAILED|ERROR) .*? - )?((?:{'|'.join(MISTAKES)}): .*)")
"""The last line of a traceback, or the cause that pytest gives for a test."""
_FAILED_TEST = re.compile(r"(?m)^(?:FAILED|ERROR) (\S+::\S+)|^(?:FAIL|ERROR): (\w+ \(\S+\))")


@dataclass(frozen=True)
class Comparison:
    """`again` is a second run of the original. What differs between the two is noise."""

    before: Run
    again: Run
    after: Run
    places: Places

    def differences(self) -> list[Difference]:
        if isinstance(self.before.status, str) or isinstance(self.after.status, str):
            return list(self._outcome())  # A run that was ended stopped at a point that means nothing.
        outcome, changed = list(self._outcome()), list(self._requests())
        if dies_of_none(self.before, self.after):
            changed = [each for each in changed if each.subject != "count"]
            return [*changed, *self._output_until_the_end(), *self._newly_failing()]
        # Where one of the two died early, the requests and output that it never got to are no news.
        if outcome and (self.before.raised or self.after.raised):
            return outcome + [each for each in changed if each.subject != "count"]
        return [*(outcome or self._reported_mistakes()), *changed, *self._outputs()]

    @property
    def _concurrent(self) -> bool:
        return any(requests.is_concurrent(run.exchanges) for run in (self.before, self.after))

    def _sent(self, run: Run) -> list[Exchange]:
        sent = requests.without_replays(run.exchanges)
        return sorted(sent, key=lambda each: str(each.meaning.get("turns"))) if self._concurrent else sent

    def _fields(self, exchange: Exchange) -> dict[str, str]:
        return requests.fields(exchange, self.places.subject.accepted)

    def _position(self, index: int) -> Position | None:
        """The place of the request with that number, or of the last one."""
        before, after = (
            sent[min(index, len(sent) - 1)] if sent else None for sent in map(self._sent, (self.before, self.after))
        )
        return self.places.to_show(before, after)

    @property
    def _has_a_new_fault(self) -> bool:
        """Whether the run now dies where the original chose to exit, or of a new error of Python's own."""
        was, now = self.before.raised, self.after.raised
        if now and not (was or self.again.raised):
            return True
        if not was or not now or was.endswith("FinishReasonError") or not hasattr(builtins, now):
            return False
        if "`response.completed`" in _cause(self.after):  # The SDK's `.stream()` has only RuntimeError for a failure.
            return False
        if now not in (was, self.again.raised):
            return True
        return now in MISTAKES and not noise.varies_alike(*map(_cause, (self.before, self.again, self.after)))

    def _outcome(self) -> Iterator[Difference]:
        def ending(run: Run) -> object:
            return "ended" if isinstance(run.status, str) else run.status

        if ending(self.after) not in (ending(self.before), ending(self.again)) or self._has_a_new_fault:
            last = min(len(self._sent(self.before)), len(self._sent(self.after))) - 1
            describe = _cause if self.before.raised and self.before.raised == self.after.raised else _describe
            yield Difference("outcome", "", describe(self.before), describe(self.after), self._position(last))

    def _reported_mistakes(self) -> Iterator[Difference]:
        """A mistake that a log or a test runner reports where the original failed too, and so ends no differently."""
        known = _mistakes(self.before) | _mistakes(self.again)
        has_none = any("NoneType" in each for each in known)
        for mistake in sorted(_mistakes(self.after) - known)[:1]:
            if not (has_none and "NoneType" in mistake):
                yield Difference("outcome", "", "no such error", mistake, self._printed_after(None))

    def _newly_failing(self) -> Iterator[Difference]:
        """One test that fails on a None does not excuse the others."""
        if tests := sorted(_failed_tests(self.after) - _failed_tests(self.before) - _failed_tests(self.again)):
            yield Difference("output", "the list of failing tests", None, _excerpt(tests), self._printed_after(None))

    def _requests(self) -> Iterator[Difference]:
        """It stops where the conversations part, since the rest follows from that."""
        before, again, after = map(self._sent, (self.before, self.again, self.after))
        if self._concurrent and any(each.failed for each in before) and self.before.status:
            return  # Which of the other requests left before the failure ended the program is chance.
        for index, (old, twin, new) in enumerate(zip_longest(before, again, after)):
            if old and new and (changes := list(self._changes(old, twin or old, new))):
                for subject, was, now in changes[:MOST_FIELDS]:
                    yield Difference("request", subject, was, now, self._position(index))
                if any(subject.startswith(("messages", "acceptance")) for subject, _, _ in changes):
                    return
        if len(before) == len(again) != len(after):
            position = self._position(min(len(before), len(after)))
            yield Difference("request", "count", _count(before), _count(after), position)

    def _changes(self, old: Exchange, twin: Exchange, new: Exchange) -> Iterator[tuple[str, str | None, str | None]]:
        if old.refusal or new.refusal:
            if not (old.refusal and new.refusal):
                yield "acceptance", _acceptance(old), _acceptance(new)
            return
        was, also, now = map(self._fields, (old, twin, new))
        for path in was | now:
            if not noise.varies_alike(*(each.get(path, "") for each in (was, also, now))):
                yield path, was.get(path), now.get(path)

    def _outputs(self) -> Iterator[Difference]:
        unsteady = set(map(_kind_of_file, _outputs(self.before).keys() ^ _outputs(self.again).keys()))
        before, again, after = (_outputs(run, unsteady) for run in (self.before, self.again, self.after))
        for name in before | after:
            if (name in before) != (name in again):
                continue
            old, twin, new = _lines([each.get(name, "") for each in (before, again, after)])
            if self._concurrent:
                old, twin, new = (sorted(each, key=lambda line: line[1]) for each in (old, twin, new))
            if hunk := noise.first_hunk(*([text for _, text in each] for each in (old, twin, new))):
                line = old[hunk.line][0] if name == "stdout" and hunk.line < len(old) else None
                yield Difference("output", name, _excerpt(hunk.before), _excerpt(hunk.after), self._printed_after(line))
            elif (name in before) != (name in after):
                was, now = ("(written)" if name in each else "(not written)" for each in (before, after))
                yield Difference("output", name, was, now, self._printed_after(None))

    def _output_until_the_end(self) -> Iterator[Difference]:
        """What the original printed before it died must still be printed."""
        if self.before.raised and not self._concurrent:
            count = self.before.outputs["stdout"].count("\n")
            before, again, after = (_first_lines(run, count) for run in (self.before, self.again, self.after))
            yield from Comparison(before, again, after, self.places)._outputs()

    def _printed_after(self, line: int | None) -> Position | None:
        """The place of the last request before that line of the original's standard output was complete."""
        text = self.before.outputs["stdout"].encode().split(b"\n")
        end = len(b"\n".join(text if line is None else text[: line + 1]))
        earlier = [index for index, each in enumerate(self._sent(self.before)) if each.time <= end]
        return self._position(earlier[-1] if earlier else 0)


def dies_of_none(before: Run, after: Run) -> bool:
    """Whether the original failed by using None as text, where the migrated program has an empty string."""
    was, now = (run.outputs["stdout"] + run.outputs["stderr"] for run in (before, after))
    if after.raised in MISTAKES and "NoneType" not in _cause(after):
        return False
    is_unhandled = bool(before.raised or _UNHANDLED.search(was))
    return before.status != 0 and is_unhandled and was.count("NoneType") > now.count("NoneType")


def _mistakes(run: Run) -> set[str]:
    """Those that the run printed, less the one that ended it."""
    found = {noise.steady(each) for text in run.outputs.values() for each in _MISTAKE.findall(text)}
    return found - {_cause(run)}


def _failed_tests(run: Run) -> set[str]:
    return set(map("".join, _FAILED_TEST.findall(run.outputs["stdout"] + run.outputs["stderr"])))


def _cause(run: Run) -> str:
    """The line of the traceback that names the error which ended the run."""
    lines = (line for line in reversed(run.outputs["stderr"].split("\n")) if line.startswith(f"{run.raised}: "))
    return noise.steady(next(lines, run.raised or ""))


def _describe(run: Run) -> str:
    if isinstance(run.status, str):
        return {"hung": "hung", "looped": "never stopped"}[run.status]
    if run.raised:
        return run.raised
    if run.status:
        return f"exit {run.status}" if run.status > 0 else f"signal {-run.status}"
    return "retried" if requests.was_retried(requests.without_replays(run.exchanges)) else "exit 0"


def _acceptance(exchange: Exchange) -> str:
    return f"refused ({exchange.refusal})" if exchange.refusal else "accepted"


def _count(sent: Sequence[Exchange]) -> str:
    return f"{len(sent)}{' with a retry' if requests.was_retried(sent) else ''}"


def _first_lines(run: Run, count: int) -> Run:
    return replace(run, outputs={"stdout": "\n".join(run.outputs["stdout"].split("\n")[:count]), "stderr": ""})


def _kind_of_file(name: str) -> str:
    path = name.removeprefix("file ")
    return f"file {os.path.join(os.path.dirname(path), '*')}{os.path.splitext(path)[1]}"


def _outputs(run: Run, unsteady: Collection[str] = ()) -> dict[str, str]:
    """Files count as one if their names differ only in long numbers, usually the time, or are of an `unsteady` kind."""
    texts = defaultdict(list)
    for name, text in run.outputs.items():
        name = re.sub(r"\d{4}[\dT_.:-]*\d", "*", name)
        is_pooled = name.startswith("file ") and _kind_of_file(name) in unsteady
        texts[_kind_of_file(name) if is_pooled else name].append(text)
    outputs = {
        name: "\n".join(sorted(each, key=noise.steady) if name in unsteady else each) for name, each in texts.items()
    }
    if run.raised:  # An uncaught error's message may have any number of lines.
        outputs["stderr"] = outputs["stderr"].partition("Traceback (most recent call last):")[0].rpartition("\n")[0]
    return outputs


def _lines(texts: Sequence[str]) -> list[list[tuple[int, str]]]:
    """The lines that count, with their indexes, in an output of each run. A None may go, but a new one counts."""
    texts = [noise.steady(noise.without_sdk_objects(noise.without_quoted_source(text))) for text in texts]
    *earlier, later = map(noise.count_none, texts)
    if later <= max(earlier):
        texts = list(map(noise.without_none, texts))
    return [[(index, line) for index, line in enumerate(text.split("\n")) if line.strip()] for text in texts]


def _excerpt(lines: Sequence[str]) -> str | None:
    return "\n".join(lines[:MOST_LINES]) if lines else None
