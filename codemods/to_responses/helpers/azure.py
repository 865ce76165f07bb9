"""Responses on Azure, for a client whose settings are only known at run time."""

from inspect import unwrap
from typing import Any, TypeVar, cast

_METHOD = TypeVar("_METHOD")


def for_azure(method: _METHOD) -> _METHOD:
    """Give an Azure client's Responses call what Azure needs. Others are unchanged."""
    send: Any = method
    bound = unwrap(send, stop=lambda each: hasattr(each, "__self__"))
    client = getattr(getattr(bound, "__self__", None), "_client", None)
    if client is None or not isinstance(getattr(client, "default_query", None), dict):
        return method
    path = str(client.base_url).partition("openai/deployments/")[2]  # part: deployment, url
    if path and bound is method:  # part: url
        root = str(client.base_url).removesuffix(f"/deployments/{path}")
        moved = client.with_options(base_url=root)
        send = getattr(moved.responses, send.__name__)

    def call(**options: Any) -> Any:
        query = options.get("extra_query") or {}
        version = {**client.default_query, **query}.get("api-version")
        if version and version < "2025-03-01":
            options["extra_query"] = {**query, "api-version": "2025-04-01-preview"}
        if path:  # part: deployment, url
            options["model"] = path.partition("/")[0]
        return send(**options)

    return cast(_METHOD, call)
