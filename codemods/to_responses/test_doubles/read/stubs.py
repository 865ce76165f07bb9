"""A stub of the whole SDK in `sys.modules`. Its clients are doubles of their own."""

import ast

from to_responses.python.flow import ask
from to_responses.python.index.module import module_of
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import is_none, last_name
from to_responses.test_doubles.find import stub_keys
from to_responses.test_doubles.find.mocks import built, is_blank_mock


def is_harmless(key: ast.AST, is_old: bool) -> bool:
    """Whether a stub serves the migrated code as it is, if that imports nothing new from the SDK."""
    if installer := stub_keys.installer_of(key):
        is_plain = any(each.endswith(("ModuleType", "Mock")) for each in _names_in(installer))
        return is_plain and not _is_dynamic(installer, key) and not is_old
    match above := parent(key):
        case ast.Dict() if key in above.keys:
            stub = above.values[above.keys.index(key)]
        case ast.Subscript() if isinstance(statement := parent(above), ast.Assign):
            stub = statement.value
        case ast.Call(args=[*_, stub]):
            pass
        case _:
            return False
    found = ask.origins(stub).complete() or ()
    made = [each.node for each in found if not each.is_none] or [stub]
    filled = all(built(each) is not None or last_name(getattr(each, "func", None)) == "ModuleType" for each in made)
    # Contents may hide a client that answers to any name, or lack what the old SDK's names become.
    in_view = filled and not _is_dynamic(key) and not is_old
    return is_none(stub) or in_view or all(map(is_blank_mock, made))


def _names_in(near: ast.AST) -> frozenset[str]:
    facts = module_of(near).whole.facts(module_of(near).path)
    return facts.names | facts.strings


def _is_dynamic(*near: ast.AST) -> bool:
    return any(_names_in(each) & {"__getattr__", "__getattribute__"} for each in near)
