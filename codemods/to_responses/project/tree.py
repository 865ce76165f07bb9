"""The project that some paths belong to: its root, its settings and its files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from to_responses.model import Problem, ToResponsesError
from to_responses.project.ignoring import rules_above, slashed, tracked_although_ignored, would_ignore
from to_responses.project.settings import Settings, read_settings
from to_responses.project.walking import SOURCE_SUFFIXES, Walk

_PACKAGE_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


@dataclass(frozen=True)
class Project:
    """Every path is a posix path relative to `root`.

    `sources` has all Python files and notebooks, selected or not, because flows are decided from the whole project.
    `others` names the remaining files. `patch_prefix` leads from the git top level to `root`.
    `ignored` are the files of either kind that git ignores, which count as excluded.
    """

    root: Path
    settings: Settings
    sources: dict[str, bytes]
    others: list[str]
    problems: list[Problem]
    patch_prefix: str
    ignored: frozenset[str]
    _selection: frozenset[str]
    _exclusions: GitIgnoreSpec

    def read(self, path: str) -> bytes:
        """A file's bytes. Raises OSError for one of `others` that cannot be read."""
        return self.sources[path] if path in self.sources else (self.root / path).read_bytes()

    def selected(self, path: str) -> bool:
        """Whether the file is inside the paths that were asked for, and not excluded."""
        inside = path
        while inside and inside not in self._selection:
            inside = inside.rpartition("/")[0]
        return (inside or ".") in self._selection and not self.excluded(path)

    def excluded(self, path: str) -> bool:
        return path in self.ignored or self._exclusions.match_file(path)

    def can_create(self, path: str) -> bool:
        """Whether a new file there replaces nothing, and would be committed with the rest."""
        file = self.root / path
        return not file.exists() and not would_ignore(_git_top(self.root) or self.root, file)

    def writable(self, path: str) -> bool:
        """Whether a patch may change or create the file."""
        return not self.excluded(path) and Path(os.path.realpath(self.root / path)).is_relative_to(self.root)


def open_project(paths: Sequence[Path]) -> Project:
    """Read the whole project around `paths`, which are the current folder if there are none."""
    cwd = Path.cwd()
    located = [_locate(path, cwd) for path in paths or [cwd]]
    start, settings = _find_root(located, cwd)
    root = start.resolve()
    selection = [_relative(path, start, root) for path in located]
    top = _git_top(root)

    walk = Walk(root)
    walk.add(".", rules_above(root, top))
    walk.add_tracked(tracked_although_ignored(root) if top else ())
    for path in selection:
        walk.add(path)
    ignored = walk.add_ignored()
    return Project(
        root,
        settings,
        dict(sorted(walk.sources.items())),
        sorted(walk.others),
        sorted(set(walk.problems)),
        slashed(root).removeprefix(slashed(top or root)),
        ignored,
        frozenset(selection),
        _exclusions(settings),
    )


def _locate(path: Path, cwd: Path) -> Path:
    """The absolute path. One under the current folder stays there, even if a link leads elsewhere."""
    try:
        path.stat()
    except OSError as error:
        raise ToResponsesError(f"{path}: {error.strerror}") from error
    if not path.is_dir() and not (path.is_file() and path.name.endswith(SOURCE_SUFFIXES)):
        raise ToResponsesError(f"{path}: not a Python file (.py), a notebook (.ipynb) or a folder")
    absolute = cwd / path
    return absolute if absolute.is_relative_to(cwd) and ".." not in absolute.parts else absolute.resolve()


def _find_root(paths: Sequence[Path], cwd: Path) -> tuple[Path, Settings]:
    common = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    top = _git_top(common)
    folders = [folder for folder in (common, *common.parents) if top is None or folder.is_relative_to(top)]
    for folder in folders:
        if settings := read_settings(folder):
            return folder, settings
    if top is not None:
        return top, Settings()
    if common.is_relative_to(cwd) and cwd != cwd.parent:
        return cwd, Settings()
    packages = (folder for folder in folders if any(os.path.isfile(folder / name) for name in _PACKAGE_FILES))
    return next(packages, common), Settings()


def _git_top(start: Path) -> Path | None:
    return next((folder for folder in (start, *start.parents) if os.path.exists(folder / ".git")), None)


def _relative(path: Path, start: Path, root: Path) -> str:
    real = path.resolve()
    return (real.relative_to(root) if real.is_relative_to(root) else path.relative_to(start)).as_posix()


def _exclusions(settings: Settings) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(
            [line.removeprefix(".") if line[:2] == "./" else line for line in settings.exclude]
        )
    except (ValueError, re.error) as error:
        raise ToResponsesError(f"[tool.to-responses] exclude has a malformed pattern: {error}") from error
