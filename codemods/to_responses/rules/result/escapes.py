"""Where a result leaves view, or is used in a way that no rule understands. Each such place holds the flow."""

import ast

from to_responses.chat.switched import switched_value
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Gap
from to_responses.python.index.module import in_test, module_of
from to_responses.python.libraries.output import TO_JSON
from to_responses.python.source.nodes import Def, bound_name, parent
from to_responses.python.source.shapes import integer, last_name, passed_to
from to_responses.rules.base import Draft, Reason

SERIALISED = Reason(
    "serialised", "{value} is serialised {where}, and its keys would change. Write out the fields you need."
)
ESCAPES = Reason("escapes", "The result leaves view {where}: {how}. Pass on the text or the fields you need instead.")
UNKNOWN_CALLERS = Reason(
    "unknown-callers",
    "The result goes to callers that are not all in view: {how}. Return the text or the fields they need.",
)
OUTSIDE_USERS = Reason(
    "unknown-callers",
    "The package can be installed, and its users could get this result from a {name}, though it is not exported. "
    "Return the text or the fields they need, or rerun with --accept internal-class if only this project uses it.",
    "internal-class",
)
TOO_FAR = Reason(
    "too-far",
    "The result's way is lost {where}: {how}. Read the text or the fields you need near the call, and pass those on.",
)
UNPARSABLE = Reason("unparsable", "{path} may use the result, and cannot be parsed. Fix it and rerun.")
MIXED_WITH_FAKES = Reason(
    "mocked", "{other} makes a fake result for this code. Update it by hand, and rerun with --accept mocked.", "mocked"
)
TESTED_RESULT = Reason(
    "mocked", "A test looks at the whole result {where}. Update it by hand, and rerun with --accept mocked.", "mocked"
)
UNKNOWN_USE = Reason(
    "unknown-use", "{value} is used {where} in a way that has no safe rewrite. Read the fields you need by name."
)

_CALLER_GAPS = {
    "no-callers": "no call of {detail} was found",
    "exported": "{detail} is part of the package's API",
    "referenced": "{detail} is passed on, or looked up by name, {where}",
    "decorated": "@{detail} gets it {where}",
    "loaded": "{detail} loads its file by name",
}
_KINDS: dict[type, str] = {ast.Dict: "a dict", ast.List: "a list", ast.Tuple: "a tuple", ast.Lambda: "a lambda"}
_SERIALISERS = {
    *TO_JSON, "json.dump", "pickle.dump", "pickle.dumps", "yaml.dump", "yaml.safe_dump", "builtins.dict",
    "builtins.vars", "builtins.str", "builtins.repr", "dataclasses.asdict", "flask.jsonify",
    "fastapi.encoders.jsonable_encoder",
}  # fmt: skip


def check(draft: Draft) -> None:
    for gap in draft.run.results.gaps[draft.site]:
        hold_gap(draft, gap)


def hold_gap(draft: Draft, gap: Gap) -> None:
    why, node, detail = gap
    if why == "unparsable":
        draft.hold(UNPARSABLE, path=detail)
    elif why in ("limit", "cycle"):
        hold_limit(draft, gap)
    elif why == "patched" or (why == "referenced" and in_test(node)):
        draft.hold(MIXED_WITH_FAKES, node, other=module_of(node).path)
    elif why == "stored":
        draft.hold(ESCAPES, node, how=f"it is stored in {spelling(node)}, which code out of view may read")
    elif is_internal_class(gap):
        draft.hold(OUTSIDE_USERS, node, name=detail)
    elif why == "exported" and not isinstance(node, ast.Module | ast.ClassDef):
        draft.hold(ESCAPES, node, how=f"it is kept in a {detail}, whose fields a base class or a library may read")
    elif why in _CALLER_GAPS:
        draft.hold(
            UNKNOWN_CALLERS,
            node,
            how=_CALLER_GAPS[why].format(detail=detail or spelling(node), where=draft.where(node)),
        )
    else:
        draft.hold(ESCAPES, node, how=f"it is given to {detail}()" if detail else "it goes to code that is not known")


def is_internal_class(gap: Gap) -> bool:
    """Whether outsiders could only call a method on an object that they come by in passing, as in a field."""
    # A method that outsiders may override has such a gap too, under its own name.
    return gap.why == "exported" and isinstance(gap.node, Def) and gap.detail == bound_name(parent(gap.node))


def hold_limit(draft: Draft, gap: Gap) -> None:
    value = spelling(gap.node)
    if gap.why == "cycle":
        how = f"{value} depends on itself"
    else:
        how = f"too many files use the name {gap.detail}" if gap.detail else f"{value} is shared by too much code"
    draft.hold(TOO_FAR, gap.node, how=how)


def spelling(node: ast.AST) -> str:
    """A value as the user's code names it, less any arguments and text, which may be long or secret."""
    match node:
        case ast.Attribute():
            return f"{spelling(node.value)}.{node.attr}"
        case ast.Subscript():
            return f"{spelling(node.value)}[{'...' if (index := integer(node.slice)) is None else index}]"
        case ast.Call() if client := switched_value(node):
            return spelling(client)
        case ast.Call():
            return f"{spelling(node.func)}()"
        case ast.Constant(value=str()):
            return '"..."'
        case ast.Await() | ast.Starred() | ast.NamedExpr():
            return spelling(node.value)
    return bound_name(node) or _KINDS.get(type(node), "a value")


def hold_use(draft: Draft, node: ast.AST) -> None:
    """Hold the flow for a use that has no rewrite."""
    call = passed_to(node)
    callee = ask.external_name(call.func) if call else ""
    if in_test(node) and not draft.site.module.is_test:
        draft.hold(TESTED_RESULT, node)
    elif callee in _SERIALISERS or isinstance(parent(node), ast.FormattedValue):
        draft.hold(SERIALISED, node, value=spelling(node))
    elif call and last_name(call.func) and not callee.startswith("builtins."):
        draft.hold(ESCAPES, node, how=f"{spelling(node)} is given to {spelling(call)}")
    else:
        draft.hold(UNKNOWN_USE, node, value=spelling(node))
