"""The method itself: `chat.completions.create` becomes `responses.create`."""

import ast

from to_responses.chat.sdk_patches import sdk_patches
from to_responses.chat.sites import reads_stored_completions
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Gap
from to_responses.python.index.module import in_test
from to_responses.python.source.nodes import inside
from to_responses.python.source.shapes import last_name, passed_to
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason

METHOD_REFERENCE = Reason(
    "method-reference", "The method is passed on {where}, so not all of its calls are in view. Call it directly."
)
METHOD_KEPT = Reason(
    "method-reference", "The method is kept {where}, where code out of view can call it. Keep the client there instead."
)
METHOD_BY_NAME = Reason("method-reference", "The method is picked at run time {where}. Write a call for each method.")
METHOD_REPLACED = Reason(
    "method-reference",
    "The Chat method is patched {where}, which a Responses call would bypass. Patch Responses there too, and rerun.",
)
BOTH_PATCHED = Reason(
    "http-client",
    "Both APIs are patched {where}. If that code treats them alike, rerun with --accept http-client.",
    "http-client",
)
NO_SUCH_METHOD = Reason("no-equivalent", "Responses has no {what}. {advice}")
POSITIONAL = Reason("chat-keyword", "The call has positional arguments. Pass them by keyword.")


def rewrite(draft: Draft) -> None:
    site = draft.site
    for gap in site.gaps:
        if not in_test(gap.node) or site.module.is_test:
            draft.hold(_reason_for(gap), gap.node)
    if not site.invocation or site.invocation.mapped:
        draft.hold(_reason_for(site.gaps[0]) if site.gaps else METHOD_REFERENCE)
        return
    if any(not isinstance(each, ast.Starred) for each in site.invocation.args):
        draft.hold(POSITIONAL)
    if not inside(site.method, site.node) or not inside(site.resource, site.method):
        _check_alias(draft, site.invocation.callee)
    if site.wrapper == "with_streaming_response" and site.name == "parse":
        draft.hold(NO_SUCH_METHOD, what="with_streaming_response.parse", advice="Use with_raw_response.parse.")
    if site.request.may_be_true("store") and reads_stored_completions(draft.run.program):
        draft.hold(NO_SUCH_METHOD, what="list of stored completions", advice="Replace the code that reads them back.")
    for patch in sdk_patches(site.module.program):
        if patch.reaches(site, draft.run.clients[site]):
            draft.hold(BOTH_PATCHED if patch.covers_responses else METHOD_REPLACED, patch.node)
    if site.old:
        return
    if last_name(site.head) not in ("chat", "beta"):
        draft.hold(METHOD_REFERENCE, site.resource)
    else:
        draft.rename(site.head, "responses")
        draft.replace(site.resource, code("@", site.head))


def _reason_for(gap: Gap) -> Reason:
    call = passed_to(gap.node)
    if call and ask.external_name(call.func) == "builtins.getattr":
        return METHOD_BY_NAME
    return METHOD_KEPT if gap.why in ("exported", "no-callers", "stored", "loaded") else METHOD_REFERENCE


def _check_alias(draft: Draft, callee: ast.expr) -> None:
    """Everything that can be called here must be a Chat method that moves too."""
    site, run = draft.site, draft.run
    together = run.sites_at[site.node]
    draft.join(
        [*together, *(each for each in run.sites if each.resource is site.resource)],
        "both are made through one alias",
        site.resource,
    )
    if len({each.name for each in together}) > 1 and site.request.may_have("response_format"):
        draft.hold(METHOD_BY_NAME, callee)
    resources_here = {each.resource for each in together}
    methods = {each.method for each in together}
    found = ask.origins_until(callee, methods)
    if site.method is callee and isinstance(callee, ast.Attribute) and not site.wrapper:
        found = ask.origins_until(callee.value, resources_here)
    if not found.must(lambda each: each.kind == "stop" or each.is_none or each.is_mock):
        draft.hold(METHOD_REFERENCE, callee)
