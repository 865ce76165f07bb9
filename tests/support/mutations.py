"""Damages the Python files of a fixture at random. The result is analysed, never run."""

import ast
from dataclasses import dataclass

from .cases import Case
from .projects import parses, read_project

# `@` stands for the expression that is replaced.
EXPRESSIONS = [
    b"(@)",
    b"(\n@  # why\n)",
    b"None",
    b"[]",
    b"{}",
    b"unbound",
    b"wrap(@)",
    b"(@).extra",
    b"(@)[1:]",
    b"(@)()",
    b"[*(@)]",
    b"{**(@)}",
    b"(@ or None)",
    b"(@ if flag else other)",
    b"(seen := @)",
    b"(lambda: @)()",
    b"[@ for _ in range(2)][0]",
    b"(await (@))",
]
ARGUMENTS = [b"*more, ", b"**more, ", b"stream=flag, ", b"tools=None, ", b"response_format=shape, ", b"max_tokens=-1, "]


@dataclass(frozen=True)
class Mutant:
    case: Case
    name: str
    source: bytes

    def __repr__(self):
        return f"# {self.case}, {self.name}\n{self.source.decode(errors='replace')}"

    @property
    def files(self):
        return read_project(self.case.before) | {self.name: self.source}


def span(source, node):
    """The byte offsets of a node."""
    lines = source.splitlines(keepends=True)
    return (
        sum(map(len, lines[: node.lineno - 1])) + node.col_offset,
        sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset,
    )


def nodes(source, kind):
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, kind)]


def change_expression(pick, source):
    values = [node for node in nodes(source, ast.expr) if isinstance(getattr(node, "ctx", ast.Load()), ast.Load)]
    start, end = span(source, pick(values))
    return source[:start] + pick(EXPRESSIONS).replace(b"@", source[start:end]) + source[end:]


def add_argument(pick, source):
    start, _ = span(source, pick(nodes(source, ast.keyword) or nodes(source, ast.expr)))
    return source[:start] + pick(ARGUMENTS) + source[start:]


def change_statement(pick, source):
    statement = pick(nodes(source, ast.stmt))
    start, end = span(source, statement)
    text, margin = source[start:end], b"\n" + b" " * statement.col_offset
    nested = margin + b"    " + text.replace(b"\n", b"\n    ")
    forms = [b"pass", text + margin + text, b"pass; " + text, b"if flag: " + text, b"while flag:" + nested]
    forms += [b"def inner():" + nested, b"try:" + nested + margin + b"finally: pass"]
    return source[:start] + pick(forms) + source[end:]


def confuse_names(pick, source):
    names = nodes(source, ast.Name)
    if not names:
        return source
    start, end = span(source, pick(names))
    return source[:start] + pick(names).id.encode() + source[end:]


def change_layout(pick, source):
    tabbed, windows = source.replace(b"    ", b"\t"), b"\r\n".join(source.splitlines())
    return pick([tabbed, windows, source.rstrip(), source.replace(b'"', b"'"), source.replace(b",\n", b",  # note\n")])


def can_mutate(name, source):
    return name.endswith(".py") and parses(name, source) and bool(nodes(source, ast.expr))


def mutable_files(case):
    return [(name, source) for name, source in read_project(case.before).items() if can_mutate(name, source)]


def mutate(case, random):
    pick = random.choice
    name, source = pick(mutable_files(case))
    for _ in range(random.randint(1, 3)):
        if can_mutate(name, source):
            source = pick([change_expression, add_argument, change_statement, confuse_names, change_layout])(
                pick, source
            )
    return Mutant(case, name, source)
