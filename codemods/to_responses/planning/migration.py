"""A plan's patch with all that its summary tells. That much is plain data, so a monorepo can use every core."""

import posixpath
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from to_responses.chat.sightings import find_sightings
from to_responses.chat.sites import candidate_files
from to_responses.model import Call, Flow, Patch, Problem, Progress, Sighting
from to_responses.planning import cores, patching
from to_responses.planning.groups import programs_with_calls
from to_responses.planning.plan import Job, Plan
from to_responses.project.tree import Project
from to_responses.python.index.program import Program


@dataclass(frozen=True)
class Migration:
    """`flows` are those in the patch, and `calls` all that are inside the chosen paths."""

    project: Project
    patch: Patch
    flows: list[Flow]
    calls: list[Call]
    sightings: list[Sighting]
    problems: list[Problem]


class _Result(NamedTuple):
    edits: patching.Edits
    flows: list[Flow]
    calls: list[Call]
    sightings: list[Sighting]
    problems: list[Problem]


def migration(job: Job, stages: Collection[str], progress: Progress | None = None) -> Migration:
    """Migrate or mark the flows of some stages."""
    whole, programs = job.program, programs_with_calls(job.program)
    work = partial(_migrate_part, job, stages, programs)
    parts = _joined(programs, _folders_with_scripts) if cores.is_worth_sharing(programs) else []
    if job.force or whole.project.settings.helpers_module or not cores.is_worth_sharing(parts):
        results = [work(whole, progress)]
    else:
        rest = whole.part(whole.paths.difference(*(part.paths for part in parts)))
        results = _on_every_core(work, [*parts, rest], progress)
    patch = patching.finish(whole, [each.edits for each in results])
    flows = sorted((flow for each in results for flow in each.flows), key=lambda flow: flow.calls[0].position)
    calls = sorted((call for each in results for call in each.calls), key=lambda call: call.position)
    problems = sorted({problem for each in results for problem in each.problems})
    sightings = sorted(sighting for each in results for sighting in each.sightings)
    return Migration(whole.project, patch, flows, calls, sightings, problems)


def of_choices(plan: Plan, flows: list[Flow], patch: Patch) -> Migration:
    return Migration(plan.project, patch, flows, plan.calls, plan.sightings(), plan.problems)


def _migrate_part(
    job: Job, stages: Collection[str], programs: list[Program], part: Program, progress: Progress | None = None
) -> _Result:
    plan = Plan(job, [each for each in programs if each.paths <= part.paths], progress)
    edits = plan.edits(part, plan.flows_in(stages))
    return _Result(edits, plan.flows_in(stages), plan.calls, list(find_sightings(part)), plan.problems)


def _on_every_core(
    work: Callable[[Program], _Result], parts: list[Program], progress: Progress | None
) -> list[_Result]:
    """Parts that turn out to change one file, or could share a module of helpers, are done again as one."""
    results: dict[Program, _Result] = {}
    while waiting := [part for part in parts if part not in results]:
        with cores.in_workers(work, waiting) as finished:
            for done, (part, result) in enumerate(finished):
                results[part] = result
                if progress:
                    progress("Rewriting calls", done, len(waiting))
        parts = _joined(parts, lambda part: {*results[part].edits.new, *results[part].edits.places})
    return [results[part] for part in parts]


def _folders_with_scripts(program: Program) -> set[str]:
    """Scripts that lie side by side most often share their helpers."""
    return {posixpath.dirname(path) for path in candidate_files(program) if not path.endswith(".ipynb")}


def _joined(parts: list[Program], keys: Callable[[Program], Iterable[Hashable]]) -> list[Program]:
    """The parts, with those that have a key in common made into one."""
    own = {part: set(keys(part)) for part in parts}
    having: dict[Hashable, list[Program]] = {}
    for part in parts:
        for key in own[part]:
            having.setdefault(key, []).append(part)
    joined = []
    while own:
        group, paths = [next(iter(own))], set[str]()
        for part in group:
            paths |= part.paths
            group += [other for key in own.pop(part, ()) for other in having.pop(key, ())]
        joined.append(group[0].part(frozenset(paths)))
    return joined
