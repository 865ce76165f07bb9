"""A patch as a person sees it."""

from rich.console import Console
from rich.text import Text

from to_responses_cli.terminal import printable

_HUNK_STYLES = {"+": "green", "-": "red", "@": "cyan", " ": "", "\\": "dim"}


def show_diff(console: Console, diff: bytes) -> None:
    lines = diff.decode(errors="backslashreplace").removesuffix("\n").split("\n") if diff else []
    in_hunk = False
    with console:
        for line in lines:
            # Within a hunk, "---" is a removed line and not a header.
            in_hunk = line.startswith("@@") or (in_hunk and line[:1] in _HUNK_STYLES)
            style = _HUNK_STYLES[line[0]] if in_hunk else "bold"
            console.print(Text(printable(line.removesuffix("\r")), style), soft_wrap=True)
