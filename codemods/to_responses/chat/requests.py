"""The keywords that reach a call, written on it or through `**options`."""

import ast
from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass, field

from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer, Gap, union
from to_responses.python.flow.values import Entry, Invocation, Origin, Path
from to_responses.python.index.module import block_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import inside, parent, statement_of
from to_responses.python.source.shapes import is_argument_of, method_call, string

_SENTINELS = ("NOT_GIVEN", "not_given", "omit", "NotGiven()", "Omit()")


@dataclass
class Request:
    """`written` has the keywords on the call. `entries` has those and every visible key of its `splats`.

    `sources` are the dicts behind the splats, and `unseen` the places from which other keys may come.
    """

    written: dict[str, Entry] = field(default_factory=dict)
    entries: dict[str, list[Entry]] = field(default_factory=dict)
    splats: list[ast.keyword] = field(default_factory=list)
    sources: list[ast.AST] = field(default_factory=list)
    unseen: list[Gap] = field(default_factory=list)

    def values(self, name: str) -> Answer[Origin]:
        """What a keyword can be, other than absent. Keys that are `unseen` are a hold of their own, and no gap here."""
        return union(given(entry.value) for entry in self.entries.get(name, ()))

    def may_be_true(self, name: str) -> bool:
        return self.values(name).may(lambda each: not isinstance(each.node, ast.Constant) or each.node.value)

    def may_have(self, name: str) -> bool:
        return self.may_be_true(name) or (bool(self.unseen) and name not in self.written)


def is_absent(origin: Origin) -> bool:
    return origin.is_none or _is_sentinel(origin.name)


def _is_sentinel(name: str) -> bool:
    return name.startswith("openai.") and name.endswith(_SENTINELS)


def given(value: ast.AST) -> Answer[Origin]:
    """The origins of a value, less those that mean "not given"."""
    found = ask.origins(value)
    if isinstance(value, ast.Name) and [each.why for each in found.gaps] == ["nothing"] and not found.in_view:
        # As under `if tools:`, where a test has ruled out all that the name is ever given.
        bindings = variable(value).reaching(value)
        found = union(map(ask.origins, bindings)) if bindings else found
    return found.where(lambda each: not is_absent(each))


def given_items(value: ast.AST) -> ask.Contents:
    """What can be in a container. One that is not given counts as empty."""
    found = ask.contents(value)
    return ask.Contents(found.in_view, (gap for gap in found.gaps if not _is_sentinel(gap.detail)), found.containers)


def constant_in_view(value: ast.AST, path: Path, wanted: Container[object]) -> ast.Constant | None:
    """A place that shows a value to have one of some constants at a path. None proves nothing."""
    nodes = (each.node for each in ask.origins(value, path).in_view)
    return next((each for each in nodes if isinstance(each, ast.Constant) and each.value in wanted), None)


def request_of(call: Invocation | None) -> Request:
    request = Request()
    entries: dict[str, list[Entry]] = defaultdict(list)
    for keyword in call.keywords if call else ():
        if keyword.arg:
            request.written[keyword.arg] = Entry(keyword.arg, keyword.value, keyword)
            entries[keyword.arg].append(request.written[keyword.arg])
            continue
        found = ask.contents(keyword.value)
        request.splats.append(keyword)
        request.sources += found.containers
        request.unseen += found.gaps
        removed = _popped(keyword.value)
        for entry in dict.fromkeys(found.in_view):
            if not isinstance(entry.key, str):
                request.unseen.append(Gap("unknown", entry.site))
            elif entry.key not in removed:
                entries[entry.key].append(entry)
    request.entries = dict(entries)
    return request


def _popped(options: ast.expr) -> set[str]:
    """The keys that are surely taken out of a dict before it is used here, and not put back."""
    if not isinstance(options, ast.Name) or len(variable(options).bindings) != 1:
        return set()
    popped: set[str] = set()
    for read in variable(options).reads:
        name, call = method_call(read) or ("", None)
        statement = statement_of(read)
        if call and name == "pop" and call.args and (key := string(call.args[0])):
            plain = isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr) and parent(call) is statement
            later = block_of(statement)[block_of(statement).index(statement) + 1 :]
            popped |= {key} if plain and any(inside(options, each) for each in later) else set()
        elif name in ("update", "setdefault") or (
            isinstance(parent(read), ast.Call) and not is_argument_of(read, "print", "len")
        ):
            popped = set()
        elif isinstance(above := parent(read), ast.Subscript) and isinstance(above.ctx, ast.Store):
            popped -= set(ask.strings(above.slice) or popped)
    return popped
