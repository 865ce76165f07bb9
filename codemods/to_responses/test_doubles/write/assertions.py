"""What a test asserts about the request: `assert_called_with`, `call_args` and their relatives."""

import ast

from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS, RENAMED_OPTIONS
from to_responses.python.flow.values import EACH, Path
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Function, parent
from to_responses.python.source.shapes import called, is_tested, last_name, none_test
from to_responses.rewrite.changes import code
from to_responses.test_doubles.find import running
from to_responses.test_doubles.find.doubles import function_around
from to_responses.test_doubles.read.reading import ASSERTION, SET_UP, Unsupported
from to_responses.test_doubles.write import nested, sending
from to_responses.test_doubles.write.base import Rewrite
from to_responses.test_doubles.write.sending import Place

_EXACT = {
    "assert_called_with", "assert_called_once_with", "assert_any_call",
    "assert_awaited_with", "assert_awaited_once_with", "assert_any_await",
}  # fmt: skip


def rewrite_all(rewrite: Rewrite) -> None:
    for function in dict.fromkeys(rewrite.functions):
        _parameters(rewrite, function)
    for node in rewrite.inspections:
        changes, exclusive = len(rewrite.changes), len(rewrite.exclusive)
        try:
            _inspection(rewrite, node)
        except Unsupported as refusal:
            is_own = running.tests_around(node) == [function_around(refusal.node)]
            if rewrite.left is None or refusal.part != ASSERTION or not is_own:
                raise
            del rewrite.changes[changes:], rewrite.exclusive[exclusive:]
            rewrite.left.append(node)


def _inspection(rewrite: Rewrite, node: ast.AST) -> None:
    name = last_name(node)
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
    sent = {name for draft in rewrite.drafts for name in draft.site.request.entries}
    if call.args or len(stores) > 1 or any(sending.may_vanish(rewrite, name) for name in sent):
        raise Unsupported(call, ASSERTION)
    for each in call.keywords:
        if each.arg in CHAT_ONLY_DEFAULTS and each.arg != "web_search_options":
            rewrite.drop(each)
            continue
        name, key, shape = sending.place(rewrite, each.arg or "", each)
        if shape:
            nested.expected(rewrite, each.value, shape, shape.path)
        if key:
            rewrite.enclose(each.value, code(f'{{"{key}": @}}', each.value))
        if name != each.arg:
            rewrite.rename(each, name)
    if stores == {False}:
        rewrite.add(call, "store=False")


def _parameters(rewrite: Rewrite, function: Function) -> None:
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
        rewrite.add(function, "**_")
    for parameter in named:
        _parameter(rewrite, function, parameter)


def _parameter(rewrite: Rewrite, function: Function, parameter: ast.arg) -> None:
    local, old = variable(parameter), parameter.arg
    only_renamed = old in ("model", "messages", "tools", "tool_choice") and not local.reads
    name, key, shape = Place(RENAMED_OPTIONS.get(old, old)) if only_renamed else sending.place(rewrite, old, parameter)
    if shape:
        nested.follow(rewrite, parameter, shape)
    if name == old:
        return
    taken = any(name in (getattr(each, "id", ""), getattr(each, "arg", "")) for each in ast.walk(function))
    if taken or len(local.bindings) > 1 or (key and local.reads):
        raise Unsupported(parameter, SET_UP)
    for mention in (parameter, *local.reads):
        rewrite.rename(mention, name)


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
    if not (found := nested.key_read(node)):
        raise Unsupported(node, ASSERTION)
    old, read = found
    name, key, shape = sending.place(rewrite, str(old.value), node)
    if read and shape:
        nested.follow(rewrite, read.node, shape)
    if read and key and read.style == "get":
        default = code(", @", read.default) if read.default else ()
        rewrite.replace(read.node, code(f'@.get("{name}", {{}}).get("{key}"@)', node, default))
        return
    if read and key:
        rewrite.wrap(read.node, f'@["{key}"]')
    if name != old.value:
        rewrite.rename(old, name)
