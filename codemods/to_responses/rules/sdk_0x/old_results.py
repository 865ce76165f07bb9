"""Before SDK 1.0 a result and each of its parts were dicts, and a stream was a generator."""

import ast

from to_responses.python.flow.catching import classes_in
from to_responses.rules.base import Draft, Reason

TESTED_CLASS = Reason(
    "old-sdk", "The code {where} tests the class of a result, which is no longer a dict. Remove the test."
)

_NEVER = {"str", "bytes", "int", "float", "bool", "list", "tuple", "set", "Exception", "BaseException"}


def check_class_test(draft: Draft, classes: ast.expr) -> None:
    names = classes_in(classes)
    if names is None or not all(each.removeprefix("builtins.") in _NEVER for each in names):
        draft.hold(TESTED_CLASS, classes)
