"""Which bindings of a name reach which of its reads, following the control flow of its scope."""

import ast
from collections import defaultdict
from collections.abc import Iterable

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, Scope, module_of, scope_of
from to_responses.python.source.nodes import Comprehension, ancestors, bound_name, parent, statement_of
from to_responses.python.source.shapes import LEAVES_BLOCK

State = frozenset[ast.AST]
NOTHING: State = frozenset()


class Variable:
    """A name in the scope that owns it."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.bindings: list[ast.AST] = []
        self.reads: list[ast.Name] = []
        self._reaching: dict[ast.AST, list[ast.AST]] | None = None
        self._reached: dict[ast.AST, list[ast.Name]] = defaultdict(list)

    def reaching(self, read: ast.AST) -> list[ast.AST]:
        return self.bindings if len(self.bindings) < 2 else self._solved()[read]

    def reached(self, binding: ast.AST) -> list[ast.Name]:
        if len(self.bindings) < 2:
            return self.reads
        self._solved()
        return self._reached[binding]

    def _solved(self) -> dict[ast.AST, list[ast.AST]]:
        if self._reaching is None:
            # A nested function may run at any time: its reads see every binding, and its bindings reach every read.
            anytime = {binding for binding in self.bindings if not self._runs_here(binding)}
            seen = _Walk(self.scope, filter(self._runs_here, [*self.reads, *self.bindings])).seen
            order = {binding: index for index, binding in enumerate(self.bindings)}
            self._reaching = {}
            for read in self.reads:
                found = sorted(seen[read] | anytime, key=order.__getitem__) if read in seen else self.bindings
                self._reaching[read] = found
                for binding in found:
                    self._reached[binding].append(read)
        return self._reaching

    def _runs_here(self, node: ast.AST) -> bool:
        return scope_of(node).frame is self.scope


@remembered
def variable(node: ast.AST) -> Variable:
    """The variable that a name reads or binds."""
    name = bound_name(node) or ""
    return variables(module_of(node), name)[_owner(scope_of(node), name)]


def bindings_in(scope: Scope, name: str) -> list[ast.AST]:
    found = variables(scope.module, name).get(scope) if name in scope.module.names else None
    return found.bindings if found else []


@remembered
def variables(module: Module, name: str) -> dict[Scope, Variable]:
    found: dict[Scope, Variable] = {}
    for node in module.names.get(name, ()):
        scope = _owner(scope_of(node), name)
        each = found.get(scope) or found.setdefault(scope, Variable(scope))
        if _reads(node) and isinstance(node, ast.Name):
            each.reads.append(node)
        if _binds(node):
            each.bindings.append(node)
    return found


def _owner(start: Scope, name: str) -> Scope:
    scope = start
    while scope.outer:
        if isinstance(scope.declared.get(name), ast.Global):
            return scope.module.scope
        visible = scope is start or not isinstance(scope.node, ast.ClassDef)
        if visible and name in scope.bound and name not in scope.declared:
            break
        scope = scope.outer
    return scope


def _reads(node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and (isinstance(node.ctx, ast.Load) or isinstance(parent(node), ast.AugAssign))


def _binds(node: ast.AST) -> bool:
    return not isinstance(node, ast.Name) or isinstance(node.ctx, ast.Store)


class _Walk:
    """Runs a scope's statements in the abstract, visiting only those that mention the variable or jump."""

    def __init__(self, scope: Scope, nodes: Iterable[ast.AST]) -> None:
        self.seen: dict[ast.AST, State] = {}
        self.events: dict[ast.AST, list[ast.AST]] = defaultdict(list)
        self.relevant: set[ast.AST] = set(scope.jumps)
        self.loops: list[dict[type, State]] = []
        self.attempts: list[set[ast.AST]] = []
        start = NOTHING
        for node in dict.fromkeys(nodes):
            if isinstance(node, ast.arg):
                start = frozenset([node])
            else:
                self.events[statement_of(node)].append(node)
        for statement in [*self.events, *scope.jumps]:
            self.relevant.add(statement)
            for above in ancestors(statement):
                if above in self.relevant:
                    break
                self.relevant.add(above)
        body = getattr(scope.node, "body", None)
        if isinstance(body, list):
            self.block(body, start)

    def block(self, statements: list[ast.stmt], state: State) -> State:
        for statement in statements:
            if statement in self.relevant:
                state = self.statement(statement, state)
        return NOTHING if statements and isinstance(statements[-1], LEAVES_BLOCK) else state

    def statement(self, node: ast.stmt, state: State) -> State:
        match node:
            case ast.For() | ast.AsyncFor() | ast.While():
                return self.loop(node, state)
            case ast.Try() | ast.TryStar():
                return self.attempt(node, state)
            case ast.If():
                state = self.header(node, state)
                return self.block(node.body, state) | self.block(node.orelse, state)
            case ast.With() | ast.AsyncWith():
                state = self.header(node, state)
                swallows = any("suppress" in ast.unparse(item.context_expr) for item in node.items)
                after, during = self.watched(node.body, state)
                return during if swallows else after
            case ast.Match():
                state = self.header(node, state)
                return state.union(*(self.block(case.body, state) for case in node.cases))
            case ast.Break() | ast.Continue() if self.loops:
                self.loops[-1][type(node)] |= state
                return NOTHING
        return self.header(node, state)

    def loop(self, node: ast.For | ast.AsyncFor | ast.While, state: State) -> State:
        jumps: dict[type, State] = {ast.Break: NOTHING, ast.Continue: NOTHING}
        self.loops.append(jumps)
        before = None
        while state != before:
            before = state
            state |= self.block(node.body, self.header(node, state)) | jumps[ast.Continue]
        self.loops.pop()
        if isinstance(node, ast.While):
            endless = isinstance(node.test, ast.Constant) and node.test.value
            state = NOTHING if endless else self.header(node, state)
        return self.block(node.orelse, state) | jumps[ast.Break]

    def attempt(self, node: ast.Try | ast.TryStar, state: State) -> State:
        self.attempts.append(set(state))
        after, during = self.watched(node.body, state)
        during = self.header(node, during)
        after = self.block(node.orelse, after).union(*(self.block(each.body, during) for each in node.handlers))
        self.block(node.finalbody, frozenset(self.attempts.pop()))
        return self.block(node.finalbody, after)

    def watched(self, body: list[ast.stmt], state: State) -> tuple[State, State]:
        """The state after a block, and every state within it."""
        self.attempts.append(set(state))
        return self.block(body, state), frozenset(self.attempts.pop())

    def header(self, statement: ast.stmt, state: State) -> State:
        """Run the reads and bindings that are the statement's own."""
        for node in sorted(self.events.get(statement, ()), key=_evaluation_order):
            if _reads(node):
                self.seen[node] = self.seen.get(node, NOTHING) | state
            if _binds(node):
                state = state | {node} if _may_be_skipped(node, statement) else frozenset([node])
                for attempt in self.attempts:
                    attempt.add(node)
        return state


def _evaluation_order(node: ast.AST) -> tuple[bool, int, int]:
    walrus = _binds(node) and isinstance(parent(node), ast.NamedExpr)
    at = parent(node) if walrus else node
    late = _binds(node) and not walrus and not isinstance(statement_of(node), ast.With | ast.AsyncWith | ast.Match)
    return late, getattr(at, "end_lineno", 0), getattr(at, "end_col_offset", 0)


def _may_be_skipped(binding: ast.AST, statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Match | ast.Try) or (isinstance(statement, ast.AnnAssign) and not statement.value):
        return True
    return isinstance(parent(binding), ast.NamedExpr) and any(
        isinstance(above, ast.BoolOp | ast.IfExp | Comprehension) for above in ancestors(binding)
    )
