"""The order in which the rules run."""

import ast
from collections.abc import Callable

from to_responses.python.index.module import position
from to_responses.rewrite.operations import Symbol
from to_responses.rules import sdk_upgrade
from to_responses.rules.base import Draft, Reason, Run
from to_responses.rules.client import azure, both_apis, hosts, http_client, method
from to_responses.rules.errors import cut_answers, early_errors, wording
from to_responses.rules.request import formats, keywords, message_limits, options, search, server_history, tools
from to_responses.rules.result import escapes, failures, reads
from to_responses.rules.sdk_0x import old_project, old_sdk
from to_responses.test_doubles import settling

EXCLUDED = Reason(
    "excluded",
    "Moving this call would change {path}, which is excluded, ignored or outside the project. Move it by hand.",
)
RESET = Reason(
    "reset", "Moving this call needs a helper or an import that %reset would clear in {place}. Take the %reset out."
)
KEPT_NEIGHBOUR = Reason(
    "kept-neighbour", "This call must move with the one {where}, which is kept. Keep both, or neither."
)
INTERNAL_ERROR = Reason(
    "internal-error", "to-responses failed on this call ({error}). Move it by hand, and report the fault."
)


def _stage(draft: Draft) -> None:
    site = draft.site
    if formats.asks_for_json(draft):
        draft.reach("structured")
    if tools.is_used(site):
        draft.reach("tools")
    if site.may_stream:
        draft.reach("stream")


Rule = Callable[[Draft], None]
EVERY_CALL: tuple[Rule, ...] = (
    both_apis.check,
    hosts.check,
    azure.rewrite,
    http_client.check,
    escapes.check,
    hosts.check_model,
    _stage,
    method.rewrite,
    old_sdk.rewrite_call,
    keywords.check,
    failures.check,
)
AFTER_RESULTS: tuple[Rule, ...] = (
    search.rewrite,
    formats.require_skipped_commentary,
    cut_answers.check,
    early_errors.check,
    wording.check,
    wording.check_stream,
    message_limits.check,
    server_history.rewrite,
    options.rewrite,
)
"""These need to know what becomes of the results."""


def draft_all(run: Run) -> None:
    """Fill `run.drafts`."""
    run.drafts = {site: Draft(run, site) for site in run.sites}
    for site, error in run.faults.items():
        fail(run.drafts[site], error)
    reads.choose_conversions(run, guarded)
    for draft in run.drafts.values():
        for rule in EVERY_CALL:
            guarded(draft, rule)
    reads.rewrite_all(run, guarded)
    for draft in run.drafts.values():
        for rule in AFTER_RESULTS:
            if not draft.site.kept:
                guarded(draft, rule)
    for whole_project in (old_project.upgrade_project, sdk_upgrade.check, settling.rewrite_all):
        try:
            whole_project(run)
        except Exception as error:
            for draft in run.drafts.values():
                fail(draft, error)
    for draft in run.drafts.values():
        for path in dict.fromkeys(module.path for module, _ in draft.changes):
            if not run.program.project.writable(path):
                draft.hold(EXCLUDED, path=path)
        _check_resets(draft)


def _check_resets(draft: Draft) -> None:
    """A notebook's new names are bound at its top, so they are gone after a later `%reset`."""
    for module, operation in draft.changes:
        if module.document.resets and any(isinstance(each, Symbol) for each in operation.parts):
            first, last = module.tree.body[0].lineno, getattr(operation.node, "lineno", 0)
            for line in (each for each in module.document.resets if first < each < last):
                draft.hold(RESET, place=f"cell {module.document.position(line).cell} of {module.path}")


def guarded(draft: Draft, rule: Rule, at: ast.AST | None = None) -> None:
    """A fault of ours holds one call and names its file; the rest of the run goes on."""
    try:
        draft.run.program.memo.recording(draft.run.assumed[draft.site], rule, draft)
    except Exception as error:
        fail(draft, error, at)


def fail(draft: Draft, error: Exception, at: ast.AST | None = None) -> None:
    draft.hold(INTERNAL_ERROR, error=type(error).__name__)
    draft.run.program.report_fault(position(at or draft.site.node), error)
