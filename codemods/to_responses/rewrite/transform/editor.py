"""From a file's operations to the edits of its text."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import libcst as cst

from to_responses.project.text import Edit
from to_responses.python.index.module import Module
from to_responses.rewrite.operations import Operation, Symbol
from to_responses.rewrite.transform.regions import Region, Regions
from to_responses.rewrite.transform.transformer import Transformer

_STAND_IN = "\N{GREEK SMALL LETTER SIGMA}symbol{}_"
_STAND_INS = re.compile(_STAND_IN.format(r"(\d+)"))


class Editor:
    """Symbols are written as stand-ins, and named last: what they are called depends on which of them survive."""

    def __init__(self, module: Module) -> None:
        self._regions = Regions(module)
        self._symbols: dict[Symbol, int] = {}
        self._done: dict[tuple[Region, tuple[Operation, ...]], str] = {}

    def symbols(self, operations: Sequence[Operation]) -> list[Symbol]:
        """The symbols in the new code. Those in code that another operation drops need no import."""
        found = _STAND_INS.findall(" ".join(self._transformed(operations).values()))
        every = list(self._symbols)
        return [every[int(index)] for index in dict.fromkeys(found)]

    def edits(self, operations: Sequence[Operation], names: Mapping[Symbol, str]) -> list[Edit]:
        transformed, every = self._transformed(operations), list(self._symbols)
        return [
            edit
            for region, code in transformed.items()
            for edit in region.edits(_STAND_INS.sub(lambda match: names[every[int(match[1])]], code))
        ]

    def _transformed(self, operations: Sequence[Operation]) -> dict[Region, str]:
        """The new code of each region. One whose operations are as they were is not transformed again."""
        regions = self._regions.cover(operations)
        targets: dict[cst.CSTNode, list[Operation]] = defaultdict(list)
        for operation in operations:
            targets[self._regions.target(operation)].append(operation)
        transformer = Transformer(self._regions, dict(targets), self._stand_in)
        found = {}
        for region in regions:
            key = region, tuple(each for node in region.spans if node in targets for each in targets[node])
            if key not in self._done:
                self._done[key] = region.tree.visit(transformer).code
            found[region] = self._done[key]
        return found

    def _stand_in(self, symbol: Symbol) -> str:
        return _STAND_IN.format(self._symbols.setdefault(symbol, len(self._symbols)))
