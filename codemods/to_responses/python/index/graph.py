"""The import graph: which files each one loads, and so which can run together.

A node is a file, or a folder (with a final `/`) for all the modules under it, which code loads by computed names.
"""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property

from to_responses.project.paths import folders_above, is_under
from to_responses.project.walking import MODULE_SUFFIXES, SOURCE_SUFFIXES
from to_responses.python.index.closures import Closures, closure
from to_responses.python.index.files import Files
from to_responses.python.index.imports import Imports, module_key
from to_responses.python.index.test_code import is_plugin, is_surely_test, looks_like_test

_LOADERS = {
    "import_module", "__import__", "spec_from_file_location", "SourceFileLoader", "run_path", "run_module",
    "iter_modules", "walk_packages", "load_extension", "entry_points", "autodiscover_tasks",
}  # fmt: skip
_TAKE_A_NAME = {"import_module", "__import__", "run_module", "run_path", "load_extension"}
_METADATA = ("importlib", "importlib_metadata")
_FRAMEWORKS = {"django", "rest_framework", "homeassistant", "scrapy", "airflow"}
"""These load the project's modules by convention."""
_NOTEBOOK_RUNNERS = {"testbook", "nbclient", "nbformat", "nbconvert", "papermill", "importnb", "import_ipynb", "ipynb"}
_LOADER_SIGNS = (b"importlib", b"__import__", b"runpy", b"pkgutil", b"load_extension", b"entry_points", b"autodiscover")
_MODULE_IN_STRING = [
    re.compile(rb"""%b((?:\.\.?/)*+[\w/-]*+(?:[.:]\w[\w/-]*+)++)["']""" % quote) for quote in (b'"', b"'")
]
"""One for each quote, since `re` finds a literal start many times faster than a choice."""
_RUN_MAGIC = re.compile(rb"\n[ \t]*+(?:%run|%load|!python3?) +(?:-\S+ +)*(\x22[^\x22\n]+|'[^'\n]+|(?:\\ |\S)+)")


