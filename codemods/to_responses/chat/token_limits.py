"""The numbers that a token limit can be."""

import ast
import operator
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from to_responses.chat import environment
from to_responses.chat.requests import given
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import dict_items, last_name, string

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: lambda base, exponent: abs(base) ** min(exponent, 4),
}
_SETTINGS_FILES = (".json", ".yaml", ".yml", ".toml", ".ini", ".cfg")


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
    hints = [limit for node in unseen for limit in _written_under_its_key(node)]
    return Answer({each.value: each for each in (*hints, *found.in_view)}.values(), found.gaps)


def _from_origin(origin: Origin) -> Answer[Limit]:
    node = origin.node
    if origin.kind == "env":
        given_values = environment.values(module_of(node), origin.name) if origin.name else []
        numbers = (Limit(int(each.text), node, each.place) for each in given_values if each.text.isdecimal())
        return Answer(numbers, [Gap("setting", node, origin.name)])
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


def _written_under_its_key(read: ast.AST) -> Iterator[Limit]:
    """Where a limit is read by name from out of view: the numbers that nearby dicts and settings give that name."""
    key = last_name(read) if isinstance(read, ast.Attribute) else "max_tokens"
    module = module_of(read)
    for text in (each for each in module.strings if each.value == key):
        number = (dict_items(parent(text)) or {}).get(key)
        if isinstance(read, ast.Attribute) and isinstance(number, ast.Constant) and type(number.value) is int:
            yield Limit(number.value, number)
    for path in _settings_named_in(module):
        found = re.findall(rf"""\b{key}["']?\s*[:=]\s*(\d+)\b""".encode(), module.whole.project.read(path))
        yield from (Limit(int(each), read, path) for each in found)


@remembered
def _settings_named_in(module: Module) -> list[str]:
    texts = (string(each) or "" for each in ast.walk(module.tree))
    names = {posixpath.basename(each) for each in texts if each.endswith(_SETTINGS_FILES)}
    return [path for path in module.whole.project.others if posixpath.basename(path) in names] if names else []
