"""The questions of the flow analysis. Each gives an `Answer`: what was found, and its gaps.

Answering one takes asking others, so they are declared here and answered in the modules that import this one.
`path` picks a value inside a container: `(EACH, "content")` is the content of any message in a list.
"""

import ast
from collections.abc import Callable, Container, Iterable
from typing import Generic, ParamSpec, TypeVar

from to_responses.python.flow.answers import Answer, Gap, split
from to_responses.python.flow.values import At, Entry, Invocation, Origin, Path, Use
from to_responses.python.index.memo import remembered
from to_responses.python.source.nodes import Function
from to_responses.python.source.shapes import string

P = ParamSpec("P")
R = TypeVar("R")


class Question(Generic[P, R]):
    def __init__(self, declaration: Callable[P, R]) -> None:
        self._answer = declaration

    def answered_by(self, function: Callable[P, R]) -> Callable[P, R]:
        self._answer = function
        return function

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return self._answer(*args, **kwargs)


class Trail(Answer[Use]):
    """Everywhere a value is used. `aliases` has each node that it, or a container of it, passes through."""

    def __init__(self, uses: Iterable[Use] = (), gaps: Iterable[Gap] = (), aliases: Iterable[ast.AST] = ()) -> None:
        super().__init__(uses, gaps)
        self.aliases = tuple(aliases)


class Contents(Answer[Entry]):
    """What can be in a container. `containers` are the nodes that make it, and every one whose items it also has."""

    def __init__(self, entries: Iterable[Entry] = (), gaps: Iterable[Gap] = (), made: Iterable[ast.AST] = ()) -> None:
        super().__init__(entries, gaps)
        self.containers = tuple(made)


@Question
def origins(node: ast.AST, path: Path = ()) -> Answer[Origin]:
    """Where a value can have been made. With a path, no origin and no gap means that there is no such item."""
    raise NotImplementedError


@Question
def origins_until(node: ast.AST, stop: Container[ast.AST], path: Path = (), whole: bool = False) -> Answer[Origin]:
    """Like `origins`, going no further back than the nodes in `stop`, each of which is an origin of kind "stop".

    With `whole`, only the value itself stops there, and not a container that it is taken from.
    """
    raise NotImplementedError


@Question
def objects(node: ast.AST) -> Answer[Origin]:
    """What a receiver or a callee can be. Cheaper than `origins`, with gaps where that would look much further."""
    raise NotImplementedError


@Question
def near(node: ast.AST) -> Answer[Origin]:
    """What an expression plainly is, without asking any callers or looking into containers."""
    raise NotImplementedError


@Question
def uses(node: ast.AST, path: Path = ()) -> Trail:
    """Every use of a value. Giving it to code out of view is a use, which the asker must understand or refuse."""
    raise NotImplementedError


@Question
def uses_until(
    node: ast.AST, stop: Callable[[At], bool] | None, path: Path = (), max_files: int | None = None
) -> Trail:
    """Like `uses`. A place for which `stop` is true counts as a use and ends that branch."""
    raise NotImplementedError


@Question
def callers(function: Function) -> Answer[Invocation]:
    raise NotImplementedError


@Question
def constructions(cls: ast.ClassDef) -> Answer[Invocation]:
    """The calls that make an instance of a class or of a subclass."""
    raise NotImplementedError


@Question
def invocations(callable_: ast.AST) -> Answer[Invocation]:
    """The calls of a value, such as a bound method. Any other use of it is a gap."""
    raise NotImplementedError


@Question
def invocation(call: ast.Call) -> Invocation:
    """What a call really calls, as through `asyncio.to_thread`."""
    raise NotImplementedError


@Question
def targets(call: Invocation) -> Answer[ast.AST]:
    """The project's functions that a call runs; for a record with no `__init__`, its class. Any other is a gap."""
    raise NotImplementedError


@Question
def contents(node: ast.AST) -> Contents:
    """What can be in the container that an expression is. None counts as empty."""
    raise NotImplementedError


@Question
def is_as_written(display: ast.List | ast.Tuple | ast.Set | ast.Dict) -> bool:
    """Whether nothing is ever added to a display, merged into it or taken out of it."""
    raise NotImplementedError


def values(node: ast.AST, path: Path = ()) -> Answer[Origin]:
    """Like `origins`, for a question about data: what a library, a setting or a built-in method gives is a gap."""
    found = origins(node, path)
    return split([*map(_as_data, found.in_view), *found.gaps])


def _as_data(origin: Origin) -> Origin | Gap:
    if origin.kind == "env":
        return Gap("setting", origin.node, origin.name)
    return Gap("third-party", origin.node, origin.name) if origin.kind in ("external", "builtin") else origin


@remembered
def external_name(node: ast.AST) -> str:
    """The dotted name of the third-party or built-in thing that `node` always is, or else ""."""
    found = near(node).complete() or ()
    names = {each.name if each.kind == "external" else "" for each in found if not each.is_none}
    return names.pop() if len(names) == 1 else ""


def strings(node: ast.AST) -> list[str] | None:
    """Every string that `node` plainly can be, or None if it can be anything else."""
    found = [string(origin.node) for origin in near(node).complete() or ()]
    return [each for each in found if each is not None] if found and None not in found else None
