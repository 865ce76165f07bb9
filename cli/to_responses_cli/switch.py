"""The `switch` command."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from to_responses_cli import options, sections
from to_responses_cli.exits import Exit
from to_responses_cli.patch_output import Output, Write, output_patch
from to_responses_cli.progress import progress_bar
from to_responses_cli.summary import MOST_FILES, MOST_PLACES
from to_responses_cli.terminal import heading, open_console, say
from to_responses_cli.wording import counted, files_changed

if TYPE_CHECKING:
    from to_responses.planning.switching import SwitchPatch

Remove = Annotated[bool, typer.Option("--remove", help="Take the switch out again, leaving the calls on Chat.")]


def switch(paths: options.Paths = None, write: Write = False, output: Output = None, remove: Remove = False) -> None:
    """Print a patch that lets OPENAI_USE_RESPONSES pick each call's API."""
    from to_responses.planning.switching import add_switch, remove_switch

    console = open_console(stderr=True)
    with progress_bar(console) as progress:
        patch = remove_switch(paths or ()) if remove else add_switch(paths or (), progress)
    output_patch(patch.project, patch.changes, write=write, output=output)
    with console:
        _show_calls(console, patch, write, remove)
        _show_modules(console, patch)
        _show_left(console, patch)
        sections.show_list(console, patch.notices, indent=0)
        sections.show_problems(console, patch.problems)
        heading(console, _totals(patch, write, remove))
    raise typer.Exit(Exit.ERROR if patch.problems else Exit.OK)


def _show_calls(console: Console, patch: "SwitchPatch", written: bool, remove: bool) -> None:
    if not patch.calls:
        return
    calls = counted(len(patch.calls), "call")
    if remove:
        heading(console, f"{'Took' if written else 'The patch takes'} the switch from {calls}", "green")
    else:
        heading(console, f"{'Put' if written else 'The patch puts'} {calls} behind the switch", "green")
    files = Counter(position.path for position in patch.calls)
    lines = [f"{path}: {counted(count, 'call')}" for path, count in files.items()]
    sections.show_list(console, lines, indent=2, most=MOST_FILES)
    if not remove:
        advice = "They stay on Chat until OPENAI_USE_RESPONSES is 1, or a share such as 25%."
        say(console, (advice, "dim"), indent=2, hang=2)
    console.line()


def _show_modules(console: Console, patch: "SwitchPatch") -> None:
    if created := [change.path for change in patch.changes if change.old is None]:
        heading(console, "The switch, now yours to keep")
        sections.show_list(console, created, indent=2, most=MOST_FILES)
        console.line()
    if patch.may_run_alone:
        heading(console, "Ship responses_switch.py with these, or they stay on Chat")
        sections.show_list(console, patch.may_run_alone, indent=2, most=MOST_FILES)
        console.line()


def _show_left(console: Console, patch: "SwitchPatch") -> None:
    for reason, positions in patch.left.items():
        say(console, (f"Left {counted(len(positions), 'call')}", "bold yellow"), f": {reason}", hang=2)
        sections.show_list(console, list(map(str, positions)), indent=2, most=MOST_PLACES)
        console.line()


def _totals(patch: "SwitchPatch", written: bool, remove: bool) -> str:
    done, planned = ("back on Chat", "to take the switch from") if remove else ("switched", "to switch")
    counts = {
        done if written else planned: len(patch.calls),
        "switched before": patch.already,
        "left": sum(map(len, patch.left.values())),
        "kept on Chat": patch.kept,
        "on other SDKs or test doubles": patch.foreign,
    }
    parts = ", ".join(f"{count} {label}" for label, count in counts.items() if count)
    nothing = "No switched calls found." if remove else "No Chat Completions calls found."
    calls = f"{counted(sum(counts.values()), 'call')}: {parts}." if parts else nothing
    return f"{calls} {files_changed(len(patch.changes), written)}"
