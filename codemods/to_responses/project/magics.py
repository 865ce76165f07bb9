"""A notebook cell as plain Python: IPython's own syntax is overwritten with text of the same length."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from to_responses.python.source.parsing import Unparsable, parse, parse_natively

_CELL_MAGIC = re.compile(r"(?:[ \t]*(?:#.*)?\n)*[ \t]*(?P<header>%%(?P<name>\w*)(?P<arguments>.*))")
_RUN_AS_PYTHON = frozenset({"time", "timeit", "capture", "prun", "debug", "memit"})
_RUN_PYTHON_ELSEWHERE = re.compile(r"python|pypy|\.py\b")
_OTHER_LANGUAGES = frozenset(
    {"bash", "sh", "shell", "script", "cmd", "sx", "system", "writefile", "file", "html", "HTML", "markdown"}
    | {"javascript", "js", "latex", "svg", "perl", "ruby"}
)
_NO_PYTHON_ARGUMENTS = re.compile(
    r"!|%(pip|conda|mamba|uv|cd|ls|pwd|mkdir|env|set_env|matplotlib|load_ext|reload_ext|autoreload|config|dotenv)\b"
)
_INTERPOLATION = re.compile(r"[{$]")
RESET = re.compile(r"(?m)^[ \t]*%reset(?: +-[-\w]+)* *(?:#.*)?$")
_EXPORTED = re.compile(r"""get_ipython\(\)\.run_(?:cell|line)_magic\(['"](\w+)['"],(.*)""")

_REST = r"(?:.*\\\n)*.*"
_STATEMENT = re.compile(
    rf"""(?x) [ \t]* (?: (?P<timed> %time(?:it)? [ \t]+ ) (?=[^-\s!%])
    | (?: [\w.,*()\[\] \t]+ = [ \t]* )? (?P<magic> (?:!|%(?=[A-Za-z%])) {_REST} )
    | (?P<help> \?.* | [\w.*]+\?\??[ \t]*$ )
    | (?P<auto> (?:pip3?|conda|cd|ls) [ \t]+ (?!(?:if|in|is|not|and|or)\b) (?:[\w~]|-[-A-Za-z]) {_REST} ) )""",
    re.M,
)
_TOKEN = re.compile(r"""(?s)#[^\n]*|\\\n|('''|\"\"\")(?:\\.|[^\\])*?\1|(['"])(?:\\.|[^\\\n])*?\2|[\n()\[\]{}]""")


@dataclass(frozen=True)
class Masked:
    """`code` is as long as the cell's text. Python that is added to the cell goes at `opening` or after.

    `opening` is None if the cell takes no Python. `masks` are the overwritten spans, none of more than one line.
    `hidden` are the spans that may use Python names, and `timed` the statements that must stay on one line.
    """

    code: str
    statements: list[ast.stmt]
    opening: int | None = 0
    masks: tuple[tuple[int, int], ...] = ()
    hidden: tuple[tuple[int, int], ...] = ()
    timed: tuple[tuple[int, int], ...] = ()


def mask_cell(text: str, line: int = 1) -> Masked:
    """Mask a cell's text, which ends in "\\n", and parse it as if it started at `line`."""
    above = "\n" * (line - 1)
    if tree := parse_natively(above + text):
        return Masked(text, tree.body)
    magic = _CELL_MAGIC.match(text)
    if magic and magic["name"] not in _RUN_AS_PYTHON:
        foreign = magic["name"] in _OTHER_LANGUAGES and not _RUN_PYTHON_ELSEWHERE.search(magic["arguments"])
        return _blanked(text, hide=not foreign or bool(_INTERPOLATION.search(magic["arguments"])))
    masked = _mask_lines(text, magic.end() + 1 if magic else 0)
    try:
        return replace(masked, statements=parse(above + masked.code).body)
    except Unparsable:
        return _blanked(text, hide=True)


def _blanked(text: str, hide: bool) -> Masked:
    return Masked(_comment(text), [], None, _line_spans(text, 0, len(text)), ((0, len(text)),) if hide else ())


def _mask_lines(text: str, opening: int) -> Masked:
    code = list(text)
    masks: list[tuple[int, int]] = []
    hidden, timed = [], []
    for match in _magics(text):
        start, end = match.span(match.lastgroup or 0)
        original = text[start:end]
        if match["timed"]:
            code[start:end] = "_;".ljust(end - start)
            timed.append((start, text.index("\n", end)))
        elif start == match.start() or start < opening:
            code[start:end] = _comment(original)
        else:  # An indented or assigned magic must leave an expression behind.
            code[start:end] = "_" + _comment(original[1:])
        masks += _line_spans(text, start, end)
        if not match["timed"] and _may_use_names(original):
            hidden.append((start, end))
    return Masked("".join(code), [], opening, tuple(masks), tuple(hidden), tuple(timed))


def _magics(text: str) -> Iterator[re.Match[str]]:
    """The magics that start a statement: a `%` or `!=` that continues one is Python."""
    offset = depth = 0
    starts_statement = True
    while True:
        if starts_statement and (match := _STATEMENT.match(text, offset)):
            yield match
            offset = match.end()
        token = _TOKEN.search(text, offset)
        if token is None:
            return
        offset = token.end()
        depth += (token[0] in "([{") - (token[0] in ")]}")
        starts_statement = token[0] == "\n" and depth <= 0


def exported_magics(code: str) -> list[tuple[int, str]]:
    """The line and text of each magic that may use Python names, in a script that was exported from a notebook."""
    found = ((each.start(), f"%{each[1]} {each[2]}".replace("\\n", " ")) for each in _EXPORTED.finditer(code))
    return [(code.count("\n", 0, start) + 1, magic) for start, magic in found if _may_use_names(magic)]


def _may_use_names(magic: str) -> bool:
    if _INTERPOLATION.search(magic):
        return True
    return magic.startswith("%") and len(magic.split()) > 1 and not _NO_PYTHON_ARGUMENTS.match(magic)


def _comment(text: str) -> str:
    return re.sub(r".+", lambda line: "#".ljust(len(line[0]), "~"), text)


def _line_spans(text: str, start: int, end: int) -> tuple[tuple[int, int], ...]:
    return tuple(line.span() for line in re.compile(r".+").finditer(text, start, end))
