"""Annotations and imports of Chat types follow their values."""

import ast
import re
from collections.abc import Mapping

from to_responses.chat import sharing
from to_responses.python.flow import ask
from to_responses.python.index.module import module_of
from to_responses.python.names.variables import bindings_in, variable
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import string
from to_responses.rewrite.changes import Changes, Symbol

_TYPES = "openai.types.responses"
_DETAILS = "openai.types.responses.response_usage"


def _all(names: str, new: str, module: str = _TYPES) -> dict[str, Symbol]:
    return dict.fromkeys(names.split(), Symbol(new, module))


RESULT_TYPES = {
    **_all("ChatCompletion Choice ChoiceLogprobs ChatCompletionMessage", "Response"),
    **_all("ParsedChatCompletion ParsedChoice ParsedChatCompletionMessage", "ParsedResponse"),
    **_all("ChatCompletionChunk ChoiceDelta", "ResponseStreamEvent"),
    **_all("CompletionUsage", "ResponseUsage"),
    **_all("PromptTokensDetails", "InputTokensDetails", _DETAILS),
    **_all("CompletionTokensDetails", "OutputTokensDetails", _DETAILS),
    **_all(
        "ChatCompletionMessageToolCall ChatCompletionMessageFunctionToolCall ChatCompletionMessageToolCallUnion "
        "Function FunctionCall",
        "ResponseFunctionToolCall",
    ),
}
REQUEST_TYPES = {
    **_all("ChatCompletionMessageParam", "ResponseInputItemParam"),
    **_all("ChatCompletionUserMessageParam ChatCompletionSystemMessageParam", "EasyInputMessageParam"),
    **_all("ChatCompletionAssistantMessageParam ChatCompletionDeveloperMessageParam", "EasyInputMessageParam"),
    **_all("ChatCompletionToolParam ChatCompletionFunctionToolParam ChatCompletionToolUnionParam", "ToolParam"),
    **_all("ChatCompletionContentPartParam", "ResponseInputContentParam"),
}


def of_request(changes: Changes, made: ast.AST) -> bool:
    """Retype the names that request data passes through, and say whether any had a Chat type."""
    if not module_of(made).program.having("names", "types", 0):
        return False
    retyped = [each for each in sharing.annotations(made) if retype(changes, each, REQUEST_TYPES)]
    return bool(retyped)


def retype(changes: Changes, annotation: ast.expr, types: Mapping[str, Symbol] = RESULT_TYPES) -> bool:
    before = len(changes.changes)
    work: list[ast.AST] = [annotation]
    for node in work:
        if string(node) is not None:
            _retype_quoted(changes, node, types)
        elif not isinstance(node, ast.Name | ast.Attribute):
            work += ast.iter_child_nodes(node) if isinstance(node, ast.expr) else ()
        elif new := _replacement(node, types):
            changes.replace(node, (new,))
            _retire(changes, node)
    return len(changes.changes) > before


def _replacement(node: ast.AST, types: Mapping[str, Symbol]) -> Symbol | None:
    name = ask.external_name(node)
    return types.get(name.rpartition(".")[2]) if name.startswith("openai.types") else None


def _retire(changes: Changes, mention: ast.expr) -> None:
    for binding in variable(mention).bindings if isinstance(mention, ast.Name) else ():
        if isinstance(binding, ast.alias) and isinstance(parent(binding), ast.ImportFrom):
            changes.retire(binding, mention)


def _retype_quoted(changes: Changes, node: ast.AST, types: Mapping[str, Symbol]) -> None:
    module = module_of(node)
    for word in re.findall(r"(?<![\w.])\w+", module.text.of(node)):
        for alias in bindings_in(module.scope, word):
            if isinstance(alias, ast.alias) and (new := _replacement(alias, types)):
                changes.respell(node, word, new)
                changes.retire(alias, node)
