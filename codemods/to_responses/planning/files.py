"""One file's changes, with the imports and helpers that they need, rendered as bytes."""

import ast
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from to_responses.python.index.module import Module
from to_responses.python.source.nodes import parent
from to_responses.python.source.text import Span
from to_responses.rewrite import imports, markers, placement, statements
from to_responses.rewrite.changes import Add, Change, Drop, Fold, Remove, Retain, Retire, span
from to_responses.rewrite.edits import Edit, Renderer, Replacement, Symbol, Verbatim, insertion
from to_responses.rewrite.folding import Folding
from to_responses.rewrite.items import Bracketed, change_items
from to_responses.rewrite.labels import kept_labels
from to_responses.rewrite.placement import Definitions, Home
from to_responses.test_doubles.stubs import sdk_is_stubbed


class FileRewrite:
    """`shared` gives the definitions of a shared helper module, by its path and a file that uses it."""

    def __init__(self, module: Module, changes: Iterable[Change], shared: Callable[[str, Module], Definitions]) -> None:
        self.module = module
        self.shared = shared
        changes = list(dict.fromkeys(changes))
        self.retired = [each for each in changes if isinstance(each, Retire)]
        self.leaving = imports.unused(self.retired)
        self.edits = list(_edits(module, changes))
        self.edits += list(kept_labels(module, self.edits))
        needy = [each.span.start for each in self.edits if any(isinstance(part, Symbol) for part in each.parts)]
        self.first_use = min(needy, default=len(module.text.code))
        self.home: Home | None = placement.home_of(module, self.first_use) if needy else None
        wants_helper = any(isinstance(part, Symbol) and not part.module for each in self.edits for part in each.parts)
        if wants_helper and not self.home:
            # Inline helpers stand below the leading imports, so a later import comes too late for them.
            self.first_use = max(
                (span(each).end for each in imports.leading_imports(module, self.first_use)), default=0
            )
        self.names = imports.Imports(module, self.first_use, self.leaving)
        typed = wants_helper and placement.imports_sdk(module) and not sdk_is_stubbed(module.program)
        self.inline = Definitions(self.names, typed)

    def name(self, symbol: Symbol) -> str:
        if symbol.module:
            return self.names.name(symbol.module, symbol.name)
        if self.home:
            return self.names.name(self.home.source, self.shared(self.home.path, self.module).name(symbol.name))
        return self.inline.name(symbol.name)

    def render(self) -> bytes:
        text = self.module.text
        # The first rendering finds the names that the surviving edits need.
        replacements = Renderer(text, self.edits, self.name).replacements()
        if head := list(self._head()):
            replacements = Renderer(text, [*self.edits, *head], self.name).replacements()
        return self.module.document.render(_minimal(text.code, _with_lost_comments(self.module, replacements)))

    def _head(self) -> Iterator[Edit]:
        """The changes to the imports, and the helpers below them."""
        yield from self.names.extend_existing()
        lines = self.names.lines()
        yield from self._replace_retired(lines)
        text, leading = self.module.text, imports.leading_imports(self.module, self.first_use)
        below = self.inline.code()
        if not lines and not below:
            return
        if not leading:
            start = imports.top_of(self.module) if self.module.tree.body else 0
            block = "\n\n\n".join(filter(None, ["\n".join(lines.values()), below]))
            yield insertion(start, Verbatim(f"{block}\n\n\n"), layer=2)
            return
        for source, line in lines.items():
            yield self._import_line(leading, source, line)
        if below:
            last = (
                self.module.tree.body[-1]
                if self.module.path.rpartition("/")[2].startswith("responses_helpers")
                else leading[-1]
            )
            end = text.line_end(span(last).end)
            gap = len(text.code[end : end + 3]) - len(text.code[end : end + 3].lstrip("\n"))
            ends_cell = text.skip(end) >= len(text.code) or self.module.document.cell_of(
                text.skip(end)
            ) != self.module.document.cell_of(end)
            yield insertion(end, Verbatim(f"\n\n\n{below}" + "\n" * (0 if ends_cell else 3 - gap)), layer=-2)

    def _import_line(self, leading: list[ast.stmt], source: str, line: str) -> Edit:
        """Put an import with those of its own kind: the standard library's, the SDK's or the project's."""
        top, text = source.partition(".")[0], self.module.text
        ordinary = [each for each in leading if _top_name(each) != "__future__"]
        if top in sys.stdlib_module_names:
            peers = [each for each in leading if _top_name(each) in sys.stdlib_module_names and each in ordinary]
            if not peers and ordinary and text.starts_line(start := span(ordinary[0]).start):
                return insertion(start, Verbatim(f"{line}\n"), layer=2)
        else:
            peers = [each for each in leading if top == _top_name(each)]
        earlier = [
            each
            for each in peers
            if isinstance(each, ast.Import) or (getattr(each, "module", "") or "") < source.lstrip(".")
        ]
        if peers and not earlier and text.starts_line(start := span(peers[0]).start):
            return insertion(start, Verbatim(f"{line}\n"), layer=2)
        return insertion(text.line_end(span((earlier or leading)[-1]).end), Verbatim(f"\n{line}"))

    def _replace_retired(self, lines: dict[str, str]) -> Iterator[Edit]:
        """New SDK imports stand where the old ones did, which may be under TYPE_CHECKING or in a function."""
        old = list(dict.fromkeys(parent(each.alias) for each in self.retired))
        at_top = [each for each in old if isinstance(parent(each), ast.Module)]
        hosts = at_top[:1] or list({parent(each): each for each in old}.values())
        needed_at_top = self.inline.sources and not (at_top and span(at_top[0]).end <= self.first_use)
        new = [
            lines.pop(source) for source in list(lines) if hosts and source.startswith("openai") and not needed_at_top
        ]
        emptied = []
        for statement in old:
            assert isinstance(statement, ast.ImportFrom)
            leaving = [each for each in statement.names if each in self.leaving]
            added = f"\n{self.module.text.indent(span(statement).start)}".join(new if statement in hosts else ())
            if len(leaving) < len(statement.names):
                yield from imports.without(statement, leaving)
                yield from [statements.line_below(statement, (Verbatim(added),))] if added else []
            elif added:
                yield Edit(span(statement), (Verbatim(added),))
            else:
                emptied.append(statement)
        yield from statements.removals(emptied)


