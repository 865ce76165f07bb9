"""Remembering answers for the length of a run, and cutting off questions that lead back to themselves or too deep."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal, NamedTuple, TypeVar, cast

from to_responses.assumptions import Assumption
from to_responses.python import limits

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
Cut = Literal["cycle", "limit"]
_NOT_CUT = 1 << 30


class _Entry(NamedTuple):
    """`cut_at` is the depth of the outermost open question that the answer had to do without."""

    answer: Any
    assumed: frozenset[Assumption]
    cut_at: int


class Memo:
    """An answer that rests on a cut is sound but not the best, so it is kept only until the cut question is done."""

    def __init__(self) -> None:
        self.entries: dict[Any, _Entry] = {}
        self.assumed: frozenset[Assumption] = frozenset()
        self.cut_at = _NOT_CUT
        self.open: dict[Any, int] = {}
        """The questions that are being answered, each with its depth."""
        self._provisional: list[Any] = []

    def assume(self, assumption: Assumption) -> None:
        self.assumed |= {assumption}

    @contextmanager
    def recording(self, assumed: set[Assumption]) -> Iterator[None]:
        """Add to a set the assumptions that the code inside makes, also through answers that were remembered."""
        outer, self.assumed = self.assumed, frozenset()
        try:
            yield
        finally:
            assumed |= self.assumed
            self.assumed |= outer

    def compute(self, key: Any, function: Callable[..., Any], args: tuple[Any, ...]) -> _Entry:
        outer_assumed, outer_cut, depth = self.assumed, self.cut_at, len(self.open)
        self.assumed, self.cut_at, self.open[key] = frozenset(), _NOT_CUT, depth
        earlier = len(self._provisional)
        try:
            entry = _Entry(function(*args), self.assumed, self.cut_at if self.cut_at < depth else _NOT_CUT)
        finally:
            if self.cut_at >= depth:
                while len(self._provisional) > earlier:
                    self.entries.pop(self._provisional.pop(), None)
            self.assumed, self.cut_at = outer_assumed, outer_cut
            del self.open[key]
        self.entries[key] = entry
        if entry.cut_at < depth:
            self._provisional.append(key)
        return entry


def memo_of(subject: Any) -> Memo:
    """The memo that a node, a module or a program belongs to."""
    return subject.scope.module.memo if hasattr(subject, "scope") else subject.memo  # type: ignore[no-any-return]


def query(cautious: Callable[[Any, Cut], Any]) -> Callable[[FunctionT], FunctionT]:
    """Cache a question whose first argument is a node, a module or a program.

    If it leads back to itself, or lies too deep, it gets the `cautious` answer for that argument.
    """
    return lambda function: _cached(function, cautious)


def remembered(function: FunctionT) -> FunctionT:
    """Like `query`, for a question that always has an answer."""
    return _cached(function, None)


def _cached(function: FunctionT, cautious: Callable[[Any, Cut], Any] | None) -> FunctionT:
    @wraps(function)
    def wrapper(*args: Any) -> Any:
        memo, key = memo_of(args[0]), (function, args)
        entry = memo.entries.get(key)
        if entry is None and key in memo.open:
            if not cautious:
                return function(*args)
            entry = _Entry(cautious(args[0], "cycle"), frozenset(), memo.open[key])
        elif entry is None and cautious and len(memo.open) >= limits.NESTED_QUESTIONS:
            entry = _Entry(cautious(args[0], "limit"), frozenset(), 0)
        elif entry is None:
            entry = memo.compute(key, function, args)
        answer, assumed, cut_at = entry
        if assumed:
            memo.assumed |= assumed
        if cut_at < memo.cut_at:
            memo.cut_at = cut_at
        return answer

    return cast(FunctionT, wrapper)
