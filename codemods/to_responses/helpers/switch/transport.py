"""Sending a request to Responses, just above the network, and counting."""

from __future__ import annotations

import functools
import json
import logging
import re
import sys
import threading
import time
from collections.abc import AsyncIterator, Iterator
from typing import Any

from to_responses.helpers.switch.answers import _MALFORMED, _Answer, _Failed, _StreamedAnswer
from to_responses.helpers.switch.requests import _responses_request, _StayOnChat

_OPENAI_HOSTS = ("api.openai.com", ".azure.com", ".azure.us", ".azure.cn")

# Transports that only send: httpx's own, the SDK's aiohttp one, and OpenTelemetry's
# wrapper around them.
_PLAIN_TRANSPORTS = ("httpx._transports.default", "httpx2._transports.default", "httpx_aiohttp", "openai.")

# Causes that are about a host, a model or a key, and not about one request.
_LASTING_CAUSES = re.compile(r"HTTP (3..|401|403|404|405|501)|answer is not")

_SECONDS_TO_AVOID_A_HOST = 600

_avoided: dict[tuple[str, str], tuple[float, str]] = {}

_counts: dict[str, int] = {}

_lock = threading.RLock()

# It writes to standard error, since the program's own handlers may write to its output.
# Add a handler to change that.
_log = logging.getLogger("responses_switch")
_log.propagate = False


def counts() -> dict[str, int]:
    """Requests while the switch was on, under `"responses"` or `"chat: CAUSE"`."""
    with _lock:
        return dict(_counts)


def _count(cause: str = "", log: bool = True) -> None:
    key = f"chat: {cause}" if cause else "responses"
    with _lock:
        count = _counts[key] = _counts.get(key, 0) + 1
    if cause and log and count == 1:
        _log.warning("Using Chat Completions, not Responses: %s", cause)


