"""Finding whatever stands in for Chat Completions in a project's tests."""

import ast
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from to_responses.chat.sites import METHODS, WRAPPERS
from to_responses.python.flow import origins
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def, ancestors, parent
from to_responses.python.source.shapes import called, keyword, last_name, passed_to, string
from to_responses.test_doubles import targets

_NAMES_CHAT = re.compile(
    r"""ompletions|ChatCompletion|["'.]chat["']|\.chat *=|\.chat\.reset_mock"""
    r"""|(?s:patch\.(?:multiple|dict)\(.*\bchat *=)"""
)
_SENDERS = ("post", "_post", "request", "_request", "send", "_client")
_NAMES_SENDER = re.compile(r"""_?(?:post|request|send|_client)(?:["']| *=[^=])""")
_ON_CLIENT = re.compile(r"""(?:[cC]lient|OpenAI|openai)\w*["']?(?:\.|,\s*["']?)$""")
MOCK_IMPORT = r"(?m)^\s*(?:from|import) +(?:unittest\.@|@|unittest +import +@)\b"
_DOTTED = re.compile(
    r"[\w.]*?(?:^|\.)(?P<chain>(?:beta\.)?chat\.completions|(?:Async)?Completions|ChatCompletion)\b[\w.]*"
)
_HTTP_MOCK = re.compile(
    r"respx|httpx_mock|Transport\b|httpretty|\bpook\b|mocket|(?i:httpserver)|http\.server|_base_client"
    r"|httpx[\w.]*(?:\.|, *.)(?:send|request|handle_\w*request)\b|@\w+\.(?:post|route)\("
)
_TRAFFIC = ("choices", "http_client", "api.openai.com")
_REQUESTS_MOCK = re.compile(r"(?:import|from) (?:aio)?responses\b|requests_mock")
_INSTALLS = r"""@(?:\[[^"'\n]+\] *=[^=]|\.(?:setdefault|update)\(\s*\{?\w|["']?,\s*\{?\s*\w)"""
_FUNCTION = re.compile(r"(?m)^(?P<indent> *)def (?P<name>\w+)\((?!\)).*\n(?:(?P=indent)[ \t)].*\n?|\r?\n)*")
_CASSETTE = re.compile(r"(?i).*(?:cassette|vcr|record|test|fixture).*\.(?:ya?ml|json)")


class Double(NamedTuple):
    """A mention of something that imitates Chat.

    | kind | node |
    |---|---|
    | chain | the `completions` attribute, keyword or definition of a fake, or a real client's replaced `chat` |
    | name | a string that names the method or what leads to it |
    | module | the key of a `sys.modules` stub |
    | http, requests | a sign of a mock below the SDK; `requests` is only under the SDK from before 1.0 |
    | old | a mention of `ChatCompletion`, from before 1.0 |

    `clients` are the constructors of the only clients that it is put on, if they are known.
    """

    kind: Literal["chain", "name", "module", "http", "requests", "old"]
    node: ast.AST
    clients: frozenset[ast.AST] = frozenset()


@remembered
def suspects(program: Program) -> list[str]:
    """The files that may have a double."""
    mocking = set(program.matching("mock", MOCK_IMPORT))
    return [
        path
        for path, data in program.contents.items()
        if (program.is_test(path) or path in mocking) and has_sign(program, data)
    ]


def has_sign(program: Program, data: bytes) -> bool:
    """Plain searches come first, since the patterns are far slower."""
    text = data.decode(errors="replace")
    if ("ompletion" in text or "chat" in text) and _NAMES_CHAT.search(text):
        return True
    has_traffic = any(word in text for word in _TRAFFIC)
    if has_traffic and (_HTTP_MOCK.search(text) or _REQUESTS_MOCK.search(text)):
        return True
    if "patch" in text or "Mock" in text or "choices" in text:
        for found in _NAMES_SENDER.finditer(text):
            before = text[max(found.start() - 60, 0) : found.start()]
            if _ON_CLIENT.search(before) or ("choices" in text and before.endswith((".", '"', "'"))):
                return True
    return "openai" in text and ("sys.modules" in text or any(name in text for name in installers(program)))


@remembered
def installers(program: Program) -> dict[str, str]:
    """The functions that put a module into `sys.modules` under a name that they get, each with its file's text."""
    found: dict[str, str] = {}
    for path in program.matching("sys.modules", _INSTALLS):
        text = program.contents[path].decode(errors="replace")
        bodies = {each["name"]: each[0] for each in _FUNCTION.finditer(text) if not each["name"].startswith("test")}
        names = [name for name, body in bodies.items() if re.search(_INSTALLS.replace("@", "sys.modules"), body)]
        for name in names:
            names += [other for other, body in bodies.items() if other not in names and f"{name}(" in body]
        found.update(dict.fromkeys((name for name in names if not name.startswith("__")), text))
    return found


