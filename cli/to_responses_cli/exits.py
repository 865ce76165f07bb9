"""Exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    OK = 0
    CHECK_FAILED = 1
    ERROR = 2
    # What a shell reports for a process ended by SIGINT or SIGPIPE.
    INTERRUPTED = 130
    CLOSED_PIPE = 141