class _Exchange:
    """An httpx transport for one request.

    Hooks, authentication and retries are above it, and see only Chat.
    """

    def __init__(self, transport: Any) -> None:
        self.transport = transport
        self.upstream: Any = None

    def handle_request(self, request: Any) -> Any:
        try:
            translated = self.translate(request, "handle_request")
            self.upstream = self.transport.handle_request(translated)
            try:
                if not self.is_stream():
                    return self.whole(self.upstream.read())
                self.pieces = self.read_stream()
                return self.streamed(next(filter(None, self.pieces)))
            except BaseException:
                self.upstream.close()
                raise
        except (_Failed, _StayOnChat) as problem:
            failure = self.failure(problem)
        return failure or self.fell_back(self.transport.handle_request(request))

    async def handle_async_request(self, request: Any) -> Any:
        try:
            translated = self.translate(request, "handle_async_request")
            self.upstream = await self.transport.handle_async_request(translated)
            try:
                if not self.is_stream():
                    return self.whole(await self.upstream.aread())
                self.async_pieces, first = self.read_async_stream(), b""
                while not first:
                    first = await self.async_pieces.__anext__()
                return self.streamed(first)
            except BaseException:
                await self.upstream.aclose()
                raise
        except (_Failed, _StayOnChat) as problem:
            failure = self.failure(problem)
        return failure or self.fell_back(await self.transport.handle_async_request(request))

    def translate(self, request: Any, method: str) -> Any:
        self.httpx = sys.modules[type(request).__module__.partition(".")[0]]  # httpx, or httpx2 from openai 3.
        if not _is_plain(getattr(self.transport, method)):
            raise _StayOnChat("the client has its own transport")
        if not isinstance(request.stream, self.httpx.ByteStream):
            raise _StayOnChat("a hook streams the request's body")
        try:
            # A hook that masks the body replaces `stream`; `content` may still be the
            # original.
            self.chat = json.loads(b"".join(request.stream))
            url, body = _responses_request(request.url, self.chat)
        except _MALFORMED:
            raise _StayOnChat("the request has a shape that Responses lacks") from None
        self.target, self.is_openai = (str(url), body["model"]), url.host.endswith(_OPENAI_HOSTS)
        until, cause = _avoided.get(self.target, (0, ""))
        if until > time.monotonic():
            raise _StayOnChat(cause)
        headers = [pair for pair in request.headers.raw if pair[0].lower() != b"content-length"]
        content = json.dumps(body, separators=(",", ":")).encode()
        return self.httpx.Request("POST", url, headers=headers, content=content, extensions=request.extensions)

    def is_stream(self) -> bool:
        return bool(self.chat.get("stream") and self.upstream.is_success)

    def whole(self, data: bytes) -> Any:
        status = self.upstream.status_code
        if status == 501 or (300 <= status < 500 and status not in (408, 409, 429)):
            raise _StayOnChat(f"Responses answered HTTP {status}")
        if not self.upstream.is_success:
            return self.respond(status, content=data)
        try:
            return self.respond(status, content=_Answer(self.chat, self.is_openai).completion(data))
        except _MALFORMED:
            raise _StayOnChat("the host's answer is not a response") from None

    def read_stream(self) -> Iterator[bytes]:
        answer = _StreamedAnswer(self.chat, self.is_openai)
        try:
            for piece in self.upstream.iter_bytes():  # To its very end, so that the connection can be used again.
                yield answer.feed(piece)
        except self.httpx.TransportError:
            if not answer.ended:
                raise
        yield answer.finish()

    async def read_async_stream(self) -> AsyncIterator[bytes]:
        answer = _StreamedAnswer(self.chat, self.is_openai)
        try:
            async for piece in self.upstream.aiter_bytes():
                yield answer.feed(piece)
        except self.httpx.TransportError:
            if not answer.ended:
                raise
        yield answer.finish()

    def streamed(self, first: bytes) -> Any:
        return self.respond(self.upstream.status_code, stream=_body_class(self.httpx)(self, first))

    def failure(self, problem: _Failed | _StayOnChat) -> Any:
        """The error that Chat would have answered, or None if Chat must be asked."""
        if isinstance(problem, _Failed) and problem.status != 400:
            return self.respond(problem.status, json={"error": problem.error})
        self.cause = "Responses answered HTTP 400" if isinstance(problem, _Failed) else str(problem)
        _count(self.cause)
        return None

    def fell_back(self, response: Any) -> Any:
        """Remember a host and model that only Chat works for."""
        if self.upstream is not None and response.is_success and _LASTING_CAUSES.search(self.cause):
            _avoided[self.target] = (time.monotonic() + _SECONDS_TO_AVOID_A_HOST, self.cause)
        return response

    def respond(self, status: int, **body: Any) -> Any:
        _count()
        stale = [b"content-length", b"content-encoding", *([] if "stream" in body else [b"transfer-encoding"])]
        stale += [b"content-type"] if "json" in body else []
        headers = [pair for pair in self.upstream.headers.raw if pair[0].lower() not in stale]
        extensions = {key: value for key, value in self.upstream.extensions.items() if key != "reason_phrase"}
        made = self.httpx.Response(status, headers=headers, **body)
        # Made from bytes, a response counts as read, and httpx would never time it.
        return self.httpx.Response(status, headers=made.headers, stream=made.stream, extensions=extensions)


def _is_plain(method: Any) -> bool:
    """Whether a transport's method is a stock one.

    Any other may mask, cache or fake what it takes for Chat.
    """
    wrapper = getattr(method, "_self_wrapper", method)  # Set by wrapt, which tracers use.
    module = getattr(getattr(wrapper, "func", wrapper), "__globals__", {}).get("__name__", "")
    return bool(module.startswith((*_PLAIN_TRANSPORTS, "opentelemetry.")))


class _Body:
    """A translated stream: what was read ahead, then the rest as it arrives."""

    def __init__(self, exchange: _Exchange, first: bytes) -> None:
        self.exchange, self.first = exchange, first

    def __iter__(self) -> Iterator[bytes]:
        yield self.first
        yield from filter(None, self.exchange.pieces)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        yield self.first
        async for piece in self.exchange.async_pieces:
            if piece:
                yield piece

    def close(self) -> None:
        self.exchange.upstream.close()

    async def aclose(self) -> None:
        await self.exchange.upstream.aclose()


@functools.lru_cache
def _body_class(httpx: Any) -> Any:
    return type("Body", (_Body, httpx.SyncByteStream, httpx.AsyncByteStream), {})
