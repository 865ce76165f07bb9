"""The patch that puts calls behind the run-time switch."""

import ast
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from to_responses.chat.sites import Site, candidate_files, find_sites, reads_stored_completions
from to_responses.chat.switched import MODULE_NAME, switched_value, switches_in
from to_responses.model import FileChange, Position, Problem, Progress
from to_responses.planning import deciding
from to_responses.planning.files import rewritten
from to_responses.planning.plan import prepare
from to_responses.planning.unswitching import clean_up
from to_responses.project.tree import Project
from to_responses.python.index.module import Module, position
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name
from to_responses.rewrite.changes import Changes
from to_responses.switch import calls, importing, placement, runtime

OLD_SDK = "written for openai before 1.0, which has no client to switch; `to-responses migrate` moves such code"
NO_CALL_IN_VIEW = "`chat.completions` is handed to other code, which makes the calls"
SHARED_WITH_KEPT = "made through a method that a kept call uses too"
NO_PLACE = f"{placement.FILE_NAME} cannot be written where this file could import it"


@dataclass
class SwitchPatch:
    """`calls` are those that the patch switches, or with `--remove`, those that it takes the switch from."""

    project: Project
    changes: list[FileChange] = field(default_factory=list)
    calls: list[Position] = field(default_factory=list)
    left: dict[str, list[Position]] = field(default_factory=lambda: defaultdict(list))
    """Calls that stay as they are, by the reason."""
    already: int = 0
    kept: int = 0
    foreign: int = 0
    may_run_alone: list[str] = field(default_factory=list)
    """Files that stay on Chat if they are run without the module."""
    notices: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def add_switch(paths: Sequence[Path] = (), progress: Progress | None = None) -> SwitchPatch:
    program = prepare(paths, (), ()).program
    project, patch = program.project, SwitchPatch(program.project)
    files = [path for path in candidate_files(program) if project.selected(path) and project.writable(path)]
    homes: set[str] = set()
    for done, path in enumerate(files):
        if progress:
            progress("Switching calls", done, len(files))
        try:
            if module := program.module(path):
                deciding.report_hidden_calls(module)
                if place := _switch_file(module, patch):
                    homes.add(place.path)
                    patch.may_run_alone += [] if place.is_sure else [path]
        except Exception as error:
            program.report_fault(Position(path), error)
    if missing := [path for path in homes if not (project.root / path).exists()]:
        source = runtime.module_source(reads_stored_completions(program)).encode()
        patch.changes += [FileChange(path, None, source) for path in missing]
    patch.changes.sort(key=lambda change: change.path)
    if patch.kept:
        patch.changes, patch.notices = clean_up(project, patch.changes)
    patch.problems = _problems(program)
    return patch


def remove_switch(paths: Sequence[Path] = ()) -> SwitchPatch:
    program = prepare(paths, (), ()).program
    project = program.project
    patch = SwitchPatch(project)
    files = [path for path in program.mentioning(MODULE_NAME) if project.selected(path) and project.writable(path)]
    for module in program.modules(files):
        changes, switches = Changes(), switches_in(module)
        for call in switches:
            calls.unwrap(changes, call)
        if switches:
            patch.changes.append(rewritten(module, changes))
            patch.calls += sorted(map(position, switches))
    patch.changes, patch.notices = clean_up(project, patch.changes, project.selected)
    patch.problems = _problems(program)
    return patch


def _switch_file(module: Module, patch: SwitchPatch) -> placement.Place | None:
    """Gives the place of the module, if the file has to import it."""
    changes, sites = Changes(), find_sites(module)
    kept = {calls.receiver(site) for site in sites if site.kept}
    wanted: dict[ast.expr, list[Site]] = defaultdict(list)
    for site in sites:
        if site.kept:
            patch.kept += 1
        elif calls.is_switched(site) and calls.receiver(site) not in kept:
            patch.already += 1
        elif not deciding.may_be_on_sdk(site):
            patch.foreign += 1
        elif reason := _why_not(site, kept):
            patch.left[reason].append(position(site.node))
        else:
            wanted[calls.receiver(site)].append(site)
    for node in kept:  # A keep comment that came after the switch.
        if isinstance(node, ast.Call) and switched_value(node):
            calls.unwrap(changes, node)
    place = None
    if wanted:
        first_use = min(module.text.span(node).start for node in wanted)
        name = importing.imported_name(module, first_use)
        is_there = name and any(path.endswith(placement.FILE_NAME) for path in patch.project.others)
        place = None if is_there else placement.place_for(module, first_use)
        if is_there or place:
            reference = importing.add_import(changes, module, place, first_use) if place and not name else (name or "",)
            for node in wanted:
                calls.wrap(changes, node, reference)
        else:
            patch.left[NO_PLACE] += [position(site.node) for each in wanted.values() for site in each]
            wanted.clear()
    if changes.changes:
        patch.changes.append(rewritten(module, changes))
        patch.calls += [position(site.node) for each in wanted.values() for site in each]
    return place


def _why_not(site: Site, kept: set[ast.expr]) -> str | None:
    if site.old:
        return OLD_SDK
    if site.method is site.resource and not _is_looked_into(site.resource):
        return NO_CALL_IN_VIEW
    return SHARED_WITH_KEPT if calls.receiver(site) in kept or _may_serve_kept_calls(site) else None


def _may_serve_kept_calls(site: Site) -> bool:
    """Whether the method is saved for its own replacement to call, which every call on the client then does."""
    is_replaced = any(isinstance(each.ctx, ast.Store) for each in site.module.attributes.get(site.name, ()))
    is_saved = isinstance(parent(site.method), ast.Assign | ast.AnnAssign)
    return is_replaced and is_saved and bool(site.module.program.mentioning("to-responses: keep"))


def _is_looked_into(resource: ast.expr) -> bool:
    """Whether the method is picked by `getattr(client.chat.completions, name)`."""
    above = parent(resource)
    return isinstance(above, ast.Call) and last_name(above.func) == "getattr" and above.args[0] is resource


def _problems(program: Program) -> list[Problem]:
    found = [*program.project.problems, *program.problems.values()]
    return sorted(each for each in found if program.project.selected(each.position.path))
