"""All that some nodes of a graph lead to."""

from collections.abc import Callable, Container, Iterable
from functools import reduce
from itertools import compress
from operator import or_

Neighbours = Callable[[str], Iterable[str]]
_DIGITS_AS_FLAGS = bytes.maketrans(b"01", b"\0\1")


def closure(starts: Iterable[str], neighbours: Neighbours) -> frozenset[str]:
    found = set(starts)
    fresh = set(found)
    while fresh:
        fresh = set[str]().union(*map(neighbours, fresh)) - found
        found |= fresh
    return frozenset(found)


class Closures:
    """For a graph that is asked often: each edge is walked once, and what a node leads to is kept as a bit set.

    Only the nodes in `shown` are in an answer. Equal answers are one object.
    """

    def __init__(self, neighbours: Neighbours, shown: Container[str]) -> None:
        self._neighbours = neighbours
        self._shown = shown
        self._nodes: list[str] = []
        self._numbers: dict[str, int] = {}
        self._bits: dict[str, int] = {}
        self._answers: dict[int, frozenset[str]] = {}

    def of(self, starts: Iterable[str]) -> frozenset[str]:
        starts = set(starts)
        for node in starts.difference(self._numbers):
            if node not in self._numbers:
                self._visit(node, [])
        bits = reduce(or_, map(self._bits.__getitem__, starts), 0)
        if bits not in self._answers:
            flags = f"{bits:b}"[::-1].encode().translate(_DIGITS_AS_FLAGS)
            self._answers[bits] = frozenset(compress(self._nodes, flags))
        return self._answers[bits]

    def _visit(self, node: str, unfinished: list[str]) -> tuple[int, int]:
        """Tarjan's walk. Gives the bits found so far, and the lowest number of an unfinished node that it met."""
        number = lowest = self._numbers[node] = len(self._nodes)
        self._nodes.append(node)
        depth, bits = len(unfinished), (node in self._shown) << number
        unfinished.append(node)
        for other in self._neighbours(node):
            if other in self._bits:
                bits |= self._bits[other]
            elif other in self._numbers:
                lowest = min(lowest, self._numbers[other])
            else:
                more, met = self._visit(other, unfinished)
                bits, lowest = bits | more, min(lowest, met)
        if lowest == number:
            self._bits.update(dict.fromkeys(unfinished[depth:], bits))
            del unfinished[depth:]
        return bits, lowest
