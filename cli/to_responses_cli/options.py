"""The arguments that `migrate`, `check` and `review` share."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from to_responses.model import ACCEPTABLE, STAGES, History, ToResponsesError
from to_responses_cli.wording import suggestion

if TYPE_CHECKING:
    from to_responses.planning.plan import Job

Paths = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="PATHS",
        help="Files and folders to work on. The default is the current folder.",
        show_default=False,
    ),
]
Accept = Annotated[
    list[str] | None,
    typer.Option(
        "--accept",
        metavar="NAME",
        help=f"Waive a reason to hold calls: {', '.join(ACCEPTABLE)}. Repeatable.",
        autocompletion=lambda: list(ACCEPTABLE.items()),
    ),
]
Endpoints = Annotated[
    list[str] | None,
    typer.Option("--endpoint", metavar="HOST", help="Vouch that this host serves /responses. Repeatable."),
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        "--only",
        metavar="STAGES",
        help=f"Work on just these stages, separated by commas: {', '.join(STAGES)}.",
        autocompletion=lambda: list(STAGES),
    ),
]
HistoryPlace = Annotated[
    History,
    typer.Option(
        "--history",
        help="With server, the service keeps each conversation that is only appended to, and gets just its new items.",
    ),
]
SearchModel = Annotated[
    str | None,
    typer.Option("--search-model", metavar="NAME", help="Accept search-model, and search with this model."),
]
Force = Annotated[
    list[str] | None,
    typer.Option(
        "--force", metavar="PATH:LINE", help="Move this call's flow now, and mark each use that is left. Repeatable."
    ),
]


class Shape(StrEnum):
    TEXT = "text"
    JSON = "json"


TextOrJson = Annotated[Shape, typer.Option("--format", help="How to print the results.")]


def load_job(
    paths: list[Path] | None,
    accept: list[str] | None,
    endpoints: list[str] | None,
    history: History = "replay",
    search_model: str | None = None,
    force: list[str] | None = None,
) -> "Job":
    decisions = names("--accept", accept, ACCEPTABLE)
    from to_responses.planning.plan import prepare

    return prepare(paths or (), decisions, endpoints or (), history, search_model, force or ())


def chosen_stages(only: list[str] | None) -> Collection[str]:
    return names("--only", only, STAGES) or STAGES


def names(option: str, values: Sequence[str] | None, known: Collection[str]) -> list[str]:
    chosen = [name.strip() for value in values or () for name in value.split(",")]
    for name in chosen:
        if name not in known:
            raise ToResponsesError(f"{option} takes {', '.join(known)}; not '{name}'.{suggestion(name, known)}")
    return chosen
