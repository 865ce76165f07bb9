"""Which SDK a call goes through."""

import ast
import re
from typing import Literal, NamedTuple

from to_responses.assumptions import Assumption
from to_responses.python.flow import ask, attributes, classes, members, receivers
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.values import Origin
from to_responses.python.index.facts import Facts
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, in_test, module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries import definitions, functions
from to_responses.python.source.nodes import Def
from to_responses.python.source.shapes import alternatives, called, last_name

_SDK = re.compile(
    r"(?:langfuse\.openai(?:\.openai)?|openai)(?:\.lib\.azure|\._client)?"
    r"(?P<built>\.(?:Async)?(?:(?P<azure>Azure)?OpenAI|Client)\(\))?"
    r"(?:\.(?:with_options|copy)\(\)|\.with_raw_response|\.with_streaming_response|\.chat|\.ChatCompletion)*"
)
LOOK_ALIKES = {
    "groq", "together", "zhipuai", "zai", "cerebras", "huggingface_hub", "g4f", "aisuite", "instructor", "portkey_ai",
    "litellm", "fireworks", "ai21", "volcenginesdkarkruntime", "writerai", "llama_api_client", "llama_stack_client",
    "sambanova", "perplexity", "mistralai", "anthropic", "ollama", "cohere", "dashscope", "qianfan", "premai",
}  # fmt: skip
_NO_CHAT_RESOURCE = {"anthropic", "ollama", "cohere", "mistralai", "google", "boto3", "replicate", "httpx", "requests"}
_CONSTRUCTORS = ("OpenAI", "AsyncOpenAI", "AzureOpenAI", "AsyncAzureOpenAI", "Client", "AsyncClient")
_KEEPERS = (
    "streamlit.", "chainlit.", "flask.", "quart.", "fastapi.", "starlette.", "django.", "contextvars.", "threading.",
    "queue.", "asyncio.", "itertools.", "random.",
)  # fmt: skip

Kind = Literal["openai", "azure", "foreign", "unknown"]


class Client(NamedTuple):
    """One thing that a call's receiver can be. `calls` are its constructor and later `with_options`."""

    kind: Kind
    node: ast.AST
    calls: tuple[ast.Call, ...] = ()
    built_elsewhere: bool = False
    """Whether only an annotation tells of it."""
    assumed: bool = False
    """Whether it stands in for a value that is not traced."""

    @property
    def is_sdk(self) -> bool:
        return self.kind in ("openai", "azure")

    @property
    def built_at(self) -> ast.AST:
        return self.calls[0] if self.calls else self.node


def clients_of(receiver: ast.expr) -> list[Client]:
    """What a receiver can be, leaving out test doubles."""
    found = ask.origins(receiver).assuming(Assumption.UNTRACED_CLIENT, _is_public_field)
    # One name often holds any vendor's client, and a call on one that lacks the method fails before and after.
    able = [each for each in found.in_view if not _lacks_the_method(each)]
    gaps = [gap for gap in found.gaps if gap.why in ("limit", "cycle") or not in_test(gap.node) or gap.node is receiver]
    if not gaps and not any(map(client_from, able)):
        able = list(found.in_view)
    gaps += [Gap("third-party", each.node, each.name) for each in able if _is_kept_by_a_framework(each)]
    traced = [client for each in able if not _is_kept_by_a_framework(each) and (client := client_from(each))]
    if in_test(receiver) and not traced and all(in_test(gap.node) for gap in gaps):
        return []
    if traced and not gaps:
        return traced
    stand_ins = _stand_ins(receiver, gaps) if all(gap.why not in ("limit", "cycle") for gap in gaps) else []
    fresh = [each._replace(assumed=True) for each in stand_ins if each not in traced]
    return traced + (fresh if stand_ins else [Client("unknown", gaps[0].node if gaps else receiver)])


def _is_public_field(gap: Gap) -> bool:
    """Whether a package's users could put a client of their own in the place of the one that it builds."""
    return gap.why == "exported" and isinstance(gap.node, ast.Attribute | ast.Name | ast.Call)


def _stand_ins(receiver: ast.expr, gaps: list[Gap]) -> list[Client]:
    """What the values that are not traced may be: any client that the code around builds. None if that is not safe."""
    program = module_of(receiver).program
    promises = {gap.node: _promised(getattr(gap.node, "annotation", None)) for gap in gaps}
    if not promises or not all(promises.values()):
        return [] if has_look_alikes(program) else every_client(program)
    built = every_client(program)
    built_kinds = {each.kind for each in built}
    return built + [
        Client(kind, node, built_elsewhere=True)
        for node, kinds in promises.items()
        for kind in sorted(kinds - built_kinds)
        if kind == "azure" or not built
    ]


def _promised(annotation: ast.expr | None) -> set[Kind]:
    """The kinds of client that an annotation allows, if it names only the SDK's."""
    matches = [_SDK.fullmatch(ask.external_name(each) + "()") for each in alternatives(annotation)]
    return {"azure" if each["azure"] else "openai" for each in matches if each} if all(matches) else set()


