"""The files that a run wrote, as text to compare."""

import codecs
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
_BESIDE_A_DATABASE = re.compile(r"-(wal|shm|journal)$")


def written_texts(copy: Copy) -> Iterator[tuple[str, str | None]]:
    """The text is None for a file that cannot be compared."""
    written = {_owner(copy, path) for path in copy.written()}
    sources = {Path(path).name for path in copy.held() if path.endswith(".py") and path not in written}
    for path in sorted(written):
        file = copy.root / path
        if file.name in sources:  # A build copies the sources.
            continue
        try:
            is_hidden = any(part.startswith(".") for part in path.split("/"))
            text = None if is_hidden else _as_text(file, copy.tree.root / path)
        except (OSError, ValueError, LookupError, TypeError, sqlite3.Error):
            text = None
        if not (text and file.suffix in (".xml", ".html") and _REPORT.search(text)):
            yield path, text


def _owner(copy: Copy, path: str) -> str:
    """What SQLite keeps beside a database is a part of it."""
    database = _BESIDE_A_DATABASE.sub("", path)
    return database if (copy.root / database).is_file() else path


def _as_text(file: Path, original: Path) -> str | None:
    """Of a large file, only what was appended."""
    if file.stat().st_size > LARGEST_FILE:
        kept = original.stat().st_size
        if file.stat().st_size > kept + LARGEST_FILE:
            return None
        data = file.read_bytes()
        return _decoded(data[kept:]) if data.startswith(original.read_bytes()) else None
    data = file.read_bytes()
    if file.suffix == ".ipynb":
        outputs = (output for cell in json.loads(data)["cells"] for output in cell.get("outputs", ()))
        return "".join(map(_shown, outputs))
    if not data.startswith(b"SQLite format 3\0"):
        return _decoded(data)
    with contextlib.closing(sqlite3.connect(file)) as database:
        return "\n".join(database.iterdump())


def _decoded(data: bytes) -> str | None:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16")
    return None if b"\0" in data or data.startswith(b"%PDF") else data.decode(errors="backslashreplace")


def _shown(output: dict[str, Any]) -> str:
    if output["output_type"] == "stream":
        return "".join(output["text"])
    shown = output.get("data", {})
    return "".join(shown.get("text/markdown") or shown.get("text/plain") or output.get("ename", "")) + "\n"
