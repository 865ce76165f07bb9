"""Whether a program only shows a value to a person, so that its look does not matter."""

import ast
import re

from to_responses.python.flow import ask
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.index.program import Program
from to_responses.python.libraries import output
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import keyword, method_call, passed_to, string

DUMPS = {"model_dump", "model_dump_json", "to_dict", "to_json", "dict", "json"}
_LOG_HOOKS = ("emit", "filter", "format", "handle")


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
    if name in output.FORMATTERS:
        return is_only_shown(call, dumped)
    if name in output.TO_JSON:
        # Before SDK 1.0 a result was a dict, and could be given to these as it was.
        return (dumped or keyword(call, "default") is not None) and is_only_shown(call, True)
    if name in output.PRINTERS:
        target = keyword(call, "file")
        return ask.external_name(target) == "sys.stderr" if target else not dumped
    if not dumped and not isinstance(node, ast.JoinedStr | ast.BinOp) and _reads_log_arguments(module_of(call).program):
        return False
    return ask.objects(call.func).must(lambda each: each.is_mock or output.is_log_method(each.name))


@remembered
def _reads_log_arguments(program: Program) -> bool:
    """Whether a handler, filter or formatter of the project's takes the objects out of a log record."""
    paths = {path for name in _LOG_HOOKS for path in program.having("defined", name)}
    logging = (path for path in sorted(paths) if "logging" in program.facts(path).packages)
    reads = (each for module in program.modules(logging) for each in module.attributes.get("args", ()))
    return any(getattr(scope_of(each).node, "name", "") in _LOG_HOOKS for each in reads)
