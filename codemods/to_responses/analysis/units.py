"""The separate programs in one repository. A value cannot pass between two that never import from each other."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, partial

_TEST_PATH = re.compile(r"(^|/)(tests?|testing|__tests__|\w+_tests?)/|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$")
_MARKS = re.compile(r"(^|/)(pyproject\.toml|setup\.py|setup\.cfg|Pipfile|requirements\.txt|\.gitignore)$")
_IMPORTED = re.compile(rb"\n[ \t]*(?:from|import) +(\w+)")


@cache
def is_test(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


class Units:
    """A unit is a folder with a package or requirements file, or an ignore file, and the sources nearest to it."""

    def __init__(self, contents: Mapping[str, bytes], others: Iterable[str]) -> None:
        self._contents = contents
        marked = {posixpath.dirname(path) for path in (*contents, *others) if _MARKS.search(path)}
        self._roots = {folder for folder in marked if f"{folder}/__init__.py" not in contents}
        self._nearest = cache(self._find_nearest)

    def of(self, path: str) -> str:
        return self._nearest(posixpath.dirname(path))

    def _find_nearest(self, folder: str) -> str:
        return folder if not folder or folder in self._roots else self._nearest(posixpath.dirname(folder))

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._contents:
            found[self.of(path)].append(path)
        return found

    @cached_property
    def _links(self) -> dict[str, set[str]]:
        """For each unit, those that it imports from or that import from it."""
        owners = defaultdict(set)
        for unit, paths in self._members.items():
            for name in _top_names(unit, paths) - sys.stdlib_module_names - {"openai"}:
                owners[name].add(unit)
        links: dict[str, set[str]] = defaultdict(set)
        for unit, paths in self._members.items():
            local = {part.removesuffix(".py") for path in paths for part in path.removeprefix(unit).split("/")}
            imported = {name for path in paths for name in _IMPORTED.findall(b"\n" + self._contents[path])}
            for name in set(map(bytes.decode, imported)) - local:
                for other in filter(partial(self._can_import, unit, name), owners.get(name, ())):
                    links[unit].add(other)
                    links[other].add(unit)
        return links

    def _can_import(self, unit: str, name: str, other: str) -> bool:
        """What is inside another unit is importable if that is above or below, is installed, or is put on the path."""
        if _nested(unit, other) and (len(other) < len(unit) or name in other.split("/")):
            return True
        if any(f"{other}/{folder}{name}/__init__.py" in self._contents for folder in ("", "src/")):
            return True
        named = re.compile(rb"sys\.path[^\n]*%b" % re.escape(posixpath.basename(other).encode()))
        return any(named.search(self._contents[path]) for path in self._members[unit])

    def separate(self, paths: list[str]) -> list[list[str]]:
        """Group files so that no flow has calls in two groups."""
        if not paths or len({self.of(path) for path in paths}) == 1:
            return [paths] if paths else []
        # Tests at the top can have doubles for any unit.
        if any(map(is_test, self._members.get("", ()))):
            return [paths]
        group: dict[str, str] = {}
        for first in self._members:
            reached = [] if first in group else [first]
            for unit in reached:
                group[unit] = first
                near = (other for other in self._members if unit and other and _nested(unit, other))
                reached += [other for other in (*self._links[unit], *near) if other not in reached]
        found = defaultdict(list)
        for path in paths:
            found[group[self.of(path)]].append(path)
        return list(found.values())

    def around(self, unit: str) -> list[str]:
        """The sources that may run with a unit's: those above and below it, and those linked by imports."""
        if not unit:
            return list(self._contents)
        linked = [unit]
        for each in linked:
            linked += [other for other in sorted(self._links[each]) if other not in linked]
        related = [
            other for other in self._members if other in linked or any(_nested(other, each) for each in linked if each)
        ]
        return sorted(path for other in related for path in self._members[other])


def _top_names(unit: str, paths: list[str]) -> set[str]:
    """What can follow `import` when a unit, or a folder above it, is on the path."""
    inner = (path.removeprefix(f"{unit}/").removeprefix("src/") for path in paths)
    return {*unit.split("/"), *(path.partition("/")[0].removesuffix(".py") for path in inner)}


def _nested(one: str, other: str) -> bool:
    return not one or f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
