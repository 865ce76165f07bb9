"""The patch for a choice of flows: code, markers, helpers and requirements, all parsed again before it is offered."""

import ast
import sys
from collections import defaultdict
from collections.abc import Collection

from to_responses.model import FileChange, Patch
from to_responses.planning.deciding import Group
from to_responses.planning.files import FileRewrite
from to_responses.planning.rendering import checked
from to_responses.planning.unswitching import clean_up
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.rewrite import import_order, markers
from to_responses.rewrite.imports import Imports
from to_responses.rewrite.operations import Operation
from to_responses.rewrite.placement import HEADER, Definitions, sdk_is_required
from to_responses.switch.calls import unwrap_moved
from to_responses.test_doubles.find.suspects import sdk_is_stubbed


class Unrenderable(Exception):
    """A file's changes could not be made."""

    def __init__(self, module: Module, cause: Exception) -> None:
        self.module = module
        self.cause = cause


def build(
    program: Program, every: list[Group], chosen: Collection[Group], keep: Collection[Group], tidy: bool
) -> Patch:
    project = program.project
    moving = [draft for group in chosen if group.moves for draft in group.drafts]
    changes: dict[Module, list[Operation]] = defaultdict(list)
    for draft in moving:
        for module, change in draft.changes:
            changes[module].append(change)
    unswitched = unwrap_moved(draft.site for draft in (*moving, *(each for group in keep for each in group.drafts)))
    for module, change in (*unswitched.changes, *_comments(program, every, chosen, keep, tidy)):
        changes[module].append(change)

    shared: dict[str, Definitions] = {}

    def definitions(path: str, user: Module) -> Definitions:
        if path not in shared:
            typed = sdk_is_required(user.program) and not sdk_is_stubbed(user.program)
            shared[path] = Definitions(Imports(program.module(path), sys.maxsize), typed)
        return shared[path]

    new: dict[str, bytes] = {}
    written: set[str] = set()
    for module, each in changes.items():
        try:
            rewrite = FileRewrite(module, each, definitions)
            new[module.path] = checked(module, rewrite.render())
        except Exception as error:
            raise Unrenderable(module, error) from error
        written.update(rewrite.inline.sources)
    for path, held in shared.items():
        written.update(held.sources)
        if held.sources:
            new[path] = _shared_module(held)

    notices: list[str] = []
    floor = ".".join(map(str, max((draft.floor for draft in moving), default=())))
    if moving and tidy:
        from to_responses.project.requirements import raise_requirements

        migrated = {draft.site.module.path: draft.site.module.program for draft in moving}

        def importers() -> set[str]:
            return {user for path, part in migrated.items() for user in part.graph.users(path)}

        raised, notices = raise_requirements(project, migrated, floor, new, bool(written), importers)
        new.update(raised)
    notices += dict.fromkeys(notice for draft in moving for notice in draft.notices)
    before = {path: project.read(path) if path in project.sources or path not in shared else None for path in new}
    files = tuple(FileChange(path, before[path], new[path]) for path in sorted(new) if before[path] != new[path])
    cleaned, left_over = clean_up(project, files)
    notices += left_over
    return Patch(
        tuple(cleaned),
        tuple(notices),
        tuple(sorted(name for name in written if not name.startswith("_") and not name.isupper())),
        floor,
    )


def _comments(
    program: Program, every: list[Group], chosen: Collection[Group], keep: Collection[Group], tidy: bool
) -> list[tuple[Module, Operation]]:
    project = program.project
    found: list[tuple[Module, Operation]] = []
    rewritten: dict[Module, list[ast.AST]] = defaultdict(list)
    staying: dict[Module, list[ast.AST]] = defaultdict(list)
    for group in every:
        for draft in group.drafts:
            site, holds = draft.site, group.holds[draft.site]
            touched = group in keep or (group in chosen and (group.moves or project.selected(site.module.path)))
            if not touched or not project.writable(site.module.path):
                staying[site.module] += [site.node] if holds else []
                continue
            rewritten[site.module].append(site.node)
            if group in keep:
                found += [] if site.kept else [(site.module, markers.keep(site.node))]
                continue
            found += [(site.module, edit) for edit in markers.mark(site.node, holds)]
            for node, hold in draft.notes if group.moves else ():
                if project.writable(module_of(node).path):
                    rewritten[module_of(node)].append(node)
                    found += [(module_of(node), edit) for edit in markers.mark(node, [hold])]
    marked = [
        path
        for path in program.mentioning(markers.PREFIX)
        if tidy and project.selected(path) and project.writable(path)
    ]
    for module in dict.fromkeys([*rewritten, *program.modules(marked)]):
        others = staying[module] if module.path in marked else None
        found += [(module, edit) for edit in markers.stale(module, rewritten[module], others)]
    return found


def _shared_module(definitions: Definitions) -> bytes:
    if module := definitions.names.module:
        rewrite = FileRewrite(module, [], lambda path, user: definitions)
        rewrite.names, rewrite.inline = definitions.names, definitions
        return checked(module, rewrite.render())
    head = "\n\n".join(filter(None, [HEADER, import_order.block(definitions.names, definitions.names.sources)]))
    return f"{head}\n\n\n{definitions.code()}\n".encode()
