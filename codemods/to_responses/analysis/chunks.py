"""What a stream loop does with each kind of Chat chunk, found by running its body in the abstract."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum

from to_responses.analysis.module import inside, parent
from to_responses.analysis.results import Loop
from to_responses.analysis.shapes import keyword, last_name, presence_test, string
from to_responses.analysis.variables import variable


class Value(Enum):
    NONE = "None"
    EMPTY = "false, but not None"
    FULL = "true"
    UNKNOWN = "anything"


Chunk = Mapping[str, Value]
"""The fields that a chunk has. All others are None."""

_CHOICE = {"choices": Value.FULL}
OPENING: Chunk = {**_CHOICE, "content": Value.EMPTY}
TEXT: Chunk = {**_CHOICE, "content": Value.FULL}
REFUSAL: Chunk = {**_CHOICE, "refusal": Value.FULL}
CALL: Chunk = {**_CHOICE, "tool_calls": Value.FULL}
FINISH: Chunk = {**_CHOICE, "finish_reason": Value.FULL}
USAGE: Chunk = {"choices": Value.EMPTY, "usage": Value.FULL}
BLANK: Chunk = _CHOICE


@dataclass
class Pass:
    """One pass through the body. `effects` says of each statement that does something whether it surely runs."""

    effects: dict[ast.AST, bool] = field(default_factory=dict)
    evaluated: set[ast.AST] = field(default_factory=set)
    uses_none: bool = False
    tests_none: bool = False
    may_skip: bool = False

    @property
    def counts(self) -> bool:
        return any(
            isinstance(each, ast.AugAssign) and type(getattr(each.value, "value", None)) is int for each in self.effects
        )

    @property
    def leaves(self) -> bool:
        return any(isinstance(each, ast.Break | ast.Return | ast.Raise) for each in self.effects)


def run(loop: Loop, fields: Mapping[ast.AST, str], chunk: Chunk) -> Pass:
    """`fields` names the field that each node reads; "" is a part that is always there, such as the delta."""
    machine = _Machine(loop, fields, chunk)
    if isinstance(loop, ast.comprehension):
        machine.comprehension(loop)
    else:
        machine.block(loop.body, True)
    return machine.result


class _Machine:
    def __init__(self, loop: Loop, fields: Mapping[ast.AST, str], chunk: Chunk) -> None:
        self.loop = loop
        self.fields = fields
        self.chunk = chunk
        self.names: dict[str, Value] = {}
        self.result = Pass()
        self.may_have_left = False
        self.absent: list[Value] = []

    def comprehension(self, loop: ast.comprehension) -> None:
        outcomes = []
        for test in loop.ifs:
            outcomes.append(self.value(test))
            if outcomes[-1] in (Value.NONE, Value.EMPTY):
                return
        for child in ast.iter_child_nodes(parent(loop)):
            if child is not loop:
                self.consume(child)
        self.result.effects[loop] = Value.UNKNOWN not in outcomes

    def block(self, statements: list[ast.stmt], surely: bool) -> bool:
        """Run statements, and say whether they always leave the pass."""
        return any(self.statement(each, surely) for each in statements)

    def statement(self, node: ast.stmt, surely: bool) -> bool:
        match node:
            case ast.If():
                return self.branch(node, surely)
            case ast.Continue():
                self.may_have_left = True
                self.result.may_skip |= not surely and bool(self.result.effects)
                return True
            case ast.Pass():
                return False
            case ast.Assign(targets=[ast.Name() as target]) if self.is_local(target) and self.is_plain(node.value):
                self.names[target.id] = self.substitute(node.value)
                return False
            case ast.AugAssign(op=ast.Add()) if self.value(node.value) is Value.EMPTY:
                return False
            case ast.Expr(value=ast.Call() as call) if self.prints_nothing(call):
                return False
            case ast.For() | ast.AsyncFor():
                if self.value(node.iter) not in (Value.NONE, Value.EMPTY):
                    left = self.may_have_left
                    self.block(node.body, False)
                    self.may_have_left = left
                self.block(node.orelse, False)
                return False
            case ast.Try():
                blocks = [node.body, node.orelse, node.finalbody]
                before = len(self.result.effects)
                leaves = any(self.block(each, surely) for each in blocks)
                for handler in node.handlers if len(self.result.effects) > before else ():
                    self.block(handler.body, False)
                return leaves and not node.handlers
        self.result.effects[node] = surely and not self.may_have_left
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and last_name(node.value.func) == "print":
            # An empty piece still prints a line.
            self.result.uses_none |= any(self.value(each) is Value.EMPTY for each in node.value.args)
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.stmt):
                self.statement(child, False)
            else:
                self.consume(child)
        return isinstance(node, ast.Break | ast.Return | ast.Raise)

    def branch(self, node: ast.If, surely: bool) -> bool:
        outcome = self.value(node.test)
        if outcome is not Value.UNKNOWN:
            return self.block(node.body if outcome is Value.FULL else node.orelse, surely)
        before = dict(self.names)
        leaves = self.block(node.body, False)
        taken, self.names = self.names, before
        leaves = self.block(node.orelse, False) and leaves
        self.names = {name: value for name, value in self.names.items() if taken.get(name) is value}
        return leaves

    def is_local(self, target: ast.Name) -> bool:
        """Whether a name is only read later in the same pass."""
        reads = variable(target).reached(target)
        return all(inside(read, self.loop) and read.lineno > target.lineno for read in reads)

    def is_plain(self, node: ast.expr) -> bool:
        return all(
            each in self.fields or last_name(each.func) == "len"
            for each in ast.walk(node)
            if isinstance(each, ast.Call)
        )

    def prints_nothing(self, call: ast.Call) -> bool:
        silent = (last_name(call.func) == "print" and string(keyword(call, "end")) == "") or last_name(
            call.func
        ) == "write"
        return silent and len(call.args) == 1 and self.value(call.args[0]) is Value.EMPTY

    def consume(self, node: ast.AST) -> None:
        """Evaluate something whose value is used, not merely tested."""
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            self.names.pop(node.id, None)
        elif self.substitute(node) is Value.NONE and not isinstance(node, ast.Constant):
            self.result.uses_none = True

    def substitute(self, node: ast.AST) -> Value:
        """Evaluate a value, noting if it is made from there being no text, as `text or "[DONE]"` is."""
        start = len(self.absent)
        value = self.value(node)
        missing = self.absent[start:]
        if isinstance(node, ast.Compare | ast.UnaryOp) and Value.NONE in missing:
            self.result.uses_none = self.result.tests_none = True
        elif isinstance(node, ast.IfExp | ast.BoolOp) and missing and value not in (Value.EMPTY, Value.NONE):
            self.result.uses_none = True
            self.result.tests_none |= isinstance(node, ast.IfExp)
        return value

    def value(self, node: ast.AST) -> Value:
        value = self.evaluate(node)
        if value in (Value.NONE, Value.EMPTY) and (node in self.fields or isinstance(node, ast.Name)):
            self.absent.append(value)
        return value

    def evaluate(self, node: ast.AST) -> Value:
        if node in self.fields:
            self.result.evaluated.add(node)
            for child in ast.iter_child_nodes(node):
                self.value(child)
            return self.chunk.get(self.fields[node], Value.NONE) if self.fields[node] else Value.FULL
        match node:
            case ast.Name():
                return self.names.get(node.id, Value.UNKNOWN)
            case ast.Constant():
                return Value.NONE if node.value is None else _truth(bool(node.value))
            case ast.List(elts=[]) | ast.Tuple(elts=[]):
                return Value.EMPTY
            case ast.NamedExpr():
                self.names[node.target.id] = self.value(node.value)
                return self.names[node.target.id]
            case ast.UnaryOp(op=ast.Not()):
                inner = self.value(node.operand)
                return inner if inner is Value.UNKNOWN else _truth(inner is not Value.FULL)
            case ast.BoolOp():
                return self.chain(node)
            case ast.IfExp() if (outcome := self.value(node.test)) is not Value.UNKNOWN:
                return self.value(node.body if outcome is Value.FULL else node.orelse)
            case ast.Compare(ops=[_]):
                return self.comparison(node)
            case ast.Call(func=ast.Name(id="len" | "bool"), args=[inner]):
                return self.value(inner)
        for child in ast.iter_child_nodes(node):
            self.consume(child)
        return Value.UNKNOWN

    def chain(self, node: ast.BoolOp) -> Value:
        doubtful = False
        for operand in node.values:
            value = self.value(operand)
            if value is not Value.UNKNOWN and (value is Value.FULL) != isinstance(node.op, ast.And):
                return Value.EMPTY if doubtful and value is Value.NONE else value
            doubtful = doubtful or value is Value.UNKNOWN
        return Value.UNKNOWN if doubtful else value

    def comparison(self, node: ast.Compare) -> Value:
        left, right = self.value(node.left), self.value(node.comparators[0])
        subject = (
            node.left.args[0] if isinstance(node.left, ast.Call) and last_name(node.left.func) == "len" else node.left
        )
        if left is Value.UNKNOWN:
            return left
        if (test := presence_test(subject)) and test[0] is node:
            return _truth((left is not Value.NONE if subject is node.left else left is Value.FULL) == test[1])
        if isinstance(node.ops[0], ast.Eq | ast.NotEq) and right is not Value.UNKNOWN and left is not right:
            return _truth(isinstance(node.ops[0], ast.NotEq))
        elements = getattr(node.comparators[0], "elts", None)
        if left is Value.NONE and elements and all(map(string, elements)):
            return _truth(isinstance(node.ops[0], ast.NotIn))
        return Value.UNKNOWN


def _truth(value: bool) -> Value:
    return Value.FULL if value else Value.EMPTY
