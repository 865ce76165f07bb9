"""The separate programs in one repository. A value cannot pass between two that never import from each other."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cache, cached_property
from itertools import accumulate

_TEST_PATH = re.compile(r"(^|/)(tests?|testing|__tests__|\w+_tests?)/|(^|/)(test_[^/]*|[^/]*_test|tests|conftest)\.py$")
_MARKS = re.compile(r"(^|/)(pyproject\.toml|setup\.py|setup\.cfg|Pipfile|requirements\.txt|\.gitignore)$")
_IMPORTED = re.compile(rb"\n[ \t]*(?:from +(\w+)|import +([\w., ]+))")
_LOADS_CODE = re.compile(rb"importlib|__import__|pkgutil|entry_points\(|runpy|pluggy|load_extension")
_CLIMBS = re.compile(rb"from (\.\.+)")


@cache
def is_test(path: str) -> bool:
    return _TEST_PATH.search(path) is not None


class Units:
    """A unit is a folder with a package or requirements file, or an ignore file, and the sources nearest to it."""

    def __init__(self, contents: Mapping[str, bytes], others: Iterable[str]) -> None:
        self._contents = contents
        marks = [path for path in (*contents, *others) if _MARKS.search(path)]
        marked = set(map(posixpath.dirname, marks))
        self._installable = {posixpath.dirname(path) for path in marks if re.search(r"pyproject|setup\.", path)}
        self._roots = {folder for folder in marked if f"{folder}/__init__.py" not in contents}
        self._nearest = cache(self._find_nearest)

    def of(self, path: str) -> str:
        return self._nearest(posixpath.dirname(path))

    def _find_nearest(self, folder: str) -> str:
        return folder if not folder or folder in self._roots else self._nearest(posixpath.dirname(folder))

    @cached_property
    def members(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self._contents:
            found[self.of(path)].append(path)
        return found

    @cached_property
    def _links(self) -> dict[str, set[str]]:
        """For each unit, those that it imports from or that import from it."""
        owners = defaultdict(set)
        for unit, paths in self.members.items():
            for name in self._offered(paths) - sys.stdlib_module_names - {"openai"}:
                owners[name].add(unit)
        links: dict[str, set[str]] = defaultdict(set)
        for unit, paths in self.members.items():
            found = {
                other
                for name in self._imported(unit, paths)
                for other in owners.get(name, ())
                if self._can_import(unit, name, other)
            }
            found.update(other for path in paths for other in self._reached_by_dots(path))
            for other in found:
                links[unit].add(other)
                links[other].add(unit)
        return links

    def _offered(self, paths: list[str]) -> set[str]:
        """The names under which files can be imported, if the right folder is on the path."""
        names = set()
        for path in paths:
            parts = path.removesuffix(".py").split("/")
            for depth, part in enumerate(parts if path.endswith(".py") else ()):
                names.add(part)
                if "/".join([*parts[: depth + 1], "__init__.py"]) in self._contents:
                    break
        return names

    def _imported(self, unit: str, paths: list[str]) -> set[str]:
        """The top-level names that a unit imports and does not have beside or above the importing file."""
        keys = {key for path in paths for key in accumulate(path.removesuffix(".py").split("/"), posixpath.join)}
        found: set[str] = set()
        for path in paths:
            text = b",".join(b"".join(each) for each in _IMPORTED.findall(b"\n" + self._contents[path]))
            above = [
                folder
                for folder in accumulate(path.split("/")[:-1], posixpath.join, initial="")
                if len(folder) >= len(unit)
            ]
            for name in (
                {each.decode() for each in re.findall(rb"(?:^|,) *(\w+)", text)} - found - sys.stdlib_module_names
            ):
                if not any(posixpath.join(folder, name) in keys for folder in (*above, posixpath.join(unit, "src"))):
                    found.add(name)
        return found

    def _reached_by_dots(self, path: str) -> list[str]:
        """The units under a folder outside the file's own unit that a relative import climbs to."""
        levels = _CLIMBS.findall(self._contents[path])
        top = "/".join(path.split("/")[: -max(map(len, levels), default=1)])
        return [other for other in self.members if _nested(top, other)] if len(top) < len(self.of(path)) else []

    def _can_import(self, unit: str, name: str, other: str) -> bool:
        """Another unit's code is importable from below, by its folder, once installed, or by way of `sys.path`."""
        branch = other.removeprefix(posixpath.commonpath([unit, other])).lstrip("/").partition("/")[0]
        if name == branch or not branch or any(branch.encode() in text for text in self._path_changers.get(unit, ())):
            return True
        starts = tuple(f"{other}/{folder}{name}{end}" for folder in ("", "src/") for end in ("/", ".py"))
        packages = any(f"{start}__init__.py" in self._contents for start in starts)
        return packages or (other in self._installable and any(path.startswith(starts) for path in self.members[other]))

    @cached_property
    def _path_changers(self) -> dict[str, list[bytes]]:
        """The texts of each unit's files that change `sys.path`."""
        texts = {unit: [self._contents[path] for path in paths] for unit, paths in self.members.items()}
        return {unit: [text for text in found if b"sys.path" in text] for unit, found in texts.items()}

    @cached_property
    def _top_reaches_all(self) -> bool:
        """Whether the code outside every unit has tests, which may have doubles for any unit, or loads plug-ins."""
        paths = self.members.get("", ())
        return len(self.members) == 1 or any(
            is_test(path) or _LOADS_CODE.search(self._contents[path]) for path in paths
        )

    def separate(self, paths: list[str]) -> list[list[str]]:
        """Group files so that no flow has calls in two groups."""
        if not paths or len({self.of(path) for path in paths}) == 1:
            return [paths] if paths else []
        if self._top_reaches_all:
            return [paths]
        group: dict[str, str] = {}
        for first in self.members:
            if first not in group:
                group.update(dict.fromkeys(_reached(first, self._neighbours), first))
        found = defaultdict(list)
        for path in paths:
            found[group[self.of(path)]].append(path)
        return list(found.values())

    def _neighbours(self, unit: str) -> set[str]:
        return self._links[unit] | {other for other in self.members if unit and other and _nested(unit, other)}

    def around(self, unit: str) -> list[str]:
        """The sources that may run with a unit's: those above and below it, and those linked by imports."""
        if not unit and self._top_reaches_all:
            return list(self._contents)
        linked = _reached(unit, self._links.__getitem__)
        related = [
            other for other in self.members if other in linked or any(_nested(other, each) for each in linked if each)
        ]
        return sorted(path for other in related for path in self.members[other])


def _reached(start: str, neighbours: Callable[[str], set[str]]) -> list[str]:
    found = [start]
    for unit in found:
        found += neighbours(unit).difference(found)
    return found


def _nested(one: str, other: str) -> bool:
    return not one or f"{one}/".startswith(f"{other}/") or other.startswith(f"{one}/")
