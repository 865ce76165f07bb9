"""Reading a Responses stream with the failures that a Chat Completions stream has."""

from collections.abc import AsyncIterator, Iterator
from types import SimpleNamespace
from typing import Any, Optional

from openai.types.responses import Response, ResponseStreamEvent, ResponseUsage

from to_responses.helpers.results import finish_reason


def _ends_stream(event: Any, stream: Any) -> bool:
    """Whether an event ends a Responses stream. Raises if it reports a failure, or is None: nothing ended it."""
    if event is not None and event.type not in ("error", "response.failed"):
        return event.type in ("response.completed", "response.incomplete")
    from openai import APIError

    error = event.response.error if event is not None and event.type == "response.failed" else event
    http = getattr(stream, "response", None) or getattr(stream, "_response", None)
    request: Any = getattr(http, "request", None) or SimpleNamespace(headers={})
    message = error.message if error else "The stream ended before the response was complete."
    raise APIError(message, request, body=error.to_dict() if error else None)


def checked_events(stream: Any, *types: str, commentary: bool = True) -> Iterator[ResponseStreamEvent]:
    """Yield a Responses stream's events, or those of the given types, and raise if it fails or ends early."""
    ended = hidden = False
    try:
        for event in stream:
            ended = _ends_stream(event, stream) or ended
            if event.type == "response.output_item.added":
                hidden = not commentary and getattr(event.item, "phase", None) == "commentary"
            if (not types or event.type in types) and not (hidden and event.type == "response.output_text.delta"):
                yield event
    finally:
        stream.close()
    if not ended:
        _ends_stream(None, stream)


async def checked_events_async(stream: Any, *types: str, commentary: bool = True) -> AsyncIterator[ResponseStreamEvent]:
    """Yield an async Responses stream's events, or those of the given types, and raise if it fails or ends early."""
    ended = hidden = False
    try:
        async for event in stream:
            ended = _ends_stream(event, stream) or ended
            if event.type == "response.output_item.added":
                hidden = not commentary and getattr(event.item, "phase", None) == "commentary"
            if (not types or event.type in types) and not (hidden and event.type == "response.output_text.delta"):
                yield event
    finally:
        await stream.close()
    if not ended:
        _ends_stream(None, stream)


def text_deltas(stream: Any, commentary: bool = True) -> Iterator[str]:
    """Yield the text of a Responses stream piece by piece, with or without the commentary before the answer."""
    for event in checked_events(stream, commentary=commentary):
        if event.type == "response.output_text.delta":
            yield event.delta


async def text_deltas_async(stream: Any, commentary: bool = True) -> AsyncIterator[str]:
    """Yield the text of an async Responses stream piece by piece, with or without the commentary before the answer."""
    async for event in checked_events_async(stream, commentary=commentary):
        if event.type == "response.output_text.delta":
            yield event.delta


def event_finish_reason(event: ResponseStreamEvent, for_calls: str = "tool_calls") -> Optional[str]:
    """The finish reason on the event that ends a Responses stream; None on any other."""
    if event.type == "response.completed" or event.type == "response.incomplete":
        return finish_reason(event.response, for_calls)
    return None


class CallFragment(SimpleNamespace):
    """A piece of a function call in a Responses stream. Only a call's first piece has its id and name."""

    index: int
    arguments: str
    call_id: Optional[str] = None
    name: Optional[str] = None


class CallFragments:
    """Numbers the function calls of one Responses stream from 0, which `output_index` does not."""

    def __init__(self) -> None:
        self._indexes: dict[int, int] = {}

    def of(self, event: ResponseStreamEvent) -> Optional[list[CallFragment]]:
        """The pieces of calls that an event carries, or None."""
        if event.type == "response.output_item.added" and event.item.type == "function_call":
            item, index = event.item, self._indexes.setdefault(event.output_index, len(self._indexes))
            return [CallFragment(index=index, arguments=item.arguments, call_id=item.call_id, name=item.name)]
        if event.type == "response.function_call_arguments.delta":
            return [CallFragment(index=self._indexes[event.output_index], arguments=event.delta)]
        return None


class StreamStep(SimpleNamespace):
    """One step of a Responses stream: its start, a piece of the answer, why it ended, or its usage."""

    response: Response
    role: Optional[str] = None
    text: Optional[str] = None
    refusal: Optional[str] = None
    tool_calls: Optional[list[CallFragment]] = None
    function_call: Optional[CallFragment] = None
    finish_reason: Optional[str] = None
    usage: Optional[ResponseUsage] = None


class _StreamSteps:
    """Turns the events of one Responses stream into steps, cut as Chat Completions cut its chunks."""

    def __init__(self, usage: bool, for_calls: str) -> None:
        self._usage, self._for_calls = usage, for_calls
        self._fragments = CallFragments()
        self._response: Any = None
        self._started = False

    def of(self, event: ResponseStreamEvent) -> list[StreamStep]:
        response = self._response = getattr(event, "response", self._response)
        if event.type == "response.output_text.delta":
            steps = [StreamStep(response=response, text=event.delta)]
        elif event.type == "response.refusal.delta":
            steps = [StreamStep(response=response, refusal=event.delta)]
        elif calls := self._fragments.of(event):
            piece = calls[0] if self._for_calls == "function_call" else calls
            steps = [StreamStep(response=response, **{self._for_calls: piece})]
        elif event.type in ("response.completed", "response.incomplete"):
            steps = [StreamStep(response=response, finish_reason=finish_reason(response, self._for_calls))]
            if self._usage and response.usage:
                steps.append(StreamStep(response=response, usage=response.usage))
        else:
            return []
        if not self._started:
            if not (steps[0].tool_calls or steps[0].function_call):
                steps.insert(0, StreamStep(response=response, text=None if steps[0].refusal else ""))
            steps[0].role, self._started = "assistant", True
        return steps


def checked_steps(
    stream: Any, usage: bool = False, for_calls: str = "tool_calls", commentary: bool = True
) -> Iterator[StreamStep]:
    """Yield a Responses stream step by step, with a last step for its usage if asked, and raise if it fails."""
    steps = _StreamSteps(usage, for_calls)
    for event in checked_events(stream, commentary=commentary):
        yield from steps.of(event)


async def checked_steps_async(
    stream: Any, usage: bool = False, for_calls: str = "tool_calls", commentary: bool = True
) -> AsyncIterator[StreamStep]:
    """Yield an async Responses stream step by step, with a last step for its usage if asked, and raise if it fails."""
    steps = _StreamSteps(usage, for_calls)
    async for event in checked_events_async(stream, commentary=commentary):
        for step in steps.of(event):
            yield step
