"""Finding the files that have a name, and matching patterns near it, without parsing any."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property

from to_responses.python.source.text import STRING_OR_COMMENT

_ONLY_WORDS = bytes(byte if re.match(rb"\w", bytes([byte])) else ord(" ") for byte in range(256))
_TOKEN = re.compile(
    rb"(?s)%b|(?P<opens>[(\[{])|(?P<closes>[)\]}])|(?P<code>[^()\[\]{}#'\"]+)" % STRING_OR_COMMENT.pattern.encode()
)
_MARGIN = 60
# Stands for the name in excerpts and patterns, so that a pattern is compiled once for all names.
_ANY_NAME = "_q_"


class Index:
    """The files that have each word."""

    def __init__(self, contents: Mapping[str, bytes]) -> None:
        self._contents = contents

    def __getitem__(self, name: str) -> list[str]:
        return self._files.get(name.encode(), []) if is_word(name) else containing(name, self._contents)

    @cached_property
    def _files(self) -> dict[bytes, list[str]]:
        files = defaultdict(list)
        for path, data in self._contents.items():
            for word in set(data.translate(_ONLY_WORDS).split()):
                files[word].append(path)
        return files


def is_word(text: str) -> bool:
    return text.isascii() and text.isidentifier()


def containing(text: str, among: Mapping[str, bytes]) -> list[str]:
    """Text outside ASCII has other bytes in other encodings, so its longest ASCII run stands for it."""
    needle = max(re.findall(rb"[\0-\x7f]*", text.encode()), key=len)
    return [path for path, data in among.items() if needle in data]


def arguments(name: str, data: bytes) -> Iterator[bytes]:
    """The arguments of each call of a name, less their strings, comments and whatever is in further brackets."""
    for call in re.finditer(rb"%b\(" % name.encode(), data):
        depth, kept = 1, []
        for token in _TOKEN.finditer(data, call.end()):
            depth += (token.lastgroup == "opens") - (token.lastgroup == "closes")
            if not depth:
                break
            kept += [token[0]] if depth == 1 and token.lastgroup == "code" else []
        yield b"".join(kept)


class Mentions:
    """The lines around each mention of a text. A pattern is far slower than a plain search, so it sees only these."""

    def __init__(self, text: str, whole_word: bool, contents: Mapping[str, bytes]) -> None:
        self._text = text
        self._contents = contents
        self._whole_word = whole_word
        self._excerpts: dict[tuple[str, bool], bytes] = {}

    @cached_property
    def _finder(self) -> re.Pattern[bytes]:
        needle = re.escape(self._text.encode())
        return re.compile(rb"%b\b(?<!\w%b)" % (needle, needle) if self._whole_word else needle)

    def match(self, path: str, pattern: str) -> bool:
        masked = self._whole_word and not _has_word(pattern, self._text)
        if (path, masked) not in self._excerpts:
            lines = b"\n".join(self._around(self._contents[path]))
            self._excerpts[path, masked] = self._finder.sub(_ANY_NAME.encode(), lines) if masked else lines
        return _compiled(pattern, _ANY_NAME if masked else self._text).search(self._excerpts[path, masked]) is not None

    def _around(self, data: bytes) -> Iterator[bytes]:
        end = 0
        while found := self._finder.search(data, end):
            start = data.rfind(b"\n", 0, max(found.start() - _MARGIN, 0)) + 1
            end = data.find(b"\n", found.start()) + 1 or len(data)
            yield data[start : end + _MARGIN]


def _has_word(pattern: str, word: str) -> bool:
    return word in pattern and word in _words(pattern)


@cache
def _words(pattern: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"\\.", " ", pattern))


@cache
def _compiled(pattern: str, text: str) -> re.Pattern[bytes]:
    return re.compile(pattern.replace("@", re.escape(text)).encode())
