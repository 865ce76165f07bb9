"""Where a result leaves view, or is used in a way that no rule understands. Each such place holds the flow."""

import ast

from to_responses.python.flow import ask
from to_responses.python.flow.answers import Gap
from to_responses.python.index.module import in_test, module_of
from to_responses.python.libraries.output import TO_JSON
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name, passed_to
from to_responses.rules.base import Draft, Reason

SERIALISED = Reason(
    "serialised", "The result is serialised {where}, and its keys would change. Write out the fields you need."
)
ESCAPES = Reason("escapes", "The result leaves view {where}: {how}. Pass on the text or the fields you need instead.")
UNKNOWN_CALLERS = Reason(
    "unknown-callers",
    "The result goes to callers that are not all in view: {how}. Return the text or the fields they need.",
)
TOO_FAR = Reason("too-far", "The result passes through more code than is followed. Move it by hand.")
UNPARSABLE = Reason("unparsable", "{path} may use the result, and cannot be parsed. Fix it and rerun.")
MIXED_WITH_FAKES = Reason(
    "mocked", "{other} makes a fake result for this code. Update it by hand, and rerun with --accept mocked.", "mocked"
)
TESTED_RESULT = Reason(
    "mocked", "A test looks at the whole result {where}. Update it by hand, and rerun with --accept mocked.", "mocked"
)
UNKNOWN_USE = Reason(
    "unknown-use", "The result is used {where} in a way that has no safe rewrite. Read the fields you need from it."
)

_CALLER_GAPS = {
    "no-callers": "{detail} has no caller",
    "exported": "{detail} is part of the package's API",
    "referenced": "it is passed on or looked up {where}",
    "decorated": "@{detail} gets it {where}",
    "loaded": "{detail} loads its file by name",
}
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
        draft.hold(TOO_FAR)
    elif why == "patched" or (why == "referenced" and in_test(node)):
        draft.hold(MIXED_WITH_FAKES, node, other=module_of(node).path)
    elif why == "stored":
        draft.hold(ESCAPES, node, how="it is stored in an object that is not traced")
    elif why == "exported" and not isinstance(node, ast.Module | ast.ClassDef):
        draft.hold(ESCAPES, node, how=f"{detail} may be serialised with it")
    elif why in _CALLER_GAPS:
        draft.hold(UNKNOWN_CALLERS, how=_CALLER_GAPS[why].format(detail=detail, where=draft.where(node)))
    else:
        draft.hold(ESCAPES, node, how=f"it is given to {detail}()" if detail else "it goes to code that is not known")


def hold_use(draft: Draft, node: ast.AST) -> None:
    """Hold the flow for a use that has no rewrite."""
    call = passed_to(node)
    callee = ask.external_name(call.func) if call else ""
    if in_test(node) and not draft.site.module.is_test:
        draft.hold(TESTED_RESULT, node)
    elif callee in _SERIALISERS or isinstance(parent(node), ast.FormattedValue):
        draft.hold(SERIALISED, node)
    elif call and last_name(call.func) and not callee.startswith("builtins."):
        draft.hold(ESCAPES, node, how=f"it is given to {last_name(call.func)}()")
    else:
        draft.hold(UNKNOWN_USE, node)
