"""What a call really calls, and the calls that only hand a value back."""

import ast
from collections.abc import Sequence

from to_responses.python.flow import ask, decorators
from to_responses.python.flow.answers import Answer, Gap, split
from to_responses.python.flow.values import Invocation, Use
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import module_of
from to_responses.python.libraries import functions
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import alternatives, called, is_tested, last_name, none_test, passed_to


@ask.invocation.answered_by
@remembered
def invocation(call: ast.Call) -> Invocation:
    if _is_run_at_once(call):
        return Invocation(call, call.args[0], tuple(call.args[1:]), tuple(call.keywords))
    index, found = _runner_index(call), Invocation(call, call.func, tuple(call.args), tuple(call.keywords))
    if index is not None:
        mapped = last_name(call.func) in functions.MAPPERS
        found = Invocation(call, call.args[index], found.args[index + 1 :], () if mapped else found.keywords, mapped)
    partial = _partial_in(found.callee) if index is None or found.keywords else None
    if not partial or _may_replace(found.keywords, partial.keywords):
        return found
    return Invocation(call, partial.args[0], (*partial.args[1:], *found.args), (*partial.keywords, *found.keywords))


def _may_replace(given: Sequence[ast.keyword], bound: Sequence[ast.keyword]) -> bool:
    names, earlier = {each.arg for each in given}, {each.arg for each in bound}
    return bool(names & earlier or (names and earlier and None in names | earlier))


def _is_run_at_once(call: ast.Call) -> bool:
    """Whether a call is a `functools.partial` that is all that a runner is given, so that it stands for the call."""
    runner = parent(call)
    if not isinstance(runner, ast.Call) or runner.args[-1:] != [call] or runner.keywords or not call.args:
        return False
    is_last = _runner_index(runner) == len(runner.args) - 1 and last_name(runner.func) not in functions.MAPPERS
    return is_last and ask.external_name(call.func) == "functools.partial"


def _runner_index(call: ast.Call) -> int | None:
    """Which argument a call runs, if it is that of a runner such as `executor.submit`."""
    name = last_name(call.func)
    index = functions.RUNNERS.get(name, len(call.args))
    if index >= len(call.args):
        return None
    found = ask.near(call.func)
    if name in functions.ONE_OF_A_KIND:
        return None if found.example(lambda each: each.kind == "function") else index
    if found.gaps and isinstance(call.func, ast.Attribute):
        if any(functions.is_runner(f"{each}.{name}") for each in _declared_types(call.func.value)):
            return index
        found = ask.objects(call.func)
    return index if found.must(lambda each: each.kind == "external" and functions.is_runner(each.name)) else None


def _declared_types(name: ast.expr) -> list[str]:
    bindings = variable(name).bindings if isinstance(name, ast.Name) else []
    return [ask.external_name(each) for one in bindings for each in alternatives(getattr(one, "annotation", None))]


def _partial_in(callee: ast.expr) -> ast.Call | None:
    """The `functools.partial(...)` that a callee always is."""
    found = ask.near(callee).only()
    is_partial = found is not None and found.kind == "external" and found.name == "functools.partial()"
    return found.node if found and is_partial and isinstance(found.node, ast.Call) and found.node.args else None


def partial_of(node: ast.AST) -> ast.Call | None:
    """The `functools.partial(...)` that has `node` as an argument, and is called later."""
    call = passed_to(node)
    is_partial = call and call.args and ask.external_name(call.func) == "functools.partial"
    return call if call and is_partial and not _is_run_at_once(call) else None


def passes_through(call: ast.Call) -> ast.expr | None:
    """The expression whose value a call hands back unchanged."""
    func, module = call.func, module_of(call)
    if isinstance(func, ast.Attribute) and func.attr == "result" and not call.args:
        # A future stands for its value.
        found = ask.near(func.value)
        may_be_own = found.example(lambda each: each.kind in ("instance", "class", "module")) and any(
            each.kind == "function" for each in ask.near(func).in_view
        )
        return None if may_be_own else func.value
    if not call.args:
        return None
    if isinstance(last := call.args[-1], ast.Call) and _is_run_at_once(last):
        return last
    if isinstance(func, ast.Call) and len(call.args) == 1 and decorators.is_transparent(func):
        return call.args[0]
    index = functions.PASS_THROUGH.get(ask.external_name(func), len(call.args))
    return call.args[index] if index < len(call.args) else module.whole.subject.passes_through(call)


@ask.invocations.answered_by
def invocations(callable_: ast.AST) -> Answer[Invocation]:
    return among(ask.uses(callable_))


def among(uses: Answer[Use]) -> Answer[Invocation]:
    """Sort the uses of a callable into calls and the rest."""
    return uses.then(_as_invocation)


def _as_invocation(use: Use) -> Answer[Invocation]:
    node, call = use.node, called(use.node) or passed_to(use.node)
    if call and not use.path and (partial := partial_of(node)) and partial.args[0] is node:
        return calls_of_partial(partial)
    if call and not use.path and (found := invocation(call)).callee is node:
        return Answer([found])
    is_idle = is_tested(node) or none_test(node) or last_name(parent(node)) in ("__name__", "__doc__")
    return split([] if is_idle else [Gap("referenced", node)])


def calls_of_partial(partial: ast.Call) -> Answer[Invocation]:
    def as_invocation(use: Use) -> Answer[Invocation]:
        call = None if use.path else called(use.node) or passed_to(use.node)
        found = invocation(call) if call else None
        return split([found if found and found.callee is partial.args[0] else Gap("referenced", use.node)])

    return ask.uses(partial).then(as_invocation)
