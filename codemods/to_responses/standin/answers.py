"""What the model says. It depends on the conversation, so a changed prompt shows in a program's output."""

import json
import re
import zlib
from dataclasses import dataclass, replace
from itertools import groupby, takewhile

from .examples import instance, word
from .meaning import Json
from .scenarios import Scenario

WRONG_SHAPE = '{"unexpected": []}'
TOKEN = re.compile(r"[\w.:/-]+")
QUOTED_KEY = re.compile(r"""["'](\w+)["']\s*:\s*(\[|\d|true|false)?""")
CREATED = 1_800_000_000
CITATION = {"url": "https://news.example/story", "title": "The story", "start_index": 1, "end_index": 5}


@dataclass(frozen=True)
class ToolCall:
    id: str
    kind: str
    name: str
    payload: str


@dataclass(frozen=True)
class Answer:
    seed: int
    text: str | None = None
    refusal: str | None = None
    calls: tuple[ToolCall, ...] = ()
    cut: str | None = None
    searched: bool = False

    @property
    def tokens(self) -> tuple[int, int, int, int]:
        """Read, of those cached, written, and of those spent on reasoning."""
        return 40 + self.seed % 50, 1 + self.seed % 7, 12 + self.seed % 20, 8 + self.seed % 3


def seed_of(meaning: Json) -> int:
    """A number for the conversation, less what may change between runs (times, ids) or by decision (speakers)."""
    turns = [{key: value for key, value in turn.items() if key != "speaker"} for turn in meaning["turns"]]
    text = json.dumps(turns, sort_keys=True).replace('"role": "developer"', '"role": "system"')
    steady = TOKEN.sub(lambda token: "" if sum(map(str.isdigit, token[0])) > 2 else token[0], text)
    return zlib.crc32(steady.encode())


def answer_to(meaning: Json, scenario: Scenario) -> Answer:
    answer = Answer(seed_of(meaning))
    if scenario.refuses:
        return replace(answer, refusal="That is not something I will do.")
    if tools := tools_to_call(meaning, scenario):
        calls = tuple(call_to(tool, answer.seed + index) for index, tool in enumerate(tools))
        if scenario.malformed_calls and not rounds_of_results(meaning):
            calls = tuple(replace(call, payload=call.payload[:-1]) for call in calls)
        return replace(
            answer, calls=calls, text="One moment." if scenario.reasons and "format" not in meaning else None
        )
    wanted = meaning.get("format")
    text = WRONG_SHAPE if wanted and scenario.breaks_schema else compose(meaning, answer.seed)
    text = scenario.says if scenario.says and scenario.matters_to(meaning) else text
    searched = meaning.get("search", {}).get("required", False)
    return replace(answer, text=text[: scenario.kept] if scenario.cut else text, cut=scenario.cut, searched=searched)


def tools_to_call(meaning: Json, scenario: Scenario) -> list[Json]:
    if "tools" not in meaning:
        return []
    choice = meaning["tool_choice"]
    volunteers = rounds_of_results(meaning) < {"none": 0, "two-rounds": 2}.get(scenario.calls, 1)
    if choice["mode"] == "none" or (choice["mode"] == "auto" and not volunteers):
        return []
    allowed = [tool for tool in meaning["tools"] if not choice["among"] or tool["name"] in choice["among"]]
    if scenario.calls == "one" or not meaning["parallel_tool_calls"]:
        return allowed[:1]
    return allowed * 2 if scenario.calls == "twice" else allowed


def rounds_of_results(meaning: Json) -> int:
    """How often tools have answered since the user last spoke."""
    since_user = takewhile(lambda turn: turn.get("role") != "user", reversed(meaning["turns"]))
    return sum(are_results for are_results, _ in groupby("answers" in turn for turn in since_user))


def call_to(tool: Json, seed: int) -> ToolCall:
    schema = tool.get("parameters", {"type": "object"})
    payload = word(seed) if tool["kind"] == "custom" else json.dumps(instance(schema, schema, seed))
    return ToolCall(f"call_{seed:x}", tool["kind"], tool["name"], payload)


def compose(meaning: Json, seed: int) -> str:
    wanted = meaning.get("format")
    if wanted is None:
        return f" Think of {word(seed)} and {word(seed // 11)}, number {seed % 1000}.\n"
    if wanted == "json":
        usual = {"label": word(seed), "rating": seed % 5, "tags": [word(seed + 1), word(seed + 2)]}
        return json.dumps(usual | keys_in_the_prompt(meaning, seed, besides=usual))
    schema = wanted.get("schema", {"type": "object"})
    return json.dumps(instance(schema, schema, seed))


def keys_in_the_prompt(meaning: Json, seed: int, besides: Json) -> Json:
    """JSON mode has no schema, but a prompt often shows an example, whose keys the program will read."""
    prompts = (part.get("text", "") for turn in meaning["turns"] for part in turn.get("parts", ()))
    values = {"": word(seed), "[": [word(seed)], "true": True, "false": False}
    found = QUOTED_KEY.findall(" ".join(prompts))
    return {key: values.get(start, 1 + seed % 9) for key, start in found if key not in besides}


def fragments(text: str | None) -> list[str]:
    """The tokens of a text, which are also the pieces that it is streamed in."""
    return [text[start : start + 7] for start in range(0, len(text), 7)] if text else []


def logprobs(text: str | None, meaning: Json) -> list[Json]:
    def score(token: str, rank: int) -> Json:
        return {"token": token, "bytes": list(token.encode()), "logprob": -(len(token.strip()) + rank) / 8}

    ranks = range(meaning.get("top_logprobs", 0))
    return [
        score(token, 0) | {"top_logprobs": [score(token + "'" * rank, rank) for rank in ranks]}
        for token in fragments(text)
    ]
