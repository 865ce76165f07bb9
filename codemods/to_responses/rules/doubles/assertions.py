"""What a test asserts about the request: `assert_called_with`, `call_args` and their relatives."""

import ast

from to_responses.analysis import origins
from to_responses.analysis.module import Function, parent
from to_responses.analysis.results import access
from to_responses.analysis.shapes import called, dict_items, is_tested, last_name, none_test, passed_to, string
from to_responses.analysis.turns import conversation, is_text
from to_responses.analysis.values import EACH, Path
from to_responses.analysis.variables import variable
from to_responses.editing.changes import code, span
from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS
from to_responses.rules import limits
from to_responses.rules.base import Draft
from to_responses.rules.doubles.base import ASSERTION, SET_UP, Rewrite, Unsupported
from to_responses.rules.keywords import SAME
from to_responses.syntax.edits import Edit, insertion
from to_responses.syntax.text import Span

_EXACT = {
    "assert_called_with", "assert_called_once_with", "assert_any_call",
    "assert_awaited_with", "assert_awaited_once_with", "assert_any_await",
}  # fmt: skip
_ONE_FORMAT = ({"text"}, {"text_format"})


def inspection(rewrite: Rewrite, node: ast.AST, name: str) -> None:
    """`node` is the attribute `name` of the mocked method."""
    if name in _EXACT and (call := called(node)):
        _exact(rewrite, call)
    elif name in ("call_args", "await_args"):
        keywords(rewrite, node, (1,))
    elif name in ("call_args_list", "await_args_list"):
        keywords(rewrite, node, (EACH, 1))
    else:
        raise Unsupported(node, ASSERTION if name.startswith(("assert", "mock_calls")) else SET_UP)


def _exact(rewrite: Rewrite, call: ast.Call) -> None:
    stores = {"store" in draft.site.request.entries for draft in rewrite.drafts}
    if call.args or len(stores) > 1 or "to_options" in rewrite.helpers:
        raise Unsupported(call, ASSERTION)
    for each in call.keywords:
        if each.arg in CHAT_ONLY_DEFAULTS and each.arg != "web_search_options":
            rewrite.drop(each)
            continue
        name = _new_name(rewrite, each.arg or "", each)
        if name == "text":
            rewrite.wrap(each.value, '{"format": @}')
        if name != each.arg:
            rewrite.rename(each, name)
    if stores == {False}:
        rewrite.add(call, "store=False")


def parameters(rewrite: Rewrite, function: Function) -> None:
    """A function that takes the request, by name or as `**kwargs`."""
    arguments = function.args
    named = [each for each in (*arguments.args, *arguments.kwonlyargs) if each.arg not in ("self", "_self", "_")]
    if arguments.kwarg:
        keywords(rewrite, arguments.kwarg)
    else:
        # A test may rely on the TypeError for a keyword that the function does not take.
        requests, names = [each.site.request for each in rewrite.drafts], {each.arg for each in named}
        if not named or "_" in map(last_name, ast.walk(function)):
            raise Unsupported(function, SET_UP)
        if any(each.unseen or each.entries.keys() - names for each in requests):
            raise Unsupported(function, SET_UP)
        ends = [*named, *arguments.defaults, *filter(None, arguments.kw_defaults), *filter(None, [arguments.vararg])]
        last = max(ends, key=lambda each: span(each).end)
        if not isinstance(last, ast.arg | ast.Constant):
            raise Unsupported(function, SET_UP)
        rewrite.change(function, insertion(span(last).end, ", **_"))
    for parameter in named:
        _parameter(rewrite, function, parameter)


def _parameter(rewrite: Rewrite, function: Function, parameter: ast.arg) -> None:
    local, old = variable(parameter), parameter.arg
    name = "input" if old == "messages" and not local.reads else _new_name(rewrite, old, parameter)
    if name == old:
        return
    taken = any(name in (getattr(each, "id", ""), getattr(each, "arg", "")) for each in ast.walk(function))
    if taken or len(local.bindings) > 1 or (name == "text" and local.reads):
        raise Unsupported(parameter, SET_UP)
    for mention in (parameter, *local.reads):
        start = span(mention).start
        rewrite.change(mention, Edit(Span(start, start + len(old)), (name,)))


