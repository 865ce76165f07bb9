"""The `check` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Console

from to_responses.baseline import Baseline, new_calls, read_baseline, updated, write_baseline
from to_responses.model import ToResponsesError
from to_responses_cli import options
from to_responses_cli.progress import progress_bar
from to_responses_cli.report import Report, remaining_calls
from to_responses_cli.sections import show_notes, show_problems
from to_responses_cli.terminal import open_console, say, write_stdout
from to_responses_cli.wording import counted

if TYPE_CHECKING:
    from to_responses.planning.survey import Survey

FormatName = Literal["text", "json", "github", "sarif"]
Format = Annotated[FormatName, typer.Option("--format", help="How to print the results.")]
Limit = Annotated[
    int | None,
    typer.Option("--max", min=0, metavar="N", help="Allow up to N remaining calls. Without a baseline, 0 is implied."),
]
BaselineFile = Annotated[
    Path | None, typer.Option("--baseline", metavar="FILE", help="Fail only on calls that this file doesn't record.")
]
Strict = Annotated[
    bool,
    typer.Option("--strict", help="Also fail on calls that can't be audited, and on Chat through HTTP or a framework."),
]
Update = Annotated[bool, typer.Option("--update-baseline", help="Record the remaining calls in the baseline file.")]


def check(
    paths: options.Paths = None,
    output_format: Format = "text",
    limit: Limit = None,
    baseline_file: BaselineFile = None,
    update: Update = False,
    strict: Strict = False,
    accept: options.Accept = None,
    endpoints: options.Endpoints = None,
) -> None:
    """Count remaining Chat calls and find mistakes in Responses code."""
    console = open_console(stderr=True)
    baseline = _open_baseline(baseline_file, update=update)
    with progress_bar(console) as progress:
        job = options.load_job(paths, accept, endpoints)
        from to_responses.planning.survey import survey as make_survey

        survey = make_survey(job, progress)
    if baseline_file and update:
        baseline = _update_baseline(console, baseline_file, baseline, survey)
    report = Report(
        calls=survey.calls,
        findings=survey.findings,
        sightings=survey.sightings,
        problems=survey.problems,
        limit=limit if baseline_file else limit or 0,
        new=set(new_calls(baseline, remaining_calls(survey.calls))) if baseline_file else None,
        unaudited=survey.unaudited,
        strict=strict,
        prefix=survey.project.patch_prefix,
    )
    _show(report, output_format)
    show_notes(console, survey.project.notes())
    show_problems(console, report.problems)
    raise typer.Exit(report.exit_code)


def _open_baseline(file: Path | None, *, update: bool) -> Baseline:
    if update and not file:
        raise ToResponsesError("--update-baseline needs --baseline FILE, to know what to write.")
    return read_baseline(file) if file and (file.exists() or not update) else Baseline()


def _update_baseline(console: Console, file: Path, old: Baseline, survey: "Survey") -> Baseline:
    unread = {problem.position.path for problem in survey.problems}

    def examined(path: str) -> bool:
        folders = (folder.as_posix() for folder in Path(path).parents)
        return survey.project.selected(path) and unread.isdisjoint([path, *folders])

    baseline = updated(old, remaining_calls(survey.calls), examined)
    write_baseline(file, baseline)
    say(console, f"Recorded {counted(baseline.total(), 'call')} in {file}.")
    return baseline


def _show(report: Report, output_format: FormatName) -> None:
    from to_responses_cli.formats import github, json, sarif, text

    if output_format == "text":
        text.show(open_console(), report)
    else:
        render = {"json": json.render, "github": github.render, "sarif": sarif.render}[output_format]
        write_stdout(render(report).encode())
