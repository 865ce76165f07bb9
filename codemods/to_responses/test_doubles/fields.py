"""The fields of one fake, wherever they are mentioned, and writing others in their place."""

import ast
from typing import NamedTuple

from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_annotation, is_argument_of, last_name, passed_to
from to_responses.python.source.text import Span
from to_responses.rewrite.changes import Code, code, span
from to_responses.rewrite.edits import Dedented, Edit, Symbol
from to_responses.rewrite.statements import is_pure, owns_lines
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
        rewrite.retire(spec)


def _replace_model(rewrite: Rewrite, call: ast.Call) -> None:
    """A namespace takes the place of the SDK's model, in the annotation of its factory too."""
    name, given = fakes.model_name(call.func), {each.arg for each in call.keywords}
    mentions = [each for each in module_of(call).names.get(last_name(call.func), ()) if isinstance(each, ast.Name)]
    for mention in (call.func, *filter(is_annotation, mentions)):
        rewrite.replace(mention, NAMESPACE)
        rewrite.retire(mention)
    if name == "CompletionUsage" and "details" in rewrite.moved.reads:
        raise Unsupported(call, RESULT)
    for field in sorted(rewrite.reads().keys() & {"usage", "service_tier"} - given) if name == "ChatCompletion" else ():
        rewrite.add(call, f"{field}=None")


def _respell(rewrite: Rewrite, start: ast.AST, display: ast.Dict) -> list[ast.Constant]:
    """A namespace takes the place of a dict or of a call of `type`. Gives the keys."""
    keys = [each for each in display.keys if isinstance(each, ast.Constant)]
    outer, (first, last) = span(start), span(display)
    first, last = (span(keys[0]).start, _end(display.values[0])) if len(keys) == 1 else (first + 1, last - 1)
    text, inner = module_of(start).text, Span(first, last)
    deeper = len(text.indent(span(display).start)) - len(text.indent(outer.start))
    if deeper > 0 and len(keys) > 1 and text.starts_line(span(keys[0]).start):
        opening = code(f"@(\n{text.indent(span(keys[0]).start)[deeper:]}", NAMESPACE)
        rewrite.replace(start, (*opening, Dedented(inner, deeper), ")"))
    else:
        rewrite.change(start, Edit(Span(outer.start, first), code("@(", NAMESPACE)))
        rewrite.change(start, Edit(Span(last, outer.end), (")",)))
    for key in keys:
        rewrite.replace(key, str(key.value))
        rewrite.change(key, Edit(Span(span(key).end, text.skip(text.skip(span(key).end) + 1)), ("=",)))
    return keys


def _end(value: ast.expr) -> int:
    """Where a dict's value ends, with its parentheses."""
    text, end = module_of(value).text, span(value).end
    while text.code[text.skip(end)] == ")":
        end = text.skip(end) + 1
    return end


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
    if isinstance(field.node, ast.Constant):
        rewrite.replace(field.node, name, layer=1)
    else:
        rewrite.rename(field.node, name)


def write(rewrite: Rewrite, field: Field, target: ast.AST, new: New) -> None:
    """Put new fields in place of one. `target` is the field, or the part of it that is assigned."""
    node, text = field.node, module_of(field.node).text
    if isinstance(node, ast.Attribute):
        _write_statements(rewrite, node, target, new)
        return
    if not new:
        if not isinstance(node, ast.keyword):
            raise Unsupported(node, RESULT)
        rewrite.drop(node)
        return
    start, value = span(node).start, value_of(node)
    end = span(node).end if isinstance(node, ast.keyword) or not value else _end(value)
    alone = len(getattr(parent(node), "keys", ())) == 1
    gap = f",\n{text.indent(start)}" if text.starts_line(start) and not alone else ", "
    rewrite.change(node, Edit(Span(start, end), code(gap.join(f"{name}=@" for name in new), *new.values())))


def _write_statements(rewrite: Rewrite, field: ast.Attribute, target: ast.AST, new: New) -> None:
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
