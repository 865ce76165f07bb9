"""Adding the import of `responses_switch` to a file, and taking it out again."""

import ast
import re
from itertools import takewhile
from textwrap import indent

from to_responses.chat.switched import MODULE_NAME, imports_of_switch
from to_responses.python.index.module import Module, module_of
from to_responses.python.source.nodes import Def, ancestors, bound_name, parent
from to_responses.rewrite.changes import Changes, Code, Symbol
from to_responses.rewrite.import_order import at_top
from to_responses.rewrite.imports import Imports, leading_imports
from to_responses.rewrite.operations import Erase, Insert, Operation
from to_responses.rewrite.statements import neighbours, owns_lines
from to_responses.switch.placement import Place

_BY_PACKAGE = "if __package__:\n    {}\nelse:\n    {}  # type: ignore[import-not-found, no-redef, unused-ignore]"
# In a folder with no __init__.py, mypy stops at a relative import, and no comment can tell it not to.
_UNSEEN_BY_MYPY = "from typing import TYPE_CHECKING\n\n    if not TYPE_CHECKING:\n        {}"
_OR_STAY_ON_CHAT = """\
try:
{}
except ImportError:  # Without that module, this file stays on Chat.
    from types import SimpleNamespace as _Absent

    {} = _Absent(switched=lambda client: client)  # type: ignore[assignment, unused-ignore]"""
_OWN_STATEMENT = re.compile(
    rf"(from \S+ )?import {MODULE_NAME}( as \w+)?"
    r"|from typing import TYPE_CHECKING|from types import SimpleNamespace as _Absent|\w+ = _Absent\(switched=.*"
)


def imported_name(module: Module, before: int) -> str | None:
    """What the file calls the module, if it imports it at the top level and above the offset `before`."""
    for alias in imports_of_switch(module):
        statement = _whole_import(alias)
        if (
            alias.name.endswith(MODULE_NAME)
            and parent(statement) is module.tree
            and module.text.span(statement).end <= before
        ):
            return alias.asname or alias.name
    return None


def add_import(changes: Changes, module: Module, place: Place, before: int) -> Code:
    """Import the module above the offset `before`, and give its name."""
    is_plain = place.is_sure and len(place.packages) == 1
    if is_plain and place.packages[0]:
        return (Symbol(MODULE_NAME, place.packages[0]),)
    name = Imports(module).claim(MODULE_NAME)
    alias = MODULE_NAME if name == MODULE_NAME else f"{MODULE_NAME} as {name}"
    lines = [f"from {package} import {alias}" if package else f"import {alias}" for package in place.packages]
    if len(lines) > 1 and place.folder not in module.whole.files.packages_above(module.path):
        lines[0] = _UNSEEN_BY_MYPY.format(lines[0])
    block = lines[0] if len(lines) == 1 else _BY_PACKAGE.format(*lines)
    if not place.is_sure:
        block = _OR_STAY_ON_CHAT.format(indent(block, "    "), name)
    changes.change(_insertion(module, block, is_plain, before))
    return (name,)


def _insertion(module: Module, block: str, is_plain: bool, before: int) -> Operation:
    leading = leading_imports(module, before)
    if not leading:
        return at_top(module, block)
    above = module.tree.body[: module.tree.body.index(leading[-1]) + 1]
    own = list(takewhile(_imports_own_module, reversed(above)))[::-1] if is_plain else []
    later = [each for each in own if isinstance(each, ast.ImportFrom) or ast.unparse(each) > block]
    if later and owns_lines(later[0]):
        return Insert(later[0], (block,))
    return Insert(leading[-1], (block if own else f"\n{block}",), below=True)


def _imports_own_module(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.Import | ast.ImportFrom):
        return False
    module, name = module_of(statement), getattr(statement, "module", None) or statement.names[0].name
    return bool(module.program.imports.resolve(module.path, name, 0))


def retire_import(changes: Changes, call: ast.Call) -> None:
    """A switch no longer needs its import. This is for one that shares a line with other names."""
    mention = next(each for each in ast.walk(call.func) if isinstance(each, ast.Name))
    for alias in imports_of_switch(module_of(call)):
        if (
            mention.id == bound_name(alias)
            and isinstance(parent(alias), ast.ImportFrom)
            and not _is_own_block(_whole_import(alias))
        ):
            changes.retire(alias, mention)


def unused_imports(module: Module) -> Changes:
    """Take out each import of the module that nothing reads. Our comments and blank lines go with it."""
    changes = Changes()
    unused = (_whole_import(alias) for alias in imports_of_switch(module) if not _is_read(alias))
    for statement in filter(_is_own_block, unused):
        changes.change(_erased(statement))
    return changes


def _is_read(alias: ast.alias) -> bool:
    mentions = module_of(alias).names[bound_name(alias) or ""]
    return any(isinstance(getattr(each, "ctx", None), ast.Load) for each in mentions)


def _whole_import(alias: ast.alias) -> ast.stmt:
    """The import statement, or the `if` or `try` around it that does nothing else."""
    found = [each for each in takewhile(_only_imports_switch, ancestors(parent(alias))) if isinstance(each, ast.stmt)]
    whole = found[-1] if found else parent(alias)
    assert isinstance(whole, ast.stmt)
    return whole


def _only_imports_switch(node: ast.AST) -> bool:
    if not isinstance(node, ast.If | ast.Try):
        return False
    simple = [each for each in ast.walk(node) if isinstance(each, ast.stmt) and not isinstance(each, ast.If | ast.Try)]
    return all(_OWN_STATEMENT.fullmatch(ast.unparse(each)) for each in simple)


def _is_own_block(statement: ast.stmt) -> bool:
    """Whether an import is as `add_import` writes it: at the top level, on lines of its own, and for one name."""
    is_single = len(getattr(statement, "names", ())) <= 1
    return is_single and isinstance(parent(statement), ast.Module) and owns_lines(statement)


def _erased(statement: ast.stmt) -> Erase:
    """The statement goes with the blank lines that were added with it."""
    imports = ast.Import | ast.ImportFrom
    earlier = neighbours(statement, -1)
    # Helpers may have been written in between since.
    if not any(isinstance(each, imports) for each in earlier) or isinstance(earlier[0], Def | ast.ClassDef):
        return Erase(statement, side=1)
    starts_a_group = isinstance(statement, imports) and any(
        isinstance(each, imports) and each.lineno == (statement.end_lineno or 0) + 1
        for each in neighbours(statement, 1)
    )
    return Erase(statement, side=0 if starts_a_group else -1)
