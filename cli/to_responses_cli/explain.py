"""The `explain` command."""

import os
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from to_responses.model import ACCEPTABLE, ToResponsesError
from to_responses_cli import explain_call, options, sections
from to_responses_cli.progress import progress_bar
from to_responses_cli.terminal import heading, open_console, say, write_stdout
from to_responses_cli.wording import suggestion

if TYPE_CHECKING:
    from to_responses.catalog import Topic

_KINDS = {"reason": "Reasons that hold a call", "finding": "Mistakes that `check` finds in Responses code"}


def _topics() -> "dict[str, Topic]":
    from to_responses.catalog import topics

    return topics()


Name = Annotated[
    str | None,
    typer.Argument(
        metavar="NAME|PATH:LINE",
        help="A name from a marker or from `check`, or the place of a call. Without one, all names are listed.",
        autocompletion=lambda: list(_topics()),
        show_default=False,
    ),
]


def explain(name: Name = None, accept: options.Accept = None, endpoints: options.Endpoints = None) -> None:
    """Show all that holds one call, or what a reason means and how to fix it."""
    if name and (":" in name or name.endswith((".py", ".ipynb"))):
        _explain_call(name, accept or [], endpoints or [])
        return
    from to_responses.catalog import DIFFERENCES

    console = open_console()
    topics = _topics()
    if name is None:
        _show_index(console, topics.values())
    elif name in topics:
        _show_page(console, topics[name].markdown)
    elif name in DIFFERENCES:
        say(console, (name, "cyan"), f" is a difference in behaviour: {DIFFERENCES[name]}")
    elif name == "auto":
        say(console, ("auto", "cyan"), " marks a call that nothing holds: `to-responses migrate` moves it.")
    elif name in ACCEPTABLE:
        say(console, (f"--accept {name}", "cyan"), f" says that you accept this: {ACCEPTABLE[name]}.")
    else:
        raise ToResponsesError(
            f"No reason or finding is called '{name}'.{suggestion(name, topics)} `to-responses explain` lists them."
        )


def _explain_call(text: str, accept: list[str], endpoints: list[str]) -> None:
    from to_responses.planning import locating

    console, errors, place = open_console(), open_console(stderr=True), locating.parse(text)
    with progress_bar(errors) as progress:
        plan = options.load_job([place.file], accept, endpoints).plan(progress)
    sections.show_problems(errors, plan.problems)
    given = [word for name in accept for word in ("--accept", name)]
    given += [word for host in endpoints for word in ("--endpoint", host)]
    path = os.path.relpath(place.file)
    for index, found in enumerate(plan.explain(text)):
        if index:
            console.line()
        explain_call.show(console, found, path, str(replace(found.call.position, path=path)), given)


def _show_index(console: Console, topics: "Collection[Topic]") -> None:
    with console:
        for kind, title in _KINDS.items():
            heading(console, title)
            for topic in sorted(topics, key=lambda topic: topic.name):
                if topic.kind == kind:
                    say(console, (topic.name, "cyan"), f": {topic.summary}", indent=2, hang=4)
            console.line()
        say(console, ("`to-responses explain NAME` shows one in full.", "dim"))


def _show_page(console: Console, markdown: str) -> None:
    if console.is_terminal:
        from rich.markdown import Markdown

        console.print(Markdown(markdown, code_theme="ansi_dark"))
    else:
        write_stdout(f"{markdown.rstrip()}\n".encode())
