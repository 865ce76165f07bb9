"""What a patch of the method puts in its place, and where the test gets hold of that."""

import ast

from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import keyword
from to_responses.test_doubles import outcomes, targets
from to_responses.test_doubles.base import SET_UP, Rewrite, Unsupported


def replacement(patch: ast.Call) -> ast.expr | None:
    given = patch.args[len(targets.target_of(patch)) :]
    return given[0] if given else keyword(patch, "new") or keyword(patch, "value")


def follow(rewrite: Rewrite, patch: ast.Call) -> None:
    for each in patch.keywords:
        if each.arg in ("return_value", "side_effect"):
            outcomes.outcome(rewrite, each.arg, each.value)
        elif (
            each.arg not in ("new", "value", "autospec", "raising")
            and targets.mock_name(each.value) not in targets.MOCKS
        ):
            raise Unsupported(each, SET_UP)
    if new := replacement(patch):
        outcomes.method(rewrite, new)
    rewrite.methods += handles(patch)


def handles(patch: ast.Call) -> list[ast.AST]:
    """Where a test gets hold of the mock that a patch makes."""
    test = parent(patch)
    if not isinstance(test, Def | ast.ClassDef):
        return [patch]
    if replacement(patch):
        return []
    decorators = [each for each in reversed(test.decorator_list) if isinstance(each, ast.Call)]
    index = [each for each in decorators if targets.is_patch(each) and not replacement(each)].index(patch)
    parameters = [each for each in test.args.args if each.arg not in ("self", "cls")] if isinstance(test, Def) else []
    if index >= len(parameters):
        raise Unsupported(patch, SET_UP)
    return [parameters[index]]
