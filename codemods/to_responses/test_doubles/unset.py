"""Mocks with no result, which the migrated code would take for something else.

One iterates as an empty stream, on which the code now raises. It also makes up a true value for `refusal` or
`tool_calls`, where the code now works out a false one.
"""

import ast
import re
from collections.abc import Iterator

from to_responses.chat.results import access
from to_responses.chat.sites import Site
from to_responses.python.flow import origins, uses
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import Module, module_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, ancestors, inside, parent, statement_of
from to_responses.python.source.shapes import keyword, last_name, passed_to, string
from to_responses.rules.base import Draft
from to_responses.test_doubles import patches, reach, running, targets
from to_responses.test_doubles.base import METHODS, is_blank_mock


def reads_made_up_fields(draft: Draft) -> bool:
    for found in filter(None, (access(read.node) for read in draft.run.results.by_site[draft.site])):
        tests_for_stop = found.name == "finish_reason" and "stop" in map(string, module_of(found.node).strings)
        if tests_for_stop or found.name in ("refusal", "tool_calls", "function_call"):
            return True
    return False


def bare_mocks(site: Site, doubles: list[ast.AST], outcomes: list[ast.AST], blanks: list[ast.AST]) -> list[ast.AST]:
    """The mocks that some test leaves a call to.

    `outcomes` are the results that are provided for, and `blanks` the results that have nothing in them.
    """
    given = [each for each in outcomes if site.name != "stream" and not _is_optional(each)]

    def gets_nothing(test: ast.AST, mock: ast.AST) -> bool:
        if not running.runs(test, site.node, _replaced(test)) or not _asks_to_stream(test, site):
            return False
        served = [each for each in given if running.runs(test, each)]
        return not served or mock in blanks or _is_left_alone(mock, test, served)

    mocks = dict.fromkeys([*doubles, *_whole_clients(site), *blanks])
    return [each for each in mocks if any(gets_nothing(test, each) for test in running.tests_around(_extent(each)))]


def _is_left_alone(mock: ast.AST, test: ast.AST, served: list[ast.AST]) -> bool:
    """Whether a mock is one that the results which a test also runs cannot be for."""
    if is_blank_mock(mock):
        trail = uses.follow(mock)
        touched = (parent(each.node) for each in trail.uses if running.in_tests(each.node))
        reached = any(last_name(parent(each.node)) in ("chat", "beta") for each in trail.uses)
        return reached and not trail.escapes and not any(map(_may_set_up, touched))
    patch = targets.patch_of(mock)
    if not patch or patches.replacement(patch) or not isinstance(test, Def) or not inside(mock, test):
        return False
    if re.search("return_value|side_effect|wraps", ast.unparse(test)):
        return False
    steps = (step for each in served for step in running.leading_to(each))
    return not any(isinstance(each, ast.expr) and inside(each, test) for each in steps)


def _may_set_up(use: ast.AST) -> bool:
    """Whether a use of a client does more than to inspect it."""
    source = ast.unparse(statement_of(use))
    return not source.startswith(("assert ", "self.assert")) and ".assert_" not in source


def _extent(mock: ast.AST) -> ast.AST:
    """A mock that is assigned to something imported stays there for the tests that follow."""
    root = mock if isinstance(getattr(mock, "ctx", None), ast.Store) else None
    while isinstance(root, ast.Attribute):
        root = root.value
    is_imported = isinstance(root, ast.Name) and any(isinstance(each, ast.alias) for each in variable(root).bindings)
    return module_of(mock).tree if is_imported else mock


def _replaced(test: ast.AST) -> frozenset[str]:
    """The names of the functions that a test patches out."""
    calls = [each for each in ast.walk(test) if isinstance(each, ast.Call)] if isinstance(test, Def) else []
    patches = [each for each in calls if targets.is_patch(each) and not keyword(each, "wraps")]
    names = (string(each) or "" for patch in patches for each in patch.args[: targets.target_length(patch)])
    return frozenset(each.rpartition(".")[2] for each in names) - set(METHODS)


