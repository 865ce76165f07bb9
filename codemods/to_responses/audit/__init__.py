"""Mistakes in code that already calls Responses. A finding fails CI, so whatever is in doubt is left out."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from to_responses.audit import blind_spots, calls, chains, doubles, forced, old_helpers, reads, requests
from to_responses.chat.results import Results
from to_responses.chat.sites import Site
from to_responses.model import FORCED_USE, Finding, Position, Unaudited
from to_responses.python.index.module import position
from to_responses.python.index.program import Program
from to_responses.rewrite import markers

_CHECKS = (
    reads.chat_fields,
    reads.first_output,
    requests.chat_keywords,
    requests.chat_shapes,
    requests.nested_tools,
    requests.tool_roles,
    requests.item_ids,
    chains.replayed_history,
    chains.dropped_instructions,
)


class Audit(NamedTuple):
    findings: list[Finding]
    unaudited: list[Unaudited]


def audit(program: Program) -> Audit:
    """What concerns the selected files. Calls are followed from all the code that is tied to those, except tests."""
    sites, results = _follow(program)
    found: list[Finding] = []
    unaudited: list[Unaudited] = []
    for site in sites:
        with _step(program, position(site.node)):
            unseen = blind_spots.unaudited(site, results) if _counts(program, site.module.path) else None
            unaudited += [unseen] if unseen and calls.is_openai(site) else ()
        for check in _CHECKS:
            with _step(program, position(site.node)):
                own = [each for each in check(site, results) if _counts(program, each.position.path)]
                found += own if own and calls.is_openai(site) else ()
    with _step(program, Position(".")):
        found += doubles.findings(program)
        found += forced.findings(program, results)
        found += old_helpers.findings(program)
    return Audit(sorted(set(found)), sorted(set(unaudited)))


def mended_uses(program: Program) -> list[ast.stmt]:
    """The statements that no longer need the marker that `--force` left on them."""
    marked = [
        each for module in forced.marked_modules(program, FORCED_USE) for each in markers.marked(module, FORCED_USE)
    ]
    results = _follow(program.whole)[1] if marked else None
    return [each for each in marked if results and forced.is_mended(each, results)]


def _follow(program: Program) -> tuple[list[Site], Results]:
    results = Results(reads.GIVES, lambda kind, at: False)
    sites: list[Site] = []
    for path in calls.candidate_files(_around_selection(program)):
        with _step(program, Position(path)):
            module = program.module(path)
            sites += calls.find_sites(module) if module else ()
    for site in sites:
        with _step(program, position(site.node)):
            results.trace(site)
    return sites, results


def _around_selection(whole: Program) -> Program:
    selected = [path for path in whole.paths if whole.project.selected(path)]
    is_most = 2 * len(selected) > len(whole.paths)
    return whole if is_most else whole.part(whole.graph.connected(selected, lambda path: ()))


@contextmanager
def _step(program: Program, where: Position) -> Iterator[None]:
    """A fault of ours names its file, and the audit goes on."""
    try:
        yield
    except Exception as error:
        program.report_fault(where, error)


def _counts(program: Program, path: str) -> bool:
    return program.project.selected(path) and not program.is_test(path)
