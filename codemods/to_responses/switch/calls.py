"""client.chat.completions.create(...)
becomes
responses_switch.switched(client).chat.completions.create(...)
"""

import ast
from collections.abc import Iterable

from to_responses.chat.sites import WRAPPERS, Site
from to_responses.chat.switched import switched_value
from to_responses.python.source.nodes import inside
from to_responses.rewrite.changes import Changes, Code, code
from to_responses.switch.importing import retire_import

_KEEP_THEIR_PLACE = ast.Name | ast.Attribute | ast.Call | ast.Subscript


def receiver(site: Site) -> ast.expr:
    """What `switched` goes around: the client, or the name that holds its `chat.completions`."""
    if inside(site.resource, site.method):
        node = site.head.value if isinstance(site.head, ast.Attribute) else site.head
        match node:
            case ast.Attribute(ast.Attribute(client, "chat"), wrapper) if wrapper in WRAPPERS:
                return client
        return node
    node = site.method.value if isinstance(site.method, ast.Attribute) else site.method
    return node.value if isinstance(node, ast.Attribute) and node.attr in WRAPPERS else node


def is_switched(site: Site) -> bool:
    return switched_value(receiver(site)) is not None


def wrap(changes: Changes, node: ast.expr, module_name: Code) -> None:
    changes.replace(node, code("@.switched(@)", module_name, node), layer=5)


def unwrap(changes: Changes, call: ast.Call) -> None:
    (value,) = call.args
    retire_import(changes, call)
    if isinstance(value, _KEEP_THEIR_PLACE) and not _breaks_between_attributes(value):
        changes.replace(call, code("@", value))
    else:
        changes.replace(call, code("(@)", value))


def unwrap_moved(sites: Iterable[Site]) -> Changes:
    """Take the switch from the calls that move to Responses, or are kept on Chat."""
    changes = Changes()
    for node in dict.fromkeys(map(receiver, sites)):
        if isinstance(node, ast.Call) and switched_value(node):
            unwrap(changes, node)
    return changes


def _breaks_between_attributes(value: ast.expr) -> bool:
    """Whether a line break in the value may depend on the brackets around it."""
    step = value
    while isinstance(step, ast.Attribute | ast.Call | ast.Subscript):
        inner = step.func if isinstance(step, ast.Call) else step.value
        if isinstance(step, ast.Attribute) and step.end_lineno != inner.end_lineno:
            return True
        step = inner
    return False
