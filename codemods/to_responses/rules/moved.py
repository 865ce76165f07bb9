"""What a call does once it has moved. The rules fill this record, and test doubles are rewritten to suit it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

Part = Literal["output", "content", "message", "call", "text", "status", "details", "whole"]
"""What the code needs of a Response, beyond the fields that only change their names.

| Part | The code reads |
|---|---|
| output | `output`, and the `type` of its items |
| content | the `content` of a message in `output` |
| message | all that makes a Chat message: `output_text`, and each of the above and `call` |
| call | the `call_id`, `name` and `arguments` of every tool call |
| text | `output`, `incomplete_details` and the `content` of a message, if `output_text` is empty |
| status | `status` if it is there, to raise on "failed" |
| whole | every field of `usage`, of the tool calls or of the Response, to give them Chat's classes |
| details | the details of `usage` |
"""
Taken = Literal["text", "pieces", "events"]
"""What a loop takes from a stream: text, doing nothing with an empty piece; every piece, empty or not; or more."""
ALL_OPTIONS = "**"


@dataclass
class Moved:
    reads: set[Part] = field(default_factory=set)
    guards_choices: bool = False
    """Whether the code tests for an answer with no choices, which it now does by `status`."""
    streams: set[Taken] = field(default_factory=set)
    converted: set[str] = field(default_factory=set)
    """The Chat keywords whose values are copied or converted at run time, or `ALL_OPTIONS`."""
    builds_client: bool = False
    """Whether a call from before SDK 1.0 no longer goes through the module."""
    set_for_azure: set[str] = field(default_factory=set)
    """The keywords that a helper may set, if the method is bound to a real Azure client."""
    goes_raw: bool = False
    """Whether the call now goes through `with_raw_response`."""


def merged(records: Iterable[Moved]) -> Moved:
    """What any of several calls does."""
    found = Moved()
    for each in records:
        for name, value in vars(each).items():
            setattr(found, name, getattr(found, name) | value)
    return found
