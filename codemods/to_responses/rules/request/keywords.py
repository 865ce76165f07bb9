"""The keywords of a request: which stay, which are renamed or reshaped, and which have no equivalent.

reasoning_effort="low", n=1
reasoning={"effort": "low"}, store=False
"""

import ast
from collections.abc import Callable
from functools import partial

from to_responses.chat.requests import Request, constant_in_view, given, given_items, is_absent
from to_responses.helpers.keywords import CHAT_ONLY_DEFAULTS, NESTED_OPTIONS, RENAMED_OPTIONS
from to_responses.model import ON_THE_SERVER
from to_responses.python.flow import ask
from to_responses.python.flow.answers import union
from to_responses.python.flow.purity import is_pure
from to_responses.python.flow.values import Origin
from to_responses.python.index.module import Module, module_of, place
from to_responses.rewrite.changes import code
from to_responses.rules.base import Draft, Reason
from to_responses.rules.request import formats, limits, messages, tools
from to_responses.rules.request.slots import Slot
from to_responses.rules.sdk_0x import old_sdk

SEED = Reason("seed", "Responses has no seed. Remove it, or rerun with --accept seed.", "seed")
STOP = Reason("stop", "Responses has no stop. Remove it, or rerun with --accept stop.", "stop")
PENALTIES = Reason(
    "penalties", "Responses has no penalties. Remove them, or rerun with --accept penalties.", "penalties"
)
N = Reason("n", "Responses gives one answer, and n may be more than 1. Make one call for each answer you need.")
OLD_KEYWORD = Reason(
    "chat-keyword", "{name} is from before openai 1.0, so this call already raises TypeError. Remove it, or the call."
)
UNSEEN_VALUE = Reason(
    "options",
    "Responses has no {name}, and its value comes from out of view. If nobody sets it, rerun with --accept options.",
    "options",
)
CHAT_KEYWORD = Reason("chat-keyword", "Responses has no {name}. Remove it, or keep this call.")
EXTRA_BODY = Reason(
    "extra-body",
    "The keys of extra_body were written for Chat. If Responses takes them too, rerun with --accept extra-body.",
    "extra-body",
)
DATA_SOURCES = Reason(
    "extra-body",
    "Azure's data_sources has no equivalent in Responses. Search the index yourself and send the results, "
    "or keep this call.",
)
CHAT_KEY_IN_BODY = Reason("extra-body", "extra_body has {name}, which differs in Responses. Pass it as a keyword.")

WAIVABLE = {"seed": SEED, "stop": STOP, "frequency_penalty": PENALTIES, "presence_penalty": PENALTIES}
SAME = {
    "model", "temperature", "top_p", "parallel_tool_calls", "top_logprobs", "stream", "metadata", "user",
    "safety_identifier", "prompt_cache_key", "prompt_cache_retention", "prompt_cache_options", "service_tier",
    "moderation", "timeout", "extra_headers", "extra_query", "extra_body", "store", "langsmith_extra",
}  # fmt: skip
LANGFUSE = {"name", "trace_id", "session_id", "user_id", "tags", "langfuse_prompt", "parent_observation_id"}
_PATCHED_IN = {"response_model", "max_retries", "validation_context"}
_NOT_IN_BODY = {*RENAMED_OPTIONS, *NESTED_OPTIONS, "n", "logprobs", "stream", "stream_options", "tool_choice", "tools"}
_TWINS = {"tools": "functions", "functions": "tools", "tool_choice": "function_call", "function_call": "tool_choice"}
FIRST_SDK_WITH = {"prompt_cache_retention": (2, 8, 0), "moderation": (2, 41, 0), "prompt_cache_options": (2, 45, 0)}


def _effort(slot: Slot) -> None:
    if not given(slot.value).may() and isinstance(slot.value, ast.Constant):
        return slot.drop()
    slot.rename("reasoning")
    # Inside a dict, the SDK's "not given" is a type error.
    has_sentinel = ask.origins(slot.value).example(lambda each: is_absent(each) and not each.is_none)
    return slot.draft.wrap(slot.value, '{"effort": @ or None}' if has_sentinel else '{"effort": @}')


def _logprobs(slot: Slot) -> None:
    if not slot.draft.site.request.may_be_true("logprobs"):
        return slot.discard()
    slot.rename("include")
    wanted = '["message.output_text.logprobs"]'
    if isinstance(slot.value, ast.Constant):
        return slot.draft.replace(slot.value, wanted if slot.value.value else "[]")
    return slot.draft.wrap(slot.value, f"{wanted} if @ else []")


def _store(slot: Slot) -> None:
    """None means "not stored" in Chat and "stored" in Responses."""
    if not given(slot.value).may() and is_pure(slot.value):
        slot.draft.replace(slot.value, "False")
    elif not ask.values(slot.value).must(lambda each: isinstance(getattr(each.node, "value", None), bool)):
        slot.draft.wrap(slot.value, "$bool(@)")


