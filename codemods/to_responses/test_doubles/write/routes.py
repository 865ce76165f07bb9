"""The way to the mocked method, as attributes, in a patch or through hand-written clients: `chat.completions` becomes
`responses`.
"""

import ast
import re

from to_responses.python.flow import ask, classes
from to_responses.python.flow.purity import is_pure
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import Module, block_of, body_scope, module_of, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, ancestors, parent, statement_of
from to_responses.python.source.shapes import called, last_name, passed_to, same
from to_responses.rewrite.changes import code
from to_responses.rewrite.statements import owns_lines
from to_responses.rules.request import literals
from to_responses.test_doubles.find import mocks, words
from to_responses.test_doubles.find.doubles import Double, client_of
from to_responses.test_doubles.find.mocks import METHODS, built, is_blank_mock, is_mock, is_namespace
from to_responses.test_doubles.read import classes as handwritten
from to_responses.test_doubles.read import fakes, methods, outcomes
from to_responses.test_doubles.read.fakes import class_body, members
from to_responses.test_doubles.read.reading import SET_UP, Unsupported, assigned
from to_responses.test_doubles.write.base import Rewrite

_RESOURCE_CLASS = re.compile(r"^openai\.resources\.chat(?:\.completions){0,2}\.(Async)?Completions(?=\.|$)")
_CHAIN = re.compile(
    r"(?<![^.])(?:(?:beta\.)?chat\.completions(?=(?:\.\w+(?:\.return_value|\.side_effect)?)?$)|(?<!beta\.)chat$)"
)
_SETTING = re.compile(r"(?:\w+\.)*responses\.(?:create|parse)\.(return_value|side_effect)")


def install(rewrite: Rewrite, double: Double) -> None:
    """Put a double where the migrated code will look for it."""
    match node := double.node:
        case ast.Constant() if double.kind == "name":
            _string(rewrite, node)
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
            _chat_alias(rewrite, holder)
            _named_chat(rewrite, node, holder)
        case ast.Attribute(ctx=ast.Store(), attr="completions"):
            for read in install_holder(rewrite, node):
                methods.resource(rewrite, read)
        case ast.Assign(targets=[target]) if double.kind == "chain":
            install_holder(rewrite, target)


def _is_outermost_type(node: ast.AST, body: ast.Dict) -> bool:
    return class_body(node) is body and not called(node)


def _chain(rewrite: Rewrite, node: ast.Attribute, chat: ast.Attribute) -> None:
    client = client_of(chat)
    rewrite.chains.append(client)
    for each in ask.origins(client).in_view:
        fields = built(each.node) or {}
        if "chat" in fields:
            if "completions" not in (built(fields["chat"]) or {}):
                raise Unsupported(node, SET_UP)
        elif is_namespace(each.node):
            raise Unsupported(node, SET_UP)
    head = chat if client is chat.value else chat.value
    rewrite.rename(head, "responses")
    rewrite.replace(node, code("@", head))
    rewrite.understood.add(node)
    for store in words.stores(module_of(node), last_name(head)):
        if _may_be_one(store.value, client) and not _is_on_fake(store):
            if not is_blank_mock(assigned(store)):
                raise Unsupported(store, SET_UP)
            if head is chat:
                _blank_chat(rewrite, store)
    if isinstance(node.ctx, ast.Store):
        rewrite.resources.append(rewrite.install(node))
    else:
        methods.resource(rewrite, node)


def _is_on_fake(store: ast.Attribute) -> bool:
    """`self.chat = ...` in a hand-written client, which is a double of its own."""
    return last_name(store.value) == "self"


def _may_be_one(one: ast.expr, other: ast.expr) -> bool:
    is_same_text = same(one, other) and scope_of(one) is scope_of(other)
    return is_same_text or not mocks.sources(one).isdisjoint(mocks.sources(other))


