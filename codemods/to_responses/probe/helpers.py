"""Runs the helpers that the patch writes into projects, so that a host is judged by the code that will meet it.

The tool has no `openai` of its own. The helpers need the SDK only for its types and errors, so blanks stand in for it.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest import mock

from to_responses.standin.meaning import Json

SDK_MODULES = ("openai", "openai.types", "openai.types.chat", "openai.types.responses")


class _Blank(Exception):
    code = type = None

    def __init__(self, *arguments: object, **keywords: object) -> None:
        super().__init__(*arguments[:1])


class _BlankModule(ModuleType):
    def __getattr__(self, name: str) -> type:
        return type(name, (_Blank,), {})


class _Model(SimpleNamespace):
    """Like the SDK's objects, it gives None for a field that the server left out."""

    def __getattr__(self, name: str) -> None:
        return None

    def to_dict(self) -> Json:
        return vars(self)


@contextmanager
def _blank_sdk() -> Iterator[None]:
    with mock.patch.dict(sys.modules, {name: _BlankModule(name) for name in SDK_MODULES}):
        yield


def _model(value: Any) -> Any:
    if isinstance(value, dict):
        return _Model(**{key: _model(inner) for key, inner in value.items()})
    return list(map(_model, value)) if isinstance(value, list) else value


def responses_request(chat_request: Json, *, typed_turns: bool) -> Json:
    with _blank_sdk():
        from to_responses.helpers.messages import with_types
        from to_responses.helpers.options import to_options

        request = to_options(chat_request)
        return request | {"input": with_types(request["input"])} if typed_turns else request


def stream_steps(events: list[Json]) -> list[Any]:
    """What a migrated loop gets from these events. Raises what it would raise."""
    with _blank_sdk():
        from to_responses.helpers.streams import checked_steps

        return list(checked_steps((_model(event) for event in events), usage=True, commentary=False))
