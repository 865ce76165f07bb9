"""Choosing the style in which helpers are written, from the file that gets them and the files that use them."""

import ast
import sys
from collections.abc import Sequence
from dataclasses import replace

from to_responses.chat.own_helpers import helper_name
from to_responses.project.conventions import Conventions
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def, ancestors, parent
from to_responses.rewrite.helping.styling import Style
from to_responses.rewrite.imports import is_sdk_import
from to_responses.test_doubles.find.suspects import sdk_is_stubbed

_UNIONS, _TYPE_PARAMETERS = (3, 10), (3, 12)


def inline(module: Module, conventions: Conventions) -> Style:
    """As the file is written. One with no annotations gets none."""
    python = conventions.python(module.path)
    postponed = any(
        each.source == "__future__" and each.takes("annotations") for each in module.whole.facts(module.path).imports
    )
    has_unions = postponed or (python is not None and python >= _UNIONS)
    has_optional = any(isinstance(parent(each), ast.Subscript) for each in module.names.get("Optional", ()))
    return Style(
        annotated=any(isinstance(each, Def) and _is_annotated(each) for each in module.scopes),
        imports_sdk=any(map(is_sdk_import, module.tree.body)) and not sdk_is_stubbed(module.program),
        optional="union" if has_unions else "Optional" if python or has_optional else "quoted union",
        quote=module.text.quote,
    )


def for_module(path: str, host: Module | None, users: Sequence[Module], conventions: Conventions) -> Style:
    """A module of helpers is annotated, and needs the SDK at import only if all its users did."""
    programs = dict.fromkeys(each.program for each in users)
    imports_sdk = all(_sdk_is_required(each) and not sdk_is_stubbed(each) for each in programs)
    if host and host.tree.body:
        return replace(inline(host, conventions), annotated=True, imports_sdk=imports_sdk)
    python = conventions.python(path) or (3, 9)
    return Style(
        imports_sdk=imports_sdk,
        optional="union",
        postponed=python < _UNIONS,
        type_parameters=min(python, sys.version_info[:2]) >= _TYPE_PARAMETERS,  # A later run has to parse it.
    )


def _is_annotated(function: Def) -> bool:
    return bool(function.returns) or any(getattr(each, "annotation", None) for each in ast.walk(function.args))


@remembered
def _sdk_is_required(program: Program) -> bool:
    """False if the project imports openai only when needed, as it does with an optional dependency."""
    users = (path for path in program.having("names", "openai") if not program.is_test(path))
    return not any(_imports_sdk_late(module) for module in program.modules(users))


def _imports_sdk_late(module: Module) -> bool:
    nested = (each for each in module.imports if parent(each) is not module.tree and is_sdk_import(each))
    return any(not any(map(helper_name, ancestors(each))) for each in nested)
