"""What a question gives: the things that were found, and the gaps where there may be more."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Generic, Literal, NamedTuple, TypeVar

from to_responses.assumptions import Assumption
from to_responses.python.index.memo import memo_of

T = TypeVar("T", covariant=True)
U = TypeVar("U")

Why = Literal[
    "limit", "cycle", "nothing", "unknown", "unparsable", "no-callers", "exported", "referenced", "decorated",
    "patched", "loaded", "stored", "passed", "third-party", "setting",
]  # fmt: skip


class Gap(NamedTuple):
    """A place past which the analysis cannot see.

    | why | At `node` | `detail` |
    |---|---|---|
    | limit | a limit was passed | the name that is too common, if any |
    | cycle | the question led back to itself | |
    | nothing | nothing was found, though something must be there | |
    | unknown | is code that is not modelled, or an object of unknown class | |
    | unparsable | a file that matters cannot be parsed | its path |
    | no-callers | is a function or class that nothing calls, or its parameter | its name |
    | exported | code outside the project, or a serialiser, can reach it | its name |
    | referenced | a function or member is passed on, looked up by name, or run by a framework | its name |
    | decorated | a decorator may change what goes in or out | its name |
    | patched | it is replaced by name, as tests do | its name |
    | loaded | its module is loaded by name | the loader's path |
    | stored | the value is put in an object that is not traced | the attribute |
    | passed | a container is given to code out of view, which may change it | the callee's name |
    | third-party | the value comes from a library, such as `json.load()` or `input()` | its dotted name |
    | setting | the value comes from the environment or the command line | its name |
    """

    why: Why
    node: ast.AST
    detail: str = ""


class Answer(Generic[T]):
    """It cannot be iterated or tested for truth, since either would take what was found for all that there is.

    Rules ask `must` or `may`, or take `complete()`. Only code that hands the gaps on reads `in_view`.
    """

    __slots__ = ("gaps", "in_view")

    def __init__(self, in_view: Iterable[T] = (), gaps: Iterable[Gap] = ()) -> None:
        self.in_view: tuple[T, ...] = tuple(in_view)
        self.gaps: tuple[Gap, ...] = tuple(dict.fromkeys(gaps)) if gaps else ()

    def __bool__(self) -> bool:
        raise TypeError("an answer is neither true nor false; ask must() or may()")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Answer) and {*self.in_view, *self.gaps} == {*other.in_view, *other.gaps}

    def __repr__(self) -> str:
        return f"Answer({self.in_view!r}, {self.gaps!r})"

    def must(self, test: Callable[[T], object]) -> bool:
        """Whether the test holds for everything. False if there are gaps."""
        return not self.gaps and all(map(test, self.in_view))

    def may(self, test: Callable[[T], object] = lambda _: True) -> bool:
        """Whether the test can hold for something. True if there are gaps."""
        return bool(self.gaps) or any(map(test, self.in_view))

    def complete(self) -> tuple[T, ...] | None:
        """Everything that there is, or None if there are gaps."""
        return None if self.gaps else self.in_view

    def only(self) -> T | None:
        """The one thing that there is, if that is sure."""
        return self.in_view[0] if len(self.in_view) == 1 and not self.gaps else None

    def example(self, test: Callable[[T], object] = lambda _: True) -> T | None:
        """Something in view to point at. None proves nothing."""
        return next((each for each in self.in_view if test(each)), None)

    def assuming(self, assumption: Assumption, covers: Callable[[Gap], object]) -> Answer[T]:
        """The answer without the gaps that an assumption covers. If there were any, the assumption is recorded."""
        left = [gap for gap in self.gaps if gap.why in ("limit", "cycle") or not covers(gap)]
        if len(left) < len(self.gaps):
            assume(assumption, self.gaps[0].node)
        return Answer(self.in_view, left)

    def where(self, test: Callable[[T], object]) -> Answer[T]:
        return Answer(filter(test, self.in_view), self.gaps)

    def map(self, function: Callable[[T], U]) -> Answer[U]:
        return Answer(map(function, self.in_view), self.gaps)

    def then(self, question: Callable[[T], Answer[U]]) -> Answer[U]:
        """Ask a further question of each thing found, keeping all gaps."""
        return union([Answer((), self.gaps), *map(question, self.in_view)])


def union(answers: Iterable[Answer[U]]) -> Answer[U]:
    found: list[U] = []
    gaps: list[Gap] = []
    for each in answers:
        found += each.in_view
        gaps += each.gaps
    return Answer(found, gaps)


def split(steps: Iterable[U | Gap]) -> Answer[U]:
    """The answer that some things and gaps add up to."""
    found: list[U] = []
    gaps: list[Gap] = []
    for each in steps:
        if isinstance(each, Gap):
            gaps.append(each)
        else:
            found.append(each)
    return Answer(found, gaps)


def assume(assumption: Assumption, near: ast.AST) -> None:
    """Record that the verdict being worked out rests on an assumption."""
    memo_of(near).assume(assumption)
