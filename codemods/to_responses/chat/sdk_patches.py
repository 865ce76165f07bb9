"""Code that replaces the SDK's Chat methods, as tracers and meters do. A call that has moved would bypass it."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from to_responses.chat.clients import Client, client_from
from to_responses.chat.sites import Site
from to_responses.python.flow import ask, classes, members
from to_responses.python.flow.values import Origin, Use
from to_responses.python.index.facts import Facts
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.index.test_code import is_plugin
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, is_annotation, is_argument_of, last_name, passed_to, string

_METHODS = ("create", "acreate", "parse", "stream")
_BELOW = ("post", "request", "__init__", "OpenAI", "AsyncOpenAI", "AzureOpenAI", "AsyncAzureOpenAI")
"""What both APIs go through."""
_STEPS = ("chat", "completions")
_RARELY_WRITTEN = (*_BELOW, "create", "acreate", "parse", *_STEPS)
_OWNERS = ("completions", "Completions", "AsyncCompletions", "ChatCompletion")
_CLASS = re.compile(
    r"openai\.(resources\.(beta\.)?chat\.(completions\.)*(Async)?Completions|(api_resources\.)?ChatCompletion)"
)
_MODULE_NAME = re.compile(r"openai\.(resources\.(beta\.)?chat|api_resources\.chat_completion)\b[\w.:]*")
_MEMBER_NAME = re.compile(
    r"([\w.]+[.:])?((Async)?Completions|ChatCompletion|chat\.completions)(\.(a?create|parse|stream))?"
)
_PATCHING_PACKAGES = {"wrapt", "mock", "unittest", "gorilla", "ddtrace", "opentelemetry"}


class SdkPatch(NamedTuple):
    """`client` is the expression for the one client that is patched, unless all are."""

    node: ast.AST
    client: ast.expr | None = None

    @property
    def _is_for_the_old_sdk(self) -> bool:
        names = [string(self.node) or last_name(self.node), last_name(getattr(self.node, "value", None))]
        return any("ChatCompletion" in each or "api_resources" in each for each in names)

    @property
    def covers_responses(self) -> bool:
        """Whether the patch lies below both APIs, or its file seems to patch Responses too."""
        module = module_of(self.node)
        facts = module.whole.facts(module.path)
        named = any("resources.responses" in each for each in facts.naming_strings)
        stores = (each for name in _METHODS for each in module.attributes.get(name, ()))
        assigned = any(isinstance(each.ctx, ast.Store) and last_name(each.value) == "responses" for each in stores)
        is_below = isinstance(self.node, ast.Attribute) and self.node.attr in _BELOW
        return is_below or named or assigned or not facts.names.isdisjoint(("Responses", "AsyncResponses"))

    def reaches(self, site: Site, clients: list[Client]) -> bool:
        if not site.old and self._is_for_the_old_sdk:
            return False
        built = {each.calls[:1] for each in clients}
        patched = ask.origins(self.client).map(client_from) if self.client else None
        return patched is None or patched.may(lambda each: each and (not each.is_sdk or each.calls[:1] in built))


@remembered
def sdk_patches(program: Program) -> list[SdkPatch]:
    """Those outside tests, whose patches are test doubles."""
    own = (
        path for path in _may_patch(program) if not program.is_test(path) and not is_plugin(path, program.facts(path))
    )
    modules = program.modules(sorted(own))
    found = [each for module in modules for each in _patches_in(module)]
    if _can_patch(program):
        holding = {path for name in _OWNERS for path in program.having("attributes", name) if not program.is_test(path)}
        holding = {path for path in holding if not is_plugin(path, program.facts(path))}
        found += [each for module in program.modules(sorted(holding)) for each in _reaching_a_setter(module)]
    return found


@remembered
def _reaching_a_setter(module: Module) -> list[SdkPatch]:
    """A resource or its class that gets to `setattr` or wrapt, by any way and whatever name is set there."""
    found: list[SdkPatch] = []
    for owner in (each for name in _OWNERS for each in module.attributes.get(name, ())):
        if isinstance(parent(owner), ast.Attribute) or called(owner) or not isinstance(owner.ctx, ast.Load):
            continue
        if owner.attr != "completions" or last_name(owner.value) == "chat":
            uses = ask.uses(owner)
            classes = (passed_to(use.node) for use in uses.in_view if is_argument_of(use.node, "type"))
            found += _patch_of(owner, owner, "create") if uses.example(_is_patched) else []
            found += [SdkPatch(each) for each in classes if each and ask.uses(each).example(_is_patched)]
    return found


def _is_patched(use: Use) -> bool:
    call = passed_to(use.node)
    is_subject = call is not None and not use.path and call.args[:1] == [use.node]
    return bool(call and is_subject and ask.external_name(call.func).startswith(("builtins.setattr", "wrapt.")))


def _may_patch(program: Program) -> set[str]:
    """Many files call `setattr` or assign a `stream`, so those must also have the resource or its class."""
    facts = program.facts
    holding = (*program.having("names", "completions"), *program.having("names", "ChatCompletion"))
    naming = (path for word in (*_OWNERS, "resources", "api_resources") for path in program.having("strings", word))
    spelling = (path for word in _STEPS for path in program.having("strings", word))
    return {
        *(path for path in spelling if "setattr" in facts(path).names),
        *(path for path in holding if _patches_by_name(facts(path)) or facts(path).outside_written & {*_METHODS}),
        *(path for word in _RARELY_WRITTEN for path in program.having("outside_written", word)),
        *(path for word in ("Completions", "AsyncCompletions") for path in program.having("names", word)),
        *(path for path in naming if any(map(_names_the_method, facts(path).naming_strings))),
    }


def _names_the_method(text: str) -> bool:
    return bool(_MODULE_NAME.fullmatch(text) or _MEMBER_NAME.fullmatch(text))


def _patches_by_name(facts: Facts) -> bool:
    return "setattr" in facts.names or not facts.packages.isdisjoint(_PATCHING_PACKAGES)


@remembered
def _patches_in(module: Module) -> list[SdkPatch]:
    return [*_assigned(module), *_handed_over(module), *_named(module)]


def _assigned(module: Module) -> Iterator[SdkPatch]:
    """`client.chat.completions.create = wrapper`, or the same for the class, the resource, `chat` or what is below."""
    for name in (*_BELOW, *_METHODS, *_STEPS):
        for store in members.writes_in(module, name):
            # A method's `self` may be a client of the project's own class, and is nothing else of the SDK's.
            if name not in _STEPS and classes.own_class(store.value):
                continue
            if name not in _BELOW:
                yield from _patch_of(store, store.value, name)
            elif owner := ask.objects(store.value).example(_is_from_the_sdk):
                yield SdkPatch(store, store.value if owner.name.endswith("()") else None)


def _is_from_the_sdk(origin: Origin) -> bool:
    return origin.kind == "external" and origin.name.partition(".")[0] == "openai"


def _patch_of(node: ast.AST, owner: ast.expr, name: str) -> Iterator[SdkPatch]:
    if name not in _METHODS:
        found = ask.objects(owner).map(client_from)
        if found.example(lambda each: each and each.is_sdk):
            yield SdkPatch(node, owner)
        return
    match owner:
        case ast.Call(func=ast.Name(id="type"), args=[resource]) | ast.Attribute(attr="__class__", value=resource):
            yield from (SdkPatch(node) for _ in _patch_of(node, resource, name))
    for each in ask.origins_until(owner, module_of(owner).attributes.get("completions", ())).in_view:
        match each.node:
            case ast.Attribute(attr="completions", value=ast.Attribute(attr="chat", value=client)):
                yield SdkPatch(node, client)
    if last_name(owner) in _OWNERS[1:] or ask.objects(owner).example(lambda each: _is_resource_class(each.name)):
        yield SdkPatch(node)


def _is_resource_class(name: str) -> bool:
    return bool(_CLASS.fullmatch(name))


def _handed_over(module: Module) -> Iterator[SdkPatch]:
    """The class or a resource given to `setattr`, to wrapt or to any other code, or put in a table."""
    renames = module.whole.facts(module.path).renames
    for name in (each for owner in _OWNERS[1:] for each in (owner, *renames.get(owner, ()))):
        for node in (*module.names.get(name, ()), *module.attributes.get(name, ())):
            is_read = isinstance(getattr(node, "ctx", None), ast.Load) and not is_annotation(node)
            if is_read and _is_passed_on(node) and _is_resource_class(ask.external_name(node)):
                yield SdkPatch(node)
    for text in module.strings:
        match call := passed_to(text):
            case ast.Call(args=[owner, second, *_]) if second is text and text.value in _METHODS:
                if not _only_looks(call):
                    yield from _patch_of(call, owner, str(text.value))
                if _is_patched(Use(owner)) and _looks_up_the_resource(module) and ask.values(owner).gaps:
                    yield SdkPatch(call)
            case ast.Call(args=[owner, second, *_]) if second is text and text.value in _STEPS:
                yield from _patch_of(call, owner, str(text.value)) if _is_patched(Use(owner)) else ()


def _looks_up_the_resource(module: Module) -> bool:
    return "getattr" in module.names and any(str(each.value).split(".")[-1] == "completions" for each in module.strings)


def _is_passed_on(node: ast.AST) -> bool:
    if call := passed_to(node):
        return not _only_looks(call)
    return not called(node) and isinstance(parent(node), ast.Tuple | ast.List | ast.Set | ast.Dict)


def _only_looks(call: ast.Call) -> bool:
    return ask.external_name(call.func) in (
        "builtins.isinstance",
        "builtins.hasattr",
        "builtins.getattr",
        "typing.cast",
    )


def _named(module: Module) -> Iterator[SdkPatch]:
    """The resource's module in a string. A method's name alone may be a label, unless something can patch by it."""
    for text in module.strings:
        name = str(text.value)
        if is_annotation(text):
            continue
        if _MODULE_NAME.fullmatch(name) or (_MEMBER_NAME.fullmatch(name) and _stands_by_the_package(text)):
            yield SdkPatch(text)


def _stands_by_the_package(text: ast.Constant) -> bool:
    """Whether a member's name goes with the SDK's, in a row of a table or in the arguments of a patch."""
    call, facts = passed_to(text), module_of(text).whole.facts(module_of(text).path)
    if text.value in _OWNERS[1:] and {"openai", "resources"} <= facts.imported_words and _patches_by_name(facts):
        return True
    if call and ask.external_name(call.func).startswith(("wrapt.", "unittest.mock.patch", "mock.patch")):
        return True
    if call and any(ask.objects(each).example(_is_from_the_sdk) for each in call.args):
        return _can_patch(module_of(text).program) and ask.targets(ask.invocation(call)).example() is not None
    row = call or parent(text)
    if not isinstance(row, ast.Call | ast.Tuple | ast.List | ast.Set | ast.Dict):
        return False
    words = (str(each.value) for each in ast.walk(row if call else parent(row)) if isinstance(each, ast.Constant))
    return any(each.partition(".")[0] == "openai" for each in words) and _can_patch(module_of(text).program)


@remembered
def _can_patch(program: Program) -> bool:
    paths = (path for word in ("setattr", "wrapt") for path in program.having("names", word))
    return not all(map(program.is_test, paths))
