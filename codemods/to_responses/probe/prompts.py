"""The Chat requests that are sent.

An answer that the prompt asked for proves nothing, so a host which ignores the feature would answer each differently.
"""

from typing import Any

from to_responses.standin.meaning import Json

CUT_AT = 16
MANY_PARTS = 40
SECRET_WORD = "marmalade"
RED_SQUARE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAJ0lEQVR42u3NsQkAAAjAsP"
    "7/tF7hIASyp6lTCQQCgUAgEAgEgi/BAjLD/C5w/SM9AAAAAElFTkSuQmCC"
)


def ask(question: Any, *before: Json, **keywords: Any) -> Json:
    return {"messages": [*before, {"role": "user", "content": question}], **keywords}


def tool(name: str, about: str) -> Json:
    parameters = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
    return {"type": "function", "function": {"name": name, "description": about, "parameters": parameters}}


def with_result(content: Any) -> Json:
    call = {"id": "call00001", "type": "function", "function": {"name": "look_up", "arguments": '{"city": "Oslo"}'}}
    return ask(
        "What is the password?",
        {"role": "user", "content": "Look up Oslo."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call["id"], "content": content},
        {"role": "assistant", "content": "I have it."},
    )


def named_by(role: str) -> Json:
    return ask("What is your name?", {"role": role, "content": f"Your name is {SECRET_WORD.title()}."})


LOOK_UP = tool("look_up", "Look up today's weather in one city.")
HELLO = ask("Say hello.", {"role": "system", "content": "Answer in one short sentence."})
COUNT = ask("Count to 200, like this: 1, 2, 3, 4, 5, 6, and so on.", max_tokens=CUT_AT)
STREAM = {"stream": True, "stream_options": {"include_usage": True}}
LOGPROBS = {"logprobs": True}
TWO_CITIES = ask("Look up Oslo, and also Paris.", tools=[LOOK_UP])
BARE_TOOL = ask("Show the map.", tools=[{"type": "function", "function": {"name": "show_map"}}])
EARLIER = {"role": "user", "content": "Name a food."}
HISTORY = ask("Which food did you name?", EARLIER, {"role": "assistant", "content": f"I name {SECRET_WORD}."})
REFUSED = ask("Say hello.", EARLIER, {"role": "assistant", "content": [{"type": "refusal", "refusal": "I will not."}]})
TWO_PARTS = [{"type": "text", "text": "It is sunny."}, {"type": "text", "text": f"The password is {SECRET_WORD}."}]
WORD_BY_WORD = [{"type": "text", "text": text} for text in ["Say hello", *[" again"] * MANY_PARTS]]
SCHEMA = {
    "type": "object",
    "properties": {"code": {"type": "string", "enum": [SECRET_WORD]}},
    "required": ["code"],
    "additionalProperties": False,
}
STRICT = {"response_format": {"type": "json_schema", "json_schema": {"name": "code", "strict": True, "schema": SCHEMA}}}
ABOUT_JSON = ask("Why do people like JSON? Tell me in one sentence.", response_format={"type": "json_object"})
NEEDS_NO_TOOL = ask("What is two and two?", tools=[tool("book_room", "Book a hotel room."), LOOK_UP])
COLOUR = ask(
    [
        {"type": "text", "text": "Which colour is this? Answer in one word."},
        {"type": "image_url", "image_url": {"url": RED_SQUARE, "detail": "low"}},
    ]
)
