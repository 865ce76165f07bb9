"""Finding the doubles below the SDK: mocks of HTTP, replaced senders of a client, and recordings."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import called, keyword, last_name, passed_to
from to_responses.test_doubles.find import mocks, words

SENDERS = ("post", "_post", "request", "_request", "send", "_client")
"""The members through which a real client sends its requests."""
_HTTPX = {"httpx", "httpx2", "httpcore", "httpcore2"}
_HTTPX_MOCKS = {"respx", "respx_mock", "httpx_mock", "httpretty", "pook", "mocket", "_base_client"}
_SENDS_ALL = ("send", "handle_request", "handle_async_request")
_REQUESTS_MOCKS = {"responses", "aioresponses", "requests_mock"}
_URL = re.compile(r"\S*(chat/completions|api\.openai\.com(/v1)?/?$)\S*")
CASSETTE_NAME = re.compile(r"(?i).*(?:cassette|vcr|record|test|fixture).*\.(?:ya?ml|json)")


def suspects(tests: Program) -> list[str]:
    urls = [*tests.mentioning("chat/completions"), *tests.mentioning("api.openai.com")]
    return [*urls, *tests.having("strings", "choices"), *tests.having("keywords", "http_client")]


def replacing_senders(tests: Program) -> Iterator[str]:
    for path in {path for name in SENDERS for path in tests.naming(name)}:
        facts = tests.facts(path)
        named = {each.rpartition(".")[2] for each in facts.naming_strings} if facts.names & {"patch", "setattr"} else ()
        keywords = facts.keywords if "multiple" in facts.attributes else ()
        if not facts.written.union(named, keywords).isdisjoint(SENDERS):
            yield path


def mocks_in(module: Module) -> tuple[Literal["http", "requests"], Sequence[ast.AST]]:
    """The layer at which a file mocks HTTP, and the signs that it does so for Chat."""
    facts = module.whole.facts(module.path)
    urls = [each for each in module.strings if "/" in str(each.value) or "openai" in str(each.value)]
    routes = [each for each in urls if _URL.fullmatch(str(each.value)) and not _is_request(each)]
    has_transport = any(each.endswith("Transport") for each in facts.names)
    signs = routes or words.keys(module, "choices") or (words.keywords(module, "http_client") if has_transport else [])
    if signs and _mocks_httpx(module):
        return "http", signs
    return "requests", signs if facts.packages & _REQUESTS_MOCKS or "requests_mock" in facts.names else []


def _mocks_httpx(module: Module) -> bool:
    """Whether a file has a mock of what the SDK sends through, or a server of its own."""
    names = words.in_file(module.tree)
    if names & _HTTPX_MOCKS or any(each.endswith("Transport") or "httpserver" in each.lower() for each in names):
        return True
    routes = (called(each) for name in ("post", "route") for each in module.attributes.get(name, ()))
    if any(each and isinstance(parent(each), Def) for each in routes):
        return True
    return bool(_senders_named(module, (*_SENDS_ALL, "request")))


def _senders_named(module: Module, names: Sequence[str]) -> list[ast.AST]:
    """Where a file names some methods of httpx's own classes."""
    owners: dict[ast.AST, str] = {
        each: ask.external_name(each.value) for name in names for each in module.attributes.get(name, ())
    }
    for each in module.strings:
        owner, _, name = str(each.value).rpartition(".")
        if name in names:
            patch = mocks.patch_of(each)
            owners[each] = owner or (ask.external_name(patch.args[0]) if patch else "")
    return [each for each, owner in owners.items() if _HTTPX.intersection(owner.split(".")) and "(" not in owner]


@remembered
def answering_everything(tests: Program) -> list[ast.AST]:
    """The patches that answer every httpx client, in files that do not show which requests they expect."""
    paths = {path for name in _SENDS_ALL for path in tests.naming(name) if "Response" in tests.facts(path).names}
    modules = (each for each in tests.modules(sorted(paths)) if not mocks_in(each)[1])
    return [each for module in modules for each in _senders_named(module, _SENDS_ALL)]


def _is_request(url: ast.AST) -> bool:
    """Whether a test sends to a URL, as it does to the project's own route."""
    call = passed_to(parent(url) if isinstance(parent(url), ast.JoinedStr) else url)
    if not call or last_name(call.func) not in ("post", "stream") or isinstance(parent(call), Def | ast.Attribute):
        return False
    is_route = any(re.search("mock|resp|rout|pook", last_name(each)) for each in ast.walk(call.func))
    return not is_route and any(keyword(call, name) for name in ("json", "data", "content", "cast_to"))


def cassettes_among(whole: Program, paths: Iterable[str]) -> list[str]:
    return [each for each in paths if _is_cassette(whole, each)]


@remembered
def _is_cassette(whole: Program, path: str) -> bool:
    """Whether a file is a recording of HTTP traffic with a Chat request in it."""
    try:
        data = whole.project.read(path)
    except OSError:
        return False
    return b"/chat/completions" in data and (b"interactions" in data or "cassette" in path.lower())
