"""A call from before SDK 1.0: its keywords, and the client that it needs."""

import ast

from to_responses.python.index.program import Program
from to_responses.python.source.nodes import inside
from to_responses.rewrite.changes import Code, code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request.slots import Slot

OLD_SDK = Reason("old-sdk", "{name}, used {where}, needs an SDK from before 1.0. Move it to the current SDK and rerun.")
KEYWORDS = {"request_timeout": "timeout", "headers": "extra_headers", "engine": "model", "deployment_id": "model"}
PER_CALL_SETTINGS = ("api_key", "organization")
_NOT_MOVED = ("api_base", "api_type", "api_version", "timeout")
OWN_KEYWORDS = {*KEYWORDS, *PER_CALL_SETTINGS, *_NOT_MOVED}


def rewrite_call(draft: Draft) -> None:
    site = draft.site
    if not site.old:
        return
    draft.differences.add("old-sdk")
    if not isinstance(site.resource, ast.Attribute) or not isinstance(site.method, ast.Attribute):
        draft.hold(OLD_SDK, name="A ChatCompletion that is imported by name or passed on")
        return
    own_settings = {}
    for name, entries in site.request.entries.items():
        for slot in (Slot(draft, each) for each in entries):
            written = site.request.written.get(name) == slot.entry
            if written and name in PER_CALL_SETTINGS and inside(site.resource, site.node):
                own_settings[name] = code("@", slot.value)
                slot.drop()
            elif written and name in KEYWORDS:
                slot.rename(KEYWORDS[name])
            elif name in (*KEYWORDS, *PER_CALL_SETTINGS, *_NOT_MOVED):
                draft.hold(OLD_SDK, slot.value, name=f"The keyword {name}")
    if site.name == "acreate" or own_settings:
        draft.moved.builds_client = True
        _build_client(draft, site.resource, own_settings)
        draft.rename(site.method, "create")
    else:
        draft.rename(site.resource, "responses")


def _build_client(draft: Draft, resource: ast.Attribute, settings: dict[str, Code]) -> None:
    """The module has no async calls and takes no key per call, so such a call gets a client with its settings."""
    for old, new in (("api_key", "api_key"), ("organization", "organization"), ("api_base", "base_url")):
        if new not in settings and _is_set(draft.site.module.program, old):
            settings[new] = code(f"@.{new}", resource.value)
    client = "AsyncOpenAI" if draft.site.name == "acreate" else "OpenAI"
    arguments = ", ".join(f"{name}=@" for name in settings)
    draft.replace(resource, code(f"@.{client}({arguments}).responses", resource.value, *settings.values()))


def _is_set(program: Program, name: str) -> bool:
    return bool(program.having("written", name, 0))
