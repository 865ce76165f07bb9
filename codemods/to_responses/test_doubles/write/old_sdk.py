"""Doubles of `openai.ChatCompletion`, from before SDK 1.0.

`openai.responses` is a proxy that builds a client, and so needs a key, as soon as anything is read from it. The old
class needed none. So a patch replaces the proxy itself, with a `spec` that keeps `patch` from looking inside.
"""

import ast

from to_responses.python.flow import ask
from to_responses.python.names.variables import variable, variables
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, string
from to_responses.rewrite.changes import code
from to_responses.test_doubles.find import mocks
from to_responses.test_doubles.read import methods
from to_responses.test_doubles.read.reading import SET_UP, Unsupported
from to_responses.test_doubles.write.base import NAMESPACE, Rewrite

_HANDLE = "mock_responses"


def install(rewrite: Rewrite, node: ast.AST) -> None:
    # A call that is async or has its own key gets a client, which none of these doubles reaches.
    if rewrite.moved.builds_client:
        return
    patch, text = mocks.patch_of(node), string(node) or ""
    if patch and isinstance(node, ast.Constant) and text.endswith("openai.ChatCompletion.create"):
        rewrite.rename(node, text.replace("ChatCompletion.create", "responses"))
        _patch(rewrite, patch)
    elif not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Load):
        return
    elif patch and patch.args[1:] and isinstance(name := patch.args[1], ast.Constant) and name.value == "create":
        rewrite.replace(node, code("@", node.value))
        rewrite.rename(name, "responses")
        _patch(rewrite, patch)
    elif _is_mock(node.value):
        rewrite.rename(node, "responses")
        methods.resource(rewrite, node)
    else:
        return
    rewrite.understood.add(node)


def _is_mock(module: ast.expr) -> bool:
    """Whether the SDK's module is a mock here: one that is made, or that a patch hands to the test."""
    found = ask.origins(module)
    return all(each.is_mock for each in found.in_view) and all(isinstance(each.node, ast.arg) for each in found.gaps)


def _patch(rewrite: Rewrite, patch: ast.Call) -> None:
    """Make a patch of `create` into one of the object that has it."""
    new, handles = mocks.replacement(patch), methods.handles(patch)
    settings = mocks.options(patch)
    if len(settings) > 1 or any(each.arg not in ("return_value", "side_effect") for each in settings):
        raise Unsupported(patch, SET_UP)
    methods.follow_patch(rewrite, patch)
    if new:
        rewrite.enclose(new, code("@(create=@)", NAMESPACE, new))
    else:
        rewrite.add(patch, 'spec=["create"]')
    for each in settings:
        rewrite.replace(each, code(f'**{{"create.{each.arg}": @}}', each.value))
    for handle in handles:
        _hand_over(rewrite, handle)


def _hand_over(rewrite: Rewrite, handle: ast.AST) -> None:
    """What was the mock of `create` is now the object that has it."""
    above = parent(handle)
    if isinstance(above, ast.Expr) or (isinstance(above, ast.withitem) and not above.optional_vars):
        return
    name = handle if isinstance(handle, ast.arg) else getattr(above, "optional_vars", None)
    if isinstance(above, ast.Assign) and mocks.is_by_fixture(handle):
        name = above.targets[0]
    if not isinstance(name, ast.arg | ast.Name) or len((local := variable(name)).bindings) > 1:
        raise Unsupported(handle, SET_UP)
    old = name.arg if isinstance(name, ast.arg) else name.id
    owners = variables(local.scope.module, _HANDLE)
    new = old if local.scope in owners or local.scope.module.scope in owners or _is_shared(name) else _HANDLE
    rewrite.rename(name, new)
    for read in local.reads:
        rewrite.replace(read, f"{new}.create")


def _is_shared(name: ast.AST) -> bool:
    """Whether another patch in the same function may want the new name too."""
    nodes = ast.walk(variable(name).scope.node)
    return sum("ChatCompletion" in (string(each) or last_name(each)) for each in nodes) > 1
