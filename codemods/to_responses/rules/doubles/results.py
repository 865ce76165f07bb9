"""Fake results: each gets the fields of a Response that the migrated code reads."""

import ast
from collections import defaultdict

from to_responses.analysis import origins
from to_responses.analysis.module import Scope, module_of, parent, scope_of
from to_responses.analysis.shapes import is_argument_of, is_none
from to_responses.analysis.variables import variable
from to_responses.editing.changes import Code, Retire, code
from to_responses.editing.statements import is_pure, owns_lines
from to_responses.rules.doubles.answers import Answer, descend
from to_responses.rules.doubles.base import RESULT, Rewrite, Unsupported, built, makers
from to_responses.rules.fields import FIELDS
from to_responses.syntax.edits import Symbol

_UNCHANGED = {"id", "model", "service_tier", "_request_id"}
_UNREAD = {"object", "created", "system_fingerprint"}
# A Mock makes up a true value for a field that is not set. The helpers for these would give a false one.
_MUST_BE_SET = {"finish_reason", "refusal", "tool_calls", "function_call"}
_SUPPLIED = {"choices", "usage", "message", "content", "parsed", "role", "index", *_MUST_BE_SET, *_UNCHANGED}
_RENAMED = {"content": "output_text", "parsed": "output_parsed"}
_CUT = {"length": "max_output_tokens", "content_filter": "content_filter"}
_NAMESPACE: Code = (Symbol("SimpleNamespace", "types"),)


def rewrite_results(rewrite: Rewrite) -> None:
    given: dict[Scope, set[str]] = defaultdict(set)
    for start in dict.fromkeys(rewrite.results):
        if rewrite.reads - _SUPPLIED:
            raise Unsupported(start, RESULT)
        for field in _fields(rewrite, start):
            name = field.arg if isinstance(field, ast.keyword) else field.attr
            if name == "choices":
                given[scope_of(field)] |= _choices(rewrite, field)
            elif name == "usage":
                _queue_usage(rewrite, field, "usage")
            elif name not in _UNCHANGED | _UNREAD:
                raise Unsupported(field, RESULT)
    for scope, names in given.items():
        if names & _RENAMED.keys() and rewrite.reads & _MUST_BE_SET - names:
            raise Unsupported(scope.node, RESULT)
    seen = set()
    for start, kind in rewrite.usages:
        if start not in seen:
            seen.add(start)
            _usage(rewrite, start, kind)


def _fields(rewrite: Rewrite, start: ast.AST) -> list[ast.keyword | ast.Attribute]:
    """Every mention of a field of a fake, which is made by a constructor or by a mock's own attribute."""
    keywords = built(start)
    if keywords is None and start not in rewrite.attributes:
        raise Unsupported(start, RESULT)
    found: list[ast.keyword | ast.Attribute] = [*(keywords or {}).values()]
    for node, path in rewrite.uses(start, RESULT):
        above = parent(node)
        if not path and isinstance(above, ast.Attribute):
            found.append(above)
        elif not isinstance(above, ast.Compare) and not is_argument_of(node, "assertIs", "assertEqual"):
            raise Unsupported(node, RESULT)
    return found


def _value(field: ast.AST) -> ast.expr | None:
    """What a keyword or an assignment gives a field; None if the field is read."""
    if isinstance(field, ast.keyword):
        return field.value
    if isinstance(getattr(field, "ctx", None), ast.Load):
        return None
    statement = parent(field)
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1 or not owns_lines(statement):
        raise Unsupported(field, RESULT)
    return statement.value


def _queue_usage(rewrite: Rewrite, field: ast.AST, kind: str) -> None:
    if value := _value(field):
        rewrite.installed.add(value)
        rewrite.usages += [(each, kind) for each in makers(value)]
    else:
        rewrite.attributes.add(field)
        rewrite.usages.append((field, kind))


def _usage(rewrite: Rewrite, start: ast.AST, kind: str) -> None:
    for field in _fields(rewrite, start):
        rule = FIELDS[kind].get((field.arg if isinstance(field, ast.keyword) else field.attr) or "")
        if not rule or not rule.to:
            raise Unsupported(field, RESULT)
        rewrite.rename(field, rule.to.removeprefix("@."))
        if rule.gives:
            _queue_usage(rewrite, field, rule.gives.kind)


