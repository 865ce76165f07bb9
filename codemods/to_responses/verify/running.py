"""One run of the user's command: one version, in one scenario."""

import contextlib
import fcntl
import json
import os
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from to_responses.model import ToResponsesError
from to_responses.standin.scenarios import SCENARIOS
from to_responses.standin.server import StandIn
from to_responses.standin.traffic import Exchange, Traffic
from to_responses.verify.copies import Copy, Version
from to_responses.verify.environment import command_environment, fence_variables
from to_responses.verify.guest.setup import Notes
from to_responses.verify.written import written_texts

LARGEST_OUTPUT = 50_000_000

Status = int | Literal["hung", "looped"]


@dataclass(frozen=True)
class Command:
    """`folder` is relative to the project's root."""

    words: Sequence[str]
    folder: Path = Path()
    stdin: bytes = b""


@dataclass(frozen=True)
class Limits:
    seconds: float
    requests: float = float("inf")


@dataclass(frozen=True)
class Run:
    """`outputs` has `stdout`, `stderr`, the names of the files that were deleted, and the text of those written.

    `unread` are the written files that have no such text. The other sets are what the guest noted.
    """

    status: Status
    raised: str | None
    outputs: dict[str, str]
    exchanges: list[Exchange]
    seconds: float = 0
    unread: frozenset[str] = frozenset()
    blocked: frozenset[str] = frozenset()
    wrote: frozenset[str] = frozenset()
    imported: frozenset[str] = frozenset()
    listens: frozenset[str] = frozenset()
    sdks: frozenset[str] = frozenset()
    ran: frozenset[tuple[str, int]] = frozenset()


@dataclass
class Runner:
    """Runs the command in its own copy, one run at a time. Setting `stop` ends the run that is under way."""

    command: Command
    copy: Copy
    standin: StandIn
    stop: threading.Event = field(default_factory=threading.Event)

    def run(self, version: Version, scenario: str, limits: Limits, traced: Mapping[str, list[int]] = {}) -> Run:
        self.copy.hold(version)
        scratch = self.copy.scratch
        (scratch / "stdin").write_bytes(self.command.stdin)
        for name in ("notes", "stdout", "stderr", "lifeline"):
            (scratch / name).unlink(missing_ok=True)  # A process of the last run may still be on its way out.
            (scratch / name).touch()
        traffic = self.standin.play(scenario, clock=lambda: (scratch / "stdout").stat().st_size)
        started = time.monotonic()
        status = self._execute(self._environment(scenario, traced) | dict(version.variables), limits, traffic)
        notes = Notes(str(scratch / "notes"))
        files = dict(written_texts(self.copy))
        return Run(
            status,
            next(reversed(notes.of("raised")), None) if status else None,
            self._outputs(files),
            list(traffic.exchanges),
            time.monotonic() - started,
            unread=frozenset(path for path, text in files.items() if text is None),
            blocked=frozenset([*notes.of("blocked"), *traffic.blocked]),
            wrote=frozenset(notes.of("wrote")),
            imported=frozenset(notes.of("imported")),
            listens=frozenset(notes.of("listens")),
            sdks=frozenset(notes.of("sdk")),
            ran=frozenset((path, line) for path, line in notes.of("ran")),
        )

    def _environment(self, scenario: str, traced: Mapping[str, list[int]]) -> dict[str, str]:
        scratch = self.copy.scratch
        variables = fence_variables(f"http://{self.standin.host}") | {"TO_RESPONSES_VERIFY": str(scratch / "run.json")}
        for_the_guest = {
            "port": self.standin.server_port,
            "original": str(self.copy.tree.root),
            "copy": str(self.copy.root),
            "shared": self.copy.tree.shared,
            "scratch": str(scratch),
            "notes": str(scratch / "notes"),
            "lifeline": str(scratch / "lifeline"),
            "variables": variables,
            "hurry": SCENARIOS[scenario].goes_wrong,
            "traced": traced,
        }
        (scratch / "run.json").write_text(json.dumps(for_the_guest))
        return command_environment(self.copy, self.standin.url) | variables

    def _execute(self, environment: dict[str, str], limits: Limits, traffic: Traffic) -> Status:
        scratch, words = self.copy.scratch, [self.copy.relocated(word) for word in self.command.words]
        with (
            open(scratch / "lifeline", "w") as lifeline,
            open(scratch / "stdin", "rb") as stdin,
            open(scratch / "stdout", "ab") as stdout,
            open(scratch / "stderr", "ab") as stderr,
        ):
            fcntl.flock(lifeline, fcntl.LOCK_EX)
            try:
                process = subprocess.Popen(
                    words,
                    cwd=self.copy.root / self.command.folder,
                    env=environment,
                    stdin=stdin,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except OSError as error:
                name = self.command.words[0]
                advice = " No shell reads the command; start it with sh -c for one." * (" " in name or "=" in name)
                raise ToResponsesError(f"Cannot run {name}: {error.strerror}.{advice}") from error
            try:
                print(process.pid, file=lifeline, flush=True)
                return self._wait(process, limits, traffic)
            finally:
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def _wait(self, process: subprocess.Popen[bytes], limits: Limits, traffic: Traffic) -> Status:
        deadline = time.monotonic() + limits.seconds
        while process.poll() is None:
            printed = sum((self.copy.scratch / name).stat().st_size for name in ("stdout", "stderr"))
            if len(traffic.exchanges) > limits.requests or printed > LARGEST_OUTPUT:
                return "looped"
            if time.monotonic() > deadline:
                return "hung"
            if self.stop.wait(0.02):
                raise InterruptedError
        return process.returncode

    def _outputs(self, files: Mapping[str, str | None]) -> dict[str, str]:
        scratch = self.copy.scratch
        outputs = {name: (scratch / name).read_bytes().decode(errors="replace") for name in ("stdout", "stderr")}
        outputs["the list of deleted files"] = "\n".join(self.copy.deleted())
        return outputs | {f"file {path}": text for path, text in files.items() if text is not None}
