"""The new bytes of the files that a patch changes: their operations, with the imports and helpers that those need."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from textwrap import indent

from to_responses.chat.own_helpers import MODULE_NAME, spellings
from to_responses.model import FileChange
from to_responses.planning import styles
from to_responses.project.conventions import Conventions
from to_responses.python.flow.enumeration import has_listed_members
from to_responses.python.index.module import Module, scope_of
from to_responses.python.index.program import Program
from to_responses.rewrite import import_order, imports
from to_responses.rewrite.changes import Changes
from to_responses.rewrite.folding import simplified
from to_responses.rewrite.helping import placement
from to_responses.rewrite.helping.copies import copies
from to_responses.rewrite.helping.definitions import Definitions
from to_responses.rewrite.helping.namesakes import Namesakes
from to_responses.rewrite.helping.placement import Home, Need
from to_responses.rewrite.helping.styling import Style
from to_responses.rewrite.imports import Imports
from to_responses.rewrite.layout import laid_out
from to_responses.rewrite.operations import Comment, Insert, Operation, Retire, Symbol, Uncomment

HEADER = '"""Helpers for the OpenAI Responses API. Written by to-responses; yours to change."""'
_EITHER_WAY = "if __package__:\n    {}\nelse:\n    {}  # type: ignore"
_HIDDEN = '''def {0}():  # type: ignore
    """Helpers for the Responses API, kept apart from this module's own members."""
{1}

    return SimpleNamespace({2})


{0} = {0}()  # type: ignore'''


class Unrenderable(Exception):
    """A file's changes could not be made. The flows that change `modules` are the cause."""

    def __init__(self, path: str, modules: Sequence[Module], cause: Exception) -> None:
        self.path = path
        self.modules = modules
        self.cause = cause


@contextmanager
def _blaming(path: str, *modules: Module) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise Unrenderable(path, modules, error) from error


def render(
    program: Program, conventions: Conventions, changes: Mapping[Module, Iterable[Operation]], compiles: bool = True
) -> tuple[dict[str, bytes], set[str], set[str]]:
    """Each file's new bytes, the helpers that were written, and every module that they could have gone in."""
    files: dict[str, FileRewrite] = {}
    for module, operations in changes.items():
        with _blaming(module.path, module):
            files[module.path] = FileRewrite(module, operations)
    needs = {each.module: each.need for each in files.values() if each.need.symbols}
    options = placement.options_for(needs)
    homes = placement.assign(needs, options)
    namesakes = Namesakes(program, homes)
    users = namesakes.users
    new: dict[str, bytes] = {}
    shared: dict[str, Definitions] = {}
    for path, modules in users.items():
        with _blaming(path, *modules):
            wanted = [symbol for each in modules for symbol in files[each.path].need.symbols]
            wanted += namesakes.inherited[path]
            host = program.module(path)
            style = styles.for_module(path, host, modules, conventions)
            if host and host.tree.body:
                shared[path] = files.setdefault(path, FileRewrite(host, [])).define(style, wanted, at_end=True)
            else:
                shared[path] = Definitions(Imports(None), style, wanted)
                new[path] = (host.text.code.encode() if host else b"") + _new_module(shared[path])
    written = {name for each in shared.values() for name in each.sources}
    for path, file in files.items():
        with _blaming(path, file.module, *users.get(path, ())):
            if home := homes.get(file.module):
                file.import_helpers(home, shared[home.path].local)
            if path not in shared and ((file.need.symbols and not home) or file.is_outdated):
                written.update(file.define(styles.inline(file.module, conventions), uses_them=not home).sources)
            new[path] = file.render(compiles)
    only_marked = {path for path, file in files.items() if not file.changes_code}
    return laid_out(program, conventions, new, only_marked), written, namesakes.places.union(*options.values())


def rewritten(module: Module, changes: Changes) -> FileChange:
    """One file after changes that need no helper."""
    new = FileRewrite(module, [change for _, change in changes.changes]).render()
    return FileChange(module.path, module.program.project.read(module.path), new)


def _new_module(definitions: Definitions) -> bytes:
    names = definitions.names
    if definitions.style.postponed and " | None" in definitions.code():
        names.name("__future__", "annotations")
    head = "\n\n".join(filter(None, [HEADER, import_order.block(names, names.sources)]))
    return f"{head}\n\n\n{definitions.code()}\n".encode()


