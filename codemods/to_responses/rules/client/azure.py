"""Azure serves Responses only in recent API versions, and takes the deployment from `model`."""

from to_responses.chat.client_settings import argument, setting
from to_responses.chat.clients import Client
from to_responses.chat.hosts import hosts, turns_to_azure
from to_responses.chat.requests import is_absent
from to_responses.chat.texts import text_of
from to_responses.python.flow import ask
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import Module, place
from to_responses.python.source.shapes import keyword, string
from to_responses.rules.base import Draft, Reason

AZURE_VERSION = Reason(
    "azure-version", "Responses needs API version 2025-03-01-preview or later. Write one into the client in {place}."
)
AZURE_DEPLOYMENT = Reason(
    "azure-deployment", "Responses ignores the deployment set in {place}. Remove it there, and pass its name as model."
)

FIRST_VERSION = "2025-03-01"


def is_azure(module: Module, client: Client) -> bool:
    """Whether a client may speak Azure's own protocol, with versions and deployments."""
    return client.kind == "azure" or (client.kind == "openai" and turns_to_azure(module, client) is not None)


def check(draft: Draft) -> None:
    module = draft.site.module
    for client in filter(lambda each: each.is_sdk, draft.run.clients[draft.site]):
        switch = turns_to_azure(module, client)
        node, where = (switch.node, switch.place) if switch else (client.built_at, place(client.built_at))
        if is_azure(module, client) and not _has_recent_version(module, client):
            draft.hold(AZURE_VERSION, node, place=where)
        in_url = any(each.has_deployment for each in hosts(module, client))
        if in_url or (client.kind == "azure" and _has_other_deployment(draft, client)):
            draft.hold(AZURE_DEPLOYMENT, node, place=where)


def _has_recent_version(module: Module, client: Client) -> bool:
    versions = setting(client, "api_version", module)
    return versions.may() and versions.must(_is_recent) and not argument(client, "api_version").may(is_absent)


def _is_recent(version: Origin) -> bool:
    text = string(version.node) or ""
    return text in ("preview", "latest", "v1") or (text[:1].isdigit() and text >= FIRST_VERSION)


def _has_other_deployment(draft: Draft, client: Client) -> bool:
    """Whether the client may have a deployment that is not the call's model."""
    if client.built_elsewhere or not setting(client, "azure_deployment", draft.site.module).may():
        return False
    model = keyword(draft.site.invocation.node, "model") if draft.site.invocation else None
    both = [argument(client, "azure_deployment").only(), ask.origins(model).only() if model else None]
    texts = {text_of(each) if each else "{}" for each in both}
    return len(texts) > 1 or "{}" in texts.pop()
