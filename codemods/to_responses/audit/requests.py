"""Mistakes in what one Responses call sends."""

import ast
from collections.abc import Container, Iterator

from to_responses.audit import mistakes, reads, sent
from to_responses.chat.results import Results
from to_responses.chat.sites import Site
from to_responses.chat.turns import conversation
from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS, NESTED_OPTIONS, RENAMED_OPTIONS
from to_responses.model import Finding
from to_responses.python.flow import ask
from to_responses.python.source.shapes import is_none, string

CHAT_KEYWORDS = {
    **dict.fromkeys(CHAT_ONLY_DEFAULTS, "Remove it."),
    **{name: f"Use {new}." for name, new in RENAMED_OPTIONS.items()},
    **{name: f'Use {outer}={{"{inner}": ...}}.' for name, (outer, inner) in NESTED_OPTIONS.items()},
    "logprobs": 'Use include=["message.output_text.logprobs"].',
    "web_search_options": "Use a web_search tool.",
}
_CHAT_PARTS = {"text": "input_text, or output_text for the assistant", "image_url": "input_image", "file": "input_file"}
_CALLS = ("function_call", "custom_tool_call")


def _text(node: ast.AST, key: str) -> str:
    return string(sent.items(node).get(key)) or ""


def chat_keywords(site: Site, results: Results) -> Iterator[Finding]:
    for name, advice in CHAT_KEYWORDS.items():
        if (name, site.name) != ("verbosity", "parse") and (entries := sent.keyword(site, name)):
            at = entries[0].site if name in site.request.written else site.node
            yield mistakes.CHAT_KEYWORD.at(at, keyword=name, advice=advice)


def chat_shapes(site: Site, results: Results) -> Iterator[Finding]:
    for entry in sent.keyword(site, "text"):
        for text in sent.always(entry.value, lambda node: "format" in sent.items(node)):
            for nested in sent.always(sent.items(text)["format"], lambda node: "json_schema" in sent.items(node)):
                yield mistakes.NESTED_SCHEMA.at(site.node, nested)
    for entry in sent.keyword(site, "input"):
        for message in sent.elements(site, entry.value, lambda node: _chat_parts(site, node), lambda node: False):
            for part in _chat_parts(site, message):
                kind = _text(part, "type")
                yield mistakes.CHAT_PART.at(site.node, part, type=kind, instead=_CHAT_PARTS[kind])


def _chat_parts(site: Site, message: ast.AST) -> list[ast.AST]:
    content = sent.items(message).get("content")
    if not content:
        return []
    return sent.elements(
        site, content, lambda node: _text(node, "type") in _CHAT_PARTS, lambda node: "put_" in _text(node, "type")
    )


def nested_tools(site: Site, results: Results) -> Iterator[Finding]:
    def is_nested(node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            # `parse` and `stream` flatten such a tool themselves.
            return site.name == "create" and ask.external_name(node.func) == "openai.pydantic_function_tool"
        keys = sent.items(node)
        return _text(node, "type") in {"function", "custom"} & keys.keys() and "name" not in keys

    found: list[ast.AST] = []
    for entry in sent.keyword(site, "tools"):
        found += sent.elements(site, entry.value, is_nested, lambda node: "name" in sent.items(node))
    for entry in sent.keyword(site, "tool_choice"):
        found += sent.always(entry.value, is_nested)
    return (mistakes.NESTED_TOOL.at(site.node, each) for each in found)


def tool_roles(site: Site, results: Results) -> Iterator[Finding]:
    def is_chat(node: ast.AST) -> bool:
        calls = sent.items(node).get("tool_calls")
        return _text(node, "role") in ("tool", "function") or (calls is not None and not is_none(calls))

    for entry in sent.keyword(site, "input"):
        for each in sent.elements(site, entry.value, is_chat, lambda node: _text(node, "type").startswith(_CALLS)):
            mistake = mistakes.TOOL_CALLS if "tool_calls" in sent.items(each) else mistakes.TOOL_ROLE
            yield mistake.at(site.node, each, role=_text(each, "role"))


def _is_always_one_of(value: ast.expr, reads: Container[ast.AST]) -> bool:
    found = ask.origins_until(value, reads).where(lambda each: not each.is_none)
    return bool(found.in_view) and found.must(lambda each: each.kind == "stop")


def item_ids(site: Site, results: Results) -> Iterator[Finding]:
    given = [
        (_text(turn.node, "type"), value)
        for entry in sent.keyword(site, "input")
        for turn in conversation(entry.value, results).turns
        for value in turn.fields.get("call_id", ())
    ]
    if not given:
        return
    ids = reads.readers(results, "item", "id") | reads.readers(results, "chunk", "item_id")
    wrong = [(kind, value) for kind, value in given if _is_always_one_of(value, ids)]
    # A program that writes the call itself may pair it with its output by any id.
    if not any(kind in _CALLS for kind, _ in wrong):
        yield from (mistakes.ITEM_ID.at(value) for kind, value in wrong if kind.endswith("_call_output"))
