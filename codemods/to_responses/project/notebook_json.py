"""The JSON of a notebook: reading its cells' source, and replacing it without touching another byte."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from to_responses.project.text import split_lines
from to_responses.python.source.parsing import Unparsable

_PUNCTUATION = re.compile(r"[\s,:]*")
_STRING_LINE = re.compile(r"(?:[^\\]++|\\[^n])*+\\n|.+")
_ESCAPED_NON_ASCII = re.compile(r"\\u(?!00[0-7])")
_DECODER = json.JSONDecoder()


def read_cells(data: bytes) -> dict[int, str]:
    """The source of each Python cell by its number, which counts all cells from 1."""
    try:
        notebook = json.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise Unparsable(f"not a valid notebook: {error}") from None
    try:
        if "worksheets" in notebook:
            raise Unparsable("a notebook in format 3 or older; open and save it in Jupyter to upgrade it")
        if not _is_python(notebook.get("metadata") or {}):
            return {}
        cells = enumerate(notebook["cells"], 1)
        return {number: "".join(cell.get("source") or "") for number, cell in cells if _is_python_cell(cell)}
    except (KeyError, TypeError, AttributeError):
        raise Unparsable("not a valid notebook: it needs a list of cells, each with a type and source text") from None


def _is_python(metadata: dict[str, Any]) -> bool:
    language = (metadata.get("kernelspec") or {}).get("language") or (metadata.get("language_info") or {}).get("name")
    return not language or "python" in language.lower()


def _is_python_cell(cell: dict[str, Any]) -> bool:
    if cell["cell_type"] not in ("code", "markdown", "raw", "heading"):
        raise Unparsable(f"not a valid notebook: a cell's type is {cell['cell_type']!r}, not code, markdown or raw")
    language = ((cell.get("metadata") or {}).get("vscode") or {}).get("languageId")
    return cell["cell_type"] == "code" and language not in ("shellscript", "powershell", "bat", "sql", "markdown")


def replace_cells(data: bytes, sources: Mapping[int, str]) -> bytes:
    """The notebook with new source for some cells. Lines that stay keep their spelling."""
    text = data.decode()
    ascii_only = text.isascii() and bool(_ESCAPED_NON_ASCII.search(text))
    parts: list[str] = []
    done = 0
    cells_start, _ = _member(text, text.index("{"), "cells")
    for number, (cell_start, _) in enumerate(_items(text, cells_start), 1):
        if number in sources:
            start, end = _member(text, cell_start, "source")
            write = _as_list if text[start] == "[" else _as_string
            parts += text[done:start], write(text[start:end], sources[number], ascii_only)
            done = end
    return ("".join(parts) + text[done:]).encode()


def _items(text: str, start: int) -> Iterator[tuple[int, int]]:
    """The spans of an array's items, or of an object's keys and values in turn."""
    end = start + 1
    while (gap := _PUNCTUATION.match(text, end)) and text[gap.end()] not in "]}":
        _, end = _DECODER.raw_decode(text, gap.end())
        yield gap.end(), end


def _member(text: str, start: int, key: str) -> tuple[int, int]:
    items = _items(text, start)
    return {json.loads(text[slice(*name)]): value for name, value in zip(items, items, strict=True)}[key]


def _as_list(old: str, source: str, ascii_only: bool) -> str:
    spans = list(_items(old, 0))
    lines = _spelled(source, [old[start:end] for start, end in spans], ascii_only)
    if not spans or not lines:
        return f"[{', '.join(lines)}]"
    if old[slice(*spans[-1])] == '""':
        lines.append('""')
    opening, closing = old[: spans[0][0]], old[spans[-1][1] :]
    separator = old[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + opening[1:]
    return opening + separator.join(lines) + closing


def _as_string(old: str, source: str, ascii_only: bool) -> str:
    lines = _spelled(source, [f'"{line}"' for line in _STRING_LINE.findall(old[1:-1])], ascii_only)
    return '"' + "".join(line[1:-1] for line in lines) + '"'


def _spelled(source: str, old_lines: list[str], ascii_only: bool) -> list[str]:
    known = {json.loads(line): line for line in old_lines}
    return [known.get(line) or json.dumps(line, ensure_ascii=ascii_only) for line in split_lines(source)]
