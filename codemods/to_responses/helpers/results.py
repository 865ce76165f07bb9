"""Reading from a Response what a Chat completion had a field for."""

from typing import Any, Optional

from openai.types.responses import Response, ResponseOutputText


def final_text(response: Response) -> str:
    """Responses' `output_text`, less the commentary that newer models put first."""
    messages = [item for item in response.output if item.type == "message"]
    if len(messages) < 2:
        return response.output_text
    final = [m for m in messages if getattr(m, "phase", None) != "commentary"]
    parts = [(m.id, part) for m in final or messages for part in m.content]
    texts = [(key, p.text) for key, p in parts if p.type == "output_text"]
    # A message that comes twice counts once.
    return "".join(text for _, text in dict.fromkeys(texts))


def answer_text(response: Response) -> Optional[str]:
    """Responses' `output_text`, but None where Chat gave None, as for a refusal."""
    text = response.output_text  # unless: commentary
    text = final_text(response)  # part: commentary
    if text != "":
        return text
    if any(item.type == "function_call" for item in response.output):  # part: called
        return None
    if any(item.type == "custom_tool_call" for item in response.output):  # part: custom
        return None
    messages = [item for item in response.output if item.type == "message"]
    refused = any(part.type == "refusal" for item in messages for part in item.content)
    filtered = getattr(response.incomplete_details, "reason", None) == "content_filter"
    return None if refused or filtered else ""


def tool_calls_of(response: Response) -> Any:
    """The tool calls in a Responses answer; None if there are none."""
    kinds = ("function_call", "custom_tool_call")
    return [item for item in response.output if item.type in kinds] or None


def function_call_of(response: Response) -> Any:
    """The function call in a Responses answer; None if there is none."""
    calls = [item for item in response.output if item.type == "function_call"]
    return calls[0] if calls else None


def finish_reason(response: Response, for_calls: str = "tool_calls") -> Optional[str]:
    """Why a Responses answer ended, in the words of Chat Completions."""
    if response.status == "failed":
        return None
    if response.status == "incomplete":
        words = {"max_output_tokens": "length", "content_filter": "content_filter"}
        return words.get(getattr(response.incomplete_details, "reason", ""))
    if type(getattr(getattr(response, "tool_choice", ""), "name", None)) is str:  # part: named_tool
        return "stop"  # As Chat says when a tool was demanded by name.
    kinds = ("function_call", "custom_tool_call")
    return for_calls if any(item.type in kinds for item in response.output) else "stop"


def refusal_text(response: Response) -> Optional[str]:
    """The refusal in a Responses answer, if the model refused."""
    messages = [item for item in response.output if item.type == "message"]
    parts = [part for item in messages for part in item.content]
    return "".join(part.refusal for part in parts if part.type == "refusal") or None


def text_parts(response: Response) -> list[ResponseOutputText]:
    """The parts of a Responses answer that hold text."""
    messages = [item for item in response.output if item.type == "message"]
    parts = [part for item in messages for part in item.content]
    return [part for part in parts if part.type == "output_text"]


def token_logprobs(response: Response) -> list[Any]:
    """The log probabilities of a Responses answer, token by token."""
    return [entry for part in text_parts(response) for entry in part.logprobs or []]


def has_logprobs(response: Response) -> bool:
    """Whether a Responses answer has log probabilities, or no text to have them for."""
    return bool(token_logprobs(response)) or not response.output_text


def url_citations(response: Response) -> list[Any]:
    """The web pages that a Responses answer cites."""
    notes = [note for part in text_parts(response) for note in part.annotations]
    return [note for note in notes if note.type == "url_citation"]
