"""A stub of the whole SDK in `sys.modules`. Its clients are doubles of their own."""

import ast
from functools import cache

from to_responses.analysis.module import module_of, parent
from to_responses.analysis.own_helpers import MODULE_NAME, helpers
from to_responses.analysis.shapes import last_name
from to_responses.rules.doubles.base import Rewrite, built, is_blank_mock, makers, parts_of
from to_responses.syntax.edits import Symbol


def install(rewrite: Rewrite, key: ast.Constant) -> None:
    match above := parent(key):
        case ast.Dict() if key in above.keys:
            stub = above.values[above.keys.index(key)]
        case ast.Subscript() if isinstance(statement := parent(above), ast.Assign):
            stub = statement.value
        case ast.Call(args=[*_, stub]):
            pass
        case _:
            return
    made = makers(stub) or [stub]
    filled = all(built(each) is not None or last_name(getattr(each, "func", None)) == "ModuleType" for each in made)
    # Contents may hide a client that answers to any name, or lack what the old SDK's names become.
    in_view = filled and "__getattr" not in module_of(key).text.code and not rewrite.is_old
    if not _imports_from_sdk(rewrite) and (in_view or all(map(is_blank_mock, made))):
        rewrite.understood.add(key)


def _imports_from_sdk(rewrite: Rewrite) -> bool:
    """Whether the patch imports a name that no stub has. Helpers share a module, so those of all calls count."""
    own = [each for draft in rewrite.drafts for each in parts_of(draft) if isinstance(each, Symbol)]
    everyone = (each for draft in rewrite.drafts[0].run.drafts.values() for each in parts_of(draft))
    shared = [each for each in everyone if isinstance(each, Symbol) and not each.module]
    program = rewrite.drafts[0].run.program
    earlier = any(MODULE_NAME in path for path in program.matching("openai", r"(?m)^from @"))
    typed = earlier or any(_is_typed(each.name) for each in shared)
    return any(each.module.startswith("openai") or (typed and not each.module) for each in own)


@cache
def _is_typed(name: str) -> bool:
    """Whether a helper, or one that it calls, is annotated with the SDK's types."""
    helper = helpers()[name]
    used = {each.id for each in ast.walk(helper.node) if isinstance(each, ast.Name)} - {name}
    return any(
        helper.imports.get(each, "").startswith("openai") or (each in helpers() and _is_typed(each)) for each in used
    )
