"""Whether the content of a message is text, which both APIs take alike, or may be a list of parts."""

import ast
import re
import sys
from functools import partial

from to_responses.assumptions import Assumption
from to_responses.python.flow import ask, classes, members, settings
from to_responses.python.flow.answers import Answer, Gap, assume, union
from to_responses.python.flow.values import Origin
from to_responses.python.index.memo import query, remembered
from to_responses.python.index.module import scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, parent
from to_responses.python.source.shapes import alternatives, is_argument_of, last_name, method_call, passed_to, string

_TEXT_METHODS = {
    "strip", "lstrip", "rstrip", "lower", "upper", "title", "capitalize", "casefold", "format", "format_map", "join",
    "replace", "removeprefix", "removesuffix", "decode", "read", "read_text", "model_dump_json",
}  # fmt: skip
_GIVES_TEXT = {"builtins.str", "builtins.repr", "json.dumps", "textwrap.dedent"}
_ONLY_TEXT_HAS = {name for name in dir(str) if not hasattr(list, name)}
_LIST_TYPES = re.compile(r"(?i)list|sequence|iterable|part")

# These names only ever bring in the converter, so a last name will do.
_LOADS_DATA = re.compile(r"(safe_|full_|unsafe_)?loads?|(get_|read_)?json|(literal_)?eval|fetch(one|val)|scalar(_one)?")
_DATA_COLUMNS = {"JSON", "JSONB", "JSONField", "PickleType", "PickledObjectField", "ARRAY", "ArrayField"}
_COLLECTIONS = ("collections.", "queue.", "itertools.", "builtins.sum(", "builtins.filter(", "functools.reduce(")
_GIVE_THE_RESULT_BACK = {"chainlit.step"}
_FIELDS = ("dataclasses.field(", "pydantic.Field(")
_SERIALISERS = {"json", "jsonpickle", "msgpack", "msgspec", "orjson", "pickle", "shelve", "toml", "tomllib", "yaml"}
_PICKED_AT_RUN_TIME = (
    "importlib.import_module(", "runpy.", "types.SimpleNamespace(", "builtins.map(",
    *(f"builtins.{name}(" for name in ("getattr", "globals", "vars", "__import__")),
)  # fmt: skip
_HOLDS_ONLY_TEXT = re.compile(
    r"(os\.environ|sys\.argv|builtins\.open\(\)|(csv|configparser)\..*|pandas\.read_(csv|excel)\(.*"
    r"|flask\.request\.(args|form|values)|.*\.(r?split|splitlines|readlines|findall)\(\)"
    r"|ollama\.(\w*Client\(\)\.)?(chat|generate)\(\)(\[\])*)"
)


def is_text(origin: Origin) -> bool:
    """Whether a value that is in view is text. `non_text` also looks at the way it takes."""
    if origin.kind == "literal":
        return not origin.is_none and not _is_structured(origin.node)
    return origin.kind in ("env", "builtin", "instance") or (origin.kind == "external" and not _is_data(origin))


@remembered
def non_text(content: ast.expr, from_tool: bool = False) -> Answer[Origin]:
    """What content can be other than text: None, and the lists in view. At a gap it may be parts.

    Text from out of view is taken on trust, but not what a tool gave.
    """
    in_view = [each for each in ask.origins(content).in_view if each.kind == "literal" and not is_text(each)]
    gaps: list[Gap] = []
    work = [content]
    for value in work:
        traced = ask.origins(value)
        if not traced.must(lambda each: each.kind == "literal"):
            traced = ask.origins_until(value, _Telling(), whole=True)
        gaps += (traced if from_tool else traced.assuming(Assumption.TEXT_CONTENT, _is_plain_input)).gaps
        for origin in traced.in_view:
            if origin.kind == "literal" and is_text(origin):
                # After `+=` a value is of the kind that it was before, which is another origin if it is in view.
                is_settled = isinstance(origin.node, ast.AugAssign) and not ask.origins(origin.node.target).gaps
                work += [each for each in _operands(origin.node) if each not in work and not is_settled]
            elif origin.kind == "stop" and not _is_shown_to_be_text(origin.node):
                gaps += ask.values(origin.node).gaps
            elif origin.kind == "external" and (from_tool or _is_data(origin)):
                gaps.append(Gap("third-party", origin.node, origin.name))
            elif origin.kind == "external":
                assume(Assumption.TEXT_CONTENT, origin.node)
    return Answer(in_view, (gap for gap in gaps if not _hides_no_parts(gap)))


def _hides_no_parts(gap: Gap) -> bool:
    if gap.why == "decorated" and isinstance(gap.node, Def) and gap.node.decorator_list:
        return all(classes.decorator_name(each) in _GIVE_THE_RESULT_BACK for each in gap.node.decorator_list)
    return gap.why == "setting" or gap.detail.startswith("openai.")


