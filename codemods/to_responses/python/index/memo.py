"""Remembering answers for the length of a run, and settling questions that lead back to themselves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Literal, NamedTuple, TypeVar, cast

from to_responses.assumptions import Assumption
from to_responses.python import limits

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
Cut = Literal["cycle", "limit"]
Cautious = Callable[[Any, Cut], Any]
_SETTLED = 1 << 30
_NONE: frozenset[Assumption] = frozenset()


class _Entry(NamedTuple):
    """`waits_for` is the depth of the outermost open question that the answer rests on."""

    answer: Any
    assumed: frozenset[Assumption]
    waits_for: int


class Memo:
    """An answer that rests on an open question is provisional, and is forgotten when that question is done."""

    def __init__(self) -> None:
        self.entries: dict[Any, _Entry] = {}
        self.assumed = _NONE
        self.waits_for = _SETTLED
        self.open: dict[Any, int] = {}
        """The questions that are being answered, each with its depth."""
        self.guesses: dict[Any, Any] = {}
        """What a question in a cycle is taken to give in this round."""
        self.guessing = True
        self._provisional: list[Any] = []
        self._wrong_guesses = 0

    def assume(self, assumption: Assumption) -> None:
        self.assumed |= {assumption}

    @contextmanager
    def recording(self, assumed: set[Assumption]) -> Iterator[None]:
        """Add to a set the assumptions that the code inside makes, also through answers that were remembered."""
        outer, self.assumed = self.assumed, _NONE
        try:
            yield
        finally:
            assumed |= self.assumed
            self.assumed |= outer

    def compute(self, key: Any, function: Callable[..., Any], args: tuple[Any, ...]) -> _Entry:
        """The outermost question of a cycle is asked again until every guess in it was right, or else without any."""
        outer = self.assumed, self.waits_for, self.guessing
        depth, earlier, wrong = len(self.open), len(self._provisional), self._wrong_guesses
        self.open[key] = depth
        try:
            for round_ in range(limits.CYCLE_ROUNDS, -1, -1):
                self.assumed, self.waits_for, self.guessing = _NONE, _SETTLED, self.guessing and round_ > 0
                answer = function(*args)
                if key in self.guesses and self.guessing and self.guesses[key] != answer:
                    self.guesses[key] = answer
                    self._wrong_guesses += 1
                if self.waits_for < depth:
                    self._provisional.append(key)
                    break
                self._forget(earlier)
                self.waits_for, is_right, self._wrong_guesses = _SETTLED, self._wrong_guesses == wrong, wrong
                if is_right:
                    break
            entry = self.entries[key] = _Entry(answer, self.assumed, self.waits_for)
        except BaseException:
            self._forget(earlier)
            raise
        finally:
            self.assumed, self.waits_for, self.guessing = outer
            del self.open[key]
            if not depth:
                self.guesses.clear()
        return entry

    def _forget(self, keeping: int) -> None:
        while len(self._provisional) > keeping:
            self.entries.pop(self._provisional.pop(), None)


def memo_of(subject: Any) -> Memo:
    """The memo that a node, a module or a program belongs to."""
    return subject.scope.module.memo if hasattr(subject, "scope") else subject.memo  # type: ignore[no-any-return]


def query(cautious: Cautious, first_guess: Any = None, bounded: bool = True) -> Callable[[FunctionT], FunctionT]:
    """Cache a question whose first argument is a node, a module or a program.

    If it leads back to itself it gets the `cautious` answer for that argument, unless there is a `first_guess` from
    which an answer can be settled. If it is `bounded`, it also gets that answer when it lies too deep.
    """

    def instead(memo: Memo, key: Any, subject: Any) -> _Entry | None:
        if key in memo.open:
            guesses = first_guess is not None and memo.guessing
            answer = memo.guesses.setdefault(key, first_guess) if guesses else cautious(subject, "cycle")
            return _Entry(answer, _NONE, memo.open[key])
        if bounded and len(memo.open) >= limits.NESTED_QUESTIONS:
            return _Entry(cautious(subject, "limit"), _NONE, 0)
        return None

    return lambda function: _cached(function, instead)


def remembered(function: FunctionT) -> FunctionT:
    """Like `query`, for a question that leads back to itself only through a `query`, if at all."""
    return _cached(function, None)


def _cached(function: FunctionT, instead: Callable[[Memo, Any, Any], _Entry | None] | None) -> FunctionT:
    @wraps(function)
    def wrapper(*args: Any) -> Any:
        memo, key = memo_of(args[0]), (function, args)
        entry = memo.entries.get(key) or (instead and instead(memo, key, args[0]))
        if not entry and key in memo.open:
            return function(*args)
        answer, assumed, waits_for = entry or memo.compute(key, function, args)
        if assumed:
            memo.assumed |= assumed
        if waits_for < memo.waits_for:
            memo.waits_for = waits_for
        return answer

    return cast(FunctionT, wrapper)
