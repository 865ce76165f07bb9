"""The questions of the flow analysis. Each gives an `Answer`: what was found, and its gaps.

`path` picks a value inside a container: `(EACH, "content")` is the content of any message in a list.
"""

import ast
from collections.abc import Callable, Container, Iterable

from to_responses.python.flow import calls, containers
from to_responses.python.flow import origins as backward
from to_responses.python.flow import uses as forward
from to_responses.python.flow import values as old
from to_responses.python.flow.answers import Answer, Gap, split
from to_responses.python.flow.values import At, Entry, Invocation, Origin, Path, Use
from to_responses.python.source.nodes import Function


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


def _gap(why: str, node: ast.AST, detail: str = "") -> Gap:
    return Gap({"too-far": "limit", "": "unknown", "builtin": "unknown"}.get(why, why), node, detail)  # type: ignore[arg-type]


def _answer(found: Iterable[Origin], node: ast.AST) -> Answer[Origin]:
    steps = [
        each
        if each.kind != "unknown"
        else Origin("builtin", each.node)
        if each.name == "builtin"
        else _gap(each.name, each.node)
        for each in found
    ]
    return split(steps or [Gap("nothing", node)])


def origins(node: ast.AST, path: Path = ()) -> Answer[Origin]:
    """Where a value can have been made. With a path, no origin and no gap means that there is no such item."""
    found = backward.origins(node, path)
    return _answer(found, node) if found or not path else Answer()


def values(node: ast.AST, path: Path = ()) -> Answer[Origin]:
    """Like `origins`, for a question about data: what a library, a setting or a built-in method gives is a gap."""
    found = origins(node, path)
    return split([*map(_as_data, found.in_view), *found.gaps])


def _as_data(origin: Origin) -> Origin | Gap:
    if origin.kind == "env":
        return Gap("setting", origin.node, origin.name)
    return Gap("third-party", origin.node, origin.name) if origin.kind in ("external", "builtin") else origin


def origins_until(node: ast.AST, stop: Container[ast.AST], path: Path = (), whole: bool = False) -> Answer[Origin]:
    """Like `origins`, going no further back than the nodes in `stop`, each of which is an origin of kind "stop".

    With `whole`, only the value itself stops there, and not a container that it is taken from.
    """
    found = backward.trace(node, path, stop, whole=whole)
    return _answer(found, node) if found or not path else Answer()


def objects(node: ast.AST) -> Answer[Origin]:
    """What a receiver or a callee can be. Cheaper than `origins`, with gaps where that would look much further."""
    return _answer(backward.objects(node), node)


def near(node: ast.AST) -> Answer[Origin]:
    """What an expression plainly is, without asking any callers or looking into containers."""
    return _answer(backward.near(node), node)


def external_name(node: ast.AST) -> str:
    """The dotted name of the third-party or built-in thing that `node` always is, or else ""."""
    return backward.external_name(node)


def strings(node: ast.AST) -> list[str] | None:
    """Every string that `node` plainly can be, or None if it can be anything else."""
    return backward.strings(node)


def _trail(found: old.Trail) -> Trail:
    return Trail(found.uses, (_gap(*each) for each in found.escapes), found.aliases)


def uses(node: ast.AST, path: Path = ()) -> Trail:
    """Every use of a value. Giving it to code out of view is a use, which the asker must understand or refuse."""
    return _trail(forward.follow(node, path))


def uses_until(node: ast.AST, stop: Callable[[At], bool], path: Path = (), max_files: int = 6) -> Trail:
    """Like `uses`. A place for which `stop` is true counts as a use and ends that branch."""
    return _trail(forward.walk(node, path, stop, max_files))


def callers(function: Function) -> Answer[Invocation]:
    found = calls.callers(function)
    return Answer(found.invocations, (_gap(*each) for each in found.gaps))


def constructions(cls: ast.ClassDef) -> Answer[Invocation]:
    """The calls that make an instance of a class or of a subclass."""
    found = calls.constructions(cls)
    return Answer(found.invocations, (_gap(*each) for each in found.gaps))


def invocations(callable_: ast.AST) -> Answer[Invocation]:
    """The calls of a value, such as a bound method. Any other use of it is a gap."""
    found = calls.invocations_on(forward.follow(callable_))
    return Answer(found.invocations, (_gap(*each) for each in found.gaps))


def invocation(call: ast.Call) -> Invocation:
    """What a call really calls, as through `asyncio.to_thread`."""
    return calls.invocation(call)


def targets(call: Invocation) -> Answer[ast.AST]:
    """The project's functions that a call runs; for a record with no `__init__`, its class. Any other is a gap."""
    found = objects(call.callee)
    others = [each for each in found.in_view if each.kind not in ("function", "class", "instance") and not each.is_none]
    return Answer(calls.targets(call), [*found.gaps, *(Gap("third-party", each.node, each.name) for each in others)])


def contents(node: ast.AST) -> Contents:
    """What can be in the container that an expression is. None counts as empty."""
    made, found = containers.flattened(node)
    gaps = (
        _gap(each.name, each.node) if each.kind == "unknown" else Gap("third-party", each.node, each.name)
        for each in found.unseen
    )
    return Contents(found.entries, gaps, made)


def is_as_written(display: ast.List | ast.Tuple | ast.Set | ast.Dict) -> bool:
    """Whether nothing is ever added to a display, or merged into it."""
    found = containers.contents(display)
    written = display.keys if isinstance(display, ast.Dict) else display.elts
    return len(found.entries) == len(written) and not found.merged and not found.unseen
