"""Draw docs/summary.svg from a real run on the bundled example."""

import io
import os
import subprocess
import sys
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.text import Text

HERE = Path(__file__).parent
WIDTH = 96

run = subprocess.run(
    [sys.executable, "-m", "to_responses_cli", "migrate"],
    cwd=HERE.parent / "examples" / "helpdesk",
    env={**os.environ, "FORCE_COLOR": "1", "COLUMNS": str(WIDTH), "TERM": "xterm-256color"},
    capture_output=True,
    text=True,
    check=True,
)
console = Console(record=True, width=WIDTH, file=io.StringIO())
console.print(Text.from_ansi(run.stderr.rstrip()))
# Rich's own template loads a web font.
template = (
    CONSOLE_SVG_FORMAT[: CONSOLE_SVG_FORMAT.index("@font-face")]
    + CONSOLE_SVG_FORMAT[CONSOLE_SVG_FORMAT.index(".{unique_id}-matrix") :]
)
console.save_svg(str(HERE / "summary.svg"), title="to-responses migrate", code_format=template)
