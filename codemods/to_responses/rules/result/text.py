"""The text of an answer.

reply.choices[0].message.content
reply.output_text, wherever that is the same
final_text(reply), where there may be commentary
answer_text(reply), where the program would notice None
"""

import ast
from collections.abc import Iterable

from to_responses.chat import sharing
from to_responses.chat.absence import none_matters, none_shows, reached_by_none
from to_responses.chat.commentary import may_write_commentary
from to_responses.chat.results import Access, Read, Results, access
from to_responses.chat.sites import Site
from to_responses.python.flow.values import Use
from to_responses.python.names.narrowing import facts, is_guarded
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_tested, none_test, or_empty_text, string
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Run
from to_responses.rules.request import tools
from to_responses.rules.request.slots import helper
from to_responses.rules.result import aliases, failures
from to_responses.rules.result.accesses import rewrite_access

_CALL_FIELDS = ("tool_calls", "function_call")


def rewrite(draft: Draft, read: Read, found: Access) -> None:
    is_checked = failures.is_checked_at_the_read(draft, read)
    response = f"{failures.raising('raise_if_failed', read.sites)}(@)" if is_checked else "@"
    if found.is_probe:
        rewrite_access(draft, found, "@.output_text")
        return
    if has_commentary := any(map(may_write_commentary, read.sites)):
        draft.moved.reads.add("output")
    if _must_give_none(draft, read, found):
        draft.moved.reads.add("text")
        rewrite_access(draft, found, f"{helper('answer_text', reply_parts(draft, read.sites))}({response})")
        draft.run.results.optional_texts.update(reached_by_none(found.node))
    else:
        rewrite_access(draft, found, f"$final_text({response})" if has_commentary else f"{response}.output_text")
        if (fallback := or_empty_text(found.node)) and found.style == "attribute":
            draft.replace(fallback, code("@", found.node))
        elif not fallback:
            draft.differences.add("empty-text")


def _must_give_none(draft: Draft, read: Read, found: Access) -> bool:
    if not draft.needs_exact_code or is_guarded(found.node) or is_tested(found.node):
        return False
    has_calls = any(map(_may_call_tools, read.sites)) and not _follows_a_test_for_calls(found, draft.run.results)
    if has_calls or any(map(may_write_commentary, read.sites)):
        return none_shows(found.node, lambda use: _only_goes_back(use, read, draft.run))
    return none_matters(found.node)


def _only_goes_back(use: Use, read: Read, run: Run) -> bool:
    """Whether a use sends the text in the history of the same call, where None would become an empty text anyway."""
    keyword, sites = sharing.sent_as(use, run.sites_at) or ("", [])
    return keyword == "messages" and use.path[-1:] == ("content",) and all(each in read.sites for each in sites)


def reply_parts(draft: Draft, sites: Iterable[Site]) -> set[str]:
    """The parts that a helper needs to read the answers of some calls."""
    found = set()
    for site in sites:
        each = draft.run.drafts[site]
        fields = (access(read.node) for read in draft.run.results.by_site[site])
        if _may_call_tools(site) or any(field and field.name in _CALL_FIELDS for field in fields):
            found |= {"called", *tools.custom_part(each)}
        if tools.is_legacy(each):
            found |= {"called", "function_call"}
        if may_write_commentary(site):
            found.add("commentary")
    return found


def _may_call_tools(site: Site) -> bool:
    choice = site.request.written.get("tool_choice")
    is_forbidden = choice is not None and string(choice.value) == "none"
    return not is_forbidden and (site.request.may_have("tools") or site.request.may_have("functions"))


def _follows_a_test_for_calls(text: Access, results: Results) -> bool:
    """Whether the text is only read once the same answer is known to have no tool calls."""
    fields = (_shows_no_calls(test, outcome) for test, outcome in facts(text.node))
    return any(each and aliases.is_same_response(each.receiver, text.receiver, results) for each in fields)


def _shows_no_calls(test: ast.expr, outcome: bool) -> Access | None:
    """The field that a test reads, if its outcome means that no tool was called."""
    match test:
        case ast.Compare(ops=[ast.Eq() | ast.NotEq() as op], comparators=[ast.Constant(str(reason))]):
            is_equal = outcome == isinstance(op, ast.Eq)
            means_none = reason == "stop" if is_equal else reason in _CALL_FIELDS
            found = _field_behind(test.left)
            return found if found and found.name == "finish_reason" and means_none else None
        case ast.Compare() if compared := none_test(test.left):
            test, outcome = test.left, outcome == compared[1]
    found = _field_behind(test)
    return found if found and found.name in _CALL_FIELDS and not found.is_probe and not outcome else None


def _field_behind(node: ast.AST) -> Access | None:
    """The read of a field that an expression is, or that a name was given."""
    if isinstance(node, ast.Name) and len(bindings := variable(node).reaching(node)) == 1:
        node = getattr(parent(bindings[0]), "value", node)
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
        node = node.values[0]
    reads = (access(each) for each in ast.walk(node) if each is not node)
    return next((each for each in reads if each and each.node is node), None)
