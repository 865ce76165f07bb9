"""Whether a program can tell None, which Chat gives for what is absent, from an empty text or an empty list."""

import ast
from collections.abc import Callable
from json import JSONDecodeError

from to_responses.assumptions import Assumption
from to_responses.chat import stored_text
from to_responses.chat.errors import BAD_REQUEST, handlers_of
from to_responses.chat.showing import is_only_shown
from to_responses.python import limits
from to_responses.python.flow import ask, classes
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.catching import is_caught
from to_responses.python.flow.values import At, Use
from to_responses.python.index.memo import query, remembered
from to_responses.python.libraries import output
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import (
    called,
    dict_items,
    is_argument_of,
    is_none,
    is_tested,
    last_name,
    method_call,
    none_test,
    passed_to,
    string,
)

_ERROR_ON_EMPTY_TEXT: dict[str, type[Exception]] = {
    "json.loads": JSONDecodeError,
    "builtins.int": ValueError,
    "builtins.float": ValueError,
    "builtins.eval": SyntaxError,
    "ast.literal_eval": SyntaxError,
}
_TRIMS = {"strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "lower"}
_TAKE_NONE = {*output.PRINTERS, *output.FORMATTERS, *output.TO_JSON, "streamlit.write", "streamlit.markdown"}
_REFUSE_NONE = {"builtins.len", "builtins.enumerate", "builtins.list", "builtins.zip", *_ERROR_ON_EMPTY_TEXT}
_QUEUES = ("put", "put_nowait")


@query(lambda value, cut: True)
def none_matters(value: ast.expr) -> bool:
    """Whether a test or a handler would notice None."""
    trail = ask.uses_until(value, _cannot_be_none, max_files=limits.TEXT_FILES)
    uses = trail.assuming(Assumption.BLANK_TEXT, lambda gap: not _may_look_at_it(gap))
    return uses.may(_notices_none) or any(map(_is_rejected_under_a_handler, trail.aliases))


@remembered
def _is_rejected_under_a_handler(alias: ast.AST) -> bool:
    return _is_validated_under_a_handler(alias) or _is_refused_under_a_handler(alias)


def _may_look_at_it(gap: Gap) -> bool:
    """Whether the text goes to a decorator that the project wrote, or gave a test of its own."""
    decorators = getattr(gap.node, "decorator_list", ()) if gap.why == "decorated" else ()
    if gap.why == "referenced" and (call := passed_to(gap.node)) and isinstance(call.func, ast.Call):
        decorators = [call.func]
    parts = (
        each
        for decorator in decorators
        for each in ast.walk(decorator)
        if isinstance(each, ast.Name | ast.Attribute | ast.Lambda)
    )
    return any(ask.near(each).example(lambda origin: origin.kind == "function") for each in parts)


def none_shows(value: ast.expr, is_excused: Callable[[Use], bool] = lambda _: False) -> bool:
    """Whether None would be noticed, or be stored, shown or sent out of view."""
    uses = ask.uses_until(value, _cannot_be_none, max_files=limits.TEXT_FILES)
    return uses.may(lambda use: _passes_none_on(use) and not is_excused(use)) or none_matters(value)


def reached_by_none(value: ast.expr) -> tuple[ast.AST, ...]:
    return ask.uses_until(value, _cannot_be_none, max_files=limits.TEXT_FILES).aliases


def _cannot_be_none(at: At | Use) -> bool:
    if at.path or not isinstance(at.node, ast.expr):
        return False
    above = parent(at.node)
    replaced = isinstance(above, ast.BoolOp) and isinstance(above.op, ast.Or) and at.node is not above.values[-1]
    return replaced or (isinstance(getattr(at.node, "ctx", None), ast.Load) and is_guarded(at.node))


def _passes_none_on(use: Use) -> bool:
    if _cannot_be_none(use) or is_tested(use.node):
        return False
    if call := passed_to(use.node):
        return bool(use.path) or ask.external_name(call.func) not in _REFUSE_NONE
    return isinstance(parent(use.node), ast.FormattedValue | ast.BoolOp | ast.BinOp) or bool(use.path)


def _notices_none(use: Use) -> bool:
    node, above = use.node, parent(use.node)
    if stored_text.is_sought_later(node):
        return True
    if use.path:
        return _looks_for_none_within(node)
    if _cannot_be_none(use) or is_tested(node):
        return False
    if is_argument_of(node, "type"):
        return not is_only_shown(node)
    if none_test(node) or is_argument_of(node, "isinstance", *_QUEUES) or isinstance(above, ast.Match):
        return True
    if isinstance(above, ast.BoolOp):
        return none_matters(above)
    if isinstance(above, ast.Compare) and any(map(_is_none_or_empty, ast.walk(above))):
        return True
    if _is_spelled_out_and_tested(node) or _is_looked_up_beside_none(node) or stored_text.would_empty_its_source(node):
        return True
    errors = _errors_at(node)
    return errors is not None and is_caught(node, *errors)


def _is_none_or_empty(node: ast.AST) -> bool:
    is_empty_list = isinstance(node, ast.List) and not node.elts
    return is_empty_list or (isinstance(node, ast.Constant) and node.value in (None, ""))


def _is_spelled_out_and_tested(node: ast.AST) -> bool:
    """`str(None)` is "None", which is not empty."""
    call = passed_to(node)
    texts: list[ast.AST] = [call] if call and _callee(node) == "builtins.str" else []
    for text in texts:
        for use in (each.node for each in ask.uses(text).in_view if not each.path):
            above = parent(use)
            if is_tested(use) or (isinstance(above, ast.Compare) and any(map(_spells_nothing, ast.walk(above)))):
                return True
            if (method := method_call(use)) and method[0] in (*_TRIMS, "upper") and method[1] not in texts:
                texts.append(method[1])
    return False


def _is_refused_under_a_handler(alias: ast.AST) -> bool:
    """Both APIs refuse None as the content of any turn but the assistant's."""
    turn = dict_items(parent(alias)) or {}
    if turn.get("content") is not alias or string(turn.get("role")) in (None, "assistant"):
        return False
    sent = (use.node for use in ask.uses(alias).in_view if use.path and _is_the_messages(use.node))
    return any(handlers_of(each, BAD_REQUEST)[0] for each in sent)


def _is_the_messages(node: ast.AST) -> bool:
    above = parent(node)
    return isinstance(above, ast.keyword) and above.arg in ("messages", None)


def _spells_nothing(node: ast.AST) -> bool:
    return string(node) in ("", "None", "none", "NONE")


def _is_looked_up_beside_none(node: ast.AST) -> bool:
    """Whether a value is a key into, or is sought in, a table that has None or an empty text."""
    match parent(node):
        case (
            ast.Subscript(value=table)
            | ast.Call(func=ast.Attribute(value=table, attr="get"))
            | ast.Compare(ops=[ast.In() | ast.NotIn()], comparators=[table])
        ) if table is not node:
            written = (each.node for each in ask.origins(table).in_view)
            keys = (key for each in written for key in getattr(each, "keys", getattr(each, "elts", ())))
            return any(key and _is_none_or_empty(key) for key in keys)
    return False


def _errors_at(node: ast.AST) -> tuple[type[Exception], type[Exception] | None] | None:
    """What a use may raise on None, and what it raises on an empty value. None if it takes both."""
    match above := parent(node):
        case ast.Attribute():
            while (method := method_call(node)) and method[0] in _TRIMS:
                node = method[1]
            return AttributeError, _ERROR_ON_EMPTY_TEXT.get(_callee(node))
        case ast.Subscript() if above.value is node:
            return TypeError, None if isinstance(above.slice, ast.Slice) else IndexError
        case ast.FormattedValue() | ast.Expr() | ast.Compare(ops=[ast.Eq() | ast.NotEq()]):
            return None
    if _callee(node) in _TAKE_NONE or (passed_to(node) and is_only_shown(node)):
        return None
    return TypeError, _ERROR_ON_EMPTY_TEXT.get(_callee(node))


def _callee(argument: ast.AST) -> str:
    call = passed_to(argument)
    return ask.external_name(call.func) if call else ""


@remembered
def _looks_for_none_within(container: ast.AST) -> bool:
    """As `None in texts` and `"".join(texts)` do, and as whoever gets a queue or a container's method may."""
    above = parent(container)
    if is_argument_of(container, *_QUEUES) or (isinstance(above, ast.Attribute) and not called(above)):
        return True
    if is_argument_of(container, "join"):
        return is_caught(container, TypeError)
    search = parent(above) if last_name(above) in ("count", "index", "remove") else above
    return (search is not above or isinstance(above, ast.Compare)) and any(map(is_none, ast.walk(search)))


def _is_validated_under_a_handler(alias: ast.AST) -> bool:
    """A Pydantic model may refuse None for a field."""
    call = passed_to(alias) if isinstance(parent(alias), ast.keyword) else None
    model = call and ask.near(call.func).example(
        lambda each: isinstance(each.node, ast.ClassDef) and "pydantic.BaseModel" in classes.foreign_bases(each.node)
    )
    return bool(model) and is_caught(alias, _ValidationError)


_ValidationError = type("ValidationError", (ValueError,), {"__module__": "pydantic"})
