"""Rewriting a set of doubles for the calls that they intercept: everything is understood, or nothing is changed."""

import ast
from collections.abc import Collection

from to_responses.chat.own_helpers import MODULE_NAME
from to_responses.python.index.module import module_of
from to_responses.rewrite.changes import symbols
from to_responses.rules.base import Draft
from to_responses.test_doubles.find import reach, stubs, suspects
from to_responses.test_doubles.find.doubles import Double
from to_responses.test_doubles.read import classes, methods, mixing, outcomes, surroundings
from to_responses.test_doubles.read.reading import SET_UP, Unsupported
from to_responses.test_doubles.write import assertions, old_sdk, results, routes
from to_responses.test_doubles.write.base import Rewrite

_PARTS = {"http": "HTTP traffic", "requests": "HTTP traffic", "module": "a stubbed module", "old": "the old SDK"}


def attempt(doubles: list[Double], drafts: list[Draft], given_up: Collection[ast.AST] | None) -> Rewrite:
    """Raises Unsupported. `given_up` is None unless parts may be left to the user."""
    rewrite, run, sites = Rewrite(drafts, given_up or ()), drafts[0].run, [each.site for each in drafts]
    rewrite.left = None if given_up is None else []
    modules = list(dict.fromkeys(module_of(each.node) for each in doubles))
    for module in modules:
        # It may be shipped, for others to use as it is.
        if not suspects.is_test_code(module.program, module.path) and any(each.kind != "module" for each in doubles):
            raise Unsupported(module.tree, "its place outside the tests")
    if rewrite.moved.goes_raw and (mock := next((each for each in doubles if each.kind != "module"), None)):
        raise Unsupported(mock.node, "a call that now reads the raw response")
    for double in doubles:
        if double.kind == "old":
            old_sdk.install(rewrite, double.node)
        elif double.kind == "module":
            if stubs.is_harmless(double.node, rewrite.is_old) and not _imports_from_sdk(rewrite):
                rewrite.understood.add(double.node)
        else:
            routes.install(rewrite, double)
    for double in doubles:
        if double.node not in rewrite.understood:
            raise Unsupported(double.node, _PARTS.get(double.kind, SET_UP))
    if any(site.old for site in sites) and (not rewrite.is_old or {each.kind for each in doubles} - {"old", "module"}):
        raise Unsupported(modules[0].tree, _PARTS["old"])
    methods.follow_resources(rewrite)
    methods.follow_methods(rewrite)
    outcomes.check_generators(rewrite)
    assertions.rewrite_all(rewrite)
    results.rewrite_results(rewrite)
    classes.check_clients(rewrite)
    mixing.check(rewrite)
    surroundings.check(rewrite, doubles)
    reached = {path for each in modules for path in reach.files_reached(each.whole, each.path)}
    for module in dict.fromkeys(module for module, _ in rewrite.changes):
        # An attribute of an object that is not traced can lead to code that never sees the double.
        if module not in modules and rewrite.classes and not (module.is_test and module.path in reached):
            raise Unsupported(modules[0].tree, SET_UP)
        if not run.program.project.writable(module.path):
            raise Unsupported(modules[0].tree, "an excluded file")
    return rewrite


def _imports_from_sdk(rewrite: Rewrite) -> bool:
    """Whether the patch imports a name that no stub has, itself or through the helpers of an earlier run."""
    written = [each for draft in rewrite.drafts for each in symbols(draft)]
    program = rewrite.drafts[0].run.program
    earlier = any(MODULE_NAME in path and "openai" in program.facts(path).packages for path in program.paths)
    return any(each.module.startswith("openai") or (earlier and not each.module) for each in written)