def keywords(rewrite: Rewrite, start: ast.AST, path: Path = ()) -> None:
    """Follow the dict of a call's keywords, which is at `path` in `start`."""
    for node, rest in rewrite.uses(start, ASSERTION, path):
        if rest == (1,) and last_name(parent(node)) == "kwargs":
            keywords(rewrite, parent(node))
        elif rest:
            raise Unsupported(node, ASSERTION)
        elif not is_tested(node) and not none_test(node):
            _key(rewrite, node)


def _key(rewrite: Rewrite, node: ast.AST) -> None:
    above, call, found = parent(node), passed_to(node), access(node)
    key: ast.AST | None = None
    if found and found.style in ("key", "get"):
        key = found.node.args[0] if isinstance(found.node, ast.Call) else getattr(found.node, "slice", None)
    elif isinstance(above, ast.Compare) and isinstance(above.ops[0], ast.In | ast.NotIn):
        key = above.left
    elif call and last_name(call.func) in ("assertIn", "assertNotIn"):
        key = call.args[0]
    if not isinstance(key, ast.Constant) or not (old := string(key)):
        raise Unsupported(node, ASSERTION)
    name = _new_name(rewrite, old, node)
    if name == "text":
        if not found or found.style != "key":
            raise Unsupported(node, ASSERTION)
        rewrite.replace(found.node, code('@["format"]', found.node), layer=5)
    if name != old:
        rewrite.rename(key, name)


def _new_name(rewrite: Rewrite, name: str, at: ast.AST) -> str:
    """The keyword under which every intercepted call will send the value that it sent under `name`."""
    drafts = rewrite.drafts
    senders = [each for each in drafts if name in each.site.request.entries]
    differences = {difference for each in drafts for difference in each.differences}
    in_view = not any(each.site.request.unseen for each in drafts)
    # The helper for options leaves out a keyword that is None.
    droppable = "to_options" in rewrite.helpers and any(
        origin.is_none
        for each in senders
        for entry in each.site.request.entries[name]
        for origin in origins.origins(entry.value)
    )
    if "search-model" in differences or droppable:
        raise Unsupported(at, ASSERTION)
    if name in SAME and (name != "store" or all(each.site.request.values(name) for each in drafts)):
        return name
    if name == "messages" and senders == drafts and all(_keeps_messages(rewrite, each) for each in drafts):
        return "input"
    if name in limits.NAMES and in_view and "token-limit" not in differences:
        others = {key for each in drafts for key in each.site.request.entries} & {*limits.NAMES} - {name}
        if not others:
            return "max_output_tokens"
    if name == "response_format" and in_view and (names := set(map(_format_keyword, senders))) in _ONE_FORMAT:
        return names.pop()
    raise Unsupported(at, ASSERTION)


def _keeps_messages(rewrite: Rewrite, draft: Draft) -> bool:
    # A mock records the list itself, so it shows a reply that is added later. The helper's copy would not.
    copied = bool(rewrite.helpers & {"to_input", "to_options"}) or rewrite.writes(r"^list\($")
    for entry in draft.site.request.entries["messages"]:
        talk = conversation(entry.value, draft.run.results)
        if talk.replies or (talk.unseen and not talk.turns):
            return False
        for turn in talk.turns:
            if not turn.is_bare or (copied and "assistant" in turn.roles):
                return False
            if not all(is_text(each) for content in turn.fields["content"] for each in origins.origins(content)):
                return False
    return True


def _format_keyword(draft: Draft) -> str:
    """Where a call's format goes with its value unchanged, or "" if it is reshaped."""
    request = draft.site.request
    found = [each for entry in request.entries["response_format"] for each in origins.origins(entry.value)]
    if draft.site.name == "parse" and all(each.kind == "class" for each in found):
        return "text_format"
    flat = all((dict_items(each.node) or {}).keys() == {"type"} for each in found)
    return "text" if flat and "verbosity" not in request.entries else ""
