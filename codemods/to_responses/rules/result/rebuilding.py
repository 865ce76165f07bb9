"""Under `--accept chat-shape`, a whole answer that other code needs as it was is rebuilt as a Chat completion.

reply = client.chat.completions.create(...)
reply = chat_completion(client.responses.create(...))
"""

import ast
from collections.abc import Callable
from dataclasses import replace

from to_responses.chat.results import Read, access
from to_responses.chat.showing import DUMPS
from to_responses.chat.sites import Site
from to_responses.chat.type_tests import NEVER_ON_A_RESULT
from to_responses.model import CHAT_SHAPE, Hold
from to_responses.python.flow import ask
from to_responses.python.flow.values import Use
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called
from to_responses.rules.base import Draft, Run
from to_responses.rules.client import hosts
from to_responses.rules.result import converting, failures

_MENDED = {
    "serialised", "escapes", "unknown-callers", "mixed-results", "unknown-use", "shared-history", "too-far",
    "untraced-read", "no-equivalent",
}  # fmt: skip
_LOST = {
    "_request_id",
    "system_fingerprint",
    "audio_tokens",
    "accepted_prediction_tokens",
    "rejected_prediction_tokens",
}
_HOSTS_OWN = {
    "reasoning_content", "reasoning_details", "native_finish_reason", "content_filter_results", "prompt_filter_results",
}  # fmt: skip
_OTHER_APIS_FIELDS = {"content", "text", "candidates", "output", "output_text", *NEVER_ON_A_RESULT, *DUMPS}
"""Code that serves several APIs looks for these on a whole answer. No host adds them to a completion."""
_ASYNC_CLIENTS = ("AsyncOpenAI", "AsyncAzureOpenAI", "AsyncClient")


def choose(run: Run, guarded: Callable[[Draft, Callable[[Draft], None]], None]) -> set[ast.AST]:
    """The calls to rebuild, once the rules for results have shown which are held."""
    if CHAT_SHAPE not in run.accept:
        return set()
    held = {site for draft in run.drafts.values() for hold in _mendable(draft) for site in _sites_behind(draft, hold)}
    fit: set[Site] = set()
    for site in (each for each in run.sites if each in held and each.node not in run.results.converted):
        guarded(run.drafts[site], lambda draft: fit.update([draft.site] * _can_rebuild(draft)))
    return {site.node for site in fit if fit.issuperset(run.sites_at[site.node])}


def offer(draft: Draft) -> None:
    """Name the decision in each hold that it would remove."""
    for hold in () if CHAT_SHAPE in draft.run.accept else _mendable(draft):
        drafts = [draft.run.drafts[site] for site in _sites_behind(draft, hold)]
        is_dumped = hold.reason == "serialised" and all(_is_a_dump(draft, each) for each in draft.places[hold])
        if is_dumped or all(map(_can_rebuild, drafts)):
            new = replace(hold, message=f"{hold.message} Or rerun with --accept {CHAT_SHAPE}.", decision=CHAT_SHAPE)
            draft.holds = {new if each == hold else each: None for each in draft.holds}
            draft.places[new] = draft.places.pop(hold)


def rewrite(draft: Draft) -> None:
    site = draft.site
    if site.node in draft.run.results.converted and (answer := failures.answer_at_the_call(site)):
        checked = "$raise_if_failed(@)" if failures.may_fail_quietly(draft) else "@"
        converting.rebuild(draft, answer, f"$chat_completion({checked})")


def dump(draft: Draft, read: Read) -> bool:
    """A result that is dumped is rebuilt just there, wherever the dump goes."""
    if is_done := CHAT_SHAPE in draft.run.accept and _can_dump(draft, read):
        converting.rebuild(draft, read.node, converting.DUMPED[read.kind])
    return is_done


def _can_dump(draft: Draft, read: Read) -> bool:
    drafts = [draft.run.drafts[site] for site in read.sites]
    return read.kind in converting.DUMPED and all(map(_loses_nothing_in_view, drafts))


def _is_a_dump(draft: Draft, node: ast.AST) -> bool:
    read, found = draft.run.results.reads.get(Use(node)), access(node)
    return bool(read and found and found.style == "attribute" and called(found.node) and _can_dump(draft, read))


def _mendable(draft: Draft) -> list[Hold]:
    return [hold for hold in draft.holds if hold.reason in _MENDED and not hold.decision]


def _sites_behind(draft: Draft, hold: Hold) -> set[Site]:
    reads = filter(None, (draft.run.results.reads.get(Use(each)) for each in draft.places[hold]))
    return {draft.site, *(site for read in reads for site in read.sites)}


def _can_rebuild(draft: Draft) -> bool:
    """Options that are out of view may ask for a stream, or for a field that is not rebuilt."""
    site = draft.site
    is_plain = site in draft.run.results.followed and not (site.may_stream or site.request.unseen)
    is_read_as_raw = any(read.kind == "raw" for read in draft.run.results.by_site[site])
    return is_plain and not is_read_as_raw and _is_answered_at_the_call(site) and _loses_nothing_in_view(draft)


def _is_answered_at_the_call(site: Site) -> bool:
    call = site.invocation
    if not call or call.callee is not call.node.func or not failures.answer_at_the_call(site):
        return False
    is_traced = ask.objects(site.client).must(lambda each: each.is_mock or each.name.startswith("openai"))
    may_be_async = not is_traced and any(site.module.program.having("names", each, 0) for each in _ASYNC_CLIENTS)
    return isinstance(parent(site.node), ast.Await) or not may_be_async


def _loses_nothing_in_view(draft: Draft) -> bool:
    if not (converting.has_plain_message(draft) and converting.has_plain_choice(draft)):
        return False
    from_openai = hosts.is_openai_itself(draft)
    if _names_what_is_lost(draft.site.module.program, from_openai):
        return False
    return not any(_is_lost(read, from_openai) for read in draft.run.results.by_site[draft.site])


def _is_lost(read: Read, from_openai: bool) -> bool:
    found = access(read.node)
    is_for_another_api = found is not None and read.kind == "completion" and found.name in _OTHER_APIS_FIELDS
    return not is_for_another_api and converting.reads_what_is_lost(read, from_openai)


@remembered
def _names_what_is_lost(program: Program, from_openai: bool) -> bool:
    """A result may get further than it is followed, so any mention outside tests counts."""
    names = _LOST if from_openai else _LOST | _HOSTS_OWN
    paths = {path for name in names for column in ("attributes", "strings") for path in program.having(column, name)}
    paths.update(each.path for each in program.modules(program.mentioning("chatcmpl")) if _has_the_prefix(each))
    return not all(map(program.is_test, paths))


def _has_the_prefix(module: Module) -> bool:
    return any(str(each.value).lstrip("^").startswith("chatcmpl") for each in module.strings)
