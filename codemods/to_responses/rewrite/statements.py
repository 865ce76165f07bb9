"""Where a statement lies among a file's lines."""

import ast

from to_responses.python.index.module import block_of, index_in_block, module_of
from to_responses.python.source.nodes import parent, statement_of
from to_responses.python.source.text import Span


def start_of(statement: ast.stmt) -> int:
    """Where a statement starts, decorators included."""
    text, decorators = module_of(statement).text, getattr(statement, "decorator_list", None)
    return text.code.rindex("@", 0, text.span(decorators[0]).start) if decorators else text.span(statement).start


def owns_lines(statement: ast.stmt) -> bool:
    text = module_of(statement).text
    return text.starts_line(start_of(statement)) and text.ends_line(text.span(statement).end)


def is_elif(statement: ast.AST) -> bool:
    return isinstance(statement, ast.If) and module_of(statement).text.code.startswith("elif", start_of(statement))


def line_leader(node: ast.AST) -> ast.stmt:
    """The statement that starts the logical line that a node is on."""
    statement = statement_of(node)
    text = module_of(node).text
    while not text.starts_line(start_of(statement)):
        index = index_in_block(statement)
        if not index and isinstance(parent(statement), ast.Module):
            break
        statement = block_of(statement)[index - 1] if index else statement_of(parent(statement))
    return statement


def in_one_cell(one: ast.stmt, other: ast.stmt) -> bool:
    document = module_of(one).document
    return document.cell_of(start_of(one)) == document.cell_of(start_of(other))


def neighbours(statement: ast.stmt, step: int) -> list[ast.stmt]:
    """The statements after (1) or before (-1) one in its block and cell, nearest first."""
    return [each for each in block_of(statement)[index_in_block(statement) :: step][1:] if in_one_cell(each, statement)]


def comments_start(statement: ast.stmt) -> int:
    """Where the comments and blank lines above a statement start."""
    module = module_of(statement)
    text, start = module.text, module.text.line_start(start_of(statement))
    while start and module.document.cell_of(start - 1) == module.document.cell_of(start):
        line = Span(text.line_start(start - 1), start)
        if text[line].strip() and not any(text.starts_line(each.start) for each in text.comments(line)):
            break
        start = line.start
    return start
