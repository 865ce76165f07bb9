"""Which decorators hand a function's arguments and result through untouched, as retry and timing wrappers do."""

import ast

from to_responses.python.flow import origins
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import query
from to_responses.python.index.module import body_scope
from to_responses.python.libraries import library
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import called, is_argument_of, last_name, method_call, string

_ONLY_INSPECT = ("wraps", "iscoroutinefunction", "update_wrapper", "signature")


def name_of(decorator: ast.expr) -> str:
    return last_name(decorator.func if isinstance(decorator, ast.Call) else decorator)


@query(lambda decorator, cut: False)
def is_transparent(decorator: ast.expr) -> bool:
    factory = isinstance(decorator, ast.Call)
    found = origins.near(decorator.func if isinstance(decorator, ast.Call) else decorator)
    own = [origin.node for origin in found if origin.kind == "function"]
    if not own:
        from_pytest = any(origin.name.startswith(("pytest.mark.", "unittest.mock.patch")) for origin in found)
        third_party = all(origin.kind != "class" for origin in found)
        return from_pytest or (third_party and name_of(decorator) in library.PLAIN_DECORATORS)
    if factory:
        own = [inner.node for each in own for inner in _returns(each)]
    return bool(own) and all(isinstance(each, Def) and _only_forwards(each) for each in own)


def _returns(function: ast.AST) -> list[Origin]:
    return [origin for each in body_scope(function).exits if each.value for origin in origins.near(each.value)]


def _only_forwards(decorator: Def) -> bool:
    if not decorator.args.args:
        return False
    wrapped = decorator.args.args[0]
    for read in variable(wrapped).reads:
        if call := called(read):
            if not (_forwards_arguments(call) and _only_returned(call)):
                return False
        elif not (isinstance(parent(read), ast.Attribute | ast.Return) or is_argument_of(read, *_ONLY_INSPECT)):
            return False
    return True


def _forwards_arguments(call: ast.Call) -> bool:
    """Whether a call passes on its function's own parameters, which nothing else changes."""
    values = [each.value if isinstance(each, ast.Starred | ast.keyword) else each for each in call.args + call.keywords]
    return all(each.arg is None for each in call.keywords) and all(
        isinstance(value, ast.Name)
        and all(isinstance(binding, ast.arg) for binding in variable(value).bindings)
        and not any(_looks_inside(read) for read in variable(value).reads)
        for value in values
    )


def _looks_inside(read: ast.Name) -> bool:
    """Whether a use of the arguments changes them, or reads one that the migration may rename or reshape."""
    above, method = parent(read), method_call(read)
    if isinstance(above, ast.Subscript):
        return not isinstance(above.ctx, ast.Load) or string(above.slice) != "model"
    if method and method[0] == "get":
        return [string(each) for each in method[1].args[:1]] != ["model"]
    return last_name(above) in ("update", "setdefault", "pop") or isinstance(above, ast.Compare)


def _only_returned(node: ast.AST) -> bool:
    match above := parent(node):
        case ast.Await():
            return _only_returned(above)
        case ast.Assign(targets=[ast.Name() as target]):
            return all(isinstance(parent(read), ast.Return) for read in variable(target).reads)
    return isinstance(above, ast.Return) or (is_argument_of(node, "wait_for") and _only_returned(above))
