"""Mocks with no result. One iterates as an empty stream, on which the migrated code raises."""

import ast
import re
from collections.abc import Iterator

from to_responses.analysis import origins
from to_responses.analysis.module import Def, Module, ancestors, module_of, parent
from to_responses.analysis.shapes import last_name, string
from to_responses.analysis.sites import Site
from to_responses.analysis.values import Origin
from to_responses.rules.doubles import reach, running, targets


def is_streamed(site: Site) -> bool:
    return site.name == "stream" or site.request.may_be_true("stream")


def empty_streams(site: Site, doubles: list[ast.AST], outcomes: list[ast.AST]) -> list[ast.AST]:
    """The mocks that some test leaves a streaming call to. `outcomes` are the results that are provided for."""
    given = [each for each in outcomes if site.name != "stream" and not _is_optional(each)]

    def gets_nothing(test: ast.AST) -> bool:
        streams = running.runs(test, site.node) and _asks_to_stream(test, site)
        return streams and not any(running.runs(test, each) for each in given)

    mocks = dict.fromkeys([*doubles, *_whole_clients(site)])
    return [each for each in mocks if any(map(gets_nothing, running.tests_around(each)))]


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
    return not values or any(running.runs(test, each) for each in chosen)


class _Names:
    """Collects the names that a trace passes, and stops it nowhere."""

    def __init__(self) -> None:
        self.found: set[str] = set()

    def __contains__(self, node: object) -> bool:
        if isinstance(node, ast.arg | ast.alias):
            self.found.add(node.arg if isinstance(node, ast.arg) else node.name)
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
        yield from _replacements(module, names)


def _is_made_up(origin: Origin) -> bool:
    home = module_of(origin.node)
    return origin.is_mock or (origin.kind == "unknown" and reach.is_test_code(home.program, home.path))


def _replacements(module: Module, names: set[str]) -> Iterator[ast.AST]:
    for node in module.strings:
        text = string(node) or ""
        last = text.rpartition(".")[2]
        aimed = (last in names or last.endswith("OpenAI")) and (targets.patch_of(node) or _is_kept_target(node))
        if aimed and not targets.is_foreign(targets.named(text, node) if "." in text else []):
            yield node
    stores = (each for name in names for each in module.attributes.get(name, ()) if isinstance(each.ctx, ast.Store))
    given = [(each, value) for each in stores if (value := getattr(parent(each), "value", None))]
    keywords = (each for each in ast.walk(module.tree) if isinstance(each, ast.keyword) and each.arg in names)
    for place, value in (*given, *((each, each.value) for each in keywords)):
        if any(map(_is_made_up, origins.origins(value))):
            yield place


def _is_kept_target(text: ast.Constant) -> bool:
    """A patch's target in a constant."""
    return isinstance(parent(text), ast.Assign) and re.fullmatch(r"\w+(\.\w+)+", str(text.value)) is not None
