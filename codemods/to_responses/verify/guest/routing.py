"""Delivers the SDK's requests to the stand-in, whatever URL they name.

The patch sits on the connection pool, below the program's hooks, transports and HTTP mocks, which see the real URL.
"""

from __future__ import annotations

import functools
import json
import sys
import types
from typing import Any, Callable

from .imports import when_imported

API_PATHS = ("/chat/completions", "/responses")
SDK_VERSION = "x-stainless-package-version"
TIMED_OUT = 408
LONGEST_WAIT = 0.01


class Router:
    """`origin` says where in the program the current request comes from. With `hurry`, back-off takes no time."""

    def __init__(self, port: int, origin: Callable[[], object] = dict, *, hurry: bool = False) -> None:
        self.port, self.origin, self.hurry = port, origin, hurry
        self.has_sent = False

    def install(self) -> None:
        for name in ("httpcore", "httpcore2"):
            when_imported(name, self.patch_httpcore)
        when_imported("aiohttp", self.patch_aiohttp)
        if self.hurry:
            when_imported("time", self.patch_time)
            when_imported("asyncio", self.patch_asyncio)

    def takes(self, path: str, sdk_version: str | None) -> bool:
        """Whether a request is the SDK's, or is for one of the two APIs. Other vendors' SDKs send their own version."""
        from_the_sdk = sdk_version == getattr(sys.modules.get("openai"), "__version__", "")
        return from_the_sdk or path.partition("?")[0].endswith(API_PATHS)

    def origin_header(self) -> tuple[str, str]:
        self.has_sent = True
        return "x-standin-origin", json.dumps(self.origin())

    def patch_httpcore(self, httpcore: Any) -> None:
        send, send_async = httpcore.ConnectionPool.handle_request, httpcore.AsyncConnectionPool.handle_async_request

        def rerouted(request: Any) -> Any:
            sent = {name.decode("latin-1").lower(): value.decode("latin-1") for name, value in request.headers}
            if not self.takes(request.url.target.decode("latin-1"), sent.get(SDK_VERSION)):
                return None
            url = httpcore.URL(scheme="http", host="127.0.0.1", port=self.port, target=request.url.target)
            headers = [*request.headers, self.origin_header()]
            return httpcore.Request(request.method, url, headers=headers, content=request.stream)

        # A pool of its own keeps the request away from the client's proxy and socket settings.
        @functools.wraps(send)
        def handle_request(pool: Any, request: Any) -> Any:
            ours = rerouted(request)
            response = send(httpcore.ConnectionPool(), ours) if ours else send(pool, request)
            if ours and response.status == TIMED_OUT:
                response.close()
                raise httpcore.ReadTimeout("timed out")
            return response

        @functools.wraps(send_async)
        async def handle_async_request(pool: Any, request: Any) -> Any:
            ours = rerouted(request)
            response = await (send_async(httpcore.AsyncConnectionPool(), ours) if ours else send_async(pool, request))
            if ours and response.status == TIMED_OUT:
                await response.aclose()
                raise httpcore.ReadTimeout("timed out")
            return response

        httpcore.ConnectionPool.handle_request = handle_request
        httpcore.AsyncConnectionPool.handle_async_request = handle_async_request

    def patch_aiohttp(self, aiohttp: Any) -> None:
        send = aiohttp.ClientSession._request

        @functools.wraps(send)
        async def request(session: Any, method: str, address: Any, **options: Any) -> Any:
            url = sys.modules["yarl"].URL(address)
            headers = sys.modules["multidict"].CIMultiDict(options.get("headers") or {})
            if not (url.host and self.takes(url.path, headers.get(SDK_VERSION))):
                return await send(session, method, address, **options)
            headers.update([("host", url.with_user(None).raw_authority), self.origin_header()])
            options.update(headers=headers, proxy=None, server_hostname=None)
            response = await send(session, method, f"http://127.0.0.1:{self.port}{url.raw_path_qs}", **options)
            if response.status == TIMED_OUT:
                response.close()
                raise aiohttp.ServerTimeoutError("timed out")
            return response

        aiohttp.ClientSession._request = request

    def shortened(self, delay: float) -> float:
        return min(delay, LONGEST_WAIT) if self.has_sent else delay

    def patch_time(self, time: Any) -> None:
        sleep = time.sleep
        # Like the built-in function, a bound method stays as it is when a class keeps it as an attribute.
        time.sleep = types.MethodType(lambda router, seconds: sleep(router.shortened(seconds)), self)

    def patch_asyncio(self, asyncio: Any) -> None:
        sleep = asyncio.sleep

        @functools.wraps(sleep)
        async def sleep_briefly(delay: float, *rest: Any, **options: Any) -> Any:
            return await sleep(self.shortened(delay), *rest, **options)

        asyncio.sleep = sleep_briefly
