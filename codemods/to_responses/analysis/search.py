"""Finding the files that have a word, without parsing any."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import accumulate

_ONLY_WORDS = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))
_MARGIN = 60
# Building the index costs about as much as this many searches of every file.
_SEARCHES_PER_INDEX = 40


class Search:
    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = contents
        self._allowance = _SEARCHES_PER_INDEX * len(contents)

    def files_with(self, word: str, among: Mapping[str, bytes]) -> list[str]:
        needle = _needle(word)
        if self._allowance > 0 or len(needle) < 3 or not word.isidentifier():
            self._allowance -= len(among)
            return [path for path, data in among.items() if needle in data]
        vocabulary, starts, files = self._index
        found = {
            path for match in re.finditer(needle, vocabulary) for path in files[bisect_right(starts, match.start())]
        }
        return sorted(found.intersection(among) if len(among) < len(self._contents) else found)

    @cached_property
    def _index(self) -> tuple[bytes, list[int], list[list[str]]]:
        """All distinct words as one text, where each one ends in it, and the files that have each."""
        files = defaultdict(list)
        for path, data in self._contents.items():
            for word in set(data.translate(_ONLY_WORDS).split()):
                files[word].append(path)
        return b" ".join(files), list(accumulate(len(word) + 1 for word in files)), list(files.values())


def excerpts(data: bytes, word: str) -> bytes:
    """The lines around each mention of a word. A pattern is far slower than a plain search, so it sees only these."""
    return b"\n".join(_around(data, _needle(word)))


def _around(data: bytes, needle: bytes) -> Iterator[bytes]:
    end = 0
    while (found := data.find(needle, end)) >= 0:
        start = data.rfind(b"\n", 0, max(found - _MARGIN, 0)) + 1
        end = data.find(b"\n", found) + 1 or len(data)
        yield data[start : end + _MARGIN]


def _needle(word: str) -> bytes:
    """A name outside ASCII has other bytes in other encodings, so its longest ASCII run stands for it."""
    return word.encode() if word.isascii() else max(re.findall(rb"[\0-\x7f]*", word.encode()), key=len)
