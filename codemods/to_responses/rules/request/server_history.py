"""client.chat.completions.create(model=MODEL, messages=history)
becomes, with `--history server`,
chained(client.responses.create)(model=MODEL, input=history, store=True)

The helper compares the list with what the service has at run time, so a wrong guess here could only store a
conversation in vain.
"""

import ast

from to_responses.chat.turns import conversation
from to_responses.model import ON_THE_SERVER
from to_responses.python.flow import ask
from to_responses.python.flow.values import Use
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, string
from to_responses.rules.base import Draft
from to_responses.rules.client import hosts

_EDITS_A_LIST = {"pop", "popleft", "remove", "clear", "insert", "sort", "reverse"}


def rewrite(draft: Draft) -> None:
    if not draft.run.server_history or draft.holds:
        return
    draft.history = _why_replayed(draft) or ON_THE_SERVER
    if draft.history == ON_THE_SERVER:
        draft.enclose(draft.site.method, "$chained(@)")


def _why_replayed(draft: Draft) -> str | None:
    site, request = draft.site, draft.site.request
    if not (messages := request.written.get("messages")) or request.splats:
        return "the request is given as **options"
    if not _has_replies(draft, messages.value):
        return "no reply is seen to go back into the messages"
    if "other" in hosts.host_kinds(draft):
        return "the host may be neither OpenAI nor Azure"
    if "store" in request.entries and ast.unparse(request.written["store"].value) != "True":
        return "the call sets store itself"
    if site.wrapper or site.name == "stream" or not site.invocation or site.invocation.callee is not site.method:
        return "the call uses .stream(), a raw response or a saved method"
    program = site.module.program
    if any(program.is_test(path) and path != site.module.path for path in program.naming("completions")):
        return "a test may check what the call sends"
    return _why_not_append_only(messages.value)


def _has_replies(draft: Draft, messages: ast.expr) -> bool:
    talk = conversation(messages, draft.run.results)
    answers = (value for turn in talk.turns if "assistant" in turn.roles for value in turn.fields.get("content", ()))
    return bool(talk.replies) or any(string(each) is None for each in answers)


def _why_not_append_only(messages: ast.expr) -> str | None:
    contents = ask.contents(messages)
    trails = [ask.uses(each) for each in contents.containers]
    if any(trail.example(_changes_the_past) for trail in trails) or not all(map(_is_list, contents.containers)):
        return "the history is trimmed, filtered or edited"
    if contents.complete() is None or any(trail.complete() is None for trail in trails):
        return "the history comes from, or goes to, code that is not in view"
    return None


def _is_list(made: ast.AST) -> bool:
    """A list that is written out, or joined or copied from whole ones."""
    if isinstance(made, ast.Call):
        return last_name(made.func) in ("list", "copy", "deepcopy", "Field", "field")
    return isinstance(made, ast.List | ast.BinOp | ast.AugAssign)


def _changes_the_past(use: Use) -> bool:
    node, above = use.node, parent(use.node)
    if isinstance(above, ast.Attribute):
        return above.attr in _EDITS_A_LIST
    while isinstance(above, ast.Subscript) and above.value is node:
        if not isinstance(above.ctx, ast.Load):
            return True
        node, above = above, parent(above)
    return False
