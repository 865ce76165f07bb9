"""Which of the project's files an import names."""

import posixpath
import re
import sys
from collections import defaultdict
from functools import cache

from to_responses.project.paths import folders_above, is_under
from to_responses.project.walking import MODULE_SUFFIXES
from to_responses.python.index.files import Files


def module_key(path: str) -> str:
    """`a/b` for both `a/b.py` and `a/b/__init__.py`."""
    if posixpath.basename(path) == "__init__.py":
        return posixpath.dirname(path)
    return path.rpartition(".")[0] if path.endswith(MODULE_SUFFIXES) else path


class Imports:
    """`installed` is a package that, like the standard library, no file below the root stands in for."""

    def __init__(self, files: Files, installed: str) -> None:
        self._files = files
        self._installed = installed
        self.file_of = cache(self._file_of)
        self._ending_in = cache(self._find_ending_in)
        self._absolute = cache(self._find_absolute)
        self._changes_path = cache(self._find_changes_path)
        self._put_on_path = cache(self._find_put_on_path)
        scripts = [path for path in files.contents if path.endswith(MODULE_SUFFIXES)]
        folders = {folder for each in set(map(posixpath.dirname, scripts)) for folder in folders_above(f"{each}/")}
        self._keys: dict[str, list[str]] = defaultdict(list)
        for key in sorted({*folders, *(path.rpartition(".")[0] for path in scripts)}):
            self._keys[posixpath.basename(key)].append(key)

    def has(self, name: str) -> bool:
        """Whether any module or folder has this name."""
        return name in self._keys

    def named(self, name: str) -> list[str]:
        return self._keys.get(name, [])

    def _file_of(self, key: str) -> str | None:
        """The file with a module's code. A namespace package has none."""
        candidates = (f"{key}/__init__.py".lstrip("/"), f"{key}.py", f"{key}.pyw")
        return next((path for path in candidates if path in self._files.contents), None)

    def submodule(self, key: str, name: str) -> str | None:
        child = posixpath.join(key, name)
        return child if child in self.named(name) else None

    def resolve(self, importer: str, dotted: str, level: int = 0, may_be_itself: bool = False) -> list[str]:
        """The keys of the project's modules that an import may name; none for a third-party one."""
        if level:
            above = folders_above(importer)
            return [posixpath.join(each, dotted.replace(".", "/")).rstrip("/") for each in above[level - 1 : level]]
        name = dotted.rpartition(".")[2]
        if name not in self._keys:
            return []
        itself = importer if importer.endswith(f"{name}.py") and not may_be_itself else ""
        changer = importer if self._changes_path(importer) else ""
        return self._absolute(importer.rpartition("/")[0], dotted, itself, changer)

    def _find_changes_path(self, path: str) -> bool:
        return b"sys.path" in self._files.contents[path] and "path" in self._files.facts[path].attributes

    def _find_absolute(self, folder: str, dotted: str, itself: str, changer: str) -> list[str]:
        """`changer` is the importer, if it changes `sys.path`."""
        files, tail, top = self._files, dotted.replace(".", "/"), dotted.partition(".")[0]
        roots = {root: key for root, key in self._ending_in(tail).items() if not itself or f"{key}.py" != itself}
        if top in sys.stdlib_module_names or top == self._installed:
            return [key for root, key in roots.items() if not root and self.file_of(key) and top == self._installed]
        above = folders_above(f"{folder}/") if folder else [""]
        near = [root for each in above for root in (each, posixpath.join(each, "src")) if root in roots]
        if near:
            outside_packages = [root for root in near if not files.is_package(root)]
            # A folder with no __init__.py yields to a real module of the same name.
            return [roots[min(outside_packages or near, key=lambda root: self.file_of(roots[root]) is None)]]
        # Anything else is on the path by other means: an editable install, or sys.path.
        real = {root: key for root, key in roots.items() if self.file_of(key)}
        reachable = {root: key for root, key in real.items() if changer or self._can_import(folder, root, top)}
        found = [key for root, key in reachable.items() if not files.is_package(root)]
        if changer and not found:
            found = [key for root, key in reachable.items() if self._may_put_on_path(changer, root)]
        return next(filter(None, ([key for key in found if is_under(key, each)] for each in above)), [])

    def _find_ending_in(self, tail: str) -> dict[str, str]:
        """The keys that end in a path, by the root from which each has it."""
        keys = (key for key in self._keys[posixpath.basename(tail)] if f"/{key}".endswith(f"/{tail}"))
        return {key[: -len(tail)].rstrip("/"): key for key in keys}

    def _may_put_on_path(self, path: str, package: str) -> bool:
        """A file puts a package's own folder on the path only if it names that folder, or is in that package."""
        is_named = self._files.facts[path].strings.issuperset(re.findall(r"\w+", posixpath.basename(package)))
        return is_named or not set(self._files.packages_above(f"{package}/")).isdisjoint(folders_above(path))

    def _can_import(self, folder: str, root: str, top: str) -> bool:
        """Another sub-project's code can be imported from above or below it, or as a package, or once installed."""
        files = self._files
        own, other = files.subproject(f"{folder}/"), files.subproject(f"{root}/")
        if is_under(f"{own}/", other) or is_under(f"{other}/", own):
            return True
        at_top = root in (other, posixpath.join(other, "src"))
        if at_top and (files.is_package(posixpath.join(root, top)) or files.is_installable(other)):
            return True
        branch = other.removeprefix(posixpath.commonpath([own, other])).lstrip("/").partition("/")[0]
        return branch in self._put_on_path(own)

    def _find_put_on_path(self, folder: str) -> set[str]:
        """The words in the strings of the files under a folder that change `sys.path`."""
        changing = filter(self._changes_path, self._files.under(folder))
        return {word for path in changing for word in self._files.facts[path].strings}
