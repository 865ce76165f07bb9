"""A progress bar that appears only on a terminal, and only once a run has proved long."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import TYPE_CHECKING

from rich.console import Console

from to_responses.model import Progress

if TYPE_CHECKING:
    import rich.progress

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.1


@contextmanager
def progress_bar(console: Console) -> Iterator[Progress | None]:
    bar: rich.progress.Progress | None = None
    due = monotonic() + QUIET_SECONDS

    def report(step: str, done: int, total: int) -> None:
        nonlocal bar, due
        if monotonic() < due:
            return
        if bar is None:
            bar = _new_bar(console)
            bar.start()
        bar.reset(bar.task_ids[0], description=step, completed=done, total=total)
        due = monotonic() + REDRAW_SECONDS

    try:
        yield report if console.is_interactive else None
    finally:
        if bar is not None:
            bar.stop()


def _new_bar(console: Console) -> "rich.progress.Progress":
    from rich import progress

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("")
    return bar
