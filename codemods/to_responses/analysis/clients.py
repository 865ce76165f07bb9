"""Which SDK a call goes through, and which hosts its client can point at."""

import ast
import posixpath
import re
from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from to_responses.analysis import attributes, classes, library, origins, reflection, uses
from to_responses.analysis.memo import remembered
from to_responses.analysis.module import Def, module_of, parent, place
from to_responses.analysis.program import Program
from to_responses.analysis.requests import is_absent
from to_responses.analysis.shapes import alternatives, called, is_argument_of, keyword, last_name, string
from to_responses.analysis.units import is_test
from to_responses.analysis.values import Origin, unknown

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
_BASE_URL = "OPENAI_BASE_URL"
_ENV_FILE = re.compile(r"\.?env([._-]\w+)*[._-](example|sample|template|dist)|(example|sample|template)\.env")
_ENV_LINE = re.compile(rb"(?m)^[ \t]*(?:export +)?OPENAI_BASE_URL *= *[\"']?([^\s\"'#]+)")


Kind = Literal["openai", "azure", "foreign", "unknown"]


class Client(NamedTuple):
    """One thing that a call's receiver can be. `calls` are its constructor and later `with_options`."""

    kind: Kind
    node: ast.AST
    calls: tuple[ast.Call, ...] = ()
    built_elsewhere: bool = False


class Host(NamedTuple):
    """A base URL, or as much of it as is visible, and the place that sets it."""

    url: str
    place: str


def clients_of(receiver: ast.expr) -> list[Client]:
    """What a receiver can be, leaving out test doubles. One that is not traced may be any that the project builds."""
    every = origins.origins(receiver)
    # One name often holds any vendor's client, and a call on one that lacks the method fails before and after.
    able = [each for each in every if not _lacks_the_method(each)]
    able = able if any(map(_client, able)) else list(every)
    found = [client for origin in able if (client := _client(origin))]
    if all(client.kind != "unknown" for client in found) and (found or is_test(module_of(receiver).path)):
        return found
    lost = [each for each in found if each.kind == "unknown"]
    traced = [each for each in found if each.kind != "unknown"]
    if any(
        _is_third_party_factory(each) or isinstance(each.node, ast.ClassDef) for each in able if _client(each) in lost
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
        and (client := _client(origin)) is not None
        and client.kind == "unknown"
    )


def _client(origin: Origin) -> Client | None:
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
        return None if is_test(module_of(origin.node).path) else Client("foreign", origin.node)
    if origin.kind == "external":
        if origin.name.startswith("types.SimpleNamespace") and is_test(module_of(origin.node).path):
            return None
        constructed = re.fullmatch(r"[\w.]*\.[A-Z]\w*\(\)", origin.name) and not library.may_hold_anything(origin.name)
        if origin.name.partition(".")[0] in LOOK_ALIKES or (constructed and "OpenAI" not in origin.name):
            return Client("foreign", origin.node)
    if origin.kind == "unknown" and is_test(module_of(origin.node).path):
        return None
    return Client("foreign" if origin.kind == "module" else "unknown", origin.node)


def _forwards_to_sdk(instance: Origin) -> bool:
    """Whether a class of the project's own is a proxy for a real client."""
    if is_test(module_of(instance.node).path):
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
    return not all(map(is_test, found))


@remembered
def every_client(program: Program) -> list[Client]:
    """The SDK clients that the project builds outside its tests."""
    found: list[Client] = []
    paths = {
        *program.matching("OpenAI", r"\b(?:Async)?(?:Azure)?@(?:\(| as )"),
        *program.matching("openai.", r"\b@(chat\.|(Async)?Client\()"),
    }
    for module in program.modules(sorted(path for path in paths if not is_test(path))):
        for name in (*_CONSTRUCTORS, *_aliases(module.imports)):
            for mention in (*module.names.get(name, ()), *module.attributes.get(name, ())):
                if (call := called(mention)) and _SDK.fullmatch(origins.external_name(mention) + "()"):
                    found += [client for each in origins.near(call) if (client := _client(each))]
        found += [
            Client("openai", each) for each in module.attributes.get("chat", ()) if last_name(each.value) == "openai"
        ]
    return found


