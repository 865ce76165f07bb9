"""The project that some paths belong to: its root, its settings and its files."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pathspec import GitIgnoreSpec

from to_responses.model import Problem, ToResponsesError
from to_responses.project.git import GitFailure, Repository, find_repository
from to_responses.project.ignoring import rules_above, slashed, would_ignore
from to_responses.project.settings import Settings, has_settings, read_settings
from to_responses.project.walking import Walk, is_source

_PACKAGE_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


@dataclass(frozen=True)
class Project:
    """Every path is a posix path relative to `root`.

    `sources` has all Python files and notebooks, selected or not, because flows are decided from the whole project.
    `others` names the remaining files. `patch_prefix` leads from the git top level to `root`.
    `ignored` are the files of either kind that git ignores, which count as excluded. So does all that is in
    `submodules`: the folders, each with a final slash, of the other repositories inside this one.
    """

    root: Path
    settings: Settings
    sources: dict[str, bytes]
    others: list[str]
    problems: list[Problem]
    patch_prefix: str
    ignored: frozenset[str]
    submodules: tuple[str, ...]
    _selection: frozenset[str]
    _exclusions: GitIgnoreSpec

    def read(self, path: str) -> bytes:
        """A file's bytes. Raises OSError for one of `others` that cannot be read."""
        return self.sources[path] if path in self.sources else (self.root / path).read_bytes()

    def selected(self, path: str) -> bool:
        """Whether the file is inside the paths that were asked for, and not excluded."""
        return self._asked_for(path) and not self.excluded(path)

    def _asked_for(self, path: str) -> bool:
        inside = path
        while inside and inside not in self._selection:
            inside = inside.rpartition("/")[0]
        return (inside or ".") in self._selection

    def excluded(self, path: str) -> bool:
        return path in self.ignored or path.startswith(self.submodules) or self._exclusions.match_file(path)

    def notes(self) -> Iterator[str]:
        """What the paths include and a user may expect to count, but does not."""
        for folder in self.submodules:
            inside = (path for path in self.sources if path.startswith(folder))
            if any(self._asked_for(path) and not self._exclusions.match_file(path) for path in inside):
                yield f"{folder} is another repository, so it is neither counted nor changed. Run to-responses there."
        for path in self.others:
            if path.endswith("/pyproject.toml") and self.selected(path) and has_settings(self.root / path):
                yield f"The settings in {path} hold only when all paths are inside {posixpath.dirname(path)}/."

    def can_create(self, path: str) -> bool:
        """Whether a new file there replaces nothing, and would be committed with the rest."""
        file = self.root / path
        return not file.exists() and not would_ignore(self.root, find_repository(self.root), file)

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
    repository = find_repository(root)
    exclusions = _exclusions(settings)

    walk = Walk(root)
    walk.add(".", rules_above(root, repository))
    if repository and (walk.ignored or walk.ignored_folders):
        walk.add_tracked(_tracked(repository, root, walk, exclusions))
    for path in selection:
        walk.add(path)
    ignored = walk.add_ignored()
    submodules = [top for top in walk.repositories if not any(f"{path}/".startswith(top) for path in selection)]
    return Project(
        root,
        settings,
        dict(sorted(walk.sources.items())),
        sorted(walk.others),
        sorted(set(walk.problems)),
        slashed(root).removeprefix(slashed(repository.top if repository else root)),
        ignored,
        tuple(sorted(submodules)),
        frozenset(selection),
        exclusions,
    )


def _tracked(repository: Repository, root: Path, walk: Walk, exclusions: GitIgnoreSpec) -> list[str]:
    """The files that git has. The run goes on without them only if no source file is in doubt."""
    try:
        return repository.tracked_files(root)
    except GitFailure as failure:
        if doubtful := next((path for path in walk.ignored_sources() if not exclusions.match_file(path)), None):
            raise ToResponsesError(
                f"cannot tell whether git tracks {doubtful}, which an ignore rule matches: {failure}. "
                "Make git work here, or add the ignored code to `exclude` under [tool.to-responses]."
            ) from failure
        return []


def _locate(path: Path, cwd: Path) -> Path:
    """The absolute path. One under the current folder stays there, even if a link leads elsewhere."""
    try:
        path.stat()
    except OSError as error:
        raise ToResponsesError(f"{path}: {error.strerror}") from error
    if not path.is_dir() and not (path.is_file() and is_source(os.fspath(path))):
        raise ToResponsesError(f"{path}: not a Python file (.py, .pyw or a #! script), a notebook (.ipynb) or a folder")
    absolute = cwd / path
    return absolute if absolute.is_relative_to(cwd) and ".." not in absolute.parts else absolute.resolve()


def _find_root(paths: Sequence[Path], cwd: Path) -> tuple[Path, Settings]:
    common = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    repository = find_repository(common)
    top = repository.top if repository else None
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