def _is_plain_input(gap: Gap) -> bool:
    annotation = _annotation(gap.node)
    if gap.why == "exported" and isinstance(gap.node, ast.arg):
        return not {"Any", "object"} & _names_in(annotation) if annotation else _has_text_default(gap.node)
    if isinstance(gap.node, ast.AnnAssign | Def) and gap.why in ("unknown", "decorated"):
        # A model's field is filled from data, and a decorator may return anything.
        return False
    if gap.why == "unknown" and isinstance(gap.node, ast.Attribute):
        return not ask.objects(gap.node.value).example(partial(_defines, name=gap.node.attr))
    if gap.why == "referenced" and isinstance(function := scope_of(gap.node).node, Def):
        return not any(map(_is_called_with_own_data, ask.callers(function).gaps))
    if gap.why == "decorated":
        # A framework's decorator passes text, but one of the project's own may put parts in its place.
        decorators = getattr(scope_of(gap.node).node, "decorator_list", ())
        found = union(ask.near(getattr(each, "func", each)) for each in decorators)
        return not found.example(lambda each: each.kind == "function")
    return gap.why != "unparsable"


def _is_called_with_own_data(gap: Gap) -> bool:
    """A framework gives its callback text. `getattr` and the standard library give it whatever the project has."""
    call = gap.node if last_name(getattr(gap.node, "func", None)) == "getattr" else passed_to(gap.node)
    return isinstance(call, ast.Call) and ask.external_name(call.func).partition(".")[0] in sys.stdlib_module_names


def _has_text_default(parameter: ast.arg) -> bool:
    signature = parent(parameter)
    assert isinstance(signature, ast.arguments)
    defaults = dict(
        zip(reversed([*signature.posonlyargs, *signature.args]), reversed(signature.defaults), strict=False)
    )
    default = defaults.get(parameter) or dict(zip(signature.kwonlyargs, signature.kw_defaults, strict=True)).get(
        parameter
    )
    return default is not None and ask.values(default).must(lambda each: _is_written_text(each.node))


def _defines(owner: Origin, name: str) -> bool:
    """A gap in an attribute that no library's base class can define means that `setattr` may fill it."""
    cls = owner.node
    return isinstance(cls, ast.ClassDef) and bool(members.own(cls, owner.name, name) or not classes.foreign_bases(cls))


def _is_data(origin: Origin) -> bool:
    """Whether a library's value is one that was loaded or collected, and so can have any shape."""
    if origin.name.startswith(_FIELDS) or _is_decoded(origin.name):
        return True
    if origin.name.endswith("[]") and not _HOLDS_ONLY_TEXT.fullmatch(origin.name[:-2]):
        return True
    if isinstance(origin.node, ast.Call) and _DATA_COLUMNS & _names_in(origin.node):
        return True
    return _is_loader(origin)


def _is_loader(origin: Origin) -> bool:
    converters = settings.option_keywords(origin.base, last_name(origin.node), "type") if origin.base else ()
    if any(ask.external_name(each) != "builtins.str" for each in converters):
        return True
    steps = (step.partition("(")[0] for step in origin.name.split(".")[1:] if "(" in step)
    return origin.name.startswith((*_COLLECTIONS, *_PICKED_AT_RUN_TIME)) or any(map(_LOADS_DATA.fullmatch, steps))


def _is_decoded(name: str) -> bool:
    return name.partition(".")[0] in _SERIALISERS and not re.search(r"\.(\w*dumps?|encode)\(", name)


class _Telling:
    """The places on the way back from content that settle what it is."""

    def __contains__(self, node: object) -> bool:
        return isinstance(node, ast.AST) and _tells(node)


@remembered
def _tells(node: ast.AST) -> bool:
    return _is_shown_to_be_text(node) or _is_handled_as_list(node) or _is_loaded(node) or _is_dispatched(node)