def _top_name(statement: ast.stmt) -> str:
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    name = "" if getattr(statement, "level", 0) else getattr(statement, "module", None) or statement.names[0].name
    return name.partition(".")[0]


def _edits(module: Module, changes: list[Change]) -> Iterator[Edit]:
    folding = Folding({each.test: each.value for each in changes if isinstance(each, Fold)})
    yield from folding.edits
    retained = {each.statement for each in changes if isinstance(each, Retain)}
    removed = [each.statement for each in changes if isinstance(each, Remove) and each.statement not in retained]
    yield from statements.removals([*folding.removed, *removed])
    items: dict[Bracketed, list[Drop | Add]] = defaultdict(list)
    for change in changes:
        if isinstance(change, Edit):
            yield change
        elif isinstance(change, Drop | Add):
            items[change.container].append(change)
    for container, found in items.items():
        dropped = [each.member for each in found if isinstance(each, Drop)]
        yield from change_items(module.text, container, dropped, [each.item for each in found if isinstance(each, Add)])


def _with_lost_comments(module: Module, replacements: list[Replacement]) -> list[Replacement]:
    """A comment in code that is gone moves above its statement."""
    text, written = module.text, "\n".join(new for _, _, new in replacements)
    rescued = []
    for start, end, _ in replacements:
        for comment in text.comments(Span(start, end)):
            if text[comment].rstrip() not in written and not markers.is_marker(text[comment]):
                leader = statements.line_leader(_statement_at(module, text.skip(start)))
                at = text.line_start(statements.start_of(leader))
                at = next((text.line_start(each[0]) for each in replacements if each[0] < at < each[1]), at)
                rescued.append((at, at, f"{text.indent(at)}{text[comment].rstrip()}\n"))
    return sorted([*rescued, *replacements], key=lambda each: each[:2]) if rescued else replacements


def _statement_at(module: Module, offset: int) -> ast.stmt:
    found, candidates = module.tree.body[0], list[ast.AST](module.tree.body)
    while candidates:
        holding = [
            each
            for each in candidates
            if isinstance(each, ast.match_case) or span(each).start <= offset < span(each).end
        ]
        found = next((each for each in holding if isinstance(each, ast.stmt)), found)
        blocks = ast.stmt | ast.ExceptHandler | ast.match_case
        candidates = [child for each in holding for child in ast.iter_child_nodes(each) if isinstance(child, blocks)]
    return found


def _minimal(code: str, replacements: list[Replacement]) -> list[Replacement]:
    """Join touching replacements, and drop those that change nothing, such as a marker put back where it was."""
    joined: list[Replacement] = []
    for start, end, new in replacements:
        if joined and joined[-1][1] == start:
            start, _, before = joined.pop()
            new = before + new
        joined.append((start, end, new))
    return [(start, end, new) for start, end, new in joined if code[start:end] != new]
