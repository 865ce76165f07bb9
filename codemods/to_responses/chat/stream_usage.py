"""Whether a streamed request asks for the last chunk that has its usage."""

import ast

from to_responses.chat.requests import Request, is_absent
from to_responses.chat.sites import Site
from to_responses.python.flow import ask
from to_responses.python.flow.values import Entry
from to_responses.python.index.module import block_of, index_in_block, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import ancestors, inside, parent, statement_of
from to_responses.python.source.shapes import dict_items, last_name, method_call, same, string

_EITHER = {True, False}


def is_asked_for(site: Site) -> set[bool]:
    """Both answers, if that depends on the run."""
    request = site.request
    if written := request.written.get("stream_options"):
        return _answers(written.value)
    entries, flags = request.entries.get("stream_options", []), request.entries.get("stream", [])
    if any(_may_take_it_out(alias) for each in request.sources for alias in ask.uses(each).aliases if entries):
        return _EITHER
    if last := next((each for each in entries if _is_set_last(each, request)), None):
        return _answers(last.value)
    if request.unseen:
        return _EITHER
    streaming = [each for each in flags if getattr(each.value, "value", True) is not False]
    always = all(any(_comes_with(each, flag, site) for each in entries) for flag in streaming)
    return {answer for each in entries for answer in _answers(each.value)} | (set() if entries and always else {False})


def _answers(options: ast.expr) -> set[bool]:
    values = ask.values(options, ("include_usage",))
    if not values.must(lambda each: isinstance(each.node, ast.Constant)):
        return _EITHER
    lacking = ask.origins(options).may(lambda each: is_absent(each) or not dict_items(each.node))
    found = {bool(each.node.value) for each in values.in_view if isinstance(each.node, ast.Constant)}
    return found | {False} if lacking or not found else found


def _may_take_it_out(options: ast.AST) -> bool:
    """A handler that does so is for a host that refuses the option, and Responses is never sent it."""
    above, method = parent(options), method_call(options)
    if method and method[0] == "pop" and method[1].args:
        key = method[1].args[0]
    elif isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Del):
        key = above.slice
    else:
        return False
    in_handler = any(isinstance(each, ast.ExceptHandler) for each in ancestors(options))
    return "stream_options" in (ask.strings(key) or ()) and not in_handler


def _is_set_last(entry: Entry, request: Request) -> bool:
    """Whether `options["stream_options"] = ...` comes after all else that may set the key, and before every call."""
    options = getattr(entry.site, "value", None)
    if not isinstance(entry.site, ast.Subscript) or not isinstance(options, ast.Name) or len(request.splats) != 1:
        return False
    made, name = ask.origins(options).only(), variable(options)
    if not made or made != ask.origins(request.splats[0].value).only() or len(name.bindings) != 1:
        return False
    statement, trail = statement_of(options), ask.uses(made.node)
    later = block_of(statement)[index_in_block(statement) + 1 :]
    earlier = [read for read in name.reads if not any(inside(read, each) for each in later)]
    is_new = getattr(parent(name.bindings[0]), "value", None) is made.node
    if not is_new or any(not isinstance(parent(read), ast.Subscript | ast.Attribute) for read in earlier):
        return False
    is_in_view = not trail.gaps and all(gap.why != "passed" for gap in request.unseen)
    return is_in_view and not any(_may_overwrite_it(each) for each in trail.aliases if each not in earlier)


def _may_overwrite_it(options: ast.AST) -> bool:
    above = parent(options)
    if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
        return string(above.slice) in (None, "stream_options")
    return last_name(above) in ("update", "clear") or isinstance(above, ast.AugAssign)


def _comes_with(options: Entry, flag: Entry, site: Site) -> bool:
    """Whether the options are set whenever this `stream` is true."""
    if (
        isinstance(options.site, ast.keyword)
        and isinstance(flag.site, ast.keyword)
        and not inside(flag.site, site.node)
    ):
        return parent(options.site) is parent(flag.site)
    frames = {scope_of(flag.value).frame, scope_of(site.node).frame, site.module.scope}
    tests = [each for each in ancestors(options.value) if isinstance(each, ast.If | ast.IfExp)]
    return scope_of(options.value).frame in frames and all(
        inside(site.node, each) or inside(flag.value, each) or same(each.test, flag.value) for each in tests
    )
