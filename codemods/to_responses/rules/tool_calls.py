"""The tool calls in a result, which are now among the items of `output`."""

import ast

from to_responses.analysis import uses
from to_responses.analysis.module import module_of, parent, scope_of
from to_responses.analysis.narrowing import is_guarded
from to_responses.analysis.results import Access, Read, access
from to_responses.analysis.shapes import called, is_tested, none_test, string
from to_responses.analysis.text_uses import none_matters
from to_responses.analysis.variables import variable
from to_responses.editing.changes import Code, code
from to_responses.editing.statements import line_below, owns_lines
from to_responses.rules import aliases, tools
from to_responses.rules.accesses import rewrite_access
from to_responses.rules.base import Draft, Reason

CALL_TYPE = Reason("unknown-use", "A call's type is used {where}, and its values differ. Compare it with a literal.")
_TYPES = {"function": "function_call", "custom": "custom_tool_call"}


def _filter(draft: Draft, read: Read, found: Access) -> str:
    item = "output_item" if any(getattr(each, "id", "") == "item" for each in ast.walk(found.receiver)) else "item"
    custom = any(tools.has_custom_tools(draft.run.drafts[site]) for site in read.sites)
    test = f'{item}.type in ("function_call", "custom_tool_call")' if custom else f'{item}.type == "function_call"'
    return f"{item} for {item} in @.output if {test}"


def calls(draft: Draft, read: Read, found: Access) -> None:
    template, node = f"[{_filter(draft, read, found)}]", found.node
    above = parent(node)
    if not found.is_probe and (name := _hoisted(draft, found, template)):
        template = name
    tested = none_test(node)
    if tested and not found.is_probe:
        rewrite_access(draft, found, template)
        present = "@" if is_tested(tested[0]) else "bool(@)"
        draft.replace(tested[0], code(present if tested[1] else "not @", node), layer=1)
    elif isinstance(above, ast.BoolOp) and above.values[0] is node and _is_empty_fallback(above):
        rewrite_access(draft, found, template)
        draft.replace(above, code("@", node), layer=1)
    elif not found.is_probe and not isinstance(above, ast.Dict) and _none_shows(node):
        rewrite_access(draft, found, f"{template} or None", loose=True)
    else:
        rewrite_access(draft, found, template)


def _is_empty_fallback(node: ast.BoolOp) -> bool:
    return isinstance(node.op, ast.Or) and len(node.values) == 2 and getattr(node.values[1], "elts", None) == []


def _none_shows(node: ast.expr) -> bool:
    """Whether "no calls" is told from an empty list: by a test, or by an error that the program relies on."""
    if none_matters(node):
        return True
    shown = [
        each.node for each in uses.follow(node).uses if isinstance(parent(each.node), ast.Call | ast.FormattedValue)
    ]
    return not is_guarded(node) and any(
        getattr(getattr(parent(each), "func", None), "id", "print") == "print" for each in shown
    )


def _hoisted(draft: Draft, found: Access, template: str) -> str | None:
    """Name the list once, below the call, if it is read more than once."""
    results = draft.run.results
    source = aliases.root(found.receiver, results)
    if not isinstance(source, ast.Name) or len(bindings := variable(source).reaching(source)) != 1:
        return None
    statement = parent(bindings[0])
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or not owns_lines(statement) or results.sources(source)[1]:
        return None
    siblings = [
        each
        for read in results.by_site[draft.site]
        if (each := access(read.node)) and each.name == "tool_calls" and not each.is_probe
        if isinstance(other := aliases.root(read.node, results), ast.Name)
        and variable(other).reaching(other) == bindings
    ]
    if len(siblings) < 2 or any(scope_of(each.node).frame is not scope_of(statement) for each in siblings):
        return None
    scope = scope_of(statement)
    taken = {
        name
        for name, nodes in module_of(source).names.items()
        if name.endswith("calls") and any(variable(each).scope in (scope, scope.module.scope) for each in nodes)
    }
    several = (
        len(variable(source).bindings) > 1
        or sum(
            site.module is scope.module and scope_of(site.node) is scope
            for site in draft.run.sites
            if tools.is_used(site)
        )
        > 1
    )
    name = next(
        each
        for each in (
            *(() if several else ("tool_calls", "function_calls")),
            f"{source.id}_calls",
            f"{source.id}_tool_calls",
            "",
        )
        if each not in taken
    )
    if name:
        line: Code = code(f"{name} = {template}", code(source.id))
        draft.change(statement, line_below(statement, line))
    return name or None


def legacy_call(draft: Draft, read: Read, found: Access) -> None:
    template = f"next(({_filter(draft, read, found)}), None)"
    if found.style == "in":
        draft.replace(found.node, code(f"any({_filter(draft, read, found)})", found.receiver))
    else:
        rewrite_access(draft, found, template)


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


def dump(draft: Draft, found: Access) -> bool:
    """`tool_call.model_dump()` keeps its Chat shape."""
    call = called(found.node)
    if (
        not call
        or found.name not in ("model_dump", "to_dict", "dict")
        or any(each.arg in ("include", "exclude") for each in call.keywords)
    ):
        return False
    draft.replace(call, code("$chat_tool_call(@)", found.receiver))
    return True
