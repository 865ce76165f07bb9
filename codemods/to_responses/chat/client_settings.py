"""A client's settings, and the hosts that it can point at."""

import ast
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from to_responses.chat.clients import Client, client_from
from to_responses.chat.requests import is_absent
from to_responses.python.flow import attributes, origins, uses
from to_responses.python.flow.values import Origin, unknown
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import in_test, module_of, place
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_argument_of, keyword, last_name, string

_BASE_URL = "OPENAI_BASE_URL"
_ENV_FILE = re.compile(
    r"\.?env([._-]\w+)*[._-](example|sample|template|dist)|(example|sample|template)\.env"
    r"|Dockerfile.*|(docker-)?compose.*\.ya?ml"
)
_ENV_LINE = re.compile(
    rb"(?m)^[ \t]*(?:export +|ENV +|- +)?OPENAI_BASE_URL *[=:] *[\"']?(?!\$\{?OPENAI_BASE_URL\}?[\s\"'])([^\s\"'#]+)"
)


class Host(NamedTuple):
    """A base URL, or as much of it as is visible, and the place that sets it."""

    url: str
    place: str


def setting(client: Client, name: str) -> list[Origin]:
    """What one of a client's settings can be, from its constructor and from assignments to its attribute."""
    found: list[Origin] = []
    for call in client.calls:
        if value := keyword(call, name):
            found = list(origins.origins(value))
        else:
            found += [
                each for splat in call.keywords if not splat.arg for each in origins.origins(splat.value, (name,))
            ]
    if client.calls and name != "base_url":
        return found
    for store in attributes.outside_stores(client.node, name):
        owners = [] if in_test(store) else origins.objects(store.value)
        if any(_is_same(client, owner, store) for owner in owners):
            found += [each for each in origins.origins(store) if not each.name.endswith(f".{name}")]
    return found


def _is_same(client: Client, owner: Origin, store: ast.Attribute) -> bool:
    other = client_from(owner)
    if other and other.kind == "unknown":
        return bool(client.calls) and "client" in last_name(store.value).lower()
    return other is not None and other.kind != "foreign" and other.calls[:1] == client.calls[:1]


def hosts(client: Client) -> list[Host]:
    """The base URLs that a client can have, other than OpenAI's default."""
    if client.built_elsewhere:
        return [Host("{}", f"the callers of {place(client.node)}")]
    values = setting(client, "base_url") + ([] if client.calls else setting(client, "api_base"))
    explicit = [each for each in values if not is_absent(each) and not (each.kind == "env" and each.name == _BASE_URL)]
    found = [Host(visible_text(each.node), place(each.node)) for each in explicit]
    surely_set = bool(client.calls) and any(keyword(call, "base_url") for call in client.calls) and explicit == values
    return found if surely_set else found + _hosts_in_environment(module_of(client.node).program)


def visible_text(node: ast.AST) -> str:
    """A string expression's text, with `{}` for each part that is not a constant, or `{NAME}` if it is a variable."""
    match node:
        case ast.JoinedStr():
            return "".join(map(visible_text, node.values))
        case ast.BinOp(op=ast.Add()):
            return visible_text(node.left) + visible_text(node.right)
        case ast.FormattedValue():
            return visible_text(node.value)
        case ast.Call(func=ast.Attribute(attr="rstrip" | "strip", value=inner)):
            return visible_text(inner).rstrip("/")
    only, *more = origins.origins(node) or (unknown(node),)
    if only.kind == "env" and not more:
        return f"{{{only.name}}}"
    return "{}" if more or (text := string(only.node)) is None else text


@remembered
def _hosts_in_environment(program: Program) -> list[Host]:
    found = []
    for module in program.modules([path for path in program.naming(_BASE_URL) if not program.is_test(path)]):
        for name in (each for each in module.strings if each.value == _BASE_URL):
            values = [
                each
                for use in uses.follow(name).uses
                for each in _assigned_to_variable(use.node)
                if each.name != _BASE_URL and not each.is_none
            ]
            found += [Host(visible_text(each.node), place(name)) for each in values]
        if re.search(rb"%(set_)?env +OPENAI_BASE_URL|update\([^)]*OPENAI_BASE_URL *=", program.contents[module.path]):
            found.append(Host("{}", module.path))
    for path in _env_files(program.whole):
        if program.is_above(path):
            text = program.project.read(path).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
            found += [Host(url.decode(errors="replace"), path) for url in _ENV_LINE.findall(text)]
    return found


@remembered
def _env_files(program: Program) -> list[str]:
    return [path for path in program.project.others if _ENV_FILE.fullmatch(posixpath.basename(path))]


def _assigned_to_variable(name: ast.AST) -> Iterator[Origin]:
    above = parent(name)
    if isinstance(above, ast.Subscript) and isinstance(above.ctx, ast.Store):
        yield from origins.origins(above)
    elif isinstance(above, ast.Call) and is_argument_of(name, "setdefault", "putenv") and len(above.args) == 2:
        yield from origins.origins(above.args[1])
    elif isinstance(above, ast.Dict) and name in above.keys and is_argument_of(above, "update"):
        yield unknown(above.values[above.keys.index(name)])
