"""Code under `http_client=`, such as hooks and transports, that can see the URL or the body of a request."""

import ast
from collections.abc import Iterator

from to_responses.chat.client_settings import passed_as, setting
from to_responses.chat.clients import Client
from to_responses.chat.requests import is_absent
from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import EACH, SOME, Origin, Path
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, in_test
from to_responses.python.index.program import Program
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, Function, parent
from to_responses.python.source.shapes import last_name, passed_to

_HTTP = ("httpx", "httpx2")
_CLIENTS = {
    *(f"{package}.{name}()" for package in _HTTP for name in ("Client", "AsyncClient")),
    *(f"openai.{name}()" for name in ("DefaultHttpxClient", "DefaultAsyncHttpxClient", "DefaultAioHttpClient")),
    "homeassistant.helpers.httpx_client.get_async_client()",
}
_PLAIN_PARTS = {
    *(f"{package}.{name}()" for package in _HTTP for name in ("HTTPTransport", "AsyncHTTPTransport")),
    *(f"{package}.{name}()" for package in _HTTP for name in ("BasicAuth", "DigestAuth", "NetRCAuth")),
    *(f"httpx_socks.{name}ProxyTransport{made}" for name in ("Sync", "Async") for made in ("()", ".from_url()")),
}
_BASES = {
    f"{package}.{name}"
    for package in ("httpx", "httpx2")
    for name in ("HTTPTransport", "AsyncHTTPTransport", "BaseTransport", "AsyncBaseTransport", "Auth")
}
_SENDERS = ("handle_request", "handle_async_request")
_HANDLERS = (*_SENDERS, "auth_flow", "sync_auth_flow", "async_auth_flow", "__call__")
_SAME_IN_BOTH = {
    "headers", "method", "status_code", "reason_phrase", "http_version", "elapsed", "extensions", "is_success",
    "is_error", "is_client_error", "is_server_error", "raise_for_status", "close", "aclose", "host", "port", "scheme",
}  # fmt: skip
_KEYWORDS: dict[str, Path] = {"transport": (), "auth": (), "mounts": (SOME,), "event_hooks": (SOME, EACH)}
"""The keywords of an HTTP client that take code, and where in their values it is."""
_HOOKS = ("event_hooks", "_event_hooks")
_PARTS = ("_transport", "_mounts", "send")


def watchers(module: Module, client: Client) -> Answer[ast.AST]:
    """The hooks and transports that can tell Chat from Responses. A gap is one that is out of view."""
    given = setting(client, "http_client", module)
    if (client.calls or client.built_elsewhere) and not client.is_given("http_client"):
        # Options from out of view are settings, and no sign of a hook.
        given = Answer(each for each in given.in_view if each.kind == "instance" or each.name in _CLIENTS)
    own = _outside_tests(given)
    built = {*client.calls, *(each.node for each in own.in_view)}
    return union([own.then(_in_http_client), *(_added_later(each, built) for each in _parts_touched(module.program))])


def _outside_tests(found: Answer[Origin]) -> Answer[Origin]:
    """What a test passes is a test double."""
    own = (each for each in found.in_view if not in_test(each.node) and not is_absent(each))
    return Answer(own, (gap for gap in found.gaps if gap.why == "limit" or not in_test(gap.node)))


def _in_http_client(made: Origin) -> Answer[ast.AST]:
    if made.name not in _CLIENTS or not isinstance(made.node, ast.Call):
        return _in_part(made)
    parts = union(passed_as(made.node, name, path) for name, path in _KEYWORDS.items())
    # httpx copies the containers that it is given.
    parts = Answer(parts.in_view, (gap for gap in parts.gaps if (gap.why, gap.node) != ("passed", made.node)))
    return _outside_tests(parts).then(_in_part)


def _in_part(part: Origin) -> Answer[ast.AST]:
    """A hook, a transport or an `auth`, unless it is known to treat both APIs alike."""
    node = part.node
    if part.kind == "function" and isinstance(node, Function):
        return Answer([] if _is_blind(node) else [node])
    if part.kind == "instance" and isinstance(node, ast.ClassDef):
        methods = (each for cls in classes.lineage(node) for each in cls.body if isinstance(each, Def))
        is_plain = classes.foreign_bases(node) <= _BASES and all(map(_is_plain_method, methods))
        return Answer([] if is_plain else [node])
    is_plain = part.kind == "literal" or part.name in _PLAIN_PARTS
    return Answer((), [] if is_plain else [Gap("third-party", node, part.name)])


def _is_plain_method(method: Def) -> bool:
    return method.name not in _HANDLERS or _is_blind(method)


def _is_blind(function: Function) -> bool:
    """Whether a function reads nothing that differs between the APIs from the request or response that it is given."""
    if getattr(function, "decorator_list", None) or function.args.vararg:
        return False
    is_method = isinstance(parent(function), ast.ClassDef)
    given = [*function.args.posonlyargs, *function.args.args][is_method : is_method + 1]
    # A transport that makes up a response, as a cache or a fake does, makes up Chat's.
    made = (ask.external_name(each.func) for each in ast.walk(function) if isinstance(each, ast.Call))
    answers_itself = any(f"{package}.Response" == name for name in made for package in _HTTP)
    return not answers_itself and all(_is_used_blindly(read) for each in given for read in variable(each).reads)


def _is_used_blindly(message: ast.AST) -> bool:
    """Whether a request, a response or a URL is only sent on, or read for what is the same in both APIs."""
    above = parent(message)
    match above:
        case ast.Attribute(attr="request" | "url", ctx=ast.Load()) | ast.Await() | ast.Yield():
            return _is_used_blindly(above)
        case ast.Attribute():
            return above.attr in _SAME_IN_BOTH
        case ast.Assign(targets=[ast.Name() as name]):
            return all(map(_is_used_blindly, variable(name).reads))
        case ast.Return() | ast.Expr():
            return True
    call = passed_to(message)
    return call is not None and _sends(call) and _is_used_blindly(call)


def _sends(call: ast.Call) -> bool:
    """Whether a call hands a request down to httpx itself."""
    if not isinstance(call.func, ast.Attribute) or call.func.attr not in _SENDERS:
        return False
    below = call.func.value
    if isinstance(below, ast.Call) and ask.external_name(below.func) == "builtins.super":
        return True
    return ask.origins(below).must(lambda each: each.name in _PLAIN_PARTS or each.is_none)


@remembered
def _parts_touched(program: Program) -> list[ast.Attribute]:
    """Each `x.event_hooks` and the like, through which a hook can be added to a client that is already built."""
    paths = {path for name in _HOOKS for path in program.having("outside_attributes", name)}
    paths |= {path for name in _PARTS for path in program.having("outside_written", name)}
    modules = program.modules(sorted(path for path in paths if not program.is_test(path)))
    found = (each for module in modules for name in (*_HOOKS, *_PARTS) for each in module.attributes.get(name, ()))
    return [each for each in found if each.attr in _HOOKS or isinstance(each.ctx, ast.Store)]


def _added_later(part: ast.Attribute, built: set[ast.AST]) -> Answer[ast.AST]:
    owners = ask.objects(part.value)
    is_ours = owners.example(lambda each: not built.isdisjoint(_steps(each)))
    may_be_ours = (
        owners.gaps and (len(built) > 1 or last_name(part.value) == "_client") and not classes.own_class(part.value)
    )
    return Answer([part] if is_ours or may_be_ours else [])


def _steps(origin: Origin | None) -> Iterator[ast.AST]:
    while origin:
        yield origin.node
        origin = origin.base
