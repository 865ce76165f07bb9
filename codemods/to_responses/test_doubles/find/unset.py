"""Mocks with no result, which the migrated code would take for something else.

One makes up a true value for `refusal` or `tool_calls`, where the code now works out a false one.
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from to_responses.chat.results import Access, access
from to_responses.chat.sites import Site
from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def, ancestors, inside, parent, statement_of
from to_responses.python.source.shapes import keyword, last_name, passed_to, same, string
from to_responses.rules.base import Draft
from to_responses.rules.moved import ALL_OPTIONS
from to_responses.test_doubles.find import mocks, patched, reach, running, suspects, words
from to_responses.test_doubles.find.mocks import METHODS, is_blank_mock

_SETS_RESULT = re.compile("return_value|side_effect|wraps")


def reads_made_up_fields(draft: Draft) -> bool:
    reads = (each for each in draft.run.results.by_site[draft.site] if each.kind in ("choice", "message"))
    for found in filter(None, (access(read.node) for read in reads)):
        tests_for_stop = found.name == "finish_reason" and "stop" in map(string, module_of(found.node).strings)
        if tests_for_stop or (found.name in ("refusal", "tool_calls", "function_call") and not is_only_looped(found)):
            return True
    return False


def is_only_looped(read: Access) -> bool:
    """Whether tool calls are looped over, or tested for that loop alone. Those that a mock makes up then do nothing."""
    match parent(read.node):
        case ast.For(iter=calls) | ast.If(body=[ast.For(iter=calls, orelse=[])], orelse=[]):
            return read.name == "tool_calls" and same(calls, read.node)
    return False


def converts_messages_made_by_sdk(draft: Draft) -> bool:
    """Whether a helper now reads messages that `openai.types.chat` may make, which are mocks if that module is one."""
    steps = (parent(parent(each)) for each in draft.site.module.attributes.get("types", ()))
    is_converted = not draft.moved.converted.isdisjoint(("messages", ALL_OPTIONS))
    return is_converted and any(last_name(each).endswith("MessageParam") for each in steps)


def bare_mocks(site: Site, doubles: list[ast.AST], outcomes: list[ast.AST], blanks: list[ast.AST]) -> list[ast.AST]:
    """The mocks that some test leaves a call to.

    `outcomes` are the results that are provided for, and `blanks` the results that have nothing in them.
    """
    given = [each for each in outcomes if site.name != "stream" and not _is_optional(each)]

    @cache
    def served_to(test: ast.AST) -> list[ast.AST] | None:
        """None if the test does not run the call."""
        makes_the_call = running.runs(test, site.node, _replaced(test))
        return [each for each in given if running.runs(test, each)] if makes_the_call else None

    def gets_nothing(test: ast.AST, mock: ast.AST) -> bool:
        served = served_to(test)
        return served is not None and (not served or mock in blanks or _is_left_alone(mock, test, served))

    clients = (each for each in _whole_clients(site) if patched.may_reach(each, site))
    found = dict.fromkeys([*doubles, *clients, *blanks])
    return [
        each for each in found if any(gets_nothing(test, each) for test in running.tests_around(running.extent(each)))
    ]


def _is_left_alone(mock: ast.AST, test: ast.AST, served: list[ast.AST]) -> bool:
    """Whether a mock is one that the results which a test also runs cannot be for."""
    if is_blank_mock(mock):
        trail = ask.uses(mock)
        touched = (parent(each.node) for each in trail.in_view if running.in_tests(each.node))
        reached = any(last_name(parent(each.node)) in ("chat", "beta") for each in trail.in_view)
        return reached and not trail.gaps and not any(map(_may_set_up, touched))
    patch = mocks.patch_of(mock)
    if not patch or mocks.replacement(patch) or not isinstance(test, Def) or not inside(mock, test):
        return False
    if any(map(_SETS_RESULT.search, words.under(test))):
        return False
    steps = (step for each in served for step in running.leading_to(each))
    return not any(isinstance(each, ast.expr) and inside(each, test) for each in steps)


def _may_set_up(use: ast.AST) -> bool:
    """Whether a use of a client does more than to inspect it."""
    statement = statement_of(use)
    return not any(isinstance(each, ast.Assert) or last_name(each).startswith("assert") for each in ast.walk(statement))


@remembered
def _replaced(test: ast.AST) -> frozenset[str]:
    """The names of the functions that a test patches out."""
    patches = [each for each in mocks.patches_in(test) if not keyword(each, "wraps")] if isinstance(test, Def) else []
    names = (string(each) or "" for patch in patches for each in mocks.target_of(patch))
    return frozenset(each.rpartition(".")[2] for each in names) - set(METHODS)


def _is_optional(outcome: ast.AST) -> bool:
    """Whether a factory sets a result for some of its callers only."""
    around = list(ancestors(outcome))
    return any(isinstance(each, ast.Assign) for each in around) and any(
        isinstance(each, ast.If) and not each.orelse and any(isinstance(up, Def) for up in ancestors(each))
        for each in around
    )


class _Names:
    """Collects the names that a trace passes, and stops it nowhere."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        self.receivers: set[str] = set()
        self.owners: dict[str, set[ast.ClassDef | None]] = defaultdict(set)
        """For each attribute, the classes that use it as their own; None for any other use."""

    def __contains__(self, node: object) -> bool:
        if isinstance(node, ast.arg | ast.alias):
            self.found.add(node.arg if isinstance(node, ast.arg) else node.name)
        if isinstance(node, ast.Attribute):
            self.receivers.add(last_name(node.value))
            self.owners[node.attr].add(classes.own_class(node.value))
        while isinstance(node, ast.Call | ast.Attribute | ast.Name):
            self.found.add(last_name(node))
            node = getattr(node, "func", None) or getattr(node, "value", None)
        return False


