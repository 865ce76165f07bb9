"""Changes as a patch that `git apply`, `git apply -R` and `patch -p1` take."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import Match, SequenceMatcher

from to_responses.model import FileChange

_WINDOW = 64


def unified_diff(changes: Iterable[FileChange], prefix: str = "") -> bytes:
    """`prefix` goes before every path. Files are compared as bytes, so any encoding and line ending survives."""
    return b"".join(line for change in changes if change.old != change.new for line in _file_diff(change, prefix))


def _file_diff(change: FileChange, prefix: str) -> Iterator[bytes]:
    before, after = _quoted(f"a/{prefix}{change.path}"), _quoted(f"b/{prefix}{change.path}")
    tab = b"\t" if b" " in after else b""
    is_empty = not change.old and not change.new
    if is_empty and tab:  # This header is then the only place for the name, and GNU patch splits it at a space.
        before, after = (b'"%s"' % name.strip(b'"') for name in (before, after))
    yield b"diff --git %s %s\n" % (before, after)
    if change.old is None:
        yield b"new file mode 100644\n"
    if change.deletes:
        yield b"deleted file mode 100644\n"
    if is_empty:
        return
    yield b"--- /dev/null\n" if change.old is None else b"--- %s%s\n" % (before, tab)
    yield b"+++ /dev/null\n" if change.deletes else b"+++ %s%s\n" % (after, tab)
    old, new = (re.findall(rb"[^\n]*\n|[^\n]+", data) for data in (change.old or b"", change.new))
    for hunk in _Matcher(old, new).get_grouped_opcodes():
        yield b"@@ -%s +%s @@\n" % (_range(hunk[0][1], hunk[-1][2]), _range(hunk[0][3], hunk[-1][4]))
        for tag, old_start, old_end, new_start, new_end in hunk:
            yield from _signed(b" " if tag == "equal" else b"-", old[old_start:old_end])
            if tag != "equal":
                yield from _signed(b"+", new[new_start:new_end])


def _signed(sign: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield sign + line if line.endswith(b"\n") else sign + line + b"\n\\ No newline at end of file\n"


def _range(start: int, end: int) -> bytes:
    return b"%d" % end if end - start == 1 else b"%d,%d" % (start + (end > start), end - start)


def _quoted(path: str) -> bytes:
    name = os.fsencode(path)
    escaped = re.sub(rb'[^ -~]|["\\]', lambda match: b"\\%03o" % ord(match[0]), name)
    return name if escaped == name else b'"%s"' % escaped


class _Matcher(SequenceMatcher[bytes]):
    """difflib is quadratic, so it only gets short stretches: those between lines that occur once on each side."""

    def __init__(self, old: list[bytes], new: list[bytes]) -> None:
        super().__init__(None, old, new)
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        i = j = 0
        for old_end, new_end in [*_anchors(self._old, self._new), (len(self._old), len(self._new))]:
            pairs = [(i + a, j + b) for a, b in _equal_lines(self._old[i:old_end], self._new[j:new_end])]
            for a, b in [*pairs, (old_end, new_end)] if old_end < len(self._old) else pairs:
                if blocks and (last := blocks[-1]) and (last.a + last.size, last.b + last.size) == (a, b):
                    blocks[-1] = Match(last.a, last.b, last.size + 1)
                else:
                    blocks.append(Match(a, b, 1))
            i, j = old_end + 1, new_end + 1
        return [*blocks, Match(len(self._old), len(self._new), 0)]


def _anchors(old: list[bytes], new: list[bytes]) -> list[tuple[int, int]]:
    """The longest run of unique lines that are in the same order on both sides, as in patience diff."""
    old_counts, new_counts = Counter(old), Counter(new)
    unique = {line: j for j, line in enumerate(new) if new_counts[line] == old_counts[line] == 1}
    piles: list[tuple[int, int]] = []
    previous: dict[tuple[int, int], tuple[int, int] | None] = {}
    for i, line in enumerate(old):
        if line in unique:
            pair = i, unique[line]
            pile = bisect_left(piles, pair[1], key=lambda top: top[1])
            previous[pair] = piles[pile - 1] if pile else None
            piles[pile : pile + 1] = [pair]
    run = piles[-1:]
    while run and (earlier := previous[run[-1]]):
        run.append(earlier)
    return run[::-1]


def _equal_lines(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int]]:
    """Pair the lines of a stretch. Those that only one side has are left out, so a long insertion needs no search."""
    shared = set(old) & set(new)
    left, right = ([index for index, line in enumerate(side) if line in shared] for side in (old, new))
    return ((left[i], right[j]) for i, j in _paired([old[i] for i in left], [new[j] for j in right]))


def _paired(old: list[bytes], new: list[bytes]) -> Iterator[tuple[int, int]]:
    i = j = 0
    while i < len(old) and j < len(new):
        if old[i] == new[j]:
            yield i, j
            i, j = i + 1, j + 1
            continue
        window = SequenceMatcher(None, old[i : i + _WINDOW], new[j : j + _WINDOW], autojunk=False)
        blocks = window.get_matching_blocks()
        yield from ((i + a + n, j + b + n) for a, b, size in blocks for n in range(size))
        a, b, size = blocks[-2] if len(blocks) > 1 else blocks[-1]
        i, j = i + a + size, j + b + size
