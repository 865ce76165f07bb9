"""The comments that say why a call is held, and the one that keeps it on Chat."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator

from to_responses.model import Hold
from to_responses.python.index.module import Module, module_of
from to_responses.python.source.text import Span
from to_responses.rewrite.operations import Comment, Operation, Uncomment
from to_responses.rewrite.statements import line_leader, start_of

PREFIX = "TODO(to-responses)"
KEEP = "# to-responses: keep"
_MARKER = re.compile(r"#\s*TODO\(to-responses\): ([\w-]+):")


def mark(node: ast.AST, holds: Iterable[Hold]) -> Iterator[Operation]:
    for hold in holds:
        yield _comment(node, f"# {PREFIX}: {hold.reason}: {hold.message}")


def keep(node: ast.AST) -> Operation:
    return _comment(node, KEEP)


def _comment(node: ast.AST, line: str) -> Operation:
    # Names come from the user's project. Escaped, they cannot end the comment, or misread or set the encoding.
    declares_encoding = "coding" in "".join(module_of(node).text.code.split("\n", 2)[:2])
    safe = (
        each if each.isprintable() and (each.isascii() or not declares_encoding) else ascii(each)[1:-1] for each in line
    )
    return Comment(line_leader(node), (re.sub(r"coding(?=[:=])", "coding ", "".join(safe)),))


def stale(module: Module, rewritten: Collection[ast.AST], staying: Collection[ast.AST] | None) -> Iterator[Operation]:
    """Remove the markers above `rewritten` nodes and, unless `staying` is None, all that are not above those."""
    text = module.text
    if PREFIX not in text.code:
        return
    going, kept = ({start_of(line_leader(node)) for node in nodes} for nodes in (rewritten, staying or ()))
    still_mocks = re.search(r"ompletion|choices", text.code) is not None
    for comment in text.comments(Span(0, len(text.code))):
        marker = _MARKER.match(text[comment])
        if not marker or not text.starts_line(comment.start):
            continue
        below = text.skip(comment.end)
        # A double that was left behind keeps its marker until it no longer imitates Chat.
        on_double = marker[1] == "mocked" and still_mocks
        if below in going or (staying is not None and below not in kept and not on_double):
            yield Uncomment(module.tree, text.line_of(comment.start))


def marked(module: Module, reason: str) -> list[ast.stmt]:
    """The statements that have a marker of one reason."""
    text = module.text
    comments = (each for each in text.comments(Span(0, len(text.code))) if text.starts_line(each.start))
    below = {text.skip(each.end) for each in comments if (found := _MARKER.match(text[each])) and found[1] == reason}
    return [each for each in ast.walk(module.tree) if isinstance(each, ast.stmt) and start_of(each) in below]
