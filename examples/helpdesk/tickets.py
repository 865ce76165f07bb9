"""Summaries and draft replies for support tickets."""

from llm import MODEL, client


def summarise(ticket: str) -> None:
    response = client.chat.completions.create(
        model=MODEL,
        messages=[
            {"role": "system", "content": "Summarise the ticket in one sentence."},
            {"role": "user", "content": ticket},
        ],
        max_tokens=100,
    )
    print(response.choices[0].message.content)
    if response.usage:
        print(f"({response.usage.prompt_tokens} tokens in, {response.usage.completion_tokens} out)")


def draft_reply(ticket: str) -> None:
    stream = client.chat.completions.create(
        model=MODEL,
        messages=[{"role": "user", "content": f"Draft a friendly reply to: {ticket}"}],
        stream=True,
    )
    for chunk in stream:
        if chunk.choices[0].delta.content:
            print(chunk.choices[0].delta.content, end="")
    print()


def label(ticket: str) -> None:
    response = client.chat.completions.create(
        model=MODEL,
        messages=[{"role": "user", "content": f"Is this about billing, delivery or returns? {ticket}"}],
        seed=7,
    )
    print(response.choices[0].message.content)
