"""Imports, as seen from a parsed module."""

import ast

from to_responses.python.index.facts import Facts
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module


def imported_from(module: Module, node: ast.ImportFrom) -> list[str]:
    return module.whole.imports.resolve(module.path, node.module or "", node.level)


@remembered
def spellings(module: Module, name: str) -> list[str]:
    """The names that a module, or one of its classes, may go by: its own, and by `name as other` or `other = name`."""
    program, found = module.program, {name: [module.path]}
    for each in (pending := [name] if name.isidentifier() else []):
        for path in program.with_word(each):
            facts = program.facts(path)
            if (path in found[each] or imports_name(facts, each)) and facts.may_rename(each):
                for other in facts.renames.get(each, ()):
                    pending += [] if other in found else [other]
                    found.setdefault(other, []).append(path)
    return list(found)


def imports_name(facts: Facts, name: str) -> bool:
    """Whether a name is anywhere in a file's imports, or may come with `import *`."""
    return not facts.imported_words.isdisjoint((name, "*"))
