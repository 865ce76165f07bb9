"""Forked worker processes that never outlive the work, or the process that started them."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager


@contextmanager
def forked_workers(count: int) -> Iterator[Executor]:
    """Each worker watches a pipe that only the parent holds open, so it notices even a SIGKILL of the parent."""
    reader, writer = os.pipe()
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start_worker, (reader, writer))
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        os.close(writer)
        os.close(reader)


def _start_worker(reader: int, writer: int) -> None:
    os.close(writer)
    gc.freeze()  # Collecting what was inherited would copy its pages.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_when_closed, args=[reader], daemon=True).start()


def _exit_when_closed(reader: int) -> None:
    os.read(reader, 1)
    os._exit(1)
