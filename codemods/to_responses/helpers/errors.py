"""Raising what Chat Completions raised, where Responses reports the same thing within HTTP 200."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator
from importlib import import_module
from importlib.util import find_spec
from inspect import isasyncgen, isgenerator
from itertools import chain
from re import search
from sys import exc_info
from types import SimpleNamespace
from typing import Any, Protocol, TypeVar

from openai import (
    APIError,
    APIStatusError,
    BadRequestError,
    ContentFilterFinishReasonError,
    InternalServerError,
    LengthFinishReasonError,
    OpenAI,
    OpenAIError,
    RateLimitError,
)
from openai.types.responses import Response

_RESULT = TypeVar("_RESULT")
_PARSED_co = TypeVar("_PARSED_co", covariant=True)


def _status_error(body: Any, status: int = 500) -> APIStatusError:
    """The error that Chat Completions raised where Responses reports this one."""
    cause = f"{body.get('code')} {body.get('type')}" if isinstance(body, dict) else ""
    if search("rate_limit|too_many_requests|quota", cause):
        status = 429
    elif search("invalid|context_length|content_filter", cause):
        status = 400
    http = import_module("httpx2" if find_spec("httpx2") else "httpx")
    request = http.Request("POST", "/responses")
    reply = http.Response(status, json={"error": body}, request=request)
    # Handlers search the error's text, which each version of the SDK words its own way.
    with OpenAI(api_key="unused") as client:  # part: searched
        return client._make_status_error_from_response(reply)
    kinds = {400: BadRequestError, 429: RateLimitError}  # unless: searched
    kind = kinds.get(status, InternalServerError)  # unless: searched
    text = body.get("message") if isinstance(body, dict) else body  # unless: searched
    return kind(f"Error code: {status} - {text}", response=reply, body=body)  # unless: searched


def raise_if_failed(response: _RESULT) -> _RESULT:
    """Raise the SDK's error for a Responses answer that failed within HTTP 200."""
    if getattr(response, "status", None) != "failed":
        return response
    error = getattr(response, "error", None)
    body = {key: getattr(error, key, None) for key in ("code", "message")}
    raise _status_error(body, 502)


def raise_if_cut(response: Any) -> None:
    """Raise for a parsed Responses answer that was cut, as Chat Completions does."""
    if getattr(response, "status", None) == "incomplete":
        if getattr(response.incomplete_details, "reason", None) == "content_filter":
            raise ContentFilterFinishReasonError()
        raise LengthFinishReasonError(completion=response)


def unless_cut(response: _RESULT) -> _RESULT:
    """Give a parsed Responses answer, unless it was cut."""
    raise_if_cut(response)
    return response


def old_api_error() -> type[APIStatusError]:
    """The class for an except clause that took APIError before openai 1.0."""
    status = getattr(exc_info()[1], "status_code", None)
    had_own_class = status in (400, 401, 403, 404, 409, 415, 429)
    return InternalServerError if had_own_class else APIStatusError


def or_missing_key(kind: Any) -> Any:
    """For an except clause: `kind`, which also took a missing key before openai 1.0."""
    error = exc_info()[1]
    # A missing key raises one of these now, depending on the version.
    words = {OpenAIError: "api_key", TypeError: "Could not resolve authentication"}
    no_key = any(type(error) is each and words[each] in str(error) for each in words)
    return type(error) if no_key else kind


class _RawResponse(Protocol[_PARSED_co]):
    """What a Responses call gives under `with_raw_response`."""

    http_response: Any

    def parse(self) -> _PARSED_co: ...


def parse_unless_cut(raw: _RawResponse[_PARSED_co]) -> _PARSED_co:
    """Parse a Responses answer, but raise as Chat Completions does if it was cut."""
    raise_if_cut(Response.construct(**raw.http_response.json()))
    return raw.parse()


def wait_for_output(stream: Iterable[Any]) -> Iterator[Any]:
    """A Responses stream once its output has begun. Raises if an error comes first."""
    events, seen = iter(stream), []
    try:  # around: status
        for event in events:
            seen.append(event)
            if event.type.endswith(".delta"):
                break
            error = event.response.error if event.type == "response.failed" else None
            if error or event.type == "error":
                keys = ("message", "param", "code")
                body = {key: getattr(error or event, key, None) for key in keys}
                request: Any = SimpleNamespace(headers={})
                raise APIError(str(body["message"]), request, body=body)
    except APIError as failure:  # part: status
        if type(failure) is APIError:
            raise _status_error(failure.body) from None
        raise
    return chain(seen, events)


async def wait_for_output_async(stream: AsyncIterable[Any]) -> AsyncIterator[Any]:
    """A Responses stream once its output has begun. Raises if an error comes first."""
    events, seen = (event async for event in stream), []
    try:  # around: status
        async for event in events:
            seen.append(event)
            if event.type.endswith(".delta"):
                break
            error = event.response.error if event.type == "response.failed" else None
            if error or event.type == "error":
                keys = ("message", "param", "code")
                body = {key: getattr(error or event, key, None) for key in keys}
                request: Any = SimpleNamespace(headers={})
                raise APIError(str(body["message"]), request, body=body)
    except APIError as failure:  # part: status
        if type(failure) is APIError:
            raise _status_error(failure.body) from None
        raise

    async def from_the_start() -> AsyncIterator[Any]:
        for event in seen:
            yield event
        async for event in events:
            yield event

    return from_the_start()


def raise_early_error(stream: _RESULT) -> _RESULT:
    """Wait for a Responses stream's first output, and raise if an error comes first."""
    if isgenerator(events := getattr(stream, "_iterator", None)):
        vars(stream)["_iterator"] = wait_for_output(events)
    return stream


async def raise_early_error_async(stream: _RESULT) -> _RESULT:
    """Wait for a Responses stream's first output, and raise if an error comes first."""
    if isasyncgen(events := getattr(stream, "_iterator", None)):
        vars(stream)["_iterator"] = await wait_for_output_async(events)
    return stream
