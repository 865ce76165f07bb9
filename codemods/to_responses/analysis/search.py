"""Finding the files that have a name, without parsing any."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

_ONLY_WORDS = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))
_MARGIN = 60
# Building the index costs about as much as this many searches of every file.
_SEARCHES_PER_INDEX = 40


class Search:
    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = contents
        self._allowance = _SEARCHES_PER_INDEX * len(contents)

    def naming(self, name: str, among: Mapping[str, bytes]) -> list[str]:
        """The files that have `name` as a whole word."""
        if not (name.isascii() and name.isidentifier()):
            return containing(name, among)
        word = name.encode()
        if self._allowance > 0:
            self._allowance -= len(among)
            return [path for path, data in among.items() if word in data and _find_word(data, word, 0) >= 0]
        return [path for path in self._index.get(word, ()) if path in among]

    @cached_property
    def _index(self) -> dict[bytes, list[str]]:
        files = defaultdict(list)
        for path, data in self._contents.items():
            for word in set(data.translate(_ONLY_WORDS).split()):
                files[word].append(path)
        return files


def containing(text: str, among: Mapping[str, bytes]) -> list[str]:
    """Text outside ASCII has other bytes in other encodings, so its longest ASCII run stands for it."""
    needle = max(re.findall(rb"[\0-\x7f]*", text.encode()), key=len)
    return [path for path, data in among.items() if needle in data]


def _find_word(data: bytes, word: bytes, start: int) -> int:
    while (found := data.find(word, start)) >= 0:
        start = found + len(word)
        if not (data[found - 1 : found] + data[start : start + 1]).translate(_ONLY_WORDS).strip():
            break
    return found


def excerpts(data: bytes, text: str, whole_word: bool) -> Iterator[bytes]:
    """The lines around each mention. A pattern is far slower than a plain search, so it sees only these."""
    needle, end = text.encode(), 0
    while (found := _find_word(data, needle, end) if whole_word else data.find(needle, end)) >= 0:
        start = data.rfind(b"\n", 0, max(found - _MARGIN, 0)) + 1
        end = data.find(b"\n", found) + 1 or len(data)
        yield data[start : end + _MARGIN]
