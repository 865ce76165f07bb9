"""The way to the mocked method, as attributes or in a patch, and what a test does with the method."""

import ast
import re

from to_responses.analysis import origins
from to_responses.analysis.module import (
    Def,
    Function,
    ancestors,
    body_scope,
    inside,
    module_of,
    parent,
    scope_of,
    statement_of,
)
from to_responses.analysis.shapes import called, is_argument_of, keyword, last_name, passed_to, same, string
from to_responses.analysis.values import EACH
from to_responses.editing.changes import code, span
from to_responses.rules.doubles import assertions, targets
from to_responses.rules.doubles.base import RESULT, SET_UP, Rewrite, Unsupported, built, makers
from to_responses.rules.doubles.finding import Double, client_of
from to_responses.syntax.edits import Edit
from to_responses.syntax.text import Span

_METHODS = ("create", "parse")
_UNAFFECTED = {
    "called", "call_count", "await_count", "reset_mock", "assert_called", "assert_called_once", "assert_not_called",
    "assert_awaited", "assert_awaited_once", "assert_not_awaited", "stop", "__name__",
}  # fmt: skip
_RESOURCE_CLASS = re.compile(r"^openai\.resources\.chat(?:\.completions){0,2}\.(Async)?Completions(?=\.|$)")
_CHAIN = re.compile(r"(?<=\.)(?:beta\.)?chat\.completions(?=(?:\.\w+)?$)")


def install(rewrite: Rewrite, double: Double) -> None:
    """Put a double where the migrated code will look for it."""
    match node := double.node:
        case ast.Constant() if double.kind == "module":
            _module_stub(rewrite, node)
        case ast.Constant() if double.kind == "name" and (patch := targets.patch_of(node)):
            if patch.args[0] is node:
                _patch_string(rewrite, patch, node)
        case ast.Attribute(value=ast.Attribute(attr="chat") as chat) if double.kind == "chain":
            _chain(rewrite, node, chat)
        case ast.keyword(arg="completions"):
            _nested(rewrite, node)


def _module_stub(rewrite: Rewrite, key: ast.Constant) -> None:
    """A mock answers to any name, but a helper cannot import the SDK's types from it."""
    match above := parent(key):
        case ast.Dict() if key in above.keys:
            stub = above.values[above.keys.index(key)]
        case ast.Subscript() if isinstance(statement := parent(above), ast.Assign):
            stub = statement.value
        case ast.Call(args=[*_, stub]):
            pass
        case _:
            return
    if not rewrite.helpers and all(_is_blank_mock(each) for each in makers(stub) or [stub]):
        rewrite.understood.add(key)


def _is_blank_mock(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) in targets.MOCKS and built(node) == {}


def _chain(rewrite: Rewrite, node: ast.Attribute, chat: ast.Attribute) -> None:
    client = client_of(chat)
    for each in origins.origins(client):
        fields = built(each.node) or {}
        if "chat" in fields:
            nested = built(fields["chat"].value)
            if not nested or "completions" not in nested:
                raise Unsupported(node, SET_UP)
        elif each.kind in ("instance", "class") or last_name(getattr(each.node, "func", None)) == "SimpleNamespace":
            raise Unsupported(node, SET_UP)
    head = chat if client is chat.value else chat.value
    rewrite.change(node, Edit(Span(span(head).end - len(last_name(head)), span(node).end), ("responses",)))
    rewrite.understood.add(node)
    for store in module_of(node).attributes[last_name(head)]:
        if isinstance(store.ctx, ast.Store) and _may_be_one(store.value, client):
            if not _is_blank_mock(_assigned(store)):
                raise Unsupported(store, SET_UP)
            if head is chat:
                _blank_chat(rewrite, store)
    if isinstance(node.ctx, ast.Store):
        _resource_object(rewrite, _assigned(node))
    else:
        _resource(rewrite, node)


def _may_be_one(one: ast.expr, other: ast.expr) -> bool:
    return (same(one, other) and scope_of(one) is scope_of(other)) or not set(makers(one)).isdisjoint(makers(other))


