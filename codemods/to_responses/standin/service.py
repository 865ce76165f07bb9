"""What the stand-in replies to the requests of one run of a program."""

import json
import threading
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from email.message import Message

from .answers import Answer, answer_to
from .meaning import Json, Refused, given
from .other_endpoints import OTHER_ENDPOINTS
from .read_chat import read_chat
from .read_responses import input_items, read_responses, require_typed_turns
from .routes import route
from .scenarios import TIMEOUT, Failure, Scenario
from .traffic import Exchange, Traffic
from .write_chat import write_chunks, write_completion
from .write_events import write_early_failure, write_events
from .write_responses import failed, write_response

LONGEST_HISTORY = 4
SDK_TRIES = 3  # The SDK repeats a request that timed out twice, whatever the reply's headers say.


@dataclass(frozen=True)
class Reply:
    """`body` is a JSON object, or the events of a stream."""

    status: int
    body: Json | Sequence[Json | str]


class Service:
    def __init__(self, scenario: Scenario, own_host: str, clock: Callable[[], int]) -> None:
        self.scenario, self.own_host, self.clock = scenario, own_host, clock
        self.traffic = Traffic()
        self.stored: dict[str, list[Json]] = {}
        self.tries: Counter[str] = Counter()
        self.lock = threading.Lock()

    def reply_to(self, target: str, headers: Message, content: bytes) -> Reply:
        origin = json.loads(headers.get("x-standin-origin", "{}"))
        lines = tuple((path, line) for path, line in origin.get("lines", ()))
        api = "responses" if target.partition("?")[0].endswith("/responses") else "other"
        exchange = Exchange(api, lines=lines, runner=origin.get("runner", ""), time=self.clock())
        try:
            api, deployment, envelope = route(target, headers, self.own_host)
            exchange = replace(exchange, api=api)
            return self.serve(exchange, json.loads(content or "{}") | given(model=deployment), envelope)
        except Refused as refusal:
            cause, reply = str(refusal), error(refusal.status, refusal.code, str(refusal), refusal.param)
        except Exception as fault:
            cause, reply = f"unreadable: {fault!r}", error(400, "invalid_request", "The request cannot be read.")
        self.traffic.exchanges.append(replace(exchange, refusal=cause))
        return reply

    def serve(self, exchange: Exchange, body: Json, envelope: Json) -> Reply:
        api = exchange.api
        if api in OTHER_ENDPOINTS:
            reply = Reply(200, OTHER_ENDPOINTS[api](body))
            self.traffic.exchanges.append(replace(exchange, meaning=body | envelope))
            return reply
        if api == "responses" and not self.scenario.serves_responses:
            return error(404, "not_found", "This host has no such path.")
        meaning = (read_chat(body) if api == "chat" else self.read_responses(body)) | envelope
        if body.get("previous_response_id") and not self.scenario.remembers:
            return error(400, "previous_response_not_found", "That response has expired.", "previous_response_id")
        if failure := self.failure_of(meaning):
            reply = self.report(failure, api, meaning)
        else:
            write = self.complete if api == "chat" else self.respond
            reply = write(answer_to(meaning, self.scenario), meaning, body)
        broke = bool(failure or (self.scenario.stream_failure and "stream" in meaning))
        self.traffic.exchanges.append(replace(exchange, meaning=meaning, failed=broke))
        return reply

    def read_responses(self, body: Json) -> Json:
        if self.scenario.local_server:
            require_typed_turns(body)
        return read_responses(body, self.history_before(body))

    def history_before(self, body: Json) -> list[Json]:
        previous = body.get("previous_response_id")
        if previous and previous not in self.stored:
            raise Refused("previous_response_not_found", "previous_response_id")
        return self.stored[previous] if previous else []

    def failure_of(self, meaning: Json) -> Failure | None:
        failure = self.scenario.failure
        if self.scenario.fails == "long-history":
            return failure if len(meaning["turns"]) > LONGEST_HISTORY else None
        if self.scenario.fails == "first-try":
            request = json.dumps(meaning["turns"])
            with self.lock:
                self.tries[request] += 1
                return failure if self.tries[request] <= (SDK_TRIES if failure is TIMEOUT else 1) else None
        return None if self.scenario.reported_in == "body" and "stream" in meaning else failure

    def report(self, failure: Failure, api: str, meaning: Json) -> Reply:
        if api == "chat":
            return error(failure.status, failure.code, failure.message, failure.param)
        message, param = failure.responses_wording or (failure.message, failure.param)
        cause = {"code": failure.code, "message": message}
        nothing = write_response(Answer(0), meaning, Scenario("no output"), encrypts=False)
        place = self.scenario.reported_in
        if place == "body":
            return Reply(200, failed(nothing, cause))
        if place and "stream" in meaning:
            return Reply(200, write_early_failure(nothing, cause, late=place == "failed-then-error"))
        return error(failure.status, failure.code, message, param)

    def complete(self, answer: Answer, meaning: Json, body: Json) -> Reply:
        whole = write_completion(answer, meaning, self.scenario, body)
        if "stream" not in meaning:
            return Reply(200, whole)
        with_usage = bool((body.get("stream_options") or {}).get("include_usage")) and self.scenario.reports_usage
        return Reply(200, list(write_chunks(whole, self.scenario, with_usage=with_usage)))

    def respond(self, answer: Answer, meaning: Json, body: Json) -> Reply:
        # Only OpenAI's own host is known to send encrypted reasoning without being asked.
        on_openai = meaning.get("host", "api.openai.com") == "api.openai.com"
        encrypts = on_openai or "reasoning.encrypted_content" in (body.get("include") or ())
        whole = write_response(answer, meaning, self.scenario, encrypts=encrypts)
        whole["tool_choice"] = body.get("tool_choice") or "auto"
        if "store" in meaning:
            whole["id"] += f"{zlib.crc32(json.dumps(meaning['turns']).encode()):x}"  # Seeds are not unique.
            self.stored[whole["id"]] = [*self.history_before(body), *input_items(body), *whole["output"]]
        return Reply(200, write_events(whole, self.scenario) if "stream" in meaning else whole)


def error(status: int, code: str, message: str, param: str | None = None) -> Reply:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return Reply(status, {"error": {"type": kind, "code": code, "message": message, "param": param}})
