"""Which calls a double may intercept: those in the files that its tests can load."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator

from to_responses.chat.sites import METHODS, may_have_call, resources
from to_responses.project.paths import folders_above
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name
from to_responses.rules.base import Draft, Run
from to_responses.test_doubles.find import doubles, patched, running, suspects, traffic
from to_responses.test_doubles.find.doubles import Double

_FRAMEWORKS = (
    "langchain", "litellm", "instructor", "llama_index", "pydantic_ai", "autogen", "crewai", "dspy", "haystack",
)  # fmt: skip
_TEST_FOLDER = re.compile(r"(?:^|/)(?:tests?|testing|\w+_tests?)(?:/|$)")


@remembered
def files_run_with(whole: Program, path: str) -> frozenset[str]:
    """The files that are loaded by a file, or by the tests that use it."""
    return whole.graph.run_by_tests([path, *filter(whole.is_test, whole.graph.users(path))])


@remembered
def files_reached(whole: Program, path: str) -> frozenset[str]:
    """The files whose code may run while the doubles of a file are in place."""
    found = files_run_with(whole, path)
    return found.union(whole.files.under(_home(whole, path))) if _is_stray(whole, path) else found


def files_around(double: ast.AST) -> frozenset[str]:
    return files_reached(module_of(double).whole, module_of(double).path)


@remembered
def _is_stray(whole: Program, path: str) -> bool:
    """A double was written for some call. If its imports lead to none, the code is loaded in a way not seen here."""
    found = files_run_with(whole, path)
    return (
        not any(_has_call(whole, each) for each in found)
        and not has_framework(whole, found)
        and not suspects.calls_chat(whole, path)
        and not any(responses_calls(whole, each) for each in found)
    )


@remembered
def _has_call(whole: Program, path: str) -> bool:
    return may_have_call(whole, path) and not whole.is_test(path)


def _home(whole: Program, path: str) -> str:
    """The sub-project that a test is for. A folder of tests with requirements of its own is not one."""
    folder = whole.files.subproject(path)
    return _home(whole, folder) if _TEST_FOLDER.search(folder) else folder


def ties(whole: Program, path: str) -> list[str]:
    """The files that must be analysed with one although no import connects them: stray doubles, and their calls."""
    if _has_call(whole, path):
        return [each for folder in folders_above(path) for each in _strays(whole, folder)]
    if suspects.is_test_code(whole, path) and (calling := _calling(whole, home := _home(whole, path))):
        return calling if path in _strays(whole, home) else []
    return []


@remembered
def _calling(whole: Program, home: str) -> list[str]:
    return [each for each in whole.files.under(home) if _has_call(whole, each)]


@remembered
def _by_home(whole: Program, paths: frozenset[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for path in sorted(paths):
        found[_home(whole, path)].append(path)
    return found


@remembered
def _strays(whole: Program, home: str) -> list[str]:
    tests = whole.part(frozenset(_by_home(whole, suspects.test_code(whole).paths).get(home, ())))
    paths = sorted({*suspects.naming_chat(tests), *traffic.suspects(tests)})
    return [path for path in paths if _is_stray(whole, path) and _has_double(whole, path)]


def _has_double(whole: Program, path: str) -> bool:
    module = whole.module(path)
    return module is None or any(each.kind != "module" for each in doubles.doubles_in(module))


@remembered
def has_framework(whole: Program, paths: frozenset[str]) -> bool:
    """Whether a framework may call Chat for these files."""
    return any(each.startswith(_FRAMEWORKS) for path in paths for each in whole.facts(path).packages)


def meets_a_framework(double: Double, reached: frozenset[str]) -> bool:
    """Whether a framework in some files may call Chat through a double."""
    whole = module_of(double.node).whole
    if imports := patched.by_double(double):
        reached = reached & patched.files_given(imports)
    if not has_framework(whole, reached):
        return False
    tests = [running.contained(each) for each in running.tests_around(running.extent(double.node))]
    return not tests or not all(own and not any(each.startswith(_FRAMEWORKS) for each in own.packages) for own in tests)


@remembered
def responses_calls(whole: Program, path: str) -> list[ast.Attribute]:
    """The `responses` of each call in a file that already uses it."""
    names = whole.facts(path).attributes if b"responses" in whole.files.contents[path] else frozenset()
    module = whole.module(path) if "responses" in names and not names.isdisjoint(METHODS) else None
    found = module.attributes.get("responses", ()) if module else ()
    return [
        each for each in found if doubles.is_call(each) or (last_name(parent(each)) in METHODS and not in_test(each))
    ]


def foreign_calls(run: Run, reached: frozenset[str]) -> list[ast.AST]:
    """The calls in some files that go through a look-alike SDK."""
    own = {site.resource for site in run.sites}
    return [each for each in _calls_in(run.program.whole, reached) if each not in own]


@remembered
def _calls_in(whole: Program, paths: frozenset[str]) -> list[ast.expr]:
    modules = whole.modules(sorted(path for path in paths if _has_call(whole, path)))
    return [each for module in modules for each in resources(module) if doubles.is_call(each)]


def cassettes(program: Program) -> Iterator[tuple[list[str], frozenset[str]]]:
    """What may be the cassettes of each sub-project in a program, with the files that they may be played to."""
    whole = program.whole
    for home, paths in sorted(_by_home(whole, _possible_cassettes(whole)).items()):
        if not program.paths.isdisjoint(whole.files.under(home)):
            yield paths, _played_to(whole, home)


@remembered
def _possible_cassettes(whole: Program) -> frozenset[str]:
    return frozenset(filter(traffic.CASSETTE_NAME.fullmatch, whole.project.others))


@remembered
def _played_to(whole: Program, home: str) -> frozenset[str]:
    """What the players of a sub-project's cassettes can load, or all of it if none is seen."""
    paths = {path for word in ("vcr", "cassette") for path in whole.files.with_text(word, whole.files.under(home))}
    words = {path: " ".join(whole.facts(path).names | whole.facts(path).strings) for path in paths}
    players = [path for path in paths if _home(whole, path) == home and re.search("vcr|cassette", words[path])]
    return frozenset().union(*(files_reached(whole, path) for path in players)) or frozenset(whole.files.under(home))


def intercepted(double: Double, drafts: list[Draft]) -> list[Draft]:
    """Of the calls that a double's tests can reach, those that it may intercept."""
    if double.kind in ("old", "requests"):
        return [each for each in drafts if each.site.old]
    imports = patched.by_double(double)
    return [each for each in drafts if patched.may_build(imports, each.site.client) and _may_be_on(double, each)]


def _may_be_on(double: Double, draft: Draft) -> bool:
    # A test can patch its own client in anywhere, and the instances of a patched class are all one mock.
    if not double.clients or any(map(in_test, double.clients)) or _patches_the_class(module_of(double.node).program):
        return True
    clients = draft.run.clients[draft.site]
    return any(each.kind == "unknown" or double.clients.intersection(each.calls) for each in clients)


@remembered
def _patches_the_class(program: Program) -> bool:
    tests = suspects.test_code(program)
    return any(
        each.endswith("OpenAI") for path in tests.mentioning("OpenAI") for each in tests.facts(path).naming_strings
    )