def _blank_chat(rewrite: Rewrite, store: ast.Attribute) -> None:
    """`client.chat = Mock()` is what takes a real client offline, unless `completions` is replaced next."""
    statement = parent(store)
    assert isinstance(statement, ast.Assign)
    rewrite.understood.add(store)
    later = (each for each in module_of(store).attributes["completions"] if isinstance(each.ctx, ast.Store))
    if any(same(each.value, store) and each.lineno == statement.lineno + 1 for each in later):
        rewrite.remove(statement)
    else:
        rewrite.rename(store, "responses")


def _assigned(target: ast.AST) -> ast.expr:
    statement = parent(target)
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1:
        raise Unsupported(target, SET_UP)
    return statement.value


def _nested(rewrite: Rewrite, inner: ast.keyword) -> None:
    """`Mock(chat=Mock(completions=...))`."""
    outer = parent(parent(inner))
    if not isinstance(outer, ast.keyword) or outer.arg != "chat":
        return
    if len(built(outer.value) or ()) == 1 and built(parent(outer)):
        rewrite.replace(outer, code("responses=@", inner.value))
        rewrite.understood.add(inner)
        _resource_object(rewrite, inner.value)


def _resource_object(rewrite: Rewrite, value: ast.expr) -> None:
    rewrite.installed.add(value)
    for maker in makers(value):
        if (fields := built(maker)) is None or fields.keys() - _METHODS:
            raise Unsupported(maker, SET_UP)
        for field in fields.values():
            _method_object(rewrite, field.value)
        _resource(rewrite, maker)


def _resource(rewrite: Rewrite, start: ast.AST) -> None:
    for node, path in rewrite.uses(start, SET_UP):
        above, call = parent(node), passed_to(node)
        if not path and isinstance(above, ast.Attribute) and above.attr in _METHODS:
            if isinstance(above.ctx, ast.Store):
                _method_object(rewrite, _assigned(above))
            else:
                rewrite.methods.append(above)
        elif not path and call and targets.patch_of(node) and call.args[1:] and string(call.args[1]) in _METHODS:
            rewrite.understood.add(call.args[1])
            _patch(rewrite, call)
        elif not _ends_patch(node):
            raise Unsupported(node, SET_UP)


def _ends_patch(node: ast.AST) -> bool:
    """Whether a patch is used as a decorator, or in `with` and given no name."""
    return isinstance(parent(node), ast.withitem) or node in getattr(parent(node), "decorator_list", ())


def _patch_string(rewrite: Rewrite, patch: ast.Call, target: ast.Constant) -> None:
    old = str(target.value)
    if old.startswith("openai.resources."):
        new = _RESOURCE_CLASS.sub(r"openai.resources.responses.\1Responses", old)
    else:
        new = _CHAIN.sub("responses", old)
    last = new.rpartition(".")[2]
    if new == old or last not in (*_METHODS, "responses"):
        return
    rewrite.rename(target, new)
    rewrite.understood.add(target)
    if last in _METHODS:
        _patch(rewrite, patch)
    elif patch.args[1:] or patch.keywords:
        raise Unsupported(patch, SET_UP)
    else:
        for handle in _handles(patch):
            _resource(rewrite, handle)


def _replacement(patch: ast.Call) -> ast.expr | None:
    given = patch.args[targets.target_length(patch) :]
    return given[0] if given else keyword(patch, "new") or keyword(patch, "value")


def _patch(rewrite: Rewrite, patch: ast.Call) -> None:
    for each in patch.keywords:
        if each.arg in ("return_value", "side_effect"):
            _outcome(rewrite, each.arg, each.value)
        elif each.arg not in ("new", "value", "autospec", "raising") and last_name(each.value) not in targets.MOCKS:
            raise Unsupported(each, SET_UP)
    if new := _replacement(patch):
        _method_object(rewrite, new)
    rewrite.methods += _handles(patch)


