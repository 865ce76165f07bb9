"""Ways to reach Chat Completions that are not the openai SDK. They are found by text, so that no file is parsed."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from to_responses.model import Sighting
from to_responses.python.index.program import Program
from to_responses.python.source.parsing import Unparsable
from to_responses.python.source.text import STRING_OR_COMMENT


class _Framework(NamedTuple):
    """`callables` go to Chat, if they come from a package whose name starts with `package`."""

    kind: str
    package: str
    callables: str


_FRAMEWORKS = (
    _Framework("litellm", "litellm", "completion acompletion"),
    _Framework("langchain", "langchain", "ChatOpenAI AzureChatOpenAI"),
    _Framework("semantic-kernel", "semantic_kernel", "OpenAIChatCompletion AzureChatCompletion"),
    _Framework("llamaindex", "llama_index", "OpenAI AzureOpenAI OpenAILike"),
    _Framework("autogen", "autogen", "OpenAIChatCompletionClient AzureOpenAIChatCompletionClient OpenAIWrapper"),
    _Framework("agent-framework", "agent_framework", "OpenAIChatCompletionClient AzureOpenAIChatClient"),
    _Framework("haystack", "haystack", "OpenAIChatGenerator AzureOpenAIChatGenerator OpenAIGenerator"),
    _Framework("pydantic-ai", "pydantic_ai", "OpenAIChatModel OpenAIModel"),
    _Framework("openai-agents", "agents", "OpenAIChatCompletionsModel"),
    _Framework("agno", "agno", "OpenAIChat"),
    _Framework("smolagents", "smolagents", "OpenAIServerModel AzureOpenAIServerModel"),
)
_HTTP_LIBRARIES = {"requests", "httpx", "httpx2", "aiohttp", "urllib", "urllib3", "http"}
_URL = re.compile(r"""(?:https?://|\}|\+ *["'])[^\s"']*/chat/completions\b[^\s"']*["']""")
_POST_BY_PATH = re.compile(r"""\.post\(\s*["'](?:/[\w-]+)*/chat/completions["']""")
"""On a client that has the rest of the URL, as the SDK's own does."""
_NOT_A_REQUEST = re.compile(r"[ \t]*(?:#|@|>>>)")


def find_sightings(program: Program) -> Iterator[Sighting]:
    """Those in the selected files, other than tests."""
    for path in filter(program.project.selected, program.contents):
        found = list(_patterns(program, path))
        for kind, pattern in found if found and not program.is_test(path) else ():
            yield from _in_file(program, path, kind, pattern)


def _patterns(program: Program, path: str) -> Iterator[tuple[str, re.Pattern[str]]]:
    data, facts = program.contents[path], program.facts(path)
    if b"/chat/completions" in data:
        yield from [("http", _URL)] if facts.packages & _HTTP_LIBRARIES else ()
        yield from [("http", _POST_BY_PATH)] if b".post(" in data else ()
    for kind, package, callables in _FRAMEWORKS if b"OpenAI" in data or b"ompletion" in data else ():
        names = [name for name in callables.split() if name.encode() in data] if package.encode() in data else []
        spellings = []
        for statement in (each for each in facts.imports if names and not each.level):
            for name, local in statement.names:
                if statement.source is None and name.startswith(package):
                    spellings += [rf"{re.escape(local)}(?:\.\w+)*\.{each}" for each in names]
                elif (statement.source or "").startswith(package) and name in names:
                    spellings.append(local)
        if spellings:
            yield kind, re.compile(rf"(?<!def )(?<![\w.])(?:{'|'.join(spellings)})\(")


def _in_file(program: Program, path: str, kind: str, pattern: re.Pattern[str]) -> Iterator[Sighting]:
    try:
        document = program.document(path)
    except Unparsable:
        return
    code = document.code
    if kind != "http":
        code = STRING_OR_COMMENT.sub(lambda token: "\n" * token[0].count("\n"), code)
    for found in pattern.finditer(code):
        if not _NOT_A_REQUEST.match(code, code.rfind("\n", 0, found.start()) + 1):
            yield Sighting(document.position(code.count("\n", 0, found.end()) + 1), kind)
