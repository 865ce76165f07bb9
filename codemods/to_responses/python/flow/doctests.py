"""The examples in docstrings, which are callers that the analysis does not follow."""

import re
from collections.abc import Iterator

from to_responses.python.flow.answers import Gap
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module


def gaps(home: Module, name: str) -> Iterator[Gap]:
    """The examples that call something of a name, in its own file or in one that imports that."""
    program = home.program
    example = rf"(?m)^[ \t]*(?:>>>|\.\.\.) .*\b{re.escape(name)}\("
    for module in program.modules(program.files.with_text(f"{name}(", _with_examples(home))):
        yield from (Gap("referenced", each, name) for each in module.strings if re.search(example, str(each.value)))


@remembered
def _with_examples(home: Module) -> list[str]:
    program = home.program
    return program.files.with_text(">>> ", [home.path, *program.graph.importers(home.path)])
