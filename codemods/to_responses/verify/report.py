"""What a verification found."""

from dataclasses import dataclass
from typing import Literal

from to_responses.model import Position

Reach = Literal["reached", "fell-back", "mocked", "never-ran", "untraced"]


@dataclass(frozen=True)
class Difference:
    """`subject` is the part of the request, or the name of the output. None is a value that is absent."""

    kind: Literal["outcome", "request", "output"]
    subject: str
    before: str | None
    after: str | None
    position: Position | None = None


@dataclass(frozen=True)
class ScenarioResult:
    name: str
    about: str
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class Resolution:
    """Whether a file of requirements resolves, and what the resolver said of the patched one if not."""

    path: str
    before: bool
    after: bool
    message: str = ""

    @property
    def broken(self) -> bool:
        return self.before and not self.after


@dataclass(frozen=True)
class Verification:
    """`blocked` are the hosts that the command tried to reach, and `notes` what else limits the evidence.

    `dies_of` is the error that ends the original whatever good answer it gets.
    """

    calls: tuple[tuple[Position, Reach], ...]
    reached_responses: bool
    scenarios: tuple[ScenarioResult, ...] = ()
    blocked: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    requirements: tuple[Resolution, ...] = ()
    dies_of: str | None = None

    @property
    def same(self) -> bool:
        return not any(each.differences for each in self.scenarios)

    @property
    def passed(self) -> bool:
        has_evidence = self.reached_responses and not self.dies_of
        return self.same and has_evidence and not any(each.broken for each in self.requirements)
