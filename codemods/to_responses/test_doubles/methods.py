"""The way to the mocked method, as attributes or in a patch, and what a test does with the method."""

import ast
import re

from to_responses.python.flow import ask
from to_responses.python.flow.purity import is_pure
from to_responses.python.index.module import block_of, module_of, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import ancestors, parent, statement_of
from to_responses.python.source.shapes import called, is_argument_of, last_name, passed_to, same, string
from to_responses.rewrite.changes import code
from to_responses.rewrite.statements import owns_lines
from to_responses.rules.request import literals
from to_responses.test_doubles import assertions, classes, fakes, outcomes, patches, targets
from to_responses.test_doubles.base import (
    METHODS,
    SET_UP,
    Rewrite,
    Unsupported,
    assigned,
    built,
    class_body,
    is_blank_mock,
    is_mock,
    is_namespace,
    makers,
    members,
)
from to_responses.test_doubles.finding import Double, client_of

_UNAFFECTED = {
    "called", "call_count", "await_count", "reset_mock", "assert_called", "assert_called_once", "assert_not_called",
    "assert_awaited", "assert_awaited_once", "assert_not_awaited", "stop", "__name__",
}  # fmt: skip
_RESOURCE_CLASS = re.compile(r"^openai\.resources\.chat(?:\.completions){0,2}\.(Async)?Completions(?=\.|$)")
_CHAIN = re.compile(r"(?<=\.)(?:beta\.)?chat\.completions(?=(?:\.\w+)?$)")


def install(rewrite: Rewrite, double: Double) -> None:
    """Put a double where the migrated code will look for it."""
    match node := double.node:
        case ast.Constant() if double.kind == "name" and (patch := targets.patch_of(node)):
            if patch.args[0] is node:
                _patch_string(rewrite, patch, node)
        case ast.Attribute(value=ast.Attribute(attr="chat") as chat, attr="reset_mock"):
            # Chains come first among a file's doubles.
            if any(_may_be_one(each, chat.value) for each in rewrite.chains):
                rewrite.rename(chat, "responses")
                rewrite.understood.add(node)
        case ast.Attribute(value=ast.Attribute(attr="chat") as chat, attr="completions") if double.kind == "chain":
            _chain(rewrite, node, chat)
        case ast.keyword(arg="completions"):
            _nested(rewrite, node, parent(node))
        case ast.Dict() if holder := next((each for each in ancestors(node) if _is_outermost_type(each, node)), None):
            _nested(rewrite, node, holder)
        case ast.Attribute(value=ast.Name() as holder, attr="completions") if holder.id != "self":
            _named_chat(rewrite, node, holder)
        case ast.Attribute(ctx=ast.Store(), attr="completions"):
            for read in classes.install_holder(rewrite, node):
                resource(rewrite, read)
        case ast.Assign(targets=[target]) if double.kind == "chain":
            classes.install_holder(rewrite, target)


def _is_outermost_type(node: ast.AST, body: ast.Dict) -> bool:
    return class_body(node) is body and not called(node)


def _chain(rewrite: Rewrite, node: ast.Attribute, chat: ast.Attribute) -> None:
    client = client_of(chat)
    rewrite.chains.append(client)
    for each in ask.origins(client).in_view:
        fields = built(each.node) or {}
        if "chat" in fields:
            if "completions" not in (built(fields["chat"].value) or {}):
                raise Unsupported(node, SET_UP)
        elif is_namespace(each.node):
            raise Unsupported(node, SET_UP)
    head = chat if client is chat.value else chat.value
    rewrite.rename(head, "responses")
    rewrite.replace(node, code("@", head))
    rewrite.understood.add(node)
    for store in module_of(node).attributes[last_name(head)]:
        if isinstance(store.ctx, ast.Store) and _may_be_one(store.value, client) and not _is_on_fake(store):
            if not is_blank_mock(assigned(store)):
                raise Unsupported(store, SET_UP)
            if head is chat:
                _blank_chat(rewrite, store)
    if isinstance(node.ctx, ast.Store):
        rewrite.resources.append(assigned(node))
    else:
        resource(rewrite, node)


def _is_on_fake(store: ast.Attribute) -> bool:
    """`self.chat = ...` in a hand-written client, which is a double of its own."""
    return last_name(store.value) == "self"


def _may_be_one(one: ast.expr, other: ast.expr) -> bool:
    return (same(one, other) and scope_of(one) is scope_of(other)) or not _sources(one).isdisjoint(_sources(other))


def _sources(value: ast.AST) -> set[ast.AST]:
    """Where a value is made, or comes into view."""
    found = ask.origins(value)
    return {each.node for each in found.in_view if not each.is_none} | {each.node for each in found.gaps}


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


