"""Holds a call while the raised `openai` would not install, or would break the project's other uses of the SDK."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import TYPE_CHECKING

from to_responses.chat.removed_names import RemovedUse, removed_uses
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, place
from to_responses.python.index.program import Program
from to_responses.rules.base import SDK_FLOOR, Draft, Reason, Run

if TYPE_CHECKING:
    from to_responses.project.requirements.governing import Governing, Shelf

CONFLICT = Reason("sdk-upgrade", "{conflict}. Change that, or rerun with --accept sdk-upgrade.", "sdk-upgrade")
REMOVED_NAME = Reason(
    "sdk-upgrade",
    "{place} uses {name}, which openai {floor} no longer has. Update it, or rerun with --accept sdk-upgrade.",
    "sdk-upgrade",
)


def check(run: Run) -> None:
    from to_responses.project.requirements.conflicts import conflicts, needs_raising
    from to_responses.project.requirements.governing import Governing

    program = run.program.whole
    shelf = shelf_of(program)
    drafts: dict[tuple[str, str], list[Draft]] = defaultdict(list)
    for draft in run.drafts.values():
        if not draft.site.kept:
            drafts[draft.site.module.path, ".".join(map(str, draft.floor))].append(draft)
    known = _known_conflicts(program)
    for (path, floor), own in drafts.items():
        governing = Governing(shelf, [path], partial(program.graph.users, path))
        if not needs_raising(governing, floor):
            continue
        key = (frozenset(governing.manifests), frozenset(governing.folders & shelf.lock_folders), floor)
        if key not in known:
            known[key] = conflicts(program.project, governing, floor)
        removed = [
            use
            for use in removed_uses(program)
            if use.gone_in <= own[0].floor
            and _share_the_sdk(program, path, governing, use, Governing(shelf, [use.path]))
        ]
        for draft in own:
            _hold(draft, floor, known[key], removed)


@remembered
def may_install(module: Module, version: str) -> bool:
    """Whether a file's requirements allow this version of `openai` or a later one, once they are raised."""
    from to_responses.project.requirements.governing import Governing
    from to_responses.project.requirements.versions import raised, reaches

    governing = Governing(shelf_of(module.whole), [module.path], partial(module.whole.graph.users, module.path))
    constraints = [each or "" for manifest in governing.manifests.values() for each in manifest.constraints("openai")]
    floor = ".".join(map(str, SDK_FLOOR))
    return not constraints or any(reaches(raised(each, floor), version) for each in constraints)


@remembered
def shelf_of(whole: Program) -> Shelf:
    from to_responses.project.requirements.governing import Shelf

    return Shelf(whole.project)


@remembered
def _known_conflicts(whole: Program) -> dict[tuple[object, ...], list[str]]:
    """Filled as it is asked, since most of a project's programs have the same requirements."""
    return {}


def _share_the_sdk(program: Program, path: str, ours: Governing, use: RemovedUse, theirs: Governing) -> bool:
    if ours.declaring or theirs.declaring:
        return not ours.declaring.isdisjoint(theirs.declaring)
    return program.files.subproject(path) == program.files.subproject(use.path)


def _hold(draft: Draft, floor: str, conflicts: list[str], removed: list[RemovedUse]) -> None:
    for conflict in conflicts:
        draft.hold(CONFLICT, conflict=conflict)
        draft.notices.append(f"{conflict}. Change that before you reinstall.")
    for use in removed:
        draft.hold(REMOVED_NAME, use.node, place=place(use.node), name=use.name, floor=floor)
        draft.notices.append(f"{place(use.node)} uses {use.name}, which openai {floor} no longer has. Update it.")
