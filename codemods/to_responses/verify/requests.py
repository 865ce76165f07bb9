"""A run's requests, in the form in which they are compared and shown."""

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from to_responses.standin.meaning import Json
from to_responses.standin.traffic import Exchange
from to_responses.verify.noise import steady

LOWEST_TOKEN_LIMIT = 16
# The parts of a request's meaning that each decision changes.
EXCUSED = {
    "seed": ["seed"],
    "stop": ["stop"],
    "penalties": ["frequency_penalty", "presence_penalty"],
    "history": ["store"],
}
SECRET = ("key", "headers", "query")
NAMES = {"turns": "messages", "token_limit": "token limit", "key": "API key", "base": "base URL"}


def without_replays(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """Leave out each Responses request that failed and that its sender then made again on Chat, as the switch does."""
    kept = []
    for index, exchange in enumerate(exchanges):
        later = (each for each in exchanges[index + 1 :] if each.runner == exchange.runner)
        again = next(later, None) if exchange.api == "responses" and (exchange.failed or exchange.refusal) else None
        if not (again and again.api == "chat" and again.lines == exchange.lines):
            kept.append(exchange)
    return kept


def is_concurrent(exchanges: Sequence[Exchange]) -> bool:
    return len({each.runner for each in exchanges}) > 1


def was_retried(exchanges: Sequence[Exchange]) -> bool:
    """Whether a request that failed was sent again."""
    seen: list[Json] = []
    for exchange in exchanges:
        if exchange.meaning in seen:
            return True
        seen += [exchange.meaning] if exchange.failed else []
    return False


def fields(exchange: Exchange, accepted: Collection[str]) -> dict[str, str]:
    """Each value in a request's meaning by its path, less what an accepted decision changes."""

    def accepts(decision: str) -> bool:
        return decision in accepted or ("all" in accepted and decision != "history")

    excused = {key for decision, keys in EXCUSED.items() if accepts(decision) for key in keys}
    meaning = {key: value for key, value in exchange.meaning.items() if key not in excused}
    if accepts("search-model") and "search" in meaning:
        del meaning["model"]
    if "token_limit" in meaning:  # Responses takes no lower one. A note says so.
        meaning["token_limit"] = max(meaning["token_limit"], LOWEST_TOKEN_LIMIT)
    meaning["turns"] = [_turn(turn, not accepts("message-name")) for turn in meaning.get("turns", ())]
    # The stand-in refuses an Azure version that lacks the API, so any other is as good as the one before.
    meaning["query"] = {key: value for key, value in meaning.get("query", {}).items() if key != "api-version"}
    return {
        path: _fingerprint(text) if key in SECRET else text
        for key, value in meaning.items()
        for path, text in _leaves(NAMES.get(key, key), value)
    }


def _turn(turn: Json, with_speaker: bool) -> Json:
    shown = {key: value for key, value in turn.items() if with_speaker or key != "speaker"}
    return shown | {"role": "system"} if turn.get("role") == "developer" else shown


def _leaves(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(f"{path}.{key}", inner)
    elif isinstance(value, list):
        for index, inner in enumerate(value):
            yield from _leaves(f"{path}[{index}]", inner)
    else:
        value = int(value) if isinstance(value, float) and value.is_integer() else value
        yield path, json.dumps(steady(value) if isinstance(value, str) else value, ensure_ascii=False)


def _fingerprint(secret: str) -> str:
    return f"<hidden {hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:6]}>"
