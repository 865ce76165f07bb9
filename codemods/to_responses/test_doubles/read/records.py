"""A fake's own attributes, read through a name that the application gives to its real client."""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, attributes, classes
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.libraries.definitions import TEST_CASES

_CLOSED_BASES = {"abc.ABC", "openai.OpenAI", "openai.AsyncOpenAI", "openai.AzureOpenAI"}
_IN_SDK = ("chat", "completions", "create", "parse")


def hidden_reads(store: ast.AST) -> Iterator[ast.Attribute]:
    """The reads of what a fake keeps in `store`, such as `bot.client.calls`, on objects that have no such member."""
    if not isinstance(getattr(store, "ctx", None), ast.Store) or not isinstance(store, ast.Attribute | ast.Name):
        return
    name, home = store.attr if isinstance(store, ast.Attribute) else store.id, module_of(store)
    owner = classes.own_class(store.value) if isinstance(store, ast.Attribute) else scope_of(store).node
    if not isinstance(owner, ast.ClassDef) or name in _IN_SDK or TEST_CASES & classes.foreign_bases(owner):
        return
    program, users = home.program, home.whole.graph.users(home.path)
    for module in program.modules([path for path in program.having("attributes", name) if path in users]):
        for read in module.attributes.get(name, ()):
            if isinstance(read.ctx, ast.Load) and ask.near(read.value).must(lambda each: _lacks(each, name)):
                yield read


def is_on_test_case(store: ast.AST) -> bool:
    """Whether a node sets an attribute of the object whose methods are the tests."""
    is_store = isinstance(store, ast.Attribute) and isinstance(store.ctx, ast.Store)
    owner = classes.own_class(store.value) if isinstance(store, ast.Attribute) and is_store else None
    return owner is not None and (owner.name.startswith("Test") or bool(TEST_CASES & classes.foreign_bases(owner)))


def _lacks(origin: Origin, name: str) -> bool:
    if origin.kind == "instance" and isinstance(origin.node, ast.ClassDef):
        is_open = classes.foreign_bases(origin.node) - _CLOSED_BASES
        return not is_open and not attributes.bindings(origin.node, origin.name, name).may()
    return origin.is_none or (origin.kind == "external" and "openai" in origin.name)
