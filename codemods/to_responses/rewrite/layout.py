"""Letting ruff lay out the changed files that were clean before, and the files that are new.

Ruff runs on copies in a scratch folder, beside copies of the project's settings and empty stand-ins for the modules
that the files import, which is how it tells the project's imports from others.
"""

import posixpath
import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from to_responses.project.conventions import RUFF_FILES, Conventions
from to_responses.python.index.files import folders_above
from to_responses.python.index.program import Program

_SORT_IMPORTS = ("check", "--select=I", "--fixable=I", "--fix", "--exit-zero")
_ROOT = "project"
_NO_SETTINGS = f'src = ["{_ROOT}", "{_ROOT}/src"]'.encode()
"""Ruff's defaults, for a project with no settings. Ruff would otherwise look for this machine's."""


def laid_out(program: Program, conventions: Conventions, new: Mapping[str, bytes]) -> dict[str, bytes]:
    """The new files again. A step that would change a file's old text, or that ruff refuses, is left out for it."""
    files = {path: data for path, data in new.items() if path.endswith(".py") and _is_utf_8(data)}
    if not files:
        return dict(new)
    with tempfile.TemporaryDirectory() as folder:
        scratch = _Scratch(Path(folder), program, files)
        scratch.run(_SORT_IMPORTS, files)
        with_black = defaultdict(list)
        for path in files:
            if black := conventions.black(path):
                with_black[_like_black(black)].append(path)
        done = {path for command, paths in with_black.items() for path in scratch.run(command, paths)}
        scratch.run(("format",), sorted(files.keys() - done))
    return {**new, **scratch.files}


def _is_utf_8(data: bytes) -> bool:
    return data.decode(errors="replace").encode() == data


def _like_black(settings: Mapping[str, object]) -> tuple[str, ...]:
    options = {
        "line-length": settings.get("line-length", 88),
        "format.quote-style": '"preserve"' if settings.get("skip-string-normalization") else '"double"',
        "format.skip-magic-trailing-comma": "true" if settings.get("skip-magic-trailing-comma") else "false",
    }
    return ("format", "--isolated", *(f"--config={key}={value}" for key, value in options.items()))


class _Scratch:
    """Two copies of the project's outline: `old` has the files as they were, and `new` as they will be."""

    def __init__(self, folder: Path, program: Program, files: Mapping[str, bytes]) -> None:
        self.files = dict(files)
        self._folder = folder
        self._old = program.project.sources
        project = program.project
        imported = {each for path in files if path in self._old for each in program.graph.imported(path)}
        folders = {each for path in (*files, *imported) for each in folders_above(path)}
        packages = {posixpath.join(each, "__init__.py") for each in folders} & self._old.keys()
        settings = {posixpath.join(each, name) for each in folders for name in RUFF_FILES}.intersection(project.others)
        for side in ("old", "new"):
            self._write(side, "../ruff.toml", _NO_SETTINGS)
            for path in (*imported, *packages):
                self._write(side, path, b"")
            for path in settings:
                self._write(side, path, _readable(program, path))
        for path, data in files.items():
            self._write("new", path, data)

    def _write(self, side: str, path: str, data: bytes) -> None:
        file = self._folder / side / _ROOT / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)

    def run(self, command: tuple[str, ...], paths: Iterable[str]) -> set[str]:
        """Apply a command to the files whose old text it leaves alone, and give those."""
        from ruff.__main__ import find_ruff_bin  # type: ignore[import-untyped]

        paths = list(paths)
        for path in paths:
            self._write("new", path, self.files[path])
            if path in self._old:
                self._write("old", path, self._old[path])
        runs = [
            subprocess.Popen(
                [find_ruff_bin(), *command, "--no-cache", "--quiet", "--", *chosen],
                cwd=self._folder / side / _ROOT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            for side, chosen in (("old", [each for each in paths if each in self._old]), ("new", paths))
            if chosen
        ]
        statuses = [each.wait() for each in runs]
        if any(statuses):
            return set()
        clean = {
            each
            for each in paths
            if each not in self._old or (self._folder / "old" / _ROOT / each).read_bytes() == self._old[each]
        }
        self.files.update({path: (self._folder / "new" / _ROOT / path).read_bytes() for path in clean})
        return clean


def _readable(program: Program, path: str) -> bytes:
    """A settings file, less any demand for another version of ruff."""
    try:
        return re.sub(rb"(?m)^required-version *=.*", b"", program.project.read(path))
    except OSError:
        return b""