def _aliases(imports: list[ast.Import | ast.ImportFrom]) -> list[str]:
    return [alias.asname for each in imports for alias in each.names if alias.asname and "OpenAI" in alias.name]


def setting(client: Client, name: str) -> list[Origin]:
    """What one of a client's settings can be, from its constructor and from assignments to its attribute."""
    found: list[Origin] = []
    for call in client.calls:
        if value := keyword(call, name):
            found = list(origins.origins(value))
        else:
            found += [
                each for splat in call.keywords if not splat.arg for each in origins.origins(splat.value, (name,))
            ]
    if client.calls and name != "base_url":
        return found
    for store in attributes.outside_stores(client.node, name):
        owners = [] if is_test(module_of(store).path) else origins.objects(store.value)
        if any(_is_same(client, owner, store) for owner in owners):
            found += [each for each in origins.origins(store) if not each.name.endswith(f".{name}")]
    return found


def _is_same(client: Client, owner: Origin, store: ast.Attribute) -> bool:
    other = _client(owner)
    if other and other.kind == "unknown":
        return bool(client.calls) and "client" in last_name(store.value).lower()
    return other is not None and other.kind != "foreign" and other.calls[:1] == client.calls[:1]


def hosts(client: Client) -> list[Host]:
    """The base URLs that a client can have, other than OpenAI's default."""
    if client.built_elsewhere:
        return [Host("{}", f"the callers of {place(client.node)}")]
    values = setting(client, "base_url") + ([] if client.calls else setting(client, "api_base"))
    explicit = [each for each in values if not is_absent(each) and not (each.kind == "env" and each.name == _BASE_URL)]
    found = [Host(visible_text(each.node), place(each.node)) for each in explicit]
    surely_set = bool(client.calls) and any(keyword(call, "base_url") for call in client.calls) and explicit == values
    return found if surely_set else found + _hosts_in_environment(module_of(client.node).program)


def visible_text(node: ast.AST) -> str:
    """A string expression's text, with `{}` for each part that is not a constant, or `{NAME}` if it is a variable."""
    match node:
        case ast.JoinedStr():
            return "".join(map(visible_text, node.values))
        case ast.BinOp(op=ast.Add()):
            return visible_text(node.left) + visible_text(node.right)
        case ast.FormattedValue():
            return visible_text(node.value)
        case ast.Call(func=ast.Attribute(attr="rstrip" | "strip", value=inner)):
            return visible_text(inner).rstrip("/")
    only, *more = origins.origins(node) or (unknown(node),)
    if only.kind == "env" and not more:
        return f"{{{only.name}}}"
    return "{}" if more or (text := string(only.node)) is None else text


@remembered
def _hosts_in_environment(program: Program) -> list[Host]:
    found = []
    for module in program.modules([path for path in program.naming(_BASE_URL) if not is_test(path)]):
        for name in (each for each in module.strings if each.value == _BASE_URL):
            values = [
                each
                for use in uses.follow(name).uses
                for each in _assigned_to_variable(use.node)
                if each.name != _BASE_URL and not each.is_none
            ]
            found += [Host(visible_text(each.node), place(name)) for each in values]
        if re.search(rb"%(set_)?env +OPENAI_BASE_URL|update\([^)]*OPENAI_BASE_URL *=", program.contents[module.path]):
            found.append(Host("{}", module.path))
    for path in _env_files(program.whole):
        if program.is_above(path):
            text = program.project.read(path).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
            found += [Host(url.decode(errors="replace"), path) for url in _ENV_LINE.findall(text)]
    return found


@remembered
def _env_files(program: Program) -> list[str]:
    return [path for path in program.project.others if _ENV_FILE.fullmatch(posixpath.basename(path))]


def _assigned_to_variable(name: ast.AST) -> Iterator[Origin]:
    above = parent(name)
    if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
        yield from origins.origins(above)
    elif isinstance(above, ast.Call) and is_argument_of(name, "setdefault", "putenv") and len(above.args) == 2:
        yield from origins.origins(above.args[1])
    elif isinstance(above, ast.Dict) and name in above.keys and is_argument_of(above, "update"):
        yield unknown(above.values[above.keys.index(name)])
