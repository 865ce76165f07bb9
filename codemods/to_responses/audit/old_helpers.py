"""Helpers from version 0.2.0 that `migrate` cannot replace, because they have been edited."""

from collections.abc import Iterator

from to_responses.audit.mistakes import Mistake
from to_responses.model import Finding
from to_responses.python.index.program import Program
from to_responses.rewrite.helping.copies import copies, files_with_old_copies

OLD_HELPER = Mistake(
    "old-helper",
    "{name} is from to-responses 0.2.0 and has been mended since, but this copy is edited. "
    "Undo the edit, run migrate, and edit it again.",
)


def findings(program: Program) -> Iterator[Finding]:
    for module in files_with_old_copies(program):
        yield from (OLD_HELPER.at(each.node, name=each.local) for each in copies(module) if each.has_old_faults)
