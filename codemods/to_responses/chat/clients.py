"""Which SDK a call goes through."""

import ast
import re
from itertools import chain
from typing import Literal, NamedTuple

from to_responses.python.flow import attributes, classes, origins, reflection
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test, module_of
from to_responses.python.index.program import Program
from to_responses.python.libraries import library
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

Kind = Literal["openai", "azure", "foreign", "unknown"]


class Client(NamedTuple):
    """One thing that a call's receiver can be. `calls` are its constructor and later `with_options`."""

    kind: Kind
    node: ast.AST
    calls: tuple[ast.Call, ...] = ()
    built_elsewhere: bool = False


def clients_of(receiver: ast.expr) -> list[Client]:
    """What a receiver can be, leaving out test doubles. One that is not traced may be any that the project builds."""
    every = origins.origins(receiver)
    # One name often holds any vendor's client, and a call on one that lacks the method fails before and after.
    able = [each for each in every if not _lacks_the_method(each)]
    able = able if any(map(client_from, able)) else list(every)
    found = [client for origin in able if (client := client_from(origin))]
    if all(client.kind != "unknown" for client in found) and (found or in_test(receiver)):
        return found
    lost = [each for each in found if each.kind == "unknown"]
    traced = [each for each in found if each.kind != "unknown"]
    if any(
        _is_third_party_factory(each) or isinstance(each.node, ast.ClassDef)
        for each in able
        if client_from(each) in lost
    ):
        return traced + lost
    program = module_of(receiver).program
    promises = {each.node: _promised(getattr(each.node, "annotation", None)) for each in lost}
    is_promised = bool(lost) and all(promises.values())
    built = every_client(program) if is_promised or not has_look_alikes(program) else []
    built_kinds = {each.kind for each in built}
    elsewhere = [
        Client(kind, node, built_elsewhere=True)
        for node, kinds in (promises.items() if is_promised else ())
        for kind in sorted(kinds - built_kinds)
        if kind == "azure" or not built
    ]
    return traced + (built + elsewhere or lost or [Client("unknown", receiver)])


def _promised(annotation: ast.expr | None) -> set[Kind]:
    """The kinds of client that an annotation allows, if it names only the SDK's."""
    matches = [_SDK.fullmatch(origins.external_name(each) + "()") for each in alternatives(annotation)]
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
    chats = attributes.members(cls, origin.name, "chat")
    return (
        all(isinstance(each, Def) and not each.decorator_list for each in chats)
        and classes.foreign_bases(cls) <= library.INERT_BASES - {"Protocol"}
        and not any(attributes.own_members(cls, origin.name, each) for each in ("__getattr__", "__getattribute__"))
        and not reflection.is_set_unseen(cls, "chat")
    )


def _is_third_party_factory(origin: Origin) -> bool:
    hosts_objects = origin.name.startswith(("streamlit", "chainlit", "flask", "fastapi", "django", "contextvars"))
    return (
        origin.kind == "external"
        and not hosts_objects
        and (client := client_from(origin)) is not None
        and client.kind == "unknown"
    )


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
        constructed = re.fullmatch(r"[\w.]*\.[A-Z]\w*\(\)", origin.name) and not library.may_hold_anything(origin.name)
        if origin.name.partition(".")[0] in LOOK_ALIKES or (constructed and "OpenAI" not in origin.name):
            return Client("foreign", origin.node)
    if origin.kind == "unknown" and in_test(origin.node):
        return None
    return Client("foreign" if origin.kind == "module" else "unknown", origin.node)


def _forwards_to_sdk(instance: Origin) -> bool:
    """Whether a class of the project's own is a proxy for a real client."""
    if in_test(instance.node):
        return False
    chats = attributes.own_members(instance.node, instance.name, "chat")
    if not chats:
        return bool(attributes.own_members(instance.node, instance.name, "__getattr__"))
    return any(
        last_name(each.node) == "chat" and each.kind != "instance" for chat in chats for each in origins.near(chat)
    )


@remembered
def has_look_alikes(program: Program) -> bool:
    """Whether the project imports another SDK with `chat.completions`, or imitates one, outside its tests."""
    imitations = program.using("completions", r"self\.@ *[=:]|def @\(self\)")
    found = chain(
        (
            path
            for name in sorted(LOOK_ALIKES - _NO_CHAT_RESOURCE)
            for path in program.using(name, r"(?:from|import) @\b")
            if name != "litellm" or re.search(rb"\b(?:LiteLLM|Router)\(", program.contents[path])
        ),
        (path for name in _CONSTRUCTORS[:4] for path in program.using(name, r"class \w+\([\w.]*@\)")),
        (path for path in imitations if re.search(rb"self\.chat\b|def chat\(self\)", program.contents[path])),
    )
    return not all(map(program.is_test, found))


@remembered
def every_client(program: Program) -> list[Client]:
    """The SDK clients that the project builds outside its tests."""
    found: list[Client] = []
    paths = {
        *program.matching("OpenAI", r"\b(?:Async)?(?:Azure)?@(?:\(| as )"),
        *program.matching("openai.", r"\b@(chat\.|(Async)?Client\()"),
    }
    for module in program.modules(sorted(path for path in paths if not program.is_test(path))):
        for name in (*_CONSTRUCTORS, *_aliases(module.imports)):
            for mention in (*module.names.get(name, ()), *module.attributes.get(name, ())):
                if (call := called(mention)) and _SDK.fullmatch(origins.external_name(mention) + "()"):
                    found += [client for each in origins.near(call) if (client := client_from(each))]
        found += [
            Client("openai", each) for each in module.attributes.get("chat", ()) if last_name(each.value) == "openai"
        ]
    return found


def _aliases(imports: list[ast.Import | ast.ImportFrom]) -> list[str]:
    return [alias.asname for each in imports for alias in each.names if alias.asname and "OpenAI" in alias.name]
