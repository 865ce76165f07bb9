"""The `migrate` command."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from to_responses.model import ToResponsesError
from to_responses_cli import options
from to_responses_cli.diff_view import show_diff
from to_responses_cli.exits import Exit
from to_responses_cli.progress import progress_bar
from to_responses_cli.summary import show_summary, summarize
from to_responses_cli.terminal import open_console, write_stdout

Write = Annotated[bool, typer.Option("--write", help="Change the files, all or none, and print no patch.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="FILE", help="Save the patch here in place of printing it."),
]


def migrate(
    paths: options.Paths = None,
    write: Write = False,
    output: Output = None,
    only: options.Only = None,
    accept: options.Accept = None,
    endpoints: options.Endpoints = None,
) -> None:
    """Print a patch that moves calls to Responses and marks the rest."""
    from to_responses.project.diff import unified_diff
    from to_responses.project.writing import write_changes

    console = open_console(stderr=True)
    stages = options.chosen_stages(only)
    with progress_bar(console) as progress:
        plan = options.load_plan(paths, accept, endpoints, progress)
        patch = plan.patch(options.flows_in(plan, stages) if only else None)
        summary = summarize(plan, options.flows_in(plan, stages), patch, written=write)
    if output or not write:
        _deliver(unified_diff(patch.changes, plan.project.patch_prefix), output)
    if write:
        write_changes(plan.project.root, patch.changes)
    show_summary(console, summary)
    raise typer.Exit(Exit.ERROR if plan.problems else Exit.OK)


def _deliver(diff: bytes, output: Path | None) -> None:
    if output and output != Path("-"):
        try:
            output.write_bytes(diff)
        except OSError as error:
            raise ToResponsesError(f"Cannot write {output}: {error.strerror}.") from error
    elif diff and sys.stdout.isatty():
        console = open_console()
        show_diff(console, diff)
        console.line()
    else:
        write_stdout(diff)
