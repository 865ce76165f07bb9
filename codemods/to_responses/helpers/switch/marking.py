"""`switched`, which marks the requests of one call and no others."""

from __future__ import annotations

import functools
import inspect
import os
import random
import re
import sys
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from to_responses.helpers.switch.transport import _count, _Exchange, _lock

_Client = TypeVar("_Client")

# Holds the HTTP client of the switched call that this thread or task is making.
_marked: ContextVar[list[Any]] = ContextVar("responses_switch")

_hooked: weakref.WeakSet[Any] = weakref.WeakSet()

_random = random.SystemRandom()  # Leaves the program's seeded numbers alone.


def switched(client: _Client) -> _Client:
    """`client`, with its Chat calls sent to the API that the environment picks."""
    if not _share():
        return client
    if client is not sys.modules.get("openai") and not _is_from_sdk(client):
        _count("the client is not the openai SDK's")
        return client
    return cast(_Client, _Path(client, None, False))


def _share() -> float:
    """The share for Responses. Read each time, as `load_dotenv()` may come late."""
    value = os.environ.get("OPENAI_USE_RESPONSES", "").strip().lower()
    if value in ("", "0", "false"):
        return 0
    if value in ("1", "true"):
        return 1
    if re.fullmatch(r"\d*\.?\d+ *%", value) and float(value[:-1]) <= 100:
        return float(value[:-1]) / 100
    _count("OPENAI_USE_RESPONSES is not 0, 1 or a percentage")
    return 0


def _is_from_sdk(value: Any) -> bool:
    # Not isinstance, which Mock(spec=OpenAI) passes.
    return any(base.__module__.startswith("openai.") for base in type(value).__mro__)


def _http_client(value: Any) -> Any:
    """The httpx client under an SDK object, if private names are as expected."""
    while _is_from_sdk(value):
        value = getattr(value, "_client", None) or getattr(value, "_completions", None)
        if hasattr(type(value), "_transport_for_url"):
            return value
    return None


class _Path:
    """A step from a client to its method.

    The method itself is the client's own, with any mock or tracer on it.
    """

    __slots__ = ("_http", "_is_deferred", "_target")

    def __init__(self, target: Any, http: Any, is_deferred: bool) -> None:
        self._target, self._http = target, http or _http_client(target)
        self._is_deferred = is_deferred or type(target).__name__.endswith(("StreamingResponse", "StreamedResponse"))

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._target, name)
        if name in ("beta", "chat", "completions", "with_raw_response", "with_streaming_response"):
            return _Path(value, self._http, self._is_deferred)
        if name in ("create", "parse", "stream"):
            return _marking(value, self._http, self._is_deferred or name == "stream")
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.__slots__:
            super().__setattr__(name, value)
        else:
            setattr(self._target, name, value)


def _marking(method: Any, http: Any, is_deferred: bool) -> Any:
    """`method`, with its requests marked: at the call, at `await` or at `with`."""

    def call(*args: Any, **kwargs: Any) -> Any:
        if _random.random() >= _share():
            _count("outside the share", log=False)
            return method(*args, **kwargs)
        if http is None:
            _count("the SDK's HTTP client is mocked, or of an unknown version")
            return method(*args, **kwargs)
        _hook(http)
        with _mark(http):
            result = method(*args, **kwargs)
        if inspect.iscoroutine(result):
            marked = _await_marked(result, http)
            weakref.finalize(marked, result.close)  # A task that is cancelled before it starts must not warn.
            return marked
        return _MarkedManager(result, http) if is_deferred else result

    async def async_call(*args: Any, **kwargs: Any) -> Any:
        return await call(*args, **kwargs)

    return functools.wraps(method, updated=())(async_call if inspect.iscoroutinefunction(method) else call)


@contextmanager
def _mark(http: Any) -> Iterator[None]:
    mark = [http]
    token = _marked.set(mark)
    try:
        yield
    finally:
        mark.clear()  # A task that began meanwhile has a copy of the context.
        with suppress(ValueError):  # An abandoned coroutine is closed from another context.
            _marked.reset(token)


async def _await_marked(awaitable: Any, http: Any) -> Any:
    with _mark(http):
        return await awaitable


class _MarkedManager:
    """`.stream()` and `with_streaming_response` send on entering the `with` block."""

    def __init__(self, manager: Any, http: Any) -> None:
        self._manager, self._http = manager, http

    def __getattr__(self, name: str) -> Any:
        return getattr(self._manager, name)

    def __enter__(self) -> Any:
        with _mark(self._http):
            return self._manager.__enter__()

    async def __aenter__(self) -> Any:
        return await _await_marked(self._manager.__aenter__(), self._http)

    def __exit__(self, *error: Any) -> Any:
        return self._manager.__exit__(*error)

    async def __aexit__(self, *error: Any) -> Any:
        return await self._manager.__aexit__(*error)


def _hook(http: Any) -> None:
    """Have an HTTP client hand marked requests, and no others, to an `_Exchange`."""
    with _lock:
        if http in _hooked:
            return
        _hooked.add(http)
        # A strong reference would make a cycle, and keep a dropped client's connections
        # open.
        reference, earlier = weakref.ref(http), vars(http).get("_transport_for_url")

        def transport_for_url(url: Any) -> Any:
            client: Any = reference()
            transport = earlier(url) if earlier else type(client)._transport_for_url(client, url)
            is_marked = client in _marked.get([]) and url.path.endswith("/chat/completions")
            return _Exchange(transport) if is_marked else transport

        http._transport_for_url = transport_for_url
