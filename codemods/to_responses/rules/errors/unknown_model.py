"""Chat answers 404 for an unknown model, and Responses 400. A clause that waits for the 404 still takes it.

except openai.NotFoundError:
except as_in_chat(openai.NotFoundError):
"""

from to_responses.chat import errors
from to_responses.python.flow import catching
from to_responses.rules.base import Draft, Reason
from to_responses.rules.client import hosts

UNKNOWN_MODEL = Reason(
    "error-words",
    "The code {where} tells NotFoundError from BadRequestError, which Responses raises for an unknown model. "
    "Name the class in an except clause, or test for the code model_not_found.",
)

_BOTH = (errors.NOT_FOUND, errors.BAD_REQUEST)


def check(draft: Draft) -> None:
    if draft.site.old or "openai" not in hosts.host_kinds(draft):
        return
    in_view, _ = errors.handlers_of(draft.site.node, *_BOTH)
    apart = [each for each in in_view if each.classes and each.may_tell_apart(*_BOTH)]
    if not any(each.may_take(errors.NOT_FOUND) for each in apart):
        return
    for handler in apart:
        name = "openai.NotFoundError" if handler.may_take(errors.NOT_FOUND) else "openai.BadRequestError"
        if not (named := catching.spelled_in(handler, name)):
            draft.hold(UNKNOWN_MODEL, handler.node)
        for each in named:
            draft.enclose(each, "$as_in_chat(@)")
