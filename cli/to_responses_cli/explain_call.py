"""What `explain PATH:LINE` prints."""

import shlex
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from to_responses.model import DECISIONS, Explanation, Step
from to_responses_cli.terminal import heading, printable, say
from to_responses_cli.wording import place, verdicts


def show(console: Console, found: Explanation, path: str, where: str, options: Sequence[str]) -> None:
    """`path` and `where` name the file and the call from the current folder. `options` are those that were given."""
    call = found.call
    with console:
        if call.outcome == "manual":
            heading(console, f"{place(call)} is held on Chat Completions", "yellow")
        else:
            heading(console, place(call))
            say(console, verdicts(call)[0].message, indent=2)
        for blocker in found.blockers:
            console.line()
            say(console, (blocker.hold.reason, "yellow"), f": {blocker.hold.message}", indent=2, hang=2)
            for step in blocker.trail:
                say(console, _step(step), indent=6, hang=2)
        _show_ties(console, found)
        if call.outcome in ("auto", "manual"):
            _section(console, "It is assumed that")
            for assumption in found.assumptions:
                say(console, assumption, indent=2, hang=2)
            _show_commands(console, found, path, where, options)


def _section(console: Console, title: str) -> None:
    console.line()
    heading(console, title)


def _step(step: Step) -> str:
    return "  ".join(filter(None, [str(step.position), step.name, step.function and f"in {step.function}"]))


def _show_ties(console: Console, found: Explanation) -> None:
    if found.ties:
        _section(console, "It moves with")
    for tie in found.ties:
        held = f" (held: {', '.join(tie.reasons)})" if tie.reasons else ""
        say(console, f"{tie.call.position}{held}: {tie.why}", indent=2, hang=2)
        if tie.at:
            say(console, _step(tie.at), indent=6, hang=2)


def _show_commands(console: Console, found: Explanation, path: str, where: str, options: Sequence[str]) -> None:
    def offer(words: Sequence[str], meaning: str) -> None:
        # A command is not wrapped, so that it can be copied.
        console.print(Text(printable(f"  to-responses {shlex.join(words)}"), "cyan"), soft_wrap=True)
        say(console, (meaning, "dim"), indent=6)

    _section(console, "To move it")
    migrate = ["migrate", "--write", *options, *(["--accept", ",".join(found.decisions)] if found.decisions else [])]
    accepted = "; ".join(DECISIONS[name] for name in found.decisions)
    meaning = f"You accept that {accepted}." if accepted else "Without --write, it prints the patch."
    if found.needs_work:
        meaning = f"First mend what no decision covers; `to-responses explain REASON` shows how. {meaning}"
    offer([*migrate, path], meaning)
    if found.needs_work and found.can_force:
        offer([*migrate, "--force", where, path], "Moves it now, with a marker at each use that is left to you.")
    if found.call.outcome == "manual" and not found.call.switched:
        offer(["switch", "--write", path], "Leaves the code as it is, and picks the API at run time.")
