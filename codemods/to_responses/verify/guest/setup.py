"""Confines this process, as the file named by `TO_RESPONSES_VERIFY` says."""

from __future__ import annotations

import json
import os
import random
import sys
from typing import Any

from . import children, fence, logs, watching
from .imports import when_imported
from .routing import Router

GUEST = os.path.dirname(os.path.realpath(__file__))  # The tool itself may lie inside the project.


class Notes:
    """A file of JSON lines that every process of the run appends to, and that `verify` reads afterwards."""

    def __init__(self, path: str) -> None:
        self.path = path

    def add(self, kind: str, value: Any) -> None:
        # Not `open`, which tests like to mock.
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND)
        os.write(descriptor, json.dumps([kind, value]).encode() + b"\n")
        os.close(descriptor)

    def of(self, wanted: str) -> list[Any]:
        descriptor = os.open(self.path, os.O_RDONLY)
        lines = os.read(descriptor, os.fstat(descriptor).st_size).split(b"\n")[:-1]
        os.close(descriptor)
        return [value for kind, value in map(json.loads, lines) if kind == wanted]


def in_copy(path: str, original: str, copy: str, shared: list[str]) -> str:
    """Where an absolute path into the user's tree is in the copy. Any other text is returned as it is."""
    real = os.path.normpath(os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)))
    if not (os.path.isabs(path) and fence.is_inside(real, original)):
        return path
    if any(fence.is_inside(real, folder) for folder in [copy, GUEST, *shared]):
        return path
    return os.path.normpath(os.path.join(copy, os.path.relpath(real, original)))


def set_up() -> None:
    with open(os.environ["TO_RESPONSES_VERIFY"], encoding="utf-8") as file:
        run = json.load(file)
    notes, original, copy, shared = Notes(run["notes"]), run["original"], run["copy"], run["shared"]

    fence.fence_network(run["port"], lambda: notes.of("listens"), notes.add)
    fence.fence_tree(original, run["scratch"], notes.add)
    Router(run["port"], lambda: watching.request_origin(copy), hurry=run["hurry"]).install()
    children.end_with_the_run(run["lifeline"])
    children.pass_on(run["variables"])

    # Most editable installs are an entry of sys.path. The others can only be noticed.
    sys.path[:] = [in_copy(entry, original, copy, shared) for entry in sys.path]
    watching.watch_original_code(
        lambda path: path.endswith(".py") and in_copy(path, original, copy, shared) != path, notes.add
    )
    watching.watch_uncaught_errors(notes.add)
    when_imported("openai", lambda openai: notes.add("sdk", getattr(openai, "__version__", "0")))
    when_imported("logging", logs.steady_records)
    if run["traced"]:
        watching.trace_lines(run["traced"], copy, notes.add)
    random.seed(0)
