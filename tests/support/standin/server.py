"""The HTTP side of the stand-in."""

import contextlib
import json
import threading
import traceback
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from .answers import answer_to
from .meaning import Refused, given
from .read_chat import read_chat
from .read_responses import read_responses
from .routes import route
from .scenarios import SCENARIOS
from .write_chat import write_chunks, write_completion
from .write_events import write_events
from .write_responses import write_response


@dataclass
class Traffic:
    """The requests that were accepted, as `(api, meaning)`, and why the others were not."""

    accepted: list[tuple[str, dict]] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)


class StandIn(ThreadingHTTPServer):
    """Serves while it is entered, to one program at a time."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}/v1"
        self.play("plain")

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.shutdown()
        self.server_close()

    def play(self, scenario):
        """Answer by the named scenario from now on. The result fills as requests arrive."""
        self.scenario, self.traffic = SCENARIOS[scenario], Traffic()
        return self.traffic


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            status, reply = self.reply_to(json.loads(content))
        except Refused as refusal:
            self.server.traffic.refused.append(str(refusal))
            status, reply = error(refusal.status, refusal.code, str(refusal), refusal.param)
        except Exception:
            self.server.traffic.refused.append(traceback.format_exc())
            status, reply = error(500, "server_error", "The stand-in could not read this request.")
        with contextlib.suppress(ConnectionError):  # A program may hang up before the end.
            self.send(status, reply)

    def reply_to(self, body):
        """A status, and a JSON object or a list of events."""
        scenario = self.server.scenario
        api, deployment, envelope = route(self.path, self.headers, self.server.host)
        meaning = (read_chat if api == "chat" else read_responses)(body | given(model=deployment)) | envelope
        self.server.traffic.accepted.append((api, meaning))
        if scenario.http_error:
            return error(*scenario.http_error)
        answer = answer_to(meaning, scenario)
        if api == "chat":
            whole = write_completion(answer, meaning, legacy=bool(body.get("functions")))
            with_usage = (body.get("stream_options") or {}).get("include_usage")
            return 200, list(write_chunks(whole, scenario, with_usage=with_usage)) if "stream" in meaning else whole
        # Only OpenAI's own host is known to send encrypted reasoning without being asked.
        encrypts = "host" not in meaning or "reasoning.encrypted_content" in (body.get("include") or ())
        whole = write_response(answer, meaning, scenario, encrypts=encrypts)
        return 200, write_events(whole, scenario) if "stream" in meaning else whole

    def send(self, status, reply):
        streamed = isinstance(reply, list)
        content = ("".join(map(frame, reply)) if streamed else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("x-request-id", "req_standin")
        self.send_header("x-ratelimit-remaining-requests", "499")
        self.send_header("x-should-retry", "false")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


def error(status, code, message, param=None):
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return status, {"error": {"type": kind, "code": code, "message": message, "param": param}}


def frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
