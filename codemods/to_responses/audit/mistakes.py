"""The findings, by name."""

import ast
from dataclasses import dataclass

from to_responses.model import Finding
from to_responses.python.index.module import place, position


@dataclass(frozen=True)
class Mistake:
    """`message` says what to do, and may have `{fields}`. Several mistakes may share a name."""

    name: str
    message: str

    def at(self, node: ast.AST, cause: ast.AST | None = None, **fields: str) -> Finding:
        """The finding at `node`. `cause` fills `{where}` in the message."""
        where = "here" if cause is None or place(cause) == place(node) else f"in {place(cause)}"
        return Finding(position(node), self.name, self.message.format(where=where, **fields))


CHAT_FIELD = Mistake("chat-field", "This comes from Responses, and has no {field}. Use {instead}.")
FIRST_OUTPUT = Mistake(
    "first-output", "output[0] may be reasoning or a tool call. Read output_text, or test the item's type."
)
CHAT_KEYWORD = Mistake("chat-request", "Responses takes no {keyword}. {advice}")
CHAT_PART = Mistake("chat-request", "Responses takes no part of type {type}, as written {where}. Use {instead}.")
NESTED_SCHEMA = Mistake(
    "chat-request", "The format written {where} nests its schema as Chat does. Move the keys of json_schema up a level."
)
NESTED_TOOL = Mistake(
    "nested-tool", "The tool written {where} is nested as in Chat. Put its name and other keys beside its type."
)
TOOL_ROLE = Mistake(
    "tool-role", "Responses has no {role} role, as written {where}. Send a function_call_output item instead."
)
TOOL_CALLS = Mistake(
    "tool-role", "Responses has no tool_calls on a message, as written {where}. Send a function_call item for each."
)
ITEM_ID = Mistake("item-id", "The item's id is sent as call_id, so the output answers no call. Send its call_id.")
REPLAYED_HISTORY = Mistake(
    "replayed-history", "previous_response_id already brings the turns that input repeats. Send only the new ones."
)
DROPPED_INSTRUCTIONS = Mistake(
    "dropped-instructions",
    "previous_response_id does not carry over the instructions given {where}. Send them on every turn.",
)
