"""Whether request data is used for nothing but being sent, so that it can be rewritten where it is written."""

import ast
from collections.abc import Collection, Mapping

from to_responses.chat import own_fakes
from to_responses.chat.sites import Site
from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS
from to_responses.python.flow import ask, decorators, library_calls
from to_responses.python.flow.values import EACH, Use
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import scope_of
from to_responses.python.libraries.containers import TAKES_ONE
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Function, parent
from to_responses.python.source.shapes import called, last_name, method_call, none_test, passed_to, presence_test

SitesAt = Mapping[ast.AST, list[Site]]
_MAY_BE_DROPPED = {*CHAT_ONLY_DEFAULTS, "stream_options", "logprobs"}


def sent_as(use: Use, sites: SitesAt) -> tuple[str, list[Site]] | None:
    """The keyword that a use is given for, and the calls it is given to."""
    above, call = parent(use.node), passed_to(use.node)
    if not isinstance(above, ast.keyword) or call is None or call not in sites:
        return None
    name = above.arg or (use.path[0] if use.path else "")
    return (name, sites[call]) if isinstance(name, str) else None


def only_sent(made: ast.AST, keyword: str, sites: SitesAt) -> list[Site] | None:
    """The calls that a literal goes to as `keyword`, if nothing else ever looks at it, into it or at a copy of it."""
    found: list[Site] = []
    work = [made]
    for each in work:
        uses = _every_use(each)
        if uses is None:
            return None
        for use in uses:
            if (sent := sent_as(use, sites)) and sent[0] == keyword:
                found += sent[1]
            elif use.path:
                return None
            elif (copies := _list_copies(use.node)) is not None:
                work += [copy for copy in copies if copy not in work]
            elif not _leaves_items_unread(use.node):
                return None
    return found


def _every_use(made: ast.AST) -> tuple[Use, ...] | None:
    """None if there may be others, also where a wrapper, `locals()` or a test's fake sees the value on its way."""
    trail = ask.uses(made)
    return (
        None
        if any(map(_is_overlooked, trail.aliases)) or any(own_fakes.of_methods(trail.aliases))
        else trail.complete()
    )


def _is_overlooked(alias: ast.AST) -> bool:
    if not isinstance(alias, ast.arg | ast.Name):
        return False
    frame = scope_of(alias).frame
    if isinstance(alias, ast.arg) and isinstance(frame.node, Function) and decorators.sees_arguments(frame.node):
        return True
    calls = (called(each) for each in frame.module.names.get("locals", ()) if scope_of(each).frame is frame)
    return any(each and not isinstance(parent(each), ast.keyword) for each in calls)


def _list_copies(node: ast.AST) -> list[ast.AST] | None:
    """The lists that get a list's items at this use."""
    above, call, method = parent(node), passed_to(node), method_call(node)
    if isinstance(above, ast.BinOp) and isinstance(above.op, ast.Add):
        return [above]
    if isinstance(above, ast.Starred):
        return [parent(above)] if isinstance(parent(above), ast.List | ast.Tuple) or gathers(parent(above)) else None
    if isinstance(above, ast.AugAssign) and above.value is node:
        return _made_in_view(above.target, but=above)
    if method and method[0] == "copy":
        return [method[1]]
    if call and isinstance(call.func, ast.Attribute) and call.func.attr == "extend":
        return _made_in_view(call.func.value)
    return [call] if call and ask.external_name(call.func) == "builtins.list" else None