CONVERSIONS: dict[str, Callable[[Slot], None]] = {
    "messages": messages.convert,
    "max_tokens": limits.convert,
    "max_completion_tokens": limits.convert,
    "response_format": formats.convert_format,
    "verbosity": formats.convert_verbosity,
    "reasoning_effort": _effort,
    "tools": tools.convert_tools,
    "functions": tools.convert_tools,
    "tool_choice": tools.convert_choice,
    "function_call": tools.convert_choice,
    "logprobs": _logprobs,
    "stream_options": Slot.discard,
    "store": _store,
    **dict.fromkeys(CHAT_ONLY_DEFAULTS, Slot.discard),
}


def convert(slot: Slot) -> None:
    if slot.name in _TWINS and slot.beside(_TWINS[slot.name]) and not given(slot.value).may():
        slot.discard()
        return
    if slot.name in RENAMED_OPTIONS and slot.name not in limits.NAMES:
        slot.rename(RENAMED_OPTIONS[slot.name])
    if slot.name in CONVERSIONS:
        CONVERSIONS[slot.name](slot)


def check(draft: Draft) -> None:
    """Hold the call for each keyword, or value, that has no equivalent."""
    request = draft.site.request
    also_known = old_sdk.OWN_KEYWORDS if draft.site.old else set()
    for name, entries in request.entries.items():
        draft.floor = max(draft.floor, FIRST_SDK_WITH.get(name, ()))
        if name in CHAT_ONLY_DEFAULTS and name != "web_search_options":
            if is_checked_when_sent(request, name):
                draft.hold(UNSEEN_VALUE, entries[0].site, name=name)
            elif not request.values(name).must(partial(_is_default, default=CHAT_ONLY_DEFAULTS[name])):
                draft.hold(WAIVABLE.get(name, N if name == "n" else CHAT_KEYWORD), entries[0].site, name=name)
        elif name == "extra_body" and not request.values(name).must(partial(_is_default, default={})):
            _check_extra_body(draft)
        elif name == "stream_options" and any(
            constant_in_view(each.value, ("include_obfuscation",), (True, False)) for each in entries
        ):
            draft.hold(CHAT_KEYWORD, name="automatic move for include_obfuscation")
        elif name in SAME or name in CONVERSIONS or name in also_known or (name in LANGFUSE and _uses_langfuse(draft)):
            continue
        elif name in request.written and _raises_beside_a_working_call(draft, name):
            draft.notices.append(
                f"{place(draft.site.node)} passes {name}, which raises TypeError in both APIs. Remove it, or the call."
            )
        elif name in request.written or name in _PATCHED_IN or draft.site.old:
            # Any other stray key of **options is a TypeError in both APIs, so the program never sends it.
            draft.hold(OLD_KEYWORD if name in old_sdk.OWN_KEYWORDS else CHAT_KEYWORD, name=name)


def _raises_beside_a_working_call(draft: Draft, name: str) -> bool:
    """A call that can only fail goes along with those that share its reader, and then fails in the same way."""
    others = {site for read in draft.run.results.by_site[draft.site] for site in read.sites}
    refused = old_sdk.OWN_KEYWORDS - SAME
    return name in refused and any(refused.isdisjoint(each.request.written) for each in others)


def is_checked_when_sent(request: Request, name: str) -> bool:
    """Whether a keyword with no equivalent only gets a real value from out of view, as an unseen option may.

    One that is written on the call and read from a setting is a feature of the program, so there only callers count.
    """
    if name not in CHAT_ONLY_DEFAULTS or name in WAIVABLE or name == "web_search_options":
        return False
    values = request.values(name)
    if values.example(lambda each: each.kind == "literal" and not _is_default(each, CHAT_ONLY_DEFAULTS[name])):
        return False
    is_fetched = values.example(lambda each: each.kind != "literal") is not None
    reasons = {gap.why for gap in values.gaps}
    if name in request.written:
        from_callers = all(gap.why == "exported" or isinstance(gap.node, ast.arg) for gap in values.gaps)
        if is_fetched or not from_callers:
            return False
    return (is_fetched or bool(reasons)) and reasons.isdisjoint(("limit", "cycle", "unparsable"))


def _check_extra_body(draft: Draft) -> None:
    """No decision covers a key that would be ignored, or that changes the shape of the answer."""
    draft.hold(EXTRA_BODY)
    items = union(given_items(each.value) for each in draft.site.request.entries["extra_body"])
    if items.example(lambda each: each.key in ("data_sources", "dataSources")):
        draft.hold(DATA_SOURCES)
    elif key := items.example(lambda each: each.key in _NOT_IN_BODY):
        draft.hold(CHAT_KEY_IN_BODY, name=str(key.key))


def _uses_langfuse(draft: Draft) -> bool:
    return all(_imports_langfuse(module_of(each.node)) for each in draft.run.clients[draft.site])


def _imports_langfuse(module: Module) -> bool:
    sources = (
        getattr(statement, "module", None) or each.name for statement in module.imports for each in statement.names
    )
    return any(each.partition(".")[0] == "langfuse" for each in sources)


def _is_default(origin: Origin, default: object) -> bool:
    node = origin.node
    if origin.kind != "literal" or not isinstance(node, ast.Constant | ast.List | ast.Dict):
        return False
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return False
    return value == default and (isinstance(node, ast.Constant) or ask.is_as_written(node))


def add_store(draft: Draft) -> None:
    if draft.site.invocation and "store" not in draft.site.request.entries:
        draft.add(draft.site.invocation.node, code(f"store={draft.history == ON_THE_SERVER}"))
