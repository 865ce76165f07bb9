"""The order in which the rules run."""

import os
from collections.abc import Callable

from to_responses.analysis.module import position
from to_responses.analysis.program import Program
from to_responses.model import Position, Problem, ToResponsesError
from to_responses.rules import (
    doubles,
    formats,
    hosts,
    keywords,
    messages,
    method,
    old_sdk,
    options,
    reads,
    search,
    tools,
)
from to_responses.rules.base import Draft, Reason, Run

EXCLUDED = Reason(
    "excluded", "Moving this call would change {path}, which is excluded or outside the project. Move it by hand."
)
INTERNAL_ERROR = Reason(
    "internal-error", "to-responses failed on this call ({error}). Move it by hand, and report the fault."
)


def _stage(draft: Draft) -> None:
    site = draft.site
    if tools.is_used(site):
        draft.reach("tools")
    if site.name == "stream" or site.request.may_be_true("stream"):
        draft.reach("stream")


def _request(draft: Draft) -> None:
    if draft.site.old:
        old_sdk.rewrite_call(draft)
    if draft.site.invocation:
        keywords.check(draft, set(old_sdk.KEYWORDS) if draft.site.old else set())
        search.rewrite(draft)
        options.rewrite(draft)


PER_CALL: tuple[Callable[[Draft], None], ...] = (
    _stage,
    hosts.check,
    method.rewrite,
    _request,
    messages.check,
    formats.check_errors,
    reads.check_escapes,
)


def draft_all(run: Run) -> None:
    """Fill `run.drafts`."""
    run.drafts = {site: Draft(run, site) for site in run.sites}
    for site, error in run.faults.items():
        fail(run.drafts[site], error)
    for draft in run.drafts.values():
        for rule in PER_CALL:
            guarded(draft, lambda: rule(draft))  # noqa: B023
    reads.rewrite_all(run, guarded)
    for whole_project in (old_sdk.upgrade_project, doubles.rewrite_all):
        try:
            whole_project(run)
        except Exception as error:
            for draft in run.drafts.values():
                fail(draft, error)
    for draft in run.drafts.values():
        for path in dict.fromkeys(module.path for module, _ in draft.changes):
            if not run.program.project.writable(path):
                draft.hold(EXCLUDED, path=path)


def guarded(draft: Draft, rule: Callable[[], None]) -> None:
    """A fault of ours holds one call and names its file; the rest of the run goes on."""
    try:
        rule()
    except Exception as error:
        fail(draft, error)


def fail(draft: Draft, error: Exception) -> None:
    draft.hold(INTERNAL_ERROR, error=type(error).__name__)
    report_fault(draft.run.program, position(draft.site.node), error)


def report_fault(program: Program, where: Position, error: Exception) -> None:
    if os.environ.get("TO_RESPONSES_DEBUG"):
        raise error
    cause = str(error) if isinstance(error, ToResponsesError) else f"internal error: {type(error).__name__}"
    program.problems.setdefault(where.path, Problem(where, cause))
