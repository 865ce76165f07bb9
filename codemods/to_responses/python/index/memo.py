"""Remembering answers for the length of a run. No answer depends on which questions were asked before it."""

from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from typing import Any, Literal, NamedTuple, TypeVar, cast

from to_responses.assumptions import Assumption
from to_responses.python import limits

T = TypeVar("T")
FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
Cut = Literal["cycle", "limit"]
_SETTLED = 1 << 30
_NONE: frozenset[Assumption] = frozenset()
_MISSING = object()

_Entry = tuple[Any, frozenset[Assumption], int, int]
"""An answer; its assumptions; the depth of the outermost open question that it rests on; and how many searches deep
it had to go, so that it is not used where fewer are left."""


class _Query(NamedTuple):
    cautious: Callable[[Any, Cut], Any]
    first_guess: Any
    is_search: bool


class Memo:
    """An answer that rests on an open question is provisional, and is forgotten when that question is done."""

    def __init__(self) -> None:
        self.plain: dict[Callable[..., Any], dict[tuple[Any, ...], Any]] = defaultdict(dict)
        """The answers that rest on no assumption, open question or search, as most do."""
        self._entries: dict[Any, _Entry] = {}
        self._open: dict[Any, tuple[int, int]] = {}
        """The queries that are being answered, each with its depth among all queries and among searches."""
        self._depth = 0
        self._searches = 0
        """How many of them are searches."""
        self._assumed, self._waits_for, self._deepest = _NONE, _SETTLED, 0
        """What the innermost has needed so far."""
        self._provisional: list[Any] = []
        self._guesses: dict[Any, Any] = {}
        """What each question in a cycle is taken to give in this round."""
        self._guessing = True
        self._wrong_guesses = 0

    def clear(self) -> None:
        self.plain.clear()
        self._entries.clear()

    def assume(self, assumption: Assumption) -> None:
        self._assumed |= {assumption}

    def recording(self, assumed: set[Assumption], function: Callable[..., T], *args: Any) -> T:
        """Call a function, and add to a set the assumptions that it makes, also through remembered answers."""
        outer, self._assumed = self._assumed, _NONE
        try:
            return function(*args)
        finally:
            if self._assumed:
                assumed |= self._assumed
                outer |= self._assumed
            self._assumed = outer

    def answer(self, function: Callable[..., Any], args: tuple[Any, ...], query: _Query | None) -> Any:
        key = function, args
        entry = self._entries.get(key)
        if entry is None or entry[3] + self._searches > limits.NESTED_SEARCHES:
            entry = self._entries.get((key, self._searches)) or self._find(key, query)
        answer, assumed, waits_for, searches = entry
        if assumed:
            self._assumed |= assumed
        if waits_for < self._waits_for:
            self._waits_for = waits_for
        if searches + self._searches > self._deepest:
            self._deepest = searches + self._searches
        return answer

    def _find(self, key: Any, query: _Query | None) -> _Entry:
        function, args = key
        if query is None:
            entry = self._compute(function, args)
        elif cut := self._cut_short(key, query):
            return cut
        else:
            entry = self._settle(key, query)
        answer, assumed, waits_for, searches = entry
        if not assumed and not searches and waits_for == _SETTLED:
            self.plain[function][args] = answer
            return entry
        # An answer that met the limit is only right this deep.
        slot = key if searches + self._searches <= limits.NESTED_SEARCHES else (key, self._searches)
        self._entries[slot] = entry
        if waits_for < _SETTLED:
            self._provisional.append(slot)
        return entry

    def _cut_short(self, key: Any, query: _Query) -> _Entry | None:
        """What a query gives if it is already open, or is a search inside too many others."""
        subject, opened = key[1][0], self._open.get(key)
        # A cycle through a further search is left to run into the limit, since all that it passes would be provisional.
        if opened and opened[1] == self._searches:
            if query.first_guess is not None and self._guessing:
                return self._guesses.setdefault(key, query.first_guess), _NONE, opened[0], 0
            return query.cautious(subject, "cycle"), _NONE, opened[0], 0
        if query.is_search and self._searches >= limits.NESTED_SEARCHES:
            return query.cautious(subject, "limit"), _NONE, _SETTLED, 1
        return None

    def _compute(self, function: Callable[..., Any], args: tuple[Any, ...]) -> _Entry:
        outer = self._assumed, self._waits_for, self._deepest
        self._assumed, self._waits_for, self._deepest = _NONE, _SETTLED, self._searches
        try:
            return function(*args), self._assumed, self._waits_for, self._deepest - self._searches
        finally:
            self._assumed, self._waits_for, self._deepest = outer

    def _settle(self, key: Any, query: _Query) -> _Entry:
        """The outermost query of a cycle is asked again until every guess in it was right, or else without any."""
        depth, earlier, wrong, again = self._depth, len(self._provisional), self._wrong_guesses, self._open.get(key)
        was_guessing, rounds_left, deepest = self._guessing, limits.CYCLE_ROUNDS, 0
        self._searches += query.is_search
        self._open[key], self._depth = (depth, self._searches), depth + 1
        try:
            while True:
                answer, assumed, waits_for, searches = self._compute(*key)
                deepest = searches if searches > deepest else deepest
                if self._guesses and key in self._guesses and self._guessing and self._guesses[key] != answer:
                    self._guesses[key] = answer
                    self._wrong_guesses += 1
                if waits_for < depth:
                    return answer, assumed, waits_for, deepest + query.is_search
                if len(self._provisional) > earlier:
                    self._forget(earlier)
                is_right, self._wrong_guesses = self._wrong_guesses == wrong, wrong
                if is_right or not rounds_left:
                    return answer, assumed, _SETTLED, deepest + query.is_search
                rounds_left -= 1
                self._guessing = self._guessing and rounds_left > 0
        except BaseException:
            self._forget(earlier)
            raise
        finally:
            self._guessing, self._depth = was_guessing, depth
            self._searches -= query.is_search
            if again:
                self._open[key] = again
            else:
                del self._open[key]
            if not depth:
                self._guesses.clear()

    def _forget(self, keeping: int) -> None:
        while len(self._provisional) > keeping:
            self._entries.pop(self._provisional.pop(), None)


def memo_of(subject: Any) -> Memo:
    """The memo that a node, a module or a program belongs to."""
    return getattr(subject, "scope", subject).memo  # type: ignore[no-any-return]


def query(
    cautious: Callable[[Any, Cut], Any], first_guess: Any = None, is_search: bool = False
) -> Callable[[FunctionT], FunctionT]:
    """Cache a question whose first argument is a node, a module or a program.

    If it leads back to itself it gets the `cautious` answer for that argument, unless there is a `first_guess` from
    which an answer can be settled. A search, which may go through many files, also gets it inside too many others.
    """
    return lambda function: _cached(function, _Query(cautious, first_guess, is_search))


def remembered(function: FunctionT) -> FunctionT:
    """Like `query`, for a question that leads back to itself only through a `query`, if at all."""
    return _cached(function, None)


def _cached(function: FunctionT, query: _Query | None) -> FunctionT:
    @wraps(function)
    def wrapper(*args: Any) -> Any:
        memo = getattr(args[0], "scope", args[0]).memo  # As `memo_of`, in the function that is called most of all.
        answer = memo.plain[function].get(args, _MISSING)
        return memo.answer(function, args, query) if answer is _MISSING else answer

    return cast(FunctionT, wrapper)
