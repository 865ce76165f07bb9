"""Timing whole processes."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

BIN = Path(sys.executable).parent
TOOL = str(BIN / "to-responses")


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(command: list[str], folder: Path) -> Cost:
    # An installed package has its bytecode, so let a checkout have it too.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    start = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in (0, 1, 2):
        raise SystemExit(f"{command[0]} ended with status {process.returncode} in {folder}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def side_by_side(jobs: list[tuple[list[str], Path]], runs: int) -> list[Cost]:
    """The median cost of each job. The jobs take turns, after one round that warms the file cache."""
    rounds = [[cost(*job) for job in jobs] for _ in range(runs + 1)][1:]
    return [Cost(*map(median, zip(*costs, strict=True))) for costs in zip(*rounds, strict=True)]
