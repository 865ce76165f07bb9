"""Chat let a legacy function call go unanswered, or a result stand alone. Responses refuses both."""

import ast
from collections.abc import Iterable

from to_responses.chat.results import Read, access
from to_responses.chat.showing import DUMPS, is_only_shown
from to_responses.chat.turns import Conversation
from to_responses.python.flow import ask, errors
from to_responses.python.flow.values import At
from to_responses.python.index.module import block_of, index_in_block
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, inside, parent, statement_of
from to_responses.python.source.shapes import called, is_argument_of, none_test, passed_to, string
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request import history

UNPAIRED_CALL = Reason(
    "unpaired-call",
    "Responses needs each function call and its result in the history, and only one may be added {where}. "
    "Add the other, or rerun with --accept unpaired-call.",
    "unpaired-call",
)


def check(draft: Draft, talk: Conversation) -> None:
    for node in _unpaired(draft, talk)[:1]:
        draft.hold(UNPAIRED_CALL, node)


def completes_pairs(draft: Draft, talk: Conversation) -> bool:
    return draft.waives(UNPAIRED_CALL) and bool(_unpaired(draft, talk))


def _unpaired(draft: Draft, talk: Conversation) -> list[ast.AST]:
    results = [turn.node for turn in talk.unusual if turn.roles == {"function"}]
    dumps = [part for each in talk.unseen for part in _dumped(each.node)]
    sources = [*talk.replies, *(site for each in dumps for site in draft.run.results.origins(each).sites)]
    replies = [site for site in sources if site.request.may_be_true("functions")]
    made = [turn.node for turn in talk.unusual if turn.has("function_call")]
    made += [each for site in replies for read in draft.run.results.by_site[site] for each in _as_entry(draft, read)]
    if not results:
        return [*(site.node for site in replies), *(() if talk.unseen else made)]
    if not made:
        return [*results]
    if apart := [each for each in (*made, *results) if _is_written_apart(each, made, results, talk)]:
        return apart
    answers = _Answers([place for each in results for place in _additions(each)], talk)
    return [each for each in made if not all(map(answers.follow, _additions(each)))]


def _is_written_apart(node: ast.AST, made: list[ast.AST], results: list[ast.AST], talk: Conversation) -> bool:
    """Whether a list display has a message where the other half of a pair belongs."""
    items: list[ast.AST] = [*above.elts] if isinstance(above := parent(node), ast.List) else [node]
    index, others = (items.index(node) - 1, made) if node in results else (items.index(node) + 1, results)
    return 0 <= index < len(items) and items[index] not in others and any(items[index] is it.node for it in talk.turns)


