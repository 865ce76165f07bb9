"""Test code that is rewritten for a double must serve that double alone."""

import ast

from to_responses.python.flow import ask, fixtures
from to_responses.python.source.nodes import Function
from to_responses.test_doubles.read.reading import Reading, Unsupported


def check(reading: Reading) -> None:
    """Looking back from each use of a method or a recorded request must find nothing but those that were followed."""
    for node, path in reading.exclusive:
        found = ask.origins_until(node, reading.starts, path)
        made = [each.node for each in found.in_view if each.kind != "stop" and not _is_blank(each.node)]
        unseen = [each.node for each in found.gaps if each.why != "passed"]
        is_cut = any(each.why in ("limit", "cycle") for each in found.gaps)
        if is_cut or any(_may_be_another(reading, each) for each in (*made, *unseen)):
            raise Unsupported(node, "test code that other values reach too")


def _may_be_another(reading: Reading, source: ast.AST) -> bool:
    """The way back may end where the way forward came through, as at `getfixturevalue("create")`."""
    is_passed = source in reading.visited and isinstance(source, ast.Attribute | ast.Call | ast.ClassDef | Function)
    return not is_passed or fixtures.is_computed_request(source)


def _is_blank(node: ast.AST) -> bool:
    """A constant or an empty container."""
    return isinstance(node, ast.Constant) or ast.unparse(node) in ("[]", "{}", "()", "dict()", "list()")
