"""An answer's id, why it ended, its log probabilities and its citations.

choice.finish_reason      choice.logprobs.content
finish_reason(reply)      token_logprobs(reply)
"""

import ast
from itertools import pairwise

from to_responses.chat.absence import none_matters
from to_responses.chat.results import Access, Read
from to_responses.chat.sites import Site
from to_responses.python.flow import ask
from to_responses.python.flow.catching import is_caught
from to_responses.python.index.module import in_test, module_of
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_tested, last_name, method_call, none_test, presence_test, same, string
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts
from to_responses.rules.request import tools
from to_responses.rules.request.slots import helper
from to_responses.rules.result.accesses import may_be_none, rewrite_access

NO_LOGPROBS = Reason(
    "unknown-use", "The code {where} relies on logprobs being None if not asked for. Test it with an if statement."
)
EMPTY_LOGPROBS = Reason(
    "unknown-use",
    "The test {where} cannot tell logprobs that were not asked for from an answer with no text. "
    "Test `choice.logprobs and choice.logprobs.content`.",
)
ID_PREFIX = Reason(
    "unknown-use", "The id is searched for chatcmpl {where}, and starts with resp_ in Responses. Treat it as opaque."
)
AZURE_MODEL = Reason(
    "no-equivalent",
    "The answer's model decides something {where}, and on Azure, Responses gives the deployment's name in its place. "
    "Use a name from your own settings there.",
)

_LOOK_UP_A_MODEL = ("get", "encoding_for_model", "cost_per_token")


def check_id(draft: Draft, found: Access) -> None:
    draft.differences.add("ids")
    if use := ask.uses(found.node).example(lambda each: not each.path and _stands_by_the_prefix(each.node)):
        draft.hold(ID_PREFIX, use.node)


def check_model(draft: Draft, read: Read, found: Access) -> None:
    """Azure's Chat names the model that answered, and its Responses the deployment."""
    if any("azure" in hosts.host_kinds(draft.run.drafts[site]) for site in read.sites):
        draft.differences.add("azure-model")
        if use := ask.uses(found.node).example(lambda each: not each.path and _decides_something(each.node)):
            draft.hold(AZURE_MODEL, use.node)


def _decides_something(name: ast.AST) -> bool:
    match above := parent(name):
        case ast.Compare():
            return not none_test(name) and not in_test(name)
        case ast.Subscript():
            return (
                above.slice is name and isinstance(above.ctx, ast.Load) and not isinstance(parent(above), ast.AugAssign)
            )
        case ast.Call():
            return last_name(above.func) in _LOOK_UP_A_MODEL and above.args[:1] == [name]
    return isinstance(above, ast.Match) or last_name(above) in ("startswith", "endswith")


def _stands_by_the_prefix(node: ast.AST) -> bool:
    around = method[1] if (method := method_call(node)) else parent(node)
    return any((string(each) or "").lstrip("^").startswith("chatcmpl") for each in ast.walk(around))


def finish_reason(draft: Draft, read: Read, found: Access) -> None:
    draft.moved.reads.add("output")
    test = parent(found.node)
    hosts_report_status = all(hosts.is_openai_itself(draft.run.drafts[site]) for site in read.sites)
    is_plain = found.style == "attribute" and not any(map(tools.may_name_a_tool, read.sites))
    if is_plain and hosts_report_status and _calls_are_tested_too(test, found.receiver):
        draft.replace(test, code('@.status == "completed"', found.receiver))
    else:
        rewrite_access(draft, found, ending(draft, read, "finish_reason"))


def _calls_are_tested_too(test: ast.AST, choice: ast.expr) -> bool:
    """As in `if choice.finish_reason == "tool_calls" and choice.message.tool_calls`."""
    both, said = parent(test), ast.unparse(choice)
    if not isinstance(both, ast.BoolOp) or not isinstance(both.op, ast.And) or not is_tested(both):
        return False
    tests = [ast.unparse(each) for each in both.values]
    return len(tests) == 2 and set(tests) == {f"{said}.finish_reason == 'tool_calls'", f"{said}.message.tool_calls"}


def ending(draft: Draft, read: Read, name: str) -> str:
    """The call of a helper for the finish reason. Legacy `functions` have their own, and so has a named tool."""
    is_legacy = any(tools.is_legacy(draft.run.drafts[site]) for site in read.sites)
    parts = ["named_tool"] if any(map(tools.may_name_a_tool, read.sites)) else []
    return helper(name, parts) + ('(@, "function_call")' if is_legacy else "(@)")


def end_index(draft: Draft, read: Read, found: Access) -> None:
    draft.differences.add("citations")
    rewrite_access(draft, found, "@.end_index")


def logprobs(draft: Draft, read: Read, found: Access) -> None:
    """The entries have the same fields in both APIs. They get Chat's classes if the program names those."""
    program = module_of(found.node).program
    is_typed = any(program.having("names", name, 0) for name in ("ChatCompletionTokenLogprob", "TopLogprob"))
    template = "$chat_logprobs(@)" if is_typed else "$token_logprobs(@)"
    may_be_absent = not all(map(_asks_for_logprobs, read.sites)) and not is_guarded(found.receiver)
    if may_be_absent and (found.style != "attribute" or is_caught(found.node, AttributeError)):
        draft.hold(NO_LOGPROBS, found.node)
    elif not found.is_probe and none_matters(found.node):
        rewrite_access(draft, found, f"{template} or None")
    else:
        rewrite_access(draft, found, template)


def _asks_for_logprobs(site: Site) -> bool:
    flag = site.request.written.get("logprobs")
    return flag is not None and getattr(flag.value, "value", None) is True


def guard_logprobs(draft: Draft, node: ast.AST) -> None:
    """A choice has logprobs if they were asked for, even where there is no text and so no entry."""
    tested = presence_test(node)
    if not tested or not isinstance(node, ast.expr) or may_be_none(draft, node):
        draft.hold(NO_LOGPROBS, node)
        return
    test, when_present = tested
    sites = draft.run.results.origins(node).sites
    if _entries_are_tested_next(test, node) or not any(site.request.may_have("logprobs") for site in sites):
        template = "$token_logprobs(@)" if is_tested(test) or not when_present else "$bool($token_logprobs(@))"
    elif all(map(_asks_for_logprobs, sites)):
        template = "$has_logprobs(@)"
    else:
        draft.hold(EMPTY_LOGPROBS, node)
        return
    draft.replace(test, code(template if when_present else f"not {template}", node))


def _entries_are_tested_next(test: ast.AST, logprobs: ast.AST) -> bool:
    """As in `choice.logprobs and choice.logprobs.content`."""
    guard = parent(test) if isinstance(parent(test), ast.UnaryOp) else test
    operands = getattr(parent(guard), "values", [])
    reads = (getattr(after, "operand", after) for before, after in pairwise(operands) if before is guard)
    return any(isinstance(each, ast.Attribute) and same(each.value, logprobs) and is_tested(each) for each in reads)