def _dumped(node: ast.AST) -> list[ast.expr]:
    """`x`, for `x.model_dump()`."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name, value=subject)) if name in DUMPS:
            return [subject]
    return []


def _as_entry(draft: Draft, read: Read) -> list[ast.AST]:
    """The reply, or a dump of it, where it is on its way into a history."""
    found = access(read.node)
    if read.kind != "message":
        return []
    if found and found.name in DUMPS:
        return list(filter(None, [called(found.node)]))
    if is_argument_of(read.node, "dict"):
        return [parent(read.node)]
    return [read.node] if history.joins_history(read.kind, At(*read.use), draft.run.sites_at) else []


def _is_handed_on(at: At) -> bool:
    placed = isinstance(parent(at.node), ast.List) or passed_to(at.node) is not None
    return not at.path and placed and not is_only_shown(at.node)


def _additions(message: ast.AST) -> list[ast.AST]:
    """The places where a message is put in a list, or given to a function that does so."""
    found = ask.uses_until(message, _is_handed_on).where(lambda each: _is_handed_on(At(*each))).complete()
    return [each.node for each in found or ()] or [message]


class _Answers:
    """Runs the code after a call in the abstract. A verdict says whether every path adds a result, or raises.

    It is None while some path is still going on.
    """

    def __init__(self, results: list[ast.AST], talk: Conversation) -> None:
        self.results = results
        self.renewals = [] if talk.unseen else [list(errors.way_up([each])) for each in talk.lists]
        self.entered: set[ast.AST] = set()

    def follow(self, call: ast.AST) -> bool:
        self.entered = set()
        attempts = errors.attempts_on_way_up([call])
        return self._from(statement_of(call)) and not any(map(self._goes_on_unanswered, attempts))

    def _goes_on_unanswered(self, attempt: ast.Try | ast.TryStar) -> bool:
        """Whether a handler lets the program use the history again after an error between a call and its result."""
        is_new_each_time = all(any(inside(each, attempt) for each in made) for made in self.renewals)
        return not (self.renewals and is_new_each_time) and not all(self._block(each.body) for each in attempt.handlers)

    def _from(self, start: ast.stmt, skip: int = 0) -> bool:
        verdict = self._block(block_of(start)[index_in_block(start) + skip :])
        if verdict is not None:
            return verdict
        above = parent(start)
        if isinstance(above, Def) and above not in self.entered:
            return self._in_callers(above)
        return isinstance(above, ast.If | ast.With | ast.AsyncWith | ast.Try) and self._from(above, 1)

    def _in_callers(self, function: Def) -> bool:
        self.entered.add(function)
        return ask.callers(function).must(lambda each: self._from(statement_of(each.node), 1))

    def _block(self, statements: Iterable[ast.stmt]) -> bool | None:
        return next((verdict for each in statements if (verdict := self._statement(each)) is not None), None)

    def _statement(self, node: ast.stmt) -> bool | None:
        match node:
            case ast.If() if (present := _tests_for_call(node.test)) is not None:
                return self._block(node.body if present else node.orelse)
            case ast.While() if _tests_for_call(node.test):
                return self._block(node.body)
            case ast.If():
                return self._either(node.body, node.orelse)
            case ast.Try():
                verdict = self._either([*node.body, *node.orelse], *(each.body for each in node.handlers))
                return self._block(node.finalbody) or verdict
            case ast.With() | ast.AsyncWith():
                return self._block(node.body)
            case ast.Raise():
                return True
        if not hasattr(node, "body") and not isinstance(node, ast.Match) and self._answers(node):
            return True
        leaves = any(isinstance(each, ast.Return | ast.Break | ast.Continue) for each in ast.walk(node))
        return False if leaves and not isinstance(node, Def) else None

    def _either(self, *blocks: list[ast.stmt]) -> bool | None:
        verdicts = set(map(self._block, blocks))
        return False if False in verdicts else None if None in verdicts else True

    def _answers(self, statement: ast.stmt) -> bool:
        if any(inside(each, statement) for each in self.results):
            return True
        called = (
            ask.targets(ask.invocation(each)).complete() for each in ast.walk(statement) if isinstance(each, ast.Call)
        )
        return any(found and all(map(self._body_answers, found)) for found in called)

    def _body_answers(self, function: ast.AST) -> bool:
        if not isinstance(function, Def) or function in self.entered:
            return False
        self.entered.add(function)
        verdict = self._block(function.body)
        self.entered.remove(function)
        return bool(verdict)


def _tests_for_call(test: ast.expr) -> bool | None:
    """How a test comes out if the reply has a function call; None if that does not decide it."""
    match test:
        case ast.UnaryOp(op=ast.Not()):
            return None if (inner := _tests_for_call(test.operand)) is None else not inner
        case ast.BoolOp():
            outcomes = set(map(_tests_for_call, test.values))
            return outcomes.pop() if len(outcomes) == 1 else None
        case ast.Compare() if found := none_test(test.left):
            return found[1] if _tests_for_call(test.left) else None
        case ast.Compare(ops=[operator]) if "function_call" in map(string, (test.left, *test.comparators)):
            return isinstance(operator, ast.Eq | ast.In)
        case ast.NamedExpr():
            return _tests_for_call(test.value)
        case ast.Name():
            values = [getattr(parent(each), "value", None) for each in variable(test).reaching(test)]
            return all(each and not isinstance(each, ast.Name) and _tests_for_call(each) for each in values) or None
    receivers = [getattr(test, "value", None), getattr(getattr(test, "func", None), "value", None)]
    reads = (access(each) for each in (*receivers, *getattr(test, "args", ())[:1]) if each)
    return any(each and each.node is test and each.name == "function_call" for each in reads) or None
