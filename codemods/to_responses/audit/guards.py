"""The tests that stand between a call and other code. Behind one, code that looks wrong may never run."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import block_of
from to_responses.python.source.nodes import ancestors, inside
from to_responses.python.source.shapes import LEAVES_BLOCK, last_name

_TELLS_APIS_APART = re.compile(
    r"\b(?:hasattr|getattr|isinstance|type|dir)\(|\.object\b|__class__|__dict__|model_fields"
    r"|(?i:chat|completions|responses|legacy|(?<![a-z])api(?![a-z]|_key))"
)
_WRONG_SHAPE = re.compile(r"\b(?:Attribute|Type|Index)Error\b")


@remembered
def tests(node: ast.AST) -> frozenset[ast.AST]:
    """The conditions, and the `match` statements, that decide whether `node` is evaluated."""
    chain = [node, *ancestors(node)]
    return frozenset(test for child, above in pairwise(chain) for test in _deciding(child, above))


def _deciding(child: ast.AST, above: ast.AST) -> Iterator[ast.AST]:
    match above:
        case ast.If() | ast.IfExp() | ast.While() if child is not above.test:
            yield from () if isinstance(above.test, ast.Constant) else [above.test]
        case ast.BoolOp() if child in above.values:
            yield from above.values[: above.values.index(child)]
        case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp() if child not in above.generators:
            yield from (test for loop in above.generators for test in loop.ifs)
        case ast.Match() if child is not above.subject:
            yield above
    if isinstance(child, ast.stmt):
        block = block_of(child)
        for earlier in block[: block.index(child)]:
            if isinstance(earlier, ast.If) and any(isinstance(each, LEAVES_BLOCK) for each in ast.walk(earlier)):
                yield earlier.test
            elif isinstance(earlier, ast.Match):
                yield earlier


def between(call: ast.AST, node: ast.AST) -> frozenset[ast.AST]:
    """The tests on `node` that the call is not under too, on the same side."""
    return frozenset(test for test in tests(node) if test not in tests(call) or _side(test, node) != _side(test, call))


def _side(test: ast.AST, node: ast.AST) -> int | None:
    """The index of the branch of `test` that has `node`, or None if it comes after them all."""
    if isinstance(test, ast.Match):
        branches: list[list[ast.stmt] | ast.expr] = [case.body for case in test.cases]
    else:
        owner = next(ancestors(test))
        branches = [owner.body, owner.orelse] if isinstance(owner, ast.If | ast.IfExp) else []
    for index, branch in enumerate(branches):
        if any(inside(node, each) for each in (branch if isinstance(branch, list) else [branch])):
            return index
    return None


def may_be_for_chat(call: ast.AST, node: ast.AST) -> bool:
    """Whether `node` is behind a test of a value's type or of which API is in use, or expects the wrong shape."""
    return expects_wrong_shape(node) or any(
        isinstance(test, ast.Match) or _TELLS_APIS_APART.search(ast.unparse(test)) for test in between(call, node)
    )


def expects_wrong_shape(node: ast.AST) -> bool:
    return any(_WRONG_SHAPE.search(each) for each in caught(node))


def caught(node: ast.AST) -> Iterator[str]:
    """The source of each error type that is caught or suppressed around a node."""
    for above in ancestors(node):
        if isinstance(above, ast.Try):
            yield from (ast.unparse(each.type) if each.type else "BaseException" for each in above.handlers)
        elif isinstance(above, ast.With):
            contexts = (item.context_expr for item in above.items)
            yield from (ast.unparse(each) for each in contexts if last_name(getattr(each, "func", None)) == "suppress")
