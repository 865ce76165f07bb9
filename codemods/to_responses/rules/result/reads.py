"""Each use of a result. A use that no rule here understands holds the flow."""

import ast
from collections.abc import Callable
from functools import partial

from to_responses.chat import sharing
from to_responses.chat.results import Access, Read, access, loop_over
from to_responses.chat.text_uses import DUMPS, is_only_shown
from to_responses.python.flow import origins
from to_responses.python.flow.values import EACH, At, Escape, Origin, Use
from to_responses.python.index.module import in_test, module_of
from to_responses.python.names.narrowing import NEVER_ON_A_RESULT
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import called, is_argument_of, last_name, passed_to, presence_test
from to_responses.rules.base import Draft, Reason, Run
from to_responses.rules.client import hosts
from to_responses.rules.request import history
from to_responses.rules.result import aliases, annotations, answers, tool_calls
from to_responses.rules.result.accesses import rewrite_access
from to_responses.rules.result.fields import CHUNK_KINDS, FIELDS
from to_responses.rules.stream import chunk_reads, streams

SERIALISED = Reason(
    "serialised", "The result is serialised {where}, and its keys would change. Write out the fields you need."
)
ESCAPES = Reason("escapes", "The result leaves view {where}: {how}. Pass on the text or the fields you need instead.")
UNKNOWN_CALLERS = Reason(
    "unknown-callers",
    "The result goes to callers that are not all in view: {how}. Return the text or the fields they need.",
)
TOO_FAR = Reason("too-far", "The result passes through more code than is followed. Move it by hand.")
UNPARSABLE = Reason("unparsable", "{path} may use the result, and cannot be parsed. Fix it and rerun.")
MIXED_RESULTS = Reason(
    "mixed-results", "The code that reads the result {where} also reads values from {other}. Give each its own reader."
)
MIXED_WITH_FAKES = Reason(
    "mocked", "{other} makes a fake result for this code. Update it by hand, and rerun with --accept mocked.", "mocked"
)
TESTED_RESULT = Reason(
    "mocked", "A test looks at the whole result {where}. Update it by hand, and rerun with --accept mocked.", "mocked"
)
NO_EQUIVALENT = Reason(
    "no-equivalent", "{name} is read {where}, and has no counterpart at that point in Responses. Remove that read."
)
UNKNOWN_USE = Reason(
    "unknown-use", "The result is used {where} in a way that has no safe rewrite. Read the fields you need from it."
)

ABOUT_THE_RESULT = {
    each.name for each in (SERIALISED, ESCAPES, UNKNOWN_CALLERS, MIXED_RESULTS, NO_EQUIVALENT, UNKNOWN_USE)
}
"""One of these often causes the others further on, so a call is marked with only the first."""

_SPECIAL: dict[tuple[str, str], Callable[[Draft, Read, Access], None]] = {
    ("completion", "choices"): answers.choices,
    ("choice", "finish_reason"): answers.finish_reason,
    ("message", "content"): answers.text,
    ("citation", "end_index"): answers.end_index,
    ("message", "tool_calls"): tool_calls.calls,
    ("message", "function_call"): tool_calls.legacy_call,
    ("tool_call", "type"): tool_calls.call_type,
    ("event", "type"): streams.helper_event_type,
}
_CALLER_GAPS = {
    "no-callers": "{detail} has no caller",
    "exported": "{detail} is part of the package's API",
    "referenced": "it is passed on or looked up {where}",
    "decorated": "@{detail} gets it {where}",
    "loaded": "{detail} loads its file by name",
}


def rewrite_all(run: Run, guarded: Callable[[Draft, Callable[[Draft], None], ast.AST], None]) -> None:
    for read in run.results.reads.values():
        draft = run.drafts[read.site]
        draft.join(read.sites)
        if not draft.is_stuck:
            guarded(draft, partial(_rewrite, read=read), read.node)
    for alias, sites in run.results.aliases.items():
        draft = run.drafts[next(iter(sites))]
        if (
            not draft.is_stuck
            and (annotation := sharing.annotation_at(alias))
            and annotations.retype(draft, annotation)
        ):
            draft.join(sites)
            _check_sources(draft, alias, any_path=True)


