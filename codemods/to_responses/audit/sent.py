"""What a call is sure to send. The value analysis says what it may send, which includes what was converted away."""

import ast
from collections.abc import Callable, Iterator

from to_responses.audit import guards
from to_responses.chat.requests import given
from to_responses.chat.sites import Site
from to_responses.python.flow import ask, containers
from to_responses.python.flow.values import Entry
from to_responses.python.index.module import scope_of
from to_responses.python.libraries.containers import REMOVES
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent, statement_of
from to_responses.python.source.shapes import dict_items, method_call, passed_to

Test = Callable[[ast.AST], object]


def keyword(site: Site, name: str) -> list[Entry]:
    """Where a keyword is given, on the call or in options that nothing takes it out of."""
    request = site.request
    if name in request.written:
        return [request.written[name]]
    entries = request.entries.get(name, [])
    if not entries or any(is_pruned(each) or _binds(each, name) for each in request.sources):
        return []
    if any(_goes_elsewhere(site, each) for each in request.sources):
        return [
            each
            for each in entries
            if not guards.between(site.node, each.site) and not guards.between(each.site, site.node)
        ]
    return [each for each in entries if not guards.may_be_for_chat(site.node, each.site)]


def _binds(source: ast.AST, name: str) -> bool:
    """Whether `source` is the `**kwargs` of a function that takes `name` as a parameter of its own."""
    return isinstance(source, ast.arg) and name in scope_of(source).bound


def _goes_elsewhere(site: Site, source: ast.AST) -> bool:
    return any(passed_to(use.node) not in (None, site.node) for use in ask.uses(source).in_view)


def is_pruned(container: ast.AST) -> bool:
    """Whether items may be taken out of a container, or put in the place of others."""
    is_list = not isinstance(container, ast.Dict | ast.arg | ast.Call)
    for node in (use.node for use in ask.uses(container).in_view if not use.path):
        above, method = parent(node), method_call(node)
        changed = isinstance(above, ast.Subscript) and isinstance(
            above.ctx, ast.Del | ast.Store if is_list else ast.Del
        )
        if changed or (method and method[0] in REMOVES):
            return True
    return False


def items(node: ast.AST) -> dict[str, ast.expr]:
    """The items of a dict display that is never changed, or none."""
    written = dict_items(node)
    if not written or is_pruned(node):
        return {}
    return {} if is_added_to(node) else written


def is_added_to(container: ast.AST) -> bool:
    return containers.fillings(container).example(lambda edge: edge.mutates) is not None


def always(value: ast.AST, is_wrong: Test) -> list[ast.AST]:
    """The origins of a value, if all of them are wrong."""
    found = [each.node for each in given(value).complete() or ()]
    return found if all(map(is_wrong, found)) else []


def elements(site: Site, value: ast.AST, is_wrong: Test, is_right: Test) -> list[ast.AST]:
    """The wrong elements of a list, if every list that `value` can be has one.

    One that is added under a test does not count if the right form is added too: the test may choose between them.
    """
    wrong = {each.node: list(_wrong_in(site, each.node, is_wrong, is_right)) for each in given(value).complete() or ()}
    # `+=` is an origin too, but not another list.
    lists = [found for made, found in wrong.items() if not isinstance(made, ast.AugAssign)]
    return [node for found in wrong.values() for node in found] if len(lists) < 2 or all(lists) else []


def _wrong_in(site: Site, made: ast.AST, is_wrong: Test, is_right: Test) -> Iterator[ast.AST]:
    found = ask.contents(made.value if isinstance(made, ast.AugAssign) else made)
    if any(isinstance(each, ast.Subscript) or is_pruned(each) for each in found.containers):
        return
    has_right = any(is_right(each.node) for entry in found.in_view for each in ask.origins(entry.value).in_view)
    for entry in found.in_view:
        chosen = has_right and guards.between(site.node, entry.site)
        if not (chosen or _is_loop_variable(entry.value) or guards.may_be_for_chat(site.node, entry.site)):
            yield from always(entry.value, is_wrong)


def _is_loop_variable(node: ast.expr) -> bool:
    """An element that a loop copies from another list may have been filtered."""
    return isinstance(node, ast.Name) and any(
        isinstance(statement_of(each), ast.For | ast.AsyncFor) or scope_of(each).frame is not scope_of(each)
        for each in variable(node).reaching(node)
    )
