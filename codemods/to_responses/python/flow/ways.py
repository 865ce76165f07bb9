"""One way that a value takes, to show to a person. No verdict rests on it."""

import ast
from collections.abc import Callable, Iterable

from to_responses.python.flow import forward
from to_responses.python.flow.values import At, Onward, Use

_MOST_STEPS = 20_000


def shortest_way(
    start: ast.AST, arrives: Callable[[ast.AST], bool], after: Callable[[Use], Iterable[At]] = lambda use: ()
) -> list[ast.AST]:
    """The nodes from `start` to the first that `arrives`, or none. `after` says what a use leads on to."""
    before: dict[tuple[type, Onward], tuple[type, Onward] | None] = {(At, At(start)): None}
    for key in (work := list(before)):
        step = key[1]
        if arrives(step.node):
            way = [key]
            while earlier := before[way[-1]]:
                way.append(earlier)
            return [each.node for _, each in reversed(way)]
        onward = forward.next_steps(*step) if isinstance(step, At) else after(step) if isinstance(step, Use) else ()
        for each in onward if len(before) < _MOST_STEPS else ():
            if (type(each), each) not in before:
                before[type(each), each] = key
                work.append((type(each), each))
    return []
