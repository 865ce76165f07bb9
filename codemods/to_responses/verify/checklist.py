"""Goes through the scenarios that matter to a command's requests."""

import os
import queue
import tempfile
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import Version as Release

from to_responses.model import Progress, ToResponsesError
from to_responses.standin.scenarios import SCENARIOS, never
from to_responses.standin.server import StandIn
from to_responses.verify import resolving
from to_responses.verify.comparing import Comparison, dies_of_none
from to_responses.verify.copies import Copy, Tree, Version
from to_responses.verify.hiding import Secrets
from to_responses.verify.places import Places
from to_responses.verify.report import ScenarioResult, Verification
from to_responses.verify.requests import LOWEST_TOKEN_LIMIT, without_replays
from to_responses.verify.running import Command, Limits, Run, Runner
from to_responses.verify.subjects import Subject

MOST_JOBS = 8
MOST_NAMES = 5


@dataclass(frozen=True)
class Trial:
    """The runs of one scenario, and what they showed."""

    before: Run
    after: Run
    result: ScenarioResult


def verify(
    subject: Subject,
    command: Command,
    *,
    scenarios: Sequence[str] = (),
    seconds: float = 300,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> Verification:
    """`seconds` limits each run. Without `scenarios`, those are played that the original's requests make relevant."""
    report = progress or (lambda *_: None)
    with _session(subject, command, jobs or min(os.cpu_count() or 1, MOST_JOBS)) as session:
        report("Running the original", 0, 1)
        first = session.run(subject.before, "plain", Limits(seconds))
        _require_usable(first, seconds)
        if first.listens and not jobs:  # Two runs at once might want one port.
            session.take_turns()
        limits = Limits(min(seconds, 20 + 10 * first.seconds), 100 + 20 * len(first.exchanges))
        trials = [] if scenarios and "plain" not in scenarios else [session.try_out("plain", limits, first)]
        notes = list(_idle(scenarios, first, subject))
        if trials and not scenarios and _is_broken(trials[0]):
            notes.append("No other scenario was played, since the plain one already ends differently.")
        else:
            names = [name for name in scenarios or _relevant(first, subject) if name != "plain"]
            for done, trial in enumerate(session.try_all(names, limits), 1):
                report("Playing scenarios", done, len(names))
                trials.append(trial)
        unseen = session.places.unseen(trial.before for trial in trials)
        ran = session.trace(unseen, Limits(seconds)) if unseen else frozenset()
    runs = [first, *(run for trial in trials for run in (trial.before, trial.after))]
    for run in runs:
        _require_the_copy(run)
    secrets = Secrets(each for run in runs for each in run.exchanges)
    return Verification(
        tuple(session.places.reach([(trial.before, trial.after) for trial in trials], ran).items()),
        any(map(_moved_a_request, trials)),
        tuple(secrets.hide_in(trial.result) for trial in trials),
        tuple(sorted({host for run in runs for host in run.blocked})),
        (*notes, *_limits_of_the_evidence(subject, first, trials, runs, secrets)),
        dies_of=_always_dies_of(first, trials),
    )


def with_requirements(found: Verification, subject: Subject) -> Verification:
    if not resolving.can_resolve():
        return replace(found, notes=(*found.notes, "The requirements were not resolved, since uv is not on PATH."))
    if resolutions := resolving.resolve(subject):
        return replace(found, requirements=tuple(resolutions))
    return replace(found, notes=(*found.notes, "No file of requirements that uv reads has changed."))


class Session:
    """The runners of one verification, each lent to one run at a time."""

    def __init__(self, subject: Subject, runners: Sequence[Runner], threads: ThreadPoolExecutor) -> None:
        self.subject, self.places, self.threads = subject, Places(subject), threads
        self.idle: queue.LifoQueue[Runner] = queue.LifoQueue()
        for runner in runners:
            self.idle.put(runner)

    def take_turns(self) -> None:
        while self.idle.qsize() > 1:
            self.idle.get()

    def run(self, version: Version, scenario: str, limits: Limits, traced: dict[str, list[int]] | None = None) -> Run:
        runner = self.idle.get()
        try:
            return runner.run(version, scenario, limits, traced or {})
        finally:
            self.idle.put(runner)

    def trace(self, lines: dict[str, list[int]], limits: Limits) -> frozenset[tuple[str, int]]:
        return self.run(self.subject.before, "plain", limits, lines).ran

    def try_all(self, scenarios: Sequence[str], limits: Limits) -> Iterator[Trial]:
        return self.threads.map(lambda scenario: self.try_out(scenario, limits), scenarios)

    def try_out(self, scenario: str, limits: Limits, before: Run | None = None) -> Trial:
        """A difference counts if a second run of the original does not excuse it, and a second run after repeats it."""
        before = before or self.run(self.subject.before, scenario, limits)
        after = self.run(self.subject.after, scenario, limits)
        differences = Comparison(before, before, after, self.places).differences()
        if differences:
            again = self.run(self.subject.before, scenario, limits)
            differences = Comparison(before, again, after, self.places).differences()
            if differences and after.status != "hung":
                after = self.run(self.subject.after, scenario, limits)
                differences = Comparison(before, again, after, self.places).differences()
        return Trial(
            before, after, ScenarioResult(scenario, SCENARIOS[scenario].about, tuple(dict.fromkeys(differences)))
        )


@contextmanager
def _session(subject: Subject, command: Command, jobs: int) -> Iterator[Session]:
    tree, stop = Tree(subject.root), threading.Event()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="to-responses-"))).resolve()
        copies = [Copy(tree, scratch / str(number)) for number in range(jobs)]
        runners = [Runner(command, copy, stack.enter_context(StandIn()), stop) for copy in copies]
        threads = ThreadPoolExecutor(jobs)
        stack.callback(threads.shutdown, cancel_futures=True)
        stack.callback(stop.set)
        yield Session(subject, runners, threads)


