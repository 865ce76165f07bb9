"""Sending only a history's new items, where the service already has the rest."""

from collections import OrderedDict
from collections.abc import AsyncIterator, Iterable, Iterator
from hashlib import sha256
from inspect import isawaitable
from json import dumps
from typing import Any, Optional, TypeVar, cast

_CREATE = TypeVar("_CREATE")

_RESPONSE_IDS: "OrderedDict[str, str]" = OrderedDict()


def chained(create: _CREATE) -> _CREATE:
    """A Responses method that leaves out the part of `input` that the service has.

    That is a start of `input` with just the items that an earlier call of this process
    sent and got. If there is none, or the service has lost it, the whole list is sent.
    """
    method: Any = create

    def call(**request: Any) -> Any:
        sent = {**request, "input": list(request["input"])}
        result: Any = None
        if shorter := _continuation(sent):
            try:
                result = method(**shorter)
            except Exception as error:
                if not _is_forgotten(error):
                    raise
        result = method(**sent) if result is None else result
        return finish(result, sent) if isawaitable(result) else _noted(result, sent)

    async def finish(result: Any, sent: dict[str, Any]) -> Any:
        try:
            return _noted(await result, sent)
        except Exception as error:
            if not _is_forgotten(error):
                raise
        return _noted(await method(**sent), sent)

    return cast(_CREATE, call)


def _continuation(request: dict[str, Any]) -> Optional[dict[str, Any]]:
    """A Responses request that continues the latest response which `input` goes on from."""
    items = request["input"]
    for end, key in reversed(list(_history_keys(request, items))):
        if end < len(items) and (previous := _RESPONSE_IDS.get(key)):
            return {**request, "input": items[end:], "previous_response_id": previous}
    return None


def _is_forgotten(error: Exception) -> bool:
    """Whether Responses lacks the earlier response, or keeps none for this organisation."""
    code, param = getattr(error, "code", None), getattr(error, "param", None)
    return code == "previous_response_not_found" or param == "previous_response_id"


def _noted(result: Any, request: dict[str, Any]) -> Any:
    """Remember the id of a Responses answer, or have a stream do so when it completes."""

    def note(response: Any) -> None:
        if response.status == "completed" and getattr(response, "store", None) is not False:
            *_, (_, key) = _history_keys(request, [*request["input"], *response.output])
            _RESPONSE_IDS[key] = response.id
            if len(_RESPONSE_IDS) > 10_000:
                _RESPONSE_IDS.popitem(last=False)

    def seen(event: Any) -> Any:
        if event.type == "response.completed":
            note(event.response)
        return event

    # Without it, streams are replayed.
    events = getattr(result, "_iterator", None)
    if isinstance(events, Iterator):
        result._iterator = (seen(event) for event in events)
    elif isinstance(events, AsyncIterator):
        result._iterator = (seen(event) async for event in events)
    elif hasattr(result, "output"):
        note(result)
    return result


def _history_keys(request: dict[str, Any], items: Iterable[Any]) -> Iterator[tuple[int, str]]:
    """After each Responses item, their number and a hash of what they say to the model."""
    digest = sha256(repr([request.get("user"), request.get("safety_identifier")]).encode())
    for count, item in enumerate(items, 1):
        fields = item.model_dump(warnings=False) if hasattr(item, "model_dump") else item
        # A history in Chat's shape has none.
        if fields.get("type") == "reasoning":
            continue
        content = fields.get("content")
        if fields.get("role") == "assistant" and isinstance(content, list):
            content = "".join(part.get("text") or part.get("refusal") or "" for part in content)
        said = [fields.get(key) for key in ("role", "call_id", "name", "arguments", "input", "output")]
        digest.update(dumps([content, *said], default=repr).encode())
        yield count, digest.hexdigest()
