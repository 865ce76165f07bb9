"""Keeps the processes that a program starts inside the run."""

from __future__ import annotations

import _thread
import fcntl
import functools
import os
import signal
from typing import Any

from .imports import when_imported

STARTUP = os.path.join(os.path.dirname(__file__), "startup")
PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")


def with_startup(python_path: str) -> str:
    return os.pathsep.join([STARTUP, *(each for each in python_path.split(os.pathsep) if each and each != STARTUP)])


def pass_on(variables: dict[str, str]) -> None:
    """Give every child `variables` and the start-up hook, even one whose environment the program builds itself."""

    def patch(subprocess: Any) -> None:
        import inspect

        start = subprocess.Popen.__init__
        signature = inspect.signature(start)

        @functools.wraps(start)
        def start_confined(*arguments: Any, **options: Any) -> None:
            call = signature.bind(*arguments, **options)
            chosen = call.arguments.get("env")
            environment = {
                os.fsdecode(name): os.fsdecode(value)
                for name, value in (os.environ if chosen is None else chosen).items()
            }
            environment.update(variables, PYTHONPATH=with_startup(environment.get("PYTHONPATH", "")))
            call.arguments["env"] = environment
            start(*call.args, **call.kwargs)

        subprocess.Popen.__init__ = start_confined

    when_imported("subprocess", patch)
    # The proxy is the fence of programs that are not Python. They still inherit it; this process no longer sees it.
    for name in PROXY_VARIABLES:
        os.environ.pop(name, None)
        os.putenv(name, variables[name])


def end_with_the_run(lifeline: str) -> None:
    """`verify` ends the command's process group. A process outside it ends its own when `lifeline` is unlocked."""

    def wait_and_end() -> None:
        try:
            with open(lifeline) as file:
                fcntl.flock(file, fcntl.LOCK_SH)
        finally:
            os.killpg(0, signal.SIGKILL)

    def watch() -> None:
        _thread.start_new_thread(wait_and_end, ())

    def watch_if_detached() -> None:
        if os.getpgrp() != command_group:
            watch()

    def detach() -> None:
        setsid()
        watch()

    with open(lifeline) as file:  # It is empty only while the command itself is starting.
        command_group = int(file.read() or os.getpgrp())
    setsid, os.setsid = os.setsid, detach
    os.register_at_fork(after_in_child=watch_if_detached)
    watch_if_detached()
