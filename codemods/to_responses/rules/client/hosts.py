"""Whether a call's client and model serve Responses."""

import ast
import re

from to_responses.chat import client_settings
from to_responses.chat.client_settings import Host
from to_responses.chat.clients import Client
from to_responses.chat.requests import is_absent
from to_responses.python.flow import origins
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import place
from to_responses.python.source.shapes import keyword, string
from to_responses.rules.base import Draft, Reason

UNKNOWN_HOST = Reason(
    "endpoint", "The host is set in {place}. If it serves Responses, rerun with --accept endpoint.", "endpoint"
)
OTHER_HOST = Reason("endpoint", "If {host} serves Responses, rerun with --endpoint {host}.", "endpoint")
OTHER_VENDOR = Reason(
    "endpoint", "{model} is not OpenAI's model. If its host serves Responses, rerun with --accept endpoint.", "endpoint"
)
UNSUPPORTED_HOST = Reason("unsupported-host", "{host} does not serve Responses. Change the host, or keep this call.")
UNSUPPORTED_MODEL = Reason(
    "unsupported-model", "Responses does not serve {model}. Change the model, or keep this call."
)
AZURE_VERSION = Reason(
    "azure-version", "Responses needs API version 2025-03-01-preview or later. Write one into the client in {place}."
)
AZURE_DEPLOYMENT = Reason(
    "azure-deployment", "Responses ignores the deployment set in {place}. Remove it there, and pass its name as model."
)
UNKNOWN_CLIENT = Reason(
    "unknown-client", "This client may not be the openai SDK. If it is, annotate it as OpenAI or build it in view."
)
MIXED_CLIENTS = Reason(
    "mixed-clients", "The client may also be another SDK's, built in {place}. Give OpenAI a call of its own."
)

SERVES = re.compile(r"([\w-]+\.)?api\.openai\.com|api\.agtcloud\.cn")
DOES_NOT_SERVE = {"models.github.ai", "models.inference.ai.azure.com", "generativelanguage.googleapis.com"}
FIRST_AZURE_VERSION = "2025-03-01"
_CHAT_ONLY_MODEL = re.compile(r"gpt-audio.*|gpt-4o.*-audio-preview.*")
_OTHER_VENDORS = re.compile(
    r"(claude|gemini|gemma|llama|meta-llama|mistral|mixtral|deepseek|qwen|glm|grok|moonshot|kimi|phi|sonar)\b.*|"
    r"(llama|qwen|gemma|phi)\d.*",
    re.IGNORECASE,
)


def hostname(url: str) -> str:
    """The host in a URL or a bare host name, without credentials, port or path."""
    authority = re.split(r"[/?#]", url.rpartition("://")[2].rpartition("@")[2])[0]
    return re.sub(r":[^\]]*$", "", authority).lower()


def is_openai_itself(draft: Draft) -> bool:
    """Whether the call surely goes to OpenAI's own host."""
    return all(
        client.kind == "openai"
        and all(hostname(each.url).endswith("api.openai.com") for each in client_settings.hosts(client))
        for client in draft.run.clients[draft.site]
    )


def check(draft: Draft) -> None:
    found = draft.run.clients[draft.site]
    for client in found:
        if client.kind == "foreign":
            draft.hold(MIXED_CLIENTS, place=place(client.node))
        elif client.kind == "unknown":
            draft.hold(UNKNOWN_CLIENT)
        elif client.kind == "azure":
            _check_azure(draft, client, place(client.calls[0] if client.calls else client.node))
        elif switches := _module_level_azure(client):
            _check_azure(draft, client, place(switches[0].node))
        else:
            # A host that is not known needs the wider decision, so its marker is the one to show.
            for host in sorted(client_settings.hosts(client), key=lambda each: "{" not in each.url):
                _check_host(draft, host)


def check_model(draft: Draft) -> None:
    if draft.is_stuck or not draft.site.invocation:
        return
    found = draft.run.clients[draft.site]
    for name in models_if_mentioned(draft, "audio"):
        if _CHAT_ONLY_MODEL.fullmatch(name):
            draft.hold(UNSUPPORTED_MODEL, model=name)
    model = keyword(draft.site.invocation.node, "model")
    names = origins.strings(model) if model else None
    by_default = all(client.kind == "openai" and not client_settings.hosts(client) for client in found)
    if by_default and names and all(map(_OTHER_VENDORS.fullmatch, names)):
        draft.hold(OTHER_VENDOR, model=names[0])


def models_if_mentioned(draft: Draft, word: str) -> list[str]:
    """The models that a call can ask for, with "" for one that is not visible; none if no model's name has `word`.

    Tracing a model visits every caller, so it is only done where it can find something.
    """
    if not draft.site.module.program.using(word, r"gpt[\w.-]*-@"):
        return []
    return [string(each.node) or "" for each in draft.site.request.values("model")]


def _check_host(draft: Draft, host: Host) -> None:
    name = hostname(host.url)
    if name in DOES_NOT_SERVE:
        draft.hold(UNSUPPORTED_HOST, host=name)
    elif "/deployments/" in host.url:
        draft.hold(AZURE_DEPLOYMENT, place=host.place)
    elif SERVES.fullmatch(name) or name in map(hostname, draft.run.endpoints) or _is_azure_v1(host.url):
        return
    elif re.fullmatch(r"[\w.-]+|\[[0-9a-f:]+\]", name):
        draft.hold(OTHER_HOST, host=name)
    else:
        draft.hold(UNKNOWN_HOST, place=host.place)


def _is_azure_v1(url: str) -> bool:
    """Other vendors use the path `/openai/v1` too, so the host must say Azure, or come from a variable that does."""
    return bool(re.fullmatch(r"(https://[^/]+\.azure\.com|\{[^}]*azure[^}]*\})/?openai/v1/?", url, re.IGNORECASE))


def _module_level_azure(client: Client) -> list[Origin]:
    """The settings that may turn the module's own client to Azure."""
    if client.calls:
        return []
    kinds = [each for each in client_settings.setting(client, "api_type") if string(each.node) != "openai"]
    return kinds or client_settings.setting(client, "azure_endpoint")


def _check_azure(draft: Draft, client: Client, where: str) -> None:
    versions = [string(each.node) or "" for each in client_settings.setting(client, "api_version")]
    recent = (
        each in ("preview", "latest", "v1") or (each[:1].isdigit() and each >= FIRST_AZURE_VERSION) for each in versions
    )
    if not versions or not all(recent):
        draft.hold(AZURE_VERSION, place=where)
    urls = [
        client_settings.visible_text(each.node)
        for name in ("base_url", "azure_endpoint")
        for each in client_settings.setting(client, name)
    ]
    deployments = [each for each in client_settings.setting(client, "azure_deployment") if not is_absent(each)]
    if any("/deployments/" in url for url in urls) or (deployments and not _is_the_model(draft, client)):
        draft.hold(AZURE_DEPLOYMENT, place=where)


def _is_the_model(draft: Draft, client: Client) -> bool:
    deployment, model = (
        keyword(client.calls[0], "azure_deployment"),
        keyword(draft.site.invocation.node, "model") if draft.site.invocation else None,
    )
    if not deployment or not model:
        return False
    found = [*origins.origins(deployment), *origins.origins(model)]
    visible = all(isinstance(each.node, ast.Constant) or each.kind == "env" for each in found)
    return visible and len({each.name or string(each.node) for each in found}) == 1
