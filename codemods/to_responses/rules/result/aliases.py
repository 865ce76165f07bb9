"""Names for a choice, a message or a delta. Each is now the Response or the event, so its reads use that directly."""

import ast
import re

from to_responses.chat.results import Access, Results, access
from to_responses.python.flow import namespaces
from to_responses.python.flow.purity import is_pure
from to_responses.python.flow.values import Use
from to_responses.python.index.memo import query
from to_responses.python.index.module import block_of, index_in_block, module_of, scope_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import inside, parent, statement_of
from to_responses.python.source.shapes import integer, is_tested, presence_test, same
from to_responses.rewrite.changes import Changes, code
from to_responses.rewrite.statements import owns_lines
from to_responses.rules.result.fields import FIELDS


def picks_the_choice(choices: ast.AST) -> ast.Subscript | None:
    """`choices[0]`."""
    above = parent(choices)
    return (
        above
        if isinstance(above, ast.Subscript) and above.value is choices and integer(above.slice) in (0, -1)
        else None
    )


def _step_back(node: ast.AST, results: Results) -> ast.expr | None:
    """The value that `node` is now the same as, if it only steps into a part that no longer exists."""
    chosen = isinstance(node, ast.Subscript) and picks_the_choice(node.value) is node
    field = node.value if chosen and isinstance(node, ast.Subscript) else node
    if chosen and (choices := choices_behind(field, results)):
        return choices.receiver
    receiver = field.value if isinstance(field, ast.Attribute | ast.Subscript) else None
    match field:
        case ast.Call(func=ast.Name("getattr"), args=[first, *_]) if not results.origins(first).others.may():
            receiver = first
    read = results.reads.get(Use(receiver)) if receiver else None
    found = access(receiver) if receiver else None
    if not read or not found or found.name not in FIELDS[read.kind] or found.node in results.converted:
        return None
    return receiver if (found.name == "choices" if chosen else FIELDS[read.kind][found.name].to == "@") else None


def root(node: ast.AST, results: Results) -> ast.AST:
    """The expression that stands for `node` after the rewrite, looking through the aliases that go."""
    while earlier := _step_back(node, results) or _aliased(node, results):
        node = earlier
    return node


def is_same_response(one: ast.AST, other: ast.AST, results: Results) -> bool:
    one, other = root(one, results), root(other, results)
    if isinstance(one, ast.Name) and isinstance(other, ast.Name):
        return one.id == other.id and variable(one).reaching(one) == variable(other).reaching(other)
    return isinstance(one, ast.Attribute) and same(one, other)


def choices_alias(choices: Access, results: Results) -> ast.Assign | None:
    """The statement that names the list of choices, if the list is only tested and its choice taken."""
    value: ast.AST = choices.node
    if isinstance(fallback := parent(value), ast.BoolOp) and isinstance(fallback.op, ast.Or):
        value = fallback if fallback.values[0] is value and is_pure(fallback) else value
    statement = parent(value)
    if not isinstance(statement, ast.Assign) or not isinstance(target := statement.targets[0], ast.Name):
        return None
    may_be_missing = choices.style == "getattr" and (
        results.origins(choices.receiver).others.may()
        or any(site.may_stream for site in results.reads[Use(choices.receiver)].sites)
    )
    is_plain = all(picks_the_choice(each) or presence_test(each) for each in variable(target).reached(target))
    return statement if is_plain and not may_be_missing and _can_name(statement, choices.receiver, results) else None


def choices_behind(read: ast.AST, results: Results) -> Access | None:
    """The read of `choices` that a name stands for, if that name goes."""
    bindings = variable(read).reaching(read) if isinstance(read, ast.Name) else []
    statement = parent(bindings[0]) if len(bindings) == 1 else None
    for each in ast.walk(statement.value) if isinstance(statement, ast.Assign) else ():
        found = access(each) if (known := results.reads.get(Use(each))) and known.kind == "completion" else None
        if found and found.name == "choices" and not found.is_probe and choices_alias(found, results) is statement:
            return found
    return None


def alias_behind(node: ast.AST, results: Results) -> ast.Assign | None:
    """The first assignment to an alias on the way from the Response to `node`."""
    found = None
    while earlier := _step_back(node, results) or _aliased(node, results):
        statement = parent(earlier)
        found, node = statement if isinstance(statement, ast.Assign) and isinstance(node, ast.Name) else found, earlier
    return found


def _aliased(read: ast.AST, results: Results) -> ast.expr | None:
    bindings = variable(read).reaching(read) if isinstance(read, ast.Name) else []
    statement = parent(bindings[0]) if len(bindings) == 1 else None
    return statement.value if isinstance(statement, ast.Assign) and can_go(statement, results) else None


