"""Test doubles. A stale one lets a test reach the real service, so each moves with its calls or holds them."""

import re

from to_responses.analysis.module import Module
from to_responses.analysis.sites import Site
from to_responses.editing.statements import line_leader
from to_responses.model import Hold
from to_responses.rules.base import Reason, Run
from to_responses.rules.doubles import finding, reach
from to_responses.rules.doubles.finding import Double

MOCKED = Reason(
    "mocked",
    "{path} has a test double for this call that cannot be rewritten ({why}). "
    "Rerun with --accept mocked, and update it by hand.",
    "mocked",
)
_LEFT_BEHIND = "This double imitates Chat, and the code now calls Responses. Update it before you run the tests."
# A marker lasts as long as its file mentions Chat Completions, so in any other file it must do so itself.
_LEFT_UNTIL_DELETED = "The code has left Chat Completions for Responses. Update this double, and delete this comment."


def rewrite_all(run: Run) -> None:
    if not run.sites:
        return
    program = run.program
    for path in finding.suspects(program):
        module = program.module(path)
        if module:
            _settle(run, module)
        elif b"ompletion" in program.contents[path]:
            _hold_unmarked(run, reach.sites_in(run, [path]), [path], "it does not parse")
    if recorded := finding.cassettes(program):
        players = [path for word in ("vcr", "cassette") for path in program.mentioning(word)]
        _hold_unmarked(run, reach.sites_in(run, players) if players else run.sites, recorded, "it is a recording")


def _settle(run: Run, module: Module) -> None:
    real = {site.resource for site in run.sites}
    found = [each for each in finding.doubles_in(module) if each.node not in real]
    reached = reach.sites_in(run, [module.path]) if found else []
    caught = {each: [site for site in reached if reach.intercepts(run, each, site)] for each in found}
    doubles = [each for each in found if caught[each]]
    sites = list(dict.fromkeys(site for each in doubles for site in caught[each]))
    if sites:
        _hold(run, module, {each: caught[each] for each in doubles}, "it has an unknown form")


def _hold(run: Run, module: Module, caught: dict[Double, list[Site]], why: str) -> None:
    mentions_chat = re.search("ompletion|choices", module.text.code.replace(_LEFT_UNTIL_DELETED, ""))
    note = Hold(MOCKED.name, _LEFT_BEHIND if mentions_chat else _LEFT_UNTIL_DELETED, MOCKED.decision)
    for double, sites in caught.items():
        for draft in (run.drafts[site] for site in sites):
            draft.hold(MOCKED, path=module.path, why=why)
            draft.notes.append((line_leader(double.node), note))


def _hold_unmarked(run: Run, sites: list[Site], paths: list[str], why: str) -> None:
    """Files that cannot take a marker are named in the summary."""
    named = ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")
    for draft in (run.drafts[site] for site in sites):
        draft.hold(MOCKED, path=paths[0], why=why)
        draft.notices.append(f"Update or record again before you run the tests, as these imitate Chat: {named}")
