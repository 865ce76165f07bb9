"""A stub of the whole SDK in `sys.modules`. Its clients are doubles of their own."""

import ast
import re

from to_responses.chat.own_helpers import MODULE_NAME
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import module_of
from to_responses.python.index.program import Program
from to_responses.python.source.nodes import parent
from to_responses.python.source.shapes import last_name
from to_responses.rewrite.edits import Symbol
from to_responses.test_doubles import finding, reach
from to_responses.test_doubles.base import Rewrite, built, is_blank_mock, makers, parts_of


def install(rewrite: Rewrite, key: ast.Constant) -> None:
    if source := finding.installer_of(key):
        is_plain = re.search(r"ModuleType\(|Mock\(", source) and "__getattr" not in source + module_of(key).text.code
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
    made = makers(stub) or [stub]
    filled = all(built(each) is not None or last_name(getattr(each, "func", None)) == "ModuleType" for each in made)
    # Contents may hide a client that answers to any name, or lack what the old SDK's names become.
    in_view = filled and "__getattr" not in module_of(key).text.code and not rewrite.is_old
    if not _imports_from_sdk(rewrite) and (in_view or all(map(is_blank_mock, made))):
        rewrite.understood.add(key)


def _imports_from_sdk(rewrite: Rewrite) -> bool:
    """Whether the patch imports a name that no stub has, itself or through the helpers of an earlier run."""
    symbols = [each for draft in rewrite.drafts for each in parts_of(draft) if isinstance(each, Symbol)]
    earlier = any(MODULE_NAME in path for path in rewrite.drafts[0].run.program.matching("openai", r"(?m)^from @"))
    return any(each.module.startswith("openai") or (earlier and not each.module) for each in symbols)


@remembered
def sdk_is_stubbed(program: Program) -> bool:
    """If so, helpers are written without the SDK's types."""
    words = [each.encode() for each in ("sys.modules", *finding.installers(program))]
    paths = [path for path in reach.suspects(program) if any(word in program.contents[path] for word in words)]
    return any(each.kind == "module" for module in program.modules(paths) for each in finding.doubles_in(module))
