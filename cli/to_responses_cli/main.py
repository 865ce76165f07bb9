"""The process: how it starts, and how each kind of failure ends it."""

import gc
import os
import sys

from to_responses.model import ToResponsesError
from to_responses_cli.exits import Exit


def main() -> None:
    # Syntax trees live until the process ends, so collecting only costs time, during the run and at exit.
    gc.disable()
    try:
        _run()
    except KeyboardInterrupt:
        sys.exit(Exit.INTERRUPTED)
    finally:
        gc.freeze()


def _run() -> None:
    from to_responses_cli.app import app
    from to_responses_cli.terminal import show_error

    try:
        app(prog_name="to-responses")
    except Exception as error:
        if os.environ.get("TO_RESPONSES_DEBUG"):
            raise
        show_error(_describe(error))
        sys.exit(Exit.ERROR)


def _describe(error: Exception) -> str:
    if isinstance(error, ToResponsesError | OSError):
        return str(error)
    return f"A bug in to-responses stopped the run: {error!r}. Set TO_RESPONSES_DEBUG=1 to see where."
