"""Patches of what only carries a result, such as `asyncio.to_thread`. They can put a fake completion in its place."""

import ast
import re
from collections.abc import Container, Iterator

from to_responses.chat.sites import Site
from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries import containers, functions
from to_responses.python.source.shapes import last_name
from to_responses.test_doubles.find import mocks, running, suspects, traffic

_WRAPPERS = {
    *functions.RUNNERS.keys() - functions.MAPPERS,
    *(each.rpartition(".")[2] for each in (*functions.PASS_THROUGH, *containers.GATHERS)),
    "asyncio", "get_event_loop", "get_running_loop", "new_event_loop", "ThreadPoolExecutor",
}  # fmt: skip


@remembered
def _patches(program: Program, name: str) -> list[ast.AST]:
    """The targets of the patches of `name`, in the tests that may load a fake's `choices`."""
    faking = set(suspects.test_code(program).naming("choices"))
    paths = sorted({*program.having("strings", name), *program.having("written", name)}) if faking else []
    modules = program.modules(path for path in paths if not faking.isdisjoint(program.graph.loaded([path])))
    found: list[ast.AST] = []
    for module in modules:
        found += [each for each in module.strings if str(each.value).split(".")[-1] == name and mocks.patch_of(each)]
        found += [each for each in module.attributes.get(name, ()) if isinstance(each.ctx, ast.Store)]
    return found


def _passed(site: Site) -> set[str]:
    """The words in the names of the third-party functions that hand a call's result on."""
    found = [each for each in ask.uses(site.node).aliases if isinstance(each, ast.Call)]
    names = [f"{ask.external_name(each.func)}.{last_name(each.func)}" for each in found]
    return set(re.findall(r"\w+", " ".join(names)))


def faked(site: Site, rewritten: Container[ast.AST]) -> Iterator[ast.AST]:
    """The patches under which a test runs a call, along with `choices` that no rule has rewritten."""
    for name in sorted(_passed(site) & _WRAPPERS):
        for patch in _patches(site.module.program, name):
            if any(running.runs(each, site.node) for each in running.tests_around(patch)) and fakes_beside(
                patch, rewritten
            ):
                yield patch


def fakes_beside(patch: ast.AST, rewritten: Container[ast.AST]) -> list[ast.AST]:
    """The `choices` that are in the same tests as a patch, and that no rule has rewritten."""
    tests = running.tests_around(patch)
    return [each for test in tests for each in _choices(test) if each not in rewritten and running.runs(test, each)]


def _choices(test: ast.AST) -> Iterator[ast.AST]:
    tests, loaded = (
        suspects.test_code(module_of(test).program),
        module_of(test).whole.graph.loaded([module_of(test).path]),
    )
    for module in tests.modules(path for path in tests.naming("choices") if path in loaded):
        yield from (*module.attributes.get("choices", ()), *module.names.get("choices", ()))
        yield from (
            *traffic.keywords_in(module, "choices"),
            *(each for each in module.strings if each.value == "choices"),
        )
