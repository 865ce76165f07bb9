"""Finding the Chat Completions calls, in every form."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from to_responses.chat.requests import Request, request_of
from to_responses.chat.switched import switched_value
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.values import Invocation
from to_responses.python.index.module import Module, in_test, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, is_annotation, keyword, last_name, method_call

METHODS = ("create", "parse", "stream")
WRAPPERS = ("with_raw_response", "with_streaming_response")
STORED_COMPLETIONS = ("retrieve", "list", "update", "delete", "messages")
_NAMES_A_RESOURCE = re.compile(rb"ompletion(?:s\b(?<![\w/]completions)|\b(?<=ChatCompletion))")
_KEEP = re.compile(r"#\s*to-responses:\s*keep\b")


@dataclass(eq=False)
class Site:
    """A call, or a reference to the method whose calls are not in view.

    `resource` is `client.chat.completions`, or `openai.ChatCompletion` if the call is from before SDK 1.0.
    `gaps` are the other things done with the resource or method that the call was reached through.
    """

    resource: ast.expr
    method: ast.expr
    invocation: Invocation | None
    wrapper: str = ""
    gaps: tuple[Gap, ...] = ()

    @property
    def node(self) -> ast.expr:
        return self.invocation.node if self.invocation else self.method

    @property
    def module(self) -> Module:
        return module_of(self.node)

    @property
    def name(self) -> str:
        return last_name(self.method)

    @property
    def old(self) -> bool:
        return last_name(self.resource) != "completions"

    @property
    def may_stream(self) -> bool:
        return self.name == "stream" or self.request.may_be_true("stream")

    @cached_property
    def head(self) -> ast.expr:
        """The first attribute after the client: `beta` or `chat`."""
        node = self.resource
        while isinstance(node, ast.Attribute) and isinstance(node.value, ast.Attribute):
            if node.value.attr not in ("chat", "beta") or _is_chat_alias(node.value):
                break
            node = node.value
        return node

    @property
    def client(self) -> ast.expr:
        node = self.head.value if isinstance(self.head, ast.Attribute) else self.head
        return switched_value(node) or node

    @cached_property
    def request(self) -> Request:
        return request_of(self.invocation)

    @cached_property
    def kept(self) -> bool:
        return is_kept(self.node) or is_kept(self.resource)


def is_kept(node: ast.AST) -> bool:
    """Whether a keep comment is on the lines of the statement's head, or among the comments just above."""
    text = module_of(node).text
    if "to-responses" not in text.code:
        return False
    statement = node
    while not isinstance(statement, ast.stmt):
        statement = parent(statement)
    start = text.line_start(text.span(statement).start)
    while start and text.code[text.line_start(start - 1) : start].lstrip().startswith("#"):
        start = text.line_start(start - 1)
    end = text.line_end(text.span(node if hasattr(statement, "body") else statement).end)
    return any(_KEEP.search(text[comment]) for comment in text.comments(text.span(node)._replace(start=start, end=end)))


def candidate_files(program: Program) -> list[str]:
    return [path for path in program.contents if may_have_call(program, path)]


def may_have_call(program: Program, path: str) -> bool:
    """Most files have no word of a call, and are not even split into tokens."""
    data, facts = program.files.contents[path], program.facts(path)
    if not _NAMES_A_RESOURCE.search(data):
        return False
    return facts.has("attributes", "completions") or has_old_call(program, path)


def has_old_call(program: Program, path: str) -> bool:
    """Whether a file may have a call from before SDK 1.0."""
    if not re.search(rb"ChatCompletion\b(?<!\wChatCompletion)", program.files.contents[path]):
        return False
    facts = program.facts(path)
    return (
        any(facts.has("attributes", each) for each in ("ChatCompletion", "create", "acreate"))
        or (facts.may_rename("ChatCompletion") and bool(facts.renames.get("ChatCompletion")))
    ) and "ChatCompletion" in facts.names


def reads_stored_completions(program: Program) -> bool:
    modules = program.modules(candidate_files(program))
    return any(last_name(parent(each)) in STORED_COMPLETIONS for module in modules for each in resources(module))


def resources(module: Module) -> Iterator[ast.expr]:
    for node in module.attributes.get("completions", ()):
        through_wrapper = last_name(node.value) in WRAPPERS and last_name(getattr(node.value, "value", None)) == "chat"
        if last_name(node.value) == "chat" or through_wrapper or _is_given_messages(node) or _is_chat_alias(node.value):
            yield node
    aliases = [each.asname for statement in module.imports for each in statement.names if each.name == "ChatCompletion"]
    names = [each for name in {"ChatCompletion", *filter(None, aliases)} for each in module.names.get(name, ())]
    for old in (*module.attributes.get("ChatCompletion", ()), *names):
        if isinstance(old, ast.Name | ast.Attribute) and (
            last_name(parent(old)) in ("create", "acreate") or ask.external_name(old) == "openai.ChatCompletion"
        ):
            yield old


def _is_given_messages(resource: ast.Attribute) -> bool:
    """The legacy `completions` takes a prompt, so this one is Chat's however it was reached."""
    name, call = method_call(resource) or ("", None)
    return call is not None and name in METHODS and keyword(call, "messages") is not None


def _is_chat_alias(node: ast.expr) -> bool:
    """Whether a name or an attribute of the project's own holds an SDK client's `chat`."""
    node = switched_value(node) or node
    if not isinstance(node, ast.Name) and last_name(getattr(node, "value", None)) != "self":
        return False
    return bool(ask.near(node).example(lambda each: each.node is not node and last_name(each.node) == "chat"))


def find_sites(module: Module) -> list[Site]:
    found = [site for resource in resources(module) for site in _sites_through(resource)]
    return sorted(found, key=lambda site: (site.node.lineno, site.node.col_offset))


def _sites_through(resource: ast.expr) -> list[Site]:
    if isinstance(getattr(resource, "ctx", None), ast.Store):
        return []
    found: list[Site] = []
    gaps: list[Gap] = []
    work = [(resource, "")]
    for holder, wrapper in work:
        trail = ask.uses(holder)
        gaps += trail.gaps
        for node, path in trail.in_view:
            above, name = parent(node), last_name(parent(node))
            if path or not isinstance(above, ast.Attribute):
                gaps.append(Gap("referenced", node))
            elif name in WRAPPERS:
                work.append((above, name))
            elif (name in METHODS or name == "acreate") and isinstance(above.ctx, ast.Load):
                calls = ask.invocations(above)
                gaps += calls.gaps
                found += [Site(resource, above, each, wrapper) for each in calls.in_view]
                if not calls.in_view and not _is_scaffolding(above):
                    found.append(Site(resource, above, None, wrapper))
            else:
                gaps.append(Gap("referenced", above))
    if not found and gaps and not _is_scaffolding(resource) and not isinstance(parent(resource), ast.Attribute):
        found.append(Site(resource, resource, None))
    for site in found:
        site.gaps = tuple(gaps)
    return found


def _is_scaffolding(reference: ast.expr) -> bool:
    """Whether a reference sets up or inspects a test double, or names a type."""
    above = parent(reference)
    is_inspected = isinstance(above, ast.Attribute) and not called(above)
    return in_test(reference) or is_annotation(reference) or is_inspected