class FileRewrite:
    def __init__(self, module: Module, changes: Iterable[Operation]) -> None:
        from to_responses.rewrite.transform.editor import Editor  # It loads LibCST.

        self.module = module
        self._editor = Editor(module)
        changes = list(changes)
        self._retired = [each for each in changes if isinstance(each, Retire)]
        self._operations = simplified(each for each in changes if not isinstance(each, Retire))
        self._symbols = self._editor.symbols(self._operations)
        needy = [each.node for each in self._operations if any(part in self._symbols for part in each.parts)]
        starts = [module.text.span(each).start for each in needy]
        self.need = Need([each for each in self._symbols if not each.module], min(starts, default=sys.maxsize))
        self._names = Imports(module, self.need.before, imports.unused(self._retired))
        self._helpers: dict[str, str] = {}
        """What each helper is called here."""
        self._inline = ""
        self._more: list[Operation] = []

    @property
    def changes_code(self) -> bool:
        return bool(self._more) or not all(isinstance(each, Comment | Uncomment) for each in self._operations)

    @property
    def is_outdated(self) -> bool:
        return any(each.parts is not None and not each.is_current for each in copies(self.module))

    def import_helpers(self, home: Home, local: Mapping[str, str]) -> None:
        """Import the helpers by name; or their module, if code that lists this file's members would meet them."""
        names = Imports(self.module) if home.as_script else self._names
        package, dot, name = home.source.rpartition(".")
        package += dot * (not package.strip("."))
        is_qualified = has_listed_members(self.module)
        earlier = _imported_either_way(self.module) if home.as_script else {}
        for helper in (each.name for each in self.need.symbols):
            if local[helper] in earlier:
                self._helpers[helper] = earlier[local[helper]]
            elif is_qualified:
                self._helpers[helper] = f"{names.name(package, name)}.{local[helper]}"
            else:
                self._helpers[helper] = names.name(home.source, local[helper], *spellings(helper))
        if home.as_script and names.sources:
            line = names.line(package if is_qualified else home.source)
            block = _EITHER_WAY.format(line, line.replace("from . ", "").replace("from .", "from "))
            leading = imports.leading_imports(self.module, self.need.before)
            self._more.append(
                Insert(leading[-1], (f"\n{block}",), below=True) if leading else import_order.at_top(self.module, block)
            )

    def define(
        self, style: Style, others: Sequence[Symbol] = (), uses_them: bool = True, at_end: bool = False
    ) -> Definitions:
        """Write the helpers that this file needs, and those that `others` import from it."""
        module, own = self.module, self.need.symbols if uses_them else []
        if own and not others and not copies(module) and has_listed_members(module):
            return self._hide(style)
        at_end = at_end and not own
        if copies(module):
            self._names.before = min(self._names.before, module.text.span(copies(module)[0].node).start)
        elif not at_end:
            # Inline helpers stand below the leading imports, so a later import comes too late for them.
            leading = imports.leading_imports(module, self.need.before)
            self._names.before = max((module.text.span(each).end for each in leading), default=0)
        definitions = Definitions(self._names, style, [*own, *others])
        self._helpers.update({each.name: definitions.local[each.name] for each in own})
        if copies(module):
            more = list(definitions.beside_copies())
            self._more += [each for each in more if not isinstance(each, Retire)]
            self._retired += [each for each in more if isinstance(each, Retire)]
            self._names.leaving = [each for each in imports.unused(self._retired) if each not in self._names.used]
        elif at_end:
            self._more.append(import_order.below(module.tree.body[-1], definitions.code()))
        else:
            self._inline = definitions.code()
        return definitions

    def _hide(self, style: Style) -> Definitions:
        """Helpers that can only stand in a file whose members are listed go in one object that is not a function."""
        definitions = Definitions(Imports(None), style, self.need.symbols)
        inner, holder = definitions.names, self._names.claim(f"_{MODULE_NAME}")
        inner.name("types", "SimpleNamespace")
        offered = dict.fromkeys(each.name for each in self.need.symbols)
        body = "\n\n".join([import_order.block(inner, inner.sources), definitions.code().replace("\n\n\n", "\n\n")])
        self._inline = _HIDDEN.format(holder, indent(body, "    "), ", ".join(f"{each}={each}" for each in offered))
        self._helpers = {each: f"{holder}.{each}" for each in offered}
        return definitions

    def render(self, compiles: bool = True) -> bytes:
        names = self._names
        local = {
            each: names.name(each.module, each.name) if each.module else self._helpers[each.name]
            for each in self._symbols
        }
        retired = [each.node for each in self._retired]
        head = import_order.head(self.module, names, retired, self._inline, early=bool(copies(self.module)))
        operations = [*simplified([*head, *self._more]), *self._operations]
        data = self.module.document.render(self._editor.edits(operations, local))
        if compiles and (errors := self.module.document.new_errors(data)):
            raise SyntaxError(errors[0])
        return data


def _imported_either_way(module: Module) -> dict[str, str]:
    """The helpers that an earlier run imported under `if __package__:`, and their names here."""
    found = (each for each in module.imports if getattr(each, "module", "") == MODULE_NAME and each.col_offset)
    return {
        alias.name: alias.asname or alias.name
        for each in found
        if scope_of(each) is module.scope
        for alias in each.names
    }