def _is_shown_to_be_text(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        if isinstance(node.func, ast.Attribute) and node.func.attr in _TEXT_METHODS:
            is_own = ask.targets(ask.invocation(node)).example()
            return not is_own and not _is_decoded(ask.external_name(node.func) + "()")
        return ask.external_name(node.func) in _GIVES_TEXT or _is_declared_to_return_text(node)
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
        return _is_librarys_text(node) or _is_declared_field(node)
    if not _is_binding(node):
        return False
    reads = variable(node).reached(node)
    is_probed = any(is_argument_of(read, "isinstance", "type", "hasattr") for read in reads)
    return _is_str(_annotation(node)) or (not is_probed and any(map(_works_on_text_only, reads)))


def _is_librarys_text(read: ast.Attribute) -> bool:
    """Whether it is a field called `text` that no code of the project's fills."""
    return read.attr == "text" and ask.origins(read).must(lambda each: each.kind == "external" and not _is_loader(each))


def _is_declared_field(read: ast.Attribute) -> bool:
    """Whether it is a field declared as text, of a row that comes from a function declared to return such rows."""
    loop = parent(binding) if (binding := _only_binding(read.value)) else None
    rows = loop.iter if isinstance(loop, ast.For | ast.comprehension) and loop.target is binding else None
    rows = getattr(parent(named), "value", None) if (named := _only_binding(rows)) else rows
    call = rows.value if isinstance(rows, ast.Await) else rows

    def has_text(row: Origin) -> bool:
        fields = members.own(row.node, "", read.attr) if isinstance(row.node, ast.ClassDef) else []
        return bool(fields) and all(_is_str(_annotation(each)) for each in fields)

    def returns_such_rows(function: ast.AST) -> bool:
        match getattr(function, "returns", None):
            case ast.Subscript(value=outer, slice=row) if last_name(outer) in ("list", "List", "Sequence"):
                return ask.near(row).must(has_text)
        return False

    targets = ask.targets(ask.invocation(call)) if isinstance(call, ast.Call) else Answer[ast.AST]()
    return bool(targets.example()) and targets.must(returns_such_rows)


def _only_binding(read: ast.AST | None) -> ast.AST | None:
    bindings = variable(read).reaching(read) if isinstance(read, ast.Name) else []
    return bindings[0] if len(bindings) == 1 else None


def _is_declared_to_return_text(call: ast.Call) -> bool:
    targets = ask.targets(ask.invocation(call))
    return bool(targets.example()) and targets.must(lambda each: _is_str(getattr(each, "returns", None)))


def _is_str(annotation: ast.expr | None) -> bool:
    if isinstance(annotation, ast.Subscript) and ask.external_name(annotation.value) == "sqlalchemy.orm.Mapped":
        annotation = annotation.slice
    return [last_name(each) for each in alternatives(annotation)] == ["str"]


def _works_on_text_only(read: ast.Name) -> bool:
    above, method = parent(read), method_call(read)
    if isinstance(above, ast.BinOp) and isinstance(above.op, ast.Add):
        return any(map(_is_written_text, (above.left, above.right)))
    return method is not None and method[0] in _ONLY_TEXT_HAS


def _is_handled_as_list(node: ast.AST) -> bool:
    if not _is_binding(node):
        return False
    annotation = _annotation(node)
    if annotation and any(map(_LIST_TYPES.search, _names_in(annotation))):
        return True
    return any(last_name(parent(read)) in ("append", "extend", "insert") for read in variable(node).reached(node))


def _is_loaded(node: ast.AST) -> bool:
    """Whether a value is read by a loader, or taken out of a container whose items are out of view."""
    match node:
        case ast.Call(func=ast.Attribute(attr="get" | "pop", value=container), args=[_, *_]):
            pass
        case ast.Subscript(value=container, ctx=ast.Load()) if not isinstance(node.slice, ast.Slice):
            pass
        case ast.Name(ctx=ast.Store()) if isinstance(parent(node), ast.Tuple):
            match parent(parent(node)):
                case ast.Assign(value=row):
                    return not ask.origins(row).must(_has_items_in_view_or_text)
                case ast.For(iter=rows) | ast.AsyncFor(iter=rows) | ast.comprehension(iter=rows):
                    return not ask.origins(rows).must(_has_items_in_view_or_text)
            return False
        case ast.Call():
            is_own = ask.targets(ask.invocation(node)).example()
            return bool(_LOADS_DATA.fullmatch(last_name(node.func))) and not is_own
        case _:
            return False
    if (string(getattr(container, "slice", None)) or getattr(container, "attr", "")) in ("message", "delta"):
        return False
    return not ask.origins(container).must(_has_items_in_view_or_text)


def _has_items_in_view_or_text(container: Origin) -> bool:
    return container.kind in ("literal", "builtin") or bool(_HOLDS_ONLY_TEXT.fullmatch(container.name))


def _is_dispatched(node: ast.AST) -> bool:
    """Whether a value is returned by a function that is picked at run time."""
    if not isinstance(node, ast.Call):
        return False
    callee = ask.invocation(node).callee
    return not isinstance(callee, ast.Attribute) and ask.objects(callee).may(
        lambda each: each.kind == "external" and each.name.endswith(("builtins.getattr()", "[]", ".get()"))
    )


def _is_binding(node: ast.AST) -> bool:
    return isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))


def _annotation(node: ast.AST) -> ast.expr | None:
    return (
        getattr(node if isinstance(node, ast.arg) else parent(node), "annotation", None) if _is_binding(node) else None
    )


def _names_in(node: ast.AST) -> set[str]:
    return {last_name(each) or string(each) or "" for each in ast.walk(node)}


def _is_written_text(node: ast.AST) -> bool:
    return isinstance(node, ast.JoinedStr) or string(node) is not None


def _operands(node: ast.AST) -> list[ast.expr]:
    """What a sum or a slice is made of, unless a string among them shows that it is text."""
    found: list[ast.expr] = []
    if isinstance(node, ast.Subscript | ast.AugAssign):
        found.append(node.value)
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add | ast.Mult):
        found += [node.right] if isinstance(node.left, ast.BinOp) else [node.right, node.left]
        node = node.left
    return [] if any(map(_is_written_text, found)) else found


@query(lambda node, cut: False)
def _is_structured(node: ast.AST) -> bool:
    if not isinstance(node, ast.BinOp | ast.Subscript | ast.AugAssign):
        return not isinstance(node, ast.Constant | ast.JoinedStr)
    operands = union(map(ask.origins, _operands(node)))
    return operands.example(lambda each: each.kind == "literal" and _is_structured(each.node)) is not None
