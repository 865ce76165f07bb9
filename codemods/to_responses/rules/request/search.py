"""Web search: a search model becomes its ordinary model with a required `web_search` tool."""

import ast
import json
import re

from to_responses.python.flow import ask
from to_responses.python.source.shapes import dict_items, string
from to_responses.rewrite.changes import Code, Verbatim, code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts

SEARCH_MODEL = Reason(
    "search-model",
    "Responses does not serve search models. To use {model} with a web_search tool, rerun with --accept search-model.",
    "search-model",
)
SEARCH_BY_HAND = Reason(
    "search-model",
    "The model or its search options are not fixed here. Write them on the call, or add a web_search tool by hand.",
)
_SEARCH_MODEL = re.compile(r"(.+?)-search-(preview|api)(-[\d-]+)?")


def rewrite(draft: Draft) -> None:
    site, request = draft.site, draft.site.request
    values = hosts.models_if_mentioned(draft, "search")
    ordinary = [match[1] for each in values if (match := _SEARCH_MODEL.fullmatch(each))]
    if not ordinary and not request.may_be_true("web_search_options"):
        return
    draft.reach("search")
    draft.differences.add("search-model")
    options = request.written.get("web_search_options")
    tool = _tool(options.value) if options else None if "web_search_options" in request.entries else code("")
    fixed = len(set(ordinary)) == 1 and len(ordinary) == len(values) and "model" in request.written
    if (
        not fixed
        or tool is None
        or not site.invocation
        or request.unseen
        or {"tools", "tool_choice", "functions"} & request.entries.keys()
    ):
        draft.hold(SEARCH_BY_HAND)
        return
    draft.hold(SEARCH_MODEL, model=ordinary[0])
    draft.replace(request.written["model"].value, f'"{ordinary[0]}"')
    draft.add(site.invocation.node, code('tools=[{"type": "web_search"@}]', tool))
    draft.add(site.invocation.node, 'tool_choice="required"')


def _tool(options: ast.expr) -> Code | None:
    """The tool's further items, from options that are written on the call or are made of constants."""
    found = ask.values(options).only()
    if found is None or found.is_none:
        return () if found else None
    items = dict_items(found.node)
    if (
        items is None
        or not isinstance(found.node, ast.Dict)
        or not items.keys() <= {"search_context_size", "user_location"}
    ):
        return None
    place = dict_items((dict_items(items.get("user_location")) or {}).get("approximate"))
    if "user_location" in items and place is None:
        return None
    values = [*(place or {}).values(), *filter(None, [items.get("search_context_size")])]
    inline = found.node is options
    if not inline and (not ask.is_as_written(found.node) or not all(map(string, values))):
        return None

    def item(key: str, value: ast.expr) -> Code:
        return code(f', "{key}": @', value if inline else (Verbatim(json.dumps(string(value), ensure_ascii=False)),))

    parts = item("search_context_size", items["search_context_size"]) if "search_context_size" in items else ()
    if place is not None:
        fields = tuple(part for key, value in place.items() for part in item(key, value))
        parts += code(', "user_location": {"type": "approximate"@}', fields)
    return parts