@query(lambda statement, cut: False)
def can_go(statement: ast.Assign, results: Results) -> bool:
    """Whether every read of an alias can name the Response itself."""
    return _step_back(statement.value, results) is not None and _can_name(statement, statement.value, results)


@query(lambda statement, cut: False)
def _can_name(statement: ast.Assign, response: ast.AST, results: Results) -> bool:
    target = statement.targets[0]
    if len(statement.targets) > 1 or not isinstance(target, ast.Name):
        return False
    source, alias = root(response, results), variable(target)
    reads = alias.reached(target)
    if not isinstance(source, ast.Name) or not _is_removable(statement) or source.id == target.id:
        return False
    if any(_is_hidden(read, source) for read in reads) or _is_shared_alias(source, results):
        return False
    if alias.scope is module_of(target).scope and namespaces.readers(module_of(target), target.id).may():
        return False
    if isinstance(alias.scope.node, ast.ClassDef) or any(
        isinstance(parent(each), ast.Delete)
        for name in (target.id, source.id)
        for each in module_of(target).names[name]
    ):
        return False
    if _keeps_in_step(target, source, results):
        return True
    return all(alias.reaching(read) == [target] for read in reads) and _stays_the_same(source, statement, reads)


def _is_shared_alias(read: ast.Name, results: Results) -> bool:
    """Whether a name is an alias with several assignments, which may go although `root` stops at it."""
    bindings = variable(read).reaching(read)
    return len(bindings) > 1 and any(_step_back(getattr(parent(each), "value", each), results) for each in bindings)


def _keeps_in_step(target: ast.Name, source: ast.Name, results: Results) -> bool:
    """Whether each assignment to `source` has the same assignment to the alias right below, and there is no other."""
    statement, made = parent(target), [statement_of(each) for each in variable(source).bindings]
    if len(made) < 2 or not all(isinstance(each, ast.Assign) and scope_of(each) is scope_of(target) for each in made):
        return False
    below = [next(iter(block_of(each)[index_in_block(each) + 1 :]), None) for each in made]
    return (
        below == [parent(each) for each in variable(target).bindings]
        and not any(_is_hidden(read, source) for read in variable(target).reads)
        and all(
            isinstance(each, ast.Assign)
            and same(each, statement)
            and _is_removable(each)
            and _step_back(each.value, results)
            for each in below
        )
    )


def _is_removable(statement: ast.Assign) -> bool:
    """Whether a statement has its lines to itself, with no comment that a tool reads."""
    text = module_of(statement).text
    end = text.span(statement).end
    pragma = re.search(r"#.*\b(type|noqa|pragma|pyright|pylint)\b", text.code[end : text.line_end(end)])
    return owns_lines(statement) and not pragma


def _is_hidden(read: ast.Name, source: ast.Name) -> bool:
    """Whether the read is somewhere that `source` may mean something else, or may change before it runs."""
    scope = scope_of(read)
    while scope is not scope_of(source):
        if scope.frame is not scope_of(source).frame or source.id in scope.bound or not scope.outer:
            return True
        scope = scope.outer
    return False


def _stays_the_same(source: ast.Name, statement: ast.Assign, reads: list[ast.Name]) -> bool:
    block, bindings = block_of(statement), variable(source).bindings
    index = block.index(statement)
    made = statement_of(bindings[0]) if len(bindings) == 1 else None
    if made in block[:index] and all(isinstance(each, ast.Assign) for each in block[block.index(made) : index]):
        return True
    if any(scope_of(each).frame is not scope_of(source).frame for each in bindings):
        return False
    pending = set(reads)
    for later in block[index + 1 :]:
        if not pending:
            break
        pending = {read for read in pending if not inside(read, later)}
        rebinds = any(inside(each, later) for each in bindings)
        if rebinds and (pending or not isinstance(later, ast.Assign)):
            return False
    return not pending


def inline(changes: Changes, node: ast.AST, results: Results) -> None:
    """If `node` is assigned to an alias that can go, remove the alias."""
    statement = parent(node)
    match statement:
        # `call and call.function` would become `call and call`.
        case ast.BoolOp(op=ast.And(), values=[ast.Name() as first, last]) if (
            last is node and not is_tested(statement) and same(first, _step_back(node, results) or node)
        ):
            changes.replace(statement, code("@", first))
    if isinstance(statement, ast.Assign) and statement.value is node and can_go(statement, results):
        source = root(node, results)
        assert isinstance(source, ast.Name)
        changes.remove(statement)
        for read in variable(statement.targets[0]).reached(statement.targets[0]):
            changes.rename(read, source.id)