class Graph:
    def __init__(self, files: Files, imports: Imports) -> None:
        self._files = files
        self._imports = imports
        self._paths = frozenset(files.contents)
        self._loaders_in = cache(self._find_loaders_in)
        self._quoted = cache(self._find_quoted)
        self._files_named = cache(self._find_files_named)
        self._run_by_magic = cache(self._find_run_by_magic)
        self.imported = cache(self._imported)
        self.named = cache(self._named)
        self.importers = cache(self._importers)
        self.computed = cache(self._computed)
        self.is_test = cache(self._is_test)
        self.users = cache(self._users)
        self.together = cache(self._together)
        self._run_by = cache(lambda users, *more: self.loaded([*users, *more]))
        self._loads = cache(self._find_loads)
        self._loaded_by = cache(self._find_loaded_by)
        self._above = Closures(self._loaded_by, self._paths)
        self._below = Closures(self._loads, self._paths)
        self._below_tests = Closures(self._loads_for_tests, self._paths)

    def _imported(self, path: str) -> frozenset[str]:
        """The files that a file's import statements run, and the `__init__.py` of each package around it."""
        names = {(dotted, each.level) for each in self._files.facts[path].imports for dotted in each.modules}
        own = (posixpath.join(each, "__init__.py") for each in self._files.packages_above(path))
        found = {*own, *self._shadowing(path), *(file for name in names for file in self._files_of(path, *name))}
        return frozenset(found - {path})

    def _shadowing(self, path: str) -> frozenset[str]:
        """A script's neighbour, such as `trace.py`, is imported in place of the standard module of its name."""
        folder = posixpath.dirname(path)
        standard = () if self._files.is_package(folder) else self._files.facts[path].packages & sys.stdlib_module_names
        return self._paths.intersection(posixpath.join(folder, f"{name}.py") for name in standard)

    def _files_of(self, importer: str, dotted: str, level: int = 0) -> list[str]:
        """The module of a dotted name, or of the longest start of it that names one."""
        imports = self._imports
        while True:
            if found := [file for key in imports.resolve(importer, dotted, level) if (file := imports.file_of(key))]:
                return found
            if not dotted:
                return []
            dotted = dotted.rpartition(".")[0]
            if not dotted and not level:
                return []

    def named_by(self, path: str, text: str) -> list[str]:
        """The files that a string in a file may name: `pkg.mod.attr`, `mod:app`, `jobs/run.py`."""
        stem, suffix = posixpath.splitext(posixpath.basename(text))
        if suffix in SOURCE_SUFFIXES:
            return self._files_named(path, stem + suffix)
        return [] if "/" in text else self._modules_named(path, text)

    def _find_files_named(self, path: str, name: str) -> list[str]:
        """The nearest of the other files with a name."""
        found = [each for each in self._by_file_name.get(name, ()) if each != path]
        nearest = ([each for each in found if is_under(each, folder)] for folder in folders_above(path))
        return next(filter(None, nearest), [])

    def _modules_named(self, path: str, text: str) -> list[str]:
        """The modules that the start of a dotted string names. `models.yml` names none, unless one has a `yml`."""
        imports, parts = self._imports, text.strip(".").replace(":", ".").split(".")
        for length in range(len(text.strip(".").partition(":")[0].split(".")), 0, -1):
            keys = imports.resolve(path, ".".join(parts[:length]), may_be_itself=True)
            if found := [file for key in keys if (file := imports.file_of(key))]:
                return [file for file in found if length == len(parts) or self._may_have(file, parts[length])]
        return []

    def _may_have(self, path: str, name: str) -> bool:
        """Whether a module may have a name, or whatever fills a placeholder."""
        facts = self._files.facts[path]
        return (
            not re.fullmatch(r"[\w-]+", name)
            or "*" in facts.taken_words
            or any(self._files.with_text(each, [path]) and each in facts.names for each in (name, "__getattr__"))
        )

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._files.contents:
            found[posixpath.basename(path)].append(path)
        return found

    def _named(self, path: str) -> frozenset[str]:
        """The files that a file names in a string, or runs with a notebook's `%run`."""
        facts = self._files.facts[path]
        strings = {each for each in self._quoted(path) if self.named_by(path, each)}
        texts = [*(strings & facts.naming_strings if strings else ()), *self._run_by_magic(path)]
        texts += facts.naming_strings if self._loaders_in(path) else ()
        return frozenset(file for text in texts for file in self.named_by(path, text)) - {path}

    def _find_quoted(self, path: str) -> set[str]:
        data = self._files.contents[path]
        return set(map(bytes.decode, {each for pattern in _MODULE_IN_STRING for each in pattern.findall(data)}))

    def _find_run_by_magic(self, path: str) -> list[str]:
        found = _RUN_MAGIC.findall(b"\n" + self._files.contents[path]) if path.endswith(".ipynb") else []
        names = [each.decode(errors="replace").lstrip("\"'").replace("\\ ", " ") for each in found]
        # IPython adds `.py` to a path without a suffix, and Databricks finds a notebook by one.
        bare = [each for each in names if not each.endswith(tuple(SOURCE_SUFFIXES))]
        return [*names, *(each + suffix for each in bare for suffix in (".py", ".ipynb"))]

    def _find_loaders_in(self, path: str) -> set[str]:
        data, facts = self._files.contents[path], self._files.facts[path]
        may_load = any(map(data.__contains__, _LOADER_SIGNS)) and any(each.encode() in data for each in _LOADERS)
        named = _LOADERS & facts.names if may_load else set()
        # Without `importlib` or its backport, `entry_points` is a keyword of `setup()`.
        return named - {"entry_points"} if named and facts.imported_words.isdisjoint(_METADATA) else named

    def _computed(self, path: str) -> str | None:
        """The folder under which a file may load any module, by a computed name or through a framework."""
        facts = self._files.facts[path]
        is_by_name = any(
            name not in _TAKE_A_NAME or any(each.partition(",")[0] != '""' for each in facts.first_arguments(name))
            for name in self._loaders_in(path)
        )
        has_own_pages = "streamlit" in facts.packages and "navigation" in facts.names
        is_computed = is_by_name or has_own_pages or facts.packages & _FRAMEWORKS
        return self._reach_of(path) if is_computed else self._pages(path)

    def _pages(self, path: str) -> str | None:
        if "streamlit" in self._files.facts[path].packages:
            folder = posixpath.dirname(path)
            return folder if posixpath.basename(folder) == "pages" else posixpath.join(folder, "pages")
        return None

    def _reach_of(self, path: str) -> str:
        files = self._files
        return files.subproject(path) if looks_like_test(path, files.facts[path]) else files.import_root(path)

    def _fixture_files(self, path: str) -> list[str]:
        """What pytest loads for a test: each `conftest.py` above it, and the plugins of its sub-project."""
        files = self._files
        if not looks_like_test(path, files.facts[path]):
            return []
        above = (posixpath.join(folder, "conftest.py") for folder in folders_above(path))
        plugins = (each for each in self._plugins if is_under(path, files.subproject(each)))
        return [each for each in (*above, *plugins) if each in files.contents and each != path]

    @cached_property
    def _plugins(self) -> list[str]:
        return [path for path in self._mentioning.get("pytest", ()) if is_plugin(path, self._files.facts[path])]

    def _notebooks(self, path: str) -> list[str]:
        runs = not path.endswith(".ipynb") and self._files.facts[path].packages & _NOTEBOOK_RUNNERS
        return [each for each in self._files.under(self._reach_of(path)) if each.endswith(".ipynb")] if runs else []

    def _find_loads(self, node: str) -> frozenset[str]:
        if node.endswith("/"):
            under = (path for path in self._files.under(node[:-1]) if path.endswith(MODULE_SUFFIXES))
            return frozenset(path for path in under if not looks_like_test(path, self._files.facts[path]))
        folders = [] if (folder := self.computed(node)) is None else [f"{folder}/"]
        return self.imported(node).union(self.named(node), self._fixture_files(node), self._notebooks(node), folders)

    @cached_property
    def _mentioning(self) -> dict[str, list[str]]:
        """For each name of a module, the files that may load one of that name. For "", those that may load any."""
        found = defaultdict(list)
        for path, facts in self._files.facts.items():
            imported = (dotted for each in facts.imports for dotted in each.modules)
            words = set(re.findall(r"[\w-]+", " ".join([*imported, *self._quoted(path), *self._run_by_magic(path)])))
            words.update(posixpath.splitext(posixpath.basename(each))[0] for each in self._run_by_magic(path))
            if self._loaders_in(path):
                words |= {"", *facts.strings}
            elif not words.isdisjoint({*_FRAMEWORKS, *_NOTEBOOK_RUNNERS, "streamlit"}):
                words.add("")
            for word in words:
                found[word].append(path)
        return found

    @cached_property
    def _computing(self) -> dict[str | None, list[str]]:
        found = defaultdict(list)
        for path in self._mentioning.get("", ()):
            found[self.computed(path)].append(path)
        return found

    def _candidates(self, path: str) -> set[str]:
        folder, name = posixpath.split(path)
        stem = posixpath.basename(module_key(path)).removesuffix(".ipynb") or self._files.project.root.name
        found = set(self._mentioning.get(stem, ()))
        return found.union(self._files.under(folder)) if name in ("__init__.py", "conftest.py") else found

    def _importers(self, path: str) -> list[str]:
        """The files that import a file directly."""
        return sorted(each for each in self._candidates(path) if path in self.imported(each))

    def naming(self, path: str) -> list[str]:
        """The files that name a file in a string, or run it with a magic."""
        return sorted(each for each in self._candidates(path) if path in self.named(each))

    def loads_by_name(self, path: str) -> bool:
        return bool(self._loaders_in(path) or self._run_by_magic(path))

    def _find_loaded_by(self, node: str) -> frozenset[str]:
        if node.endswith("/"):
            return frozenset(self._computing.get(node[:-1], ()))
        candidates = self._candidates(node).union(
            self._mentioning.get("", ()) if node.endswith(".ipynb") else (),
            self._files.under(self._files.subproject(node)) if node in self._plugins else (),
        )
        loadable = node.endswith(MODULE_SUFFIXES) and not looks_like_test(node, self._files.facts[node])
        folders = [f"{each}/" for each in folders_above(node) if loadable and each in self._computing]
        return frozenset([*(each for each in candidates if node in self._loads(each)), *folders])

    def _is_test(self, path: str) -> bool:
        """Whether a file is test code: it looks like it, and so does every file that imports it."""
        facts = self._files.facts
        return is_surely_test(path, facts[path]) or (
            looks_like_test(path, facts[path])
            and all(looks_like_test(each, facts[each]) for each in self.importers(path))
        )

    def _users(self, path: str) -> frozenset[str]:
        """A file, and those that load it, directly or not."""
        return self._above.of([path])

    def loaded(self, paths: Iterable[str]) -> frozenset[str]:
        """Some files, and those that running them may load."""
        return self._below.of(paths)

    def run_by_tests(self, paths: Iterable[str], unused: frozenset[str] = frozenset()) -> frozenset[str]:
        """Like `loaded`, without the `unused` files."""
        if unused:
            return self._paths.intersection(closure(paths, lambda node: self._loads_for_tests(node) - unused))
        return self._below_tests.of(paths)

    def _loads_for_tests(self, node: str) -> frozenset[str]:
        """Streamlit runs a page for a test only if the test names it."""
        pages = None if node.endswith("/") else self._pages(node)
        return self._loads(node) - {f"{pages}/"} if pages else self._loads(node)

    def _library(self, path: str) -> list[str]:
        """Whoever installs a package may import any of its modules."""
        packages = self._files.packages_above(path)
        return [f"{packages[-1]}/"] if packages and self._files.is_installable(packages[-1]) else []

    def _together(self, path: str) -> frozenset[str]:
        """The files that can run in one process with a file."""
        return self._run_by(self.users(path), *self._library(path))

    def connected(self, paths: Iterable[str], ties: Callable[[str], Iterable[str]]) -> frozenset[str]:
        """The files that any chain of imports, in either direction, or of further `ties`, leads to from some files."""

        def neighbours(node: str) -> Iterable[str]:
            more = [] if node.endswith("/") else [*self._library(node), *ties(node)]
            return self._loads(node).union(self._loaded_by(node), more)

        return self._paths.intersection(closure(paths, neighbours))
