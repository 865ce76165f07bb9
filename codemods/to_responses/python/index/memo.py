"""Remembering answers for the length of a run, and cutting off questions that lead back to themselves or too far."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
MAX_DEPTH = 30
MAX_SOURCE_BYTES = 1_500_000
_BYTES_PER_BIT = 5_000
_PENDING, _UNFINISHED = object(), object()


class TooFar(Exception):
    """A step of the analysis needs more source than `MAX_SOURCE_BYTES`."""


class Memo:
    """Each answer is kept with the files that it needed, as a mask with more bits for a larger file.

    A remembered answer is charged like a fresh one, so whether a step goes too far does not depend on earlier steps.
    """

    def __init__(self) -> None:
        self.answers: dict[Any, tuple[Any, int]] = {}
        self.depth = 0
        self.needed = 0
        self.spent: int | None = None
        self._masks: dict[str, int] = {}
        self._bits = 0

    def need(self, path: str, size: int) -> None:
        if path not in self._masks:
            width = size // _BYTES_PER_BIT + 1
            self._masks[path] = ((1 << width) - 1) << self._bits
            self._bits += width
        self.charge(self._masks[path])

    def charge(self, mask: int) -> None:
        self.needed |= mask
        if self.spent is not None and mask & ~self.spent:
            self.spent |= mask
            if self.spent.bit_count() * _BYTES_PER_BIT > MAX_SOURCE_BYTES:
                raise TooFar

    @contextmanager
    def step(self) -> Iterator[None]:
        """Bound the source that the code inside may need."""
        outer, self.spent = self.spent, 0
        try:
            yield
        finally:
            self.spent = outer

    @contextmanager
    def apart(self) -> Iterator[None]:
        """A step within a step, with a bound of its own, for a question that can do without an answer."""
        needed = self.needed
        try:
            with self.step():
                yield
        finally:
            self.needed = needed


def query(cautious: Callable[..., Any] | None) -> Callable[[FunctionT], FunctionT]:
    """Cache a function whose first argument is a node, a module or a program.

    If the question leads back to itself, or lies too deep, it gets the `cautious` answer.
    """

    def decorate(function: FunctionT) -> FunctionT:
        @wraps(function)
        def wrapper(*args: Any) -> Any:
            subject, key = args[0], (function, args)
            memo = (subject.scope.module.program if hasattr(subject, "scope") else subject).memo
            known = memo.answers.get(key)
            if known:
                if known[1]:
                    memo.charge(known[1])
                if known[0] is not _PENDING and known[0] is not _UNFINISHED:
                    return known[0]
            if cautious and ((known and known[0] is _PENDING) or memo.depth >= MAX_DEPTH):
                return cautious(subject)
            outer, memo.needed, memo.answers[key] = memo.needed, 0, (_PENDING, 0)
            memo.depth += 1
            try:
                answer = function(*args)
                memo.answers[key] = answer, memo.needed
            except BaseException:
                memo.answers[key] = _UNFINISHED, memo.needed
                raise
            finally:
                memo.depth -= 1
                memo.needed |= outer
            return answer

        return cast(FunctionT, wrapper)

    return decorate


def remembered(function: FunctionT) -> FunctionT:
    """Like `query`, for a question that always has an answer."""
    return query(None)(function)
