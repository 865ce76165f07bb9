"""The examples in docstrings, which are callers that the analysis does not follow."""

import re
from collections.abc import Iterator

from to_responses.python.flow.answers import Gap
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program

_EXAMPLE = re.compile(r"(?:>>>|\.\.\.) .*")
_CALLED = re.compile(r"(\w+)\(")


def gaps(home: Module, name: str) -> Iterator[Gap]:
    """The examples that call something of a name, in its own file or in one that imports that."""
    whole = home.whole
    for module in whole.modules(path for path in _with_examples(home) if name in _called_in_file(whole, path)):
        yield from (Gap("referenced", each, name) for each in module.strings if name in _called_in(str(each.value)))


@remembered
def _with_examples(home: Module) -> list[str]:
    whole = home.whole
    return [path for path in (home.path, *whole.graph.importers(home.path)) if _called_in_file(whole, path)]


@remembered
def _called_in_file(whole: Program, path: str) -> set[str]:
    data = whole.files.contents[path]
    return _called_in(data.decode(errors="replace")) if b">>> " in data else set()


def _called_in(text: str) -> set[str]:
    return set(_CALLED.findall("\n".join(_EXAMPLE.findall(text)))) if ">>> " in text else set()
