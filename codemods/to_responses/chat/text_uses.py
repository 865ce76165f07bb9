"""What a program does with a value that changes a little: tests it for None, parses it, or only shows it."""

import ast
import re

from to_responses.python.flow import ask
from to_responses.python.flow.errors import is_told_apart
from to_responses.python.flow.values import At
from to_responses.python.index.memo import query
from to_responses.python.index.module import Scope, scope_of
from to_responses.python.libraries import output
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
_PARSERS = {
    "json.loads", "orjson.loads", "ujson.loads", "simplejson.loads", "json5.loads", "json_repair.loads",
    "ast.literal_eval", "yaml.safe_load", "builtins.eval", "builtins.int", "builtins.float",
}  # fmt: skip
_PARSING_METHODS = ("model_validate_json", "parse_raw", "validate_json")
_TRIMS = {"strip", "lstrip", "rstrip", "replace", "removeprefix", "removesuffix", "lower"}
DUMPS = {"model_dump", "model_dump_json", "to_dict", "to_json", "dict", "json"}


def none_matters(value: ast.expr) -> bool:
    """Whether the program tells None from an empty value."""
    trail = ask.uses_until(value, _cannot_be_none, (), _MAX_FILES)
    stored_with_calls = any("tool_calls" in (dict_items(parent(each)) or ()) for each in trail.aliases)
    if stored_with_calls or any(gap.why in ("limit", "cycle") for gap in trail.gaps):
        return True
    return any(_mentions_none(parent(node)) if path else _tells_none(node) for node, path in trail.in_view)


def _goes_to_parser(node: ast.AST) -> bool:
    call = passed_to(node)
    return call is not None and (ask.external_name(call.func) in _PARSERS or last_name(call.func) in _PARSING_METHODS)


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
    return (isinstance(above, ast.Subscript) or _goes_to_parser(node)) and is_told_apart(node, "TypeError", on_empty)


def is_parsed(text: ast.AST) -> bool:
    """Whether text, trimmed or not, goes to a parser."""
    work = {text: None}
    for start in (pending := list(work)):
        for node, path in ask.uses(start).in_view:
            if not path and _goes_to_parser(node):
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
    call = passed_to(node)
    if isinstance(above, ast.Expr) or (call and _shows(call, node, dumped)):
        return True
    return isinstance(node, ast.JoinedStr) and _is_shown_later(node, dumped)


@query(lambda text, cut: False)
def _is_shown_later(text: ast.JoinedStr, dumped: bool) -> bool:
    """Whether a message is put in a variable, or given to a function of the project, only to be shown."""
    return ask.uses(text).must(lambda use: not use.path and use.node is not text and is_only_shown(use.node, dumped))


def _shows(call: ast.Call, node: ast.AST, dumped: bool) -> bool:
    above = parent(node)
    if isinstance(above, ast.Starred) or (isinstance(above, ast.keyword) and above.arg in (None, "extra")):
        return False
    match call.func:
        case ast.Attribute(value=ast.Constant(value=str(template)), attr="format"):
            return not re.search(r"\{\w*[.\[]", template) and is_only_shown(call, dumped)
    if isinstance(parent(call), ast.Raise):
        return isinstance(node, ast.JoinedStr | ast.BinOp | ast.Call) and not dumped
    name = ask.external_name(call.func)
    if name in output.FORMATTERS or name in output.TO_JSON:
        return is_only_shown(call, dumped or name in output.TO_JSON)
    if name in output.PRINTERS:
        target = keyword(call, "file")
        return ask.external_name(target) == "sys.stderr" if target else not dumped
    return ask.objects(call.func).must(lambda each: each.is_mock or output.is_log_method(each.name))
