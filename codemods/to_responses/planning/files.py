"""One file's changes, with the imports and helpers that they need, rendered as bytes."""

import re
from collections.abc import Callable, Iterable

from to_responses.python.index.module import Module
from to_responses.rewrite import import_order, imports, placement
from to_responses.rewrite.folding import simplified
from to_responses.rewrite.operations import Operation, Retire, Symbol
from to_responses.rewrite.placement import Definitions, Home
from to_responses.test_doubles.find.suspects import sdk_is_stubbed


class FileRewrite:
    """`shared` gives the definitions of a shared helper module, by its path and a file that uses it."""

    def __init__(
        self, module: Module, changes: Iterable[Operation], shared: Callable[[str, Module], Definitions]
    ) -> None:
        from to_responses.rewrite.transform.regions import Regions

        self.module = module
        self.shared = shared
        self.regions = Regions(module)
        changes = list(changes)
        self.retired = [each for each in changes if isinstance(each, Retire)]
        self.operations = simplified(each for each in changes if not isinstance(each, Retire))
        self.symbols = self._surviving_symbols()
        needy = [each.node for each in self.operations if any(part in self.symbols for part in each.parts)]
        self.first_use = min((module.text.span(each).start for each in needy), default=len(module.text.code))
        self.home: Home | None = placement.home_of(module, self.first_use) if needy else None
        wants_helper = any(not each.module for each in self.symbols)
        if wants_helper and not self.home:
            # Inline helpers stand below the leading imports, so a later import comes too late for them.
            leading = imports.leading_imports(module, self.first_use)
            self.first_use = max((module.text.span(each).end for each in leading), default=0)
        self.names = imports.Imports(module, self.first_use, imports.unused(self.retired))
        typed = wants_helper and placement.imports_sdk(module) and not sdk_is_stubbed(module.program)
        self.inline = Definitions(self.names, typed)

    def _surviving_symbols(self) -> list[Symbol]:
        """The symbols in the new code. Those in code that another change drops need no import."""
        from to_responses.rewrite.transform.transformer import edits

        every = list(dict.fromkeys(part for each in self.operations for part in each.parts if isinstance(part, Symbol)))
        trial = edits(self.regions, self.operations, lambda each: f"é{every.index(each)}é") if every else []
        return [every[int(index)] for index in re.findall(r"é(\d+)é", " ".join(new for *_, new in trial))]

    def name(self, symbol: Symbol) -> str:
        if symbol.module:
            return self.names.name(symbol.module, symbol.name)
        if self.home:
            return self.names.name(self.home.source, self.shared(self.home.path, self.module).name(symbol.name))
        return self.inline.name(symbol.name)

    def render(self) -> bytes:
        from to_responses.rewrite.transform.transformer import edits

        module, local = self.module, {each: self.name(each) for each in self.symbols}
        retired, definitions = [each.node for each in self.retired], self.inline.code()
        if definitions and module.path.rpartition("/")[2].startswith("responses_helpers"):
            head = [
                *import_order.head(module, self.names, retired),
                import_order.below(module.tree.body[-1], definitions),
            ]
        else:
            head = list(import_order.head(module, self.names, retired, definitions))
        operations = [*simplified(head), *self.operations]
        return module.document.render(edits(self.regions, operations, lambda each: local.get(each, each.name)))
