"""What a program does with a value that changes a little: tests it for None, parses it, or only shows it."""

import ast
import re

from to_responses.python.flow import uses
from to_responses.python.flow.errors import is_told_apart
from to_responses.python.flow.values import At
from to_responses.python.index.module import Scope, module_of, scope_of
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import (
    dict_items,
    is_argument_of,
    is_none,
    keyword,
    last_name,
    method_call,
    none_test,
    passed_to,
    string,
)

_MAX_FILES = 25
_PARSERS = (
    "loads",
    "literal_eval",
    "eval",
    "model_validate_json",
    "parse_raw",
    "validate_json",
    "safe_load",
    "int",
    "float",
)
_TRIMS = {"strip", "lstrip", "rstrip", "replace", "removeprefix", "removesuffix", "lower"}
_LOG_METHODS = {"debug", "info", "warning", "warn", "error", "exception", "critical", "log", "trace", "success"}
_PRINTERS = {"print", "pprint", "pp", "display", "cprint", "ic"}
_FORMATTERS = ("str", "repr", "type", "format", "pformat", "colored")
DUMPS = {"model_dump", "model_dump_json", "to_dict", "to_json", "dict", "json"}


def none_matters(value: ast.expr) -> bool:
    """Whether the program tells None from an empty value."""
    trail = uses.walk(value, (), _cannot_be_none, _MAX_FILES)
    stored_with_calls = any("tool_calls" in (dict_items(parent(each)) or ()) for each in trail.aliases[:8])
    lost = [each for each in trail.escapes if each.why == "too-far"]
    program = module_of(value).program
    if any(not each.detail or program.using(each.detail, r"\.@ +is +(not +)?None") for each in lost):
        return True
    return stored_with_calls or any(
        _mentions_none(parent(node)) if path else _tells_none(node) for node, path in trail.uses
    )


def _mentions_none(use: ast.AST) -> bool:
    """Whether a container is searched for None, as in `None in texts`, or goes to a queue's unknown reader."""
    if isinstance(use, ast.Call) and last_name(use.func) in ("put", "put_nowait"):
        return True
    around = (
        parent(use) if last_name(use) in ("count", "index", "remove") else use if isinstance(use, ast.Compare) else None
    )
    return around is not None and any(map(is_none, ast.walk(around)))


def _cannot_be_none(at: At) -> bool:
    above = parent(at.node)
    if at.path or not isinstance(at.node, ast.expr):
        return False
    replaced = isinstance(above, ast.BoolOp) and isinstance(above.op, ast.Or) and at.node is not above.values[-1]
    return replaced or (isinstance(getattr(at.node, "ctx", None), ast.Load) and is_guarded(at.node))


def _tells_none(node: ast.AST) -> bool:
    above = parent(node)
    if _cannot_be_none(At(node)):
        return False
    if is_argument_of(node, "type"):
        return not isinstance(parent(above), ast.Expr)
    if none_test(node) or is_argument_of(node, "isinstance", "put", "put_nowait") or isinstance(above, ast.Match):
        return True
    if isinstance(above, ast.Compare):
        return any(isinstance(each, ast.Constant) and each.value in (None, "") for each in ast.walk(above))
    if isinstance(above, ast.Attribute):
        return is_told_apart(node, "AttributeError")
    on_empty = ("JSONDecodeError", "ValueError") if is_argument_of(node, "loads", "int", "float") else ()
    return (isinstance(above, ast.Subscript) or is_argument_of(node, *_PARSERS)) and is_told_apart(
        node, "TypeError", on_empty
    )


def is_parsed(text: ast.AST) -> bool:
    """Whether text, trimmed or not, goes to a parser."""
    work = {text: None}
    for start in (pending := list(work)):
        for node, path in uses.follow(start).uses:
            if not path and is_argument_of(node, *_PARSERS):
                return True
            method = method_call(node)
            if not path and method and method[0] in _TRIMS and method[1] not in work:
                work[method[1]] = None
                pending.append(method[1])
    return False


def parses_json(scope: Scope) -> bool:
    """Whether a function parses JSON anywhere, other than a tool call's arguments."""
    mentions = (each for name in ("loads", "model_validate_json") for each in scope.module.attributes.get(name, ()))
    return any(scope_of(each).frame is scope and "arg" not in ast.unparse(parent(each)) for each in mentions)


def is_only_shown(node: ast.AST, dumped: bool = False) -> bool:
    """Whether a value only ends up in a print, a log line or an error. Printed JSON may be read by programs."""
    above = parent(node)
    if isinstance(above, ast.FormattedValue | ast.JoinedStr | ast.Tuple | ast.Dict) or (
        isinstance(above, ast.BinOp) and isinstance(above.op, ast.Mod | ast.Add)
    ):
        by_key = isinstance(above, ast.BinOp) and "%(" in (string(above.left) or "")
        return not by_key and is_only_shown(above, dumped)
    if (method := method_call(node)) and method[0] in DUMPS:
        return is_only_shown(method[1], True)
    if isinstance(above, ast.Assign) and isinstance(node, ast.JoinedStr):
        trail = uses.follow(node)
        return not trail.escapes and all(not path and is_only_shown(each, dumped) for each, path in trail.uses)
    call = passed_to(node)
    if not call or isinstance(above, ast.Starred) or (isinstance(above, ast.keyword) and not above.arg):
        return isinstance(above, ast.Expr)
    name = last_name(call.func)
    template = string(getattr(call.func, "value", None)) if name == "format" else ""
    if template is None or re.search(r"\{\w*[.\[]", template) or getattr(above, "arg", "") == "extra":
        return False
    if name in _FORMATTERS or name == "dumps":
        return is_only_shown(call, dumped or name == "dumps")
    if isinstance(parent(call), ast.Raise):
        return isinstance(node, ast.JoinedStr | ast.BinOp | ast.Call) and not dumped
    if name in _PRINTERS:
        target = keyword(call, "file")
        return last_name(target) == "stderr" or (not target and not dumped)
    return (
        name in _LOG_METHODS and isinstance(call.func, ast.Attribute) and "log" in ast.unparse(call.func.value).lower()
    )
