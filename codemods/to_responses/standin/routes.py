"""Which API a request is for, and what its address and headers add to its meaning."""

import re
from email.message import Message
from urllib.parse import parse_qsl, urlsplit

from .meaning import Json, Refused, given
from .other_endpoints import OTHER_ENDPOINTS

PATH = re.compile(r"(?P<base>.*?)(?:/deployments/(?P<deployment>[^/]+))?/(?P<api>chat/completions|\w+)")
SERVED = ("chat/completions", "responses", *OTHER_ENDPOINTS)
FIRST_AZURE_VERSION = "2025-03-01"
# Those that the HTTP library or the SDK adds, and those that the meaning has under a name of their own.
ROUTINE_HEADER = re.compile(
    r"(?i)(accept|connection|content|proxy|transfer|x-stainless|x-standin)(-.*)?|user-agent|host|authorization|api-key"
)


def route(target: str, headers: Message, own_host: str) -> tuple[str, str | None, Json]:
    """The API, the Azure deployment if the path names one, and the parts of the meaning outside the body."""
    url = urlsplit(target)
    query = dict(parse_qsl(url.query))
    path = PATH.fullmatch(url.path)
    if not path or path["api"] not in SERVED or (path["api"] == "responses" and path["deployment"]):
        raise Refused("not_found", url.path, status=404)
    # The version only decides which APIs there are, so it is no part of the meaning.
    if query.pop("api-version", FIRST_AZURE_VERSION) < FIRST_AZURE_VERSION and path["api"] == "responses":
        raise Refused("unsupported_api_version", "api-version")
    custom = {name.lower(): value for name, value in headers.items() if not ROUTINE_HEADER.fullmatch(name)}
    envelope = given(
        host=None if headers["Host"] == own_host else headers["Host"],
        base=path["base"],
        key=headers["api-key"] or headers["Authorization"],
        timeout=headers["x-stainless-read-timeout"],
        headers=custom or None,
        query=query or None,
    )
    return path["api"].removesuffix("/completions"), path["deployment"], envelope
