"""An answer as a Response."""

from collections.abc import Iterable, Iterator

from .answers import CITATION, CREATED, Answer, logprobs
from .meaning import Json
from .scenarios import Scenario, always, may_get_commentary

CUT_REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}
AFTER = "_after_"


def reasoning_behind(item_id: str) -> str | None:
    """The id of the reasoning item that led to an item. Ids carry it, so that the server needs no memory."""
    return item_id.partition(AFTER)[2] or None


def write_response(answer: Answer, meaning: Json, scenario: Scenario, *, encrypts: bool) -> Json:
    status = "incomplete" if answer.cut else "completed"
    output: list[Json] = []
    suffix = ""
    if scenario.reasons:
        summary = [{"type": "summary_text", "text": "Weighing the options."}]
        reasoning: Json = {"type": "reasoning", "id": f"rs_{answer.seed:x}", "summary": summary}
        output.append(reasoning | ({"encrypted_content": "sealed"} if encrypts else {}))
        suffix = AFTER + reasoning["id"]
    for index, (prefix, item) in enumerate(items(answer, meaning, scenario, status)):
        output.append({"id": f"{prefix}_{answer.seed:x}{index}{suffix}"} | item)
        if prefix == "msg" and scenario.repeats == "message" and may_get_commentary(meaning):
            output.append(output[-1])
    return {
        "id": f"resp_{answer.seed:x}",
        "object": "response",
        "created_at": CREATED,
        "model": meaning["model"],
        "service_tier": "default",
        "status": status,
        "error": None,
        "incomplete_details": {"reason": CUT_REASONS[answer.cut]} if answer.cut else None,
        "output": output,
        "tools": [],
        "tool_choice": "auto",
        "parallel_tool_calls": meaning.get("parallel_tool_calls", True),
        "usage": write_usage(answer) if scenario.reports_usage else None,
    }


def write_usage(answer: Answer) -> Json:
    read, cached, written, reasoned = answer.tokens
    return {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": 1},
        "output_tokens": written,
        "output_tokens_details": {"reasoning_tokens": reasoned},
        "total_tokens": read + written,
    }


def pending(response: Json) -> Json:
    return response | {"status": "in_progress", "output": [], "usage": None, "incomplete_details": None}


def failed(response: Json, cause: Json | None) -> Json:
    return pending(response) | {"status": "failed", "error": cause}


def items(answer: Answer, meaning: Json, scenario: Scenario, status: str) -> Iterator[tuple[str, Json]]:
    """Each item after the reasoning, with the prefix of its id."""
    message: Json = {"type": "message", "role": "assistant", "status": status}
    if answer.searched:
        yield "ws", {"type": "web_search_call", "status": "completed", "action": {"type": "search", "query": "news"}}
    # What Chat says in place of commentary beside a call is not known, so only a forced scenario has both.
    if scenario.comments_on(meaning) and (not answer.calls or scenario.comments_on is always):
        yield "msg", message | {"phase": "commentary", "content": [text_part("First, a look at the question.")]}
        message["phase"] = "final_answer"
    if answer.refusal:
        yield "msg", message | {"content": [{"type": "refusal", "refusal": answer.refusal}]}
    if answer.text:
        citations = [{"type": "url_citation"} | CITATION] if answer.searched else []
        scores = logprobs(answer.text, meaning) if "logprobs" in meaning else []
        yield "msg", message | {"content": [text_part(answer.text, citations, scores)]}
    for call in answer.calls:
        item = {"call_id": call.id, "name": call.name}
        if call.kind == "function":
            yield "fc", item | {"type": "function_call", "arguments": call.payload, "status": status}
        else:
            yield "ctc", item | {"type": "custom_tool_call", "input": call.payload}


def text_part(text: str, citations: Iterable[Json] = (), scores: Iterable[Json] = ()) -> Json:
    return {"type": "output_text", "text": text, "annotations": list(citations), "logprobs": list(scores)}
