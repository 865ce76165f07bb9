"""Remembering answers for the length of a run. No answer depends on which questions were asked before it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal, NamedTuple, TypeVar, cast

from to_responses.assumptions import Assumption
from to_responses.python import limits

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
Cut = Literal["cycle", "limit"]
_SETTLED = 1 << 30
_NONE: frozenset[Assumption] = frozenset()


class _Entry(NamedTuple):
    answer: Any
    assumed: frozenset[Assumption] = _NONE
    waits_for: int = _SETTLED
    """The depth of the outermost open question that the answer rests on."""
    searches: int = 0
    """How many searches deep it had to go, so that it is not used where fewer are left."""


class _Question(NamedTuple):
    function: Callable[..., Any]
    cautious: Callable[[Any, Cut], Any] | None = None
    first_guess: Any = None
    is_search: bool = False


class Memo:
    """An answer that rests on an open question is provisional, and is forgotten when that question is done."""

    def __init__(self) -> None:
        self._entries: dict[Any, _Entry] = {}
        self._open: dict[Any, tuple[int, int]] = {}
        """The questions that are being answered, each with its depth among all questions and among searches."""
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
        self._entries.clear()

    def assume(self, assumption: Assumption) -> None:
        self._assumed |= {assumption}

    @contextmanager
    def recording(self, assumed: set[Assumption]) -> Iterator[None]:
        """Add to a set the assumptions that the code inside makes, also through answers that were remembered."""
        outer, self._assumed = self._assumed, _NONE
        try:
            yield
        finally:
            assumed |= self._assumed
            self._assumed |= outer

    def answer(self, question: _Question, args: tuple[Any, ...]) -> Any:
        key = question.function, args
        entry = self._entries.get(key)
        if entry is None or entry.searches + self._searches > limits.NESTED_SEARCHES:
            entry = self._entries.get((key, self._searches)) or self._find(question, key, args)
        answer, assumed, waits_for, searches = entry
        if assumed:
            self._assumed |= assumed
        if waits_for < self._waits_for:
            self._waits_for = waits_for
        if searches + self._searches > self._deepest:
            self._deepest = searches + self._searches
        return answer

    def _find(self, question: _Question, key: Any, args: tuple[Any, ...]) -> _Entry:
        depth, searches = self._open.get(key, (0, -1))
        # A cycle through a further search is left to run into the limit, since all that it passes would be provisional.
        if question.cautious and searches == self._searches:
            if question.first_guess is not None and self._guessing:
                return _Entry(self._guesses.setdefault(key, question.first_guess), waits_for=depth)
            return _Entry(question.cautious(args[0], "cycle"), waits_for=depth)
        if question.cautious and question.is_search and self._searches >= limits.NESTED_SEARCHES:
            return _Entry(question.cautious(args[0], "limit"), searches=1)
        entry = self._compute(question, key, args)
        # An answer that met the limit is only right this deep.
        slot = key if entry.searches + self._searches <= limits.NESTED_SEARCHES else (key, self._searches)
        self._entries[slot] = entry
        if entry.waits_for < _SETTLED:
            self._provisional.append(slot)
        return entry

    def _compute(self, question: _Question, key: Any, args: tuple[Any, ...]) -> _Entry:
        """The outermost question of a cycle is asked again until every guess in it was right, or else without any."""
        outer = self._assumed, self._waits_for, self._deepest, self._guessing, self._searches
        depth, earlier, wrong, again = self._depth, len(self._provisional), self._wrong_guesses, self._open.get(key)
        self._deepest = self._searches = self._searches + question.is_search
        self._open[key], self._depth = (depth, self._searches), depth + 1
        try:
            for rounds_left in range(limits.CYCLE_ROUNDS, -1, -1):
                self._assumed, self._waits_for, self._guessing = _NONE, _SETTLED, self._guessing and rounds_left > 0
                answer = question.function(*args)
                if key in self._guesses and self._guessing and self._guesses[key] != answer:
                    self._guesses[key] = answer
                    self._wrong_guesses += 1
                if self._waits_for < depth:
                    break
                self._forget(earlier)
                self._waits_for, is_right, self._wrong_guesses = _SETTLED, self._wrong_guesses == wrong, wrong
                if is_right:
                    break
            return _Entry(answer, self._assumed, self._waits_for, self._deepest - outer[-1])
        except BaseException:
            self._forget(earlier)
            raise
        finally:
            self._assumed, self._waits_for, self._deepest, self._guessing, self._searches = outer
            self._depth = depth
            del self._open[key]
            self._open.update({key: again} if again else {})
            if not depth:
                self._guesses.clear()

    def _forget(self, keeping: int) -> None:
        while len(self._provisional) > keeping:
            self._entries.pop(self._provisional.pop(), None)


def memo_of(subject: Any) -> Memo:
    """The memo that a node, a module or a program belongs to."""
    return subject.scope.module.memo if hasattr(subject, "scope") else subject.memo  # type: ignore[no-any-return]


def query(
    cautious: Callable[[Any, Cut], Any], first_guess: Any = None, is_search: bool = False
) -> Callable[[FunctionT], FunctionT]:
    """Cache a question whose first argument is a node, a module or a program.

    If it leads back to itself it gets the `cautious` answer for that argument, unless there is a `first_guess` from
    which an answer can be settled. A search, which may go through many files, also gets it inside too many others.
    """
    return lambda function: _cached(function, _Question(function, cautious, first_guess, is_search))


def remembered(function: FunctionT) -> FunctionT:
    """Like `query`, for a question that leads back to itself only through a `query`, if at all."""
    return _cached(function, _Question(function))


def _cached(function: FunctionT, question: _Question) -> FunctionT:
    @wraps(function)
    def wrapper(*args: Any) -> Any:
        return memo_of(args[0]).answer(question, args)

    return cast(FunctionT, wrapper)
