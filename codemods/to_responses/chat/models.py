"""The models that a call can ask for."""

import re

from to_responses.chat import environment
from to_responses.chat.environment import Value
from to_responses.chat.sites import Site
from to_responses.chat.texts import UNSEEN, text_of
from to_responses.python.flow import ask
from to_responses.python.flow.answers import union
from to_responses.python.index.module import in_test, place

_FAMILIES = (
    "claude|gemini|gemma|llama|codellama|meta-llama|mistral|mixtral|ministral|codestral|pixtral|deepseek|qwen|qwq|glm|"
    "chatglm|grok|moonshot|kimi|phi|sonar|command|doubao|ernie|hunyuan|minimax|yi|llava|vicuna|nemotron|gpt-oss"
)
_OTHER_VENDORS = re.compile(rf"(?i)({_FAMILIES})(?![a-z]).*|[\w@.-]+/.+|[a-z][a-z_-]*\.[a-z{{].*")
"""Another vendor's family, or a gateway's name for any model: `anthropic/claude-4`, `openai.gpt-4o`."""


def models(site: Site) -> list[Value]:
    """The names as `text_of` gives them, with what the project gives a variable that holds one."""
    found = union(ask.origins(each.value) for each in site.request.entries.get("model", ()))
    names = [Value(UNSEEN, place(gap.node), gap.node) for gap in found.gaps]
    for each in found.in_view:
        if not each.is_none and (site.module.is_test or not in_test(each.node)):
            names.append(Value(text_of(each), place(each.node), each.node))
            names += environment.values(site.module, each.name) if each.kind == "env" and each.name else []
    return names


def is_another_vendors(model: str) -> bool:
    return bool(_OTHER_VENDORS.fullmatch(model))
