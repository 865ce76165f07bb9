"""The fields of one fake, wherever they are mentioned."""

import ast
from typing import NamedTuple

from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_argument_of, last_name, passed_to
from to_responses.rewrite.statements import owns_lines
from to_responses.test_doubles.read import classes, fakes
from to_responses.test_doubles.read.reading import RESULT, Reading, Unsupported


class Field(NamedTuple):
    """A mention of a field: a keyword, an attribute that is set or read, or a key that becomes a keyword."""

    name: str
    node: ast.keyword | ast.Attribute | ast.Constant


def mentions(reading: Reading, start: ast.AST) -> list[Field]:
    """Every mention of a field of a fake, which is made by a constructor, a class or a mock's own attribute."""
    found: list[ast.keyword | ast.Attribute | ast.Constant] = []
    instances = [start]
    if isinstance(start, ast.ClassDef):
        targets = [each.targets[0] for each in fakes.assignments(start) or ()]
        found += [each for each in targets if isinstance(each, ast.Attribute)]
        if not found or found != targets:
            raise Unsupported(start, RESULT)
        instances = [*classes.constructions(reading, start)]
    elif display := fakes.class_body(start) or (fakes.payload(start) if reading.is_old else None):
        found += [each for each in display.keys if isinstance(each, ast.Constant)]
    elif isinstance(start, ast.Call) and (given := fakes.members(start)) is not None:
        found += [each for each in start.keywords if each.arg in given]
    elif start not in reading.attributes:
        raise Unsupported(start, RESULT)
    for node, path in (use for each in instances for use in reading.uses(each, RESULT)):
        above = parent(node)
        if not path and isinstance(above, ast.Attribute) and not isinstance(start, ast.Dict):
            found.append(above)
        elif isinstance(above, ast.Raise) or _is_error_test(node):
            continue
        elif not isinstance(above, ast.Compare) and not is_argument_of(node, "assertIs", "assertEqual"):
            raise Unsupported(node, RESULT)
    return [Field(getattr(each, "arg", "") or last_name(each) or str(each.value), each) for each in found]


def _is_error_test(node: ast.AST) -> bool:
    """How a fake tells its canned errors from its canned answers."""
    call = passed_to(node)
    return call is not None and last_name(call.func) == "isinstance" and last_name(call.args[-1]).endswith("Exception")


def value_of(field: ast.AST) -> ast.expr | None:
    """What a keyword, a key or an assignment gives a field; None if the field is read."""
    above = parent(field)
    if isinstance(field, ast.keyword):
        return field.value
    if isinstance(field, ast.Constant) and isinstance(above, ast.Dict):
        return above.values[above.keys.index(field)]
    if isinstance(getattr(field, "ctx", None), ast.Load):
        return None
    if not isinstance(above, ast.Assign) or len(above.targets) > 1 or not owns_lines(above):
        raise Unsupported(field, RESULT)
    return above.value
