"""The patch for a choice of flows: code, markers, helpers and requirements, all compiled before it is offered."""

from collections import defaultdict
from collections.abc import Collection
from functools import partial

from to_responses.model import FileChange, Patch
from to_responses.planning import files, marking
from to_responses.planning.deciding import Group
from to_responses.planning.unswitching import clean_up
from to_responses.project.conventions import Conventions
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.rewrite.helping.copies import files_with_old_copies
from to_responses.rewrite.operations import Operation
from to_responses.rules.base import Draft
from to_responses.switch.calls import unwrap_moved


def build(
    program: Program, every: list[Group], chosen: Collection[Group], keep: Collection[Group], is_preview: bool
) -> Patch:
    """A preview leaves other markers and the requirements alone. It is never written, so it is not compiled."""
    tidy = not is_preview
    project, conventions = program.project, Conventions(program.project)
    moving = [draft for group in chosen if group.moves for draft in group.drafts]
    changes: dict[Module, list[Operation]] = defaultdict(list)
    for draft in moving:
        for module, change in draft.changes:
            changes[module].append(change)
    unswitched = unwrap_moved(draft.site for draft in (*moving, *(each for group in keep for each in group.drafts)))
    for module, change in unswitched.changes:
        changes[module].append(change)
    for change in marking.comments(program, conventions, every, chosen, keep, tidy):
        changes[module_of(change.node)].append(change)
    for module in files_with_old_copies(program) if tidy else ():
        if project.writable(module.path):
            changes.setdefault(module, [])
    new, written = files.render(program, conventions, changes, compiles=not is_preview)

    notices: list[str] = []
    floor = ".".join(map(str, max((draft.floor for draft in moving), default=())))
    if moving and tidy:
        notices = _raise_requirements(program, moving, new, bool(written))
    notices += dict.fromkeys(notice for draft in moving for notice in draft.notices)
    before = {path: project.read(path) if path in project.sources or path in project.others else None for path in new}
    changed = tuple(FileChange(path, before[path], new[path]) for path in sorted(new) if before[path] != new[path])
    cleaned, left_over = clean_up(project, changed)
    notices += left_over
    return Patch(
        tuple(cleaned),
        tuple(notices),
        tuple(sorted(name for name in written if not name.startswith("_") and not name.isupper())),
        floor,
    )


def _raise_requirements(program: Program, moving: list[Draft], new: dict[str, bytes], with_helpers: bool) -> list[str]:
    """Add the raised files to `new`, and return the notices. One sub-project's floor does not raise another's."""
    from to_responses.project.requirements import raise_requirements

    by_subproject = defaultdict(list)
    for draft in moving:
        by_subproject[program.files.subproject(draft.site.module.path)].append(draft)
    by_floor: dict[tuple[int, ...], set[str]] = defaultdict(set)
    for drafts in by_subproject.values():
        by_floor[max(draft.floor for draft in drafts)].update(draft.site.module.path for draft in drafts)

    def importers(paths: set[str]) -> set[str]:
        return {user for path in paths for user in program.graph.users(path)}

    notices: list[str] = []
    for floor, paths in sorted(by_floor.items(), reverse=True):
        version = ".".join(map(str, floor))
        raised, more = raise_requirements(program.project, paths, version, new, with_helpers, partial(importers, paths))
        new.update(raised)
        notices += more
    return list(dict.fromkeys(notices))