def _choices(rewrite: Rewrite, field: ast.keyword | ast.Attribute) -> set[str]:
    """Rewrite one mention of `choices`, and give the names of the fields that it sets."""
    target, route = (field, ()) if isinstance(field, ast.keyword) else descend(field)
    value = _value(target)
    if value is None:
        if route[:2] != (0, "message") or route[-1] not in _RENAMED:
            raise Unsupported(target, RESULT)
        rewrite.replace(target, code(f"@.{_RENAMED[str(route[-1])]}", field.value))
        return set()
    answer = Answer(value, route)
    new = _response_fields(rewrite, answer, field)
    for statement in answer.spent:
        rewrite.remove(statement)
    for name in answer.dropped:
        for alias in variable(name).bindings if isinstance(name, ast.Name) else ():
            if isinstance(alias, ast.alias):
                rewrite.change(name, Retire(alias, name))
    if isinstance(field, ast.keyword):
        _write_keywords(rewrite, field, new)
    else:
        _write_statements(rewrite, field, target, new)
    return {str(each[-1]) for each in answer.fields}


def _response_fields(rewrite: Rewrite, answer: Answer, at: ast.AST) -> dict[str, ast.expr | Code]:
    if answer.is_empty:
        # Without a guard, the test relies on an IndexError that the migrated code does not raise.
        if not all("empty-output" in each.differences for each in rewrite.drafts):
            raise Unsupported(at, RESULT)
        return {"output": code("[]"), "output_text": code('""')}
    new: dict[str, ast.expr | Code] = {}
    for route, value in answer.fields.items():
        name = str(route[-1])
        of_message = name in FIELDS["message"]
        if route[:-1] != ((0, "message") if of_message else (0,)):
            raise Unsupported(value, RESULT)
        if name in _RENAMED:
            if rewrite.writes("or None") and any(each.value == "" for each in origins.constants(value)):
                raise Unsupported(value, RESULT)
            new[_RENAMED[name]] = value
        elif not is_pure(value):
            raise Unsupported(value, RESULT)
        elif name == "finish_reason" and name in rewrite.reads:
            new.update(_status(value))
        elif name in rewrite.reads & _MUST_BE_SET and not is_none(value):
            raise Unsupported(value, RESULT)
    reads_output = rewrite.helpers & {"final_text", "finish_reason", "refusal_text"} or rewrite.writes(r"\.output\b")
    if reads_output and new.keys() & _RENAMED.values():
        parts = ", content=[]" if "refusal_text" in rewrite.helpers else ""
        new["output"] = code(f'[@(type="message"{parts})]', _NAMESPACE)
    return new


def _status(finish_reason: ast.expr) -> dict[str, Code]:
    reasons = set(origins.strings(finish_reason) or ())
    if reasons == {"stop"}:
        return {"status": code('"completed"')}
    if len(reasons) != 1 or not reasons <= _CUT.keys():
        raise Unsupported(finish_reason, RESULT)
    details = code(f'@(reason="{_CUT[reasons.pop()]}")', _NAMESPACE)
    return {"status": code('"incomplete"'), "incomplete_details": details}


def _write_keywords(rewrite: Rewrite, field: ast.keyword, new: dict[str, ast.expr | Code]) -> None:
    text = module_of(field).text
    start = text.span(field).start
    gap = f",\n{text.indent(start)}" if text.starts_line(start) else ", "
    if new:
        rewrite.replace(field, code(gap.join(f"{name}=@" for name in new), *new.values()))
    else:
        rewrite.drop(field)


def _write_statements(rewrite: Rewrite, field: ast.Attribute, target: ast.AST, new: dict[str, ast.expr | Code]) -> None:
    text, statement = module_of(field).text, parent(target)
    assert isinstance(statement, ast.Assign)
    if not is_pure(field.value):
        raise Unsupported(field, RESULT)
    if not new:
        rewrite.remove(statement)
        return
    fills: list[ast.AST | Code] = []
    for value in new.values():
        # A value that spans lines relied on the brackets that were around it.
        source = "" if isinstance(value, tuple) else text[text.span(value)]
        fills += [field.value, code("(@)", value) if "\n" in source and not _parses_alone(source) else value]
    gap = f"\n{text.indent(text.span(statement).start)}"
    rewrite.replace(statement, code(gap.join(f"@.{name} = @" for name in new), *fills))


def _parses_alone(source: str) -> bool:
    try:
        ast.parse(source, mode="eval")
    except SyntaxError:
        return False
    return True
