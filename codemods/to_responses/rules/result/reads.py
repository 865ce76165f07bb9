"""Each use of a result. A use that no rule here understands holds the flow."""

import ast
from collections.abc import Callable
from functools import partial

from to_responses.chat import sharing
from to_responses.chat.results import WHOLE_ANSWER, Access, Read, access, consumer_of, key_probe
from to_responses.chat.showing import DUMPS, is_only_shown
from to_responses.chat.type_tests import NEVER_ON_A_RESULT
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import EACH, At
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, is_argument_of, last_name, passed_to, presence_test
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason, Run
from to_responses.rules.client import hosts
from to_responses.rules.request import history
from to_responses.rules.result import (
    aliases,
    annotations,
    answers,
    choices,
    converting,
    escapes,
    sources,
    text,
    tool_calls,
    untraced,
)
from to_responses.rules.result.accesses import rewrite_access
from to_responses.rules.result.escapes import ESCAPES, SERIALISED, TOO_FAR, UNKNOWN_CALLERS, UNKNOWN_USE
from to_responses.rules.result.fields import CHUNK_KINDS, FIELDS
from to_responses.rules.result.sources import MIXED_RESULTS
from to_responses.rules.result.untraced import UNTRACED
from to_responses.rules.sdk_0x import old_results
from to_responses.rules.stream import chunk_reads, streams

Guarded = Callable[[Draft, Callable[[Draft], None], ast.AST], None]

NO_EQUIVALENT = Reason(
    "no-equivalent",
    "{name} is read {where}, and has no counterpart at that point in Responses. Remove that read, or keep the call.",
)

ABOUT_THE_RESULT = {
    each.name for each in (SERIALISED, ESCAPES, UNKNOWN_CALLERS, MIXED_RESULTS, NO_EQUIVALENT, UNKNOWN_USE, UNTRACED)
}
"""One of these often causes the others further on, so a call is marked with only the first."""

_SPECIAL: dict[tuple[str, str], Callable[[Draft, Read, Access], None]] = {
    ("completion", "choices"): choices.rewrite,
    ("choice", "finish_reason"): answers.finish_reason,
    ("message", "content"): text.rewrite,
    ("logprobs", "content"): answers.logprobs,
    ("citation", "end_index"): answers.end_index,
    ("message", "tool_calls"): tool_calls.calls,
    ("message", "function_call"): tool_calls.legacy_call,
    ("tool_call", "type"): tool_calls.call_type,
    ("event", "type"): streams.helper_event_type,
}


def choose_conversions(run: Run, guarded: Guarded) -> None:
    """The smallest part that will do is converted: a message only if converting its tool calls is not enough."""
    for fields in (("usage", "tool_calls"), ("message",)):
        if parts := converting.choose(
            run, fields, lambda draft, read: guarded(draft, partial(_rewrite, read=read), read.node)
        ):
            run.results = run.results.converting(parts, run.sites, run.faults)
    run.results.optional_texts.clear()


def rewrite_all(run: Run, guarded: Guarded) -> None:
    for read in run.results.reads.values():
        draft = run.drafts[read.site]
        draft.join(read.sites, sources.SHARED_READER, read.node)
        guarded(draft, partial(_rewrite, read=read), read.node)
    for alias, sites in run.results.aliases.items():
        guarded(run.drafts[next(iter(sites))], partial(_retype, alias=alias), alias)
    for draft in run.drafts.values():
        guarded(draft, untraced.check, draft.site.node)
    for draft in run.drafts.values():
        _prefer_a_cause_to_a_limit(draft)


def _retype(draft: Draft, alias: ast.AST) -> None:
    if (annotation := sharing.annotation_at(alias)) and annotations.retype(draft, annotation):
        draft.join(draft.run.results.aliases[alias], sources.SHARED_READER, alias)
        sources.check(draft, alias, or_container=True)


def _prefer_a_cause_to_a_limit(draft: Draft) -> None:
    """A limit is the reason only if nothing else holds the result, since the user can act on anything else."""
    limits = [hold for hold in draft.holds if hold.reason == TOO_FAR.name]
    readers = {draft.site, *(read.site for read in draft.run.results.by_site[draft.site])} if limits else ()
    if any(hold.reason in ABOUT_THE_RESULT for site in readers for hold in draft.run.drafts[site].holds):
        draft.holds = {hold: None for hold in draft.holds if hold not in limits}


