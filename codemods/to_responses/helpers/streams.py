"""Reading a Responses stream with the pieces and the failures that a Chat Completions stream has."""

from collections.abc import AsyncIterator, Iterator
from re import search
from types import SimpleNamespace
from typing import Any, Optional

from openai import APIError, RateLimitError
from openai.types.responses import Response, ResponseStreamEvent, ResponseUsage

from to_responses.helpers.results import finish_reason


class _FinalAnswer:
    """Takes the commentary out of a Responses stream, unless nothing else is said."""

    def __init__(self) -> None:
        self._messages: list[Any] = []
        self._held: list[Any] = []

    def of(self, event: Any) -> list[Any]:
        item = event.item if event.type == "response.output_item.added" else None
        if item and item.type == "message":
            self._messages.append(item)
        if self._messages and event.type == "response.output_text.delta":
            *earlier, message = self._messages
            if message.id and any(each.id == message.id for each in earlier):
                return []  # A message may come twice.
            if getattr(message, "phase", None) != "commentary":
                return [event]
            self._held.append(event)
            return []
        ends = event.type in ("response.completed", "response.incomplete")
        if ends or (item and item.type == "function_call"):
            held, self._held = self._held, []
            if all(getattr(m, "phase", None) == "commentary" for m in self._messages):
                return [*held, event]
        return [event]


def text_deltas(
    stream: Any,
    commentary: bool = True,  # part: streamed_commentary
) -> Iterator[str]:
    """Yield the text of a Responses stream, and raise if it fails or breaks off."""
    seen = set()
    http, error = getattr(stream, "response", None), None  # part: wrapped, rate_limit
    error = None  # unless: wrapped, rate_limit
    if not commentary:  # part: streamed_commentary
        answer = _FinalAnswer()
        stream = (kept for event in stream for kept in answer.of(event))
    try:  # around: rate_limit
        for event in stream:
            seen.add(event.type)
            if event.type == "response.output_text.delta":
                yield event.delta
            elif event.type in ("error", "response.failed"):
                error = event if event.type == "error" else event.response.error or error
        if seen and seen.isdisjoint({"response.completed", "response.incomplete"}):
            message = error.message if error else "The stream ended before the answer did."
            request: Any = getattr(http, "request", SimpleNamespace(headers={}))  # part: wrapped
            raise APIError(message, request, body=error and error.to_dict())  # part: wrapped
            raise APIError(message, stream.response.request, body=error and error.to_dict())  # unless: wrapped
    except APIError as failure:  # part: rate_limit
        # Chat Completions gave a 429 where Responses reports this within the stream.
        cause = f"{failure.code} {failure.type}"
        begun = any(kind.endswith(".delta") for kind in seen)
        if http and not begun and search("rate_limit|too_many_requests|quota", cause):
            reply = type(http)(429, json={"error": failure.body}, request=http.request)
            text = f"Error code: 429 - {failure.message}"
            raise RateLimitError(text, response=reply, body=failure.body) from None
        raise


async def text_deltas_async(
    stream: Any,
    commentary: bool = True,  # part: streamed_commentary
) -> AsyncIterator[str]:
    """Yield the text of a Responses stream, and raise if it fails or breaks off."""
    seen = set()
    http, error = getattr(stream, "response", None), None  # part: wrapped, rate_limit
    error = None  # unless: wrapped, rate_limit
    if not commentary:  # part: streamed_commentary
        answer = _FinalAnswer()
        stream = (kept async for event in stream for kept in answer.of(event))
    try:  # around: rate_limit
        async for event in stream:
            seen.add(event.type)
            if event.type == "response.output_text.delta":
                yield event.delta
            elif event.type in ("error", "response.failed"):
                error = event if event.type == "error" else event.response.error or error
        if seen and seen.isdisjoint({"response.completed", "response.incomplete"}):
            message = error.message if error else "The stream ended before the answer did."
            request: Any = getattr(http, "request", SimpleNamespace(headers={}))  # part: wrapped
            raise APIError(message, request, body=error and error.to_dict())  # part: wrapped
            raise APIError(message, stream.response.request, body=error and error.to_dict())  # unless: wrapped
    except APIError as failure:  # part: rate_limit
        # Chat Completions gave a 429 where Responses reports this within the stream.
        cause = f"{failure.code} {failure.type}"
        begun = any(kind.endswith(".delta") for kind in seen)
        if http and not begun and search("rate_limit|too_many_requests|quota", cause):
            reply = type(http)(429, json={"error": failure.body}, request=http.request)
            text = f"Error code: 429 - {failure.message}"
            raise RateLimitError(text, response=reply, body=failure.body) from None
        raise


