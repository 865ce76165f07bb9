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
    has_name: Callable[[str], bool] = lambda name: False
    """Whether `from package import *` brings a name."""
    only_reads: Callable[[ast.expr], bool] = lambda callee: False
    """Whether a callee is spelled like a method of the library's that changes none of its arguments."""
    names_own_member: Callable[[str], bool] = lambda dotted: False
    """Whether a dotted string, as given to `patch`, ends in a member of the library."""
    may_be_users_object: Callable[[str], bool] = lambda name: False
    """Whether a value of the library's can be an instance of one of the project's classes."""
    stable_keywords: frozenset[str] = frozenset()
    """The keywords of its calls that no rewrite renames or reshapes."""
