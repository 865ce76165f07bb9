"""Rewriting one read of a field, however it is spelled: `x.name`, `getattr`, `hasattr`, or by key in old code."""

import ast
import re

from to_responses.chat.results import Access
from to_responses.python.flow.catching import is_named_around
from to_responses.python.flow.purity import is_pure
from to_responses.python.names.narrowing import is_guarded
from to_responses.python.source.shapes import is_none, is_tested
from to_responses.rewrite.changes import Code, code
from to_responses.rules.base import Draft, Reason

PROBE_ON_NONE = Reason(
    "unknown-use", "The result may be None where its {name} is probed, {where}. Test for None first."
)
READ_OFF_THE_CALL = Reason("unknown-use", "{name} is read straight off a call {where}. Give the result a name first.")
MISSING_KEY = Reason(
    "old-sdk", "The code {where} relies on {name} being missing, where it is now None. Test for it with get()."
)

_OPTIONAL_KEYS = ("function_call", "tool_calls", "refusal")


def receiver(found: Access) -> Code:
    return code("@", found.receiver)


def rewrite_access(draft: Draft, found: Access, template: str) -> None:
    """Put `template`, with `@` for the receiver, in place of a read."""
    node, renamed = found.node, re.fullmatch(r"@\.(\w+)", template)
    if renamed and found.style in ("attribute", "getattr", "hasattr"):
        name = node.args[1] if isinstance(node, ast.Call) else node
        if renamed[1] != found.name and isinstance(name, ast.Attribute | ast.Constant):
            draft.rename(name, renamed[1])
        return
    new = code(template, *[receiver(found)] * template.count("@"))
    if (found.is_probe or template.count("@") != 1) and not is_pure(found.receiver):
        draft.hold(READ_OFF_THE_CALL, node, name=found.name)
    elif draft.site.old and found.name in _OPTIONAL_KEYS and (found.is_probe or _relies_on_absence(found)):
        _rewrite_optional_key(draft, found, new)
    elif found.style in ("getattr", "hasattr") and may_be_none(draft, found.receiver):
        _rewrite_probe_of_optional(draft, found, new)
    elif found.is_probe:
        draft.fold(node, True)
    else:
        draft.replace(node, new)


def _relies_on_absence(found: Access) -> bool:
    """Before SDK 1.0 a field that was not sent was missing, not None."""
    if found.default:
        return not is_none(found.default)
    return found.style != "get" and is_named_around(found.node, KeyError, AttributeError)


def _rewrite_optional_key(draft: Draft, found: Access, new: Code) -> None:
    if found.is_probe:
        draft.replace(found.node, new if is_tested(found.node) else code("$bool(@)", new))
    else:
        draft.hold(MISSING_KEY, found.node, name=found.name)


def may_be_none(draft: Draft, node: ast.expr) -> bool:
    others = draft.run.results.origins(node).others
    return not is_guarded(node) and others.may(lambda each: isinstance(each.node, ast.Constant | ast.JoinedStr))


def _rewrite_probe_of_optional(draft: Draft, found: Access, new: Code) -> None:
    other = draft.run.results.origins(found.receiver).others.example(lambda each: not each.is_none)
    if not isinstance(found.receiver, ast.Name | ast.Attribute) or other:
        draft.hold(PROBE_ON_NONE, found.node, name=found.name)
    elif found.is_probe:
        draft.replace(found.node, code("@ is not None", found.receiver))
    elif new == receiver(found) and (not found.default or is_none(found.default)):
        draft.replace(found.node, new)
    else:
        draft.replace(found.node, code("@ if @ else @", new, found.receiver, found.default or code("None")))
