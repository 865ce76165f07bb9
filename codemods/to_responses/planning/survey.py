"""What a plan reports, without the means to patch. That much is plain data, so a monorepo can use every core."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from to_responses.model import Call, Finding, Problem, Progress, Sighting, Unaudited
from to_responses.planning.groups import close_to_the_paths, has_led_to_other_calls, programs_with_calls
from to_responses.planning.plan import Job, Plan, prepare
from to_responses.project.tree import Project
from to_responses.python.index.program import Program

# Less source than this is analysed sooner than a worker starts.
MIN_BYTES_TO_SHARE = 500_000
_MOST_BYTES_NEARBY = 500_000
_TREES_PER_WORKER = 300

_job: Job
_programs: list[Program]
"""Workers inherit these, and their files, by forking."""


@dataclass(frozen=True)
class Survey:
    project: Project
    calls: list[Call]
    findings: list[Finding]
    sightings: list[Sighting]
    problems: list[Problem]
    unaudited: list[Unaudited]


def survey(
    paths: Sequence[Path] = (),
    *,
    accept: Collection[str] = (),
    endpoints: Collection[str] = (),
    progress: Progress | None = None,
) -> Survey:
    """Takes the same arguments as `make_plan`."""
    job = prepare(paths, accept, endpoints)
    plan, shares = _nearby_plan(job, progress), []
    if not plan:
        programs = programs_with_calls(job.program)
        shares = _shares(programs)
        plan = Plan(job, [] if shares else programs, progress)
    calls, problems = list(plan.calls), []
    with _in_workers(job, shares) as results:
        findings, sightings = plan.findings(), plan.sightings()
        for done, (more_calls, more_problems) in enumerate(results):
            calls += more_calls
            problems += more_problems
            if progress:
                progress("Following calls", done, len(shares))
    problems = sorted({*problems, *plan.problems})
    calls.sort(key=lambda call: call.position)
    return Survey(plan.project, calls, findings, sightings, problems, plan.unaudited())


def _nearby_plan(job: Job, progress: Progress | None) -> Plan | None:
    """The plan for a few files, as a commit hook asks for, if the code close to them settles it."""
    part = close_to_the_paths(job.program)
    if not part or _size(part) > _MOST_BYTES_NEARBY:
        return None
    plan = Plan(job, [part], progress)
    return None if has_led_to_other_calls(part) else plan


def _size(program: Program) -> int:
    return sum(map(len, program.contents.values()))


def _shares(programs: list[Program]) -> list[Program]:
    """The programs for workers, largest first; none if one process does as well."""
    sizes = list(map(_size, programs))
    # Forking is only safe on Linux, and any other way to start a worker would have to read the project again.
    if (
        sys.platform != "linux"
        or len(os.sched_getaffinity(0)) < 2
        or sum(sizes) - max(sizes, default=0) < MIN_BYTES_TO_SHARE
    ):
        return []
    return sorted(programs, key=_size, reverse=True)


@contextmanager
def _in_workers(job: Job, shares: list[Program]) -> Iterator[Iterable[tuple[list[Call], list[Problem]]]]:
    global _job, _programs
    if not shares:
        yield []
        return
    from to_responses.planning.workers import forked_workers

    _job, _programs = job, shares
    with forked_workers(min(len(shares), len(os.sched_getaffinity(0)))) as pool:
        yield pool.map(_survey_share, range(len(shares)))


def _survey_share(index: int) -> tuple[list[Call], list[Problem]]:
    _job.program.forget_trees(beyond=_TREES_PER_WORKER)
    plan = Plan(_job, [_programs[index]])
    return plan.calls, plan.problems
