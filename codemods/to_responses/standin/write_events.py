"""A Response as the events of a stream."""

from collections.abc import Iterator

from .answers import fragments
from .meaning import Json
from .scenarios import STREAM_ERROR, Scenario
from .write_responses import failed, pending

# By type of item or part: the field that arrives in pieces, and the name of its events.
STREAMED = {
    "function_call": ("arguments", "response.function_call_arguments"),
    "custom_tool_call": ("input", "response.custom_tool_call_input"),
    "output_text": ("text", "response.output_text"),
    "refusal": ("refusal", "response.refusal"),
    "summary_text": ("text", "response.reasoning_summary_text"),
}


def write_events(response: Json, scenario: Scenario) -> list[Json]:
    events = opening(response)
    for index, item in enumerate(response["output"]):
        events += [event | {"output_index": 0 if scenario.local_server else index} for event in item_events(item)]
        if scenario.repeats == "event":
            events.append(events[-1])
    if scenario.stream_failure:
        while events[-1]["type"].endswith(".done"):
            events.pop()
    endings: dict[str | None, list[Json]] = {
        None: [{"type": f"response.{response['status']}", "response": response}],
        "failed": [{"type": "response.failed", "response": failed(response, STREAM_ERROR)}],
        "error": [{"type": "error", "param": None, **STREAM_ERROR}],
        "nested-error": [{"type": "error", "error": STREAM_ERROR}],
        "unfinished": [],
    }
    return numbered(events + endings[scenario.stream_failure])


def write_early_failure(response: Json, cause: Json, *, late: bool) -> list[Json]:
    """A stream that fails before any output. With `late`, the cause follows a `response.failed` that has none."""
    unexplained: list[Json] = [{"type": "response.failed", "response": failed(response, None)}] if late else []
    return numbered([*opening(response), *unexplained, {"type": "error", "error": cause | {"param": None}}])


def opening(response: Json) -> list[Json]:
    return [{"type": f"response.{state}", "response": pending(response)} for state in ("created", "in_progress")]


def numbered(events: list[Json]) -> list[Json]:
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def item_events(item: Json) -> list[Json]:
    inner: list[Json] = []
    if item["type"] in STREAMED:
        inner += piece_events(item)
    for index, part in enumerate(item.get("content", ())):
        inner += [event | {"content_index": index} for event in part_events(part, "response.content_part")]
    for index, part in enumerate(item.get("summary", ())):
        inner += [event | {"summary_index": index} for event in part_events(part, "response.reasoning_summary_part")]
    return [
        {"type": "response.output_item.added", "item": emptied(item)},
        *(event | {"item_id": item["id"]} for event in inner),
        {"type": "response.output_item.done", "item": item},
    ]


def part_events(part: Json, name: str) -> list[Json]:
    return [
        {"type": f"{name}.added", "part": emptied(part)},
        *piece_events(part),
        {"type": f"{name}.done", "part": part},
    ]


def piece_events(whole: Json) -> Iterator[Json]:
    field, name = STREAMED[whole["type"]]
    extra: Json = {"logprobs": []} if whole["type"] == "output_text" else {}
    for piece in fragments(whole[field]):
        yield {"type": f"{name}.delta", "delta": piece} | extra
    for index, annotation in enumerate(whole.get("annotations", ())):
        yield {"type": f"{name}.annotation.added", "annotation": annotation, "annotation_index": index}
    yield {"type": f"{name}.done", field: whole[field]} | extra


def emptied(whole: Json) -> Json:
    """An item or part as it is first announced."""
    blank: Json = {key: [] for key, value in whole.items() if isinstance(value, list)}
    if whole["type"] in STREAMED:
        blank[STREAMED[whole["type"]][0]] = ""
    if "status" in whole:
        blank["status"] = "in_progress"
    return {key: value for key, value in whole.items() if key != "encrypted_content"} | blank
