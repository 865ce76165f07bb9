"""Tests of a value's type that come out false for the SDK objects of both APIs."""

import ast

from to_responses.python.flow import ask
from to_responses.python.names.narrowing import facts, is_about
from to_responses.python.source.shapes import string

BUILTIN_CLASSES = {"str", "bytes", "dict", "list", "tuple", "Exception", "BaseException"}
NEVER_ON_A_RESULT = {"__getitem__", "get", "keys", "items"}


def is_no_result(node: ast.expr) -> bool:
    """Whether `node` is only evaluated when it is a text, a dict or an error, and so never an SDK object."""
    probes = (test for test, outcome in facts(node) if outcome and isinstance(test, ast.Call) and len(test.args) == 2)
    return any(is_about(node, test.args[0], test) and fails_on_results(test) for test in probes)


def is_known_to_have_a_key(node: ast.expr) -> bool:
    """Whether `node` is only evaluated after `"key" in node`, which is false for SDK objects from 1.0 on."""
    return any(
        isinstance(test, ast.Compare)
        and isinstance(test.ops[0], ast.In if outcome else ast.NotIn)
        and string(test.left) is not None
        and is_about(node, test.comparators[0], test)
        for test, outcome in facts(node)
    )


def fails_on_results(test: ast.Call) -> bool:
    """Whether a call is an `isinstance` or a `hasattr` that no SDK object passes."""
    function, asked = ask.external_name(test.func), test.args[1]
    if function == "builtins.hasattr":
        return string(asked) in NEVER_ON_A_RESULT
    return function == "builtins.isinstance" and all(
        ask.external_name(each).removeprefix("builtins.") in BUILTIN_CLASSES for each in getattr(asked, "elts", [asked])
    )