def checked_events(
    stream: Any,
    *types: str,  # part: types
    commentary: bool = True,  # part: streamed_commentary
) -> Iterator[Any]:
    """Yield the events of a Responses stream, and raise if it fails or breaks off."""
    seen = set()
    http, error = getattr(stream, "response", None), None  # part: wrapped, rate_limit
    error = None  # unless: wrapped, rate_limit
    if not commentary:  # part: streamed_commentary
        answer = _FinalAnswer()
        stream = (kept for event in stream for kept in answer.of(event))
    try:  # around: rate_limit
        for event in stream:
            seen.add(event.type)
            if event.type in ("error", "response.failed"):
                error = event if event.type == "error" else event.response.error or error
                continue
            if not types or event.type in types:  # around: types
                yield event
        if seen and seen.isdisjoint({"response.completed", "response.incomplete"}):
            message = error.message if error else "The stream ended before the answer did."
            request: Any = getattr(http, "request", SimpleNamespace(headers={}))  # part: wrapped
            raise APIError(message, request, body=error and error.to_dict())  # part: wrapped
            raise APIError(message, stream.response.request, body=error and error.to_dict())  # unless: wrapped
    except APIError as failure:  # part: rate_limit
        # Chat Completions gave a 429 where Responses reports this within the stream.
        cause = f"{failure.code} {failure.type}"
        begun = any(kind.endswith(".delta") for kind in seen)
        if http and not begun and search("rate_limit|too_many_requests|quota", cause):
            reply = type(http)(429, json={"error": failure.body}, request=http.request)
            text = f"Error code: 429 - {failure.message}"
            raise RateLimitError(text, response=reply, body=failure.body) from None
        raise


async def checked_events_async(
    stream: Any,
    *types: str,  # part: types
    commentary: bool = True,  # part: streamed_commentary
) -> AsyncIterator[Any]:
    """Yield the events of a Responses stream, and raise if it fails or breaks off."""
    seen = set()
    http, error = getattr(stream, "response", None), None  # part: wrapped, rate_limit
    error = None  # unless: wrapped, rate_limit
    if not commentary:  # part: streamed_commentary
        answer = _FinalAnswer()
        stream = (kept async for event in stream for kept in answer.of(event))
    try:  # around: rate_limit
        async for event in stream:
            seen.add(event.type)
            if event.type in ("error", "response.failed"):
                error = event if event.type == "error" else event.response.error or error
                continue
            if not types or event.type in types:  # around: types
                yield event
        if seen and seen.isdisjoint({"response.completed", "response.incomplete"}):
            message = error.message if error else "The stream ended before the answer did."
            request: Any = getattr(http, "request", SimpleNamespace(headers={}))  # part: wrapped
            raise APIError(message, request, body=error and error.to_dict())  # part: wrapped
            raise APIError(message, stream.response.request, body=error and error.to_dict())  # unless: wrapped
    except APIError as failure:  # part: rate_limit
        # Chat Completions gave a 429 where Responses reports this within the stream.
        cause = f"{failure.code} {failure.type}"
        begun = any(kind.endswith(".delta") for kind in seen)
        if http and not begun and search("rate_limit|too_many_requests|quota", cause):
            reply = type(http)(429, json={"error": failure.body}, request=http.request)
            text = f"Error code: 429 - {failure.message}"
            raise RateLimitError(text, response=reply, body=failure.body) from None
        raise


def chunk_texts(
    stream: Any,
    commentary: bool = True,  # part: streamed_commentary
) -> Iterator[Optional[str]]:
    """Yield a Responses stream's text as Chat cut it: "" first, and None at the end."""
    events = checked_events(stream)
    if not commentary:  # part: streamed_commentary
        events = checked_events(stream, commentary=False)
    opening: list[Optional[str]] = []
    closing: list[Optional[str]] = []
    for event in events:
        if event.type == "response.created":
            opening, closing = [""], [None]
        if event.type == "response.output_text.delta":
            pieces = [*opening, event.delta]
        elif event.type == "response.refusal.delta":
            pieces = [None] * (len(opening) + 1)
        elif event.type in ("response.completed", "response.incomplete"):
            pieces = [*opening, *closing]
        else:
            continue
        opening = []
        yield from pieces


async def chunk_texts_async(
    stream: Any,
    commentary: bool = True,  # part: streamed_commentary
) -> AsyncIterator[Optional[str]]:
    """Yield a Responses stream's text as Chat cut it: "" first, and None at the end."""
    events = checked_events_async(stream)
    if not commentary:  # part: streamed_commentary
        events = checked_events_async(stream, commentary=False)
    opening: list[Optional[str]] = []
    closing: list[Optional[str]] = []
    async for event in events:
        if event.type == "response.created":
            opening, closing = [""], [None]
        if event.type == "response.output_text.delta":
            pieces = [*opening, event.delta]
        elif event.type == "response.refusal.delta":
            pieces = [None] * (len(opening) + 1)
        elif event.type in ("response.completed", "response.incomplete"):
            pieces = [*opening, *closing]
        else:
            continue
        opening = []
        for piece in pieces:
            yield piece


