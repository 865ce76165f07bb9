"""Takes the stand-in's place, and passes each request on to a real server, for the one model that it has."""

import json
import threading
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler

from real_servers.servers import DIRECT, KEY, MODEL
from to_responses.standin.server import StandIn


def request_key(path, body):
    api = "responses" if path.partition("?")[0].endswith("/responses") else "chat/completions"
    return api, json.dumps(json.loads(body) | {"model": MODEL}, sort_keys=True)


class Relay(StandIn):
    """`replies` has the status, type and text by `request_key`. The servers are repeatable, so none is asked twice."""

    def take_over(self, server=None, replies=()):
        """Until now it was the stand-in. Without a `server`, it only replays."""
        self.RequestHandlerClass = Handler
        self.behind, self.replies, self.one_at_a_time = server, dict(replies), threading.Lock()

    def reply_to(self, path, body):
        api, canonical = key = request_key(path, body)
        with self.one_at_a_time:
            if key not in self.replies and self.behind:
                self.behind.forget()
                headers = {"Content-Type": "application/json", "Authorization": f"Bearer {KEY}"}
                sent = json.dumps(json.loads(body) | {"model": MODEL}).encode()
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
