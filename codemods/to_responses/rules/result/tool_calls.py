"""The tool calls in a result, which are now among the items of `output`.

message.tool_calls
[item for item in reply.output if item.type == "function_call"]
"""

import ast

from to_responses.chat.absence import none_shows
from to_responses.chat.results import Access, Read
from to_responses.python.flow import ask
from to_responses.python.flow.purity import is_pure
from to_responses.python.flow.values import EACH, At, Use
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_tested, last_name, none_test, presence_test, string
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request import history, tools
from to_responses.rules.result import call_names
from to_responses.rules.result.accesses import rewrite_access

CALL_TYPE = Reason("unknown-use", "A call's type is used {where}, and its values differ. Compare it with a literal.")
CALLS_CHANGED = Reason(
    "unknown-use", "The list of tool calls is changed {where}, and the reply would not be. Change a copy."
)
BOTH_STYLES = Reason(
    "unknown-use",
    "{name} is read {where}, and Responses answers tools and functions alike. Send only tools, and read tool_calls.",
)
_ASKED_FOR_BY = {"tool_calls": ("tools", "functions"), "function_call": ("functions", "tools")}
"""The keyword that makes Chat fill each field, and the one that leaves it None."""
_TYPES = {"function": "function_call", "custom": "custom_tool_call"}


def _filter(draft: Draft, read: Read, found: Access) -> str:
    draft.moved.reads.add("output")
    item = "output_item" if any(getattr(each, "id", "") == "item" for each in ast.walk(found.receiver)) else "item"
    custom = any(tools.has_custom_tools(draft.run.drafts[site]) for site in read.sites)
    test = f'{item}.type in ("function_call", "custom_tool_call")' if custom else f'{item}.type == "function_call"'
    return f"{item} for {item} in @.output if {test}"


def calls(draft: Draft, read: Read, found: Access) -> None:
    template = f"[{_filter(draft, read, found)}]"
    if change := change_to(found.node):
        draft.hold(CALLS_CHANGED, change.node)
    if _rewrite_other_style(draft, read, found):
        return
    if found.is_probe:
        rewrite_access(draft, found, template)
        return
    reads = call_names.reads_of_the_same(read, found, draft.run.results)
    keeps_none = any(_must_stay_none(draft, each.node) for each in reads)
    template += " or None" * keeps_none
    new = call_names.define(draft, reads, template) if _needs_a_name(reads) else template
    rewrite_access(draft, found, new or "$tool_calls_of(@)")
    if new and not keeps_none:
        if not (presence_test(found.node) or _empty_fallback(found.node) or is_guarded(found.node)):
            draft.differences.add("empty-calls")
        _test_for_emptiness(draft, found.node)


def legacy_call(draft: Draft, read: Read, found: Access) -> None:
    if _rewrite_other_style(draft, read, found):
        return
    template = f"$next(({_filter(draft, read, found)}), None)"
    reads = call_names.reads_of_the_same(read, found, draft.run.results)
    new = call_names.define(draft, reads, template) if not found.is_probe and _needs_a_name(reads) else template
    rewrite_access(draft, found, new or "$function_call_of(@)")


def _rewrite_other_style(draft: Draft, read: Read, found: Access) -> bool:
    """`function_call` is always None under `tools=`, and `tool_calls` under `functions=`."""
    own, other = _ASKED_FOR_BY[found.name]
    if not any(site.request.may_be_true(other) for site in read.sites):
        return False
    if any(site.request.may_be_true(own) for site in read.sites):
        draft.hold(BOTH_STYLES, found.node, name=found.name)
    elif found.is_probe and draft.site.old:
        draft.fold(found.node, False)
    elif not found.is_probe and is_pure(found.receiver) and (tested := presence_test(found.node)):
        draft.fold(tested[0], not tested[1])
    else:
        rewrite_access(draft, found, "None")
    return True


def _needs_a_name(reads: list[Access]) -> bool:
    """A comprehension is not repeated or indexed, and Python allows no `:=` in what it goes through."""
    node = reads[0].node
    is_indexed = isinstance(parent(node), ast.Subscript | ast.Attribute)
    return len(reads) > 1 or is_indexed or any(isinstance(each, ast.NamedExpr) for each in ast.walk(node))


def _must_stay_none(draft: Draft, node: ast.expr) -> bool:
    is_mended_here = none_test(node) or _empty_fallback(node) or _is_converted_here(draft, node)
    return not is_mended_here and none_shows(node)


def _test_for_emptiness(draft: Draft, node: ast.expr) -> None:
    """The list is never None now, so `is None` tests its length, and `or []` goes."""
    if tested := none_test(node):
        test: ast.expr = tested[0]
        present = tested[1]
        if isinstance(negation := parent(test), ast.UnaryOp):
            test, present = negation, not present
        draft.replace(test, code(("@" if is_tested(test) else "$bool(@)") if present else "not @", node))
    elif fallback := _empty_fallback(node):
        draft.replace(fallback, code("@", node))


def change_to(calls: ast.AST) -> Use | None:
    """A place in view that changes a list of tool calls."""
    return ask.uses(calls).example(lambda each: not each.path and _changes_list(each.node))


def _changes_list(alias: ast.AST) -> bool:
    above = parent(alias)
    stores = isinstance(above, ast.Subscript) and not isinstance(above.ctx, ast.Load)
    return stores or last_name(above) in ("pop", "remove", "append", "extend", "insert", "clear", "sort", "reverse")


def _is_converted_here(draft: Draft, node: ast.AST) -> bool:
    return history.joins_history("tool_call", At(node, (EACH,)), draft.run.sites_at)


def _empty_fallback(node: ast.AST) -> ast.BoolOp | None:
    """`node or []`."""
    match above := parent(node):
        case ast.BoolOp(op=ast.Or(), values=[first, ast.List(elts=[]) | ast.Tuple(elts=[])]) if first is node:
            return above
    return None


def call_type(draft: Draft, read: Read, found: Access) -> None:
    above = parent(found.node)
    if (
        isinstance(above, ast.Compare)
        and isinstance(literal := above.comparators[0], ast.Constant)
        and string(literal) in _TYPES
    ):
        rewrite_access(draft, found, "@.type")
        draft.rename(literal, _TYPES[str(literal.value)])
    elif any(tools.has_custom_tools(draft.run.drafts[site]) for site in read.sites):
        draft.hold(CALL_TYPE, found.node)
    else:
        rewrite_access(draft, found, '"function"')


def dump(draft: Draft, read: Read, call: ast.Call) -> bool:
    """`tool_call.model_dump()` keeps its Chat shape, but for the `parsed_arguments` that `parse` adds."""
    if read.kind != "tool_call" or any(each.arg in ("include", "exclude", None) for each in call.keywords):
        return False
    if any(site.name != "create" and site.module.program.having("strings", "parsed_arguments") for site in read.sites):
        return False
    draft.moved.reads.add("call")
    draft.replace(call, code("$chat_tool_call(@)", read.node))
    return True
