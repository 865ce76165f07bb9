"""The result of `check`: one verdict, which every format shows."""

import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from to_responses.model import STAGES, Call, Finding, Position, Problem, Sighting, Unaudited
from to_responses_cli.exits import Exit
from to_responses_cli.wording import counted


def remaining_calls(calls: Iterable[Call]) -> list[Call]:
    return [call for call in calls if call.outcome in ("auto", "manual")]


@dataclass(frozen=True)
class Report:
    """`limit` is None when any number of calls may remain, and `new` is None when there is no baseline."""

    calls: Sequence[Call] = ()
    findings: Sequence[Finding] = ()
    sightings: Sequence[Sighting] = ()
    problems: Sequence[Problem] = ()
    limit: int | None = 0
    new: Collection[Call] | None = None
    prefix: str = ""
    unaudited: Sequence[Unaudited] = ()
    strict: bool = False

    @cached_property
    def remaining(self) -> list[Call]:
        return remaining_calls(self.calls)

    @property
    def switched(self) -> int:
        """How many of the remaining calls are behind the run-time switch."""
        return sum(call.switched for call in self.remaining)

    @property
    def over_limit(self) -> bool:
        return self.limit is not None and len(self.remaining) > self.limit

    @property
    def exit_code(self) -> Exit:
        if self.problems:
            return Exit.ERROR
        in_doubt = self.strict and (self.unaudited or self.sightings)
        return Exit.CHECK_FAILED if self.over_limit or self.new or self.findings or in_doubt else Exit.OK

    def level(self, call: Call) -> Literal["error", "warning", "note"]:
        """A remaining call is an error if it fails the check, a note if the baseline excuses it, or else a warning."""
        if self.over_limit or call in (self.new or ()):
            return "error"
        return "warning" if self.new is None else "note"

    def by_stage(self) -> dict[str, dict[str, int]]:
        counts = Counter((call.stage, call.outcome) for call in self.remaining)
        return {stage: {"auto": counts[stage, "auto"], "manual": counts[stage, "manual"]} for stage in STAGES}

    def repository_path(self, position: Position) -> str:
        """The path as a code host knows it, which is longer when the project is a folder within the repository."""
        return posixpath.join(self.prefix, position.path)

    def conclusion(self) -> str:
        parts = [f"{counted(len(self.remaining), 'Chat Completions call')} remaining"]
        if self.switched:
            parts.append(f"{self.switched} of them switched")
        if self.limit or (self.over_limit and self.new is not None):
            parts.append(f"{'over' if self.over_limit else 'within'} the limit of {self.limit}")
        if self.new is not None:
            parts.append(f"{len(self.new) or 'none'} new since the baseline")
        if self.findings:
            parts.append(f"{counted(len(self.findings), 'mistake')} in Responses code")
        if self.unaudited:
            parts.append(f"{counted(len(self.unaudited), 'Responses call')} not audited")
        if self.strict and self.sightings:
            parts.append(f"{counted(len(self.sightings), 'other way')} to Chat")
        if self.problems:
            parts.append(f"{counted(len({problem.position.path for problem in self.problems}), 'file')} not checked")
        word = {Exit.OK: "Passed", Exit.CHECK_FAILED: "Failed", Exit.ERROR: "Incomplete"}[self.exit_code]
        return f"{word}: {', '.join(parts)}."
