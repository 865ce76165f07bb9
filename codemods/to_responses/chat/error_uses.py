"""What a program does with an error that it has caught. The two APIs word a bad request differently."""

import ast
import re
from dataclasses import dataclass, field

from to_responses.chat.results import access
from to_responses.chat.showing import is_only_shown
from to_responses.python.flow import ask, catching
from to_responses.python.flow.catching import Handler
from to_responses.python.flow.values import At, Use
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import module_of, scope_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import ancestors, inside, parent
from to_responses.python.source.shapes import called, integer, last_name, none_test, passed_to, string

_WITH_WORDS = {"message", "args", "body", "response", "user_message", "error", "text", "content", "json"}
_SAME_IN_BOTH = {"code", "type", "status_code", "status", "headers", "request_id", "reason_phrase", "request"}
_TIDY_UP = {"lower", "casefold", "upper", "strip", "replace", "decode", "__str__"}
_TO_TEXT = {"builtins.str", "builtins.repr", "builtins.format", "json.dumps", "json.loads"}
_SEARCHES = {"startswith", "endswith", "find", "rfind", "index", "count", "split", "rsplit", "partition", "rpartition"}
_SAME_WORDS = re.compile(
    r"(?i)(error code: )?\d{3}|context_length_exceeded|invalid_request_error|content_filter|rate|.*(rate.?limit"
    r"|too.many.requests|quota|billing|api.?key|unauthori[sz]ed|authenticat|time.?out|timed out|connection|overloaded"
    r"|unavailable|server.error|bad gateway|try again in|retry.after).*"
)
"""Statuses, codes, and the words of errors that come before either API looks at the request."""
_NO_SUCH_MODEL = re.compile(r"(?i)model_not_found|(the model: \S+ )?does not exist|(has been )?deprecat(ed)?")
"""Both APIs say this of a model that is unknown or retired, in sentences that differ. Neither has the colon today."""
_CHAT_WORDS = (
    "context length",
    "maximum context",
    "reduce the length",
    "content management policy",
    "content_filter_result",
)


@dataclass
class ErrorUses:
    """Each list has the nodes at which the program does that."""

    tests: list[ast.AST] = field(default_factory=list)
    """It searches or takes apart the error's words, or reads a part of its body that differs."""
    searches: list[ast.AST] = field(default_factory=list)
    """It tests for words that are the same in both APIs."""
    anchored: list[ast.AST] = field(default_factory=list)
    """Those of `searches` that look at the very start of the text."""
    inspects: list[ast.AST] = field(default_factory=list)
    """It looks at the error's class or fields, or gives it to code out of view."""
    hands_on: list[ast.AST] = field(default_factory=list)
    """It returns, stores or sends the error's words."""
    fields: set[str] = field(default_factory=set)
    """The names of the error's own fields that it reads, if only to show them."""

    @property
    def are_only_shown(self) -> bool:
        return not (self.tests or self.inspects or self.hands_on)


def of(handler: Handler) -> ErrorUses:
    return ErrorUses(tests=[handler.node]) if handler.matches_text else _follow(handler.node, handler.errors)


@remembered
def _follow(handler: ast.AST, errors: tuple[ast.AST, ...]) -> ErrorUses:
    found = ErrorUses()
    traces = (called(each) for each in module_of(handler).attributes.get("format_exc", ()) if inside(each, handler))
    current = (parent(called(each) or each) for each in module_of(handler).attributes.get("exc_info", ()))
    errors += tuple(each for each in current if inside(each, handler) and integer(getattr(each, "slice", each)) == 1)
    work = [*errors, *filter(None, traces)]

    def is_returned(at: At) -> bool:
        """A function's result is mostly something else, so its readers are not written for an error's words."""
        return (
            isinstance(parent(at.node), ast.Return | ast.Yield) and scope_of(at.node).frame is scope_of(handler).frame
        )

    def is_outside(at: At) -> bool:
        """The same goes for a longer text with the error in it, once it has left the handler."""
        return is_returned(at) or not inside(at.node, handler)

    for start in work:
        is_error = start in errors
        trail = ask.uses(start) if is_error else ask.uses_until(start, is_outside if _is_longer(start) else is_returned)
        found.inspects.extend(gap.node for gap in trail.gaps)
        for use in trail.in_view:
            if _is_longer(start) and not inside(use.node, handler):
                found.hands_on.extend([] if is_only_shown(use.node) else [use.node])
            elif (step := _note(found, use, is_error)) and step not in work:
                work.append(step)
    return found


def _is_longer(text: ast.AST) -> bool:
    return isinstance(text, ast.BinOp) or (isinstance(text, ast.JoinedStr) and len(text.values) > 1)


