"""What is said of a double that is not rewritten: at its calls, and at the double once they move without it."""

import ast
from collections.abc import Iterable

from to_responses.chat.results import consumer_of, is_async
from to_responses.model import Hold
from to_responses.python.index.module import place, scope_of
from to_responses.python.source.nodes import statement_of
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import azure
from to_responses.rules.result.escapes import MIXED_WITH_FAKES
from to_responses.test_doubles.find import reach, running, words
from to_responses.test_doubles.find.doubles import Double, function_around
from to_responses.test_doubles.read.reading import ASSERTION

MOCKED = Reason(
    "mocked",
    "A test double in {path} cannot be rewritten, because of {part}. "
    "Rerun with --accept mocked, and update it by hand.",
    "mocked",
)
_ADVICE = {
    "method": "This double no longer intercepts the call. Mock responses.{method} instead, and return {builder}.",
    "http": "This double no longer intercepts the call. Answer {route} instead, with {body}.",
    "shared-method": "Some calls under this double may now use Responses. Mock responses.{method} too: {builder}.",
    "shared-http": "Some calls under this double may now use Responses. Answer {route} too, with {body}.",
    "module": "The code now uses Responses. Give this stub responses, and what the code imports from openai.",
    "bare": "The code now reads a Response, and a bare mock is not one. Have responses.{method} return {builder}.",
    "result": "The code now reads a Response. Where this stands for its result, give {builder}.",
    "rest": "The code now uses Responses, and this was not rewritten with it. Update {part}; a result is {builder}.",
    "assertion": "The mock now gets a Responses request, such as input= for messages=. Update {part}.",
    "types": "The code now reads the messages that it makes with openai.types. Give this mock the real `types`.",
    "read": "This now gets a Response. Read its output_text, output or usage.input_tokens.",
}
# A marker lasts as long as its file mentions Chat Completions, so beside any other double it must do so itself.
_UNTIL_DELETED = " Then delete this note on leaving Chat Completions."


def is_waived(draft: Draft) -> bool:
    return draft.waives(MOCKED)


def hold(drafts: Iterable[Draft], at: ast.AST, part: str) -> None:
    for draft in drafts:
        if not is_waived(draft):
            draft.hold(MOCKED, at, path=place(at), part=part)


def hold_files(drafts: Iterable[Draft], paths: list[str], part: str) -> None:
    """Files that cannot take a marker are named in the summary."""
    named = ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")
    how = " `to-responses fakes --convert FILE` converts a recording." if part == "a recording" else ""
    for draft in drafts:
        draft.hold(MOCKED, path=paths[0], part=part)
        draft.notices.append(f"Update or record again before you run the tests, as these imitate Chat: {named}.{how}")


def advice_for(double: Double, has_held_calls: bool) -> str:
    """A double may still serve a held call, or a framework."""
    if double.kind == "module":
        return "module"
    is_shared = has_held_calls or reach.meets_a_framework(double, reach.files_around(double.node))
    return "shared-" * is_shared + ("http" if double.kind in ("http", "requests") else "method")


class Marks:
    """The markers to leave in tests. A function gets one, at its first double, whichever of the calls move."""

    def __init__(self) -> None:
        self._found: dict[ast.AST, list[tuple[ast.AST, str, str, list[Draft]]]] = {}

    def add(self, node: ast.AST, drafts: list[Draft], advice: str, part: str = "") -> None:
        if not isinstance(node, ast.Module):
            self._found.setdefault(function_around(node) or scope_of(node).node, []).append(
                (node, advice, part, drafts)
            )

    def add_waived(self, draft: Draft) -> None:
        """The fakes and reads that the rules for results met in tests."""
        for reason, node in draft.waived:
            if reason.name == MOCKED.name and running.in_tests(node):
                self.add(node, [draft], "result" if reason is MIXED_WITH_FAKES else "read")

    def write(self) -> None:
        for every in self._found.values():
            marks = [each for each in every if not all(draft.holds for draft in each[3])] or every
            node, advice, part, _ = min(
                marks, key=lambda each: (each[1] in ("rest", "result", "assertion"), getattr(each[0], "lineno", 0))
            )
            drafts = list(dict.fromkeys(draft for *_, each in marks for draft in each))
            message = _message(_ADVICE[advice], part, drafts)
            if part != ASSERTION and any(each[2] == ASSERTION for each in marks):
                message += f" Update {ASSERTION} too: messages= is now input=."
            line = node if hasattr(statement_of(node), "body") else statement_of(node)
            names_chat = advice not in ("assertion", "bare", "types") and words.name_chat(line)
            note = Hold(MOCKED.name, message + _UNTIL_DELETED * (not names_chat), MOCKED.decision)
            for draft in drafts:
                draft.notes.append((node, note))
                draft.notices.append("Some test doubles have a mocked marker. `to-responses check` lists them.")


def _message(template: str, part: str, drafts: list[Draft]) -> str:
    sites = [each.site for each in drafts]
    builders = sorted(set(map(_builder, drafts)))
    is_azure = any(
        azure.is_azure(each.site.module, client) for each in drafts for client in each.run.clients[each.site]
    )
    bodies = sorted({"sse(...)" if each.may_stream else "response_json(...)" for each in sites})
    source = " from `to-responses fakes`"
    method = " and ".join(sorted({"create" if each.old else each.name for each in sites}))
    return template.format(
        method=method,
        builder=" or ".join(builders) + source,
        body=" or ".join(bodies) + source,
        part=part,
        route="/openai/responses (Azure's path, with no deployment)" if is_azure else "/responses",
    )


def _builder(draft: Draft) -> str:
    if not draft.site.may_stream:
        return "response(...)"
    consumers = filter(None, map(consumer_of, draft.run.results.streams(draft.site)))
    return "async_stream(...)" if any(map(is_async, consumers)) else "stream(...)"
