"""Fake results: each gets the fields of a Response that the migrated code reads."""

import ast
from collections import defaultdict

from to_responses.analysis import origins
from to_responses.analysis.module import Scope, module_of, parent, scope_of
from to_responses.analysis.shapes import is_argument_of, is_none, last_name, passed_to, string
from to_responses.editing.changes import Code, code
from to_responses.editing.statements import is_pure, owns_lines
from to_responses.rules.doubles import classes, fakes
from to_responses.rules.doubles.answers import Answer, descend
from to_responses.rules.doubles.base import NAMESPACE, RESULT, Rewrite, Unsupported, built, makers
from to_responses.rules.doubles.streams import STREAM
from to_responses.rules.fields import FIELDS

_UNCHANGED = {"id", "model", "service_tier", "_request_id"}
_UNREAD = {"object", "created", "system_fingerprint"}
# A Mock makes up a true value for a field that is not set. The helpers for these would give a false one.
_MUST_BE_SET = {"finish_reason", "refusal", "tool_calls", "function_call"}
_SUPPLIED = {"choices", "usage", "message", "content", "parsed", "role", "index", *_MUST_BE_SET, *_UNCHANGED}
_RENAMED = {"content": "output_text", "parsed": "output_parsed"}
_CUT = {"length": "max_output_tokens", "content_filter": "content_filter"}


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
            elif name == "object" and fakes.model(start) and isinstance(field, ast.keyword):
                rewrite.drop(field)
            elif name not in _UNCHANGED | _UNREAD:
                raise Unsupported(field, RESULT)
    for scope, names in given.items():
        if names & _RENAMED.keys() and rewrite.reads & _MUST_BE_SET - names:
            raise Unsupported(scope.node, RESULT)
    for start in dict.fromkeys(rewrite.chunks):
        _chunk(rewrite, start)
    seen = set()
    for start, kind in rewrite.usages:
        if start not in seen:
            seen.add(start)
            _usage(rewrite, start, kind)


def _chunk(rewrite: Rewrite, start: ast.AST) -> None:
    given: set[str] = set()
    for field in _fields(rewrite, start):
        if (field.arg if isinstance(field, ast.keyword) else field.attr) != "choices":
            raise Unsupported(field, STREAM)
        given |= _choices(rewrite, field, of_chunk=True)
    if "content" not in given:
        raise Unsupported(start, STREAM)


def _fields(rewrite: Rewrite, start: ast.AST) -> list[ast.keyword | ast.Attribute]:
    """Every mention of a field of a fake, which is made by a constructor, a class or a mock's own attribute."""
    found: list[ast.keyword | ast.Attribute] = []
    instances = [start]
    if isinstance(start, ast.ClassDef):
        targets = [each.targets[0] for each in fakes.assignments(start) or ()]
        found += [each for each in targets if isinstance(each, ast.Attribute)]
        if not found or found != targets:
            raise Unsupported(start, RESULT)
        instances = [*classes.constructions(rewrite, start)]
    elif (keywords := built(start)) is not None:
        found += keywords.values()
    elif isinstance(start, ast.Call) and (keywords := fakes.model(start)):
        found += keywords.values()
        _replace_model(rewrite, start)
    elif start not in rewrite.attributes:
        raise Unsupported(start, RESULT)
    for node, path in (use for each in instances for use in rewrite.uses(each, RESULT)):
        above = parent(node)
        if not path and isinstance(above, ast.Attribute):
            found.append(above)
        elif isinstance(above, ast.Raise) or _is_error_test(node):
            continue
        elif not isinstance(above, ast.Compare) and not is_argument_of(node, "assertIs", "assertEqual"):
            raise Unsupported(node, RESULT)
    return found


def _is_error_test(node: ast.AST) -> bool:
    """How a fake tells its canned errors from its canned answers."""
    call = passed_to(node)
    return call is not None and last_name(call.func) == "isinstance" and last_name(call.args[-1]).endswith("Exception")


def _replace_model(rewrite: Rewrite, call: ast.Call) -> None:
    """A namespace takes the place of the SDK's model, in the annotation of its factory too."""
    name, given = fakes.model_name(call.func), {each.arg for each in call.keywords}
    mentions = [each for each in module_of(call).names.get(last_name(call.func), ()) if isinstance(each, ast.Name)]
    for mention in (call.func, *filter(classes.is_annotation, mentions)):
        rewrite.replace(mention, NAMESPACE)
        rewrite.retire(mention)
    if name == "CompletionUsage" and rewrite.writes("_tokens_details"):
        raise Unsupported(call, RESULT)
    for field in sorted(rewrite.reads & {"usage", "service_tier"} - given) if name == "ChatCompletion" else ():
        rewrite.add(call, f"{field}=None")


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


def _choices(rewrite: Rewrite, field: ast.keyword | ast.Attribute, of_chunk: bool = False) -> set[str]:
    """Rewrite one mention of `choices`, and give the names of the fields that it sets."""
    target, route = (field, ()) if isinstance(field, ast.keyword) else descend(field)
    value = _value(target)
    if value is None:
        if route[:2] != (0, "message") or route[-1] not in _RENAMED:
            raise Unsupported(target, RESULT)
        rewrite.replace(target, code(f"@.{_RENAMED[str(route[-1])]}", field.value))
        return set()
    answer = Answer(value, route)
    new = _event_fields(answer, field) if of_chunk else _response_fields(rewrite, answer, field)
    for statement in answer.spent:
        rewrite.remove(statement)
    for name in answer.dropped:
        rewrite.retire(name)
    if isinstance(field, ast.keyword):
        _write_keywords(rewrite, field, new)
    else:
        _write_statements(rewrite, field, target, new)
    unset = _MUST_BE_SET - {"finish_reason"} if answer.has_defaults else set()
    return {str(each[-1]) for each in answer.fields} | unset


def _event_fields(answer: Answer, at: ast.AST) -> dict[str, ast.expr | Code]:
    """A chunk with no text has no event, and a test may count on what the old loop did with it."""
    text = answer.fields.get((0, "delta", "content"))
    others = [value for value in answer.fields.values() if value is not text]
    if (
        answer.is_empty
        or not all(map(is_none, others))
        or (text and not all(string(each.node) for each in origins.origins(text)))
    ):
        raise Unsupported(at, STREAM)
    return {"type": code('"response.output_text.delta"'), "delta": text} if text else {}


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
        new["output"] = code(f'[@(type="message"{parts})]', NAMESPACE)
    return new


def _status(finish_reason: ast.expr) -> dict[str, Code]:
    reasons = set(origins.strings(finish_reason) or ())
    if reasons == {"stop"}:
        return {"status": code('"completed"')}
    if len(reasons) != 1 or not reasons <= _CUT.keys():
        raise Unsupported(finish_reason, RESULT)
    details = code(f'@(reason="{_CUT[reasons.pop()]}")', NAMESPACE)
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
