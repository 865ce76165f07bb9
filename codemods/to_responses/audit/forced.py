"""The markers that `--force` or a decision left. One on a use of the whole Response lapses once that use is mended."""

import ast
from collections.abc import Iterator

from to_responses.audit.mistakes import Mistake
from to_responses.chat.results import Read, Results, access
from to_responses.model import FORCED, FORCED_USE, LEFT_OVER, Finding
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import inside
from to_responses.rewrite import markers

LEFT = Mistake("forced", "This was left to you by --force. Do what its marker says, and delete the marker.")
USE_LEFT = Mistake("forced-use", "This was written for a Chat result, and gets a Response. Do what its marker says.")
GIVEN_UP = Mistake("left-over", "A decision gave this code up. Do what its marker says, and delete the marker.")
_FIELDS = {"output_text", "output", "output_parsed", "usage", "id", "model", "status", "created_at"}


def marked_modules(program: Program, reason: str) -> Iterator[Module]:
    return program.modules(filter(program.project.selected, program.mentioning(f"{markers.PREFIX}: {reason}:")))


def findings(program: Program, results: Results) -> Iterator[Finding]:
    for name, mistake in ((FORCED, LEFT), (LEFT_OVER, GIVEN_UP)):
        for module in marked_modules(program, name):
            yield from map(mistake.at, markers.marked(module, name))
    for module in marked_modules(program, FORCED_USE):
        yield from (USE_LEFT.at(each) for each in markers.marked(module, FORCED_USE) if not is_mended(each, results))


def is_mended(statement: ast.stmt, results: Results) -> bool:
    """Whether no Response is used in a statement but for its fields. After a trail that was cut, that is not known."""
    reads = [read for read in results.reads.values() if read.kind == "completion" and inside(read.node, statement)]
    is_cut = any(gap.why in ("limit", "cycle") for gaps in results.gaps.values() for gap in gaps)
    return all(map(_reads_a_field, reads)) and bool(reads or (results.followed and not is_cut))


def _reads_a_field(read: Read) -> bool:
    found = access(read.node)
    return found is not None and not read.use.path and found.name in _FIELDS
