"""Finding whatever stands in for Chat Completions in one file."""

import ast
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from to_responses.chat.sites import METHODS, WRAPPERS
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, in_test
from to_responses.python.source.nodes import Def, ancestors, parent
from to_responses.python.source.shapes import called, last_name, string
from to_responses.test_doubles.find import mocks, stubs, traffic, words

_DOTTED = re.compile(
    r"[\w.]*?(?:^|\.)(?P<chain>(?:beta\.)?chat\.completions|(?:Async)?Completions|ChatCompletion)\b[\w.]*"
)


class Double(NamedTuple):
    """A mention of something that imitates Chat.

    | kind | node |
    |---|---|
    | chain | the `completions` attribute, keyword or definition of a fake, or a real client's replaced `chat` |
    | name | a string that names the method or what leads to it |
    | module | the key of a `sys.modules` stub |
    | http, requests | a sign of a mock below the SDK; `requests` is only under the SDK from before 1.0 |
    | old | a mention of `ChatCompletion`, from before 1.0 |

    `clients` are the constructors of the only clients that it is put on, if they are known.
    """

    kind: Literal["chain", "name", "module", "http", "requests", "old"]
    node: ast.AST
    clients: frozenset[ast.AST] = frozenset()


@remembered
def doubles_in(module: Module) -> list[Double]:
    layer, signs = traffic.mocks_in(module)
    below = [Double(layer, each) for each in signs]
    return [*_chains(module), *_names(module), *_definitions(module), *_members(module), *below]


def is_call(resource: ast.AST) -> bool:
    """Whether the method is called, rather than set up or inspected. With no request, it can only be a mock's."""
    method = parent(resource)
    method = parent(method) if last_name(method) in WRAPPERS else method
    call = called(method) if last_name(method) in (*METHODS, "acreate") else None
    return call is not None and bool(call.args or call.keywords)


def client_of(chat: ast.Attribute) -> ast.expr:
    inner = chat.value
    return inner.value if isinstance(inner, ast.Attribute) and inner.attr == "beta" else inner


def _aimed(kind: Literal["chain", "name"], node: ast.AST, client: Answer[Origin]) -> Iterator[Double]:
    is_untraced = all(each.is_mock for each in client.in_view)
    if not mocks.is_foreign(client) and not (is_untraced and patches_another_vendor(node)):
        yield Double(kind, node, mocks.constructors(client))


def function_around(node: ast.AST) -> Def | None:
    """The outermost one."""
    return next((each for each in reversed([node, *ancestors(node)]) if isinstance(each, Def)), None)


def patches_another_vendor(node: ast.AST) -> bool:
    test = function_around(node)
    return test is not None and _is_about_another_vendor(test)


@remembered
def _is_about_another_vendor(test: Def) -> bool:
    """Whether a test and the fixtures that give it values patch the client of a look-alike SDK, and nothing else."""
    makers = (maker for each in test.args.args for maker in mocks.sources(each))
    functions = {test, *filter(None, map(function_around, makers))}
    if any("openai" in word.lower() for each in functions for word in words.under(each)):
        return False
    found = [mocks.named(string(patch.args[0]) or "", patch) for each in functions for patch in mocks.patches_in(each)]
    return bool(found) and all(each.must(mocks.is_other_vendor) for each in found)


def _chains(module: Module) -> Iterator[Double]:
    for node in module.attributes.get("completions", ()):
        if is_call(node):
            continue
        if isinstance(node.value, ast.Attribute) and node.value.attr == "chat":
            yield from _aimed("chain", node, ask.origins(client_of(node.value)))
        elif (_has_chat(module) or _may_be_chat(node.value)) and not _is_read_from_own_class(node):
            yield Double("chain", node)
    for node in module.attributes.get("chat", ()):
        if isinstance(node.ctx, ast.Store) and may_be_real_client(node.value):
            yield from _aimed("chain", node, ask.origins(node.value))
        elif last_name(parent(node)) == "reset_mock":
            yield from _aimed("chain", parent(node), ask.origins(node.value))
    for node in module.attributes.get("ChatCompletion", ()):
        if not is_call(node) and "types" not in map(last_name, ast.walk(node)):
            yield Double("old", node)


