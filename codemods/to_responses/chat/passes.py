"""What a stream loop does with each kind of Chat chunk, found by running its body in the abstract."""

import ast
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from to_responses.chat.chunks import DELTA_KEYS, TEXT, Chunk, Pass, Value, dict_test
from to_responses.chat.results import Access, Consumer, Loop
from to_responses.python.flow import ask, catching
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import inside, parent
from to_responses.python.source.shapes import keyword, last_name, presence_test, string

_ALWAYS_THERE = ("delta", "index", "id", "model", "created", "object")
_PRINT = {"builtins.print", "rich.print", "rich.console.Console().print"}
_WRITE = {"sys.stdout.write", "sys.stderr.write", "builtins.open().write", "io.StringIO().write"}


@dataclass
class Body:
    """A loop's body. `fields` are its reads of a chunk's fields; `parts` are the chunk, choice and delta, by kind."""

    loop: Consumer
    old: bool
    fields: dict[ast.AST, Access] = field(default_factory=dict)
    parts: dict[ast.AST, str] = field(default_factory=dict)
    chunk_aliases: Collection[ast.AST] = ()
    """Every place that one of those parts passes."""
    _passes: dict[frozenset[tuple[str, Value]], Pass] = field(default_factory=dict)

    def __getitem__(self, chunk: Chunk) -> Pass:
        if (key := frozenset(chunk.items())) not in self._passes:
            self._passes[key] = _Machine(self, chunk).run()
        return self._passes[key]

    def acts_on(self, chunk: Chunk) -> bool:
        """Whether the body does more with a chunk than repeat, for no text, what it does with every piece of text."""
        this, text = self[chunk], self[TEXT]
        special = any(
            each not in text.effects or (surely and not text.effects[each]) for each, surely in this.effects.items()
        )
        uses_none = this.uses_none and this.effects
        stale = this.unbound & text.bound - text.unbound
        return bool(special or stale or this.stands_out or this.counts or this.surely_leaves or uses_none)


def pass_over_empty_text(loop: Loop) -> Pass | None:
    """What a loop over pieces of text does with an empty one."""
    if not isinstance(loop.target, ast.Name):
        return None
    machine = _Machine(Body(loop, old=False), {})
    machine.bind(loop.target, Value.EMPTY)
    return machine.run()


class _Raised(Exception):
    def __init__(self, node: ast.AST, error: type[Exception]) -> None:
        self.node = node
        self.error = error


