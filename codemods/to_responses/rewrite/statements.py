"""Removing, inserting and unwrapping whole statements."""

import ast
from collections.abc import Iterable, Iterator

from to_responses.python.flow.purity import is_pure as is_pure
from to_responses.python.index.module import block_of, index_in_block, module_of
from to_responses.python.source.nodes import parent, statement_of
from to_responses.python.source.text import Span, Text
from to_responses.rewrite.changes import Code, span
from to_responses.rewrite.edits import Dedented, Edit, insertion


def start_of(statement: ast.stmt) -> int:
    """Where a statement starts, decorators included."""
    text, decorators = module_of(statement).text, getattr(statement, "decorator_list", None)
    return text.code.rindex("@", 0, span(decorators[0]).start) if decorators else span(statement).start


def owns_lines(statement: ast.stmt) -> bool:
    text = module_of(statement).text
    return text.starts_line(start_of(statement)) and text.ends_line(span(statement).end)


def line_leader(node: ast.AST) -> ast.stmt:
    """The statement that starts the logical line that a node is on."""
    statement = statement_of(node)
    text = module_of(node).text
    while not text.starts_line(start_of(statement)):
        block = block_of(statement)
        index = block.index(statement)
        if not index and isinstance(parent(statement), ast.Module):
            break
        statement = block[index - 1] if index else statement_of(parent(statement))
    return statement


def lines_above(statement: ast.stmt, *lines: Code, layer: int = 0) -> Edit:
    text, start = module_of(statement).text, start_of(statement)
    parts = (part for line in lines for part in (text.indent(start), *line, "\n"))
    return insertion(text.line_start(start), *parts, layer=layer)


def line_below(statement: ast.stmt, line: Code) -> Edit:
    text, (start, end) = module_of(statement).text, span(statement)
    return insertion(text.line_end(end), "\n", text.indent(start), *line, layer=-1)


def unwrapped(statement: ast.stmt, body: list[ast.stmt]) -> Edit:
    """Put one of a statement's blocks in its place."""
    text, first = module_of(statement).text, start_of(body[0])
    width = len(text.indent(first)) - len(text.indent(start_of(statement)))
    if text.starts_line(first):
        first = text.line_start(first)
        while text.code[text.line_start(first - 1) : first].lstrip().startswith("#"):
            first = text.line_start(first - 1)
        first -= 1
    return Edit(span(statement), (Dedented(Span(first, span(body[-1]).end), width),), layer=7)


def removals(statements: Iterable[ast.stmt]) -> Iterator[Edit]:
    """Remove statements, and an `if` that they leave empty; any other block keeps a `pass`."""
    gone = dict.fromkeys(statements)
    for statement in (pending := list(gone)):
        above = parent(statement)
        emptied = isinstance(above, ast.If) and not above.orelse and all(each in gone for each in above.body)
        if emptied and isinstance(above, ast.If) and above not in gone and is_pure(above.test):
            gone[above] = None
            pending.append(above)
    for statement in gone:
        text, block = module_of(statement).text, block_of(statement)
        is_elif = text.code.startswith("elif", start_of(statement))
        last_one = statement is block[0] and all(each in gone for each in block) and not is_elif
        if last_one or not owns_lines(statement):
            yield Edit(span(statement), ("pass",), layer=8)
        else:
            yield Edit(
                _whole_lines(text, statement, all(each in gone for each in block[: index_in_block(statement)])), layer=8
            )


def _whole_lines(text: Text, statement: ast.stmt, first_in_block: bool) -> Span:
    start, end = text.line_start(start_of(statement)), text.next_line(span(statement).end)
    after_gap = first_in_block or not text.code[text.line_start(max(start - 1, 0)) : start].strip()
    document = module_of(statement).document
    if after_gap and text.code[end : end + 1] == "\n" and document.cell_of(end) == document.cell_of(start):
        end += 1
    return Span(start, end)
