"""A read is rewritten only when every value that can reach it moves."""

import ast

from to_responses.python.flow.answers import Gap
from to_responses.python.flow.values import Origin, Path, Use
from to_responses.python.index.module import in_test, module_of
from to_responses.python.source.shapes import last_name
from to_responses.rules.base import Draft, Reason
from to_responses.rules.result.escapes import MIXED_WITH_FAKES, hold_limit, spelling

MIXED_RESULTS = Reason(
    "mixed-results", "{value} is read {where}, and may also come from {other}. Give each source its own reader."
)
SHARED_READER = "the same code gets both results"


def check(draft: Draft, node: ast.AST, path: Path = (), *, or_container: bool = False) -> None:
    """Join the calls whose results reach a node, and hold them if anything else can."""
    sites, others = draft.run.results.origins(node, path)
    draft.join(sites, SHARED_READER, node)
    for gap in others.gaps:
        if gap.why in ("limit", "cycle"):
            hold_limit(draft, gap)
        elif gap.why == "patched" or _is_from_a_test(draft, gap.node):
            draft.hold(MIXED_WITH_FAKES, gap.node, other=module_of(gap.node).path if in_test(gap.node) else "A test")
        elif not _is_plain(draft, gap.node):
            draft.hold(MIXED_RESULTS, node, value=spelling(node), other=_describe(draft, gap))

    def matters(other: Origin) -> bool:
        return not (_is_plain(draft, other.node) or (or_container and other.kind == "literal"))

    if fake := others.example(lambda each: matters(each) and _is_from_a_test(draft, each.node)):
        draft.hold(MIXED_WITH_FAKES, fake.node, other=module_of(fake.node).path)
    if real := others.example(lambda each: matters(each) and not _is_from_a_test(draft, each.node)):
        draft.hold(MIXED_RESULTS, node, value=spelling(node), other=f"{spelling(real.node)} {draft.where(real.node)}")


def _is_from_a_test(draft: Draft, node: ast.AST) -> bool:
    return in_test(node) and module_of(node) is not draft.site.module


def _is_plain(draft: Draft, node: ast.AST) -> bool:
    """A constant, an error message or an answer's text has none of the fields, before or after."""
    while isinstance(node, ast.Call) and last_name(node.func) == "strip" and isinstance(node.func, ast.Attribute):
        node = node.func.value
    is_text = isinstance(node, ast.Attribute) and node.attr == "content" and Use(node.value) in draft.run.results.reads
    return is_text or isinstance(node, ast.Constant | ast.JoinedStr)


def _describe(draft: Draft, gap: Gap) -> str:
    if gap.why == "exported":
        return "the users of the package's API"
    if isinstance(gap.node, ast.arg):
        return f"callers out of view that pass {gap.node.arg} {draft.where(gap.node)}"
    return f"{spelling(gap.node)} {draft.where(gap.node)}, whose value is not known"
