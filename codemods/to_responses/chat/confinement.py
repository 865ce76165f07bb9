"""Whether a result plainly stays where it was made. This goes by syntax alone, not by the flow analysis."""

import ast

from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import presence_test

_PLAIN_VALUES = {
    "content", "refusal", "parsed", "finish_reason", "role", "id", "model", "name", "arguments", "total_tokens",
    "prompt_tokens", "completion_tokens",
}  # fmt: skip
_REACH_VARIABLES = ("locals", "globals", "vars", "eval", "exec")


@query(lambda value, cut: False)
def stays_in_its_variables(value: ast.AST) -> bool:
    """Whether a value is only named, tested, and taken apart down to text and numbers."""
    match above := parent(value):
        case ast.Attribute(ctx=ast.Load()):
            return above.attr in _PLAIN_VALUES or stays_in_its_variables(above)
        case ast.Await() | ast.Subscript(ctx=ast.Load()) if above.value is value:
            return stays_in_its_variables(above)
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return _is_private(target)
        case ast.For(target=target) | ast.AsyncFor(target=target) | ast.comprehension(target=target) if (
            above.iter is value
        ):
            return _is_private(target)
    return isinstance(above, ast.Expr) or presence_test(value) is not None


def _is_private(target: ast.expr) -> bool:
    if not isinstance(target, ast.Name) or _reaches_variables_by_name(module := module_of(target)):
        return False
    found = variable(target)
    is_imported = found.scope is module.scope and bool(module.program.graph.importers(module.path))
    is_shared = is_imported or isinstance(found.scope.node, ast.ClassDef)
    return not is_shared and all(map(stays_in_its_variables, found.reads))


@remembered
def _reaches_variables_by_name(module: Module) -> bool:
    looks_at_frames = any(module.program.having("attributes", name, 0) for name in ("f_locals", "f_globals"))
    return looks_at_frames or any(name in module.names for name in _REACH_VARIABLES)
