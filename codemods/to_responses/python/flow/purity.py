"""Whether an expression can be left out, or evaluated twice, with no other effect."""

import ast

from to_responses.python.flow import ask
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import module_of
from to_responses.python.libraries.containers import QUEUES
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Comprehension, Def
from to_responses.python.source.shapes import string

_FUNCTIONS = {
    "builtins.bool", "builtins.getattr", "builtins.hasattr", "builtins.isinstance", "builtins.len", "os.getenv",
    "os.environ.get",
}  # fmt: skip
_TEXT_METHODS = {"startswith", "endswith", "lower", "upper", "strip", "split"}
_EFFECTS = ast.NamedExpr | ast.Await | ast.Yield | ast.YieldFrom | ast.Starred | Comprehension
"""Iterating is an effect, since it may use up an iterator."""


def is_pure(node: ast.AST) -> bool:
    """Whether it is proved that evaluating an expression changes nothing."""
    return _calls_are_pure(node) and not any(
        _may_run_code(each) for each in ast.walk(node) if isinstance(each, ast.Attribute)
    )


def _calls_are_pure(node: ast.AST) -> bool:
    return not any(
        isinstance(each, _EFFECTS) or (isinstance(each, ast.Call) and not _only_looks(each)) for each in ast.walk(node)
    )


def _only_looks(call: ast.Call) -> bool:
    if ask.external_name(call.func) in _FUNCTIONS:
        return True
    if not isinstance(method := call.func, ast.Attribute):
        return False
    if method.attr == "get":
        return ask.origins(method.value).must(_is_plain_data)
    return method.attr in _TEXT_METHODS and (
        _is_declared_text(method.value) or ask.origins(method.value).must(_is_plain_data)
    )


def _is_plain_data(origin: Origin) -> bool:
    """A built-in value, a setting, or what the subject library gave."""
    if origin.kind == "external":
        return origin.name.partition(".")[0] == module_of(origin.node).whole.subject.package
    is_queue = isinstance(origin.node, ast.Call) and ask.external_name(origin.node.func) in QUEUES
    return origin.kind in ("literal", "builtin", "env") and not is_queue


def _is_declared_text(node: ast.expr) -> bool:
    bindings = variable(node).bindings if isinstance(node, ast.Name) else []
    declared = [getattr(each, "annotation", None) for each in bindings]
    return bool(declared) and all(each and ask.external_name(each) == "builtins.str" for each in declared)


def _may_run_code(attribute: ast.Attribute) -> bool:
    """Whether an attribute may be a property of the project's that does more than look."""
    program = module_of(attribute).program
    paths = (path for path in program.having("defined", attribute.attr) if not program.is_test(path))
    return any(
        _is_property(each) and not _only_returns(each)
        for module in program.modules(path for path in paths if "property" in program.facts(path).names)
        for each in module.names.get(attribute.attr, ())
        if isinstance(each, Def)
    )


def _is_property(function: Def) -> bool:
    return any(ask.external_name(each) == "builtins.property" for each in function.decorator_list)


def _only_returns(function: Def) -> bool:
    statements = (each for line in function.body for each in ast.walk(line) if isinstance(each, ast.stmt))
    return all(map(_calls_are_pure, function.body)) and all(
        isinstance(each, ast.Return | ast.If) or (isinstance(each, ast.Expr) and string(each.value) is not None)
        for each in statements
    )
