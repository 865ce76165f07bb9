"""Notes what the program does: where its requests come from, which lines run, and what it dies of."""

from __future__ import annotations

import os
import sys
import threading
from types import FrameType
from typing import Any, Callable

from .fence import Note, is_inside

INSTALLED = ("site-packages", "dist-packages")
ORIGIN_DEPTH = 4


def project_path(filename: str, root: str) -> str | None:
    """The path within `root` of a file of the project's own."""
    path = os.path.abspath(filename)
    if filename.startswith("<") or not is_inside(path, root):
        return None
    relative = os.path.relpath(path, root)
    return None if any(folder in INSTALLED for folder in relative.split(os.sep)) else relative


def request_origin(copy: str) -> dict[str, Any]:
    """The project's lines that led to the running code, innermost first, and who runs it."""
    asyncio = sys.modules.get("asyncio")
    task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
    coroutine: Any = task.get_coro() if task else None
    places = []
    frame: FrameType | None = sys._getframe()
    while frame:
        places.append((frame.f_code.co_filename, frame.f_lineno))
        if frame is getattr(coroutine, "cr_frame", None):
            # A call that was handed to `gather` has left the stack, but its coroutine knows where it was made.
            places += [place[:2] for place in coroutine.cr_origin or ()]
        frame = frame.f_back
    lines = [(project_path(filename, copy), line) for filename, line in places]
    runner = f"{os.getpid()} {threading.current_thread().name} {task.get_name() if task else ''}"
    return {"lines": [line for line in lines if line[0]][:40], "runner": runner}


def watch_uncaught_errors(note: Note) -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "sys.excepthook":
            note("raised", arguments[1].__name__)

    sys.addaudithook(hook)
    sys.set_coroutine_origin_tracking_depth(ORIGIN_DEPTH)


def watch_original_code(is_original: Callable[[str], bool], note: Note) -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec" and is_original(getattr(arguments[0], "co_filename", "")):
            note("imported", arguments[0].co_filename)

    sys.addaudithook(hook)


def trace_lines(wanted: dict[str, list[int]], copy: str, note: Note) -> None:
    """Note each of the `wanted` lines the first time that it runs."""
    waiting: dict[str, set[int]] = {}

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        filename = frame.f_code.co_filename
        if filename not in waiting:
            waiting[filename] = set(wanted.get(project_path(filename, copy) or "", ()))
        return on_line if waiting[filename] else None

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        filename = frame.f_code.co_filename
        if event == "line" and frame.f_lineno in waiting[filename]:
            waiting[filename].discard(frame.f_lineno)
            note("ran", [project_path(filename, copy), frame.f_lineno])
        return on_line

    threading.settrace(on_call)
    sys.settrace(on_call)