def check_escapes(draft: Draft) -> None:
    for escape in draft.run.results.escapes[draft.site]:
        _hold_escape(draft, escape)


def _hold_escape(draft: Draft, escape: Escape) -> None:
    why, node, detail = escape
    if why == "unparsable":
        draft.hold(UNPARSABLE, path=detail)
    elif why == "too-far":
        draft.hold(TOO_FAR)
    elif why == "stored":
        draft.hold(ESCAPES, node, how="it is stored in an object that is not traced")
    elif why == "patched" or (why == "referenced" and in_test(node)):
        draft.hold(MIXED_WITH_FAKES, other=module_of(node).path)
    elif why == "exported" and not isinstance(node, ast.Module | ast.ClassDef):
        draft.hold(ESCAPES, node, how=f"{detail} may be serialised with it")
    else:
        draft.hold(UNKNOWN_CALLERS, how=_CALLER_GAPS[why].format(detail=detail, where=draft.where(node)))


def _rewrite(draft: Draft, read: Read) -> None:
    node, path = read.use
    found = access(node)
    if any(history.joins_history(kind, At(node, path), draft.run.sites_at) for kind in read.kinds):
        _check_sources(draft, node, read)
        history.rewrite_entry(draft, read)
    elif not (found and found.name in FIELDS[read.kind] and not path) and is_only_shown(node):
        draft.differences.add("printed-object")
        if read.kind in ("choice", "message") and not path and not found and not draft.run.results.sources(node)[1]:
            draft.wrap(node, "@.output")
    elif path or len(read.kinds) > 1:
        _hold_use(draft, node)
    elif chunk_reads.is_dict_read(draft, read):
        _check_sources(draft, node)
    elif found:
        _rewrite_field(draft, read, found)
    elif read.kind in ("completion", "manager") and (loop_over(node) or is_argument_of(node, "write_stream")):
        _check_sources(draft, node)
        streams.rewrite(draft, read)
    elif presence_test(node) or isinstance(parent(node), ast.BoolOp):
        if read.kind in ("choice", "message", "logprobs") and not any(
            each.is_none for each in draft.run.results.sources(node)[1]
        ):
            _check_sources(draft, node)
            answers.guard(draft, read, node)
    elif (call := passed_to(node)) and last_name(call.func) == "isinstance" and call.args[0] is node:
        _rewrite_class_test(draft, node, call.args[1])
    elif call and last_name(call.func) == "dict" and call.args == [node] and history.dump(draft, read, call):
        _check_sources(draft, node)
    elif read.kind == "fragment_function" and last_name(parent(node)) in FIELDS[read.kind]:
        return
    elif not isinstance(parent(node), ast.withitem):
        _hold_use(draft, node)


def _rewrite_class_test(draft: Draft, node: ast.AST, classes: ast.expr) -> None:
    """`isinstance` must name each Chat type itself, so that it can be replaced."""
    for each in getattr(classes, "elts", [classes]):
        named = (*origins.origins(each), *origins.origins(each, (EACH,)))
        if annotations.retype(draft, each):
            _check_sources(draft, node)
        elif any(origin.name.startswith("openai.types") for origin in named):
            draft.hold(UNKNOWN_USE, node)


