"""Test doubles. A stale one lets a test reach the real service, so each moves with its calls or holds them."""

import ast
import re
from collections.abc import Iterable
from typing import NamedTuple

from to_responses.chat.sites import Site
from to_responses.model import Hold
from to_responses.python.index.module import Module, module_of
from to_responses.rewrite.statements import line_leader
from to_responses.rules.base import Reason, Run
from to_responses.test_doubles import finding, reach, rewriting, suspects, unset, wrappers
from to_responses.test_doubles.base import Unsupported
from to_responses.test_doubles.finding import Double

Caught = dict[Double, list[Site]]

MOCKED = Reason(
    "mocked",
    "A test double in {path} cannot be rewritten, because of {part}. "
    "Rerun with --accept mocked, and update it by hand.",
    "mocked",
)
_NO_RESULT = "a test that gives it no result"
_WRAPPER = "a patch of the function that hands the result on"
_LEFT_BEHIND = "This double imitates Chat, and the code now calls Responses. Update it before you run the tests."
# A marker lasts as long as its file mentions Chat Completions, so in any other file it must do so itself.
_LEFT_UNTIL_DELETED = "The code has left Chat Completions for Responses. Update this double, and delete this comment."


class Provided(NamedTuple):
    """What the doubles give a call. A double that is refused counts as an outcome, since it has its own marker."""

    outcomes: list[ast.AST]
    replies: list[ast.AST]
    blanks: list[ast.AST]
    understood: set[ast.AST]


def rewrite_all(run: Run) -> None:
    if all(draft.is_stuck for draft in run.drafts.values()):
        return
    program = run.program
    files: dict[Module, Caught] = {}
    for path in suspects.suspects(program):
        if module := program.module(path):
            files[module] = _intercepted(run, module)
        elif any("ompletion" in each for each in program.facts(path).names | program.facts(path).strings):
            _hold_unmarked(run, reach.sites_in(run, [path]), [path], "code that does not parse")
    done: set[Module] = set()
    provided = Provided([], [], [], set())
    for module, caught in files.items():
        if module not in done and any(_may_move(run, sites) for sites in caught.values()):
            done.update(_settle(run, module, files, provided))
    for site in run.drafts:
        _hold_unfound(run, site, files, provided)
    if examples := suspects.with_doctests(program):
        _hold_unmarked(run, reach.sites_in(run, examples), examples, "a doctest")
    for cassettes, sites in reach.recordings(run):
        _hold_unmarked(run, sites, cassettes, "a recording")


def _may_move(run: Run, sites: Iterable[Site]) -> bool:
    return not all(run.drafts[site].is_stuck for site in sites)


def _intercepted(run: Run, module: Module) -> Caught:
    real = {site.resource for site in run.sites if site.module is module}
    found = [each for each in finding.doubles_in(module) if each.node not in real]
    reached = reach.sites_in(run, [module.path]) if found else []
    caught = {each: [site for site in reached if reach.intercepts(run, each, site)] for each in found}
    return {double: sites for double, sites in caught.items() if sites}


def _settle(run: Run, first: Module, files: dict[Module, Caught], provided: Provided) -> list[Module]:
    """Rewrite all the doubles of a file or none, with those of any file that shares a fake. Gives the files done."""

    def refuse(part: str) -> list[Module]:
        for double, sites in files[first].items():
            _hold(run, double.node, sites, part)
            provided.outcomes.append(double.node)
        return [first]

    together = [first]
    while True:
        caught = {double: sites for module in together for double, sites in files[module].items()}
        sites = list(dict.fromkeys(site for each in caught.values() for site in each))
        try:
            rewrite = rewriting.attempt(run, together, list(caught), sites)
            break
        except Unsupported as refusal:
            other = module_of(refusal.node)
            if other in together or not files.get(other):
                return refuse(refusal.part)
            together.append(other)
    # Under the decision, a call that could move does not wait for one that only shares its double.
    if MOCKED.decision not in run.accept:
        rewrite.drafts[0].join(sites)
    elif not all(draft.share(sites) for draft in rewrite.drafts):
        return refuse("")
    rewrite.drafts[0].changes += rewrite.changes
    provided.outcomes.extend(rewrite.outcomes)
    provided.replies.extend(rewrite.replies)
    provided.blanks.extend(rewrite.blanks)
    provided.understood.update(rewrite.understood)
    return together


def _hold_unfound(run: Run, site: Site, files: dict[Module, Caught], provided: Provided) -> None:
    """The mocks that can stand in a call's way without naming Chat."""
    if (draft := run.drafts[site]).is_stuck:
        return
    for patch in wrappers.faked(site, provided.understood):
        _hold(run, patch, [site], _WRAPPER)
    if site.may_stream or unset.reads_made_up_fields(draft):
        doubles = [double.node for caught in files.values() for double, sites in caught.items() if site in sites]
        given = provided.outcomes if site.may_stream else provided.outcomes + provided.replies
        for mock in unset.bare_mocks(site, doubles, given, provided.blanks if doubles else []):
            _hold(run, mock, [site], _NO_RESULT)


def _hold(run: Run, double: ast.AST, sites: list[Site], part: str) -> None:
    module = module_of(double)
    mentions_chat = re.search("ompletion|choices", module.text.code.replace(_LEFT_UNTIL_DELETED, ""))
    note = Hold(MOCKED.name, _LEFT_BEHIND if mentions_chat else _LEFT_UNTIL_DELETED, MOCKED.decision)
    for draft in (run.drafts[site] for site in sites):
        draft.hold(MOCKED, path=module.path, part=part)
        draft.notes.append((line_leader(double), note))


def _hold_unmarked(run: Run, sites: list[Site], paths: list[str], part: str) -> None:
    """Files that cannot take a marker are named in the summary."""
    named = ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")
    for draft in (run.drafts[site] for site in sites):
        draft.hold(MOCKED, path=paths[0], part=part)
        draft.notices.append(f"Update or record again before you run the tests, as these imitate Chat: {named}")