def _handles(patch: ast.Call) -> list[ast.AST]:
    """Where a test gets hold of the mock that a patch makes."""
    test = parent(patch)
    if not isinstance(test, Def | ast.ClassDef):
        return [patch]
    if _replacement(patch):
        return []
    decorators = [each for each in reversed(test.decorator_list) if isinstance(each, ast.Call)]
    index = [each for each in decorators if targets.is_patch(each) and not _replacement(each)].index(patch)
    parameters = [each for each in test.args.args if each.arg not in ("self", "cls")] if isinstance(test, Def) else []
    if index >= len(parameters):
        raise Unsupported(patch, SET_UP)
    return [parameters[index]]


def _method_object(rewrite: Rewrite, value: ast.expr) -> None:
    rewrite.installed.add(value)
    for maker in makers(value):
        if isinstance(maker, Function):
            _function(rewrite, maker)
            continue
        if (fields := built(maker)) is None or fields.keys() - {"return_value", "side_effect", "name"}:
            raise Unsupported(maker, SET_UP)
        for name in ("return_value", "side_effect"):
            if name in fields:
                _outcome(rewrite, name, fields[name].value)
        rewrite.methods.append(maker)


def _function(rewrite: Rewrite, function: Function) -> None:
    """A function in the method's place, which takes the request as `**kwargs`."""
    arguments = function.args
    named = {each.arg for each in (*arguments.args, *arguments.kwonlyargs)}
    exits = body_scope(function).exits
    if not arguments.kwarg or named - {"self", "_self", "_", "model"} or isinstance(parent(function), ast.ClassDef):
        raise Unsupported(function, SET_UP)
    if getattr(function, "decorator_list", ()) or not all(isinstance(each, ast.Return) for each in exits):
        raise Unsupported(function, RESULT)
    assertions.keywords(rewrite, arguments.kwarg)
    for value in [function.body] if isinstance(function, ast.Lambda) else [each.value for each in exits if each.value]:
        _outcome(rewrite, "return_value", value)
    rewrite.methods.append(function)


def _outcome(rewrite: Rewrite, name: str, value: ast.expr) -> None:
    rewrite.installed.add(value)
    for maker in makers(value):
        if name == "return_value":
            rewrite.results.append(maker)
        elif isinstance(maker, Function):
            _function(rewrite, maker)
        elif isinstance(maker, ast.List | ast.Tuple | ast.ListComp):
            rewrite.results += [each for each in _items(value, maker) if not _is_error(each)]
        elif not _is_error(maker):
            raise Unsupported(maker, RESULT)


def _items(value: ast.expr, display: ast.AST) -> list[ast.AST]:
    """What a list of outcomes can have. Handing it to the mock counts as unknown code adding to it, which none does."""
    return [
        each.node
        for each in origins.origins(value, (EACH,))
        if not each.is_none
        and (each.kind != "unknown" or not inside(each.node, statement_of(value)) or display in ancestors(each.node))
    ]


def _is_error(node: ast.AST) -> bool:
    name = getattr(node, "name", None) or last_name(getattr(node, "func", node))
    return not isinstance(node, Function) and name.endswith(("Error", "Exception", "Timeout", "Interrupt"))


def follow_methods(rewrite: Rewrite) -> None:
    seen: set[ast.AST] = set()
    for start in rewrite.methods:
        if start not in seen:
            seen.add(start)
            for node, path in rewrite.uses(start, SET_UP):
                if path:
                    raise Unsupported(node, SET_UP)
                _method_use(rewrite, node)


def _method_use(rewrite: Rewrite, node: ast.AST) -> None:
    above = parent(node)
    name = above.attr if isinstance(above, ast.Attribute) else ""
    stored = isinstance(getattr(above, "ctx", None), ast.Store)
    if name in ("return_value", "side_effect") and stored:
        _outcome(rewrite, name, _assigned(above))
    elif name == "return_value":
        rewrite.attributes.add(above)
        rewrite.results.append(above)
    elif name == "start" and (started := called(above)):
        rewrite.methods.append(started)
    elif is_argument_of(node, "enter_context", "enterContext"):
        rewrite.methods.append(above)
    elif name not in _UNAFFECTED and not _ends_patch(node):
        assertions.inspection(rewrite, above, name)
