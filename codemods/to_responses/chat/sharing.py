"""Whether request data is used for nothing but being sent, so that it can be rewritten where it is written."""

import ast
from collections.abc import Collection, Mapping

from to_responses.chat.sites import Site
from to_responses.python.flow import calls, containers, origins, uses
from to_responses.python.flow.values import EACH, Use
from to_responses.python.index.module import scope_of
from to_responses.python.libraries import library
from to_responses.python.source.nodes import Function, parent
from to_responses.python.source.shapes import is_argument_of, last_name, method_call, passed_to, presence_test

SitesAt = Mapping[ast.AST, list[Site]]


def sent_as(use: Use, sites: SitesAt) -> tuple[str, list[Site]] | None:
    """The keyword that a use is given for, and the calls it is given to."""
    above, call = parent(use.node), passed_to(use.node)
    if not isinstance(above, ast.keyword) or call is None or call not in sites:
        return None
    name = above.arg or (use.path[0] if use.path else "")
    return (name, sites[call]) if isinstance(name, str) else None


def only_sent(made: ast.AST, keyword: str, sites: SitesAt) -> list[Site] | None:
    """The calls that a literal goes to as `keyword`, if nothing else ever looks at it or into it."""
    trail = uses.follow(made)
    found: list[Site] = []
    for use in trail.uses:
        if (sent := sent_as(use, sites)) and sent[0] == keyword:
            found += sent[1]
        elif use.path or not _only_builds(use.node):
            return None
    return None if trail.escapes else found


def _only_builds(node: ast.AST) -> bool:
    """Whether a use adds to a list or copies it, leaving the items unread."""
    above, method = parent(node), method_call(node)
    if method:
        return method[0] in ("append", "extend", "copy", "clear")
    return (
        isinstance(above, ast.AugAssign | ast.Starred)
        or (isinstance(above, ast.BinOp) and isinstance(above.op, ast.Add))
        or is_argument_of(node, "extend", "list")
        or presence_test(node) is not None
    )


def only_splatted(made: ast.AST, keys: Collection[str], sites: SitesAt) -> list[Site] | None:
    """The calls that a dict of options goes to, if nothing else depends on how its `keys` are spelled."""
    found: list[Site] = []
    work = [made]
    for each in work:
        trail = uses.follow(each)
        if trail.escapes or any(use.path for use in trail.uses):
            return None
        for node, _ in trail.uses:
            if passed_to(node) in sites and getattr(parent(node), "arg", "") is None:
                found += sites[parent(parent(node))]
            elif (copies := _copies(node, keys)) is not None:
                work += [copy for copy in copies if copy not in work]
            elif not _leaves_keys_alone(node, keys):
                return None
    return found


def _copies(node: ast.AST, keys: Collection[str]) -> list[ast.AST] | None:
    """The dicts that get a dict's items at this use."""
    above, call, method = parent(node), passed_to(node), method_call(node)
    if isinstance(above, ast.Dict) or (isinstance(above, ast.BinOp) and isinstance(above.op, ast.BitOr)):
        return [above]
    if copy := containers.filtered_into(node):
        return [copy]
    if isinstance(above, ast.AugAssign) and above.value is node:
        return [each.node for each in origins.objects(above.target) if each.node is not above]
    if method and method[0] == "copy":
        return [method[1]]
    if not call:
        return None
    if library.is_dict_constructor(origins.external_name(call.func)):
        return [call]
    if (update := containers.container_method(call)) and update[0] == "update":
        found = origins.objects(update[1])
        return [each.node for each in found] if all(each.kind == "literal" for each in found) else None
    return kwargs_of(call, keys) if isinstance(above, ast.keyword) and not above.arg else None


def kwargs_of(call: ast.Call, keys: Collection[str]) -> list[ast.AST] | None:
    """The `**kwargs` in which all of `keys` land, whatever a call runs."""
    invocation = calls.invocation(call)
    if any(each.kind not in ("function", "class") for each in origins.objects(invocation.callee)):
        return None
    found: list[ast.AST] = []
    for target in calls.targets(invocation):
        if not isinstance(target, Function) or not target.args.kwarg or calls.opaque_decorators(target):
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
    elif call and name in library.TAKES_ONE and call.args:
        key = call.args[0]
    names = origins.strings(key) if key else None
    return presence_test(node) is not None or (names is not None and not any(each in keys for each in names))


def annotations(made: ast.AST) -> list[ast.expr]:
    """The annotations of the names and functions that a value passes through."""
    found = (annotation_at(alias) for path in ((), (EACH,)) for alias in uses.follow(made, path).aliases)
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