def installer_of(key: ast.AST) -> str | None:
    """The text of the file whose function installs a stub under `key`."""
    known = installers(module_of(key).program)
    return next((known[name] for name in re.findall(r"(\w+)\(", _line_of_code(key)) if name in known), None)


@remembered
def cassettes(program: Program) -> list[str]:
    """The recordings of HTTP traffic with a Chat request in them."""
    found = []
    for path in filter(_CASSETTE.fullmatch, program.project.others):
        try:
            data = program.project.read(path)
        except OSError:
            continue
        if b"/chat/completions" in data and (b"interactions" in data or "cassette" in path.lower()):
            found.append(path)
    return found


@remembered
def doubles_in(module: Module) -> list[Double]:
    return [*_chains(module), *_names(module), *_definitions(module), *_members(module), *_http_mocks(module)]


def is_call(resource: ast.AST) -> bool:
    """Whether the method is called, rather than set up or inspected."""
    method = parent(resource)
    method = parent(method) if last_name(method) in WRAPPERS else method
    return last_name(method) in (*METHODS, "acreate") and called(method) is not None


def client_of(chat: ast.Attribute) -> ast.expr:
    inner = chat.value
    return inner.value if isinstance(inner, ast.Attribute) and inner.attr == "beta" else inner


def _aimed(kind: Literal["chain", "name"], node: ast.AST, client: list[Origin]) -> Iterator[Double]:
    if not targets.is_foreign(client) and not (all(map(_is_untraced, client)) and _patches_another_vendor(node)):
        yield Double(kind, node, targets.constructors(client))


def _is_untraced(origin: Origin) -> bool:
    return origin.is_mock or origin.kind == "unknown"


def _patches_another_vendor(node: ast.AST) -> bool:
    """Whether the test around a mock patches the client of a look-alike SDK, and nothing else."""
    test = next((each for each in ancestors(node) if isinstance(each, Def)), None)
    if not test or "openai" in ast.unparse(test).lower():
        return False
    patches = [each for each in ast.walk(test) if isinstance(each, ast.Call) and targets.is_patch(each) and each.args]
    found = [targets.named(string(each.args[0]) or "?", each) for each in patches]
    return bool(found) and all(each and all(map(targets.is_other_vendor, each)) for each in found)


def _chains(module: Module) -> Iterator[Double]:
    for node in module.attributes.get("completions", ()):
        if is_call(node):
            continue
        if isinstance(node.value, ast.Attribute) and node.value.attr == "chat":
            yield from _aimed("chain", node, list(origins.origins(client_of(node.value))))
        elif "chat" in ast.unparse(node.value).lower() or _has_chat(module):
            yield Double("chain", node)
    for node in module.attributes.get("chat", ()):
        if isinstance(node.ctx, ast.Store) and may_be_real_client(node.value):
            yield from _aimed("chain", node, list(origins.origins(node.value)))
        elif last_name(parent(node)) == "reset_mock":
            yield from _aimed("chain", parent(node), list(origins.origins(node.value)))
    for node in module.attributes.get("ChatCompletion", ()):
        if not is_call(node) and "types" not in ast.unparse(node):
            yield Double("old", node)


def may_be_real_client(node: ast.expr) -> bool:
    found = origins.origins(node)
    untraced = re.search("(?i)client|openai", last_name(node)) and any(each.kind == "unknown" for each in found)
    return bool(untraced) or any(each.kind == "external" and each.name.startswith("openai") for each in found)


def _has_chat(module: Module) -> bool:
    """Without a `chat` of its own, a mock's `completions` is the older API for plain text."""
    return re.search(r"""\bchat *[=:]|["'.]chat["']|(?:def|class) chat\b""", module.text.code) is not None


def _names(module: Module) -> Iterator[Double]:
    for node in module.strings:
        text, patch = str(node.value), targets.patch_of(node)
        whole = patch is not None and patch.args[0] is node
        if text.partition(".")[0] == "openai" and ("sys.modules" in _line_of_code(node) or installer_of(node)):
            yield Double("module", node)
        elif (match := _DOTTED.fullmatch(text)) and (patch or _is_configuration(node)):
            if match["chain"] == "ChatCompletion":
                yield Double("old", node)
            elif text.startswith("openai.") or not whole:
                yield Double("name", node)
            else:
                yield from _aimed("name", node, targets.named(text[: match.start("chain")].rstrip(".") or "?", node))
        elif patch and text.rpartition(".")[2] in ("chat", "completions", *METHODS):
            subject = patch.args[0]
            owner = targets.named(text.rpartition(".")[0] or "?", node) if whole else list(origins.origins(subject))
            if getattr(subject, "attr", "") == "ChatCompletion":
                continue
            if text.endswith("chat"):
                yield from _aimed("name", node, owner)
            elif last_name(subject) == "chat" or any(
                re.search(r"openai\..*Completions?$", each.name) for each in owner
            ):
                yield Double("name", node)


