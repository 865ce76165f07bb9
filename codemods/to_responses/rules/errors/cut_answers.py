"""Chat's `parse` raises for a cut answer. That of Responses fails to validate it, or gives None.

reply = client.chat.completions.parse(...)
reply = parse_unless_cut(client.responses.with_raw_response.parse(...))
"""

import ast

from to_responses.chat import error_uses, errors
from to_responses.chat.requests import is_absent
from to_responses.chat.results import access
from to_responses.python.flow import ask, catching
from to_responses.python.flow.answers import union
from to_responses.python.flow.catching import Handler, Lineage
from to_responses.python.flow.values import Use
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.source.nodes import inside, parent, statement_of
from to_responses.python.source.shapes import called
from to_responses.rewrite.changes import code
from to_responses.rewrite.statements import neighbours
from to_responses.rules.base import Draft, Reason
from to_responses.rules.result import failures

FINISH_ERROR = Reason(
    "finish-error",
    "A cut answer raises another error in Responses, which the code {where} would notice. "
    "Call create, test the status, and parse the text.",
)
SILENT_END = Reason(
    "finish-error",
    "This stream raises if its answer {fails}, and that of Responses may end in silence. "
    "Call get_final_completion() after it, and rerun.",
)

_NAMES = ("LengthFinishReasonError", "ContentFilterFinishReasonError")
_FROM_THE_STREAM = (errors.INVALID_ANSWER, catching.lineage(RuntimeError))


def check(draft: Draft) -> None:
    if draft.site not in draft.run.results.followed:
        return
    if draft.site.name == "parse":
        _rewrite_parse(draft)
    elif draft.site.name == "stream":
        _check_stream_helper(draft)


def _rewrite_parse(draft: Draft) -> None:
    site, answer = draft.site, failures.answer_at_the_call(draft.site)
    parses = [found.node for found in map(access, _reads(draft, "raw")) if found and found.name == "parse"]
    noticer = _noticer([site.node, *parses], errors.INVALID_ANSWER)
    if noticer and (not answer or not inside(site.resource, site.node) or _reads_the_completion(site.node)):
        draft.hold(FINISH_ERROR, noticer)
    elif noticer and answer:
        draft.moved.goes_raw = True
        draft.wrap(site.resource, "@.with_raw_response")
        draft.replace(answer, code("$parse_unless_cut(@)", answer))
    elif not _fails_on_none(draft):
        draft.moved.reads.add("status")
        if answer:
            failures.check_beside_the_call(draft, answer, "$unless_cut(@)", alone="$raise_if_cut(@)")
        for each in () if answer else list(filter(None, map(called, parses))) or _reads(draft, "completion"):
            if not parses and (missed := errors.handler_missed(site.node, each, *errors.CUT_ANSWERS)):
                draft.hold(FINISH_ERROR, missed.node)
            draft.enclose(each, "$unless_cut(@)")


def _reads(draft: Draft, kind: str) -> list[ast.AST]:
    return [read.node for read in draft.run.results.by_site[draft.site] if read.kind == kind and not read.use.path]


def _noticer(places: list[ast.AST], *new: Lineage) -> ast.AST | None:
    """A place where the program may act otherwise on the new errors than on Chat's."""

    def notices(handler: Handler) -> bool:
        is_looked_at = handler.may_take(*errors.CUT_ANSWERS) and not error_uses.of(handler).are_only_shown
        return is_looked_at or handler.may_tell_apart(*errors.CUT_ANSWERS, *new)

    for place in places:
        if handler := catching.handlers(place).example(notices):
            return handler.node
        if errors.may_be_caught_out_of_view(place, *_NAMES):
            return place
    return None


def _reads_the_completion(call: ast.AST) -> bool:
    """The error now carries a Response."""
    in_view, _ = errors.handlers_of(call, *errors.CUT_ANSWERS)
    reads = (ask.uses(error).map(lambda use: access(use.node)) for each in in_view for error in each.errors)
    return any(each.example(lambda read: read and read.name == "completion") for each in reads)


def _fails_on_none(draft: Draft) -> bool:
    """Whether an answer that was cut before any text ends the program, as it did, before it does anything else."""

    def reads_a_field(use: Use) -> bool:
        read = parent(use.node)
        return not use.path and isinstance(read, ast.Attribute) and not is_guarded(read.value)

    reads = [access(each) for each in _reads(draft, "message")]
    handled = catching.handlers(draft.site.node).may(lambda each: each.may_take(catching.lineage(AttributeError)))
    trail = union(ask.uses(each.node) for each in reads if each and each.name == "parsed")
    only_parsed = all(each and each.name == "parsed" for each in reads)
    if handled or not only_parsed or not trail.must(reads_a_field):
        return False
    call = statement_of(draft.site.node)
    next_step = next((each for each in neighbours(call, 1) if not _only_gives_a_name(each)), None)
    return trail.example(lambda use: statement_of(use.node) in (call, next_step)) is not None


def _only_gives_a_name(statement: ast.stmt) -> bool:
    """As `message = reply.choices[0].message` does. A read of one of the answer's fields is more than that."""
    value = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
    return isinstance(value, ast.Attribute) and value.attr in ("message", "parsed")


def _check_stream_helper(draft: Draft) -> None:
    """The SDK's own stream raises from within, where no helper can reach."""
    request, reads = draft.site.request, _reads(draft, "manager")
    methods = {found.name for found in map(access, reads) if found}
    has_class = request.values("response_format").may(lambda each: each.kind != "literal" and not is_absent(each))
    if "get_final_completion" in methods:
        draft.differences.add("cut-answer")
        if noticer := _noticer([draft.site.node, *reads], *_FROM_THE_STREAM, errors.BROKEN_STREAM):
            draft.hold(FINISH_ERROR, noticer)
    elif "until_done" in methods:
        draft.hold(SILENT_END, fails="breaks off")
    elif has_class or request.may_have("tools"):
        draft.hold(SILENT_END, fails="is cut")
