"""What a test reads inside a keyword whose dicts are flatter in Responses: message parts, tools and formats."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass

from to_responses.chat.content import is_text
from to_responses.chat.results import Access, access
from to_responses.chat.showing import is_only_shown
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.values import EACH, At, Origin, Path
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import (
    dict_items,
    is_argument_of,
    is_none,
    is_tested,
    last_name,
    none_test,
    string,
)
from to_responses.rewrite.changes import Changes, code
from to_responses.rules.request import formats, literals, parts, tools
from to_responses.test_doubles.read.reading import ASSERTION, Unsupported
from to_responses.test_doubles.write.base import Rewrite


@dataclass(frozen=True, eq=False)
class Shape:
    """`path` leads from a keyword's value to the dicts that change. The keys under their `inner` key move up."""

    path: Path
    inner: str
    keys: Mapping[str, str]
    rewriter: literals.Rewriter
    helper: str


def _same(*keys: str) -> dict[str, str]:
    return {key: key for key in keys}


PARTS = Shape(
    (EACH, "content", EACH), "image_url", {"url": "image_url", "detail": "detail"}, parts.rewrite_part, "to_input"
)
SHAPES = {
    "tools": Shape(
        (EACH,), "function", _same("name", "description", "parameters", "strict"), tools.flatten_tool, "to_tools"
    ),
    "tool_choice": Shape((), "function", _same("name"), tools.flatten_choice, "to_tool_choice"),
    "response_format": Shape(
        (), "json_schema", _same("name", "description", "schema", "strict"), formats.flatten_format, "to_format"
    ),
}
_PART_TYPES = {"text": "input_text", "image_url": "input_image", "file": "input_file"}
_FILLED_IN = {"strict": False, "detail": "auto"}
_EQUALITY = ("assertEqual", "assertNotEqual", "assertListEqual", "assertDictEqual", "assertCountEqual")
_MEMBERSHIP = ("assertIn", "assertNotIn")
_BLIND = ("isinstance", "assertIsInstance", "assertTrue", "assertFalse", "assertIsNone", "assertIsNotNone")
_TEXT_ONLY = ("join", "loads", "search", "match", "findall", "assertRegex", "assertNotRegex")


def key_read(node: ast.AST) -> tuple[ast.Constant, Access | None] | None:
    """The key that is read from a dict and the read, or the key that is looked for in it."""
    found, key = access(node), _sought_in(node)
    if not key and found and found.style in ("key", "get"):
        key = found.node.args[0] if isinstance(found.node, ast.Call) else getattr(found.node, "slice", None)
    if not isinstance(key, ast.Constant) or not string(key):
        return None
    return key, None if _sought_in(node) else found


def _operands(node: ast.AST) -> tuple[ast.expr, ast.expr, bool] | None:
    """The sides of the comparison that `node` is in, and whether it is one of membership."""
    above = parent(node)
    if isinstance(above, ast.Compare) and len(above.ops) == 1 and not isinstance(above.ops[0], ast.Is | ast.IsNot):
        return above.left, above.comparators[0], isinstance(above.ops[0], ast.In | ast.NotIn)
    if isinstance(above, ast.Call) and is_argument_of(node, *_EQUALITY, *_MEMBERSHIP) and above.args[1:]:
        pair = above.args[0], above.args[1], last_name(above.func) in _MEMBERSHIP
        return pair if node in pair else None
    return None


def _sought_in(node: ast.AST) -> ast.expr | None:
    sides = _operands(node)
    return sides[0] if sides and sides[2] and sides[1] is node else None


def _counterpart(node: ast.AST, path: Path) -> At | None:
    """What the value at `path` in `node` is compared with."""
    if not (sides := _operands(node)):
        return None
    left, right, membership = sides
    if not membership:
        return At(right if node is left else left, path)
    return At(right, (EACH, *path)) if node is left else At(left, path[1:])


def _uses(rewrite: Rewrite, start: ast.AST, path: Path = ()) -> list[At]:
    """The uses that can tell one shape from another."""
    found = rewrite.uses(start, ASSERTION, path, lambda at: _sought_in(at.node) is not None)
    blind = (is_tested, none_test, is_only_shown, lambda node: is_argument_of(node, *_BLIND))
    return [At(*each) for each in found if not any(test(each.node) for test in blind)]


def follow(rewrite: Rewrite, start: ast.AST, shape: Shape) -> None:
    """`start` is the value of a keyword, as a double recorded it."""
    for node, path in _uses(rewrite, start, shape.path):
        if not path and (read := key_read(node)):
            _key(rewrite, shape, *read)
        elif other := _counterpart(node, path):
            expected(rewrite, other.node, shape, other.path, whole=other.path == path == shape.path)
        elif shape is not PARTS or not _needs_text(node):
            raise Unsupported(node, ASSERTION)


