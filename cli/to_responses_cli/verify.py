"""The `verify` command."""

import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from to_responses.model import ToResponsesError
from to_responses_cli import options, sections
from to_responses_cli.exits import Exit
from to_responses_cli.progress import progress_bar
from to_responses_cli.terminal import open_console, write_stdout

if TYPE_CHECKING:
    from to_responses.verify.running import Command
    from to_responses.verify.subjects import Subject

Against = Annotated[
    str | None,
    typer.Option("--against", metavar="REF", help="Compare this commit with the working tree, for work by hand."),
]
Switch = Annotated[
    bool, typer.Option("--switch", help="Compare the switch off and on. Calls that lack it get it in the copy.")
]
Scenarios = Annotated[
    list[str] | None,
    typer.Option("--scenario", metavar="NAMES", help="Play just these scenarios, separated by commas. Repeatable."),
]
Input = Annotated[
    Path | None, typer.Option("--input", metavar="FILE", help="Give every run this file as its standard input.")
]
Timeout = Annotated[float, typer.Option("--timeout", min=1, metavar="SECONDS", help="End a run that takes longer.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, metavar="N", help="Runs at a time. The default is one a core.")
]
Resolve = Annotated[
    bool, typer.Option("--resolve", help="Also check with uv that the requirements resolve. This uses the network.")
]


class WithUsersCommand(TyperCommand):
    """Sets the words after `--` aside, so that they are not taken for PATHS."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        ctx.meta["command"] = args[end + 1 :]
        return super().parse_args(ctx, args[:end])

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "-- COMMAND"]


def verify(
    context: typer.Context,
    paths: options.Paths = None,
    only: options.Only = None,
    accept: options.Accept = None,
    endpoints: options.Endpoints = None,
    history: options.HistoryPlace = "replay",
    search_model: options.SearchModel = None,
    force: options.Force = None,
    against: Against = None,
    switch: Switch = False,
    scenario: Scenarios = None,
    stdin: Input = None,
    timeout: Timeout = 300,
    jobs: Jobs = None,
    resolve: Resolve = False,
    output_format: options.TextOrJson = options.Shape.TEXT,
) -> None:
    """Run a command before and after the patch, against a stand-in server."""
    if not context.meta["command"]:
        raise ToResponsesError("Name the command to run after --, as in: to-responses verify -- python app.py")
    if sys.platform == "win32":
        raise ToResponsesError("verify needs Linux or macOS. On Windows, run it in WSL.")
    if against == "":  # As from a variable that is not set. Without this, the tool's own patch would be verified.
        raise ToResponsesError("--against takes a commit, and got an empty name.")
    if sum(map(bool, (against, switch, only, force))) > 1:
        raise ToResponsesError(
            "--against, --switch, --only and --force each choose what is compared. Give one of them."
        )
    from to_responses.planning.switching import add_switch
    from to_responses.standin.scenarios import SCENARIOS
    from to_responses.verify import checklist, subjects
    from to_responses_cli import verify_report

    scenarios = list(dict.fromkeys(options.names("--scenario", scenario, SCENARIOS)))
    stages, decisions = options.chosen_stages(only), [name for each in accept or () for name in each.split(",")]
    decisions += ["history"] if history == "server" else []
    for ending in (signal.SIGTERM, signal.SIGHUP):  # The runs and the copies must go with this process.
        signal.signal(ending, signal.default_int_handler)
    errors = open_console(stderr=True)
    with progress_bar(errors) as progress:
        plan = options.load_job(paths, accept, endpoints, history, search_model, force).plan(progress)
        if against:
            subject = subjects.of_commit(plan, against, decisions)
        elif switch:
            subject = subjects.of_switch(plan, add_switch(paths or (), progress))
        else:
            patch = plan.patch(plan.flows_in(stages))
            moved = [call for flow in plan.flows_in(stages) for call in flow.calls]
            subject = subjects.of_patch(plan, patch, moved, decisions)
        command = _command(context.meta["command"], subject, stdin)
        found = checklist.verify(subject, command, scenarios=scenarios, seconds=timeout, jobs=jobs, progress=progress)
        if resolve:
            found = checklist.with_requirements(found, subject)
    if output_format is options.Shape.JSON:
        write_stdout(verify_report.as_json(found).encode())
    else:
        verify_report.show(open_console(), found, against)
    sections.show_problems(errors, plan.problems)
    raise typer.Exit(Exit.ERROR if plan.problems else Exit.OK if found.passed else Exit.CHECK_FAILED)


def _command(words: list[str], subject: "Subject", stdin: Path | None) -> "Command":
    from to_responses.verify.running import Command

    if not Path.cwd().is_relative_to(subject.root):
        raise ToResponsesError(f"The command runs in a copy of the current folder, so start inside {subject.root}.")
    try:
        return Command(words, Path.cwd().relative_to(subject.root), stdin.read_bytes() if stdin else b"")
    except OSError as error:
        raise ToResponsesError(f"--input {stdin}: {error.strerror}.") from error
