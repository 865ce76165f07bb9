"""Fake streams of text. Each gets the event that ends a Responses stream, and the `close` that the helpers call."""

import ast

from to_responses.python.flow import ask
from to_responses.python.index.module import body_scope, module_of, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import last_name
from to_responses.rewrite.changes import Code, Symbol, code
from to_responses.rewrite.statements import owns_lines
from to_responses.test_doubles import running
from to_responses.test_doubles.base import NAMESPACE, Rewrite, Unsupported, items, known, makers

STREAM = "a stream"
_CHAIN: Code = (Symbol("chain", "itertools"),)
_END = code('@(type="response.completed")', NAMESPACE)


def _mock(name: str) -> Code:
    return (Symbol(name, "unittest.mock"),)


def install(rewrite: Rewrite, value: ast.expr) -> bool:
    """Rewrite what the method returns, if it is a list of chunks, `iter` of one, or the call of a generator."""
    inner = value.args[0] if isinstance(value, ast.Call) and last_name(value.func) == "iter" and value.args else value
    generator = _generator(value)
    if not generator and not ask.origins(inner).example(lambda each: isinstance(each.node, ast.List | ast.ListComp)):
        return False
    if rewrite.moved.streams != {"text"}:
        raise Unsupported(value, STREAM)
    is_shared = (generator is not None or inner is not value) and not _is_read_once(rewrite, value)
    if generator:
        if is_shared:
            raise Unsupported(value, STREAM)
        _extend_generator(rewrite, generator, value)
    elif is_shared:
        # A call that finds the chunks used up still needs the closing event.
        _take_chunks(rewrite, inner)
        template = '@(**{"__iter__.side_effect": lambda rest=@: @(rest, [@])})'
        rewrite.enclose(value, code(template, _mock("MagicMock"), value, _CHAIN, _END))
    else:
        _extend_list(rewrite, inner)
        rewrite.enclose(value, code('@(**{"__iter__.return_value": @})', _mock("MagicMock"), value))
    rewrite.outcomes.append(value)
    return True


def _is_read_once(rewrite: Rewrite, iterator: ast.expr) -> bool:
    """Whether an iterator is made anew for each call, or for each test that makes just one."""
    if isinstance(parent(iterator), ast.Return | ast.Lambda):
        return True
    sends = [each.site.node for each in rewrite.drafts if each.site.request.may_be_true("stream")]
    return not running.is_shared(iterator) and all(
        running.runs_once(test, sends) for test in running.tests_around(iterator)
    )


def _take_chunks(rewrite: Rewrite, chunks: ast.expr) -> None:
    rewrite.installed.add(chunks)
    rewrite.chunks += [each for display in makers(chunks) for each in items(chunks, display)]


def _extend_list(rewrite: Rewrite, chunks: ast.expr) -> None:
    _take_chunks(rewrite, chunks)
    # A list in a variable is copied, so nothing may add to it afterwards.
    reads = variable(chunks).reads if isinstance(chunks, ast.Name) else []
    if any(scope_of(each) is not scope_of(chunks) or each.lineno > chunks.lineno for each in reads):
        raise Unsupported(chunks, STREAM)
    if isinstance(chunks, ast.List):
        rewrite.add(chunks, _END)
    elif isinstance(chunks, ast.Name | ast.ListComp):
        rewrite.wrap(chunks, "[*@, @]", _END)
    else:
        raise Unsupported(chunks, STREAM)


def _generator(value: ast.expr) -> Def | None:
    found = ask.origins(value.func).only() if isinstance(value, ast.Call) else None
    function = found.node if found else None
    if isinstance(function, Def) and any(isinstance(each, ast.Yield) for each in body_scope(function).exits):
        return function
    return None


def _extend_generator(rewrite: Rewrite, function: Def, call: ast.expr) -> None:
    exits, last = body_scope(function).exits, function.body[-1]
    yielded = [each.value for each in exits if isinstance(each, ast.Yield) and each.value]
    if len(yielded) < len(exits) or function.decorator_list or not owns_lines(last):
        raise Unsupported(function, STREAM)
    rewrite.installed.update(yielded)
    rewrite.chunks += [each.node for value in yielded for each in known(ask.origins(value), STREAM)]
    rewrite.generators.append(function)
    if not isinstance(last, ast.Raise):
        rewrite.insert_after(last, code("yield @", _END))
    if isinstance(function, ast.AsyncFunctionDef):
        plain = _mock("Mock" if "Mock" in module_of(call).names else "MagicMock")
        rewrite.enclose(call, code("@(__aiter__=@(return_value=@))", _mock("AsyncMock"), plain, call))


def check_generators(rewrite: Rewrite) -> None:
    """A generator that now yields events must serve the rewritten doubles alone."""
    for function in rewrite.generators:
        for node, _ in rewrite.uses(function, STREAM):
            if parent(node) not in rewrite.outcomes:
                raise Unsupported(node, STREAM)
