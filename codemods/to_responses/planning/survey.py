"""What a plan reports, without the means to patch. That much is plain data, so a monorepo can use every core."""

from dataclasses import dataclass
from functools import partial

from to_responses.model import Call, Finding, Problem, Progress, Sighting, Unaudited
from to_responses.planning import cores
from to_responses.planning.groups import close_to_the_paths, has_led_to_other_calls, programs_with_calls
from to_responses.planning.plan import Job, Plan
from to_responses.project.tree import Project
from to_responses.python.index.program import Program

_MOST_BYTES_NEARBY = 500_000


@dataclass(frozen=True)
class Survey:
    project: Project
    calls: list[Call]
    findings: list[Finding]
    sightings: list[Sighting]
    problems: list[Problem]
    unaudited: list[Unaudited]


def survey(job: Job, progress: Progress | None = None) -> Survey:
    plan, shares = _nearby_plan(job, progress), []
    if not plan:
        programs = programs_with_calls(job.program)
        shares = programs if cores.is_worth_sharing(programs) else []
        plan = Plan(job, [] if shares else programs, progress)
    calls, problems = list(plan.calls), []
    with cores.in_workers(partial(_survey_part, job), shares) as results:
        findings, sightings = plan.findings(), plan.sightings()
        for done, (_, (more_calls, more_problems)) in enumerate(results):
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
    if not part or part.size > _MOST_BYTES_NEARBY:
        return None
    plan = Plan(job, [part], progress)
    return None if has_led_to_other_calls(part) else plan


def _survey_part(job: Job, program: Program) -> tuple[list[Call], list[Problem]]:
    plan = Plan(job, [program])
    return plan.calls, plan.problems
