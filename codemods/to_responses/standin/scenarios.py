"""The ways in which the stand-in can answer, and the requests to which each of them matters."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from .meaning import Json

BEFORE_COMMENTARY = re.compile(r"(ft:)?(gpt-[34]|chatgpt-4|o[134]\b|gpt-5(\.[0-2])?(-|$))")
A_NUMBER = r"score|rate|rating|integer|digit|how many|(a|the|single|one) number"
YES_OR_NO = r"yes\W+(or\W+)?no"
STREAM_ERROR = {"code": "server_error", "message": "The answer broke off."}


def always(meaning: Json) -> bool:
    return True


def streams(meaning: Json) -> bool:
    return "stream" in meaning


def offers_tools(meaning: Json) -> bool:
    return "tools" in meaning and meaning["tool_choice"]["mode"] != "none"


def may_skip_tools(meaning: Json) -> bool:
    return "tools" in meaning and meaning["tool_choice"]["mode"] == "auto"


def allows_several_calls(meaning: Json) -> bool:
    return offers_tools(meaning) and meaning["parallel_tool_calls"]


def wants_format(meaning: Json) -> bool:
    return "format" in meaning


def may_get_commentary(meaning: Json) -> bool:
    return ("tools" in meaning or "format" in meaning) and not BEFORE_COMMENTARY.match(meaning["model"])


def has_history(meaning: Json) -> bool:
    return any(turn.get("role") not in ("system", "developer", "user") for turn in meaning["turns"])


def on_another_host(meaning: Json) -> bool:
    host = meaning.get("host", "api.openai.com")
    return not (host.endswith("api.openai.com") or meaning["base"].startswith("/openai"))


def asks_for(pattern: str) -> Callable[[Json], bool]:
    """Whether a request for plain text has some words in its prompt."""

    def matters_to(meaning: Json) -> bool:
        texts = (part.get("text", "") for turn in meaning["turns"] for part in turn.get("parts", ()))
        return "format" not in meaning and re.search(rf"(?i)\b({pattern})\b", " ".join(texts)) is not None

    return matters_to


def never(meaning: Json) -> bool:
    """For a scenario that is played only when it is named, since it breaks what a migration takes for granted."""
    return False


@dataclass(frozen=True)
class Failure:
    """An error as Chat reports it. `responses_wording` is the message and `param` of Responses, if they differ."""

    status: int
    code: str
    message: str
    param: str | None = None
    responses_wording: tuple[str, str] | None = None


RATE_LIMIT = Failure(429, "rate_limit_exceeded", "Too many requests.")
SERVER_ERROR = Failure(500, "server_error", "Something broke.")
# In a confined program, this status becomes the HTTP library's own timeout, so that nobody has to wait for one.
TIMEOUT = Failure(408, "timeout", "No answer came in time.")
TOO_LONG = Failure(
    400,
    "context_length_exceeded",
    "The messages are over this model's maximum context length.",
    "messages",
    ("The input exceeds the context window.", "input"),
)


@dataclass(frozen=True)
class Scenario:
    about: str
    matters_to: Callable[[Json], bool] = always

    # What the model says.
    says: str | None = None  # The whole answer to the requests that the scenario matters to.
    reasons: bool = False  # A reasoning item comes first, and text comes beside tool calls.
    comments_on: Callable[[Json], bool] = never  # The requests that get a commentary message before the answer.
    calls: Literal["none", "one", "each", "twice", "two-rounds"] = "each"  # Which of the offered tools are called.
    malformed_calls: bool = False
    breaks_schema: bool = False
    cut: str | None = None  # The Chat finish reason of an answer that stops early.
    kept: int = 12  # The characters that are left of a cut answer.
    refuses: bool = False

    # How a request fails.
    failure: Failure | None = None
    fails: Literal["always", "first-try", "long-history"] = "always"
    # Where Responses reports the failure with HTTP 200: at the start of a stream, or in a response that is not one.
    reported_in: Literal["nested-error", "failed-then-error", "body"] | None = None
    # How a Responses stream breaks off. Chat has only its one error payload.
    stream_failure: Literal["failed", "error", "nested-error", "unfinished"] | None = None

    # The habits of the host.
    repeats: Literal["event", "message"] | None = None
    reports_usage: bool = True
    local_server: bool = False
    serves_responses: bool = True
    remembers: bool = True

    @property
    def goes_wrong(self) -> bool:
        """Whether a program may wait and try again."""
        spoilt = self.cut or self.refuses or self.malformed_calls or self.breaks_schema
        return bool(self.failure or self.stream_failure or spoilt)

    def applies_to(self, meanings: Iterable[Json]) -> bool:
        return any(map(self.matters_to, meanings))


SCENARIOS = {
    "plain": Scenario("an ordinary answer with usage; each tool is called, and its result gets a second turn"),
    "reasoning": Scenario("a reasoning item comes first, and text comes beside tool calls", reasons=True),
    "number": Scenario("the answer is a bare number", asks_for(A_NUMBER), says="1"),
    "yes": Scenario("the answer is a bare yes", asks_for(YES_OR_NO), says="yes"),
    "no": Scenario("the answer is a bare no", asks_for(YES_OR_NO), says="no"),
    "commentary": Scenario(
        "Responses sends commentary before the answer", may_get_commentary, comments_on=may_get_commentary
    ),
    "commentary-always": Scenario("commentary, whatever the model and the request", never, comments_on=always),
    "repeated-message": Scenario("Responses sends its message twice", may_get_commentary, repeats="message"),
    "no-usage": Scenario("the host reports no token counts", on_another_host, reports_usage=False),
    "refusal": Scenario("the model refuses, and gives no text", refuses=True),
    "length": Scenario("the token limit cuts the answer", cut="length", calls="none"),
    "length-no-text": Scenario(
        "reasoning uses up the token limit, so the answer is empty", cut="length", kept=0, reasons=True, calls="none"
    ),
    "content-filter": Scenario("the content filter cuts the answer", cut="content_filter", calls="none"),
    "schema-failure": Scenario("the answer is JSON of the wrong shape", wants_format, breaks_schema=True),
    "no-tool-call": Scenario("the model answers without a tool", may_skip_tools, calls="none"),
    "one-tool-call": Scenario("only the first tool is called", allows_several_calls, calls="one"),
    "several-tool-calls": Scenario("each tool is called twice in one answer", allows_several_calls, calls="twice"),
    "second-tool-round": Scenario("a tool's result leads to more calls", may_skip_tools, calls="two-rounds"),
    "malformed-tool-call": Scenario("a call's arguments are not JSON", offers_tools, malformed_calls=True),
    "http-400": Scenario("every request is too long for the model", failure=TOO_LONG),
    "http-429": Scenario("every request is rate limited", failure=RATE_LIMIT),
    "http-500": Scenario("every request meets a server error", failure=SERVER_ERROR),
    "timeout": Scenario("the first try of each request times out", failure=TIMEOUT, fails="first-try"),
    "rate-limit": Scenario(
        "the first try of each request is rate limited; a Responses stream says so in an event",
        failure=RATE_LIMIT,
        fails="first-try",
        reported_in="nested-error",
    ),
    "rate-limit-late": Scenario(
        "the same, but the stream fails with no error and gives the cause in the next event, as on Azure",
        streams,
        failure=RATE_LIMIT,
        fails="first-try",
        reported_in="failed-then-error",
    ),
    "context-overflow": Scenario(
        "a history of more than four turns is too long",
        lambda meaning: len(meaning["turns"]) > 4,
        failure=TOO_LONG,
        fails="long-history",
    ),
    "failed-status": Scenario(
        "a gateway fails: Chat gets HTTP 502, and Responses gets HTTP 200 with the status failed",
        lambda meaning: on_another_host(meaning) and not streams(meaning),
        failure=Failure(502, "server_error", "The provider behind the gateway failed."),
        reported_in="body",
    ),
    "stream-failed": Scenario("a stream breaks off with response.failed", streams, stream_failure="failed"),
    "stream-error": Scenario("a stream breaks off with an error event", streams, stream_failure="error"),
    "stream-nested-error": Scenario("a stream breaks off with an error object", streams, stream_failure="nested-error"),
    "stream-unfinished": Scenario("a stream stops before its last event", streams, stream_failure="unfinished"),
    "repeated-event": Scenario("a stream announces the end of each item twice", streams, repeats="event"),
    "local-server": Scenario(
        "an assistant turn needs its type, and every output_index is 0",
        lambda meaning: on_another_host(meaning) and (has_history(meaning) or streams(meaning)),
        local_server=True,
    ),
    "no-responses": Scenario("the host answers /responses with HTTP 404", never, serves_responses=False),
    "expired-id": Scenario("every previous_response_id has expired", never, remembers=False),
}