def gathers(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and ask.external_name(node.func) == "asyncio.gather"


def _made_in_view(container: ast.expr, but: ast.AST | None = None) -> list[ast.AST] | None:
    found = ask.objects(container).complete()
    if found is None or any(each.kind != "literal" for each in found):
        return None
    return [each.node for each in found if each.node is not but and not each.is_none]


def _leaves_items_unread(node: ast.AST) -> bool:
    if method := method_call(node):
        return method[0] in ("append", "extend", "clear")
    is_given_keys = isinstance(getattr(parent(node), "op", None), ast.BitOr)
    return (getattr(parent(node), "target", None) is node and not is_given_keys) or presence_test(node) is not None


def only_splatted(made: ast.AST, keys: Collection[str], sites: SitesAt) -> list[Site] | None:
    """The calls that a dict of options goes to, if nothing else depends on how its `keys` are spelled."""
    found: list[Site] = []
    work = [made]
    for each in work:
        uses = _every_use(each)
        if uses is None or any(use.path for use in uses):
            return None
        for node, _ in uses:
            if passed_to(node) in sites and getattr(parent(node), "arg", "") is None:
                found += sites[parent(parent(node))]
            elif (copies := _dict_copies(node, keys)) is not None:
                work += [copy for copy in copies if copy not in work]
            elif not _leaves_keys_alone(node, keys):
                return None
    return found


def _dict_copies(node: ast.AST, keys: Collection[str]) -> list[ast.AST] | None:
    """The dicts that get a dict's items at this use."""
    above, call, method = parent(node), passed_to(node), method_call(node)
    if isinstance(above, ast.Dict) or (isinstance(above, ast.BinOp) and isinstance(above.op, ast.BitOr)):
        return [above]
    if copy := _filtered_into(node):
        return [copy]
    if isinstance(above, ast.AugAssign) and above.value is node:
        return _made_in_view(above.target, but=above)
    if method and method[0] == "copy":
        return [method[1]]
    if not call:
        return None
    if library_calls.makes_dict(call):
        return [call]
    if isinstance(call.func, ast.Attribute) and call.func.attr == "update" and (made := _made_in_view(call.func.value)):
        return made
    return kwargs_of(call, keys) if isinstance(above, ast.keyword) and not above.arg else None


def _filtered_into(node: ast.AST) -> ast.AST | None:
    """The comprehension, for `{key: value for key, value in node.items() if ...}` with tests of the value alone."""
    method = method_call(node)
    if not method or method[0] != "items" or not isinstance(parent(method[1]), ast.comprehension):
        return None
    match copy := parent(parent(method[1])):
        case ast.DictComp(key=ast.Name() as key, generators=[_]) if variable(key).reads == [key]:
            return copy if len(ask.contents(copy).containers) > 1 else None
    return None


def kwargs_of(call: ast.Call, keys: Collection[str]) -> list[ast.AST] | None:
    """The `**kwargs` in which all of `keys` land, whatever a call runs."""
    targets = ask.targets(ask.invocation(call)).complete()
    if not targets or any(own_fakes.of_callee(call)):
        return None
    found: list[ast.AST] = []
    for target in targets:
        if not isinstance(target, Function) or not target.args.kwarg:
            return None
        if any(gap.why == "decorated" for gap in ask.callers(target).gaps):
            return None
        if any(each.arg in keys for each in (*target.args.args, *target.args.kwonlyargs)):
            return None
        found.append(target.args.kwarg)
    return found


def _leaves_keys_alone(node: ast.AST, keys: Collection[str]) -> bool:
    above, (name, call) = parent(node), method_call(node) or ("", None)
    key: ast.expr | None = None
    if isinstance(above, ast.Subscript):
        key = above.slice
        if isinstance(above.ctx, ast.Store) and isinstance(parent(above), ast.Assign):
            return True
    elif isinstance(above, ast.AugAssign):
        return above.target is node
    elif isinstance(above, ast.Compare) and isinstance(above.ops[0], ast.In | ast.NotIn):
        key = above.left
    elif call and (name == "update" or (name == "setdefault" and isinstance(parent(call), ast.Expr))):
        return True
    elif call and name in TAKES_ONE and call.args:
        key = call.args[0]
    names = ask.strings(key) if key else None
    if presence_test(node) is not None:
        return none_test(node) is not None or _MAY_BE_DROPPED.isdisjoint(keys)
    return names is not None and not any(each in keys for each in names)


@remembered
def annotations(made: ast.AST) -> list[ast.expr]:
    """The annotations of the names and functions that a value passes through."""
    found = (annotation_at(alias) for path in ((), (EACH,)) for alias in ask.uses(made, path).aliases)
    return list(dict.fromkeys(filter(None, found)))


def annotation_at(alias: ast.AST) -> ast.expr | None:
    above = parent(alias)
    if isinstance(alias, ast.arg):
        return alias.annotation
    if isinstance(above, ast.AnnAssign) and above.target is alias:
        return above.annotation
    if isinstance(above, ast.Return | ast.Yield | ast.YieldFrom):
        return getattr(scope_of(alias).frame.node, "returns", None)
    if isinstance(alias, ast.Call) and last_name(alias.func) == "cast" and alias.args:
        return alias.args[0]
    return None
