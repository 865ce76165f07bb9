"""Keeps keys out of the report, which quotes what a program prints and often ends up in a CI log."""

import os
import re
from collections.abc import Iterable
from dataclasses import replace

from to_responses.standin.traffic import Exchange
from to_responses.verify.environment import STAND_IN_KEY
from to_responses.verify.report import Difference, ScenarioResult

SECRET_NAME = re.compile(r".*(KEY|TOKEN|SECRET|PASSWORD)", re.IGNORECASE)
SHORTEST_SECRET = 12  # A shorter one is a placeholder, such as `ollama`, and may be an ordinary word.
_LOOKS_LIKE_A_KEY = rf"\b(?!{STAND_IN_KEY})sk-[\w-]{{{SHORTEST_SECRET},}}"


class Secrets:
    """The keys that requests carried, the values of variables named like a secret, and whatever looks like a key."""

    def __init__(self, exchanges: Iterable[Exchange]) -> None:
        known = {each.meaning.get("key", "").removeprefix("Bearer ") for each in exchanges}
        known |= {value for name, value in os.environ.items() if SECRET_NAME.fullmatch(name)}
        real = [each for each in known if len(each) >= SHORTEST_SECRET and not each.startswith(STAND_IN_KEY)]
        self.pattern = re.compile("|".join([*map(re.escape, sorted(real, key=len, reverse=True)), _LOOKS_LIKE_A_KEY]))

    def hide(self, text: str) -> str:
        return self.pattern.sub("[key]", text)

    def hide_in(self, result: ScenarioResult) -> ScenarioResult:
        def hidden(it: Difference) -> Difference:
            return replace(it, before=it.before and self.hide(it.before), after=it.after and self.hide(it.after))

        return replace(result, differences=tuple(map(hidden, result.differences)))
