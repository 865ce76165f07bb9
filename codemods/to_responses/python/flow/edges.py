"""An edge says that a value goes from one node to another. Each construct gives its edges once, for both directions."""

import ast
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from to_responses.python.flow import ask
from to_responses.python.flow.values import EACH, SOME, At, Path, Selector, overlaps
from to_responses.python.source.shapes import integer, string


class Edge(NamedTuple):
    """The value at `take` in `source` is afterwards at `put` in `target`.

    | Flag | Meaning |
    |---|---|
    | merges | every item of the source, but those under `skips`, is an item of the target under the same key |
    | mutates | the target is a container that already exists, so all its aliases change |
    | reads | the construct also looks at the value, so it is a use too |
    | if_false | only a false value gets through, as from the left of `and` |
    """

    source: ast.AST
    target: ast.AST
    take: Path = ()
    put: Path = ()
    site: ast.AST | None = None
    merges: bool = False
    mutates: bool = False
    reads: bool = False
    if_false: bool = False
    skips: frozenset[str] = frozenset()
    from_pairs: bool = False
    """Whether a merge also takes a sequence of keys and values, as `dict` does."""

    @property
    def fills(self) -> bool:
        """Whether the target is a container of the value, and not the value itself."""
        return self.merges or bool(self.put)

    def opens(self, path: Path) -> bool:
        """Whether the construct looks inside the value at `path` in the source."""
        return len(path) < len(self.take) + self.merges

    def forward(self, path: Path) -> Path | None:
        """Where in the target the value at `path` in the source goes, if it does."""
        if self.if_false or self.opens(path):
            return None
        if not self.merges:
            return self.put + path[len(self.take) :] if all(map(overlaps, self.take, path)) else None
        if self.from_pairs and _is_position(path[0]) and path[1:] and _is_position(path[1]):
            return (SOME, *path[2:])
        return None if path[0] in self.skips else _unordered(path)

    def backward(self, path: Path) -> Iterator[At]:
        """Where in the source the value at `path` in the target can have been."""
        if not self.merges:
            if len(path) >= len(self.put) and all(map(overlaps, self.put, path)):
                yield At(self.source, self.take + path[len(self.put) :])
        elif path[0] not in self.skips:
            yield At(self.source, _unordered(path))


def _is_position(key: Selector) -> bool:
    return key is EACH or isinstance(key, int)


def _unordered(path: Path) -> Path:
    return (EACH if isinstance(path[0], int) else path[0], *path[1:])


def selector(index: ast.expr) -> Selector:
    """What a subscript picks."""
    number, text = integer(index), string(index)
    return text if text is not None else SOME if number is None else number if number >= 0 else EACH


def keys_of(index: ast.expr) -> list[Selector]:
    """The keys under which a subscript or a dict display may put a value."""
    direct = selector(index)
    known = ask.strings(index) if direct is SOME else None
    return list(known) if known else [direct]


def elements(values: Iterable[ast.expr], target: ast.AST, site: ast.AST, ordered: bool = False) -> Iterator[Edge]:
    """Values that become the elements of a sequence."""
    for index, value in enumerate(values):
        if isinstance(value, ast.Starred):
            yield Edge(value.value, target, merges=True)
            ordered = False
        else:
            yield Edge(value, target, put=(index if ordered else EACH,), site=site)


def items(keywords: Iterable[ast.keyword], target: ast.AST) -> Iterator[Edge]:
    """Keywords that become the items of a dict."""
    for each in keywords:
        yield Edge(each.value, target, put=(each.arg,) if each.arg else (), site=each, merges=not each.arg)
