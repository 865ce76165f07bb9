"""Writing other fields in place of a fake's own."""

import ast

from to_responses.python.flow.purity import is_pure
from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_annotation, last_name
from to_responses.rewrite.changes import Code, Symbol, code
from to_responses.test_doubles.find.mocks import spec_of
from to_responses.test_doubles.read import fakes
from to_responses.test_doubles.read.answers import Answer, Route, descend
from to_responses.test_doubles.read.fields import Field, mentions, value_of
from to_responses.test_doubles.read.reading import RESULT, Unsupported
from to_responses.test_doubles.write.base import NAMESPACE, Rewrite

New = dict[str, ast.expr | Code]
_SPECS = {"ChatCompletion": "Response", "CompletionUsage": "ResponseUsage"}


def of(rewrite: Rewrite, start: ast.AST) -> list[Field]:
    """The fields of a fake. One that cannot have others, such as the SDK's own model, becomes a namespace."""
    found = mentions(rewrite, start)
    if fakes.is_model(start):
        _replace_model(rewrite, start)
    elif display := fakes.class_body(start) or fakes.payload(start):
        rewrite.as_call(start, display, NAMESPACE)
    else:
        _replace_spec(rewrite, start)
    return found


def _replace_spec(rewrite: Rewrite, mock: ast.AST) -> None:
    if spec := spec_of(mock):
        if (name := fakes.model_name(spec)) not in _SPECS:
            raise Unsupported(spec, RESULT)
        rewrite.replace(spec, (Symbol(_SPECS[name], "openai.types.responses"),))
        rewrite.retire_name(spec)


def _replace_model(rewrite: Rewrite, call: ast.Call) -> None:
    """A namespace takes the place of the SDK's model, in the annotation of its factory too."""
    name, given = fakes.model_name(call.func), {each.arg for each in call.keywords}
    named = [each for each in module_of(call).names.get(last_name(call.func), ()) if isinstance(each, ast.Name)]
    for mention in (call.func, *filter(is_annotation, named)):
        rewrite.replace(mention, NAMESPACE)
        rewrite.retire_name(mention)
    if name == "CompletionUsage" and "details" in rewrite.moved.reads:
        raise Unsupported(call, RESULT)
    for field in sorted(rewrite.reads().keys() & {"usage", "service_tier"} - given) if name == "ChatCompletion" else ():
        rewrite.add(call, f"{field}=None")


def take(rewrite: Rewrite, field: Field, route: Route = ()) -> tuple[ast.AST, Answer | None]:
    """The part of a field that is mentioned, and what it is given if it is set. What only built that is removed."""
    target, route = descend(field.node, route) if isinstance(field.node, ast.Attribute) else (field.node, route)
    if not (value := value_of(target)):
        return target, None
    answer = Answer(value, route, rewrite.is_old)
    for statement in answer.spent:
        rewrite.remove(statement)
    for name in answer.dropped:
        rewrite.retire_name(name)
    return target, answer


def write(rewrite: Rewrite, field: Field, target: ast.AST, new: New) -> None:
    """Put new fields in place of one. `target` is the field, or the part of it that is assigned."""
    node = field.node
    if isinstance(node, ast.Attribute):
        _write_statements(rewrite, node, target, new)
        return
    if not new:
        if not isinstance(node, ast.keyword):
            raise Unsupported(node, RESULT)
        rewrite.drop(node)
        return
    member, template = (node, "{}=@") if isinstance(node, ast.keyword) else (value_of(node) or node, '"{}": @')
    rewrite.replace_item(member, *(code(template.format(name), value) for name, value in new.items()))


def _write_statements(rewrite: Rewrite, field: ast.Attribute, target: ast.AST, new: New) -> None:
    statement = parent(target)
    assert isinstance(statement, ast.Assign)
    if not is_pure(field.value):
        raise Unsupported(field, RESULT)
    if not new:
        rewrite.remove(statement)
        return
    fills = (each for value in new.values() for each in (field.value, value))
    rewrite.replace(statement, code("\n".join(f"@.{name} = @" for name in new), *fills))
