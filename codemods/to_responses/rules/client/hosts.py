"""Whether a call's client, host and model serve Responses."""

import re
from typing import Literal

from to_responses.assumptions import Assumption
from to_responses.chat.client_choices import is_a_choice
from to_responses.chat.clients import Client
from to_responses.chat.environment import Value
from to_responses.chat.hosts import Host, hosts, named_host
from to_responses.chat.models import is_another_vendors, models
from to_responses.python.flow.answers import assume
from to_responses.python.index.module import module_of, place
from to_responses.python.source.shapes import without_arguments
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import azure

UNKNOWN_HOST = Reason(
    "endpoint",
    "The host is set in {place}. If `to-responses probe` passes there, rerun with --accept endpoint.",
    "endpoint",
    shared=True,
)
OUTSIDE_CLIENT = Reason(
    "endpoint",
    "The client may come from {place}, with a host that is not in view."
    " If `to-responses probe` passes on its host, rerun with --accept endpoint.",
    "endpoint",
    shared=True,
)
OTHER_HOST = Reason(
    "endpoint", "If `to-responses probe` passes on {host}, rerun with --endpoint {host}.", "endpoint", shared=True
)
OTHER_VENDOR = Reason(
    "endpoint",
    "OpenAI does not serve {model}. If `to-responses probe` passes on its host, rerun with --accept endpoint.",
    "endpoint",
)
UNSUPPORTED_HOST = Reason(
    "unsupported-host",
    "{host} does not serve Responses. Change the host, or keep its calls on Chat. "
    "If you never use it, rerun with --endpoint {host}.",
    shared=True,
)
UNSUPPORTED_MODEL = Reason(
    "unsupported-model", "Responses does not serve {model}. Change the model, or keep this call."
)
UNKNOWN_CLIENT = Reason(
    "unknown-client",
    "{client} may be another SDK's client, through {source} in {path}. If it is OpenAI's, build it in view, "
    "or pass it through a parameter annotated as OpenAI.",
)
MIXED_CLIENTS = Reason(
    "mixed-clients", "The client may also be another SDK's, built in {place}. Give OpenAI a call of its own."
)
UNUSED_CLIENT = Reason(
    "mixed-clients",
    "The client may also be another SDK's, built in {place}. Give OpenAI a call of its own, "
    "or rerun with --accept unused-client if you never pick that one.",
    "unused-client",
)

ALSO_SERVES = {"api.agtcloud.cn"}
DOES_NOT_SERVE = {
    "models.github.ai",
    "models.inference.ai.azure.com",
    "generativelanguage.googleapis.com",
    "api.anthropic.com",
}
_CHAT_ONLY_MODEL = re.compile(r"gpt-audio.*|gpt-4o.*-audio-preview.*")
_RETIRED_MODEL = re.compile(r"o1-(mini|preview)(-[\d-]+)?")

HostKind = Literal["openai", "azure", "other"]


def host_kinds(draft: Draft) -> set[HostKind]:
    """Who may serve a call. "other" is any host but OpenAI's and Azure's, so also one that the user vouched for."""
    found: set[HostKind] = set()
    for client in draft.run.clients[draft.site]:
        if not client.is_sdk:
            found.add("other")
        elif azure.is_azure(draft.site.module, client):
            found.add("azure")
        else:
            found.update([*map(_kind, hosts(draft.site.module, client))] or ["openai"])
    return {"other"} if found == {"openai"} and _another_vendors_model(draft) else found


def _kind(host: Host) -> HostKind:
    return "openai" if host.is_openai else "azure" if host.is_azure_v1 or host.has_deployment else "other"


def is_openai_itself(draft: Draft) -> bool:
    """Whether the call surely goes to OpenAI's own host."""
    return host_kinds(draft) <= {"openai"}


def check(draft: Draft) -> None:
    site = draft.site
    for client in draft.run.clients[site]:
        if client.assumed:
            assume(Assumption.UNTRACED_CLIENT, site.node)
        if client.kind == "foreign":
            _check_look_alike(draft, client)
        elif client.kind == "unknown":
            draft.hold(
                UNKNOWN_CLIENT,
                client.node,
                client=without_arguments(site.client),
                source=without_arguments(client.node),
                path=module_of(client.node).path,
            )
        elif not azure.is_azure(site.module, client):
            assume(Assumption.PLAIN_CLIENT, site.node)
            for host in sorted(hosts(site.module, client), key=lambda each: _rank(each, client)):
                _check_host(draft, host, client)


def _check_look_alike(draft: Draft, client: Client) -> None:
    """One of the project's own classes is never given up: it was written to serve this call."""
    own = [each.node for each in draft.run.clients[draft.site] if each.is_sdk]
    if is_a_choice(client.node, own) and draft.run.program.project.writable(module_of(client.node).path):
        advice = "This client has no Responses, which its callers now use. Remove it, or use OpenAI with a base_url."
        draft.give_up(UNUSED_CLIENT, client.node, advice, place=place(client.node))
    else:
        draft.hold(MIXED_CLIENTS, client.node, place=place(client.node))


def _rank(host: Host, client: Client) -> tuple[bool, bool]:
    """Which host the marker names. One that is not known needs the wider decision; one set far off is less sure."""
    return bool(host.name), host.node is None or module_of(host.node) is not module_of(client.built_at)


def _check_host(draft: Draft, host: Host, client: Client) -> None:
    if _kind(host) != "other" or host.name in ALSO_SERVES:
        return
    if host.name and host.name in map(named_host, draft.run.endpoints):
        return
    cause = client.built_at if client.calls else host.node
    if host.name in DOES_NOT_SERVE:
        draft.hold(UNSUPPORTED_HOST, cause, host=host.name)
    elif host.name and not host.private:
        draft.hold(OTHER_HOST, cause, host=host.name)
    else:
        draft.hold(OUTSIDE_CLIENT if client.built_elsewhere else UNKNOWN_HOST, cause, place=host.place)


def check_model(draft: Draft) -> None:
    if not draft.site.invocation:
        return
    for each in models(draft.site):
        if _CHAT_ONLY_MODEL.fullmatch(each.text):
            draft.hold(UNSUPPORTED_MODEL, each.node, model=_shown(each))
        elif _RETIRED_MODEL.fullmatch(each.text):
            draft.notices.append(f"OpenAI has retired {_shown(each)}. Pick another model.")
    if model := _another_vendors_model(draft):
        draft.hold(OTHER_VENDOR, model.node, model=_shown(model))


def _another_vendors_model(draft: Draft) -> Value | None:
    """A model that implies another host, where no client of the call names one."""
    module = draft.site.module
    model = next((each for each in models(draft.site) if is_another_vendors(each.text)), None)
    for client in draft.run.clients[draft.site] if model else ():
        if azure.is_azure(module, client) or not all(each.is_openai for each in hosts(module, client)):
            return None
    return model


def _shown(model: Value) -> str:
    return f"the model set in {model.place}" if model.private or "{" in model.text else model.text


def models_if_mentioned(draft: Draft, word: str) -> list[str]:
    """The models that a call can ask for, with "" for one that is not visible; none if no model's name has `word`."""
    names = ["" if "{" in each.text or not each.node else each.text for each in models(draft.site)]
    return names if any(word in each for each in names) else []