def _is_read_from_own_class(node: ast.Attribute) -> bool:
    return in_test(node) and isinstance(node.ctx, ast.Load) and mocks.is_foreign(ask.origins(node.value))


def _may_be_chat(node: ast.expr) -> bool:
    return any("chat" in last_name(each).lower() for each in (*ast.walk(node), *mocks.sources(node)))


def may_be_real_client(node: ast.expr) -> bool:
    found = ask.origins(node)
    is_untraced = bool(found.gaps) and re.search("(?i)client|openai", last_name(node)) is not None
    return is_untraced or found.example(mocks.is_from_sdk) is not None


def _has_chat(module: Module) -> bool:
    """Without a `chat` of its own, a mock's `completions` is the older API for plain text."""
    facts = module.whole.facts(module.path)
    is_bound = any(not isinstance(getattr(each, "ctx", None), ast.Load) for each in module.names.get("chat", ()))
    return is_bound or any("chat" in column for column in (facts.written, facts.keywords, facts.naming_strings))


def _names(module: Module) -> Iterator[Double]:
    for node in module.strings:
        text = str(node.value)
        owner, _, name = text.rpartition(".")
        match = _DOTTED.fullmatch(text) if "ompletion" in text else None
        patch = mocks.patch_of(node) if match or name in ("chat", "completions", *METHODS) else None
        whole = patch is not None and patch.args[0] is node
        if stubs.is_key(node):
            yield Double("module", node)
        elif match and (patch or _is_configuration(node)):
            if match["chain"] == "ChatCompletion":
                yield Double("old", node)
            elif text.startswith("openai.") or not whole:
                yield Double("name", node)
            else:
                yield from _aimed("name", node, mocks.named(text[: match.start("chain")].rstrip("."), node))
        elif patch and getattr(patch.args[0], "attr", "") != "ChatCompletion":
            subject = mocks.named(owner, node) if whole else ask.origins(patch.args[0])
            if name == "chat":
                yield from _aimed("name", node, subject)
            elif last_name(patch.args[0]) == "chat" or subject.example(_is_resource):
                yield Double("name", node)


def _is_resource(origin: Origin) -> bool:
    return mocks.is_from_sdk(origin) and origin.name.endswith(("Completion", "Completions"))


def _is_configuration(text: ast.Constant) -> bool:
    """A dotted string outside a patch: a target kept in a constant, or a key for `configure_mock`."""
    return "." in str(text.value) and not isinstance(parent(text), ast.Compare | ast.Expr)


def _members(module: Module) -> Iterator[Double]:
    """Members that are replaced by keyword, and those through which a real client sends its requests."""
    for call in filter(None, map(called, (*module.attributes.get("multiple", ()), *module.attributes.get("dict", ())))):
        for each in call.keywords if call.args and mocks.mock_name(call.func).startswith("patch.") else ():
            if each.arg in ("chat", "completions"):
                yield from _aimed("name", each, mocks.subject(call.args[0]))
            elif each.arg in traffic.SENDERS:
                yield from _below_sdk(each, mocks.subject(call.args[0]))
    for node in module.strings:
        owner, _, name = str(node.value).rpartition(".")
        if name in traffic.SENDERS and (patch := mocks.patch_of(node)):
            yield from _below_sdk(node, mocks.subject(patch.args[0], owner.removesuffix("._client")))
    for store in (each for name in traffic.SENDERS for each in words.stores(module, name)):
        yield from _below_sdk(store, ask.origins(store.value))


def _below_sdk(node: ast.AST, owner: Answer[Origin]) -> Iterator[Double]:
    if owner.example(lambda each: mocks.is_from_sdk(each) and "." in each.name):
        yield Double("http", node, mocks.constructors(owner))


def _definitions(module: Module) -> Iterator[Double]:
    """The parts of hand-written clients."""
    for name in ("completions", "ChatCompletion") if _has_chat(module) else ("ChatCompletion",):
        found: list[ast.AST] = [*words.keywords(module, name)]
        for each in module.names.get(name, ()):
            member = parent(each) if isinstance(getattr(each, "ctx", None), ast.Store) else each
            if isinstance(member, ast.stmt) and parent(member) in module.classes:
                found.append(member)
        found += map(parent, words.keys(module, name))
        yield from (Double("chain" if name == "completions" else "old", each) for each in found)
