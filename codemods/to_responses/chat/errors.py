"""The errors that a call raises, and whether code out of view may be waiting for one of them."""

import ast

from to_responses.assumptions import Assumption
from to_responses.python.flow import catching, framework_handlers
from to_responses.python.flow.answers import Gap
from to_responses.python.flow.catching import Handler, Lineage
from to_responses.python.index.module import module_of
from to_responses.python.names.variables import variable


def _sdk(*names: str) -> Lineage:
    return catching.lineage(Exception) | {f"openai.{name}" for name in ("OpenAIError", *names)}


def status_error(name: str) -> Lineage:
    return _sdk("APIError", "APIStatusError", name)


BROKEN_STREAM = _sdk("APIError")
NO_CONNECTION = _sdk("APIError", "APIConnectionError")
TIMED_OUT = NO_CONNECTION | {"openai.APITimeoutError"}
BAD_REQUEST = status_error("BadRequestError")
RATE_LIMIT = status_error("RateLimitError")
REFUSALS = (BAD_REQUEST, RATE_LIMIT, status_error("InternalServerError"))
"""What Chat raised at the call, and Responses may report inside a stream."""
CUT_ANSWERS = (_sdk("LengthFinishReasonError"), _sdk("ContentFilterFinishReasonError"))
INVALID_ANSWER = catching.lineage(ValueError) | {"pydantic.ValidationError"}


def may_be_caught_out_of_view(node: ast.AST, *names: str) -> bool:
    """Whether a caller that is not in view may tell errors by these classes.

    A library's users may. A framework does only if the project gives it a handler, which has to name the class.
    """
    program = module_of(node).program
    is_named = any(program.having("names", name, 0) for name in names)

    def is_covered(gap: Gap) -> bool:
        return not is_named and gap.why != "exported"

    return bool(catching.handlers(node).assuming(Assumption.UNSEEN_HANDLERS, is_covered).gaps)


def handlers_of_its_words(node: ast.AST, *errors: Lineage) -> tuple[list[Handler], tuple[Gap, ...]]:
    """Like `handlers_of_a_call`. Once a handler raises an error of the program's own, its handlers count too."""
    found, gaps = handlers_of_a_call(node, *errors)
    for wrapper in [each for handler in found for each in wrappers_raised(handler)]:
        names = catching.classes_in(wrapper.func) or frozenset()
        found += [each for each in catching.handlers(wrapper).in_view if not each.classes or each.may_take(names)]
    return found, gaps


def wrappers_raised(handler: Handler) -> list[ast.Call]:
    """The new errors that a handler makes from the one that it took, and raises."""
    raised = (each.exc for each in ast.walk(handler.node) if isinstance(each, ast.Raise))
    calls = (each for each in raised if isinstance(each, ast.Call))
    return [call for call in calls if any(isinstance(each, ast.Name) and _is_an_error(each) for each in ast.walk(call))]


def _is_an_error(name: ast.Name) -> bool:
    return any(isinstance(each, ast.ExceptHandler) for each in variable(name).bindings)


def handler_missed(call: ast.AST, read: ast.AST, *errors: Lineage) -> Handler | None:
    """A handler of a call that its errors would pass by, if they were raised where its result is read."""
    at_the_read, _ = handlers_of(read, *errors)
    return next((each for each in handlers_of(call, *errors)[0] if each not in at_the_read), None)


def handlers_of_a_call(node: ast.AST, *errors: Lineage) -> tuple[list[Handler], tuple[Gap, ...]]:
    """Like `handlers_of`, with those that a framework may run. They are too late for a stream that it already sends."""
    found, gaps = handlers_of(node, *errors)
    return [*found, *(each for each in framework_handlers.beyond(node) if each.may_take(*errors))], gaps


def handlers_of(node: ast.AST, *errors: Lineage) -> tuple[list[Handler], tuple[Gap, ...]]:
    """The handlers in view that may take one of these errors from a node, and where there may be more."""
    found = catching.handlers(node).where(lambda each: each.may_take(*errors))
    return list(found.in_view), found.gaps
