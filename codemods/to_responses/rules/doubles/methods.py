"""The way to the mocked method, as attributes or in a patch, and what a test does with the method."""

import ast
import re

from to_responses.analysis import origins
from to_responses.analysis.module import (
    Def,
    module_of,
    parent,
    scope_of,
)
from to_responses.analysis.shapes import called, is_argument_of, keyword, last_name, passed_to, same, string
from to_responses.editing.changes import code, span
from to_responses.rules.doubles import assertions, classes, fakes, outcomes, targets
from to_responses.rules.doubles.base import METHODS, SET_UP, Rewrite, Unsupported, assigned, built, makers
from to_responses.rules.doubles.finding import Double, client_of, doubles_in
from to_responses.syntax.edits import Edit
from to_responses.syntax.text import Span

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
        case ast.Attribute(ctx=ast.Store(), attr="completions"):
            classes.install_holder(rewrite, node)
        case ast.Assign(targets=[target]) if double.kind == "chain":
            classes.install_holder(rewrite, target)


def _module_stub(rewrite: Rewrite, key: ast.Constant) -> None:
    """The clients in a stub are doubles of their own. New code cannot import the SDK's types from it."""
    match above := parent(key):
        case ast.Dict() if key in above.keys:
            stub = above.values[above.keys.index(key)]
        case ast.Subscript() if isinstance(statement := parent(above), ast.Assign):
            stub = statement.value
        case ast.Call(args=[*_, stub]):
            pass
        case _:
            return
    made = makers(stub) or [stub]
    # A stub with contents must have a client that is seen, or it may hide one that answers to any name.
    filled = all(built(each) is not None or last_name(getattr(each, "func", None)) == "ModuleType" for each in made)
    seen = any(each.kind == "chain" for each in doubles_in(module_of(key)))
    if not rewrite.helpers and (all(map(_is_blank_mock, made)) or (filled and seen)):
        rewrite.understood.add(key)


def _is_blank_mock(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and last_name(node.func) in targets.MOCKS and built(node) == {}


def _chain(rewrite: Rewrite, node: ast.Attribute, chat: ast.Attribute) -> None:
    client = client_of(chat)
    rewrite.chains.append(client)
    for each in origins.origins(client):
        fields = built(each.node) or {}
        if "chat" in fields:
            if "completions" not in (built(fields["chat"].value) or {}):
                raise Unsupported(node, SET_UP)
        elif last_name(getattr(each.node, "func", None)) == "SimpleNamespace":
            raise Unsupported(node, SET_UP)
    head = chat if client is chat.value else chat.value
    rewrite.change(node, Edit(Span(span(head).end - len(last_name(head)), span(node).end), ("responses",)))
    rewrite.understood.add(node)
    for store in module_of(node).attributes[last_name(head)]:
        if isinstance(store.ctx, ast.Store) and _may_be_one(store.value, client) and not _is_on_fake(store):
            if not _is_blank_mock(assigned(store)):
                raise Unsupported(store, SET_UP)
            if head is chat:
                _blank_chat(rewrite, store)
    if isinstance(node.ctx, ast.Store):
        rewrite.resources.append(assigned(node))
    else:
        _resource(rewrite, node)


def _is_on_fake(store: ast.Attribute) -> bool:
    """`self.chat = ...` in a hand-written client, which is a double of its own."""
    return last_name(store.value) == "self"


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


def _nested(rewrite: Rewrite, inner: ast.keyword) -> None:
    """`Mock(chat=Mock(completions=...))`, or `self.chat = Mock(completions=...)`."""
    holder = parent(inner)
    outer = parent(holder)
    if len(built(holder) or ()) != 1 or classes.has_beta(module_of(inner)):
        return
    if not isinstance(outer, ast.keyword):
        classes.install_chat(rewrite, holder)
        rewrite.replace(holder, code("@", inner.value))
    elif outer.arg == "chat" and "responses" not in (built(parent(outer)) or ["responses"]):
        rewrite.replace(outer, code("responses=@", inner.value))
    else:
        return
    rewrite.retire(getattr(holder, "func", holder))
    rewrite.understood.add(inner)
    rewrite.resources.append(inner.value)


def follow_resources(rewrite: Rewrite) -> None:
    """The objects that stand for `completions`."""
    rewrite.installed.update(rewrite.resources)
    for maker in dict.fromkeys(maker for value in rewrite.resources for maker in makers(value)):
        if isinstance(maker, ast.ClassDef):
            rewrite.classes.add(maker)
            for method in classes.methods(maker):
                outcomes.function(rewrite, method)
            for construction in classes.constructions(rewrite, maker):
                _resource(rewrite, construction)
            continue
        if (fields := built(maker)) is None or fields.keys() - METHODS:
            raise Unsupported(maker, SET_UP)
        for field in fields.values():
            outcomes.method(rewrite, field.value)
        _resource(rewrite, maker)


def _resource(rewrite: Rewrite, start: ast.AST) -> None:
    for node, path in rewrite.uses(start, SET_UP):
        above, call = parent(node), passed_to(node)
        if not path and isinstance(above, ast.Attribute) and above.attr in METHODS:
            if isinstance(above.ctx, ast.Store):
                outcomes.method(rewrite, assigned(above))
            else:
                rewrite.methods.append(above)
        elif not path and call and targets.patch_of(node) and call.args[1:] and string(call.args[1]) in METHODS:
            rewrite.understood.add(call.args[1])
            _patch(rewrite, call)
        elif not path and isinstance(above, ast.Attribute) and _is_own_member(node, above.attr):
            continue
        elif not _ends_patch(node):
            raise Unsupported(node, SET_UP)


def _is_own_member(resource: ast.AST, name: str) -> bool:
    """Whether a name is something that a hand-written class adds, such as its record of calls."""
    owners = [*module_of(resource).classes, *(each for each in makers(resource) if isinstance(each, ast.ClassDef))]
    return any(fakes.has_member(each, name) and any(fakes.has_member(each, m) for m in METHODS) for each in owners)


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
    if new == old or last not in (*METHODS, "responses"):
        return
    rewrite.rename(target, new)
    rewrite.understood.add(target)
    if last in METHODS:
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
            outcomes.outcome(rewrite, each.arg, each.value)
        elif each.arg not in ("new", "value", "autospec", "raising") and last_name(each.value) not in targets.MOCKS:
            raise Unsupported(each, SET_UP)
    if new := _replacement(patch):
        outcomes.method(rewrite, new)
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
        outcomes.outcome(rewrite, name, assigned(above))
    elif name == "return_value":
        rewrite.attributes.add(above)
        rewrite.results.append(above)
    elif name == "start" and (started := called(above)):
        rewrite.methods.append(started)
    elif is_argument_of(node, "enter_context", "enterContext"):
        rewrite.methods.append(above)
    elif name not in _UNAFFECTED and not _ends_patch(node):
        assertions.inspection(rewrite, above, name)
