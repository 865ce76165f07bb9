"""The kinds of chunk in a Chat stream, and what can come of one pass of a loop over a chunk."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import integer


class Value(Enum):
    NONE = "None"
    EMPTY = "false, but not None"
    FULL = "true"
    UNKNOWN = "anything"


Chunk = Mapping[str, Value]
"""The fields that a chunk has. All others are None."""

BLANK: Chunk = {"choices": Value.FULL}
OPENING: Chunk = {**BLANK, "role": Value.FULL, "content": Value.EMPTY}
TEXT: Chunk = {**BLANK, "content": Value.FULL}
REFUSAL: Chunk = {**BLANK, "refusal": Value.FULL}
CALL: Chunk = {**BLANK, "tool_calls": Value.FULL}
FINISH: Chunk = {**BLANK, "finish_reason": Value.FULL}
USAGE: Chunk = {"choices": Value.EMPTY, "usage": Value.FULL}

DELTA_KEYS = ("role", "content", "refusal", "tool_calls", "function_call")
"""Before SDK 1.0 a delta was a dict with only those of these keys that were sent."""


@dataclass
class Pass:
    """One pass through the body. `effects` says of each statement that does something whether it surely runs."""

    effects: dict[ast.AST, bool] = field(default_factory=dict)
    evaluated: set[ast.AST] = field(default_factory=set)
    empty: set[ast.AST] = field(default_factory=set)
    """The expressions, other than constants, whose value is empty."""
    raises: dict[ast.AST, bool] = field(default_factory=dict)
    """The reads that raise, as of a key that is not there, and whether each surely does."""
    bound: set[str] = field(default_factory=set)
    unbound: set[str] = field(default_factory=set)
    """The names that are read with no value from this pass."""
    uses_none: bool = False
    """Whether its effects are told that there is nothing, as by `yield None`."""
    stands_out: bool = False
    """Whether it fails, handles a failure, or leaves a mark that the next chunk would wipe."""
    may_skip: bool = False

    @property
    def counts(self) -> bool:
        return any(map(_is_count, self.effects))

    @property
    def surely_leaves(self) -> bool:
        return any(surely for each, surely in self.effects.items() if isinstance(each, ast.Break | ast.Return))


def _is_count(node: ast.AST) -> bool:
    match node:
        case ast.AugAssign(value=step) | ast.Assign(value=ast.BinOp(right=step, op=ast.Add() | ast.Sub())):
            return integer(step) is not None
    return False


def dict_test(node: ast.AST) -> tuple[ast.AST, bool] | None:
    """The comparison of `node` with `{}`, and whether it is true for a dict with something in it."""
    match test := parent(node):
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as op], comparators=[ast.Dict(keys=[])]) if test.left is node:
            return test, isinstance(op, ast.NotEq)
    return None
