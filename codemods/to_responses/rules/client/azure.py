"""Azure serves Responses only in recent API versions, and takes the deployment from `model`.

client.chat.completions.create(model="gpt-5.4", ...)    # azure_deployment="prod", an old api_version
client.responses.create(model="prod", ..., extra_query={"api-version": "2025-04-01-preview"})
"""

import ast
from collections.abc import Iterator

from to_responses.chat.client_settings import argument, passed_as, setting
from to_responses.chat.clients import Client
from to_responses.chat.hosts import hosts, turns_to_azure
from to_responses.chat.requests import is_absent
from to_responses.chat.sites import Site
from to_responses.chat.texts import UNSEEN, text_of
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, union
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import Module, place
from to_responses.python.source.shapes import string
from to_responses.rules.base import Draft, Reason

_ADVICE = "If your deployment serves Responses, rerun with --accept azure."
OLD_VERSION = Reason(
    "azure-version", f"API version {{version}}, set in {{place}}, has no Responses. {_ADVICE}", "azure", shared=True
)
UNSEEN_VERSION = Reason(
    "azure-version", f"The Azure client in {{place}} may get too old an API version. {_ADVICE}", "azure", shared=True
)
DEPLOYMENT = Reason(
    "azure-deployment", f"Responses ignores the deployment set in {{place}}. {_ADVICE}", "azure", shared=True
)
UNSEEN_DEPLOYMENT = Reason(
    "azure-deployment",
    f"The URL or the ** options of the client in {{place}} may set a deployment. {_ADVICE}",
    "azure",
    shared=True,
)
DEPLOYMENT_IN_URL = Reason(
    "azure-deployment",
    "The URL set in {place} may name a deployment, which has no Responses. Use azure_endpoint and azure_deployment.",
    shared=True,
)

FIRST_VERSION = "2025-03-01"
VERSION = "2025-04-01-preview"
_VERSION_KEY = ("api-version",)


def is_azure(module: Module, client: Client) -> bool:
    """Whether a client may speak Azure's own protocol, with versions and deployments."""
    return client.kind == "azure" or (client.kind == "openai" and turns_to_azure(module, client) is not None)


def rewrite(draft: Draft) -> None:
    clients = [each for each in draft.run.clients[draft.site] if each.is_sdk]
    versioned = [each for each in clients if _check_version(draft, each)]
    deployed = [each for each in clients if _check_deployment(draft, each)]
    if (versioned or deployed) and not _write_on_the_call(draft, bool(versioned), bool(deployed)):
        parts = sorted({part for client in clients for part in _helper_parts(draft.site, client)})
        draft.wrap(draft.site.method, f"$for_azure[{','.join(parts)}](@)")
        draft.moved.set_for_azure = {"extra_query", "model"} if parts else {"extra_query"}


def _helper_parts(site: Site, client: Client) -> Iterator[str]:
    if client.kind == "azure" and setting(client, "azure_deployment", site.module).may():
        yield "deployment"
    if _has_own_url(site, client):
        yield "url"


def _has_own_url(site: Site, client: Client) -> bool:
    """Whether a client may have a URL that the SDK did not make from a plain endpoint."""
    is_given = client.kind == "azure" and (len(client.calls) > 1 or argument(client, "base_url").may())
    return is_given or _has_deployment_in_url(site, client)


def _check_version(draft: Draft, client: Client) -> bool:
    """Hold the call if its version may lack Responses, and say whether it may."""
    site = draft.site
    switch = turns_to_azure(site.module, client)
    if client.kind != "azure" and not switch and not _has_deployment_in_url(site, client):
        return False
    own = setting(client, "api_version", site.module)
    versions = union([own, _versions_in_query(site, client)])
    if own.may() and versions.must(_is_recent) and not argument(client, "api_version").may(is_absent):
        return False
    node, where = (switch.node, switch.place) if switch else (client.built_at, place(client.built_at))
    if (only := versions.only()) and (text := string(only.node)) and text[:1].isdigit() and not _is_recent(only):
        draft.hold(OLD_VERSION, node, version=text, place=where)
    else:
        draft.hold(UNSEEN_VERSION, node, place=where)
    return True


