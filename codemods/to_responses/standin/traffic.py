"""The record of what the stand-in was asked."""

from dataclasses import dataclass, field

from .meaning import Json


@dataclass(frozen=True)
class Exchange:
    """One request. It has a `meaning`, or else the `refusal` that the service would have given it."""

    api: str  # `chat`, `responses`, or the last part of another path.
    meaning: Json = field(default_factory=dict)
    refusal: str | None = None
    failed: bool = False  # The scenario answered it with an error.
    lines: tuple[tuple[str, int], ...] = ()  # The project's lines that led to it, innermost first.
    runner: str = ""  # The process, thread and task that sent it.
    time: int = 0  # By the clock that was given to `StandIn.play`.


@dataclass
class Traffic:
    """`blocked` are the hosts that a program tried to reach with the stand-in as its proxy."""

    exchanges: list[Exchange] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)

    @property
    def accepted(self) -> list[tuple[str, Json]]:
        return [(each.api, each.meaning) for each in self.exchanges if not each.refusal]

    @property
    def refused(self) -> list[str]:
        return [each.refusal for each in self.exchanges if each.refusal]
