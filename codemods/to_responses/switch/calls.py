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
    changes.enclose(node, code("@.switched(@)", module_name, node))


def unwrap(changes: Changes, call: ast.Call) -> None:
    (value,) = call.args
    retire_import(changes, call)
    changes.replace(call, code("@", value))


def unwrap_moved(sites: Iterable[Site]) -> Changes:
    """Take the switch from the calls that move to Responses, or are kept on Chat."""
    changes = Changes()
    for node in dict.fromkeys(map(receiver, sites)):
        if isinstance(node, ast.Call) and switched_value(node):
            unwrap(changes, node)
    return changes
