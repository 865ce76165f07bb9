"""An agent that looks up orders."""

import json

from llm import MODEL, client

TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "order_status",
            "description": "Where an order is now",
            "parameters": {"type": "object", "properties": {"number": {"type": "string"}}},
        },
    },
]


def order_status(number: str) -> str:
    return f"Order {number} left the warehouse today."


def answer(question: str) -> None:
    messages = [{"role": "user", "content": question}]
    for _ in range(5):
        response = client.chat.completions.create(model=MODEL, messages=messages, tools=TOOLS)
        message = response.choices[0].message
        if not message.tool_calls:
            print(message.content)
            return
        messages.append(message)
        for call in message.tool_calls:
            result = order_status(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
