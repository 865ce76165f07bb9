"""A patch such as `patch("app.search.OpenAI")` replaces a name in one module, and so only the clients built with it."""

import ast
import re
from collections.abc import Iterator

from to_responses.chat.sites import Site
from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import union
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test, module_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import called, last_name, passed_to, string
from to_responses.test_doubles.find import mocks, words
from to_responses.test_doubles.find.doubles import Double, client_of

Imports = frozenset[ast.alias]
"""The imports in the project's modules that a mock takes the place of. Empty if it may be anywhere."""


@remembered
def by_target(text: ast.AST) -> Imports:
    """What a dotted string replaces, if that is a library's class under one module's name for it."""
    dotted = string(text) or ""
    bindings = mocks.bindings_named(dotted, text)
    found = frozenset(each for each in bindings if isinstance(each, ast.alias) and not in_test(each))
    is_class = mocks.named(dotted, text).must(lambda each: each.kind == "external" and "." in each.name)
    return found if is_class and len(found) == len(bindings) else frozenset()


def by_double(double: Double) -> Imports:
    match double:
        case Double("chain", ast.Attribute(ast.Attribute(attr="chat") as chat, "completions")):
            return by_mock(client_of(chat))
    return frozenset()


def by_mock(value: ast.AST) -> Imports:
    """What a mock stands for, if patches of such names are its only way into the code."""
    return _all_of(list(map(_by_maker, _makers(value))))


def _all_of(found: list[Imports]) -> Imports:
    return frozenset().union(*found) if all(found) else frozenset()


def _makers(value: ast.AST) -> list[ast.AST]:
    """The calls that make the mock which a value is, or is a part of. Empty if that is not sure."""
    root = value
    while isinstance(root, ast.Attribute) and root.attr == "return_value":
        root = root.value
    match variable(root).bindings if isinstance(root, ast.Name) else []:
        case [ast.arg() as parameter] if patch := mocks.patch_giving(parameter):
            return [patch]
        case [target] if isinstance(statement := parent(target), ast.Assign) and mocks.is_patch(statement.value):
            return [statement.value]
        case [target] if isinstance(statement := parent(target), ast.Assign) and _is_earlier_result(statement, root):
            return _makers(statement.value)
    return [_first_call(each) for each in ask.origins(value).complete() or ()]


def _is_earlier_result(statement: ast.Assign, read: ast.AST) -> bool:
    return last_name(statement.value) == "return_value" and (statement.end_lineno or 0) < getattr(read, "lineno", 0)


def _first_call(origin: Origin) -> ast.AST:
    while origin.base and "(" in origin.base.name:
        origin = origin.base
    return origin.node


@remembered
def _by_maker(maker: ast.AST) -> Imports:
    if not isinstance(maker, ast.Call):
        return frozenset()
    if mocks.is_patch(maker):
        found = [by_target(maker.args[0]) if maker.args and not mocks.replacement(maker) else frozenset()]
    elif mocks.is_mock(maker):
        found = []
    else:
        return frozenset()
    test = parent(maker)
    handle = mocks.given_by_patches(test).get(maker, maker) if isinstance(test, Def) else maker
    return _all_of([*found, *_placings(handle)])


def _placings(mock: ast.AST) -> Iterator[Imports]:
    """One for each way in which a test hands a mock on."""
    trail = ask.uses_until(mock, lambda at: _is_returned_by_patch(at.node) or not in_test(at.node))
    yield from [frozenset()] if trail.gaps else []
    for node, path in trail.in_view:
        above = parent(node)
        if path or not in_test(node):
            yield frozenset()
        elif _is_returned_by_patch(node):
            yield _returning(node)
        elif isinstance(above, ast.Attribute | ast.Call) and last_name(above) == "return_value":
            yield from _placings(above) if isinstance(getattr(above, "ctx", None), ast.Load) else ()
        elif not isinstance(above, ast.Attribute | ast.withitem | ast.Compare | Def):
            yield frozenset()


def _is_returned_by_patch(node: ast.AST) -> bool:
    match parent(node):
        case ast.keyword(arg="return_value") | ast.Assign(targets=[ast.Attribute(attr="return_value")]):
            return True
    return False


def _returning(node: ast.AST) -> Imports:
    """What is replaced by the mock that is given `node` for its `return_value`."""
    match parent(node):
        case ast.Assign(targets=[ast.Attribute(value=owner)]):
            return by_mock(owner) if all(map(mocks.is_patch, _makers(owner))) else frozenset()
    call = passed_to(node)
    return by_target(call.args[0]) if mocks.is_patch(call) and call.args else frozenset()


def may_build(imports: Imports, client: ast.AST) -> bool:
    """Whether a call's client may be one that is built with some imports."""
    return not imports or _may_be_built_with(client, imports)


@remembered
def _may_be_built_with(client: ast.AST, imports: Imports) -> bool:
    found = ask.origins(client)
    built = [call for call in map(_first_call, found.in_view) if isinstance(call, ast.Call)]
    is_all = bool(built) and (not found.gaps or _is_built_by_its_class(client))
    homes = set(map(module_of, imports))
    return not is_all or any(
        module_of(each) in homes or ask.origins_until(each.func, imports).example(lambda it: it.kind == "stop")
        for each in built
    )


def _is_built_by_its_class(client: ast.AST) -> bool:
    """Whether it is an attribute of `self` to which the class only assigns what a library's class makes."""
    owner = classes.own_class(client.value) if isinstance(client, ast.Attribute) else None
    stores = [
        each
        for cls in (classes.family(owner) if owner else ())
        for each in words.stores(module_of(cls), last_name(client))
        if classes.own_class(each.value) is cls
    ]
    values = [getattr(parent(each), "value", None) for each in stores]
    return bool(values) and all(isinstance(each, ast.Call) and ask.external_name(each.func) for each in values)


def mocked_sdks(doubles: list[ast.AST]) -> list[ast.AST]:
    """The mocks of the whole `openai` module that some doubles are put on, unless the test gives them `types`."""
    chats = (each.value for each in doubles if isinstance(each, ast.Attribute) and last_name(each.value) == "chat")
    clients = union(ask.origins(each.value) for each in chats if isinstance(each, ast.Attribute)).in_view
    made = (_first_call(each) for each in clients if each.is_mock and re.search(r"\)\.\w*OpenAI\b", each.name))
    return [each for each in dict.fromkeys(made) if "types" not in module_of(each).attributes]


def may_reach(mock: ast.AST, site: Site) -> bool:
    """Whether a patch's target, or a mock, may be a call's client."""
    return may_build(by_target(mock) if string(mock) else by_mock(mock), site.client)


def files_given(imports: Imports) -> set[str]:
    """The files that build the clients, and those that give one to code out of view."""
    built = filter(None, (called(read) for each in imports for read in variable(each).reads))
    given = (use.node for each in built for use in ask.uses(each).in_view if passed_to(use.node))
    return {module_of(each).path for each in (*imports, *given)}
