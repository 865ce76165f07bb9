"""Mistakes in code that already calls Responses. A finding fails CI, so whatever is in doubt is left out."""

from collections.abc import Iterator
from contextlib import contextmanager

from to_responses.audit import calls, chains, doubles, reads, requests
from to_responses.chat.results import Results
from to_responses.chat.sites import Site
from to_responses.model import Finding, Position
from to_responses.python.index.module import position
from to_responses.python.index.program import Program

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


def findings(program: Program) -> list[Finding]:
    """The findings in the selected files. Calls are followed from the whole project, except its tests."""
    results = Results(reads.GIVES, lambda kind, at: False)
    sites: list[Site] = []
    for path in calls.candidate_files(program):
        with _step(program, Position(path)):
            module = program.module(path)
            sites += calls.find_sites(module) if module else ()
    for site in sites:
        with _step(program, position(site.node)):
            results.trace(site)
    found: list[Finding] = []
    for site in sites:
        for check in _CHECKS:
            with _step(program, position(site.node)):
                own = [each for each in check(site, results) if _counts(program, each.position.path)]
                found += own if own and calls.is_openai(site) else ()
    with _step(program, Position(".")):
        found += doubles.findings(program)
    return found


@contextmanager
def _step(program: Program, where: Position) -> Iterator[None]:
    """A fault of ours names its file, and the audit goes on."""
    try:
        yield
    except Exception as error:
        program.report_fault(where, error)


def _counts(program: Program, path: str) -> bool:
    return program.project.selected(path) and not program.is_test(path)
