"""Adding and removing imports, and choosing names that the file does not already use."""

import ast
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, count

from to_responses.python.flow import namespaces
from to_responses.python.index.module import Module, module_of
from to_responses.python.names.variables import variable, variables
from to_responses.python.source.nodes import bound_name, parent
from to_responses.rewrite.operations import Retire


class Imports:
    """The names that a file's new code needs. They must be bound before the offset `before`."""

    def __init__(self, module: Module | None, before: int = 0, leaving: Collection[ast.alias] = ()) -> None:
        self.module = module
        self.before = self.first_use = before
        self.wanted: dict[str, dict[str, str]] = defaultdict(dict)
        self.taken: set[str] = set(module.names) if module else set()
        self.leaving = list(leaving)
        self.used: set[ast.alias] = set()
        self.taken -= {bound_name(each) for each in leaving}

    def claim(self, *choices: str) -> str:
        """The first of some names that the file does not use yet."""
        numbered = (f"{choices[-1]}_{number}" for number in count(2))
        name = next(filter(self._is_free, chain(choices, numbered)))
        self.taken.add(name)
        return name

    def name(self, source: str, name: str, *otherwise: str) -> str:
        """What `name` from `source` is called in the file. `otherwise` are names to try if that one is taken."""
        if source == "builtins" and not self._binds(name):
            return name
        for alias in self.existing(source):
            if alias.name == name and len(self._everywhere(alias)) == 1:
                self.used.add(alias)
                return alias.asname or name
        if name not in self.wanted[source]:
            self.wanted[source][name] = self.claim(name, *otherwise or [_qualified(source, name)])
        return self.wanted[source][name]

    def _binds(self, name: str) -> bool:
        modules = [self.module, *self._sharing(name)] if self.module else []
        return any(each.bindings for module in modules for each in variables(module, name).values())

    def _is_free(self, name: str) -> bool:
        return name not in self.taken and not self._sharing(name)

    def _sharing(self, name: str) -> list[Module]:
        """The other files that use a name, and share this one's globals through `import *` or a notebook's `%run`."""
        if not self.module:
            return []
        program, path = self.module.program, self.module.path
        paths = {each for each in program.graph.importers(path) if "*" in program.facts(each).taken_names}
        paths.update(each for each in program.graph.naming(path) if each.endswith(".ipynb"))
        paths.update(program.graph.named(path) if self.module.document.is_notebook else ())
        paths.update(
            file
            for each in program.facts(path).imports
            if ("*", "*") in each.names
            for key in program.imports.resolve(path, each.source or "", each.level)
            if (file := program.imports.file_of(key))
        )
        return list(program.modules(sorted(paths.intersection(program.naming(name))))) if paths else []

    def existing(self, source: str) -> Iterator[ast.alias]:
        for statement in self.module.tree.body if self.module else ():
            if (
                not isinstance(statement, ast.Import | ast.ImportFrom)
                or module_of(statement).text.span(statement).end > self.before
            ):
                continue
            if "." * getattr(statement, "level", 0) + (getattr(statement, "module", None) or "") == source:
                yield from (each for each in statement.names if each not in self.leaving)

    def _everywhere(self, alias: ast.alias) -> list[ast.AST]:
        """Everything in the file that binds the alias's name, other than the same import again."""
        mentions = module_of(alias).names[bound_name(alias) or ""]
        again = [each for each in mentions if each is not alias and isinstance(each, ast.alias)]
        same = [each for each in again if getattr(parent(each), "module", "") == getattr(parent(alias), "module", "")]
        return [each for each in mentions if each not in same and not isinstance(getattr(each, "ctx", None), ast.Load)]

    def spelled(self, source: str) -> list[str]:
        """The names that are wanted from a source, as an import writes them."""
        names = sorted(self.wanted[source].items(), key=lambda each: sorted_as(each[0]))
        return [name if name == local else f"{name} as {local}" for name, local in names]

    def line(self, source: str) -> str:
        names = ", ".join(self.spelled(source))
        return f"from {source} import {names}" if source else f"import {names}"

    @property
    def sources(self) -> list[str]:
        return sorted(source for source, names in self.wanted.items() if names)


def _qualified(source: str, name: str) -> str:
    """`OpenAIResponse`, `TypingAny` or `builtin_list`."""
    package = "builtin" if source == "builtins" else source.partition(".")[0] or "own"
    if name[0].isupper():
        return ("OpenAI" if package == "openai" else package.title()) + name
    return f"{package}_{name}"


def sorted_as(name: str) -> tuple[bool, bool, str]:
    """Constants, then classes, then functions, as isort and ruff have them."""
    return not name.isupper(), not name[0].isupper(), name.lower()


def leading_imports(module: Module, before: int) -> list[ast.stmt]:
    """The top-level imports above `before` that come before the first definition, or go on to the SDK's own.

    Code above that may install or configure the SDK.
    """
    body = module.tree.body
    early = body[: bisect_right(body, before, key=lambda each: module.text.span(each).end)]
    sdk = next((each for each in early if is_sdk_import(each)), None)
    found: list[ast.stmt] = []
    for statement in early:
        if isinstance(statement, ast.Import | ast.ImportFrom):
            found.append(statement)
        elif found and (not sdk or sdk in found) and not isinstance(statement, ast.Expr | ast.If | ast.Try):
            break
    return [each for each in found if module.text.ends_line(module.text.span(each).end)]


def is_sdk_import(statement: ast.stmt) -> bool:
    aliases = statement.names if isinstance(statement, ast.Import | ast.ImportFrom) else []
    return any("openai" in (getattr(statement, "module", None) or each.name).split(".")[:2] for each in aliases)


def unused(retired: Iterable[Retire]) -> list[ast.alias]:
    """The imports that only retired mentions used."""
    mentions: dict[ast.alias, set[ast.AST]] = defaultdict(set)
    for each in retired:
        assert isinstance(each.node, ast.alias)
        mentions[each.node].add(each.mention)
    found = []
    for alias, gone in mentions.items():
        module, name = module_of(alias), bound_name(alias) or ""
        quoted = [each for each in module.strings if name in str(each.value) and not isinstance(parent(each), ast.Expr)]
        if gone.issuperset([*variable(alias).reads, *quoted]) and not namespaces.readers(module, name).may():
            found.append(alias)
    return found