def _rewrite(draft: Draft, read: Read) -> None:
    node, path = read.use
    found = access(node)
    if any(history.joins_history(kind, At(node, path), draft.run.sites_at) for kind in read.kinds):
        sources.check(draft, node, path)
        history.rewrite_entry(draft, read)
    elif not (found and found.name in FIELDS[read.kind] and not path) and is_only_shown(node):
        draft.differences.add("printed-object")
        is_part = read.kind in ("choice", "message") and not path and not found
        if is_part and not draft.run.results.origins(node).others.may():
            draft.moved.reads.add("output")
            draft.wrap(node, "@.output")
    elif path and set(read.kinds) == {"chunk"} and (presence_test(node) or is_argument_of(node, "len")):
        return
    elif path or len(read.kinds) > 1:
        escapes.hold_use(draft, node)
    elif read.kind in WHOLE_ANSWER and not draft.site.old and _is_searched_for_a_key(node):
        return
    elif chunk_reads.is_dict_read(draft, read):
        sources.check(draft, node)
    elif found:
        _rewrite_field(draft, read, found)
    elif read.kind in ("completion", "manager") and consumer_of(node):
        sources.check(draft, node)
        streams.rewrite(draft, read)
    elif presence_test(node) or isinstance(parent(node), ast.BoolOp):
        _rewrite_test(draft, read)
    elif (call := passed_to(node)) and ask.external_name(call.func) == "builtins.isinstance" and call.args[0] is node:
        _rewrite_class_test(draft, node, call.args[1])
    elif (
        call
        and ask.external_name(call.func) == "builtins.dict"
        and call.args == [node]
        and history.dump(draft, read, call)
    ):
        sources.check(draft, node)
    elif read.kind == "fragment_function" and last_name(parent(node)) in FIELDS[read.kind]:
        return
    elif not isinstance(parent(node), ast.withitem):
        escapes.hold_use(draft, node)


def _is_searched_for_a_key(node: ast.AST) -> bool:
    """`"key" in result` is false in both APIs, since going through a model gives pairs."""
    probe = key_probe(node) if isinstance(node, ast.expr) else None
    return probe is not None and parent(node) is probe.node


def _rewrite_test(draft: Draft, read: Read) -> None:
    """A test of a value that may be None for reasons of the program's own stays as it is."""
    node = read.node
    if read.kind == "logprobs":
        sources.check(draft, node)
        answers.guard_logprobs(draft, node)
    elif read.kind in ("choice", "message") and not draft.run.results.origins(node).others.may():
        sources.check(draft, node)
        choices.guard(draft, node, code("@", node))
    elif read.kind == "fragment_function" and getattr(node, "attr", "") == "function":
        chunk_reads.fold_presence(draft, node)


def _rewrite_class_test(draft: Draft, node: ast.AST, classes: ast.expr) -> None:
    """`isinstance` must name each Chat type itself, so that it can be replaced."""
    for each in getattr(classes, "elts", [classes]):
        if annotations.retype(draft, each):
            sources.check(draft, node)
        elif draft.site.old:
            old_results.check_class_test(draft, each)
        elif _may_name_a_chat_type(each):
            draft.hold(UNKNOWN_USE, node, value=escapes.spelling(node))


def _may_name_a_chat_type(classes: ast.expr) -> bool:
    found = ask.origins(classes).then(
        lambda each: ask.origins(each.node, (EACH,)) if isinstance(each.node, ast.Tuple) else Answer([each])
    )
    return found.may(lambda each: each.name.startswith("openai.types"))


def _rewrite_field(draft: Draft, read: Read, found: Access) -> None:
    field = FIELDS[read.kind].get(found.name)
    if found.name in DUMPS and found.style == "hasattr":
        return
    if found.name in DUMPS or found.name == "__dict__":
        _rewrite_dump(draft, read, found)
        return
    if not field and _is_idle_probe(draft, read, found):
        return
    if not field:
        draft.hold(NO_EQUIVALENT, read.node, name=found.name)
        return
    if (found.style in ("key", "get", "in") and not draft.site.old) or (
        field.gives and field.gives.call and not called(found.node)
    ):
        draft.hold(UNKNOWN_USE, read.node, value=escapes.spelling(found.node))
    if field.to != f"@.{found.name}" or field.gives or draft.site.old:
        sources.check(draft, read.node)
    if (read.kind, found.name) == ("completion", "id"):
        answers.check_id(draft, found)
    if found.name == "model":
        answers.check_model(draft, read, found)
    if found.name == "cache_write_tokens":
        draft.floor = max(draft.floor, (2, 45, 0))
    draft.moved.reads.update(field.reads)
    if found.node in draft.run.results.converted:
        converting.convert(draft, read, found)
    elif field.to is not None:
        rewrite_access(draft, found, field.to)
        aliases.inline(draft, found.node, draft.run.results)
    elif read.kind not in CHUNK_KINDS:
        _SPECIAL[read.kind, found.name](draft, read, found)


def _rewrite_dump(draft: Draft, read: Read, found: Access) -> None:
    sources.check(draft, read.node)
    call = called(found.node) if found.style == "attribute" else None
    if call and read.kind in converting.DUMPED and converting.convert_dump(draft, read, call):
        return
    gives_a_dict = found.name in ("model_dump", "to_dict", "dict")
    if not (call and gives_a_dict and (tool_calls.dump(draft, read, call) or history.dump(draft, read, call))):
        draft.hold(SERIALISED, read.node, value=escapes.spelling(read.node))


def _is_idle_probe(draft: Draft, read: Read, found: Access) -> bool:
    """Whether a probe has the same answer in both APIs, such as one for a stream or for another vendor's field."""
    if found.style != "hasattr" and not (found.style == "getattr" and found.default):
        return False
    if draft.site.old and found.name in NEVER_ON_A_RESULT:
        return False
    from_openai = all(hosts.is_openai_itself(draft.run.drafts[site]) for site in read.sites)
    return found.name in (*NEVER_ON_A_RESULT, "__aiter__") or (found.name == "reasoning_content" and from_openai)
