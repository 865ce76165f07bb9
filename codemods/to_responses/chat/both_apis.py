"""Signs that a project offers both APIs on purpose: a call is the Chat half of a pair."""

import ast
import re
from collections.abc import Iterator

from to_responses.chat.sites import METHODS, WRAPPERS, Site
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, scope_of
from to_responses.python.index.program import Program
from to_responses.python.names import narrowing
from to_responses.python.source.nodes import Def, ancestors, inside, parent
from to_responses.python.source.shapes import last_name, same, string

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_CHAT = {"chat", "completion", "completions"}
_ABOUT_THE_API = {"api", "use", "uses", "is", "has", "supports", "endpoint"}


def responses_half(site: Site) -> ast.AST | None:
    """The call of Responses that the program makes in place of this one, if it can choose."""
    return next(_in_another_branch(site), None) or next(_in_a_twin(site), None)


@remembered
def _responses_calls(module: Module) -> list[ast.Attribute]:
    """Each `client.responses` that is called."""
    return [each for each in module.attributes.get("responses", ()) if last_name(parent(each)) in (*METHODS, *WRAPPERS)]


def _in_another_branch(site: Site) -> Iterator[ast.AST]:
    """Under a test that names the API, or in the `try` that this call is the fallback of."""
    for call in _responses_calls(site.module):
        if scope_of(call).frame is not scope_of(site.resource).frame:
            continue
        ours = set(narrowing.facts(site.resource))
        is_chosen = any(_names_an_api(test) and (test, outcome) not in ours for test, outcome in narrowing.facts(call))
        tried = (parent(each) for each in ancestors(site.resource) if isinstance(each, ast.ExceptHandler))
        is_tried_first = any(inside(call, step) for each in tried for step in getattr(each, "body", ()))
        if is_chosen or (is_tried_first and same(call.value, site.client)):
            yield call


def _names_an_api(test: ast.expr) -> bool:
    """`use_responses`, or a comparison with "responses". A plain `responses` is just some answers."""
    for node in ast.walk(test):
        words = _words(string(node) or last_name(node))
        if "responses" in words and (words & _ABOUT_THE_API or string(node) == "responses"):
            return True
    return False


def _in_a_twin(site: Site) -> Iterator[ast.AST]:
    """In a class or a function that is named alike but for the API, as `ChatSampler` and `ResponsesSampler` are."""
    program = site.module.program
    for own in ancestors(site.resource):
        if isinstance(own, Def | ast.ClassDef) and _words(own.name) & _CHAT:
            for path, name in _named_for_responses(program):
                if _are_twins(own.name, name) and not program.is_test(path) and (module := program.module(path)):
                    twins = [each for each in module.names.get(name, ()) if _is_of_one_kind(each, own)]
                    yield from (call for call in _responses_calls(module) if any(inside(call, it) for it in twins))


@remembered
def _named_for_responses(program: Program) -> list[tuple[str, str]]:
    """The definitions that have Responses in their name and may call it, each as its path and its name."""
    paths = program.having("attributes", "responses")
    return [
        (path, name) for path in paths for name in sorted(program.facts(path).defined) if "responses" in name.lower()
    ]


def _is_of_one_kind(one: ast.AST, other: ast.AST) -> bool:
    return isinstance(one, Def if isinstance(other, Def) else ast.ClassDef)


def _are_twins(chat_name: str, responses_name: str) -> bool:
    """A name that spells the API out in full may have more words, as one of several Chat variants does."""
    ours, theirs = (_words(each) - _CHAT - {"responses", "api"} for each in (chat_name, responses_name))
    return ours == theirs or (bool(theirs) and theirs < ours and len(_words(chat_name) & _CHAT) > 1)


def _words(name: str) -> set[str]:
    return {each.lower() for each in _WORD.findall(name)}
