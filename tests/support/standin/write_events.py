"""A Response as the events of a stream."""

from .answers import fragments
from .scenarios import STREAM_ERROR

# By type of item or part: the field that arrives in pieces, and the name of its events.
STREAMED = {
    "function_call": ("arguments", "response.function_call_arguments"),
    "custom_tool_call": ("input", "response.custom_tool_call_input"),
    "output_text": ("text", "response.output_text"),
    "refusal": ("refusal", "response.refusal"),
    "summary_text": ("text", "response.reasoning_summary_text"),
}


def write_events(response, scenario):
    pending = response | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}
    events = [{"type": f"response.{state}", "response": pending} for state in ("created", "in_progress")]
    for index, item in enumerate(response["output"]):
        events += [event | {"output_index": index} for event in item_events(item)]
    if scenario.stream_failure:
        while events[-1]["type"].endswith(".done"):
            events.pop()
    events += {
        None: [{"type": f"response.{response['status']}", "response": response}],
        "failed": [{"type": "response.failed", "response": pending | {"status": "failed", "error": STREAM_ERROR}}],
        "error": [{"type": "error", "param": None} | STREAM_ERROR],
        "nested-error": [{"type": "error", "error": STREAM_ERROR}],
        "unfinished": [],
    }[scenario.stream_failure]
    return [event | {"sequence_number": number} for number, event in enumerate(events)]


def item_events(item):
    inner = []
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


def part_events(part, name):
    return [
        {"type": f"{name}.added", "part": emptied(part)},
        *piece_events(part),
        {"type": f"{name}.done", "part": part},
    ]


def piece_events(whole):
    field, name = STREAMED[whole["type"]]
    extra = {"logprobs": []} if whole["type"] == "output_text" else {}
    for piece in fragments(whole[field]):
        yield {"type": f"{name}.delta", "delta": piece} | extra
    for index, annotation in enumerate(whole.get("annotations", ())):
        yield {"type": f"{name}.annotation.added", "annotation": annotation, "annotation_index": index}
    yield {"type": f"{name}.done", field: whole[field]} | extra


def emptied(whole):
    """An item or part as it is first announced."""
    blank = {key: [] for key, value in whole.items() if isinstance(value, list)}
    if whole["type"] in STREAMED:
        blank[STREAMED[whole["type"]][0]] = ""
    if "status" in whole:
        blank["status"] = "in_progress"
    return {key: value for key, value in whole.items() if key != "encrypted_content"} | blank
