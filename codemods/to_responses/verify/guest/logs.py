"""Keeps out of a program's log what any migration changes: its line numbers, and the SDK's trace of the wire."""

from __future__ import annotations

import functools
from typing import Any

WIRE_LOGGERS = ("openai", "httpx", "httpx2", "httpcore", "httpcore2")


def steady_records(logging: Any) -> None:
    handle = logging.Logger.handle

    @functools.wraps(handle)
    def handle_steadily(logger: Any, record: Any) -> None:
        if logger.name.partition(".")[0] not in WIRE_LOGGERS or record.levelno > logging.DEBUG:
            record.lineno = 0
            handle(logger, record)

    logging.Logger.handle = handle_steadily
