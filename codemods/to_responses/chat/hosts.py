"""The hosts that a client can point at. Nothing of a URL leaves this file but its host."""

import ast
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from to_responses.chat import environment
from to_responses.chat.client_settings import argument, assigned, setting
from to_responses.chat.clients import Client
from to_responses.chat.environment import Value
from to_responses.chat.requests import is_absent
from to_responses.chat.texts import UNSEEN, text_of
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, place

BASE_URL = "OPENAI_BASE_URL"
AZURE_ENDPOINT = "AZURE_OPENAI_ENDPOINT"
_OPENAI = re.compile(r"([\w-]+\.)?api\.openai\.com")
_NAME = re.compile(r"[\w.-]+|[0-9a-f:.]+")
_AZURE_V1_BY_VARIABLE = re.compile(r"(?i)\{\w*azure\w*\}/?openai/v1/?")


class Host(NamedTuple):
    """`name` is empty if it is not in view. `place` and `node` are where it is set; a file has no node."""

    name: str
    place: str
    node: ast.AST | None = None
    private: bool = False
    """Whether the name comes from a file that is not shared, and so may not be repeated."""
    is_azure_v1: bool = False
    has_deployment: bool = False
    """Whether the URL has an Azure deployment in its path."""

    @property
    def is_openai(self) -> bool:
        return bool(_OPENAI.fullmatch(self.name))


def hostname(url: str) -> str:
    """The host of a URL, or "" if it has none, or none in full view."""
    try:
        parts = urlsplit(re.sub(r":\{\w*\}(?=/|$)", "", url.strip()))
        parts.port  # noqa: B018 (it raises if a slash in a password has cut the host off)
    except ValueError:
        return ""
    name = parts.hostname or ""
    return name if parts.scheme in ("http", "https") and _NAME.fullmatch(name) else ""


def named_host(text: str) -> str:
    """The host that a user means by a URL or a bare name."""
    return hostname(text if "://" in text else f"https://{text}")


@remembered
def hosts(module: Module, client: Client) -> list[Host]:
    """The hosts that a client can have for a call in `module`, other than by default."""
    if client.built_elsewhere:
        return [Host("", place(client.node), client.node)]
    names = ["base_url", *["azure_endpoint"] * (client.kind == "azure"), *["api_base"] * (not client.calls)]
    found = [each for name in names for each in _values(client, setting(client, name, module))]
    found = [each for each in found if each.text != f"{{{BASE_URL}}}"]
    if client.calls:
        found += _values(client, assigned(client, "_base_url", module))
    if client.kind != "azure":
        found += [each._replace(text=UNSEEN) for each in _values(client, setting(client, "provider", module))]
        found += [] if _is_surely_given(client) else environment.values(module, BASE_URL)
    elif not (client.is_given("azure_endpoint") or client.is_given("base_url")):
        found += environment.values(module, AZURE_ENDPOINT)
    return list(dict.fromkeys(_host(module, each) for each in found))


def _is_surely_given(client: Client) -> bool:
    is_written = client.is_given("base_url")
    return is_written and not argument(client, "base_url").may(lambda each: is_absent(each) or each.name == BASE_URL)


def _values(client: Client, found: Answer[Origin]) -> list[Value]:
    seen = [Value(text_of(each), place(each.node), each.node) for each in found.in_view]
    unseen = (client.built_at if client.calls else gap.node for gap in found.gaps)
    return [*seen, *(Value(UNSEEN, place(each), each) for each in unseen)]


def _host(module: Module, url: Value) -> Host:
    name = hostname(url.text)
    # Other vendors use the path `/openai/v1` too, so the host must say Azure, or come from a variable that does.
    on_azure = hostname(re.sub(r"\{\w*\}(?=\.)", "x", url.text)).endswith(".azure.com")
    is_azure_v1 = (on_azure and url.text.rstrip("/").endswith("/openai/v1")) or _AZURE_V1_BY_VARIABLE.fullmatch(
        url.text
    )
    return Host(name, url.place, url.node, url.private, bool(is_azure_v1), _has_deployment(module, url.text))


def _has_deployment(module: Module, url: str) -> bool:
    """In the URL's own text, or in a value that the project gives one of its variables."""
    given = (each.text for name in re.findall(r"\{(\w+)\}", url) for each in environment.values(module, name))
    return "openai/deployments/" in url or any("openai/deployments/" in each for each in given)


def turns_to_azure(module: Module, client: Client) -> Value | None:
    """What may make the SDK's own client, as in `openai.chat`, an Azure one."""
    if client.calls or client.built_elsewhere:
        return None
    kinds = [*_values(client, setting(client, "api_type", module))] or environment.values(module, "OPENAI_API_TYPE")
    signs = kinds or _values(client, setting(client, "azure_endpoint", module))
    signs = signs or environment.values(module, AZURE_ENDPOINT)
    return next((each for each in signs if each.text not in ("openai", "open_ai")), None)
