"""The code around a double that may rely on its Chat shape without going through its method."""

import ast

from to_responses.chat.sites import Site, resources
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import ancestors, parent, qualified_name
from to_responses.python.source.shapes import called, last_name, passed_to, same
from to_responses.rules.base import Run
from to_responses.test_doubles.find import mocks, patched, reach, running
from to_responses.test_doubles.find.doubles import Double, is_call, may_be_real_client
from to_responses.test_doubles.read.reading import ASSERTION, SET_UP, Reading, Unsupported

_OTHER_CALLERS = "other code that may call it"


def check(reading: Reading, doubles: list[Double]) -> None:
    sites = [each.site for each in reading.drafts]
    for module in dict.fromkeys(module_of(each.node) for each in doubles):
        _check_file(reading, module, sites)
        if any(each.kind != "module" for each in doubles):
            _check_callers(reading.drafts[0].run, module, doubles)
        reached = module.whole.part(reach.files_reached(module.whole, module.path))
        if reading.loses_chat and _probes_chat(reached, sites):
            raise Unsupported(module.tree, "code that looks for its `chat`")


def _probes_chat(program: Program, sites: list[Site]) -> bool:
    """Whether code touches a client's `chat` other than to make a call."""
    paths = program.naming("chat")
    for module in {*program.modules(paths), *(each.module for each in sites)}:
        named = (passed_to(each) for each in module.strings if each.value == "chat")
        owners = [each.args[0] for each in named if each and last_name(each.func) in ("hasattr", "getattr")]
        reads = (each for each in module.attributes.get("chat", ()) if isinstance(each.ctx, ast.Load))
        if not module.is_test:
            owners += [each.value for each in reads if last_name(parent(each)) != "completions" and not called(each)]
        if any(may_be_real_client(each) or any(same(each, site.client) for site in sites) for each in owners):
            return True
    return False


def _check_file(reading: Reading, module: Module, sites: list[Site]) -> None:
    """The ways to depend on a mock's shape without going through its method."""
    for node in (*module.attributes.get("mock_calls", ()), *module.attributes.get("method_calls", ())):
        if not reading.ignores(node):
            raise Unsupported(node, ASSERTION)
    for node in module.attributes.get("reset_mock", ()):
        if getattr(called(node), "keywords", None) and any(site.may_stream for site in sites):
            raise Unsupported(node, SET_UP)
    for node in module.strings:
        call = passed_to(parent(node)) if node.value == "chat" and isinstance(parent(node), ast.List) else None
        if call and mocks.mock_name(call.func).endswith(("Mock", "autospec", "add_spec", "patch", "object")):
            raise Unsupported(node, SET_UP)
    for site in sites:
        function = qualified_name(site.node).rpartition(".")[2]
        if site.wrapper and (not function or module.path in module.program.naming(function)):
            raise Unsupported(module.tree, "a raw response")


def _check_callers(run: Run, module: Module, doubles: list[Double]) -> None:
    """Whatever else calls Chat through the mock would find it gone."""
    program, moving = module.whole, {site.resource for site in run.sites}
    if any(is_call(each) and each not in moving for each in resources(module)):
        raise Unsupported(module.tree, _OTHER_CALLERS)
    reached = _reached_by(module, doubles)
    if all(each.clients for each in doubles):
        if any("instructor" in program.facts(each).packages for each in reached):
            raise Unsupported(module.tree, _OTHER_CALLERS)
    else:
        others = [
            *reach.foreign_calls(run, reached),
            *(call for each in reached for call in reach.responses_calls(program, each)),
        ]
        calls = [site.node for site in run.sites if site.module.path in reached]
        for double in doubles:
            if reach.meets_a_framework(double, reached) or _meets(double, others, calls):
                raise Unsupported(double.node if module_of(double.node) is module else module.tree, _OTHER_CALLERS)


def _meets(double: Double, others: list[ast.AST], calls: list[ast.expr]) -> bool:
    """Whether a double may serve the `completions` or `responses` of some other call."""
    imports = patched.by_double(double)
    near = [each for each in others if patched.may_build(imports, _client_under(each))]
    return bool(near) and not set(near).isdisjoint(running.meeting(double.node, [*near, *calls]))


def _client_under(resource: ast.AST) -> ast.AST:
    while isinstance(resource, ast.Attribute) and resource.attr in ("responses", "completions", "chat", "beta"):
        resource = resource.value
    return resource


def _reached_by(module: Module, doubles: list[Double]) -> frozenset[str]:
    """The files that may run with the doubles in place, which is less if only other tests name some of them."""
    graph, reached = module.whole.graph, reach.files_reached(module.whole, module.path)
    patches = [mocks.patch_of(each.node) for each in doubles]
    if reached != graph.run_by_tests([module.path]) or not all(each and mocks.is_undone(each) for each in patches):
        return reached
    idle = {test for test in running.tests_in(module)[1:] if not any(running.runs(test, each.node) for each in doubles)}
    in_use = {str(each.value) for each in module.strings if idle.isdisjoint(ancestors(each))}
    texts = in_use & module.whole.facts(module.path).naming_strings
    named = {path for text in texts for path in graph.named_by(module.path, text)}
    return graph.run_by_tests(
        [module.path], graph.named(module.path) - graph.run_by_tests(named | graph.imported(module.path))
    )
