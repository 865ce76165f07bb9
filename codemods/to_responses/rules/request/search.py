"""Web search: a search model becomes an ordinary model with a required `web_search` tool.

model="gpt-5-search-api"
model="gpt-5.4", tools=[{"type": "web_search"}], tool_choice="required"
"""

import ast
import json
import re

from to_responses.model import ToResponsesError
from to_responses.python.flow import ask
from to_responses.python.flow.purity import is_pure
from to_responses.python.source.shapes import dict_items, string
from to_responses.rewrite.changes import Code, Verbatim, code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts

SEARCH_MODEL = Reason(
    "search-model",
    "Responses does not serve search models. To use {model} with a web_search tool, "
    "rerun with --accept search-model, or name another with --search-model.",
    "search-model",
)
SEARCH_BY_HAND = Reason(
    "search-model",
    "The model or its search options are not fixed here. Write them on the call, or add a web_search tool by hand.",
)
_SEARCH_MODEL = re.compile(r".+?-search-(preview|api)(-[\d-]+)?")

# The models that the search models were made from are shut down, or soon will be.
SUCCESSOR = "gpt-5.4"
SMALL_SUCCESSOR = "gpt-5.4-mini"


def check_choice(model: str) -> None:
    """Refuse a value of `--search-model` that cannot work."""
    if not re.fullmatch(r"[\w.:/-]+", model):
        raise ToResponsesError(f"--search-model takes the name of a model, not {model!r}")
    if _SEARCH_MODEL.fullmatch(model):
        raise ToResponsesError(f"Responses does not serve {model}; name an ordinary model, such as {SUCCESSOR}")


def rewrite(draft: Draft) -> None:
    site, request = draft.site, draft.site.request
    models = hosts.models_if_mentioned(draft, "search")
    if not any(map(_SEARCH_MODEL.fullmatch, models)) and not request.may_be_true("web_search_options"):
        return
    draft.reach("search")
    draft.differences.add("search-model")
    options, model = request.written.get("web_search_options"), request.written.get("model")
    tool = _tool(options.value) if options else None if "web_search_options" in request.entries else code("")
    has_tools = request.unseen or {"tools", "tool_choice", "functions"} & request.entries.keys()
    successor = _successor(draft, models)
    if not (successor and model and is_pure(model.value) and site.invocation) or tool is None or has_tools:
        draft.hold(SEARCH_BY_HAND)
        return
    draft.hold(SEARCH_MODEL, model=successor)
    draft.replace(model.value, f'"{successor}"')
    draft.add(site.invocation.node, code('tools=[{"type": "web_search"@}]', tool))
    draft.add(site.invocation.node, 'tool_choice="required"')


def _successor(draft: Draft, models: list[str]) -> str | None:
    """The model to write, if the call always searches. On another host, only the user knows the names."""
    options = draft.site.request.written.get("web_search_options")
    # OpenAI takes these options for search models only.
    has_options = options is not None and ask.values(options.value).must(lambda each: dict_items(each.node) is not None)
    if not (models and all(map(_SEARCH_MODEL.fullmatch, models))) and not (
        has_options and hosts.is_openai_itself(draft)
    ):
        return None
    if draft.run.search_model or any("/" in each for each in models):
        return draft.run.search_model
    return SMALL_SUCCESSOR if models and all("-mini-" in each for each in models) else SUCCESSOR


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