def _needs_text(node: ast.AST) -> bool:
    """Whether a use fails on a list of parts, whatever their shape."""
    name = last_name(parent(node))
    return is_argument_of(node, *_TEXT_ONLY) or (hasattr(str, name) and not hasattr(list, name))


def _key(rewrite: Rewrite, shape: Shape, key: ast.Constant, read: Access | None) -> None:
    if key.value == shape.inner and read:
        rewrite.replace(read.node, code("@", read.receiver))
        for node, path in rewrite.uses(read.node, ASSERTION):
            inner = None if path else key_read(node)
            if not inner or inner[0].value not in shape.keys or _sees_default(*inner):
                raise Unsupported(node, ASSERTION)
            rewrite.rename(inner[0], shape.keys[str(inner[0].value)])
    elif key.value == "type" and read and shape is PARTS:
        _part_types(rewrite, read.node)
    elif key.value not in (("type", "text", "image_url") if shape is PARTS else ("type",)):
        raise Unsupported(key, ASSERTION)


def _sees_default(key: ast.Constant, read: Access | None) -> bool:
    """Whether a test could tell a key that the migration fills in from its absence."""
    if key.value not in _FILLED_IN:
        return key.value == "parameters" and not read
    sides = [each for each in ast.iter_child_nodes(parent(read.node)) if isinstance(each, ast.Constant)] if read else []
    if read and not sides:
        return key.value != "strict" or not (is_tested(read.node) or is_argument_of(read.node, "assertTrue"))
    return not sides or sides[0].value in (None, _FILLED_IN[str(key.value)])


def _part_types(rewrite: Rewrite, start: ast.AST) -> None:
    for node, _ in _uses(rewrite, start):
        other = _counterpart(node, ())
        for name in getattr(other.node, "elts", [other.node]) if other else [node]:
            if not isinstance(name, ast.Constant) or name.value not in _PART_TYPES:
                raise Unsupported(node, ASSERTION)
            rewrite.rename(name, _PART_TYPES[str(name.value)])


def expected(rewrite: Rewrite, value: ast.AST, shape: Shape, path: Path, whole: bool = True) -> None:
    """Convert what a test expects: where it is written if it serves nothing else, or with the code's own helper."""
    levels = [_steps(value, path[:depth]) for depth in range(len(path) + 1)]
    if shape is PARTS and path:
        levels[-2] = [each for each in levels[-2] if not _is_text(each)]
        levels[-1] = [part for each in levels[-2] for part in _steps(each.node, (EACH,))]
    elif shape is PARTS:
        levels[-1] = [each for each in levels[-1] if not _is_text(each)]
    found, trial = [[each for each in level if not _has_no_dicts(each)] for level in levels], Changes()
    if all(isinstance(each, Origin) and each.kind == "literal" for level in found for each in level) and all(
        _rewrite_display(trial, each.node, shape, value) for each in found[-1]
    ):
        rewrite.changes += trial.changes
        return
    has_wildcard = any(last_name(node) == "ANY" for level in levels for each in level for node in ast.walk(each.node))
    if not whole or has_wildcard or any(is_none(each.node) for each in levels[0]):
        raise Unsupported(value, ASSERTION)
    rewrite.wrap(value, f"${shape.helper}(@)")


def _steps(value: ast.AST, path: Path) -> list[Origin | Gap]:
    found = ask.origins(value, path)
    return [*found.in_view, *found.gaps]


def _is_text(origin: Origin | Gap) -> bool:
    """A test's parameter is out of view, but its decorators show whether it can have dicts."""
    cases = getattr(scope_of(origin.node).node, "decorator_list", ()) if isinstance(origin.node, ast.arg) else ()
    has_dicts = any(isinstance(node, ast.Dict) for each in cases for node in ast.walk(each))
    if isinstance(origin, Gap):
        return isinstance(origin.node, ast.arg | ast.Call | ast.Attribute) and not has_dicts
    return origin.is_none or is_text(origin)


def _has_no_dicts(origin: Origin | Gap) -> bool:
    return (
        isinstance(origin.node, ast.Constant | ast.JoinedStr)
        or ".ANY" in getattr(origin, "name", "")
        or last_name(origin.node) == "ANY"
    )


def _rewrite_display(trial: Changes, display: ast.AST, shape: Shape, value: ast.AST) -> bool:
    items, before = dict_items(display), len(trial.changes)
    if not isinstance(display, ast.Dict) or items is None or not shape.rewriter(trial, display, items):
        return False
    trail = ask.uses_until(display, lambda at: at.node is value)
    is_private = module_of(display) is module_of(value) and trail.must(lambda each: each.node is value)
    return len(trial.changes) == before or is_private
