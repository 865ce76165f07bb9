"""The data that a run produces. Everything that the commands show comes from here."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

Outcome = Literal["auto", "manual", "kept", "foreign"]
Stage = Literal["text", "structured", "tools", "stream", "search"]
STAGES: tuple[Stage, ...] = ("text", "structured", "tools", "stream", "search")

History = Literal["replay", "server"]
ON_THE_SERVER = "server"

DECISIONS = {
    "endpoint": "the host serves /responses",
    "azure": "the Azure deployment serves Responses; moved calls get a recent version, and the deployment as model",
    "unused-client": "another SDK's client, which a setting could pick, is never picked; it gets a marker",
    "both-apis": "the Chat half of a choice between the two APIs moves too",
    "http-client": "the hooks and transports under http_client handle Responses",
    "internal-class": "no code outside the project calls the methods of a class that the package does not export",
    "options": "options from out of view are converted at run time, raising on a value with no equivalent",
    "seed": "seed is dropped",
    "stop": "stop is dropped",
    "penalties": "frequency_penalty and presence_penalty are dropped",
    "extra-body": "the keys of extra_body are sent as they are",
    "message-name": "a participant's name on a message is dropped",
    "unpaired-call": "a lone legacy function call is sent with an empty result, and a lone result with an empty call",
    "token-limit": "a token limit under 16 becomes 16",
    "search-model": "a search model becomes an ordinary model with a required web_search tool",
    "error-text": "the program may pass on other words for a stream that stops before its end",
    "sdk-upgrade": "you will mend what the raised openai breaks: a pin that conflicts, or an SDK name that is gone",
    "mocked": "the code moves, and test doubles that cannot be rewritten get markers",
}
ACCEPTABLE = {**DECISIONS, "all": "every decision"}
"""What `--accept` takes."""

FORCED, FORCED_USE = "forced", "forced-use"
"""The names of the markers that `--force` leaves."""
LEFT_OVER = "left-over"
"""The name of the marker on code that a decision gave up."""

Progress = Callable[[str, int, int], None]
"""Told the name of a step, how much of it is done, and its total."""


class ToResponsesError(Exception):
    """The run cannot go on. The message names the cause and is fit to show."""


@dataclass(frozen=True, order=True)
class Position:
    """A place in a file. Numbers start at 1; in a notebook, `line` counts within `cell`, and elsewhere `cell` is 0."""

    path: str
    cell: int = 0
    line: int = 1

    def __str__(self) -> str:
        return f"{self.path}:cell {self.cell}:{self.line}" if self.cell else f"{self.path}:{self.line}"


@dataclass(frozen=True)
class Hold:
    """Why a call stays on Chat Completions. `decision` is the name that waives it, if any does."""

    reason: str
    message: str
    decision: str | None = None


@dataclass(frozen=True, eq=False)
class Call:
    """One Chat Completions call. `function` is the dotted name of the code around it, empty at module level.

    `differences` names what its move cannot keep.
    """

    position: Position
    function: str
    outcome: Outcome
    stage: Stage
    holds: tuple[Hold, ...] = ()
    switched: bool = False
    """Whether it is behind the run-time switch."""
    history: str = ""
    """With `--history server`: `ON_THE_SERVER`, or why the whole history is sent."""
    differences: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Flow:
    """Calls that move together or not at all. `differences` names what the move cannot keep."""

    calls: tuple[Call, ...]
    stage: Stage
    differences: tuple[str, ...] = ()

    @property
    def moves(self) -> bool:
        return all(call.outcome == "auto" for call in self.calls)


@dataclass(frozen=True)
class Step:
    """A place on a trail. `name` is what the code calls the value there."""

    position: Position
    name: str
    function: str


@dataclass(frozen=True)
class Blocker:
    hold: Hold
    trail: tuple[Step, ...]


@dataclass(frozen=True)
class Tie:
    """Another call of the same flow. `at` is what the two share, and `reasons` are its own."""

    call: Step
    why: str
    at: Step | None
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Explanation:
    """`decisions` are those that the call's flow waits for. It `needs_work` if something else holds it too."""

    call: Call
    blockers: tuple[Blocker, ...] = ()
    ties: tuple[Tie, ...] = ()
    assumptions: tuple[str, ...] = ()
    decisions: tuple[str, ...] = ()
    needs_work: bool = False
    can_force: bool = False


@dataclass(frozen=True, order=True)
class Finding:
    """A mistake in code that already calls Responses."""

    position: Position
    name: str
    message: str


@dataclass(frozen=True, order=True)
class Unaudited:
    """A call of Responses whose request or result is partly out of view, so that a mistake there would not be found."""

    position: Position
    message: str


@dataclass(frozen=True, order=True)
class Sighting:
    """A way to reach Chat Completions that is not the openai SDK. `kind` is `http`, or the name of a framework."""

    position: Position
    kind: str


@dataclass(frozen=True, order=True)
class Problem:
    """A file that matters to the run and could not be read, parsed or rewritten."""

    position: Position
    message: str


@dataclass(frozen=True)
class FileChange:
    """A file's bytes before and after. `old` is None for a new file; `new` is empty if the change `deletes` it."""

    path: str
    old: bytes | None
    new: bytes
    deletes: bool = False


@dataclass(frozen=True)
class Patch:
    """Changes to the project. `notices` are what the user must do besides, such as refreshing a lock file."""

    changes: tuple[FileChange, ...] = ()
    notices: tuple[str, ...] = ()
    helpers: tuple[str, ...] = ()
    sdk: str = ""
    """The oldest `openai` that the moved calls run on; empty if none move."""


def gains(calls: Iterable[Call]) -> dict[frozenset[str], int]:
    """How many calls wait for exactly each set of decisions, and for nothing else."""
    waiting = ([hold.decision for hold in call.holds] for call in calls if call.outcome == "manual")
    return dict(Counter(frozenset(filter(None, each)) for each in waiting if all(each)))
