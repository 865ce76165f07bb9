"""The tool calls in a result, which are now among the items of `output`."""

import ast

from to_responses.chat.results import Access, Read, access
from to_responses.chat.text_uses import none_matters
from to_responses.python.flow import ask
from to_responses.python.flow.values import EACH, At
from to_responses.python.index.module import Scope, scope_of
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.names.variables import variable, variables
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_tested, last_name, none_test, string
from to_responses.rewrite.changes import Retain, code
from to_responses.rewrite.statements import line_below, owns_lines
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request import history, tools
from to_responses.rules.result import aliases
from to_responses.rules.result.accesses import rewrite_access

CALL_TYPE = Reason("unknown-use", "A call's type is used {where}, and its values differ. Compare it with a literal.")
CALLS_CHANGED = Reason(
    "unknown-use", "The list of tool calls is changed {where}, and the reply would not be. Change a copy."
)
_TYPES = {"function": "function_call", "custom": "custom_tool_call"}


def _filter(draft: Draft, read: Read, found: Access) -> str:
    draft.moved.reads.add("output")
    item = "output_item" if any(getattr(each, "id", "") == "item" for each in ast.walk(found.receiver)) else "item"
    custom = any(tools.has_custom_tools(draft.run.drafts[site]) for site in read.sites)
    test = f'{item}.type in ("function_call", "custom_tool_call")' if custom else f'{item}.type == "function_call"'
    return f"{item} for {item} in @.output if {test}"


def calls(draft: Draft, read: Read, found: Access) -> None:
    template, node = f"[{_filter(draft, read, found)}]", found.node
    above, tested = parent(node), none_test(node)
    # Where the list leaves view, so does the result, which holds the flow.
    if change := ask.uses(node).example(lambda each: not each.path and _changes_list(each.node)):
        draft.hold(CALLS_CHANGED, change.node)
    if found.is_probe:
        rewrite_access(draft, found, template)
        return
    template = _hoisted(draft, found, template) or template
    if tested:
        rewrite_access(draft, found, template)
        test, present = tested[0], tested[1]
        if isinstance(negation := parent(test), ast.UnaryOp):
            test, present = negation, not present  # type: ignore[assignment]
        draft.replace(test, code(("@" if is_tested(test) else "$bool(@)") if present else "not @", node), layer=1)
    elif isinstance(above, ast.BoolOp) and above.values[0] is node and _is_empty_fallback(above):
        rewrite_access(draft, found, template)
        draft.replace(above, code("@", node), layer=1)
    elif _is_converted_here(draft, node) or not _none_shows(node):
        rewrite_access(draft, found, template)
    else:
        rewrite_access(draft, found, f"{template} or None", loose=True)


def _changes_list(alias: ast.AST) -> bool:
    above = parent(alias)
    stores = isinstance(above, ast.Subscript) and not isinstance(above.ctx, ast.Load)
    return stores or last_name(above) in ("pop", "remove", "append", "extend", "insert", "clear", "sort", "reverse")


def _is_converted_here(draft: Draft, node: ast.AST) -> bool:
    return history.joins_history("tool_call", At(node, (EACH,)), draft.run.sites_at)


def _is_empty_fallback(node: ast.BoolOp) -> bool:
    return isinstance(node.op, ast.Or) and len(node.values) == 2 and getattr(node.values[1], "elts", None) == []


def _none_shows(node: ast.expr) -> bool:
    """Whether "no calls" is told from an empty list: by a test, or by an error that the program relies on."""
    if none_matters(node):
        return True
    return not is_guarded(node) and ask.uses(node).may(lambda each: _is_printed(each.node))


def _is_printed(node: ast.AST) -> bool:
    above = parent(node)
    return isinstance(above, ast.FormattedValue) or (
        isinstance(above, ast.Call) and getattr(above.func, "id", "print") == "print"
    )


def _hoisted(draft: Draft, found: Access, template: str) -> str | None:
    """Name the list once if it is read more than once: where the message had its name, or else below the call."""
    results = draft.run.results
    source = aliases.root(found.receiver, results)
    if not isinstance(source, ast.Name):
        return None
    bindings = variable(source).reaching(source)
    siblings = [
        each.receiver
        for read in results.by_site[draft.site]
        if (each := access(read.node)) and each.name == found.name and not each.is_probe
        if isinstance(other := aliases.root(read.node, results), ast.Name)
        and variable(other).reaching(other) == bindings
    ]
    anchors = {aliases.alias_behind(each, results) for each in siblings}
    alias = anchors.pop() if len(anchors) == 1 else None
    statement = alias or (parent(bindings[0]) if len(bindings) == 1 and _is_whole_answer(draft, bindings[0]) else None)
    if len(siblings) < 2 or not isinstance(statement, ast.Assign | ast.AnnAssign) or not owns_lines(statement):
        return None
    if any(scope_of(each).frame is not scope_of(statement) for each in siblings):
        return None
    name = _free_name(draft, source, scope_of(statement), found.name)
    line = code(f"{name} = {template}", code(source.id))
    if name and alias:
        draft.replace(alias, line)
        draft.change(alias, Retain(alias))
    elif name:
        draft.change(statement, line_below(statement, line))
    return name


def _is_whole_answer(draft: Draft, binding: ast.AST) -> bool:
    """Whether a name is bound straight to a call that does not stream, so that it surely has `output`."""
    value = getattr(parent(binding), "value", None)
    sites = draft.run.sites_at.get(value.value if isinstance(value, ast.Await) else value or binding, [])
    return bool(sites) and not any(site.wrapper or site.request.may_have("stream") for site in sites)


def _free_name(draft: Draft, response: ast.Name, scope: Scope, field: str) -> str | None:
    """A name for a response's calls. Two responses that can be in use at once get different ones."""
    others = {
        last_name(aliases.root(read.node, draft.run.results))
        for read in draft.run.results.reads.values()
        if scope_of(read.node).frame is scope and (found := access(read.node)) and found.name == field
    }
    names = [f"{response.id}_{field}"]
    for name in [field, *names] if others == {response.id} else names:
        owners = variables(scope.module, name)
        if (
            scope not in owners
            and scope.module.scope not in owners
            and not any(scope_of(read).frame is scope for each in owners.values() for read in each.reads)
        ):
            return name
    return None


def legacy_call(draft: Draft, read: Read, found: Access) -> None:
    template = f"$next(({_filter(draft, read, found)}), None)"
    rewrite_access(draft, found, template if found.is_probe else _hoisted(draft, found, template) or template)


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
    """`tool_call.model_dump()` keeps its Chat shape."""
    if read.kind != "tool_call" or any(each.arg in ("include", "exclude", None) for each in call.keywords):
        return False
    draft.moved.reads.add("call")
    draft.replace(call, code("$chat_tool_call(@)", read.node))
    return True
