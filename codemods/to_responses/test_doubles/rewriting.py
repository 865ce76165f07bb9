"""Rewriting a set of doubles for the calls that they intercept: everything is understood, or nothing is changed."""

import ast
from collections.abc import Collection

from to_responses.chat.sites import Site, candidate_files, resources
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import ancestors, parent, qualified_name
from to_responses.python.source.shapes import called, last_name, passed_to, same
from to_responses.rules.base import Draft, Run
from to_responses.test_doubles import (
    classes,
    finding,
    methods,
    mixing,
    old_sdk,
    reach,
    results,
    running,
    streams,
    stubs,
    suspects,
    targets,
)
from to_responses.test_doubles.base import ASSERTION, SET_UP, Rewrite, Unsupported
from to_responses.test_doubles.finding import Double

_PARTS = {"http": "HTTP traffic", "requests": "HTTP traffic", "module": "a stubbed module", "old": "the old SDK"}
_OTHER_CALLERS = "other code that may call it"


def attempt(doubles: list[Double], drafts: list[Draft], given_up: Collection[ast.AST]) -> Rewrite:
    """Raises Unsupported."""
    rewrite, run, sites = Rewrite(drafts, given_up), drafts[0].run, [each.site for each in drafts]
    modules = list(dict.fromkeys(module_of(each.node) for each in doubles))
    for module in modules:
        # It may be shipped, for others to use as it is.
        if not suspects.is_test_code(module.program, module.path) and any(each.kind != "module" for each in doubles):
            raise Unsupported(module.tree, "its place outside the tests")
    for double in doubles:
        if double.kind == "old":
            old_sdk.install(rewrite, double.node)
        elif double.kind == "module" and isinstance(double.node, ast.Constant):
            stubs.install(rewrite, double.node)
        else:
            methods.install(rewrite, double)
    for double in doubles:
        if double.node not in rewrite.understood:
            raise Unsupported(double.node, _PARTS.get(double.kind, SET_UP))
    if any(site.old for site in sites) and (not rewrite.is_old or {each.kind for each in doubles} - {"old", "module"}):
        raise Unsupported(modules[0].tree, _PARTS["old"])
    methods.follow_resources(rewrite)
    methods.follow_methods(rewrite)
    streams.check_generators(rewrite)
    results.rewrite_results(rewrite)
    classes.check_clients(rewrite)
    mixing.check(rewrite)
    for module in modules:
        _check_file(rewrite, module, sites)
        if any(each.kind != "module" for each in doubles):
            _check_callers(run, module, doubles)
    reached = {path for each in modules for path in reach.files_reached(each.whole, each.path)}
    if rewrite.loses_chat and _probes_chat(modules[0].whole.part(frozenset(reached)), sites):
        raise Unsupported(modules[0].tree, "code that looks for its `chat`")
    for module in dict.fromkeys(module for module, _ in rewrite.changes):
        # An attribute of an object that is not traced can lead to code that never sees the double.
        if module not in modules and rewrite.classes and not (module.is_test and module.path in reached):
            raise Unsupported(modules[0].tree, SET_UP)
        if not run.program.project.writable(module.path):
            raise Unsupported(modules[0].tree, "an excluded file")
    return rewrite


def _probes_chat(program: Program, sites: list[Site]) -> bool:
    """Whether code touches a client's `chat` other than to make a call."""
    paths = program.naming("chat")
    for module in {*program.modules(paths), *(each.module for each in sites)}:
        named = (passed_to(each) for each in module.strings if each.value == "chat")
        owners = [each.args[0] for each in named if each and last_name(each.func) in ("hasattr", "getattr")]
        reads = (each for each in module.attributes.get("chat", ()) if isinstance(each.ctx, ast.Load))
        if not module.is_test:
            owners += [each.value for each in reads if last_name(parent(each)) != "completions" and not called(each)]
        if any(finding.may_be_real_client(each) or any(same(each, site.client) for site in sites) for each in owners):
            return True
    return False


def _check_file(rewrite: Rewrite, module: Module, sites: list[Site]) -> None:
    """The ways to depend on a mock's shape without going through its method."""
    for node in (*module.attributes.get("mock_calls", ()), *module.attributes.get("method_calls", ())):
        if not rewrite.ignores(node):
            raise Unsupported(node, ASSERTION)
    for node in module.attributes.get("reset_mock", ()):
        if getattr(called(node), "keywords", None) and any(site.may_stream for site in sites):
            raise Unsupported(node, SET_UP)
    for node in module.strings:
        call = passed_to(parent(node)) if node.value == "chat" and isinstance(parent(node), ast.List) else None
        if call and targets.mock_name(call.func).endswith(("Mock", "autospec", "add_spec", "patch", "object")):
            raise Unsupported(node, SET_UP)
    for site in sites:
        function = qualified_name(site.node).rpartition(".")[2]
        if site.wrapper and (not function or module.path in module.program.naming(function)):
            raise Unsupported(module.tree, "a raw response")


def _check_callers(run: Run, module: Module, doubles: list[Double]) -> None:
    """Whatever else calls Chat through the mock would find it gone."""
    program, moving = module.whole, {site.resource for site in run.sites}
    if any(finding.is_call(each) and each not in moving for each in resources(module)):
        raise Unsupported(module.tree, _OTHER_CALLERS)
    reached = _reached_by(module, doubles)
    if all(each.clients for each in doubles):
        shared = any("instructor" in program.facts(each).packages for each in reached)
    else:
        paths = [each for each in candidate_files(program) if each in reached and not program.is_test(each)]
        foreign = (each for other in program.modules(paths) for each in resources(other) if each not in moving)
        others = [
            *filter(finding.is_call, foreign),
            *(call for each in reached for call in reach.responses_calls(program, each)),
        ]
        calls = [*others, *(site.node for site in run.sites if site.module.path in reached)]
        shared = reach.has_framework(program, reached) or (
            bool(others) and any(set(others).intersection(running.meeting(each.node, calls)) for each in doubles)
        )
    if shared:
        raise Unsupported(module.tree, _OTHER_CALLERS)


def _reached_by(module: Module, doubles: list[Double]) -> frozenset[str]:
    """The files that may run with the doubles in place, which is less if only other tests name some of them."""
    graph, reached = module.whole.graph, reach.files_reached(module.whole, module.path)
    patches = [targets.patch_of(each.node) for each in doubles]
    if reached != graph.run_by_tests([module.path]) or not all(each and targets.is_undone(each) for each in patches):
        return reached
    idle = {test for test in running.tests_in(module)[1:] if not any(running.runs(test, each.node) for each in doubles)}
    in_use = {str(each.value) for each in module.strings if idle.isdisjoint(ancestors(each))}
    texts = in_use & module.whole.facts(module.path).naming_strings
    named = {path for text in texts for path in graph.named_by(module.path, text)}
    return graph.run_by_tests(
        [module.path], graph.named(module.path) - graph.run_by_tests(named | graph.imported(module.path))
    )
