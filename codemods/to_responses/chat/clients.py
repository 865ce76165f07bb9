"""Which SDK a value is a client of."""

import ast
import re
from typing import Literal, NamedTuple

from to_responses.python.flow import ask, attributes, classes, members, receivers
from to_responses.python.flow.answers import union
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import in_test
from to_responses.python.libraries import definitions, functions
from to_responses.python.source.nodes import Def
from to_responses.python.source.shapes import last_name, string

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
NO_CHAT_RESOURCE = {"anthropic", "ollama", "cohere", "mistralai", "google", "boto3", "replicate", "httpx", "requests"}
CONSTRUCTORS = ("OpenAI", "AsyncOpenAI", "AzureOpenAI", "AsyncAzureOpenAI", "Client", "AsyncClient")
_WAYS_TO_THE_WIRE = {"chat", "beta", "responses", "post", "request", "http_client", "_client", "copy", "with_options"}
_FACTORIES = re.compile(
    r"(?P<azure>azure\.ai\.projects\..*\.get_(azure_)?openai_client\(\))|databricks\.sdk\..*\.get_open_ai_client\(\)"
)
"""Other libraries' functions that build one of the SDK's own clients."""

Kind = Literal["openai", "azure", "foreign", "unknown"]


class Client(NamedTuple):
    """One thing that a call's receiver can be. `calls` are its constructor and later `with_options`."""

    kind: Kind
    node: ast.AST
    calls: tuple[ast.Call, ...] = ()
    built_elsewhere: bool = False
    """Whether it comes from out of view, so that only its kind is known."""
    assumed: bool = False
    """Whether the receiver may also be a value that is not traced, and is taken to be like this one."""

    @property
    def is_sdk(self) -> bool:
        return self.kind in ("openai", "azure")

    def is_given(self, name: str) -> bool:
        """Whether a keyword is written where the client is made."""
        return any(each.arg == name for call in self.calls for each in ask.invocation(call).keywords)

    @property
    def built_at(self) -> ast.AST:
        return self.calls[0] if self.calls else self.node


def kinds_named(types: list[ast.expr]) -> set[Kind]:
    """The kinds of client that some types allow, if all are the SDK's."""
    matches = [_SDK.fullmatch(ask.external_name(each) + "()") for each in types]
    return {"azure" if each["azure"] else "openai" for each in matches if each} if all(matches) else set()


def lacks_the_method(origin: Origin) -> bool:
    cls = origin.node
    if origin.kind != "instance" or not isinstance(cls, ast.ClassDef):
        return origin.kind == "literal" or (
            origin.kind == "external"
            and origin.name.partition(".")[0] in NO_CHAT_RESOURCE
            and origin.name.count("()") == 1
            and origin.name.endswith("()")
        )
    chats = attributes.bindings(cls, origin.name, "chat")
    return (
        chats.must(lambda each: isinstance(each, Def) and not each.decorator_list)
        and classes.foreign_bases(cls) <= (definitions.INERT_BASES | definitions.MODEL_BASES) - definitions.PROTOCOLS
        and not receivers.is_proxy(origin)
    )


def sdk_client_from(origin: Origin) -> Client | None:
    """Like `client_from`, without the work of finding out what any other value is."""
    if origin.kind == "external" and not (_SDK.fullmatch(origin.name) or _FACTORIES.fullmatch(origin.name)):
        return None
    client = client_from(origin)
    return client if client and client.is_sdk else None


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
        if origin.kind == "instance" and (kind := _kind_of_plain_subclass(origin.node)):
            return Client(kind, origin.node, built_elsewhere=True)
        if any("OpenAI" in name for name in classes.foreign_bases(origin.node)) or _forwards_to_sdk(origin):
            return Client("unknown", origin.node)
        return None if in_test(origin.node) else Client("foreign", origin.node)
    if origin.kind == "external":
        if match := _FACTORIES.fullmatch(origin.name):
            return Client("azure" if match["azure"] else "openai", origin.node, built_elsewhere=True)
        if origin.name.startswith("types.SimpleNamespace") and in_test(origin.node):
            return None
        if origin.name.partition(".")[0] in LOOK_ALIKES or _is_another_librarys_own(origin):
            return Client("foreign", origin.node)
    return Client("foreign" if origin.kind == "module" else "unknown", origin.node)


def _kind_of_plain_subclass(cls: ast.ClassDef) -> Kind | None:
    """The kind of client that a class extends, if it only sets it up and adds methods of its own."""
    matches = [_SDK.fullmatch(f"{name}()") for name in classes.foreign_bases(cls)]
    if in_test(cls) or len(matches) != 1 or not matches[0]:
        return None
    for node in (each for line in classes.lineage(cls) for each in ast.walk(line)):
        name = node.name if isinstance(node, Def) else getattr(node, "arg", None) or string(node) or last_name(node)
        is_set = not isinstance(getattr(node, "ctx", None), ast.Load)
        is_private_method = isinstance(node, Def) and name.startswith("_") and name != "__init__"
        if is_private_method or (is_set and name in _WAYS_TO_THE_WIRE):
            return None
    return "azure" if matches[0]["azure"] else "openai"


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
    found = union(map(ask.near, chats))
    is_from_another = found.example(lambda each: last_name(each.node) == "chat" and each.kind != "instance")
    return bool(is_from_another) or any(_is_anothers_chat(gap.node) for gap in found.gaps)


def _is_anothers_chat(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr == "chat" and not classes.own_class(node.value)