def _blank_chat(rewrite: Rewrite, store: ast.Attribute) -> None:
    """`client.chat = Mock()` is what takes a real client offline, unless `completions` is replaced next."""
    statement = parent(store)
    assert isinstance(statement, ast.Assign)
    rewrite.understood.add(store)
    later = words.stores(module_of(store), "completions")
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
        methods.resource(rewrite, node)
    else:
        rewrite.resources.append(assigned(node))
    if isinstance(node.ctx, ast.Load) or statement.lineno < link.lineno:
        install_chat(rewrite, link.value)
        rewrite.wrap(link.value, "@.completions")
        return
    steps = [statement_of(made), link]
    if chat.attr != "chat" or len(local.reads) > 2 or not is_pure(chat.value) or not all(map(owns_lines, steps)):
        raise Unsupported(node, SET_UP)
    # The client is replaced a little later than before, so nothing in between may use it.
    between = block_of(link)[block_of(link).index(link) + 1 : block_of(link).index(statement)]
    if not all(isinstance(each, ast.Assign) and built(each.value) is not None for each in between):
        raise Unsupported(node, SET_UP)
    install_chat(rewrite, link.value)
    rewrite.replace(node, code("@.responses", chat.value))
    rewrite.retire_name(getattr(assigned(made), "func", made))
    for each in steps:
        rewrite.remove(each)


def _nested(rewrite: Rewrite, inner: ast.AST, holder: ast.AST) -> None:
    """`Mock(chat=Mock(completions=...))`, or `self.chat = Mock(completions=...)`."""
    fields, outer = members(holder) or {}, parent(holder)
    if len(fields) != 1 or has_beta(module_of(inner)):
        return
    if isinstance(outer, ast.keyword | ast.Dict):
        siblings = members(parent(outer)) or {}
        if siblings.get("chat") is not holder or "responses" in siblings:
            return
        rewrite.loses_chat |= not is_mock(parent(outer))
        rewrite.rename(outer if isinstance(outer, ast.keyword) else literals.key_node(outer, "chat"), "responses")
    else:
        install_chat(rewrite, holder)
    rewrite.replace(holder, code("@", fields["completions"]))
    rewrite.retire_name(getattr(holder, "func", holder))
    rewrite.understood.add(inner)
    rewrite.resources.append(fields["completions"])


def _string(rewrite: Rewrite, text: ast.Constant) -> None:
    """The target of a patch, in place or in a constant; or a key for a mock's constructor or `configure_mock`."""
    old, above, patch = str(text.value), parent(text), mocks.patch_of(text)
    if old.startswith("openai.resources."):
        new = _RESOURCE_CLASS.sub(r"openai.resources.responses.\1Responses", old)
    else:
        new = _CHAIN.sub("responses", old)
    match patch:
        case ast.Call(args=[ast.Attribute(attr="chat") as chat, ast.Constant("completions"), *_]):
            rewrite.replace(chat, code("@", client_of(chat)))
            new = "responses"
    last, setting = new.rpartition(".")[2], _SETTING.fullmatch(new)
    if setting and isinstance(above, ast.Dict) and _configures_a_mock(above):
        outcomes.outcome(rewrite, setting[1], above.values[above.keys.index(text)])
    elif new != old and last in (*METHODS, "responses"):
        follow = methods.follow_patch if last in METHODS else _patch_chat if old.endswith("chat") else _patch_resource
        for use in [text] if patch else [each.node for each in rewrite.uses(text, SET_UP)]:
            if not (each := mocks.patch_of(use)) or (use is not text and len(mocks.target_of(each)) > 1):
                raise Unsupported(use, SET_UP)
            follow(rewrite, each)
            rewrite.is_bound |= old.startswith("openai.resources.") and mocks.may_give_a_function(each)
    else:
        return
    rewrite.rename(text, new)
    rewrite.understood.add(text)


def _configures_a_mock(display: ast.Dict) -> bool:
    call = passed_to(display) if getattr(parent(display), "arg", "") is None else None
    return call is not None and (is_mock(call) or last_name(call.func) == "configure_mock")


def _patch_resource(rewrite: Rewrite, patch: ast.Call) -> None:
    if mocks.options(patch):
        raise Unsupported(patch, SET_UP)
    rewrite.resources += filter(None, [mocks.replacement(patch)])
    for handle in methods.handles(patch):
        methods.resource(rewrite, handle)


def _patch_chat(rewrite: Rewrite, patch: ast.Call) -> None:
    """Only a mock that is asked for `completions` shows that the `chat` is a client's."""
    owner = patch.args[0]
    if (
        mocks.replacement(patch)
        or patch.keywords
        or last_name(owner) == "beta"
        or ask.origins(owner).example(_is_hand_made)
    ):
        raise Unsupported(patch, SET_UP)
    if not sum(_skip_completions(rewrite, handle) for handle in methods.handles(patch)):
        raise Unsupported(patch, SET_UP)


