"""The helpers of one file: those that it gets, and those of an earlier run that are brought up to date."""

import ast
from collections.abc import Iterable, Iterator

from to_responses.chat.own_helpers import helpers, released, spellings
from to_responses.python.index.closures import closure
from to_responses.python.index.module import module_of
from to_responses.python.names.variables import variable
from to_responses.python.source.nodes import inside, parent
from to_responses.rewrite import import_order
from to_responses.rewrite.helping.copies import Copy, copies, shape
from to_responses.rewrite.helping.parts import Parts, all_parts, cut, needs
from to_responses.rewrite.helping.styling import Style, styled
from to_responses.rewrite.imports import Imports
from to_responses.rewrite.operations import Insert, Operation, Remove, Replace, Retire, Symbol, Uncomment, Verbatim


def parts_for(symbols: Iterable[Symbol]) -> Parts:
    return frozenset().union(*(all_parts(each.name) if each.parts is None else each.parts for each in symbols))


class Definitions:
    """`local` says what each helper is called in the file, and `sources` has those that are written anew."""

    def __init__(self, names: Imports, style: Style, wanted: Iterable[Symbol]) -> None:
        self.names = names
        self.style = style
        self.copies = copies(names.module) if names.module else []
        fixed = self._fixed()
        self._ours = {each.name: each for each in self.copies if each not in fixed}
        self._theirs = {each.name: each for each in fixed}
        offered = [each for each in self._ours.values() if each.name in helpers() and not _is_internal(each)]
        wanted = list(wanted)
        self._parts = parts_for(wanted).union(*(each.parts or () for each in self._ours.values()))
        self.local: dict[str, str] = {}
        self.sources: dict[str, str] = {}
        for name in (*(each.name for each in wanted), *(each.name for each in offered)):
            self._add(name)

    def _fixed(self) -> list[Copy]:
        """The copies that must stay as they are: edited ones, and the old internals that those or other code read."""
        outdated = [each for each in self.copies if not each.is_current]
        gone = [each for each in outdated if each.name not in helpers() and not _is_internal(each)]
        starts = [each.local for each in (*gone, *(each for each in self.copies if each.parts is None))]
        starts += [each.local for each in outdated if _is_internal(each) and self._is_read_by_others(each)]
        read = {each.local: _reads(each.node) for each in self.copies}
        internals = {each.local for each in outdated if _is_internal(each)}
        reached = closure(starts, lambda local: read[local] & internals)
        return [each for each in self.copies if each.local in reached]

    def _is_read_by_others(self, copy: Copy) -> bool:
        module = module_of(copy.node)
        mentions = module.names[copy.local]
        importers = module.program.graph.importers(module.path)
        return any(not any(inside(each, other.node) for other in self.copies) for each in mentions) or any(
            copy.local in module.program.facts(path).names for path in importers
        )

    def _is_enough(self, name: str) -> bool:
        """Whether the user's edited copy, with the copies that it calls, has all that is needed."""
        theirs = self._theirs.get(name)
        called = (each for each in needs(name, self._parts) if each not in self._ours)
        return theirs is not None and theirs.serves(self._parts) and all(map(self._is_enough, called))

    def _add(self, name: str) -> str:
        if name in self.local:
            return self.local[name]
        source, copy = cut(name, self._parts), self._ours.get(name)
        if not copy and self._is_enough(name):
            copy = self._theirs[name]
        self.local[name] = copy.local if copy else self.names.claim(*spellings(name))
        if not copy or (name in self._ours and copy.shape != shape(source)):
            self.sources[name] = styled(helpers()[name], source, self.style, self.names, self._add)
        else:
            for each in needs(name, self._parts):
                if each in self._ours:
                    self._add(each)
        return self.local[name]

    def code(self, names: Iterable[str] | None = None) -> str:
        chosen = set(self.sources if names is None else names)
        return "\n\n\n".join(self.sources[name] for name in helpers() if name in chosen)

    def beside_copies(self) -> Iterator[Operation]:
        """The changes to a file that has helpers already. A new one goes above those that may need it."""
        order = list(helpers())
        read_by_theirs = {name for each in self._theirs.values() for name in _reads(each.node)}
        for name, copy in self._ours.items():
            if name in self.sources:
                yield Replace(copy.node, (Verbatim(self.sources[name]),))
                yield from _let_go(copy)
            elif name not in self.local and not copy.is_current and copy.local not in read_by_theirs:
                yield Remove(copy.node)
                yield from _let_go(copy)
        last = []
        for name in (each for each in order if each in self.sources and each not in self._ours):
            if later := [each for each in self.copies if each.name in order[order.index(name) + 1 :]]:
                yield Insert(later[0].node, (Verbatim(self.sources[name] + "\n\n"),))
            else:
                last.append(name)
        if last:
            yield import_order.below(self.copies[-1].node, self.code(last))


def _is_internal(copy: Copy) -> bool:
    return copy.name.startswith("_") or copy.name.isupper()


def _reads(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def _let_go(copy: Copy) -> Iterator[Operation]:
    """The imports that only an outdated copy needed go with it, and so do the comments that we wrote in it."""
    module = module_of(copy.node)
    for mention in (each for each in ast.walk(copy.node) if isinstance(each, ast.Name)):
        aliases = (each for each in variable(mention).bindings if isinstance(parent(each), ast.ImportFrom))
        yield from (Retire(each, mention) for each in aliases if parent(parent(each)) is module.tree)
    text = module.text
    written = "".join(each[copy.name].source for each in (helpers(), released()) if copy.name in each)
    for comment in text.comments(text.span(copy.node)):
        if text.starts_line(comment.start) and text[comment] in written:
            yield Uncomment(module.tree, text.line_of(comment.start))
