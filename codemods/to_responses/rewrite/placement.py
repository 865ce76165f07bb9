"""Where helpers go: in one module that the file's own imports show how to reach, or else in the file itself."""

import ast
import builtins
import posixpath
import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from to_responses.chat.own_helpers import MODULE_NAME, defined_name, helper_name, helpers
from to_responses.python.index.files import folders_above
from to_responses.python.index.memo import remembered
from to_responses.python.index.module import Module
from to_responses.python.index.program import Program
from to_responses.python.names.variables import bindings_in
from to_responses.python.source.nodes import ancestors, parent
from to_responses.python.source.text import STRING_OR_COMMENT, Span, Text
from to_responses.rewrite.imports import Imports, is_sdk_import, leading_imports

HEADER = '"""Helpers for the OpenAI Responses API, written by to-responses. They are yours to change."""'


class Home(NamedTuple):
    """A shared module's path, and what a file must write after `from` to import it."""

    path: str
    source: str


def home_of(module: Module, before: int) -> Home | None:
    program = module.program
    if module.document.is_notebook or existing(module):
        return None
    homes = [home for statement in leading_imports(module, before) for home in reached_by(module, statement)]
    usable = [home for home in homes if _is_usable(module, home.path)]
    return min(usable, key=lambda home: (home.path not in program.project.sources, home.path.count("/")), default=None)


def reached_by(module: Module, statement: ast.stmt, name: str = MODULE_NAME) -> Iterable[Home]:
    """Where a module called `name` can be imported from, if the import `statement` works."""
    above = folders_above(module.path)
    if isinstance(statement, ast.ImportFrom) and statement.level:
        for folder in above[statement.level - 1 : statement.level]:
            yield Home(posixpath.join(folder, f"{name}.py"), "." * statement.level + name)
        return
    assert isinstance(statement, ast.Import | ast.ImportFrom)
    for dotted in (
        [statement.module or ""] if isinstance(statement, ast.ImportFrom) else [each.name for each in statement.names]
    ):
        top = dotted.partition(".")[0]
        keys = module.program.imports.resolve(module.path, dotted, 0)
        # A folder with no __init__.py may only share its name with an installed package.
        if len(keys) != 1 or not module.program.imports.file_of(keys[0]):
            continue
        root = keys[0][: -len(dotted)].rstrip("/")
        key = posixpath.join(root, top)
        if root not in above:
            continue
        if f"{key}.py" not in module.program.project.sources:
            if key in above or root == above[0]:
                yield Home(f"{key}/{name}.py", f"{top}.{name}")
        elif takes_top_level_module(module.program, root):
            yield Home(posixpath.join(root, f"{name}.py"), name)


@remembered
def takes_top_level_module(program: Program, folder: str) -> bool:
    """Whether a new module there is sure to be shipped, and cannot shadow one of the same name."""
    if program.files.is_package(folder) or program.files.is_installable(folder):
        return False
    outer = set(folders_above(folder)) if folder else set()
    shadows = any(posixpath.dirname(path) in outer and path.endswith(".py") for path in program.project.sources)
    copies_by_name = any(
        re.search(rb"(?mi)^\s*(COPY|ADD) [^\n]*\w\.py\b", program.project.read(path))
        for path in program.project.others
        if posixpath.basename(path).startswith("Dockerfile")
    )
    return not copies_by_name and not (folder and (shadows or program.mentioning("sys.path")))


def _is_usable(user: Module, path: str) -> bool:
    program = user.program
    if path == user.path or not program.project.writable(path):
        return False
    if path not in program.project.sources:
        return program.project.can_create(path)
    module = program.module(path)
    if not module or not existing(module):
        return False
    return imports_sdk(user) or sdk_is_required(program) or not imports_sdk(module)


def imports_sdk(module: Module) -> bool:
    return any(map(is_sdk_import, module.tree.body))


@remembered
def sdk_is_required(program: Program) -> bool:
    """False if the project imports openai only when needed, as it does with an optional dependency."""
    users = (path for path in program.having("names", "openai") if not program.is_test(path))
    return not any(_imports_sdk_late(module) for module in program.modules(users))


def _imports_sdk_late(module: Module) -> bool:
    nested = (each for each in module.imports if parent(each) is not module.tree and is_sdk_import(each))
    return any(not any(map(helper_name, ancestors(each))) for each in nested)


def existing(module: Module | None) -> dict[str, str]:
    """The helpers that a file already has, and what it calls them."""
    found = ((helper_name(each), defined_name(each)) for each in (module.tree.body if module else ()))
    return {helper: local for helper, local in found if helper and local}


class Definitions:
    """The helpers to be written into one file."""

    def __init__(self, names: Imports, typed: bool = True) -> None:
        self.names = names
        self.typed = typed
        self.local = existing(names.module)
        self.sources: dict[str, str] = {}

    def name(self, helper: str) -> str:
        """What a helper is called in the file. It is added, with all that it needs, if it is not there."""
        if helper not in self.local:
            self.local[helper] = self.names.claim(helper)
            found = helpers()[helper]
            self.sources[helper] = _renamed(found.source, lambda word: self._word(word, found.imports))
        return self.local[helper]

    def _word(self, word: str, imported: dict[str, str]) -> str:
        if word in helpers():
            return self.name(word)
        module = self.names.module
        if module and hasattr(builtins, word) and bindings_in(module.scope, word):
            return self.names.name("builtins", word)
        if word not in imported:
            return word
        if not self.typed and imported[word].startswith("openai"):
            return self.names.name("typing", "Any")
        return self.names.name(imported[word], word)

    def code(self) -> str:
        """The definitions, in the file's own quotes."""
        written = "\n\n\n".join(self.sources[name] for name in helpers() if name in self.sources)
        module = self.names.module
        if not module:
            return written
        if module.text.quote == "'":
            written = STRING_OR_COMMENT.sub(lambda match: re.sub(r'^"([^"\']*)"$', r"'\1'", match.group()), written)
        return written


def _renamed(source: str, rename: Callable[[str], str]) -> str:
    """Rename a definition and the names that it reads, but no field or keyword that is spelled the same."""
    text, (definition,) = Text(source), ast.parse(source).body
    name = defined_name(definition) or ""
    start = source.index(name, text.span(definition).start)
    reads = (each for each in ast.walk(definition) if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Load))
    pieces, done = [], 0
    for span in sorted([Span(start, start + len(name)), *map(text.span, reads)]):
        pieces += [source[done : span.start], rename(text[span])]
        done = span.end
    return "".join(pieces) + source[done:]