def _note(found: ErrorUses, use: Use, is_error: bool) -> ast.AST | None:
    """Record one use of the error or of its text. Gives the text that is made of it, if any."""
    node, above, call = use.node, parent(use.node), passed_to(use.node)
    if isinstance(above, ast.Raise) and above.cause is node and _reads_causes(module_of(node).program):
        found.inspects.append(node)
    if is_only_shown(node) or isinstance(above, ast.Raise) or none_test(node):
        return None
    read = access(node)
    if use.path:
        (found.inspects if is_error else found.hands_on).append(node)
    elif call and ask.external_name(call.func) in _TO_TEXT:
        return call
    elif isinstance(above, ast.FormattedValue | ast.BinOp):
        return above if isinstance(above, ast.BinOp) else parent(above)
    elif read and not read.is_probe:
        return _note_field(found, read.node, read.name, is_error)
    elif isinstance(above, ast.Subscript) and above.value is node:
        return above
    elif is_error:
        found.inspects.append(node)
    elif isinstance(above, ast.Compare):
        _note_test(found, above, above.comparators[0] if above.left is node else above.left)
    elif call and ask.external_name(call.func).startswith("re."):
        _note_test(found, call, call.args[0])
    elif isinstance(above, ast.Match):
        found.tests.append(node)
    elif not (call and ask.external_name(call.func) == "builtins.isinstance"):
        found.hands_on.append(node)
    return None


def _reads_causes(program: Program) -> bool:
    return not all(map(program.is_test, program.having("attributes", "__cause__")))


def _note_field(found: ErrorUses, read: ast.expr, name: str, is_error: bool) -> ast.AST | None:
    call = called(read)
    if is_error:
        found.fields.add(name)
    # Azure's Responses has no such key, so even showing it raises.
    if is_only_shown(call or read) and not (name == "innererror" and isinstance(read, ast.Subscript)):
        return None
    if is_error:
        found.inspects.append(read)
    if name in _WITH_WORDS or name in _TIDY_UP:
        return call or read
    if name in _SEARCHES and call and call.args:
        _note_test(found, call, call.args[0])
    elif name == "param" or (not is_error and name not in _SAME_IN_BOTH):
        found.tests.append(read)
    return None


def _note_test(found: ErrorUses, test: ast.AST, sought: ast.expr) -> None:
    words = getattr(sought, "elts", [sought])
    is_same = all(ask.values(each).must(lambda value: _are_same_words(string(value.node))) for each in words)
    if is_same or (string(sought) == "model" and _narrows_a_missing_model(test)):
        found.inspects.append(test)
        found.searches.append(test)
        is_equality = isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.Eq | ast.NotEq)
        if is_equality or last_name(getattr(test, "func", None)) in ("startswith", "match", "fullmatch"):
            found.anchored.append(test)
    else:
        found.tests.append(test)


def _are_same_words(words: str | None) -> bool:
    return words is not None and all(
        _SAME_WORDS.fullmatch(each) or _NO_SUCH_MODEL.fullmatch(each) for each in words.split("|")
    )


def _narrows_a_missing_model(test: ast.AST) -> bool:
    """As in `"model" in text and "does not exist" in text`, where no other error's wording can decide."""

    def finds_one(node: ast.expr) -> bool:
        if isinstance(node, ast.BoolOp):
            return all(map(finds_one, node.values))
        is_search = isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In)
        return is_search and bool(_NO_SUCH_MODEL.fullmatch(string(getattr(node, "left", None)) or ""))

    above = parent(test)
    return isinstance(above, ast.BoolOp) and isinstance(above.op, ast.And) and any(map(finds_one, above.values))


@remembered
def tests_for_chat_words(program: Program) -> list[ast.AST | Handler]:
    """The searches for Chat's own wording anywhere in a program, or the clauses that they are in."""
    found: list[ast.AST | Handler] = []
    for module in program.modules({path: None for words in _CHAT_WORDS for path in program.mentioning(words)}):
        for text in () if module.is_test else ast.walk(module.tree):
            if any(words in (string(text) or "") for words in _CHAT_WORDS):
                for node in filter(None, (_search_for(use.node) for use in ask.uses(text).in_view if not use.path)):
                    clause = next((each for each in ancestors(node) if isinstance(each, ast.ExceptHandler)), None)
                    found.append(catching.clause(clause) if clause else node)
    return found


def _search_for(words: ast.AST) -> ast.AST | None:
    above, call = parent(words), passed_to(words)
    if isinstance(above, ast.Compare) and isinstance(above.ops[0], ast.In | ast.NotIn) and above.left is words:
        return above
    return (
        call if call and (last_name(call.func) in _SEARCHES or ask.external_name(call.func).startswith("re.")) else None
    )
