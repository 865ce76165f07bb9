"""Quick looks at a file's bytes. Each is false only if the file's facts cannot have a word in some column."""

import re
from collections.abc import Callable, Container, Iterator

_CLASS_LINE = re.compile(rb"class[ \t\\][^\r\n]*")
_END_OF_WORD = re.compile(rb"(?!\w)")
_WORD_CHARACTER = re.compile(rb"\w")
_ASSIGNED_NAME = re.compile(rb"=(?:[\s(\\.]++|#[^\n]*+|[\w\x80-\xff]++(?=[\s\\]*+[.#]))*(\w++)[ \t]*+(?:[)#\r\n]|$)")
_END_OF_ARGUMENT = re.compile(rb"""["']++\s*+[,)#\\]""")
_END_OF_NAME_ARGUMENT = re.compile(rb"\s*+[,)#\\]")
_FURTHER_STEP = re.compile(rb"[.\[]")
_FIELD_START = re.compile(rb"\{[\w.\[\]\x80-\xff]*")
_AFTER_TARGET = re.compile(rb"(?! *[.(\[]|\w|[ \t]+(?:import|is|and|or|not|if|else)\b|[ \t]*[=!]=)")
_PLAIN_STRING = rb"""(?:"[\w. -]+"|'[\w. -]+')"""
_PLAIN_OPENING = re.compile(rb"""(?:[^"'#\w]|\w++(?!\($)|%b)*+(?:(\w+)\()?""" % _PLAIN_STRING)
_PLAIN_ARGUMENTS = re.compile(rb"""(?:[\w\s.,=:]|%b)*+["'][\w.]*""" % _PLAIN_STRING)
_WHOLE_HEADER = re.compile(rb"class [\w ]+(?:\([\w .,=\[\]]*\))? *:.*")


def places(data: bytes, word: bytes, following: re.Pattern[bytes] = _END_OF_WORD) -> Iterator[int]:
    """Where a word starts that has something after it. A pattern for each word would take longer to compile."""
    start = data.find(word)
    while start >= 0:
        if following.match(data, start + len(word)):
            yield start
        start = data.find(word, start + 1)


def has_word(data: bytes, word: bytes) -> bool:
    return any(not _WORD_CHARACTER.match(data, max(start - 1, 0), start) for start in places(data, word))


def _after_a_dot(data: bytes, word: bytes, following: re.Pattern[bytes] = _END_OF_WORD) -> bool:
    for start in places(data, word, following):
        end = start
        while end and data[end - 1] in b" \t\f\r\n\\":
            end -= 1
        # A comment may stand between a dot and the name on the next line.
        if data.endswith(b".", 0, end) or (end < start and b"#" in data[data.rfind(b"\n", 0, end) + 1 : end]):
            return True
    return False


def _in_a_class_header(data: bytes, word: bytes) -> bool:
    lines = (line for line in _CLASS_LINE.findall(data) if re.match(rb"class[\s\\]*[^\s(\[\\]*\s*[(\[\\]", line))
    return any(word in line or not _WHOLE_HEADER.fullmatch(line) for line in lines)


def assigned_names(data: bytes) -> set[bytes]:
    """The names that may be all that another is given, as in `other = module.name`."""
    return set(_ASSIGNED_NAME.findall(data))


def may_be_argument(data: bytes, name: bytes) -> bool:
    return any(True for _ in places(data, name, _END_OF_NAME_ARGUMENT))


def may_be_in_field(data: bytes, name: bytes) -> bool:
    starts = (start for start in places(data, name, _FURTHER_STEP) if data.endswith(b".", 0, start))
    return any(_FIELD_START.fullmatch(data, max(data.rfind(b"{", 0, start), 0), start) for start in starts)


def passes(data: bytes, name: bytes, functions: Container[bytes]) -> bool:
    """Whether a string that is a name, or ends in `.name`, may be an argument of one of some functions."""
    starts = (start for start in places(data, name, _END_OF_ARGUMENT) if data[start - 1] in b"\"'.")
    return any((callee := _callee_around(data, start)) is None or callee in functions for start in starts)


def _callee_around(data: bytes, offset: int) -> bytes | None:
    """The last name before the bracket that a string is in. None unless all from that line on is plain."""
    opening = max(data.rfind(bracket, 0, offset) for bracket in (b"(", b"[", b"{"))
    found = _PLAIN_OPENING.fullmatch(data, data.rfind(b"\n", 0, opening) + 1, opening + 1)
    if not found or not _PLAIN_ARGUMENTS.fullmatch(data, opening + 1, offset):
        return None
    return found[1] if data.startswith(b"(", opening) else b""


def _as_a_target(data: bytes, word: bytes) -> bool:
    return _after_a_dot(data, word, _AFTER_TARGET)


FOR_COLUMN: dict[str, Callable[[bytes, bytes], bool]] = {
    "attributes": _after_a_dot,
    "outside_attributes": _after_a_dot,
    "written": _as_a_target,
    "outside_written": _as_a_target,
    "bases": _in_a_class_header,
}