def _named_chat(rewrite: Rewrite, node: ast.Attribute, holder: ast.Name) -> None:
    """`chat = Mock()`, with `client.chat = chat` and `chat.completions` in the same block, in either order."""
    local = variable(holder)
    others = [each for each in local.reads if last_name(parent(each)) != "completions"]
    if len(local.bindings) != 1 or len(others) != 1 or not isinstance(link := parent(others[0]), ast.Assign):
        return
    made, chat, statement = local.bindings[0], link.targets[0], statement_of(node)
    if not isinstance(chat, ast.Attribute) or not is_blank_mock(assigned(made)) or statement not in block_of(link):
        return
    rewrite.understood.add(node)
    if isinstance(node.ctx, ast.Load):
        resource(rewrite, node)
    else:
        rewrite.resources.append(assigned(node))
    if isinstance(node.ctx, ast.Load) or statement.lineno < link.lineno:
        classes.install_chat(rewrite, link.value)
        rewrite.wrap(link.value, "@.completions")
        return
    steps = [statement_of(made), link]
    if chat.attr != "chat" or len(local.reads) > 2 or not is_pure(chat.value) or not all(map(owns_lines, steps)):
        raise Unsupported(node, SET_UP)
    # The client is replaced a little later than before, so nothing in between may use it.
    between = block_of(link)[block_of(link).index(link) + 1 : block_of(link).index(statement)]
    if not all(isinstance(each, ast.Assign) and built(each.value) is not None for each in between):
        raise Unsupported(node, SET_UP)
    classes.install_chat(rewrite, link.value)
    rewrite.replace(node, code("@.responses", chat.value))
    rewrite.retire_name(getattr(assigned(made), "func", made))
    for each in steps:
        rewrite.remove(each)


def _nested(rewrite: Rewrite, inner: ast.AST, holder: ast.AST) -> None:
    """`Mock(chat=Mock(completions=...))`, or `self.chat = Mock(completions=...)`."""
    fields, outer = members(holder) or {}, parent(holder)
    if len(fields) != 1 or classes.has_beta(module_of(inner)):
        return
    if isinstance(outer, ast.keyword | ast.Dict):
        siblings = members(parent(outer)) or {}
        if siblings.get("chat") is not holder or "responses" in siblings:
            return
        rewrite.loses_chat |= not is_mock(parent(outer))
        rewrite.rename(outer if isinstance(outer, ast.keyword) else literals.key_node(outer, "chat"), "responses")
    else:
        classes.install_chat(rewrite, holder)
    rewrite.replace(holder, code("@", fields["completions"]))
    rewrite.retire_name(getattr(holder, "func", holder))
    rewrite.understood.add(inner)
    rewrite.resources.append(fields["completions"])


def follow_resources(rewrite: Rewrite) -> None:
    """The objects that stand for `completions`."""
    rewrite.installed.update(rewrite.resources)
    for maker in dict.fromkeys(maker for value in rewrite.resources for maker in makers(value, SET_UP)):
        if isinstance(maker, ast.ClassDef):
            rewrite.classes.add(maker)
            for method in classes.methods(maker):
                outcomes.function(rewrite, method)
            for construction in classes.constructions(rewrite, maker):
                resource(rewrite, construction)
            continue
        if (fields := members(maker)) is None or fields.keys() - METHODS:
            raise Unsupported(maker, SET_UP)
        for field in fields.values():
            outcomes.method(rewrite, field)
        resource(rewrite, maker)


def resource(rewrite: Rewrite, start: ast.AST) -> None:
    for node, path in rewrite.uses(start, SET_UP):
        above, call = parent(node), passed_to(node)
        if not path and isinstance(above, ast.Attribute) and above.attr in METHODS:
            if isinstance(above.ctx, ast.Store):
                outcomes.method(rewrite, assigned(above))
            else:
                rewrite.methods.append(above)
        elif not path and call and targets.patch_of(node) and call.args[1:] and string(call.args[1]) in METHODS:
            rewrite.understood.add(call.args[1])
            patches.follow(rewrite, call)
        elif not path and isinstance(above, ast.Attribute) and _is_own_member(node, above.attr):
            continue
        elif not _ends_patch(node):
            raise Unsupported(node, SET_UP)


def _is_own_member(resource: ast.AST, name: str) -> bool:
    """Whether a name is something that a hand-written class adds, such as its record of calls."""
    owners = [*module_of(resource).classes, *(each for each in _sources(resource) if isinstance(each, ast.ClassDef))]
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
        patches.follow(rewrite, patch)
    elif patch.args[1:] or patch.keywords:
        raise Unsupported(patch, SET_UP)
    else:
        for handle in patches.handles(patch):
            resource(rewrite, handle)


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
