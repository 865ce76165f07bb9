"""What is known of some doubles, and what the migrated code will ask of them."""

import ast
from collections.abc import Callable, Collection
from functools import cached_property
from typing import TypeVar

from to_responses.chat.results import Access, Read, access
from to_responses.chat.showing import is_only_shown
from to_responses.python.flow import ask
from to_responses.python.flow.answers import Answer
from to_responses.python.flow.values import EACH, At, Path, Use
from to_responses.python.source.nodes import Def, Function, ancestors, inside, parent, statement_of
from to_responses.python.source.shapes import last_name, presence_test
from to_responses.rules.base import Draft
from to_responses.rules.moved import merged
from to_responses.rules.request import history
from to_responses.test_doubles.find import running
from to_responses.test_doubles.read import records

T = TypeVar("T")
_REPLY = ("completion", "choice", "message")
SET_UP = "how it is set up"
RESULT = "its fake result"
ASSERTION = "what it asserts about the request"
STREAM = "a stream"


class Unsupported(Exception):
    """No rule understands a part of a double."""

    def __init__(self, node: ast.AST, part: str) -> None:
        self.node = node
        self.part = part


def known(answer: Answer[T], part: str = RESULT) -> tuple[T, ...]:
    """Everything in an answer. A double with a part that is out of view is not rewritten."""
    if answer.gaps:
        raise Unsupported(answer.gaps[0].node, part)
    return answer.in_view


def makers(value: ast.AST, part: str = RESULT) -> list[ast.AST]:
    """The expressions that can have made a value, other than None."""
    return [each.node for each in known(ask.origins(value), part) if not each.is_none]


def constants(value: ast.AST, path: Path = ()) -> list[ast.Constant]:
    """The constants that a test visibly gives."""
    return [each.node for each in ask.origins(value, path).in_view if isinstance(each.node, ast.Constant)]


def items(value: ast.expr, display: ast.AST) -> list[ast.AST]:
    """What a list can have. Handing it to the mock counts as unknown code adding to it, which none does."""
    if isinstance(value, ast.List) and not any(isinstance(each, ast.Starred) for each in value.elts):
        return [maker for each in value.elts for maker in makers(each)]
    found = ask.origins(value, (EACH,))
    gaps = [
        each for each in found.gaps if not inside(each.node, statement_of(value)) or display in ancestors(each.node)
    ]
    return [each.node for each in known(Answer(found.in_view, gaps)) if not each.is_none]


def assigned(target: ast.AST) -> ast.expr:
    statement = parent(target)
    if not isinstance(statement, ast.Assign) or len(statement.targets) > 1:
        raise Unsupported(target, SET_UP)
    return statement.value


