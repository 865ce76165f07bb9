"""`--force`: what would have held a call becomes a marker at the place that is left to the user.

vendor.record(reply)
# TODO(to-responses): forced-use: ... reply is given to vendor.record(). It is a Response now: ...
vendor.record(reply)
"""

from __future__ import annotations

import ast
from typing import TYPE_CHECKING

from to_responses.chat.sites import Site
from to_responses.model import DECISIONS, FORCED, FORCED_USE, Hold
from to_responses.python.flow.values import Use
from to_responses.python.index.module import in_test, module_of
from to_responses.python.source.nodes import inside
from to_responses.python.source.shapes import last_name

if TYPE_CHECKING:
    from to_responses.rules.base import Draft, Reason

_NEVER = {"excluded", "internal-error", "kept-neighbour", "old-sdk"}
_NEW_FIELDS = "output_text, output and usage.input_tokens"
_HAND_ON = f"It is a Response now: hand on its text, or make that code read {_NEW_FIELDS}."
_ADVICE = {
    "escapes": _HAND_ON,
    "unknown-callers": f"They get a Response now: return its text, or make them read {_NEW_FIELDS}.",
    "too-far": f"It is a Response now: make the code further on read {_NEW_FIELDS}.",
    "unparsable": f"It is a Response now: make that file read {_NEW_FIELDS}.",
    "untraced-read": f"If it does, read {_NEW_FIELDS} instead.",
    "serialised": "Write out the fields you need, such as output_text, under the keys that their reader expects.",
    "mixed-results": "This code now reads a Response, so give the other source a reader of its own.",
    "unknown-use": f"It comes from Responses now: rewrite this with {_NEW_FIELDS}.",
    "shared-history": "That entry is a dict now: read it by key.",
    "no-equivalent": "Remove it, or get that value another way.",
    "chat-keyword": "Check the keywords of this call, which are those of responses.create now.",
    "n": "The call now gives one: repeat it for each answer you need.",
    "stream-loop": "It was rewritten for Responses all the same: check that it still does what it should.",
    "stream-helper": "Test event.type for response.output_text.delta, and read event.delta.",
    "mixed-clients": "Call responses.create only on OpenAI's client, and keep the old call for the other.",
    "unknown-client": "Check that it has responses.create.",
    "unsupported-host": "Send this call to a host that does.",
    "unsupported-model": "Choose a model that it serves.",
    "message-part": "Remove it.",
    "method-reference": "Make that code use responses.create too.",
}
"""What to write, where that is not what a hold's marker says."""
_FOR_A_CHUNK = "It is a StreamStep of the helpers now: use its text, tool_calls, finish_reason or usage."
_FOR_A_STREAM = "When streamed, it is a stream of Responses events now: hand on its text, or read it by event.type."


def can_force(reason: str, site: Site) -> bool:
    """Whether the call can still be written as a Responses call."""
    if reason != "method-reference":
        return reason not in _NEVER
    is_direct = site.invocation is not None and not site.invocation.mapped and inside(site.method, site.node)
    return is_direct and last_name(site.head) in ("chat", "beta")


def leave_to_the_user(draft: Draft, reason: Reason, at: ast.AST | None, fields: dict[str, str]) -> None:
    draft.notices.append("--force left markers where the code is not finished. `to-responses check` lists them.")
    if reason.decision:
        taken = f"--force took the decision {reason.decision}: {DECISIONS[reason.decision]}."
        draft.taken.add(reason.decision)
        draft.notices.append(taken)
        draft.notes.append((draft.site.node, Hold(FORCED, f"{taken} Check that, and delete this marker.")))
    else:
        draft.notes.append(_note(draft, reason, at, fields))


def _note(draft: Draft, reason: Reason, at: ast.AST | None, fields: dict[str, str]) -> tuple[ast.AST, Hold]:
    """The marker to leave in place of a hold. It stands at the call if the place itself cannot take one."""
    call = draft.site.node
    is_markable = at and hasattr(at, "lineno") and draft.run.program.project.writable(module_of(at).path)
    place = at if at and is_markable and not reason.shared else call
    cause, _, advice = reason.marker.format(where="here" if place is at else draft.where(at), **fields).partition(". ")
    message = f"{cause}. {_advice_for_streams(draft, reason, at) or _ADVICE.get(reason.name, advice)}"
    if _is_seen_when_mended(draft, reason, place):
        return place, Hold(FORCED_USE, message)
    return place, Hold(FORCED, f"{message} Then delete this marker.")


def _advice_for_streams(draft: Draft, reason: Reason, at: ast.AST | None) -> str | None:
    """A stream or a chunk that leaves view does not become a Response."""
    read = draft.run.results.reads.get(Use(at)) if at and reason.name in ("escapes", "serialised") else None
    if read and read.kind == "completion" and read.site.may_stream:
        return _FOR_A_STREAM
    return _FOR_A_CHUNK if read and read.kind == "chunk" else None


def _is_seen_when_mended(draft: Draft, reason: Reason, place: ast.AST) -> bool:
    """Whether the whole answer is handed on at a place that the audit looks at."""
    read = draft.run.results.reads.get(Use(place))
    is_whole = read is not None and read.kind in ("completion", "choice", "message") and place is not draft.site.node
    is_audited = not in_test(place) and not draft.site.module.is_test
    return reason.name in ("escapes", "serialised") and is_whole and is_audited
