"""One file that declares requirements: what it declares, and its bytes with `openai` raised."""

import codecs
from collections.abc import Iterator
from dataclasses import dataclass

from to_responses.project.notebook_json import read_cells, replace_cells
from to_responses.project.requirements.declarations import Declaration, Finder
from to_responses.project.requirements.versions import raised, reaches

_WIDE_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Manifest:
    """`texts` and `found` are by cell number, which is 0 for a file that is not a notebook."""

    path: str
    data: bytes
    texts: dict[int, str]
    found: dict[int, list[Declaration]]
    finder: Finder

    @property
    def text(self) -> str:
        return "\n".join(self.texts.values())

    def constraints(self, name: str) -> list[str | None]:
        return [found.constraint for cell in self.found.values() for found in cell if found.name == name]

    @property
    def allows_old_sdk(self) -> bool:
        return not all(reaches(each or "", "1") for each in self.constraints("openai"))

    def with_floor(self, floor: str) -> bytes:
        return self.with_texts(
            {cell: "".join(_pieces(text, self.found[cell], floor)) for cell, text in self.texts.items()}
        )

    def with_texts(self, texts: dict[int, str]) -> bytes:
        changed = {cell: text for cell, text in texts.items() if text != self.texts[cell]}
        if not changed:
            return self.data
        if self.path.endswith(".ipynb"):
            return replace_cells(self.data, changed)
        return changed[0].encode(_encoding(self.data), "surrogateescape")


def read_manifest(path: str, data: bytes, finder: Finder) -> Manifest:
    """Raises ValueError for a file that is malformed, and Unparsable for such a notebook."""
    texts = read_cells(data) if path.endswith(".ipynb") else {0: data.decode(_encoding(data), "surrogateescape")}
    if "\0" in texts.get(0, ""):
        raise ValueError("it is neither UTF-8 nor UTF-16 with a byte order mark")
    return Manifest(path, data, texts, {cell: list(finder(text)) for cell, text in texts.items()}, finder)


def _encoding(data: bytes) -> str:
    """An encoding that gives back every byte, the byte order mark included."""
    return _WIDE_ENCODINGS.get(data[:2], "utf-8")


def _pieces(text: str, declarations: list[Declaration], floor: str) -> Iterator[str]:
    done = 0
    for found in sorted(declarations, key=lambda found: found.start):
        if found.name == "openai" and found.constraint:
            yield text[done : found.start] + raised(found.constraint, floor, found.in_shell)
            done = found.start + len(found.constraint)
    yield text[done:]
