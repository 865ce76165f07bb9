"""The `migrate` command."""

import typer

from to_responses.model import ToResponsesError
from to_responses_cli import options
from to_responses_cli.exits import Exit
from to_responses_cli.patch_output import Output, Write, output_patch
from to_responses_cli.progress import progress_bar
from to_responses_cli.summary import show_summary, summarize
from to_responses_cli.terminal import open_console


def migrate(
    paths: options.Paths = None,
    write: Write = False,
    output: Output = None,
    only: options.Only = None,
    accept: options.Accept = None,
    endpoints: options.Endpoints = None,
    history: options.HistoryPlace = "replay",
    search_model: options.SearchModel = None,
    force: options.Force = None,
) -> None:
    """Print a patch that moves calls to Responses and marks the rest."""
    if force and only:
        raise ToResponsesError("--force and --only each choose what moves. Give one of them.")
    console = open_console(stderr=True)
    stages = options.chosen_stages(only)
    with progress_bar(console) as progress:
        job = options.load_job(paths, accept, endpoints, history, search_model, force)
        from to_responses.planning.migration import migration

        done = migration(job, stages, progress)
        summary = summarize(done, written=write)
    output_patch(done.project, done.patch.changes, write=write, output=output)
    show_summary(console, summary)
    raise typer.Exit(Exit.ERROR if done.problems else Exit.OK)
