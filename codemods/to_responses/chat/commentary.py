"""Whether a model may write commentary, which Responses gives before the answer and Chat Completions leaves out."""

import re

from to_responses.assumptions import Assumption
from to_responses.chat.sites import Site
from to_responses.python.flow import ask
from to_responses.python.flow.answers import assume, union
from to_responses.python.source.shapes import dict_items, string

_BEFORE_COMMENTARY = re.compile(r"(ft:)?(gpt-(3\.5|35|4[\w.]*|5(\.[12])?)|chatgpt-4o|o[134])([-:].*)?")


def may_write_commentary(site: Site) -> bool:
    entries = site.request.entries.get("model", ())
    written = [name for each in entries for name in ask.strings(each.value) or [""]]
    if written and all(map(_is_older, written)):
        return False
    if not _has_tools_or_format(site) and not any("search" in name for name in written):
        assume(Assumption.NO_COMMENTARY, site.node)
        return False
    models = union(ask.values(each.value) for each in entries)
    is_in_view = bool(entries) and ("model" in site.request.written or not site.request.unseen)
    return not is_in_view or not models.must(lambda each: each.is_none or _is_older(string(each.node) or ""))


def _is_older(model: str) -> bool:
    """A search model is swapped for another when its call moves."""
    return _BEFORE_COMMENTARY.fullmatch(model) is not None and "search" not in model


def _has_tools_or_format(site: Site) -> bool:
    request = site.request
    written = request.written.get("response_format")
    asks_for_text = written is not None and string((dict_items(written.value) or {}).get("type")) == "text"
    return (
        request.may_have("tools")
        or request.may_have("functions")
        or request.may_have("web_search_options")
        or (request.may_have("response_format") and not asks_for_text)
    )
