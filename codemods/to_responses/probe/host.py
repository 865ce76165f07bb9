"""The one host that is probed. The key goes to its URL and nowhere else: no redirect is followed."""

import http.client
import json
import os
import re
import time
import urllib.error
import urllib.request
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import SplitResult, quote, urlencode, urlsplit

from to_responses.model import ToResponsesError
from to_responses.standin.meaning import Json

AZURE_VERSION = "2025-04-01-preview"
AZURE_DOMAINS = (".azure.com", ".azure.us", ".azure.cn", ".azure-api.net")
LARGEST_REPLY = 5_000_000
PIECE = 65_536


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> None:
        return None


@dataclass(frozen=True)
class Host:
    """`api_version` is set for Azure's older URLs, on which Chat has the deployment in its path."""

    url: SplitResult
    model: str
    key_variable: str
    key: str = field(repr=False)
    api_version: str | None = None
    seconds: float = 120

    @property
    def name(self) -> str:
        return self.url.hostname or ""

    @property
    def is_azure(self) -> bool:
        return bool(self.api_version) or self.name.endswith(AZURE_DOMAINS)

    @property
    def is_openai(self) -> bool:
        return f".{self.name}".endswith(".api.openai.com")

    def post(self, api: str, body: Json) -> tuple[int, str]:
        """The status and the body of the reply."""
        headers = {"Content-Type": "application/json", "User-Agent": "to-responses"}
        if self.key and self.api_version and not self.key_variable.endswith("_TOKEN"):
            headers["api-key"] = self.key
        elif self.key:
            headers["Authorization"] = f"Bearer {self.key}"
        request = urllib.request.Request(self._address(api), json.dumps(body | {"model": self.model}).encode(), headers)
        # A proxy cannot read what it tunnels for https, but would see the key in plain http.
        proxies = urllib.request.ProxyHandler(None if self.url.scheme == "https" else {})
        deadline = time.monotonic() + self.seconds
        try:
            try:
                reply = urllib.request.build_opener(proxies, _NoRedirects).open(request, timeout=self.seconds)
            except urllib.error.HTTPError as refusal:
                reply = refusal
            with reply:
                content = _read_until(deadline, reply).decode(errors="replace")
        except (OSError, http.client.HTTPException, ValueError) as error:
            cause = getattr(error, "reason", error)
            raise ToResponsesError(f"{self.name} gave no answer: {self._without_key(str(cause))}") from error
        return reply.status, content if reply.status == 200 and '"error"' not in content else self._without_key(content)

    def _without_key(self, text: str) -> str:
        """JSON may spell a sign in it with an escape."""
        spellings = (rf"(\\?{re.escape(each)}|(?i:\\u{ord(each):04x}))" for each in self.key)
        return re.sub("".join(spellings), "[key]", text) if len(self.key) >= 8 else text

    def _address(self, api: str) -> str:
        base, query = self.url.path.rstrip("/"), self.url.query
        if self.api_version:
            base = base.partition("/deployments/")[0].removesuffix("/openai") + "/openai"
            base += f"/deployments/{quote(self.model)}" if api == "chat" else ""
            query = urlencode({"api-version": self.api_version})
        path = f"{base}/{'chat/completions' if api == 'chat' else 'responses'}"
        return self.url._replace(path=path, query=query, fragment="").geturl()


def _read_until(deadline: float, reply: Any) -> bytes:
    """A socket's own timeout never ends a reply that keeps sending, as gateways do to hold the line open."""
    content = bytearray()
    while len(content) < LARGEST_REPLY and (piece := reply.read1(PIECE)):
        if time.monotonic() > deadline:
            raise TimeoutError("timed out")
        content += piece
    return bytes(content)


def open_host(base_url: str, model: str, key_variable: str | None, api_version: str | None, seconds: float) -> Host:
    try:
        url = urlsplit(base_url.strip())
        usable = url.scheme in ("http", "https") and url.hostname and url.port != 0 and not url.username
    except ValueError:
        usable = False
    if not usable:
        raise ToResponsesError("--base-url takes a URL such as http://localhost:11434/v1, with no key or password.")
    if (url.hostname or "").endswith(AZURE_DOMAINS) and not url.path.rstrip("/").endswith("/v1"):
        api_version = api_version or AZURE_VERSION
    if key_variable and not os.environ.get(key_variable):
        raise ToResponsesError("--key-env takes the name of an environment variable, and no such variable is set.")
    is_azure = Host(url, model, "", "", api_version).is_azure
    usual = ["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"] if is_azure else ["OPENAI_API_KEY"]
    variable = key_variable or next(filter(os.environ.get, usual), usual[0])
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise ToResponsesError(f"{variable} holds characters that no key has.")
    return Host(url, model, variable, key, api_version, seconds)
