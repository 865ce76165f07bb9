"""The numbers that a token limit can be."""

import ast
import operator
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

from to_responses.chat import environment, numbers_in_files
from to_responses.chat.requests import given
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import SOME, Origin, Path
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Function, parent
from to_responses.python.source.shapes import dict_items, integer, keyword, last_name, method_call, passed_to, string

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: lambda base, exponent: abs(base) ** min(exponent, 4),
}
_HAND_BACK = ("enum.", "collections.", "types.", "contextvars.", "queue.", "itertools.", "random.choice")
"""What comes out of these is what the project put in."""


class Limit(NamedTuple):
    """`path` names the file that has the number, if that is not the code at `node`."""

    value: float
    node: ast.AST
    path: str = ""


@query(lambda value, cut: Answer((), [Gap(cut, value)] * (cut == "limit")))
def limits(value: ast.AST) -> Answer[Limit]:
    """A value that is computed from itself counts with its first step. A length counts as 1."""
    origins = given(value)
    found = origins.then(_from_origin)
    unseen = (each.node for each in found.gaps if each.why in ("unknown", "third-party", "passed"))
    hints = [limit for node in unseen for limit in _written_under_its_key(value, node)]
    lost = (each.node for each in origins.gaps if each.why in ("unknown", "referenced", "decorated"))
    hints += (limit for node in lost for limit in _given_by_name(module_of(node).program, _name_of(node)))
    return Answer({each.value: each for each in (*hints, *found.in_view)}.values(), found.gaps)


def _from_origin(origin: Origin) -> Answer[Limit]:
    node = origin.node
    if origin.kind == "env":
        given_values = environment.values(module_of(node), origin.name) if origin.name else []
        numbers = (Limit(int(each.text), node, each.place) for each in given_values if each.text.isdecimal())
        return Answer(numbers, [Gap("setting", node, origin.name)])
    if origin.name.startswith(_HAND_BACK):
        return Answer(_put_in(origin), [Gap("third-party", node, origin.name)])
    match node:
        case ast.Constant() if type(node.value) in (int, float) or str(node.value).isdecimal():
            return Answer([Limit(float(str(node.value)), node)])
        case ast.Constant():
            return Answer()
        case ast.BinOp(left=left, right=right) | ast.AugAssign(target=left, value=right) if (
            type(node.op) in _ARITHMETIC
        ):
            return _computed(node, limits(left), _ARITHMETIC[type(node.op)], limits(right))
        case ast.Call(args=[_, *_]):
            return _from_builtin(origin.name, node)
    return Answer((), [Gap("third-party", node, origin.name)])


def _computed(
    node: ast.AST, left: Answer[Limit], apply: Callable[[float, float], float], right: Answer[Limit]
) -> Answer[Limit]:
    values = (apply(one.value, other.value) for one in left.in_view for other in right.in_view if other.value > 0)
    return Answer((Limit(each, node) for each in values), (*left.gaps, *right.gaps))


def _from_builtin(name: str, call: ast.Call) -> Answer[Limit]:
    match name:
        case "builtins.min()":
            return union(map(limits, call.args))
        case "builtins.max()":
            floor = max(map(_least, call.args))
            return Answer([Limit(floor, call)]) if floor else union(map(limits, call.args))
        case "builtins.round()" | "math.ceil()" | "math.floor()":
            return limits(call.args[0])
        case "builtins.range()[]" | "random.randint()" if len(call.args) > 1:
            return limits(call.args[0])
        case "builtins.len()" | "builtins.range()[]":
            return Answer([Limit(1, call)])
    return Answer((), [Gap("third-party", call, name)])


def _least(operand: ast.expr) -> float:
    """The least that an operand of `max` can be; 0 unless it is made of constants."""
    has_call = any(isinstance(each, ast.Call) for each in ast.walk(operand))
    return 0 if has_call else min((each.value for each in limits(operand).complete() or ()), default=0)


def _put_in(origin: Origin) -> Iterator[Limit]:
    """The numbers among the arguments on the way to a library's value, and those put in the same object elsewhere."""
    if origin.name == "enum.auto()":
        yield Limit(1, origin.node)
    if origin.name.startswith(("types.", "collections.namedtuple")) and isinstance(origin.node, ast.Attribute):
        yield from _given_by_name(module_of(origin.node).program, origin.node.attr)
    step: Origin | None = origin
    while step:
        if isinstance(step.node, ast.Call):
            methods = (method_call(use.node) for use in ask.uses(step.node).in_view)
            calls = [step.node, *(each[1] for each in methods if each and each[0] in ("set", "put", "put_nowait"))]
            defaults = (each.value for call in calls for each in call.keywords if each.arg == "default")
            for value in (*(each for call in calls for each in call.args), *defaults):
                yield from _numbers(value, (), (SOME,))
        step = step.base


def _numbers(value: ast.AST, *paths: Path) -> Iterator[Limit]:
    for each in union(ask.origins(value, path) for path in paths).in_view:
        if (number := integer(each.node)) is not None:
            yield Limit(number, each.node)


def _name_of(node: ast.AST) -> str:
    return node.arg if isinstance(node, ast.arg) else last_name(getattr(node, "target", node))


@remembered
def _given_by_name(program: Program, name: str) -> list[Limit]:
    """Where a parameter or a field is filled from out of view: the numbers that the project may hand it by name."""
    values: list[ast.AST] = []
    paths = sorted({*program.having("keywords", name), *program.having("strings", name)}) if name else []
    for module in program.modules(path for path in paths if not program.is_test(path)):
        for node in ast.walk(module.tree):
            match node:
                case ast.Call(args=[_, key, value]) if string(key) == name and last_name(node.func) == "setattr":
                    values.append(value)
                case ast.Call() if (given := keyword(node, name)) and integer(given) and _may_hand_on(node, name):
                    values.append(given)
                case ast.Dict() if passed_to(node) and (item := (dict_items(node) or {}).get(name)):
                    values += [item] if _may_hand_on(passed_to(node), name) else []
    return [limit for value in values for limit in _numbers(value, ())]


def _may_hand_on(call: ast.Call | None, name: str) -> bool:
    """Whether a callee may pass a named value on: it takes any keywords, is not known, or is the standard library's."""
    assert call

    def may(callee: Origin) -> bool:
        if callee.kind == "external":
            return callee.name.partition(".")[0] in sys.stdlib_module_names
        return not isinstance(callee.node, Function) or all(each.arg != name for each in callee.node.args.args)

    found = ask.near(call.func)
    if found.gaps and isinstance(call.func, ast.Attribute):
        # A decorator gives a function ways to be called, as in `task.delay(...)`.
        return bool(found.example(may) or ask.near(call.func.value).example(lambda each: each.kind == "function"))
    return found.may(may)


def _written_under_its_key(value: ast.AST, read: ast.AST) -> Iterator[Limit]:
    """Where a limit is read by name from out of view: the numbers that nearby dicts and settings give that name."""
    key = last_name(read) if isinstance(read, ast.Attribute) else None
    for text in (each for each in module_of(read).strings if each.value == key):
        number = (dict_items(parent(text)) or {}).get(str(key))
        if isinstance(number, ast.Constant) and type(number.value) is int:
            yield Limit(number.value, number)
    yield from (Limit(number, read, path) for number, path in numbers_in_files.given_to(value, read, "max_tokens"))
