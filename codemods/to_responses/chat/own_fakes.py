"""What tests put in place of the project's own objects, such as a wrapper around the client.

A fake can arrive by a parameter of any annotation, by a framework's override or by a patch. So it is known by the
member that it imitates, and may stand for any object of which the code uses a member of that name.
"""

import ast
import re
from collections.abc import Iterable, Iterator

from to_responses.python.flow import ask, classes, receivers, signatures
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, body_scope, in_test, module_of, scope_of
from to_responses.python.names.variables import bindings_in
from to_responses.python.source.nodes import Def, ancestors, parent
from to_responses.python.source.shapes import last_name, passed_to

_MOCK_API = re.compile(r"return_value|side_effect|assert_\w+|(call|await)_args\w*|mock_calls")
_MAKERS = re.compile(r"\w*Mock|SimpleNamespace|configure_mock|create_autospec|multiple|type")
_IN_THE_SDK = {"chat", "create", "parse", "stream", "usage", "choices", "message", "tool_calls", "function", "delta"}


def of_methods(aliases: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The fakes of the functions and methods that a value is given to or returned by."""
    for alias in aliases:
        for call in (alias, passed_to(alias)):
            yield from of_callee(call) if isinstance(call, ast.Call) else ()


@remembered
def of_callee(call: ast.Call) -> list[ast.AST]:
    """The fakes that a call may run in place of a function or a method, also of one kept under another name."""
    if in_test(call) or not module_of(call).program.has_tests:
        return []
    found, callee = [], ask.invocation(call).callee
    for method in ask.targets(ask.invocation(call)).in_view:
        if isinstance(method, Def) and isinstance(owner := parent(method), ast.ClassDef) and method.name != "__init__":
            is_direct = isinstance(callee, ast.Attribute) and callee.attr == method.name
            taken = [callee] if is_direct else ask.uses(method).aliases
            found += [fake for each in taken if last_name(each) == method.name for fake in _imitating(each, True)]
            if not (is_direct and isinstance(callee, ast.Attribute) and classes.own_class(callee.value)):
                found += _unnamed(owner, method.name == "__call__")
        elif isinstance(method, Def) and isinstance(parent(method), ast.Module):
            found += _of_function(method, callee)
    return found


def _of_function(function: Def, callee: ast.AST) -> list[ast.AST]:
    """A test may assign to a module's function, or put a fake in place of the whole module."""
    names = dict.fromkeys(filter(None, [function.name, last_name(callee)]))
    found = (each for name in names for each in _members_in_tests(module_of(callee), name))
    return list(filter(_may_be_of_a_module, found))


def _may_be_of_a_module(member: ast.AST) -> bool:
    if isinstance(member, ast.Attribute):
        return not _may_be_own(member.value) or ask.objects(member.value).may(lambda each: each.kind == "module")
    call = passed_to(member.value) if isinstance(member, ast.keyword) else None
    return not call or last_name(call.func) != "multiple"  # The analysis of patches knows its target.


@remembered
def _unnamed(cls: ast.ClassDef, is_called: bool) -> list[ast.AST]:
    """What tests pass for a parameter of some class, if it need not name a method: it is called, or lists its calls."""
    program = module_of(cls).program
    listing = {path for name in ("mock_calls", "method_calls") for path in program.having("attributes", name)}
    typed = (each for use in ask.uses(cls).in_view for each in ancestors(use.node)) if is_called or listing else ()
    found: list[ast.AST] = []
    for parameter in (each for each in typed if isinstance(each, ast.arg)):
        if isinstance(function := scope_of(parameter).node, Def):
            calls = (each for each in ask.callers(function).in_view if in_test(each.node))
            edges = (edge for each in calls for edge in signatures.bind(function, each) if edge.target is parameter)
            found += (each.source for each in edges if is_called or module_of(each.source).path in listing)
    return [
        each for each in found if ask.objects(each).may(lambda it: not it.is_none and not receivers.is_related(it, cls))
    ]


def of_fields(aliases: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The fakes of the attributes that a value is read from."""
    for alias in aliases:
        if isinstance(getattr(alias, "ctx", None), ast.Load) and module_of(alias).program.has_tests:
            yield from _imitating(alias, False)


def _imitating(member: ast.AST, is_method: bool) -> list[ast.AST]:
    """Those that the flow analysis does not reach from `member`."""
    if not isinstance(member, ast.Attribute) or in_test(member) or not _may_be_own(member.value):
        return []
    found = _members_in_tests(module_of(member), member.attr)
    if classes.own_class(member.value):
        found = [each for each in found if isinstance(each, ast.Attribute) and _may_be_own(each.value)]
    if not is_method:
        return [each for each in found if not (isinstance(each, ast.Attribute) and _may_be_own(each.value))]
    seen = [each.node for each in ask.objects(member).in_view] if found else []
    return [each for each in found if each not in seen]


def _may_be_own(receiver: ast.expr) -> bool:
    found = ask.objects(receiver)
    return found.example(lambda each: isinstance(each.node, ast.ClassDef) and not in_test(each.node)) is not None


@remembered
def _members_in_tests(module: Module, name: str) -> list[ast.AST]:
    whole = module.whole
    loaded = whole.graph.run_by_tests(sorted(filter(whole.is_test, whole.graph.users(module.path))))
    paths = [path for path in module.program.with_word(name) if path in loaded and whole.is_test(path)]
    found = (each for tests in whole.modules(paths) for each in _members(tests, name))
    return [each for each in found if name not in _IN_THE_SDK or not _imitates_the_sdk(each)]


def _members(tests: Module, name: str) -> Iterator[ast.AST]:
    """Where a file gives an object a member, or looks at what a mock's member got."""
    for cls in tests.classes:
        if not any(isinstance(each, Def) and each.name.startswith("test") for each in cls.body):
            yield from bindings_in(body_scope(cls), name)
    for each in tests.attributes.get(name, ()):
        if isinstance(above := parent(each), ast.Attribute):
            yield from [each] if _MOCK_API.fullmatch(above.attr) else ()
        elif isinstance(each.ctx, ast.Store) or ask.objects(each.value).example(lambda it: it.is_mock):
            yield each
    has_keyword = tests.whole.facts(tests.path).has("keywords", name)
    keywords = (each for each in ast.walk(tests.tree) if isinstance(each, ast.keyword)) if has_keyword else ()
    keys = (each for each in tests.strings if str(each.value).partition(".")[0] == name)
    yield from (each for each in keywords if each.arg == name and _is_given_to_a_maker(each.value))
    yield from (each for each in keys if isinstance(parent(each), ast.Dict) and _is_given_to_a_maker(parent(each)))


def _is_given_to_a_maker(value: ast.AST) -> bool:
    call = passed_to(value)
    names = (last_name(call.func), ask.external_name(call.func).rpartition(".")[2]) if call else ()
    return any(map(_MAKERS.fullmatch, names))


def _imitates_the_sdk(member: ast.AST) -> bool:
    """Whether a member belongs to a double of the client or of its result, which has rules of its own."""
    if isinstance(member, ast.Attribute) and _MOCK_API.fullmatch(last_name(parent(member))):
        return last_name(member.value).endswith("ompletions") or last_name(member.value) == "ChatCompletion"
    if last_name(member) in ("create", "parse") or getattr(member, "name", "") in ("create", "parse"):
        return "completions" in module_of(member).whole.facts(module_of(member).path).names
    code = next((each for each in ancestors(member) if isinstance(each, Def | ast.ClassDef)), module_of(member).tree)
    words = (getattr(each, "arg", None) or last_name(each) for each in ast.walk(code))
    return any(each in ("completions", "choices") for each in words)