class Reading:
    """Resources come first, then their methods, then the results of those, then the usage in the results.

    Each list has the expressions that make one kind of object. `installed` has the places where such an object is
    put into a double that is being rewritten. If it goes anywhere else, other code relies on its Chat shape.
    """

    def __init__(self, drafts: list[Draft], given_up: Collection[ast.AST] = ()) -> None:
        self.given_up = given_up
        """The tests and helpers that are left to the user, so that what they do with a double no longer matters."""
        self.drafts = drafts
        self.moved = merged(each.moved for each in drafts)
        self.is_old = all(each.site.old for each in drafts)
        self.understood: set[ast.AST] = set()
        self.installed: set[ast.AST] = set()
        self.chains: list[ast.expr] = []
        """The clients on which a test spells out `chat.completions`."""
        self.classes: set[ast.ClassDef] = set()
        self.starts: set[ast.AST] = set()
        self.visited: dict[ast.AST, None] = {}
        """Where the values that were followed start, and all that they pass through."""
        self.exclusive: list[Use] = []
        """The uses of a method or a recorded request, which no other value may reach."""
        self.hidden_reads: set[ast.Attribute] = set()
        self.loses_chat = False
        """Whether a client that does not make up its attributes is left without `chat`."""
        self.is_bound = False
        """Whether a double may be a function on the SDK's own class, and so a method of real clients."""
        self.resources: list[ast.expr] = []
        self.outcomes: list[ast.AST] = []
        """The streams and errors that a method is given, and each `choices` that gives a result its answer."""
        self.blanks: list[ast.AST] = []
        """The results that are given no `choices`."""
        self.streams: dict[ast.expr, Def | None] = {}
        """Each with the generator that it calls, if any."""
        self.functions: list[Function] = []
        """Those that take the request in the method's place."""
        self.inspections: list[ast.AST] = []
        """The other uses of a method, such as its `call_args`."""
        self.chunks: list[ast.AST] = []
        self.tool_calls: list[ast.AST] = []
        self.methods: list[ast.AST] = []
        self.results: list[ast.AST] = []
        self.attributes: set[ast.AST] = set()
        """Those results and usages that a mock makes by itself, such as its `return_value`."""
        self.usages: list[tuple[ast.AST, str]] = []

    def uses(self, start: ast.AST, part: str, path: Path = (), stop: Callable[[At], bool] | None = None) -> list[Use]:
        starts, found = [At(start, path)], dict[Use, None]()
        on_test_case: set[str] = set()

        def is_done(node: ast.AST) -> bool:
            # The code under test does not read the test's own attributes, whatever it reads by the same name.
            is_namesake = isinstance(node, ast.Attribute) and node.attr in on_test_case and not running.in_tests(node)
            return is_namesake or (node in self.installed and not _is_chained(node)) or self.ignores(node)

        def ends(at: At) -> bool:
            hidden = [At(each, at.path) for each in records.hidden_reads(at.node)]
            starts.extend(each for each in hidden if each not in starts)
            on_test_case.update([last_name(at.node)] if records.is_on_test_case(at.node) else [])
            return is_done(at.node) or bool(stop and stop(at))

        for first in starts:
            trail = ask.uses_until(first.node, ends, first.path)
            found.update(dict.fromkeys(known(trail, part)))
            self.visited.update(dict.fromkeys(trail.aliases))
        self.hidden_reads.update(each.node for each in starts[1:] if isinstance(each.node, ast.Attribute))
        self.starts.update(each.node for each in starts)
        left = [each for each in found if not is_done(each.node)]
        if part in (SET_UP, ASSERTION):
            self.exclusive += [each for each in left if not _only_switches(each.node)]
        return left

    def ignores(self, node: ast.AST) -> bool:
        return bool(self.given_up) and any(each in self.given_up for each in ancestors(node))

    def install(self, target: ast.AST) -> ast.expr:
        """The value that an assignment puts into a double. Its other targets are aliases."""
        if not isinstance(statement := parent(target), ast.Assign):
            raise Unsupported(target, SET_UP)
        self.installed.add(target)
        return statement.value

    @cached_property
    def has_streams(self) -> bool:
        return any(each.site.request.may_be_true("stream") for each in self.drafts)

    def reads(self, drafts: list[Draft] | None = None, kinds: tuple[str, ...] = _REPLY) -> dict[str, list[Access]]:
        """The fields that the code reads from some kinds of value; "" for a use that is not understood."""
        found: dict[str, list[Access]] = {}
        for draft in drafts or self.drafts:
            for read in draft.run.results.by_site[draft.site]:
                if read.kind not in kinds or draft.site.request.may_be_true("stream"):
                    continue
                if field := access(read.node):
                    found.setdefault(field.name, []).append(field)
                elif not (presence_test(read.node) or is_only_shown(read.node) or _joins_history(draft, read)):
                    found[""] = []
        return found


def _is_chained(value: ast.AST) -> bool:
    return isinstance(above := parent(value), ast.Assign) and value is above.value and len(above.targets) > 1


def _only_switches(patch: ast.AST) -> bool:
    """Whether a patch is stopped, or started with its mock left unused."""
    name = last_name(parent(patch))
    return name == "stop" or (name == "start" and isinstance(parent(parent(parent(patch))), ast.Expr))


def _joins_history(draft: Draft, read: Read) -> bool:
    return history.joins_history(read.kind, At(*read.use), draft.run.sites_at)
