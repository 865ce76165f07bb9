"""The `fakes` command."""

import os
from pathlib import Path
from typing import Annotated

import typer

from to_responses.model import ToResponsesError
from to_responses_cli.terminal import open_console, say, write_stdout

Recording = Annotated[
    Path | None,
    typer.Option("--convert", metavar="FILE", help="Convert a recorded Chat body or a VCR cassette, and print it."),
]
Destination = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Where to write: a new file, the recording itself, or -."),
]


def fakes(recording: Recording = None, output: Destination = None) -> None:
    """Write builders of fake Responses for tests, or convert a recording."""
    from to_responses.fakes import MODULE_NAME, builders
    from to_responses.project.writing import save_file

    data = _converted(recording) if recording else builders()
    folder = next((each for each in ("tests", "test") if os.path.isdir(each)), "")
    output = output or (Path("-") if recording else Path(folder, MODULE_NAME))
    if str(output) == "-":
        write_stdout(data)
        return
    if output.is_file() and not (recording and output.samefile(recording)) and _read(output) != data:
        raise ToResponsesError(f"{output} exists and would be lost. Delete it, or choose another file with -o.")
    save_file(output, data)
    uses = "" if recording else " Import response, stream, async_stream, response_json or sse from it in your tests."
    say(open_console(stderr=True), f"Wrote {output}.{uses}")


def _converted(recording: Path) -> bytes:
    from to_responses.fakes.bodies import Unconvertible
    from to_responses.fakes.recordings import convert

    try:
        return convert(_read(recording))
    except Unconvertible as error:
        raise ToResponsesError(f"Cannot convert {recording}: {error}.") from error


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise ToResponsesError(f"Cannot read {file}: {error.strerror}.") from error
