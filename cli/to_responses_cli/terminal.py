"""Writing to the standard streams, so that text from the project stays text."""

import io
import os
import re
import sys
from typing import NoReturn

from rich.console import Console
from rich.segment import Segment, Segments
from rich.text import Text

from to_responses_cli.exits import Exit

Part = str | tuple[str, str]
"""Text, or text and its Rich style."""

# Control characters but tab, line separators, bidirectional overrides, and the surrogates of undecodable bytes.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
# CI runners obey `##[` and `##vso[` anywhere in a log, and `::` at the start of a line, even an indented one.
_LOG_COMMAND = re.compile(r"(?<=#)#(?=(vso)?\[)")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        _exit_on_closed_pipe()


def open_console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")
    return _Console(
        stderr=stderr,
        color_system=None if os.environ.get("NO_COLOR") else "auto",
        markup=False,
        emoji=False,
        highlight=False,
    )


def printable(text: str) -> str:
    """The text with every character that a terminal or a CI log would obey, or choke on, spelled as an escape."""
    return without_log_commands(_UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text))


def without_log_commands(text: str) -> str:
    """The escape is JSON's, so a JSON document keeps its meaning."""
    return _LOG_COMMAND.sub(r"\\u0023", text)


def _as_row(text: Text) -> Text:
    if not text.plain.lstrip().startswith("::"):
        return text
    start = text.plain.index("::")
    return text[:start] + r"\x3a" + text[start + 1 :]


def say(console: Console, *parts: Part, indent: int = 0, hang: int = 0) -> None:
    """Print one line. Only a terminal gets it wrapped, with later rows `hang` further in; a log stays searchable."""
    text = Text.assemble(
        *(printable(part) if isinstance(part, str) else (printable(part[0]), part[1]) for part in parts)
    )
    if not console.is_terminal:
        # Laying out a line costs several times as much, and a report can have thousands.
        console.print(Segments([Segment(f"{' ' * indent}{_as_row(text).plain}\n")]), crop=False)
        return
    rows = [text]
    if indent + text.cell_len > console.width:
        rows = list(text.wrap(console, max(console.width - indent - hang, 20)))
        for row in rows:
            row.rstrip()
    for number, row in enumerate(rows):
        console.print(Text(" " * (indent + hang if number else indent)) + _as_row(row), soft_wrap=True)


def heading(console: Console, title: str, style: str = "") -> None:
    say(console, (title, f"bold {style}"))


def show_error(message: str) -> None:
    say(open_console(stderr=True), ("error: ", "bold red"), message)


def write_stdout(data: bytes) -> None:
    """Write bytes that a program will read."""
    try:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        _exit_on_closed_pipe()


def _exit_on_closed_pipe() -> NoReturn:
    # Python flushes both streams on the way out, and would complain of the pipe again.
    with open(os.devnull, "wb") as sink:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(sink.fileno(), stream.fileno())
    sys.exit(Exit.CLOSED_PIPE)