def _is_optional(outcome: ast.AST) -> bool:
    """Whether a factory sets a result for some of its callers only."""
    around = list(ancestors(outcome))
    return any(isinstance(each, ast.Assign) for each in around) and any(
        isinstance(each, ast.If) and not each.orelse and any(isinstance(up, Def) for up in ancestors(each))
        for each in around
    )


def _asks_to_stream(test: ast.AST, site: Site) -> bool:
    """Where callers choose, whether a test can come by a true value for `stream`."""
    values = [each for entry in site.request.entries.get("stream", ()) for each in origins.origins(entry.value)]
    chosen = [each.node for each in values if getattr(each.node, "value", True) and each.name != "exported"]
    return not values or not site.may_stream or any(running.runs(test, each) for each in chosen)


class _Names:
    """Collects the names that a trace passes, and stops it nowhere."""

    def __init__(self) -> None:
        self.found: set[str] = set()
        self.receivers: set[str] = set()

    def __contains__(self, node: object) -> bool:
        if isinstance(node, ast.arg | ast.alias):
            self.found.add(node.arg if isinstance(node, ast.arg) else node.name)
        if isinstance(node, ast.Attribute):
            self.receivers.add(last_name(node.value))
        while isinstance(node, ast.Call | ast.Attribute | ast.Name):
            self.found.add(last_name(node))
            node = getattr(node, "func", None) or getattr(node, "value", None)
        return False


def _whole_clients(site: Site) -> Iterator[ast.AST]:
    """Where tests replace a call's client, its class or whatever supplies it, and need not mention `chat`."""
    program = site.module.program
    mocking = {*program.mentioning("Mock"), *program.mentioning("patch"), *program.mentioning("create_autospec")}
    paths = [path for path in sorted(mocking) if reach.is_test_code(program, path)]
    if not (paths := [path for path in paths if site.module.path in reach.files_run_with(program, path)]):
        return
    passed = _Names()
    yield from (each.node for each in origins.trace(site.client, stop=passed) if _is_made_up(each))
    names = passed.found - {"", "self", "cls"}
    word = re.compile(rf"\b(?:{'|'.join(map(re.escape, names))}|\w*OpenAI)\b".encode())
    for module in program.modules([path for path in paths if word.search(program.contents[path])]):
        yield from _replacements(module, names, passed.receivers)


def _is_made_up(origin: Origin) -> bool:
    return origin.is_mock or (origin.kind == "unknown" and running.in_tests(origin.node))


def _replacements(module: Module, names: set[str], receivers: set[str]) -> Iterator[ast.AST]:
    for node in module.strings:
        text = string(node) or ""
        last = text.rpartition(".")[2]
        if (last in names or last.endswith("OpenAI")) and _is_target(node):
            named = targets.named(text, node) if "." in text[1:] and last not in receivers else []
            yield from [] if targets.is_foreign(named) else [node]
    stores = (each for name in names for each in module.attributes.get(name, ()) if isinstance(each.ctx, ast.Store))
    given = [(each, value) for each in stores if (value := getattr(parent(each), "value", None))]
    keywords = (each for each in ast.walk(module.tree) if isinstance(each, ast.keyword) and each.arg in names)
    for place, value in (*given, *((each, each.value) for each in keywords)):
        if any(map(_is_made_up, origins.origins(value))):
            yield place


def _is_target(text: ast.Constant) -> bool:
    """Whether a string is in a patch, or is a dotted name that is kept for one."""
    if isinstance(parent(text), ast.Assign):
        return re.fullmatch(r"\w+(\.\w+)+", str(text.value)) is not None
    call = passed_to(parent(text) if isinstance(parent(text), ast.JoinedStr) else text)
    return call is not None and targets.is_patch(call)
