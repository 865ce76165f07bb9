"""The operations of one attempt."""

import ast
from collections.abc import Collection

from to_responses.python.names.variables import variable
from to_responses.rewrite.changes import Changes, Code, Symbol
from to_responses.rules.base import Draft
from to_responses.test_doubles.read.reading import Reading

NAMESPACE: Code = (Symbol("SimpleNamespace", "types"),)


class Rewrite(Reading, Changes):
    def __init__(self, drafts: list[Draft], given_up: Collection[ast.AST] = ()) -> None:
        Reading.__init__(self, drafts, given_up)
        Changes.__init__(self)
        self.left: list[ast.AST] | None = None
        """The assertions that are left to the user, while the rest of their tests is rewritten. None if none may be."""

    def retire_name(self, mention: ast.AST) -> None:
        """A name is no longer written here, so its import may go."""
        for alias in variable(mention).bindings if isinstance(mention, ast.Name) else ():
            if isinstance(alias, ast.alias):
                self.retire(alias, mention)
