"""The commands, put together. Each imports the analysis only when it runs, which keeps `--help` quick."""

from typing import Annotated

import typer

from to_responses_cli.check import check
from to_responses_cli.explain import explain
from to_responses_cli.fakes import fakes
from to_responses_cli.migrate import migrate
from to_responses_cli.probe import probe
from to_responses_cli.review import review
from to_responses_cli.switch import switch
from to_responses_cli.terminal import write_stdout
from to_responses_cli.verify import WithUsersCommand, verify
from to_responses_cli.version import installed_version

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (migrate, switch, check, review, explain, fakes):
    app.command()(command)
app.command(cls=WithUsersCommand)(verify)
app.command()(probe)


def _show_version(wanted: bool) -> None:
    if wanted:
        write_stdout(f"to-responses {installed_version()}\n".encode())
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", "-V", callback=_show_version, is_eager=True, help="Show the version.")
]


@app.callback()
def _root(version: Version = False) -> None:
    """Move Python projects from OpenAI Chat Completions to the Responses API."""
