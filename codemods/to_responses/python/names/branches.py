"""Code that never runs together, because the tests around it want different values of one setting.

if vendor == "a": client = A()
...
if vendor == "b": client.send()    # never A's
"""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from to_responses.python.index.module import module_of, scope_of
from to_responses.python.names.narrowing import facts
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import Def, ancestors, parent


class Condition(NamedTuple):
    """`setting`, which is bound only once, is among `values`, or with `among` false is not."""

    setting: ast.AST
    values: frozenset[object]
    among: bool

    def contradicts(self, other: "Condition") -> bool:
        if self.setting is not other.setting or not (self.among or other.among):
            return False
        if self.among and other.among:
            return self.values.isdisjoint(other.values)
        return self.values <= other.values if self.among else other.values <= self.values


def never_reaches(value: ast.expr, read: ast.expr) -> bool:
    """Whether `value` is only made where a setting has one value, and `read` only evaluated where it has another."""
    wanted = list(_conditions(read))
    return any(
        one.contradicts(other) and _share_the_setting(value, read, one.setting)
        for one in (_conditions(value) if wanted else ())
        for other in wanted
    )


def _share_the_setting(value: ast.expr, read: ast.expr, setting: ast.AST) -> bool:
    """A local or a field has a value for each call or object, so the value must stay in that call or object."""
    if scope_of(setting) is module_of(setting).scope:
        return True
    statement = parent(value)
    while isinstance(statement, ast.IfExp):
        statement = parent(statement)
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    match targets, read:
        case [ast.Name() as target], ast.Name():
            holder = variable(read)
            is_copied = any(not isinstance(parent(each), ast.Attribute | ast.Compare) for each in holder.reads)
            return holder is variable(target) and holder.scope is scope_of(setting) and not is_copied
        case [ast.Attribute() as target], ast.Attribute():
            is_field = _is_own(target) and _is_own(read) and target.attr == read.attr
            return is_field and _in_constructor(setting) and not _is_set_from_outside(read)
    return False


def _conditions(node: ast.expr) -> Iterator[Condition]:
    for test, outcome in facts(node):
        match test:
            case ast.Compare(ops=[ast.Eq() | ast.NotEq() as op], comparators=[ast.Constant() as only]):
                options: list[ast.expr] = [only]
                among = isinstance(op, ast.Eq)
            case ast.Compare(
                ops=[ast.In() | ast.NotIn() as op], comparators=[ast.Tuple() | ast.List() | ast.Set() as many]
            ):
                options, among = many.elts, isinstance(op, ast.In)
            case _:
                continue
        values = [each.value for each in options if isinstance(each, ast.Constant)]
        if len(values) == len(options) and (setting := _setting(test.left)):
            yield Condition(setting, frozenset(values), among == outcome)
    for case in (each for each in ancestors(node) if isinstance(each, ast.match_case)):
        patterns = getattr(case.pattern, "patterns", ()) if isinstance(case.pattern, ast.MatchOr) else [case.pattern]
        values = [
            each.value.value
            for each in patterns
            if isinstance(each, ast.MatchValue) and isinstance(each.value, ast.Constant)
        ]
        statement = parent(case)
        if (
            isinstance(statement, ast.Match)
            and len(values) == len(patterns)
            and (setting := _setting(statement.subject))
        ):
            yield Condition(setting, frozenset(values), True)


def _setting(read: ast.expr) -> ast.AST | None:
    """The one binding of a name or of a field, if it runs once. A field that copies a parameter is that parameter."""
    if isinstance(read, ast.Name):
        bindings = variable(read).bindings
        is_global = len(bindings) == 1 and variable(read).scope is module_of(read).scope
        if len(bindings) != 1 or scope_of(bindings[0]) is not variable(read).scope or _is_in_loop(bindings[0]):
            return None
        return None if is_global and _is_written(read, read.id) else bindings[0]
    if not isinstance(read, ast.Attribute) or not _is_own(read) or _is_set_from_outside(read):
        return None
    module = module_of(read)
    stores = [
        each
        for each in module.attributes[read.attr]
        if not isinstance(each.ctx, ast.Load) and _class_of(each) is _class_of(read)
    ]
    owner = _class_of(read)
    if len(stores) != 1 or not _in_constructor(stores[0]) or not owner or module.program.having("bases", owner.name):
        return None
    copied = getattr(parent(stores[0]), "value", None)
    return (
        isinstance(copied, ast.Name) and _in_constructor(variable(copied).scope.node) and _setting(copied)
    ) or stores[0]


def _is_in_loop(node: ast.AST) -> bool:
    return any(isinstance(each, ast.For | ast.AsyncFor | ast.While | ast.comprehension) for each in ancestors(node))


def _is_written(near: ast.AST, name: str) -> bool:
    """Whether any code but a test assigns an attribute of that name from outside."""
    program = module_of(near).program
    by_name = (path for path in program.having("strings", name) if "setattr" in program.facts(path).names)
    return not all(map(program.is_test, [*program.having("outside_written", name), *by_name]))


def _is_set_from_outside(field: ast.Attribute) -> bool:
    return _is_written(field, field.attr)


def _is_own(field: ast.Attribute) -> bool:
    return isinstance(field.value, ast.Name) and field.value.id == "self"


def _class_of(node: ast.AST) -> ast.ClassDef | None:
    return next((each for each in ancestors(node) if isinstance(each, ast.ClassDef)), None)


def _in_constructor(node: ast.AST) -> bool:
    function = node if isinstance(node, Def) else scope_of(node).node
    return isinstance(function, Def) and function.name == "__init__" and not _is_in_loop(node)
