"""`f"{value=}"` prints its own source, so one that is edited gets its old label written out."""

import ast
import re
from collections.abc import Iterator, Sequence

from to_responses.python.index.module import Module
from to_responses.python.source.text import Span
from to_responses.rewrite.edits import Edit, Verbatim, insertion

_EQUALS = re.compile(r"[\s)]*(=\s*)")


def kept_labels(module: Module, edits: Sequence[Edit]) -> Iterator[Edit]:
    text = module.text
    quoted = [each.span for each in edits if text.quotes_around(each.span.start)]
    for node in ast.walk(module.tree) if quoted else ():
        if not isinstance(node, ast.FormattedValue):
            continue
        start, end = text.span(node.value)
        equals = _EQUALS.match(text.code, end)
        if equals and any(start <= each.start and each.end <= end for each in quoted):
            brace = text.code.rindex("{", 0, start)
            label = text.code[brace + 1 : equals.end()].replace("{", "{{").replace("}", "}}")
            yield insertion(brace, Verbatim(label))
            yield Edit(Span(*equals.span(1)), ("!r",) if text.code[equals.end()] == "}" else ())
