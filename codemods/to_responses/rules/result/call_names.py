"""A name for an answer's tool calls, where the code reads them more than once or picks one.

message = reply.choices[0].message
tool_calls = [item for item in reply.output if item.type == "function_call"]
"""

import ast

from to_responses.chat.results import Access, Read, Results, access
from to_responses.python.index.module import Scope, block_of, index_in_block, module_of, scope_of
from to_responses.python.names.variables import variable, variables
from to_responses.python.source.nodes import ancestors, inside, parent, statement_of
from to_responses.python.source.shapes import last_name
from to_responses.rewrite.changes import code
from to_responses.rewrite.statements import owns_lines
from to_responses.rules.base import Draft
from to_responses.rules.result import aliases


def reads_of_the_same(read: Read, found: Access, results: Results) -> list[Access]:
    """Each read of that field of that answer in one function, in the order of the source."""
    frame = scope_of(found.node).frame
    others = (access(each.node) for each in results.by_site[read.site] if scope_of(each.node).frame is frame)
    same = [
        each
        for each in others
        if each and each.name == found.name and not each.is_probe and each.node not in results.converted
        if each.node is found.node or aliases.is_same_response(each.receiver, found.receiver, results)
    ]
    return sorted(dict.fromkeys(same), key=lambda each: (each.node.lineno, each.node.col_offset))


def define(draft: Draft, reads: list[Access], template: str) -> str | None:
    """Assign `template` to a new name where the message had its own, above the first read, or below the call."""
    results, first = draft.run.results, reads[0]
    response = aliases.root(first.receiver, results)
    if not isinstance(response, ast.Name) or any(results.origins(each.receiver).others.example() for each in reads):
        return None
    scope = scope_of(first.node).frame
    if any(scope_of(each).frame is not variable(response).scope.frame for each in variable(response).bindings):
        return None  # Any call in between may give a global or a nonlocal another answer.
    name = None if isinstance(scope.node, ast.Lambda) else _free_name(results, response, scope, first.name)
    if not name:
        return None
    line = code(f"{name} = {template}", code(response.id))
    behind = {aliases.alias_behind(each.receiver, results) for each in reads}
    if (alias := behind.pop()) and not behind and _takes_a_line(alias, scope):
        draft.replace(alias, line)
    elif (statement := _runs_first(reads, response)) and _takes_a_line(statement, scope):
        draft.insert_before(statement, line)
    elif (call := _call_statement(draft, response)) and _takes_a_line(call, scope):
        draft.insert_after(call, line)
    else:
        return None
    return name


def _takes_a_line(statement: ast.stmt, scope: Scope) -> bool:
    return scope_of(statement) is scope and owns_lines(statement)


def _call_statement(draft: Draft, response: ast.Name) -> ast.stmt | None:
    """The one assignment to a name, if it is straight from a call that does not stream, and so surely has `output`."""
    bindings = variable(response).reaching(response)
    statement = parent(bindings[0]) if len(bindings) == 1 else None
    if not isinstance(statement, ast.Assign | ast.AnnAssign) or not (value := statement.value):
        return None
    call = aliases.root(value, draft.run.results)
    sites = draft.run.sites_at.get(call.value if isinstance(call, ast.Await) else call, [])
    is_whole = bool(sites) and not any(site.wrapper or site.request.may_have("stream") for site in sites)
    return statement if is_whole else None


def _runs_first(reads: list[Access], response: ast.Name) -> ast.stmt | None:
    """The statement that surely makes the first read, if the others follow in its block with the same answer."""
    statement = statement_of(reads[0].node)
    on_the_way = [each for each in ancestors(reads[0].node) if each is not statement and inside(each, statement)]
    is_conditional = any(isinstance(each, ast.BoolOp | ast.IfExp | ast.comprehension) for each in on_the_way)
    is_elif = module_of(statement).text.of(statement).startswith("elif")
    if is_conditional or is_elif or not isinstance(statement, ast.If | ast.For | ast.Assign | ast.Return | ast.Expr):
        return None
    rest = block_of(statement)[index_in_block(statement) :]
    follow = all(any(inside(read.node, each) for each in rest) for read in reads)
    is_rebound = any(inside(binding, each) for binding in variable(response).reaching(response) for each in rest)
    return statement if follow and not is_rebound and scope_of(reads[0].node) is scope_of(statement) else None


def _free_name(results: Results, response: ast.Name, scope: Scope, field: str) -> str | None:
    """A name for a response's calls. Two responses that can be in use at once get different ones."""
    others = {
        last_name(aliases.root(read.node, results))
        for read in results.by_frame[scope]
        if (found := access(read.node)) and found.name == field
    }
    names = [f"{response.id}_{field}"]
    for name in [field, *names] if others == {response.id} else names:
        owners = variables(scope.module, name)
        if (
            scope not in owners
            and scope.module.scope not in owners
            and not any(scope_of(read).frame is scope for each in owners.values() for read in each.reads)
        ):
            return name
    return None
