"""Source text to a standard `ast` tree, whichever version of Python 3 it is written for."""

import ast
import re
import sys
import warnings
from collections import Counter

MAX_CHARACTERS = 4_000_000
MAX_BRACKETS = 200
MAX_CHAIN = 2_500

TOO_DEEP = f"nested too deeply: the limits are {MAX_BRACKETS} brackets and a chain of {MAX_CHAIN:,} operators or elifs"

_PYTHON_2 = re.compile(
    r"""(?x) (^|:) \s* ( (print|exec) (\s+\w|\s*["']) | raise \s+ [\w.]+ \s* , )
    | <> | \b ur["'] | [=(,]\s* ( `.+` | 0\d+\b | \d+L\b )"""
)


class Unparsable(Exception):
    """The file cannot be read as Python. `message` names the cause and is fit to show."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message, line)
        self.message = message
        self.line = line

    def __str__(self) -> str:
        return self.message


def parse(code: str) -> ast.Module:
    """Parse text whose lines end in "\\n". Positions are true for `code`, those of expressions in f-strings too."""
    if len(code) > MAX_CHARACTERS:
        raise Unparsable(f"too large: the limit is {MAX_CHARACTERS:,} characters")
    with warnings.catch_warnings(action="ignore"):
        try:
            return _parse(code)
        except (RecursionError, MemoryError):
            raise Unparsable(TOO_DEEP) from None


def parse_natively(code: str) -> ast.Module | None:
    """The tree that `parse` gives, if the running Python takes the code as it is."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return _mended(code, ast.parse(code))
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return None


def new_compile_errors(old: str, new: str) -> list[str]:
    errors = _compile_errors(new)
    return list(errors and errors - _compile_errors(old))


def _compile_errors(code: str) -> Counter[str]:
    """What the running Python's compiler says of some code, if it refuses it.

    Newer syntax can hide other errors, so each statement is then tried too.
    """
    if not (refusal := _refusal(code)):
        return Counter()
    each = (_refusal(ast.Module([statement], [])) for statement in parse(code).body)
    return Counter([refusal, *filter(None, each)])


def _refusal(code: str | ast.Module) -> str:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(code, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        except SyntaxError as error:
            return re.sub(r"\d+|: .*", "", error.msg)
        except (ValueError, TypeError, RecursionError, MemoryError) as error:
            return type(error).__name__
    return ""


def _parse(code: str) -> ast.Module:
    try:
        tree = ast.parse(code)
    except ValueError as error:
        raise Unparsable(f"not valid source text: {error}") from None
    except SyntaxError as error:
        return _parse_refused(code, error)
    return _mended(code, tree)


def _mended(code: str, tree: ast.Module) -> ast.Module:
    return _parse_newer(code) if _misplaces_fields(code, tree) or _has_templates(code, tree) else tree


def _parse_refused(code: str, refusal: SyntaxError) -> ast.Module:
    message, line = refusal.msg, refusal.lineno or 1
    if message.startswith("too many nested"):
        raise Unparsable(TOO_DEEP, line)
    if not message.startswith(("Missing parentheses", "source code")):
        try:
            return _parse_newer(code)
        except SyntaxError as error:
            # An error well past the first refusal shows that the refusal was only about newer syntax.
            if (error.lineno or 1) > line + 1 and "never closed" not in message:
                message, line = error.msg, error.lineno or 1
    if _PYTHON_2.search("".join(code.split("\n")[line - 1 : line])):
        raise Unparsable("this is Python 2, and only Python 3 can be read", line)
    raise Unparsable(f"syntax error: {message}", line)


def _parse_newer(code: str) -> ast.Module:
    from to_responses.python.source.newer import parse_newer

    return parse_newer(code)


def _misplaces_fields(code: str, tree: ast.Module) -> bool:
    """Python 3.11 misplaces a string of several lines in an f-string's field. That takes both kinds of triple quote."""
    if sys.version_info >= (3, 12) or "'''" not in code or '"""' not in code:
        return False
    for opening in re.finditer(r"""[fF][rR]?('''|\"\"\")""", code):
        other = '"""' if opening[1] == "'''" else "'''"
        if other in code[opening.end() : code.find(opening[1], opening.end())]:
            return any(
                isinstance(inner, ast.Constant | ast.JoinedStr) and inner.lineno != inner.end_lineno
                for node in ast.walk(tree)
                if isinstance(node, ast.FormattedValue)
                for inner in ast.walk(node.value)
            )
    return False


def _has_templates(code: str, tree: ast.Module) -> bool:
    """Python 3.14 gives t-strings nodes of their own, and the tree must be the same on every version."""
    template = getattr(ast, "TemplateStr", None)
    if template is None or not re.search(r"""[tT](?<![^\WrR].)[rR]?["']""", code):
        return False
    return any(isinstance(node, template) for node in ast.walk(tree))