def _whole_clients(site: Site) -> Iterator[ast.AST]:
    """Where tests replace a call's client, its class or whatever supplies it, and need not mention `chat`."""
    if not (tests := _mocking_tests(site.module)).paths:
        return
    passed = _Names()
    yield from _made_up(ask.origins_until(site.client, passed))
    names = passed.found - {"", "self", "cls"}
    naming = {*tests.mentioning("OpenAI"), *(path for name in names for path in tests.naming(name))}
    for module in tests.modules(sorted(naming)):
        yield from _replacements(module, names, passed)


@remembered
def _mocking_tests(module: Module) -> Program:
    tests = suspects.test_code(module.program)
    mocking = {path for word in ("Mock", "patch", "create_autospec") for path in tests.mentioning(word)}
    return tests.part(frozenset(path for path in mocking if module.path in reach.files_run_with(tests.whole, path)))


def _made_up(found: Answer[Origin]) -> list[ast.AST]:
    """The mocks, and whatever comes from tests and is out of view."""
    unseen = [each.node for each in found.gaps if running.in_tests(each.node)]
    return [each.node for each in found.in_view if each.is_mock] + unseen


def _replacements(module: Module, names: set[str], passed: _Names) -> Iterator[ast.AST]:
    for node in module.strings:
        text = string(node) or ""
        last = text.rpartition(".")[2]
        if (last in names or last.endswith("OpenAI")) and _is_target(node):
            is_foreign = "." in text[1:] and last not in passed.receivers and mocks.is_foreign(mocks.named(text, node))
            yield from [] if is_foreign or _patches_another_class(node, passed) else [node]
    places = (each for name in sorted(names) for each in (*words.stores(module, name), *words.keywords(module, name)))
    for place in places:
        value = getattr(place if isinstance(place, ast.keyword) else parent(place), "value", None)
        if value and not all(map(mocks.is_of_another_library, _made_up(ask.origins(value)))):
            yield place


def _patches_another_class(name: ast.Constant, passed: _Names) -> bool:
    """Whether an attribute is patched on an instance of a class that does not hold the client under that name."""
    patch, owners = mocks.patch_of(name), passed.owners[str(name.value)]
    if not patch or patch.args[0] is name or not owners or None in owners:
        return False

    def is_unrelated(each: Origin) -> bool:
        cls = each.node if each.kind == "instance" else None
        return isinstance(cls, ast.ClassDef) and owners.isdisjoint(classes.lineage(cls))

    return ask.origins(patch.args[0]).must(is_unrelated)


def _is_target(text: ast.Constant) -> bool:
    """Whether a string is in a patch, or is a dotted name that is kept for one."""
    if isinstance(parent(text), ast.Assign):
        return re.fullmatch(r"\w+(\.\w+)+", str(text.value)) is not None
    call = passed_to(parent(text) if isinstance(parent(text), ast.JoinedStr) else text)
    return mocks.is_patch(call)
