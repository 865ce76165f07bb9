"""One keyword of a request where it is written: on a call, in a dict, or in an assignment to a key."""

import ast
from collections.abc import Iterable
from dataclasses import dataclass

from to_responses.python.flow.purity import is_pure
from to_responses.python.flow.values import Entry
from to_responses.python.source.nodes import parent, statement_of
from to_responses.python.source.shapes import string
from to_responses.rewrite.changes import Code, code
from to_responses.rules.base import Draft, Reason

SIDE_EFFECT = Reason("chat-keyword", "Dropping {name} would skip what its value does. Compute it before the call.")


def helper(name: str, parts: Iterable[str]) -> str:
    """How a template asks for a helper with only some of its optional parts."""
    return f"${name}[{','.join(sorted(parts))}]"


@dataclass(frozen=True)
class Slot:
    draft: Draft
    entry: Entry

    @property
    def name(self) -> str:
        return str(self.entry.key)

    @property
    def value(self) -> ast.expr:
        return self.entry.value

    @property
    def container(self) -> ast.Call | ast.Dict | None:
        """The call or dict display that has the keyword among its items."""
        site = self.entry.site
        above = parent(site) if isinstance(site, ast.keyword) else site if isinstance(site, ast.Dict) else None
        return above if isinstance(above, ast.Call | ast.Dict) else None

    @property
    def key(self) -> ast.AST | None:
        match site := self.entry.site:
            case ast.Dict():
                return site.keys[site.values.index(self.value)]
            case ast.Subscript():
                return site.slice if isinstance(parent(site), ast.Assign) else None
            case ast.Call():
                return site.args[0] if isinstance(parent(site), ast.Expr) else None
        return site

    @property
    def editable(self) -> bool:
        key = self.key
        if isinstance(key, ast.IfExp):
            return {string(key.body), string(key.orelse)} == {"max_tokens", "max_completion_tokens"}
        lone = len(getattr(parent(self.entry.site), "targets", ())) < 2
        return lone and (isinstance(key, ast.keyword) or string(key) is not None)

    def rename(self, name: str) -> None:
        if isinstance(key := self.key, ast.keyword | ast.Constant):
            self.draft.rename(key, name)
        elif key:
            self.draft.replace(key, f'"{name}"')

    def drop(self) -> None:
        if self.container:
            self.draft.drop(self.entry.site if isinstance(self.entry.site, ast.keyword) else self.value)
        else:
            self.draft.remove(statement_of(self.entry.site))

    def discard(self) -> None:
        """Drop a keyword whose value is then not evaluated anywhere."""
        if not is_pure(self.value):
            self.draft.hold(SIDE_EFFECT, name=self.name)
        self.drop()

    def convert_with(self, name: str, parts: Iterable[str] = ()) -> None:
        """Have a helper convert the value at run time."""
        self.draft.moved.converted.add(self.name)
        self.draft.wrap(self.value, f"{helper(name, parts)}(@)")

    def add_beside(self, name: str, value: Code | str) -> None:
        """Add another keyword to the same call or dict."""
        assert self.container
        template = f'"{name}": @' if isinstance(self.container, ast.Dict) else f"{name}=@"
        self.draft.add(self.container, code(template, code(value) if isinstance(value, str) else value))

    def beside(self, name: str) -> "Slot | None":
        """Another keyword of the same call or dict."""
        others = (Slot(self.draft, each) for each in self.draft.site.request.entries.get(name, ()))
        return next((each for each in others if self.container and each.container is self.container), None)
