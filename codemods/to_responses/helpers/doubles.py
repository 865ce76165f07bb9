"""For tests: a list, an iterator or a generator of fake events, made into a stream."""

from collections.abc import AsyncIterator, Iterator
from types import SimpleNamespace
from typing import Any


class FakeEvents:
    """For tests: a Responses stream of these events, and of the one that ends it."""

    def __init__(self, events: Any) -> None:
        self.events = events

    def __iter__(self) -> Iterator[Any]:
        yield from self.events
        yield SimpleNamespace(type="response.completed")

    def close(self) -> None:
        pass


class FakeAsyncEvents:
    """For tests: an async Responses stream of these events, and of its end."""

    def __init__(self, events: Any) -> None:
        self.events = events

    async def __aiter__(self) -> AsyncIterator[Any]:
        async for event in self.events:
            yield event
        yield SimpleNamespace(type="response.completed")

    async def close(self) -> None:
        pass
