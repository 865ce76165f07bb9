"""What `explain` and the docs say about each reason, finding and difference. Importing this loads no rule."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, TypeVar

from to_responses.model import DECISIONS

DIFFERENCES = {
    "empty-text": 'After a refusal the text is "" instead of None. No test or handler in view notices.',
    "empty-calls": "With no tool calls, the list is empty instead of None. No test or handler in view notices.",
    "chat-shape": "What is given Chat's shape back has None for its counts of audio and predicted tokens.",
    "ids": "A response's id starts with resp_ instead of chatcmpl-.",
    "azure-model": "On Azure, a response's model is the deployment's name.",
    "printed-object": "A printed or logged result shows the fields of a Response.",
    "token-limit": "A token limit under 16 becomes 16.",
    "cut-answer": "The stream helper raises another error for a cut answer. No handler tells the two apart.",
    "stream-pieces": "A stream is cut into other pieces, raises if it stops early, and is not retried by the SDK.",
    "converted-messages": "Messages from out of view are converted when sent, raising on audio or an unaccepted name.",
    "native-history": "If a reply is cut while the model reasons, the next request with that history is refused.",
    "search-model": "An ordinary model searches with the web_search tool, in place of the search model.",
    "citations": "A citation's end_index is one past its last character, and counts within its part of the text.",
    "old-sdk": "The current SDK retries twice on 429 and 5xx, and a handler may take an error that ended the program.",
}

Kind = Literal["reason", "finding"]
T = TypeVar("T")

_PACKAGES = ("rules", "test_doubles", "audit", "planning")

_SWITCH = (
    "Or leave the code as it is: after `to-responses switch`, an environment variable picks the API, and whatever\n"
    "Responses cannot serve still goes to Chat."
)
_NOT_FOR_THE_SWITCH = {"old-sdk"}

_INTRODUCTION = """\
# Reasons and findings

<!-- Generated from the rules and their pages by `pytest tests/test_catalog.py --update-fixtures`. -->

A **reason** holds a call on Chat Completions, under a marker that names it. After the fix, rerun `migrate`. To leave a
call on Chat for good, put `# to-responses: keep` on or above it.

A **finding** is a mistake in code that already calls Responses, and fails `check`. Only sure ones are reported: calls
in test files, and code behind a test of a value's type or of which API is in use, are left out.

`to-responses explain NAME` shows one entry. The examples assume `from openai import OpenAI` and `client = OpenAI()`.
"""


@dataclass(frozen=True)
class Topic:
    """`summary` is one line. `markdown` is the whole page."""

    name: str
    kind: Kind
    summary: str
    markdown: str


@cache
def topics() -> dict[str, Topic]:
    """Every reason and then every finding, by name."""
    from to_responses.audit.mistakes import Mistake
    from to_responses.rules.base import Reason

    reasons, mistakes = _constants(Reason), _constants(Mistake)
    found = {}
    for name in sorted({each.name for each in reasons}):
        own = [each for each in reasons if each.name == name]
        markers = [f"# TODO(to-responses): {name}: {each.marker}" for each in own]
        decisions = sorted({each.decision for each in own if each.decision})
        ways_on = [f"With `--accept {each}` you accept this instead: {DECISIONS[each]}." for each in decisions]
        if not all(each.decision for each in own) and name not in _NOT_FOR_THE_SWITCH:
            ways_on.append(_SWITCH)
        found[name] = _topic(name, "reason", markers, ways_on)
    for name in sorted({each.name for each in mistakes}):
        found[name] = _topic(name, "finding", [f"{name}: {each.message}" for each in mistakes if each.name == name], ())
    return found


def _constants(kind: type[T]) -> list[T]:
    """The module-level instances of a class in the rules, so that a new one needs no registering."""
    from importlib import import_module
    from pkgutil import walk_packages

    packages = [import_module(f"to_responses.{name}") for name in _PACKAGES]
    names = [each.name for package in packages for each in walk_packages(package.__path__, f"{package.__name__}.")]
    names += [package.__name__ for package in packages]
    return list(
        dict.fromkeys(each for name in names for each in vars(import_module(name)).values() if isinstance(each, kind))
    )


def _topic(name: str, kind: Kind, messages: Iterable[str], ways_on: Iterable[str]) -> Topic:
    """A page is a summary line, prose, and then the example from `Before:` on."""
    from importlib.resources import files

    page = files("to_responses").joinpath("pages", f"{name}.md").read_text(encoding="utf-8")
    summary, _, body = page.partition("\n\n")
    prose, before, example = body.partition("Before:\n")
    shown = "\n".join(sorted(messages))
    parts = [f"# {name}", summary, f"```text\n{shown}\n```", prose.strip(), *ways_on, before + example]
    return Topic(name, kind, summary, "\n\n".join(parts))


def reference() -> str:
    """The text of `docs/reasons.md`."""
    parts = [_INTRODUCTION]
    for kind in ("reason", "finding"):
        rows = [
            f"| [`{each.name}`](#{each.name}) | {each.summary} |\n" for each in topics().values() if each.kind == kind
        ]
        parts.append(f"| {kind.title()} | Meaning |\n|---|---|\n{''.join(rows)}")
    return "\n".join([*parts, *(f"#{each.markdown}" for each in topics().values())])
