"""What test code spells out. Mocks are set up by strings and keywords as much as by names."""

import ast
from collections import defaultdict

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, string


@remembered
def under(code: ast.AST) -> frozenset[str]:
    """The names, attributes, keywords and strings in a piece of code."""
    return frozenset(string(each) or getattr(each, "arg", None) or last_name(each) for each in ast.walk(code))


def in_file(near: ast.AST) -> frozenset[str]:
    facts = module_of(near).whole.facts(module_of(near).path)
    return facts.names | facts.strings


def name_chat(code: ast.AST) -> bool:
    return any("ompletion" in each or each == "choices" for each in under(code))


def stores(module: Module, name: str) -> list[ast.Attribute]:
    return [each for each in module.attributes.get(name, ()) if isinstance(each.ctx, ast.Store)]


def keys(module: Module, name: str) -> list[ast.Constant]:
    return [each for each in module.strings if each.value == name and each in getattr(parent(each), "keys", ())]


def keywords(module: Module, name: str) -> list[ast.keyword]:
    """The tree is only walked if the file's facts have the keyword."""
    return _keywords(module).get(name, []) if module.whole.facts(module.path).has("keywords", name) else []


@remembered
def _keywords(module: Module) -> dict[str | None, list[ast.keyword]]:
    found = defaultdict(list)
    for each in ast.walk(module.tree):
        if isinstance(each, ast.keyword):
            found[each.arg].append(each)
    return found
