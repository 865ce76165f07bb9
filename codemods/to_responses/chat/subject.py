"""What the analysis of Python must be told of the `openai` SDK and of our helpers."""

import ast

from to_responses.chat.own_helpers import helper_name
from to_responses.chat.switched import switched_value
from to_responses.python.flow import ask
from to_responses.python.index.subject import Subject
from to_responses.python.source.shapes import last_name

_RESOURCES = ("completions", "ChatCompletion", "responses")


def _adapted_method(call: ast.Call) -> ast.expr | None:
    """`client.responses.create`, in `for_azure(client.responses.create)`."""
    if last_name(call.func).rstrip("_") not in ("for_azure", "chained") or len(call.args) != 1:
        return None
    return call.args[0] if ask.near(call.func).must(lambda each: helper_name(each.node)) else None


def _is_request(callee: ast.expr) -> bool:
    steps = {last_name(each) for each in ast.walk(callee)}
    return last_name(callee) in ("create", "acreate", "parse", "stream") and not steps.isdisjoint(_RESOURCES)


OPENAI = Subject(
    package="openai",
    is_dict_type=lambda name: name.startswith("openai.types.") and name.endswith("Param"),
    is_helper=lambda definition: helper_name(definition) is not None,
    passes_through=lambda call: switched_value(call) or _adapted_method(call),
    has_name=lambda name: "OpenAI" in name,
    only_reads=_is_request,
    names_own_member=lambda dotted: dotted.rpartition(".")[0].endswith(("ompletions", "ChatCompletion")),
    may_be_users_object=lambda name: "parsed" in name,
    stable_keywords=frozenset({"model"}),
)
