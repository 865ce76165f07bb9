"""Our tables against the installed SDK: they know all that Chat has, and name only what Responses has."""

import inspect
import re
from importlib import import_module
from typing import get_args

import pytest
from openai._legacy_response import LegacyAPIResponse
from openai.lib.streaming import responses as stream_helper
from openai.resources.chat import AsyncCompletions, Completions
from openai.resources.responses import AsyncResponses, Responses
from openai.types import ChatModel, chat, completion_usage, responses
from openai.types.chat import chat_completion, chat_completion_chunk, chat_completion_message
from openai.types.chat.chat_completion_message_custom_tool_call import Custom
from openai.types.responses import response_output_text, response_usage

from to_responses.audit.reads import CHAT_FIELDS
from to_responses.audit.requests import CHAT_KEYWORDS
from to_responses.helpers.keywords import NESTED_OPTIONS, RENAMED_OPTIONS
from to_responses.helpers.streams import CallFragment, StreamStep
from to_responses.rules.request import keywords, search
from to_responses.rules.result import annotations
from to_responses.rules.result.fields import FIELDS, FRAGMENT_KINDS, NO_EQUIVALENT, ON_FRAGMENT, ON_STEP, STEP_KINDS
from to_responses.rules.stream import events

RESPONSE = [responses.ParsedResponse]
CALLS = [responses.ParsedResponseFunctionToolCall, responses.ResponseCustomToolCall]
CITATION = [response_output_text.AnnotationURLCitation]
EVENTS = get_args(get_args(responses.ResponseStreamEvent)[0])

# By kind of value: the Chat models that it can be, and what it is after the move.
MODELS = {
    "completion": ([chat.ParsedChatCompletion], RESPONSE),
    "choice": ([chat.ParsedChoice], RESPONSE),
    "message": ([chat.ParsedChatCompletionMessage], RESPONSE),
    "logprobs": ([chat_completion.ChoiceLogprobs], RESPONSE),
    "usage": ([completion_usage.CompletionUsage], [responses.ResponseUsage]),
    "input_details": ([completion_usage.PromptTokensDetails], [response_usage.InputTokensDetails]),
    "output_details": ([completion_usage.CompletionTokensDetails], [response_usage.OutputTokensDetails]),
    "tool_call": ([chat.ParsedFunctionToolCall, chat.ChatCompletionMessageCustomToolCall], CALLS),
    "function": ([chat.ParsedFunction, Custom], CALLS),
    "legacy_call": ([chat_completion_message.FunctionCall], CALLS),
    "annotation": ([chat_completion_message.Annotation], CITATION),
    "citation": ([chat_completion_message.AnnotationURLCitation], CITATION),
    "chunk": ([chat.ChatCompletionChunk], EVENTS),
    "chunk_choice": ([chat_completion_chunk.Choice], EVENTS),
    "delta": ([chat_completion_chunk.ChoiceDelta], EVENTS),
    "fragment": ([chat_completion_chunk.ChoiceDeltaToolCall], [CallFragment]),
    "fragment_function": ([chat_completion_chunk.ChoiceDeltaToolCallFunction], [CallFragment]),
    "event": ([], [stream_helper.ResponseTextDeltaEvent]),
    "manager": ([], [stream_helper.ResponseStream]),
    "raw": ([], [LegacyAPIResponse]),
}
# The SDK's own rather than the API's: what a stream has, and what a streamed raw response has.
NOT_ON_MODELS = {"completion": {"_request_id", "close", "response"}, "raw": {"close"}}


def parameters(method):
    return inspect.signature(method).parameters.keys() - {"self"}


def attributes(classes):
    annotated = (name for each in classes for base in each.__mro__ for name in inspect.get_annotations(base))
    return {*annotated, *(name for each in classes for name in dir(each))}


@pytest.mark.parametrize("method", ["create", "parse", "stream"])
@pytest.mark.parametrize(("old", "new"), [(Completions, Responses), (AsyncCompletions, AsyncResponses)])
def test_every_chat_keyword_is_known_and_becomes_one_that_responses_takes(old, new, method):
    given, taken = parameters(getattr(old, method)), parameters(getattr(new, method))
    assert given - keywords.SAME - keywords.CONVERSIONS.keys() == set()
    emitted = {*(given & keywords.SAME), *RENAMED_OPTIONS.values(), *(outer for outer, _ in NESTED_OPTIONS.values())}
    assert {*emitted, "include", *(() if method == "create" else ["text_format"])} - taken == set()


def test_nested_keywords_exist():
    from openai.types.shared_params import Reasoning

    holders = {"text": responses.ResponseTextConfigParam, "reasoning": Reasoning}
    assert [inner for outer, inner in NESTED_OPTIONS.values() if inner not in holders[outer].__annotations__] == []


def test_the_audit_knows_exactly_the_keywords_that_only_chat_takes():
    assert parameters(Completions.create) - parameters(Responses.create) == CHAT_KEYWORDS.keys()


def test_every_kind_is_checked():
    assert MODELS.keys() == FIELDS.keys() >= NO_EQUIVALENT.keys()


@pytest.mark.parametrize("kind", MODELS)
def test_every_chat_field_is_known_and_becomes_one_that_responses_has(kind):
    old, new = MODELS[kind]
    fields = {name for model in old for name in model.model_fields}
    assert fields - FIELDS[kind].keys() - NO_EQUIVALENT.get(kind, set()) == set()
    emitted = {name for field in FIELDS[kind].values() for name in re.findall(r"@\.(\w+)", field.to or "")}
    assert emitted - attributes(new) - NOT_ON_MODELS.get(kind, set()) == set()


@pytest.mark.parametrize(
    ("kinds", "table", "model"), [(STEP_KINDS, ON_STEP, StreamStep), (FRAGMENT_KINDS, ON_FRAGMENT, CallFragment)]
)
def test_every_field_that_is_left_to_the_loop_becomes_one_that_the_helpers_give(kinds, table, model):
    left = {name for kind in kinds for name, field in FIELDS[kind].items() if field.to is None}
    assert left - {"choices"} == table.keys()
    emitted = " ".join(table.values())
    assert set(re.findall(r"@\.(\w+)", emitted)) - attributes([model]) == set()
    assert set(re.findall(r"@\.response\.(\w+)", emitted)) - attributes(RESPONSE) == set()


@pytest.mark.parametrize("kind", CHAT_FIELDS)
def test_the_audit_reports_only_fields_that_responses_lacks(kind):
    there = attributes({"item": CALLS, "event": EVENTS}.get(kind) or MODELS[kind][1])
    assert CHAT_FIELDS[kind].keys() & there == set()
    assert {name for instead in CHAT_FIELDS[kind].values() for name in instead} - there == set()


def test_every_event_type_that_is_emitted_exists():
    known = {name for model in EVENTS for name in get_args(model.model_fields["type"].annotation)}
    assert {name for names in events.EVENT_TYPES.values() for name in names} - known == set()


def test_every_type_that_is_emitted_can_be_imported():
    symbols = {*annotations.RESULT_TYPES.values(), *annotations.REQUEST_TYPES.values()}
    assert [each for each in symbols if not hasattr(import_module(each.module), each.name)] == []


def test_no_search_model_becomes_one_that_is_shutting_down():
    deprecated = re.findall(r'"([\w.-]+)"[,:]', inspect.getsource(chat.completion_create_params))
    assert "gpt-5" in deprecated
    assert {search.SUCCESSOR, search.SMALL_SUCCESSOR} <= set(get_args(ChatModel)) - set(deprecated)
