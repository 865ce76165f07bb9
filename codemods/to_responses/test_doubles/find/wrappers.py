"""Fake completions that reach a reader without the SDK, in place of whatever hands the result on.

That may be a function or a class of the project, or a library's, such as `asyncio.to_thread`. The search starts from
the fakes, so it does not matter how they are put there.
"""

import ast
from collections.abc import Container

from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import scope_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.rules.base import Draft
from to_responses.test_doubles.find import doubles, running, suspects, words


def fakes_for(draft: Draft, rewritten: Container[ast.AST]) -> list[ast.AST]:
    """The `choices` that no rule has rewritten, in the tests that may run a reader of a call's result."""
    site, tests = draft.site, suspects.test_code(draft.site.module.program)
    if not tests.naming("choices"):
        return []
    steps = (each for each in ask.uses(site.node).aliases if each is not site.node)
    is_run_directly = not site.invocation or site.invocation.callee is site.invocation.node.func
    if is_run_directly and not any(isinstance(each, ast.Call | ast.Attribute | ast.arg) for each in steps):
        return []
    readers = {scope_of(each.node).frame: each.node for each in draft.run.results.by_site[site]}.values()
    return [
        fake
        for fake in _fakes(tests)
        if fake not in rewritten
        and any(running.runs(test, each) for test in running.tests_around(fake) for each in readers)
        and not doubles.patches_another_vendor(fake)
    ]


@remembered
def _fakes(tests: Program) -> list[ast.AST]:
    found: list[ast.AST] = []
    naming = tests.part(frozenset(tests.naming("choices")))
    for module in tests.modules(sorted({*naming.naming("message"), *naming.naming("delta")})):
        found += filter(_is_set, [*module.attributes.get("choices", ()), *module.names.get("choices", ())])
        found += words.keywords(module, "choices")
        found += (each for each in words.keys(module, "choices") if not _is_expected(each))
    return found


def _is_expected(key: ast.AST) -> bool:
    """Whether a dict is only what an `assert` compares with."""
    while isinstance(above := parent(key), ast.Dict | ast.List):
        key = above
    return isinstance(above, ast.Compare) and isinstance(parent(above), ast.Assert)


def _is_set(node: ast.AST) -> bool:
    """Whether a field, or a part of it, is assigned. A local variable is not a field."""
    if not isinstance(node, ast.Attribute) and not isinstance(scope_of(node).node, ast.ClassDef):
        return False
    while isinstance(above := parent(node), ast.Attribute | ast.Subscript) and above.value is node:
        node = above
    return isinstance(getattr(node, "ctx", None), ast.Store)