def _chat_alias(rewrite: Rewrite, holder: ast.Name) -> None:
    """`chat = client.chat`, or `chat = client.chat = Mock()`."""
    bindings = variable(holder).bindings
    if len(bindings) != 1 or not isinstance(statement := parent(bindings[0]), ast.Assign):
        return
    match [each for each in (*statement.targets, statement.value) if each is not bindings[0]]:
        case [ast.Attribute(attr="chat") as chat] if not ask.origins(chat.value).example(_is_hand_made):
            rewrite.chains.append(chat.value)
        case [ast.Attribute(attr="chat") as chat, value] if is_blank_mock(value) and not _is_on_fake(chat):
            rewrite.understood.add(chat)
        case _:
            return
    if client_of(chat) is chat.value:
        rewrite.rename(chat, "responses")
        _skip_completions(rewrite, bindings[0])


def _is_hand_made(client: Origin) -> bool:
    """Whether a client's `chat` is given to it, and not made up or the SDK's."""
    return client.kind == "instance" or is_namespace(client.node) or "chat" in (built(client.node) or {})


def _skip_completions(rewrite: Rewrite, start: ast.AST) -> int:
    """What stood for `chat` now stands for `responses`. Its only use may be to give `completions`; says how often."""
    uses = [each for each in rewrite.uses(start, SET_UP) if each.path or not methods.ends_patch(each.node)]
    for node, path in uses:
        above = parent(node)
        if path or last_name(above) != "completions" or not isinstance(getattr(above, "ctx", None), ast.Load):
            raise Unsupported(node, SET_UP)
        rewrite.replace(above, code("@", node))
        rewrite.understood.add(above)
        methods.resource(rewrite, above)
    return len(uses)


def install_holder(rewrite: Rewrite, target: ast.AST) -> list[ast.AST]:
    """`target` is the `completions` of a class that stands for `chat` and has nothing else. Gives its own reads."""
    holder = classes.class_around(target)
    if not holder or not fakes.is_plain(holder):
        return []
    own = [each for each in fakes.own_mentions(holder) if each is not target]
    is_read = all(last_name(each) == "completions" and isinstance(getattr(each, "ctx", None), ast.Load) for each in own)
    if not is_read or body_scope(holder).bound - {"__init__", "completions"}:
        return []
    for construction in handwritten.constructions(rewrite, holder):
        install_chat(rewrite, construction)
        rewrite.wrap(construction, "@.completions")
    rewrite.understood.update((target, parent(target), *own))
    rewrite.resources.append(assigned(target))
    return own


def install_chat(rewrite: Rewrite, value: ast.AST) -> None:
    """Rename the `chat` that is assigned `value`, on a client that is written as a class or built in steps."""
    statement = parent(value)
    if not isinstance(statement, ast.Assign) or last_name(target := statement.targets[0]) != "chat":
        raise Unsupported(value, SET_UP)
    owner = classes.own_class(target.value) if isinstance(target, ast.Attribute) else parent(statement)
    if assigned(target) is not value or not (isinstance(owner, ast.ClassDef) or isinstance(target, ast.Attribute)):
        raise Unsupported(value, SET_UP)
    if isinstance(owner, ast.ClassDef):
        # `responses` is also a common name for a fake's canned answers.
        taken = any(fakes.has_member(each, "responses") for each in classes.descendants(owner))
        if taken or owner.bases or any(each.name.startswith("__get") for each in owner.body if isinstance(each, Def)):
            raise Unsupported(owner, SET_UP)
        rewrite.classes.add(owner)
    if has_beta(module_of(target)):
        raise Unsupported(target, SET_UP)
    for other in module_of(target).attributes.get("responses", ()):
        if not classes.own_class(other.value):
            raise Unsupported(other, SET_UP)
    rewrite.loses_chat = True
    rewrite.rename(target, "responses")
    rewrite.understood.add(target)


def has_beta(module: Module) -> bool:
    """Whether a fake `chat` may be under `beta`, where Responses is not."""
    facts = module.whole.facts(module.path)
    is_made = any("beta" in column for column in (facts.written, facts.keywords, facts.defined))
    return is_made or any(last_name(each.value) == "beta" for each in words.stores(module, "chat"))
