"""The files that may have a double. Their facts choose which are parsed; only the tree says what is one."""

import ast
import re

from to_responses.chat.clients import LOOK_ALIKES
from to_responses.chat.sites import resources
from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import last_name, passed_to
from to_responses.test_doubles.find import doubles, mocks, stubs, traffic

_RESOURCES = ("completions", "Completions", "AsyncCompletions", "ChatCompletion")
_FAKE_NAME = re.compile(r"(?i)fake|mock|stub|dummy")
_MOCKING_EXAMPLE = re.compile(
    r"(?:>>>|\.\.\.) (?:.*(?:patch|Mock|setattr)\b.*ompletion|.*ompletion.*(?:return_value|side_effect|create *=))"
)


def is_test_code(program: Program, path: str) -> bool:
    """A test, or any file that imports a mock library."""
    return program.is_test(path) or (b"mock" in program.files.contents[path] and _imports_mock(program.whole, path))


@remembered
def _imports_mock(whole: Program, path: str) -> bool:
    imported = (dotted for each in whole.facts(path).imports if not each.level for dotted in each.modules)
    return any(dotted in ("mock", "unittest.mock") for dotted in imported)


@remembered
def test_code(program: Program) -> Program:
    return program.part(frozenset(path for path in program.paths if is_test_code(program, path)))


@remembered
def suspects(program: Program) -> list[str]:
    """Test code with a sign of a double, and what tests load from elsewhere to fake or patch with."""
    tests = test_code(program)
    found = {*naming_chat(tests), *traffic.suspects(tests), *traffic.replacing_senders(tests)}
    found.update(stubs.suspects(tests, program))
    return sorted({*found, *_supporting(program)})


def naming_chat(tests: Program) -> set[str]:
    found = {path for word in _RESOURCES for path in tests.naming(word)}
    for path in tests.naming("chat"):
        facts = tests.facts(path)
        if (
            "chat" in facts.written
            or any(each.rpartition(".")[2] == "chat" for each in facts.naming_strings)
            or ("chat" in facts.keywords and not facts.attributes.isdisjoint(("multiple", "dict")))
            or facts.attributes >= {"chat", "reset_mock"}
        ):
            found.add(path)
    return found


@remembered
def _supporting(program: Program) -> list[str]:
    """The files outside the tests that fake the SDK for them."""
    if not (tests := test_code(program).paths):
        return []
    naming = {path for word in _RESOURCES for path in program.with_word(word)}
    faking = [path for path in naming - tests if _may_fake(program, path)]
    stubbing = [path for path in stubs.touching_modules(program) if "openai" in program.facts(path).strings]
    return [path for path in {*faking, *stubbing} - tests if _supports_tests(program.whole, path)]


def _may_fake(program: Program, path: str) -> bool:
    facts = program.facts(path)
    made = facts.written | facts.keywords | facts.defined | facts.strings
    is_changed = not made.isdisjoint(("create", "parse", "return_value", "side_effect"))
    return not made.isdisjoint(_RESOURCES) or (is_changed and not facts.attributes.isdisjoint(_RESOURCES))


@remembered
def _supports_tests(whole: Program, path: str) -> bool:
    importers, facts = whole.graph.importers(path), whole.facts(path)
    if importers and all(is_test_code(whole, each) for each in importers):
        return not _is_a_real_client(whole, path)
    is_called_fake = "monkeypatch" in facts.names or any(map(_FAKE_NAME.search, facts.defined))
    if not is_called_fake or not (module := whole.module(path)):
        return False
    definitions = (each.name for each in module.scopes if isinstance(each, ast.ClassDef | ast.FunctionDef))
    return (
        ("monkeypatch" in module.names or any(map(_FAKE_NAME.search, definitions)))
        and not calls_chat(whole, path)
        and any(map(whole.is_test, whole.graph.users(path)))
    )


def _is_a_real_client(whole: Program, path: str) -> bool:
    """Whether a module that is shaped like the SDK asks a model through another library, and is only tried out."""
    facts = whole.facts(path)
    module = None if facts.packages.isdisjoint(LOOK_ALIKES) or "openai" in facts.names else whole.module(path)
    if not module or any(map(_FAKE_NAME.search, facts.defined)) or "monkeypatch" in facts.names:
        return False
    methods = [each for name in mocks.METHODS for each in module.names.get(name, ()) if isinstance(each, Def)]
    callees = (each.func for method in methods for each in ast.walk(method) if isinstance(each, ast.Call))
    if not any(ask.near(each).example(mocks.is_other_vendor) for each in callees):
        return False
    starts = [start for cls in module.classes for start in (cls, *(it.node for it in ask.constructions(cls).in_view))]
    trails = (ask.uses_until(each, lambda at: _is_put_in_place(at.node)) for each in starts)
    return not any(trail.example(lambda use: _is_put_in_place(use.node)) for trail in trails)


def _is_put_in_place(node: ast.AST) -> bool:
    """Whether a test passes a value to a function, or stores it in an attribute."""
    call, targets = passed_to(node), getattr(parent(node), "targets", ())
    is_passed = call is not None and not last_name(call.func).startswith(("isinstance", "assert", "signature"))
    return in_test(node) and (is_passed or any(isinstance(each, ast.Attribute) for each in targets))


@remembered
def calls_chat(whole: Program, path: str) -> bool:
    module = None if whole.facts(path).attributes.isdisjoint(_RESOURCES) else whole.module(path)
    return module is not None and any(map(doubles.is_call, resources(module)))


def with_doctests(program: Program) -> list[str]:
    """The files with an example that mocks Chat."""
    examples = program.files.with_text(">>>", program.mentioning("ompletion"))
    paths = [path for path in examples if _MOCKING_EXAMPLE.search(program.files.contents[path].decode("latin-1"))]
    return [
        module.path
        for module in program.modules(paths)
        if any(">>>" in str(each.value) and _MOCKING_EXAMPLE.search(str(each.value)) for each in module.strings)
    ]


@remembered
def sdk_is_stubbed(program: Program) -> bool:
    """If so, helpers are written without the SDK's types."""
    paths = stubs.suspects(program.part(test_code(program).paths.union(_supporting(program))), program)
    return any(each.kind == "module" for module in program.modules(paths) for each in doubles.doubles_in(module))