def _versions_in_query(site: Site, client: Client) -> Answer[Origin]:
    own = (ask.origins(each.value, _VERSION_KEY) for each in site.request.entries.get("extra_query", ()))
    calls = client.calls if client.is_given("default_query") else ()
    return union([*own, *(passed_as(call, "default_query", _VERSION_KEY) for call in calls)])


def _is_recent(version: Origin) -> bool:
    text = string(version.node) or ""
    return text in ("preview", "latest", "v1") or (text[:1].isdigit() and text >= FIRST_VERSION)


def _has_deployment_in_url(site: Site, client: Client) -> bool:
    """A plain client is given Azure's version by hand in order to reach a deployment's URL."""
    found = hosts(site.module, client)
    is_hidden = client.kind == "openai" and any(not each.name and not each.is_azure_v1 for each in found)
    is_versioned = is_hidden and _versions_in_query(site, client).example(_may_be_dated) is not None
    return is_versioned or any(each.has_deployment for each in found)


def _may_be_dated(version: Origin) -> bool:
    return version.kind == "env" or (string(version.node) or "")[:1].isdigit()


def _check_deployment(draft: Draft, client: Client) -> bool:
    """Hold the call if the client may have a deployment that is not its model, and say whether it may."""
    site, node = draft.site, client.built_at
    if _has_deployment_in_url(site, client):
        # Only a plain method of a built client can be taken from a copy with another URL.
        draft.hold(DEPLOYMENT if client.calls and not site.wrapper else DEPLOYMENT_IN_URL, node, place=place(node))
        return True
    if client.kind != "azure" or client.built_elsewhere:
        return False
    deployments = setting(client, "azure_deployment", site.module)
    if not deployments.may() and setting(client, "base_url", site.module).may(_may_hide_a_deployment):
        is_stuck = site.wrapper and client.is_given("base_url")
        draft.hold(DEPLOYMENT_IN_URL if is_stuck else UNSEEN_DEPLOYMENT, node, place=place(node))
        return True
    # Before SDK 2, a copy made by `with_options` keeps the deployment in its URL.
    if not deployments.may() or (len(client.calls) == 1 and _is_the_model(site, deployments)):
        return False
    is_seen = deployments.example(lambda each: each.kind != "external") or client.is_given("azure_deployment")
    draft.hold(DEPLOYMENT if is_seen else UNSEEN_DEPLOYMENT, node, place=place(node))
    return True


def _may_hide_a_deployment(url: Origin) -> bool:
    return not text_of(url).rstrip("/").endswith(("/openai", "/v1"))


def _is_the_model(site: Site, deployments: Answer[Origin]) -> bool:
    model = site.request.written.get("model")
    both = [deployments.only(), ask.origins(model.value).only() if model else None]
    texts = {text_of(each) if each else UNSEEN for each in both}
    return len(texts) == 1 and UNSEEN not in texts.pop()


def _write_on_the_call(draft: Draft, version: bool, deployment: bool) -> bool:
    """Write the version and the deployment as plain keywords, if they are the same for every run of the call."""
    site, request = draft.site, draft.site.request
    clients, program = draft.run.clients[site], site.module.program
    is_plain = all(each.kind == "azure" and each.calls and not _has_own_url(site, each) for each in clients)
    # A test may assert on the keywords. The helper leaves a mock's as they are.
    is_tested = any(map(program.is_test, program.graph.users(site.module.path)))
    if not is_plain or is_tested or not site.invocation or request.unseen or "extra_query" in request.entries:
        return False
    if deployment:
        model = request.written.get("model")
        only = union(argument(each, "azure_deployment") for each in clients).only() if len(clients) == 1 else None
        name = string(only.node) if only else None
        if not model or not isinstance(model.value, ast.Constant) or not name or not _is_plain_name(name):
            return False
        draft.rename(model.value, name)
    if version:
        draft.add(site.invocation.node, f'extra_query={{"api-version": "{VERSION}"}}')
    return True


def _is_plain_name(name: str) -> bool:
    return name.isascii() and all(each.isalnum() or each in "-_." for each in name)
