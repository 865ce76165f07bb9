"""`--write` and `-o`: what every command that makes a patch does with it."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from to_responses.model import FileChange
from to_responses_cli.diff_view import show_diff
from to_responses_cli.terminal import open_console, say, write_stdout

if TYPE_CHECKING:
    from to_responses.project.tree import Project

Write = Annotated[bool, typer.Option("--write", help="Change the files, all or none, and print no patch.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Save the patch here in place of printing it."),
]


def output_patch(project: "Project", changes: Sequence[FileChange], *, write: bool, output: Path | None) -> None:
    """Print or save the patch, then apply it if `write`. No file changes unless the patch could be saved."""
    from to_responses.project.diff import unified_diff
    from to_responses.project.patch_file import save_patch
    from to_responses.project.writing import write_changes

    if output and not _is_stdout(output):
        if not save_patch(output, project, changes, applying=write):
            say(open_console(stderr=True), f"There is nothing to save, so {output} keeps the earlier patch.")
    elif output or not write:
        _print(unified_diff(changes, project.patch_prefix))
    if write:
        write_changes(project.root, changes)


def _is_stdout(output: Path) -> bool:
    return os.fspath(output) in ("-", "/dev/stdout")


def _print(diff: bytes) -> None:
    if diff and sys.stdout.isatty():
        console = open_console()
        show_diff(console, diff)
        console.line()
    else:
        write_stdout(diff)
