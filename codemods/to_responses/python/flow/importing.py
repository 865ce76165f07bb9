"""Imports, as seen from a parsed module."""

import ast

from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program


def imported_from(module: Module, node: ast.ImportFrom) -> list[str]:
    return module.whole.imports.resolve(module.path, node.module or "", node.level)


def import_lines(program: Program, path: str) -> bytes:
    lines = (
        ("" if each.source is None else f"from {'.' * each.level}{each.source} ")
        + "import "
        + ", ".join(a if a == b else f"{a} as {b}" for a, b in each.names)
        for each in program.facts(path).imports
    )
    return "\n".join(lines).encode()


def possible_importers(module: Module) -> list[str]:
    return module.whole.graph.importers(module.path)


@remembered
def spellings(module: Module, name: str) -> list[str]:
    """The names that a module, or one of its classes, may go by: its own, and by `name as other` or `other = name`."""
    program, found = module.program, {name: [module.path]}
    for each in (pending := [name] if name.isidentifier() else []):
        for path in program.having("names", each):
            if path in found[each] or imports_name(program, path, each):
                for other in program.facts(path).renames.get(each, ()):
                    pending += [] if other in found else [other]
                    found.setdefault(other, []).append(path)
    return list(found)


def imports_name(program: Program, path: str, name: str) -> bool:
    """Whether a name is anywhere in a file's imports, or may come with `import *`."""
    return any(
        each.takes(name) or any(name in dotted.split(".") for dotted in each.modules)
        for each in program.facts(path).imports
    )
