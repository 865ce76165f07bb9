"""Giving the separate programs of a monorepo to separate cores. What comes back must be plain data."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from to_responses.python.index.program import Program

T = TypeVar("T")

# Less source than this is analysed sooner than a worker starts.
MIN_BYTES_TO_SHARE = 500_000
_TREES_PER_WORKER = 150

_work: Callable[[Program], Any]
_parts: Sequence[Program]
"""Workers inherit these, and the project's files, by forking."""


def is_worth_sharing(parts: Sequence[Program]) -> bool:
    sizes = [part.size for part in parts]
    # Forking is only safe on Linux, and any other way to start a worker would have to read the project again.
    return (
        sys.platform == "linux"
        and len(os.sched_getaffinity(0)) > 1
        and len(parts) > 1
        and sum(sizes) - max(sizes) >= MIN_BYTES_TO_SHARE
    )


@contextmanager
def in_workers(work: Callable[[Program], T], parts: Sequence[Program]) -> Iterator[Iterator[tuple[Program, T]]]:
    """Start the work on each part, largest first. The caller may do its own before it takes the results."""
    global _work, _parts
    if not parts:
        yield iter(())
        return
    from to_responses.planning.workers import forked_workers

    _work, _parts = work, sorted(parts, key=lambda part: -part.size)
    with forked_workers(min(len(parts), len(os.sched_getaffinity(0)))) as pool:
        yield zip(_parts, pool.map(_work_on, range(len(parts))), strict=True)


def _work_on(index: int) -> Any:
    _parts[index].forget_trees(beyond=_TREES_PER_WORKER)
    return _work(_parts[index])
