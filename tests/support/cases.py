"""The cases under `tests/fixtures/<topic>/<name>/`.

`before/` is a project, and `after/` has the files that the tool changes or adds. Code for an SDK older than 1.0
cannot run here, so it comes with `baseline/`: the same program on today's SDK, run in its place.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

FIXTURES = Path(__file__).parents[1] / "fixtures"


@dataclass(frozen=True, eq=False)
class Case:
    """Every field but `folder` is a key of `case.toml`."""

    folder: Path
    about: str
    scenarios: Sequence[str] = ("plain", "reasoning")  # The program must finish in the first.
    accept: Sequence[str] = ()
    endpoints: Sequence[str] = ()
    held: Sequence[str] = ()  # Every reason that holds a call.
    outcomes: dict[str, int] | None = None  # Calls by outcome, unless all are auto or, with `held`, all are manual.
    differs: Sequence[str] = ()  # Keys of a request's meaning that may change.
    needs: Sequence[str] = ()  # Modules without which the program cannot run.

    def __str__(self):
        return self.folder.relative_to(FIXTURES).as_posix()

    @property
    def before(self):
        return self.folder / "before"

    @property
    def after(self):
        return self.folder / "after"

    @property
    def baseline(self):
        written = self.folder / "baseline"
        return written if written.exists() else self.before


CASES = [Case(path.parent, **tomllib.loads(path.read_text("utf-8"))) for path in sorted(FIXTURES.glob("*/*/case.toml"))]
MOVING_CASES = [case for case in CASES if case.scenarios and (case.outcomes or {"auto": not case.held}).get("auto")]
"""Those that can be run, and in which a call moves."""
