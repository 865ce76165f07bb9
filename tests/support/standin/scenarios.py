"""The ways in which the stand-in can answer."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scenario:
    reasons: bool = False  # A reasoning item comes first, and text comes beside tool calls.
    comments: bool = False  # Responses puts a commentary message before the final answer.
    volunteers_tools: bool = True  # Tools are called although the request does not demand it.
    cut: str | None = None  # The Chat finish reason of an answer that stops early.
    kept: int = 12  # The characters that are left of a cut answer.
    refuses: bool = False
    http_error: tuple[int, str, str] | None = None  # Status, code and message.
    stream_failure: str | None = None  # How a Responses stream breaks off. Chat has only its one error payload.


SCENARIOS = {
    "plain": Scenario(),
    "reasoning": Scenario(reasons=True),
    "commentary": Scenario(comments=True),
    "no-tool-call": Scenario(volunteers_tools=False),
    "length": Scenario(cut="length", volunteers_tools=False),
    "length-no-text": Scenario(cut="length", kept=0, reasons=True, volunteers_tools=False),
    "content-filter": Scenario(cut="content_filter", volunteers_tools=False),
    "refusal": Scenario(refuses=True),
    "http-400": Scenario(http_error=(400, "context_length_exceeded", "The input exceeds the context window.")),
    "http-429": Scenario(http_error=(429, "rate_limit_exceeded", "Too many requests.")),
    "http-500": Scenario(http_error=(500, "server_error", "Something broke.")),
    "stream-failed": Scenario(stream_failure="failed"),
    "stream-error": Scenario(stream_failure="error"),
    "stream-nested-error": Scenario(stream_failure="nested-error"),
    "stream-unfinished": Scenario(stream_failure="unfinished"),
}

STREAM_ERROR = {"code": "server_error", "message": "The answer broke off."}
