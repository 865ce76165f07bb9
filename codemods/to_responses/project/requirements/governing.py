"""Which files decide the version of the SDK that a source file runs with."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from posixpath import basename, dirname, join

from to_responses.project.paths import folders_above
from to_responses.project.requirements import ties
from to_responses.project.requirements.declarations import (
    Finder,
    finder_for,
    in_commands,
    in_lines,
    in_python_installs,
    in_script,
)
from to_responses.project.requirements.manifest import Manifest, read_manifest
from to_responses.project.tree import Project
from to_responses.python.source.parsing import Unparsable

_SCRIPT = re.compile(
    r"(^|/)(\.github/workflows/[^/]+\.ya?ml|\.gitlab-ci\.yml|azure-pipelines\.yml|Makefile|[^/]+\.sh)$"
)
_PIN = re.compile(rb"openai[=<>~]")


class Shelf:
    """A project's files of requirements, each read once. `current` has the sources as already rewritten."""

    def __init__(self, project: Project, current: Mapping[str, bytes] | None = None) -> None:
        self.project = project
        self.by_folder = _manifests_by_folder(project)
        self.lock_folders = {dirname(path) for path in project.others if path.endswith(".lock")}
        self.has_inline = any(
            path.endswith(".ipynb") or b"# /// script" in data[:4096] for path, data in project.sources.items()
        )
        self._current = current or {}
        self._read: dict[str, Manifest] = {}

    def read(self, path: str, finder: Finder) -> Manifest:
        if path not in self._read:
            self._read[path] = read_manifest(path, self._current.get(path) or self.project.read(path), finder)
        return self._read[path]

    @cached_property
    def finders(self) -> dict[str, Finder]:
        return dict(each for found in self.by_folder.values() for each in found)

    @cached_property
    def installed_with(self) -> dict[str, set[str]]:
        """For each file, those that include it, and those that one command or one workspace installs with it."""
        found: dict[str, set[str]] = defaultdict(set)
        for path, finder in self.finders.items():
            with suppress(OSError, ValueError):  # It is named if it governs some code.
                manifest = self.read(path, finder)
                for other in ties.included(manifest):
                    found[other].add(path)
                for group in ties.groups(manifest, self.finders):
                    for other in group:
                        found[other].update(group)
        return found


class Governing:
    """The files that govern some migrated sources.

    `manifests` has those that could be read and `unreadable` the cause for the others. `folders` has the folders whose
    files govern.
    """

    def __init__(self, shelf: Shelf, migrated: Collection[str], importers: Callable[[], Iterable[str]] = tuple) -> None:
        self.manifests: dict[str, Manifest] = {}
        self.unreadable: dict[str, str] = {}
        self.folders: set[str] = set()
        self._project = shelf.project
        self._shelf = shelf
        self._declares: dict[str, bool] = {}
        self._by_folder = shelf.by_folder
        for path in sorted(migrated):
            self._govern(path)
        # Finding importers is costly, and adds nothing unless some other folder or file has requirements of its own.
        for path in sorted(importers()) if shelf.has_inline or not self.folders.issuperset(self._by_folder) else ():
            self._govern(path)
        if not self.manifests.keys() >= shelf.finders.keys():
            self._add_installed_with()

    @property
    def declaring(self) -> set[str]:
        """The files that require `openai`."""
        return {path for path, manifest in self.manifests.items() if manifest.constraints("openai")}

    def _govern(self, path: str) -> None:
        """Go up to the nearest version of `openai`, and out of any package, which is installed from above."""
        if self._add_inline(path) and not path.endswith(".ipynb"):
            return
        declared = False
        for folder in folders_above(path):
            self.folders.add(folder)
            for manifest, finder in self._by_folder.get(folder, ()):
                declared |= self._add(manifest, finder) and not _is_for_one_job(manifest, finder)
            if declared and join(folder, "__init__.py") not in self._project.sources:
                return

    def _add_installed_with(self) -> None:
        """A raised version must suit every file that is installed with it."""
        done: set[str] = set()
        while waiting := sorted(path for path, declares in self._declares.items() if declares and path not in done):
            done.update(waiting)
            for other in sorted({each for path in waiting for each in self._shelf.installed_with.get(path, ())}):
                self.folders.add(dirname(other))
                self._add(other, self._shelf.finders[other])

    def _add_inline(self, path: str) -> bool:
        if path.endswith(".ipynb"):
            return self._add(path, in_commands)
        return b"# /// script" in self._project.sources.get(path, b"") and self._add(path, in_script)

    def _add(self, path: str, finder: Finder) -> bool:
        """Read a file and those that it includes. Returns whether any of them names a version of `openai`."""
        if path in self._declares:
            return self._declares[path]
        self._declares[path] = False
        try:
            manifest = self._shelf.read(path, finder)
        except OSError as error:
            self.unreadable[path] = error.strerror or str(error)
        except (ValueError, Unparsable) as error:
            self.unreadable[path] = str(error)
        else:
            self.manifests[path] = manifest
            self._declares[path] = any(each != "" for each in manifest.constraints("openai"))
            for other in ties.included(manifest):
                self._declares[path] |= self._add(other, in_lines)
        return self._declares[path]


def _manifests_by_folder(project: Project) -> dict[str, list[tuple[str, Finder]]]:
    """A file in a folder with no code under it, such as `requirements/` or `docker/`, counts for the folder above."""
    with_code = {""}.union(*map(folders_above, {dirname(path): path for path in project.sources}.values()))
    by_folder = defaultdict(list)
    for path in [*project.others, *project.sources]:
        if finder := _source_finder(project, path) if path in project.sources else _other_finder(project, path):
            by_folder[next(folder for folder in folders_above(path) if folder in with_code)].append((path, finder))
    return by_folder


def _source_finder(project: Project, path: str) -> Finder | None:
    if basename(path) == "setup.py":
        return finder_for(path)
    data = project.sources[path]
    if path.endswith(".ipynb") or not _PIN.search(data) or b"# /// script" in data:
        return None
    installed = in_python_installs(data.decode(errors="replace"))
    return in_python_installs if any(each.name == "openai" for each in installed) else None


def _other_finder(project: Project, path: str) -> Finder | None:
    with suppress(OSError):
        if _SCRIPT.search(path) and _PIN.search(project.read(path)):
            return in_commands
    return finder_for(path)


def _is_for_one_job(path: str, finder: Finder) -> bool:
    """Beside such a file, the requirement files further up count as well."""
    return finder is in_python_installs or bool(_SCRIPT.search(path))
