"""Ways to reach Chat Completions that are not the openai SDK. They are found by text, so that no file is parsed."""

import re
from collections.abc import Iterator

from to_responses.model import Sighting
from to_responses.project.document import read_document
from to_responses.python.index.program import Program
from to_responses.python.source.parsing import Unparsable

# The kind, the text that a line has, the pattern that it matches, and what the file must import.
_SIGNS = (
    (
        "http",
        "/chat/completions",
        r"""(?:https?://|\}|\+ *["'])[^\s"']*/chat/completions\b[^\s"']*["']""",
        r"(?:import|from) (?:requests|httpx2?|aiohttp|urllib3?|http\.client)\b",
    ),
    ("litellm", "completion(", r"\blitellm\.a?completion\(", r"import litellm\b"),
    ("litellm", "completion(", r"(?<!def )(?<![\w.])a?completion\(", r"from litellm import [^\n]*\ba?completion\b"),
    ("langchain", "ChatOpenAI(", r"\b(?:Azure)?ChatOpenAI\(", r"from langchain"),
)
_SERVES = re.compile(r"\s*(?:#|@|>>>)")


def find_sightings(program: Program) -> Iterator[Sighting]:
    for kind, word, pattern, condition in _SIGNS:
        for path in program.matching(word, pattern):
            if not program.is_test(path) and re.search(condition.encode(), program.contents[path]):
                yield from _in_file(program, path, kind, pattern)


def _in_file(program: Program, path: str, kind: str, pattern: str) -> Iterator[Sighting]:
    try:
        document = read_document(path, program.project.sources[path])
    except Unparsable:
        return
    code = document.code
    for match in re.finditer(pattern, code):
        if not _SERVES.match(code, code.rfind("\n", 0, match.start()) + 1):
            yield Sighting(document.position(code.count("\n", 0, match.start()) + 1), kind)