def _members(module: Module) -> Iterator[Double]:
    """Members that are replaced by keyword, and those through which a real client sends its requests."""
    for call in filter(None, map(called, (*module.attributes.get("multiple", ()), *module.attributes.get("dict", ())))):
        for each in call.keywords if call.args and "patch" in ast.unparse(call.func) else ():
            if each.arg in ("chat", "completions"):
                yield from _aimed("name", each, targets.subject(call.args[0]))
            elif each.arg in _SENDERS:
                yield from _below_sdk(each, targets.subject(call.args[0]))
    for node in module.strings:
        owner, _, name = str(node.value).rpartition(".")
        if name in _SENDERS and (patch := targets.patch_of(node)):
            yield from _below_sdk(node, targets.subject(patch.args[0], owner.removesuffix("._client")))
    for store in (each for name in _SENDERS for each in module.attributes.get(name, ())):
        if isinstance(store.ctx, ast.Store):
            yield from _below_sdk(store, list(origins.origins(store.value)))


def _below_sdk(node: ast.AST, owner: list[Origin]) -> Iterator[Double]:
    if any(each.kind == "external" and each.name.startswith("openai.") for each in owner):
        yield Double("http", node, targets.constructors(owner))


def _line_of_code(node: ast.AST) -> str:
    """The source of the statement around a node, without any block under it."""
    outermost = node
    while not isinstance(parent(outermost), ast.stmt):
        outermost = parent(outermost)
    above = parent(outermost)
    if isinstance(above, ast.For) or not hasattr(above, "body"):
        outermost = above
    source = ast.unparse(outermost)
    if isinstance(above, ast.Assign) and isinstance(name := above.targets[0], ast.Name):
        # A table of stubs that a later statement installs.
        reads = (parent(each) for each in module_of(name).names[name.id] if each is not name)
        source += "".join(ast.unparse(each) for each in reads if isinstance(each, ast.For | ast.Call))
    return "" if isinstance(above, ast.If | ast.Assert) else source


def _is_configuration(text: ast.Constant) -> bool:
    """A dotted string outside a patch: a target kept in a constant, or a key for `configure_mock`."""
    return "." in str(text.value) and not isinstance(parent(text), ast.Compare | ast.Expr)


def _definitions(module: Module) -> Iterator[Double]:
    """The parts of hand-written clients."""
    for name in ("completions", "ChatCompletion"):
        if name not in module.text.code or (name == "completions" and not _has_chat(module)):
            continue
        for node in ast.walk(module.tree):
            member = isinstance(getattr(node, "parent", None), ast.ClassDef)
            if (
                (isinstance(node, ast.keyword) and node.arg == name)
                or (isinstance(node, Def | ast.ClassDef) and member and node.name == name)
                or (isinstance(node, ast.Assign) and member and last_name(node.targets[0]) == name)
                or (isinstance(node, ast.AnnAssign) and member and last_name(node.target) == name)
                or (isinstance(node, ast.Dict) and name in map(string, node.keys))
            ):
                yield Double("chain" if name == "completions" else "old", node)


def _http_mocks(module: Module) -> Iterator[Double]:
    code = module.text.code
    if not any(word in code for word in ("chat/completions", *_TRAFFIC)):
        return
    below_httpx = _HTTP_MOCK.search(code)
    if not below_httpx and not _REQUESTS_MOCK.search(code):
        return
    urls = [
        each
        for each in module.strings
        if re.fullmatch(r"\S*(chat/completions|api\.openai\.com(/v1)?/?$)\S*", str(each.value))
    ]
    signs: list[ast.AST] = [each for each in urls if not _is_request(each)]
    signs = signs or [each for each in module.strings if each.value == "choices" and isinstance(parent(each), ast.Dict)]
    if not signs and "Transport" in code:
        signs = [each for each in ast.walk(module.tree) if isinstance(each, ast.keyword) and each.arg == "http_client"]
    yield from (Double("http" if below_httpx else "requests", each) for each in signs)


def _is_request(url: ast.AST) -> bool:
    """Whether a test sends to a URL, as it does to the project's own route."""
    call = passed_to(parent(url) if isinstance(parent(url), ast.JoinedStr) else url)
    if not call or last_name(call.func) not in ("post", "stream") or isinstance(parent(call), Def):
        return False
    sends = any(keyword(call, name) for name in ("json", "data", "content"))
    return (
        sends
        and not re.search(r"mock|resp|rout|pook", ast.unparse(call.func))
        and not isinstance(parent(call), ast.Attribute)
    )
