"""The files that a run wrote, as text to compare."""

import contextlib
import json
import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from to_responses.verify.copies import Copy

LARGEST_FILE = 1_000_000
# The reports of test runners and of coverage, and notebooks as pages. They quote the source, which the patch changes.
_REPORT = re.compile(r"<testsuites?\b|<coverage\b|coverage\.py|pytest-html|jp-Notebook")


def written_texts(copy: Copy) -> Iterator[tuple[str, str]]:
    written = copy.written()
    sources = {Path(path).name for path in copy.held() if path.endswith(".py") and path not in written}
    for path in written:
        file = copy.root / path
        is_hidden = any(part.startswith(".") for part in path.split("/"))
        if is_hidden or file.name in sources or file.stat().st_size > LARGEST_FILE:  # A build copies the sources.
            continue
        with contextlib.suppress(ValueError, LookupError, TypeError, sqlite3.Error):
            text = _as_text(file)
            if not (file.suffix in (".xml", ".html") and _REPORT.search(text)):
                yield path, text


def _as_text(file: Path) -> str:
    data = file.read_bytes()
    if file.suffix == ".ipynb":
        outputs = (output for cell in json.loads(data)["cells"] for output in cell.get("outputs", ()))
        return "".join(map(_shown, outputs))
    if not data.startswith(b"SQLite format 3\0"):
        return data.decode()
    with contextlib.closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as database:
        return "\n".join(database.iterdump())


def _shown(output: dict[str, Any]) -> str:
    if output["output_type"] == "stream":
        return "".join(output["text"])
    shown = output.get("data", {})
    return "".join(shown.get("text/markdown") or shown.get("text/plain") or output.get("ename", "")) + "\n"