def _lacks_the_method(origin: Origin) -> bool:
    cls = origin.node
    if origin.kind != "instance" or not isinstance(cls, ast.ClassDef):
        return origin.kind == "literal" or (
            origin.kind == "external"
            and origin.name.partition(".")[0] in _NO_CHAT_RESOURCE
            and origin.name.count("()") == 1
            and origin.name.endswith("()")
        )
    chats = attributes.bindings(cls, origin.name, "chat")
    return (
        chats.must(lambda each: isinstance(each, Def) and not each.decorator_list)
        and classes.foreign_bases(cls) <= definitions.INERT_BASES - definitions.PROTOCOLS
        and not receivers.is_proxy(origin)
    )


def _is_kept_by_a_framework(origin: Origin) -> bool:
    """Whether a library only gives back what the project put there, as `flask.g.client` and `queue.get()` do."""
    return origin.kind == "external" and origin.name.startswith(_KEEPERS) and not _SDK.fullmatch(origin.name)


def client_from(origin: Origin) -> Client | None:
    """The client that a value is; None for a test double."""
    if origin.is_mock or origin.is_none:
        return None
    if origin.kind == "external" and (match := _SDK.fullmatch(origin.name)):
        steps: list[ast.Call] = []
        step: Origin | None = origin
        while step:
            steps += [step.node] if isinstance(step.node, ast.Call) and step.name.endswith("()") else []
            step = step.base
        return Client("azure" if match["azure"] else "openai", origin.node, tuple(steps[::-1]))
    if origin.kind in ("instance", "class") and isinstance(origin.node, ast.ClassDef):
        if any("OpenAI" in name for name in classes.foreign_bases(origin.node)) or _forwards_to_sdk(origin):
            return Client("unknown", origin.node)
        return None if in_test(origin.node) else Client("foreign", origin.node)
    if origin.kind == "external":
        if origin.name.startswith("types.SimpleNamespace") and in_test(origin.node):
            return None
        if origin.name.partition(".")[0] in LOOK_ALIKES or _is_another_librarys_own(origin):
            return Client("foreign", origin.node)
    return Client("foreign" if origin.kind == "module" else "unknown", origin.node)


def _is_another_librarys_own(origin: Origin) -> bool:
    """Whether a value is an instance of a library's class that neither is named for OpenAI nor wraps something."""
    if not re.fullmatch(r"[\w.]*\.[A-Z]\w*\(\)", origin.name) or re.search("(?i)openai|proxy|lazy", origin.name):
        return False
    call = origin.node
    given = [*call.args, *(each.value for each in call.keywords)] if isinstance(call, ast.Call) else []
    wraps = any(ask.near(each).example(lambda it: it.kind == "function" or _SDK.match(it.name)) for each in given)
    return not wraps and not functions.may_make_anything(origin.name)


def _forwards_to_sdk(instance: Origin) -> bool:
    """Whether a class of the project's own is a proxy for a real client."""
    if in_test(instance.node):
        return False
    chats = members.own(instance.node, instance.name, "chat")
    if not chats:
        return bool(members.own(instance.node, instance.name, "__getattr__"))
    return any(
        last_name(each.node) == "chat" and each.kind != "instance" for chat in chats for each in ask.near(chat).in_view
    )


@remembered
def has_look_alikes(program: Program) -> bool:
    """Whether the code imports another SDK with `chat.completions`, or imitates one, outside its tests."""
    words = (*sorted(LOOK_ALIKES - _NO_CHAT_RESOURCE), *_CONSTRUCTORS[:4], "completions")
    paths = (path for word in words for path in program.having("names", word))
    return any(_has_look_alike(program.facts(path)) and not program.is_test(path) for path in paths)


def _has_look_alike(facts: Facts) -> bool:
    imported = facts.packages & (LOOK_ALIKES - _NO_CHAT_RESOURCE)
    if facts.names.isdisjoint(("LiteLLM", "Router")):
        imported -= {"litellm"}
    imitates = {"chat", "completions"} <= facts.defined | facts.written and "class" in facts.names
    return bool(imported) or imitates or not facts.bases.isdisjoint(_CONSTRUCTORS[:4])


@remembered
def every_client(program: Program) -> list[Client]:
    """The SDK clients that the code builds outside its tests."""
    paths = {path for word in ("openai", *_CONSTRUCTORS[:4]) for path in program.having("names", word)}
    building = (path for path in sorted(paths) if not program.facts(path).names.isdisjoint((*_CONSTRUCTORS, "chat")))
    modules = program.modules(path for path in building if not program.is_test(path))
    return [each for module in modules for each in _built_in(module)]


@remembered
def _built_in(module: Module) -> list[Client]:
    renames = module.whole.facts(module.path).renames
    found: list[Client] = []
    for name in dict.fromkeys(each for own in _CONSTRUCTORS for each in (own, *renames.get(own, ()))):
        for call in filter(None, map(called, (*module.names.get(name, ()), *module.attributes.get(name, ())))):
            found += [client for each in ask.near(call).in_view if (client := client_from(each)) and client.is_sdk]
    chats = module.attributes.get("chat", ())
    return found + [Client("openai", each.value) for each in chats if ask.external_name(each.value) == "openai"][:1]
