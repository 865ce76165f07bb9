"""Remembering answers for the length of a run, and cutting off questions that depend on themselves."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
MAX_DEPTH = 30
_PENDING = object()


def _program(subject: Any) -> Any:
    """The program of a node, a module or the program itself."""
    return subject.scope.module.program if hasattr(subject, "scope") else subject


def remembered(function: FunctionT) -> FunctionT:
    """Cache a function whose first argument is a node, a module or the program."""

    @wraps(function)
    def wrapper(*args: Any) -> Any:
        answers, key = _program(args[0]).answers, (function, args)
        if key not in answers:
            answers[key] = function(*args)
        return answers[key]

    return cast(FunctionT, wrapper)


def query(cautious: Callable[..., Any]) -> Callable[[FunctionT], FunctionT]:
    """Like `remembered`, for a question that may lead back to itself or too deep. It then gets the cautious answer."""

    def decorate(function: FunctionT) -> FunctionT:
        @wraps(function)
        def wrapper(*args: Any) -> Any:
            program, key = _program(args[0]), (function, args)
            answers = program.answers
            if key in answers:
                return cautious(args[0]) if answers[key] is _PENDING else answers[key]
            if program.depth >= MAX_DEPTH:
                return cautious(args[0])
            answers[key] = _PENDING
            program.depth += 1
            try:
                answers[key] = answer = function(*args)
            finally:
                program.depth -= 1
            return answer

        return cast(FunctionT, wrapper)

    return decorate
