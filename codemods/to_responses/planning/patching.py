"""The patch for a choice of flows: code, markers, helpers and requirements, all compiled before it is offered."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from typing import NamedTuple

from to_responses.model import FileChange, Patch
from to_responses.planning import files, marking
from to_responses.planning.deciding import Group
from to_responses.planning.unswitching import clean_up
from to_responses.project.conventions import Conventions
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.rewrite.helping.copies import files_with_old_copies
from to_responses.rewrite.operations import Operation
from to_responses.switch.calls import unwrap_moved

Floor = tuple[int, ...]


class Edits(NamedTuple):
    """A patch without its requirements, as plain data. `places` are the modules that its helpers could have gone in."""

    new: dict[str, bytes]
    helpers: set[str]
    places: set[str]
    floors: list[tuple[str, Floor]]
    notices: list[str]


def edit(
    program: Program, every: list[Group], chosen: Collection[Group], keep: Collection[Group], is_preview: bool
) -> Edits:
    """A preview leaves the program's other markers alone. It is never written, so it is not compiled."""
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
    new, written, places = files.render(program.whole, conventions, changes, compiles=not is_preview)
    floors = [(draft.site.module.path, draft.floor) for draft in moving]
    return Edits(new, written, places, floors, [notice for draft in moving for notice in draft.notices])


def finish(whole: Program, parts: Sequence[Edits], is_preview: bool = False) -> Patch:
    """One patch from edits of separate files, with the requirements that they need."""
    project = whole.project
    new = {path: data for part in parts for path, data in part.new.items()}
    written = {name for part in parts for name in part.helpers}
    floors = [each for part in parts for each in part.floors]
    notices = _raise_requirements(whole, floors, new, bool(written)) if floors and not is_preview else []
    notices += sorted({notice for part in parts for notice in part.notices})
    before = {path: project.read(path) if path in project.sources or path in project.others else None for path in new}
    changed = tuple(FileChange(path, before[path], new[path]) for path in sorted(new) if before[path] != new[path])
    cleaned, left_over = clean_up(project, changed)
    notices += left_over
    return Patch(
        tuple(cleaned),
        tuple(notices),
        tuple(sorted(name for name in written if not name.startswith("_") and not name.isupper())),
        ".".join(map(str, max((floor for _, floor in floors), default=()))),
    )


def _raise_requirements(
    program: Program, floors: list[tuple[str, Floor]], new: dict[str, bytes], with_helpers: bool
) -> list[str]:
    """Add the raised files to `new`, and return the notices. One sub-project's floor does not raise another's."""
    from to_responses.project.requirements import raise_requirements

    by_subproject = defaultdict(list)
    for path, floor in floors:
        by_subproject[program.files.subproject(path)].append((path, floor))
    by_floor: dict[Floor, set[str]] = defaultdict(set)
    for own in by_subproject.values():
        by_floor[max(floor for _, floor in own)].update(path for path, _ in own)

    def importers(paths: set[str]) -> set[str]:
        return {user for path in paths for user in program.graph.users(path)}

    notices: list[str] = []
    for floor, paths in sorted(by_floor.items(), reverse=True):
        version = ".".join(map(str, floor))
        raised, more = raise_requirements(program.project, paths, version, new, with_helpers, partial(importers, paths))
        new.update(raised)
        notices += more
    return list(dict.fromkeys(notices))
