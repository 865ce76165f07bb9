"""Whether a streamed request asks for the last chunk that has its usage."""

import ast

from to_responses.chat.requests import is_absent
from to_responses.chat.sites import Site
from to_responses.python.flow import ask
from to_responses.python.flow.values import Entry
from to_responses.python.index.module import scope_of
from to_responses.python.source.nodes import ancestors, inside, parent
from to_responses.python.source.shapes import dict_items, same

_EITHER = {True, False}


def is_asked_for(site: Site) -> set[bool]:
    """Both answers, if that depends on the run."""
    request = site.request
    if written := request.written.get("stream_options"):
        return _answers(written.value)
    if request.unseen:
        return _EITHER
    entries, flags = request.entries.get("stream_options", []), request.entries.get("stream", [])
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
