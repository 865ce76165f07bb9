"""The HTTP side of the stand-in."""

import contextlib
import json
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self
from urllib.parse import urlsplit

from .meaning import Json
from .scenarios import SCENARIOS
from .service import Reply, Service
from .traffic import Traffic


class StandIn(ThreadingHTTPServer):
    """Serves on loopback while it is entered, to one program at a time."""

    request_queue_size = 64

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        self.play("plain")

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A program may be ended in the middle of a request."""

    def play(self, scenario: str, clock: Callable[[], int] = int) -> Traffic:
        """Answer by the named scenario from now on. The result fills as requests arrive."""
        self.service = Service(SCENARIOS[scenario], self.host, clock)
        return self.service.traffic


class Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        service, url = self.server.service, urlsplit(self.path)
        if url.netloc and url.netloc != self.server.host and not url.path.endswith(("/chat/completions", "/responses")):
            self.block(url.netloc.rpartition("@")[2])
            return
        with contextlib.suppress(ConnectionError):  # A program may hang up before the end.
            self.send(service.reply_to(self.path, self.headers, self.read_body()))

    do_GET = do_PUT = do_PATCH = do_DELETE = do_HEAD = do_POST

    def do_CONNECT(self) -> None:
        self.block(self.path)

    def block(self, host: str) -> None:
        """The stand-in is also the proxy of a confined program, and one that forwards nothing."""
        self.server.service.traffic.blocked.append(host)
        self.send_error(403, "A program under test may connect only to the stand-in.")

    def read_body(self) -> bytes:
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        self.rfile.readline()
        return body

    def send(self, reply: Reply) -> None:
        streamed = isinstance(reply.body, list)
        content = ("".join(map(frame, reply.body)) if streamed else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("x-request-id", "req_standin")
        self.send_header("x-ratelimit-remaining-requests", "499")
        # An error stands for one that outlasts the SDK's own retries, so that it reaches the program.
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *arguments: Any) -> None:
        pass


def frame(event: Json | str) -> str:
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
