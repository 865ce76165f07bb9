"""Reading the answer out of a fake's `choices`, or a tool call's `function`, however it is put together."""

import ast

from to_responses.python.index.module import block_of, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import parent, statement_of
from to_responses.python.source.shapes import dict_items, integer, keyword
from to_responses.rewrite.statements import owns_lines
from to_responses.test_doubles.find.mocks import is_mock, spec_of
from to_responses.test_doubles.read import fakes
from to_responses.test_doubles.read.reading import RESULT, Unsupported

Route = tuple[str | int, ...]
"""The way from `choices` to a part of it, such as `(0, "message", "content")`."""
_CONTAINERS: tuple[Route, ...] = ((), (0,), (0, "message"), (0, "delta"), ("function",))


def descend(node: ast.AST, route: Route = ()) -> tuple[ast.AST, Route]:
    """Follow `[0].message.content` outward from a container, as far as the first field."""
    while route in _CONTAINERS:
        above = parent(node)
        if isinstance(above, ast.Attribute):
            route += (above.attr,)
        elif isinstance(above, ast.Subscript) and integer(above.slice) == 0:
            route += (0,)
        else:
            break
        node = above
    return node, route


class Answer:
    """The fields that one statement gives a fake's choice.

    `spent` are the other statements that only built its parts, and `dropped` the names of their types.
    Before SDK 1.0, a part may be a dict.
    """

    def __init__(self, value: ast.expr, route: Route, takes_dicts: bool) -> None:
        self.fields: dict[Route, ast.expr] = {}
        self.spent: list[ast.stmt] = []
        self.dropped: list[ast.expr] = []
        self.has_defaults = False
        self.is_plain = False
        """Whether the message lacks the fields that it is not given, unlike a mock."""
        self.is_empty = not route and isinstance(value, ast.List) and not value.elts
        self._given: dict[ast.AST, ast.expr] = {}
        self._takes_dicts = takes_dicts
        self._home = statement_of(value)
        if not self.is_empty:
            self._read(value, route)
        self._check_moves()

    def _read(self, value: ast.expr, route: Route) -> None:
        value = self._given.get(value, value)
        if route not in _CONTAINERS:
            # Only a constant or an argument can be taken out of a hand-written class.
            foreign = scope_of(value) is not scope_of(self._home) and not isinstance(value, ast.Constant)
            if route in self.fields or foreign:
                raise Unsupported(value, RESULT)
            self.fields[route] = value
        elif isinstance(value, ast.Name):
            self._read_local(value, route)
        elif not route and isinstance(value, ast.List) and len(value.elts) == 1:
            self._read(value.elts[0], (0,))
        elif route and (parts := self._parts(value, route)) is not None:
            for name, part in parts.items():
                self._read(part, (*route, name))
        else:
            raise Unsupported(value, RESULT)

    def _parts(self, value: ast.expr, route: Route) -> dict[str, ast.expr] | None:
        if not isinstance(value, ast.Call):
            self.has_defaults = True
            items = dict_items(value) if self._takes_dicts else None
            return items if items and items.keys() & {"message", "delta", "content", "name"} else None
        # A mock takes the keyword `name` for itself.
        if route == ("function",) and is_mock(value) and keyword(value, "name"):
            return None
        if scope_of(value) is scope_of(self._home):
            self.dropped += filter(None, [value.func, spec_of(value)])
        self.is_plain |= route == (0, "message") and not is_mock(value)
        self.has_defaults |= fakes.is_model(value)
        return fakes.values(value, self._given)

    def _read_local(self, name: ast.Name, route: Route) -> None:
        """A part in a variable, which must serve this fake alone."""
        local = variable(name)
        bindings = local.reaching(name)
        if len(bindings) != 1 or local.scope is local.scope.module.scope:
            raise Unsupported(name, RESULT)
        self._spend(bindings[0], route)
        for read in local.reached(bindings[0]):
            if read is not name:
                self._spend(*descend(read, route))

    def _spend(self, target: ast.AST, route: Route) -> None:
        statement = parent(target)
        if not isinstance(statement, ast.Assign) or statement.targets != [target] or not owns_lines(statement):
            raise Unsupported(target, RESULT)
        if statement not in block_of(self._home):
            raise Unsupported(target, RESULT)
        self.spent.append(statement)
        self._read(statement.value, route)

    def _check_moves(self) -> None:
        """A field's value moves to the fake's own statement, so nothing on the way may change it or look at it."""
        block = block_of(self._home)
        for value in (each for each in self.fields.values() if not isinstance(each, ast.Constant)):
            names = {each.id for each in ast.walk(value) if isinstance(each, ast.Name)}
            first, last = sorted((block.index(statement_of(value)), block.index(self._home)))
            for between in block[first + 1 : last]:
                if between in self.spent:
                    continue
                if not isinstance(between, ast.Assign):
                    raise Unsupported(between, RESULT)
                if any(getattr(each, "id", "") in names for target in between.targets for each in ast.walk(target)):
                    raise Unsupported(between, RESULT)
