"""A part of a result that leaves view, is dumped, or shares a reader with other values gets Chat's shape back.

billing.record(reply.usage)
billing.record(chat_usage(reply.usage))
"""

import ast
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator

from to_responses.chat.results import Access, Part, Read, access
from to_responses.python.flow import ask
from to_responses.python.flow.values import EACH, Use
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, is_argument_of, presence_test
from to_responses.rules.base import Draft, Run
from to_responses.rules.client import hosts
from to_responses.rules.request import tools
from to_responses.rules.result import escapes, text, tool_calls
from to_responses.rules.result.accesses import rewrite_access
from to_responses.rules.result.fields import FIELDS, NO_EQUIVALENT

Rewrite = Callable[[Draft, Read], None]

CONVERTERS = {
    "usage": "$chat_usage(@.usage)",
    "tool_calls": "$chat_tool_calls[{}](@)",
    "message": "$chat_message[{}](@)",
}
DUMPED = {
    "completion": "$chat_completion(@)",
    "chunk": "$chat_chunk(@)",
    "chunk_choice": "$chat_chunk(@).choices[0]",
    "delta": "$chat_chunk(@).choices[0].delta",
}
_MENDED = {
    "serialised", "escapes", "unknown-callers", "mixed-results", "unknown-use", "no-equivalent", "shared-history",
    "too-far",
}  # fmt: skip
_OTHER_APIS_COUNTS = {
    "input_tokens", "output_tokens", "input_tokens_details", "output_tokens_details", "cache_read_input_tokens",
    "cache_creation_input_tokens", "prompt_token_count", "candidates_token_count", "total_token_count",
}  # fmt: skip
"""Code that serves several APIs reads these too. No host gives them in a Chat completion's usage."""


def choose(run: Run, fields: Collection[str], rewrite: Rewrite) -> set[ast.AST]:
    """The reads of some fields to convert. Those that reach the same code are converted together or not at all."""
    parts = [each for each in run.results.parts.values() if each.name in fields]
    chosen: set[ast.AST] = set()
    for group in _sharing_a_reader(parts):
        if all(_can_convert(run, each) for each in group) and any(_is_held(run, each, rewrite) for each in group):
            chosen.update(each.node for each in group)
    return chosen


def _sharing_a_reader(parts: list[Part]) -> Iterator[list[Part]]:
    parts_at: dict[Read, list[Part]] = defaultdict(list)
    for part in parts:
        for read in part.reads:
            parts_at[read].append(part)
    left = dict.fromkeys(parts)
    while left:
        group = [left.popitem()[0]]
        for part in group:
            for other in [other for read in part.reads for other in parts_at.pop(read, ())]:
                if other in left:
                    del left[other]
                    group.append(other)
        yield group


def _is_held(run: Run, part: Part, rewrite: Rewrite) -> bool:
    trial = Draft(run, next(iter(part.sites)), is_trial=True)
    for gap in part.gaps:
        escapes.hold_gap(trial, gap)
    for read in part.reads:
        rewrite(trial, read)
    is_faked = any(gap.why == "patched" for gap in part.gaps)
    return is_faked or bool(trial.notes) or any(hold.reason in _MENDED for hold in trial.holds)


def _can_convert(run: Run, part: Part) -> bool:
    drafts = [run.drafts[site] for site in part.sites]
    if (part.is_streamed and part.name != "usage") or any(site.old or site in run.faults for site in part.sites):
        return False
    if part.name != "usage" and any(each.site.name != "create" or tools.is_legacy(each) for each in drafts):
        return False
    from_openai = all(map(hosts.is_openai_itself, drafts))
    if part.name == "message" and not (from_openai and all(map(_has_plain_message, drafts))):
        return False
    fields = [(part.name, part.node), *((each.name, each.node) for read in part.reads if (each := access(read.node)))]
    if any(name == "tool_calls" and tool_calls.change_to(node) for name, node in fields):
        return False
    return not any(_changes_it(read.node) or _reads_what_is_lost(read, from_openai) for read in part.reads)


def _has_plain_message(draft: Draft) -> bool:
    return not draft.site.request.may_be_true("web_search_options") and not hosts.models_if_mentioned(draft, "search")


def _changes_it(node: ast.AST) -> bool:
    """Each conversion makes a copy, so a change would not show at the next read."""
    above = parent(node)
    is_stored_to = isinstance(above, ast.Attribute | ast.Subscript) and not isinstance(above.ctx, ast.Load)
    return is_stored_to or is_argument_of(node, "setattr", "delattr")


def _reads_what_is_lost(read: Read, from_openai: bool) -> bool:
    """Whether a field may have had a value that Responses does not give. Other hosts add fields of their own."""
    found = access(read.node)
    if not found or read.use.path or found.name in FIELDS[read.kind] or called(found.node):
        return False
    is_never_sent = from_openai or found.name in (*_OTHER_APIS_COUNTS, "__dict__", "model_dump", "to_dict", "dict")
    return found.name in NO_EQUIVALENT.get(read.kind, ()) or not is_never_sent


def convert(draft: Draft, read: Read, found: Access) -> None:
    _note(draft)
    if found.name == "usage" and found.style == "getattr":
        draft.wrap(found.node, "$chat_usage(@)")
    else:
        parts = text.reply_parts(draft, read.sites)
        rewrite_access(draft, found, CONVERTERS[found.name].format(",".join(sorted(parts))))


def convert_dump(draft: Draft, read: Read, dump: ast.Call) -> bool:
    """Give a result Chat's shape for a dump. Only a part of a chunk from OpenAI itself may be more than looked into."""
    program = draft.site.module.program
    drafts = [draft.run.drafts[site] for site in read.sites]
    is_plain = all(_has_plain_message(each) and _has_plain_choice(each) for each in drafts)
    if not is_plain and not (read.kind == "completion" and _skips_the_choices(dump, drafts)):
        return False
    if program.having("strings", "system_fingerprint", 0):
        return False
    may_be_kept = read.kind not in ("completion", "chunk") and all(map(hosts.is_openai_itself, drafts))
    if not may_be_kept and not _is_only_looked_up(dump, read.kind):
        return False
    _note(draft)
    draft.differences.add("ids")
    draft.enclose(read.node, DUMPED[read.kind])
    return True


def _skips_the_choices(dump: ast.Call, drafts: list[Draft]) -> bool:
    """Whether only the other fields of a dump are read, such as `usage`."""
    is_current = not any(each.site.old for each in drafts)
    return is_current and ask.uses(dump).must(lambda use: (found := access(use.node)) and found.name != "choices")


def _has_plain_choice(draft: Draft) -> bool:
    site = draft.site
    return site.name == "create" and not (site.old or tools.is_legacy(draft) or site.request.may_be_true("logprobs"))


def _is_only_looked_up(node: ast.AST, kind: str, each: bool = False) -> bool:
    """Whether all that is done with a dumped value is to test it, and to look up fields that both APIs have."""

    def is_a_lookup(use: Use) -> bool:
        found = None if use.path else access(use.node)
        field = FIELDS[kind].get(found.name) if found and found.style in ("key", "get", "in") else None
        if not found or not field:
            return presence_test(use.node) is not None
        return found.is_probe or not field.gives or _is_only_looked_up(found.node, field.gives.kind, field.gives.each)

    return ask.uses(node, (EACH,) * each).must(is_a_lookup)


def _note(draft: Draft) -> None:
    draft.differences.add("chat-shape")
    draft.moved.reads.add("whole")
