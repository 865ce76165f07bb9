"""Quick looks at a file's bytes. Each is false only if the file's facts cannot have a word in some column."""

import re
from collections.abc import Callable
from functools import partial

_CLASS_LINE = re.compile(rb"class[ \t\\][^\r\n]*")
_WHOLE_HEADER = re.compile(rb"class [\w ]+(?:\([\w .,=\[\]]*\))? *:.*")


def _after_a_dot(data: bytes, word: bytes, following: bytes = b"") -> bool:
    for match in re.finditer(rb"%b\b%b" % (re.escape(word), following), data):
        end = match.start()
        while end and data[end - 1] in b" \t\f\r\n\\":
            end -= 1
        # A comment may stand between a dot and the name on the next line.
        if data.endswith(b".", 0, end) or (end < match.start() and b"#" in data[data.rfind(b"\n", 0, end) + 1 : end]):
            return True
    return False


def _in_a_class_header(data: bytes, word: bytes) -> bool:
    lines = (line for line in _CLASS_LINE.findall(data) if re.match(rb"class[\s\\]*[^\s(\[\\]*\s*[(\[\\]", line))
    return any(word in line or not _WHOLE_HEADER.fullmatch(line) for line in lines)


_as_a_target = partial(_after_a_dot, following=rb"(?! *[.(\[])")

FOR_COLUMN: dict[str, Callable[[bytes, bytes], bool]] = {
    "attributes": _after_a_dot,
    "outside_attributes": _after_a_dot,
    "written": _as_a_target,
    "outside_written": _as_a_target,
    "bases": _in_a_class_header,
}