def event_finish_reason(event: ResponseStreamEvent, for_calls: str = "tool_calls") -> Optional[str]:
    """The finish reason on the event that ends a Responses stream; None on others."""
    if event.type == "response.completed" or event.type == "response.incomplete":
        return finish_reason(event.response, for_calls)
    return None


class CallFragment(SimpleNamespace):
    """A piece of a call in a Responses stream. Only the first has its id and name."""

    index: int
    arguments: str
    call_id: Optional[str] = None
    name: Optional[str] = None


class CallFragments:
    """Numbers the function calls of one Responses stream from 0."""

    def __init__(self) -> None:
        self._opened: list[ResponseStreamEvent] = []
        self._indexes: dict[object, int] = {}

    def of(self, event: ResponseStreamEvent) -> Optional[list[CallFragment]]:
        """The pieces of calls that an event carries, or None."""
        if event.type == "response.function_call_arguments.delta":
            # Some servers give every call the same output_index, or no item an id.
            index = self._indexes.get(event.output_index, len(self._opened) - 1)
            index = self._indexes.get(event.item_id or "", index)
            return [CallFragment(index=index, arguments=event.delta)]
        if event.type != "response.output_item.added":
            return None
        item = event.item
        if item.type != "function_call":
            return None
        if not any(each is event for each in self._opened):
            self._opened.append(event)
        index = len(self._opened) - 1
        for key in (event.output_index, item.id, item.call_id):
            self._indexes[key] = index
        names = {"call_id": item.call_id, "name": item.name}
        return [CallFragment(index=index, arguments=item.arguments, **names)]


class StreamStep(SimpleNamespace):
    """One step of a Responses stream: its start, a piece, why it ended, or usage."""

    response: Response
    role: Optional[str] = None
    text: Optional[str] = None
    refusal: Optional[str] = None
    tool_calls: Optional[list[CallFragment]] = None  # part: calls
    function_call: Optional[CallFragment] = None  # part: calls
    finish_reason: Optional[str] = None
    usage: Optional[ResponseUsage] = None


class _StreamSteps:
    """Turns the events of one Responses stream into steps, as Chat cut its chunks."""

    def __init__(self, usage: bool, for_calls: str) -> None:
        self._usage, self._for_calls = usage, for_calls
        self._fragments = CallFragments()  # part: calls
        self._response: Any = None
        self._started = False

    def of(self, event: ResponseStreamEvent) -> list[StreamStep]:
        self._response = getattr(event, "response", self._response)
        steps: list[dict[str, Any]] = []
        if event.type == "response.output_text.delta":
            steps = [{"text": event.delta}]
        elif event.type == "response.refusal.delta":
            steps = [{"refusal": event.delta}]
        elif calls := self._fragments.of(event):  # part: calls
            is_legacy = self._for_calls == "function_call"
            steps = [{self._for_calls: calls[0] if is_legacy else calls}]
        elif event.type in ("response.completed", "response.incomplete"):
            steps = [{"finish_reason": finish_reason(self._response, self._for_calls)}]
            if self._usage and self._response.usage:
                steps.append({"usage": self._response.usage})
        if steps and not self._started:
            if self._for_calls not in steps[0]:
                steps.insert(0, {"text": None if "refusal" in steps[0] else ""})
            steps[0]["role"], self._started = "assistant", True
        return [StreamStep(response=self._response, **each) for each in steps]


def checked_steps(
    stream: Any,
    usage: bool = False,
    for_calls: str = "tool_calls",
    commentary: bool = True,  # part: streamed_commentary
    resume: bool = False,  # part: resume
) -> Iterator[StreamStep]:
    """Yield a Responses stream step by step, and raise if it fails."""
    steps, events = _StreamSteps(usage, for_calls), checked_events(stream)
    if not commentary:  # part: streamed_commentary
        events = checked_events(stream, commentary=False)
    reader = (step for event in events for step in steps.of(event))
    if resume:  # part: resume
        reader = getattr(stream, "__dict__", {}).setdefault("_steps", reader)
    return reader


def checked_steps_async(
    stream: Any,
    usage: bool = False,
    for_calls: str = "tool_calls",
    commentary: bool = True,  # part: streamed_commentary
    resume: bool = False,  # part: resume
) -> AsyncIterator[StreamStep]:
    """Yield a Responses stream step by step, and raise if it fails."""
    steps, events = _StreamSteps(usage, for_calls), checked_events_async(stream)
    if not commentary:  # part: streamed_commentary
        events = checked_events_async(stream, commentary=False)
    reader = (step async for event in events for step in steps.of(event))
    if resume:  # part: resume
        reader = getattr(stream, "__dict__", {}).setdefault("_steps", reader)
    return reader