def _relevant(run: Run, subject: Subject) -> list[str]:
    meanings = [each.meaning for each in run.exchanges if each.api == "chat" and not each.refusal]
    names = [name for name, scenario in SCENARIOS.items() if scenario.applies_to(meanings)]
    return [*names, "expired-id"] if names and "history" in subject.accepted else names


def _idle(named: Sequence[str], run: Run, subject: Subject) -> Iterator[str]:
    relevant = _relevant(run, subject)
    idle = [name for name in named if name not in relevant and SCENARIOS[name].matters_to is not never]
    if relevant and idle:
        yield f"No request of the original calls for {', '.join(idle)}, so a pass there may show nothing."


def _is_broken(trial: Trial) -> bool:
    return any(each.kind == "outcome" for each in trial.result.differences)


def _always_dies_of(first: Run, trials: Sequence[Trial]) -> str | None:
    """The end of standard input is how a chat loop stops, and leaves nothing out."""
    answered = [first, *(each.before for each in trials if not SCENARIOS[each.result.name].goes_wrong)]
    return first.raised if all(run.raised not in (None, "EOFError") for run in answered) else None


def _moved_a_request(trial: Trial) -> bool:
    before, after = (
        sum(each.api == "responses" for each in without_replays(run.exchanges)) for run in (trial.before, trial.after)
    )
    return after > before


def _require_usable(run: Run, seconds: float) -> None:
    _require_the_copy(run)
    if isinstance(run.status, str):
        trouble = f"did not end within {seconds:g} s" if run.status == "hung" else "prints without end"
        advice = "verify needs one that ends by itself; see --timeout and --input."
        raise ToResponsesError(f"The original command {trouble}, and was stopped. {advice}")


def _require_the_copy(run: Run) -> None:
    if run.imported:
        raise ToResponsesError(
            f"The command runs {min(run.imported)} from your tree, not from the copy, so it would not see the"
            " migration. For an editable install, set PYTHONPATH to the folder that holds the package; verify points"
            " it at the copy."
        )


def _limits_of_the_evidence(
    subject: Subject, first: Run, trials: Sequence[Trial], runs: Sequence[Run], secrets: Secrets
) -> Iterator[str]:
    if first.status:
        printed = first.outputs["stderr"].strip() or first.outputs["stdout"].strip()
        last_words = secrets.hide(printed.rpartition("\n")[2])
        yield f"The original command fails even with plain answers (exit {first.status}): {last_words[:200]}"
    for refusal in sorted({each.refusal for each in first.exchanges if each.refusal}):
        yield f"The stand-in refused a request of the original: {refusal}"
    if endless := [trial.result.name for trial in trials if isinstance(trial.before.status, str)]:
        yield f"The original never ends in {', '.join(endless)}, so no more than that was compared there."
    if dying := [trial.result.name for trial in trials if dies_of_none(trial.before, trial.after)]:
        yield f"The original fails on a None in {', '.join(dying)}, so it was compared only up to that point."
    if any(each.meaning.get("token_limit", LOWEST_TOKEN_LIMIT) < LOWEST_TOKEN_LIMIT for each in first.exchanges):
        yield f"Responses takes no token limit under {LOWEST_TOKEN_LIMIT}, so a real answer may now be longer."
    for trial in trials:
        was, now = trial.before.raised, trial.after.raised
        if was and now and was != now and not dies_of_none(trial.before, trial.after):
            yield f"In {trial.result.name}, the command dies of {was} before and of {now} after."
    if unread := sorted(first.unread):
        names = ", ".join(unread[:MOST_NAMES]) + ", ..." * (len(unread) > MOST_NAMES)
        yield f"The command writes files that were not compared, being binary, hidden or large: {names}"
    for path in sorted({path for run in runs for path in run.wrote}):
        yield f"The command was kept from changing {path} in your tree."
    for sdk in sorted(first.sdks):
        if subject.sdk and Release(sdk) < Release(subject.sdk):
            yield f"The command ran on openai {sdk}, and the migrated code needs {subject.sdk}. Upgrade it first."
