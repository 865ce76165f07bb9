"""The patch that puts calls behind the run-time switch."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from to_responses.chat.sites import Site, candidate_files, find_sites, reads_stored_completions
from to_responses.chat.switched import MODULE_NAME, switched_value, switches_in
from to_responses.model import FileChange, Position, Problem, Progress
from to_responses.planning import deciding
from to_responses.planning.files import rewritten
from to_responses.planning.plan import prepare
from to_responses.planning.unswitching import clean_up, copies_of_module
from to_responses.project.conventions import Conventions
from to_responses.project.tree import Project
from to_responses.python.index.module import Module, position
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name
from to_responses.rewrite.changes import Changes
from to_responses.rewrite.layout import laid_out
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
    program = prepare(paths).program
    project, patch = program.project, SwitchPatch(program.project)
    files = _changeable(project, candidate_files(program))
    found: dict[Module, _Work] = {}
    for done, path in enumerate(files):
        if progress:
            progress("Finding calls", done, len(files))
        with _reporting(program, path):
            if module := program.module(path):
                found[module] = _sort_calls(module, patch)
    has_copies = bool(copies_of_module(project))
    needy = {module: work.first_use for module, work in found.items() if work.wanted and not (work.name and has_copies)}
    places = placement.places_for(needy) if needy else {}
    for module, work in found.items():
        if module in needy and module not in places:
            patch.left[NO_PLACE] += work.positions
            work.wanted.clear()
        with _reporting(program, module.path):
            _switch_file(module, work, places.get(module), patch)
    changed = {change.path for change in patch.changes}
    homes = {place.path for module, place in places.items() if module.path in changed}
    if missing := homes - copies_of_module(project).keys():
        source = runtime.module_source(reads_stored_completions(program)).encode()
        patch.changes += [FileChange(path, None, source) for path in missing]
    if any(work.unwanted for work in found.values()):
        patch.changes, patch.notices = clean_up(project, patch.changes)
    return _finished(program, patch)


def remove_switch(paths: Sequence[Path] = ()) -> SwitchPatch:
    program = prepare(paths).program
    project, patch = program.project, SwitchPatch(program.project)
    for module in program.modules(_changeable(project, program.mentioning(MODULE_NAME))):
        changes, switches = Changes(), switches_in(module)
        for call in switches:
            calls.unwrap(changes, call)
        if switches:
            with _reporting(program, module.path):
                patch.changes.append(rewritten(module, changes))
                patch.calls += sorted(map(position, switches))
    patch.changes, patch.notices = clean_up(project, patch.changes, project.selected)
    return _finished(program, patch)


@dataclass
class _Work:
    """What a file needs. `wanted` has its calls by what `switched` goes around; `unwanted` are switches to take out."""

    module: Module
    wanted: dict[ast.expr, list[Site]]
    unwanted: list[ast.Call]

    @property
    def first_use(self) -> int:
        return min(self.module.text.span(node).start for node in self.wanted)

    @property
    def name(self) -> str | None:
        return importing.imported_name(self.module, self.first_use)

    @property
    def positions(self) -> list[Position]:
        return [position(site.node) for sites in self.wanted.values() for site in sites]


def _sort_calls(module: Module, patch: SwitchPatch) -> _Work:
    """Count the calls that stay as they are, and give the rest."""
    deciding.report_hidden_calls(module)
    sites = find_sites(module)
    kept = {calls.receiver(site) for site in sites if site.kept}
    work = _Work(module, {}, [node for node in kept if isinstance(node, ast.Call) and switched_value(node)])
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
            work.wanted.setdefault(calls.receiver(site), []).append(site)
    return work


def _switch_file(module: Module, work: _Work, place: placement.Place | None, patch: SwitchPatch) -> None:
    changes = Changes()
    for call in work.unwanted:
        calls.unwrap(changes, call)
    if work.wanted:
        name = work.name
        reference = (
            importing.add_import(changes, module, place, work.first_use) if place and not name else (name or "",)
        )
        for node in work.wanted:
            calls.wrap(changes, node, reference)
    if changes.changes:
        patch.changes.append(rewritten(module, changes))
        patch.calls += work.positions
        patch.may_run_alone += [module.path] if place and not place.is_sure else []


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


def _changeable(project: Project, paths: Sequence[str]) -> list[str]:
    return [path for path in paths if project.selected(path) and project.writable(path)]


@contextmanager
def _reporting(program: Program, path: str) -> Iterator[None]:
    """A fault of ours leaves one file as it is, and names it."""
    try:
        yield
    except Exception as error:
        program.report_fault(Position(path), error)


def _finished(program: Program, patch: SwitchPatch) -> SwitchPatch:
    project = program.project
    new = laid_out(program, Conventions(project), {each.path: each.new for each in patch.changes if not each.deletes})
    changes = (replace(each, new=new.get(each.path, each.new)) for each in patch.changes)
    patch.changes = sorted(changes, key=lambda change: change.path)
    problems = (*project.problems, *program.problems.values())
    patch.problems = sorted(each for each in problems if project.selected(each.position.path))
    return patch
