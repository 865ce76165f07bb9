"""What a project's own settings say of its code: how long a line may be, and which Python it must run on."""

import posixpath
import re
import tomllib
from collections.abc import Iterator, Sequence
from configparser import ConfigParser
from configparser import Error as IniError
from functools import cache, cached_property
from typing import Any

from to_responses.project.tree import Project

DEFAULT_LINE_LENGTH = 88
RUFF_FILES = (".ruff.toml", "ruff.toml", "pyproject.toml")
_RULE_KEYS = ("lint", "select", "extend-select")
_LINE_LENGTHS = (
    (".ruff.toml", "line-length"),
    ("ruff.toml", "line-length"),
    ("pyproject.toml", "tool.ruff.line-length"),
    ("pyproject.toml", "tool.black.line-length"),
    (".flake8", "flake8.max-line-length"),
    ("setup.cfg", "flake8.max-line-length"),
    ("tox.ini", "flake8.max-line-length"),
)
_VERSIONS = (
    ("pyproject.toml", "project.requires-python"),
    ("pyproject.toml", "tool.poetry.dependencies.python"),
    ("setup.cfg", "options.python_requires"),
    (".ruff.toml", "target-version"),
    ("ruff.toml", "target-version"),
    ("pyproject.toml", "tool.ruff.target-version"),
    ("Pipfile", "requires.python_version"),
)
_LOWEST_VERSION = re.compile(r"(?<![<!=\d])(?:[>=~^]+ *|^|py)3\.?(\d+)")


class Conventions:
    """Each answer is for one file, from the nearest folder that has a setting. One that cannot be read has none."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._document = cache(self._read)

    def line_length(self, path: str) -> int:
        lengths = (str(each) for each in self._settings(path, _LINE_LENGTHS))
        return next((int(each) for each in lengths if each.isdecimal()), DEFAULT_LINE_LENGTH)

    def python(self, path: str) -> tuple[int, int] | None:
        """The oldest version that the project allows, if it says."""
        versions = (_LOWEST_VERSION.search(str(each)) for each in self._settings(path, _VERSIONS))
        return next(((3, int(each[1])) for each in versions if each), None)

    def uses_ruff(self, path: str) -> bool:
        tables = (("pyproject.toml", "tool.ruff"), *((name, key) for name in RUFF_FILES[:2] for key in _RULE_KEYS))
        return any(self._settings(path, tables))

    def black(self, path: str) -> dict[str, Any]:
        """Black's settings."""
        tables = self._settings(path, [("pyproject.toml", "tool.black")])
        return next((each for each in tables if isinstance(each, dict)), {})

    def _settings(self, path: str, places: Sequence[tuple[str, str]]) -> Iterator[object]:
        while path:
            path = posixpath.dirname(path)
            for name, key in places:
                value: Any = self._document(posixpath.join(path, name))
                for step in key.split("."):
                    value = value.get(step) if isinstance(value, dict) else None
                if value is not None:
                    yield value

    @cached_property
    def _files(self) -> set[str]:
        return set(self._project.others)

    def _read(self, path: str) -> dict[str, Any]:
        if path not in self._files:
            return {}
        try:
            text = self._project.read(path).decode("utf-8-sig")
            if path.endswith((".toml", "Pipfile")):
                return tomllib.loads(text)
            parser = ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
        except (OSError, ValueError, IniError):
            return {}
        return {name: dict(parser[name]) for name in parser.sections()}
