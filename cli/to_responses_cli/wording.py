"""Phrases that several commands share."""

from collections.abc import Collection
from difflib import get_close_matches

from to_responses.model import Call, Hold


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def files_changed(number: int, written: bool) -> str:
    if not number:
        return "Nothing changed." if written else "Nothing to change."
    return f"Changed {counted(number, 'file')}." if written else f"--write would change {counted(number, 'file')}."


def place(call: Call) -> str:
    return f"{call.position} in {call.function}" if call.function else str(call.position)


def suggestion(name: str, known: Collection[str]) -> str:
    """A question about the nearest known name, with a space before it, or nothing."""
    return "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, known, n=1))


def verdicts(call: Call) -> list[Hold]:
    """What there is to say about a call: why it is held, or else its outcome."""
    return list(dict.fromkeys(call.holds)) or [Hold(call.outcome, _OUTCOMES[call.outcome])]


_OUTCOMES = {
    "auto": "`to-responses migrate` moves this call to the Responses API.",
    "manual": "This call has to be moved by hand.",
    "kept": "A `# to-responses: keep` comment leaves this call on Chat Completions.",
    "foreign": "This client looks like the openai SDK, but is something else.",
}
