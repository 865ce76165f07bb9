"""Takes the stand-in's place, and passes each request on to a real server, for the one model that it has."""

import contextlib
import json
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler

from real_servers.servers import DIRECT, KEY, MODEL
from to_responses.standin.server import StandIn

NEEDS_ROOM = {"tools", "functions", "response_format", "max_tokens", "max_completion_tokens", "max_output_tokens"}


def request_key(path, body):
    api = "responses" if path.partition("?")[0].endswith("/responses") else "chat/completions"
    return api, json.dumps(json.loads(body) | {"model": MODEL}, sort_keys=True)


class Relay(StandIn):
    """`replies` has the status, type and text by `request_key`. The servers are repeatable, so none is asked twice."""

    text_limit = None
    """The tokens for an answer whose request has no tools, no format and no limit."""

    def take_over(self, server=None, replies=()):
        """Until now it was the stand-in. Without a `server`, it only replays."""
        self.RequestHandlerClass = Handler
        self.behind, self.replies, self.one_at_a_time = server, dict(replies), threading.Lock()

    @contextlib.contextmanager
    def keeping(self, server, file, resume):
        """Takes over, and leaves the replies in a file, from which a later run can `resume`."""
        kept = json.loads(file.read_text()) if resume and file.exists() else []
        self.take_over(server, [(tuple(key), reply) for key, reply in kept])
        try:
            yield
        finally:
            file.write_text(json.dumps(list(self.replies.items())))

    def reply_to(self, path, body):
        api, canonical = key = request_key(path, body)
        with self.one_at_a_time:
            if key not in self.replies and self.behind:
                self.behind.forget()
                headers = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}
                request = json.loads(body) | {"model": MODEL}
                if self.text_limit and not (request.keys() & NEEDS_ROOM or "format" in request.get("text", ())):
                    request["max_output_tokens" if api == "responses" else "max_tokens"] = self.text_limit
                sent = json.dumps(request).encode()
                try:
                    reply = DIRECT.open(urllib.request.Request(f"{self.behind.url}/{api}", sent, headers), timeout=300)
                except urllib.error.HTTPError as refusal:
                    reply = refusal
                with reply:
                    self.replies[key] = reply.status, reply.headers["Content-Type"], reply.read().decode()
        return self.replies.get(key, (501, "text/plain", f"Not recorded: {canonical}"))


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, kind, text = self.server.reply_to(self.path, self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *arguments):
        pass