def _rewrite_field(draft: Draft, read: Read, found: Access) -> None:
    field = FIELDS[read.kind].get(found.name)
    if found.name in DUMPS or found.name == "__dict__":
        _check_sources(draft, read.node)
        call = called(found.node) if found.name in ("model_dump", "to_dict", "dict") else None
        if not call or not (tool_calls.dump(draft, read, call) or history.dump(draft, read, call)):
            draft.hold(SERIALISED, read.node)
        return
    if not field and _is_idle_probe(draft, read, found):
        return
    if not field:
        draft.hold(NO_EQUIVALENT, read.node, name=found.name)
        return
    if (found.style in ("key", "get", "in") and not draft.site.old) or (
        field.gives and field.gives.call and not called(found.node)
    ):
        draft.hold(UNKNOWN_USE, read.node)
    if field.to != f"@.{found.name}" or field.gives or draft.site.old:
        _check_sources(draft, read.node)
    if (read.kind, found.name) == ("completion", "id"):
        draft.differences.add("ids")
    if found.name == "cache_write_tokens":
        draft.floor = max(draft.floor, (2, 45, 0))
    if field.to is not None:
        rewrite_access(draft, found, field.to)
        aliases.inline(draft, found.node, draft.run.results)
    elif read.kind not in CHUNK_KINDS:
        _SPECIAL[read.kind, found.name](draft, read, found)


def _is_idle_probe(draft: Draft, read: Read, found: Access) -> bool:
    """Whether a probe has the same answer in both APIs, such as one for a stream or for another vendor's field."""
    if found.style != "hasattr" and not (found.style == "getattr" and found.default):
        return False
    from_openai = all(hosts.is_openai_itself(draft.run.drafts[site]) for site in read.sites)
    return found.name in (*NEVER_ON_A_RESULT, "__aiter__") or (found.name == "reasoning_content" and from_openai)


def _hold_use(draft: Draft, node: ast.AST) -> None:
    call = passed_to(node)
    name = last_name(call.func) if call else ""
    if in_test(node) and not draft.site.module.is_test:
        draft.hold(TESTED_RESULT, node)
    elif name in (
        "dump",
        "dumps",
        "dict",
        "vars",
        "str",
        "repr",
        "jsonify",
        "asdict",
        "jsonable_encoder",
    ) or isinstance(parent(node), ast.FormattedValue):
        draft.hold(SERIALISED, node)
    elif name and call and not origins.external_name(call.func).startswith("builtins."):
        draft.hold(ESCAPES, node, how=f"it is given to {name}()")
    else:
        draft.hold(UNKNOWN_USE, node)


def _check_sources(draft: Draft, node: ast.AST, read: Read | None = None, any_path: bool = False) -> None:
    """Rewrite a read only when every value that can reach it moves."""
    sites, others = draft.run.results.sources(node, read.use.path if read else ())
    draft.join(sites)
    for other in others:
        if other.is_none or (any_path and other.kind in ("literal", "unknown")) or _is_plain(draft, other.node):
            continue
        path = module_of(other.node).path
        if in_test(other.node) and path != draft.site.module.path:
            draft.hold(MIXED_WITH_FAKES, other=path)
        elif other.kind == "unknown" and other.name == "patched":
            draft.hold(MIXED_WITH_FAKES, other="A test")
        else:
            draft.hold(MIXED_RESULTS, node, other=_describe(draft, other))


def _is_plain(draft: Draft, node: ast.AST) -> bool:
    """A constant, an error message or an answer's text has none of the fields, before or after."""
    while isinstance(node, ast.Call) and last_name(node.func) == "strip" and isinstance(node.func, ast.Attribute):
        node = node.func.value
    is_text = isinstance(node, ast.Attribute) and node.attr == "content" and Use(node.value) in draft.run.results.reads
    return is_text or isinstance(node, ast.Constant | ast.JoinedStr)


def _describe(draft: Draft, other: Origin) -> str:
    if other.name == "exported":
        return "the users of the package's API"
    if other.kind == "unknown" and isinstance(other.node, ast.arg):
        return "callers that are out of view"
    kind = "code out of view" if other.kind == "unknown" else "another source"
    return f"{kind} ({draft.where(other.node).removeprefix('in ')})"