class _Machine:
    def __init__(self, body: Body, chunk: Chunk) -> None:
        self.body = body
        self.loop = body.loop
        self.chunk = chunk
        self.names: dict[str, Value] = {}
        self.result = Pass()
        self.may_have_left = False
        self.absent: list[Value] = []
        self.attempts: list[tuple[ast.Try, list[ast.ExceptHandler]]] = []
        """The `try` statements that the pass is in, each with the handlers that a read has raised to."""

    def run(self) -> Pass:
        if isinstance(self.loop, ast.comprehension):
            self.comprehension(self.loop)
        elif isinstance(self.loop, ast.For | ast.AsyncFor):
            self.block(self.loop.body, True)
        return self.result

    def comprehension(self, loop: ast.comprehension) -> None:
        outcomes = []
        try:
            for test in loop.ifs:
                outcomes.append(self.value(test))
                if outcomes[-1] in (Value.NONE, Value.EMPTY):
                    return
            for child in ast.iter_child_nodes(parent(loop)):
                if child is not loop:
                    self.consume(child)
        except _Raised as raised:
            self.throw(raised, Value.UNKNOWN not in outcomes)
        self.result.effects[loop] = Value.UNKNOWN not in outcomes

    def block(self, statements: list[ast.stmt], surely: bool) -> bool:
        """Run statements, and say whether they always leave the pass."""
        try:
            return any(self.statement(each, surely) for each in statements)
        except _Raised as raised:
            self.throw(raised, surely and not self.may_have_left)
            return True

    def throw(self, raised: _Raised, surely: bool) -> None:
        self.result.raises[raised.node] = surely
        for attempt, reached in reversed(self.attempts):
            for handler in attempt.handlers:
                if catching.clause(handler).may_take(catching.lineage(raised.error)):
                    reached.append(handler)
                    return
        self.result.stands_out = True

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
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target=target, value=ast.expr() as value):
                if isinstance(target, ast.Name) and self.is_local(target) and self.is_plain(value):
                    self.bind(target, self.substitute(value))
                    return False
                self.keep(value)
            case ast.AugAssign(op=ast.Add()) if self.value(node.value) is Value.EMPTY:
                return False
            case ast.Expr(value=ast.Call() as call) if self.prints_nothing(call):
                return False
            case ast.For() | ast.AsyncFor():
                items = self.value(node.iter)
                self.result.stands_out |= items is Value.NONE
                if items not in (Value.NONE, Value.EMPTY):
                    left = self.may_have_left
                    self.block(node.body, False)
                    self.may_have_left = left
                self.block(node.orelse, False)
                return False
            case ast.Try():
                return self.attempt(node, surely)
        return self.effect(node, surely)

    def effect(self, node: ast.stmt, surely: bool) -> bool:
        children, start = list(ast.iter_child_nodes(node)), len(self.absent)
        for child in sorted(children, key=lambda each: isinstance(getattr(each, "ctx", None), ast.Store)):
            if not isinstance(child, ast.stmt):
                self.consume(child)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) and last_name(node.value.func) == "print":
            # An empty piece still prints a line.
            self.result.uses_none |= bool(self.absent[start:])
        self.result.effects[node] = surely and not self.may_have_left
        for child in children:
            if isinstance(child, ast.stmt):
                self.block([child], False)
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
            self.bind(node.targets[0], Value.UNKNOWN)
        return isinstance(node, ast.Break | ast.Return | ast.Raise)

    def attempt(self, node: ast.Try, surely: bool) -> bool:
        before = len(self.result.effects)
        self.attempts.append((node, []))
        leaves = self.block(node.body, surely)
        reached = self.attempts.pop()[1]
        may_fail = len(self.result.effects) > before
        leaves = leaves or self.block(node.orelse, surely and not reached)
        for handler in node.handlers if may_fail else reached:
            before = len(self.result.effects)
            is_the_way_on = leaves and reached == [handler] and not may_fail
            handled = self.block(handler.body, surely) if is_the_way_on else self.perhaps(handler.body)
            leaves = leaves and handled
            self.result.stands_out |= handler in reached and len(self.result.effects) > before
        return self.block(node.finalbody, surely) or leaves

    def perhaps(self, statements: list[ast.stmt]) -> bool:
        before = dict(self.names)
        leaves = self.block(statements, False)
        self.names = before if leaves else _either(before, self.names)
        return leaves

    def bind(self, target: ast.Name, value: Value) -> None:
        self.names[target.id] = value
        self.result.bound.add(target.id)

    def keep(self, node: ast.expr) -> None:
        """Note a value that outlasts the pass. Were it the chunk itself or its lack of text, the last chunk shows."""
        if not isinstance(node, ast.Constant | ast.List | ast.Tuple):
            self.result.stands_out |= self.value(node) is Value.EMPTY or node in self.body.chunk_aliases

    def branch(self, node: ast.If, surely: bool) -> bool:
        outcome = self.value(node.test)
        if outcome is not Value.UNKNOWN:
            return self.block(node.body if outcome is Value.FULL else node.orelse, surely)
        before = dict(self.names)
        leaves = self.block(node.body, False)
        taken, self.names = self.names, before
        leaves = self.block(node.orelse, False) and leaves
        self.names = _either(taken, self.names)
        return leaves

    def is_local(self, target: ast.Name) -> bool:
        """Whether a name is only read later in the same pass."""
        reads = variable(target).reached(target)
        if isinstance(self.loop, ast.comprehension):
            return all(inside(read, parent(self.loop)) for read in reads)
        return all(inside(read, self.loop) and _comes_after(read, parent(target)) for read in reads)

    def is_plain(self, node: ast.expr) -> bool:
        return all(
            each in self.body.fields or last_name(each.func) == "len"
            for each in ast.walk(node)
            if isinstance(each, ast.Call)
        )

    def prints_nothing(self, call: ast.Call) -> bool:
        silent = _PRINT if string(keyword(call, "end")) == "" else _WRITE
        if len(call.args) != 1 or not ask.objects(call.func).must(lambda each: each.name in silent):
            return False
        return self.value(call.args[0]) is Value.EMPTY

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
        chooses = isinstance(node, ast.IfExp | ast.BoolOp) or node in self.body.fields
        if missing and (
            isinstance(node, ast.Compare | ast.UnaryOp) or (chooses and value not in (Value.EMPTY, Value.NONE))
        ):
            self.result.uses_none = True
        return value

    def value(self, node: ast.AST) -> Value:
        value = self.evaluate(node)
        if value in (Value.NONE, Value.EMPTY) and (node in self.body.fields or isinstance(node, ast.Name)):
            self.absent.append(value)
        if value is Value.EMPTY and not isinstance(node, ast.Constant):
            self.result.empty.add(node)
        return value

    def evaluate(self, node: ast.AST) -> Value:
        if node in self.body.fields:
            return self.read(self.body.fields[node])
        if node in self.body.parts:
            return self.part(node)
        return self.compute(node)

    def compute(self, node: ast.AST) -> Value:
        match node:
            case ast.Name():
                self.result.unbound |= {node.id} - self.names.keys()
                return self.names.get(node.id, Value.UNKNOWN)
            case ast.Constant():
                return Value.NONE if node.value is None else _truth(bool(node.value))
            case ast.List(elts=[]) | ast.Tuple(elts=[]):
                return Value.EMPTY
            case ast.NamedExpr():
                self.bind(node.target, self.value(node.value))
                self.result.stands_out |= not self.is_local(node.target)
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
            case ast.Call(func=ast.Name(id="len" | "bool" as name), args=[inner]):
                value = self.value(inner)
                self.result.stands_out |= name == "len" and value is Value.NONE
                return value
            case ast.Attribute(value=inner) | ast.Subscript(value=inner) if isinstance(inner, ast.Name) or (
                inner in self.body.fields
            ):
                self.result.stands_out |= self.value(inner) is Value.NONE
        for child in ast.iter_child_nodes(node):
            self.consume(child)
        return Value.UNKNOWN

    def read(self, found: Access) -> Value:
        self.value(found.receiver)
        self.result.evaluated.add(found.node)
        missing = self.body.old and found.name in DELTA_KEYS and found.name not in self.chunk
        if found.is_probe:
            return _truth(missing != found.when_there)
        if missing and found.default:
            self.absent.append(Value.NONE)
            return self.value(found.default)
        if missing and found.style != "get":
            raise _Raised(found.node, KeyError if found.style == "key" else AttributeError)
        if found.name == "delta":
            return self.delta()
        if found.name == "index":
            return Value.UNKNOWN
        return Value.FULL if found.name in _ALWAYS_THERE else self.chunk.get(found.name, Value.NONE)

    def part(self, node: ast.AST) -> Value:
        if isinstance(node, ast.Subscript) and self.value(node.value) is Value.EMPTY:
            raise _Raised(node, IndexError)
        if isinstance(node, ast.Name) and self.names.get(node.id) is Value.NONE:
            return Value.NONE
        if isinstance(node, ast.NamedExpr | ast.IfExp | ast.BoolOp):
            return self.compute(node)
        return self.delta() if self.body.parts[node] == "delta" else Value.FULL

    def delta(self) -> Value:
        return _truth(not self.body.old or any(key in self.chunk for key in DELTA_KEYS))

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
        self.result.stands_out |= right is Value.NONE and isinstance(node.ops[0], ast.In | ast.NotIn)
        if left is Value.UNKNOWN:
            return left
        if (test := dict_test(subject)) and self.body.parts.get(subject) == "delta":
            return _truth((left is Value.FULL) == test[1])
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


def _comes_after(read: ast.Name, assignment: ast.AST) -> bool:
    return (read.lineno, read.col_offset) >= (
        getattr(assignment, "end_lineno", 0),
        getattr(assignment, "end_col_offset", 0),
    )


def _either(one: Mapping[str, Value], other: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value if other[name] is value else Value.UNKNOWN for name, value in one.items() if name in other}
