"""The fields of one fake, wherever they are mentioned, and writing others in their place."""

import ast
from typing import NamedTuple

from to_responses.python.flow.purity import is_pure
from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_annotation, is_argument_of, last_name, passed_to
from to_responses.rewrite.changes import Code, Symbol, code
from to_responses.rewrite.statements import owns_lines
from to_responses.test_doubles import classes, fakes
from to_responses.test_doubles.base import NAMESPACE, RESULT, Rewrite, Unsupported, built, class_body, spec_of

New = dict[str, ast.expr | Code]
_SPECS = {"ChatCompletion": "Response", "CompletionUsage": "ResponseUsage"}


class Field(NamedTuple):
    """A mention of a field: a keyword, an attribute that is set or read, or a key that becomes a keyword."""

    name: str
    node: ast.keyword | ast.Attribute | ast.Constant


def of(rewrite: Rewrite, start: ast.AST) -> list[Field]:
    """Every mention of a field of a fake, which is made by a constructor, a class or a mock's own attribute."""
    found: list[ast.keyword | ast.Attribute | ast.Constant] = []
    instances = [start]
    if isinstance(start, ast.ClassDef):
        targets = [each.targets[0] for each in fakes.assignments(start) or ()]
        found += [each for each in targets if isinstance(each, ast.Attribute)]
        if not found or found != targets:
            raise Unsupported(start, RESULT)
        instances = [*classes.constructions(rewrite, start)]
    elif (keywords := built(start)) is not None:
        found += keywords.values()
        _replace_spec(rewrite, start)
    elif isinstance(start, ast.Call) and (keywords := fakes.model(start)):
        found += keywords.values()
        _replace_model(rewrite, start)
    elif display := class_body(start) or (fakes.payload(start) if rewrite.is_old else None):
        found += _respell(rewrite, start, display)
    elif start not in rewrite.attributes:
        raise Unsupported(start, RESULT)
    for node, path in (use for each in instances for use in rewrite.uses(each, RESULT)):
        above = parent(node)
        if not path and isinstance(above, ast.Attribute) and not isinstance(start, ast.Dict):
            found.append(above)
        elif isinstance(above, ast.Raise) or _is_error_test(node):
            continue
        elif not isinstance(above, ast.Compare) and not is_argument_of(node, "assertIs", "assertEqual"):
            raise Unsupported(node, RESULT)
    return [Field(getattr(each, "arg", "") or last_name(each) or str(each.value), each) for each in found]


def _is_error_test(node: ast.AST) -> bool:
    """How a fake tells its canned errors from its canned answers."""
    call = passed_to(node)
    return call is not None and last_name(call.func) == "isinstance" and last_name(call.args[-1]).endswith("Exception")


def _replace_spec(rewrite: Rewrite, mock: ast.AST) -> None:
    if spec := spec_of(mock):
        if (name := fakes.model_name(spec)) not in _SPECS:
            raise Unsupported(spec, RESULT)
        rewrite.replace(spec, (Symbol(_SPECS[name], "openai.types.responses"),))
        rewrite.retire_name(spec)


def _replace_model(rewrite: Rewrite, call: ast.Call) -> None:
    """A namespace takes the place of the SDK's model, in the annotation of its factory too."""
    name, given = fakes.model_name(call.func), {each.arg for each in call.keywords}
    mentions = [each for each in module_of(call).names.get(last_name(call.func), ()) if isinstance(each, ast.Name)]
    for mention in (call.func, *filter(is_annotation, mentions)):
        rewrite.replace(mention, NAMESPACE)
        rewrite.retire_name(mention)
    if name == "CompletionUsage" and "details" in rewrite.moved.reads:
        raise Unsupported(call, RESULT)
    for field in sorted(rewrite.reads().keys() & {"usage", "service_tier"} - given) if name == "ChatCompletion" else ():
        rewrite.add(call, f"{field}=None")


def _respell(rewrite: Rewrite, start: ast.AST, display: ast.Dict) -> list[ast.Constant]:
    """A namespace takes the place of a dict or of a call of `type`. Gives the keys."""
    rewrite.as_call(start, display, NAMESPACE)
    return [each for each in display.keys if isinstance(each, ast.Constant)]


def value_of(field: ast.AST) -> ast.expr | None:
    """What a keyword, a key or an assignment gives a field; None if the field is read."""
    above = parent(field)
    if isinstance(field, ast.keyword):
        return field.value
    if isinstance(field, ast.Constant) and isinstance(above, ast.Dict):
        return above.values[above.keys.index(field)]
    if isinstance(getattr(field, "ctx", None), ast.Load):
        return None
    if not isinstance(above, ast.Assign) or len(above.targets) > 1 or not owns_lines(above):
        raise Unsupported(field, RESULT)
    return above.value


def rename(rewrite: Rewrite, field: Field, name: str) -> None:
    rewrite.rename(field.node, name)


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
