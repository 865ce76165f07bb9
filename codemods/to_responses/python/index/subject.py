"""What the analysis is told of the library that it is run for."""

import ast
from collections.abc import Callable
from typing import NamedTuple


class Subject(NamedTuple):
    package: str = ""
    """Its import name. Like the standard library's, it means no file of the project below the root."""
    is_dict_type: Callable[[str], bool] = lambda name: False
    """Whether calling a dotted name builds a plain dict, as a `TypedDict` does."""
    is_helper: Callable[[ast.AST], bool] = lambda definition: False
    """Whether a definition is a copy of known code, so that values are not followed into it."""
    passes_through: Callable[[ast.Call], ast.expr | None] = lambda call: None
    """The argument that a call hands back unchanged, if it is a call of known code."""
