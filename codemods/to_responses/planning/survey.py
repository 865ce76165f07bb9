"""What a plan reports, without the means to patch. That much is plain data, so a monorepo can use every core."""

import os
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from to_responses.model import Call, Finding, Problem, Progress, Sighting, Unaudited
from to_responses.planning.plan import Job, Plan, prepare
from to_responses.project.tree import Project

# Less source than this is analysed sooner than a worker starts.
MIN_BYTES_TO_SHARE = 500_000
_TREES_PER_WORKER = 300

_job: Job
"""Workers inherit it, and its files, by forking."""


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
    shares = _shares(job)
    plan = Plan(job, [] if shares else job.programs, progress)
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


def _shares(job: Job) -> list[int]:
    """The index of each program, largest first; none if one process does as well."""
    sizes = [sum(map(len, program.contents.values())) for program in job.programs]
    # Forking is only safe on Linux, and any other way to start a worker would have to read the project again.
    if (
        sys.platform != "linux"
        or len(os.sched_getaffinity(0)) < 2
        or sum(sizes) - max(sizes, default=0) < MIN_BYTES_TO_SHARE
    ):
        return []
    return sorted(range(len(sizes)), key=lambda index: -sizes[index])


@contextmanager
def _in_workers(job: Job, shares: list[int]) -> Iterator[Iterable[tuple[list[Call], list[Problem]]]]:
    global _job
    if not shares:
        yield []
        return
    from to_responses.planning.workers import forked_workers

    _job = job
    with forked_workers(min(len(shares), len(os.sched_getaffinity(0)))) as pool:
        yield pool.map(_survey_share, shares)


def _survey_share(index: int) -> tuple[list[Call], list[Problem]]:
    _job.program.forget_trees(beyond=_TREES_PER_WORKER)
    plan = Plan(_job, [_job.programs[index]])
    return plan.calls, plan.problems
