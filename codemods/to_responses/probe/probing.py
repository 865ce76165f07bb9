"""The verdict on each feature, and what can move given those verdicts."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from to_responses.model import STAGES, Position, Stage, ToResponsesError
from to_responses.probe.features import FEATURES, Feature
from to_responses.probe.flaws import Flaw
from to_responses.probe.helpers import responses_request
from to_responses.probe.host import Host
from to_responses.probe.replies import Reply, read_reply
from to_responses.probe.uses import Use
from to_responses.standin.meaning import Json

Verdict = Literal["works", "lost by migrating", "absent on both", "unknown"]

BUSY = (408, 502, 503, 504, 529)
A_MODEL = re.compile(r"(?i)\b(model|deployment)")
NOT_THERE = re.compile(r"(?i)not.?found|exist|unknown|invalid|not a valid|no such|available|access|decommissioned")
A_KEY = re.compile(r"(?i)api.?key|credential|authenticat|authoriz")
NO_RIGHT = re.compile(r"(?i)expired|scope|permission")
IMAGE_TOKENS = 100


@dataclass(frozen=True)
class Result:
    """`refused` is whether the host answered with an HTTP error, which a program can notice."""

    feature: Feature
    verdict: Verdict
    detail: str = ""
    refused: bool = False
    calls: tuple[Position, ...] = ()

    @property
    def is_lost(self) -> bool:
        return self.verdict == "lost by migrating"


class Probe:
    """Features that have the same request share one answer."""

    def __init__(self, host: Host, uses: Sequence[Use], *, everything: bool, token_limit: int) -> None:
        self.host, self.uses, self.token_limit = host, uses, token_limit
        self.users = {each.name: _positions(filter(each.used_by, uses)) for each in FEATURES}
        self.features = [each for each in FEATURES if everything or each is FEATURES[0] or self.users[each.name]]
        self._replies: dict[tuple[str, str, int], Reply] = {}

    def cost(self) -> tuple[int, int, int]:
        """If everything works: the requests, about how many tokens they hold, and the most that can be written."""
        bodies = {json.dumps(body): body for each in self.features if (body := self.request(each, "responses"))}
        compared = {json.dumps(each.request): each for each in self.features if each.change_from_chat}
        sent = [*bodies.values(), *(self.request(each, "responses") for each in compared.values())]
        read = sum(len(re.sub(r"data:[^\"]*", "." * 4 * IMAGE_TOKENS, json.dumps(body))) // 4 for body in sent)
        return len(sent), read, sum(body["max_output_tokens"] for body in sent)

    def results(self) -> Iterator[Result]:
        first = self._judge(FEATURES[0])
        yield first
        for feature in self.features[1:]:
            if first.refused:
                detail = "not sent, since the host refuses the simplest request"
                yield Result(feature, first.verdict, detail, True, self.users[feature.name])
            else:
                yield self._judge(feature)

    def safe_stages(self, results: Sequence[Result]) -> list[Stage]:
        """The stages that have calls, and none that would lose something."""
        if results[0].verdict != "works":
            return []
        losing = {position for each in results if each.is_lost for position in each.calls}
        stages = {use.stage for use in self.uses}
        unsafe = {use.stage for use in self.uses if use.position in losing}
        return [stage for stage in STAGES if stage in stages - unsafe]

    def _judge(self, feature: Feature) -> Result:
        def result(verdict: Verdict, detail: str = "") -> Result:
            refused = verdict != "works" and reply.status not in (200, *BUSY)
            return Result(feature, verdict, detail, refused, self.users[feature.name])

        if feature.request is None:
            return Result(feature, "unknown", "no request can provoke it", calls=self.users[feature.name])
        reply = self._ask(feature, "responses")
        if not (flaw := _flaw(feature, reply)):
            if not feature.change_from_chat:
                return result("works")
            if chat_flaw := _flaw(feature, on_chat := self._ask(feature, "chat")):
                return result("unknown", f"on Chat, {chat_flaw.detail}")
            change = feature.change_from_chat(reply, on_chat)
            return result("lost by migrating", change) if change else result("works")
        on_chat = self._ask(feature, "chat")
        if feature is FEATURES[0]:
            self._require_service(reply, on_chat)
        self._require_access(reply, on_chat)
        chat_flaw = _flaw(feature, on_chat)
        if flaw.habit and flaw == chat_flaw:
            return result("works")
        if not chat_flaw and not flaw.certain:  # One answer may be chance.
            reply = self._ask(feature, "responses", attempt=2)
            if not (flaw := _flaw(feature, reply)):
                return result("works")
        if not chat_flaw or (chat_flaw.habit and flaw.certain):
            return result("unknown" if reply.status in BUSY else "lost by migrating", flaw.detail)
        if reply.status not in (200, *BUSY) and not on_chat.error and not chat_flaw.certain:
            return result("lost by migrating", flaw.detail)  # Chat takes the request, whatever the model makes of it.
        detail = flaw.detail if flaw.detail == chat_flaw.detail else f"{flaw.detail}; on Chat, {chat_flaw.detail}"
        return result("absent on both" if flaw.certain and chat_flaw.certain else "unknown", detail)

    def _require_service(self, reply: Reply, on_chat: Reply) -> None:
        """When the simplest request fails on both APIs, or finds the host busy, the cause is not a missing feature."""
        if reply.status in BUSY and not on_chat.error:
            raise ToResponsesError(f"{self.host.name} answers Chat, but its Responses is not working ({reply.error}).")
        if not (reply.error and on_chat.error):
            return
        host, status, words = self.host, on_chat.status, on_chat.error
        if status in (401, 403) or (status == 400 and A_KEY.search(words)):
            cause = f"refuses the key in {host.key_variable}" if host.key else f"needs a key in {host.key_variable}"
        elif status == 402:
            cause = "wants payment"
        elif 400 <= status < 500 and A_MODEL.search(words) and (status == 404 or NOT_THERE.search(words)):
            cause = f"does not serve the model {host.model}"
        elif status in (400, 422):
            cause = "refuses the simplest request on both APIs"
        elif 300 <= status < 400:
            cause = "redirects, and the key is sent to no other URL"
        elif status >= 500:
            cause = "is not working"
        else:
            cause = "serves neither API at this URL, which usually ends in /v1"
        raise ToResponsesError(f"{host.name} {cause} ({words}).")

    def _require_access(self, reply: Reply, on_chat: Reply) -> None:
        """A key may lack the right to Responses, or expire on the way, and so may the credit."""
        if reply.status == 402:
            raise ToResponsesError(f"{self.host.name} wants payment ({reply.error}).")
        if reply.status == 401 or (reply.status == 403 and NO_RIGHT.search(reply.error)):
            when = "from here on" if on_chat.status == reply.status else "for Responses"
            raise ToResponsesError(
                f"{self.host.name} refuses the key in {self.host.key_variable} {when} ({reply.error})."
            )

    def _ask(self, feature: Feature, api: str, attempt: int = 1) -> Reply:
        body = self.request(feature, api)
        key = api, json.dumps(body), attempt
        if key not in self._replies:
            status, content = self.host.post(api, body)
            if api == "chat" and status == 400 and "max_completion_tokens" in content:
                body["max_completion_tokens"] = body.pop("max_tokens")
                status, content = self.host.post(api, body)
            reply = read_reply(api, status, content, streamed="stream" in body)
            if status == 429 or re.search(r"(?i)rate.limit|too.many.requests|quota", reply.error):
                raise ToResponsesError(f"{self.host.name} limits your rate or quota; try later ({reply.error}).")
            self._replies[key] = reply
        return self._replies[key]

    def request(self, feature: Feature, api: str) -> Json:
        if feature.request is None:
            return {}
        chat: Json = {"max_tokens": self.token_limit} | feature.request
        if api == "chat":
            return chat
        searches = chat.pop("web_search_options", None) is not None
        typed = feature.turns == "typed" and not (self.host.is_openai or self.host.is_azure)
        body = responses_request(chat, typed_turns=typed)
        return body | {"tools": [{"type": "web_search"}], "tool_choice": "required"} if searches else body


def _positions(uses: Iterable[Use]) -> tuple[Position, ...]:
    return tuple(dict.fromkeys(use.position for use in uses))


def _flaw(feature: Feature, reply: Reply) -> Flaw | None:
    return Flaw(reply.error, certain=reply.status not in BUSY) if reply.error else feature.flaw_in(reply)
