"""A stub of the whole SDK in `sys.modules`. Its clients are doubles of their own."""

import ast

from to_responses.chat.own_helpers import MODULE_NAME
from to_responses.python.flow import ask
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name
from to_responses.rewrite.changes import symbols
from to_responses.test_doubles import finding, stub_keys, suspects
from to_responses.test_doubles.base import Rewrite, built, is_blank_mock


def install(rewrite: Rewrite, key: ast.Constant) -> None:
    if installer := stub_keys.installer_of(key):
        names = _names_in(installer)
        is_plain = any(each.endswith(("ModuleType", "Mock")) for each in names) and not _is_dynamic(installer, key)
        if is_plain and not rewrite.is_old and not _imports_from_sdk(rewrite):
            rewrite.understood.add(key)
        return
    match above := parent(key):
        case ast.Dict() if key in above.keys:
            stub = above.values[above.keys.index(key)]
        case ast.Subscript() if isinstance(statement := parent(above), ast.Assign):
            stub = statement.value
        case ast.Call(args=[*_, stub]):
            pass
        case _:
            return
    found = ask.origins(stub).complete() or ()
    made = [each.node for each in found if not each.is_none] or [stub]
    filled = all(built(each) is not None or last_name(getattr(each, "func", None)) == "ModuleType" for each in made)
    # Contents may hide a client that answers to any name, or lack what the old SDK's names become.
    in_view = filled and not _is_dynamic(key) and not rewrite.is_old
    if not _imports_from_sdk(rewrite) and (in_view or all(map(is_blank_mock, made))):
        rewrite.understood.add(key)


def _names_in(near: ast.AST) -> frozenset[str]:
    facts = module_of(near).whole.facts(module_of(near).path)
    return facts.names | facts.strings


def _is_dynamic(*near: ast.AST) -> bool:
    return any(_names_in(each) & {"__getattr__", "__getattribute__"} for each in near)


def _imports_from_sdk(rewrite: Rewrite) -> bool:
    """Whether the patch imports a name that no stub has, itself or through the helpers of an earlier run."""
    written = [each for draft in rewrite.drafts for each in symbols(draft)]
    program = rewrite.drafts[0].run.program
    earlier = any(MODULE_NAME in path and "openai" in program.facts(path).packages for path in program.paths)
    return any(each.module.startswith("openai") or (earlier and not each.module) for each in written)


@remembered
def sdk_is_stubbed(program: Program) -> bool:
    """If so, helpers are written without the SDK's types."""
    paths = stub_keys.suspects(program, [*suspects.test_code(program).paths, *suspects.supporting(program)])
    return any(each.kind == "module" for module in program.modules(paths) for each in finding.doubles_in(module))
