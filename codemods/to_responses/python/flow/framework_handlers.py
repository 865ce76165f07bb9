"""The error handlers that a program registers with a web framework, which calls them from out of view.

They are known by their last names. That only ever adds a handler, which makes a rule more careful.
"""

import ast
from collections.abc import Iterator

from to_responses.python.flow import ask, catching
from to_responses.python.flow.catching import Handler
from to_responses.python.flow.errors import attempts_around
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module, module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import Def, Function, parent
from to_responses.python.source.shapes import called, integer

_REGISTER = ("errorhandler", "app_errorhandler", "register_error_handler", "exception_handler", "add_exception_handler")
_HOOK = "process_exception"
_REST_OF_THE_APP = ("call_next", "get_response")
"""What middleware calls."""


def beyond(node: ast.AST) -> list[Handler]:
    """Those that an error from a node may meet once it has left view."""
    return _in_program(module_of(node).program) if catching.handlers(node).gaps else []


@remembered
def _in_program(program: Program) -> list[Handler]:
    words = (*_REGISTER, _HOOK, *_REST_OF_THE_APP)
    paths = {path for word in words for path in program.with_word(word) if program.facts(path).arguments(word)}
    modules = program.modules(sorted(path for path in paths if not program.is_test(path)))
    return [each for module in modules for each in _in_module(module)]


def _in_module(module: Module) -> Iterator[Handler]:
    for call in _calls_of(module, _REGISTER):
        if call.args and integer(call.args[0]) is None:
            given = [parent(call), *(each.node for value in call.args[1:] for each in ask.near(value).in_view)]
            classes = catching.classes_in(call.args[0])
            yield from (_taking_last(each, classes) for each in given if isinstance(each, Function))
    yield from (
        _taking_last(each, catching.EVERYTHING) for each in module.names.get(_HOOK, ()) if isinstance(each, Def)
    )
    for call in _calls_of(module, _REST_OF_THE_APP):
        yield from (catching.clause(each) for attempt in attempts_around(call) for each in attempt.handlers)


def _calls_of(module: Module, words: tuple[str, ...]) -> Iterator[ast.Call]:
    mentions = (each for word in words for each in (*module.names.get(word, ()), *module.attributes.get(word, ())))
    return filter(None, map(called, mentions))


def _taking_last(function: Function, classes: frozenset[str] | None) -> Handler:
    return Handler(function, classes, tuple(function.args.args[-1:]))
