"""The vocabulary of mock libraries, and which client a patch is aimed at."""

import ast
from typing import TypeGuard

from to_responses.chat import clients
from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test, module_of
from to_responses.python.names.variables import bindings_in
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import keyword, last_name, passed_to, string

METHODS = ("create", "parse")
MOCKS = ("Mock", "MagicMock", "AsyncMock")
_NOT_FIELDS = ("spec", "spec_set", "wraps")
_LIBRARIES = ("unittest.mock.", "mock.", "asynctest.")


@remembered
def mock_name(node: ast.AST) -> str:
    """What a mock library calls a callee, such as `Mock` or `patch.object`, under whatever name it was imported.

    pytest's `mocker` and `monkeypatch` arrive as parameters, so their members are known by their spelling.
    """
    if not isinstance(node, ast.Name | ast.Attribute):
        return ""
    name = ask.external_name(node)
    if library := next(filter(name.startswith, _LIBRARIES), None):
        return name.removeprefix(library)
    if ask.near(node).example(lambda each: each.kind in ("class", "function")):
        return ""
    return f"patch.{last_name(node)}" if last_name(getattr(node, "value", None)) == "patch" else last_name(node)


def is_mock(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and mock_name(node.func) in MOCKS


def is_namespace(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ask.external_name(node.func) == "types.SimpleNamespace"


def built(node: ast.AST) -> dict[str, ast.expr] | None:
    """The keywords of `Mock(...)` or `SimpleNamespace(...)`, if they alone say what the object is."""
    if not isinstance(node, ast.Call) or node.args or not (is_mock(node) or is_namespace(node)):
        return None
    fields = {each.arg: each.value for each in node.keywords if each.arg and each.arg not in _NOT_FIELDS}
    return fields if len(fields) + bool(spec_of(node)) == len(node.keywords) else None


def is_blank_mock(node: ast.AST) -> bool:
    return is_mock(node) and built(node) == {} and not spec_of(node)


def spec_of(mock: ast.AST) -> ast.expr | None:
    """The SDK's model that a mock is given for its `spec`."""
    spec = keyword(mock, "spec") if isinstance(mock, ast.Call) else None
    return spec if spec and ask.external_name(spec).startswith("openai.types.") else None


def is_of_another_library(mock: ast.AST) -> bool:
    """Whether a mock's `spec` is a class that has nothing to do with a model's client, such as a database's."""
    spec = keyword(mock, "spec") if isinstance(mock, ast.Call) and is_mock(mock) else None
    name = ask.external_name(spec).lower() if spec else ""
    return bool(name) and "openai" not in name and name.partition(".")[0] not in clients.LOOK_ALIKES


def is_patch(node: ast.AST | None) -> TypeGuard[ast.Call]:
    return isinstance(node, ast.Call) and mock_name(node.func) in ("patch", "patch.object", "setattr")


def patch_of(argument: ast.AST) -> ast.Call | None:
    """The patch whose target `argument` names, in whole or in part."""
    call = passed_to(argument)
    return call if call and argument in call.args[:2] and is_patch(call) and argument in target_of(call) else None


def replacement(patch: ast.Call) -> ast.expr | None:
    given = patch.args[len(target_of(patch)) :]
    return given[0] if given else keyword(patch, "new") or keyword(patch, "value")


def may_give_a_function(patch: ast.Call) -> bool:
    new = replacement(patch)
    return bool(keyword(patch, "autospec")) or (new is not None and ask.origins(new).may(lambda each: not each.is_mock))


def options(patch: ast.Call) -> list[ast.keyword]:
    """The keywords that set up the mock which a patch makes."""
    return [each for each in patch.keywords if each.arg not in ("new", "value", "raising")]


@remembered
def patches_in(function: ast.AST) -> list[ast.Call]:
    return [each for each in ast.walk(function) if is_patch(each) and each.args]


def given_by_patches(test: Def) -> dict[ast.Call, ast.arg]:
    """The decorators that pass their mock to a function, each with its parameter."""
    patches = [each for each in reversed(test.decorator_list) if is_patch(each) and not replacement(each)]
    return dict(zip(patches, (each for each in test.args.args if each.arg not in ("self", "cls")), strict=False))


def patch_giving(parameter: ast.arg) -> ast.Call | None:
    test = parent(parent(parameter))
    given = given_by_patches(test) if isinstance(test, Def) else {}
    return next((patch for patch, each in given.items() if each is parameter), None)


def is_undone(patch: ast.Call) -> bool:
    """Whether a patch surely ends with the test or the block that makes it."""
    above = parent(patch)
    return is_by_fixture(patch) or isinstance(above, ast.withitem) or patch in getattr(above, "decorator_list", ())


def is_by_fixture(node: ast.AST) -> bool:
    while isinstance(node, ast.Call | ast.Attribute):
        node = node.func if isinstance(node, ast.Call) else node.value
    return last_name(node) in ("monkeypatch", "mocker")


def target_of(patch: ast.Call) -> list[ast.expr]:
    """A target is one dotted string, or an object and a name."""
    is_dotted = mock_name(patch.func) == "patch" or (patch.args and string(patch.args[0]))
    return patch.args[: 1 if is_dotted else 2]


def named(dotted: str, at: ast.AST) -> Answer[Origin]:
    """What `module.name` in a patch string is."""
    home, owner = module_of(at), dotted.rpartition(".")[0]
    imports = home.whole.imports
    if dotted and imports.resolve(home.path, dotted, 0):
        return Answer([Origin("module", at, dotted)])
    keys = imports.resolve(home.path, owner, 0) if owner else []
    if not keys and dotted.partition(".")[0] in ("openai", *clients.LOOK_ALIKES):
        return Answer([Origin("external", at, dotted)])
    bindings = bindings_named(dotted, at)
    return union(map(ask.origins, bindings)) if bindings else Answer(gaps=[Gap("unknown", at)])


def bindings_named(dotted: str, at: ast.AST) -> list[ast.AST]:
    """Where a module of the project binds the name in `module.name`."""
    home, (owner, _, name) = module_of(at), dotted.rpartition(".")
    keys = home.whole.imports.resolve(home.path, owner, 0) if owner else []
    modules = home.whole.modules(home.whole.imports.file_of(key) or "" for key in keys)
    return [each for module in modules for each in bindings_in(module.scope, name)]


def subject(target: ast.expr, dotted: str = "") -> Answer[Origin]:
    """The object that a patch changes. `dotted` is the part of a string that names it, if not all does."""
    return named(dotted or text, target) if (text := string(target)) else ask.origins(target)


def is_other_vendor(origin: Origin) -> bool:
    return origin.kind == "external" and origin.name.partition(".")[0] in clients.LOOK_ALIKES


def is_from_sdk(origin: Origin) -> bool:
    return origin.kind == "external" and origin.name.partition(".")[0] == "openai"


def is_foreign(found: Answer[Origin]) -> bool:
    """Whether something always belongs to another SDK, or to the project's own code."""
    return found.must(lambda each: is_other_vendor(each) or _is_own(each))


def _is_own(origin: Origin) -> bool:
    if isinstance(origin.node, ast.ClassDef):
        return not in_test(origin.node) and not any("OpenAI" in each for each in classes.foreign_bases(origin.node))
    return origin.kind == "module"


def constructors(found: Answer[Origin]) -> frozenset[ast.AST]:
    """The `OpenAI(...)` calls that make a client, if it is always one of them."""
    built = found.where(lambda each: not each.is_none)
    is_plain = built.must(lambda each: is_from_sdk(each) and each.name.endswith("OpenAI()"))
    return frozenset(each.node for each in built.in_view if is_plain)


def sources(value: ast.AST) -> set[ast.AST]:
    """Where a value is made, or comes into view."""
    found = ask.origins(value)
    return {each.node for each in found.in_view if not each.is_none} | {each.node for each in found.gaps}
