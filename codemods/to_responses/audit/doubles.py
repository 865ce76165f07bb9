"""Doubles of Chat that the move has left behind. Their tests would reach the real service."""

import ast
import re
from collections.abc import Iterator

from to_responses.audit.mistakes import Mistake
from to_responses.chat.sites import METHODS
from to_responses.model import Finding, Position
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent, statement_of
from to_responses.rewrite import markers
from to_responses.test_doubles.find import reach, running, suspects, traffic, words
from to_responses.test_doubles.find.doubles import doubles_in, function_around, is_call

STALE_DOUBLE = Mistake(
    "stale-double", "This imitates Chat, and the code under test calls Responses. Replace responses.create instead."
)
STALE_RECORDING = Mistake(
    "stale-double", "This recorded Chat, and the code under test calls Responses. Record it again, or convert it."
)
UNANSWERED = Mistake(
    "stale-double", "This answers only Chat, and its tests may reach a call of Responses. Answer /responses too."
)
MARKED_DOUBLE = Mistake(
    "stale-double", "Left by --accept mocked. Update it if it meets a Responses call, and delete its marker."
)
_NAMES_RESPONSES = re.compile(r"(?:^|[./])[rR]esponses\b")
_NAMES_CHAT = re.compile(r"\S*(?:\bcompletions\b|Completions?\b)\S*")


def findings(whole: Program) -> Iterator[Finding]:
    tests = whole.part(frozenset(filter(whole.project.selected, suspects.test_code(whole).paths)))
    marked = {
        module: list(_marked(module))
        for module in whole.modules(filter(whole.project.selected, whole.mentioning(f"{markers.PREFIX}: mocked:")))
    }
    yield from (MARKED_DOUBLE.at(each) for found in marked.values() for each in found)
    if not tests.paths or not _using_responses(whole):
        return
    for path in sorted({*suspects.naming_chat(tests), *traffic.suspects(tests)}):
        if _may_be_stale(whole, path) and (module := whole.module(path)):
            known = set(map(_unit, marked.get(module, ())))
            yield from (mistake.at(each) for mistake, each in _stale(module) if _unit(each) not in known)
    for cassettes, reached in reach.cassettes(whole):
        if not reach.has_framework(whole, reached) and _has_moved(whole, reached) and not _chat_uses(whole, reached):
            chosen = traffic.cassettes_among(whole, filter(whole.project.selected, cassettes))
            yield from (Finding(Position(each), STALE_RECORDING.name, STALE_RECORDING.message) for each in chosen)


def _may_be_stale(whole: Program, path: str) -> bool:
    """A framework may call Chat unseen, so beside one only a mock of HTTP with no route for Responses counts."""
    reached = reach.files_reached(whole, path)
    if not reached.isdisjoint(_using_responses(whole)) and reach.has_framework(whole, reached):
        module = whole.module(path) if whole.files.with_text("chat/completions", [path]) else None
        if not module or traffic.mocks_in(module)[0] != "http" or _names_responses(whole, path):
            return False
    return _has_moved(whole, reached)


def _marked(module: Module) -> Iterator[ast.stmt]:
    """The statements under a marker of this reason, other than the calls that it holds."""
    methods = (each for name in (*METHODS, "acreate") for each in module.attributes.get(name, ()))
    calls = {statement_of(each) for each in methods if is_call(each.value) or not running.in_tests(each)}
    return (each for each in markers.marked(module, "mocked") if each not in calls)


def _stale(module: Module) -> Iterator[tuple[Mistake, ast.AST]]:
    """The first such double of each function. One beside a double of Responses does no harm."""
    whole, seen = module.whole, set()
    reached = reach.files_reached(whole, module.path)
    for double in sorted(doubles_in(module), key=lambda each: getattr(each.node, "lineno", 0)):
        if double.kind in ("module", "requests") or (unit := _unit(double.node)) in seen:
            continue
        said = words.under(unit)
        if not words.name_chat(unit) or any(map(_NAMES_RESPONSES.search, said)):
            continue
        # A fake's `completions` may have been put in the place of `responses`.
        if double.kind == "chain" and "chat" not in said and "responses" in whole.facts(module.path).written:
            continue
        chat = _chat_uses(whole, reached)
        moved = [call for path in reached & _using_responses(whole) for call in reach.responses_calls(whole, path)]
        is_shared = reach.has_framework(whole, reached)
        is_unmet = not chat or (not is_shared and set(chat).isdisjoint(running.meeting(double.node, [*chat, *moved])))
        if is_unmet and not reach.meets_a_framework(double, reached):
            seen.add(unit)
            yield STALE_DOUBLE, double.node
        elif double.kind == "http" and _leaves_unanswered(double.node, moved):
            seen.add(unit)
            yield UNANSWERED, double.node


def _leaves_unanswered(double: ast.AST, moved: list[ast.Attribute]) -> bool:
    """Whether a test under a mock of HTTP leads to a Responses call, for which no code of the tests has a double."""
    whole, path = module_of(double).whole, module_of(double).path
    if _names_responses(whole, path):
        return False
    tests = running.tests_around(running.extent(double))
    return any(not running.leading_to(call).isdisjoint(tests) for call in moved)


@remembered
def _names_responses(whole: Program, path: str) -> bool:
    """Whether any test code that runs with a file may set up a double of Responses."""
    support = list(filter(whole.is_test, reach.files_run_with(whole, path)))
    facts = map(whole.facts, whole.files.with_text("esponses", support))
    spelled = (word for each in facts for word in each.attributes | each.naming_strings | each.keywords)
    return any(map(_NAMES_RESPONSES.search, spelled))


def _unit(node: ast.AST) -> ast.AST:
    return function_around(node) or statement_of(node)


@remembered
def _using_responses(whole: Program) -> frozenset[str]:
    paths = whole.mentioning("responses")
    return frozenset(path for path in paths if not whole.is_test(path) and reach.responses_calls(whole, path))


def _has_moved(whole: Program, reached: frozenset[str]) -> bool:
    """Whether some files call Responses, and have no broken file that may call Chat unseen."""
    if reached.isdisjoint(_using_responses(whole)):
        return False
    return all(map(whole.module, reached.intersection(whole.mentioning("ompletion"))))


@remembered
def _chat_uses(whole: Program, reached: frozenset[str]) -> list[ast.AST]:
    """Whatever may still lead to Chat in some files, through any SDK or over HTTP."""
    found: list[ast.AST] = []
    for module in whole.modules(sorted(reached.intersection(whole.mentioning("ompletion")))):
        uses = [each for name in ("completions", "ChatCompletion") for each in module.attributes.get(name, ())]
        if module.is_test:
            found += filter(is_call, uses)
        else:
            texts = (each for each in module.strings if not isinstance(parent(each), ast.Expr))
            found += [*uses, *(each for each in texts if _NAMES_CHAT.fullmatch(str(each.value)))]
    return found
