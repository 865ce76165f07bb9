"""The `review` command: like `git add -p`, a flow at a time. Nothing is written until the last answer."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import typer
from rich.console import Console

from to_responses.model import Flow, Patch, ToResponsesError
from to_responses_cli import options, sections
from to_responses_cli.diff_view import show_diff
from to_responses_cli.exits import Exit
from to_responses_cli.progress import progress_bar
from to_responses_cli.summary import show_summary, summarize
from to_responses_cli.terminal import heading, open_console, say, show_error
from to_responses_cli.wording import counted, place

if TYPE_CHECKING:
    from to_responses.planning.plan import Plan

ANSWERS = {
    "y": "accept this change",
    "n": "skip it for now",
    "k": "keep these calls on Chat Completions for good",
    "a": "accept this change and all the rest",
    "q": "quit, writing what you have chosen so far",
}
_SPELLED_OUT = {"yes": "y", "no": "n", "keep": "k", "all": "a", "quit": "q"}


@dataclass
class Choices:
    accepted: list[Flow] = field(default_factory=list)
    kept: list[Flow] = field(default_factory=list)
    failed: bool = False


def review(
    paths: options.Paths = None,
    only: options.Only = None,
    accept: options.Accept = None,
    endpoints: options.Endpoints = None,
    search_model: options.SearchModel = None,
) -> None:
    """Accept or skip each change, or keep its calls on Chat."""
    from to_responses.planning.migration import of_choices
    from to_responses.project.writing import write_changes

    console = open_console(stderr=True)
    stages = options.chosen_stages(only)
    with progress_bar(console) as progress:
        plan = options.load_job(paths, accept, endpoints, search_model=search_model).plan(progress)
    flows = sorted(plan.flows_in(stages), key=lambda flow: not flow.moves)
    try:
        choices = _choose(open_console(), plan, flows)
    except KeyboardInterrupt:
        console.line()
        say(console, "Interrupted. Nothing was written.")
        raise
    patch = plan.patch(choices.accepted, keep=choices.kept) if choices.accepted or choices.kept else Patch()
    summary = summarize(of_choices(plan, choices.accepted, patch), written=True)
    kept = {call for flow in choices.kept for call in flow.calls}
    others = [replace(call, outcome="kept") if call in kept else call for call in summary.others]
    write_changes(plan.project.root, patch.changes)
    show_summary(console, replace(summary, others=others))
    raise typer.Exit(Exit.ERROR if plan.problems or choices.failed else Exit.OK)


def _choose(console: Console, plan: "Plan", flows: Sequence[Flow]) -> Choices:
    from to_responses.project.diff import unified_diff

    choices = Choices()
    for index, flow in enumerate(flows):
        _show_title(console, flow, index + 1, len(flows))
        try:
            diff = unified_diff(plan.preview(flow).changes, plan.project.patch_prefix)
        except ToResponsesError as error:
            show_error(str(error))
            choices.failed = True
            continue
        if not diff:
            say(console, ("Already marked.", "dim"), indent=2)
            console.line()
            continue
        _show_change(console, flow, diff)
        match _ask(console, flow):
            case "y":
                choices.accepted.append(flow)
            case "k":
                choices.kept.append(flow)
            case "a":
                choices.accepted += flows[index:]
                break
            case "q":
                break
    return choices


def _show_title(console: Console, flow: Flow, number: int, total: int) -> None:
    state = "ready to move" if flow.moves else "held"
    heading(console, f"({number}/{total}) {counted(len(flow.calls), f'{flow.stage} call')}, {state}", "blue")
    sections.show_list(console, [place(call) for call in flow.calls], indent=2)


def _show_change(console: Console, flow: Flow, diff: bytes) -> None:
    console.line()
    show_diff(console, diff)
    console.line()
    sections.show_differences(console, [flow])


def _ask(console: Console, flow: Flow) -> str:
    """Read answers until one is valid. The end of the input means quit."""
    question = "Move to Responses?" if flow.moves else "Add the marker?"
    # A long diff pushes the flow's heading off the screen.
    say(console, (str(flow.calls[0].position), "dim"))
    while True:
        console.print(f"{question} [y]es [n]o [k]eep on Chat [a]ll the rest [q]uit: ", style="bold blue", end="")
        line = sys.stdin.readline()
        word = line.strip().lower() if line else "q"
        if not line or not (sys.stdin.isatty() and sys.stdout.isatty()):
            say(console, word)  # No terminal has echoed it.
        if (answer := _SPELLED_OUT.get(word, word)) in ANSWERS:
            console.line()
            return answer
        for key, meaning in ANSWERS.items():
            say(console, (key, "bold"), f"  {meaning}", indent=2)
        say(console, ("Ctrl-C", "bold"), " leaves every file as it was", indent=2)
