"""Files of requirements that one install reads together, and that must therefore agree on `openai`."""

import re
import tomllib
from collections.abc import Iterable
from fnmatch import fnmatchcase
from posixpath import basename, dirname, join, normpath

from to_responses.project.requirements.declarations import in_commands, in_lines
from to_responses.project.requirements.manifest import Manifest

_OPTION = r"(?:-[rc]|--requirements?|--constraints?)[ \t=]*"
_INCLUDE = re.compile(rf"(?m)^[ \t\ufeff]*{_OPTION}([^\s:]+)(?!\S)")
_INSTALL = re.compile(r"(?m)^[^#\n]*?\bpip3? +(?:install|compile|sync)\b((?:.*\\\r?\n)*.*)")
_GIVEN = re.compile(rf"(?<!\S){_OPTION}([\w./-]+)")
_DYNAMIC = re.compile(r"dependencies[\w.-]* *= *\{ *file *= *([^}]*)")


def included(manifest: Manifest) -> list[str]:
    """The requirements files that a file draws on: with `-r` or `-c`, or as setuptools' dynamic dependencies."""
    if manifest.finder is in_lines:
        names = _INCLUDE.findall(manifest.text)
    else:
        names = re.findall(r"[\w./-]+\.(?:txt|in)\b", " ".join(_DYNAMIC.findall(manifest.text)))
    return [_beside(manifest, name) for name in names]


def groups(manifest: Manifest, paths: Iterable[str]) -> list[list[str]]:
    """The files among `paths` that a file has installed at once: in one command, or as the members of a workspace."""
    if manifest.finder is in_commands:
        commands = (part for found in _INSTALL.findall(manifest.text) for part in re.split(r"&&|;", found))
        named = ({_beside(manifest, name) for name in _GIVEN.findall(each)} for each in commands)
        return [sorted(each.intersection(paths)) for each in named]
    is_project = basename(manifest.path) == "pyproject.toml" and "workspace" in manifest.text
    return [[manifest.path, *_members(manifest, paths)]] if is_project else []


def _members(root: Manifest, paths: Iterable[str]) -> list[str]:
    """The files of the members of a uv workspace."""
    workspace = tomllib.loads(root.text.removeprefix("\ufeff"))
    for key in ("tool", "uv", "workspace"):
        workspace = inner if isinstance(inner := workspace.get(key), dict) else {}

    def is_under(key: str, path: str) -> bool:
        patterns = workspace[key] if isinstance(workspace.get(key), list) else []
        return any(fnmatchcase(dirname(path), _beside(root, str(each))) for each in patterns)

    projects = (path for path in paths if basename(path) == "pyproject.toml")
    return [path for path in projects if is_under("members", path) and not is_under("exclude", path)]


def _beside(manifest: Manifest, name: str) -> str:
    return normpath(join(dirname(manifest.path), name))
