"""Where it matters that a text which goes into a file or a database is None, and not empty."""

import ast
import re

from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.libraries import output
from to_responses.python.source.shapes import keyword, last_name, method_call, none_test, passed_to, string

_NULL_TEST = re.compile(r"(?is)\bwhere\b.*\bis (not )?null\b")
_LOADED_PART = re.compile(r"json\.loads?\(\).")


def is_sought_later(value: ast.AST) -> bool:
    """Whether a value goes to a database or a JSON file, in code that asks for the nulls there or has them refused."""
    call, module = passed_to(value), module_of(value)
    if not call:
        return False
    if last_name(call.func) in ("execute", "executemany"):
        asks = any(_NULL_TEST.search(str(each.value)) for each in module.strings)
        return asks or "IntegrityError" in module.names or "IntegrityError" in module.attributes
    return ask.external_name(call.func) in ("json.dump", *output.TO_JSON) and _tests_loaded_values(module)


@remembered
def _tests_loaded_values(module: Module) -> bool:
    if not (module.calls_of("load") or module.calls_of("loads")):
        return False
    tested = (each.left for each in ast.walk(module.tree) if isinstance(each, ast.Compare) and none_test(each.left))
    return any(ask.origins(each).example(lambda it: bool(_LOADED_PART.match(it.name))) for each in tested)


def would_empty_its_source(text: ast.AST) -> bool:
    """Whether a text, or what its methods make of it, replaces a file that was read. None raises before that."""
    texts = [text]
    for each in texts:
        if (call := passed_to(each)) and last_name(call.func) in ("write", "write_text"):
            is_opened_first = each is text and last_name(call.func) == "write"
            if not is_opened_first and _rewrites_a_file(module_of(call)):
                return True
        elif method := method_call(each):
            uses = (use.node for use in ask.uses(method[1]).in_view if not use.path)
            texts += [use for use in uses if use not in texts]
    return False


@remembered
def _rewrites_a_file(module: Module) -> bool:
    """Whether one spelling of a path is both read and written anew."""
    read, written = (
        {ast.unparse(call.func.value) for call in module.calls_of(word) if isinstance(call.func, ast.Attribute)}
        for word in ("read_text", "write_text")
    )
    for call in (each for each in module.calls_of("open") if each.args):
        mode = string(keyword(call, "mode") or next(iter(call.args[1:]), None)) or "r"
        {"r": read, "w": written}.get(mode[0], set()).add(ast.unparse(call.args[0]))
    return bool(read & written)
